from typing import Annotated, Any

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, CamelBody, Json, World, doc
from simulators.families import google_files as files
from simulators.google_sheets import edits, present, structure
from simulators.google_sheets.book import Book, find
from simulators.google_sheets.edits import Edit, Index, RowData
from simulators.google_sheets.routes import SPREADSHEET, DataFilter, api

Cosmetic = dict[str, Any] | None
"""A request that changes only how a sheet looks or is typed into, which no read here shows."""

EXAMPLE_REQUESTS = [
    {"deleteDimension": {"range": {"sheetId": 0, "dimension": "ROWS", "startIndex": 2, "endIndex": 3}}},
    {"addSheet": {"properties": {"title": "Archive"}}},
]


class GridData(CamelBody):
    start_row: Index = 0
    start_column: Index = 0
    row_data: list[RowData] = []


class NewSheet(CamelBody):
    properties: structure.SheetProperties = structure.SheetProperties()
    data: list[GridData] = []


class NewSpreadsheet(CamelBody):
    properties: structure.SpreadsheetProperties = structure.SpreadsheetProperties()
    sheets: list[NewSheet] = []


class Change(CamelBody):
    """Exactly one of these."""

    add_sheet: structure.AddSheet | None = None
    delete_sheet: structure.DeleteSheet | None = None
    duplicate_sheet: structure.DuplicateSheet | None = None
    update_sheet_properties: structure.UpdateSheetProperties | None = None
    update_spreadsheet_properties: structure.UpdateSpreadsheetProperties | None = None
    insert_dimension: structure.InsertDimension | None = None
    delete_dimension: structure.DeleteDimension | None = None
    move_dimension: structure.MoveDimension | None = None
    append_dimension: structure.AppendDimension | None = None
    insert_range: structure.InsertRange | None = None
    delete_range: structure.DeleteRange | None = None
    sort_range: edits.SortRange | None = None
    update_cells: edits.UpdateCells | None = None
    append_cells: edits.AppendCells | None = None
    repeat_cell: edits.RepeatCell | None = None
    copy_paste: edits.CopyPaste | None = None
    find_replace: edits.FindReplace | None = None
    update_borders: Cosmetic = None
    update_dimension_properties: Cosmetic = None
    auto_resize_dimensions: Cosmetic = None
    merge_cells: Cosmetic = None
    unmerge_cells: Cosmetic = None
    add_banding: Cosmetic = None
    add_conditional_format_rule: Cosmetic = None
    update_conditional_format_rule: Cosmetic = None
    delete_conditional_format_rule: Cosmetic = None
    set_basic_filter: Cosmetic = None
    clear_basic_filter: Cosmetic = None
    set_data_validation: Cosmetic = None

    def apply(self, book: Book, index: int) -> Json:
        given = [(to_camel(name), request) for name, request in self if request is not None]
        if len(given) != 1:
            raise ApiError(f"Invalid requests[{index}]: give exactly one kind of request.", field="requests")
        name, request = given[0]
        try:
            reply = request.apply(book) if isinstance(request, Edit) else None
            book.save()
        except ApiError as error:
            raise ApiError(f"Invalid requests[{index}].{name}: {error.message}", field=error.field) from None
        return {} if reply is None else {name: reply}


class Changes(CamelBody):
    requests: Annotated[list[Change], doc(min_length=1, max_length=500)]
    include_spreadsheet_in_response: bool = False
    response_ranges: list[str] = []
    response_include_grid_data: bool = False


class FilteredView(CamelBody):
    data_filters: list[DataFilter] = []
    include_grid_data: bool = False


class Destination(CamelBody):
    destination_spreadsheet_id: str


@api.post("", example={"properties": {"title": "Visitors"}, "sheets": [{"properties": {"title": "March"}}]})
def create_spreadsheet(world: World, body: NewSpreadsheet) -> Json:
    """Create a new spreadsheet, at the top of the user's Google Drive. Without sheets it has one tab, Sheet1."""
    title = body.properties.title or "Untitled spreadsheet"
    book = Book(world, files.add_file(world, title, files.SPREADSHEET, files.ROOT, world.organization.me.email).id)
    structure.UpdateSpreadsheetProperties(properties=body.properties, fields="*").apply(book)
    for sheet in body.sheets or [NewSheet()]:
        with world.consequences():
            grid = sheet.properties.create(book)
        for data in sheet.data:
            edits.put_rows(grid, data.start_row, data.start_column, data.row_data, "*")
    book.save()
    return present.spreadsheet(book)


@api.get(SPREADSHEET)
def get_spreadsheet(
    world: World,
    spreadsheet_id: str,
    ranges: list[str] | None = None,
    include_grid_data: bool = False,
    fields: str = "",
) -> Json:
    """Get a spreadsheet's title and list its tabs (worksheets), with each one's title and sheetId.

    The spreadsheet's id is in its link, after /d/. To find one by name, search Google Drive's files.
    """
    book = find(world, spreadsheet_id)
    with_data = include_grid_data or "data" in fields
    return present.spreadsheet(book, [book.locate(text) for text in ranges or ()], with_data=with_data)


@api.post(
    SPREADSHEET + ":getByDataFilter",
    example={"dataFilters": [{"a1Range": "Desks!A1:B2"}], "includeGridData": True},
    reads=True,
)
def get_spreadsheet_by_filter(world: World, spreadsheet_id: str, body: FilteredView) -> Json:
    """Get the parts of a spreadsheet that data filters select, with each cell's entered and computed value."""
    book = find(world, spreadsheet_id)
    return present.spreadsheet(
        book, [filter.on(book) for filter in body.data_filters], with_data=body.include_grid_data
    )


@api.post(SPREADSHEET + ":batchUpdate", example={"requests": EXAMPLE_REQUESTS})
def batch_update_spreadsheet(world: World, spreadsheet_id: str, body: Changes) -> Json:
    """Delete, insert, move or sort rows and columns; add, rename, duplicate or delete tabs; find and replace; format.

    Requests run in order, all or none, and each sees the rows as the one before left them: delete from the bottom up.
    Tabs go by sheetId. Indexes count from 0 and leave out the end, so row 3 is startIndex 2, endIndex 3.
    """
    book = find(world, spreadsheet_id, "writer")
    replies = [change.apply(book, index) for index, change in enumerate(body.requests)]
    shown: Json = {"spreadsheetId": book.id, "replies": replies}
    if body.include_spreadsheet_in_response:
        ranges = [book.locate(text) for text in body.response_ranges]
        shown["updatedSpreadsheet"] = present.spreadsheet(book, ranges, with_data=body.response_include_grid_data)
    return shown


@api.post(SPREADSHEET + "/sheets/{sheet_id}:copyTo", example={"destinationSpreadsheetId": "<spreadsheet_id>"})
def copy_sheet(world: World, spreadsheet_id: str, sheet_id: str, body: Destination) -> Json:
    """Copy a tab with its rows into another spreadsheet."""
    source = find(world, spreadsheet_id).numbered(edits.Coordinate.model_validate({"sheetId": sheet_id}).sheet_id)
    book = find(world, body.destination_spreadsheet_id, "writer")
    grid = book.add(book.unused_title(f"Copy of {source.title}"), copying=source.tab)
    book.save()
    return present.properties(book, grid)
