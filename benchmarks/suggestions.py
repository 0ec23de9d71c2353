"""How often the tools that a request needs are in the model's first request, on a bot that was never used."""

from typing import Any

from agents.toolbox import search
from agents.toolbox.builtin.llm import LlmTools
from agents.toolbox.builtin.memory import Memory
from agents.toolbox.builtin.skills import SkillTools
from agents.toolbox.builtin.web import WebTools
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.suggestions import suggest
from benchmarks.catalogues import OBLIQUE, PLAIN, UNSEEN_OBLIQUE, UNSEEN_PLAIN, toolsets
from bot.schedules.tools import ScheduleTools
from bot.slack.tools import SlackTools

BUILT_IN = {
    "llm": LlmTools,
    "memory": Memory,
    "schedules": ScheduleTools,
    "skills": SkillTools,
    "slack": SlackTools,
    "web": WebTools,
}
"""What a bot in Slack has by default."""
GROUPS = {"first 40": (PLAIN, OBLIQUE), "unseen 20": (UNSEEN_PLAIN, UNSEEN_OBLIQUE)}


async def count_found(catalogue: Catalogue, requests: dict[str, str]) -> int:
    entries, found = await catalogue.entries(), 0
    has_all = search.all_signatures(entries, catalogue.toolsets, search.OVERVIEW_BYTES) is not None
    for request, needed in requests.items():
        shown = await suggest(entries, catalogue.toolsets, {}, request, "")
        found += has_all or all(f"tools.{tool}(" in shown for tool in needed.split())
    return found


async def shares(size: int, *, wordy: bool = False) -> dict[str, Any]:
    # They are only listed, which needs no database, model or Slack.
    built_in = {name: object.__new__(kind) for name, kind in BUILT_IN.items()}
    catalogue = Catalogue(toolsets(size, wordy=wordy) | built_in, {})
    figures: dict[str, Any] = {"tools": len(await catalogue.entries())}
    for group, (plain, oblique) in GROUPS.items():
        named, unnamed = await count_found(catalogue, plain), await count_found(catalogue, oblique)
        figures[group] = {
            "all": (named + unnamed) / len(plain | oblique),
            "naming the tool": named / len(plain),
            "sharing no word with its name": unnamed / len(oblique),
        }
    return figures


async def measure() -> dict[str, Any]:
    return {
        f"{size} tools{', long signatures' * wordy}": await shares(size, wordy=wordy)
        for wordy in (False, True)
        for size in (30, 500)
    }
