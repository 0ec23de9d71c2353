"""Plays a step of the tour with nobody there, by pressing what a visitor would."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from agents.runs.records import UNFINISHED
from agents.types import Card, Json, WaitPause
from bot.playground import stops
from bot.playground.slack import rules
from bot.playground.slack.state import Message
from bot.playground.slack.workspace import ANA, BEN
from bot.playground.stops import Stop
from bot.playground.tour import ONE_CENT, Tour

MAX_CARDS = 5


class Derailed(Exception):
    """A stop did not end well."""


@dataclass(frozen=True)
class Autoplay:
    tour: Tour

    async def play(self, stop: Stop) -> AsyncIterator[list[Message]]:
        """Yield each conversation once it is over. Raises Derailed or CannotBegin."""
        workspace = self.tour.workspace
        earlier = len(workspace.state.messages)
        first = await self.tour.begin(stop)
        if stop is stops.FIRE:
            listing = await self._new(earlier, None)
            yield [listing]
            await self._press("Run now", listing, value=(await self.tour.routine(ANA)).name)
            first = await self._new(earlier, "dayshift_answer")
        if stop is stops.RUNBOOK:
            await workspace.submit({"service": "api", "minutes": "0"})
        # A command is acked in time even when its post is slow.
        first = first or await self._new(earlier, "dayshift_request")
        try:
            await self._see_through(first)
            if stop is stops.PIN:
                await self._press("Repeat this", workspace.replies(first, "answer")[-1])
                seen = len(self._outcomes(first))
                await workspace.submit()
                await self._see_through(first, seen)
            if stop is stops.INCIDENT:
                await workspace.until(lambda: "Resolved" in first.text, "the alert's end")
        except Derailed:
            yield self._from(first)
            raise
        yield [message for message in self._from(first) if message.kind != "dayshift_progress"]

    async def _new(self, earlier: int, kind: str | None) -> Message:
        """The first message of that kind after the `earlier` ones, once there is one."""
        workspace = self.tour.workspace
        return await workspace.until(
            lambda: next((m for m in workspace.state.messages[earlier:] if m.kind == kind), None), "a post"
        )

    def _from(self, first: Message) -> list[Message]:
        return [message for message in self.tour.workspace.thread(first) if message.ts >= first.ts]

    def _outcomes(self, first: Message) -> list[Message]:
        return [m for m in self._from(first) if m.kind in ("dayshift_answer", "dayshift_card")]

    async def _see_through(self, first: Message, seen: int = 0) -> None:
        workspace, bot = self.tour.workspace, self.tour.bot
        patience = 2 * bot.services.limits.seconds
        await workspace.until(lambda: self._outcomes(first)[seen:], "a reply", patience)
        run_id = self._outcomes(first)[-1].metadata["event_payload"]["run_id"]
        for _ in range(MAX_CARDS):
            if (card := await asyncio.wait_for(self._next_card(run_id), patience)) is None:
                break
            await self._approve(card, workspace.replies(first, "card")[-1])
        transcript = await bot.runs.transcript(run_id)
        if transcript is None or transcript.status != "done":
            raise Derailed("Its run did not finish.")
        if transcript.cells and transcript.cells[-1].error:
            raise Derailed("Its last cell failed.")
        state = workspace.state
        uploads = {file.id for file in state.files.values() if file.completed}
        await workspace.until(lambda: uploads <= {f.id for m in state.messages for f in m.files}, "the files")

    async def _next_card(self, run_id: str) -> Card | None:
        """Wait until the run needs a person, or else until it has ended."""
        bot = self.tour.bot
        while run := await bot.runs.run(run_id):
            cards = await bot.services.cards.open_of(run.request)
            if not await bot.runs.is_working(run.request.thread):
                if cards and not isinstance(cards[0].question, WaitPause):
                    return cards[0]
                if run.status not in UNFINISHED:
                    break
            await asyncio.sleep(0.05)
        return None

    async def _approve(self, card: Card, message: Message) -> None:
        if not self._is_harmless(card):
            raise Derailed("Its card reaches beyond the sample data, so I did not approve it.")
        label = card.question.buttons["approve"]
        await self._press(label, message)
        if any(need.count > 1 for need in card.needs):
            await self._press(label, message, BEN)
        await self.tour.workspace.until(lambda: not _buttons(message, label), "the card's decision")

    async def _press(self, label: str, message: Message, user: str = ANA, value: str | None = None) -> None:
        found = [button for button in _buttons(message, label) if value in (None, button["value"])]
        if not found:
            raise Derailed(f"There is no {label} button.")
        await self.tour.workspace.press(message, found[0], user=user)

    def _is_harmless(self, card: Card) -> bool:
        """Whether it may be approved unseen. With --config, a model could reach the user's own servers."""
        tools = {write.tool for write in card.writes} | {allowance.tool for allowance in card.allow}
        if len(card.writes) == 1 and card.grants == []:
            tools -= {"schedules.create", "memory.remember"}
        samples = ("sample.", "ops.") if self.tour.monitor else ("sample.",)
        is_small = card.ceiling is None or card.ceiling.limit == ONE_CENT
        return is_small and all(tool.startswith(samples) for tool in tools)


def _buttons(message: Message, label: str) -> list[Json]:
    nodes = rules.nodes(message.blocks)
    return [node for node in nodes if node.get("type") == "button" and node["text"]["text"] == label]
