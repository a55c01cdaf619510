"""Records as Gorgias's API shows them."""

from collections.abc import Iterable
from typing import Any, TypeVar

from simulators.core import Envelope, Json, Slice, World
from simulators.core.filters import ordered
from simulators.gorgias import APP
from simulators.gorgias.records import (
    Customer,
    CustomField,
    Integration,
    Macro,
    Message,
    SatisfactionSurvey,
    Tag,
    Team,
    Ticket,
    User,
)

T = TypeVar("T")


def listed(name: str, items: list[Any], found: Slice[Any]) -> Json:
    return {"object": "list", "data": items, "meta": {"next_cursor": found.next}}


ENVELOPE = Envelope(many=listed)


def in_order(records: Iterable[T], order_by: str) -> list[T]:
    field, _, direction = order_by.partition(":")
    return ordered(records, [(field, direction == "desc")], getattr)


def _person(found: User | Customer | None) -> Json | None:
    return {"id": int(found.id), "name": found.name, "email": found.email} if found else None


def tags(world: World, ticket: Ticket) -> list[Json]:
    return [{"id": int(tag.id), "name": name} for name in ticket.tags for tag in world.all(Tag, name=name)]


def summary(world: World, ticket: Ticket) -> Json:
    """What lists show: an excerpt in place of the messages."""
    messages, team = world.all(Message, ticket_id=ticket.id), world.get(Team, ticket.assignee_team_id)
    public = [each for each in messages if each.channel != "internal-note"]
    shown = APP.wire(
        ticket,
        omit=["customer_id", "assignee_user_id", "assignee_team_id", "custom_fields"],
        customer=_person(world.get(Customer, ticket.customer_id)),
        assignee_user=_person(world.get(User, ticket.assignee_user_id)),
        assignee_team={"id": int(team.id), "name": team.name} if team else None,
        tags=tags(world, ticket),
        excerpt=public[-1].body_text[:150] if public else "",
        messages_count=len(messages),
    )
    return shown | {"external_id": ticket.external_id}


def ticket(world: World, ticket: Ticket) -> Json:
    return summary(world, ticket) | {
        "custom_fields": {id: {"id": int(id), "value": value} for id, value in ticket.custom_fields.items()},
        "messages": [message(world, each) for each in world.all(Message, ticket_id=ticket.id)],
        "satisfaction_survey": world.first(SatisfactionSurvey, ticket_id=ticket.id),
    }


def message(world: World, message: Message) -> Json:
    source: Json = {"from": {"address": message.from_address}} if message.from_address else {}
    for name in ("to", "cc", "bcc"):
        if addresses := [address for address in getattr(message, name) if address != "public"]:
            source[name] = [{"address": address} for address in addresses]
    shown = APP.wire(
        message,
        omit=["sender_id", "from_address", "to", "cc", "bcc", "imported_datetime"],
        public=message.channel != "internal-note",
        sender=_person(world.get(User, message.sender_id) or world.get(Customer, message.sender_id)),
        source=source or None,
        sent_datetime=message.imported_datetime or message.created_datetime,
    )
    return shown | {"external_id": message.external_id}


def customer(world: World, customer: Customer) -> Json:
    main = [{"type": "email", "address": customer.email, "preferred": True}] if customer.email else []
    shown = APP.wire(customer, omit=["handles"], channels=[*main, *customer.handles])
    return shown | {"external_id": customer.external_id}


def user(world: World, user: User) -> Json:
    return APP.wire(user, role={"name": user.role})


def team(world: World, team: Team) -> Json:
    return APP.wire(team, omit=["member_ids"], members=[_person(world.get(User, id)) for id in team.member_ids])


def integration(world: World, integration: Integration) -> Json:
    return APP.wire(integration, omit=["address"], type="email", meta={"address": integration.address})


def custom_field(world: World, field: CustomField) -> Json:
    settings = {"input_type": "dropdown", "choices": field.choices} if field.choices else {"input_type": "input"}
    definition = {"data_type": field.data_type, "input_settings": settings}
    return {"id": int(field.id), "object_type": "Ticket", "label": field.label, "definition": definition}


def macro(world: World, macro: Macro) -> Json:
    return APP.wire(macro, omit=["archived"], archived_datetime=macro.updated_datetime if macro.archived else None)
