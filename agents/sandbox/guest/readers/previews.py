"""What the model sees of a document or an archive."""

import re
import zipfile
from pathlib import Path

from .. import kinds
from ..text import clipped, counted
from . import MAX_UNPACKED_BYTES, read_document

START = 700
QUICK_BYTES = 5_000_000
MANY_PAGES = 100


def describe_document(path: Path, kind: str) -> str:
    how, pages = "read it with read_document", None
    if kind == kinds.PDF:
        from .pdf import count_pages

        count = count_pages(path)
        pages = [1, 2][:count]  # The first may be a cover.
        kind += f" of {counted(count, 'page')}"
        if count > MANY_PAGES:
            how += "(path, pages=range(1, 101)), a part at a time"
    elif _markup_bytes(path) > QUICK_BYTES and not kinds.archive_problem(path, MAX_UNPACKED_BYTES):
        return f"{kind}, too long to preview; {how}."
    start = re.sub(r"\n+", "\n", read_document(path, pages)[: 2 * START])
    return f"{kind}; {how}. It starts:\n{clipped(start, START)}"


def describe_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not (member.is_dir() or re.search(r"^__MACOSX/|(^|/)\.DS_Store$", member.filename))
        ]
    problem = kinds.archive_problem(path, 1 << 62)
    advice = f". Do not unpack it: {problem}" if problem else "; unpack what you need with zipfile."
    lines = [f"{kinds.ZIP} of {counted(len(members), 'file')}{advice}"]
    for index, member in enumerate(members):
        if sum(map(len, lines)) > 850:
            return "\n".join([*lines, f"and {len(members) - index:,} more"])
        lines.append(f"{clipped(member.filename, 120)} ({member.file_size:,} bytes)")
    return "\n".join(lines)


def _markup_bytes(path: Path) -> int:
    if kinds.kind_of(path) == kinds.TEXT:
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist() if member.filename.endswith(".xml"))
