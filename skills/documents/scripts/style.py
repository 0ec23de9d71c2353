"""The house style, and how much room text takes. Lengths are in points."""

import functools
import re
import unicodedata
from pathlib import Path

import matplotlib
from PIL import ImageFont

INK, SOFT, LINE, TINT, ACCENT = "1F2933", "5B6775", "D9DFE7", "F1F4F9", "2458B8"
FONT, CODE_FONT = "Arial", "Courier New"
CHART_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 595, 842, 60
"""A4."""
TEXT_WIDTH = PAGE_WIDTH - 2 * MARGIN
MAX_PAGED_ROWS = 2000
NOT_IN_XML = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(value: object) -> str:
    text = NOT_IN_XML.sub("", re.sub("\r\n|[\r\v\f]", "\n", str(value)))
    return unicodedata.normalize("NFC", text)


def ems(text: str, bold: bool = False) -> float:
    """The width in the charts' font, which is a little wider than FONT."""
    return sum(map(_em, text)) * (1.15 if bold else 1)


def words(text: str) -> list[str]:
    """The pieces that a line may break between. Chinese and Japanese break anywhere."""
    return re.findall(r"[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+ *", text)


def lines(text: str, width: float, size: float, bold: bool = False) -> int:
    room, total = width / size, 0
    for line in text.split("\n"):
        used, total = 0.0, total + 1
        for word in words(line):
            if used and used + ems(word.rstrip(), bold) > room:
                used, total = 0.0, total + 1
            total += int(ems(word.rstrip(), bold) // room)
            used += ems(word, bold) % room
    return total


@functools.cache
def _em(character: str) -> float:
    if character == "\n":  # The font's layout fails on it.
        return 0
    return 1 if unicodedata.east_asian_width(character) in "WF" else _font().getlength(character) / 100


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(CHART_FONTS / "DejaVuSans.ttf", 100)
