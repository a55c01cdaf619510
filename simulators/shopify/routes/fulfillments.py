"""Shipping an order: its fulfillment orders, fulfillments and tracking."""

from typing import Annotated, Any, Literal

from simulators.core import Body, Instant, Json, Page, Reply, Request, Resource, Text, World, doc
from simulators.shopify import present
from simulators.shopify.bodies import Quantity
from simulators.shopify.records import Fulfillment, FulfillmentEvent, FulfillmentOrder, Order, ShipmentStatus
from simulators.shopify.routes import ENVELOPE, api, paged
from simulators.shopify.rules import shipping, store

WORK = "/fulfillment_orders/{fulfillment_order_id}"
SHIPMENT = "/orders/{order_id}/fulfillments/{fulfillment_id}"
HELD = {"fulfillment_order_id": "held_id"}
TRACKING = {"company": "UPS", "number": "1Z999AA10123456784"}

HoldReason = Literal["awaiting_payment", "high_risk_of_fraud", "incorrect_address", "inventory_out_of_stock", "other"]


class TrackingInfo(Body):
    company: str | None = None
    number: str | None = None
    url: str | None = None


class Tracked(Body):
    tracking_info: TrackingInfo = TrackingInfo()
    notify_customer: bool = False

    def given(self, *omit: str) -> dict[str, Any]:
        tracking = {f"tracking_{name}": value for name, value in self.tracking_info.given().items()}
        return super().given("tracking_info", *omit) | tracking


class ShippedLine(Body):
    id: Annotated[Text, doc("The fulfillment order's line, not the order's")]
    quantity: Quantity


class ShippedWork(Body):
    fulfillment_order_id: Text
    fulfillment_order_line_items: Annotated[list[ShippedLine], doc("By default all that is left")] = []


class NewFulfillment(Tracked):
    line_items_by_fulfillment_order: Annotated[list[ShippedWork], doc(min_length=1)]


class Destination(Body):
    new_location_id: Text


class Hold(Body):
    ignored = frozenset({"notify_merchant"})

    reason: HoldReason
    reason_notes: str | None = None


class NewEvent(Body):
    status: ShipmentStatus
    message: str | None = None
    happened_at: Instant | None = None


work = Resource(api, ENVELOPE, FulfillmentOrder, WORK + ".json", present.fulfillment_order)
work.get("Get a fulfillment order: what one location has left to ship of an order.", using=HELD)


def shown(world: World, fulfillment: Fulfillment) -> Json:
    return {"fulfillment": present.fulfillment(world, fulfillment)}


@api.get("/orders/{order_id}/fulfillment_orders.json")
def list_fulfillment_orders(world: World, order_id: str) -> Json:
    """List what each location is to ship of an order. Fulfilling, holding and moving it need these ids."""
    parts = world.all(FulfillmentOrder, order_id=world.require(Order, order_id).id)
    return {"fulfillment_orders": [present.fulfillment_order(world, part) for part in parts]}


@api.post(
    WORK + "/move.json",
    example={"fulfillment_order": {"new_location_id": "<location_id>"}},
    wrapper="fulfillment_order",
)
def move_fulfillment_order(world: World, fulfillment_order_id: str, body: Destination) -> Json:
    """Have another location ship an order. It must stock the items."""
    moved = shipping.move(world, world.require(FulfillmentOrder, fulfillment_order_id), body.new_location_id)
    now = present.fulfillment_order(world, moved)
    return {"original_fulfillment_order": now, "moved_fulfillment_order": now, "remaining_fulfillment_order": None}


@api.post(
    WORK + "/hold.json", example={"fulfillment_hold": {"reason": "incorrect_address"}}, wrapper="fulfillment_hold"
)
def hold_fulfillment_order(world: World, fulfillment_order_id: str, body: Hold) -> Any:
    """Put an order's shipping on hold."""
    part = world.require(FulfillmentOrder, fulfillment_order_id)
    return work.show(world, shipping.hold(world, part, body.reason, body.reason_notes))


@api.post(WORK + "/release_hold.json", using=HELD)
def release_fulfillment_order_hold(world: World, fulfillment_order_id: str) -> Any:
    """Take an order's shipping off hold."""
    return work.show(world, shipping.release_hold(world, world.require(FulfillmentOrder, fulfillment_order_id)))


@api.post(
    "/fulfillments.json",
    example={
        "fulfillment": {
            "line_items_by_fulfillment_order": [{"fulfillment_order_id": "<fulfillment_order_id>"}],
            "tracking_info": TRACKING,
        }
    },
    wrapper="fulfillment",
    status=201,
)
def create_fulfillment(world: World, body: NewFulfillment) -> Json:
    """Fulfil an order: mark all or some of its items as shipped, with a tracking number. List the order's fulfillment
    orders first for the ids."""
    fields = body.given()
    return shown(world, shipping.fulfil(world, fields.pop("line_items_by_fulfillment_order"), **fields))


@api.get("/orders/{order_id}/fulfillments.json")
def list_fulfillments(world: World, request: Request, page: Page, order_id: str) -> Reply:
    """List an order's shipments with their tracking numbers and delivery status."""
    found = world.all(Fulfillment, order_id=world.require(Order, order_id).id)
    return paged(world, request, page, "fulfillments", found, present.fulfillment)


@api.get(SHIPMENT + ".json")
def get_fulfillment(world: World, order_id: str, fulfillment_id: str) -> Json:
    """Get one shipment of an order."""
    return shown(world, store.child(world, Fulfillment, fulfillment_id, order_id=order_id))


@api.post(
    "/fulfillments/{fulfillment_id}/update_tracking.json",
    example={"fulfillment": {"tracking_info": TRACKING, "notify_customer": True}},
    wrapper="fulfillment",
)
def update_fulfillment_tracking(world: World, fulfillment_id: str, body: Tracked) -> Json:
    """Correct a shipment's carrier or tracking number."""
    return shown(world, store.change(world, world.require(Fulfillment, fulfillment_id), **body.given()))


@api.post("/fulfillments/{fulfillment_id}/cancel.json")
def cancel_fulfillment(world: World, fulfillment_id: str) -> Json:
    """Cancel a shipment, which makes its items unfulfilled again."""
    return shown(world, shipping.cancel(world, world.require(Fulfillment, fulfillment_id)))


@api.get(SHIPMENT + "/events.json")
def list_fulfillment_events(world: World, order_id: str, fulfillment_id: str) -> Json:
    """Track a parcel: the carrier's scans of a shipment, such as when it was delivered."""
    fulfillment = store.child(world, Fulfillment, fulfillment_id, order_id=order_id)
    return {"fulfillment_events": world.all(FulfillmentEvent, fulfillment_id=fulfillment.id)}


@api.post(SHIPMENT + "/events.json", example={"event": {"status": "delivered"}}, wrapper="event", status=201)
def create_fulfillment_event(world: World, order_id: str, fulfillment_id: str, body: NewEvent) -> Json:
    """Record a shipment's progress, such as that it was delivered."""
    fulfillment = store.child(world, Fulfillment, fulfillment_id, order_id=order_id)
    return {"fulfillment_event": shipping.track(world, fulfillment, **body.given())}
