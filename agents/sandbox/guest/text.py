"""Which encoding bytes are in, and how a line is shortened. The host imports these too."""

import codecs
import re

WESTERN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
OTHERS = ("gb18030", "cp932", "cp949", "big5", "cp1251", "cp1253", "cp1255", "cp1256", "cp874")


def encoding_of(data: bytes, *, whole: bool = True) -> str | None:
    """None if it is not text. `whole` is false for a start, which may stop in the middle of a character."""
    start = 0
    try:
        codecs.utf_8_decode(data, "strict", whole)
        if b"\0" not in data[:4]:
            return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    except UnicodeDecodeError as error:
        # The detector reads only so much, and a long file's first accent may come late.
        start = error.start // 4096 * 4096

    import chardet  # Here, since it takes 0.2 s to get ready and most text is UTF-8.

    sample = data[start : start + chardet.DEFAULT_MAX_BYTES]
    # It would take a lone € for Cyrillic. Other scripts come in runs.
    among = WESTERN + OTHERS if re.search(rb"[\x80-\xff]{3}", sample) else WESTERN
    return chardet.detect(sample, include_encodings=among, compat_names=False)["encoding"]


def clipped(value: object, length: int = 40) -> str:
    text = str(value)
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def clip(text: str, limit: int) -> str:
    """As one line."""
    return clipped(" ".join(text.split()), limit)
