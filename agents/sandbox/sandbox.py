"""A thread's files and its kernel, as a run uses them."""

import asyncio
import os
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import Literal

from agents.sandbox.backend import FileInfo, SandboxLost, Workspace
from agents.sandbox.cells import MAX_OUTPUT, CellResult, OnCall
from agents.sandbox.delivery import read_for_delivery
from agents.sandbox.kernel import Kernel
from agents.sandbox.settings import SandboxSettings
from agents.types import Json, Stub, ToolError
from agents.types.origins import RanCell

MAX_FILES = 500
MAX_FILE_BYTES = 100 << 20
MAX_FETCH_BYTES = 250 << 20


class Sandbox:
    def __init__(self, settings: SandboxSettings, workspace: Workspace, libraries: Sequence[str]) -> None:
        self.workspace, self.libraries = workspace, libraries
        self.settings = settings
        self.cells: list[RanCell] = []
        """The latest that its kernel has run."""
        self._kernel: Kernel | None = None
        self._turn, self._saving = asyncio.Lock(), asyncio.Lock()
        self._skills: dict[str, object] = {}
        self._namesakes: dict[str, str] = {}

    @property
    def is_fresh(self) -> bool:
        """Whether no variable of an earlier cell is there."""
        return not (self._kernel and self._kernel.alive and self._kernel.used)

    def start(self) -> None:
        """Start the kernel in the background. Errors surface at `run`."""
        self._live_kernel()

    def warm(self) -> None:
        """Start the kernel, and import pandas while no cell needs it."""
        self._live_kernel().warm()

    async def run(
        self,
        code: str,
        stubs: Sequence[Stub],
        call: OnCall,
        *,
        max_output: int = MAX_OUTPUT,
        is_hosts: bool = False,
        seconds: float | None = None,
        kind: Literal["run", "script", "look"] = "run",
        script: dict[str, Json] | None = None,
    ) -> CellResult:
        """Run one cell. Cancelling this ends the cell, and the kernel with it.

        The host's own code leaves a new kernel `fresh`, so that the model still hears of it. A `look` is
        the condition of a wait, and has a namespace of its own. `script` is what a script's pass is given.
        """
        async with self._turn:
            kernel = self._live_kernel()
            fresh, kernel.used = not kernel.used, kernel.used or not (is_hosts or kind == "look")
            result = await kernel.perform(
                kind, code, stubs, call, self.settings.seconds_for(seconds), max_output, script
            )
            return result.model_copy(update={"fresh": fresh, **await self._settle(result)})

    async def preview(self, path: str) -> str:
        """A short description of a file, made inside the sandbox."""
        async with self._turn:
            seconds = self.settings.timeout_seconds
            result = await self._live_kernel().perform("preview", path, [], no_tools, seconds, MAX_OUTPUT)
        shown = f"{path} could not be previewed: {result.error}" if result.error else result.output
        if earlier := self._namesakes.get(path):
            return f"Shared as {PurePosixPath(earlier).name}; {earlier} is an earlier file.\n{shown}"
        return shown

    async def put(self, files: Sequence[Path]) -> list[str]:
        """Copy files into inputs/, replacing none that is there.

        If any does not fit, the rest are copied and a ToolError names both.
        """
        paths: list[str] = []
        problems = []
        there = await self.listing() if files else {}
        wanted = [f"inputs/{_typeable(file.name)}" for file in files]
        for file, path in zip(files, wanted, strict=True):
            if file.stat().st_size > MAX_FILE_BYTES:
                problems.append(f"{path} was left out: it is over the limit of {MAX_FILE_BYTES >> 20} MB.")
                continue
            try:
                content = await asyncio.to_thread(file.read_bytes)
                name, passed = path, [*paths]
                # A numbered name is not taken from a file that came with it.
                reserved = [other for other in wanted if other.lower() != name.lower()]
                while await self._holds_other(path := _unused(name, passed + reserved), content, there):
                    passed.append(path)
                await self.workspace.write(path, content)
            except ToolError as error:
                problems.append(str(error))
            else:
                paths.append(path)
                if path != name:
                    self._namesakes[path] = name
        if problems:
            raise ToolError(" ".join(problems) + (f" These did arrive: {', '.join(paths)}" if paths else ""))
        return paths

    async def save(self, name: str, content: bytes) -> str:
        """Add a file to inputs/, replacing none that is there, and return its path."""
        wanted = f"inputs/{_typeable(name)}"
        passed: list[str] = []
        async with self._saving:
            there = await self.listing()
            while await self._holds_other(path := _unused(wanted, passed), content, there):
                passed.append(path)
            await self.workspace.write(path, content)
        return path

    async def copy_files_of(self, other: "Sandbox") -> None:
        """Those under inputs/ and outputs/, the smallest first, as far as the limits of `fetch` go."""
        total = 0
        for path, file in sorted((await other.listing()).items(), key=lambda each: each[1].size)[:MAX_FILES]:
            total += file.size
            if file.size > MAX_FILE_BYTES or total > MAX_FETCH_BYTES:
                break
            await self.workspace.write(path, await other.workspace.read(path, MAX_FILE_BYTES))

    async def room_for(self, path: str) -> int:
        """The most bytes that a file at `path` could have. Writing it also counts what is not listed."""
        others = sum(file.size for name, file in (await self.listing()).items() if name != path)
        return max((self.settings.disk_mb << 20) - others, 0)

    async def _holds_other(self, path: str, content: bytes, there: Mapping[str, FileInfo]) -> bool:
        if not (found := next((other for other in there if other.lower() == path.lower()), None)):
            return False
        return (
            there[found].size != len(content) or await self.workspace.read(found, MAX_FILE_BYTES) != content
        )

    async def mount_skills(self, folders: Mapping[str, Path]) -> None:
        """Make each folder readable at skills/<name>/, beside those that are there already."""
        for name, folder in folders.items():
            if name in ("", ".", "..") or "/" in name:
                raise ToolError(f"{name!r} cannot be the name of a skill's folder.")
            found = await asyncio.to_thread(_skill_files, folder)
            if self._skills.get(name) != found:
                contents = {path: await asyncio.to_thread((folder / path).read_bytes) for path in found}
                await self.workspace.install_skill(name, contents)
                self._skills[name] = found

    async def listing(self) -> dict[str, FileInfo]:
        """The regular files under inputs/ and outputs/."""
        return await self.workspace.listing()

    async def fetch(self, paths: Sequence[str], folder: Path) -> tuple[list[Path], list[str]]:
        """Copy files into `folder`. Returns the copies, and a sentence for whatever was left out."""
        names: list[str] = []
        problems, total = [], 0
        for index, path in enumerate(paths):
            if len(names) == MAX_FILES or total >= MAX_FETCH_BYTES:
                limit = f"{MAX_FILES} files or {MAX_FETCH_BYTES >> 20} MB"
                problems.append(f"{len(paths) - index:,} more left out: at most {limit} are sent at once.")
                break
            name = _unused(PurePosixPath(path).name, names)
            try:
                if path.startswith("outputs/"):
                    data = await read_for_delivery(self.workspace, path, MAX_FILE_BYTES)
                else:
                    data = await self.workspace.read(path, MAX_FILE_BYTES)
                folder.mkdir(parents=True, exist_ok=True)
                await asyncio.to_thread((folder / name).write_bytes, data)
            except ToolError as error:
                problems.append(str(error))
            except OSError as error:  # A full disk must not cost the answer too.
                problems.append(f"{path} could not be saved: {error.strerror}.")
            else:
                names.append(name)
                total += len(data)
        return [folder / name for name in names], problems

    async def end_kernel(self) -> None:
        if self._kernel:
            await self._kernel.end()

    async def clear(self) -> None:
        await self.end_kernel()
        self._skills.clear()
        await self.workspace.clear()

    def _live_kernel(self) -> Kernel:
        if self._kernel is None or not self._kernel.alive:
            self._kernel = Kernel(self.workspace)
        return self._kernel

    async def _settle(self, result: CellResult) -> dict[str, Json]:
        try:
            deleted = await self.workspace.settle()
        except SandboxLost:
            await self.end_kernel()
            error = "The sandbox ended before this cell's files were saved."
            return {"error": result.error or error, "failure": result.failure or "crash", "lost": True}
        if not deleted:
            return {}
        names = ", ".join(deleted[:10]) + (f" and {len(deleted) - 10:,} more" if len(deleted) > 10 else "")
        error = (
            f"The files passed the disk limit of {self.settings.disk_mb:,} MB, so the newest were "
            f"deleted: {names}. Write less, or delete files that are no longer needed."
        )
        return {"error": f"{result.error or ''}\n{error}".strip(), "failure": "disk"}


