"""What Jira and Confluence share: the site, account ids, the document format and the clauses of JQL and CQL."""

import re
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any, ClassVar

from dateutil.relativedelta import relativedelta
from pydantic import BaseModel

from simulators.core import Json, World, ids
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Operator
from simulators.core.grammar import Grammar

SITE = "https://company.atlassian.net"
HOSTS = ("*.atlassian.net",)

MENTION = re.compile(r"\[~accountid:([^\]\s]+)\]")
CLAUSES = r"""
    start: [any_of] [ordering]
    ?any_of: all_of (_OR all_of)*
    ?all_of: term (_AND term)*
    ?term: _NOT term -> negation | "(" any_of ")" | TEXT OPERATOR operand -> clause
    operand: value | "(" value ("," value)* ")"
    value: TEXT | TEXT "(" (TEXT ("," TEXT)*)? ")" -> call
    ordering: _ORDER_BY sort_key ("," sort_key)*
    sort_key: TEXT [DIRECTION]
    _OR.2: /or\b|\|\|/i
    _AND.2: /and\b|&&/i
    _NOT.2: /not\b/i
    _ORDER_BY.3: /order\s+by\b/i
    DIRECTION: /(asc|desc)\b/i
    OPERATOR: /[!<>]?=|!?~|[<>]|(is\s+not|not\s+in|is|in)\b/i
    TEXT: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|[^\s"'(),=!<>~&|]+/
    %ignore /\s+/
"""
SYNONYMS = {"in": "=", "is": "=", "not in": "!=", "is not": "!="}
ORDERINGS: dict[str, Operator] = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}
UNITS = {
    "m": relativedelta(minutes=1),
    "h": relativedelta(hours=1),
    "d": relativedelta(days=1),
    "w": relativedelta(weeks=1),
    "M": relativedelta(months=1),
    "y": relativedelta(years=1),
}
PERIODS = {"day": "d", "week": "w", "month": "M", "year": "y"}


def account_id(world: World, email: str) -> str:
    """A person has one account in every product, so it follows from who they are."""
    return "712020:" + ids.uuid(int.from_bytes(blake2b(f"{world.start.seed} {email}".encode()).digest()))


class Node(BaseModel):
    """A node of the Atlassian Document Format."""

    type: str
    text: str = ""
    attrs: dict[str, Any] = {}
    marks: list["Node"] = []
    content: list["Node"] = []

    def as_text(self) -> str:
        """Mentions, links, lists and tables come out as wiki markup. Emphasis is lost."""
        parts = [node.as_text() for node in self.content]
        match self.type:
            case "text":
                href = next((mark.attrs.get("href") for mark in self.marks if mark.type == "link"), None)
                return self.text if href in (None, self.text) else f"[{self.text}|{href}]"
            case "hardBreak":
                return "\n"
            case "mention":
                return f"[~accountid:{self.attrs.get('id')}]"
            case "paragraph" | "heading" | "codeBlock" | "taskItem":
                return "".join(parts)
            case "bulletList" | "orderedList" | "taskList":
                return "\n".join(f"{'#' if self.type == 'orderedList' else '*'} {part}" for part in parts)
            case "tableRow":
                return f"|{'|'.join(parts)}|"
            case "table" | "listItem":
                return "\n".join(parts)
        return "\n\n".join(parts) or str(self.attrs.get("text") or self.attrs.get("url") or "")


def document(text: str) -> Json:
    """The document whose `as_text` is this text."""

    def inline(line: str) -> list[Json]:
        return [
            {"type": "mention", "attrs": {"id": piece}} if index % 2 else {"type": "text", "text": piece}
            for index, piece in enumerate(MENTION.split(line))
            if piece
        ]

    def paragraph(block: str) -> Json:
        nodes = [node for line in block.split("\n") for node in ({"type": "hardBreak"}, *inline(line))]
        return {"type": "paragraph", "content": nodes[1:]}

    return {"type": "doc", "version": 1, "content": [paragraph(block) for block in text.split("\n\n")]}


