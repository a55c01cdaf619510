"""Fulfillment orders, which say what each location is to ship, and the fulfillments that ship it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, Json, NotFound, World
from simulators.shopify.records import (
    ID,
    Assignment,
    Fulfillment,
    FulfillmentEvent,
    FulfillmentOrder,
    Location,
    Order,
    Portion,
    Variant,
)
from simulators.shopify.rules import inventory, store


def assign(world: World, order: Order, location_id: str | None, *, takes_stock: bool) -> None:
    work: dict[str, list[Assignment]] = {}
    for line in order.line_items:
        source = location_id or inventory.source(world, line.variant_id, line.quantity).id
        id = ID(world.draw("shopify.assignment"))
        assignment = Assignment(id=id, line_item_id=line.id, quantity=line.quantity, fulfillable_quantity=line.quantity)
        work.setdefault(source, []).append(assignment)
        inventory.shift(world, line.variant_id, source, -line.quantity * takes_stock)
    with world.consequences():
        for source, assignments in work.items():
            store.create(
                world, FulfillmentOrder, order_id=order.id, assigned_location_id=source, line_items=assignments
            )


def unshipped(world: World, order_id: str) -> Counter[str]:
    """Units still to be shipped, by line."""
    work = world.all(FulfillmentOrder, order_id=order_id)
    return Counter({item.line_item_id: item.fulfillable_quantity for part in work for item in part.line_items})


def shipped(world: World, order_id: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for fulfillment in world.all(Fulfillment, order_id=order_id, status="success"):
        counts.update({line.line_item_id: line.quantity for line in fulfillment.lines})
    return counts


def work_for(world: World, order_id: str, line_item_id: str) -> FulfillmentOrder:
    work = world.all(FulfillmentOrder, order_id=order_id)
    return next(part for part in work if any(item.line_item_id == line_item_id for item in part.line_items))


def fulfil(world: World, wanted: Iterable[Mapping[str, Any]], **fields: Any) -> Fulfillment:
    """A fulfillment order that is named without lines is shipped whole."""
    portions: Counter[str] = Counter()
    work = []
    for entry in wanted:
        part = world.require(FulfillmentOrder, entry["fulfillment_order_id"], field="fulfillment_order_id")
        if part.status not in ("open", "in_progress"):
            raise ApiError(f"Fulfillment order {part.id} has an unfulfillable status= {part.status}.")
        items = {item.id: item for item in part.line_items}
        everything: list[Json] = [{"id": item.id, "quantity": item.fulfillable_quantity} for item in part.line_items]
        for line in entry.get("fulfillment_order_line_items") or everything:
            if line["id"] not in items:
                raise NotFound("line on this fulfillment order", line["id"], field="fulfillment_order_line_items")
            portions[items[line["id"]].line_item_id] += line["quantity"]
        work.append(part)
    if len({(part.order_id, part.assigned_location_id) for part in work}) != 1:
        raise ApiError("All fulfillment orders must be of one order and assigned to one location.")
    order_id, location_id = work[0].order_id, work[0].assigned_location_id
    if portions - unshipped(world, order_id):
        raise ApiError("Invalid fulfillment order line item quantity requested.", field="quantity")
    lines = [Portion(line_item_id=id, quantity=quantity) for id, quantity in portions.items() if quantity]
    fulfillment = store.create(world, Fulfillment, order_id=order_id, location_id=location_id, lines=lines, **fields)
    release(world, order_id, portions)
    return fulfillment


def cancel(world: World, fulfillment: Fulfillment) -> Fulfillment:
    if fulfillment.status == "cancelled":
        raise ApiError("This fulfillment is already cancelled.")
    cancelled = store.change(world, fulfillment, status="cancelled")
    release(world, cancelled.order_id, {line.line_item_id: -line.quantity for line in cancelled.lines})
    return cancelled


def release(world: World, order_id: str, units: Mapping[str, int]) -> None:
    """Take units, by line, off what is still to be shipped, and bring the statuses up to date."""
    sent = shipped(world, order_id)
    with world.consequences():
        for part in world.all(FulfillmentOrder, order_id=order_id):
            items = [
                item.but(fulfillable_quantity=item.fulfillable_quantity - units.get(item.line_item_id, 0))
                for item in part.line_items
            ]
            status = "on_hold" if part.status == "on_hold" else _progress(part, sent)
            is_done = not any(item.fulfillable_quantity for item in items)
            store.change(world, part, line_items=items, status="closed" if is_done else status)
        progress = "partial" if unshipped(world, order_id).total() else "fulfilled"
        store.change(world, world.require(Order, order_id), fulfillment_status=progress if sent.total() else None)


def move(world: World, part: FulfillmentOrder, location_id: str) -> FulfillmentOrder:
    """The stock that it had claimed is freed, and claimed at the new location."""
    order, location = world.require(Order, part.order_id), world.require(Location, location_id, field="new_location_id")
    if part.status == "closed" or location.id == part.assigned_location_id:
        raise ApiError("Cannot move a fulfillment order that is closed, or to the location that it is at.")
    for item in part.line_items:
        variant = world.get(Variant, order.line(item.line_item_id).variant_id)
        if variant and item.fulfillable_quantity:
            if inventory.level(world, variant.inventory_item_id, location.id) is None:
                raise ApiError(
                    f"{variant.sku or variant.id} is not stocked at {location.name}.", field="new_location_id"
                )
            inventory.shift(world, variant.id, part.assigned_location_id, item.fulfillable_quantity)
            inventory.shift(world, variant.id, location.id, -item.fulfillable_quantity)
    return store.change(world, part, assigned_location_id=location.id)


def hold(world: World, part: FulfillmentOrder, reason: str, notes: str | None = None) -> FulfillmentOrder:
    if part.status not in ("open", "in_progress"):
        raise ApiError(f"A fulfillment order that is {part.status} cannot be put on hold.")
    return store.change(world, part, status="on_hold", hold_reason=reason, hold_notes=notes)


def release_hold(world: World, part: FulfillmentOrder) -> FulfillmentOrder:
    if part.status != "on_hold":
        raise ApiError("This fulfillment order is not on hold.")
    status = _progress(part, shipped(world, part.order_id))
    return store.change(world, part, status=status, hold_reason=None, hold_notes=None)


def track(world: World, fulfillment: Fulfillment, status: str, **fields: Any) -> FulfillmentEvent:
    with world.consequences():
        store.change(world, fulfillment, shipment_status=status)
    fields["happened_at"] = fields.get("happened_at") or world.now
    return store.create(world, FulfillmentEvent, fulfillment_id=fulfillment.id, status=status, **fields)


def _progress(part: FulfillmentOrder, sent: Counter[str]) -> str:
    return "in_progress" if any(sent[item.line_item_id] for item in part.line_items) else "open"
