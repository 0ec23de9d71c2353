"""How a file's bytes become text."""

import codecs
import re

from ..text import encoding_of
from .reading import Notes, TableError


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
