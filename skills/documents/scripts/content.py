"""Turns the parts that code passes into the few kinds of block that every writer knows."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from PIL import Image, ImageOps

from .excerpts import is_excerpt
from .style import clean
from .tables import Table, table_of

MAX_PIXELS = 2400


class Span(NamedTuple):
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False


@dataclass
class Heading:
    text: str
    level: int


@dataclass
class Text:
    spans: list[Span]
    depth: int = 0
    """How many lists or quotations it is in."""
    marker: str = ""
    """A bullet, or a number such as `2.`"""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass
class Picture:
    png: bytes
    width: int
    height: int

    def within(self, width: float, height: float) -> tuple[float, float]:
        scale = min(width / self.width, height / self.height, 1)
        return self.width * scale, self.height * scale


Block = Heading | Text | Table | Picture


@dataclass
class Content:
    title: str
    subtitle: str
    blocks: list[Block]

    def sections(self) -> list[tuple[str, list[Block]]]:
        """What stands under each heading of the first level."""
        found: list[tuple[str, list[Block]]] = []
        for block in self.blocks:
            if isinstance(block, Heading) and block.level == 1:
                found.append((block.text, []))
            elif found:
                found[-1][1].append(block)
            else:
                found.append(("", [block]))
        return found


def _summed(
    frame: pd.DataFrame, totals: Sequence[str], above: Sequence[Block], frames: Sequence[pd.DataFrame]
) -> Sequence[str]:
    """The columns of this table that get a total."""
    if set(map(str, totals)).isdisjoint(map(str, frame.columns)):
        return totals
    nearest = next((block for block in reversed(above) if isinstance(block, Heading | Table)), None)
    if not is_excerpt(frame, nearest.text if isinstance(nearest, Heading) else "", frames):
        return totals
    print(f"A table of the top or bottom {len(frame)} got no total, which would pass for that of all rows.")
    return ()


def blocks_of(parts: Sequence[object], formats: Mapping[str, str], totals: Sequence[str]) -> list[Block]:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    blocks: list[Block] = []
    frames = [pd.DataFrame(part) for part in parts if isinstance(part, pd.DataFrame | pd.Series)]
    for part in parts:
        if isinstance(part, str):
            blocks += _blocks(SyntaxTreeNode(markdown.parse(clean(part))))
        elif isinstance(part, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(part)
            summed = _summed(frame, totals, blocks, frames)
            if (table := table_of(frame, formats, summed)).columns:
                blocks.append(table)
            if not table.length:
                blocks.append(Text([Span("No rows.", italic=True)]))
        elif isinstance(part, Path):
            blocks.append(_picture(part))
        elif hasattr(figure := getattr(part, "figure", part), "savefig"):
            figure.savefig(drawn := io.BytesIO(), format="png", dpi=200)
            blocks.append(_picture(drawn))
        else:
            raise TypeError(
                f"A part cannot be a {type(part).__name__}. Pass Markdown, a DataFrame (pd.DataFrame(rows)), "
                "a matplotlib figure, or the Path of a picture."
            )
    headings = [block for block in blocks if isinstance(block, Heading)]
    top = min((heading.level for heading in headings), default=1)
    for heading in headings:
        heading.level = min(heading.level - top + 1, 3)
    return blocks


def _picture(source: Path | io.BytesIO) -> Picture:
    with Image.open(source) as opened:
        image = ImageOps.exif_transpose(opened).convert("RGBA")
    image.thumbnail((MAX_PIXELS, MAX_PIXELS))
    image.save(png := io.BytesIO(), "png")
    return Picture(png.getvalue(), *image.size)


def _blocks(parent: SyntaxTreeNode, depth: int = 0) -> Iterator[Block]:
    for node in parent.children:
        match node.type:
            case "heading":
                yield Heading(_text(node), int(node.tag[1]))
            case "paragraph":
                yield Text(list(_spans(node, Span(""))), depth)
            case "fence" | "code_block":
                yield from (Text([Span(line, code=True)], depth) for line in node.content.splitlines())
            case "blockquote":
                yield from _blocks(node, depth + 1)
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                    inside = list(_blocks(item, depth + 1))
                    if inside and isinstance(inside[0], Text) and not inside[0].marker:
                        inside[0].marker = "•" if node.type == "bullet_list" else f"{number}."
                    yield from inside
            case "table":
                head, *rows = [[_text(cell) for cell in row.children] for g in node.children for row in g]
                yield table_of(pd.DataFrame(rows, columns=head), {}, ())


def _text(node: SyntaxTreeNode) -> str:
    return "".join(span.text for span in _spans(node, Span("")))


def _spans(parent: SyntaxTreeNode, look: Span) -> Iterator[Span]:
    for node in parent.children:
        match node.type:
            case "text" | "text_special" | "code_inline":
                yield look._replace(text=clean(node.content), code=node.type == "code_inline")
            case "softbreak" | "hardbreak":
                yield look._replace(text="\n")
            case "strong":
                yield from _spans(node, look._replace(bold=True))
            case "em":
                yield from _spans(node, look._replace(italic=True))
            case _:
                yield from _spans(node, look)
                # An address is written out: it survives printing, and no label can disguise it.
                address = node.attrs.get("href") or node.attrs.get("src")
                if address and address != _text(node):
                    yield look._replace(text=f" ({address})")
                if node.type == "image":
                    print(f"The picture {address} was left out. Pass its Path as a part of its own.")
