"""Orders, and the drafts that become them."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, World
from simulators.core.population import ACCOUNT_AGE
from simulators.shopify.records import Customer, DraftOrder, Line, Order, Reduction, Sale, ShippingLine
from simulators.shopify.rules import customers, inventory, payments, pricing, shipping, store

Wanted = Iterable[Mapping[str, Any]]

OPENING_TRANSACTIONS = {
    "paid": ("sale", "success"),
    "authorized": ("authorization", "success"),
    "pending": ("sale", "pending"),
}
CARRIED_OVER = [name for name in Sale.model_fields if name not in ("name", "created_at", "updated_at", "line_items")]


def place(
    world: World,
    line_items: Sequence[Line],
    *,
    financial_status: str = "paid",
    gateway: str = "manual",
    authorization: str | None = None,
    location_id: str | None = None,
    takes_stock: bool = True,
    **fields: Any,
) -> Order:
    fields = _priced(world, line_items, _with_customer(world, fields))
    order = store.create(world, Order, name=_name(world, Order, "#"), **fields)
    shipping.assign(world, order, location_id, takes_stock=takes_stock)
    kind, status = OPENING_TRANSACTIONS[financial_status]
    with world.consequences():
        paid_by = {"gateway": gateway, "authorization": authorization}
        payments.record(world, order, kind=kind, status=status, amount=order.total_price, **paid_by)
    return world.require(Order, order.id)


def cancel(
    world: World,
    order: Order,
    *,
    reason: str = "other",
    restock: bool = False,
    amount: Decimal | None = None,
    refund: Mapping[str, Any] | None = None,
) -> Order:
    """It pays nothing back unless it is given an `amount` or a `refund`."""
    if order.status == "cancelled":
        raise ApiError("This order has already been cancelled.")
    if shipping.shipped(world, order.id).total() and order.financial_status != "refunded":
        raise ApiError("Cannot cancel a paid and fulfilled order. Cancel its fulfillments or refund it first.")
    if refund:
        payments.refund(world, order, **refund)
    elif amount:
        transactions = payments.spread(world, order, amount)
        if sum(part["amount"] for part in transactions) < amount:
            raise ApiError("is more than can be refunded", field="amount")
        payments.refund(world, order, transactions=transactions)
    waiting = shipping.unshipped(world, order.id)
    for id, quantity in waiting.items() if restock else ():
        source = shipping.work_for(world, order.id, id).assigned_location_id
        inventory.shift(world, order.line(id).variant_id, source, quantity)
    shipping.release(world, order.id, waiting)
    if order.financial_status in ("authorized", "pending"):
        with world.consequences():
            payments.settle(world, order, "void", None, None)
    return store.change(
        world, order, status="cancelled", cancel_reason=reason, cancelled_at=world.now, closed_at=world.now
    )


def archive(world: World, order: Order, *, closed: bool) -> Order:
    if order.status == "cancelled":
        raise ApiError("A cancelled order cannot be closed or reopened.")
    return store.change(world, order, status="closed" if closed else "open", closed_at=world.now if closed else None)


def draft(world: World, line_items: Wanted, *, use_customer_default_address: bool = False, **fields: Any) -> DraftOrder:
    fields = _with_customer(world, fields)
    if use_customer_default_address:
        address = customers.default_address(world, fields.get("customer_id"))
        fields = {"shipping_address": address, "billing_address": address, **fields}
    fields = _priced(world, pricing.lines(world, line_items, own_prices=False), fields)
    return store.create(world, DraftOrder, name=_name(world, DraftOrder, "#D"), **fields)


def change_draft(
    world: World,
    draft: DraftOrder,
    *,
    line_items: Wanted | None = None,
    use_customer_default_address: bool = False,
    **fields: Any,
) -> DraftOrder:
    if draft.status == "completed" and (line_items is not None or fields.keys() - {"tags"}):
        raise ApiError("Only the tags of a completed draft order can change.")
    if use_customer_default_address:
        fields["shipping_address"] = customers.default_address(world, fields.get("customer_id", draft.customer_id))
    lines = draft.line_items if line_items is None else pricing.lines(world, line_items, own_prices=False)
    terms = {name: getattr(draft, name) for name in ("applied_discount", "shipping_line", "tax_exempt")}
    return store.change(world, draft, **_priced(world, lines, terms | fields))


def send_invoice(world: World, draft: DraftOrder, to: Sequence[str], text: str) -> DraftOrder:
    _require_open(draft)
    return store.change(
        world, draft, status="invoice_sent", invoice_sent_at=world.now, invoice_to=to, invoice_text=text
    )


def complete(world: World, draft: DraftOrder, *, payment_pending: bool = False) -> DraftOrder:
    _require_open(draft)
    with world.consequences():
        fields = {name: getattr(draft, name) for name in CARRIED_OVER}
        status = "pending" if payment_pending else "paid"
        order = place(world, draft.line_items, financial_status=status, source_name="shopify_draft_order", **fields)
    return store.change(world, draft, status="completed", completed_at=world.now, order_id=order.id)


def _require_open(draft: DraftOrder) -> None:
    if draft.status == "completed":
        raise ApiError("This draft order has already been completed.")


def _with_customer(world: World, fields: dict[str, Any]) -> dict[str, Any]:
    """An email address that is new to the store makes a customer."""
    if fields.get("customer_id"):
        customer = world.require(Customer, fields["customer_id"], field="customer")
    elif email := fields.get("email"):
        with world.consequences():
            customer = store.holder(world, Customer, "email", email) or customers.add(world, email=email)
    else:
        return fields
    return {
        "tax_exempt": customer.tax_exempt,
        **fields,
        "customer_id": customer.id,
        "email": fields.get("email") or customer.email,
    }


def _priced(world: World, lines: Sequence[Line], fields: dict[str, Any]) -> dict[str, Any]:
    discount, postage = fields.get("applied_discount"), fields.get("shipping_line")
    reduction = Reduction.model_validate(discount) if discount else None
    shipping_line = ShippingLine.model_validate(postage) if postage else None
    return fields | pricing.totals(world, lines, reduction, shipping_line, exempt=bool(fields.get("tax_exempt")))


def _name(world: World, kind: type[Order | DraftOrder], prefix: str) -> str:
    """Numbers rise with the date, so they do not show in what order a starting state was planted."""
    number = 1001 + int((world.now - world.start.now + ACCOUNT_AGE).total_seconds()) // 14400
    while world.first(kind, name=f"{prefix}{number}"):
        number += 1
    return f"{prefix}{number}"
