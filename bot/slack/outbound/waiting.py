"""How a run's live message looks while the run waits."""

from datetime import datetime

from agents.types import Json, WaitPause
from bot.slack.blocks import button, mrkdwn, section
from bot.slack.markdown import escape

CHECK, STOP = "wait:check", "wait:stop"
"""Action ids. The value is the run's id, since each look at a condition makes a new card."""


def content(run_id: str, wait: WaitPause, status_line: str) -> tuple[str, list[Json]]:
    """The message's text and its blocks."""
    small_print = how_long(wait)
    if wait.has_looked:
        small_print += f" Not yet at {_moment(wait.looked_at, '{time_secs}', '%H:%M:%S %Z')}"
        small_print += f": {escape(wait.problem)}" if wait.problem else "."
    return f"{escape(wait.title)}…", [
        *([section(escape(status_line))] if status_line else []),
        section(f"⏳ {escape(wait.title)}"),
        {"type": "context", "elements": [mrkdwn(small_print)]},
        buttons(run_id),
    ]


def how_long(wait: WaitPause) -> str:
    """Escaped."""
    return wait.describe(_moment(wait.ends_at, "{date_short_pretty} at {time}", "%b %-d at %H:%M %Z"))


def buttons(run_id: str) -> Json:
    return {"type": "actions", "elements": [button("Check now", CHECK, run_id), button("Stop", STOP, run_id)]}


def _moment(time: datetime, layout: str, fallback: str) -> str:
    """Slack shows it in each reader's own zone."""
    return f"<!date^{time.timestamp():.0f}^{layout}|{time:{fallback}}>"
