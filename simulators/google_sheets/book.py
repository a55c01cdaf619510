"""A working copy of a spreadsheet: its tabs, and the one way by which changes to them become records."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from simulators.core import ApiError, World
from simulators.families import google_files as files
from simulators.google_sheets import a1
from simulators.google_sheets.a1 import Area
from simulators.google_sheets.formulas import recalculate
from simulators.google_sheets.grid import BLANK, Grid, Line
from simulators.google_sheets.records import Row, Spreadsheet, Tab


def find(world: World, spreadsheet_id: str, role: files.Role = "reader") -> "Book":
    spreadsheet = world.require(Spreadsheet, spreadsheet_id)
    if not files.may(world, world.require(files.File, spreadsheet.id), role):
        raise ApiError("The caller does not have permission", status=403, reason="forbidden")
    return Book(world, spreadsheet.id)


class Book:
    def __init__(self, world: World, spreadsheet_id: str) -> None:
        self.world, self.id = world, spreadsheet_id
        self.grids = [Grid(world, tab) for tab in files.tabs_of(world, spreadsheet_id)]

    @property
    def spreadsheet(self) -> Spreadsheet:
        return self.world.require(Spreadsheet, self.id)

    def titled(self, title: str) -> Grid | None:
        return next((grid for grid in self.grids if grid.title.casefold() == title.casefold()), None)

    def numbered(self, sheet_id: int) -> Grid:
        for grid in self.grids:
            if grid.tab.sheet_id == sheet_id:
                return grid
        raise ApiError(f"No grid with id: {sheet_id}", field="sheetId")

    def locate(self, text: str) -> tuple[Grid, Area]:
        """A range in A1 notation. One that names no tab is on the first that is visible."""
        title, _, cells = text.rpartition("!")
        grid = self.titled(a1.unquoted(title)) if title else next(grid for grid in self.grids if not grid.tab.hidden)
        if whole := self.titled(a1.unquoted(text)):
            return whole, Area()
        if grid is None or not re.fullmatch(a1.CELLS, cells):
            raise ApiError(f"Unable to parse range: {text}", field="range")
        area = Area.parse(cells)
        grid.covered(area)
        return grid, area

    def unused_title(self, stem: str) -> str:
        numbered = (f"{stem} {number}" for number in range(2, len(self.grids) + 2))
        return next(title for title in (stem, *numbered) if not self.titled(title))

    def add(self, title: str | None, sheet_id: int | None = None, *, copying: Tab | None = None) -> Grid:
        defaults = (f"Sheet{len(self.grids) + number}" for number in range(1, len(self.grids) + 2))
        title = title or next(default for default in defaults if not self.titled(default))
        self._check_title(title)
        if any(grid.tab.sheet_id == sheet_id for grid in self.grids):
            raise ApiError(f"A sheet with id {sheet_id} already exists.", field="sheetId")
        fields: dict[str, Any] = {} if sheet_id is None else {"sheet_id": sheet_id}
        if copying:
            tab = files.copy_tab(self.world, copying, self.id, title, **fields)
        else:
            tab = files.add_tab(self.world, self.id, title, **fields)
        self.grids.append(Grid(self.world, tab))
        return self.grids[-1]

    def remove(self, grid: Grid) -> None:
        if len(self.grids) == 1:
            raise ApiError("You can't remove all the sheets in a document.")
        self.grids.remove(grid)
        files.delete_tab(self.world, grid.tab)

    def place(self, grid: Grid, index: int) -> None:
        """Put the tab before the one that is now at the index."""
        before, after = self.grids[:index], self.grids[index:]
        self.grids = [
            *(other for other in before if other is not grid),
            grid,
            *(other for other in after if other is not grid),
        ]

    def rename(self, grid: Grid, title: str) -> None:
        if self.titled(title) is not grid:
            self._check_title(title)
        self.repoint(grid, lambda named, cells: (named and title, cells))
        grid.change(title=title)

    def repoint(self, target: Grid, change: Callable[[str, str], tuple[str, str] | None]) -> None:
        """Rewrite every reference to a tab, in the formulas of all tabs."""
        for grid in self.grids:

            def rewrite(title: str, cells: str, home: Grid = grid) -> tuple[str, str] | None:
                return change(title, cells) if (self.titled(title) if title else home) is target else (title, cells)

            for row, column, cell in grid.formulas():
                grid.lines[row].cells[column] = cell.but(formula=a1.rewritten(str(cell.formula), rewrite))

    def save(self, by: str | None = None) -> None:
        world = self.world
        if all(grid.tab.hidden for grid in self.grids):
            raise ApiError("You can't hide or remove all the visible sheets in a document.")
        # Results are stored, so TODAY() is the day of the task also in a tab that was planted earlier.
        recalculate(self.grids, world.start.now.astimezone(world.zone).date())
        for grid in self.grids:
            self._save_tab(grid)
        with world.consequences():
            world.update(self.spreadsheet, tab_ids=[grid.tab.id for grid in self.grids])
        files.touch(world, self.id, by or world.organization.me.email)

    def _save_tab(self, grid: Grid) -> None:
        world = self.world
        while grid.lines and not grid.lines[-1].id and not grid.lines[-1].cells:
            grid.lines.pop()
        row_ids = [self._save_row(grid, line) for line in grid.lines]
        for id in sorted({id for id in grid.tab.row_ids if id}.difference(row_ids)):
            world.delete(world.require(Row, id))
        grid.change(row_ids=row_ids, header_id=grid.tab.header_id if grid.tab.header_id in row_ids else None)
        world.update(grid.tab, title=grid.title, hidden=grid.tab.hidden)
        with world.consequences():
            world.update(grid.tab, **dict(grid.tab))

    def _save_row(self, grid: Grid, line: Line) -> str | None:
        while line.cells and line.cells[-1] == BLANK:
            line.cells.pop()
        row, cells = self.world.get(Row, line.id), tuple(line.cells)
        if row is None and cells:
            line.id = self.world.add(Row(id=self.world.new_id(Row), tab_id=grid.tab.id, cells=cells)).id
        elif row and row.cells != cells:
            with nullcontext() if line.edited else self.world.consequences():
                self.world.update(row, cells=cells)
        line.edited = False
        return line.id

    def _check_title(self, title: str) -> None:
        if self.titled(title):
            raise ApiError(f'A sheet with the name "{title}" already exists. Please enter another name.', field="title")
