"""A pptx file, slide by slide: text, tables, the figures behind charts, and notes."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pptx
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from .markdown import blocks, chosen_pages, table


def read_slides(path: Path, pages: Iterable[int] | None) -> str:
    slides, parts = pptx.Presentation(str(path)).slides, []
    for number in chosen_pages(pages, len(slides), "slide"):
        slide = slides[number - 1]
        title = slide.shapes.title
        name = " ".join(title.text_frame.text.split()) if title is not None and title.has_text_frame else ""
        hidden = " (hidden)" if slide.element.get("show") in ("0", "false") else ""
        parts.append(f"## Slide {number}{hidden}" + (f": {name}" if name else ""))
        parts += _shapes(shape for shape in slide.shapes if shape != title)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            parts.append(f"[Notes] {notes.text.strip()}")
    return blocks(parts) or "[This presentation has no slides.]"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif isinstance(shape, Picture):
            yield "[Picture]"
        elif shape.has_text_frame:
            yield "\n".join(
                "  " * line.level + line.text.replace("\v", "\n") for line in shape.text_frame.paragraphs
            )
        elif getattr(shape, "has_table", False):
            yield table([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _chart(chart: Any) -> Iterator[str]:
    yield f"[Chart] {chart.chart_title.text_frame.text if chart.has_title else ''}".strip()
    try:
        for plot in chart.plots:
            rows = zip_longest(plot.categories, *(series.values for series in plot.series))
            cells = [
                ["" if value is None else str(value).removesuffix(".0") for value in row] for row in rows
            ]
            yield table([["Category", *(series.name for series in plot.series)], *cells])
    except (ValueError, NotImplementedError):  # python-pptx knows no 3-D or stock chart
        yield "[Its figures cannot be read.]"
