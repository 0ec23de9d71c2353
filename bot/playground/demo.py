"""The real bot in a local workspace, with no account."""

import asyncio
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from agents.model.provider import Provider
from agents.model.settings import ModelSettings, PriceSettings
from agents.sandbox import jail
from agents.sandbox.settings import SandboxSettings
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.apis.settings import ApiSettings
from agents.toolbox.apis.source import Apis
from agents.toolbox.builtin.settings import GitSettings
from agents.toolbox.databases.settings import DatabaseSettings
from agents.toolbox.databases.source import Databases
from agents.toolbox.mcp.settings import McpServerSettings
from agents.toolbox.mcp.source import McpServers
from bot.app import serving
from bot.config import Config
from bot.operation.settings import OperationSettings
from bot.playground import seed
from bot.playground.model import ScriptedModel
from bot.playground.ops import Ops
from bot.playground.page.server import open_page
from bot.playground.slack import render
from bot.playground.slack.workspace import ADMIN, ANA, Workspace, open_workspace
from bot.playground.stops import STEPS
from bot.playground.tour import Derailed, Tour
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
SIMULATED_PRICE = PriceSettings(input=2, output=10, cache_read=0.2)


async def run(config: Config, *, own: bool, attended: bool) -> int:
    """With `own`, the config's tools, skills and schedules are used. Returns the exit code."""
    async with _playground(config, own) as (tour, notes):
        print(*notes, sep="\n", flush=True)
        return await (_serve(tour, notes) if attended else _play(tour, config.data_dir / "demo"))


async def _serve(tour: Tour, notes: list[str]) -> int:
    told_to_stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)
    async with open_page(tour, notes) as url:
        print(f"\nOpen {url}\nCtrl-C ends the demo.", flush=True)
        await told_to_stop.wait()
    return 0


async def _play(tour: Tour, folder: Path) -> int:
    failed = False
    for number, stop in STEPS.values():
        print(f"\n=== {number}. {stop.title} ===", flush=True)
        try:
            async for messages in tour.play(stop):
                print(f"\n{render.transcript(messages, tour.workspace.state)}", flush=True)
                for file in (file for message in messages if message.user.bot_id for file in message.files):
                    folder.mkdir(parents=True, exist_ok=True)
                    (saved := folder / Path(file.name).name).write_bytes(file.content or b"")
                    print(f"Saved {saved}")
        except (Derailed, TimeoutError) as error:
            print(f"This stop did not end well. {error}", file=sys.stderr)
            failed = True
    print("\nIn a terminal, `dayshift demo` serves a page where you press the buttons yourself.")
    return int(failed)


@asynccontextmanager
async def _playground(config: Config, own: bool) -> AsyncIterator[tuple[Tour, list[str]]]:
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
        if own:
            seed.add_named(workspace, config)
        else:
            kept = ("timezone",) if scripted else ("timezone", "model", "small_model", "sandbox", "budgets")
            config = Config(**{key: getattr(config, key) for key in kept}).rooted_at(folder)
            shutil.copytree(EXAMPLE_RUNBOOKS, config.runbooks_dir)
        config = _on_scratch(config, folder, workspace, await stack.enter_async_context(Ops().running()))
        if scripted:
            model = await stack.enter_async_context(ScriptedModel())
            skills = Library(config.skills_dirs).all()
            model.default = Turns({s.name: s for s in skills if s.name == REPORT or not unconfined})
            settings = ModelSettings(name="anthropic:scripted", base_url=model.url, price=SIMULATED_PRICE)
            config = config.model_copy(update={"model": settings, "small_model": None})
            if not own:
                config = config.model_copy(update={"sandbox": SandboxSettings(backend="local")})
        bot = await stack.enter_async_context(serving(config, workspace.environ, unconfined=unconfined))
        (pointer := folder / "runs.yaml").write_text(f"data_dir: data\ntimezone: {config.timezone}\n")
        yield Tour(workspace, bot, pointer), notes


def _on_scratch(config: Config, folder: Path, workspace: Workspace, ops: Ops) -> Config:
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
        "apis": {"ops": ApiSettings(**ops.settings), **config.entries(Apis())},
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
