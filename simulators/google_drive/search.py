"""Drive's `q` and `orderBy`."""

import re
from typing import Any

from simulators.core import ApiError, World
from simulators.core.filters import AllOf, Compare, Filter, ordered, select
from simulators.core.grammar import Grammar
from simulators.families import google_files as files
from simulators.google_drive import rules
from simulators.google_drive.records import File

QUERY = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of ("or"i all_of)*
    ?all_of: term ("and"i term)*
    ?term: "not"i term -> negation
         | "(" any_of ")"
         | STRING "in"i NAME -> member
         | NAME "in"i STRING -> holder
         | NAME OPERATOR (STRING | NAME) -> comparison
         | NAME "has" "{" "key" "=" STRING "and" "value" "=" STRING "}" -> property
         | NAME -> flag
    OPERATOR: /!=|<=|>=|=|<|>|contains\b/i
    NAME: /[a-zA-Z][\w.]*/
    STRING: /'([^'\\]|\\.)*'|"([^"\\]|\\.)*"/
    %ignore /\s+/
    """,
    supported="name, mimeType (contains, =, !=), fullText contains, modifiedTime, createdTime (=, <, >, <=, >=), "
    "trashed, starred, sharedWithMe, visibility, shortcutDetails.targetId (=, !=), 'x' in parents, owners, writers or "
    "readers, properties has {key='k' and value='v'}, and, or, not and brackets. Quote text, escaping ' as \\'.",
    code="invalid",
)
EQUALITY = ("=", "!=")
FLAGS = ("trashed", "starred", "sharedWithMe")
OPERATORS = {
    **dict.fromkeys(("name", "mimeType"), (*EQUALITY, "contains")),
    **dict.fromkeys(("modifiedTime", "createdTime"), (*EQUALITY, "<", "<=", ">", ">=")),
    **dict.fromkeys((*FLAGS, "visibility", "shortcutDetails.targetId"), EQUALITY),
    "fullText": ("contains",),
}
STORED = {
    "name": "name",
    "mimeType": "mime_type",
    "starred": "starred",
    "createdTime": "created_time",
    "modifiedTime": "modified_time",
    "recency": "modified_time",
    "parents": "parent_id",
    "owners": "owner",
    "shortcutDetails.targetId": "target_id",
}
ORDERS = ("createdTime", "folder", "modifiedTime", "name", "name_natural", "quotaBytesUsed", "recency", "starred")


class _Filters:
    def __init__(self, world: World) -> None:
        self._me = world.organization.me.email

    def member(self, quoted: str, field: str) -> Filter:
        if field not in ("parents", "owners", "writers", "readers"):
            raise QUERY.refusal(f"'in' does not apply to {field}")
        return Compare(field, "=", self._me if _unquoted(quoted) == "me" else _unquoted(quoted))

    def holder(self, field: str, quoted: str) -> Filter:
        return self.member(quoted, field)

    def comparison(self, field: str, operator: Any, value: str) -> Filter:
        operator = operator.lower()
        if operator not in OPERATORS.get(field, ()) or (value[0] not in "'\"" and field not in FLAGS):
            raise QUERY.refusal(f"{field} {operator} {value} is not understood")
        text = _unquoted(value)
        if field == "fullText":
            terms = re.findall(r'"[^"]*"|\S+', text)
            return AllOf(tuple(Compare(field, "words", term) for term in terms))
        if (field, operator) == ("name", "contains"):
            return AllOf(tuple(Compare("nameWords", "starts", word) for word in _words(text)))
        return Compare(field, operator, text)

    def property(self, field: str, key: str, value: str) -> Filter:
        if field != "properties":
            raise QUERY.refusal(f"'has' does not apply to {field}")
        return Compare(field, "=", f"{_unquoted(key)}={_unquoted(value)}")

    def flag(self, field: str) -> Filter:
        if field not in FLAGS:
            raise QUERY.refusal(f"{field} needs an operator and a value")
        return Compare(field, "=", True)


def search(world: World, found: list[File], query: str, order_by: str = "") -> list[File]:
    """As in Drive, `name contains` matches the starts of words, and `fullText contains` whole words."""
    filter = QUERY.parse(query, _Filters(world)) if query.strip() else AllOf(())
    keys = [_order(key) for key in order_by.split(",") if key.strip()]

    def value(file: File, field: str) -> Any:
        return getattr(file, STORED[field]) if field in STORED else _computed(world, file, field)

    return ordered(select(found, filter, value), [*keys, ("modifiedTime", True)], value)


def _visibility(world: World, file: File) -> str:
    for type in ("anyone", "domain"):
        for found in files.access(world, file):
            if found.type == type:
                return type + ("CanFind" if found.allow_file_discovery else "WithLink")
    return "limited"


def _computed(world: World, file: File, field: str) -> Any:
    match field:
        case "nameWords":
            return _words(file.name)
        case "fullText":
            return [file.name, file.description, files.content(world, file)]
        case "trashed":
            return rules.in_trash(world, file)
        case "sharedWithMe":
            return file.owner not in (None, world.organization.me.email)
        case "visibility":
            return _visibility(world, file)
        case "properties":
            return [f"{key}={value}" for key, value in file.properties.items()]
        case "folder":
            return file.mime_type != files.FOLDER
        case "name_natural":
            return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)
        case "quotaBytesUsed":
            return len(file.text.encode())
    excluded = ("reader", "commenter") if field == "writers" else ()
    return [found.address for found in files.access(world, file) if found.role not in excluded]


def _order(key: str) -> tuple[str, bool]:
    field, *direction = key.split()
    if field not in ORDERS or direction not in ([], ["asc"], ["desc"]):
        raise ApiError(
            f"Invalid orderBy: '{key}'. Use {', '.join(ORDERS)}, each with an optional desc.", field="orderBy"
        )
    return field, direction == ["desc"]


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
