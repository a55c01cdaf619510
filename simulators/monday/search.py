"""Pages of a board's items: the rules that filter them, and the cursors that continue them."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import date, timedelta
from typing import Any, Literal

from simulators.core import ApiError, Json, Part, World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, Operator, ordered, select
from simulators.monday import cells, rules
from simulators.monday.records import Board, Column, Group, Item

MAX_LIMIT = 500
STAMPS = {"__creation_log__": "created_at", "__last_updated__": "updated_at"}
OPPOSITES = {"not_any_of": "any_of", "is_not_empty": "is_empty", "not_contains_text": "contains_text"}
ON_TEXT: dict[str, Operator] = {
    "contains_text": "contains",
    "contains_terms": "words",
    "starts_with": "starts",
    "ends_with": "ends",
}
ON_ORDER: dict[str, Operator] = {
    "greater_than": ">",
    "greater_than_or_equals": ">=",
    "lower_than": "<",
    "lower_than_or_equal": "<=",
}
ENDS = ("START_DATE", "END_DATE")


class Rule(Part):
    column_id: str
    compare_value: Any = None
    compare_attribute: str = ""
    operator: str = "any_of"


class Order(Part):
    column_id: str
    direction: Literal["asc", "desc"] = "asc"


class Conditions(Part):
    rules: tuple[Rule, ...] = ()
    groups: tuple["Conditions", ...] = ()
    operator: Literal["and", "or"] = "and"


class Search(Conditions):
    """All that a page depends on, so that a cursor is one of these in base64."""

    board_id: str
    group_id: str | None = None
    ids: tuple[str, ...] = ()
    order_by: tuple[Order, ...] = ()
    shown: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Columns, each with the texts of which it must show one."""
    start: str | None = None
    """The id of the page's first item."""

    @property
    def cursor(self) -> str:
        return urlsafe_b64encode(self.model_dump_json(exclude_defaults=True).encode()).decode().rstrip("=")


def resumed(cursor: str) -> Search:
    try:
        return Search.model_validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise ApiError("The cursor is not valid. Start again from the first page.", code="CursorException") from None


def page(world: World, search: Search, limit: int) -> Json:
    if not 0 < limit <= MAX_LIMIT:
        raise ApiError(f"The limit must be from 1 to {MAX_LIMIT}.", field="limit")
    items = _found(world, search)
    return {"items": items[:limit], "cursor": search.but(start=items[limit].id).cursor if items[limit:] else None}


def _found(world: World, search: Search) -> list[Item]:
    board = world.require(Board, search.board_id)

    def value(item: Item, field: str) -> Any:
        """A field is a column's key, and after a space may name its `text` or an end of its timeline."""
        key, _, aspect = field.partition(" ")
        if key in STAMPS:
            return getattr(item, STAMPS[key]).astimezone(world.zone).date()
        if key in ("name", "group"):
            return item.name if key == "name" else item.group_id
        column, held = rules.column(world, board.id, key), item.values.get(key)
        if aspect == "text":
            cell = cells.show(world, item, column)
            return [cell["text"] or cell.get("display_value") or "", *(held if isinstance(held, tuple) else [held])]
        if column.type == "date" and held:
            return date.fromisoformat(cells.show(world, item, column)["date"])
        return date.fromisoformat(held[ENDS.index(aspect)]) if aspect and held else held

    def rank(item: Item, key: str) -> Any:
        return getattr(item, STAMPS[key]) if key in STAMPS else value(item, key)

    for key in [*(order.column_id for order in search.order_by), *(key for key, _ in search.shown)]:
        _column(world, board, key)
    wanted = AllOf(
        (_filter(world, board, search), *(Compare(f"{key} text", "in", texts) for key, texts in search.shown))
    )
    items = sorted(
        world.all(Item, board_id=board.id),
        key=lambda item: (world.require(Group, item.group_id).position, item.position),
    )
    items = ordered(items, [(order.column_id, order.direction == "desc") for order in search.order_by], rank)
    # Resuming comes before filtering, so that changes to the items already given make no page skip any.
    start = next((index for index, item in enumerate(items) if item.id == search.start), 0)
    in_scope = [
        item
        for item in items[start:]
        if item.state == "active" and search.group_id in (None, item.group_id) and item.id in (search.ids or [item.id])
    ]
    return select(in_scope, wanted, value)


