"""The `where` and `order` parameters, which name the fields of a record as it is shown."""

import re
from datetime import UTC, datetime
from typing import Any

from simulators.core import ApiError, Json
from simulators.core.filters import Compare, Operator, comparisons, ordered, select
from simulators.core.grammar import Grammar
from simulators.xero import QUERY_ERROR

WHERE = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of (("OR"i | "||") all_of)*
    ?all_of: term (("AND"i | "&&") term)*
    ?term: "(" any_of ")"
        | ("NOT"i | "!") term -> negation
        | field OPERATOR value -> compare
        | field METHOD text ")" -> call
        | field -> flag
    field: NAME ("." NAME)* _FOLD?
    ?value: text | NUMBER | "true"i -> true | "false"i -> false | "null"i -> null
        | _GUID text ")"
        | _DATETIME NUMBER ("," NUMBER)* ")" -> moment
    text: STRING
    METHOD.2: /\.(Contains|StartsWith|EndsWith|Equals)\(/i
    _FOLD.2: /\.To(Lower|Upper)\(\)/i
    _GUID.2: /Guid(\.Parse)?\s*\(/i
    _DATETIME.2: /DateTime\s*\(/i
    NAME: /[A-Za-z]\w*/
    OPERATOR: /==|!=|<>|>=|<=|[=<>]/
    NUMBER: /-?[0-9]{1,15}(\.[0-9]{1,10})?/
    STRING: /"(""|\\.|[^"\\])*"/
    %ignore /\s+/
    """,
    supported=(
        'Field=="text" (in double quotes), !=, <, <=, >, >=, numbers, true, false, null, Guid("id"), '
        'DateTime(2027,01,31), Name.Contains("text"), StartsWith, EndsWith, AND, OR, NOT and ( ).'
    ),
    code=QUERY_ERROR,
)
OPERATORS: dict[str, Operator] = {
    "==": "=",
    "=": "=",
    "!=": "!=",
    "<>": "!=",
    "<": "<",
    "<=": "<=",
    ">": ">",
    ">=": ">=",
}
METHODS: dict[str, Operator] = {"contains": "contains", "startswith": "starts", "endswith": "ends", "equals": "="}


class _Filters:
    def compare(self, field: str, operator: str, value: Any) -> Compare:
        return Compare(field, OPERATORS[operator], value)

    def call(self, field: str, method: str, text: str) -> Compare:
        return Compare(field, METHODS[method.strip(".(").lower()], text)

    def flag(self, field: str) -> Compare:
        return Compare(field, "=", True)

    def field(self, *steps: str) -> str:
        return ".".join(steps)

    def text(self, quoted: str) -> str:
        return re.sub(r'["\\]"', '"', quoted[1:-1])

    def true(self) -> bool:
        return True

    def false(self) -> bool:
        return False

    def null(self) -> None:
        return None

    def moment(self, *numbers: str) -> datetime:
        try:
            year, month, day, hour, minute, second = map(int, (*numbers, "0", "0", "0")[:6])
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            raise WHERE.refusal(f"DateTime({','.join(numbers)}) is not a date") from None


def search(shown: list[Json], where: str | None, order: str | None) -> list[Json]:
    if where and where.strip():
        filter = WHERE.parse(where, _Filters())
        # AND and OR stop early, which would let a misspelt field through.
        for comparison in comparisons(filter):
            for record in shown[:1]:
                _value(record, comparison.field)
        shown = select(shown, filter, _value)
    return ordered(shown, [_sort_key(key) for key in (order or "").split(",") if key.strip()], _value)


def _sort_key(text: str) -> tuple[str, bool]:
    field, *direction = text.split()
    if [word.upper() for word in direction] not in ([], ["ASC"], ["DESC"]):
        raise ApiError(f"Invalid order: '{text}'. Give a field, then ASC or DESC.", code=QUERY_ERROR)
    return field, "".join(direction).upper() == "DESC"


def _value(record: Json, path: str) -> Any:
    found: Any = record
    for step in path.split("."):
        if found is None:
            return None
        names = {name.lower(): name for name in found} if isinstance(found, dict) else {}
        if step.lower() not in names:
            known = ", ".join(names.values()) or "none"
            raise ApiError(f"No property or field '{step}' exists in '{path}'. Known there: {known}", code=QUERY_ERROR)
        found = found[names[step.lower()]]
    return found
