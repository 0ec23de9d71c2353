"""The files that a new project starts with."""

import os
import secrets
from pathlib import Path

from agents.types import SetupError


def write(config: Path) -> dict[Path, bool]:
    """Write the config and the files beside it. Says of each whether it is new; the others are untouched."""
    here = Path(__file__).parent
    in_wheel = here / "schedules.yaml"
    sources = {
        config: here / "dayshift.yaml",
        config.with_name("schedules.yaml"): in_wheel
        if in_wheel.exists()
        else here.parents[2] / in_wheel.name,
        config.with_name(".env"): here / "env",
        config.with_name(".gitignore"): here / "gitignore",
    }
    runbooks = config.with_name("runbooks")
    if not os.path.lexists(runbooks):  # Or the example would come back once it was deleted.
        sources[runbooks / "hello.py"] = here / "runbooks" / "hello.py"
    contents = {path: source.read_bytes() for path, source in sources.items()}
    contents[config.with_name(".env")] += f"DAYSHIFT_SECRET_KEY={secrets.token_hex(32)}\n".encode()
    return {path: _create(path, content) for path, content in contents.items()}


def _create(path: Path, content: bytes) -> bool:
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600 if path.name == ".env" else 0o666, exist_ok=False)
        path.write_bytes(content)
    except OSError as error:
        raise SetupError(
            f"Cannot create {path} ({error.strerror}). Use a folder that you can write to."
        ) from None
    return True
