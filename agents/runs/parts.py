from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.actions.base import Action, RunContext, RunLimits, State
from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.cards.store import Cards
from agents.durable.crashes import Crashes
from agents.durable.steps import Steps
from agents.figures import Checker
from agents.model.chat import Model
from agents.runbooks.library import RunbookLibrary
from agents.runs.deliveries import Deliveries
from agents.runs.guard import RunGuard
from agents.runs.knowledge import Knowledge
from agents.runs.records import Records
from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import Sandbox
from agents.settings import ApprovalSettings, Limits
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.gate import Gate
from agents.toolbox.recall.sight import Recall
from agents.trace.events import Trace
from agents.types import Caller, Request, View


@dataclass(frozen=True)
class Parts:
    """What runs are carried out with. Outside this package, only the code that puts it together sees it."""

    records: Records
    cards: Cards
    deliveries: Deliveries
    model: Model
    small_model: Model
    """For subagents."""
    gate: Gate
    ledger: Ledger
    switches: Switches
    crashes: Crashes
    trace: Trace
    skills: Library
    runbooks: RunbookLibrary
    skill_settings: Mapping[str, SkillSettings]
    knowledge: Knowledge
    recall: Recall
    sandboxes: Sandboxes
    actions: Sequence[type[Action]]
    views: Mapping[str, View]
    limits: Limits
    checker: Checker | None
    approvals: ApprovalSettings
    files_dir: Path
    """Where the files that go out with answers are kept."""
    process: str

    def guard(self, caller: Caller, team: str | None = None) -> RunGuard:
        return RunGuard(caller, self.switches, self.ledger, self.sandboxes, team)

    def context(
        self, request: Request, caller: Caller, state: State, sandbox: Sandbox, steps: Steps
    ) -> RunContext:
        """With what runs, subagents and rehearsals share. Each then sets what is its own."""
        return RunContext(
            request=request,
            caller=caller,
            state=state,
            sandbox=sandbox,
            steps=steps,
            gate=self.gate,
            ledger=self.ledger,
            skills=self.skills,
            runbooks=self.runbooks,
            skill_settings=self.skill_settings,
            model=self.model,
            small_model=self.small_model,
            actions=self.actions,
            limits=RunLimits.of(self.limits),
            calls=self.gate.tally(request.id),
            guard=self.guard(caller).check,
            instructions=self.knowledge.instructions(request.channel),
        )
