from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from simulators.core import Business, Person, Seeder, When
from simulators.families import google_files as files
from simulators.families.google_files import File, Role, Scalar
from simulators.google_sheets import notation
from simulators.google_sheets.book import Book
from simulators.google_sheets.grid import Grid
from simulators.google_sheets.records import Cell, Row, Spreadsheet, Tab

Entry = Scalar | Decimal | date | Person | Business | None
"""Text is a formula if it starts with `=`, where `{row}` stands for its row's number. Other text is displayed exactly
as given, and is a number or date if it spells one, such as `$1,200.00`. A person or business gives its name."""
Entries = Sequence[Entry] | Mapping[str, Entry]
"""From column A on, or by header."""

SUPPLIES = ("Printer paper", "Coffee beans", "Whiteboard pens", "Envelopes", "Batteries", "Notebooks", "Tea")
TALKS = ("Writing clearly", "Keyboard shortcuts", "A year of running", "Sourdough basics", "Better slides")
ROOMS = ("Boardroom", "Library", "Annex", "Studio")


class GoogleSheets(Seeder):
    def spreadsheet(
        self,
        title: str,
        on: When = None,
        folder: File | None = None,
        *,
        owner: Person | None = None,
        access: Role | None = "writer",
    ) -> Spreadsheet:
        """It is a file in Drive too, and its `url` can go in a message. Someone else's is shared with the agent's
        user as `access`, or hidden from them by `access=None`, unless its folder already lets them in.
        """
        by = (owner or self.world.organization.me).email
        with self.dated(on):
            file = files.plant_file(self.world, title, files.SPREADSHEET, folder, by, access)
            files.add_tab(self.world, file.id, "Sheet1")
        return self.world.require(Spreadsheet, file.id)

    def tab(
        self,
        spreadsheet: Spreadsheet,
        title: str,
        header: Sequence[str],
        rows: Iterable[Entries] = (),
        *,
        above: Iterable[Sequence[Entry]] = (),
        hidden: bool = False,
    ) -> Tab:
        """The first takes the place of the empty Sheet1. `above` gives rows over the header, such as a title."""
        book = Book(self.world, spreadsheet.id)
        grid, above = book.grids[0], list(above)
        if grid.lines or grid.title != "Sheet1":
            grid = book.add(title)
        book.rename(grid, title)
        for index, entries in enumerate([*above, header, *rows]):
            self._enter(grid, index, entries, header)
        self._save(book)
        grid.change(hidden=hidden, header_id=grid.lines[len(above)].id if header else None)
        self._save(book)
        return grid.tab

    def row(self, tab: Tab, values: Entries, *, gap: int = 0) -> Row:
        """A row at the bottom of the tab, after `gap` empty ones."""
        book = Book(self.world, tab.spreadsheet_id)
        grid, header = book.numbered(tab.sheet_id), self.world.get(Row, tab.header_id)
        index = grid.end() + gap
        self._enter(grid, index, values, [cell.text for cell in header.cells] if header else ())
        self._save(book)
        return self.world.require(Row, str(grid.lines[index].id))

    def rows(self, tab: Tab) -> list[Row]:
        """The rows below the header, from the top, for assertions on those that `tab` planted."""
        tab = self.world.require(Tab, tab.id)
        ids = tab.row_ids[tab.row_ids.index(tab.header_id) + 1 :] if tab.header_id else tab.row_ids
        return [self.world.require(Row, id) for id in ids if id]

    def header(self, tab: Tab) -> Row:
        """The header row, whose facts go by column letter. It is what changes when a column is added."""
        return self.world.require(Row, str(tab.header_id))

    def background(self) -> None:
        random = self.random
        for number in self.many(2):
            end = self.world.today - timedelta(days=20 + 91 * number)
            period = f"{end.year} Q{(end.month + 2) // 3}"
            days = sorted(end - timedelta(days=random.randint(0, 19)) for _ in range(8))

            supplies = self.spreadsheet(f"Office supplies used, {period}", end)
            used = [
                (day, random.choice(SUPPLIES), random.randint(1, 12), self.amount(2, 30), "=C{row}*D{row}")
                for day in days
            ]
            self.tab(supplies, "Used", ["Date", "Item", "Quantity", "Unit cost", "Cost"], used)
            totals = [(item, "=SUMIF(Used!B:B,A{row},Used!E:E)") for item in SUPPLIES]
            self.tab(supplies, "Summary", ["Item", "Cost"], totals)

            talks = self.spreadsheet(f"Lunch and learn attendance, {period}", end, owner=self.colleague())
            given = [(day, random.choice(TALKS), self.colleague(), random.randint(6, 24)) for day in days[::2]]
            self.tab(talks, "Talks", ["Date", "Topic", "Speaker", "Attendees"], given)

            rooms = self.spreadsheet(f"Meeting room use, {period}", end, owner=self.colleague(), access="reader")
            use = [(room, random.randint(20, 160), f"{random.randint(25, 90)}%") for room in ROOMS]
            self.tab(rooms, "Rooms", ["Room", "Bookings", "Seats filled"], use)

    def samples(self) -> dict[str, str]:
        spreadsheet = self.spreadsheet("Seating", 5)
        self.tab(spreadsheet, "Desks", ["Name", "Desk", "Screens"], [(self.colleague(), "Corner", 1) for _ in range(3)])
        self.tab(spreadsheet, "Rooms", ["Room", "Seats"], [(room, 8) for room in ROOMS])
        return {"spreadsheet_id": spreadsheet.id, "sheet_id": "0", "tab": "Desks", "range": "Desks!B2:C2"}

    def _enter(self, grid: Grid, row: int, entries: Entries, header: Sequence[str]) -> None:
        placed = (
            [(header.index(name), entry) for name, entry in entries.items()]
            if isinstance(entries, Mapping)
            else enumerate(entries)
        )
        for column, entry in placed:
            grid.put(row, column, self._cell(entry, row))

    def _cell(self, entry: Entry, row: int) -> Cell:
        match entry:
            case Person() | Business():
                return notation.stored(entry.name)
            case Decimal():
                places = len(format(entry, "f").partition(".")[2])
                return notation.stored(float(entry), "0." + "0" * places if places else "")
            case datetime():
                return notation.typed(f"{entry.astimezone(self.world.zone) if entry.tzinfo else entry:%Y-%m-%d %H:%M}")
            case date():
                return notation.typed(entry.isoformat())
            case str():
                cell = notation.typed(entry.replace("{row}", str(row + 1)))
                return cell if cell.formula or cell.text == entry else notation.stored(entry)
        return notation.stored(entry)

    def _save(self, book: Book) -> None:
        """Planting rows leaves the file's date and editor as they were."""
        file = self.world.require(File, book.id)
        with self.world.at(file.modified_time):
            book.save(file.modified_by)
