from collections.abc import Sequence
from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, World, doc
from simulators.families.google_files import Scalar
from simulators.google_sheets import layout, present, writing
from simulators.google_sheets.a1 import Area, Dimension
from simulators.google_sheets.book import Book, find
from simulators.google_sheets.grid import Grid
from simulators.google_sheets.present import DateOption, Rendering, ValueOption
from simulators.google_sheets.routes import SPREADSHEET, DataFilter, api

VALUES = SPREADSHEET + "/values"
RANGE = VALUES + "/{range:path}"
TYPED = {"valueInputOption": "USER_ENTERED"}

InputOption = Annotated[
    writing.InputOption,
    doc("USER_ENTERED reads text as numbers, dates and formulas, as if typed. RAW keeps it as text"),
]


class Block(CamelBody):
    major_dimension: Dimension = "ROWS"
    values: Annotated[list[list[Scalar | None]], doc('Rows of cells. "" empties a cell, and null leaves it')] = []

    @property
    def rows(self) -> writing.Values:
        return self.values if self.major_dimension == "ROWS" else writing.transposed(self.values, None)


class ValueRange(Block):
    range: str | None = None


class PlacedValues(Block):
    range: str


class FilteredValues(Block):
    data_filter: DataFilter


class Batch(CamelBody):
    value_input_option: InputOption
    include_values_in_response: bool = False
    response_value_render_option: ValueOption = "FORMATTED_VALUE"
    response_date_time_render_option: DateOption = "SERIAL_NUMBER"

    def write(self, book: Book, blocks: Sequence[tuple[Grid, Area, Block]]) -> Json:
        written = [
            (grid, writing.write(grid, area, block.rows, self.value_input_option)) for grid, area, block in blocks
        ]
        book.save()
        rendering = Rendering(self.response_value_render_option, self.response_date_time_render_option)
        echo = rendering if self.include_values_in_response else None
        responses = [present.update(book, grid, area, echo) for grid, area in written]
        totals = {
            f"totalUpdated{what}": sum(response.get(f"updated{what}", 0) for response in responses)
            for what in ("Rows", "Columns", "Cells")
        }
        sheets = len({grid for grid, _ in written})
        return {"spreadsheetId": book.id, **totals, "totalUpdatedSheets": sheets, "responses": responses}


class RangeBatch(Batch):
    data: list[PlacedValues]


class FilterBatch(Batch):
    data: list[FilteredValues]


class Ranges(CamelBody):
    ranges: list[str]


class Filters(CamelBody):
    data_filters: list[DataFilter]


class FilteredRead(Filters):
    major_dimension: Dimension = "ROWS"
    value_render_option: ValueOption = "FORMATTED_VALUE"
    date_time_render_option: DateOption = "SERIAL_NUMBER"


def target(book: Book, range: str, body: ValueRange) -> tuple[Grid, Area]:
    found = book.locate(range)
    if body.range and book.locate(body.range) != found:
        raise ApiError(f"Request range [{range}] does not match the value's range [{body.range}].", field="range")
    return found


def clear(book: Book, ranges: Sequence[tuple[Grid, Area]]) -> list[str]:
    for grid, area in ranges:
        grid.clear(area)
    book.save()
    return [grid.name(area) for grid, area in ranges]


@api.get(RANGE, using={"range": "tab"})
def get_values(
    world: World,
    spreadsheet_id: str,
    range: str,
    major_dimension: Dimension = "ROWS",
    value_render_option: ValueOption = "FORMATTED_VALUE",
    date_time_render_option: DateOption = "SERIAL_NUMBER",
) -> Json:
    """Read the rows and cells of a spreadsheet, to look something up. The range is a tab's title, or Tab!A2:D.

    Values come as displayed text unless valueRenderOption says otherwise. Empty cells at a row's end are left out.
    """
    rendering = Rendering(value_render_option, date_time_render_option, major_dimension)
    return present.value_range(*find(world, spreadsheet_id).locate(range), rendering)


@api.get(VALUES + ":batchGet", query={"ranges": ["Desks!A1:C", "Rooms"]})
def batch_get_values(
    world: World,
    spreadsheet_id: str,
    ranges: list[str],
    major_dimension: Dimension = "ROWS",
    value_render_option: ValueOption = "FORMATTED_VALUE",
    date_time_render_option: DateOption = "SERIAL_NUMBER",
) -> Json:
    """Read several tabs or ranges of a spreadsheet at once."""
    book, rendering = (
        find(world, spreadsheet_id),
        Rendering(value_render_option, date_time_render_option, major_dimension),
    )
    return {
        "spreadsheetId": book.id,
        "valueRanges": [present.value_range(*book.locate(text), rendering) for text in ranges],
    }


