"""The libraries that a cell can count on. Each is a dependency of Dayshift, which is how the jail has it."""

import importlib.metadata

OFFERED = (
    *("pandas", "numpy", "matplotlib", "scipy", "statsmodels", "scikit-learn", "duckdb", "tabulate"),
    *("openpyxl", "xlsxwriter", "python-docx", "python-pptx", "reportlab", "pdfplumber"),
)
"""Named to the model."""
SUPPORTING = (
    *("chardet", "formualizer", "jinja2", "lxml", "markdown-it-py", "pillow", "pypdfium2"),
    *("python-calamine", "rich", "time-machine", "tinycss2", "tzdata", "xlrd"),
)
"""What the readers, the reports and the bundled skills import besides."""


def pinned() -> list[str]:
    """The versions on this machine, so that code behaves alike on both back ends."""
    return [f"{name}=={importlib.metadata.version(name)}" for name in (*OFFERED, *SUPPORTING)]
