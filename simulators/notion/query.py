"""The filters and sorts of a data source's query."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, Body, World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, Operator, ordered, select
from simulators.notion import schema, values, workspace
from simulators.notion.records import DataSource, Page, Property, User

MAX_LEVELS = 2
TEXTS = ("title", "rich_text", "url", "email", "phone_number")
TIMESTAMPS = tuple(Property(id=name, name=name, type=name) for name in ("created_time", "last_edited_time"))
FAMILIES: Mapping[str, str] = {
    **dict.fromkeys(TEXTS, "rich_text"),
    **dict.fromkeys(("created_time", "last_edited_time"), "date"),
    **dict.fromkeys(("created_by", "last_edited_by"), "people"),
    **dict.fromkeys(("unique_id", "rollup"), "number"),
}
"""Types that are filtered as another is."""

EQUALITY: Mapping[str, Operator] = {"equals": "=", "does_not_equal": "!="}
MEMBERSHIP: Mapping[str, Operator] = {"contains": "=", "does_not_contain": "!="}
CONDITIONS: Mapping[str, Mapping[str, Operator]] = {
    **dict.fromkeys(("checkbox", "select", "status"), EQUALITY),
    **dict.fromkeys(("multi_select", "people", "relation"), MEMBERSHIP),
    "rich_text": {
        **EQUALITY,
        "contains": "contains",
        "does_not_contain": "contains",
        "starts_with": "starts",
        "ends_with": "ends",
    },
    "number": {
        **EQUALITY,
        "greater_than": ">",
        "less_than": "<",
        "greater_than_or_equal_to": ">=",
        "less_than_or_equal_to": "<=",
    },
    "date": {"equals": "=", "before": "<", "after": ">", "on_or_before": "<=", "on_or_after": ">="},
}
PERIODS = {
    f"{when}_{unit}": length * sign
    for when, sign in (("past", -1), ("next", 1))
    for unit, length in (
        ("week", relativedelta(weeks=1)),
        ("month", relativedelta(months=1)),
        ("year", relativedelta(years=1)),
    )
}


class Sort(Body):
    property: str | None = None
    timestamp: Literal["created_time", "last_edited_time"] | None = None
    direction: Literal["ascending", "descending"]


class Query:
    """A filter's fields are property ids. A date is compared as a day, or with `@` before its id as an instant."""

    def __init__(self, world: World, source: DataSource) -> None:
        self._world, self._properties = world, (*source.properties, *TIMESTAMPS)

    def run(self, pages: Sequence[Page], filter: Mapping[str, Any] | None, sorts: Sequence[Sort]) -> list[Page]:
        found = select(pages, self._filter(filter, 0) if filter else AllOf(()), self._value)
        for sort in reversed(sorts):
            id = schema.require(self._properties, sort.property or sort.timestamp or "").id
            found = ordered(found, [(id, sort.direction == "descending")], self._rank)
            empty = [page for page in found if self._rank(page, id) is None]
            found = [page for page in found if self._rank(page, id) is not None] + empty
        return found

    def _filter(self, given: Any, level: int) -> Filter:
        if not isinstance(given, Mapping):
            raise ApiError("A filter should be an object.", field="filter")
        for word, combine in (("and", AllOf), ("or", AnyOf)):
            if word in given:
                if level == MAX_LEVELS or len(given) > 1 or not isinstance(given[word], list):
                    raise ApiError(f"'{word}' stands alone, takes a list, and nests two levels deep.", field="filter")
                return combine(tuple(self._filter(part, level + 1) for part in given[word]))
        keys = [key for key in given if key not in ("property", "timestamp", "type")]
        if len(keys) != 1 or not given.keys() & {"property", "timestamp"}:
            raise ApiError('A filter is {"property": NAME, TYPE: {CONDITION: value}}, or and, or or.', field="filter")
        found = schema.require(self._properties, str(given.get("property", given.get("timestamp"))))
        family, condition = FAMILIES.get(found.type, found.type), given[keys[0]]
        if FAMILIES.get(keys[0], keys[0]) != family:
            raise ApiError(f"The property {found.name} is of type {found.type}, not {keys[0]}.", field="filter")
        if keys[0] == "rollup" and isinstance(condition, Mapping):
            condition = condition.get("number")
        if not isinstance(condition, Mapping) or not condition:
            raise ApiError(f"The filter on {found.name} needs a condition, such as equals.", field="filter")
        return AllOf(tuple(self._condition(found, family, *entry) for entry in condition.items()))

    def _condition(self, found: Property, family: str, name: str, wanted: Any) -> Filter:
        if name in ("is_empty", "is_not_empty") and wanted is True and family != "checkbox":
            return Compare(found.id, "empty") if name == "is_empty" else Not(Compare(found.id, "empty"))
        if family == "date" and (name in PERIODS or name == "this_week"):
            first, last = self._period(name)
            return AllOf((Compare(found.id, ">=", first), Compare(found.id, "<=", last)))
        if name not in CONDITIONS[family]:
            raise ApiError(f"A {found.type} filter takes {', '.join(CONDITIONS[family])}, not {name}.", field="filter")
        operator = CONDITIONS[family][name]
        if type(wanted) not in {"number": (int, float), "checkbox": (bool,)}.get(family, (str,)):
            raise ApiError(f"The value of {name} does not suit the {found.type} {found.name}.", field="filter")
        if family == "date":
            wanted = values.moment(wanted)
            return Compare(f"@{found.id}" if isinstance(wanted, datetime) else found.id, operator, wanted)
        comparison = Compare(
            found.id, operator, workspace.dashed(wanted) if family in ("people", "relation") else wanted
        )
        return Not(comparison) if (family, name) == ("rich_text", "does_not_contain") else comparison

    def _period(self, name: str) -> list[date]:
        today = self._world.today
        if name == "this_week":
            sunday = today - timedelta(days=today.isoweekday() % 7)
            return [sunday, sunday + timedelta(days=6)]
        return sorted([today, today + PERIODS[name]])

    def _value(self, page: Page, field: str) -> Any:
        found = schema.require(self._properties, field.removeprefix("@"))
        value = values.read(self._world, page, found)
        if found.type == "date" and value:
            value = values.moment(value.partition("/")[0])
        if not isinstance(value, date):
            return value
        if field.startswith("@"):
            return value if isinstance(value, datetime) else values.moment(f"{value}T00:00")
        return value.date() if isinstance(value, datetime) else value

    def _rank(self, page: Page, id: str) -> Any:
        """Options sort in the order in which their property lists them."""
        found, value = schema.require(self._properties, id), self._value(page, f"@{id}")
        if value in (None, "", ()):
            return None
        if found.type in schema.CHOICES:
            chosen = value if isinstance(value, tuple) else (value,)
            return next((index for index, option in enumerate(found.options) if option.name in chosen), None)
        if FAMILIES.get(found.type, found.type) == "people":
            return self._world.require(User, value[0] if isinstance(value, tuple) else value).name
        return self._world.require(Page, value[0]).title if found.type == "relation" else value
