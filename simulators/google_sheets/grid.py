"""A working copy of one tab. A call changes it freely, and `Book.save` writes the difference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from simulators.core import ApiError, World
from simulators.google_sheets import a1
from simulators.google_sheets.a1 import Area, Dimension
from simulators.google_sheets.records import Cell, Row, Tab

BLANK = Cell()
LIMITS: dict[Dimension, int] = {"ROWS": 20_000, "COLUMNS": 260}
COUNTS: dict[Dimension, str] = {"ROWS": "row_count", "COLUMNS": "column_count"}


@dataclass(eq=False)
class Line:
    """A row. It keeps its record's id wherever it moves."""

    id: str | None = None
    cells: list[Cell] = field(default_factory=list)
    edited: bool = False
    """Whether it was written to. Anything else that changes it, such as a formula's new result, is a consequence."""


class Grid:
    def __init__(self, world: World, tab: Tab) -> None:
        self.tab = tab
        self.lines = [Line(id, list(world.require(Row, id).cells)) if id else Line() for id in tab.row_ids]

    @property
    def title(self) -> str:
        return self.tab.title

    @property
    def width(self) -> int:
        """Of the part that is in use."""
        return max((len(line.cells) for line in self.lines), default=0)

    def size(self, dimension: Dimension) -> int:
        return self.tab.row_count if dimension == "ROWS" else self.tab.column_count

    def change(self, **fields: Any) -> None:
        self.tab = self.tab.but(**fields)

    def resize(self, dimension: Dimension, count: int) -> None:
        if count > max(LIMITS[dimension], self.size(dimension)):
            raise ApiError(f"This would take the sheet above the limit of {LIMITS[dimension]} {dimension.lower()}.")
        self.change(**{COUNTS[dimension]: count})

    def covered(self, area: Area) -> tuple[range, range]:
        """The rows and columns of an area, which must start on the grid."""
        rows, columns = area.within(self.tab.row_count, self.tab.column_count)
        if area.top >= self.tab.row_count or area.left >= self.tab.column_count:
            start = a1.name(self.title, range(area.top, 0), range(area.left, 1))
            limits = f"Max rows: {self.tab.row_count}, max columns: {self.tab.column_count}"
            raise ApiError(f"Range ({start}) exceeds grid limits. {limits}", field="range")
        return rows, columns

    def used(self, area: Area) -> tuple[range, range]:
        return area.within(len(self.lines), self.width)

    def name(self, area: Area) -> str:
        return a1.name(self.title, *self.covered(area))

    def cell(self, row: int, column: int) -> Cell:
        cells = self.lines[row].cells if row < len(self.lines) else ()
        return cells[column] if column < len(cells) else BLANK

    def block(self, area: Area) -> list[list[Cell]]:
        rows, columns = self.used(area)
        return [[self.cell(row, column) for column in columns] for row in rows]

    def formulas(self) -> list[tuple[int, int, Cell]]:
        cells = ((row, column, cell) for row, line in enumerate(self.lines) for column, cell in enumerate(line.cells))
        return [found for found in cells if found[2].formula]

    def filled(self, rows: Iterable[int], columns: Sequence[int]) -> list[int]:
        """Those of the rows that hold anything in the columns."""
        return [row for row in rows if any(not self.cell(row, column).blank for column in columns)]

    def end(self) -> int:
        """The first row below everything."""
        return max(self.filled(*self.used(Area())), default=-1) + 1

    def put(self, row: int, column: int, cell: Cell) -> None:
        """The grid grows to take it."""
        if row >= self.tab.row_count:
            self.resize("ROWS", row + 1)
        if column >= self.tab.column_count:
            self.resize("COLUMNS", column + 1)
        before = self.cell(row, column)
        if cell == before or (cell.blank and before.blank):
            return
        self.lines += [Line() for _ in range(row + 1 - len(self.lines))]
        line = self.lines[row]
        line.cells += [BLANK] * (column + 1 - len(line.cells))
        line.cells[column] = cell
        line.edited |= (cell.formula or cell.value) != (before.formula or before.value)

    def clear(self, area: Area) -> None:
        rows, columns = self.used(area)
        for row in rows:
            for column in columns:
                self.put(row, column, Cell(pattern=self.cell(row, column).pattern))
