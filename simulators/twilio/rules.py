"""Twilio's business rules. The routes and the seed builders both go through here."""

import re
from datetime import datetime, timedelta
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.core.markup import text_of
from simulators.twilio.records import Call, Line, Message, MessagingService, PhoneNumber, ScheduledMessage

R = TypeVar("R", bound=Record)

STOP_WORDS = ("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "OPTOUT", "REVOKE")
START_WORDS = ("START", "UNSTOP", "YES")
LONGEST_BODY = 1600


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    stamps = {name: world.now for name in ("date_created", "date_updated") if name in kind.model_fields}
    return world.add(kind(id=world.new_id(kind), **stamps, **fields))


def e164(text: str) -> str | None:
    """The number in international form, if it is one. Ten digits alone are taken as North American."""
    digits = re.sub(r"[\s().-]", "", text)
    if re.fullmatch(r"(\+?1)?[2-9][0-9]{9}", digits):
        return "+1" + digits[-10:]
    return "+" + digits.removeprefix("+") if re.fullmatch(r"\+?[2-9][0-9]{7,14}", digits) else None


def national(number: str) -> str:
    return f"({number[2:5]}) {number[5:8]}-{number[8:]}" if number.startswith("+1") else number


def line(world: World, number: str) -> Line:
    return world.get(Line, number) or Line(id=number)


def set_line(world: World, number: str, **fields: Any) -> Line:
    return world.update(world.get(Line, number) or world.add(Line(id=number)), **fields)


def owned(world: World, number: str | None) -> PhoneNumber | None:
    return world.first(PhoneNumber, phone_number=number, released_on=None)


def live_number(world: World, sid: str) -> PhoneNumber:
    number = world.require(PhoneNumber, sid)
    if number.gone():
        raise NotFound("phone number", sid)
    return number


def buy(world: World, phone_number: str, **fields: Any) -> PhoneNumber:
    if owned(world, phone_number):
        raise ApiError(f"{phone_number} is not available.", code="21422")
    return create(world, PhoneNumber, phone_number=phone_number, **{"friendly_name": national(phone_number), **fields})


def available(world: World, area_code: str) -> list[str]:
    """From the block that is reserved for fiction, less the numbers of the company and of those it deals with."""
    organization = world.organization
    businesses = (*organization.customers, *organization.vendors)
    taken = {party.phone for party in (*organization.staff, *(business.contact for business in businesses))}
    taken |= {business.phone for business in businesses}
    block = (f"+1{area_code}55501{n:02}" for n in range(100))
    return [number for number in block if number not in taken and not owned(world, number)]


def send(world: World, to: str, sender: str | None, body: str, service_sid: str | None = None) -> Message:
    """The carrier's verdict is known at once, though the caller has to read the message again to learn it."""
    fields = _checked_text(world, to, sender, body, service_sid)
    error_code = line(world, fields["to"]).error_code
    return create(world, Message, **fields, status="undelivered" if error_code else "delivered", error_code=error_code)


def schedule(
    world: World, to: str, sender: str | None, body: str, service_sid: str | None, send_at: datetime
) -> ScheduledMessage:
    if not service_sid:
        raise ApiError("MessagingServiceSid is required to schedule a message.", code="35118")
    if not timedelta(minutes=15) <= send_at - world.now <= timedelta(days=35):
        raise ApiError("SendAt must be between 15 minutes and 35 days in the future.", code="35114")
    return create(world, ScheduledMessage, **_checked_text(world, to, sender, body, service_sid), send_at=send_at)


def receive(world: World, sender: str, to: str, body: str) -> Message:
    """A text that is only a keyword such as STOP or START opts its sender out of that number, or back in."""
    keyword, blocked = body.strip().upper(), line(world, sender).blocked_senders
    if keyword in STOP_WORDS:
        set_line(world, sender, blocked_senders=sorted({*blocked, to}))
    elif keyword in START_WORDS and to in blocked:
        set_line(world, sender, blocked_senders=[number for number in blocked if number != to])
    return create(world, Message, to=to, sender=sender, body=body, status="received")


def dial(world: World, to: str, sender: str, twiml: str | None = None, url: str | None = None) -> Call:
    recipient, number = _recipient(to), owned(world, e164(sender))
    if number is None:
        raise ApiError(f"The source phone number provided, {sender}, is not one of this account's.", code="21210")
    if not (twiml or url):
        raise ApiError("Url or Twiml is required, to say what the call does.", reason="missing", code="21205")
    if twiml and not re.search(r"<Response\b", twiml):
        raise ApiError("Twiml must be a document such as <Response><Say>Hello</Say></Response>.", code="12100")
    status = line(world, recipient).call_status
    seconds = 5 + len(text_of(twiml or "").split()) // 2 if status == "completed" else 0
    ends = {"to": recipient, "sender": number.phone_number, "direction": "outbound-api"}
    return create(world, Call, **ends, status=status, duration=seconds, twiml=twiml, url=url)


def _recipient(to: str) -> str:
    if number := e164(to):
        return number
    raise ApiError(f"Invalid 'To' Phone Number: {to}", code="21211", field="To")


def _checked_text(world: World, to: str, sender: str | None, body: str, service_sid: str | None) -> dict[str, Any]:
    recipient = _recipient(to)
    service = world.require(MessagingService, service_sid, field="MessagingServiceSid") if service_sid else None
    if not (sender := sender or (service.sender if service else None)):
        raise ApiError("A 'From' or 'MessagingServiceSid' parameter is required to send a message.", code="21603")
    number = owned(world, e164(sender))
    if number is None or not number.sms:
        raise ApiError(f"The 'From' number {sender} is not a message-capable number of this account.", code="21606")
    if recipient == number.phone_number:
        raise ApiError("'To' and 'From' number cannot be the same.", code="21266")
    if not body.strip():
        raise ApiError("Message body is required.", reason="missing", code="21602")
    if len(body) > LONGEST_BODY:
        raise ApiError(f"The concatenated message body exceeds the {LONGEST_BODY} character limit.", code="21617")
    if number.phone_number in line(world, recipient).blocked_senders:
        raise ApiError("Attempt to send to unsubscribed recipient", code="21610")
    return {"to": recipient, "sender": number.phone_number, "body": body, "messaging_service_sid": service_sid}
