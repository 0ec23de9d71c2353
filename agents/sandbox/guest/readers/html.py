"""An HTML file's headings, text, lists and tables.

lxml parses. Of the converters, markdownify moves the cells beside a `rowspan` under the wrong headers, and
html-to-markdown flattens a table inside a table, which is how saved emails hold theirs.
"""

import re
from collections.abc import Iterator

from lxml import etree, html

from .markdown import MAX_SPAN, blocks, table

UNSEEN = ("head", "script", "style", "template", "svg")
BLOCKS = {"p", "div", "hr", "ul", "ol", "dt", "dd", "blockquote", "caption", "figcaption", "address"}
BLOCKS |= {"header", "footer", "nav", "main", "aside", "section", "article", "table", "tr", "td", "th"}


def read_html(markup: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = html.document_fromstring(f"{markup}<p>".encode(errors="replace"), parser=parser)
    etree.strip_elements(tree, *UNSEEN, with_tail=False)
    lines = "\n".join(line.strip(" ") for line in _flow(tree).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip().replace("\0", " ") or "[This page has no text.]"


def _flow(element: html.HtmlElement) -> str:
    """NUL, which no parsed page holds, stands for a space that must be kept."""
    tag = str(element.tag)
    if tag == "pre":
        return "\n\n```\n" + element.text_content().strip("\n").replace(" ", "\0") + "\n```\n\n"
    # A table that holds another only lays out the page.
    if tag == "table" and element.find(".//table") is None:
        return f"\n\n{blocks([*map(_flow, element.iterfind('caption')), table(_rows(element))])}\n\n"
    pieces = [_spaced(element.text), *(_flow(child) + _spaced(child.tail) for child in element)]
    text = re.sub(" +", " ", "".join(pieces))
    if re.fullmatch("h[1-6]", tag):
        return f"\n\n{'#' * int(tag[1])} {' '.join(text.split())}\n\n"
    if tag == "li":
        parent = element.getparent()
        mark = f"{parent.index(element) + 1}." if parent is not None and parent.tag == "ol" else "-"
        return f"\n{mark} {text.strip()}"
    if tag == "a" and text.strip() and re.match("https?://", address := element.get("href", "")):
        return text.replace(text.strip(), f"[{' '.join(text.split())}]({address})")
    return "\n" if tag == "br" else f"\n\n{text}\n\n" if tag in BLOCKS else text


def _rows(element: html.HtmlElement) -> Iterator[list[str]]:
    """A cell that spans rows or columns leaves empty ones, so that the rest stay under their headers."""
    free_from: dict[int, int] = {}
    for number, row in enumerate(element.iter("tr")):
        cells: list[str] = []
        for cell in row.iter("td", "th"):
            while free_from.get(len(cells), 0) > number:
                cells.append("")
            down, across = _span(cell, "rowspan"), _span(cell, "colspan")
            free_from |= {len(cells) + x: number + down for x in range(across)}
            cells += [_flow(cell), *[""] * (across - 1)]
        yield cells


def _span(cell: html.HtmlElement, name: str) -> int:
    written = re.match(r"\s*([1-9]\d{0,3})", cell.get(name, ""))
    return min(int(written[1]), MAX_SPAN if name == "colspan" else 1000) if written else 1


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
