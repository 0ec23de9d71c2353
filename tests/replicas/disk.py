"""A small disk that really fills up: a tmpfs in a user and mount namespace, which needs no root."""

import errno
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Disk:
    folder: Path
    holder: int
    """A process in the namespace."""

    def enter(self, cwd):
        """Goes before a command that is to see the disk."""
        return ["nsenter", f"--target={self.holder}", "--user", "--mount", "--preserve-credentials", "--",
                "env", f"--chdir={cwd}"]  # fmt: skip

    @contextmanager
    def full(self):
        filler = Path(f"/proc/{self.holder}/root{self.folder}/filler")
        try:
            with filler.open("wb", buffering=0) as file, pytest.raises(OSError) as refusal:
                while True:
                    file.write(bytes(2**20))
            assert refusal.value.errno == errno.ENOSPC
            yield
        finally:
            filler.unlink()


@contextmanager
def small_disk(folder, megabytes=64):
    if not (shutil.which("bwrap") and shutil.which("nsenter")):
        pytest.skip("needs bubblewrap and nsenter")
    folder.mkdir()
    mount = ["--dev-bind", "/", "/", "--size", str(megabytes * 2**20), "--tmpfs", folder]
    command = ["bwrap", "--unshare-user", *mount, "sh", "-c", "echo $$; read -r _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        yield Disk(folder, int(holder.stdout.readline()))
