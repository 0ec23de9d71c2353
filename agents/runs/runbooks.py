"""Puts a runbook's script in the request that names it, so that a later edit cannot change the run."""

from contextlib import suppress

from agents.runbooks import words
from agents.runbooks.library import NONE_YET, NoSuchRunbook, RunbookLibrary, Runbooks
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.types import Caller, Json, Request
from agents.types.jobs import RunbookCall
from dayshift_guest.text import clip

MAX_LISTED = 50


async def settle(library: RunbookLibrary, request: Request, *, has_model: bool) -> dict[str, Json]:
    """The fields of the request that change. None do unless it asks for a runbook."""
    asked = words.asked_for(request.text) if request.is_talk else None
    if asked is None and (request.runbook is None or request.script is not None):
        return {}
    runbooks = await library.seen_by(Caller.of(request))
    if request.runbook:
        return _pinned(runbooks, request.runbook.name, request.runbook.values)
    name, rest = words.split(asked or "")
    try:
        given = words.pairs(rest)
    except WrongArgument as wrong:
        # "Run the numbers for May" and "run revenue for last month" are for the model.
        is_for_model = (has_model and not wrong.parameter) or not runbooks.has(name)
        return {} if is_for_model else _refused(runbooks, name, {}, wrong)
    if not (runbooks.has(name) or (given and runbooks.by_name)):
        return {}
    return _pinned(runbooks, name, given)


def _pinned(runbooks: Runbooks, name: str, given: dict[str, Json]) -> dict[str, Json]:
    try:
        runbook = runbooks.get(name)
        return {"runbook": runbook.call(given), "script": runbook.script}
    except (NoSuchRunbook, WrongArgument) as error:
        return _refused(runbooks, name, given, error)


def _refused(runbooks: Runbooks, name: str, given: dict[str, Json], why: Exception) -> dict[str, Json]:
    try:
        runbook = runbooks.get(name)
    except NoSuchRunbook as error:
        return {"refusal": str(error)}
    call = RunbookCall.of(runbook.name, usable(runbook, given)).model_copy(update={"is_incomplete": True})
    return {"refusal": f"{why}\n\n`run {runbook.usage}`", "runbook": call}


def usable(runbook: Runbook, given: dict[str, Json]) -> dict[str, Json]:
    """Those of the arguments that are right, for a form to start with."""
    values: dict[str, Json] = {}
    for key, value in given.items():
        with suppress(WrongArgument):
            values |= {argument.name: argument.value for argument in runbook.checked({key: value})}
    return values


def listed(runbooks: Runbooks) -> str:
    """As Markdown."""
    lines = [f"- `run {each.usage}` {clip(each.description, 160)}" for each in runbooks.by_name.values()]
    if lines[MAX_LISTED:]:
        lines[MAX_LISTED:] = [f"- and {len(lines) - MAX_LISTED} more"]
    lines += [f"- `{name}` cannot be run. {why}" for name, why in list(runbooks.problems.items())[:10]]
    return "\n".join(lines) or NONE_YET
