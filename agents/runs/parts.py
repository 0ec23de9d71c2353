from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.actions.base import Action, RunContext, RunLimits, State
from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.cards.store import Cards
from agents.durable.steps import Steps
from agents.figures import Checker
from agents.model.chat import Model
from agents.runs.deliveries import Deliveries
from agents.runs.knowledge import Knowledge
from agents.runs.records import Records
from agents.runs.watch import Watch
from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import Sandbox
from agents.settings import ApprovalSettings, Limits
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.gate import Gate
from agents.trace.events import Trace
from agents.types import Caller, Request, View


@dataclass(frozen=True)
class Parts:
    """What runs are carried out with. Outside this package, only what wires the app up unpacks it."""

    records: Records
    cards: Cards
    deliveries: Deliveries
    model: Model
    small_model: Model
    """For subagents."""
    gate: Gate
    ledger: Ledger
    switches: Switches
    trace: Trace
    skills: Library
    skill_settings: Mapping[str, SkillSettings]
    knowledge: Knowledge
    sandboxes: Sandboxes
    actions: Sequence[type[Action]]
    views: Mapping[str, View]
    limits: Limits
    checker: Checker | None
    approvals: ApprovalSettings
    files_dir: Path
    """Where the files that go out with answers are kept."""
    process: str

    def watch(self, caller: Caller, team: str | None = None) -> Watch:
        return Watch(caller, self.switches, self.ledger, self.sandboxes, team)

    def context(
        self, request: Request, caller: Caller, state: State, box: Sandbox, steps: Steps, **more: Any
    ) -> RunContext:
        """`more` sets other fields of the context."""
        usual: dict[str, Any] = {
            "model": self.model,
            "small_model": self.small_model,
            "guard": self.watch(caller).check,
            "limits": RunLimits.of(self.limits),
            "calls": self.gate.tally(request.id),
            "instructions": self.knowledge.instructions(request.channel),
        }
        given = request, caller, state, box, steps, self.gate, self.ledger, self.skills, self.skill_settings
        return RunContext(*given, **usual | more)
