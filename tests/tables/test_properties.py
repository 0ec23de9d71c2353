import csv
import datetime
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dayshift_guest.tables import TableError, preview, read_table

seeded = settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
records = st.lists(
    st.tuples(
        st.sampled_from(["Oslo", "NA", "São Paulo", 'a "b"', "x; y, z", "two\nlines"]),
        st.dates(datetime.date(1990, 1, 1), datetime.date(2060, 1, 1)),
        st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    ),
    min_size=1,
    max_size=8,
)
NAMES = ["city", "day", "amount"]


def written(rows, sep, end="\n"):
    file = io.StringIO()
    csv.writer(file, delimiter=sep, lineterminator=end).writerows(rows)
    return file.getvalue()


@pytest.mark.slow
@seeded
@given(
    records=records,
    sep=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    titles=st.sampled_from([[], [["Sales"]], [["Sales", "", ""], []], [["Made by:", "Ann"], []]]),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
)
def test_any_way_of_saving_gives_the_same_figures_or_a_doubt(
    save, records, sep, end, encoding, titles, marks, money, dates
):
    rows = [
        [city, day.strftime(dates), money.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))]
        for city, day, amount in records
    ]
    path = save(written([*titles, NAMES, *rows], sep, end), encoding=encoding)
    frame = read_table(path)
    if any("no row settles" in note for note in frame.attrs["notes"]):
        frame = read_table(path, dayfirst=dates.startswith("%d"))
    assert list(frame) == NAMES
    assert list(zip(frame["city"], frame["day"].dt.date, frame["amount"], strict=True)) == records


@pytest.mark.slow
@seeded
@given(
    st.lists(st.integers(0, 99_999), min_size=1, max_size=4),
    st.sampled_from(["{:,}", "{:.3f}"]),
    st.booleans(),
)
def test_a_number_is_never_misread_in_silence(save, integers, form, swapped):
    numbers = integers if form == "{:,}" else [integer / 1000 for integer in integers]
    marks = str.maketrans(",.", ".," if swapped else ",.")
    path = save(written([["k", "n"], *(["k", form.format(n).translate(marks)] for n in numbers)], "\t"))
    frame = read_table(path)
    assert frame["n"].tolist() == numbers or "decimal=" in frame.attrs["notes"][0]
    assert read_table(path, decimal="," if swapped else ".")["n"].tolist() == numbers


PIECES = [
    *',,,;\t\n\n\n\r" .-%($e\0é',
    "1",
    "007",
    "1.234",
    "Total",
    "NA",
    "1/2/2024",
    "2024-01-01",
    " 9:00",
    "date",
    "id",
]


@seeded
@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_file_gives_a_table_or_a_clear_error_and_a_short_preview(save, content):
    path = save(content)
    assert 0 < len(preview(path)) <= 1200
    try:
        frame = read_table(path)
    except TableError as error:
        assert str(error).startswith("Cannot read table.csv: ")
    else:
        assert frame.columns.is_unique
