"""Records as Twilio's API shows them: in snake case, though parameters are capitalised, and with numbers as text."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar
from urllib.parse import urlsplit

from simulators.core import Json, Page, Record, Request
from simulators.twilio import ACCOUNT_SID, billing
from simulators.twilio.records import Call, Charge, Message, PhoneNumber, Recording, ScheduledMessage

T = TypeVar("T")

ROOT = f"/2010-04-01/Accounts/{ACCOUNT_SID}"
ERRORS = {
    30003: "Unreachable destination handset",
    30004: "Message blocked",
    30005: "Unknown destination handset",
    30006: "Landline or unreachable carrier",
    30007: "Message filtered",
    30008: "Unknown error",
}
UNITS = {"sms": ("messages", "segments"), "calls": ("calls", "minutes"), "phonenumbers": ("numbers", "numbers")}


def listing(name: str, request: Request, page: Page, items: Sequence[T], show: Callable[[T], Json]) -> Json:
    found = page.of(items)
    following = request.link({"Page": found.number, "PageToken": found.next})
    return {
        name: [show(item) for item in found.items],
        "page": found.number - 1,
        "page_size": found.size,
        "next_page_uri": f"{request.path}?{urlsplit(following).query}" if found.more else None,
    }


def resource(record: Record, *omit: str, **extra: object) -> Json:
    fields = {name: value for name, value in record.__dict__.items() if name not in ("id", *omit)}
    return {
        "sid": record.id,
        **{"from" if name == "sender" else name: value for name, value in fields.items()},
        **extra,
    }


def message(message: Message | ScheduledMessage) -> Json:
    shown = resource(message, "redacted", "send_at", num_segments=str(billing.segments(message.body)))
    if isinstance(message, ScheduledMessage):
        return shown | {"direction": "outbound-api", "date_sent": None, "error_code": None, "price": None}
    return shown | {
        "body": "" if message.redacted else message.body,
        "direction": "inbound" if message.status == "received" else "outbound-api",
        "date_sent": message.date_created,
        "error_message": ERRORS.get(message.error_code or 0),
        "price": f"-{billing.for_message(message).price:.5f}",
        "price_unit": "USD",
    }


def call(call: Call) -> Json:
    is_over = call.status not in ("queued", "ringing", "in-progress")
    return resource(
        call,
        *("twiml", "url"),
        start_time=call.date_created,
        end_time=call.date_created + timedelta(seconds=call.duration) if is_over else None,
        duration=str(call.duration) if is_over else None,
        price=f"-{billing.for_call(call).price:.5f}" if call.status == "completed" else None,
        price_unit="USD",
    )


def phone_number(number: PhoneNumber) -> Json:
    return resource(number, "sms", "released_on", capabilities={"voice": True, "sms": number.sms}, status="in-use")


def recording(recording: Recording) -> Json:
    transcriptions = f"{ROOT}/Recordings/{recording.id}/Transcriptions.json"
    return resource(
        recording,
        duration=str(recording.duration),
        status="completed",
        subresource_uris={"transcriptions": transcriptions},
    )


def usage(total: Charge) -> Json:
    price = f"{total.price.normalize():f}"
    shown = {"category": total.category, "price": price, "price_unit": "usd"}
    if total.category == "totalprice":
        return shown | {"count": "0", "count_unit": "", "usage": price, "usage_unit": "usd"}
    count_unit, usage_unit = UNITS[total.category.partition("-")[0]]
    amounts = {"count": str(total.count), "count_unit": count_unit, "usage": str(total.usage), "usage_unit": usage_unit}
    return shown | amounts
