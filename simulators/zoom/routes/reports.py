"""What happened in meetings and webinars that were held."""

from datetime import date
from functools import partial
from typing import Annotated, Literal

from simulators.core import Json, NotFound, Page, World
from simulators.zoom import present, rules
from simulators.zoom.records import Attendance, Instance, Meeting, Question, Registrant, Session, Webinar
from simulators.zoom.routes import FIRST_DAY, LAST_MONTH, Period, api

MEETING, WEBINAR = {"session_id": "past_meeting_id"}, {"session_id": "past_webinar_id"}


@api.get("/report/users/{user_id}/meetings", query=LAST_MONTH)
def report_meetings(
    world: World,
    page: Page,
    user_id: str,
    first: Annotated[date, FIRST_DAY],
    to: date,
    type: Literal["past", "pastJoined"] = "past",
) -> Json:
    """List the calls and webinars that a user really held within one month, with their actual start, end and UUID.
    pastJoined adds those that they only joined."""
    user, period = rules.user(world, user_id), Period(first, to)
    joined = {stay.instance_id for stay in world.all(Attendance, email=user.email)} if type == "pastJoined" else set()
    theirs = [found for found in world.all(Instance) if found.host_id == user.id or found.id in joined]
    wanted = sorted((found for found in theirs if found.start_time in period), key=lambda found: found.start_time)
    return period.shown | present.page(page, "meetings", wanted, partial(present.instance, world))


def _declare(kind: type[Session], using: dict[str, str]) -> None:
    noun = kind.__kind__.name

    def details(world: World, session_id: str) -> Json:
        return present.instance(world, rules.held(world, session_id, kind))

    def participants(world: World, page: Page, session_id: str) -> Json:
        stays = world.all(Attendance, instance_id=rules.held(world, session_id, kind).id)
        in_order = sorted(stays, key=lambda stay: stay.join_time)
        return present.page(page, "participants", in_order, partial(present.attendance, world))

    def instances(world: World, session_id: str) -> Json:
        found = rules.instances(world, session_id, kind)
        if not found:
            world.require(kind, session_id)
        return {f"{noun}s": [{"uuid": instance.id, "start_time": instance.start_time} for instance in found]}

    which = "Give an instance's UUID, or the number for its latest instance."
    rows = "Someone who rejoined has several rows, duration is in seconds, and a guest may have no email address."
    report, past = f"/report/{noun}s/{{session_id}}", f"/past_{noun}s/{{session_id}}"
    about = f"Read when a past {noun} really started and ended, and how many joined. {which}"
    api.get(report, name=f"report_{noun}", description=about, using=using)(details)
    if kind is Meeting:
        api.get(past, name="get_past_meeting", description=about, using=using)(details)
    about = f"List who attended a past {noun}, with join and leave times: the attendance report. {rows} {which}"
    api.get(f"{report}/participants", name=f"report_{noun}_participants", description=about, using=using)(participants)
    api.get(f"{past}/participants", name=f"list_past_{noun}_participants", description=about, using=using)(participants)
    about = f"List each time that a {noun} was held, with its UUID."
    api.get(f"{past}/instances", name=f"list_past_{noun}_instances", description=about, using=using)(instances)


_declare(Meeting, MEETING)
_declare(Webinar, WEBINAR)


@api.get("/past_webinars/{session_id}/absentees", using=WEBINAR)
def list_webinar_absentees(world: World, page: Page, session_id: str) -> Json:
    """List the no-shows of a past webinar: approved registrants who did not join under their address."""
    held = rules.held(world, session_id, Webinar)
    webinar, came = (
        world.require(Webinar, held.session_id),
        {stay.email for stay in world.all(Attendance, instance_id=held.id)},
    )
    absent = [
        found for found in world.all(Registrant, session_id=webinar.id, status="approved") if found.email not in came
    ]
    return present.page(page, "registrants", absent, partial(present.registrant, webinar))


@api.get("/past_webinars/{session_id}/qa", using=WEBINAR)
def list_webinar_questions(world: World, session_id: str) -> Json:
    """List the questions that attendees asked in a past webinar's Q&A, with any answers."""
    held = rules.held(world, session_id, Webinar)
    asked: dict[tuple[str, str], list[Json]] = {}
    for found in world.all(Question, instance_id=held.id):
        asked.setdefault((found.name, found.email), []).append({"question": found.question, "answer": found.answer})
    questions = [
        {"name": name, "email": email, "question_details": details} for (name, email), details in asked.items()
    ]
    return {"id": int(held.session_id), "uuid": held.id, "start_time": held.start_time, "questions": questions}


@api.get("/meetings/{session_id}/meeting_summary", using=MEETING)
def get_meeting_summary(world: World, session_id: str) -> Json:
    """Read the written summary and next steps of a past meeting, if one was made."""
    held = rules.held(world, session_id)
    if held.summary is None:
        raise NotFound("meeting summary", session_id)
    return {
        "meeting_uuid": held.id,
        "meeting_id": int(held.session_id),
        "meeting_topic": held.topic,
        "meeting_start_time": held.start_time,
        "summary_overview": held.summary,
        "next_steps": held.next_steps,
    }
