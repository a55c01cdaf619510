"""The searches and filters of cards and records, and their pages."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from simulators.core import ApiError, Json, World, iso
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Operator, select
from simulators.pipefy import APP, rules, values
from simulators.pipefy.records import Card, TableRecord

OPERATORS: dict[str, Operator] = {"equal": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
FILTERED = ("updated_at", "created_at", "due_date", "finished_at", "title")

Entries = Sequence[Card | TableRecord]


def connection(
    world: World,
    entries: Entries,
    *,
    search: Json | None = None,
    first: int | None = None,
    last: int | None = None,
    after: str | None = None,
    before: str | None = None,
) -> Json:
    """A page, oldest first. A cursor is a place in that order, so it outlives the record that it was made from."""
    if min(first or 0, last or 0) < 0:
        raise ApiError("first and last cannot be negative.")
    found = sorted((entry for entry in entries if _matches(world, entry, **(search or {}))), key=_place)
    start, end = _decoded(after) if after else "", _decoded(before) if before else "~"
    window = [entry for entry in found if start < _place(entry) < end]
    size = min(next(size for size in (first, last, APP.paging.default) if size is not None), APP.paging.maximum)
    shown = window[max(len(window) - size, 0) :] if first is None and last is not None else window[:size]
    edges = [{"node": entry, "cursor": urlsafe_b64encode(_place(entry).encode()).decode()} for entry in shown]
    page_info = {
        "has_next_page": bool(shown) and shown[-1] is not found[-1],
        "has_previous_page": bool(shown) and shown[0] is not found[0],
        "start_cursor": edges[0]["cursor"] if edges else None,
        "end_cursor": edges[-1]["cursor"] if edges else None,
    }
    return {
        "edges": edges,
        "nodes": shown,
        "page_info": page_info,
        "total_count": len(found),
        "match_count": len(found),
    }


def with_value(world: World, entries: Entries, repo_id: str, field_id: str, field_value: str) -> Entries:
    field = rules.field(world, repo_id, field_id)

    def spellings(entry: Card | TableRecord, key: str) -> list[str]:
        if (held := entry.values.get(key)) is None:
            return []
        return [values.show(world, field, held)["report_value"], *(held if isinstance(held, tuple) else [str(held)])]

    return select(entries, Compare(field.key, "=", field_value), spellings)


def filtered(world: World, cards: Sequence[Card], advanced: Json) -> list[Card]:
    def value(card: Card, name: str) -> str | datetime | None:
        return rules.finished_at(world, card) if name == "finished_at" else getattr(card, name)

    return select(cards, _filter(**advanced), value)


def _filter(field: str | None = None, operator: str = "equal", value: str | None = None, **nested: Any) -> Filter:
    if (field is not None or value is not None) and field not in FILTERED:
        raise ApiError(f"Cards cannot be filtered by '{field}'. Use {', '.join(FILTERED)}, or findCards.")
    parts = [_filter(**part) for part in nested.get("and", ())]
    if nested.get("or"):
        parts.append(AnyOf(tuple(_filter(**part) for part in nested["or"])))
    return AllOf((*parts, *([Compare(field, OPERATORS[operator], value)] if field else [])))


def _matches(
    world: World,
    entry: Card | TableRecord,
    title: str = "",
    assignee_ids: Sequence[str] = (),
    label_ids: Sequence[str] = (),
    ignore_ids: Sequence[str] = (),
    include_done: bool = True,
) -> bool:
    return (
        title.casefold() in entry.title.casefold()
        and (not assignee_ids or any(id in entry.assignee_ids for id in assignee_ids))
        and (not label_ids or any(id in entry.label_ids for id in label_ids))
        and entry.id not in ignore_ids
        and (include_done or not (isinstance(entry, Card) and rules.finished_at(world, entry)))
    )


def _place(entry: Card | TableRecord) -> str:
    return f"{iso(entry.created_at)} {entry.id}"


def _decoded(cursor: str) -> str:
    try:
        place = urlsafe_b64decode(cursor).decode()
        datetime.fromisoformat(place.partition(" ")[0])
    except ValueError:
        raise ApiError(f"Invalid cursor: '{cursor}'") from None
    return place
