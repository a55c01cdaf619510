"""Writing any of the store's records: timestamps, references that must exist, and values that must be unique."""

from collections.abc import Mapping
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.shopify.records import CustomCollection, Customer, DiscountCode, Location, Product, Variant

R = TypeVar("R", bound=Record)

REFERENCES: dict[str, type[Record]] = {
    "customer_id": Customer,
    "product_id": Product,
    "collection_id": CustomCollection,
    "assigned_location_id": Location,
    "variant_ids": Variant,
    "entitled_product_ids": Product,
    "entitled_variant_ids": Variant,
    "entitled_collection_ids": CustomCollection,
    "prerequisite_customer_ids": Customer,
}
UNIQUE: dict[type[Record], tuple[str, ...]] = {
    Customer: ("email", "phone"),
    DiscountCode: ("code",),
    Product: ("handle",),
}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    """A field that is None takes its default."""
    fields = {name: value for name, value in fields.items() if value is not None}
    _check(world, kind, fields, None)
    return world.add(kind(**{"id": world.new_id(kind), "created_at": world.now, "updated_at": world.now, **fields}))


def change(world: World, record: R, /, **fields: Any) -> R:
    _check(world, type(record), fields, record.id)
    return world.update(record, **fields, updated_at=world.now)


def child(world: World, kind: type[R], id: str, **parent: str) -> R:
    """A record that a URL names under its parent."""
    record = world.require(kind, id)
    if any(getattr(record, name) != value for name, value in parent.items()):
        raise NotFound(kind.__kind__.name.replace("_", " "), id)
    return record


def delete(world: World, record: Record, *dependants: Record) -> None:
    with world.consequences():
        for dependant in dependants:
            world.delete(dependant)
    world.delete(record)


def holder(world: World, kind: type[R], name: str, value: str) -> R | None:
    return next((found for found in world.all(kind) if (getattr(found, name) or "").lower() == value.lower()), None)


def _check(world: World, kind: type[Record], fields: Mapping[str, Any], own_id: str | None) -> None:
    for name in sorted(fields.keys() & REFERENCES.keys()):
        for id in (fields[name] or ()) if name.endswith("_ids") else filter(None, [fields[name]]):
            world.require(REFERENCES[name], id, field=name)
    for name in UNIQUE.get(kind, ()):
        if fields.get(name) and (found := holder(world, kind, name, fields[name])) and found.id != own_id:
            raise ApiError("has already been taken", field=name)
