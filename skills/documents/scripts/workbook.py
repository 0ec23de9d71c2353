"""An Excel workbook: a sheet for each section, and another for each further table in it."""

import functools
import io
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.utility import xl_range

from dayshift_guest.reports.parts import count

from .content import Block, Content, Heading, Picture, Text
from .style import ACCENT, FONT, INK, LINE, SOFT, TINT, ems, lines
from .tables import FORMAT, Column, Table, is_number

MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_000, 16_000, 32_767
MAX_NAME = 31
SIZE, PIXELS = 10, 13.4
"""PIXELS is the width of an em."""


def write(content: Content, file: BinaryIO) -> str:
    said = []
    options = {"default_format_properties": {"font_name": FONT, "font_size": SIZE}}
    with xlsxwriter.Workbook(file, options) as book:
        book.set_properties({"title": content.title})
        for heading, blocks in _sheets(content):
            taken = [each.name for each in book.worksheets()]
            sheet = Sheet(book, _name(_short(heading or content.title, blocks), taken))
            above = [content.title if heading else "", content.subtitle]
            rows = sheet.fill(heading or content.title, " · ".join(filter(None, above)), blocks)
            said.append(f"{sheet.sheet.name} ({rows})" if rows else sheet.sheet.name)
    return f"{count(len(said), 'sheet')}: {', '.join(said)}."


class Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str) -> None:
        self.sheet, self.row = book.add_worksheet(name), 0
        self.look = functools.cache(lambda **look: book.add_format({"font_color": f"#{INK}"} | look))
        self.sheet.hide_gridlines(2)
        self.sheet.set_paper(9)
        self.sheet.fit_to_pages(1, 0)
        self.sheet.set_footer("&R&P")

    def fill(self, heading: str, subtitle: str, blocks: list[Block]) -> str:
        """Returns where the table is."""
        table = next((block for block in blocks if isinstance(block, Table)), None)
        pictures = [block for block in blocks if isinstance(block, Picture)]
        self.widths = [_width(column) for column in table.columns] if table else []
        for at, width in enumerate(self.widths):
            self.sheet.set_column_pixels(at, at, round(width * PIXELS))
        if sum(self.widths) > 55 or pictures:
            self.sheet.set_landscape()
        self._line(heading, 15, bold=True)
        self._line(subtitle, SIZE, font_color=f"#{SOFT}")
        place, top = "", None
        for block in blocks:
            if isinstance(block, Table):
                top = self.row = self.row + bool(self.row)
                place = self._table(block)
            elif isinstance(block, Heading):
                self._line(block.text, 12, bold=True)
            elif isinstance(block, Text):
                self._line(f"{block.marker} {block.text}".strip(), SIZE, indent=max(0, block.depth - 1))
        beside = top is not None and table is not None and table.length > 15
        row, column = (top + 1, len(self.widths) + 1) if beside else (self.row + 1, 0)
        for picture in pictures:
            width, height = picture.within(720, 480)
            scale = {"x_scale": width / picture.width, "y_scale": height / picture.height}
            self.sheet.insert_image(row, column, "chart.png", {"image_data": io.BytesIO(picture.png)} | scale)
            row += int(height / 20) + 2
        return place

    def _line(self, text: str, size: int, **look: Any) -> None:
        if not text:
            return
        # Excel wraps text only within a cell, and does not grow a merged one's row.
        span, width = 0, 0.0
        while width < 42 or span < 2:
            width, span = width + (self.widths[span] if span < len(self.widths) else 4.7), span + 1
        form = self.look(font_size=size, text_wrap=True, valign="vcenter", **look)
        self.sheet.merge_range(self.row, 0, self.row, span - 1, "", form)
        self._string(self.row, 0, text, form)
        self.sheet.set_row(self.row, min(409, lines(text, width * SIZE, size) * size * 1.35 + 6))
        self.row += 1

    def _table(self, table: Table) -> str:
        if table.length > MAX_ROWS or len(table.columns) > MAX_COLUMNS:
            raise ValueError(f"A sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns. Use to_csv.")
        top, last = self.row, self.row + table.length
        for at, column in enumerate(table.columns):
            align = "right" if column.right else "left"
            head = {"bg_color": f"#{TINT}", "bottom": 1, "bottom_color": f"#{ACCENT}", "text_wrap": True}
            # The indent keeps a name clear of its filter's button.
            form = self.look(bold=True, align=align, valign="vcenter", indent=1 + column.right, **head)
            self._string(top, at, column.name, form)
            self._column(column, at, table, align)
        pairs = zip(table.columns, self.widths, strict=True)
        self.sheet.set_row(top, 8 + 14 * max(lines(c.name, width - 2, 1) for c, width in pairs))
        for row, values in enumerate(zip(*(column.values for column in table.columns), strict=True), top + 1):
            cells = zip(values, self.widths, strict=True)
            long = [lines(v, w - 1, 1) for v, w in cells if isinstance(v, str) and (len(v) > w or "\n" in v)]
            if max(long, default=1) > 1:
                self.sheet.set_row(row, min(409, 3 + 13 * max(long)))
        self.sheet.autofilter(top, 0, last, len(table.columns) - 1)
        self.sheet.repeat_rows(top)
        if top < 8:
            self.sheet.freeze_panes(top + 1, 0)
        self.row = last + table.has_total + 2
        return f"{count(table.length, 'row')} under the header in row {top + 1}"

    def _column(self, column: Column, at: int, table: Table, align: str) -> None:
        top, last = self.row, self.row + table.length
        cell = {"align": align, "valign": "top", "indent": 1, "bottom": 1, "bottom_color": f"#{LINE}"}
        numbers = {"num_format": _number_format(column.form)}
        if all(value is None or isinstance(value, timedelta) for value in column.values[: table.length]):
            numbers = {"num_format": "[h]:mm:ss" if column.has_seconds else "[h]:mm"}
        number, text = self.look(**cell, **numbers), self.look(**cell, text_wrap=True)
        day = self.look(**cell, num_format="yyyy-mm-dd hh:mm" if column.timed else "yyyy-mm-dd")
        for row, value in enumerate(column.values[: table.length], top + 1):
            if is_number(value):
                self.sheet.write_number(row, at, value, number)
            elif isinstance(value, timedelta) and numbers["num_format"].startswith("[h]"):
                self.sheet.write_number(row, at, _days(value), number)
            elif isinstance(value, date) and value.year >= 1900:
                self.sheet.write_datetime(row, at, value, day)
            elif isinstance(value, bool):
                self.sheet.write_boolean(row, at, value, text)
            else:
                self._string(row, at, column.show(value), text)
        if table.has_total:
            form = self.look(bold=True, align=align, indent=1, top=1, top_color=f"#{INK}", **numbers)
            if column.summed:
                formula = f"=SUM({xl_range(top + 1, at, last, at)})"
                self.sheet.write_formula(last + 1, at, formula, form, _days(column.values[-1]))
            else:
                self._string(last + 1, at, column.show(column.values[-1]), form)

    def _string(self, row: int, column: int, text: str, form: Any) -> None:
        if len(text) > MAX_CELL_LENGTH:
            raise ValueError(f"A cell holds {MAX_CELL_LENGTH:,} characters. Shorten {text[:30]!r}…")
        if text:
            self.sheet.write_string(row, column, text, form)
        else:
            self.sheet.write_blank(row, column, None, form)


