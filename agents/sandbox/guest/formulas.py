"""Gives values to the formulas of a workbook that a cell saved.

openpyxl saves a formula with no value and xlsxwriter with 0. Excel calculates on opening, but a preview
shows what was saved.
"""

import contextlib
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MAX_SECONDS = 20
WITHOUT_VALUE = re.compile(rb"</f>(<v ?/>|<v>0?</v>|</c>)")
EXCELS_OWN_ERRORS = {"#DIV/0!", "#N/A"}
"""Any other may be a gap in the engine, and must not be saved as a result."""
LEFT = "was not calculated ({}), so a preview shows its formulas as empty or 0. Write values, or say so."


@contextlib.contextmanager
def calculating(outputs: Path, seconds: float) -> Iterator[None]:
    """Around a cell, which has `seconds` for this too."""
    before, deadline = _versions(outputs), time.monotonic() + seconds
    yield
    for path in sorted(path for path, _ in _versions(outputs) - before if _needs_values(path)):
        # In a process of its own: the engine is native code, which no signal interrupts.
        line = [sys.executable, "-P", "-m", __name__, str(path)]
        left = min(MAX_SECONDS, deadline - time.monotonic())
        try:
            note = subprocess.run(line, capture_output=True, text=True, timeout=left, check=True).stdout
        except (subprocess.SubprocessError, OSError):
            note = LEFT.format("too little time or memory")
        if note:
            with contextlib.suppress(ValueError):  # The cell may have closed stdout.
                print(f"[{path.relative_to(outputs.parent)} {note}]")


def _versions(outputs: Path) -> set[tuple[Path, int]]:
    try:
        return {(path, path.stat().st_ctime_ns) for path in outputs.rglob("*.xlsx") if path.is_file()}
    except (OSError, RecursionError):
        return set()


def _needs_values(path: Path) -> bool:
    import zipfile  # Here, so that a kernel's start does not wait for it.

    # A cell may save anything under such a name.
    with contextlib.suppress(Exception), zipfile.ZipFile(path) as book:
        # Excel writes this part, and neither library does. What Excel calculated stays.
        if "xl/calcChain.xml" not in book.namelist():
            sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
            return any(WITHOUT_VALUE.search(book.read(name)) for name in sheets)
    return False


def _calculate(path: Path) -> str:
    """Returns what the model should know, if anything."""
    import formualizer

    try:
        result = formualizer.recalculate_xlsx_bytes(path.read_bytes(), error_location_limit=3)
    except Exception as error:
        return LEFT.format(str(error)[:300])
    errors = result["summary"].get("error_summary", {})
    where = "; ".join(f"{kind} in {', '.join(found['locations'])}" for kind, found in errors.items())
    if set(errors) - EXCELS_OWN_ERRORS:
        return LEFT.format(where)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(result["bytes"])
    draft.replace(path)
    return where and f"shows {where}."


if __name__ == "__main__":
    print(_calculate(Path(sys.argv[1])), end="")
