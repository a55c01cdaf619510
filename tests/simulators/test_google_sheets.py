from datetime import date
from decimal import Decimal

import pytest

from simulators.google_sheets.records import Row, Spreadsheet, Tab
from tests.simulators.bench import Bench

DRIVE = "https://www.googleapis.com/drive/v3/files"
TYPED = {"valueInputOption": "USER_ENTERED"}


class Orders:
    """A spreadsheet of three orders, with their total on a second tab."""

    def __init__(self, *others):
        self.bench = Bench("google_sheets", *others)
        self.world, seed = self.bench.world, self.bench.seed
        self.spreadsheet = seed.spreadsheet("Orders", 3)
        rows = [
            ("Nails", 3, "$2.50", "=B{row}*C{row}", date(2027, 3, 1)),
            ("Bolts", 10, "$1.00", "=B{row}*C{row}", date(2027, 1, 31)),
            {"Item": "Glue", "Count": 1, "Price": Decimal("4.00"), "Total": "=B{row}*C{row}"},
        ]
        self.tab = seed.tab(self.spreadsheet, "Open orders", ["Item", "Count", "Price", "Total", "Due"], rows)
        seed.tab(self.spreadsheet, "Summary", ["Total"], [["=SUM('Open orders'!D2:D4)"]])
        self.header, self.rows = seed.header(self.tab), seed.rows(self.tab)
        self.path, self.mark = f"/spreadsheets/{self.spreadsheet.id}", len(self.world.journal)

    def read(self, range, **params):
        return self.bench.get(f"{self.path}/values/{range}", **params).get("values")

    def write(self, range, *rows, option="USER_ENTERED"):
        return self.bench.ok("PUT", f"{self.path}/values/{range}", {"values": rows}, {"valueInputOption": option})

    def change(self, **request):
        return self.bench.ok("POST", f"{self.path}:batchUpdate", {"requests": [request]})

    def cells(self, row):
        return self.world.get(Row, row.id).facts(self.world)["cells"]

    def graded(self):
        return {write.id for write in self.world.journal[self.mark :] if not write.derived}


@pytest.fixture
def orders():
    return Orders()


def span(dimension, start, end):
    return {"sheetId": 0, "dimension": dimension, "startIndex": start, "endIndex": end}


def test_a_row_means_its_cells_by_header(orders):
    assert orders.read("A2:E2") == [["Nails", "3", "$2.50", "$7.50", "2027-03-01"]]
    assert orders.cells(orders.rows[0]) == {
        "Item": "Nails",
        "Count": 3,
        "Price": 2.5,
        "Total": 7.5,
        "Due": "2027-03-01",
    }
    assert orders.cells(orders.header)["B"] == "Count"


def test_typed_text_is_parsed_and_raw_text_is_not(orders):
    entered = ["007", "15%", "$1,200", "3/5/2027", "true", "'=1", "=1+1"]
    orders.write("A6", entered)
    orders.write("A7", entered, option="RAW")
    assert orders.read("6:7", valueRenderOption="UNFORMATTED_VALUE") == [[7, 0.15, 1200, 46451, True, "=1", 2], entered]


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        ("=-2^2+10%*(3-1)", "4.2"),
        ("=0.1+0.2=0.3", "TRUE"),
        ('=IF(B2>=3,"many "&A2,)', "many Nails"),
        ("=SUM(D2:D)", "$21.50"),
        ('=SUMIFS(B:B,A:A,"*s",B:B,"<10")', "3"),
        ('=COUNTIF(E2:E4,">=2027-02-01")', "1"),
        ("=SUMPRODUCT((B2:B4>1)*B2:B4)", "13"),
        ('=VLOOKUP("bolts",A:D,2,FALSE)', "10"),
        ('=INDEX(A2:A4,MATCH(1,B2:B4,0))&XLOOKUP("x",A:A,B:B,"?")', "Glue?"),
        ("=ROUND(2.675,2)", "2.68"),
        ("=EDATE(E3,1)", "2027-02-28"),
        ("=TODAY()-E2", "9"),
        ('=TEXT(E2,"mmm d")&TEXT(-1234.5," #,##0.00;(#,##0.00)")', "Mar 1(1,234.50)"),
        ('=IFERROR(1/0,"none")', "none"),
        ("=A2*2", "#VALUE!"),
        ("=H1+1", "#REF!"),
        ("=1+", "#ERROR!"),
    ],
)
def test_formulas_are_worked_out(orders, formula, shown):
    orders.write("H1", [formula])
    assert orders.read("H1") == [[shown]]


def test_a_long_chain_of_formulas_is_worked_out_from_either_end(orders):
    orders.write("H1", *([f"=H{row + 1}+1"] for row in range(1, 1500)))
    assert orders.read("H1") == [["1499"]]


def test_only_the_row_that_was_written_counts_when_totals_follow(orders):
    orders.write("B2", [5, None])
    assert orders.read("Summary!A2") == [["$26.50"]]
    assert orders.graded() == {orders.rows[0].id}


