"""The font that gives charts and PDFs Chinese, Japanese and Korean."""

import os
from pathlib import Path

PACKAGE = "fonts-wqy-microhei"
"""Debian's name. Noto CJK serves charts too, but reportlab cannot put it in a PDF."""
FOLDERS = (Path("/usr/share/fonts"), Path("/usr/local/share/fonts"))
"""Those that the jail sees."""


def installed() -> list[str]:
    return sorted(
        f"{folder}/{name}" for top in FOLDERS for folder, _, names in os.walk(top) for name in names
    )


def has_east_asian() -> bool:
    return any("wqy-microhei." in path for path in installed())
