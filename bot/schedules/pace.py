"""A watch whose every fire is soon followed by another event slows down, in case it is in a loop.

Nothing is skipped: the events gather for the next fire. A backlog is no loop, and is not slowed.
"""

from datetime import datetime, timedelta

from bot.schedules.events import Event
from bot.schedules.stored import ScheduleState

AT_FULL_SPEED = 20
STEP = timedelta(seconds=5)
LONGEST_GAP = timedelta(minutes=1)
SOON = timedelta(minutes=2)


def streak(state: ScheduleState, first: Event) -> int:
    """As it will be after a fire whose first event is this."""
    if state.fired_at is None or first.time - state.fired_at > SOON:
        return 0
    return state.streak + (first.time > state.fired_at)


def not_before(state: ScheduleState, first: Event) -> datetime | None:
    excess = streak(state, first) - AT_FULL_SPEED
    if excess <= 0 or state.fired_at is None or first.time <= state.fired_at:
        return None
    return state.fired_at + min(excess * STEP, LONGEST_GAP)
