"""Which subcommands there are, what each is handed, and how a command finds its own."""

from dataclasses import dataclass, replace
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.spend import Spending
from agents.runs.desk import Runs
from agents.skills.library import Library
from agents.toolbox.builtin.memory import Memory
from agents.toolbox.catalogue import Catalogue
from agents.trace.audit import Audit
from agents.types import Json
from bot.schedules.scheduler import Scheduler
from bot.slack.alerts.muting import Mutes
from bot.slack.blocks import section
from bot.slack.commands import listings, pausing
from bot.slack.commands.audit import AuditCommand
from bot.slack.commands.notes import Notes
from bot.slack.commands.reports import Reports
from bot.slack.commands.spend import Spend
from bot.slack.commands.threads import Threads
from bot.slack.markdown import clip, escape
from bot.slack.responder import Command, Handler, Reply, Responder
from bot.slack.scheduling.listing import ScheduleList

MENTIONS = (
    "Or mention me, or send me a direct message. Start with `plan:` to see a plan before any code runs. "
    "In a thread, mention me with `run NAME`, `stop`, `new` or `files`."
)


@dataclass(frozen=True)
class Subcommand:
    usage: str
    """Its first word is its name."""
    about: str
    run: Handler
    admins_only: bool = False


class Commands:
    def __init__(
        self,
        responder: Responder,
        runs: Runs,
        scheduler: Scheduler,
        ledger: Ledger,
        switches: Switches,
        skills: Library,
        memory: Memory,
        catalogue: Catalogue,
        taught: Handler,
        corrections: Handler,
        connections: Handler,
        run_runbook: Handler,
    ) -> None:
        self._responder = responder
        threads = Threads(runs, responder)
        self._reports = Reports(skills, threads, responder)
        self._notes = Notes(memory, responder)
        self._schedules = ScheduleList(scheduler, ledger, switches, responder)
        self._mutes = Mutes(scheduler, responder)
        spend = Spend(Spending(ledger), responder)
        audit = AuditCommand(Audit(ledger.database), catalogue.audience, ledger.zone, responder)
        table = [
            Subcommand("ask TEXT", "asks me something, in a new thread", threads.ask),
            Subcommand("report [NAME] [words]", "runs a skill; `/report` does too", self._reports.report),
            Subcommand("run [NAME] [key=value]", "starts a runbook, or lists them", run_runbook),
            Subcommand("skills", "lists the skills", partial(listings.skills, skills)),
            Subcommand("tools", "lists the tools, and their health", partial(listings.tools, catalogue)),
            Subcommand("connect", "lists your sign-ins to servers, to connect or disconnect", connections),
            Subcommand("schedules", "lists this channel's schedules, to run or change", self._schedules.show),
            Subcommand("mute NAME 2h [words]", "mutes a watch's alerts, or some of them", self._mutes.mute),
            Subcommand("unmute NAME", "ends a watch's mutes", self._mutes.unmute),
            Subcommand("memory", "lists this channel's notes, to read or delete", self._notes.show),
            Subcommand("taught [words]", "lists the saved notes, skills and runbooks", taught),
            Subcommand("corrections", "lists what people said was not right", corrections, admins_only=True),
            Subcommand("spend", "shows what was spent, against the budgets", spend.show),
            Subcommand("audit [@person] [tool] [dates]", "lists every write", audit.show, admins_only=True),
            Subcommand("pause", "stops all work", partial(pausing.pause, switches), admins_only=True),
            Subcommand("resume", "ends a pause", partial(pausing.resume, switches), admins_only=True),
            Subcommand("help", "shows this", self._help),
        ]
        self._table = {entry.usage.split()[0]: entry for entry in table}

    def register(self, app: AsyncApp) -> None:
        app.command("/dayshift")(self.on_command)
        app.command("/report")(self.on_command)
        self._reports.register(app)
        self._notes.register(app)
        self._schedules.register(app)
        self._mutes.register(app)

    async def on_command(self, ack: AsyncAck, command: dict[str, Json]) -> None:
        handler = self._reports.report if command["command"] == "/report" else self._dispatch
        await self._responder.answer(handler, command)
        await ack()

    async def _dispatch(self, command: Command) -> Reply:
        name, *rest = command.text.split(maxsplit=1) or ["help"]
        entry = self._table.get(name.lower().rstrip(":"))
        if entry is None:
            return [
                section(f"I have no command called {clip(escape(name), 40)}."),
                *await self._help(command),
            ]
        if entry.admins_only and not command.person.admin:
            doubt = command.person.doubt and f" You may be one by a group, but {command.person.doubt}."
            return f"Only an admin can use `/dayshift {name.lower()}`.{doubt}"
        return await entry.run(replace(command, text="".join(rest)))

    async def _help(self, command: Command) -> list[Json]:
        lines = [
            f"• `/dayshift {entry.usage}` {entry.about}{' (admins)' * entry.admins_only}"
            for entry in self._table.values()
        ]
        return [section("\n".join(lines)), section(MENTIONS)]
