from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.actions.base import Action, RunContext, State
from agents.durable.steps import Steps
from agents.model.chat import Model
from agents.runs.cards import Cards
from agents.runs.records import Records
from agents.runs.watch import Watch
from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import Sandbox
from agents.settings import ApprovalSettings, Limits
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.builtin.memory import Memory
from agents.toolbox.gate import Gate
from agents.types import Caller, Request, View


@dataclass(frozen=True)
class Parts:
    """What runs are carried out with."""

    records: Records
    cards: Cards
    model: Model
    small_model: Model
    """For subagents."""
    gate: Gate
    skills: Library
    skill_settings: Mapping[str, SkillSettings]
    memory: Memory
    sandboxes: Sandboxes
    actions: Sequence[type[Action]]
    views: Mapping[str, View]
    limits: Limits
    approvals: ApprovalSettings
    files_dir: Path
    """Where the files that go out with answers are kept."""
    process: str

    def watch(self, caller: Caller, team: str | None = None) -> Watch:
        return Watch(caller, self.gate.switches, self.gate.ledger, self.sandboxes, team)

    def context(
        self,
        request: Request,
        caller: Caller,
        state: State,
        box: Sandbox,
        steps: Steps,
        team: str | None = None,
    ) -> RunContext:
        """`team` is the one that a subagent belongs to."""
        check = self.watch(caller, team).check
        return RunContext(
            request, caller, state, box, self.gate, steps, check, self.skills, self.skill_settings
        )
