"""The documents skill, run in the jail. What it saves is read back with other readers."""

import io
from datetime import timedelta

import docx
import openpyxl
import pdfplumber
import pptx
import pytest
import pytest_asyncio

from agents.sandbox import fonts

pytestmark = pytest.mark.asyncio(loop_scope="module")
KINDS = ["pptx", "docx", "pdf", "xlsx"]
PAGED = KINDS[:3]


@pytest_asyncio.fixture(loop_scope="module")
async def office(host):
    await host.load("documents")
    await host.cell(
        "import pandas as pd; from dayshift_guest.reports import load; documents = load('documents')"
    )
    return host


async def opened(host, name):
    return io.BytesIO(await host.sandbox.workspace.read(f"outputs/{name}", 10 << 20))


async def text_of(host, name):
    file = await opened(host, name)
    match name.rpartition(".")[2]:
        case "pptx":
            texts = [
                t.text or "" for slide in pptx.Presentation(file).slides for t in slide.element.iter("{*}t")
            ]
        case "docx":
            texts = [p.text for p in docx.Document(file).element.xpath("//w:p")]
        case "pdf":
            texts = [page.extract_text() for page in pdfplumber.open(file).pages]
        case "xlsx":
            book = openpyxl.load_workbook(file, data_only=True)
            texts = [str(v) for sheet in book for row in sheet.values for v in row if v is not None]
    return " ".join(" ".join(texts).split())


@pytest.mark.parametrize("kind", KINDS)
async def test_the_example_in_the_instructions_makes_each_kind(host, kind):
    [example] = await host.snippets("documents")
    said = await host.cell(example.replace("Sales.pptx", f"Sales.{kind}"))
    assert said.startswith(f"Saved outputs/Sales.{kind}: ") and await host.outputs() == [f"Sales.{kind}"]
    text = await text_of(host, f"Sales.{kind}")
    assert "Sales review" in text and "North leads on revenue" in text and "It brought in $61,200" in text
    assert ("Total 109500" if kind == "xlsx" else "South $48,300 27.0% Total $109,500") in text


@pytest.mark.parametrize("kind", KINDS)
async def test_outside_text_stays_text(office, kind):
    texts = ["=1+1", "{=A1}", "<b>x</i> &amp; <img src='a'/>", "<r><t>x</t></r>", "*a* [b](c) `d`", "1. #N/A"]
    await office.cell(f"""
texts = {texts!r} + ["be\\x00l\\x07l\\ud800"]
table = pd.DataFrame({{"=head": texts}})
documents.save("a.{kind}", ["# <i>Head", *map(documents.plain, texts), "# Table", table], title="<u>T\\x01")""")
    text = await text_of(office, f"a.{kind}")
    assert all(text.count(each) == 2 for each in [*texts, "bell"]), text
    assert "<u>T" in text and "<i>Head" in text and "=head" in text


async def test_a_workbook_has_real_numbers_and_dates_and_a_sum_with_its_value(office):
    await office.cell("""
from decimal import Decimal
table = pd.DataFrame({"Day": pd.date_range("2026-03-01", periods=2, tz="Asia/Tokyo"), "Card": [2**60, 7],
                      "Paid": [Decimal("10.50"), None], "Year": [2025, 2026], "Ratio": [float("inf"), 0.5]})
documents.save("a.xlsx", ["# Q1/Q2: [all]", table, table], formats={"Paid": "{:,.2f} €"}, totals=["Paid"])""")
    book = openpyxl.load_workbook(await opened(office, "a.xlsx"))
    assert book.sheetnames == ["Q1 Q2 all", "Q1 Q2 all 2"] and book.active.freeze_panes == "A4"
    day, card, paid, year, ratio = book.active[4][:5]
    assert (str(day.value), card.value, ratio.value) == ("2026-03-01 00:00:00", str(2**60), "inf")
    assert (paid.value, paid.number_format, year.number_format) == (10.5, "#,##0.00\\ \\€", "0")
    assert book.active["C6"].value == "=SUM(C4:C5)"
    assert openpyxl.load_workbook(await opened(office, "a.xlsx"), data_only=True).active["C6"].value == 10.5


@pytest.mark.parametrize("kind", PAGED)
async def test_long_and_wide_tables_lose_no_cell(office, kind):
    await office.cell(f"""
rows = {{f"row{{r}}": {{f"column{{c}}": f"r{{r}}c{{c}}x" for c in range(14)}} for r in range(60)}}
documents.save("a.{kind}", ["# " + "A long title " * 9, pd.DataFrame(rows).T])""")
    words = (await text_of(office, f"a.{kind}")).split()
    assert {f"r{r}c{c}x" for r in range(60) for c in range(14)} <= set(words) and words.count("row59") > 1
    if kind == "pptx":
        deck = pptx.Presentation(await opened(office, "a.pptx"))
        for shape in (shape for slide in deck.slides for shape in slide.shapes):
            assert (
                shape.top + shape.height <= deck.slide_height and shape.left + shape.width <= deck.slide_width
            )


