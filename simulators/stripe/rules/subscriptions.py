"""Starting, changing and cancelling subscriptions."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from simulators.core import ApiError, NotFound, World, ids
from simulators.stripe.parts import ENDED, SubscriptionItem
from simulators.stripe.records import Charge, Invoice, Price, Subscription
from simulators.stripe.rules import billing, catalog, invoices, objects, payments

Wanted = Iterable[Mapping[str, Any]]

ITEM_ID = ids.token("si_", 14)
LONGEST_TRIAL = timedelta(days=730)


def start(
    world: World,
    customer: str,
    items: Wanted,
    *,
    add_invoice_items: Wanted | None = None,
    trial_end: datetime | Literal["now"] | None = None,
    trial_period_days: int | None = None,
    billing_cycle_anchor: datetime | None = None,
    backdate_start_date: datetime | None = None,
    proration_behavior: str | None = None,
    payment_behavior: str | None = None,
    **fields: Any,
) -> Subscription:
    held, begins = _items(world, (), items), backdate_start_date or world.now
    if trial_period_days:
        trial_end = trial_end or world.now + timedelta(days=trial_period_days)
    trial_ends = None if trial_end == "now" else trial_end
    _check_dates(
        world, trial_end=trial_ends, billing_cycle_anchor=billing_cycle_anchor, cancel_at=fields.get("cancel_at")
    )
    if begins > world.now:
        raise ApiError("backdate_start_date must be in the past.", field="backdate_start_date")
    if billing_cycle_anchor and billing_cycle_anchor > billing.cycle(world, held, trial_ends or world.now).boundary(1):
        raise ApiError(
            "billing_cycle_anchor cannot be later than next natural billing date.", field="billing_cycle_anchor"
        )
    cycle = billing.cycle(world, held, billing_cycle_anchor or trial_ends or begins)
    subscription = objects.create(
        world,
        Subscription,
        customer=customer,
        status="trialing" if trial_ends else "active",
        items=held,
        currency=world.require(Price, held[0].price).currency,
        start_date=begins,
        billing_cycle_anchor=cycle.anchor,
        current_period_start=begins if cycle.anchor > world.now else cycle.boundary(cycle.number_at(world.now)),
        current_period_end=trial_ends or cycle.end_after(world.now),
        trial_start=begins if trial_ends else None,
        trial_end=trial_ends,
        **fields,
    )
    _check_terms(subscription)
    if proration_behavior != "none":
        billing.charge_period(world, subscription, begins)
    elif trial_ends or not billing_cycle_anchor:
        billing.charge_period(world, subscription, subscription.current_period_start)
    _add_invoice_items(world, subscription, add_invoice_items)
    return _collect(world, subscription, "subscription_create", payment_behavior)


def change(
    world: World,
    subscription: Subscription,
    *,
    items: Wanted | None = None,
    add_invoice_items: Wanted | None = None,
    trial_end: datetime | Literal["now"] | None = None,
    billing_cycle_anchor: str | None = None,
    proration_behavior: str | None = None,
    proration_date: datetime | None = None,
    payment_behavior: str | None = None,
    **fields: Any,
) -> Subscription:
    """A new interval, a reset anchor, and a trial that begins or ends each start a period, which is billed at once."""
    before, at = subscription, proration_date or world.now
    only_notes = not (items or add_invoice_items or trial_end or billing_cycle_anchor)
    if before.status in ENDED and not (only_notes and fields.keys() <= {"metadata", "cancellation_details"}):
        raise ApiError("A canceled subscription can only update its cancellation_details and metadata.")
    if proration_date and not before.current_period_start <= at <= before.current_period_end:
        raise ApiError("proration_date must be within the current period.", field="proration_date")
    after = _amended(world, before, items, fields)
    intervals = [billing.cycle(world, side.items, world.now) for side in (before, after)]
    was_trialing = before.status == "trialing"
    if isinstance(trial_end, datetime):
        after, restarts = _put_on_trial(world, after, trial_end), not was_trialing
    elif was_trialing:
        restarts = trial_end == "now"
        if billing_cycle_anchor == "now" and not restarts:
            raise ApiError("To reset the billing cycle of a trial, pass trial_end=now.", field="billing_cycle_anchor")
        after = world.update(after, trial_end=world.now) if restarts else after
    else:
        restarts = billing_cycle_anchor == "now" or intervals[0] != intervals[1]
        after = world.update(after, billing_cycle_anchor=world.now) if billing_cycle_anchor == "now" else after
    if proration_behavior != "none":
        billing.prorate(world, before, None if restarts else after, at)
    if restarts and isinstance(trial_end, datetime):
        billing.charge_period(world, after, world.now)
    elif restarts:
        with world.consequences():
            after = billing.begin_period(world, world.update(after, billing_cycle_anchor=world.now))
    _add_invoice_items(world, after, add_invoice_items)
    if restarts or proration_behavior == "always_invoice":
        return _collect(world, after, "subscription_update", payment_behavior)
    return after


def cancel(
    world: World, subscription: Subscription, *, prorate: bool = False, invoice_now: bool = False, **fields: Any
) -> Subscription:
    """It refunds nothing. Prorations that are pending are dropped, unless either flag is set."""
    if subscription.status in ENDED:
        raise NotFound("subscription", subscription.id)
    if prorate:
        billing.prorate(world, subscription, None, world.now)
    canceled = world.update(subscription, status="canceled", canceled_at=world.now, ended_at=world.now, **fields)
    with world.consequences():
        canceled = world.update(canceled, cancel_at_period_end=False, cancel_at=None)
        for item in invoices.pending_items(world, canceled.customer, canceled.currency, canceled.id):
            if item.proration and not (prorate or invoice_now):
                world.delete(item)
    return billing.collect(world, canceled, "subscription_update") if invoice_now else canceled


def find_item(world: World, id: str) -> tuple[SubscriptionItem, Subscription]:
    for subscription in world.all(Subscription):
        for item in subscription.items:
            if item.id == id:
                return item, subscription
    raise NotFound("subscription item", id)


def _amended(world: World, subscription: Subscription, items: Wanted | None, fields: dict[str, Any]) -> Subscription:
    _check_dates(world, cancel_at=fields.get("cancel_at"))
    if items:
        fields["items"] = _items(world, subscription.items, items)
        if world.require(Price, fields["items"][0].price).currency != subscription.currency:
            raise ApiError(f"This subscription takes only prices in {subscription.currency}.", field="items")
    if fields.get("collection_method") == "charge_automatically":
        fields.setdefault("days_until_due", None)
    if fields.keys() & {"cancel_at", "cancel_at_period_end"}:
        is_ending = fields.get("cancel_at") or fields.get("cancel_at_period_end")
        fields = {"cancel_at": None, "cancel_at_period_end": False, **fields}
        fields["canceled_at"] = world.now if is_ending else None
    return _check_terms(objects.change(world, subscription, **fields))


def _items(world: World, held: Iterable[SubscriptionItem], changes: Wanted) -> tuple[SubscriptionItem, ...]:
    """A change with no id adds an item. A new price resets the quantity to 1 unless one is given."""
    items = {item.id: item for item in held}
    for wanted in changes:
        item = items.get(wanted.get("id") or "")
        if item is None and (wanted.get("id") or wanted.get("deleted")):
            raise NotFound("item on this subscription", wanted.get("id") or "", field="items")
        if item and wanted.get("deleted"):
            del items[item.id]
            continue
        keeps_price = item and wanted.get("price") == item.price
        if price := None if keeps_price else catalog.price_for(world, wanted):
            new = SubscriptionItem(id=ITEM_ID(world.draw("stripe.item")), created=world.now, price=price.id)
            item = item.but(price=price.id, quantity=1) if item else new
        if item is None:
            raise ApiError("A new item needs a price or price_data.", reason="missing", field="items")
        quantity = item.quantity if wanted.get("quantity") is None else wanted["quantity"]
        items[item.id] = item.but(quantity=quantity, metadata=objects.merged(item.metadata, wanted.get("metadata", {})))
    _check_prices([world.require(Price, item.price) for item in items.values()])
    return tuple(items.values())


def _check_prices(prices: list[Price]) -> None:
    if not prices:
        raise ApiError("A subscription must have at least one item. To end it, cancel it.", field="items")
    if not all(price.recurring for price in prices):
        raise ApiError("The price specified is one_time, but this field only accepts recurring prices.", field="items")
    if len({price.id for price in prices}) < len(prices):
        raise ApiError("Cannot add multiple items with the same price. To change an item, pass its id.", field="items")
    if len({(price.currency, price.recurring) for price in prices}) > 1:
        raise ApiError("All prices on a subscription must have the same currency and interval.", field="items")


def _check_dates(world: World, **moments: datetime | None) -> None:
    for name, moment in moments.items():
        if moment and moment <= world.now:
            raise ApiError("Invalid timestamp: must be an integer Unix timestamp in the future.", field=name)
        if moment and name == "trial_end" and moment > world.now + LONGEST_TRIAL:
            raise ApiError("Invalid timestamp: can be no more than two years in the future.", field=name)


def _check_terms(subscription: Subscription) -> Subscription:
    if (subscription.collection_method == "send_invoice") != (subscription.days_until_due is not None):
        raise ApiError("days_until_due goes with collection_method=send_invoice, and only so.", field="days_until_due")
    return subscription


def _put_on_trial(world: World, subscription: Subscription, end: datetime) -> Subscription:
    _check_dates(world, trial_end=end)
    world.update(subscription, trial_end=end)
    if subscription.status != "trialing":
        world.update(subscription, status="trialing", trial_start=world.now, current_period_start=world.now)
    with world.consequences():
        return world.update(subscription, billing_cycle_anchor=end, current_period_end=end)


def _add_invoice_items(world: World, subscription: Subscription, items: Wanted | None) -> None:
    for item in items or ():
        invoices.add_item(world, subscription.customer, subscription=subscription.id, **item)


def _collect(world: World, subscription: Subscription, reason: str, payment_behavior: str | None) -> Subscription:
    collected = billing.collect(world, subscription, reason, charge=payment_behavior != "default_incomplete")
    if payment_behavior == "error_if_incomplete" and collected.latest_invoice != subscription.latest_invoice:
        invoice = world.require(Invoice, collected.latest_invoice or "")
        if charge := world.get(Charge, invoice.charge):
            payments.require_success(charge)
    return collected
