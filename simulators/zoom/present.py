"""Records as Zoom's API shows them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

from simulators.core import Json, Page, Request, World
from simulators.zoom import APP, occurrences
from simulators.zoom.records import (
    NO_REGISTRATION,
    Attendance,
    Instance,
    Meeting,
    Recording,
    Registrant,
    Session,
    Settings,
    User,
)

T = TypeVar("T")

LISTED = {"host_id", "topic", "agenda", "type", "start_time", "duration", "timezone", "created_at"}
MEETINGS_ONLY = ("meeting_invitees", "participant_video", "join_before_host", "mute_upon_entry", "waiting_room")
TRANSCRIPT_SUFFIX = "-vtt"
BYTES_A_MINUTE = 3_400_000


def page(page: Page, name: str, records: Sequence[T], show: Callable[[T], Json]) -> Json:
    found = page.of(records)
    paging = {"page_size": found.size, "total_records": found.total, "next_page_token": found.next or ""}
    return paging | {name: [show(record) for record in found.items]}


def user(user: User) -> Json:
    return APP.wire(user, omit=["webinar"], display_name=user.name)


def listed(session: Session) -> Json:
    return {
        "id": int(session.id),
        **session.model_dump(include=LISTED, exclude_none=True),
        "join_url": session.join_url,
    }


def session(world: World, session: Session) -> Json:
    settings = session.model_dump(include=set(Settings.model_fields)) | {
        "alternative_hosts": ";".join(session.alternative_hosts),
        "meeting_invitees": [{"email": email} for email in session.meeting_invitees],
    }
    unused = ("practice_session",) if isinstance(session, Meeting) else MEETINGS_ONLY
    shown = listed(session) | session.implied(world) | {"password": session.password}
    if session.approval_type != NO_REGISTRATION:
        shown["registration_url"] = f"https://us02web.zoom.us/{session.__kind__.name}/register/{session.id}"
    if session.recurrence:
        shown |= {"recurrence": session.recurrence, "occurrences": occurrences.of(session)}
    return shown | {"settings": {name: value for name, value in settings.items() if name not in unused}}


def personal_link(session: Session, person_id: str) -> str:
    return f"https://us02web.zoom.us/w/{session.id}?tk={person_id}"


def registrant(session: Session, registrant: Registrant) -> Json:
    link = personal_link(session, registrant.id) if registrant.status == "approved" else None
    return APP.wire(registrant, omit=["session_id"], join_url=link)


def _minutes(instance: Instance) -> int:
    return (instance.end_time - instance.start_time) // timedelta(minutes=1)


def _held(instance: Instance) -> Json:
    shown = {"uuid": instance.id, "id": int(instance.session_id), "duration": _minutes(instance)}
    return shown | instance.model_dump(include={"host_id", "topic", "type", "start_time"})


def instance(world: World, instance: Instance) -> Json:
    host, stays = world.get(User, instance.host_id), world.all(Attendance, instance_id=instance.id)
    return _held(instance) | {
        "end_time": instance.end_time,
        "user_name": host.name if host else "",
        "user_email": host.email if host else "",
        "participants_count": len(stays),
        "total_minutes": sum((stay.leave_time - stay.join_time) // timedelta(minutes=1) for stay in stays),
    }


def attendance(world: World, stay: Attendance) -> Json:
    session_id = world.require(Instance, stay.instance_id).session_id
    member, booked = (
        world.first(User, email=stay.email),
        world.first(Registrant, session_id=session_id, email=stay.email),
    )
    return APP.wire(
        stay,
        omit=["instance_id", "email"],
        id=member.id if member else "",
        user_id=stay.id,
        user_email=stay.email,
        duration=(stay.leave_time - stay.join_time).seconds,
        registrant_id=booked and booked.id,
    )


def download_url(request: Request, file_id: str) -> str:
    return f"{replace(request, host='zoom.us').origin}/rec/download/{file_id}"


def recording(world: World, request: Request, recording: Recording) -> Json:
    held = world.require(Instance, recording.instance_id)
    size, transcript = _minutes(held) * BYTES_A_MINUTE, transcript_text(world, recording)
    contents = [(recording.id, "MP4", "shared_screen_with_speaker_view", size)]
    if recording.transcript:
        contents.append((recording.id + TRANSCRIPT_SUFFIX, "TRANSCRIPT", "audio_transcript", len(transcript)))
    files = [
        {
            "id": id,
            "file_type": file_type,
            "recording_type": recording_type,
            "file_size": file_size,
            "status": "completed",
            "download_url": download_url(request, id),
        }
        for id, file_type, recording_type, file_size in contents
    ]
    return _held(held) | {
        "host_id": recording.host_id,
        "total_size": sum(file_size for *_, file_size in contents),
        "recording_count": len(files),
        "share_url": f"https://us02web.zoom.us/rec/share/{recording.id}",
        "recording_files": files,
    }


def transcript_text(world: World, recording: Recording) -> str:
    """WebVTT, with the lines spread evenly over the meeting."""
    length = _minutes(world.require(Instance, recording.instance_id)) * 60

    def clock(line: int) -> str:
        seconds = length * line // len(recording.transcript)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.000"

    def cues() -> Iterator[str]:
        for n, line in enumerate(recording.transcript):
            yield f"{n + 1}\n{clock(n)} --> {clock(n + 1)}\n{line}"

    return "\n\n".join(["WEBVTT", *cues()]) + "\n"
