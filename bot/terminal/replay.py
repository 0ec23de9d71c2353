"""Saves a run as a script with its inputs, and runs such a script in the terminal."""

import sys
import uuid
from pathlib import Path

from agents.budget.ledger import Ledger
from agents.budget.meter import Meter
from agents.endings import Halt
from agents.runbooks import words
from agents.runs.records import Records
from agents.sandbox.backend import SandboxLost
from agents.sandbox.pool import Sandboxes
from agents.skills.library import Library
from agents.trace.archive import Archive
from agents.trace.transcript import Transcript
from agents.types import Caller, Request, SetupError, ToolError
from bot.config import Config
from bot.names import TERMINAL
from bot.running import open_services
from bot.terminal.session import Session
from bot.terminal.view import TerminalView
from bot.traces.script import script
from bot.yaml_file import read_text


def inputs_of(file: Path) -> Path:
    return file.with_suffix(".inputs")


async def export(config: Config, archive: Archive, transcript: Transcript, file: Path) -> list[Path]:
    """Write the script, and copy the thread's inputs to a folder beside it. Returns what was written."""
    if call := transcript.request.runbook:
        raise SetupError(f"That run was a runbook. Run it again with: dayshift run {words.spelled(call)}")
    code = script(transcript, await archive.before(transcript.request))
    if code is None:
        raise SetupError(f"Run {transcript.request.id} has no cell that succeeded, so there is no script.")
    if file.suffix != ".py":
        raise SetupError("Give the script a name that ends in .py.")
    if taken := [path for path in (file, inputs_of(file)) if path.exists()]:
        raise SetupError(f"{taken[0]} is there already. Remove it, or choose another name.")
    try:
        file.write_text(code, "utf-8", errors="backslashreplace")
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. Check the path.") from None
    copies, problems = await copy_inputs(config, archive, transcript.request, inputs_of(file))
    if problems or ("inputs/" in code and not copies):
        advice = f"Some inputs were not copied. Put any that the script reads in {inputs_of(file)}."
        print(*problems, advice, sep="\n", file=sys.stderr)
    return [file, *copies]


async def copy_inputs(
    config: Config, archive: Archive, request: Request, folder: Path
) -> tuple[list[Path], list[str]]:
    """The copies of the thread's uploads, and what went wrong."""
    id = f"export-{uuid.uuid4().hex[:12]}"
    ledger = Ledger(archive.database, config.budgets, config.timezone, id)
    root = config.data_dir / "workspaces"
    try:
        async with Sandboxes(config.sandbox, root, archive.database.installation) as sandboxes:
            # On Modal, only a sandbox can reach the files.
            payer = Caller(run_id=id, user=TERMINAL, channel=TERMINAL)
            await Meter(ledger, payer, await sandboxes.rate(), idle_seconds=0).feed()
            branch = await Records(archive.database).branch_of(request)
            async with sandboxes.lease(branch, user=request.user) as sandbox:
                inputs = sorted(path for path in await sandbox.listing() if path.startswith("inputs/"))
                return await sandbox.fetch(inputs, folder)
    except (SetupError, SandboxLost, ToolError, Halt) as error:
        return [], [str(error) or "The budget has no room for a sandbox."]


async def execute(config: Config, file: Path, attached: list[Path], *, as_json: bool) -> int:
    """Returns the exit code. An attached file takes the place of a saved input that has its name."""
    code, folder = read_text(file), inputs_of(file)
    saved = sorted(path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []
    inputs = [path for path in saved if path.name not in {other.name for other in attached}] + attached
    id, view = uuid.uuid4().hex[:12], TerminalView()
    async with open_services(config, {TERMINAL: view}) as services:
        session = Session(services.runs, view, f"{TERMINAL}-{id}", as_json)
        await _mount_skills(await services.skills.seen_by(None), services.sandboxes, session.thread, code)
        outcome = await session.ask("", inputs, id=id, user_name="", script=code)
    return 0 if outcome.status == "done" else 1


async def _mount_skills(skills: Library, sandboxes: Sandboxes, thread: str, code: str) -> None:
    """The model loaded the skills that the code uses. Now there is no model to do that."""
    if named := skills.folders([skill for skill in skills.all() if skill.name in code]):
        async with sandboxes.lease(thread, user=TERMINAL, subagent="skills") as sandbox:
            await sandbox.mount_skills(named)
