"""The rules for customers, their addresses and their properties."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, World
from simulators.families.support import Store, fits
from simulators.help_scout.records import Conversation, Customer, Draft, Entry, Property, Thread

STORE = Store({}, merged="properties")


def holder(world: World, email: str) -> Customer | None:
    entry = world.first(Entry, value=email.lower(), channel="emails")
    return world.get(Customer, entry.customer_id) if entry else None


def add(
    world: World, emails: Iterable[Mapping[str, str]], phones: Iterable[Mapping[str, str]], **fields: Any
) -> Customer:
    customer = STORE.create(world, Customer, **fields)
    with world.consequences():
        for channel, entries in (("emails", emails), ("phones", phones)):
            for entry in entries:
                add_entry(world, customer, channel, **entry)
    if not (customer.first_name or customer.last_name or customer.values(world, "emails")):
        raise ApiError("A customer needs a name or an email address.", reason="missing", field="firstName")
    return customer


def add_entry(world: World, customer: Customer, channel: str, value: str, type: str = "work") -> Entry:
    if channel == "emails":
        _check_free(world, value)
    STORE.change(world, customer)
    return STORE.create(world, Entry, customer_id=customer.id, channel=channel, value=value.lower(), type=type)


def change_entry(world: World, entry: Entry, value: str, type: str) -> Entry:
    if entry.channel == "emails" and value.lower() != entry.value:
        _check_free(world, value)
    return world.update(entry, value=value.lower(), type=type)


def set_properties(world: World, customer: Customer, values: Mapping[str, Any]) -> Customer:
    for slug, value in values.items():
        definition = world.first(Property, slug=slug)
        if definition is None:
            raise ApiError(f"There is no customer property with the slug '{slug}'.", field="path")
        if value is not None and not fits(value, definition.type, definition.options):
            raise ApiError(
                f"{slug} takes {', '.join(definition.options) or f'a {definition.type} value'}.", field="value"
            )
    texts = {slug: None if value is None else str(value) for slug, value in values.items()}
    return STORE.change(world, customer, properties=texts)


def erase(world: World, customer: Customer) -> None:
    """Their conversations go with them."""
    with world.consequences():
        for conversation in world.all(Conversation, customer_id=customer.id):
            for post in (
                *world.all(Thread, conversation_id=conversation.id),
                *world.all(Draft, conversation_id=conversation.id),
            ):
                world.delete(post)
            world.delete(conversation)
        for entry in world.all(Entry, customer_id=customer.id):
            world.delete(entry)
    world.delete(customer)


def _check_free(world: World, email: str) -> None:
    if other := holder(world, email):
        raise ApiError(f"Customer {other.id} already has {email}.", status=409, reason="conflict", field="emails")
