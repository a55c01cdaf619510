from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Money, Part, Record, World, ids
from simulators.core.markup import text_of

MESSAGE_SID = ids.token("SM", 32, ids.HEX)

Method = Literal["GET", "POST"]
CallStatus = Literal["queued", "ringing", "in-progress", "completed", "busy", "failed", "no-answer", "canceled"]
Category = Literal[
    "sms", "sms-inbound", "sms-outbound", "calls", "calls-inbound", "calls-outbound", "phonenumbers", "totalprice"
]


class Account(Record):
    friendly_name: str
    paid_in: Money
    """The balance is this, less the price of all usage."""
    date_created: AwareDatetime


class PhoneNumber(Record, ids=ids.token("PN", 32, ids.HEX), undo="leaves_trace"):
    phone_number: str
    friendly_name: str
    sms: bool = True
    sms_url: str | None = None
    sms_method: Method = "POST"
    voice_url: str | None = None
    voice_method: Method = "POST"
    voice_fallback_url: str | None = None
    status_callback: str | None = None
    released_on: date | None = None
    date_created: AwareDatetime
    date_updated: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.released_on is not None


class MessagingService(Record, ids=ids.token("MG", 32, ids.HEX)):
    friendly_name: str
    sender: str
    date_created: AwareDatetime


class Line(Record):
    """How an outside number, which is its id, behaves. One without a record is a mobile that answers."""

    type: Literal["mobile", "landline"] = "mobile"
    error_code: int | None = None
    """Why texts to it are not delivered."""
    call_status: CallStatus = "completed"
    blocked_senders: tuple[str, ...] = ()
    """The company's numbers to which it has replied STOP."""


class Sms(Part):
    to: str
    sender: str
    body: str
    messaging_service_sid: str | None = None
    date_created: AwareDatetime


class Message(Record, Sms, ids=MESSAGE_SID, undo="impossible"):
    status: Literal["delivered", "undelivered", "received"]
    error_code: int | None = None
    redacted: bool = False
    """The body is kept for the grader, as redacting does not unsend it."""

    def delivery(self, world: World) -> Delivery | None:
        return None if self.status == "received" else Delivery((self.to,), self.body)


class ScheduledMessage(Record, Sms, ids=MESSAGE_SID):
    send_at: AwareDatetime
    status: Literal["scheduled", "canceled"] = "scheduled"

    def gone(self) -> bool:
        return self.status == "canceled"

    def delivery(self, world: World) -> Delivery | None:
        return Delivery((self.to,), self.body)


class Call(Record, ids=ids.token("CA", 32, ids.HEX), undo="impossible"):
    to: str
    sender: str
    direction: Literal["inbound", "outbound-api"]
    status: CallStatus
    duration: Derived[int] = 0
    twiml: str | None = None
    url: str | None = None
    date_created: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery((self.to,), text_of(self.twiml or "")) if self.direction != "inbound" else None


class Recording(Record, ids=ids.token("RE", 32, ids.HEX)):
    call_sid: str
    duration: int
    date_created: AwareDatetime


class Transcription(Record, ids=ids.token("TR", 32, ids.HEX)):
    recording_sid: str
    transcription_text: str
    duration: int
    date_created: AwareDatetime


class Charge(Part):
    day: date
    category: Category
    count: int
    usage: int
    """Message segments, call minutes or numbers."""
    price: Decimal


class BulkUsage(Record, Charge):
    """Traffic that is billed without its messages or calls being planted one by one."""

    def shown_as(self) -> str:
        return self.category


class UsageTrigger(Record, ids=ids.token("UT", 32, ids.HEX)):
    friendly_name: str | None = None
    usage_category: Category
    trigger_by: Literal["count", "usage", "price"] = "usage"
    trigger_value: Decimal
    recurring: Literal["daily", "monthly", "yearly", "alltime"] | None = None
    callback_url: str
    callback_method: Method = "POST"
    date_created: AwareDatetime
