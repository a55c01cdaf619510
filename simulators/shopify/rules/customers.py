"""Customers and their address books."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, World
from simulators.shopify.records import Address, Customer, CustomerAddress, DraftOrder, Order
from simulators.shopify.rules import store


def add(world: World, *, addresses: Iterable[Mapping[str, Any]] = (), **fields: Any) -> Customer:
    if not any(fields.get(name) for name in ("first_name", "last_name", "email", "phone")):
        raise ApiError("Customer must have a name, phone number or email address")
    customer = store.create(world, Customer, **fields)
    with world.consequences():
        for address in addresses:
            add_address(world, customer, **address)
    return world.require(Customer, customer.id)


def add_address(world: World, customer: Customer, *, default: bool = False, **fields: Any) -> CustomerAddress:
    """The first one becomes the default."""
    address = world.add(CustomerAddress(id=world.new_id(CustomerAddress), customer_id=customer.id, **fields))
    if default or world.require(Customer, customer.id).default_address_id is None:
        with world.consequences():
            store.change(world, customer, default_address_id=address.id)
    return address


def default_address(world: World, customer_id: str | None) -> Address | None:
    customer = world.get(Customer, customer_id)
    held = world.get(CustomerAddress, customer.default_address_id) if customer else None
    return Address(**{name: getattr(held, name) for name in Address.model_fields}) if held else None


def delete(world: World, customer: Customer) -> None:
    if world.first(Order, customer_id=customer.id):
        raise ApiError("Error deleting customer: a customer with orders cannot be deleted.")
    with world.consequences():
        for draft in world.all(DraftOrder, customer_id=customer.id):
            store.change(world, draft, customer_id=None)
    store.delete(world, customer, *world.all(CustomerAddress, customer_id=customer.id))
