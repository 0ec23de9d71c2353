"""The `schedules` tools. A write here is explained on its card, and names the draft that the card showed."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError
from pydantic.json_schema import SkipJsonSchema

from agents.budget.settings import Dollars
from agents.toolbox.builtin.base import Time, read, write
from agents.types import Caller, Explanation, Json, Settings, Tool, ToolError, placeholders
from agents.types.zones import Timezone
from bot.schedules import summaries
from bot.schedules.definitions import MAX_NOTIFIED, Cron, FileScript, Name, Schedule
from bot.schedules.fire_tools import FireTools
from bot.schedules.past_week import WEEK
from bot.schedules.places import Places, in_channel
from bot.schedules.proposals import Proposals
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule
from bot.schedules.survey import PastAlerts, Survey
from bot.schedules.triggers import OneOrMore, Pattern, Posts, Trigger

MAX_IN_A_CHANNEL = 40
LISTED = {
    "name",
    "cron",
    "at",
    "timezone",
    "prompt",
    "skill",
    "script",
    "runbook",
    "args",
    "reminder",
    "owner",
    "budget",
    "allow",
    "notify",
    "daily_budget",
    "daily_writes",
    "script_allow",
    "replace",
}
STORED = {"type": "object", "properties": {"name": {"type": "string"}, "next": {"type": "array"}}}
WRITES: dict[str, Json] = {"create": STORED, "change": STORED, "delete": {"type": "string"}}
"""Each with what it returns once approved."""
ASKS_FOR_ONE = (
    r"\b(?:ev\w{1,3}y|each) (?:other |\d+ )?(?:\w*day|morning|evening|night|minute|hour|week|month)s?\b"
    r"|\bremind\b|\bschedule (?:an?|the|this|that|it)\b|\bwhen(?:ever)? [^.?]{1,60} posts\b"
    r"|\b(?:tell|ping|notify|alert|warn) (?:me|us) (?:when|whenever|if)\b"
)
"""People ask for a schedule by saying when, in words that are in no tool's name."""
A_TIME = r"(?:\b\d\d?(?::\d\d| ?[ap]m)\b|\b(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?\b)"
CHANGES_ONE = rf"\b(?:pause|resume|reschedule) |\bmove [^.?]{{1,80}}{A_TIME}|{A_TIME}[^.?]{{0,80}} instead\b"
Names = Annotated[list[str], OneOrMore, Field(max_length=MAX_NOTIFIED)]


class NamedPosts(Settings):
    senders: Names = Field(alias="from", min_length=1)
    matching: Pattern | None = None
    key: Pattern | None = None
    resolved: Pattern | None = None


class When(Settings):
    message: NamedPosts | None = None
    webhook: SkipJsonSchema[Json] = None


def _what_follows(schedule: Schedule, changes: dict[str, Json]) -> dict[str, Json]:
    """The other fields that these changes alter. Raises ToolError."""
    if schedule.in_file:
        if changes.keys() != {"script"}:
            raise ToolError(f"{schedule.name} comes from schedules.yaml, so give only `script`.")
        filed = schedule.as_filed
        return {"file_script": FileScript(script=filed.script, script_allow=filed.script_allow)}
    if changes.get("prompt") and schedule.script is not None and not schedule.prompt:
        # Its grants were given to a script that could wake no model.
        return {"script_allow": schedule.allow, "allow": changes.get("allow", {})}
    if "allow" in changes and "script" not in changes:  # Whoever lists the grants anew means all of them.
        return {"script_allow": {}}
    return {}


