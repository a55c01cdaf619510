"""Records as Stripe's API shows them."""

from collections.abc import Iterable
from decimal import Decimal
from functools import singledispatch
from typing import Any

from simulators.core import Json, Record, World
from simulators.stripe import APP
from simulators.stripe.parts import Discount, SubscriptionItem
from simulators.stripe.records import (
    BalanceTransaction,
    Charge,
    Coupon,
    CreditNote,
    Customer,
    Dispute,
    Invoice,
    InvoiceItem,
    PaymentIntent,
    PaymentMethod,
    Price,
    PromotionCode,
    Subscription,
    TaxId,
    TaxRate,
)
from simulators.stripe.rules import discounts
from simulators.stripe.rules.invoices import TRANSITIONS

REPORTING_CATEGORIES = {
    "adjustment": "dispute",
    "payout_cancel": "payout_reversal",
    "payout_failure": "payout_reversal",
}


def collection(url: str, data: list[Json], *, has_more: bool = False) -> Json:
    return {"object": "list", "url": url, "has_more": has_more, "data": data}


def deleted(name: str, id: str) -> Json:
    return {"id": id, "object": name, "deleted": True}


def show(world: World, record: Any) -> Json:
    return _shown(record, world)


def discount(world: World, holder: Customer | Subscription | Invoice, discount: Discount) -> Json:
    coupon = show(world, world.require(Coupon, discount.coupon))
    return APP.wire(discount, object="discount", coupon=coupon, **{holder.__kind__.name: holder.id})


def subscription_item(world: World, item: SubscriptionItem, subscription: Subscription) -> Json:
    price = show(world, world.require(Price, item.price))
    return {"id": item.id, "object": "subscription_item"} | APP.wire(item, price=price, subscription=subscription.id)


def invoice_item(world: World, item: InvoiceItem, invoice: Invoice | None) -> Json:
    unit = Decimal(item.amount) / (item.quantity or 1)
    return _object(
        item,
        omit=["created", "type"],
        object="invoiceitem",
        date=item.created,
        invoice=invoice.id if invoice else None,
        price=_price_in_brief(world, item.price),
        unit_amount=int(unit) if unit == int(unit) else None,
        unit_amount_decimal=f"{round(unit, 8).normalize():f}",
    )


def line(world: World, line: InvoiceItem) -> Json:
    return _object(
        line,
        omit=["created", "customer", "discountable"],
        id=line.line_id,
        object="line_item",
        invoice_item=line.id if line.type == "invoiceitem" else None,
        price=_price_in_brief(world, line.price),
    )


def _object(record: Record, omit: Iterable[str] = (), **extra: Any) -> Json:
    return {"id": record.id, "object": record.__kind__.name} | APP.wire(record, omit=omit, **extra)


def _price_in_brief(world: World, id: str | None) -> Json | None:
    price = world.get(Price, id)
    return _object(price, omit=["created", "metadata", "lookup_key", "active", "currency"]) if price else None


def _discounts(world: World, holder: Customer | Subscription | Invoice) -> Json:
    held = holder.discounts if isinstance(holder, Invoice) else discounts.running(holder.discounts, world.now)
    only = discount(world, holder, held[0]) if len(held) == 1 else None
    return {"discount": only, "discounts": [found.id for found in held]}


def _tax_rates(world: World, holder: Subscription | Invoice) -> list[Json]:
    return [show(world, world.require(TaxRate, id)) for id in holder.default_tax_rates]


@singledispatch
def _shown(record: Record, world: World) -> Json:
    return _object(record)


@_shown.register
def _customer(customer: Customer, world: World) -> Json:
    if customer.deleted:
        return deleted("customer", customer.id)
    unpaid = world.all(Invoice, customer=customer.id, status="open")
    return _object(
        customer,
        omit=["deleted", "default_payment_method", "discounts", "next_invoice_sequence"],
        delinquent=any(invoice.attempt_count or (invoice.due_date or world.now) < world.now for invoice in unpaid),
        discount=_discounts(world, customer)["discount"],
        invoice_settings={"default_payment_method": customer.default_payment_method},
    )


