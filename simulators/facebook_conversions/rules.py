"""What Meta accepts and what it counts. The routes and the seed builders both go through here."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Any

from simulators.core import ApiError, World
from simulators.facebook_conversions.records import CustomConversion, Duplicate, Event, Pixel, Signal

HASHED = ("em", "ph", "fn", "ln", "ge", "db", "ct", "st", "zp", "country")
# Customer information that lies within any one of these is too broad to match a person.
TOO_BROAD = (
    {"ct", "country", "st", "zp", "ge", "client_user_agent"},
    {"db", "client_user_agent"},
    {"fn", "ge"},
    {"ln", "ge"},
)
DEDUPLICATION = timedelta(hours=48)
CLOCK_DRIFT = timedelta(minutes=1)


def hashed(key: str, text: str) -> str:
    """Customer information as Meta wants it under a key of `user_data`: normalised, then SHA-256."""
    text = text.strip().lower()
    if key in ("ph", "db"):
        text = re.sub(r"\D", "", text).lstrip("0")
    elif key in ("ct", "st", "zp"):
        text = re.sub(r"\W", "", text)
    return sha256(text.encode()).hexdigest()


def add_pixel(world: World, account_id: str, name: str, **fields: Any) -> Pixel:
    return world.add(Pixel(id=world.new_id(Pixel), account_id=account_id, name=name, creation_time=world.now, **fields))


def receive(
    world: World, pixel_id: str, user_data: Mapping[str, str | Sequence[str]], **fields: Any
) -> Event | Duplicate:
    """An event is a repeat if the pixel counted one with its name and event_id in the past 48 hours."""
    signal = Signal(pixel_id=pixel_id, user_data=_customer(user_data), received_time=world.now, **fields)
    _check(world, signal)
    twins = world.all(Event, event_id=signal.event_id, event_name=signal.event_name) if signal.event_id else []
    if any(twin.pixel_id == pixel_id and abs(world.now - twin.received_time) <= DEDUPLICATION for twin in twins):
        return world.add(Duplicate(id=world.new_id(Duplicate), **vars(signal)))
    return world.add(Event(id=world.new_id(Event), **vars(signal)))


def received(world: World, pixel_id: str) -> list[Signal]:
    return [*world.all(Event, pixel_id=pixel_id), *world.all(Duplicate, pixel_id=pixel_id)]


def add_custom_conversion(world: World, pixel: Pixel, **fields: Any) -> CustomConversion:
    fields |= {"account_id": pixel.account_id, "pixel_id": pixel.id, "creation_time": world.now}
    conversion = CustomConversion(id=world.new_id(CustomConversion), **fields)
    for other in world.all(CustomConversion, pixel_id=pixel.id, is_archived=False):
        if (other.rule, other.custom_event_type) == (conversion.rule, conversion.custom_event_type):
            raise ApiError(f"The custom conversion {other.id} already has this rule.", field="rule")
    return world.add(conversion)


def _customer(user_data: Mapping[str, str | Sequence[str]]) -> dict[str, str | tuple[str, ...]]:
    customer: dict[str, str | tuple[str, ...]] = {}
    for key, given in sorted(user_data.items()):
        values = [given] if isinstance(given, str) else given
        distinct = sorted({value.lower() if key in HASHED else value for value in values if value})
        if key in HASHED and not all(re.fullmatch("[0-9a-f]{64}", value) for value in distinct):
            raise ApiError(f"user_data.{key} must be normalised and hashed with SHA-256.", field=key)
        if distinct:
            customer[key] = tuple(distinct) if distinct[1:] else distinct[0]
    return customer


def _check(world: World, signal: Signal) -> None:
    days = 62 if signal.action_source == "physical_store" else 7
    if world.now - signal.event_time > timedelta(days=days):
        raise ApiError(f"Event timestamp too old: event_time must be in the past {days} days.", subcode=2804003)
    if signal.event_time - world.now > CLOCK_DRIFT:
        raise ApiError("Event timestamp in the future: event_time is Unix time in seconds.", subcode=2804004)
    if any(signal.user_data.keys() <= keys for keys in TOO_BROAD):
        raise ApiError("user_data has too little customer information to match a person.", subcode=2804050)
    if signal.event_name == "Purchase" and (signal.value is None or signal.currency is None):
        raise ApiError("A Purchase event needs a value and a currency in custom_data.", reason="missing")
