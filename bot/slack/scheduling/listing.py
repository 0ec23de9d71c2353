"""`/dayshift schedules`, and the buttons that run, pause, resume and delete one."""

from dataclasses import dataclass
from functools import partial

from slack_bolt.async_app import AsyncApp

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.types import Json
from bot.schedules import summaries
from bot.schedules.events import KEPT
from bot.schedules.places import in_channel
from bot.schedules.scheduler import Scheduler
from bot.schedules.stored import Tick
from bot.slack.blocks import section, small_print
from bot.slack.markdown import clip, escape
from bot.slack.responder import Command, Reply, Responder
from bot.slack.scheduling.places import ACTION, LABELS, schedule_button
from dayshift_guest.text import counted

MAX_SHOWN = 20
NONE_YET = "This channel has no schedules. Mention me with one, as in: every weekday at 9, post a digest."


@dataclass(frozen=True)
class ScheduleList:
    scheduler: Scheduler
    ledger: Ledger
    switches: Switches
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        for verb in LABELS:
            self.responder.on_click(app, f"{ACTION}{verb}", partial(self._clicked, verb), replace=True)

    async def show(self, command: Command) -> Reply:
        """With words, as in `pause NAME`, it does what the button does."""
        verb, _, name = command.text.strip().partition(" ")
        if verb.lower() in LABELS:
            return await self._act(command, verb.lower(), name.strip())
        return await self._list(command.channel) or NONE_YET

    async def _list(self, channel: str) -> list[Json]:
        shown = await in_channel(self.scheduler.store, self.scheduler.places, channel)
        is_bot_paused = await self.switches.paused_by() is not None
        blocks: list[Json] = [section(summaries.BOT_IS_PAUSED)] if shown and is_bot_paused else []
        for stored in shown[:MAX_SHOWN]:
            schedule = stored.schedule
            tick, cost = await summaries.last_fire(self.scheduler.store, self.ledger, schedule.name)
            last = summaries.last_result(schedule, tick, cost)
            script = f"The runbook {schedule.runbook}" if schedule.runbook else "A script"
            job = schedule.reminder or schedule.skill or schedule.prompt or f"{script}, with no model"
            owner = f" Owner: {await self.responder.people.name(schedule.owner)}." if schedule.owner else ""
            state = summaries.state(stored, self.scheduler.clock(), is_bot_paused=is_bot_paused)
            lines = [
                f"*{schedule.name}*: {clip(job, 150)}",
                f"{schedule.when}; {state}.",
                f"Last: {last}.{owner}",
            ]
            verbs = ["run", "resume" if stored.state.paused else "pause"]
            verbs += ["discard"] if stored.set_aside else []
            verbs += ["revert"] if schedule.file_script else []
            buttons = [schedule_button(verb, schedule.name) for verb in verbs]
            buttons += [] if schedule.in_file else [_delete_button(schedule.name)]
            blocks += [section(escape("\n".join(lines))), {"type": "actions", "elements": buttons}]
        if rest := [stored.schedule.name for stored in shown[MAX_SHOWN:]]:
            blocks.append(
                small_print(clip(f"Also {', '.join(rest)}. Use `/dayshift schedules run NAME`.", 2000))
            )
        return blocks

    async def _clicked(self, verb: str, click: Command) -> Reply:
        said = await self._act(click, verb, click.value)
        # A notice has such buttons too, and is no list.
        is_list = click.payload["container"].get("is_ephemeral")
        return [*(await self._list(click.channel) if is_list else []), section(escape(said))]

    async def _act(self, command: Command, verb: str, name: str) -> str:
        store, person = self.scheduler.store, command.person
        name, _, scope = name.partition(" ")
        stored = await store.get(name)
        if stored is None:
            return f"There is no schedule {name}."
        if not person.admin and person.id != stored.schedule.owner:
            return "Only a schedule's owner, or an admin, can change it."
        match verb:
            case "run" if await self.switches.paused_by():
                return f"Dayshift is paused, so {name} was not run. An admin can type `/dayshift resume`."
            case "run" if stored.schedule.watch and name not in await store.events.counts(*KEPT):
                return f"{name} fires on events, and has no unhandled ones to run."
            case "run":
                await store.add(Tick.by_hand(stored.schedule, self.scheduler.clock()))
                self.scheduler.wake()
                return f"Running {name} now."
            case "pause":
                await store.change(name, paused=f"{person.name} paused it")
                return f"Paused {name}."
            case "resume":
                await store.change(name, paused=None, failures=0, told=[])
                if not stored.schedule.enabled:
                    return f"{name} has `enabled: false`. Change that too."
                if await self.switches.paused_by():
                    return f"Resumed {name}, but {summaries.BOT_IS_PAUSED}"
                return f"Resumed {name}."
            case "discard":
                states = KEPT if scope.strip().lower() == "all" else ("failed",)
                count = await store.alerts.discard(name, person.name, states)
                rest = f" For the unhandled ones too, type `/dayshift schedules discard {name} all`."
                return f"Discarded {counted(count, 'event')}." + (
                    rest if name in await store.events.counts("unhandled") else ""
                )
            case "revert" if stored.schedule.file_script:
                await store.revert(name)
                return f"{name} runs as schedules.yaml says again."
            case "revert":
                return f"{name} has no script from Slack in place of one in schedules.yaml."
            case _ if stored.schedule.in_file:
                return f"{name} comes from schedules.yaml. Delete it there, or pause it."
            case _:
                await store.delete(name)
                return f"Deleted {name}."


def _delete_button(name: str) -> Json:
    words = {
        "title": "Delete this schedule?",
        "text": f"Deleting {name} cannot be undone. Pause would keep it.",
        "confirm": "Delete",
        "deny": "Keep it",
    }
    confirm = {key: {"type": "plain_text", "text": text} for key, text in words.items()}
    return schedule_button("delete", name) | {"confirm": confirm | {"style": "danger"}}
