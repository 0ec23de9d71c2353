"""The App Home tab. It is made afresh for whoever opens it, from what that person may see."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp

from agents.budget.breakers import Switches
from agents.budget.spend import Spending
from agents.cards.store import Cards
from agents.types import Card, Json, Request
from bot.schedules import summaries
from bot.schedules.scheduler import Scheduler
from bot.slack import waits
from bot.slack.audience import all_seen_by
from bot.slack.blocks import header, listing, section, small_print
from bot.slack.channels import Channels, Listing, find
from bot.slack.commands.spend import gauges
from bot.slack.markdown import escape, one_line
from bot.slack.outbound import card_blocks
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import NotAllowed, People, Person
from bot.slack.runbooks.command import RunbookCommand
from bot.slack.sign_in import Connections

EXAMPLES = """Mention me in a channel, or send me a message:
• With a spreadsheet: _Total by city, with a chart_
• _Summarise what was decided here this week_
• _plan: tidy up our stale issues_
• _Every weekday at 9, post a digest of this channel_
Or run `/report weekly`. `/dayshift help` lists the other commands."""
MAX_CARDS = 20
MAX_WHOLE = 4
"""Cards that are shown with their buttons. Home holds 100 blocks."""
RETRY_SECONDS = 30


def _whole(card: Card, about: str) -> list[Json]:
    """Nothing if it would be cut, as nobody should approve what they cannot read."""
    (title, *rest), cut = card_blocks.body(card, plain=True)
    return [] if cut else [title, section(about), *rest, *card_blocks.buttons(card), {"type": "divider"}]


@dataclass(frozen=True)
class Home:
    cards: Cards
    scheduler: Scheduler
    spending: Spending
    switches: Switches
    outbox: Outbox
    people: People
    connections: Connections
    runbooks: RunbookCommand

    def register(self, app: AsyncApp) -> None:
        app.event("app_home_opened")(self.on_opened)

    async def on_opened(self, event: dict[str, Json]) -> None:
        if event.get("tab") == "home":
            self.redraw(event["user"])

    def redraw(self, user: str) -> None:
        self.outbox.later(self._publish(user))

    async def _publish(self, user: str) -> None:
        try:
            blocks = await self._blocks(await self.people.admit(user))
        except NotAllowed as refusal:
            blocks = [section(escape(str(refusal)))]
        await self.outbox.call(
            "views.publish", user_id=user, view={"type": "home", "blocks": blocks}, retry_seconds=30
        )

    async def _blocks(self, person: Person) -> list[Json]:
        channels = Channels(self.outbox, RETRY_SECONDS, max_age=math.inf)
        places = await all_seen_by(person, channels)
        open_cards = await self.cards.open()
        waiting = await self._waiting([each for each in open_cards if each[0].kind != "wait"], person, places)
        is_paused = await self.switches.paused_by() is not None
        schedules = await self._schedules(person, await channels.joined(), places, is_paused)
        statement = await self.spending.statement(None if person.admin else person.id)
        return [
            *([section(f"*{summaries.BOT_IS_PAUSED}*")] if is_paused else []),
            header("Waiting for you"),
            *(waiting or [section("No approvals are waiting.")]),
            *waits.home_blocks(open_cards, person, places),
            *await self.runbooks.home_blocks(person),
            header("Things to ask"),
            section(EXAMPLES),
            header("Schedules"),
            *listing(schedules or ["None yet. *Repeat this*, under an answer, makes one."], ""),
            small_print("To run, pause or delete one, use `/dayshift schedules` in its channel."),
            *await self.connections.blocks(person),
            header("Spending"),
            section("\n".join(gauges(statement, person))),
            small_print("`/dayshift spend` shows more."),
        ]

    async def _waiting(
        self, open_cards: list[tuple[Card, Request]], person: Person, places: dict[str, str]
    ) -> list[Json]:
        """A card that the person was sent is here whole, if it fits. Others are links to their threads."""
        lines: list[str] = []
        whole: list[list[Json]] = []
        for card, request in open_cards:
            copy, place = card.copies.get(person.id), places.get(request.channel)
            if not (card.may_decide(person.id, person.admin) and (place or copy)):
                continue
            who = f"The schedule {request.schedule}" if request.schedule else request.user_name
            if request.schedule and not place:
                who = "A schedule"
            asked = one_line(request.text, 120) if place else ""
            about = f"{escape(f'{who}, in ' + (place or 'a conversation that you are not in'))}"
            about += f": {asked}" if asked else ""
            if copy and len(whole) < MAX_WHOLE and (blocks := _whole(card, about)):
                whole.append(blocks)
                continue
            link = await self._link(request, copy) if len(lines) < MAX_CARDS else ""
            lines.append(f"• *{card.question.title}*{link}\n{about}")
        return [*(block for blocks in whole for block in blocks), *(listing(lines, "") if lines else [])]

    async def _link(self, request: Request, copy: dict[str, str] | None) -> str:
        channel, ts = (copy["channel"], copy["ts"]) if copy else (request.channel, request.position)
        with suppress(SlackError):
            if ts:
                where: Json = {"channel": channel, "message_ts": ts}
                found = await self.outbox.call("chat.getPermalink", retry_seconds=1, **where)
                return f" <{escape(found['permalink'])}|Open the {'card' if copy else 'thread'}>"
        return ""

    async def _schedules(
        self, person: Person, joined: Listing, places: dict[str, str], is_paused: bool
    ) -> list[str]:
        lines = []
        for kept in await self.scheduler.store.all():
            schedule = kept.schedule
            if (channel := find(schedule.channel, joined)) and not channel.get("is_archived"):
                place = places.get(channel["id"])
            elif re.fullmatch(r"D[A-Z0-9]{2,}", schedule.channel):
                place = places.get(schedule.channel)
            else:
                place = "a channel that I cannot post in" if person.id == schedule.owner else None
            if place:
                state = summaries.state(kept, self.scheduler.clock(), is_bot_paused=is_paused)
                lines.append(escape(f"• *{schedule.name}*, in {place}\n{schedule.when}; {state}."))
        return lines
