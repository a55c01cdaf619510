from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import ConfigDict

from simulators.core import Body, Json, JsonText, Money, Text, World, doc
from simulators.facebook_conversions import present, rules
from simulators.facebook_conversions.records import ActionSource, Duplicate, Signal
from simulators.facebook_conversions.routes import api
from simulators.families.meta import TRACE_ID, Bound, Url

Values = str | list[str] | None
Aggregation = Literal[
    "event", "event_total_counts", "event_source", "event_processing_results", "host", "url", "match_keys"
]

COUNTED_BY: dict[Aggregation, Callable[[Signal], Iterable[str]]] = {
    "event": lambda signal: [signal.event_name],
    "event_total_counts": lambda signal: [signal.event_name],
    "event_source": lambda signal: [signal.source],
    "event_processing_results": lambda signal: ["deduplicated" if isinstance(signal, Duplicate) else "processed"],
    "host": lambda signal: (signal.event_source_url or "").split("/")[2:3],
    "url": lambda signal: filter(None, [signal.event_source_url]),
    "match_keys": lambda signal: signal.user_data,
}
SOURCES = {"WEB_ONLY": "BROWSER", "SERVER_ONLY": "SERVER"}


class UserData(Body):
    em: Annotated[Values, doc("Hash of the email address, trimmed and in lower case")] = None
    ph: Annotated[Values, doc("Hash of the phone number: digits only, with the country code")] = None
    fn: Annotated[Values, doc("Hash of the first name in lower case")] = None
    ln: Annotated[Values, doc("Hash of the last name in lower case")] = None
    ge: Annotated[Values, doc("Hash of f or m")] = None
    db: Annotated[Values, doc("Hash of the date of birth as YYYYMMDD")] = None
    ct: Annotated[Values, doc("Hash of the city in lower case, without spaces")] = None
    st: Annotated[Values, doc("Hash of the state's code in lower case")] = None
    zp: Annotated[Values, doc("Hash of the postcode in lower case, without spaces")] = None
    country: Annotated[Values, doc("Hash of the two-letter code in lower case")] = None
    external_id: Annotated[Values, doc("The company's own id for the person, hashed or not")] = None
    lead_id: Annotated[str | None, doc("The id of a Facebook lead. This and the rest are not hashed")] = None
    fbc: Annotated[str | None, doc("The click id")] = None
    fbp: Annotated[str | None, doc("The browser id")] = None
    client_ip_address: str | None = None
    client_user_agent: str | None = None
    subscription_id: str | None = None


class Content(Body):
    id: str
    quantity: int | None = None
    item_price: float | None = None
    title: str | None = None
    brand: str | None = None
    category: str | None = None
    delivery_category: Literal["in_store", "curbside", "home_delivery"] | None = None


class CustomData(Body):
    """Properties of your own may be added."""

    model_config = ConfigDict(extra="allow")

    value: Annotated[Money | None, doc("In major units, such as 49.90")] = None
    currency: Annotated[str | None, doc("ISO 4217", pattern="^[A-Za-z]{3}$")] = None
    order_id: str | None = None
    predicted_ltv: float | None = None
    content_name: str | None = None
    content_type: Literal["product", "product_group"] | None = None
    content_ids: list[str] | None = None
    contents: list[Content] | None = None
    num_items: int | None = None


class NewEvent(Body):
    event_name: Annotated[Text, doc("Such as Purchase, Lead, Subscribe, or a name of your own")]
    event_time: Annotated[int, doc("When it happened, as Unix time in seconds", ge=0, lt=10**10)]
    action_source: ActionSource
    user_data: UserData
    event_id: Annotated[str | None, doc("Your own id for it, by which repeats are known")] = None
    event_source_url: Annotated[Url | None, doc("The web page, for website events")] = None
    custom_data: CustomData | None = None
    opt_out: bool = False
    data_processing_options: list[Literal["LDU"]] = []
    data_processing_options_country: int | None = None
    data_processing_options_state: int | None = None


class Batch(Body):
    ignored = frozenset({"partner_agent", "upload_tag"})

    data: Annotated[JsonText[list[JsonText[NewEvent]]], doc(min_length=1, max_length=1000)]
    test_event_code: Annotated[str | None, doc("Also shows them under Test Events. They still count")] = None


@api.post(
    "/{pixel_id}/events",
    example={
        "data": [
            {
                "event_name": "Purchase",
                "event_time": "<unix_time>",
                "event_id": "order-1042",
                "action_source": "website",
                "event_source_url": "https://shop.example/checkout",
                "user_data": {"em": [rules.hashed("em", "ada@mail.example")]},
                "custom_data": {"value": 49.9, "currency": "USD"},
            }
        ]
    },
)
def send_events(world: World, pixel_id: str, body: Batch) -> Json:
    """Send conversion events (purchases, leads, subscriptions, CRM stage changes, offline sales) to a Meta pixel.
    Hashes are SHA-256 in hex. event_time must be in the past 7 days, or 62 for physical_store. A Purchase needs a value
    and a currency. One bad event refuses the whole batch. A repeat of an event_name and event_id within 48 hours is
    discarded, and a later one counts again. Events cannot be read back singly, corrected or withdrawn."""
    for event in body.data:
        custom = event.custom_data or CustomData()
        rules.receive(
            world,
            pixel_id,
            event.user_data.model_dump(exclude_none=True),
            **event.given("user_data", "custom_data", "event_time"),
            event_time=datetime.fromtimestamp(event.event_time, UTC),
            value=custom.value,
            currency=custom.currency and custom.currency.upper(),
            custom_data=custom.model_dump(exclude_none=True, exclude={"value", "currency"}),
            test_event_code=body.test_event_code,
        )
    return {"events_received": len(body.data), "messages": [], "fbtrace_id": TRACE_ID(world.draw("meta.trace"))}


@api.edge("/{pixel_id}/stats", present.TALLY, query={"aggregation": "event"})
def get_pixel_stats(
    world: World,
    pixel_id: str,
    aggregation: Aggregation = "event",
    start_time: Bound = None,
    end_time: Bound = None,
    event: Annotated[str | None, doc("Only events of this name")] = None,
    event_source: Literal["WEB_ONLY", "SERVER_ONLY"] | None = None,
) -> list[present.Tally]:
    """Count the events that a Meta pixel received, by the hour of their event_time, oldest first and by default over
    the past 7 days. event_total_counts gives one total by name for the whole range. Counts include repeats, which
    event_processing_results tells apart."""
    start = start_time or (end_time or world.now) - timedelta(days=7)
    tallies: dict[datetime, Counter[str]] = {}
    for signal in rules.received(world, pixel_id):
        is_in_range = start <= signal.event_time and (end_time is None or signal.event_time < end_time)
        is_from_source = event_source is None or SOURCES[event_source] == signal.source
        if is_in_range and is_from_source and event in (None, signal.event_name):
            hour = signal.event_time.replace(minute=0, second=0, microsecond=0)
            tally = tallies.setdefault(start if aggregation == "event_total_counts" else hour, Counter())
            tally.update(list(COUNTED_BY[aggregation](signal)))
    return [
        present.Tally(
            start_time=time,
            aggregation=aggregation,
            data=tuple({"value": value, "count": count} for value, count in sorted(tally.items())),
        )
        for time, tally in sorted(tallies.items())
        if tally
    ]
