"""Shows progress, answers and cards in the terminal."""

import json
import re
import shutil
from pathlib import Path

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from agents.types import Card, Context, Outcome, Progress, Request, WaitPause
from agents.types.pauses.writes import PRINTED

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class TerminalView:
    def __init__(self, can_ask: bool = False) -> None:
        self.can_ask = can_ask
        self.outcomes: list[Outcome] = []
        self._notes = Console(stderr=True, highlight=False)
        self._shown = self._status_line = ""

    async def context(self, request: Request, after: str | None, folder: Path) -> Context:
        copies: list[Path] = []
        for source in map(Path, request.address["files"]):
            taken = (folder / source.name).exists()
            name = f"{source.stem}-{len(copies) + 1}{source.suffix}" if taken else source.name
            copies.append(Path(shutil.copyfile(source, folder / name)))
        return Context(files=copies)

    def progress(self, request: Request, progress: Progress) -> None:
        self._show_status(progress.status_line)
        if progress.steps[-1] != self._shown:
            self._shown = progress.steps[-1]
            self._notes.print(Text(f"· {_plain(self._shown)}", style="dim"))

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        self._show_status(outcome.status_line)
        if outcome.answer or outcome.files or outcome.receipt or outcome.card:
            self.outcomes.append(outcome)

    def _show_status(self, status_line: str) -> None:
        if status_line and status_line != self._status_line:
            self._status_line = status_line
            self._notes.print(Text(f"· {_plain(status_line)}"))

    async def close_card(self, request: Request, card: Card) -> None:
        """The decision was typed just below the card, so it is shown already."""


def show(outcome: Outcome) -> None:
    console = Console(highlight=False)
    if outcome.answer and console.is_terminal:
        from rich.markdown import Markdown  # Slow to import, and of no use to a pipe.

        console.print(Markdown(_plain(outcome.answer), hyperlinks=False))
    elif outcome.answer:
        print(_plain(outcome.answer), flush=True)
    for path in outcome.files:
        print(f"Saved {_plain(str(path))}", flush=True)
    if outcome.card and isinstance(wait := outcome.card.question, WaitPause):
        problem = f" The last look met: {wait.problem}" if wait.problem else ""
        Console(stderr=True).print(Text(_plain(f"· {wait.title}. {wait.plain}{problem} Ctrl-C stops it.")))
        return
    if outcome.card:
        console.print(Panel(Text(_plain(_card_text(outcome))), expand=False))
    for line in outcome.caveats:
        Console(stderr=True).print(Text(_plain(line), style="yellow"))
    if outcome.receipt:
        Console(stderr=True).print(Text(str(outcome.receipt), style="dim"))


def show_json(outcome: Outcome) -> None:
    answer = "\n\n".join(filter(None, [outcome.answer, _card_text(outcome)]))
    result = {
        "run_id": outcome.run_id,
        "status": outcome.status,
        "answer": answer,
        "files": [str(path) for path in outcome.files],
        "untraced": outcome.untraced,
        "cost_usd": outcome.receipt.cost / 1e6 if outcome.receipt else 0.0,
    }
    if outcome.pictured:
        result["pictured"] = outcome.pictured
    print(json.dumps(result), flush=True)


def _card_text(outcome: Outcome) -> str:
    """The model's reason is quoted line by line, so that none of it can pass for one of the host's rows."""
    if not (card := outcome.card):
        return ""
    rows = [] if card.question.rows_repeat_prose else [card.question.plain]
    asked = "\n".join([*(write.summary for write in card.writes if write.summary), *rows, *card.rules])
    lines = [asked]
    for label, words in {"In the model's own words:": card.said, PRINTED: card.printed}.items():
        if words not in outcome.answer:
            lines += [label, *(f"> {line}" for line in words.splitlines())]
    return "\n".join(lines)


def _plain(text: str) -> str:
    """Text from a model or a tool must not drive the terminal."""
    return CONTROL.sub("", text)
