"""The scripted model's answer when it has no turns for a request: what was kept, and what takes a model."""

import re

from bot.playground import stops
from bot.playground.prompt import Prompt

ADD_A_MODEL = (
    "To add one, put `ANTHROPIC_API_KEY` in `.env`, or set `model` in dayshift.yaml, "
    "and start the demo again."
)
CORRECTED = (
    "Your correction is kept with the answer, and Admin can list it with `/dayshift corrections` in a "
    "channel. The answer stands as it was, because answering again takes a model."
)
BY_WORDS = {
    r"^(please )?forget\b": (
        "Nothing was forgotten, because finding the note that you mean takes a model. "
        "In a channel, `/dayshift taught` lists the notes, and Ana can remove one there."
    ),
    r"^(please )?(remember|learn|note)\b|\b(means|is defined as|counts as)\b": (
        "Nothing was kept, because writing a note from your words takes a model. "
        f"The stop “{stops.TEACH.title}” teaches one."
    ),
    r"^(every|each|when|whenever|remind)\b": (
        "Nothing was scheduled, because making a schedule from your words takes a model. "
        f"The stop “{stops.PIN.title}” makes one."
    ),
    r"^summari[sz]e\b": (
        "A summary takes a model. Without one, `/report weekly` in a channel reports on the week."
    ),
}
NO_PLAN = (
    "Nothing was planned or changed, because making a plan takes a model. "
    "In a channel, `/dayshift run rollout version=1.5` shows a plan's card."
)
ABOUT_A_FILE = "That question takes a model. Without one, ask for `data-analysis` to get a report on a table."
ANYTHING_ELSE = (
    "Nothing was done or kept, because that takes a model. Without one, I can play the tour's stops, "
    "and run reports and runbooks."
)


def answer(prompt: Prompt) -> str:
    return f"{_what_became_of_it(prompt)}\n\nNo model is set up. {ADD_A_MODEL}"


def _what_became_of_it(prompt: Prompt) -> str:
    if "clicked Not right" in prompt.brief:
        return CORRECTED
    if "[Plan mode" in prompt.brief:
        return NO_PLAN
    for pattern, said in BY_WORDS.items():
        if re.search(pattern, prompt.words, re.IGNORECASE):
            return said
    return ABOUT_A_FILE if prompt.has_file else ANYTHING_ELSE
