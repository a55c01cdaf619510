"""The requests of `batchUpdate` that change cells. Each knows how to apply itself."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Json, Text, doc
from simulators.google_sheets import layout, notation
from simulators.google_sheets.a1 import Area
from simulators.google_sheets.book import Book
from simulators.google_sheets.grid import Grid
from simulators.google_sheets.records import Cell

Index = Annotated[int, doc(ge=0, lt=2**31)]
Mask = Annotated[Text, doc("Which of the given fields to write, or *")]

MAX_CELLS = 100_000
PATTERNS = {
    "TEXT": notation.PLAIN_TEXT,
    "NUMBER": "#,##0.00",
    "PERCENT": "0.00%",
    "CURRENCY": "$#,##0.00",
    "DATE": "m/d/yyyy",
    "TIME": "h:mm:ss am/pm",
    "DATE_TIME": "m/d/yyyy h:mm:ss",
}


class Edit(CamelBody):
    @abstractmethod
    def apply(self, book: Book) -> Json | None:
        """Gives the request's reply, if it has one."""


def masked(mask: str, *path: str) -> bool:
    """Whether a field mask reaches the field at a path, such as `gridProperties`, `rowCount`."""
    for entry in re.findall(r"[^,(]+(?:\([^)]*\))?", mask.replace(" ", "")):
        head, *rest = re.findall(r"[\w*]+", entry) or [""]
        if head == "*" or (head == path[0] and (not rest or len(path) == 1 or {"*", path[1]} & set(rest))):
            return True
    return False


class GridRange(CamelBody):
    """Indexes count from 0 and leave out the end. A missing one is unbounded."""

    sheet_id: Index = 0
    start_row_index: Index = 0
    end_row_index: Index | None = None
    start_column_index: Index = 0
    end_column_index: Index | None = None

    def on(self, book: Book) -> tuple[Grid, Area]:
        grid = book.numbered(self.sheet_id)
        area = Area((self.start_row_index, self.end_row_index), (self.start_column_index, self.end_column_index))
        if not all(grid.covered(area)):
            raise ApiError("A range must end after it starts.", field="range")
        return grid, area


class Coordinate(CamelBody):
    sheet_id: Index = 0
    row_index: Index = 0
    column_index: Index = 0


class ExtendedValue(CamelBody):
    string_value: str | None = None
    number_value: float | None = None
    bool_value: bool | None = None
    formula_value: Annotated[str | None, doc(pattern="^=")] = None


class CellData(CamelBody):
    ignored = frozenset({"effectiveValue", "formattedValue", "effectiveFormat", "textFormatRuns", "dataValidation"})

    user_entered_value: ExtendedValue = ExtendedValue()
    user_entered_format: dict[str, Any] = {}

    def over(self, cell: Cell, mask: str) -> Cell:
        """The cell with what the mask names taken from here."""
        value, formula, pattern = cell.value, cell.formula, cell.pattern
        if masked(mask, "userEnteredValue"):
            entered = self.user_entered_value
            value, formula = next(iter(entered.model_dump(exclude_none=True).values()), None), entered.formula_value
        if masked(mask, "userEnteredFormat", "numberFormat"):
            given = NumberFormat.model_validate(self.user_entered_format.get("numberFormat") or {})
            pattern = given.pattern or PATTERNS.get(given.type or "", "")
        return Cell(formula=formula, pattern=pattern) if formula else notation.stored(value, pattern)


class NumberFormat(CamelBody):
    type: Literal["TEXT", "NUMBER", "PERCENT", "CURRENCY", "DATE", "TIME", "DATE_TIME"] | None = None
    pattern: Annotated[str, doc(max_length=200)] = ""


class RowData(CamelBody):
    values: list[CellData] = []


def put_rows(grid: Grid, top: int, left: int, rows: Sequence[RowData], mask: str) -> None:
    for row, data in enumerate(rows, top):
        for column, given in enumerate(data.values, left):
            grid.put(row, column, given.over(grid.cell(row, column), mask))


def _places(rows: range, columns: range) -> list[tuple[int, int]]:
    if len(rows) * len(columns) > MAX_CELLS:
        raise ApiError(f"One request can fill at most {MAX_CELLS:,} cells.", field="range")
    return list(product(rows, columns))


class UpdateCells(Edit):
    start: Coordinate | None = None
    range: Annotated[GridRange | None, doc("In place of start. What the rows leave uncovered is cleared")] = None
    rows: list[RowData] = []
    fields: Mask

    def apply(self, book: Book) -> None:
        if self.range and not self.start:
            grid, area = self.range.on(book)
            RepeatCell(range=self.range, fields=self.fields).apply(book)
        elif self.start and not self.range:
            grid, area = (
                book.numbered(self.start.sheet_id),
                Area((self.start.row_index, None), (self.start.column_index, None)),
            )
        else:
            raise ApiError("Give either start or range.", field="range")
        rows, columns = grid.covered(area)
        if len(self.rows) > len(rows) or any(len(row.values) > len(columns) for row in self.rows):
            raise ApiError(f"Attempting to write beyond the range {grid.name(area)}.", field="rows")
        put_rows(grid, area.top, area.left, self.rows, self.fields)


