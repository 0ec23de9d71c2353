"""The known MCP servers and databases. Each is a YAML file in this folder, named as it is in the config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import yaml

from agents.types import Json, Value


class Preset(Value):
    about: str
    checked_against: list[str]
    """The pages from which the entry and its rules were taken."""
    credentials: dict[str, str]
    """Each variable that it needs, with what to set it to."""
    note: str
    section: Literal["mcpServers", "databases"] = "mcpServers"
    server: dict[str, Json]
    """Its entry in that section. Variables are written `${NAME:-}`, so the config loads without them."""
    tools: dict[str, dict[str, str]]
    """Its rules under `tools`."""

    def missing(self, environ: Mapping[str, str]) -> list[str]:
        return [
            f"In .env, set {name} to {what}."
            for name, what in self.credentials.items()
            if not environ.get(name)
        ]


def known() -> dict[str, Preset]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return {file.stem: Preset.model_validate(yaml.safe_load(file.read_bytes())) for file in files}
