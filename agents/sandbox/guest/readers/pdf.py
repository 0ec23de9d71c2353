"""A PDF's text and tables in the order of the page, and a page as a picture."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pypdfium2  # type: ignore[import-untyped]

from ..kinds import RESEND, UNLOCK
from .markdown import DocumentError, blocks, chosen_pages, table

MAX_RULES = 3000
"""More lines than this are a drawing, in which a search for tables takes minutes."""


def open_pdf(path: Path) -> Any:
    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise DocumentError(f"it is password-protected. {UNLOCK}") from None
        raise DocumentError(f"it is damaged or incomplete. {RESEND}") from None


def count_pages(path: Path) -> int:
    with open_pdf(path) as pdf:
        return len(pdf)


def draw_page(path: Path, number: int, pixels: int) -> tuple[Any, int]:
    """A Pillow image whose longer side has that many pixels, and how many pages there are."""
    with open_pdf(path) as pdf:
        if not 1 <= number <= len(pdf):
            raise DocumentError(f"it has no page {number}. Its pages are 1 to {len(pdf):,}.")
        pdf.init_forms()
        page = pdf[number - 1]
        return page.render(scale=pixels / max(page.get_size())).to_pil().copy(), len(pdf)


def read_pdf(path: Path, pages: Iterable[int] | None) -> str:
    numbers = chosen_pages(pages, count_pages(path), "page")
    import pdfplumber

    # It warns of every odd font and colour, into the cell's output.
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    parts = []
    with pdfplumber.open(path, pages=numbers) as pdf:
        for page in pdf.pages:
            parts += [f"## Page {page.page_number}", _read_page(page)]
            page.close()
    if not parts and numbers:
        raise DocumentError(f"its text cannot be found. Look at it with view_image. {RESEND}")
    return blocks(parts)


def _read_page(page: Any) -> str:
    ruled = page.find_tables() if len(page.edges) <= MAX_RULES else []
    tables = [found for found in ruled if len(found.rows) > 1 and len(found.columns) > 1]
    words = page.extract_words(x_tolerance_ratio=0.15)
    placed = [(found.bbox[1], f"\n{table(found.extract(x_tolerance_ratio=0.15))}\n") for found in tables]
    placed += _lines([word for word in words if not any(_holds(found, word) for found in tables)])
    text = "\n".join(part for _, part in sorted(placed, key=lambda item: item[0])).strip()
    pictured = sum(image["width"] * image["height"] for image in page.images)
    look = f"view_image with page={page.page_number}"
    if not text and not page.images and not page.curves:
        remark = "[This page has no text or pictures.]"
    elif not text:
        remark = f"[This page has no text. It may be a scan: use {look}.]"
    elif pictured > page.width * page.height / 3 or text.count("(cid:") > 5:
        remark = f"[Much of this page is a picture, or has no readable text: use {look}.]"
    else:
        remark = ""
    return blocks([text, "\n".join(_filled_fields(page)), remark])


def _holds(found: Any, word: dict[str, Any]) -> bool:
    """By its cells and not its outline, since a table's corner may be open and have words in it."""
    x, y = (word["x0"] + word["x1"]) / 2, (word["top"] + word["bottom"]) / 2
    return any(left <= x < right and top <= y < bottom for left, top, right, bottom in found.cells)


def _lines(words: list[dict[str, Any]]) -> Iterator[tuple[float, str]]:
    """A wide gap becomes a bar, which keeps apart the columns of a table that has no rules."""
    from pdfplumber.utils.clustering import cluster_objects

    for line in cluster_objects(words, "bottom", 3):
        line.sort(key=lambda word: word["x0"])
        text = line[0]["text"]
        for before, word in pairwise(line):
            text += (" | " if word["x0"] - before["x1"] > word["height"] else " ") + word["text"]
        yield line[0]["top"], text


def _filled_fields(page: Any) -> Iterator[str]:
    """What was typed into a form is not part of the page's text."""
    from pdfminer.pdftypes import resolve1
    from pdfminer.utils import decode_text

    for annotation in map(resolve1, resolve1(page.page_obj.annots) or []):
        if isinstance(annotation, dict):
            field = (resolve1(annotation.get("Parent")) or {}) | annotation
            name, value = resolve1(field.get("T")), resolve1(field.get("V"))
            if isinstance(name, bytes) and value:
                shown = decode_text(value) if isinstance(value, bytes) else getattr(value, "name", value)
                yield f"[Form field] {decode_text(name)}: {shown}"
