"""Every way that a run can end or pause."""

from enum import StrEnum
from typing import Literal, get_args

from pydantic import Field

from agents.types import BudgetPause, Ceiling, Micros, Question, Scope, Status, Value, WaitPause, dollars


class Cause(StrEnum):
    """The causes that something acts on. They are stored, and shown in `dayshift runs list --failed`."""

    SCRIPT = "script"
    """A script raised."""
    RESTARTED = "script: restarted"
    """A script had written, and had read too much to keep, when the process died. It was not run again."""
    ANOTHER_PATH = "script: another path"
    """After a pause, a script did not do again what it had done before."""
    PAUSED = "breaker: paused"
    MODEL_OUTAGE = "model: outage"
    SANDBOX = "sandbox"
    LOST = "lost"
    """Its workflow died, and could not be resumed."""
    CRASHED = "crashed"
    """One of its steps brought the bot down each time."""
    RESTORED = "restored"
    """Its View shows that it went on from a wait that the database still has."""
    SETUP = "setup"
    REFUSED = "refused"
    BUG = "bug"


TRANSIENT = (Cause.MODEL_OUTAGE, Cause.SANDBOX, Cause.LOST)
"""The same request may well succeed a little later."""
Breaker = Literal["paused", "same call", "same failure", "same failing call", "too many tool calls"]


def breaker_cause(name: Breaker) -> str:
    return f"breaker: {name}"


BREAKERS: dict[str, Breaker] = {breaker_cause(name): name for name in get_args(Breaker)}
"""By the cause that each gives."""


def budget_cause(scope: Scope) -> str:
    return f"budget: {scope}"


class Check(Value):
    """What became of an answer's figures and links. Figures are as they were written."""

    traced: dict[str, str] = Field(default_factory=dict)
    """Where each was found."""
    untraced: list[str] = Field(default_factory=list)
    pictured: list[str] = Field(default_factory=list)
    """Those that no result holds, where the model had looked at a picture."""
    unsupplied: list[str] = Field(default_factory=list)


class Ending(Value):
    status: Status
    answer: str = ""
    cause: str = ""
    """A short name for what went wrong, the same for like failures."""
    question: Question | None = None
    silent: bool = False
    """Whether nothing at all is to be posted."""
    check: Check | None = None


class Halt(Exception):
    """Ends the run from wherever it is raised."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.answer)
        self.ending = ending


def answered(answer: str, check: Check | None = None) -> Ending:
    return Ending(status="done", answer=answer, check=check)


def asking(question: Question, answer: str = "") -> Ending:
    status: Status = "waiting" if isinstance(question, WaitPause) else "needs_approval"
    return Ending(status=status, answer=answer, question=question)


def stopped(answer: str = "Stopped.") -> Ending:
    return Ending(status="stopped", answer=answer)


def failed(cause: str, answer: str) -> Ending:
    return Ending(status="failed", cause=cause, answer=answer)


def paused_by_admin() -> Ending:
    answer = "An admin has paused Dayshift, so I have stopped. Ask again after `/dayshift resume`."
    return Ending(status="stopped", cause=Cause.PAUSED, answer=answer)


def went_on_before() -> Ending:
    answer = (
        "This run had already gone on from its wait, but my records of what followed are gone, as happens "
        "when a backup is restored. So I will not do any of it again."
    )
    return Ending(status="stopped", cause=Cause.RESTORED, answer=answer)


def breaker(name: Breaker, answer: str) -> Ending:
    return failed(breaker_cause(name), answer)


def bug(run_id: str) -> Ending:
    return failed(
        Cause.BUG, f"Something went wrong inside Dayshift. The log has the details, under `{run_id}`."
    )


def lost(run_id: str) -> Ending:
    answer = (
        f"This run broke off and could not be resumed. Ask again. The log has the details, under `{run_id}`."
    )
    return failed(Cause.LOST, answer)


def crashed(run_id: str) -> Ending:
    answer = (
        "I gave this up, because Dayshift went down three times at the same step of it. It may need more "
        f"memory than there is: ask for less at once. The log has the details, under `{run_id}`."
    )
    return failed(Cause.CRASHED, answer)


def resets(ceiling: Ceiling) -> str:
    return f" It resets on {ceiling.resets_at:%b %-d at %H:%M %Z}." if ceiling.resets_at else ""


def heads_up(ceiling: Ceiling) -> str:
    return f"Heads-up: {dollars(ceiling.spent)} of {ceiling.description} is spent.{resets(ceiling)}"


def reached(ceiling: Ceiling) -> Ending:
    """For a run that nobody is there to add budget to."""
    return failed(budget_cause(ceiling.scope), f"It reached {ceiling.description}.{resets(ceiling)}")


def over_budget(ceiling: Ceiling, needed: Micros, offer: Micros) -> Ending:
    who = "The requester can raise it" if ceiling.scope == "run" else "An admin can raise it until then"
    summary = (
        f"Paused at {ceiling.description}: {dollars(ceiling.spent)} is spent, and the next step "
        f"could cost {dollars(needed)}.{resets(ceiling)} {who}."
    )
    question = BudgetPause(summary=summary, ceiling=ceiling, amount=offer)
    return Ending(status="over_budget", cause=budget_cause(ceiling.scope), question=question)
