"""Compiles a formula, for filterByFormula, views and computed fields."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from simulators.airtable.functions import ERROR, ERROR_PROOF, FUNCTIONS, MAX_TEXT, OPERATORS
from simulators.airtable.records import Row
from simulators.core import ApiError
from simulators.core.grammar import Grammar


@dataclass(frozen=True)
class Scope:
    row: Row
    now: datetime
    operand: Callable[[str], Any]
    """The value of a field, by the key that the compiler's `resolve` gave for it."""


Formula = Callable[[Scope], Any]

SCOPED: dict[str, Formula] = {
    "RECORD_ID": lambda scope: scope.row.id,
    "CREATED_TIME": lambda scope: scope.row.created_time,
    "LAST_MODIFIED_TIME": lambda scope: scope.row.modified_time,
    "NOW": lambda scope: scope.now,
    "TODAY": lambda scope: scope.now.replace(hour=0, minute=0, second=0, microsecond=0),
}
FORMULA = Grammar(
    r"""
    ?start: comparison
    ?comparison: joined | comparison COMPARE joined -> operation
    ?joined: sum | joined AMPERSAND sum -> operation
    ?sum: product | sum (PLUS | MINUS) product -> operation
    ?product: atom | product TIMES atom -> operation
    ?atom: NUMBER -> number
         | STRING -> string
         | (BRACED | NAME) -> field
         | NAME "(" (comparison ("," comparison)*)? ")" -> call
         | MINUS atom -> negative
         | "(" comparison ")"
    COMPARE: /!=|<=|>=|[=<>]/
    AMPERSAND: "&"
    PLUS: "+"
    MINUS: "-"
    TIMES: /[*\/]/
    NUMBER: /[0-9]*\.?[0-9]+/
    STRING: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/
    BRACED: /\{(\\.|[^}\\])*\}/
    NAME: /[^\W\d]\w*/
    %ignore /\s+/
    """,
    supported=f"{{Field}}, 'text', numbers, {' '.join(OPERATORS)} and {' '.join([*FUNCTIONS, *SCOPED])}.",
    code="INVALID_FILTER_BY_FORMULA",
)


class _Compiler:
    def __init__(self, resolve: Callable[[str], str | None]) -> None:
        self._resolve = resolve

    def number(self, digits: str) -> Formula:
        return lambda scope: Decimal(digits)

    def string(self, quoted: str) -> Formula:
        value = re.sub(r"""\\(["'\\n])""", lambda found: found[1].replace("n", "\n"), quoted[1:-1])
        return lambda scope: value

    def field(self, token: str) -> Formula:
        name = re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == "{" else token
        if (key := self._resolve(name)) is not None:
            return lambda scope: scope.operand(key)
        if token.upper() in ("TRUE", "FALSE"):
            return self.call(token)
        raise ApiError(f"The formula is invalid. Unknown field names: {name}", code=FORMULA.code)

    def operation(self, left: Formula, sign: str, right: Formula) -> Formula:
        return _applied(OPERATORS[sign], (left, right))

    def negative(self, sign: str, operand: Formula) -> Formula:
        return self.operation(self.number("0"), sign, operand)

    def call(self, name: str, *arguments: Formula) -> Formula:
        name = name.upper()
        if name in SCOPED and not arguments:
            return SCOPED[name]
        try:
            inspect.signature(FUNCTIONS[name]).bind(*arguments)
        except (KeyError, TypeError):
            raise FORMULA.refusal(f"there is no function {name} of {len(arguments)} arguments") from None
        return _applied(FUNCTIONS[name], arguments, error_proof=name in ERROR_PROOF)


def compiled(source: str, resolve: Callable[[str], str | None]) -> Formula:
    """`resolve` gives a key for each field name that exists."""
    formula: Formula = FORMULA.parse(source, _Compiler(resolve))
    return formula


def _applied(function: Callable[..., Any], arguments: Sequence[Formula], *, error_proof: bool = False) -> Formula:
    def evaluate(scope: Scope) -> Any:
        values = [argument(scope) for argument in arguments]
        if ERROR in values and not error_proof:
            return ERROR
        try:
            result = function(*values)
        except (ValueError, ArithmeticError):
            return ERROR
        if isinstance(result, int | Decimal):
            return Decimal(result) if abs(Decimal(result)) < 10**100 else ERROR
        return ERROR if isinstance(result, str) and len(result) > MAX_TEXT else result

    return evaluate
