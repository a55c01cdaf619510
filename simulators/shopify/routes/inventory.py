"""The shop, its locations and their stock."""

from typing import Annotated

from simulators.core import (
    ApiError,
    Body,
    Csv,
    Instant,
    Json,
    NotFound,
    Page,
    Reply,
    Request,
    Resource,
    Text,
    World,
    doc,
)
from simulators.shopify import APP, present
from simulators.shopify.bodies import Echoed, Price
from simulators.shopify.records import InventoryItem, InventoryLevel, Location, Shop, Variant
from simulators.shopify.routes import ENVELOPE, api, paged
from simulators.shopify.rules import inventory, store

PLACE = {"inventory_item_id": "<inventory_item_id>", "location_id": "<location_id>"}

Units = Annotated[int, doc(ge=-(10**9), le=10**9)]


class ItemChanges(Echoed):
    sku: str | None = None
    cost: Annotated[Price | None, doc("Per unit")] = None
    tracked: bool = False
    country_code_of_origin: str | None = None
    harmonized_system_code: str | None = None


class Place(Body):
    inventory_item_id: Annotated[Text, doc("From the variant")]
    location_id: Text


class Count(Place):
    available: Units


class Adjustment(Place):
    available_adjustment: Annotated[Units, doc("Negative to take away")]


def stocked(world: World, item_id: str, location_id: str) -> InventoryLevel:
    if level := inventory.level(world, item_id, location_id):
        return level
    raise NotFound("inventory level", f"item {item_id} at location {location_id}")


def shown(world: World, level: InventoryLevel) -> Json:
    return {"inventory_level": present.inventory_level(world, level)}


@api.get("/shop.json")
def get_shop(world: World) -> Json:
    """Get the store's name, currency and time zone."""
    organization = world.organization
    about = {"name": organization.name, "domain": f"shop.{organization.domain}", "iana_timezone": organization.timezone}
    return {
        "shop": APP.wire(
            world.all(Shop)[0], omit=["tax_rate"], currency=present.CURRENCY, taxes_included=False, **about
        )
    }


locations = Resource(api, ENVELOPE, Location, "/locations/{location_id}.json")
locations.listing("List the warehouses and shops that hold stock.")
locations.get("Get a warehouse or shop.")


@api.get("/inventory_levels.json", query={"inventory_item_ids": "<inventory_item_id>"})
def list_inventory_levels(
    world: World,
    request: Request,
    page: Page,
    inventory_item_ids: Csv[str] | None = None,
    location_ids: Csv[str] | None = None,
    updated_at_min: Instant | None = None,
) -> Reply:
    """Check stock: how many of each item are available at each location, not counting units that open orders have
    claimed. Give inventory_item_ids, location_ids or both."""
    if not (inventory_item_ids or location_ids):
        raise ApiError("inventory_item_ids or location_ids must be present")
    levels = [
        level
        for level in world.all(InventoryLevel)
        if (not inventory_item_ids or level.inventory_item_id in inventory_item_ids)
        and (not location_ids or level.location_id in location_ids)
        and (not updated_at_min or level.updated_at >= updated_at_min)
    ]
    return paged(world, request, page, "inventory_levels", levels, present.inventory_level)


@api.get("/locations/{location_id}/inventory_levels.json")
def list_location_inventory_levels(world: World, request: Request, page: Page, location_id: str) -> Reply:
    """List all the stock at one location."""
    return list_inventory_levels(world, request, page, location_ids=[world.require(Location, location_id).id])


@api.post("/inventory_levels/set.json", example={**PLACE, "available": 42})
def set_inventory_level(world: World, body: Count) -> Json:
    """Set the available stock of an item at a location to an exact quantity, as after a count."""
    return shown(world, inventory.set_available(world, body.inventory_item_id, body.location_id, body.available))


@api.post("/inventory_levels/adjust.json", example={**PLACE, "available_adjustment": -3})
def adjust_inventory_level(world: World, body: Adjustment) -> Json:
    """Add to or take from the available stock of an item at a location that stocks it. A transfer is two of these."""
    available = stocked(world, body.inventory_item_id, body.location_id).available + body.available_adjustment
    return shown(world, inventory.set_available(world, body.inventory_item_id, body.location_id, available))


@api.post("/inventory_levels/connect.json", example={**PLACE, "location_id": "<empty_location_id>"}, status=201)
def connect_inventory_level(world: World, body: Place) -> Json:
    """Start stocking an item at a location, with none available."""
    return shown(world, inventory.connect(world, body.inventory_item_id, body.location_id))


@api.delete("/inventory_levels.json", query=PLACE)
def delete_inventory_level(world: World, inventory_item_id: str, location_id: str) -> Reply:
    """Stop stocking an item at a location. Its quantity there is lost."""
    level = stocked(world, inventory_item_id, location_id)
    if len(world.all(InventoryLevel, inventory_item_id=inventory_item_id)) == 1:
        raise ApiError("An item must be stocked at one location at least.")
    world.delete(level)
    return Reply(status=204)


@api.get("/inventory_items.json", query={"ids": "<inventory_item_id>"})
def list_inventory_items(world: World, request: Request, page: Page, ids: Csv[str]) -> Reply:
    """List inventory items with their SKU and unit cost. Their ids are the variants' inventory_item_id."""
    found = [item for item in world.all(InventoryItem) if item.id in ids]
    return paged(world, request, page, "inventory_items", found, present.inventory_item)


def change_item(world: World, item: InventoryItem, body: ItemChanges) -> InventoryItem:
    if "sku" in body.model_fields_set:
        store.change(world, world.all(Variant, inventory_item_id=item.id)[0], sku=body.sku)
    return store.change(world, item, **body.given("sku"))


items = Resource(api, ENVELOPE, InventoryItem, "/inventory_items/{inventory_item_id}.json", present.inventory_item)
items.get("Get an inventory item with its unit cost.")
items.update(
    "Set an item's unit cost, customs details or whether its stock is tracked.",
    ItemChanges,
    change_item,
    example={"inventory_item": {"cost": "8.25"}},
    read_back="get_inventory_item",
)
