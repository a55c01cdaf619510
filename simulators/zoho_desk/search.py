"""The parameters of the search routes: one for each field, with `*` as a wildcard and commas between alternatives."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

from pydantic.alias_generators import to_snake

from simulators.core import ApiError, World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, ordered, select
from simulators.core.markup import text_of
from simulators.families.support import every
from simulators.zoho_desk import rules
from simulators.zoho_desk.records import Account, Comment, Contact, CustomField, Task, Thread, Ticket

R = TypeVar("R", bound=Account | Contact | Task | Ticket)

PROSE = ("all", "subject", "description", "account_name", "contact_name", "full_name")


def search(world: World, kind: type[R], sort_by: str | None, **criteria: str | None) -> list[R]:
    """Every criterion must hold. A `_range` takes two times, and a `custom_field` a name and a value."""
    fields = [field.api_name for field in world.all(CustomField, module=f"{kind.__kind__.name}s")]
    filter = AllOf(tuple(_filter(name, text, fields) for name, text in criteria.items() if text))
    return in_order(select(every(world, kind), filter, lambda record, name: _value(world, record, name)), sort_by)


def in_order(records: Iterable[R], sort_by: str | None) -> list[R]:
    """A leading minus sorts in descending order."""
    keys = [(to_snake(sort_by.lstrip("-")), sort_by.startswith("-"))] if sort_by else []
    return ordered(records, keys, getattr)


def _filter(name: str, text: str, custom_fields: list[str]) -> Filter:
    if name.endswith("_range"):
        try:
            first, last = map(datetime.fromisoformat, text.split(","))
        except ValueError:
            raise ApiError("A range is two ISO times with a comma between them.", field=name) from None
        field = name.removesuffix("_range")
        return AllOf((Compare(field, ">=", first), Compare(field, "<=", last)))
    if name.startswith("custom_field"):
        field, _, text = text.partition(":")
        if field not in custom_fields:
            raise ApiError(f"Give apiName:value, with one of: {', '.join(custom_fields) or 'none'}.", field=name)
        name = field
    return AnyOf(tuple(_match(name, choice.strip()) for choice in text.split(",")))


def _match(name: str, choice: str) -> Filter:
    if choice in ("${empty}", "${notempty}"):
        return Compare(name, "=" if choice == "${empty}" else "!=", None)
    if "*" in choice:
        pattern = choice.replace("*", "%")
        return AnyOf((Compare(name, "like", pattern + "%"), Compare(name, "like", f"% {pattern}%")))
    return Compare(name, "words" if name in PROSE else "=", choice)


def _value(world: World, record: Account | Contact | Task | Ticket, name: str) -> Any:
    match record, name:
        case _, "all":
            return [text_of(value) for value in _texts(world, record) if isinstance(value, str)]
        case Contact(), "full_name":
            return rules.name_of(record)
        case Ticket(), "contact_name":
            return rules.name_of(world.require(Contact, record.contact_id))
        case ((Ticket() | Contact()), "account_name"):
            account = world.get(Account, record.account_id)
            return account and account.account_name
        case Contact(), "email":
            return [record.email, record.secondary_email]
    return record.cf.get(name) if name.startswith("cf_") else getattr(record, name)


def _texts(world: World, record: Account | Contact | Task | Ticket) -> list[Any]:
    said: list[Thread | Comment] = [*world.all(Thread, ticket_id=record.id), *world.all(Comment, ticket_id=record.id)]
    return [*record.__dict__.values(), *record.cf.values(), *(each.content for each in said)]
