"""Checks of what a run needs. What they spend is held against the budgets, as a run's spending is."""

import uuid
from collections.abc import Iterator
from functools import partial

from agents.budget.ledger import Ledger
from agents.budget.meter import Meter
from agents.budget.prices import Usage
from agents.durable.steps import guarded
from agents.endings import Halt
from agents.findings import Finding, failed, ok, warning
from agents.model.chat import Model
from agents.model.messages import Prompt, result, user
from agents.runbooks.library import Runbooks
from agents.sandbox.pool import Sandboxes
from agents.skills.library import Library
from agents.types import BudgetPause, Caller, Json, SetupError, Stub, dollars
from bot.config import Config
from bot.names import TERMINAL
from dayshift_guest.text import clip, counted

PING = Stub(tool="doctor.ping", module="doctor", function="ping", parameters=[], doc="Returns a token.")
CELL = "import pandas\nfrom tools.doctor import ping\nprint(ping())"
TRIAL = Prompt(
    system="This is a test of the connection.",
    messages=[user("Call get_word, then reply with the word.")],
    tools=[
        {
            "name": "get_word",
            "description": "Gives the word.",
            "input_schema": {"type": "object", "properties": {}},
        }
    ],
)
TRIAL_TOKENS = 2048


async def sandbox(config: Config, ledger: Ledger) -> Finding:
    payer, token = _payer(), uuid.uuid4().hex

    async def ping(tool: str, arguments: dict[str, Json]) -> Json:
        return token

    try:
        async with Sandboxes(config.sandbox, config.data_dir / "workspaces") as sandboxes:
            backend = await sandboxes.backend()
            meter = Meter(ledger, payer, await sandboxes.rate(), idle_seconds=0)
            async with sandboxes.lease("doctor", user=payer.user) as sandbox:
                result = await guarded(partial(sandbox.run, CELL, [PING], ping), meter.feed)
    except SetupError as error:
        return failed("sandbox", str(error))
    except Halt as halt:
        return failed("sandbox", _why(halt))
    if result.error or token not in result.output:
        reason = result.error or "The tool's reply did not reach the code."
        fix = "Check the limits under `sandbox`, or try the other `sandbox.backend`."
        return failed("sandbox", f"{backend}: a test cell failed. {reason.strip()}\n{fix}")
    return ok("sandbox", f"{backend}: ran a cell that made a tool call.{await _spent(ledger, payer)}")


async def model(section: str, model: Model) -> Finding:
    payer = _payer()
    try:
        doubt = await _try_tool_call(model, payer)
    except SetupError as error:
        return failed(section, str(error))
    except Halt as halt:
        return failed(section, _why(halt).replace("`model.", f"`{section}."))
    # Measured on a short prompt, since some models charge more for a long one.
    read, written = (model.price.of(usage) / 10_000 for usage in (Usage(input=10_000), Usage(output=10_000)))
    price = f"${read:g} in and ${written:g} out per million tokens"
    name, effort, efforts = model.settings.name, model.settings.effort, model.provider.efforts
    if effort and effort not in efforts and not doubt:
        fix = f"Choose from {', '.join(efforts)}" if efforts else "Remove it"
        doubt = f"is not known to accept `{section}.effort: {effort}`, so it is not sent. {fix}"
    said = doubt or "made a tool call and answered"
    return (warning if doubt else ok)(section, f"{name} {said}. {price}.{await _spent(model.ledger, payer)}")


async def _try_tool_call(model: Model, payer: Caller) -> str | None:
    """A tool call and a second turn, as in a run. Returns what went amiss."""
    first = await model.ask(payer, TRIAL, "doctor", TRIAL_TOKENS, patient=False)
    if not first.message.calls:
        return "answered, but did not call the tool that it was asked to. Runs need a model that calls tools"
    messages = [*TRIAL.messages, first.message, *(result(call, "plum") for call in first.message.calls)]
    prompt = TRIAL.model_copy(update={"messages": messages})
    second = (await model.ask(payer, prompt, "doctor", TRIAL_TOKENS, patient=False)).message
    if second.origin and second.origin.repaired:
        return "refused its own tool call when it was sent back, so each turn of a run will take two requests"
    if "plum" not in second.text.lower():
        return "made a tool call, but did not answer from its result. Check the server's chat template"
    return None


def runbooks(found: Runbooks) -> Iterator[Finding]:
    if found.by_name:
        yield ok(
            "runbooks", f"{counted(len(found.by_name), 'runbook')}: {clip(', '.join(found.by_name), 200)}"
        )
    for problem in found.problems.values():
        yield failed("runbooks", problem)


def skills(library: Library) -> Iterator[Finding]:
    loaded = library.all()
    names = clip(", ".join(skill.name for skill in loaded), 200)
    yield ok("skills", f"{counted(len(loaded), 'skill')}: {names}")
    for skipped in library.skipped():
        yield failed("skills", f"{skipped.folder} is skipped. {skipped.reason}")
    if odd := [skill.name for skill in loaded if skill.warnings]:
        yield warning("skills", f"Loaded with warnings: {', '.join(odd)}. See `dayshift skills check`.")


def _payer() -> Caller:
    return Caller(run_id=f"doctor-{uuid.uuid4().hex[:12]}", user=TERMINAL, channel=TERMINAL)


async def _spent(ledger: Ledger, payer: Caller) -> str:
    cost = await ledger.cost(payer.run_id)
    return f" This check cost {dollars(cost)}." if cost else ""


def _why(halt: Halt) -> str:
    question = halt.ending.question
    if isinstance(question, BudgetPause):
        return f"The budget has no room for this check. Raise `budgets.{question.ceiling.scope}`."
    return halt.ending.answer
