"""Works on a workspace's files without following a link, since a cell may have made it.

The host calls this itself for the local jail. On Modal, `remote_files.py` runs it in the sandbox.
"""

import contextlib
import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
MAX_DEPTH = 40
BLOCK = 4096


class Refused(Exception):
    """The message is a plain sentence."""


def listing(root: Path) -> dict[str, tuple[int, str]]:
    """The size and version of each regular file under inputs/ and outputs/."""
    return {
        path: (status.st_size, f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}")
        for path, status in sorted(_walk(root))
        if stat.S_ISREG(status.st_mode) and path.startswith(("inputs/", "outputs/")) and _is_text(path)
    }


def read(root: Path, path: str, limit: int) -> bytes:
    try:
        with _parent(root, path) as (folder, name):
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except FileNotFoundError:
        raise Refused(f"There is no file {path}.") from None
    except OSError as error:
        linked = error.errno in (errno.ELOOP, errno.ENOTDIR)
        reason = "links are not followed" if linked else error.strerror
        raise Refused(f"{path} cannot be read: {reason}.") from None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Refused(f"{path} is not a regular file.")
        if status.st_size > limit:
            raise Refused(f"{path} is {_size(status.st_size)}, and the limit is {_size(limit)}.")
        with os.fdopen(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)
    finally:
        os.close(descriptor)


def write(root: Path, path: str, data: bytes, room: int) -> None:
    """Replace the file in one step. One that already holds `data` keeps its version."""
    with contextlib.suppress(Refused):
        if read(root, path, len(data)) == data:
            return
    if used(root) + len(data) > room:
        raise Refused(f"{path} does not fit in the {_size(room)} that a thread's files may take.")
    with _parent(root, path, create=True) as (folder, name):
        draft = f".{uuid.uuid4().hex}"
        with os.fdopen(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb"
        ) as file:
            file.write(data)
        shutil.rmtree(name, ignore_errors=True, dir_fd=folder)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)


def install_skill(root: Path, name: str, contents: Mapping[str, bytes]) -> None:
    folder = root / "skills" / name
    present = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    if {path: file.read_bytes() for path, file in present.items()} == contents:
        return  # another kernel may be reading it
    remove(folder)
    for path, data in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
        (folder / path).chmod(0o555)


def used(root: Path) -> int:
    return sum(max(status.st_size, BLOCK) for _, status in _walk(root))


def trim(root: Path, room: int) -> list[str]:
    """Delete the newest files until the rest fit, and return their names."""
    excess, deleted = used(root) - room, []
    for path, status in sorted(_walk(root), key=lambda entry: -entry[1].st_ctime_ns) if excess > 0 else []:
        with contextlib.suppress(OSError), _parent(root, path) as (folder, name):
            (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(name, dir_fd=folder)
            deleted.append(path.encode(errors="replace").decode())
            excess -= max(status.st_size, BLOCK)
        if excess <= 0:
            break
    return deleted


def remove(path: Path) -> None:
    """Delete a tree that no cell is using, however deep, whatever permissions were left on it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    pending = list(path.iterdir())
    while pending:
        entry = pending.pop()
        if entry.is_symlink() or not entry.is_dir():
            entry.unlink()
            continue
        entry.chmod(0o700)
        for child in list(entry.iterdir()):
            if not child.is_symlink() and child.is_dir():
                child.chmod(0o700)
            # Moving everything up to the top keeps paths short.
            pending.append(child.rename(path / uuid.uuid4().hex))
        entry.rmdir()
    path.rmdir()


@contextlib.contextmanager
def _parent(root: Path, path: str, create: bool = False) -> Iterator[tuple[int, str]]:
    parts = PurePosixPath(path.removeprefix("/workspace/")).parts
    if not parts or parts[0].startswith("/") or ".." in parts or "\0" in path:
        raise Refused(f"{path} is not in the workspace. Use a path such as outputs/chart.png.")
    with contextlib.ExitStack() as opened:
        folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, folder)
        for part in parts[:-1]:
            if create:
                with contextlib.suppress(OSError):  # only a link or a file in the way can be unlinked
                    os.unlink(part, dir_fd=folder)
                with contextlib.suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            folder = os.open(part, FOLDER, dir_fd=folder)
            opened.callback(os.close, folder)
        yield folder, parts[-1]


def _walk(
    name: Path | str, parent: int | None = None, prefix: str = ""
) -> Iterator[tuple[str, os.stat_result]]:
    """Everything but the skills. What vanishes or cannot be opened meanwhile is passed over."""
    try:
        folder = os.open(name, FOLDER if prefix else os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
    except OSError:
        return
    try:
        for child in os.listdir(folder):  # noqa: PTH208 (a descriptor, not a path)
            if prefix + child == "skills":
                continue
            try:
                status = os.stat(child, dir_fd=folder, follow_symlinks=False)
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode) and prefix.count("/") < MAX_DEPTH:
                yield from _walk(child, folder, f"{prefix}{child}/")
            yield prefix + child, status
    finally:
        os.close(folder)


def _is_text(path: str) -> bool:
    return path.encode(errors="replace").decode() == path


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MB".replace(".0 ", " ") if count >= 2**20 else f"{count:,} bytes"