@_shown.register
def _tax_id(tax_id: TaxId, world: World) -> Json:
    return _object(tax_id, omit=["metadata"], verification={"status": tax_id.verification})


@_shown.register
def _payment_method(method: PaymentMethod, world: World) -> Json:
    return _object(method, omit=["decline_code"], type="card")


@_shown.register
def _price(price: Price, world: World) -> Json:
    return _object(price, type="recurring" if price.recurring else "one_time")


@_shown.register
def _coupon(coupon: Coupon, world: World) -> Json:
    return _object(coupon, omit=["deleted"], valid=discounts.is_redeemable(world, coupon))


@_shown.register
def _promotion_code(code: PromotionCode, world: World) -> Json:
    coupon = show(world, world.require(Coupon, code.coupon))
    return _object(code, coupon=coupon, active=discounts.is_redeemable(world, code))


@_shown.register
def _subscription(subscription: Subscription, world: World) -> Json:
    items = [subscription_item(world, item, subscription) for item in subscription.items]
    return _object(
        subscription,
        items=collection(f"/v1/subscription_items?subscription={subscription.id}", items),
        cancel_at=subscription.current_period_end if subscription.cancel_at_period_end else subscription.cancel_at,
        default_tax_rates=_tax_rates(world, subscription),
        **_discounts(world, subscription),
    )


@_shown.register
def _invoice(invoice: Invoice, world: World) -> Json:
    reductions = zip(invoice.discounts, invoice.discount_amounts, strict=True)
    return _object(
        invoice,
        omit=["discount_amounts", "emailed", "reminders"],
        lines=collection(f"/v1/invoices/{invoice.id}/lines", [line(world, found) for found in invoice.lines]),
        paid=invoice.status == "paid",
        amount_remaining=invoice.amount_remaining,
        default_tax_rates=_tax_rates(world, invoice),
        total_discount_amounts=[{"discount": found.id, "amount": amount} for found, amount in reductions],
        status_transitions={name: invoice.status_transitions.get(name) for name in TRANSITIONS.values()},
        **_discounts(world, invoice),
    )


@_shown.register
def _credit_note(note: CreditNote, world: World) -> Json:
    lines = collection(f"/v1/credit_notes/{note.id}/lines", [APP.wire(line) for line in note.lines])
    return _object(note, omit=["refund_amount", "credit_amount"], total=note.amount, lines=lines)


@_shown.register
def _payment_intent(intent: PaymentIntent, world: World) -> Json:
    return _object(intent, amount_received=intent.amount if intent.status == "succeeded" else 0)


@_shown.register
def _charge(charge: Charge, world: World) -> Json:
    method, is_paid = world.require(PaymentMethod, charge.payment_method or ""), charge.status == "succeeded"
    return _object(
        charge,
        omit=["decline_code"],
        paid=is_paid,
        captured=is_paid,
        refunded=charge.amount_refunded == charge.amount,
        disputed=charge.dispute is not None,
        failure_code=None if is_paid else "card_declined",
        outcome={"type": "authorized" if is_paid else "issuer_declined", "reason": charge.decline_code},
        billing_details=method.billing_details,
        payment_method_details={"type": "card", "card": method.card},
    )


@_shown.register
def _dispute(dispute: Dispute, world: World) -> Json:
    details = {
        "due_by": dispute.due_by,
        "has_evidence": bool(dispute.evidence),
        "past_due": dispute.status == "needs_response" and dispute.due_by < world.now,
        "submission_count": dispute.submission_count,
    }
    return _object(
        dispute,
        omit=["due_by", "submission_count"],
        evidence_details=details,
        is_charge_refundable=dispute.status == "won",
        balance_transactions=[show(world, entry) for entry in world.all(BalanceTransaction, source=dispute.id)],
    )


@_shown.register
def _balance_transaction(entry: BalanceTransaction, world: World) -> Json:
    is_reversal = entry.type == "adjustment" and entry.amount > 0
    return _object(
        entry,
        omit=["payout"],
        net=entry.net,
        status="available" if entry.available_on <= world.now else "pending",
        reporting_category="dispute_reversal" if is_reversal else REPORTING_CATEGORIES.get(entry.type, entry.type),
    )
