"""Runs a text search across objects."""

import re
from fnmatch import fnmatchcase

from simulators.core import ApiError, Json
from simulators.core.filters import AllOf, Compare, Filter, Not
from simulators.core.grammar import Grammar
from simulators.salesforce.fields import Field
from simulators.salesforce.query import soql
from simulators.salesforce.query.syntax import Search, listing
from simulators.salesforce.query.terms import Scope
from simulators.salesforce.schema import Org

WORDS = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of ("OR"i all_of)*
    ?all_of: unit ("AND"i? unit | "AND"i negation)*
    negation: "NOT"i unit
    ?unit: "(" any_of ")" | WORD -> phrase | QUOTED -> phrase
    WORD: /(?:[^\s()"\\]|\\.)+/i
    QUOTED: /"[^"]*"/
    %ignore /\s+/
    """,
    'words, "a phrase", the wildcards * and ?, AND, OR, AND NOT and parentheses.',
    "MALFORMED_SEARCH",
)
TEXT = ("string", "textarea", "email", "phone", "url")
GROUPS = ("ALL", "NAME", "EMAIL", "PHONE")


class _Phrases:
    def phrase(self, written: str) -> Compare:
        return Compare("text", "words", re.findall(r"(?:[^\W_]|[*?])+", written.casefold()))


def run(org: Org, search: Search) -> Json:
    if search.group not in GROUPS:
        raise ApiError(f"Search in one of these groups of fields: {', '.join(GROUPS)}", code="MALFORMED_SEARCH")
    if len(search.words.strip(' *?"')) < 2:
        raise ApiError("search term must be longer than one character", code="INVALID_SEARCH")
    wanted: Filter = WORDS.parse(search.words, _Phrases())
    rows: list[Json] = []
    for query in search.targets or [listing(of.name) for of in org.types() if of.writable]:
        of = org.type(query.object, status=400)
        fields = [field for field in of.fields.values() if _is_searched(field, search.group)]
        found = [
            record
            for record in org.records(of)
            if _matches(wanted, [word for field in fields for word in _words(field, record.value(field))])
        ]
        rows += soql.selection(Scope(org, of), query, nested=True)(found)
    return {"searchRecords": rows[: search.limit]}


def _is_searched(field: Field, group: str) -> bool:
    if group == "NAME":
        return field.name in ("Name", "Company", "Subject", "CaseNumber", "ContractNumber")
    return field.type in TEXT if group == "ALL" else field.type == group.lower()


def _words(field: Field, text: str | None) -> list[str]:
    """A phone number is also found by its last ten digits, whole or in their three groups."""
    words = re.findall(r"[^\W_]+", (text or "").casefold())
    digits = "".join(words)[-10:]
    return [*words, digits, digits[:3], digits[3:6], digits[6:]] if field.type == "phone" else words


def _matches(wanted: Filter, words: list[str]) -> bool:
    if isinstance(wanted, Compare):
        starts = range(len(words) - len(wanted.value) + 1)
        return any(all(map(fnmatchcase, words[start : start + len(wanted.value)], wanted.value)) for start in starts)
    if isinstance(wanted, Not):
        return not _matches(wanted.part, words)
    return (all if isinstance(wanted, AllOf) else any)(_matches(part, words) for part in wanted.parts)
