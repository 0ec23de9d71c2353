"""Tells the model why a cell failed: the line, a short traceback and the variables in play."""

import errno
import inspect
import linecache
import re
import reprlib
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

from .environment import MAX_PROCESSES

MAX_FRAMES = 5
MAX_VARIABLES = 8
OUT_OF_MEMORY = "Memory ran out. Work in chunks, read fewer columns, or `del` large variables."
OUT_OF_DISK = "The disk limit was reached. Write less, or delete files that are no longer needed."
TOO_MANY = f"At most {MAX_PROCESSES} processes and threads run at once, as memory allows. Use a few workers."
NO_NETWORK = "The sandbox has no network. Use a tool to reach anything outside it."


def describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and (error.filename or "").startswith("<cell"):
        return f"Line {error.lineno}: {(error.text or '').strip()[:200]}\n{type(error).__name__}: {error.msg}"
    frames = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_authored(frame)]
    places = list(dict.fromkeys(_place(frame, line) for frame, line in frames))
    if len(places) > MAX_FRAMES:
        places[1 : 1 - MAX_FRAMES] = ["..."]
    lines = [*places, _headline(error)]
    if cause := error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__:
        lines += [f"Caused by {_headline(cause)}"] if str(cause) not in str(error) else []
    if advice := _advice(error):
        lines.append(advice)
    if frames and (variables := _variables(*frames[-1])):
        lines += ["Variables:", *variables]
    return "\n".join(lines)


def cell_line(error: BaseException) -> int | None:
    """The line of the cell's own statement that failed."""
    if isinstance(error, SyntaxError) and (error.filename or "").startswith("<cell"):
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename.startswith("<cell")), None)


def fingerprint(error: BaseException) -> str:
    """The same for failures that differ only in numbers, such as a line or an id."""
    message = re.sub(r"0x[0-9a-f]+|\d+", "#", _headline(error).splitlines()[0].partition(" (<cell")[0])
    return message[:120]


def _headline(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[0] if not isinstance(error, SyntaxError) else ""
    message = text.partition(": ")[2].strip() if text else str(error)
    if len(message) > 1500:
        message = f"{message[:1000]} [...] {message[-500:]}"
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _advice(error: BaseException) -> str | None:
    number = getattr(getattr(error, "reason", error), "errno", None)
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return OUT_OF_MEMORY
    if number in (errno.EFBIG, errno.ENOSPC):
        return OUT_OF_DISK
    if "can't start new thread" in _headline(error) or (number == errno.EAGAIN and _was_forking(error)):
        return TOO_MANY
    if number == errno.ENETUNREACH or "name resolution" in _headline(error):
        return NO_NETWORK
    if isinstance(error, ModuleNotFoundError):
        return "Packages cannot be installed here. Use those that your instructions list as installed."
    return None


def _was_forking(error: BaseException) -> bool:
    innermost = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1:]
    return any("fork" in name for frame in innermost for name in frame.f_code.co_names)


def is_authored(frame: FrameType) -> bool:
    """Whether the frame is from a cell or a script in the workspace, and not from a library."""
    name = frame.f_code.co_filename
    return name.startswith(("<cell", "skills/", "/workspace/", "inputs/", "outputs/"))


def _source(frame: FrameType, first: int, last: int) -> str:
    lines = linecache.getlines(frame.f_code.co_filename)
    return " ".join(line.strip() for line in lines[first - 1 : last])


def _place(frame: FrameType, line: int) -> str:
    file, function = frame.f_code.co_filename, frame.f_code.co_name
    where = f"Line {line}" if file.startswith("<cell") else f"{Path(file).name}, line {line}"
    inside = "" if function.startswith("<") else f", in {function}"
    return f"{where}{inside}: {_source(frame, line, line)[:200]}"


def _variables(frame: FrameType, line: int) -> list[str]:
    scope = {**frame.f_globals, **frame.f_locals}
    last = list(frame.f_code.co_positions())[frame.f_lasti // 2][1] or line
    source = _source(frame, line, max(line, min(last, line + 5)))
    names = [name for name in dict.fromkeys(re.findall(r"(?<![.\w])[^\W\d]\w*", source)) if name in scope]
    values = [name for name in names if not _is_code(scope[name])]
    return [f"  {name} = {_summary(scope[name])}" for name in values[:MAX_VARIABLES]]


def _is_code(value: object) -> bool:
    return inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)


def _summary(value: Any) -> str:
    """Shape before content: the model needs keys and columns, and must not be handed the data."""
    kind = type(value).__name__
    brief = reprlib.Repr()
    brief.maxlevel, brief.maxlist, brief.maxdict, brief.maxstring, brief.maxother = 2, 3, 12, 60, 60
    try:
        if kind == "DataFrame":
            columns = ", ".join(f"{name!r}: {dtype}" for name, dtype in value.dtypes.items())
            return f"DataFrame of {len(value):,} rows, columns {{{columns}}}"[:700]
        if kind in ("Series", "ndarray"):
            return f"{kind} of shape {value.shape}, {value.dtype}"
        if isinstance(value, list | tuple | set | dict):
            return f"{kind} of {len(value):,}: {brief.repr(value)}"[:400]
        return brief.repr(value)
    except Exception:  # the cell's own classes can raise anything
        return f"a {kind}"
