from typing import Annotated, Literal

from simulators.core import ApiError, Json, Page, PascalBody, Request, World, doc
from simulators.twilio import present, rules
from simulators.twilio.records import Call, CallStatus, Recording, Transcription
from simulators.twilio.routes import Moment, Sender, Url, api, same_number, within

LIVE = ("queued", "ringing", "in-progress")
SPOKEN = "<Response><Say>Your delivery arrives at noon.</Say></Response>"


class NewCall(PascalBody):
    to: str
    sender: Annotated[str, doc("One of the account's IncomingPhoneNumbers", name="From")]
    twiml: Annotated[str | None, doc("What to say", max_length=4000)] = None
    url: Annotated[Url | None, doc("Where the TwiML is, in place of Twiml")] = None
    status_callback: Url | None = None


class HangUp(PascalBody):
    status: Literal["canceled", "completed"]


@api.post("/Calls.json", example={"To": "+15035550142", "From": "<number>", "Twiml": SPOKEN}, status=201)
def create_call(world: World, body: NewCall) -> Json:
    """Place a phone call that speaks a message. It replies as queued: read the call again to see if it was answered."""
    call = rules.dial(world, body.to, body.sender, body.twiml, body.url)
    return present.call(call.but(status="queued")) | {"start_time": None}


@api.get("/Calls.json")
def list_calls(
    world: World,
    request: Request,
    page: Page,
    to: str | None = None,
    sender: Sender = None,
    status: CallStatus | None = None,
    start_time: Moment | None = None,
    before: Annotated[Moment | None, doc("On or before, in UTC", name="StartTime<")] = None,
    after: Annotated[Moment | None, doc("On or after, in UTC", name="StartTime>")] = None,
) -> Json:
    """List incoming and outgoing phone calls, newest first. A missed call's status is no-answer or busy."""
    found = [
        call
        for call in reversed(world.all(Call))
        if same_number(to, call.to)
        and same_number(sender, call.sender)
        and status in (None, call.status)
        and within(call.date_created, start_time, before, after)
    ]
    return present.listing("calls", request, page, found, present.call)


@api.get("/Calls/{call_sid}.json")
def get_call(world: World, call_sid: str) -> Json:
    """Read a phone call's outcome, duration in seconds and price."""
    return present.call(world.require(Call, call_sid))


@api.post("/Calls/{call_sid}.json", example={"Status": "completed"}, using={"call_sid": "live_call_sid"})
def end_call(world: World, call_sid: str, body: HangUp) -> Json:
    """Hang up a live call. `canceled` ends only one that has not been answered."""
    call = world.require(Call, call_sid)
    if call.status not in LIVE:
        raise ApiError("Call is not in-progress.", code="21220")
    if call.status != "in-progress":
        call = world.update(call, status="canceled")
    elif body.status == "completed":
        call = world.update(call, status="completed", duration=int((world.now - call.date_created).total_seconds()))
    return present.call(call)


@api.delete("/Calls/{call_sid}.json", status=204)
def delete_call(world: World, call_sid: str) -> None:
    """Delete a finished call from the account's log. Its recordings stay."""
    call = world.require(Call, call_sid)
    if call.status in LIVE:
        raise ApiError("A call cannot be deleted until it has ended.", status=409, code="20009")
    world.delete(call)


@api.get("/Recordings.json")
def list_recordings(
    world: World,
    request: Request,
    page: Page,
    call_sid: str | None = None,
    date_created: Moment | None = None,
    before: Annotated[Moment | None, doc("On or before, in UTC", name="DateCreated<")] = None,
    after: Annotated[Moment | None, doc("On or after, in UTC", name="DateCreated>")] = None,
) -> Json:
    """List call recordings and voicemails, newest first."""
    found = [
        recording
        for recording in reversed(world.all(Recording))
        if call_sid in (None, recording.call_sid) and within(recording.date_created, date_created, before, after)
    ]
    return present.listing("recordings", request, page, found, present.recording)


@api.get("/Calls/{call_sid}/Recordings.json")
def list_call_recordings(world: World, request: Request, page: Page, call_sid: str) -> Json:
    """List the recordings of one call."""
    return list_recordings(world, request, page, world.require(Call, call_sid).id)


@api.get("/Recordings/{recording_sid}.json")
def get_recording(world: World, recording_sid: str) -> Json:
    """Read which call a recording is of, and how long it is."""
    return present.recording(world.require(Recording, recording_sid))


@api.delete("/Recordings/{recording_sid}.json", status=204)
def delete_recording(world: World, recording_sid: str) -> None:
    """Delete a call recording. Its transcription stays until it is deleted too."""
    world.delete(world.require(Recording, recording_sid))


def transcript(transcription: Transcription) -> Json:
    return present.resource(transcription, duration=str(transcription.duration), status="completed")


@api.get("/Transcriptions.json")
def list_transcriptions(world: World, request: Request, page: Page) -> Json:
    """Read what was said in voicemails and recorded calls, as text, newest first."""
    return present.listing("transcriptions", request, page, world.all(Transcription)[::-1], transcript)


@api.get("/Recordings/{recording_sid}/Transcriptions.json")
def list_recording_transcriptions(world: World, request: Request, page: Page, recording_sid: str) -> Json:
    """Read the transcript of one recording."""
    found = world.all(Transcription, recording_sid=world.require(Recording, recording_sid).id)
    return present.listing("transcriptions", request, page, found, transcript)


@api.get("/Transcriptions/{transcription_sid}.json")
def get_transcription(world: World, transcription_sid: str) -> Json:
    """Read one transcript."""
    return transcript(world.require(Transcription, transcription_sid))


@api.delete("/Transcriptions/{transcription_sid}.json", status=204)
def delete_transcription(world: World, transcription_sid: str) -> None:
    """Delete a call's transcript."""
    world.delete(world.require(Transcription, transcription_sid))
