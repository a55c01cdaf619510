"""The JSON filters of the search routes."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from simulators.core import ApiError, Body, Page, Request, Slice, World, doc, unix
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, Operator, ordered, select
from simulators.core.markup import text_of
from simulators.intercom import CURSORS, present
from simulators.intercom.records import Contact, Conversation, DataAttribute, Tag

R = TypeVar("R", bound=Contact | Conversation)
Reader = Callable[[World, Any], Any]

OPERATORS: dict[str, Operator] = {
    "=": "=",
    "!=": "!=",
    "<": "<",
    ">": ">",
    "<=": "<=",
    ">=": ">=",
    "IN": "in",
    "NIN": "in",
    "~": "contains",
    "!~": "contains",
    "^": "starts",
    "$": "ends",
}


def _own(*names: str) -> dict[str, Reader]:
    def reader(name: str) -> Reader:
        return lambda world, record: getattr(record, name)

    return {name: reader(name) for name in ("id", "created_at", "updated_at", *names)}


def _tag_ids(world: World, record: Contact | Conversation) -> list[str]:
    return [tag.id for tag in world.all(Tag) if tag.name in record.tags]


def _author(name: str) -> Reader:
    return lambda world, conversation: present.author(world, conversation.author_id).get(name)


FIELDS: dict[str, Mapping[str, Reader]] = {
    "contact": {
        **_own("role", "name", "email", "phone", "external_id", "owner_id", "signed_up_at", "last_seen_at"),
        **_own("unsubscribed_from_emails", "has_hard_bounced", "language_override"),
        "email_domain": lambda world, contact: (contact.email or "").partition("@")[2],
        "location.country": lambda world, contact: contact.location.get("country"),
        "location.city": lambda world, contact: contact.location.get("city"),
        "tag_id": _tag_ids,
    },
    "conversation": {
        **_own("title", "state", "read", "priority", "contact_ids", "snoozed_until", "waiting_since"),
        **{f"source.author.{name}": _author(name) for name in ("id", "type", "name", "email")},
        "admin_assignee_id": lambda world, found: found.admin_assignee_id or "0",
        "team_assignee_id": lambda world, found: found.team_assignee_id or "0",
        "open": lambda world, found: found.state != "closed",
        "source.type": lambda world, found: found.channel,
        "source.subject": lambda world, found: found.subject,
        "source.body": lambda world, found: text_of(found.body),
        "teammate_ids": lambda world, found: [admin.id for admin in present.teammates(world, found)],
        "ai_agent_participated": lambda world, found: any(admin.is_bot for admin in present.teammates(world, found)),
        "conversation_rating.score": lambda world, found: found.rating and found.rating.rating,
        "tag_ids": _tag_ids,
    },
}


class Query(Body):
    field: str | None = None
    operator: Annotated[
        Literal["=", "!=", "<", ">", "<=", ">=", "IN", "NIN", "~", "!~", "^", "$", "AND", "OR"],
        doc("~ contains, ^ starts with, $ ends with. AND and OR take no field, and a list of queries as their value"),
    ]
    value: Annotated[Any, doc("Times are Unix times")]


class Pagination(Body):
    per_page: Annotated[int, doc(ge=1, le=CURSORS.maximum)] = CURSORS.default
    starting_after: Annotated[str | None, doc(f"From the previous page's {CURSORS.next}")] = None


class Sort(Body):
    field: str
    order: Literal["ascending", "descending"] = "descending"


class Search(Body):
    query: Query
    pagination: Pagination = Pagination()
    sort: Sort = Sort(field="updated_at")


def search(world: World, request: Request, kind: type[R], records: Sequence[R], asked: Search) -> Slice[R]:
    model = kind.__kind__.name
    readers = FIELDS[model]
    known = [*readers, *(f"custom_attributes.{each.name}" for each in world.all(DataAttribute, model=model))]

    def checked(field: str | None) -> str:
        if field is None or field not in known:
            raise ApiError(f"{field} is not a searchable field. Use: {', '.join(known)}", code="invalid_field")
        return field

    def build(query: Query, depth: int) -> Filter:
        if query.operator in ("AND", "OR"):
            if query.field or not isinstance(query.value, list) or not 0 < len(query.value) <= 15 or depth == 2:
                raise ApiError("AND and OR take a list of 1 to 15 queries, nested at most twice.", code="invalid_query")
            parts = tuple(build(Query.model_validate(part), depth + 1) for part in query.value)
            return AllOf(parts) if query.operator == "AND" else AnyOf(parts)
        if isinstance(query.value, dict) or isinstance(query.value, list) != (query.operator in ("IN", "NIN")):
            raise ApiError("IN and NIN take a list, and the other operators one value.", code="invalid_value")
        field = checked(query.field)
        wanted = "0" if query.value is None and field.endswith("assignee_id") else query.value
        comparison = Compare(field, OPERATORS[query.operator], wanted)
        return Not(comparison) if query.operator in ("NIN", "!~") else comparison

    def value(record: R, field: str) -> Any:
        name = field.removeprefix("custom_attributes.")
        found = readers[field](world, record) if field in readers else record.custom_attributes.get(name)
        return unix(found) if isinstance(found, datetime) else found

    found = select(records, build(asked.query, 0), value)
    found = ordered(found, [(checked(asked.sort.field), asked.sort.order == "descending")], value)
    return Page(CURSORS, request, asked.pagination.starting_after, asked.pagination.per_page).of(found)
