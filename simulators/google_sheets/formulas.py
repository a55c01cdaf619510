"""Parses formulas, and works out every one in a spreadsheet."""

import inspect
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import lru_cache

from simulators.core import ApiError
from simulators.core.grammar import Grammar
from simulators.google_sheets import a1, notation
from simulators.google_sheets.a1 import Area
from simulators.google_sheets.functions import DATE, FUNCTIONS
from simulators.google_sheets.grid import Grid
from simulators.google_sheets.operands import (
    Fault,
    Single,
    Styled,
    Table,
    Value,
    attempt,
    flat,
    operate,
    pattern_of,
    single,
)
from simulators.google_sheets.records import Cell

FORMULA = Grammar(
    rf"""
    ?start: "=" comparison
    ?comparison: joined | comparison COMPARE joined -> binary
    !?joined: sum | joined "&" sum -> binary
    !?sum: product | sum ("+" | "-") product -> binary
    !?product: power | product ("*" | "/") power -> binary
    !?power: signed | power "^" signed -> binary
    ?signed: atom | "-" signed -> negative | "+" signed
    ?atom: NUMBER -> number
         | STRING -> string
         | REFERENCE -> reference
         | NAME -> name
         | FAULT -> fault
         | NAME "(" ")" -> call
         | NAME "(" comparison ("," [comparison])* ")" -> call
         | atom "%" -> percent
         | "(" comparison ")"
    COMPARE: /<>|<=|>=|=|<|>/
    REFERENCE.2: /{a1.REFERENCE}/
    NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    STRING: /"([^"]|"")*"/
    NAME: /[A-Za-z_][\w.]*/
    FAULT: "#REF!"
    %ignore /\s+/
    """,
    supported="numbers, text, references, operators and function calls.",
)

Expression = Callable[["_Scope"], Value]
Place = tuple[Grid, int, int]


class _Expressions:
    def binary(self, left: Expression, symbol: str, right: Expression) -> Expression:
        return lambda scope: attempt(operate, left(scope), symbol, right(scope))

    def negative(self, operand: Expression) -> Expression:
        return self.binary(self.number("0"), "-", operand)

    def percent(self, operand: Expression) -> Expression:
        return self.binary(operand, "/", self.number("100"))

    def number(self, digits: str) -> Expression:
        return lambda scope: attempt(float, digits)

    def string(self, quoted: str) -> Expression:
        return lambda scope: quoted[1:-1].replace('""', '"')

    def fault(self, code: str) -> Expression:
        return lambda scope: Fault(code)

    def name(self, name: str) -> Expression:
        return (lambda scope: name.upper() == "TRUE") if name.upper() in ("TRUE", "FALSE") else self.fault("#NAME?")

    def reference(self, reference: str) -> Expression:
        title, _, cells = reference.rpartition("!")
        area = Area.parse(cells)
        return lambda scope: scope.read(a1.unquoted(title), area)

    def call(self, name: str, *arguments: Expression | None) -> Expression:
        if name.upper() == "TODAY":
            return lambda scope: scope.today
        if name.upper() not in FUNCTIONS:
            supported = ", ".join(sorted([*FUNCTIONS, "TODAY"]))
            raise ApiError(f"Unsupported function: {name}. Supported: {supported}.", field="values")
        function = FUNCTIONS[name.upper()]
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError:
            return self.fault("#N/A")
        return lambda scope: attempt(function, *(argument(scope) if argument else None for argument in arguments))


@lru_cache(maxsize=4096)
def _compiled(formula: str) -> Expression:
    """As in Sheets, what cannot be parsed is an error value. A function that is missing here is refused."""
    try:
        expression: Expression = FORMULA.parse(formula, _Expressions())
    except ApiError as error:
        if error.field != "query":
            raise
        return _Expressions().fault("#ERROR!")
    return expression


class _Waiting(Exception):
    """A formula reads others that are not yet worked out. A work list, unlike recursion, takes chains of any length."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places


class _Scope:
    """One pass over a spreadsheet."""

    def __init__(self, grids: Sequence[Grid], today: date) -> None:
        self.today = Styled(notation.serial(datetime.combine(today, time())), DATE)
        self._grids = {grid.title.casefold(): grid for grid in grids}
        self._home = grids[0]
        self._results: dict[Place, Single] = {}
        self._tables: dict[tuple[Grid, Area], Table] = {}

    def result(self, wanted: Place) -> Single:
        work, begun = [wanted], set()
        while work:
            place = work[-1]
            if place in self._results:
                work.pop()
                continue
            begun.add(place)
            self._home, row, column = place
            try:
                value = _compiled(str(self._home.cell(row, column).formula))(self)
                self._results[place] = flat(attempt(single, value))[0]
            except _Waiting as waiting:
                if begun.intersection(waiting.places):
                    self._results[place] = Fault("#REF!")
                else:
                    work += waiting.places[::-1]
        return self._results[wanted]

    def read(self, title: str, area: Area) -> Value:
        grid = self._grids.get(title.casefold()) if title else self._home
        if grid is None:
            return Fault("#REF!")
        if (grid, area) not in self._tables:
            # One empty row stands for all that lie below the data.
            height, width = max(len(grid.lines), area.top) + 1, max(grid.size("COLUMNS"), area.left + 1)
            rows, columns = area.within(height, width)
            places = [(grid, row, column) for row in rows for column in columns if grid.cell(row, column).formula]
            if unknown := [place for place in places if place not in self._results]:
                raise _Waiting(unknown)
            self._tables[grid, area] = [[self._value((grid, row, column)) for column in columns] for row in rows]
        return self._tables[grid, area]

    def _value(self, place: Place) -> Single:
        cell = place[0].cell(*place[1:])
        value = self._results[place] if cell.formula else cell.value
        if isinstance(value, bool) or not isinstance(value, int | float):
            return value
        return Styled(value, cell.pattern or pattern_of(value))


def recalculate(grids: Sequence[Grid], today: date) -> None:
    scope = _Scope(grids, today)
    for grid in grids:
        for row, column, cell in grid.formulas():
            result = scope.result((grid, row, column))
            if isinstance(result, Fault):
                shown = Cell(value=str(result), text=str(result), failed=True)
            else:
                shown = notation.stored(result, cell.pattern or pattern_of(result))
            grid.lines[row].cells[column] = shown.but(formula=cell.formula, pattern=cell.pattern)
