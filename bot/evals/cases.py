"""The YAML file of cases."""

from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from agents.budget.settings import Dollars
from agents.toolbox.settings import Glob
from agents.types import Settings, SetupError
from bot.yaml_file import read_yaml

SAMPLE = Path(__file__).with_name("sample") / "cases.yaml"


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_text)]
Globs = Annotated[list[Glob], BeforeValidator(_as_list)]
Fact = Annotated[list[Words], Field(min_length=1), BeforeValidator(_as_list)]
"""Ways to say one thing, of which any will do."""


class Case(Settings):
    name: Words
    request: Words
    files: Annotated[list[Path], BeforeValidator(_as_list)] = Field(default_factory=list)
    """Attached to the request. Relative to the file of cases."""
    must_call: Globs = Field(default_factory=list)
    """Globs over `server.tool`. Each must match a read that succeeded or a write that was recorded."""
    must_not_call: Globs = Field(default_factory=list)
    """Globs that no call may match, even one that failed or was refused."""
    facts: list[Fact] = Field(default_factory=list)
    """Words or numbers that the answer must hold."""
    figures_traced: bool = False
    """Whether every figure of the answer must be traced to a result."""
    max_cost: Dollars | None = None
    """The case fails if it costs more. What ends a run is still `budgets.run`."""


class Cases(Settings):
    cases: list[Case] = Field(min_length=1)

    @field_validator("cases")
    @classmethod
    def _distinct(cls, cases: list[Case]) -> list[Case]:
        if twice := [name for name, uses in Counter(case.name for case in cases).items() if uses > 1]:
            raise ValueError(f"two cases are called {twice[0]}. Rename one")
        return cases


def read(path: Path, only: str = "*") -> list[Case]:
    """The cases whose names match the glob `only`. Raises SetupError."""
    everything = read_yaml(path, Cases).cases
    cases = [
        case.model_copy(update={"files": [(path.parent / file).resolve() for file in case.files]})
        for case in everything
        if case.name == only or fnmatchcase(case.name, only)
    ]
    if not cases:
        raise SetupError(f"No case matches {only}. {path} has {', '.join(case.name for case in everything)}.")
    for case in cases:
        if missing := [file for file in case.files if not file.is_file()]:
            raise SetupError(
                f"{path}: {case.name}: there is no file {missing[0]}. Paths start from {path}'s folder."
            )
    return cases