def indexed(text: str) -> str:
    """Text as the search index holds it: stemmed, so that `refunds` finds `refunded`."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return "".join(
        " " + re.sub(r"(?<=\w{3})(ies|ied|ings?|ed|es|(?<![su])s|e|(?<![aeou])y)$", "", word) for word in words
    )


def text_search(field: str, query: str) -> Filter:
    """The `~` operator, on a field whose value is `indexed`: every word, "a phrase", a prefix* and OR."""

    def term(text: str) -> Filter:
        return Compare(field, "contains" if text.endswith("*") else "words", indexed(text))

    choices = [re.findall(r'"[^"]*"|\S+', choice) for choice in query.split(" OR ")]
    return AnyOf(
        tuple(AllOf(tuple(term(text) for text in texts if text != "AND" and indexed(text))) for texts in choices)
    )


@dataclass(frozen=True)
class Value:
    """A literal, or a call with the function's name in lower case. EMPTY is a call of `empty`."""

    text: str = ""
    function: str | None = None
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.function}()" if self.function else self.text


def unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "\"'" else text


class Clauses:
    """Builds a filter and its sort keys from `CLAUSES`. A language adds `clause`, which knows its fields."""

    grammar: ClassVar[Grammar]

    def __init__(self, world: World) -> None:
        self.world = world

    def start(self, filter: Filter | None, keys: tuple[tuple[str, bool], ...] | None) -> tuple[Any, ...]:
        return filter, keys or ()

    def operand(self, *values: Any) -> tuple[Any, ...]:
        return values

    ordering = operand

    def sort_key(self, name: str, direction: str | None) -> tuple[str, bool]:
        return unquoted(name).lower(), (direction or "").lower() == "desc"

    def value(self, text: str) -> Value:
        return Value(function="empty") if text.lower() in ("empty", "null") else Value(unquoted(text))

    def call(self, name: str, *arguments: str) -> Value:
        return Value(function=name.lower(), arguments=tuple(map(unquoted, arguments)))

    @staticmethod
    def symbol(operator: str) -> str:
        return SYNONYMS.get(" ".join(operator.lower().split()), operator)

    def moment(self, value: Value) -> datetime:
        """A date, a date and time, an offset from now or a date function, in the company's time zone."""
        now, offset = self.world.now.astimezone(self.world.zone), " ".join(value.arguments)
        try:
            if edge := re.fullmatch(r"(start|end)of(day|week|month|year)", value.function or ""):
                unit = PERIODS[edge[2]]
                days_in = {"d": 0, "w": now.isoweekday() % 7, "M": now.day - 1, "y": now.timetuple().tm_yday - 1}
                start = now.replace(hour=0, minute=0, second=0, microsecond=0) - relativedelta(days=days_in[unit])
                start += _span(offset, unit)
                return start if edge[1] == "start" else start + UNITS[unit] - relativedelta(seconds=1)
            if value.function == "now":
                return now + _span(offset, "m")
            if parts := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?: (\d\d?):(\d\d))?", value.text):
                year, month, day, hour, minute = (int(part or 0) for part in parts.groups())
                return datetime(year, month, day, hour, minute, tzinfo=self.world.zone)
            if value.text:
                return now + _span(value.text, "m")
        except ValueError:
            pass
        raise self.grammar.refusal(f"'{value}' is not a date")


def _span(text: str, default_unit: str) -> relativedelta:
    if not re.fullmatch(r"[-+]?(\d{1,5}[mhdwMy] ?)*(\d{1,5})?", text):
        raise ValueError(text)
    spans = (UNITS[unit or default_unit] * int(count) for count, unit in re.findall(r"(\d+)(\w?)", text))
    total = sum(spans, relativedelta())
    return -total if text.startswith("-") else total
