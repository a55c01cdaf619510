"""The fields of each type of node."""

import json
from datetime import datetime

from simulators.core import Map, Part, World
from simulators.facebook_conversions import rules
from simulators.facebook_conversions.records import CustomConversion, Pixel
from simulators.families.meta_fields import View


class Tally(Part):
    start_time: datetime
    aggregation: str
    data: tuple[Map[str | int], ...]


def _last_fired_time(world: World, pixel: Pixel) -> datetime | None:
    return max((signal.received_time for signal in rules.received(world, pixel.id)), default=None)


PIXEL: View[Pixel] = View(
    "AdsPixel",
    "id",
    "id,name,creation_time,enable_automatic_matching,automatic_matching_fields,data_use_setting,"
    "first_party_cookie_status",
    {"last_fired_time": _last_fired_time},
)
TALLY: View[Tally] = View("AdsPixelStatsResult", "start_time,aggregation,data", "start_time,aggregation,data")
CUSTOM_CONVERSION: View[CustomConversion] = View(
    "CustomConversion",
    "id",
    "id,name,description,custom_event_type,default_conversion_value,is_archived,creation_time",
    {
        "rule": lambda world, conversion: json.dumps(conversion.rule, separators=(",", ":")),
        "pixel": lambda world, conversion: {"id": conversion.pixel_id},
    },
)
