"""Writes blocks of values, and finds the table to which rows are appended."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, TypeVar

from simulators.core import ApiError
from simulators.families.google_files import Scalar, letters
from simulators.google_sheets import notation
from simulators.google_sheets.a1 import Area
from simulators.google_sheets.grid import Grid

T = TypeVar("T")

InputOption = Literal["RAW", "USER_ENTERED"]
Values = Sequence[Sequence[Scalar | None]]


def transposed(rows: Sequence[Sequence[T]], filler: T) -> list[list[T]]:
    return [list(column) for column in zip_longest(*rows, fillvalue=filler)]


def write(grid: Grid, area: Area, rows: Values, option: InputOption) -> Area:
    """A null leaves its cell alone. A single cell only says where to start, and a larger area is also a bound."""
    bottom, right = area.top + len(rows), area.left + max(map(len, rows), default=0)
    if not area.is_cell:
        for end, limit, place in (
            (bottom, area.rows[1], f"row [{bottom}]"),
            (right, area.columns[1], f"column [{letters(right - 1)}]"),
        ):
            if limit is not None and end > limit:
                raise ApiError(f"Requested writing within range [{grid.name(area)}], but tried writing to {place}")
    enter = notation.stored if option == "RAW" else notation.typed
    for row, values in enumerate(rows, area.top):
        for column, value in enumerate(values, area.left):
            if value is not None:
                grid.put(row, column, enter(value, grid.cell(row, column).pattern))
    return Area((area.top, bottom), (area.left, right))


def table_in(grid: Grid, area: Area) -> Area | None:
    """The last block of adjoining rows and columns that the area touches."""
    rows, columns = grid.used(area)
    touched, everywhere = grid.filled(rows, columns), range(grid.width)
    if not touched:
        return None
    top, bottom = _run(touched[-1], grid.filled(range(len(grid.lines)), everywhere))
    occupied = [column for column in everywhere if grid.filled(range(top, bottom), [column])]
    left, right = _run(next(column for column in occupied if column in columns), occupied)
    return Area((top, bottom), (left, right))


def _run(start: int, among: Sequence[int]) -> tuple[int, int]:
    """The span of consecutive numbers around one of them."""
    present, low, high = set(among), start, start
    while low - 1 in present:
        low -= 1
    while high in present:
        high += 1
    return low, high