current_sandbox: ContextVar[Sandbox | None] = ContextVar("current_sandbox", default=None)
"""The sandbox that this run has leased, for a tool whose result is a file. Toolsets outlive runs."""


@contextmanager
def as_current(sandbox: Sandbox) -> Iterator[Sandbox]:
    # Not `reset`, which refuses when a lease ends in another task than it began in.
    previous = current_sandbox.get()
    current_sandbox.set(sandbox)
    try:
        yield sandbox
    finally:
        current_sandbox.set(previous)


async def no_tools(tool: str, arguments: dict[str, Json]) -> Json:
    raise ToolError("No tool can be called here.")


def _typeable(name: str) -> str:
    """A name that the model can copy into code. macOS saves accents apart, and odd spaces."""
    return "".join(c if c.isprintable() and c != '"' else "_" for c in unicodedata.normalize("NFC", name))


def _unused(name: str, taken: Collection[str]) -> str:
    """`name`, numbered if need be. Case is ignored, as some file systems do."""
    path, lowered = PurePosixPath(name), {other.lower() for other in taken}
    options = (str(path.with_stem(f"{path.stem}-{number}")) for number in range(2, len(taken) + 3))
    return next(option for option in (name, *options) if option.lower() not in lowered)


def _skill_files(folder: Path) -> dict[str, tuple[int, int]]:
    """Each file's size and age. Hidden files and links out of the folder could hold secrets."""
    found, home = {}, folder.resolve()
    for parent, folders, names in os.walk(home):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            if file.is_file() and file.resolve().is_relative_to(home):
                found[file.relative_to(home).as_posix()] = (file.stat().st_size, file.stat().st_ctime_ns)
    return found
