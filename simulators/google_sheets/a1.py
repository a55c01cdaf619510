"""A1 notation, in requests and inside formulas."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

from simulators.families.google_files import letters

Dimension = Literal["ROWS", "COLUMNS"]
Span = tuple[int, int | None]
"""Counted from 0, without its end. No end means to the edge of the tab."""

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[1-9][0-9]{0,6}"
CELLS = rf"(?:{_COLUMN}(?:{_ROW})?:{_COLUMN}(?:{_ROW})?|(?:{_COLUMN})?{_ROW}:{_ROW}|{_COLUMN}{_ROW})"
REFERENCE = rf"(?:(?:'(?:[^']|'')+'|\w+)!)?{CELLS}(?![\w(])"


@dataclass(frozen=True)
class Area:
    rows: Span = (0, None)
    columns: Span = (0, None)

    @classmethod
    def parse(cls, cells: str) -> Self:
        """From text that matches `CELLS`."""
        corners = [cells.partition(":")[0], cells.rpartition(":")[2]]
        rows = [int(found[0]) - 1 if (found := re.search("[0-9]+", corner)) else None for corner in corners]
        columns = [_column(found[0]) if (found := re.search("[A-Za-z]+", corner)) else None for corner in corners]
        return cls(_span(*rows), _span(*columns))

    @property
    def top(self) -> int:
        return self.rows[0]

    @property
    def left(self) -> int:
        return self.columns[0]

    @property
    def is_cell(self) -> bool:
        return (self.rows[1], self.columns[1]) == (self.top + 1, self.left + 1)

    def along(self, dimension: Dimension) -> Span:
        return self.rows if dimension == "ROWS" else self.columns

    def within(self, height: int, width: int) -> tuple[range, range]:
        """The rows and the columns that it covers of a grid."""
        return range(height)[slice(*self.rows)], range(width)[slice(*self.columns)]


def name(title: str, rows: range, columns: range) -> str:
    first, last = f"{letters(columns.start)}{rows.start + 1}", f"{letters(columns.stop - 1)}{rows.stop}"
    return f"{quoted(title)}!{first}" + (f":{last}" if rows and columns and last != first else "")


def quoted(title: str) -> str:
    is_plain = re.fullmatch(r"[^\W\d]\w*", title) and not re.fullmatch(CELLS, title)
    return title if is_plain else "'" + title.replace("'", "''") + "'"


def unquoted(title: str) -> str:
    return title[1:-1].replace("''", "'") if len(title) > 1 and title[0] == title[-1] == "'" else title


def rewritten(formula: str, change: Callable[[str, str], tuple[str, str] | None]) -> str:
    """`change` maps each reference's tab (empty for the formula's own) and cells to new ones, or to None if lost."""

    def rewrite(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        title, _, cells = found[0].rpartition("!")
        changed = change(unquoted(title), cells)
        if changed is None:
            return "#REF!"
        return f"{quoted(changed[0])}!{changed[1]}" if changed[0] else changed[1]

    return re.sub(rf'"[^"]*"|(?<![\w.]){REFERENCE}', rewrite, formula)


def respanned(cells: str, dimension: Dimension, span: Span) -> str:
    """The reference with other rows or columns, and its `$` signs where they were."""
    indexes = iter((span[0], (span[1] or 0) - 1))
    if dimension == "ROWS":
        return re.sub("[0-9]+", lambda _: str(next(indexes) + 1), cells)
    return re.sub("[A-Za-z]+", lambda _: letters(next(indexes)), cells)


def translated(formula: str, down: int, right: int) -> str:
    """The formula as it reads when copied elsewhere: only references without `$` follow."""

    def move(title: str, cells: str) -> tuple[str, str] | None:
        moved = ""
        for anchor, part in re.findall(r"(\$?)([A-Za-z]+|[0-9]+|:)", cells):
            if anchor or part == ":":
                moved += anchor + part
                continue
            index = int(part) - 1 + down if part.isdigit() else _column(part) + right
            if index < 0:
                return None
            moved += str(index + 1) if part.isdigit() else letters(index)
        return title, moved

    return rewritten(formula, move)


def _column(name: str) -> int:
    places = enumerate(name.upper()[::-1])
    return sum(int(26**place) * (ord(letter) - ord("A") + 1) for place, letter in places) - 1


def _span(first: int | None, last: int | None) -> Span:
    if last is None:
        return first or 0, None
    return min(first or 0, last), max(first or 0, last) + 1
