"""Gorgias's business rules. The routes and the seed builders both go through here."""

from typing import Any

from simulators.core import ApiError, World
from simulators.families.support import Store
from simulators.gorgias.records import (
    Customer,
    CustomField,
    Handle,
    Integration,
    Message,
    SatisfactionSurvey,
    Tag,
    Team,
    Ticket,
    User,
)

STORE = Store(
    {"customer_id": Customer, "assignee_user_id": User, "assignee_team_id": Team, "ticket_id": Ticket},
    merged="custom_fields",
    created="created_datetime",
    updated="updated_datetime",
)
VALUE_TYPES = {"text": (str,), "number": (int, float), "boolean": (bool,)}
UNSENT = ("internal-note", "api", "phone")
"""Channels on which an agent's message is only recorded."""


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def holder(world: World, address: str) -> Customer | None:
    return next((customer for customer in world.all(Customer) if address.lower() in customer.addresses), None)


def add_customer(world: World, **fields: Any) -> Customer:
    return _settled_customer(world, STORE.create(world, Customer, **fields))


def change_customer(world: World, customer: Customer, **fields: Any) -> Customer:
    return _settled_customer(world, STORE.change(world, customer, **fields))


def delete_customer(world: World, customer: Customer) -> None:
    """Their tickets go with them."""
    with world.consequences():
        for ticket in world.all(Ticket, customer_id=customer.id):
            delete_ticket(world, ticket)
    world.delete(customer)


def merge_customers(world: World, source: Customer, target: Customer) -> Customer:
    if source.id == target.id:
        raise ApiError("A customer cannot be merged with themselves.", field="source_id")
    world.delete(source)
    with world.consequences():
        for kind, field in ((Ticket, "customer_id"), (SatisfactionSurvey, "customer_id"), (Message, "sender_id")):
            for record in world.all(kind, **{field: source.id}):
                world.update(record, **{field: target.id})
        gained = [Handle(type="email", address=source.email)] if source.email else []
        return change_customer(world, target, handles=[*target.handles, *gained, *source.handles])


def tag_named(world: World, name: str) -> Tag:
    """It is made if it is new."""
    return world.first(Tag, name=name) or STORE.create(world, Tag, name=name)


def replace_tag(world: World, tag: Tag, *names: str) -> None:
    """On every ticket that has it."""
    with world.consequences():
        for ticket in world.all(Ticket):
            if tag.name in ticket.tags:
                world.update(ticket, tags=[*(name for name in ticket.tags if name != tag.name), *names])


def open_ticket(world: World, **fields: Any) -> Ticket:
    return _settled(world, None, STORE.create(world, Ticket, **_checked(world, fields)))


def change(world: World, ticket: Ticket, **fields: Any) -> Ticket:
    before = world.require(Ticket, ticket.id)
    return _settled(world, before, STORE.change(world, before, **_checked(world, fields)))


def delete_ticket(world: World, ticket: Ticket) -> None:
    with world.consequences():
        for held in (*world.all(Message, ticket_id=ticket.id), *world.all(SatisfactionSurvey, ticket_id=ticket.id)):
            world.delete(held)
    world.delete(ticket)


def post(world: World, ticket: Ticket, sender: User | Customer, **fields: Any) -> Message:
    """A customer's message reopens the ticket and wakes it."""
    message = STORE.create(
        world, Message, ticket_id=ticket.id, sender_id=sender.id, from_agent=isinstance(sender, User), **fields
    )
    if message.channel == "internal-note" and not message.from_agent:
        raise ApiError("An internal note must be from an agent.", field="from_agent")
    if message.channel == "email" and message.from_agent and not message.imported_datetime:
        mailboxes = [integration.address for integration in world.all(Integration)]
        if message.from_address not in mailboxes:
            raise ApiError(
                f"source.from.address must be an email integration's: {', '.join(mailboxes)}.", field="source"
            )
    is_news = not message.from_agent and not message.imported_datetime
    with world.consequences():
        change(world, ticket, **({"status": "open", "snooze_datetime": None} if is_news else {}))
    return message


def recipients(channel: str, customer: Customer) -> list[str]:
    """Where an agent's message goes if it names nobody."""
    if channel in UNSENT:
        return []
    if channel in ("facebook", "instagram-comment"):
        return ["public"]
    phones = [handle.address for handle in customer.handles if handle.type == "phone"]
    found = (
        phones
        if channel == "sms"
        else list(customer.addresses if channel == "chat" else filter(None, [customer.email]))
    )
    if not found:
        raise ApiError(f"The customer has no address for {channel}. Give one in source.to.", field="source")
    return found[:1]


def add_survey(world: World, **fields: Any) -> SatisfactionSurvey:
    if world.first(SatisfactionSurvey, ticket_id=fields["ticket_id"]):
        raise ApiError("The ticket already has a satisfaction survey.", field="ticket_id")
    return STORE.create(world, SatisfactionSurvey, **fields)


def _settled_customer(world: World, customer: Customer) -> Customer:
    """No two customers share an address, and the main one is not also a handle."""
    for other in (other for other in world.all(Customer) if other.id != customer.id):
        if shared := [address for address in customer.addresses if address in other.addresses]:
            raise ApiError(f"Customer {other.id} already has {shared[0]}.", field="email")
    handles = {handle for handle in customer.handles if handle.address != customer.email}
    return world.update(customer, handles=sorted(handles, key=lambda handle: (handle.type, handle.address)))


def _checked(world: World, fields: dict[str, Any]) -> dict[str, Any]:
    for name in fields.get("tags", ()):
        tag_named(world, name)
    for id, value in fields.get("custom_fields", {}).items():
        field = world.require(CustomField, id, field="custom_fields")
        is_typed = type(value) in VALUE_TYPES[field.data_type]
        if value is not None and not (is_typed and value in (field.choices or [value])):
            wanted = ", ".join(field.choices) or f"a {field.data_type} value"
            raise ApiError(f"{field.label} takes {wanted}.", field="custom_fields")
    return fields


def _settled(world: World, before: Ticket | None, ticket: Ticket) -> Ticket:
    """A snoozed ticket is closed until it wakes."""
    assignee = world.get(User, ticket.assignee_user_id)
    if assignee and not assignee.active and (before is None or before.assignee_user_id != assignee.id):
        raise ApiError(f"{assignee.name} has been deactivated.", field="assignee_user")
    with world.consequences():
        if ticket.snooze_datetime and (before is None or before.snooze_datetime != ticket.snooze_datetime):
            if ticket.snooze_datetime <= world.now:
                raise ApiError("It must be in the future.", field="snooze_datetime")
            return world.update(ticket, status="closed", closed_datetime=world.now)
        if ticket.status == "open":
            return world.update(ticket, closed_datetime=None, snooze_datetime=None)
        return world.update(ticket, closed_datetime=ticket.closed_datetime or world.now)
