"""Which encoding bytes are in, and how a line is shortened. The host imports these too."""

import codecs

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "cp1253"),
    *("cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5"),
)
"""With every encoding to choose from, the detector misreads more short files."""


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

    return chardet.detect(data[start:], include_encodings=ENCODINGS, compat_names=False)["encoding"]


def clipped(value: object, length: int = 40) -> str:
    text = str(value)
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def clip(text: str, limit: int) -> str:
    """As one line."""
    return clipped(" ".join(text.split()), limit)
