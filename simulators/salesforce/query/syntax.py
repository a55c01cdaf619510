"""The grammars of SOQL and SOSL, and the statements that they build."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from simulators.core.grammar import Grammar

CLAUSES = r"""
    query: "SELECT"i columns "FROM"i NAME [NAME] [where] [grouping] [having] [ordering] [limit] [offset]
    columns: column ("," column)* -> several
    ?column: term [NAME] | "(" query ")"
    term: NAME -> path | NAME "(" [NAME] ")" -> call
    ?where: "WHERE"i condition
    ?having: "HAVING"i condition
    grouping: "GROUP"i "BY"i term ("," term)* -> several
    ordering: "ORDER"i "BY"i order ("," order)* -> several
    order: term [direction] [nulls]
    !direction: "ASC"i -> word | "DESC"i -> word
    !nulls: "NULLS"i "FIRST"i -> word | "NULLS"i "LAST"i -> word
    limit: "LIMIT"i COUNT -> count
    offset: "OFFSET"i COUNT -> count
    ?condition: unit | unit ("AND"i unit)+ -> all_of | unit ("OR"i unit)+ -> any_of
    ?unit: "(" condition ")" | "NOT"i unit -> negation
        | term comparison value -> test
        | term membership "(" (values | query) ")" -> test
    !comparison: OPERATOR -> word | "LIKE"i -> word
    !membership: "IN"i -> word | "NOT"i "IN"i -> word | "INCLUDES"i -> word | "EXCLUDES"i -> word
    values: value ("," value)* -> several
    value: STRING -> text | MOMENT -> moment | NUMBER -> number | NAME [":" COUNT] -> keyword
    NAME: /[a-z_][a-z0-9_.]*/i
    OPERATOR: /!=|<>|<=|>=|=|<|>/
    STRING: /'(?:[^'\\]|\\.)*'/s
    MOMENT.2: /[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.]+(Z|[+-][0-9:]+))?/
    NUMBER: /[+-]?[0-9]+(\.[0-9]+)?/
    COUNT: /[0-9]{1,9}/
    %ignore /\s+/
"""
SUPPORTED = (
    "SELECT fields, Parent.Field, (child subquery), FIELDS(ALL) or aggregates FROM Object WHERE ... GROUP BY ... "
    "HAVING ... ORDER BY ... LIMIT n OFFSET n. There is no *, JOIN or AS. Mixed AND and OR need parentheses. "
    "Text goes in single quotes; dates and literals such as LAST_N_DAYS:30 go in none."
)
SOQL = Grammar("?start: query" + CLAUSES, SUPPORTED, "MALFORMED_QUERY")
CONDITION = Grammar("?start: condition" + CLAUSES, SUPPORTED, "MALFORMED_QUERY")
SOSL = Grammar(
    r"""
    start: "FIND"i BRACED ["IN"i NAME "FIELDS"i] [returning] [limit] -> search
    returning: "RETURNING"i target ("," target)* -> several
    target: NAME ["(" columns [where] [ordering] [limit] ")"]
    BRACED: /\{(?:[^}\\]|\\.)*\}/s
    """
    + CLAUSES,
    "FIND {words} IN ALL FIELDS RETURNING Account(Id, Name WHERE ... ORDER BY ... LIMIT n), Contact LIMIT n.",
    "MALFORMED_SEARCH",
)


@dataclass(frozen=True)
class Term:
    path: str
    function: str = ""
    """In upper case."""


@dataclass(frozen=True)
class Column:
    term: Term
    alias: str | None = None


@dataclass(frozen=True)
class Order:
    term: Term
    descending: bool
    nulls_last: bool


@dataclass(frozen=True)
class Value:
    form: Literal["text", "moment", "number", "keyword"]
    written: str
    count: int | None = None

    @property
    def text(self) -> str:
        return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), self.written)


@dataclass(frozen=True)
class Test:
    term: Term
    operator: str
    operand: "Value | tuple[Value, ...] | Query"


@dataclass(frozen=True)
class Query:
    columns: "tuple[Column | Query, ...]"
    object: str
    alias: str | None = None
    where: Any = None
    """Tests, joined by the core's AllOf, AnyOf and Not."""
    grouping: tuple[Term, ...] | None = None
    having: Any = None
    ordering: tuple[Order, ...] | None = None
    limit: int | None = None
    offset: int | None = None


@dataclass(frozen=True)
class Search:
    words: str
    group: str
    targets: tuple[Query, ...]
    limit: int | None


def listing(name: str, fields: tuple[str, ...] = ("Id",)) -> Query:
    return Query(tuple(Column(Term(field)) for field in fields), name)


class Statements:
    query, column, test, path, count = Query, Column, Test, Term, int

    def several(self, *items: Any) -> tuple[Any, ...]:
        return items

    def word(self, *words: str) -> str:
        return " ".join(words).upper()

    def call(self, function: str, path: str | None) -> Term:
        # A picklist's labels are its values here.
        return Term(path or "", "" if function.upper() == "TOLABEL" else function.upper())

    def order(self, term: Term, direction: str | None, nulls: str | None) -> Order:
        return Order(term, direction == "DESC", nulls == "NULLS LAST")

    def text(self, quoted: str) -> Value:
        return Value("text", quoted[1:-1])

    def moment(self, written: str) -> Value:
        return Value("moment", written)

    def number(self, written: str) -> Value:
        return Value("number", written)

    def keyword(self, word: str, count: str | None) -> Value:
        return Value("keyword", word.upper(), None if count is None else int(count))

    def target(self, name: str, columns: Any, where: Any, ordering: Any, limit: int | None) -> Query:
        return Query(columns, name, where=where, ordering=ordering, limit=limit) if columns else listing(name)

    def search(self, braced: str, group: str | None, targets: tuple[Query, ...] | None, limit: int | None) -> Search:
        return Search(braced[1:-1], (group or "ALL").upper(), targets or (), limit)
