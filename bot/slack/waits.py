"""Runs that wait: their buttons, and their list on Home."""

from collections.abc import Callable
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.runs.desk import Runs
from agents.types import Card, Json, Request, WaitPause
from bot.slack import acks
from bot.slack.blocks import header, listing, section
from bot.slack.markdown import escape, one_line
from bot.slack.outbound import waiting
from bot.slack.outbox import Outbox
from bot.slack.people import NotAllowed, People, Person

WITH_BUTTONS = 6


@dataclass(frozen=True)
class WaitClicks:
    runs: Runs
    outbox: Outbox
    people: People
    redraw_home: Callable[[str], None]

    def register(self, app: AsyncApp) -> None:
        app.action(waiting.CHECK)(self.on_click)
        app.action(waiting.STOP)(self.on_click)

    async def on_click(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        await acks.click_in_time(self.outbox, body, self._answer(body, action))
        await ack()

    async def _answer(self, body: dict[str, Json], action: dict[str, Json]) -> None:
        user = body["user"]["id"]
        act = self.runs.stop if action["action_id"] == waiting.STOP else self.runs.check_now
        try:
            reply = await act(action["value"], user, (await self.people.admit(user)).admin)
        except NotAllowed as refusal:
            reply = str(refusal)
        if "message" in body:
            self.outbox.tell_privately(body["channel"]["id"], body["message"].get("thread_ts"), user, reply)
        else:
            self.redraw_home(user)


def home_blocks(open_cards: list[tuple[Card, Request]], person: Person, places: dict[str, str]) -> list[Json]:
    """The waits in the conversations that the person may see, their own first."""
    blocks: list[Json] = []
    lines: list[str] = []
    for card, request in sorted(open_cards, key=lambda each: each[1].user != person.id):
        if not (isinstance(wait := card.question, WaitPause) and (place := places.get(request.channel))):
            continue
        who = f"The schedule {request.schedule}" if request.schedule else request.user_name
        asked = f": {one_line(request.text, 120)}" if request.text else ""
        text = f"*{escape(wait.title)}* {waiting.how_long(wait)}\n{escape(f'{who}, in {place}')}{asked}"
        if len(blocks) < 2 * WITH_BUTTONS and card.may_decide(person.id, person.admin):
            blocks += [section(text), waiting.buttons(card.run_id)]
        else:
            lines.append(f"• {text}")
    blocks += listing(lines, "") if lines else []
    return [header("Runs that wait"), *blocks] if blocks else []
