"""How many of each item are available at each location."""

from simulators.core import ApiError, World
from simulators.shopify.records import InventoryItem, InventoryLevel, Location, Variant


def level(world: World, item_id: str, location_id: str) -> InventoryLevel | None:
    return world.get(InventoryLevel, f"{item_id}@{location_id}")


def total(world: World, variant: Variant) -> int:
    return sum(found.available for found in world.all(InventoryLevel, inventory_item_id=variant.inventory_item_id))


def connect(world: World, item_id: str, location_id: str) -> InventoryLevel:
    world.require(InventoryItem, item_id, field="inventory_item_id")
    if not world.require(Location, location_id, field="location_id").active:
        raise ApiError("This location is deactivated.", field="location_id")
    id = f"{item_id}@{location_id}"
    new = InventoryLevel(id=id, inventory_item_id=item_id, location_id=location_id, updated_at=world.now)
    return world.get(InventoryLevel, id) or world.add(new)


def set_available(world: World, item_id: str, location_id: str, available: int) -> InventoryLevel:
    stocked = connect(world, item_id, location_id)
    if not world.require(InventoryItem, item_id).tracked:
        raise ApiError("Inventory item does not have inventory tracking enabled", field="inventory_item_id")
    return world.update(stocked, available=available, updated_at=world.now)


def shift(world: World, variant_id: str | None, location_id: str, change: int) -> None:
    """The effect of a sale, a move or a return. Custom lines and untracked items have no stock."""
    variant = world.get(Variant, variant_id)
    if variant and change and world.require(InventoryItem, variant.inventory_item_id).tracked:
        with world.consequences():
            stocked = connect(world, variant.inventory_item_id, location_id)
            world.update(stocked, available=stocked.available + change, updated_at=world.now)


def source(world: World, variant_id: str | None, quantity: int) -> Location:
    """The first location that has enough, or else the first that stocks it at all."""
    variant, locations = world.get(Variant, variant_id), world.all(Location, active=True)

    def rank(location: Location) -> tuple[bool, bool]:
        stocked = level(world, variant.inventory_item_id, location.id) if variant else None
        return stocked is None, stocked is None or stocked.available < quantity

    return min(locations, key=rank)
