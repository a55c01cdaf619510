"""Records as Shopify's API shows them, where that is more than their fields."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from simulators.core import Json, Part, World
from simulators.shopify import APP
from simulators.shopify.records import (
    ZERO,
    Address,
    Customer,
    CustomerAddress,
    DraftOrder,
    Fulfillment,
    FulfillmentOrder,
    Image,
    InventoryItem,
    InventoryLevel,
    Line,
    Location,
    Order,
    PriceRule,
    Product,
    Reduction,
    Refund,
    Sale,
    Shop,
    Transaction,
    Variant,
)
from simulators.shopify.rules import inventory, payments, pricing, shipping

CURRENCY = "USD"
STAMPS = ("created_at", "updated_at")


def variant(world: World, variant: Variant, omit: Iterable[str] = ()) -> Json:
    is_tracked = world.require(InventoryItem, variant.inventory_item_id).tracked
    stock = {
        "inventory_management": "shopify" if is_tracked else None,
        "inventory_quantity": inventory.total(world, variant),
    }
    return APP.wire(variant, omit=omit, title=variant.title, **stock)


def product(world: World, product: Product) -> Json:
    variants = world.all(Variant, product_id=product.id)
    options = [
        {"name": name, "values": list(dict.fromkeys(getattr(found, f"option{number}") for found in variants))}
        for number, name in enumerate(product.options, 1)
    ]
    return APP.wire(
        product,
        options=options,
        variants=[variant(world, found, STAMPS) for found in variants],
        images=[APP.wire(image, omit=STAMPS) for image in world.all(Image, product_id=product.id)],
    )


def inventory_item(world: World, item: InventoryItem) -> Json:
    return APP.wire(item, sku=world.all(Variant, inventory_item_id=item.id)[0].sku)


def inventory_level(world: World, level: InventoryLevel) -> Json:
    is_tracked = world.require(InventoryItem, level.inventory_item_id).tracked
    return APP.wire(level, omit=["id"], available=level.available if is_tracked else None)


def address(address: Address | None) -> Json | None:
    if address is None:
        return None
    name = " ".join(filter(None, (address.first_name, address.last_name)))
    return {key: value for key, value in APP.wire(address, name=name).items() if value}


def customer_address(world: World, held: CustomerAddress) -> Json:
    return {**(address(held) or {}), "default": world.require(Customer, held.customer_id).default_address_id == held.id}


def spending(world: World, customer: Customer) -> Json:
    orders = world.all(Order, customer_id=customer.id)
    kept = (
        payments.moved(world, found, *payments.PAYMENTS) - payments.moved(world, found, "refund") for found in orders
    )
    return {"orders_count": len(orders), "total_spent": sum(kept, ZERO)}


def customer(world: World, customer: Customer) -> Json:
    book = [customer_address(world, found) for found in world.all(CustomerAddress, customer_id=customer.id)]
    return APP.wire(
        customer,
        omit=["email_marketing", "default_address_id"],
        **spending(world, customer),
        email_marketing_consent={"state": customer.email_marketing},
        addresses=book,
        default_address=next((found for found in book if found["default"]), None),
    )


def draft_order(world: World, draft: DraftOrder) -> Json:
    own = [pricing.own_discount(line) for line in draft.line_items]
    lines = [
        _line(world, line, applied_discount=_discount(line.applied_discount, amount), custom=line.variant_id is None)
        for line, amount in zip(draft.line_items, own, strict=True)
    ]
    discount = _discount(draft.applied_discount, draft.total_discounts - sum(own))
    return _sale(world, draft, ["invoice_to", "invoice_text"], line_items=lines, applied_discount=discount)


def order(world: World, order: Order) -> Json:
    waiting, refunded = shipping.unshipped(world, order.id), payments.refunded_units(world, order)
    sent, refunds = shipping.shipped(world, order.id), world.all(Refund, order_id=order.id)
    lines = [
        _line(
            world,
            line,
            current_quantity=line.quantity - refunded[line.id],
            fulfillable_quantity=waiting[line.id],
            fulfillment_status=("partial" if waiting[line.id] else "fulfilled") if sent[line.id] else None,
            discount_allocations=[{"amount": line.discount}] if line.discount else [],
        )
        for line in order.line_items
    ]
    codes = []
    if (code := order.applied_discount) and code.title:
        amount = order.total_discounts - sum(map(pricing.own_discount, order.line_items))
        codes = [{"code": code.title, "amount": amount, "type": code.value_type}]
    taken_off = sum(found.shipping + sum(line.subtotal + line.total_tax for line in found.lines) for found in refunds)
    return _sale(
        world,
        order,
        ["status", "applied_discount", "shipping_line"],
        order_number=int(order.name.removeprefix("#")),
        processed_at=order.processed_at,
        current_total_price=order.total_price - taken_off,
        line_items=lines,
        discount_codes=codes,
        shipping_lines=[order.shipping_line] if order.shipping_line else [],
        fulfillments=[fulfillment(world, found) for found in world.all(Fulfillment, order_id=order.id)],
        refunds=[refund(world, found) for found in refunds],
    )


def fulfillment_order(world: World, part: FulfillmentOrder) -> Json:
    whole = world.require(Order, part.order_id)
    items = [APP.wire(item, variant_id=whole.line(item.line_item_id).variant_id) for item in part.line_items]
    return APP.wire(
        part,
        omit=["hold_reason", "hold_notes"],
        line_items=items,
        assigned_location={"name": world.require(Location, part.assigned_location_id).name},
        fulfillment_holds=[{"reason": part.hold_reason, "reason_notes": part.hold_notes}]
        if part.status == "on_hold"
        else [],
    )


def fulfillment(world: World, fulfillment: Fulfillment) -> Json:
    whole = world.require(Order, fulfillment.order_id)
    items = [
        _only(whole.line(line.line_item_id), "id", "variant_id", "sku") | {"quantity": line.quantity}
        for line in fulfillment.lines
    ]
    return APP.wire(fulfillment, omit=["lines", "notify_customer"], line_items=items)


def transaction(world: World, transaction: Transaction) -> Json:
    return APP.wire(transaction, omit=["refund_id", "updated_at"], currency=CURRENCY)


def refund(world: World, refund: Refund) -> Json:
    return APP.wire(
        refund,
        omit=["amount", "lines", "shipping", "notify", "updated_at"],
        refund_line_items=refund.lines,
        order_adjustments=[{"kind": "shipping_refund", "amount": -refund.shipping}] if refund.shipping else [],
        transactions=[transaction(world, found) for found in world.all(Transaction, refund_id=refund.id)],
    )


def price_rule(world: World, rule: PriceRule) -> Json:
    least = {"prerequisite_subtotal_range": rule.minimum_subtotal, "prerequisite_quantity_range": rule.minimum_quantity}
    ranges = {name: None if value is None else {"greater_than_or_equal_to": value} for name, value in least.items()}
    return APP.wire(rule, omit=["minimum_subtotal", "minimum_quantity"], **ranges)


def _only(part: Part, *names: str) -> Json:
    return {name: value for name, value in APP.wire(part).items() if name in names}


def _discount(reduction: Reduction | None, amount: Decimal) -> Json | None:
    return APP.wire(reduction, amount=amount) if reduction else None


def _line(world: World, line: Line, **extra: Any) -> Json:
    taxes = [{"title": "Sales Tax", "rate": float(world.all(Shop)[0].tax_rate), "price": line.tax}] if line.tax else []
    return APP.wire(line, omit=["discount", "tax", "applied_discount"], tax_lines=taxes) | extra


def _sale(world: World, sale: Sale, omit: list[str], **extra: Any) -> Json:
    buyer = world.get(Customer, sale.customer_id)
    return APP.wire(
        sale,
        omit=["customer_id", *omit],
        currency=CURRENCY,
        customer=_only(buyer, "id", "first_name", "last_name", "email", "tags") if buyer else None,
        shipping_address=address(sale.shipping_address),
        billing_address=address(sale.billing_address),
        **extra,
    )
