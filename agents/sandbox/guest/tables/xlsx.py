"""What an xlsx sheet holds and calamine does not give: errors, leading zeros and long integers.

They are found by searching the sheet's XML, since parsing each cell in Python takes five times as long.
"""

import datetime
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from .grid import Cells
from .reading import Notes, check_size

Place = tuple[int, int]
"""A row and a column, from 0."""

CELL = re.compile(rb"<(?:\w+:)?c( [^>]*)?>")
VALUE = re.compile(rb"(?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?)?\s*<(?:\w+:)?v>([^<]+)<")
ATTRIBUTE = re.compile(rb'(\w+)="([^"]*)"')
REFERENCE = re.compile(rb"([A-Z]+)(\d+)")
FILLED_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>(?!</)')
STYLED = rb'c(?<=[<:]c)(?= )(?=[^>]*? s="(%b)")(?: [^>]*?)??(?: r="([A-Z]+)(\d+)"|>)'
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
# Each starts with a fixed text, which is what makes a search fast.
SUSPECTS = [re.compile(sign) for sign in (rb' t="e"', rb"v>(?:-|\d{16}|\d+\.0+<)")]


@dataclass
class Scan:
    epoch: datetime.datetime
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    written: dict[Place, str | int | float] = field(default_factory=dict)
    """Values as they were saved or are shown, where calamine may give another."""
    padded: list[tuple[int, int, int]] = field(default_factory=list)
    """The row, column and width of each cell whose format has leading zeros."""
    uncalculated: bool = False
    unplaced: bool = False

    def restore(self, cells: Cells, notes: Notes, sheet: str) -> None:
        for place, value in self.written.items():
            read = cells[place]
            if isinstance(read, int | float) or (read == "" and isinstance(value, str)):
                cells[place] = value
            elif not isinstance(value, str) and value < 0 and re.fullmatch(r"[\d:.]+", str(read)):
                # calamine takes a date before 1900 for a time of day.
                try:
                    cells[place] = self.epoch + datetime.timedelta(milliseconds=round(value * 86_400_000))
                except OverflowError:
                    cells[place] = value
        height, length = cells.shape
        for row, column, width in self.padded:
            if row < height and column < length and type(number := cells[row, column]) is int:
                cells[row, column] = str(number).zfill(width)
        if self.uncalculated:
            notes.doubt(
                "some formulas have no saved result, so their cells are empty. "
                "Open and save the file in Excel.",
                sheet,
            )
        if self.unplaced:
            notes.doubt(
                "errors, leading zeros or long ids may be lost. Open and save the file in Excel.", sheet
            )


class Xlsx:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        book = self._part("xl/workbook.xml")
        targets = {
            link.get("Id"): link.get("Target", "") for link in self._part("xl/_rels/workbook.xml.rels")
        }
        self.members = {
            sheet.get("name"): re.sub("^(/?xl/|/)?", "xl/", targets[value])
            for sheet in book.iterfind("{*}sheets/*")
            for key, value in sheet.items()
            if key.endswith("}id") and value in targets
        }
        is_1904 = any(item.get("date1904") in ("1", "true") for item in book.iterfind("{*}workbookPr"))
        self._epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)
        self._widths = self._padded_styles() if "xl/styles.xml" in archive.namelist() else {}

    def scan(self, sheet: str) -> Scan:
        scan, width = Scan(self._epoch), 0
        for xml in pieces(self.archive, self.members[sheet]):
            width = max([width, *(column_of(name) + 1 for name in set(FILLED_COLUMN.findall(xml)))])
            last = cell_at(xml, max(xml.rfind(b"v>"), xml.rfind(b"is>")))
            if last and (reference := attributes_of(last).get(b"r")):
                check_size(place_of(reference)[0] + 1, width)
            scan.merged += [(place_of(first), place_of(end)) for first, end in MERGED.findall(xml)]
            for match in UNCALCULATED.finditer(xml):
                # A formula whose result is "" is saved the same way, but typed as text.
                cell = cell_at(xml, match.start())
                scan.uncalculated |= bool(cell and b't="str"' not in cell[0])
            if self._widths:
                self._note_padded(scan, xml)
            for pattern in SUSPECTS:
                for match in pattern.finditer(xml):
                    if cell := cell_at(xml, match.start()):
                        self._note(scan, cell)
        return scan

    def _note_padded(self, scan: Scan, xml: bytes) -> None:
        for style, letters, row in re.findall(STYLED % b"|".join(self._widths), xml):
            if row:
                scan.padded.append((int(row) - 1, column_of(letters), self._widths[style]))
            else:
                scan.unplaced = True

    def _note(self, scan: Scan, cell: re.Match[bytes]) -> None:
        attributes, saved = attributes_of(cell), VALUE.match(cell.string, cell.end())
        kind = attributes.get(b"t", b"n")
        if not saved or kind not in (b"n", b"e") or cell[0].endswith(b"/>"):
            return
        text = saved[1].decode()
        value: str | int | float = text
        if kind == b"n":
            value = int(text) if text.lstrip("-").isdigit() else float(text)
        if b"r" in attributes:
            scan.written[place_of(attributes[b"r"])] = value
        else:
            scan.unplaced |= isinstance(value, str) or value >= 1e15

    def _padded_styles(self) -> dict[bytes, int]:
        """The width of each style that shows a number with leading zeros, such as 00000."""
        styles = self._part("xl/styles.xml")
        codes = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/*")}
        used = [codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*")]
        return {b"%d" % index: len(code) for index, code in enumerate(used) if re.fullmatch("00+", code)}

    def _part(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.archive.read(name))


def pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end with a row."""
    with archive.open(member) as file:
        rest = b""
        while chunk := file.read(1 << 22):
            whole, mark, end = chunk.rpartition(b"row>")
            if mark:
                yield rest + whole + mark
            rest = end if mark else rest + end
        yield rest


def cell_at(xml: bytes, position: int) -> re.Match[bytes] | None:
    """The opening tag of the cell that `position` is in, or last follows."""
    while position > 0 and (position := xml.rfind(b"<", 0, position)) >= 0:
        if cell := CELL.match(xml, position):
            return cell
    return None


def attributes_of(cell: re.Match[bytes]) -> dict[bytes, bytes]:
    return dict(ATTRIBUTE.findall(cell[0]))


def place_of(reference: bytes) -> Place:
    if not (match := REFERENCE.fullmatch(reference)):
        raise ValueError(f"{reference.decode()[:20]} is not a cell")
    return int(match[2]) - 1, column_of(match[1])


def column_of(letters: bytes) -> int:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return column - 1
