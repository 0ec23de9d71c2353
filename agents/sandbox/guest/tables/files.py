"""What a file is, judged by its bytes and not its name, and how its bytes become text."""

import codecs
import re
import zipfile
from pathlib import Path

from ..text import encoding_of
from .reading import Notes, TableError

TEXT = "text"
WORKBOOK = "an xlsx workbook"

SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old (.xls, .doc) or password-protected Office file",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3": "an SQLite database",
}
ZIP_MEMBERS = {
    "xl/workbook.xml": WORKBOOK,
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "content.xml": "an OpenDocument file",
}


def kind_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PK\x03\x04"):
        try:
            with zipfile.ZipFile(path) as archive:
                names = set(archive.namelist())
        except zipfile.BadZipFile:
            return "a damaged or incomplete zip or xlsx file"
        return next((kind for name, kind in ZIP_MEMBERS.items() if name in names), "a zip archive")
    for signature, kind in SIGNATURES.items():
        if start.startswith(signature):
            return kind
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", start))
    if controls <= 1 + len(start) / 50 or re.match("utf-(16|32)", encoding_of(start, whole=False) or ""):
        return TEXT
    return "a binary file"


def decode(data: bytes, encoding: str | None, notes: Notes, *, whole: bool = True) -> str:
    """`whole` is false for the start of a file, which may stop in the middle of a character."""
    used = encoding or encoding_of(data, whole=whole) or "cp1252"
    is_guess = not (encoding or used.startswith("utf"))
    try:
        text = codecs.getincrementaldecoder(used)("replace" if is_guess else "strict").decode(data, whole)
    except LookupError:
        raise TableError(f"{encoding!r} is not an encoding. Try 'utf-8', 'cp1252' or 'gbk'.") from None
    except UnicodeError as error:
        raise TableError(f"it is not valid {used} ({error}). Pass another encoding=.") from None
    if is_guess and (sample := re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", text)):
        notes.assume(f"Not UTF-8; read as {used}. If {sample[0]!r} looks wrong, pass encoding=.")
    return text.lstrip("\ufeff").rstrip("\x00\x1a")
