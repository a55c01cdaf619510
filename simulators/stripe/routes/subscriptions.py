from typing import Annotated, Literal

from simulators.core import Json, NotFound, Page, Request, Text, World, doc
from simulators.stripe import present
from simulators.stripe.params import (
    Days,
    Params,
    Priced,
    ProrationBehavior,
    Redeeming,
    Span,
    Tagged,
    Timestamp,
    WantedDiscount,
)
from simulators.stripe.parts import ENDED, CollectionMethod, SubscriptionStatus
from simulators.stripe.records import Subscription
from simulators.stripe.routes import api, listed, resource, searchable
from simulators.stripe.rules import subscriptions

PaymentBehavior = Literal["allow_incomplete", "default_incomplete", "error_if_incomplete"]
Feedback = Literal[
    "customer_service",
    "low_quality",
    "missing_features",
    "other",
    "switched_service",
    "too_complex",
    "too_expensive",
    "unused",
]


class NewItem(Priced, Tagged):
    pass


class ItemChange(NewItem):
    id: Annotated[str | None, doc("The item to change (si_...). Without it, an item is added")] = None
    deleted: bool = False


class Prorating(Params):
    proration_behavior: ProrationBehavior = "create_prorations"
    proration_date: Timestamp | None = None


class PauseFields(Params):
    behavior: Literal["keep_as_draft", "mark_uncollectible", "void"]
    resumes_at: Timestamp | None = None


class CancellationDetails(Params):
    comment: str | None = None
    feedback: Feedback | None = None


class Terms(Redeeming):
    ignored = frozenset({"off_session"})

    description: str | None = None
    collection_method: CollectionMethod = "charge_automatically"
    days_until_due: Annotated[Days | None, doc("Required with send_invoice")] = None
    default_payment_method: str | None = None
    default_tax_rates: list[str] | None = None
    discounts: Annotated[list[WantedDiscount] | None, doc("Replaces them all; empty removes them")] = None
    trial_end: Literal["now"] | Timestamp | None = None
    cancel_at: Timestamp | None = None
    cancel_at_period_end: bool = False
    add_invoice_items: Annotated[list[Priced] | None, doc("One-time prices for the next invoice")] = None
    payment_behavior: PaymentBehavior = "allow_incomplete"


class NewSubscription(Terms):
    customer: Text
    items: list[NewItem]
    trial_period_days: Days | None = None
    billing_cycle_anchor: Annotated[Timestamp | None, doc("A future Unix time for the first full invoice")] = None
    backdate_start_date: Timestamp | None = None
    proration_behavior: Literal["create_prorations", "none"] = "create_prorations"


class SubscriptionChanges(Terms, Prorating):
    items: list[ItemChange] | None = None
    billing_cycle_anchor: Literal["now", "unchanged"] = "unchanged"
    pause_collection: Annotated[PauseFields | None, doc("Empty resumes collection")] = None
    cancellation_details: CancellationDetails = CancellationDetails()


class Cancellation(Params):
    prorate: Annotated[bool, doc("Credit the unused time")] = False
    invoice_now: Annotated[bool, doc("Put pending items and that credit on a final invoice")] = False
    cancellation_details: CancellationDetails = CancellationDetails()


class ItemFields(NewItem, Prorating):
    payment_behavior: PaymentBehavior = "allow_incomplete"


class AddedItem(ItemFields):
    subscription: Text


@api.get("/subscriptions")
def list_subscriptions(
    world: World,
    request: Request,
    page: Page,
    customer: str | None = None,
    price: str | None = None,
    status: Literal[SubscriptionStatus, "ended", "all"] | None = None,
    collection_method: CollectionMethod | None = None,
    created: Span | None = None,
    current_period_start: Span | None = None,
    current_period_end: Span | None = None,
) -> Json:
    """List subscriptions (recurring plans, memberships) with their prices, seats and renewal dates. Cancelled ones
    need status=all or canceled, and incomplete_expired ones all or ended. expand[]=data.customer adds the customers."""

    def is_wanted(found: Subscription) -> bool:
        has_status = status in ("all", found.status, "ended" if found.status in ENDED else None)
        return has_status and (price is None or any(item.price == price for item in found.items))

    return listed(
        world,
        request,
        page,
        world.all(Subscription),
        where=is_wanted,
        customer=customer,
        collection_method=collection_method,
        created=created,
        current_period_start=current_period_start,
        current_period_end=current_period_end,
    )


searchable(Subscription, "subscriptions", "Find subscriptions by status or metadata.", "status:'active'")

