"""What a subscription bills: a period's lines, prorations, and the invoice that collects them."""

from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction
from typing import Any

from simulators.core import World
from simulators.stripe.parts import SubscriptionItem
from simulators.stripe.records import Coupon, Customer, Invoice, InvoiceItem, Price, Product, Subscription
from simulators.stripe.rules import discounts, invoices, objects
from simulators.stripe.rules.amounts import rounded
from simulators.stripe.rules.cycles import Cycle


def cycle(world: World, items: Iterable[SubscriptionItem], anchor: datetime) -> Cycle:
    prices = (world.require(Price, item.price) for item in items)
    return Cycle(anchor, next(price.recurring for price in prices if price.recurring))


def charge_period(world: World, subscription: Subscription, start: datetime) -> None:
    """Put each item, from `start` to the end of the current period, on the next invoice."""
    wording = "Trial period for {}" if subscription.status == "trialing" else "{}"
    for item in subscription.items:
        _add_line(world, subscription, item, start, Fraction(1), wording, type="subscription")


def prorate(world: World, before: Subscription, after: Subscription | None, at: datetime) -> None:
    """Credit the unused time on what has changed, and charge the remaining time on what replaces it."""

    def terms(subscription: Subscription | None) -> list[tuple[str, int, datetime]]:
        if subscription is None or subscription.status == "trialing":
            return []
        return [(item.price, item.quantity, _paid_until(subscription)) for item in subscription.items]

    for side, other, sign, wording in ((before, after, -1, "Unused"), (after, before, 1, "Remaining")):
        for item, term in zip(side.items if side else (), terms(side), strict=False):
            if side and term not in terms(other):
                factor, text = sign * _after_discounts(world, side), f"{wording} time on {{}} after {at:%d %b %Y}"
                _add_line(world, side, item, at, factor, text, proration=True, discountable=False)


def draft(world: World, subscription: Subscription, reason: str) -> Invoice:
    with world.consequences():
        invoice = invoices.draft(
            world,
            subscription.customer,
            include_pending=True,
            subscription=subscription.id,
            billing_reason=reason,
            currency=subscription.currency,
            collection_method=subscription.collection_method,
            days_until_due=subscription.days_until_due,
            default_tax_rates=subscription.default_tax_rates,
            auto_advance=True,
        )
        world.update(subscription, latest_invoice=invoice.id)
    return invoice


def collect(world: World, subscription: Subscription, reason: str, *, charge: bool = True) -> Subscription:
    """Invoice whatever is pending, and charge the card if that is how the subscription is paid."""
    if invoices.pending_items(world, subscription.customer, subscription.currency, subscription.id):
        with world.consequences():
            invoice = invoices.finalize(world, draft(world, subscription, reason))
            if invoice.status == "open" and invoice.collection_method == "charge_automatically":
                invoice = invoices.attempt_payment(world, invoice) if charge else invoice
                if invoice.status == "open" and subscription.status == "active":
                    world.update(subscription, status="incomplete" if reason == "subscription_create" else "past_due")
    return world.require(Subscription, subscription.id)


def begin_period(world: World, subscription: Subscription) -> Subscription:
    """Start a period now, ending any trial, and put it on the next invoice."""
    end = cycle(world, subscription.items, subscription.billing_cycle_anchor).end_after(world.now)
    with world.consequences():
        subscription = world.update(
            subscription,
            status="active" if subscription.status == "trialing" else subscription.status,
            discounts=discounts.running(subscription.discounts, world.now),
            current_period_start=world.now,
            current_period_end=end,
        )
    charge_period(world, subscription, world.now)
    return subscription


def _paid_until(subscription: Subscription) -> datetime:
    return min(subscription.current_period_end, subscription.cancel_at or subscription.current_period_end)


def _after_discounts(world: World, subscription: Subscription) -> Fraction:
    """Prorations take no discount on the invoice, so percentage discounts are worked into them."""
    held = subscription.discounts or world.require(Customer, subscription.customer).discounts
    left = Fraction(1)
    for discount in discounts.running(held, world.now):
        left *= 1 - Fraction(world.require(Coupon, discount.coupon).percent_off or 0) / 100
    return left


def _add_line(
    world: World,
    subscription: Subscription,
    item: SubscriptionItem,
    start: datetime,
    factor: Fraction,
    wording: str,
    **fields: Any,
) -> None:
    price, end = world.require(Price, item.price), _paid_until(subscription)
    periods = cycle(world, subscription.items, subscription.billing_cycle_anchor).share(start, end)
    amount = 0 if subscription.status == "trialing" else rounded(price.unit_amount * item.quantity * periods * factor)
    with world.consequences():
        objects.create(
            world,
            InvoiceItem,
            customer=subscription.customer,
            subscription=subscription.id,
            amount=amount,
            currency=price.currency,
            description=wording.format(f"{item.quantity} × {world.require(Product, price.product).name}"),
            quantity=item.quantity,
            price=price.id,
            period={"start": start, "end": end},
            **fields,
        )
