"""For each way that a watch's fire can go wrong: what becomes of its events, and what the channel is told."""

from agents.endings import TRANSIENT, Cause, budget_cause
from bot.schedules.alerts import fates
from bot.schedules.alerts.fates import Fate, not_looked_into
from bot.schedules.verdicts import EndedFire

SERVER_DOWN = "a server that it needs is down"
PAUSED = not_looked_into("the watch is paused")
NOT_STARTED = not_looked_into("the watch could not start, and its owner has the details")
GAVE_UP = not_looked_into("an outage lasted longer than the watch's `catch_up`")
STOPPED = Fate("unhandled", "Not finished: its card was not approved, or it was stopped.")
BEHIND_A_RETRY = fates.delayed("an earlier event is held up by an outage").note


def at_ceiling(answer: str) -> Fate:
    """The run's answer begins with the host's sentence about the ceiling."""
    return Fate("unhandled", f"Not looked into. {answer.splitlines()[0] if answer else ''}".strip())


def while_retried(fire: EndedFire) -> Fate:
    return fates.delayed(_outage(fire))


def after_failure(fire: EndedFire, events: int) -> Fate:
    if fire.status == "done":
        return Fate("unhandled", f"Looked into only in part: {SERVER_DOWN}.")
    if fire.cause == Cause.SETUP:
        return not_looked_into(
            "the model or the sandbox is not set up, and the watch's owner has the details"
        )
    if fire.cause in TRANSIENT or fire.calls.any_unserved:
        return Fate("unhandled", f"Not finished: {_outage(fire)}.")
    why = _fault(fire)
    if events <= 1:
        return Fate("failed", f"Set aside: {why}.")
    if fire.has_written or fire.was_seen:  # Another try would write again, or ask again.
        return Fate("unhandled", f"Not finished: {why}, after it had begun to act.")
    return fates.ONE_AT_A_TIME


def _outage(fire: EndedFire) -> str:
    if fire.cause == Cause.MODEL_OUTAGE:
        return "the model is down"
    return SERVER_DOWN if fire.calls.any_unserved else "its run was cut off"


def _fault(fire: EndedFire) -> str:
    if fire.cause == Cause.SCRIPT:
        return "the watch's script failed"
    if fire.cause == budget_cause("run"):
        return "its fire reached its budget"
    return "its fire failed"
