"""A fire posts one finished message to its channel. Whatever needs a person goes to its owner.

A watch's reply and its cards go in the thread of its alert instead.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agents.runbooks import words
from agents.runs.records import Records
from agents.toolbox.journal import Journal
from agents.types import Card, Context, Outcome, Progress, Request, placeholders
from bot.schedules.alerts.alert import as_code
from bot.slack.alerts.replies import WatchReplies
from bot.slack.destination import Destination, Tag
from bot.slack.markdown import clip
from bot.slack.outbound.answers import post_files
from bot.slack.outbox import Outbox, Refused
from bot.slack.people import People
from bot.slack.pings import pings
from bot.slack.scheduling.keeper import Keeper
from bot.slack.view import SlackView


@dataclass(frozen=True)
class FireView:
    slack: SlackView
    outbox: Outbox
    people: People
    records: Records
    watch: WatchReplies

    async def context(self, request: Request, after: str | None, folder: Path) -> Context:
        return Context()

    def progress(self, request: Request, progress: Progress) -> None:
        """Nobody is waiting for it."""

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        if outcome.live:
            outcome = await self._show_live(request, outcome)
        is_repair = request.routine is not None
        if outcome.status in ("failed", "stopped") and not is_repair:
            return  # The scheduler tells the owner, once.
        outcome = outcome.model_copy(update={"ran_code": False})
        if request.is_watch_fire:
            await self._deliver_for_watch(request, outcome)
            return
        if not is_repair:
            outcome = await self._publish_if_finished(request, outcome)
        if outcome.card or outcome.answer:
            lead = f"**Schedule `{request.schedule}`**{_asked(outcome.card) if outcome.card else ':'}"
            for_owner = outcome.model_copy(update={"answer": f"{lead} {outcome.answer}"})
            await self.slack.deliver(await self._for_owner(request, outcome.card), for_owner)

    async def _show_live(self, request: Request, outcome: Outcome) -> Outcome:
        """A fire has a live message once it waits: under its alert, or else only if it has a status.

        Returns the rest of the outcome.
        """
        is_waiting = outcome.status == "waiting"
        is_wanted = request.is_watch_fire or outcome.status_line
        if is_wanted if is_waiting else outcome.live != outcome.id:
            live = outcome.model_copy(update={"answer": "", "files": [], "card": None})
            live = live.model_copy(update={"card": outcome.card}) if is_waiting else live
            await self.slack.deliver(await self._placed(request, live), live)
        rest = outcome.model_copy(update={"live": "", "status_line": ""})
        return rest.model_copy(update={"card": None, "files": []}) if is_waiting else rest

    async def _placed(self, request: Request, outcome: Outcome | None = None) -> Request:
        return await self.watch.addressed(request, outcome) if request.is_watch_fire else request

    async def _deliver_for_watch(self, request: Request, outcome: Outcome) -> None:
        request = await self.watch.addressed(request, outcome)
        rest = await self._publish_if_finished(request, outcome)
        if rest.card or rest.answer:
            why = f"{_asked(rest.card)} {await self.watch.why_it_asks(request)}" if rest.card else ": "
            rest = rest.model_copy(update={"answer": f"**Watch `{request.schedule}`**{why}{rest.answer}"})
            await self.slack.deliver(self.watch.for_card(request, rest.card), rest)
        if outcome.card or outcome.answer or outcome.files:
            answer = (outcome.held or outcome.answer) if outcome.status == "done" else ""
            await self.watch.note(request, answer)

    async def close_card(self, request: Request, card: Card) -> bool:
        if request.is_watch_fire or card.kind == "wait":
            return await self.slack.close_card(await self._placed(request), card)
        return await self.slack.close_card(await self._for_owner(request, card), card)

    async def _publish_if_finished(self, request: Request, outcome: Outcome) -> Outcome:
        """Returns what is left for the owner. A script's output is held until its staged writes are sent."""
        nothing: dict[str, object] = {"answer": "", "files": []}
        if outcome.status != "done":
            return outcome if outcome.held is None else outcome.model_copy(update=nothing)
        if outcome.held is None:
            await self._publish(request, outcome)
            return outcome.model_copy(update=nothing)
        journal = Journal(self.records.database)
        results = await journal.results(request.thread, placeholders.mentioned(outcome.held))
        answer = placeholders.readable(outcome.held, results)
        if request.is_watch_fire and answer:  # What is for the owner would stand in the same thread.
            both = f"{answer}\n\n{outcome.answer}".strip()
            await self._publish(request, outcome.model_copy(update={"answer": both}))
            return outcome.model_copy(update=nothing)
        await self._publish(request, outcome.model_copy(update={"answer": answer}))
        return outcome.model_copy(update={"id": f"{outcome.id}/owner", "files": []})

    async def _publish(self, request: Request, outcome: Outcome) -> None:
        kept = await Keeper.of(
            request, self.watch.store, Destination.of(request, self.outbox, self.people.me)
        )
        if not (outcome.answer or outcome.files):
            if kept:
                await kept.confirm()
            return
        first_cost = {"first_cost": request.address.get("first_cost")}
        message: dict[str, object] = {
            "answer": outcome.answer or f"From the schedule `{request.schedule}`:",
            "files": [],
            "receipt": outcome.receipt and outcome.receipt.model_copy(update=first_cost),
        }
        frame = {"lead": pings(request.address.get("notify", [])), "byline": _byline(request)}
        if kept:
            with suppress(Refused):  # Where it may not post, the usual way tells the owner why.
                await kept.show(outcome.model_copy(update=message | {"files": outcome.files}), **frame)
                return
        framed = request.model_copy(update={"address": request.address | frame})
        await self.slack.deliver(framed, outcome.model_copy(update=message))
        channel = Destination.of(request, self.outbox, self.people.me)
        key, posted = f"{outcome.id}/1", await channel.posted()
        tags = (Tag("answer", request.id, key), Tag("answer", request.id, f"{key}/plain/0"))
        if post := tags[0].among(posted) or tags[1].among(posted):
            thread = replace(channel, thread_ts=channel.thread_ts or post["ts"])
            name = f"{request.channel}-{thread.thread_ts}"
            # People may be talking to the bot under an alert already, and keep that history.
            if not (await self.records.unfinished(name) or (await self.records.history(name)).messages):
                await self.records.alias(name, request.thread)
            await post_files(thread, outcome, await thread.posted(), after=post["ts"])

    async def _for_owner(self, request: Request, card: Card | None) -> Request:
        """The owner's DM; but the channel when there is no owner, or when someone else must approve."""
        needs_others = card and (len(card.needs) > 1 or any(need.count > 1 for need in card.needs))
        if not request.user or needs_others or (card and not card.may_decide(request.user, admin=False)):
            return request
        direct = await Destination.of(request, self.outbox, self.people.me).direct(request.user)
        return request.model_copy(update={"address": {"channel": direct.channel}})


def _asked(card: Card) -> str:
    """In the past tense, since these words stay after the card is decided."""
    gist = card.question.gist
    return f" asked for approval of {as_code(gist)}." if gist else " asked for approval."


def _byline(request: Request) -> str:
    if count := len(request.events):
        return f"Watch `{request.schedule}`" + (f", on {count} events" if count > 1 else "")
    if request.runbook:
        return f"Schedule `{request.schedule}`: run {clip(words.spelled(request.runbook), 300)}"
    return "" if request.script is None else f"Routine `{request.schedule}`"
