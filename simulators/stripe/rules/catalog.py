"""Prices, coupons and promotion codes."""

from collections.abc import Mapping
from typing import Any

from simulators.core import ApiError, World, ids
from simulators.stripe.records import Coupon, Price, Product, PromotionCode
from simulators.stripe.rules import objects

CODE = ids.token("", 8, ids.UPPER)


def add_price(world: World, *, product_data: Mapping[str, Any] | None = None, **fields: Any) -> Price:
    if bool(product_data) == bool(fields.get("product")):
        raise ApiError("You must specify either product or product_data.", reason="missing", field="product")
    if product_data:
        fields["product"] = objects.create(world, Product, **product_data).id
    _claim_lookup_key(world, fields, None)
    return objects.create(world, Price, **fields)


def change_price(world: World, price: Price, **fields: Any) -> Price:
    if fields.get("active") is False and world.require(Product, price.product).default_price == price.id:
        raise ApiError("This price cannot be archived because it is the default price of its product.", field="active")
    _claim_lookup_key(world, fields, price.id)
    return objects.change(world, price, **fields)


def price_for(world: World, wanted: Mapping[str, Any]) -> Price | None:
    """The price that an item names. One given inline is made archived, so that nothing else uses it."""
    if wanted.get("price_data"):
        with world.consequences():
            return objects.create(world, Price, active=False, **wanted["price_data"])
    if not wanted.get("price"):
        return None
    price = world.require(Price, wanted["price"], field="price")
    if not price.active:
        raise ApiError("The price specified is inactive. This field only accepts active prices.", field="price")
    return price


def add_coupon(world: World, **fields: Any) -> Coupon:
    if bool(fields.get("percent_off")) == bool(fields.get("amount_off")):
        raise ApiError("You must pass exactly one of percent_off and amount_off.", field="percent_off")
    if fields.get("amount_off") and not fields.get("currency"):
        raise ApiError("You must pass currency when passing amount_off.", reason="missing", field="currency")
    if (fields.get("duration") == "repeating") != bool(fields.get("duration_in_months")):
        raise ApiError("duration_in_months goes with duration=repeating, and only so.", field="duration_in_months")
    return objects.create(world, Coupon, **fields)


def add_promotion_code(world: World, *, code: str | None = None, **fields: Any) -> PromotionCode:
    code = code or CODE(world.draw("stripe.code"))
    if any(other.code.lower() == code.lower() for other in world.all(PromotionCode, active=True)):
        raise ApiError(f"An active promotion code with code {code} already exists.", field="code")
    return objects.create(world, PromotionCode, code=code, **fields)


def _claim_lookup_key(world: World, fields: dict[str, Any], price_id: str | None) -> None:
    transfers, key = fields.pop("transfer_lookup_key", False), fields.get("lookup_key")
    holder = world.first(Price, lookup_key=key) if key else None
    if holder and holder.id != price_id:
        if not transfers:
            raise ApiError(f"A price ({holder.id}) already uses that lookup key.", field="lookup_key")
        with world.consequences():
            world.update(holder, lookup_key=None)