async def test_figures_are_written_as_a_spreadsheet_would_show_them(office):
    await office.cell("""
table = pd.DataFrame({"order_id": [12345], "Units": [12345], "Loss": [-1200.5], "Rate": [0.00123], "Kg": [1.5]})
documents.save("a.docx", table, formats={"Loss": "${:,.0f}", "Kg": "{:,} kg"})""")
    assert "12345 12,345 -$1,201 0.00123 1.50 kg" in await text_of(office, "a.docx")


@pytest.mark.parametrize("kind", KINDS)
async def test_empty_data_says_so(office, kind):
    parts = "['# None', pd.DataFrame([]), pd.DataFrame(columns=['Paid'])]"
    await office.cell(f"documents.save('a.{kind}', {parts}, totals=['Paid'])")
    assert "No rows. Paid No rows." in await text_of(office, f"a.{kind}")


@pytest.mark.parametrize("kind", KINDS)
async def test_chinese_japanese_and_korean_are_kept(office, kind):
    result = await office.attempt(
        f"documents.save('a.{kind}', ['# 東京の売上', pd.DataFrame({{'서울': ['北京']}})])"
    )
    if kind == "pdf" and not fonts.has_east_asian():
        assert fonts.PACKAGE in result.error
    else:
        assert {"東京の売上", "서울", "北京"} <= set((await text_of(office, f"a.{kind}")).split())


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("'a.ppt', ['x']", "one of .pptx"),
        ("'a.pdf', []", "Pass a list"),
        ("'a.pdf', [[{'a': 1}]]", "pd.DataFrame(rows)"),
        ("'a.pdf', ['שלום']", "Save as .docx"),
        ("'a.pptx', [pd.DataFrame({'a': range(101)})]", "save the whole as .xlsx"),
        ("'a.docx', [pd.DataFrame({'a': range(2001)})]", "save the whole as .xlsx"),
        ("'a.pptx', ['# ' + 'word ' * 200]", "under 120 characters"),
        ("'a.pptx', [pd.DataFrame({'a': ['word ' * 2000]})]", "Shorten it"),
        ("'a.xlsx', [pd.DataFrame({'a': ['x' * 40000]})]", "Shorten"),
        ("'a.xlsx', [pd.DataFrame({'a': [1]})], formats={'a': '0.0%'}", "'{:.1%}'"),
        ("'a.xlsx', [pd.DataFrame({'a': ['1']})], totals=['a']", "pd.to_numeric"),
    ],
)
async def test_a_mistake_names_its_fix_and_leaves_no_file(office, arguments, fix):
    assert fix in (await office.attempt(f"documents.save({arguments})")).error
    assert await office.outputs() == []


async def test_long_numbers_keep_their_digits_and_durations_add_up(office):
    await office.cell("""from decimal import Decimal
table = pd.DataFrame({'id': [1234567890123456789, 5], 'card': [4111111111111111, None], 'zip': ['007', '010'],
    'sum': [Decimal('12345678901234567.89'), Decimal('1.5')], 'worked': pd.to_timedelta(['7.5h', '30h'])})
for name in ('a.xlsx', 'a.docx'):
    documents.save(name, [table], totals=['worked'])""")
    _, first, _, total = openpyxl.load_workbook(await opened(office, "a.xlsx"), data_only=True).active.values
    assert first[:4] == ("1234567890123456789", "4111111111111111", "007", "12345678901234567.89")
    assert (first[4], total[4]) == (timedelta(hours=7.5), timedelta(hours=37.5))
    assert "12345678901234567.89 7:30 " in await text_of(office, "a.docx")
    assert "37:30" in await text_of(office, "a.docx")


async def test_a_tab_has_a_whole_name_and_a_top_ten_has_no_total(office):
    printed = await office.cell("""
sales = pd.DataFrame({"City": list("ABCDE"), "Revenue": [10, 50, 30, 20, 40]})
parts = [
    "# Revenue rose by 12% in the north, and fell elsewhere", sales,
    "# Leaders: the cities that sold the most this year", sales.nlargest(3, "Revenue"),
    "# Top two by margin", pd.DataFrame({"Shop": ["x", "y"], "Revenue": [1, 2]}),
    "# The north", sales[sales.City < "C"],
    "# Nothing here has a table to be named after", "Words.",
]
documents.save("a.xlsx", parts, totals=["Revenue"])""")
    book = openpyxl.load_workbook(await opened(office, "a.xlsx"))
    has_total = {sheet.title: "Total" in [cell.value for cell in sheet["A"]] for sheet in book}
    assert has_total == {
        "Revenue by City": True,
        "Leaders": False,
        "Top two by margin": False,
        "The north": True,
        "Nothing here has a table to be\u2026": False,
    }
    assert "the top or bottom 3 got no total" in printed
