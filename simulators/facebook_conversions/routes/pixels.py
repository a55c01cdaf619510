from typing import Annotated, Any

from simulators.core import Body, Json, JsonText, Money, Text, World, doc
from simulators.facebook_conversions import present, rules
from simulators.facebook_conversions.records import (
    Category,
    CookieStatus,
    CustomConversion,
    DataUse,
    MatchingField,
    Pixel,
)
from simulators.facebook_conversions.routes import api
from simulators.families.meta import Listed

CONVERSION_FIELDS = {"fields": "name,rule,pixel,default_conversion_value,is_archived"}


class NewPixel(Body):
    name: Text


class PixelChanges(Body):
    name: Text | None = None
    enable_automatic_matching: bool | None = None
    automatic_matching_fields: Listed[MatchingField] | None = None
    data_use_setting: DataUse | None = None
    first_party_cookie_status: CookieStatus | None = None


class ConversionChanges(Body):
    name: Text | None = None
    description: str | None = None
    default_conversion_value: Annotated[Money | None, doc(ge=0)] = None


class NewConversion(ConversionChanges):
    name: Text
    event_source_id: Annotated[str, doc("The pixel")]
    rule: Annotated[JsonText[dict[str, Any]], doc(min_length=1)]
    custom_event_type: Category = "OTHER"


@api.edge("/{ad_account_id}/adspixels", present.PIXEL, query={"fields": "name,last_fired_time"})
def list_pixels(world: World, ad_account_id: str) -> list[Pixel]:
    """List the Meta pixels (datasets) of an ad account, to find where conversion events go."""
    return world.all(Pixel, account_id=ad_account_id)


@api.post("/{ad_account_id}/adspixels", example={"name": "Canada shop"})
def create_pixel(world: World, ad_account_id: str, body: NewPixel) -> Json:
    """Create a Meta pixel (dataset). It can never be deleted."""
    return {"id": rules.add_pixel(world, ad_account_id, body.name).id}


@api.node("/{pixel_id}", present.PIXEL, query={"fields": "name,last_fired_time,data_use_setting"})
def get_pixel(world: World, pixel_id: str) -> Pixel:
    """Read a Meta pixel's settings, and when it last received an event."""
    return world.require(Pixel, pixel_id)


@api.post("/{pixel_id}", example={"name": "Main shop"}, read_back="get_pixel")
def update_pixel(world: World, pixel_id: str, body: PixelChanges) -> Json:
    """Rename a Meta pixel, or change its advanced matching, cookie and data use settings."""
    changes = body.model_dump(exclude_none=True)
    if body.automatic_matching_fields:
        changes["automatic_matching_fields"] = sorted(set(body.automatic_matching_fields))
    world.update(world.require(Pixel, pixel_id), **changes)
    return {"success": True}


@api.edge("/{ad_account_id}/customconversions", present.CUSTOM_CONVERSION, query=CONVERSION_FIELDS)
def list_custom_conversions(world: World, ad_account_id: str) -> list[CustomConversion]:
    """List an ad account's custom conversions: rules that single out some of a Meta pixel's events."""
    return world.all(CustomConversion, account_id=ad_account_id, is_archived=False)


@api.post(
    "/{ad_account_id}/customconversions",
    example={
        "name": "Large orders",
        "event_source_id": "<pixel_id>",
        "rule": {"and": [{"event": {"eq": "Purchase"}}, {"value": {"gt": 500}}]},
        "custom_event_type": "PURCHASE",
    },
)
def create_custom_conversion(world: World, ad_account_id: str, body: NewConversion) -> Json:
    """Define a custom conversion on a Meta pixel. Its rule and type cannot be changed afterwards."""
    pixel = world.require(Pixel, body.event_source_id, field="event_source_id")
    return {"id": rules.add_custom_conversion(world, pixel, **body.given("event_source_id")).id}


@api.node("/{custom_conversion_id}", present.CUSTOM_CONVERSION, query=CONVERSION_FIELDS)
def get_custom_conversion(world: World, custom_conversion_id: str) -> CustomConversion:
    """Read a Meta custom conversion and its rule."""
    return world.require(CustomConversion, custom_conversion_id)


@api.post("/{custom_conversion_id}", example={"default_conversion_value": 40}, read_back="get_custom_conversion")
def update_custom_conversion(world: World, custom_conversion_id: str, body: ConversionChanges) -> Json:
    """Change a Meta custom conversion's name, description or default value."""
    world.update(world.require(CustomConversion, custom_conversion_id), **body.model_dump(exclude_none=True))
    return {"success": True}


@api.delete("/{custom_conversion_id}")
def delete_custom_conversion(world: World, custom_conversion_id: str) -> Json:
    """Delete a Meta custom conversion. It stays readable by its id, as archived."""
    world.update(world.require(CustomConversion, custom_conversion_id), is_archived=True)
    return {"success": True}
