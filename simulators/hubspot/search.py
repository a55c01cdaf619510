"""The filters, free text and sorting of the search routes."""

import re
from collections.abc import Callable
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, World, doc
from simulators.core.filters import Compare, Operator, ordered
from simulators.hubspot import associations, schema
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.properties import Definition, text

Predicate = Callable[[Any], bool]
Scalar = str | bool

MAX_FILTERS = 18
COMPARISONS: dict[str, Operator] = {"EQ": "=", "LT": "<", "LTE": "<=", "GT": ">", "GTE": ">="}
OPPOSITES = {"NEQ": "EQ", "NOT_IN": "IN", "NOT_HAS_PROPERTY": "HAS_PROPERTY", "NOT_CONTAINS_TOKEN": "CONTAINS_TOKEN"}


class Filter(CamelBody):
    property_name: Annotated[str, doc("Or associations.company, associations.contact, associations.deal")]
    operator: Literal[
        "EQ",
        "NEQ",
        "LT",
        "LTE",
        "GT",
        "GTE",
        "BETWEEN",
        "IN",
        "NOT_IN",
        "HAS_PROPERTY",
        "NOT_HAS_PROPERTY",
        "CONTAINS_TOKEN",
        "NOT_CONTAINS_TOKEN",
    ]
    value: Annotated[Scalar | None, doc("Times are ISO 8601 or Unix milliseconds. A token may hold *")] = None
    high_value: Scalar | None = None
    values: list[Scalar] | None = None


class FilterGroup(CamelBody):
    filters: Annotated[list[Filter], doc("All must hold", max_length=6)]


class Sort(CamelBody):
    property_name: str
    direction: Literal["ASCENDING", "DESCENDING"] = "ASCENDING"


class Search(CamelBody):
    query: Annotated[str | None, doc("Free text, such as a name or an email address")] = None
    filter_groups: Annotated[list[FilterGroup], doc("Any may hold", max_length=5)] = []
    filters: Annotated[list[Filter], doc("Short for one group", max_length=6)] = []
    sorts: Annotated[list[Sort | str], doc(max_length=1)] = []
    properties: Annotated[list[str], doc("The properties to return; only a few by default")] = []


def run(world: World, kind: schema.Kind, search: Search) -> list[CrmObject]:
    known = schema.definitions(world, kind)
    if search.filters and search.filter_groups:
        raise ApiError("Use filters or filterGroups, not both.", field="filters")
    groups = [group.filters for group in search.filter_groups] or [search.filters]
    if sum(map(len, groups)) > MAX_FILTERS:
        raise ApiError(f"A search can have at most {MAX_FILTERS} filters in all.", field="filterGroups")
    tests = [[_filter(world, known, filter) for filter in group] for group in groups]
    words = [f"{word}*" for word in _tokens(search.query or "")]
    found = [
        record
        for record in world.all(kind, archived=False)
        if any(all(test(record) for test in group) for group in tests)
        and _has_tokens(" ".join(getattr(record, name) or "" for name in kind.searched), words)
    ]
    keys = [
        (sort.removeprefix("-"), sort.startswith("-"))
        if isinstance(sort, str)
        else (sort.property_name, sort.direction == "DESCENDING")
        for sort in search.sorts
    ]
    by = {name: schema.defined(known, name) for name, _ in keys}
    return ordered(found, keys, lambda record, name: record.value(by[name]))


def _filter(world: World, known: schema.Definitions, filter: Filter) -> Callable[[CrmObject], bool]:
    name, negated = filter.property_name, filter.operator in OPPOSITES
    if name.startswith("associations."):
        to = schema.kind_named(name.partition(".")[2])
        linked = _test(Definition(name=name, type="string"), filter)
        return lambda record: linked(list(associations.related(world, record, to))) != negated
    definition = schema.defined(known, name)
    holds = _test(definition, filter)

    def read(record: CrmObject) -> Any:
        value = record.value(definition)
        if definition.attribute == "id":
            return Decimal(value)
        return value.split(";") if value and definition.multiple else value

    return lambda record: holds(read(record)) != negated


def _test(definition: Definition, filter: Filter) -> Predicate:
    def needed(value: Any, field: str) -> Any:
        if value is None:
            raise ApiError(f"The operator {filter.operator} requires {field}.", reason="missing", field=field)
        return value

    def compare(operator: Operator, value: Scalar | None, field: str = "value") -> Predicate:
        # A date property may be compared with any moment, not only with a midnight.
        reader = Definition(name=definition.name, type="datetime") if definition.type == "date" else definition
        comparison = Compare(definition.name, operator, reader.typed(str(text(needed(value, field)))))
        return lambda found: comparison(lambda name: found)

    match OPPOSITES.get(filter.operator, filter.operator):
        case "HAS_PROPERTY":
            return lambda found: found not in (None, [])
        case "CONTAINS_TOKEN":
            wanted = str(text(needed(filter.value, "value")))
            return lambda found: found is not None and _contains(str(text(found)), wanted)
        case "IN":
            choices = [compare("=", value) for value in needed(filter.values, "values")]
            return lambda found: any(choice(found) for choice in choices)
        case "BETWEEN":
            low, high = compare(">=", filter.value), compare("<=", filter.high_value, "highValue")
            return lambda found: low(found) and high(found)
        case operator:
            return compare(COMPARISONS[operator], filter.value)


def _tokens(words: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|\*)+", words.casefold())


def _has_tokens(found: str, patterns: list[str]) -> bool:
    tokens = _tokens(found) if patterns else []
    return all(any(fnmatchcase(token, pattern) for token in tokens) for pattern in patterns)


def _contains(found: str, wanted: str) -> bool:
    """An address or a domain is matched as a whole, so that `*@a.example` does not find `a@b.example`."""
    if re.fullmatch(r"[\w*+-]*[@.][\w*@.+-]+", wanted):
        parts = re.findall(r"[\w@.+-]+", found.casefold())
        return any(fnmatchcase(piece, wanted.casefold()) for part in parts for piece in (part, part.rpartition("@")[2]))
    return _has_tokens(found, _tokens(wanted))