plans = resource(Subscription, "/subscriptions/{subscription_id}")
plans.get("Get a subscription with its items, discount, trial and renewal date.")
plans.create(
    "Start a subscription: put a customer on a recurring plan. It raises the first invoice at once, with the "
    "customer's pending invoice items, and charges their default card unless collection_method is send_invoice.",
    NewSubscription,
    lambda world, body: subscriptions.start(world, **body.given()),
    example={"customer": "<customer_id>", "items": [{"price": "<price_id>", "quantity": 5}]},
    read_back="list_subscriptions",
)
plans.update(
    "Change a subscription: its plan, price or seats, its coupon, its trial end, or pause it or cancel it at period "
    "end. To replace a price, give the item's id, and its quantity too, which otherwise resets to 1. Changes are "
    "prorated on the next invoice unless proration_behavior is none.",
    SubscriptionChanges,
    lambda world, subscription, body: subscriptions.change(world, subscription, **body.given()),
    example={"items": [{"id": "<item_id>", "quantity": 12}], "proration_behavior": "none"},
    read_back="get_subscription",
)


@api.delete("/subscriptions/{subscription_id}")
def cancel_subscription(
    world: World,
    subscription_id: str,
    body: Cancellation,
    prorate: bool | None = None,
    invoice_now: bool | None = None,
    cancellation_details: CancellationDetails | None = None,
) -> Json:
    """Cancel a subscription immediately and for good. Nothing is refunded. To let it run to the end of the paid
    period, update it with cancel_at_period_end instead."""
    queried = {"prorate": prorate, "invoice_now": invoice_now, "cancellation_details": cancellation_details}
    fields = (
        body.given() | Cancellation.model_validate({name: value for name, value in queried.items() if value}).given()
    )
    return present.show(world, subscriptions.cancel(world, world.require(Subscription, subscription_id), **fields))


@api.delete("/subscriptions/{subscription_id}/discount")
def delete_subscription_discount(world: World, subscription_id: str) -> Json:
    """Take the coupon off a subscription."""
    subscription = world.require(Subscription, subscription_id)
    if not subscription.discounts:
        raise NotFound("discount on the subscription", subscription_id)
    subscriptions.change(world, subscription, discounts=())
    return present.deleted("discount", subscription.discounts[0].id)


def change_item(world: World, subscription: Subscription, body: Prorating, **item: object) -> Subscription:
    item |= {name: value for name, value in body.given().items() if name in NewItem.model_fields}
    return subscriptions.change(world, subscription, items=[item], **body.given("subscription", *NewItem.model_fields))


@api.get("/subscription_items", query={"subscription": "<subscription_id>"})
def list_subscription_items(world: World, page: Page, subscription: str) -> Json:
    """List the prices and quantities (seats, add-ons) on a subscription."""
    holder = world.require(Subscription, subscription, field="subscription")
    found = page.of(holder.items)
    shown = [present.subscription_item(world, item, holder) for item in found.items]
    return present.collection("/v1/subscription_items", shown, has_more=found.more)


@api.get("/subscription_items/{item_id}")
def get_subscription_item(world: World, item_id: str) -> Json:
    """Get one item of a subscription."""
    return present.subscription_item(world, *subscriptions.find_item(world, item_id))


@api.post("/subscription_items", example={"subscription": "<subscription_id>", "price": "<price_id>", "quantity": 2})
def create_subscription_item(world: World, body: AddedItem) -> Json:
    """Add an add-on or further price to a subscription. It is prorated unless proration_behavior is none."""
    subscription = change_item(world, world.require(Subscription, body.subscription, field="subscription"), body)
    return present.subscription_item(world, subscription.items[-1], subscription)


@api.post(
    "/subscription_items/{item_id}",
    example={"quantity": 12, "proration_behavior": "none"},
    read_back="get_subscription_item",
)
def update_subscription_item(world: World, item_id: str, body: ItemFields) -> Json:
    """Change the seats (quantity) or price of a subscription's item. A new price resets the quantity to 1 unless you
    give one. It is prorated unless proration_behavior is none."""
    change_item(world, subscriptions.find_item(world, item_id)[1], body, id=item_id)
    return get_subscription_item(world, item_id)


@api.delete("/subscription_items/{item_id}")
def delete_subscription_item(
    world: World,
    item_id: str,
    body: Prorating,
    proration_behavior: ProrationBehavior | None = None,
    proration_date: Timestamp | None = None,
) -> Json:
    """Remove an add-on or other item from a subscription. Unused time is credited unless proration_behavior is none."""
    terms = Prorating(
        proration_behavior=proration_behavior or body.proration_behavior,
        proration_date=proration_date or body.proration_date,
    )
    change_item(world, subscriptions.find_item(world, item_id)[1], terms, id=item_id, deleted=True)
    return present.deleted("subscription_item", item_id)