def _days(value: float | timedelta) -> float:
    """A workbook counts durations in days."""
    return value / timedelta(days=1) if isinstance(value, timedelta) else value


def _sheets(content: Content) -> Iterator[tuple[str, list[Block]]]:
    for heading, blocks in content.sections():
        sheet: list[Block] = []
        for block in blocks:
            if isinstance(block, Table) and any(isinstance(other, Table) for other in sheet):
                own = sheet.pop().text if isinstance(sheet[-1], Heading) else heading
                yield heading, sheet
                heading, sheet = own, []
            sheet.append(block)
        yield heading, sheet


def _short(heading: str, blocks: list[Block]) -> str:
    """A name that fits a tab. A headline that is cut no longer says what it said, so that comes last."""
    names = [heading, re.split(r": | [-\u2013\u2014] | \(", heading)[0]]
    if table := next((block for block in blocks if isinstance(block, Table)), None):
        first, *others = table.columns
        measures = [column.name for column in others if any(map(is_number, column.values))]
        names += [f"{measure} by {first.name}" for measure in measures[:1] if first.name]
        names += [first.name] if first.name else []
    fitting = (name for name in names if len(name) <= MAX_NAME)
    return next(fitting, heading[:MAX_NAME].rsplit(" ", 1)[0][: MAX_NAME - 1] + "\u2026")


def _name(heading: str, taken: list[str]) -> str:
    wanted = " ".join(re.sub(r"[\[\]:*?/\\]", " ", heading).split())
    name = stem = wanted[:MAX_NAME].strip("' ") or "Sheet"
    number = 1
    while name.lower() in map(str.lower, [*taken, "History"]):  # Excel keeps that name for itself
        number += 1
        name = f"{stem[:26]} {number}"
    return name


def _width(column: Column) -> float:
    numbers = [value for value in column.values if is_number(value)]
    sample = [*column.values[:500], *column.values[-1:], max(numbers, default=0), min(numbers, default=0)]
    longest = max(ems(column.show(value), column.summed) for value in sample)
    return max(min(longest, 36) + 2, min(ems(column.name), 14) + 3.5)


def _number_format(form: str) -> str:
    parts = FORMAT.fullmatch(form)
    assert parts
    before, after = ("".join(f"\\{letter}" for letter in parts[side]) for side in ("before", "after"))
    places = "." + "0" * int(parts["places"]) if int(parts["places"] or 0) else ""
    digits = f"{'#,##0' if parts['comma'] else '0'}{places}"
    number = f"{before}{digits}{'%' if parts['kind'] == '%' else ''}{after}"
    return f"+{number};-{number}" if parts["sign"] else number
