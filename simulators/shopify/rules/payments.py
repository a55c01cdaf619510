"""An order's money: its transactions, and refunds with the stock that they return."""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, NotFound, World, cents
from simulators.shopify.records import ZERO, Location, Order, Refund, RefundLine, Transaction
from simulators.shopify.rules import inventory, shipping, store

Wanted = Iterable[Mapping[str, Any]]

PAYMENTS = ("sale", "capture")


def moved(world: World, order: Order, *kinds: str) -> Decimal:
    done = world.all(Transaction, order_id=order.id, status="success")
    return sum((found.amount for found in done if found.kind in kinds), ZERO)


def remainder(world: World, parent: Transaction) -> Decimal:
    """What is left to capture of an authorization, or to refund of a payment."""
    return parent.amount - sum(found.amount for found in world.all(Transaction, parent_id=parent.id))


def refundable(world: World, order: Order) -> list[Transaction]:
    done = world.all(Transaction, order_id=order.id, status="success")
    return [found for found in done if found.kind in PAYMENTS and remainder(world, found)]


def record(world: World, order: Order, **fields: Any) -> Transaction:
    transaction = store.create(world, Transaction, order_id=order.id, **fields)
    with world.consequences():
        store.change(world, order, financial_status=_financial_status(world, order))
    return transaction


def settle(world: World, order: Order, kind: str, amount: Decimal | None, parent_id: str | None) -> Transaction:
    """Capture or void an authorization or a pending payment."""
    waiting = [
        found
        for found in world.all(Transaction, order_id=order.id)
        if (found.kind == "authorization" or found.status == "pending") and remainder(world, found)
    ]
    parent = next((found for found in waiting if parent_id in (None, found.id)), None)
    if parent is None or (kind == "capture" and order.status == "cancelled"):
        raise ApiError(f"This order has no such authorization or pending payment to {kind}.", field="parent_id")
    left = remainder(world, parent)
    if amount and amount > left:
        raise ApiError(f"must be at most {left}", field="amount")
    amount = amount if amount and kind == "capture" else left
    return record(world, order, kind=kind, amount=amount, parent_id=parent.id, gateway=parent.gateway)


def refunded_units(world: World, order: Order) -> Counter[str]:
    counts: Counter[str] = Counter()
    for refund in world.all(Refund, order_id=order.id):
        for line in refund.lines:
            counts[line.line_item_id] += line.quantity
    return counts


def refund_lines(world: World, order: Order, wanted: Wanted) -> list[RefundLine]:
    """Each at what was paid for it. The last unit of a line takes what rounding left."""
    refunded, lines = refunded_units(world, order), []
    for entry in wanted:
        if entry["line_item_id"] not in [line.id for line in order.line_items]:
            raise NotFound("line on this order", entry["line_item_id"], field="refund_line_items")
        line = order.line(entry["line_item_id"])
        before, after = refunded[line.id], refunded[line.id] + entry["quantity"]
        if after > line.quantity:
            raise ApiError("cannot refund more items than were purchased", field="refund_line_items.quantity")
        refunded[line.id] = after
        subtotal, tax = (
            cents(amount * after / line.quantity) - cents(amount * before / line.quantity)
            for amount in (line.net, line.tax)
        )
        lines.append(RefundLine(**entry, subtotal=subtotal, total_tax=tax))
    return lines


def refundable_shipping(world: World, order: Order) -> Decimal:
    paid = order.shipping_line.price if order.shipping_line else ZERO
    return paid - sum(refund.shipping for refund in world.all(Refund, order_id=order.id))


def shipping_refund(world: World, order: Order, wanted: Mapping[str, Any] | None) -> Decimal:
    most, asked = refundable_shipping(world, order), wanted or {}
    amount: Decimal = asked.get("amount") or (most if asked.get("full_refund") else ZERO)
    if amount > most:
        raise ApiError(f"cannot refund more than the {most} of shipping that is left", field="shipping")
    return amount


def spread(world: World, order: Order, amount: Decimal) -> list[dict[str, Any]]:
    """As much of an amount as can be refunded, over the order's payments."""
    parts = []
    for payment in refundable(world, order):
        if part := min(amount, remainder(world, payment)):
            parts.append({"parent_id": payment.id, "amount": part})
            amount -= part
    return parts


def refund(
    world: World,
    order: Order,
    *,
    refund_line_items: Wanted = (),
    shipping: Mapping[str, Any] | None = None,
    transactions: Wanted = (),
    **fields: Any,
) -> Refund:
    """Only `transactions` move money: lines without them are just taken off the order."""
    lines, postage = refund_lines(world, order, refund_line_items), shipping_refund(world, order, shipping)
    payouts = list(transactions)
    if not (lines or postage or payouts):
        raise ApiError("A refund needs refund_line_items, shipping or transactions.")
    amount = sum(payout["amount"] for payout in payouts)
    made = store.create(world, Refund, order_id=order.id, amount=amount, lines=lines, shipping=postage, **fields)
    with world.consequences():
        for payout in payouts:
            _pay_back(world, order, made, payout.get("parent_id"), payout["amount"])
        for line in lines:
            _take_back(world, order, line)
    return made


def _pay_back(world: World, order: Order, refund: Refund, parent_id: str | None, amount: Decimal) -> None:
    parent = next((found for found in refundable(world, order) if found.id == parent_id), None)
    if parent is None:
        raise ApiError("must name a sale or capture of this order that is not yet refunded", field="parent_id")
    if amount > (left := remainder(world, parent)):
        raise ApiError(f"Refund amount {amount} is greater than the {left} that is refundable.", field="transactions")
    record(world, order, kind="refund", amount=amount, parent_id=parent.id, gateway=parent.gateway, refund_id=refund.id)


def _take_back(world: World, order: Order, line: RefundLine) -> None:
    id, waiting = line.line_item_id, shipping.unshipped(world, order.id)[line.line_item_id]
    if line.restock_type == "cancel" and line.quantity > waiting:
        raise ApiError("cancel is for unfulfilled items: use return", field="refund_line_items.restock_type")
    if line.restock_type == "return" and line.quantity > shipping.shipped(world, order.id)[id]:
        raise ApiError("return is for fulfilled items: use cancel", field="refund_line_items.restock_type")
    if line.restock_type != "no_restock":
        if line.location_id is None:
            raise ApiError("You need to set a location to restock items", field="refund_line_items.location_id")
        location = world.require(Location, line.location_id, field="refund_line_items.location_id")
        inventory.shift(world, order.line(id).variant_id, location.id, line.quantity)
    if line.restock_type != "return":
        shipping.release(world, order.id, {id: min(line.quantity, waiting)})


def _financial_status(world: World, order: Order) -> str:
    paid = moved(world, order, *PAYMENTS)
    if refunded := moved(world, order, "refund"):
        return "refunded" if refunded >= paid else "partially_refunded"
    if paid >= order.total_price:
        return "paid"
    if paid:
        return "partially_paid"
    if moved(world, order, "void"):
        return "voided"
    return "authorized" if moved(world, order, "authorization") else "pending"
