"""What the skill offers: `save` and `plain`."""

import importlib
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .content import Content, blocks_of
from .style import clean
from .tables import Table

WRITERS = {".pptx": "slides", ".docx": "word", ".pdf": "pdf", ".xlsx": "workbook"}


def save(
    name: str | Path,
    parts: Sequence[object],
    *,
    title: str = "",
    subtitle: str = "",
    formats: Mapping[str, str] | None = None,
    totals: Sequence[str] = (),
) -> None:
    """Save Markdown, DataFrames, figures and pictures as outputs/<name>, and print what it holds."""
    path = Path("outputs", Path(name).name)
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"End the name {path.name!r} with one of {', '.join(WRITERS)}.")
    formats, totals = formats or {}, [totals] if isinstance(totals, str) else totals
    blocks = blocks_of(parts if isinstance(parts, list | tuple) else [parts], formats, totals)
    if not blocks:
        raise ValueError("There is nothing to save. Pass a list of Markdown, DataFrames and figures.")
    columns = dict.fromkeys(c.name for block in blocks if isinstance(block, Table) for c in block.columns)
    content = Content(" ".join(clean(title).split()), " ".join(clean(subtitle).split()), blocks)
    # In memory first, so that a failure leaves no half of a file to be posted.
    file = io.BytesIO()
    summary = importlib.import_module(f".{WRITERS[path.suffix.lower()]}", __package__).write(content, file)
    path.write_bytes(file.getvalue())
    print(f"Saved {path}: {summary}")
    if unknown := [name for name in (*formats, *totals) if str(name) not in columns]:
        print(f"No table has the column {unknown[0]!r}, so it was ignored. The columns: {list(columns)[:40]}")


def plain(text: object) -> str:
    """Markdown that shows `text` as it is written, on one line."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