class AppendCells(Edit):
    sheet_id: Index = 0
    rows: list[RowData]
    fields: Mask

    def apply(self, book: Book) -> None:
        grid = book.numbered(self.sheet_id)
        put_rows(grid, grid.end(), 0, self.rows, self.fields)


class RepeatCell(Edit):
    range: GridRange
    cell: CellData = CellData()
    fields: Mask

    def apply(self, book: Book) -> None:
        grid, area = self.range.on(book)
        fills = not self.cell.over(Cell(), self.fields).blank
        for row, column in _places(*(grid.covered(area) if fills else grid.used(area))):
            cell = self.cell.over(grid.cell(row, column), self.fields)
            grid.put(row, column, layout.copied(cell, row - area.top, column - area.left) if fills else cell)


class CopyPaste(Edit):
    source: GridRange
    destination: Annotated[GridRange, doc("The source repeats to fill it")]
    paste_type: Literal["PASTE_NORMAL", "PASTE_VALUES", "PASTE_FORMULA", "PASTE_FORMAT"] = "PASTE_NORMAL"
    paste_orientation: Literal["NORMAL"] = "NORMAL"

    def apply(self, book: Book) -> None:
        (source, taken), (target, area) = self.source.on(book), self.destination.on(book)
        (rows, columns), (high, wide) = source.covered(taken), map(len, target.covered(area))
        cells = {place: source.cell(*place) for place in _places(rows, columns)}
        for down, right in _places(
            range(max(high // len(rows), 1) * len(rows)), range(max(wide // len(columns), 1) * len(columns))
        ):
            row, column = rows[down % len(rows)], columns[right % len(columns)]
            place = area.top + down, area.left + right
            cell, old = layout.copied(cells[row, column], place[0] - row, place[1] - column), target.cell(*place)
            content = old if self.paste_type == "PASTE_FORMAT" else cell
            pattern = cell.pattern if self.paste_type in ("PASTE_NORMAL", "PASTE_FORMAT") else old.pattern
            formula = None if self.paste_type == "PASTE_VALUES" else content.formula
            target.put(*place, notation.stored(content.value, pattern).but(formula=formula))


class FindReplace(Edit):
    find: Text
    replacement: Annotated[str, doc(max_length=1000)] = ""
    match_case: bool = False
    match_entire_cell: bool = False
    include_formulas: bool = False
    search_by_regex: Literal[False] = False
    range: GridRange | None = None
    sheet_id: Index | None = None
    all_sheets: bool = False

    def apply(self, book: Book) -> Json:
        wanted = re.escape(self.find)
        pattern = re.compile(rf"\A{wanted}\Z" if self.match_entire_cell else wanted, 0 if self.match_case else re.I)
        changed: dict[tuple[Grid, int, int], int] = {}
        for grid, area in self._scope(book):
            for row, column in product(*grid.used(area)):
                cell = grid.cell(row, column)
                text, count = pattern.subn(lambda _: self.replacement, cell.formula or cell.text)
                if count and (self.include_formulas or not cell.formula):
                    grid.put(row, column, notation.typed(text, cell.pattern))
                    changed[grid, row, column] = count
        counts = {
            "valuesChanged": len(changed),
            "rowsChanged": len({place[:2] for place in changed}),
            "sheetsChanged": len({place[0] for place in changed}),
            "occurrencesChanged": sum(changed.values()),
        }
        return counts if changed else {}

    def _scope(self, book: Book) -> list[tuple[Grid, Area]]:
        if self.range:
            return [self.range.on(book)]
        if self.sheet_id is not None:
            return [(book.numbered(self.sheet_id), Area())]
        if self.all_sheets:
            return [(grid, Area()) for grid in book.grids]
        raise ApiError("Give a scope: range, sheetId or allSheets.", reason="missing", field="range")


class SortSpec(CamelBody):
    dimension_index: Annotated[Index, doc("The column, counted from A as 0")] = 0
    sort_order: Literal["ASCENDING", "DESCENDING"] = "ASCENDING"


class SortRange(Edit):
    range: Annotated[GridRange, doc("Start at row 1 to leave the header in place")]
    sort_specs: list[SortSpec]

    def apply(self, book: Book) -> None:
        keys = [(spec.dimension_index, spec.sort_order == "DESCENDING") for spec in self.sort_specs]
        layout.sort(*self.range.on(book), keys)
