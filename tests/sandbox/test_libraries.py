"""One list of libraries serves the jail, the Modal image and the prompt."""

import importlib.metadata
import re
import tomllib
from pathlib import Path

from agents.sandbox import libraries

NAMES = [*libraries.OFFERED, *libraries.SUPPORTING]


def test_every_library_is_installed_with_dayshift():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert set(NAMES) <= {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}


async def test_a_cell_has_every_library_and_a_new_kernel_has_loaded_none(session):
    loaded = await session.output("import sys; print(*sys.modules)")
    assert not {"scipy", "statsmodels", "sklearn", "duckdb", "pdfplumber", "docx"} & set(loaded.split())
    found = await session.output(f"from importlib.metadata import version; print(*map(version, {NAMES}))")
    assert found.split() == [importlib.metadata.version(name) for name in NAMES]
