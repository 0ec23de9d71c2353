"""A preview shows the values that were saved with a workbook's formulas."""

import io

import openpyxl


async def sheet(session, name, **options):
    data = await session.sandbox.workspace.read(f"outputs/{name}", 1 << 20)
    return openpyxl.load_workbook(io.BytesIO(data), **options).active


async def test_a_formula_gets_its_value_whichever_library_saved_it(session):
    said = await session.output("""
import openpyxl, pandas as pd, xlsxwriter
book = openpyxl.Workbook()
for value in ("n", 2, 3, "=SUM(A2:A3)"):
    book.active.append([value])
book.active.add_chart(openpyxl.chart.BarChart())
book.save("outputs/openpyxl.xlsx")
with pd.ExcelWriter("outputs/pandas.xlsx") as writer:
    pd.DataFrame({"n": [2, 3], "text": ["=1+1", "b"]}).to_excel(writer, sheet_name="S", index=False)
    writer.sheets["S"]["A4"] = "=SUM(A2:A3)"
with xlsxwriter.Workbook("outputs/xlsxwriter.xlsx") as other:
    other.add_worksheet().write_column(0, 0, ["n", 2, 3, "=SUM(A2:A3)"])
open("outputs/damaged.xlsx", "w").write("no zip");""")
    assert "not calculated" not in said
    for name in ("openpyxl.xlsx", "pandas.xlsx", "xlsxwriter.xlsx"):
        assert (await sheet(session, name, data_only=True))["A4"].value == 5
        assert (await sheet(session, name))["A4"].value == "=SUM(A2:A3)"
    assert (await sheet(session, "pandas.xlsx", data_only=True))["B2"].value == "=1+1"


async def test_the_model_is_told_once_of_a_formula_that_has_no_value(session):
    said = await session.output("""
import openpyxl
book = openpyxl.Workbook()
book.active["B2"] = "=SUMME(A1:A3)"
book.save("outputs/a.xlsx")""")
    assert "outputs/a.xlsx" in said and "#NAME? in Sheet!B2" in said and "a preview" in said
    assert (await sheet(session, "a.xlsx"))["B2"].value == "=SUMME(A1:A3)"
    assert await session.output("1") == "1"
    said = await session.output(
        "book.active['B2'] = '=1/0'; book.active['B3'] = '=1/4'; book.save('outputs/a.xlsx')"
    )
    assert said == "[outputs/a.xlsx shows #DIV/0! in Sheet!B2.]"
    assert (await sheet(session, "a.xlsx", data_only=True))["B3"].value == 0.25
