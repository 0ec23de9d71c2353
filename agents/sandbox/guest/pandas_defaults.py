"""How pandas behaves in a cell: it prints wide tables, and the text that it saves stays text."""

import importlib
import warnings
from types import ModuleType
from typing import Any

OPTIONS = {
    "display.width": 200,
    "display.max_columns": 40,
    "display.max_colwidth": 100,
    "io.excel.xlsx.writer": "openpyxl",
    "styler.format.escape": "html",
}
MAX_CELL_LENGTH = 32_767


def adjust(pandas: ModuleType) -> None:
    for option, value in OPTIONS.items():
        pandas.set_option(option, value)
    _keep_text_in_workbooks()


def _keep_text_in_workbooks() -> None:
    """openpyxl takes a string such as =A1 for a formula and #N/A for an error, but rich text for text."""
    writer = importlib.import_module("pandas.io.excel._openpyxl").OpenpyxlWriter
    convert = writer._value_with_fmt

    def convert_to_text(self: object, original: object) -> tuple[Any, str | None]:
        value, form = convert(self, original)
        if not (isinstance(value, str) and value.startswith(("=", "#"))):
            return value, form
        from openpyxl.cell.cell import ERROR_CODES, ILLEGAL_CHARACTERS_RE
        from openpyxl.cell.rich_text import CellRichText

        # openpyxl refuses control characters only in plain strings.
        if ILLEGAL_CHARACTERS_RE.search(value) or (value[0] == "#" and value not in ERROR_CODES):
            return value, form
        if value[0] == "=":
            advice = (
                "to_excel saves values that start with = as text. For a formula, set the cell with openpyxl."
            )
            warnings.warn_explicit(
                advice, UserWarning, "pandas", 0, registry=vars(self).setdefault("warned", {})
            )
        return CellRichText(value[:MAX_CELL_LENGTH]), form

    writer._value_with_fmt = convert_to_text
