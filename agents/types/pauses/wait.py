"""The pause until a time, or until a condition holds. Time resolves it, and a person may do so sooner."""

from datetime import datetime, timedelta
from typing import ClassVar, Literal, Self

from pydantic import Field

from agents.types.base import now
from agents.types.decisions import Decision
from agents.types.errors import ToolError
from agents.types.pauses.base import PausedRun
from agents.types.pauses.question import Deciders, Question
from agents.types.requests import Request

LONGEST_WAIT = timedelta(days=7)
MOST_LOOKS = 2000
"""For one wait. Its looks are spread out so that there are no more."""
MAX_TITLE = 200


def spoken(seconds: float) -> str:
    """A length of time, in the largest unit that says it exactly."""
    units = {"day": 86400, "hour": 3600, "minute": 60}
    unit = next((unit for unit, size in units.items() if seconds and seconds % size == 0), "second")
    amount = round(seconds / units.get(unit, 1), 1)
    return f"{amount:,g} {unit}{'' if amount == 1 else 's'}"


class WaitPause(Question):
    """Its card expires when it is time to go on, or to look again. Each look that fails makes a new one."""

    kind: Literal["wait"] = "wait"
    ends_at: datetime
    every: float | None = None
    """Seconds between looks at its condition, if it has one."""
    until: str = ""
    """The condition of the model's wait. A script's is in the script."""
    by_model: bool = False
    problem: str = ""
    """The error of the tool that failed at the last look."""
    has_looked: bool = False
    looked_at: datetime = Field(default_factory=now)

    buttons: ClassVar[dict[str, str]] = {"approve": "Check now", "reject": "Stop"}
    refusal_says_who = True
    button_styles: ClassVar[dict[str, str]] = {}

    @classmethod
    def lasting(cls, seconds: float, title: str, every: float | None = None) -> Self:
        """Raises ToolError."""
        if seconds > LONGEST_WAIT.total_seconds():
            raise ToolError("A wait lasts at most seven days. For longer, make a schedule.")
        seconds = max(seconds, 0)
        usual = f"Waiting {spoken(seconds)}" if every is None else "Waiting until a check passes"
        return cls(
            summary=" ".join(title.split())[:MAX_TITLE] or usual,
            ends_at=now() + timedelta(seconds=seconds),
            every=None if every is None else max(min(every, seconds), seconds / MOST_LOOKS, 1),
        )

    def after_look(self, problem: str) -> Self:
        return self.model_copy(
            update={"problem": " ".join(problem.split())[:300], "has_looked": True, "looked_at": now()}
        )

    def continues(self, earlier: Question | None) -> bool:
        """Whether this is the same wait, one look later."""
        return isinstance(earlier, WaitPause) and earlier.ends_at == self.ends_at

    def expiry(self, usual: timedelta) -> datetime:
        if self.every is None:
            return self.ends_at
        return min(self.ends_at, self.looked_at + timedelta(seconds=self.every))

    @property
    def title(self) -> str:
        return self.summary

    @property
    def prose(self) -> str:
        return ""

    @property
    def plain(self) -> str:
        return self.describe(f"{self.ends_at.astimezone():%b %-d at %H:%M:%S %Z}")

    def describe(self, end: str) -> str:
        """For how long it waits, given its end in the View's words."""
        if self.every is None:
            return f"Waits until {end}."
        if not self.has_looked:
            return f"Waits until {end}, and then checks."
        return f"Looks every {spoken(round(self.every))}, until {end}."

    def verdict(self, decision: Decision, name: str) -> str:
        verdicts = {
            "approve": f"{name} had it check now.",
            "changes": f"{name} wrote.",
            "expire": "It is time.",
        }
        return verdicts.get(decision.action, f"Stopped by {name}.")

    def deciders(self, configured: Deciders) -> Deciders:
        return Deciders(configured.requester, [configured.requester], admins_approve=True)

    def refusal(self, deciders: Deciders, decision: Decision) -> str:
        return "Only the person who asked, or an admin, can do that to this run."

    def decision_in(self, message: Request) -> Decision | None:
        if self.by_model and not message.plain_reply:
            return Decision(action="changes", user=message.user)
        return None

    async def resume(self, run: PausedRun, decision: Decision) -> None:
        if decision.action in ("reject", "void"):
            run.tell("The wait was stopped.")
            run.stop()
        elif self.by_model:
            await run.wake_model()
