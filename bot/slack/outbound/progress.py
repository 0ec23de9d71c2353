"""The one message that shows a run as it works, edited in place."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from agents.types import Json, Outcome, Progress, Status, WaitPause
from bot.slack.blocks import button, section, small_print
from bot.slack.destination import Destination, Orphaned, Tag, kind, payload
from bot.slack.markdown import clip, escape, one_line
from bot.slack.outbound import waiting
from bot.slack.outbox import SlackError

STOP = "stop"
"""The Stop button's action id. Its value is the run's id."""
EDIT_SECONDS = 3.0
CLOCK_SECONDS = 10.0
LOOK_SECONDS = 30.0
"""How often the question is looked for. Slack allows 50 reads of threads a minute."""
ABANDONED_SECONDS = 3600
QUEUED_SECONDS = 10.0
"""How long "Queued" is tried, when Slack does not take it at once."""
SHOWN_STEPS = 6
ENDINGS: dict[Status, str] = {
    "done": "Done",
    "needs_approval": "Asked for approval",
    "waiting": "Waiting",
    "over_budget": "Reached its budget",
    "stopped": "Stopped",
    "failed": "Failed",
}


class Ticker:
    """Keeps a progress message up to date until it is told to stop."""

    def __init__(self, destination: Destination, progress: Progress) -> None:
        self.ts: str | None = None
        self._destination = destination
        self._tag = Tag("progress", progress.run_id, progress.live or progress.id)
        self._stopping = asyncio.Event()
        self.show(progress)
        self.task = destination.outbox.later(self._run())

    def show(self, progress: Progress) -> None:
        self.progress, self._given_at = progress, time.monotonic()

    def stop(self) -> None:
        """A call that is under way still finishes: wait for `task`, or it may land after yours."""
        self._stopping.set()

    async def _run(self) -> None:
        shown, shown_at, looked_at = None, 0.0, time.monotonic()
        while not self._stopping.is_set() and time.monotonic() - self._given_at < ABANDONED_SECONDS:
            progress = self.progress
            due = progress != shown or time.monotonic() - shown_at >= CLOCK_SECONDS
            if due and await (self._edit(self.ts) if self.ts else self._open()):
                shown, shown_at = progress, time.monotonic()
            if self.progress.queued and shown:
                await self._give_way()
            if self.progress.queued and (self.ts or time.monotonic() - self._given_at > QUEUED_SECONDS):
                return  # Whoever takes the run up finds this message, and edits it.
            if self._destination.on_deleted and time.monotonic() - looked_at >= LOOK_SECONDS:
                looked_at = time.monotonic()
                with suppress(SlackError):
                    await self._destination.look(retry_seconds=0)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), EDIT_SECONDS)

    async def _open(self) -> bool:
        """Post the message, unless it is there from before a restart or a dropped connection."""
        destination = self._destination
        try:
            posted = await destination.look(retry_seconds=0)
        except SlackError:
            return False
        if has_ended(self.progress.id, posted):
            self.stop()
        if earlier := self._tag.among(posted):
            self.ts = earlier["ts"]
            if self.progress.live and not self._stopping.is_set():  # It shows a wait that is over.
                return await self._edit(earlier["ts"])
        elif not self._stopping.is_set():
            message = destination.message(self._tag, *self._content())
            sent = await destination.outbox.offer("chat.postMessage", **message) or {}
            with suppress(Orphaned):
                await destination.keep_threaded(sent)
                self.ts = sent.get("ts")
        return bool(self.ts and not earlier)

    async def _give_way(self) -> None:
        """Take "Queued" back if another replica took the run up too soon to see it."""
        destination = self._destination
        with suppress(SlackError):
            others = [
                message for message in await destination.posted(retry_seconds=5) if message["ts"] != self.ts
            ]
            if self._tag.among(others) or has_ended(self.progress.id, others):
                await destination.outbox.call("chat.delete", channel=destination.channel, ts=self.ts)
                self.ts = None
                self.stop()

    async def _edit(self, ts: str) -> bool:
        text, blocks = self._content()
        outbox, channel = self._destination.outbox, self._destination.channel
        message = {"text": text, "blocks": blocks, "metadata": self._tag.metadata()}
        return bool(await outbox.offer("chat.update", channel=channel, ts=ts, **message))

    def _content(self) -> tuple[str, list[Json]]:
        steps = [one_line(step, 200) for step in self.progress.steps] or ["Working"]
        lines = [f"✓ {step}" for step in steps[-SHOWN_STEPS:-1]] + [f"▸ {steps[-1]}"]
        if len(steps) > SHOWN_STEPS:
            lines.insert(0, f"… {len(steps) - SHOWN_STEPS} earlier")
        lines += [f"      \u2022 {one_line(line, 90)}" for line in self.progress.subagents[-16:]]
        receipt = self.progress.receipt
        receipt = receipt.model_copy(update={"seconds": receipt.seconds + time.monotonic() - self._given_at})
        return "Queued…" if self.progress.queued else "Working on it…", [
            *_status(self.progress.status_line),
            section(clip("\n".join(lines), 3000)),
            *([] if self.progress.queued else [small_print(str(receipt))]),
            {"type": "actions", "elements": [button("Stop", STOP, self.progress.run_id)]},
        ]


def has_ended(outcome_id: str, posted: list[Json]) -> bool:
    """Whether any of these messages shows the outcome."""
    return outcome_id in map(_outcome_on, posted)


def has_gone_past(outcome_id: str, posted: list[Json]) -> bool:
    """Whether any of these messages shows a later outcome of the same run."""
    run_id, _, number = outcome_id.rpartition(".")
    if not number.isdigit():  # The answer to a keyword has its run's id.
        return False
    shown = (id.rpartition(".") for id in map(_outcome_on, posted))
    return any(of == run_id and later.isdigit() and int(later) > int(number) for of, _, later in shown)


def _outcome_on(message: Json) -> str:
    about = payload(message)
    if kind(message) == "progress":
        return str(about.get("outcome") or about.get("key")) if about.get("ended") else ""
    return str(about.get("key")).partition("/")[0]


def _status(status_line: str) -> list[Json]:
    return [section(escape(status_line))] if status_line else []


async def end(destination: Destination, outcome: Outcome, ticker: Ticker | None, posted: list[Json]) -> None:
    """Shrink the progress message, if there is one, to a line with no button. For a wait, show the wait."""
    outcome_id = outcome.instead_of or outcome.id
    tag = Tag("progress", outcome.run_id, outcome.live or outcome_id)
    messages = list(filter(tag.is_on, posted))  # Two replicas may each have posted one.
    if ticker:
        await asyncio.wait([ticker.task])
    if not messages and ticker and ticker.ts:
        messages = [{"ts": ticker.ts}]
    elif not messages and (ticker or outcome.live):
        messages = list(filter(tag.is_on, await destination.posted()))
    text, blocks = _ending(outcome)
    ended = {"ended": True, "outcome": outcome_id}
    is_worth_a_post = outcome.status_line or (outcome.status == "waiting" and outcome.card)
    if is_worth_a_post and not messages:
        await destination.post(replace(tag, more=ended), text, blocks)
    for message in messages:
        if _outcome_on(message) != outcome_id and not has_gone_past(outcome_id, [message]):
            content = {"text": text, "blocks": blocks, "metadata": tag.metadata(**ended)}
            await destination.outbox.call(
                "chat.update", channel=destination.channel, ts=message["ts"], **content
            )


def _ending(outcome: Outcome) -> tuple[str, list[Json]]:
    question = outcome.card.question if outcome.card else None
    if isinstance(question, WaitPause):
        return waiting.content(outcome.run_id, question, outcome.status_line)
    text = "Asked a question" if question and question.hears_plain_replies else ENDINGS[outcome.status]
    return text, [*_status(outcome.status_line), small_print(text)]
