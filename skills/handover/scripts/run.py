"""The report with no narrative."""

from pathlib import Path

from dayshift_guest.reports import load

load(Path(__file__).parents[1].name).main()
