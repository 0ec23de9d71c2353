"""Checks of schedules.yaml, made with the same look-ups that a fire makes."""

import math
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress

from agents.findings import Finding, failed, ok, warning
from agents.runbooks.library import NoSuchRunbook, Runbooks
from agents.runbooks.parameters import WrongArgument
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.types import Caller, SetupError, ToolError, now
from bot.config import Config
from bot.data import open_database
from bot.schedules.definitions import Schedule, read
from bot.schedules.past_week import WEEK
from bot.schedules.store import ScheduleStore
from bot.slack.access import Access
from bot.slack.audience import RETRY_SECONDS
from bot.slack.channels import Channels
from bot.slack.connection import Slack
from bot.slack.outbox import Refused, ShutOut
from bot.slack.scheduling.places import SlackPlaces
from dayshift_guest.text import counted

EVENTS = (
    "Unless the Slack app has the message.channels and message.groups events, it fires up to a minute late."
)


def enabled(config: Config) -> tuple[Finding, list[Schedule]]:
    try:
        schedules = read(config.schedules_file, config.timezone)
    except SetupError as error:
        return failed("schedules", str(error)), []
    on = [schedule for schedule in schedules if schedule.enabled]
    return ok("schedules", f"{counted(len(schedules), 'schedule')} in the file, {len(on)} enabled"), on


async def channels(
    schedules: Sequence[Schedule], config: Config, slack: Slack, library: Library
) -> AsyncIterator[Finding]:
    listed = Channels(slack.outbox, RETRY_SECONDS, max_age=math.inf)
    places = SlackPlaces(slack.outbox, slack.people, listed)
    access = Access(slack.outbox, slack.people, listed)
    for schedule in schedules:
        yield await _channels(schedule, config, places, access, library)


def runbooks(schedules: Sequence[Schedule], found: Runbooks) -> Iterator[Finding]:
    for schedule in schedules:
        try:
            if schedule.runbook:
                found.get(schedule.runbook).call(schedule.args)
        except (NoSuchRunbook, WrongArgument) as error:
            yield failed(f"schedule: {schedule.name}", str(error))


async def _channels(
    schedule: Schedule, config: Config, places: SlackPlaces, access: Access, library: Library
) -> Finding:
    check, problems = f"schedule: {schedule.name}", []
    try:
        skill = library.get(schedule.skill).name if schedule.skill else ""
        home = await places.destination(schedule.channel, schedule.owner)
    except (LookupError, ToolError) as error:
        return failed(check, str(error))
    caller = Caller(run_id="doctor", user=schedule.owner, channel=home, schedule=schedule.name)
    args = config.skills.get(skill, SkillSettings()).args_for(home) | schedule.args
    sources = list(dict.fromkeys(_listed(args.get("channels")))) or [home]
    for source in sources:
        try:
            if not (await access.to_read(caller, source)).get("is_member", True):
                raise ToolError("I am not in that channel. Someone there can /invite me.")
        except (ToolError, Refused, ShutOut) as error:
            problems.append(f"It cannot read {source}. {error}")
    try:
        await places.pinged(schedule.notify)
        watching = await _watch(schedule, config, places, home)
    except ToolError as error:
        problems.append(str(error))
    if problems:
        return failed(check, "\n".join(problems))
    read = "it" if sources == [home] else ", ".join(sources)
    return watching or ok(check, f"It can post to {schedule.channel} and read {read}.")


async def _watch(schedule: Schedule, config: Config, places: SlackPlaces, channel: str) -> Finding | None:
    check = f"schedule: {schedule.name}"
    if schedule.posts:
        if latest := await anext(places.posts(schedule.posts, channel, now() - WEEK), None):
            return ok(
                check,
                f"It watches {schedule.channel}, last matched on {schedule.local(latest.time)}. {EVENTS}",
            )
        return warning(
            check,
            f"No post of the past week in {schedule.channel} matches. Check `from` and `matching`. {EVENTS}",
        )
    if not schedule.is_webhook:
        return None
    text = f"It takes POST /hooks/{schedule.name} on port {config.slack.port}, for {schedule.channel}."
    if config.slack.mode == "socket" and not config.slack.host:
        text += " Only this machine can reach that port; for others, set `slack.host`."
    return ok(check, text)


async def refusals(config: Config, schedules: Sequence[Schedule]) -> AsyncIterator[Finding]:
    """The last delivery that each webhook refused. It is a warning until a later one has come through."""
    hooks = [schedule for schedule in schedules if schedule.is_webhook]
    if not hooks:
        return
    with suppress(SetupError), open_database(config) as database:  # The database has a check of its own.
        store = ScheduleStore(database)
        for hook in hooks:
            stored, taken = await store.get(hook.name), await store.events.last_time(hook.name)
            if not (stored and (refused := stored.state.refused)):
                continue
            text = f"It last refused a delivery on {hook.local(refused.at)}, with {refused.status}, "
            text += f"because {refused.reason}."
            if taken and taken > refused.at:
                yield ok(f"webhook: {hook.name}", f"{text} It has taken one since, on {hook.local(taken)}.")
            else:
                yield warning(f"webhook: {hook.name}", text)


def _listed(value: object) -> Iterator[str]:
    parts = value if isinstance(value, list) else str(value or "").split(", ")
    return (str(part).strip() for part in parts if part)
