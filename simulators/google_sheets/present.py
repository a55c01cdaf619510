"""Spreadsheets, tabs and cells as the API shows them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from simulators.core import Json
from simulators.families.google_files import Scalar
from simulators.google_sheets import a1, writing
from simulators.google_sheets.a1 import Area, Dimension
from simulators.google_sheets.book import Book
from simulators.google_sheets.grid import BLANK, Grid
from simulators.google_sheets.records import Cell

T = TypeVar("T")

ValueOption = Literal["FORMATTED_VALUE", "UNFORMATTED_VALUE", "FORMULA"]
DateOption = Literal["SERIAL_NUMBER", "FORMATTED_STRING"]


@dataclass(frozen=True)
class Rendering:
    values: ValueOption = "FORMATTED_VALUE"
    dates: DateOption = "SERIAL_NUMBER"
    dimension: Dimension = "ROWS"

    def of(self, cell: Cell) -> Scalar:
        if self.values == "FORMULA" and cell.formula:
            return cell.formula
        as_text = self.values == "FORMATTED_VALUE" or (cell.moment and self.dates == "FORMATTED_STRING")
        return cell.text if as_text or cell.value is None else cell.value


def value_range(grid: Grid, area: Area, rendering: Rendering) -> Json:
    """Empty cells at the end of a row are left out, as are empty rows at the end."""
    block = grid.block(area)
    values = _trimmed(writing.transposed(block, BLANK) if rendering.dimension == "COLUMNS" else block, rendering.of)
    return {"range": grid.name(area), "majorDimension": rendering.dimension} | ({"values": values} if values else {})


def update(book: Book, grid: Grid, area: Area, echo: Rendering | None) -> Json:
    rows, columns = area.within(grid.size("ROWS"), grid.size("COLUMNS"))
    shown: Json = {"spreadsheetId": book.id, "updatedRange": a1.name(grid.title, rows, columns)}
    if rows and columns:
        shown |= {"updatedRows": len(rows), "updatedColumns": len(columns), "updatedCells": len(rows) * len(columns)}
        shown |= {"updatedData": value_range(grid, area, echo)} if echo else {}
    return shown


def properties(book: Book, grid: Grid) -> Json:
    tab = grid.tab
    size = {"rowCount": tab.row_count, "columnCount": tab.column_count}
    frozen = {"frozenRowCount": tab.frozen_row_count, "frozenColumnCount": tab.frozen_column_count}
    return {
        "sheetId": tab.sheet_id,
        "title": tab.title,
        "index": book.grids.index(grid),
        "sheetType": "GRID",
        "gridProperties": size | {name: count for name, count in frozen.items() if count},
    } | ({"hidden": True} if tab.hidden else {})


def spreadsheet(book: Book, ranges: Sequence[tuple[Grid, Area]] = (), *, with_data: bool = False) -> Json:
    spreadsheet, sheets = book.spreadsheet, []
    for grid in book.grids:
        if areas := [area for owner, area in ranges if owner is grid] if ranges else [Area()]:
            data = {"data": [_grid_data(grid, area) for area in areas]} if with_data else {}
            sheets.append({"properties": properties(book, grid), **data})
    return {
        "spreadsheetId": spreadsheet.id,
        "properties": {"title": spreadsheet.title, "locale": spreadsheet.locale, "timeZone": spreadsheet.time_zone},
        "sheets": sheets,
        "spreadsheetUrl": spreadsheet.url,
    }


def _grid_data(grid: Grid, area: Area) -> Json:
    start = {name: index for name, index in (("startRow", area.top), ("startColumn", area.left)) if index}
    return start | {"rowData": [{"values": row} if row else {} for row in _trimmed(grid.block(area), _cell_data)]}


def _cell_data(cell: Cell) -> Json:
    if cell.blank:
        return {}
    kind = (
        "boolValue"
        if isinstance(cell.value, bool)
        else "numberValue"
        if isinstance(cell.value, int | float)
        else "stringValue"
    )
    effective = (
        {"errorValue": {"message": cell.text}}
        if cell.failed
        else {kind: cell.text if cell.value is None else cell.value}
    )
    entered = {"formulaValue": cell.formula} if cell.formula else effective
    return {"userEnteredValue": entered, "effectiveValue": effective, "formattedValue": cell.text}


def _trimmed(block: list[list[Cell]], show: Callable[[Cell], T]) -> list[list[T]]:
    for cells in block:
        while cells and cells[-1].blank:
            cells.pop()
    while block and not block[-1]:
        block.pop()
    return [[show(cell) for cell in cells] for cells in block]
