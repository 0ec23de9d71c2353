"""What a jail uses, all its processes together, as the host reads it from the jail's own /proc."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agents.sandbox.jail import SCRATCH
from dayshift_guest.files import BEYOND_MEASURE

BYTES_A_FILE = 1024
"""What Linux keeps in memory for each file in a tmpfs, even an empty one."""
GONE = (FileNotFoundError, ProcessLookupError)
Threads = dict[str, list[str]]
"""The ids of each process's threads."""


@dataclass(frozen=True)
class Usage:
    first_pid: int
    """The host's id for the jail's process 1."""

    def threads(self) -> Threads:
        found = {}
        for pid in ids_in(self._proc):
            if ids := ids_in(f"{self._proc}/{pid}/task"):
                found[pid] = ids
        return found

    def busy(self, threads: Threads) -> int:
        """How many threads run, or wait for a core."""
        return sum(state_of(folder)[:1] == ["R"] for pid in threads for folder in self._folders(pid, threads))

    def activity(self) -> dict[str, list[bytes]] | None:
        """Stays the same for as long as no thread runs. None while one does, or if the system cannot tell."""
        threads, switches = self.threads(), {}
        for pid in threads:
            for folder in self._folders(pid, threads):
                status = _read(f"{folder}/status")
                switches[folder] = re.findall(rb"ctxt_switches:\s+(\d+)", status)
                # gVisor shows every count as 0, which a thread that sleeps cannot have.
                if b"\nState:\tS" not in status or not any(map(int, switches[folder])):
                    return None
        return switches or None

    def memory_exceeds(self, limit: int, threads: Threads) -> bool:
        """Libraries' code is left out, since Linux can drop it. The files in /tmp and /dev/shm count."""
        living = dict(self._living(threads))
        scratch = sum(_tmpfs_bytes(f"/proc/{self.first_pid}/root{folder}") for folder in SCRATCH)
        statuses = b"".join(living.values())
        tables = _total(statuses, "VmPTE")
        if scratch + tables + _total(statuses, "RssAnon", "RssShmem", "VmSwap") <= limit:
            return False
        # That counted a page once for each process that shares it. These figures do not, but are slower.
        shares = b"".join(_read(f"{folder}/smaps_rollup") for folder in living)
        shared = max(scratch, _total(shares, "Pss_Shmem"))  # A mapped file of /dev/shm is in both.
        return shared + tables + _total(shares, "Pss_Anon", "SwapPss") > limit

    def deleted_bytes(self, device: int) -> int:
        """Of the files on that disk which have no name, and keep their room because they are open."""
        sizes = {}
        for folder, _ in self._living(self.threads()):
            # Only root sees the open files of a program that may be run but not read.
            if not os.access(f"{folder}/fd", os.R_OK) and _has_memory(_read(f"{folder}/status")):
                return BEYOND_MEASURE
            for number in ids_in(f"{folder}/fd"):
                with contextlib.suppress(OSError):
                    status = Path(folder, "fd", number).stat()
                    if status.st_nlink == 0 and status.st_dev == device:
                        sizes[status.st_ino] = status.st_size
        return sum(sizes.values())

    @property
    def _proc(self) -> str:
        return f"/proc/{self.first_pid}/root/proc"

    def _folders(self, pid: str, threads: Threads) -> Iterator[str]:
        return (f"{self._proc}/{pid}/task/{thread}" for thread in threads[pid])

    def _living(self, threads: Threads) -> Iterator[tuple[str, bytes]]:
        """A folder and a status for each process. Its first thread may have ended, and then shows nothing."""
        for pid in threads:
            for folder in self._folders(pid, threads):
                status = _read(f"{folder}/status")
                if _has_memory(status):
                    yield folder, status
                    break


def ids_in(folder: str) -> list[str]:
    # A process that is ending refuses access.
    with contextlib.suppress(*GONE, PermissionError):
        return [name for name in os.listdir(folder) if name.isdigit()]  # noqa: PTH208 (names are quicker)
    return []


def state_of(folder: str) -> list[str]:
    """A process's or a thread's state, its parent's id, and more. Nothing if it is gone."""
    return _read(f"{folder}/stat").rpartition(b")")[2].decode().split()


def _has_memory(status: bytes) -> bool:
    return b"\nRssAnon:" in status


def _read(file: str) -> bytes:
    with contextlib.suppress(*GONE, PermissionError), io.FileIO(file) as opened:
        return opened.readall()
    return b""


def _total(figures: bytes, *names: str) -> int:
    """The bytes on all lines with one of these names."""
    line = rf"^(?:{'|'.join(names)}):\s+(\d+) kB$".encode()
    return 1024 * sum(map(int, re.findall(line, figures, re.MULTILINE)))


def _tmpfs_bytes(folder: str) -> int:
    with contextlib.suppress(*GONE, PermissionError):
        use = os.statvfs(folder)
        return (use.f_blocks - use.f_bfree) * use.f_frsize + (use.f_files - use.f_ffree) * BYTES_A_FILE
    return 0
