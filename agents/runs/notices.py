"""What the host tells people itself, whatever the model says."""

import json

from agents import endings
from agents.actions.base import State
from agents.budget.ledger import Ledger
from agents.endings import Ending
from agents.secrets import redact
from agents.toolbox.journal import Journaled
from agents.types import Caller, keep_ends
from agents.types.pauses.rows import count

MOST_FAILURES = 3
"""How many failed writes one message spells out."""
MOST_SENT = 20


async def about_budgets(ledger: Ledger, caller: Caller, outcome_id: str, ending: Ending) -> list[str]:
    if not ending.answer and ending.status in ("done", "waiting", "over_budget"):
        return []  # A warning can wait for a run that has something to say.
    return [f"_{endings.heads_up(ceiling)}_" for ceiling in await ledger.warnings(caller, outcome_id)]


def about_writes(attempted: list[Journaled], ending: Ending, state: State) -> list[str]:
    failed = [write for write in attempted if write.state == "failed"][state.failures_told :]
    if state.scripted:  # The error that it failed with is shown already.
        failed = [write for write in failed if f"ToolError: {write.result}" not in ending.answer]
    said = [
        f"**Failed:** {_named(write)}: {keep_ends(' '.join(str(write.result).split()), 400)}"
        for write in failed[:MOST_FAILURES]
    ]
    if more := len(failed[MOST_FAILURES:]):
        said.append(f"Another {count(more)} failed. Details has each.")
    unknown = [write for write in attempted if write.state == "sending"]
    if ending.question:  # The last word names them all, since a schedule's owner may read only that.
        unknown = unknown[state.unknown_told :]
    said += [
        f"**Outcome unknown:** {_named(write)} was sent, but no reply came. "
        "Check whether it happened; I will not send it again."
        for write in unknown
    ]
    sent = [write for write in attempted if write.state == "sent"]
    if ending.status in ("stopped", "failed") and sent:
        # With no model to tell of them, the host names them.
        named = [f"- {_named(write)}" for write in sent[-MOST_SENT:]] if state.scripted else []
        if named and len(sent) > MOST_SENT:
            named.insert(0, f"- {len(sent) - MOST_SENT:,} that Details lists, and then:")
        said.append("\n".join([f"This run had sent {count(len(sent))}.", *named]))
    return said


def _named(write: Journaled) -> str:
    arguments = json.dumps(redact(write.arguments)).replace("`", "'")
    return f"`{write.tool}` with `{keep_ends(arguments, 200)}`"
