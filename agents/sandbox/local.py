"""Kernels on this machine, each in a bubblewrap jail."""

import asyncio
import contextlib
import hashlib
import importlib.util
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from agents.sandbox import fonts, jail
from agents.sandbox.backend import ENVIRONMENT, GUEST, GUEST_PACKAGE, WORKSPACE, FileInfo
from agents.sandbox.overseer import Overseer
from agents.sandbox.settings import SandboxSettings
from agents.types import SetupError, ToolError
from dayshift_guest import files

T = TypeVar("T")


class LocalBackend:
    rate = 0.0

    def __init__(self, settings: SandboxSettings, root: Path, problem: str | None, unconfined: bool) -> None:
        self.name = "unconfined" if problem and unconfined else "local"
        self.settings, self.root = settings, root.resolve()
        self._problem = None if unconfined else problem
        self._preparing = asyncio.Lock()

    async def check(self) -> None:
        if self._problem:
            raise SetupError(self._problem)

    def workspace(self, key: str) -> "LocalWorkspace":
        return LocalWorkspace(self, self.root / key)

    async def font_cache(self) -> Path:
        """A folder with matplotlib's font cache, built again when a library or a font changes.

        Building it also compiles the libraries' bytecode, which a read-only jail cannot keep.
        """
        origins = [
            spec.origin for name in ("matplotlib", "pandas") if (spec := importlib.util.find_spec(name))
        ]
        versions = [(origin, Path(origin).stat().st_ctime_ns) for origin in origins if origin]
        stamp = repr([versions, fonts.installed()])
        name = f"fonts-{hashlib.sha256(stamp.encode()).hexdigest()[:12]}"
        try:
            folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dayshift" / name
            folder.mkdir(parents=True, exist_ok=True)
        except (OSError, RuntimeError):  # a service often has no home to write to
            folder = self.root / name
            folder.mkdir(parents=True, exist_ok=True)
        async with self._preparing:
            if not any(folder.glob("fontlist-*.json")):
                builder = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-c", "import pandas, openpyxl, jinja2, matplotlib.pyplot"),
                    env={"HOME": str(folder), "MPLCONFIGDIR": str(folder), "PATH": os.defpath},
                    stdin=DEVNULL,
                    stderr=DEVNULL,
                )
                await builder.wait()
        return folder


