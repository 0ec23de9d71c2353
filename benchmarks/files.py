"""The cost of reading a large xlsx and a long PDF. All times are CPU times inside the jail. Linux only."""

import re
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

import xlsxwriter
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import Sandbox, no_tools
from agents.sandbox.settings import SandboxSettings
from benchmarks.sizes import megabytes, write_sales

ROWS = 50_000
PAGES = (50, 500)
READ = """
import time, pandas
started = time.process_time()
assert {check}
print("cpu", time.process_time() - started, open("/proc/self/status").read())
"""


def write_typed_sales(path: Path, count: int) -> None:
    """As Excel saves it: shared strings, real dates and numbers, and ids padded by their format."""
    dice = Random(1)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet, padded = book.add_worksheet(), book.add_format({"num_format": "0000000"})
        sheet.write_row(0, 0, ["Id", "Time", "City", "Units", "Amount", "Note"])
        for row in range(1, count + 1):
            moment, amount = datetime(2025, 1, 1) + timedelta(minutes=row), dice.randrange(10**7) / 100
            sheet.write(row, 0, row, padded)
            sheet.write_row(row, 1, [moment, f"City {row % 40}", row % 9, amount, f"Call about order {row}"])


def write_pdf(path: Path, pages: int) -> None:
    """Each page has 250 words and a ruled table of 15 rows."""
    style, story = getSampleStyleSheet()["Normal"], []
    for page in range(pages):
        rows = [["Item", "Units", "Price"], *([f"Part {page}-{n}", n, f"{n * 1.25:.2f}"] for n in range(15))]
        words = Paragraph("The supplier delivers each order within ten days of confirmation. " * 25, style)
        story += [words, Table(rows, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")]), PageBreak()]
    SimpleDocTemplate(str(path)).build(story)


async def timed(sandbox: Sandbox, file: Path, check: str) -> dict[str, float]:
    """On a new kernel, whose peak memory is this cell's. In `check`, `path` is the file's."""
    await sandbox.end_kernel()
    (path,) = await sandbox.put([file])
    result = await sandbox.run(f"path = {path!r}{READ.format(check=check)}", [], no_tools)
    assert not result.error, result.error
    [seconds] = re.findall(r"cpu ([\d.]+)", result.output)
    return {"kernel cpu s": round(float(seconds), 2), "kernel peak MB": megabytes(result.output, "VmHWM")}


async def measure() -> dict[str, Any]:
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), SandboxSettings(backend="local", timeout_seconds=1800)
        async with (
            Sandboxes(settings, folder / "boxes") as pool,
            pool.lease("bench", user="bench") as sandbox,
        ):
            for kind, write in ("text", write_sales), ("typed", write_typed_sales):
                write(file := folder / f"{kind}.xlsx", ROWS)
                check = f"len(read_table(path)) == {ROWS}"
                figures[f"xlsx, {ROWS:,} rows, {kind}"] = await timed(sandbox, file, check)
            for pages in PAGES:
                write_pdf(file := folder / f"{pages}.pdf", pages)
                check = f"read_document(path).count('| Item | Units | Price |') == {pages}"
                figures[f"pdf, {pages} pages"] = await timed(sandbox, file, check)
    return figures
