"""Why a run waits. Each kind is a class, and its line here adds it to the union."""

# ruff: noqa: F403
from agents.types.pauses.ask import *
from agents.types.pauses.base import *
from agents.types.pauses.budget import *
from agents.types.pauses.plan import *
from agents.types.pauses.question import *
from agents.types.pauses.sign_in import *
from agents.types.pauses.wait import *
from agents.types.pauses.writes import *