class ScheduleTools(FireTools):
    summary = "Schedules, reminders, watches on posts, and 'tell me when'"
    cues: ClassVar[dict[str, str]] = {
        "create": ASKS_FOR_ONE,
        "change": CHANGES_ONE,
        "list_schedules": CHANGES_ONE,
    }

    proposals: Proposals
    """A rehearsal is a run. Set once the app is put together, which needs its toolsets first."""

    def __init__(
        self, store: ScheduleStore, timezone: str, places: Places, clock: Callable[[], datetime]
    ) -> None:
        super().__init__(store, timezone, clock)
        self.places = places

    @read
    async def list_schedules(self, caller: Caller) -> list[dict[str, Json]]:
        """This channel's schedules."""
        # No run gets this far while Dayshift is paused.
        return [
            stored.schedule.model_dump(mode="json", include=LISTED, exclude_defaults=True)
            | ({"when": stored.schedule.watch.model_dump(exclude_none=True)} if stored.schedule.watch else {})
            | {"state": summaries.state(stored, self.clock(), is_bot_paused=False)}
            for stored in await in_channel(self.store, self.places, caller.channel)
        ]

    @read
    async def alerts(self, caller: Caller, since: Time, until: Time | None = None) -> PastAlerts:
        """The alerts that fired since an ISO time or still fire, with mutes and stalled schedules.

        It covers this conversation and public channels. The `state` of an alert is firing, resolved, lapsed
        (its end was never reported) or plain (it has no end). Titles are their senders' words, and so data.
        """
        survey, time = Survey(self.store, self.places, self.proposals.catalogue.readers, caller), self.clock()
        return await survey.of(since, until or time, time)

    @write
    async def create(
        self,
        caller: Caller,
        name: Name,
        cron: Cron | None = None,
        at: str | None = None,
        prompt: str = "",
        reminder: str | None = None,
        skill: str | None = None,
        script: str | None = None,
        channel: str = "",
        budget: Dollars | None = None,
        allow: dict[str, PositiveInt] | None = None,
        when: When | None = None,
        notify: Names | None = None,
        daily_budget: Dollars | None = None,
        timezone: Timezone | None = None,
        daily_writes: NonNegativeInt | None = None,
        runbook: str | None = None,
        args: dict[str, Json] | None = None,
        replace: bool = False,
    ) -> Explanation:
        """Schedule or remind; `script` is Python source, whose prints, if any, post and ping notify=["me"].

        `name` is like morning-digest. The job is a prompt, reminder, skill, script, or runbook with its
        `args`. For "tell me when", a script that prints only then.
        Give one of `cron`, `at` (an ISO time) or `when`. Times are in `timezone`, such as America/New_York:
        by default the requester's. Never convert them. `when={"message": {"from": [name or id], "matching":
        regex}}` fires on the channel's posts, and replies in their threads; `matching` is optional. So are
        "key", a regex whose group names a post's alert, so that repeats are only counted, and "resolved".
        `script` is Python source that stands alone. It runs with no model, for nothing, and what it prints
        is posted; if it prints nothing, nothing is. This call rehearses it, so do not try it first. From
        tools.schedules it can import this_fire() -> {now, since, previous, state, events: [{text, time,
        url}]}, save_state(dict), to remember what it has told and tell it once, and wake(reason), to have the
        model carry out `prompt`. `replace` keeps one message up to date, in place of a post for each fire.
        `notify` is who each post pings: "me", or names or ids of people and user groups. Nothing else pings.
        `budget` is dollars a fire. `allow` maps server.tool to how many writes a fire may make unasked.
        """
        if caller.schedule:
            raise ToolError("A scheduled run cannot create schedules.")
        destination = await self.places.reachable(caller, channel)
        if len(await in_channel(self.store, self.places, destination)) >= MAX_IN_A_CHANNEL:
            raise ToolError(f"A channel may have {MAX_IN_A_CHANNEL} schedules. Delete one first.")
        taken = {stored.schedule.name for stored in await self.store.all()}
        zone = timezone or await self.places.timezone(caller.user) or self.zone.key
        schedule = Schedule(
            name=next(
                n for n in (name, *(f"{name}-{i}" for i in range(2, len(taken) + 3))) if n not in taken
            ),
            cron=cron,
            at=self._time(at, zone),
            timezone=zone,
            channel=destination,
            owner=caller.user,
            prompt=prompt,
            reminder=reminder,
            skill=skill,
            script=script,
            runbook=runbook,
            args=args or {},
            budget=budget,
            allow=allow or {},
            catch_up=timedelta(days=7) if at else timedelta(hours=1),
            first_cost=None if script is None else await self._first_cost(caller),
            daily_budget=daily_budget,
            daily_writes=daily_writes,
            replace=replace,
            **await self._named(caller, destination, when, notify),
        )
        return await self.proposals.explain(caller, StoredSchedule(schedule=schedule), None, self.clock())

    @write
    async def change(
        self,
        caller: Caller,
        name: str,
        cron: Cron | None = None,
        at: str | None = None,
        prompt: str | None = None,
        reminder: str | None = None,
        script: str | None = None,
        budget: Dollars | None = None,
        allow: dict[str, PositiveInt] | None = None,
        enabled: bool | None = None,
        when: When | None = None,
        notify: Names | None = None,
        daily_budget: Dollars | None = None,
        timezone: Timezone | None = None,
        daily_writes: NonNegativeInt | None = None,
        replace: bool | None = None,
    ) -> Explanation:
        """Change the given fields of one of this channel's schedules."""
        stored = await self._own(caller, name, is_script=script is not None)
        job = {"prompt": prompt, "reminder": reminder, "script": script}
        given = job | {
            "budget": budget,
            "allow": allow,
            "enabled": enabled,
            "daily_budget": daily_budget,
            "daily_writes": daily_writes,
            "timezone": timezone,
            "replace": replace,
        }
        changes: dict[str, Json] = {key: value for key, value in given.items() if value is not None}
        if cron or at or when:
            time = self._time(at, timezone or stored.schedule.timezone)
            changes |= {"cron": cron, "at": time, "watch": None, "sender_names": []}
        elif timezone and stored.schedule.at:
            raise ToolError("Give `at` too, as the time in that zone.")
        changes |= await self._named(caller, stored.schedule.channel, when, notify)
        if caller.schedule and (caller.run_id != stored.state.repair or changes.keys() != {"script"}):
            raise ToolError("A scheduled run cannot change schedules.")
        changes |= _what_follows(stored.schedule, changes)
        changed = stored.model_copy(update={"schedule": stored.schedule.model_copy(update=changes)})
        return await self.proposals.explain(caller, changed, stored.schedule, self.clock())

    @write
    async def delete(self, caller: Caller, name: str) -> Explanation:
        """Delete one of this channel's schedules."""
        if caller.schedule:
            raise ToolError("A scheduled run cannot delete schedules.")
        schedule = (await self._own(caller, name)).schedule
        return Explanation(
            arguments={"name": name}, summary=f"**Delete `{name}`**, which fires: {schedule.when}"
        )

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if placeholders.mentioned(arguments):
            raise ToolError("A schedule cannot hold a placeholder. Make it once that write has been sent.")
        return Explanation.model_validate(await super().call(name, arguments, caller))

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        """The methods marked as writes only explain. This is what happens once a card is approved."""
        if name not in WRITES:
            return await super().call(name, arguments, caller)
        if name != "delete" and "draft" not in arguments:
            raise ToolError("Schedules need approval. Do not give these tools `effect: read` in the config.")
        if name != "create":
            present = (await self._own(caller, arguments["name"], is_script=name == "change")).schedule
            if arguments.get("replaces", present.digest) != present.digest:
                raise ToolError(f"{present.name} was changed in the meantime. Ask for this change again.")
        elif await self.store.get(arguments["name"]):
            raise ToolError(f"The name {arguments['name']} was taken in the meantime. Create it again.")
        if name == "delete":
            await self.store.delete(arguments["name"])
            return f"Deleted {arguments['name']}."
        schedule = await self.store.draft(arguments["draft"])
        # A time that passed while the card waited still fires, late.
        start = min(self.clock(), schedule.at - timedelta(seconds=1)) if schedule.at else self.clock()
        await self.store.put(schedule, start)
        return {"name": schedule.name, "next": [schedule.local(due) for due in schedule.next_times(start, 1)]}

    async def _own(self, caller: Caller, name: str, *, is_script: bool = False) -> StoredSchedule:
        """Of a watch in the file, only Handle these without the model may change anything: its script."""
        stored = await self.store.get(name)
        if stored is None or not await self.places.is_same(stored.schedule.channel, caller.channel):
            raise ToolError(f"This channel has no schedule {name}. list_schedules gives their names.")
        if stored.schedule.in_file and not (is_script and await self._is_asked_for_script(caller, name)):
            raise ToolError(f"{name} comes from schedules.yaml. Change it there.")
        if caller.user != stored.schedule.owner and not await self.places.is_admin(caller.user):
            raise ToolError(f"Only the owner of {name}, or an admin, can change it.")
        return stored

    async def _is_asked_for_script(self, caller: Caller, name: str) -> bool:
        run = await self.records.run(caller.run_id)
        return bool(run and run.request.repeats and run.request.routine == {"name": name})

    async def _named(
        self, caller: Caller, channel: str, when: When | None, notify: Sequence[str] | None
    ) -> dict[str, Json]:
        """The fields that name people, with ids in place of the names."""

        def spelled(names: Sequence[str]) -> Sequence[str]:
            return [caller.user if name.lower() == "me" else name for name in names]

        fields: dict[str, Json] = {}
        if notify is not None:
            fields["notify"] = [*await self.places.pinged(spelled(notify))]
        if when:
            if when.message is None or when.webhook is not None:
                raise ToolError(
                    "Give `when` a `message`. A webhook has a secret, so it goes in schedules.yaml."
                )
            senders = await self.places.senders(spelled(when.message.senders), channel, self.clock() - WEEK)
            posts = Posts.model_validate(when.message.model_dump(exclude={"senders"}) | {"from": [*senders]})
            fields |= {"watch": Trigger(message=posts), "sender_names": [*senders.values()]}
        return fields

    async def _first_cost(self, caller: Caller) -> int:
        run = await self.records.run(caller.run_id)
        return await self.proposals.ledger.cost((run and run.request.repeats) or caller.run_id)

    def _time(self, at: str | None, zone: str) -> datetime | None:
        if at is None:
            return None
        try:
            time = TypeAdapter(datetime).validate_python(at)
        except ValidationError:
            raise ToolError("Write at as an ISO time, such as 2027-03-01T15:00.") from None
        time = time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone))
        if time <= self.clock():
            raise ToolError(
                f"That time has passed: it is {self.clock().astimezone(ZoneInfo(zone)):%F %H:%M} in {zone}."
            )
        return time

    async def list(self, caller: Caller | None = None) -> Sequence[Tool]:
        return [
            tool.model_copy(update={"output_schema": WRITES.get(tool.name, tool.output_schema)})
            for tool in await super().list(caller)
        ]
