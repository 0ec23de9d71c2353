"""What a place to run code must offer. `local.py` and `modal.py` are the two."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import dayshift_guest
from agents.types import ToolError, Value

GUEST = Path(dayshift_guest.__file__).parent
WORKSPACE = "/workspace"
HOME = "/opt/dayshift"
GUEST_PACKAGE = "dayshift_guest"
"""The sandbox has `guest/` under this name, in HOME."""

ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PYTHONPATH": HOME,
    "PYTHONNOUSERSITE": "1",
    # A script that runs again after a pause must go through a set in the same order.
    "PYTHONHASHSEED": "0",
    "MATPLOTLIBRC": f"{HOME}/{GUEST_PACKAGE}/matplotlibrc",
    "MPLCONFIGDIR": "/tmp/.matplotlib",
    "DAYSHIFT_FONTS": f"{HOME}/fonts",
    # The memory limit counts address space, which every arena and BLAS thread reserves.
    "MALLOC_ARENA_MAX": "2",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


class FileInfo(Value):
    size: int
    version: str
    """Changes when the file is rewritten."""


class SandboxLost(ToolError):
    """The sandbox ended or could not be reached. Another try may work."""


class Process(Protocol):
    """A running kernel."""

    async def read(self) -> bytes:
        """The next piece of its stdout, or nothing once it has ended."""

    async def write(self, data: bytes) -> None:
        """Only one task may write. What is written to an ended process is dropped."""

    async def kill(self) -> str:
        """End it and all that it started, and return its last words."""


class Workspace(Protocol):
    """One thread's files, and a way to start kernels on them. Refusals are ToolErrors."""

    check_seconds: float
    """How often its size is worth checking."""

    async def spawn(self) -> Process: ...

    async def listing(self) -> dict[str, FileInfo]: ...

    async def read(self, path: str, limit: int) -> bytes: ...

    async def write(self, path: str, data: bytes | Path) -> None:
        """A Path is a file of the host's, which is copied a piece at a time."""

    async def install_skill(self, name: str, contents: Mapping[str, bytes]) -> None: ...

    async def overfull(self) -> bool: ...

    async def settle(self) -> list[str]:
        """After a cell: delete the newest files until the rest fit, save the rest, and name the deleted."""

    async def clear(self) -> None: ...

    async def close(self) -> None:
        """Release whatever costs money. The files stay."""


class Backend(Protocol):
    name: str
    rate: float
    """Micro-dollars for each second of a live sandbox."""

    async def check(self) -> None:
        """Raises SetupError when no code can run."""

    def workspace(self, key: str) -> Workspace: ...
