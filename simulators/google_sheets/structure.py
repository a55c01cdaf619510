"""The requests of `batchUpdate` that change a spreadsheet's tabs, rows and columns."""

from collections.abc import Sequence
from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, Text, doc
from simulators.families import google_files as files
from simulators.google_sheets import layout, present
from simulators.google_sheets.a1 import Area, Dimension
from simulators.google_sheets.book import Book
from simulators.google_sheets.edits import Edit, GridRange, Index, Mask, masked
from simulators.google_sheets.grid import Grid

Count = Annotated[int, doc(ge=1)]
Title = Annotated[Text, doc(max_length=100)]


class GridProperties(CamelBody):
    ignored = frozenset({"hideGridlines"})

    row_count: Count | None = None
    column_count: Count | None = None
    frozen_row_count: Index = 0
    frozen_column_count: Index = 0


class SheetProperties(CamelBody):
    ignored = frozenset({"tabColor", "tabColorStyle", "rightToLeft"})

    sheet_id: Index | None = None
    title: Title | None = None
    index: Index | None = None
    hidden: bool = False
    sheet_type: Literal["GRID"] = "GRID"
    grid_properties: GridProperties = GridProperties()

    def create(self, book: Book) -> Grid:
        grid = book.add(self.title, self.sheet_id)
        self.write(book, grid, "*")
        return grid

    def write(self, book: Book, grid: Grid, mask: str) -> None:
        if self.title and masked(mask, "title"):
            book.rename(grid, self.title)
        if self.index is not None and masked(mask, "index"):
            book.place(grid, self.index)
        if masked(mask, "hidden"):
            grid.change(hidden=self.hidden)
        sizes = self.grid_properties
        if masked(mask, "gridProperties", "frozenRowCount"):
            grid.change(frozen_row_count=sizes.frozen_row_count)
        if masked(mask, "gridProperties", "frozenColumnCount"):
            grid.change(frozen_column_count=sizes.frozen_column_count)
        if sizes.row_count and masked(mask, "gridProperties", "rowCount"):
            _resize(book, grid, "ROWS", sizes.row_count)
        if sizes.column_count and masked(mask, "gridProperties", "columnCount"):
            _resize(book, grid, "COLUMNS", sizes.column_count)


class SpreadsheetProperties(CamelBody):
    ignored = frozenset({"autoRecalc", "defaultFormat", "spreadsheetTheme"})

    title: Text | None = None
    locale: Literal["en_US"] = "en_US"
    time_zone: Text | None = None


def _resize(book: Book, grid: Grid, dimension: Dimension, count: int) -> None:
    if count < grid.size(dimension):
        layout.delete(book, grid, dimension, range(count, grid.size(dimension)))
    grid.resize(dimension, count)


class UpdateSpreadsheetProperties(Edit):
    properties: SpreadsheetProperties
    fields: Mask

    def apply(self, book: Book) -> None:
        if self.properties.title and masked(self.fields, "title"):
            files.change_file(book.world, book.world.require(files.File, book.id), name=self.properties.title)
        if self.properties.time_zone and masked(self.fields, "timeZone"):
            book.world.update(book.spreadsheet, time_zone=self.properties.time_zone)


class AddSheet(Edit):
    properties: SheetProperties = SheetProperties()

    def apply(self, book: Book) -> Json:
        return {"properties": present.properties(book, self.properties.create(book))}


class UpdateSheetProperties(Edit):
    properties: SheetProperties
    fields: Mask

    def apply(self, book: Book) -> None:
        self.properties.write(book, book.numbered(self.properties.sheet_id or 0), self.fields)


class DeleteSheet(Edit):
    sheet_id: Index = 0

    def apply(self, book: Book) -> None:
        book.remove(book.numbered(self.sheet_id))


class DuplicateSheet(Edit):
    source_sheet_id: Index = 0
    new_sheet_name: Title | None = None
    new_sheet_id: Index | None = None
    insert_sheet_index: Index | None = None

    def apply(self, book: Book) -> Json:
        source = book.numbered(self.source_sheet_id)
        title = self.new_sheet_name or book.unused_title(f"Copy of {source.title}")
        grid = book.add(title, self.new_sheet_id, copying=source.tab)
        if self.insert_sheet_index is not None:
            book.place(grid, self.insert_sheet_index)
        return {"properties": present.properties(book, grid)}


class DimensionRange(CamelBody):
    """Indexes count from 0 and leave out the end: row 5 is 4 to 5."""

    sheet_id: Index = 0
    dimension: Dimension
    start_index: Index = 0
    end_index: Index | None = None

    def on(self, book: Book) -> tuple[Grid, Dimension, range]:
        grid = book.numbered(self.sheet_id)
        indexes = range(grid.size(self.dimension))[self.start_index : self.end_index]
        if not indexes:
            raise ApiError(f"The range holds none of the sheet's {self.dimension.lower()}.", field="range")
        return grid, self.dimension, indexes


class InsertDimension(Edit):
    range: DimensionRange
    inherit_from_before: bool = False

    def apply(self, book: Book) -> None:
        start, end = self.range.start_index, self.range.end_index
        if end is None or end <= start:
            raise ApiError("endIndex must be greater than startIndex.", field="endIndex")
        layout.insert(book, book.numbered(self.range.sheet_id), self.range.dimension, start, end - start)


class DeleteDimension(Edit):
    range: DimensionRange

    def apply(self, book: Book) -> None:
        layout.delete(book, *self.range.on(book))


class MoveDimension(Edit):
    source: DimensionRange
    destination_index: Index = 0

    def apply(self, book: Book) -> None:
        layout.move(book, *self.source.on(book), self.destination_index)


class AppendDimension(Edit):
    sheet_id: Index = 0
    dimension: Dimension
    length: Count

    def apply(self, book: Book) -> None:
        grid = book.numbered(self.sheet_id)
        grid.resize(self.dimension, grid.size(self.dimension) + self.length)


class RowShift(Edit):
    range: Annotated[GridRange, doc("It must span every column that is in use")]
    shift_dimension: Literal["ROWS"]

    def rows(self, book: Book) -> tuple[Grid, Sequence[int]]:
        grid, area = self.range.on(book)
        if not layout.spans_whole_rows(grid, Area((area.top, None), area.columns)):
            raise ApiError("Shifting part of a row is not supported. Span every column that is in use.", field="range")
        return grid, grid.covered(area)[0]


class InsertRange(RowShift):
    def apply(self, book: Book) -> None:
        grid, rows = self.rows(book)
        layout.insert(book, grid, "ROWS", rows[0], len(rows))


class DeleteRange(RowShift):
    def apply(self, book: Book) -> None:
        grid, rows = self.rows(book)
        layout.delete(book, grid, "ROWS", rows)
