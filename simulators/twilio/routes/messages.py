from typing import Annotated, Literal

from simulators.core import ApiError, Instant, Json, Page, PascalBody, Request, Router, World, doc, iso
from simulators.twilio import APP, present, rules
from simulators.twilio.records import Message, MessagingService, ScheduledMessage
from simulators.twilio.routes import Moment, Sender, Url, api, same_number, within

messaging = Router(APP, "/v1", origin="https://messaging.twilio.com")


class NewMessage(PascalBody):
    to: Annotated[str, doc("In E.164 form, such as +15035550142")]
    sender: Annotated[str | None, doc("One of the account's IncomingPhoneNumbers", name="From")] = None
    body: str = ""
    messaging_service_sid: Annotated[str | None, doc("In place of From; needed for scheduling")] = None
    schedule_type: Literal["fixed"] | None = None
    send_at: Annotated[Instant | None, doc("15 minutes to 35 days ahead, with ScheduleType=fixed")] = None
    status_callback: Url | None = None


class MessageChanges(PascalBody):
    body: Annotated[Literal[""] | None, doc("Empty, to redact it")] = None
    status: Literal["canceled"] | None = None


def find(world: World, sid: str) -> Message | ScheduledMessage:
    return world.get(ScheduledMessage, sid) or world.require(Message, sid)


@api.post(
    "/Messages.json", example={"To": "+15035550142", "From": "<number>", "Body": "Your order is ready."}, status=201
)
def send_message(world: World, body: NewMessage) -> Json:
    """Send a text message (SMS) to a phone number, now or at a scheduled time.

    The reply only says that it is queued: read the message again to see whether it was delivered. A recipient who has
    replied STOP is refused with code 21610.
    """
    if bool(body.send_at) != bool(body.schedule_type):
        raise ApiError("SendAt and ScheduleType=fixed go together.", code="35111")
    text = body.to, body.sender, body.body, body.messaging_service_sid
    if body.send_at:
        return present.message(rules.schedule(world, *text, body.send_at))
    unknown = dict.fromkeys(("date_sent", "error_code", "error_message", "price"))
    status = "accepted" if body.messaging_service_sid else "queued"
    return present.message(rules.send(world, *text)) | unknown | {"status": status}


@api.get("/Messages.json")
def list_messages(
    world: World,
    request: Request,
    page: Page,
    to: str | None = None,
    sender: Sender = None,
    date_sent: Moment | None = None,
    before: Annotated[Moment | None, doc("On or before, in UTC", name="DateSent<")] = None,
    after: Annotated[Moment | None, doc("On or after, in UTC", name="DateSent>")] = None,
) -> Json:
    """List sent and received text messages (SMS) with their delivery status, newest first. Replies are `inbound`."""
    messages: list[Message | ScheduledMessage] = [*world.all(Message), *world.all(ScheduledMessage)]
    found = [
        message
        for message in sorted(messages, key=lambda message: message.date_created)
        if same_number(to, message.to)
        and same_number(sender, message.sender)
        and within(message.date_created if isinstance(message, Message) else None, date_sent, before, after)
    ]
    return present.listing("messages", request, page, found[::-1], present.message)


@api.get("/Messages/{message_sid}.json")
def get_message(world: World, message_sid: str) -> Json:
    """Read a text message, to check whether it was delivered. An undelivered one has an error_code that says why."""
    return present.message(find(world, message_sid))


@api.post(
    "/Messages/{message_sid}.json",
    example={"Status": "canceled"},
    using={"message_sid": "scheduled_sid"},
)
def update_message(world: World, message_sid: str, body: MessageChanges) -> Json:
    """Cancel a scheduled text message, or redact the body of a past one. A sent text cannot be recalled."""
    message = find(world, message_sid)
    if isinstance(message, Message) and body.body == "" and not body.status:
        return present.message(world.update(message, redacted=True))
    if message.status == "scheduled" and body.status and body.body is None:
        return present.message(world.update(message, status="canceled"))
    problem = f"This message is {message.status}. Only a scheduled one can be canceled, and only a past one redacted."
    raise ApiError(problem, code="30409")


@api.delete("/Messages/{message_sid}.json", status=204)
def delete_message(world: World, message_sid: str) -> None:
    """Delete a text message from the account's log. The recipient keeps it."""
    message = find(world, message_sid)
    if message.status == "scheduled":
        raise ApiError("A scheduled message must be canceled before it is deleted.", status=409, code="20009")
    world.delete(message)


@messaging.get("/Services")
def list_messaging_services(world: World) -> Json:
    """List the messaging services, one of whose SIDs is needed to schedule a text."""
    services = [
        present.resource(service, "sender", date_created=iso(service.date_created))
        for service in world.all(MessagingService)
    ]
    return {"services": services, "meta": {"key": "services", "page": 0, "next_page_url": None}}
