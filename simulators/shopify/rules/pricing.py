"""The lines of an order or a draft, and what they come to."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, World, cents
from simulators.shopify.records import ID, ZERO, Line, Product, Reduction, ShippingLine, Shop, Variant


def lines(world: World, wanted: Iterable[Mapping[str, Any]], *, own_prices: bool) -> list[Line]:
    """Without `own_prices`, as on a draft, a variant sells at its list price whatever the line says."""
    made = []
    for entry in wanted:
        fields = {name: value for name, value in entry.items() if value is not None}
        if "variant_id" in fields:
            variant = world.require(Variant, fields["variant_id"], field="line_items")
            fields |= {
                "product_id": variant.product_id,
                "title": world.require(Product, variant.product_id).title,
                "variant_title": variant.title,
                "sku": variant.sku,
                "taxable": variant.taxable,
                "price": fields.get("price", variant.price) if own_prices else variant.price,
            }
        elif not fields.keys() >= {"title", "price"}:
            raise ApiError("A line needs a variant_id, or else a title and a price.", field="line_items")
        made.append(Line(id=ID(world.draw("shopify.line")), **fields))
    if not made:
        raise ApiError("must have at least one line item", field="line_items")
    return made


def taken(reduction: Reduction | None, amount: Decimal, units: int = 1) -> Decimal:
    """A fixed amount on a line comes off each unit."""
    if reduction is None:
        return ZERO
    is_fixed = reduction.value_type == "fixed_amount"
    return min(cents(reduction.value * units if is_fixed else amount * reduction.value / 100), amount)


def own_discount(line: Line) -> Decimal:
    return taken(line.applied_discount, line.price * line.quantity, line.quantity)


def totals(
    world: World,
    line_items: Sequence[Line],
    reduction: Reduction | None,
    shipping: ShippingLine | None,
    *,
    exempt: bool,
) -> dict[str, Any]:
    """The order's discount is spread over the lines by their worth, so that each can be refunded at what was paid."""
    rate = world.all(Shop)[0].tax_rate
    worths = [line.price * line.quantity - own_discount(line) for line in line_items]
    worth_left = sum(worths, ZERO)
    discount_left, priced = taken(reduction, worth_left), []
    for line, worth in zip(line_items, worths, strict=True):
        share = cents(discount_left * worth / worth_left) if worth_left else ZERO
        discount_left, worth_left = discount_left - share, worth_left - worth
        tax = cents((worth - share) * rate) if line.taxable and not exempt else ZERO
        priced.append(line.but(discount=own_discount(line) + share, tax=tax))
    subtotal, total_tax = sum(line.net for line in priced), sum(line.tax for line in priced)
    return {
        "line_items": priced,
        "subtotal_price": subtotal,
        "total_discounts": sum(line.discount for line in priced),
        "total_tax": total_tax,
        "total_price": subtotal + total_tax + (shipping.price if shipping else ZERO),
    }
