"""The SCIM-style expressions of `search` and `filter`, read against items as the API shows them."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from simulators.core import Json
from simulators.core.filters import Compare, Filter, Operator, comparisons, select
from simulators.core.grammar import Grammar

EXPRESSION = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of ("or"i all_of)*
    ?all_of: term ("and"i term)*
    ?term: "(" any_of ")" | "not"i "(" any_of ")" -> negation | NAME OPERATOR VALUE -> compare | NAME "pr"i -> present
    NAME: /[a-zA-Z_][\w.]*/
    OPERATOR: /(eq|ne|gt|ge|lt|le|sw|ew|co)\b/i
    VALUE: /"(\\.|[^"\\])*"|true|false|-?[0-9]+/
    %ignore /\s+/
    """,
    supported='eq, ne, gt, ge, lt, le, sw, ew, co and pr, with and, or, not and ( ), as in status eq "ACTIVE".',
    code="E0000031",
)
OPERATORS: dict[str, Operator] = {
    "eq": "=",
    "ne": "!=",
    "gt": ">",
    "ge": ">=",
    "lt": "<",
    "le": "<=",
    "sw": "starts",
    "ew": "ends",
    "co": "contains",
}


class _Filters:
    def compare(self, name: str, operator: str, value: str) -> Compare:
        text = re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith('"') else value
        return Compare(name, OPERATORS[operator.lower()], text)

    def present(self, name: str) -> Compare:
        return Compare(name, "!=", None)


def parse(expression: str, fields: Collection[str]) -> Filter:
    filter: Filter = EXPRESSION.parse(expression, _Filters())
    for comparison in comparisons(filter):
        require_known(comparison.field, fields)
    return filter


def require_known(name: str, fields: Collection[str]) -> None:
    if name not in fields:
        raise EXPRESSION.refusal(f"{name} is not one of {', '.join(fields)}"[:520])


def matching(items: list[Json], expression: str | None, fields: Collection[str]) -> list[Json]:
    return select(items, parse(expression, fields), value) if expression else items


def value(item: Any, path: str) -> Any:
    """The value at a dotted path. Through a list, it is the list of each item's."""
    for step in path.split("."):
        if isinstance(item, list):
            item = [each.get(step) for each in item]
        else:
            item = item.get(step) if isinstance(item, Mapping) else None
    return item
