"""The sheets of an xlsx, xls, xlsb or ods workbook as grids."""

import datetime
import io
import tempfile
import zipfile
from itertools import chain
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..kinds import ODS, RESEND, UNLOCK, XLS, XLSB, XLSX, ZIP_DAMAGE
from .grid import Cells, Grid
from .mending import with_root_links, without_huge_times, without_units
from .reading import MAX_CELLS, Notes, TableError, check_size, listed
from .xlsx import Xlsx

MAX_UNPACKED_BYTES = 2_000_000_000
SUFFIXES = {XLS: ".xls", XLSB: ".xlsb", ODS: ".ods"}
DAMAGE = (*ZIP_DAMAGE, CalamineError, SyntaxError, LookupError, ValueError, OverflowError, OSError)


def read_workbook(data: bytes, kind: str, sheet: str | int | None, notes: Notes) -> list[Grid]:
    try:
        data = with_root_links(data) if kind == XLSX else data
        with open_workbook(without_units(data) if kind == XLSX else data, kind) as book:
            xlsx = Xlsx(zipfile.ZipFile(io.BytesIO(data))) if kind == XLSX else None
            return [read_sheet(book, name, xlsx, notes) for name in choose(book, sheet, notes)]
    except TableError:
        raise
    except PasswordError:
        raise TableError(f"it is password-protected. {UNLOCK}") from None
    except BaseException as error:
        if "Cell limit exceeded" in str(error):
            raise TableError(f"it has more than {MAX_CELLS:,} cells. Split it.") from None
        if isinstance(error, DAMAGE) or is_panic(error):
            raise TableError(f"the workbook is damaged ({error}). {RESEND}") from error
        raise


def is_panic(error: BaseException) -> bool:
    """A panic in calamine's Rust is no Exception, and has no name to import."""
    return type(error).__name__ == "PanicException"


def open_workbook(data: bytes, kind: str) -> CalamineWorkbook:
    """Told no suffix, calamine tries each format, and so cannot say what is wrong with a file."""
    if kind == XLSX:  # the usual kind, which should need no room in /tmp
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    with tempfile.NamedTemporaryFile(suffix=SUFFIXES[kind]) as file:
        file.write(data)
        file.flush()
        return CalamineWorkbook.from_path(file.name)


def choose(book: CalamineWorkbook, wanted: str | int | None, notes: Notes) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        if hidden := [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]:
            notes.assume(f"Hidden sheets were not read: {listed(hidden)}. sheet= reads one.")
        return [name for name in names if name not in hidden]
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return [names[wanted]]
    for name in names:
        if name.strip().casefold() == str(wanted).strip().casefold():
            return [name]
    raise TableError(f"it has no sheet {wanted!r}. Its sheets are {listed(names, 30)}.")


def read_sheet(book: CalamineWorkbook, name: str, xlsx: Xlsx | None, notes: Notes) -> Grid:
    # Scanned first: calamine lays out every cell up to the last, however far off that is.
    scan = xlsx.scan(name) if xlsx else None
    sheet = book.get_sheet_by_name(name)
    height, width = (sheet.end[0] + 1, sheet.end[1] + 1) if sheet.end else (0, 0)
    check_size(height, width)
    values = chain.from_iterable(rows_of(sheet, xlsx))
    cells = np.fromiter(map(value_of, values), object, height * width).reshape(height, width)
    merged = scan.merged if scan else sheet.merged_cell_ranges or []
    if scan:
        scan.restore(cells, notes, name)
    if sum(fill_down(cells, top, left, bottom) for (top, left), (bottom, _) in sorted(merged)):
        notes.assume("labels merged over several rows were repeated in each.", name)
    return Grid(cells, sheet=name)


def rows_of(sheet: CalamineSheet, xlsx: Xlsx | None) -> list[list[Any]]:
    try:
        return sheet.to_python(skip_empty_area=False)
    except BaseException as error:
        if not (xlsx and (isinstance(error, OverflowError) or is_panic(error))):
            raise
    with open_workbook(without_huge_times(xlsx.archive, xlsx.members[sheet.name]), XLSX) as book:
        return book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)


def value_of(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return value.strip()
    if kind is float:
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if kind is datetime.date:
        return datetime.datetime(value.year, value.month, value.day)
    return value if kind is datetime.datetime or kind is int else str(value)


def fill_down(cells: Cells, top: int, left: int, bottom: int) -> bool:
    """Repeat a merged label. A merged number stays in one row, or it would be added up twice."""
    column = cells[top : bottom + 1, left : left + 1]
    if column.size < 2 or column[0, 0] == "" or isinstance(column[0, 0], int | float):
        return False
    column[1:] = column[0, 0]
    return True
