from simulators.core import ApiError, CamelBody, Json
from simulators.families import google
from simulators.google_sheets import APP
from simulators.google_sheets.a1 import Area
from simulators.google_sheets.book import Book
from simulators.google_sheets.edits import GridRange
from simulators.google_sheets.grid import Grid

SPREADSHEET = "/{spreadsheet_id}"


class DataFilter(CamelBody):
    a1_range: str | None = None
    grid_range: GridRange | None = None

    def on(self, book: Book) -> tuple[Grid, Area]:
        if self.grid_range:
            return self.grid_range.on(book)
        if self.a1_range is None:
            raise ApiError("A data filter needs a1Range or gridRange.", reason="missing", field="dataFilter")
        return book.locate(self.a1_range)

    def echo(self) -> Json:
        return self.model_dump(by_alias=True, exclude_unset=True)


api = google.router(APP, "/v4/spreadsheets")