def _column(world: World, board: Board, key: str) -> Column | None:
    return None if key in (*STAMPS, "group") else rules.column(world, board.id, key)


def _filter(world: World, board: Board, conditions: Conditions) -> Filter:
    parts = (
        *(_rule(world, _column(world, board, rule.column_id), rule) for rule in conditions.rules),
        *(_filter(world, board, group) for group in conditions.groups),
    )
    return AnyOf(parts) if conditions.operator == "or" and parts else AllOf(parts)


def _rule(world: World, column: Column | None, rule: Rule) -> Filter:
    key, operator = rule.column_id, rule.operator
    if operator in OPPOSITES:
        return Not(_rule(world, column, rule.but(operator=OPPOSITES[operator])))
    if operator == "is_empty":
        return Compare(key, "empty")
    given = rule.compare_value if isinstance(rule.compare_value, list) else [rule.compare_value]
    values = [str(value) for value in given if value not in (None, "EXACT")]
    if not values or (operator == "between" and len(values) != 2):
        raise ApiError(f"The compare_value for '{key}' does not suit the operator {operator}.")
    if operator in ON_TEXT:
        return AnyOf(tuple(Compare(f"{key} text", ON_TEXT[operator], value) for value in values))
    spans = [_span(world, column, rule, value) for value in values]
    if column and column.type == "timeline":
        if rule.compare_attribute not in ENDS:
            raise ApiError('A rule on a timeline needs the compare_attribute "START_DATE" or "END_DATE".')
        key = f"{key} {rule.compare_attribute}"
    return _within(key, operator, spans)


def _within(key: str, operator: str, spans: list[tuple[Any, Any]]) -> Filter:
    if operator in ON_ORDER:
        first, last = spans[0]
        return Compare(key, ON_ORDER[operator], last if ON_ORDER[operator] in (">", "<=") else first)
    spans = [(spans[0][0], spans[1][1])] if operator == "between" else spans
    return AnyOf(
        tuple(
            Compare(key, "=", first) if first == last else AllOf((Compare(key, ">=", first), Compare(key, "<=", last)))
            for first, last in spans
        )
    )


def _span(world: World, column: Column | None, rule: Rule, value: str) -> tuple[Any, Any]:
    """The lowest and highest held values that a compare_value stands for."""
    kind = column.type if column else "date" if rule.column_id in STAMPS else "text"
    if kind in ("date", "timeline"):
        return _days(world.today).get(value, (value, value))
    if column and kind in ("status", "dropdown"):
        if value not in column.labels:
            advice = f"Use an index from {cells.settings(column)}, or the operator contains_terms with the label."
            raise ApiError(f"'{value}' is no index of '{column.key}'. {advice}")
        value = column.labels[value]
    if kind == "people":
        if value != "assigned_to_me" and not value.startswith(("person-", "team-")):
            raise ApiError('People are compared as "person-123", "team-123" or "assigned_to_me".')
        value = rules.me(world).id if value == "assigned_to_me" else value.partition("-")[2]
    return value, value


def _days(today: date) -> dict[str, tuple[date, date]]:
    day, monday = timedelta(days=1), today - timedelta(days=today.weekday())
    first = today.replace(day=1)
    weeks = {"ONE_WEEK_AGO": -7, "THIS_WEEK": 0, "ONE_WEEK_FROM_NOW": 7}
    return {
        **{name: (today + n * day,) * 2 for name, n in {"YESTERDAY": -1, "TODAY": 0, "TOMORROW": 1}.items()},
        **{name: (monday + n * day, monday + (n + 6) * day) for name, n in weeks.items()},
        "THIS_MONTH": (first, (first + 31 * day).replace(day=1) - day),
        "PAST_DATETIME": (date.min, today - day),
        "FUTURE_DATETIME": (today + day, date.max),
    }