@api.post(VALUES + ":batchGetByDataFilter", example={"dataFilters": [{"gridRange": {"sheetId": 0}}]}, reads=True)
def batch_get_values_by_filter(world: World, spreadsheet_id: str, body: FilteredRead) -> Json:
    """Read ranges of a spreadsheet that are given by a tab's sheetId and indexes."""
    book = find(world, spreadsheet_id)
    rendering = Rendering(body.value_render_option, body.date_time_render_option, body.major_dimension)
    matches = [
        {"valueRange": present.value_range(*filter.on(book), rendering), "dataFilters": [filter.echo()]}
        for filter in body.data_filters
    ]
    return {"spreadsheetId": book.id, "valueRanges": matches}


@api.put(RANGE, example={"values": [["Window", 2]]}, query=TYPED, read_back="get_values")
def update_values(
    world: World,
    spreadsheet_id: str,
    range: str,
    body: ValueRange,
    value_input_option: InputOption,
    include_values_in_response: bool = False,
    response_value_render_option: ValueOption = "FORMATTED_VALUE",
    response_date_time_render_option: DateOption = "SERIAL_NUMBER",
) -> Json:
    """Write or edit cells of a spreadsheet: update a row or enter a formula, at a range such as Tab!B2:C2.

    Row 1 is the top row, which is usually the header.
    """
    book = find(world, spreadsheet_id, "writer")
    grid, area = target(book, range, body)
    written = writing.write(grid, area, body.rows, value_input_option)
    book.save()
    rendering = Rendering(response_value_render_option, response_date_time_render_option)
    return present.update(book, grid, written, rendering if include_values_in_response else None)


@api.post(RANGE + ":append", example={"values": [["Ada", "Aisle", 1]]}, query=TYPED, using={"range": "tab"})
def append_values(
    world: World,
    spreadsheet_id: str,
    range: str,
    body: ValueRange,
    value_input_option: InputOption,
    insert_data_option: Literal["OVERWRITE", "INSERT_ROWS"] = "OVERWRITE",
    include_values_in_response: bool = False,
    response_value_render_option: ValueOption = "FORMATTED_VALUE",
    response_date_time_render_option: DateOption = "SERIAL_NUMBER",
) -> Json:
    """Add rows to a spreadsheet, such as new entries in a log or tracker. The range is usually the tab's title.

    They go below the last table in the range, from its first column. An empty row or column ends a table.
    """
    book = find(world, spreadsheet_id, "writer")
    grid, area = target(book, range, body)
    table = writing.table_in(grid, area)
    shown: Json = {"spreadsheetId": book.id} | ({"tableRange": grid.name(table)} if table else {})
    top, left = (table.rows[1] or 0, table.left) if table else (area.top, area.left)
    if insert_data_option == "INSERT_ROWS":
        layout.insert(book, grid, "ROWS", top, len(body.rows))
    written = writing.write(grid, Area((top, None), (left, None)), body.rows, value_input_option)
    book.save()
    rendering = Rendering(response_value_render_option, response_date_time_render_option)
    return shown | {"updates": present.update(book, grid, written, rendering if include_values_in_response else None)}


@api.post(VALUES + ":batchUpdate", example={**TYPED, "data": [{"range": "Desks!C2", "values": [[3]]}]})
def batch_update_values(world: World, spreadsheet_id: str, body: RangeBatch) -> Json:
    """Write or edit many cells, rows or ranges of a spreadsheet in one call."""
    book = find(world, spreadsheet_id, "writer")
    return body.write(book, [(*book.locate(block.range), block) for block in body.data])


@api.post(
    VALUES + ":batchUpdateByDataFilter",
    example={**TYPED, "data": [{"dataFilter": {"a1Range": "Desks!C2"}, "values": [[3]]}]},
)
def batch_update_values_by_filter(world: World, spreadsheet_id: str, body: FilterBatch) -> Json:
    """Write ranges of a spreadsheet that are given by data filters."""
    book = find(world, spreadsheet_id, "writer")
    return body.write(book, [(*block.data_filter.on(book), block) for block in body.data])


@api.post(RANGE + ":clear")
def clear_values(world: World, spreadsheet_id: str, range: str) -> Json:
    """Empty the cells of a range in a spreadsheet. The rows stay where they are: batchUpdate deletes rows."""
    book = find(world, spreadsheet_id, "writer")
    return {"spreadsheetId": book.id, "clearedRange": clear(book, [book.locate(range)])[0]}


@api.post(VALUES + ":batchClear", example={"ranges": ["Desks!B2:C2"]})
def batch_clear_values(world: World, spreadsheet_id: str, body: Ranges) -> Json:
    """Empty the cells of several ranges in a spreadsheet."""
    book = find(world, spreadsheet_id, "writer")
    return {"spreadsheetId": book.id, "clearedRanges": clear(book, [book.locate(text) for text in body.ranges])}


@api.post(VALUES + ":batchClearByDataFilter", example={"dataFilters": [{"a1Range": "Desks!B2:C2"}]})
def batch_clear_values_by_filter(world: World, spreadsheet_id: str, body: Filters) -> Json:
    """Empty ranges of a spreadsheet that are given by data filters."""
    book = find(world, spreadsheet_id, "writer")
    return {"spreadsheetId": book.id, "clearedRanges": clear(book, [filter.on(book) for filter in body.data_filters])}
