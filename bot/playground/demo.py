"""The real bot in a local workspace, with no account."""

import asyncio
import errno
import json
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from agents.durable.periodic import Periodic
from agents.model.provider import Provider
from agents.model.settings import ModelSettings, PriceSettings
from agents.sandbox import jail
from agents.sandbox.settings import SandboxSettings
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.apis.settings import ApiSettings
from agents.toolbox.builtin.settings import GitSettings
from agents.toolbox.databases.settings import DatabaseSettings
from agents.toolbox.databases.source import Databases
from agents.toolbox.mcp.settings import McpServerSettings
from agents.toolbox.mcp.source import McpServers
from agents.toolbox.settings import ToolRule
from agents.types import SetupError
from bot.app import serving
from bot.config import Config
from bot.operation.settings import OperationSettings
from bot.playground import seed, stops
from bot.playground.autoplay import Autoplay, Derailed
from bot.playground.model import ScriptedModel
from bot.playground.monitor import WATCH, Monitor
from bot.playground.ops import Ops
from bot.playground.page.server import open_page
from bot.playground.slack import render
from bot.playground.slack.workspace import ADMIN, ANA, BEN, Workspace, open_workspace
from bot.playground.tour import CannotBegin, Tour
from bot.playground.turns import Turns
from bot.slack.settings import SlackSettings

NOT_SLACK = "This is a rehearsal room, not Slack. The sample data is generated, and nothing here is kept."
SCRIPTED = (
    "No model is set up, so its turns are scripted and its costs simulated. The bot, the tools and the "
    "figures are real. Set ANTHROPIC_API_KEY to ask your own questions."
)
UNCONFINED = (
    "No jail can start on this machine, so the tour's own scripted code runs unconfined, and none of your "
    "own tools, skills or schedules are loaded. `dayshift doctor` says how to get a jail."
)
OWN = (
    "Your own tools, skills and schedules are loaded. Writes to your servers are REAL: those that you "
    "approve, and those that a schedule is allowed."
)
EXAMPLE_RUNBOOKS = Path(__file__).with_name("runbooks")
REPORT = "weekly-report"
TOUR_SKILLS = (REPORT, "postmortem")
RECOVERY_SECONDS = 8
"""Long enough for a visitor to read that the run waits."""
SIMULATED_PRICE = PriceSettings(input=2, output=10, cache_read=0.2)


async def run(config: Config, *, own: bool, port: int | None) -> int:
    """Serve the page on `port`, where 0 is any free one. With None, play the tour. Returns the exit code.

    With `own`, the config's tools, skills and schedules are used.
    """
    async with AsyncExitStack() as stack:
        listener = None if port is None else stack.enter_context(_listen(port))
        tour, notes = await stack.enter_async_context(open_playground(config, own=own))
        print(*notes, sep="\n", flush=True)
        return await (_serve(tour, notes, listener) if listener else _play(tour, config.data_dir / "demo"))


