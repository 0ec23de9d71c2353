"""What people said about their work. For a report with no narrative, it is sorted by keywords and quoted."""

import re

from dayshift_guest.reports.sources import messages, sentences

from .week import Week

QUOTES = "Said in Slack, picked by keywords"
CUES = {
    "risks": r"blocked|blockers?|at risk|risk:|outage|incident|delayed|slipp(ed|ing)|stuck|waiting (on|for)",
    "next_week": r"next (week|sprint)|up next|next up|plan(ning)? to",
    "in_progress": r"working on|in progress|in review|started( on)?|wip",
    "done": r"shipped|released|launched|deployed|merged|fixed|finished|completed|(is|are) (now )?(live|done)",
}
DOUBT = re.compile(r"\b(no|not|never|nothing|if|once|until|will be|to be)\b|n['\u2019]t\b", re.IGNORECASE)


def collect(week: Week) -> None:
    back = week.period.start - week.period.before.start
    if (found := messages(week.job, week.period, week.sources, back=back, in_full=week.has_model)) is None:
        return
    week.tally("Slack posts", [message.at for message in found if not (message.is_reply or message.is_app)])
    week.messages = [message for message in found if message.at in week.period]
    for message in reversed(week.messages):
        quotes: dict[str, list[str]] = {}
        for sentence in sentences(message):
            if section := _section(sentence):
                quotes.setdefault(section, []).append(sentence)
        for section, said in quotes.items():
            week.add(section, QUOTES, [message.item(f"“{' '.join(said)}”")])


def _section(sentence: str) -> str | None:
    for section, cue in CUES.items():
        match = re.search(rf"\b({cue})(?!\w)", sentence, re.IGNORECASE)
        # "No blockers" is not a risk, and "once it is deployed" is not done.
        if match and not sentence.endswith("?") and not DOUBT.search(sentence[: match.start()]):
            return section
    return None