class LocalWorkspace:
    check_seconds = 0.5

    def __init__(self, backend: LocalBackend, folder: Path) -> None:
        self._backend, self._folder = backend, folder
        self._room = backend.settings.disk_mb << 20
        self._installing = asyncio.Lock()
        self._jails: WeakSet[JailedProcess] = WeakSet()
        self._device = 0
        self._measured_at: list[object] = []
        """The jails' activity when the files were last found to fit."""

    async def spawn(self) -> "LocalProcess":
        await self._backend.check()
        cache, skills = await self._backend.font_cache(), self._folder / "skills"
        self._create()
        limits = [str(self._backend.settings.memory_mb), str(self._backend.settings.disk_mb)]
        if self._backend.name == "unconfined":
            return LocalProcess(await _started(self._start_unconfined(limits, cache)))
        mounts = [
            *("--bind", str(self._folder), WORKSPACE, "--chdir", WORKSPACE),
            *("--ro-bind", str(skills), f"{WORKSPACE}/skills"),
            *("--ro-bind", str(cache), ENVIRONMENT["DAYSHIFT_FONTS"]),
        ]
        private = [Path.cwd(), self._backend.root.parent]
        line = jail.command(["-m", GUEST_PACKAGE, *limits], mounts, private)
        process = JailedProcess(await _started(jail.start(line)), self._backend.settings.memory_mb)
        self._jails.add(process)
        return process

    async def _start_unconfined(self, limits: list[str], font_cache: Path) -> asyncio.subprocess.Process:
        environment = ENVIRONMENT | {
            "PATH": os.defpath,
            "PYTHONPATH": str(GUEST.parent),
            "MATPLOTLIBRC": str(GUEST / "matplotlibrc"),
            "MPLCONFIGDIR": str(self._folder / ".matplotlib"),
            "DAYSHIFT_FONTS": str(font_cache),
        }
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", GUEST_PACKAGE, *limits),
            env=environment,
            cwd=self._folder,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )

    async def listing(self) -> dict[str, FileInfo]:
        found = await _in_thread(files.listing, self._folder)
        return {path: FileInfo(size=size, version=version) for path, (size, version) in found.items()}

    async def read(self, path: str, limit: int) -> bytes:
        return await _in_thread(files.read, self._folder, path, limit)

    async def write(self, path: str, data: bytes | Path) -> None:
        self._create()
        await _in_thread(files.write, self._folder, path, data, self._room)

    async def install_skill(self, name: str, contents: Mapping[str, bytes]) -> None:
        self._create()
        async with self._installing:
            await _in_thread(files.install_skill, self._folder, name, contents)

    async def overfull(self) -> bool:
        return await _in_thread(self._is_overfull, [each for each in self._jails if not each.is_killed])

    def _is_overfull(self, jails: list["JailedProcess"]) -> bool:
        """Many files take long to measure, and they cannot have grown unless something in a jail has run."""
        activity = [each.activity() for each in jails]
        if jails and all(activity) and activity == self._measured_at:
            return False
        used = files.used(self._folder) + sum(each.deleted_bytes(self._device) for each in jails)
        self._measured_at = [] if used > self._room else activity
        return used > self._room

    async def settle(self) -> list[str]:
        return await _in_thread(files.trim, self._folder, self._room)

    async def clear(self) -> None:
        await _in_thread(files.remove, self._folder)

    async def close(self) -> None:
        pass

    def _create(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.chmod(0o700)
        # A cell can open its own folder to the machine's other users, but cannot reach this one.
        self._folder.parent.chmod(0o700)
        # Every jail has this as a mount point, so no cell can swap it for a link.
        (self._folder / "skills").mkdir(exist_ok=True)
        self._device = self._folder.stat().st_dev


class LocalProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr

    async def read(self) -> bytes:
        return await self._stdout.read(1 << 20)

    async def write(self, data: bytes) -> None:
        with contextlib.suppress(ConnectionError):
            self._stdin.write(data)
            await self._stdin.drain()

    async def kill(self) -> str:
        self._signal()
        self._stdin.close()
        words = b""
        # The pipes close when the last process in the jail is gone.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(10):
                while await self._stdout.read(1 << 20):
                    pass
                words = await self._stderr.read()
                await self._process.wait()
        return words.decode(errors="replace")

    def _signal(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)


class JailedProcess(LocalProcess):
    def __init__(self, process: asyncio.subprocess.Process, memory_mb: int) -> None:
        super().__init__(process)
        self._memory_mb = memory_mb
        self._overseer: Overseer | None = None
        self.is_killed = False

    async def read(self) -> bytes:
        piece = await super().read()
        if piece and self._overseer is None:  # The kernel says that it is ready.
            try:
                self._overseer = Overseer(self._process.pid, self._memory_mb, self._signal)
            except ProcessLookupError:
                return b""
        return piece

    async def kill(self) -> str:
        overseer, self._overseer, self.is_killed = self._overseer, None, True
        if overseer is None:
            return await super().kill()
        overseer.stop()
        words = await super().kill()
        return overseer.verdict or words

    def activity(self) -> object:
        overseer = self._overseer
        return overseer.usage.activity() if overseer else None

    def deleted_bytes(self, device: int) -> int:
        overseer = self._overseer
        return overseer.usage.deleted_bytes(device) if overseer else 0


async def _started(start: Awaitable[asyncio.subprocess.Process]) -> asyncio.subprocess.Process:
    """If this is cancelled, the process's whole group is ended.

    asyncio would kill only its first process, and then wait for ever for a child that has the pipes.
    """
    starting = asyncio.ensure_future(start)
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with contextlib.suppress(OSError):
            await LocalProcess(await starting).kill()
        raise


async def _in_thread(function: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.to_thread(function, *arguments)
    except files.Refused as refusal:
        raise ToolError(str(refusal)) from None
