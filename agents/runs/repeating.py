"""Whether a run's code did a job that would be worth doing again on a schedule."""

from collections.abc import Sequence

from agents.actions.base import State
from agents.types import Write

DONE_ONCE = ("schedules.", "memory.", "skills.", "runbooks.")
"""Writes that set something up, such as a reminder or a note."""


def is_repeatable(state: State, answer: str, writes: Sequence[Write], *, is_correction: bool) -> bool:
    """A result that closes with an offer is still one, so only a lone paragraph counts as a question.

    A correction is a result too, although it may keep a note of what was wrong.
    """
    is_question = answer.rstrip().endswith(("?", "\uff1f")) and "\n" not in answer.strip()
    sets_up = writes and not is_correction and all(write.tool.startswith(DONE_ONCE) for write in writes)
    return state.ran_code and not (state.scripted or is_question or state.refused or sets_up)
