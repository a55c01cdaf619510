from datetime import UTC, date
from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, NotFound, Page, Reply, Request, Router, World
from simulators.zoom import APP, present, rules
from simulators.zoom.records import Instance, Recording
from simulators.zoom.routes import FIRST_DAY, LAST_MONTH, Period, api

RECORDINGS = "/meetings/{session_id}/recordings"
RECORDED = {"session_id": "past_meeting_id"}

downloads = Router(APP, origin="https://zoom.us")


class Sharing(Body):
    share_recording: Literal["publicly", "internally", "none"] | None = None
    password: str = ""
    viewer_download: bool = True
    on_demand: bool = False


class Recovery(Body):
    action: Literal["recover"]


@api.get("/users/{user_id}/recordings", query=LAST_MONTH)
def list_recordings(
    world: World,
    request: Request,
    page: Page,
    user_id: str,
    first: Annotated[date | None, FIRST_DAY] = None,
    to: date | None = None,
    trash: bool = False,
    meeting_id: str | None = None,
) -> Json:
    """List a host's cloud recordings and transcripts within one month. Without from and to, only today's. trash=true
    lists deleted ones of any date."""
    today = world.now.astimezone(UTC).date()
    period = Period(first or to or today, to or today)
    owned = world.all(Recording, host_id=rules.user(world, user_id).id, trashed=trash)
    held = {recording: world.require(Instance, recording.instance_id) for recording in owned}
    wanted = [
        recording
        for recording, instance in held.items()
        if (trash or instance.start_time in period) and meeting_id in (None, instance.session_id)
    ]
    wanted.sort(key=lambda recording: held[recording].start_time, reverse=True)
    return period.shown | present.page(page, "meetings", wanted, partial(present.recording, world, request))


@api.get(RECORDINGS, using=RECORDED)
def get_recording(world: World, request: Request, session_id: str) -> Json:
    """Get the recording of a meeting or webinar, by UUID or number: its share link, and the download_url of its
    transcript."""
    return present.recording(world, request, rules.recording(world, session_id))


@api.delete(RECORDINGS, using=RECORDED, status=204)
def delete_recording(world: World, session_id: str, action: Literal["trash", "delete"] = "trash") -> None:
    """Move a meeting's recording and transcript to the trash, or delete them for good."""
    recording = rules.recording(world, session_id)
    if action == "trash":
        world.update(recording, trashed=True)
    else:
        world.delete(recording)


@api.put(RECORDINGS + "/status", example={"action": "recover"}, using={"session_id": "trashed_uuid"}, status=204)
def recover_recording(world: World, session_id: str, body: Recovery) -> None:
    """Restore a meeting's recording from the trash."""
    world.update(rules.recording(world, session_id, trashed=True), trashed=False)


@api.get(RECORDINGS + "/settings", using=RECORDED)
def get_recording_settings(world: World, session_id: str) -> Json:
    """Read who can watch a recording, and its passcode."""
    return rules.recording(world, session_id).model_dump(include=set(Sharing.model_fields))


@api.patch(
    RECORDINGS + "/settings",
    example={"share_recording": "none"},
    using=RECORDED,
    status=204,
    read_back="get_recording_settings",
)
def update_recording_settings(world: World, session_id: str, body: Sharing) -> None:
    """Share a recording publicly or internally, stop sharing it, or set its passcode."""
    world.update(rules.recording(world, session_id), **body.given())


@api.get("/meetings/{session_id}/transcript", using=RECORDED)
def get_transcript(world: World, request: Request, session_id: str) -> Json:
    """Find the transcript of a recorded call, by UUID or number. GET its download_url to read what was said."""
    recording = rules.recording(world, session_id)
    if not recording.transcript:
        raise NotFound("transcript", session_id)
    return {
        "meeting_id": recording.instance_id,
        "meeting_topic": world.require(Instance, recording.instance_id).topic,
        "host_id": recording.host_id,
        "can_download": True,
        "download_url": present.download_url(request, recording.id + present.TRANSCRIPT_SUFFIX),
    }


@downloads.get("/rec/download/{file_id}")
def download_transcript(world: World, file_id: str) -> Reply:
    """Read what was said in a recorded call: download its transcript, at the file's download_url."""
    recording = world.first(Recording, id=file_id.removesuffix(present.TRANSCRIPT_SUFFIX), trashed=False)
    if recording is None:
        raise NotFound("recording", file_id)
    if file_id == recording.id:
        raise ApiError("This file is video. Only a transcript can be read as text.", status=406)
    return Reply(present.transcript_text(world, recording), media_type="text/vtt")
