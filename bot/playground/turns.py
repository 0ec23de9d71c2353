"""The model's turns for when there is no model.

Answers are what the code printed, so no figure is scripted but the one that is there to be caught.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from agents.driver.execute import RUN_FILE
from agents.skills.named import named_in
from agents.skills.skill import Skill
from bot.playground import cells, incident_cells, stops, unscripted
from bot.playground.model import Asked, Reply, code, say, use
from bot.playground.prompt import Prompt
from bot.playground.unscripted import ADD_A_MODEL

LABEL = "_Scripted model. The figures come from running its code._"
SCRIPTED = "_Scripted model._"
MADE_UP = (
    "The average order is worth $412.37.\n\n"
    "_Scripted model. It made that average up, and kept it when it was asked to compute it._"
)
NO_PINNING = (
    f"Nothing was pinned. Of the tour's answers, only that of “{stops.PIN.title}” has a script ready, and "
    f"writing another takes a model. {ADD_A_MODEL}"
)
NOT_HEEDED = "I saw the message that came while I worked, but acting on it takes a model."
NOT_TAUGHT = f"I have no note on what an active customer is. The stop “{stops.TEACH.title}” teaches me one."
NO_TABLE = f"Attach a table with the columns City and Total, as the stop “{stops.SALES.title}” does."
FAILED = "My scripted code failed here, and mending it takes a model. Details shows the error."
NO_INCIDENT = f"Ask in an incident's thread. The stop “{stops.INCIDENT.title}” starts one."
HOME_EXAMPLE = "Total by city, with a chart"
HANDLED = (
    "From now on a script handles this alert, at no cost. Its rollback still needs two people. "
    f"Start “{stops.INCIDENT.title}” again to see it."
)

Play = list[Reply | Callable[[Prompt], Reply]]
"""The turns that come before the answer."""


def _propose_rollback(prompt: Prompt) -> Reply:
    if prompt.printed == incident_cells.NOTHING_FAILS:
        return say(f"{prompt.printed}\n\n{LABEL}")
    return say(prompt.printed) + code(incident_cells.ROLL_BACK, "Staging the rollback")


RESEARCH = {f"Research the news on {name}": cells.NEWS.format(ticker=name) for name in ("MOSS", "QUIL")}
PLAYS: dict[str, Play] = {
    stops.SALES.text: [code(cells.TOTALS, "Adding up sales by city")],
    stops.DATABASE.text: [code(cells.BEST_SELLERS, "Querying the database")],
    stops.TEACH.text: [code(cells.REMEMBER, "Writing a note")],
    stops.RECALL.text: [code(cells.ACTIVE, "Counting active customers")],
    stops.FIGURE.text: [code(cells.COUNT_ORDERS, "Counting orders")],
    stops.STOCKS.text: [
        use("delegate", tasks=[{"prompt": task, "kind": "research"} for task in RESEARCH], wait=False)
        + use("load_skill", name="documents"),
        code(cells.CLOSES.format(tickers='["MOSS", "QUIL"]', days=365) + cells.COMPARE, "Making the PDF")
        + use("collect"),
    ],
    stops.WRITES.text: [
        code(
            cells.CLOSES.format(tickers=cells.EVERY_TICKER, days=90) + cells.FILE_ISSUES,
            "Finding the worst stocks",
        ),
        code(cells.LIST_ISSUES, "Checking the tracker"),
    ],
    stops.BUDGET.text: [
        code(
            cells.CLOSES.format(tickers=cells.EVERY_TICKER, days=365) + cells.VOLATILITY,
            "Measuring volatility",
        )
    ],
    stops.INCIDENT.text: [
        code(incident_cells.FIND_CAUSE, "Looking for the cause"),
        _propose_rollback,
        use(
            "wait",
            seconds=300,
            until=incident_cells.ERRORS_HAVE_STOPPED,
            every=2,
            title=incident_cells.WAITING,
        ),
        code(incident_cells.CONFIRM, "Checking the servers"),
    ],
    stops.POSTMORTEM.text: [
        use("load_skill", name="postmortem"),
        code(incident_cells.GATHER, "Building the timeline"),
        code(incident_cells.WRITE_UP, "Writing the draft"),
    ],
    stops.PIN.text: [code(cells.COUNT_ISSUES, "Counting issues")],
    **{task: [code(source, "Reading the news")] for task, source in RESEARCH.items()},
}


@dataclass(frozen=True)
class Turns:
    skills: Mapping[str, Skill]
    """Those whose own scripts may run, by name."""

    def __call__(self, asked: Asked) -> Reply:
        prompt = Prompt.of(asked)
        if not asked.tools:
            return say(f"That takes a model. {ADD_A_MODEL}")
        if "The writes were rejected" in asked.last:
            return say(f"Rejected, so nothing was sent.\n\n{SCRIPTED}")
        if "changes were requested" in asked.last:
            return say(f"Nothing was sent. Making changes takes a model. {ADD_A_MODEL}")
        if "propose_routine" in asked.tools:
            return _write_script(prompt)
        words = stops.SALES.text if prompt.words == HOME_EXAMPLE else prompt.words
        if "clicked Not right" in prompt.brief or (play := self._play(words)) is None:
            return say(unscripted.answer(prompt))
        if reason := _why_not(words, prompt):
            return say(f"{reason}\n\n{SCRIPTED}")
        if "[Plan mode" in prompt.brief:
            play = [use("propose_plan", summary="A scripted plan.", steps=[words, "Post the result"]), *play]
        if prompt.turns_taken >= len(play):
            return say(_answer(words, prompt))
        turn = play[prompt.turns_taken]
        return turn if isinstance(turn, Reply) else turn(prompt)

    def _play(self, words: str) -> Play | None:
        if words in PLAYS:
            return PLAYS[words]
        followed = re.match(r"Follow the skill ([\w-]+)\.", words)
        skill = self.skills.get(followed[1] if followed else named_in(words, self.skills.values()) or "")
        if not (skill and skill.script):
            return None
        run = code(RUN_FILE.format(path=f"skills/{skill.name}/{skill.script}"), "Running the skill's script")
        return [run] if followed else [use("load_skill", name=skill.name), run]


def _why_not(words: str, prompt: Prompt) -> str | None:
    """Why a play cannot go on."""
    if prompt.turns_taken:
        if not prompt.has_failed:
            return None
        return NO_INCIDENT if "NoIncident" in prompt.printed else FAILED
    is_taught = stops.DEFINITION in prompt.notes
    if words == stops.RECALL.text and not is_taught:
        return NOT_TAUGHT
    if words == stops.TEACH.text and is_taught:
        return "I was taught that already."
    if words == stops.SALES.text and not prompt.has_file:
        return NO_TABLE
    return None


def _answer(words: str, prompt: Prompt) -> str:
    if words == stops.TEACH.text and ": sent" in prompt.asked.last:
        return f"Learned. The note now holds in every channel.\n\n{SCRIPTED}"
    if prompt.kind == "task":
        return prompt.printed
    parts = [prompt.printed]
    if prompt.was_added_to:
        parts.append(NOT_HEEDED)
    return "\n\n".join([*parts, MADE_UP if words == stops.FIGURE.text else LABEL])


def _write_script(prompt: Prompt) -> Reply:
    """After Repeat this, or Handle these without the model."""
    if f"The request was: {stops.PIN.text}\n" in prompt.brief:
        proposal = use("propose_routine", script=cells.COUNT_ISSUES.lstrip(), name="open-issues")
        done = f"Pinned. Press “{stops.FIRE.title}” to run it now."
    elif f"The watch's prompt is: {stops.INCIDENT.text}\n" in prompt.brief:
        proposal, done = use("propose_routine", script=incident_cells.WATCH_SCRIPT), HANDLED
    else:
        return say(NO_PINNING)
    if not prompt.turns_taken:
        return proposal
    if ": sent, returned" in prompt.asked.last:
        return say(f"{done}\n\n{SCRIPTED}")
    return say(f"The script was not kept. {prompt.printed}")
