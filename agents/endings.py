"""Every way that a run can end or pause."""

from enum import StrEnum

from pydantic import Field

from agents.types import Ceiling, Micros, Question, Status, Value, dollars


class Cause(StrEnum):
    """The causes that something acts on. They are stored, and shown in `dayshift runs list --failed`."""

    SCRIPT = "script"
    """A script raised."""
    RESTARTED = "script: restarted"
    """A script had begun to write when the process died, so it was not run again."""
    PAUSED = "breaker: paused"
    MODEL_OUTAGE = "model: outage"
    SANDBOX = "sandbox"
    LOST = "lost"
    """Its workflow died, and could not be resumed."""
    SETUP = "setup"
    REFUSED = "refused"
    BUG = "bug"


PASSING = (Cause.MODEL_OUTAGE, Cause.SANDBOX, Cause.LOST)
"""The same request may well succeed a little later."""


class Check(Value):
    """What became of an answer's figures and links. Figures are as they were written."""

    traced: dict[str, str] = Field(default_factory=dict)
    """Where each was found."""
    untraced: list[str] = Field(default_factory=list)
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
    return Ending(status="needs_approval", answer=answer, question=question)


def stopped(answer: str = "Stopped.") -> Ending:
    return Ending(status="stopped", answer=answer)


def failed(cause: str, answer: str) -> Ending:
    return Ending(status="failed", cause=cause, answer=answer)


def paused_by_admin() -> Ending:
    answer = "An admin has paused Dayshift, so I have stopped. Ask again after `/dayshift resume`."
    return Ending(status="stopped", cause=Cause.PAUSED, answer=answer)


def breaker(name: str, answer: str) -> Ending:
    return failed(f"breaker: {name}", answer)


def bug(run_id: str) -> Ending:
    return failed(
        Cause.BUG, f"Something went wrong inside Dayshift. The log has the details, under `{run_id}`."
    )


def lost(run_id: str) -> Ending:
    answer = (
        f"This run broke off and could not be resumed. Ask again. The log has the details, under `{run_id}`."
    )
    return failed(Cause.LOST, answer)


def describe(ceiling: Ceiling) -> str:
    name = {
        "run": "this run's budget",
        "own_daily": "this schedule's daily budget",
        "user_daily": "the requester's daily budget",
        "channel_daily": "this channel's daily budget",
        "schedules_daily": "the schedules' daily budget",
        "total_daily": "the workspace's daily budget",
        "total_monthly": "the workspace's monthly budget",
    }[ceiling.scope]
    return f"{name} of {dollars(ceiling.limit)}"


def resets(ceiling: Ceiling) -> str:
    return f" It resets on {ceiling.resets_at:%b %-d at %H:%M %Z}." if ceiling.resets_at else ""


def heads_up(ceiling: Ceiling) -> str:
    return f"Heads-up: {dollars(ceiling.spent)} of {describe(ceiling)} is spent.{resets(ceiling)}"


def reached(ceiling: Ceiling) -> Ending:
    """For a run that nobody is there to add budget to."""
    return failed(f"budget: {ceiling.scope}", f"It reached {describe(ceiling)}.{resets(ceiling)}")


def over_budget(ceiling: Ceiling, needed: Micros, offer: Micros) -> Ending:
    who = "The requester can raise it" if ceiling.scope == "run" else "An admin can raise it until then"
    summary = (
        f"Paused at {describe(ceiling)}: {dollars(ceiling.spent)} is spent, and the next step "
        f"could cost {dollars(needed)}.{resets(ceiling)} {who}."
    )
    question = Question(kind="budget", summary=summary, ceiling=ceiling, amount=offer)
    return Ending(status="over_budget", cause=f"budget: {ceiling.scope}", question=question)
