"""Inserts, deletes, moves and sorts rows and columns. Rows keep their ids, and formulas follow what they refer to."""

from collections.abc import Sequence

from simulators.core import ApiError
from simulators.google_sheets import a1
from simulators.google_sheets.a1 import Area, Dimension
from simulators.google_sheets.book import Book
from simulators.google_sheets.grid import BLANK, Grid, Line
from simulators.google_sheets.operands import rank
from simulators.google_sheets.records import Cell


def insert(book: Book, grid: Grid, dimension: Dimension, start: int, count: int) -> None:
    size = grid.size(dimension)
    if start > size:
        raise ApiError(f"startIndex is larger than the grid's size ({size}).", field="startIndex")
    grid.resize(dimension, size + count)
    _rearrange(book, grid, dimension, [*range(start), *[None] * count, *range(start, size)], size)


def delete(book: Book, grid: Grid, dimension: Dimension, doomed: Sequence[int]) -> None:
    size, gone = grid.size(dimension), set(doomed)
    if len(gone) == size:
        raise ApiError(f"You can't delete all the {dimension.lower()} on the sheet.")
    if dimension == "COLUMNS":
        for row in grid.filled(range(len(grid.lines)), doomed):
            grid.lines[row].edited = True
    grid.resize(dimension, size - len(gone))
    _rearrange(book, grid, dimension, [index for index in range(size) if index not in gone], size)


def move(book: Book, grid: Grid, dimension: Dimension, moved: range, destination: int) -> None:
    """The destination is counted before anything is taken out."""
    size = grid.size(dimension)
    if destination > size:
        raise ApiError(f"destinationIndex is larger than the grid's size ({size}).", field="destinationIndex")
    before, after = (
        [index for index in part if index not in moved] for part in (range(destination), range(destination, size))
    )
    _rearrange(book, grid, dimension, [*before, *moved, *after], size)


def spans_whole_rows(grid: Grid, area: Area) -> bool:
    rows, columns = grid.used(area)
    return not grid.filled(rows, [column for column in range(grid.width) if column not in columns])


def sort(grid: Grid, area: Area, keys: Sequence[tuple[int, bool]]) -> None:
    """By `(column, descending)` keys, with empty cells last. Sorting only some columns tears the rows, as in Sheets."""
    rows, columns = grid.used(area)
    order = list(rows)
    for column, descending in reversed(keys):
        values = {row: grid.cell(row, column).value for row in rows}
        ranks = {row: rank(float(value) if type(value) is int else value) for row, value in values.items()}
        order.sort(key=ranks.__getitem__, reverse=descending)
        order.sort(key={row: value is None for row, value in values.items()}.__getitem__)
    moves = list(zip(rows, order, strict=True))
    blocks = {row: [copied(cell, row - source, 0) for cell in grid.lines[source].cells] for row, source in moves}
    if spans_whole_rows(grid, area):
        grid.lines[rows.start : rows.stop] = [grid.lines[source] for source in order]
        for row, cells in blocks.items():
            grid.lines[row].cells = cells
        return
    for row, cells in blocks.items():
        for column in columns:
            grid.put(row, column, cells[column] if column < len(cells) else BLANK)


def copied(cell: Cell, down: int, right: int) -> Cell:
    return cell.but(formula=a1.translated(cell.formula, down, right)) if cell.formula else cell


def _rearrange(book: Book, grid: Grid, dimension: Dimension, sources: Sequence[int | None], size: int) -> None:
    """`sources` gives each row's or column's former index among `size`, or None for a new one."""
    if dimension == "ROWS":
        grid.lines = [Line() if index is None or index >= len(grid.lines) else grid.lines[index] for index in sources]
    else:
        for row, line in enumerate(grid.lines):
            line.cells = [BLANK if index is None else grid.cell(row, index) for index in sources] if line.cells else []
    targets = {source: index for index, source in enumerate(sources)}

    def follow(title: str, cells: str) -> tuple[str, str] | None:
        start, end = Area.parse(cells).along(dimension)
        if start >= size:
            return title, cells
        kept = [targets[index] for index in range(start, min(end or size, size)) if index in targets]
        if not kept:
            return None
        return title, a1.respanned(cells, dimension, (min(kept), max(kept) + 1))

    book.repoint(grid, follow)
