"""A schedule fired by hand: by the running bot if there is one, and otherwise here."""

import asyncio
import os
import sys
import time
import uuid
from contextlib import AsyncExitStack

from agents.runs.records import Records
from agents.store.database import Database
from agents.types import SetupError, ToolError, Toolset, now
from bot.config import Config
from bot.data import open_database
from bot.names import TERMINAL
from bot.running import open_services
from bot.schedules.events import Event
from bot.schedules.fires import request_for
from bot.schedules.scheduler import BEAT_SECONDS
from bot.schedules.senders import reading
from bot.schedules.store import OPEN, ScheduleStore
from bot.schedules.stored import StoredSchedule, Tick
from bot.slack.connection import connect
from bot.slack.scheduling.places import SlackPlaces
from bot.slack.tools import SlackTools
from bot.terminal.session import Session
from bot.terminal.view import TerminalView

NEEDS_SERVE = "A watch's unhandled events need `dayshift serve`. To try it here, add --dry-run."
SAMPLE_URL = "https://slack.com/archives/sample"
NOT_POSTED = "No `dayshift serve` is running, so the result is shown here and not posted."


async def fire(config: Config, stored: StoredSchedule, *, dry_run: bool, sample: str | None = None) -> int:
    """Returns the exit code. A watch is tried on the `sample`, or else on its latest event."""
    with open_database(config) as database:
        store = ScheduleStore(database)
        if not dry_run:
            if (code := await _by_the_bot(store, stored)) is not None:
                return code
            if stored.schedule.watch:
                raise SetupError(NEEDS_SERVE)
            print(NOT_POSTED, file=sys.stderr)
        events = [await _sample(store, stored, sample)] if stored.schedule.watch else []
        for event in events:
            if event.key:
                print(
                    f"Its key is {event.key}, and it is {'resolved' if event.resolved else 'firing'}.",
                    file=sys.stderr,
                )
            if event.resolved and not stored.schedule.hears_resolutions:
                print("A resolution only marks its alert, so nothing would run.", file=sys.stderr)
                return 0
        return await _here(config, database, stored, dry_run, events)


async def _sample(store: ScheduleStore, stored: StoredSchedule, text: str | None) -> Event:
    if text is None:
        latest = await store.events.latest(stored.schedule.name)
        which = f"its event of {stored.schedule.local(latest.time)}" if latest else "an empty sample event"
        print(f"Trying it on {which}. Give another with --event.", file=sys.stderr)
        if latest:
            return latest
    watch = stored.schedule.watch
    assert watch
    if watch.webhook:
        return reading.read("{}" if text is None else text, {}, watch.webhook, now()).event
    assert watch.message
    if text is None:
        return Event(text="", time=now(), url=SAMPLE_URL, ts="0")
    if (event := reading.read_post(watch.message, text, now(), SAMPLE_URL, "0")) is None:
        raise SetupError(f"It would not fire, because that text does not match `{watch.message.matching}`.")
    return event


async def _by_the_bot(store: ScheduleStore, stored: StoredSchedule) -> int | None:
    asked = Tick.by_hand(stored.schedule, now())
    await store.add(asked)
    deadline = time.monotonic() + 2.5 * BEAT_SECONDS
    while (tick := await store.tick(asked.id)).status in OPEN:
        if tick.status == "due" and time.monotonic() > deadline and await store.withdraw(tick):
            return None
        if (run := await Records(store.database).run(tick.run_id)) and run.status == "needs_approval":
            print("It waits for approval in Slack.")
            return 1
        if run and run.status == "waiting":
            print("It has begun to wait, and the bot will take it on from there.")
            return 0
        if tick.reason:
            print(f"It failed, and the bot will try again within its `catch_up`: {tick.reason}")
            return 1
        await asyncio.sleep(0.2)
    print(
        "It ran, and any result was posted." if tick.status == "done" else f"It {tick.status}: {tick.reason}"
    )
    return 0 if tick.status == "done" else 1


async def _here(
    config: Config, database: Database, stored: StoredSchedule, dry_run: bool, events: list[Event]
) -> int:
    schedule, view, id = stored.schedule, TerminalView(), f"{stored.schedule.name}-{uuid.uuid4().hex[:8]}"
    if schedule.reminder:
        print(f"Reminder: {schedule.reminder}")
        return 0
    async with AsyncExitStack() as stack:
        toolsets: dict[str, Toolset] = {}
        channel = schedule.channel
        try:
            if os.environ.get("SLACK_BOT_TOKEN"):
                settings = config.slack.model_copy(update={"host": "127.0.0.1", "port": 0})
                slack = await stack.enter_async_context(connect(settings, config.access, os.environ))
                toolsets["slack"] = SlackTools(slack.outbox, slack.people, config.timezone, database)
                channel = await SlackPlaces(slack.outbox, slack.people).destination(channel, schedule.owner)
            services = await stack.enter_async_context(
                open_services(config, {TERMINAL: view}, toolsets=toolsets, database=database)
            )
            request = await request_for(
                stored, services.gate.catalogue, id, channel, now(), config.budgets.run, events
            )
        except ToolError as error:
            raise SetupError(str(error)) from None
        request = request.model_copy(
            update={"view": TERMINAL, "address": {"files": []}, "rehearsal": dry_run}
        )
        session = Session(services.runs, view, id, as_json=False)
        outcome = await session.submit(request)
        if not (outcome.answer or outcome.files):
            print("There is nothing to post.", file=sys.stderr)
        if dry_run:
            await session.show_unsent(id)
        return 0 if outcome.status == "done" else 1
