"""The words that are answered with no model call."""

import asyncio

from agents import endings, figures
from agents.endings import Cause, Ending
from agents.runs import runbooks
from agents.runs.branches import Branches
from agents.runs.parts import Parts
from agents.runs.records import History
from agents.types import Caller, Request, jobs

AT_ONCE = ("stop", "help", "runbooks", "refused")
"""These do not wait for the thread's turn."""
MAX_LISTED = 50
NO_FILES = "I have no files here."
MAY_NOT_STOP = "Only the person who asked, or an admin, can stop this run."

HELP = """\
Ask me a question, and attach files if you like. I write Python, run it in a sandbox with your team's \
tools, and answer here. I ask before I change anything. While I work, write to me again to steer.

- `plan: ...` shows you a plan before any code runs
- `run NAME key=value` starts a runbook, and `run` alone lists them
- `stop` ends your run
- `new` forgets this conversation and its files
- `files` lists the files I have here
- `help` shows this"""


async def answer(parts: Parts, request: Request, job: jobs.Keyword) -> Ending:
    match job.word:
        case "stop":
            return endings.answered(await _stop(parts, request))
        case "new":
            await _forget(parts, request)
            return endings.answered("Starting afresh: I have forgotten this conversation and its files.")
        case "refused":
            return endings.failed(Cause.REFUSED, request.refusal)
        case "files":
            return endings.answered(await _files(parts, request))
        case "runbooks":
            return endings.answered(runbooks.listed(await parts.runbooks.seen_by(Caller.of(request))))
        case "help":
            return endings.answered(HELP)


async def _forget(parts: Parts, request: Request) -> None:
    await _pay_for_sandbox(parts, request)
    parts.trace.add_quietly(request.id, figures.FORGOTTEN)
    empty = History(position=request.position, position_at=request.created_at)
    others = {branch.id for branch in await parts.records.branches(request.thread)} - {request.thread}
    for branch in [*others, request.thread]:
        await parts.sandboxes.clear(branch)
        await parts.records.enter(branch, process="")
        await parts.records.start_afresh(branch, empty)


async def _stop(parts: Parts, request: Request) -> str:
    """The flag was set when the word came in. A run that it reached in time says so itself."""
    if flagged := await parts.records.flagged_by(request):
        in_time = [await _stops(parts, run_id) for run_id in flagged]
        return "" if any(in_time) else "That run had already ended."
    if any(not run.request.keyword for run in await parts.records.unfinished(request.thread)):
        return MAY_NOT_STOP
    return "Nothing is running here."


async def _stops(parts: Parts, run_id: str) -> bool:
    """A run that was already delivering its answer ends as if nothing had been said."""
    while (run := await parts.records.run(run_id)) and run.status == "running":
        await asyncio.sleep(0.1)
    return run is not None and run.status not in ("done", "failed")


async def _files(parts: Parts, request: Request) -> str:
    branch = await Branches(parts.records, parts.gate).open_to(request)
    if branch is None:
        return NO_FILES
    await _pay_for_sandbox(parts, request)
    generation = await parts.records.enter(branch, parts.process)
    async with parts.sandboxes.lease(branch, user=request.user, generation=generation) as sandbox:
        files = sorted((await sandbox.listing()).items())
    lines = [f"- `{path}` ({max(info.size / 1000, 0.1):,.1f} kB)" for path, info in files[:MAX_LISTED]]
    if len(files) > MAX_LISTED:
        lines.append(f"- and {len(files) - MAX_LISTED} more")
    return "\n".join(lines) or NO_FILES


async def _pay_for_sandbox(parts: Parts, request: Request) -> None:
    """On Modal, reaching a thread's files can take a sandbox."""
    await parts.guard(Caller.of(request)).pay()