def _listen(port: int) -> socket.socket:
    """Take the port first, so that nobody waits for the bot to start only to be refused."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise SetupError(f"Port {port} {problem}. Give another --port, or none for any free one.") from None


async def _serve(tour: Tour, notes: list[str], listener: socket.socket) -> int:
    told_to_stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)
    async with open_page(tour, notes, listener) as url:
        print(f"\nOpen {url}\nCtrl-C ends the demo.", flush=True)
        await told_to_stop.wait()
    return 0


async def _play(tour: Tour, folder: Path) -> int:
    failed = False
    for number, stop in tour.steps.values():
        print(f"\n=== {number}. {stop.title} ===", flush=True)
        try:
            async for messages in Autoplay(tour).play(stop):
                print(f"\n{render.transcript(messages, tour.workspace.state)}", flush=True)
                for file in (file for message in messages if message.user.bot_id for file in message.files):
                    folder.mkdir(parents=True, exist_ok=True)
                    (saved := folder / Path(file.name).name).write_bytes(file.content or b"")
                    print(f"Saved {saved}")
        except (Derailed, CannotBegin, TimeoutError) as error:
            print(f"This stop did not end well. {error}", file=sys.stderr)
            failed = True
    print("\nIn a terminal, `dayshift demo` serves a page where you press the buttons yourself.")
    return int(failed)


@asynccontextmanager
async def open_playground(
    config: Config, *, own: bool = False, recovery_seconds: float = RECOVERY_SECONDS
) -> AsyncIterator[tuple[Tour, list[str]]]:
    """Yields its tour, and what a visitor should know first."""
    scripted = not Provider(config.model).is_configured
    on_modal = own and config.sandbox.backend == "modal"
    unconfined = scripted and not on_modal and await jail.problem() is not None
    own = own and not unconfined
    notes = [
        NOT_SLACK,
        SCRIPTED if scripted else f"The model is {config.model.name}, and its costs are real.",
    ]
    notes += [UNCONFINED] * unconfined + [OWN] * own

    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dayshift-demo-")))
        workspace = await stack.enter_async_context(open_workspace())
        seed.add_chatter(workspace)
        monitor = None
        if own:
            seed.add_named(workspace, config)
        else:
            kept = ("timezone",) if scripted else ("timezone", "model", "small_model", "sandbox", "budgets")
            config = Config(**{key: getattr(config, key) for key in kept}).rooted_at(folder)
            monitor = Monitor(await stack.enter_async_context(Ops(start_seconds=recovery_seconds).running()))
            config = _with_operations(config, workspace, monitor)
        config = _on_scratch(config, folder, workspace)
        if scripted:
            model = await stack.enter_async_context(ScriptedModel())
            skills = Library(config.skills_dirs).all()
            model.default = Turns({s.name: s for s in skills if s.name in TOUR_SKILLS or not unconfined})
            settings = ModelSettings(name="anthropic:scripted", base_url=model.url, price=SIMULATED_PRICE)
            config = config.model_copy(update={"model": settings, "small_model": None})
            if not own:
                config = config.model_copy(update={"sandbox": SandboxSettings(backend="local")})
        bot = await stack.enter_async_context(serving(config, workspace.environ, unconfined=unconfined))
        if monitor:
            monitor.port = bot.slack.port
            periodic = await stack.enter_async_context(Periodic())
            periodic.every(0.5, "monitoring the sample servers", monitor.check)
        (pointer := folder / "runs.yaml").write_text(f"data_dir: data\ntimezone: {config.timezone}\n")
        yield Tour(workspace, bot, pointer, monitor), notes


def _with_operations(config: Config, workspace: Workspace, monitor: Monitor) -> Config:
    """Add the sample company's service, its runbooks, a watch for its monitor, and a rule for its deploys."""
    shutil.copytree(EXAMPLE_RUNBOOKS, config.runbooks_dir)
    on_call = workspace.set_group("oncall", ANA, BEN)
    watch = {
        "name": WATCH,
        "when": {"webhook": {"secret": monitor.secret}},
        "channel": seed.ALERTS,
        "prompt": stops.INCIDENT.text,
        "owner": ANA,
        "notify": [on_call],
    }
    config.schedules_file.write_text(json.dumps({"schedules": [watch]}))
    rules = {"ops.deploy": ToolRule(approvers=[on_call], approvals=2)}
    return config.model_copy(update={"apis": {"ops": ApiSettings(**monitor.ops.settings)}, "tools": rules})


def _on_scratch(config: Config, folder: Path, workspace: Workspace) -> Config:
    """The config on the local workspace and on data that is thrown away, with the samples added."""
    sample = McpServerSettings(command=sys.executable, args=["-m", "bot.playground.sample"], cwd=folder)
    seed.make_database(folder / "shop.db")
    shop = DatabaseSettings(url="sqlite:///shop.db", notes="Generated sample data. Totals are in dollars.")
    roles = {"admins": [*config.access.admins, ADMIN], "teachers": [*config.access.teachers, ANA]}
    changes: dict[str, object] = {
        "data_dir": folder / "data",
        "database_url": None,
        "slack": SlackSettings(port=0, api_url=workspace.api_url),
        "operation": OperationSettings(),  # The port of the metrics may be that of a `serve` beside it.
        "access": config.access.model_copy(update=roles),
        "mcpServers": {**config.entries(McpServers()), "sample": sample},
        "databases": {**config.entries(Databases()), "sample_db": shop.rooted_at(folder)},
    }
    if not config.git.repositories and REPORT not in config.skills:
        has_history = seed.make_repository(folder / "shop")
        repositories = {"shop": str(folder / "shop")} if has_history else {}
        args = {"title": "Weekly report (generated data)", "channels": ["#shop"], "github": []}
        report = SkillSettings(args=args | {"repositories": list(repositories)})
        changes |= {
            "git": GitSettings(repositories=repositories),
            "skills": {**config.skills, REPORT: report},
        }
    return config.model_copy(update=changes).from_file(None)  # An edit would take the demo's roles away.
