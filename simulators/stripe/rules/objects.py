"""What all of Stripe's objects share: references that must exist, metadata that merges, and discounts."""

from collections.abc import Mapping
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.stripe.records import Coupon, Customer, PaymentMethod, Price, Product, Subscription, TaxRate
from simulators.stripe.rules import discounts

R = TypeVar("R", bound=Record)

REFERENCES: dict[str, type[Record]] = {
    "customer": Customer,
    "product": Product,
    "default_price": Price,
    "coupon": Coupon,
    "subscription": Subscription,
    "payment_method": PaymentMethod,
    "default_payment_method": PaymentMethod,
}
MAX_METADATA = 50


def find(world: World, kind: type[R], id: str, field: str | None = None) -> R:
    """Deleted customers and coupons are kept for what refers to them, but cannot be used."""
    record = world.require(kind, id, field=field)
    if getattr(record, "deleted", False):
        raise NotFound(kind.__kind__.name, id, field=field)
    return record


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    """A field that is None takes its default."""
    fields = {name: value for name, value in fields.items() if value is not None} | {"created": world.now}
    fields.setdefault("id", world.new_id(kind))
    if world.get(kind, fields["id"]):
        raise ApiError(f"{kind.__name__} already exists.", code="resource_already_exists", field="id")
    return world.add(kind(**_resolved(world, fields, fields.get("customer", fields["id"]), {})))


def change(world: World, record: R, /, **fields: Any) -> R:
    held = find(world, type(record), record.id).__dict__
    return world.update(record, **_resolved(world, fields, held.get("customer", record.id), held))


def merged(held: Mapping[str, str], changes: Mapping[str, str | None] | None) -> dict[str, str]:
    """An empty value removes its key, and None removes them all."""
    result = {} if changes is None else {key: value for key, value in {**held, **changes}.items() if value}
    if len(result) > MAX_METADATA:
        raise ApiError(f"Metadata can have up to {MAX_METADATA} keys.", field="metadata")
    return result


def _resolved(world: World, fields: dict[str, Any], customer: str, held: Mapping[str, Any]) -> dict[str, Any]:
    for name, kind in REFERENCES.items():
        if fields.get(name):
            found = find(world, kind, fields[name], name)
            if isinstance(found, PaymentMethod | Subscription) and found.customer != customer:
                raise ApiError(f"{found.id} does not belong to this customer.", field=name)
    result = dict(fields)
    for name in ("default_tax_rates", "custom_fields"):
        if name in fields:
            result[name] = fields[name] or ()
    for id in result.get("default_tax_rates", ()):
        world.require(TaxRate, id, field="default_tax_rates")
    if "metadata" in fields:
        result["metadata"] = merged(held.get("metadata", {}), fields["metadata"])
    if "discounts" in fields:
        kept = held.get("discounts", ())
        result["discounts"] = [discounts.redeem(world, wanted, kept, customer) for wanted in fields["discounts"] or ()]
    return result
