"""An alert as a message. The sender's words stand only inside code, where no markup counts."""

from urllib.parse import urlsplit

from agents.types import Json
from agents.types.pauses.rows import visible
from bot.schedules.alerts.alert import Alert, as_code
from bot.schedules.alerts.life import how_it_ended
from bot.schedules.definitions import Schedule
from bot.slack.blocks import button, mrkdwn, section, small_print
from bot.slack.markdown import clip, escape
from bot.slack.pings import pings
from dayshift_guest.text import counted

ACKNOWLEDGE, MUTE, TRY_AGAIN, DISCARD = "alert:acknowledge", "alert:mute", "alert:try_again", "alert:discard"
"""The value of each is the alert's id. Under a reply, that of Mute is `watch/` and the watch's name."""
HANDLE = "alert:handle"
"""Its value is the id of the run that made the triage."""
MAX_LINES = 20
ROOM = 2800
SUBJECT_LENGTH = 80
Message = tuple[str, list[Json]]
"""Its escaped text, which notifications show, and its blocks."""


def first(alert: Alert, watch: Schedule) -> Message:
    lead = f"{pings(alert.pinged)} " if alert.pinged else ""
    if alert.under and alert.key is None:
        return _under_a_post(alert, lead)
    headline = f"{lead}{_headline(alert)}"
    blocks = [section(headline)]
    if alert.lines and not alert.under:
        blocks.append(section(_code(alert.lines)))
    blocks += [section(line) for line in _standing(alert)]
    blocks.append(small_print(" · ".join(_facts(alert, watch))))
    if alert.link:
        opener = f"<{escape(alert.link)}|Open on {urlsplit(alert.link).hostname}>"
        blocks[-1]["elements"].append(mrkdwn(opener))
    return " ".join([headline, *_standing(alert)]), [*blocks, *_buttons(alert)]


def subject(title: str) -> str:
    """Escaped. It opens the notification of a reply, which a phone shows without the alert above it."""
    words = [word for word in title.split() if word != ">"]  # An attachment's lines are read as quotations.
    return f"{escape(as_code(clip(' '.join(words), SUBJECT_LENGTH)))}:"


def _under_a_post(alert: Alert, lead: str) -> Message:
    """The post is the alert, so this says only what became of it."""
    text = lead + (" ".join(_standing(alert)) or "Taken up again.")
    if alert.note and alert.events > 1:
        text += f" The same goes for {counted(alert.events - 1, 'later post')}."
    notification = f"{lead}{subject(alert.title)} {text.removeprefix(lead)}"
    return notification, [section(text), *(_buttons(alert) if alert.note else [])]


def _headline(alert: Alert) -> str:
    if alert.events > 1:
        return f":bell: *{alert.events} events*"
    state = {
        "firing": ":red_circle: *Firing:*",
        "resolved": f":white_check_mark: *{how_it_ended(alert)}:*",
        "lapsed": ":white_circle: *No longer followed here:*",
        "plain": ":bell:",
    }[alert.state]
    return f"{state} {escape(as_code(alert.title))}"


def _standing(alert: Alert) -> list[str]:
    """Escaped. That it has not been looked into no longer matters once it is over."""
    lines = [escape(alert.note)] if alert.note and (alert.is_kept or not alert.is_over) else []
    if alert.reply:
        lines.append(f"Looked into together with others: <{escape(alert.reply)}|see the reply>.")
    return lines


def _facts(alert: Alert, watch: Schedule) -> list[str]:
    facts = [f"Watch `{watch.name}`"]
    if alert.times == 0:
        facts.append("I did not see it fire")
    elif alert.key:
        # A sender may give a start that is still to come.
        facts.append(f"since {watch.local(min(alert.began or alert.fired_at, alert.fired_at))}")
    if alert.times > 1:
        facts.append(f"fired {alert.times} times")
    if alert.repeats:
        facts.append(counted(alert.repeats, "repeat"))
    if alert.acknowledged_by:
        facts.append(f"acknowledged by {alert.acknowledged_by}")
    if alert.muted_until and not alert.is_over:
        facts.append(f"muted until {watch.local(alert.muted_until)}")
    return facts


def _buttons(alert: Alert) -> list[Json]:
    buttons = []
    if not alert.is_over:
        buttons += [] if alert.acknowledged_by else [button("Acknowledge", ACKNOWLEDGE, alert.id)]
        buttons.append(button("Mute", MUTE, alert.id))
    if alert.is_kept:
        buttons += [button("Try again", TRY_AGAIN, alert.id), button("Discard", DISCARD, alert.id)]
    return [{"type": "actions", "elements": buttons}] if buttons else []


def of_news(alert: Alert, pinged: list[str]) -> Message:
    lead = f"{pings(pinged)} " if pinged else ""
    texts = [
        f"{escape(each.text)}\n{_code(each.lines)}" if each.lines else escape(each.text)
        for each in alert.telling
    ]
    notification = f"{lead}{subject(alert.title)} " + "\n".join(texts)
    texts[0] = lead + texts[0]
    return clip(notification, 3000), [section(text) for text in texts]


def _code(lines: list[str]) -> str:
    shown = lines[:MAX_LINES]
    width = (ROOM - 400) // len(shown)
    inert = [clip(escape(visible(line).replace("`", "'")), width) for line in shown]
    inert += [f"and {len(lines) - MAX_LINES:,} more"] if len(lines) > MAX_LINES else []
    return "\n".join(["```", *inert, "```"])
