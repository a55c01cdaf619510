"""Freshdesk's business rules. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.freshdesk.records import (
    OPEN,
    Agent,
    Company,
    Contact,
    Conversation,
    CustomField,
    Group,
    Ticket,
    TimeEntry,
)

R = TypeVar("R", bound=Record)

REFERENCES: dict[str, type[Record]] = {
    "requester_id": Contact,
    "responder_id": Agent,
    "agent_id": Agent,
    "agent_ids": Agent,
    "group_id": Group,
    "company_id": Company,
}
UNIQUE: dict[type[Record], str] = {Contact: "email", Company: "name", Group: "name"}
HOURS_TO_RESOLVE = {1: 72, 2: 24, 3: 12, 4: 4}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    _check(world, kind, fields, None)
    return world.add(kind(**{"id": world.new_id(kind), "created_at": world.now, "updated_at": world.now, **fields}))


def change(world: World, record: R, /, **fields: Any) -> R:
    """Custom fields are merged; every other field is replaced."""
    _check(world, type(record), fields, record)
    if "custom_fields" in fields:
        fields["custom_fields"] = {**record.__dict__["custom_fields"], **fields["custom_fields"]}
    return world.update(record, **fields, updated_at=world.now)


def me(world: World) -> Agent:
    return world.all(Agent, email=world.organization.me.email)[0]


def live_ticket(world: World, ticket_id: str) -> Ticket:
    ticket = world.require(Ticket, ticket_id)
    if ticket.deleted:
        raise NotFound("ticket", ticket_id)
    return ticket


def add_contact(world: World, **fields: Any) -> Contact:
    """A contact joins the company that owns their mail domain."""
    if not any(fields.get(name) for name in ("email", "phone", "mobile")):
        raise ApiError("Please fill at least 1 of email, mobile, phone fields", reason="missing", field="email")
    domain = (fields.get("email") or "").partition("@")[2].lower()
    owner = next((company.id for company in world.all(Company) if domain in company.domains), None)
    return create(world, Contact, **{"company_id": owner, **fields})


def merge(world: World, primary: Contact, others: Sequence[Contact], chosen: Mapping[str, Any]) -> Contact:
    """The primary takes the details that it lacks. Where numbers differ, the caller must choose."""
    contacts, details = [primary, *others], dict(chosen)
    if primary in others or any(contact.deleted for contact in contacts):
        raise ApiError("Only distinct contacts that are not deleted can be merged", field="secondary_contact_ids")
    for name in ("email", "phone", "mobile"):
        values = list(dict.fromkeys(filter(None, (getattr(contact, name) for contact in contacts))))
        if values[1:] and name != "email" and name not in chosen:
            raise ApiError(f"The contacts have more than one {name}. Give the one to keep in contact", field=name)
        details.setdefault(name, next(iter(values), None))
    for other in others:
        for ticket in world.all(Ticket, requester_id=other.id):
            change(world, ticket, requester_id=primary.id)
        with world.consequences():
            for conversation in world.all(Conversation, user_id=other.id):
                change(world, conversation, user_id=primary.id)
        world.delete(other)
    return change(world, primary, **details)


def open_ticket(world: World, *, email: str | None = None, name: str | None = None, **fields: Any) -> Ticket:
    """An unknown requester becomes a contact."""
    if fields.get("requester_id"):
        requester = world.require(Contact, fields["requester_id"], field="requester_id")
    elif email:
        with world.consequences():
            known = _holder(world, Contact, email)
            requester = known or add_contact(world, name=name or email.partition("@")[0], email=email)
    else:
        raise ApiError("Please fill at least 1 of requester_id, email fields", reason="missing", field="requester_id")
    due = world.now + timedelta(hours=HOURS_TO_RESOLVE[fields.get("priority", 1)])
    return create(
        world, Ticket, **{"company_id": requester.company_id, "due_by": due, **fields, "requester_id": requester.id}
    )


def converse(
    world: World, ticket: Ticket, body: str, *, user_id: str | None = None, notify: Iterable[str] = (), **fields: Any
) -> Conversation:
    """Whatever is not private reaches the requester. A customer's answer reopens the ticket."""
    author = user_id or me(world).id
    incoming = world.get(Agent, author) is None and bool(world.require(Contact, author, field="user_id"))
    requester = world.require(Contact, ticket.requester_id).email
    to = [*notify, *([requester] if requester and not fields.get("private") and not incoming else [])]
    with world.consequences():
        change(world, ticket, **({"status": OPEN} if incoming else {}))
    return create(
        world, Conversation, ticket_id=ticket.id, body=body, user_id=author, incoming=incoming, to_emails=to, **fields
    )


def log_time(world: World, ticket: Ticket, **fields: Any) -> TimeEntry:
    return create(
        world, TimeEntry, **{"agent_id": me(world).id, "executed_at": world.now, **fields}, ticket_id=ticket.id
    )


def remove(world: World, record: Company | Group) -> None:
    """Tickets and contacts outlive their company or group."""
    field = "company_id" if isinstance(record, Company) else "group_id"
    with world.consequences():
        for kind in (Ticket, Contact):
            for member in world.all(kind, **{field: record.id}) if field in kind.model_fields else ():
                change(world, member, **{field: None})
    world.delete(record)


def _holder(world: World, kind: type[R], value: str) -> R | None:
    return next(
        (found for found in world.all(kind) if str(getattr(found, UNIQUE[kind])).lower() == value.lower()), None
    )


def _check(world: World, kind: type[Record], fields: Mapping[str, Any], existing: Record | None) -> None:
    for name in sorted(fields.keys() & REFERENCES.keys()):
        for id in (fields[name] or ()) if name.endswith("_ids") else filter(None, [fields[name]]):
            world.require(REFERENCES[name], id, field=name)
    if kind in UNIQUE and (value := fields.get(UNIQUE[kind])):
        holder = _holder(world, kind, value)
        if holder and (existing is None or holder.id != existing.id):
            raise ApiError("It should be a unique value", status=409, reason="conflict", field=UNIQUE[kind])
    for name, value in fields.get("custom_fields", {}).items():
        field = world.first(CustomField, owner=kind.__kind__.name, name=name)
        if field is None:
            raise ApiError("Unexpected/invalid field in request", reason="unknown_parameter", field=name)
        if field.choices and value is not None and value not in field.choices:
            raise ApiError(f"It should be one of these values: '{','.join(field.choices)}'", field=name)
