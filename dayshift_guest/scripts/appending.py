"""Takes back what an earlier pass of a script appended to files, since this pass will append it again."""

import builtins
import io
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from .readings import replace


@contextmanager
def undone_and_noted(note: Path) -> Iterator[None]:
    """`note` is a file in the workspace, with the size that each file had before the script added to it."""
    sizes: dict[str, int] = {}
    with suppress(OSError, ValueError):
        sizes = json.loads(note.read_text())
    for path, size in sizes.items():
        with suppress(OSError):
            os.truncate(note.parent / path, min(size, (note.parent / path).stat().st_size))
    real_open = io.open

    def open(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        opened = real_open(file, mode, *args, **options)
        if "a" in mode and isinstance(file, str | os.PathLike):
            path = os.path.relpath(file, note.parent)
            if path not in sizes:
                sizes[path] = os.fstat(opened.fileno()).st_size
                note.write_text(json.dumps(sizes))
        return opened

    with ExitStack() as stack:
        replace(stack, builtins, "open", open)
        replace(stack, io, "open", open)
        yield
