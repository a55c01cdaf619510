"""Products with their variants and images, collections and price rules."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, World
from simulators.shopify.records import (
    Collect,
    CustomCollection,
    Image,
    InventoryItem,
    InventoryLevel,
    Location,
    PriceRule,
    Product,
    Variant,
)
from simulators.shopify.rules import inventory, store

Wanted = Iterable[Mapping[str, Any]]


def handle_for(world: World, kind: type[Product | CustomCollection], title: str) -> str:
    stem = "-".join(re.findall(r"\w+", title.lower())) or "untitled"
    handle, number = stem, 0
    while world.first(kind, handle=handle):
        number += 1
        handle = f"{stem}-{number}"
    return handle


def add_product(world: World, title: str, *, variants: Wanted = (), images: Wanted = (), **fields: Any) -> Product:
    usual = {"handle": handle_for(world, Product, title), "vendor": world.organization.name}
    product = store.create(
        world, Product, title=title, **usual | {name: value for name, value in fields.items() if value}
    )
    with world.consequences():
        return change_product(world, product, variants=list(variants) or [{}], images=images)


def change_product(
    world: World, product: Product, *, variants: Wanted | None = None, images: Wanted | None = None, **fields: Any
) -> Product:
    """Each list is the whole set: an entry with an id is changed, one without is added, and the rest are deleted."""
    held_images = world.all(Image, product_id=product.id)
    if variants is not None:
        wanted = [dict(entry) for entry in variants]
        if not wanted:
            raise ApiError("A product must have at least one variant.", field="variants")
        for variant in world.all(Variant, product_id=product.id):
            if variant.id not in [entry.get("id") for entry in wanted]:
                _drop_variant(world, variant)
        for entry in wanted:
            if id := entry.pop("id", None):
                change_variant(world, store.child(world, Variant, id, product_id=product.id), **entry)
            else:
                add_variant(world, product, **entry)
    if images is not None:
        kept = [_put_image(world, product, **entry).id for entry in images]
        for image in held_images:
            if image.id not in kept:
                world.delete(image)
    return store.change(world, product, **fields)


def delete_product(world: World, product: Product) -> None:
    with world.consequences():
        for variant in world.all(Variant, product_id=product.id):
            _drop_variant(world, variant)
    store.delete(world, product, *world.all(Image, product_id=product.id), *world.all(Collect, product_id=product.id))


def add_variant(world: World, product: Product, **fields: Any) -> Variant:
    """It is stocked at the first location, with none available."""
    with world.consequences():
        item = store.create(world, InventoryItem, tracked=fields.pop("inventory_management", None) == "shopify")
        inventory.connect(world, item.id, world.all(Location, active=True)[0].id)
    _check_quantity(fields.pop("inventory_quantity", None), 0)
    return _unique(world, store.create(world, Variant, product_id=product.id, inventory_item_id=item.id, **fields))


def change_variant(world: World, variant: Variant, **fields: Any) -> Variant:
    _check_quantity(fields.pop("inventory_quantity", None), inventory.total(world, variant))
    if "inventory_management" in fields:
        item = world.require(InventoryItem, variant.inventory_item_id)
        store.change(world, item, tracked=fields.pop("inventory_management") == "shopify")
    return _unique(world, store.change(world, variant, **fields))


def delete_variant(world: World, variant: Variant) -> None:
    if len(world.all(Variant, product_id=variant.product_id)) == 1:
        raise ApiError("A product's only variant cannot be deleted.")
    _drop_variant(world, variant)


def collect(world: World, collection_id: str, product_id: str) -> Collect:
    if world.first(Collect, collection_id=collection_id, product_id=product_id):
        raise ApiError("already exists in this collection", field="product_id")
    return store.create(world, Collect, collection_id=collection_id, product_id=product_id)


def checked_rule(rule: PriceRule) -> PriceRule:
    is_entitled = bool(rule.entitled_product_ids or rule.entitled_variant_ids or rule.entitled_collection_ids)
    if rule.value >= 0 or (rule.value_type == "percentage" and rule.value < -100):
        raise ApiError("must be less than 0, and as a percentage at least -100", field="value")
    if rule.ends_at and rule.ends_at <= rule.starts_at:
        raise ApiError("must be after starts_at", field="ends_at")
    if rule.target_type == "shipping_line" and (rule.value_type != "percentage" or rule.value != -100):
        raise ApiError("must be a percentage of -100 when target_type is shipping_line", field="value")
    if is_entitled != (rule.target_selection == "entitled"):
        raise ApiError("must be entitled if, and only if, there are entitled ids", field="target_selection")
    if bool(rule.prerequisite_customer_ids) != (rule.customer_selection == "prerequisite"):
        raise ApiError("must be prerequisite if, and only if, there are customer ids", field="customer_selection")
    return rule


def _put_image(world: World, product: Product, id: str | None = None, **fields: Any) -> Image:
    if id:
        return store.change(world, store.child(world, Image, id, product_id=product.id), **fields)
    return store.create(world, Image, product_id=product.id, **fields)


def _drop_variant(world: World, variant: Variant) -> None:
    levels = world.all(InventoryLevel, inventory_item_id=variant.inventory_item_id)
    store.delete(world, variant, world.require(InventoryItem, variant.inventory_item_id), *levels)


def _unique(world: World, variant: Variant) -> Variant:
    if [other.title for other in world.all(Variant, product_id=variant.product_id)].count(variant.title) > 1:
        raise ApiError(f"The variant '{variant.title}' already exists. Please change at least one option value.")
    return variant


def _check_quantity(sent: int | None, held: int) -> None:
    if sent not in (None, held):
        raise ApiError("cannot be written. Please use the Inventory Levels API.", field="inventory_quantity")