def test_rows_keep_their_ids_and_formulas_through_inserts_sorts_and_deletes(orders):
    before = [orders.cells(row) for row in orders.rows]
    orders.change(sortRange={"range": {"startRowIndex": 1}, "sortSpecs": [{"dimensionIndex": 0}]})
    orders.change(insertDimension={"range": span("ROWS", 0, 2)})
    assert [orders.cells(row) for row in orders.rows] == before
    orders.change(deleteDimension={"range": span("ROWS", 3, 4)})
    assert orders.read("A4:D4", valueRenderOption="FORMULA") == [["Glue", 1, 4, "=B4*C4"]]
    assert orders.read("Summary!A2", valueRenderOption="FORMULA") == [["=SUM('Open orders'!D4:D5)"]]
    assert orders.graded() == {orders.rows[1].id}


def test_a_new_column_changes_only_the_header_and_the_rows_given_values(orders):
    before = orders.cells(orders.rows[1])
    orders.change(insertDimension={"range": span("COLUMNS", 1, 2)})
    orders.write("B1", ["Owner"], ["Ada"])
    assert orders.cells(orders.rows[0])["Owner"] == "Ada"
    assert orders.cells(orders.rows[1]) == before
    assert orders.graded() == {orders.header.id, orders.rows[0].id}


def test_appending_goes_below_the_table_that_the_range_touches(orders):
    def append(range):
        return orders.bench.ok("POST", f"{orders.path}/values/{range}:append", {"values": [["Tape"]]}, TYPED)

    orders.write("B9", ["Notes"])
    assert append("C1")["updates"]["updatedRange"] == "'Open orders'!A5"
    assert append("Open orders")["updates"]["updatedRange"] == "'Open orders'!B10"


def test_a_cleared_row_is_gone_and_keeps_its_number(orders):
    orders.bench.ok("POST", f"{orders.path}/values/3:3:clear")
    assert orders.world.get(Row, orders.rows[1].id).gone()
    assert orders.read("A:A") == [["Item"], ["Nails"], [], ["Glue"]]


@pytest.mark.parametrize(
    ("range", "value", "complaint"),
    [
        ("Missing!A1", 1, "Unable to parse range"),
        ("A1:B1", 1, "tried writing to column [C]"),
        ("A1001", 1, "exceeds grid limits"),
        ("A9", "=QUERY(A:A)", "Unsupported function: QUERY"),
    ],
)
def test_a_write_that_does_not_fit_is_refused(orders, range, value, complaint):
    assert (
        complaint in orders.bench.refused("PUT", f"{orders.path}/values/{range}", {"values": [[value] * 3]}, TYPED).text
    )


def test_formatting_is_harmless_and_a_number_format_shows(orders):
    look = {"userEnteredFormat": {"textFormat": {"bold": True}, "numberFormat": {"type": "NUMBER", "pattern": "0.0"}}}
    column = {"startColumnIndex": 1, "endColumnIndex": 2}
    orders.change(repeatCell={"range": column, "cell": look, "fields": "userEnteredFormat(textFormat,numberFormat)"})
    orders.change(autoResizeDimensions={"dimensions": span("COLUMNS", 0, 5)})
    assert orders.read("B1:B2") == [["Count"], ["3.0"]]
    assert orders.graded() == set()


def test_formulas_follow_a_renamed_tab_and_a_paste(orders):
    orders.change(updateSheetProperties={"properties": {"title": "Q1"}, "fields": "title"})
    source = {"startRowIndex": 3, "endRowIndex": 4, "endColumnIndex": 4}
    orders.change(copyPaste={"source": source, "destination": source | {"startRowIndex": 4, "endRowIndex": 6}})
    orders.change(findReplace={"find": "glue", "replacement": "Paste", "allSheets": True})
    assert orders.read("Summary!A2", valueRenderOption="FORMULA") == [["=SUM('Q1'!D2:D4)"]]
    assert orders.read("6:6", valueRenderOption="FORMULA") == [["Paste", 1, 4, "=B6*C6"]]


def test_a_spreadsheet_shared_for_viewing_cannot_be_written(orders):
    theirs = orders.bench.seed.spreadsheet("Theirs", owner=orders.bench.seed.colleague(), access="reader")
    assert orders.bench.refused("PUT", f"/spreadsheets/{theirs.id}/values/A1", {"values": [[1]]}, TYPED).status == 403


def test_drive_finds_exports_copies_and_deletes_a_spreadsheet():
    orders = Orders("google_drive")
    bench, id = orders.bench, orders.spreadsheet.id
    assert [file["id"] for file in bench.get(DRIVE, q="fullText contains 'bolts'")["files"]] == [id]
    assert "Nails,3,$2.50,$7.50,2027-03-01" in bench.get(f"{DRIVE}/{id}/export", mimeType="text/csv")
    copy = bench.ok("POST", f"{DRIVE}/{id}/copy", {"name": "Next month"})["id"]
    bench.ok("DELETE", f"{DRIVE}/{id}")
    assert bench.get(f"/spreadsheets/{copy}/values/Summary!A2")["values"] == [["$21.50"]]
    assert (orders.world.get(Spreadsheet, id), orders.world.get(Tab, orders.tab.id)) == (None, None)
    assert orders.graded() == {id, copy}
