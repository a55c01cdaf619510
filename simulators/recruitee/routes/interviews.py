from datetime import date
from typing import Annotated, Literal, TypeVar

from simulators.core import ApiError, Body, Instant, Json, Page, Paging, Resource, Text, World, doc
from simulators.recruitee import present, rules
from simulators.recruitee.records import Candidate, InterviewEvent, InterviewKind, InterviewResult, Rating
from simulators.recruitee.routes import api

R = TypeVar("R", InterviewEvent, InterviewResult)

PAGING = Paging("page", "page", "limit", default=100, maximum=1000)


class EventChanges(Body):
    name: Text | None = None
    kind: InterviewKind = "meeting"
    starts_at: Instant | None = None
    duration: Annotated[int, doc("Minutes", ge=1, le=1440)] = 30
    timezone: Annotated[Text | None, doc("For display: starts_at needs its own offset")] = None
    location: str | None = None
    admin_ids: Annotated[list[str], doc("The interviewers")] = []
    note: Annotated[str | None, doc("Shown to the candidate")] = None
    private_note: str | None = None


class NewEvent(EventChanges):
    starts_at: Instant
    offer_id: str | None = None
    stage_id: Annotated[str | None, doc("The candidate's present stage in that job if left out")] = None


class Invitation(Body):
    interview_event: EventChanges = EventChanges()


class ResultChanges(Body):
    rating: Rating | None = None
    rating_note: str | None = None


class NewResult(ResultChanges):
    kind: Literal["rating"] = "rating"
    offer_id: str
    stage_id: str
    rating: Rating


events = Resource(api, present.ENVELOPE, InterviewEvent, "/interview/events/{event_id}")
results = Resource(api, present.ENVELOPE, InterviewResult, "/interview/results/{result_id}")


def _visible(world: World, kind: type[R], **equal: str | None) -> list[R]:
    found = world.all(kind, **{name: value for name, value in equal.items() if value is not None})
    return [record for record in found if not world.require(Candidate, record.candidate_id).deleted]


@api.get("/interview/events", paging=PAGING)
def list_interview_events(
    world: World,
    page: Page,
    candidate_id: str | None = None,
    offer_id: str | None = None,
    status: Literal["upcoming", "past_due"] | None = None,
    start_date: date | None = None,
    end_date: date | None = None,
) -> Json:
    """List interviews with candidates, earliest first."""
    wanted = [
        event
        for event in _visible(world, InterviewEvent, candidate_id=candidate_id, offer_id=offer_id)
        if (status is None or (event.starts_at > world.now) == (status == "upcoming"))
        and (start_date or date.min) <= event.starts_at.astimezone(world.zone).date() <= (end_date or date.max)
    ]
    found = page.of(sorted(wanted, key=lambda event: event.starts_at)).items
    return {"interview_events": found, "references": present.references(world, found)}


@api.post(
    "/interview/candidates/{candidate_id}/events",
    example={"interview_event": {"starts_at": "2030-05-01T14:00:00Z", "duration": 45, "admin_ids": ["<admin_id>"]}},
    wrapper="interview_event",
    status=201,
)
def create_interview_event(world: World, candidate_id: str, body: NewEvent) -> Json:
    """Book an interview with a candidate. They are not told of it until its /schedule is called."""
    return {"interview_event": rules.add_interview(world, rules.live_candidate(world, candidate_id), **body.given())}


@api.post("/interview/events/{event_id}/schedule", example={"interview_event": {"note": "Ask for us at reception."}})
def schedule_interview_event(world: World, event_id: str, body: Invitation) -> Json:
    """Email the candidate their invitation to an interview, with any last changes."""
    event = rules.change(world, world.require(InterviewEvent, event_id), **body.interview_event.given())
    return {"interview_event": rules.invite(world, event)}


events.get("Read an interview's time, place and interviewers.")
events.update(
    "Reschedule an interview, or change its place or interviewers.",
    EventChanges,
    lambda world, event, body: rules.change(world, event, **body.given()),
    example={"interview_event": {"starts_at": "2030-05-02T14:00:00Z"}},
    read_back="get_interview_event",
)
events.delete("Cancel an interview.")


@api.get("/interview/results", paging=PAGING)
def list_interview_results(
    world: World, page: Page, candidate_id: str | None = None, offer_id: str | None = None
) -> Json:
    """List evaluations (scorecards, interview feedback) of candidates: who rated whom, at which stage, and why."""
    found = page.of(_visible(world, InterviewResult, candidate_id=candidate_id, offer_id=offer_id)).items
    return {"interview_results": found, "references": present.references(world, found)}


@api.post(
    "/interview/candidates/{candidate_id}/results",
    example={"interview_result": {"offer_id": "<offer_id>", "stage_id": "<stage_id>", "rating": "yes"}},
    wrapper="interview_result",
    status=201,
)
def create_interview_result(world: World, candidate_id: str, body: NewResult) -> Json:
    """Evaluate a candidate for a job that they are on: a rating with feedback, filed in your name."""
    candidate = rules.live_candidate(world, candidate_id)
    return {"interview_result": rules.evaluate(world, candidate, admin_id=rules.me(world).id, **body.given("kind"))}


def _revise(world: World, result: InterviewResult, body: ResultChanges) -> InterviewResult:
    if result.admin_id != rules.me(world).id:
        raise ApiError("Only its author can change an evaluation.", status=403, reason="forbidden")
    return rules.change(world, result, **body.given())


results.get("Read one evaluation of a candidate.")
results.update(
    "Change the rating or feedback in one of your own evaluations.",
    ResultChanges,
    _revise,
    example={"interview_result": {"rating": "strong_yes"}},
    read_back="get_interview_result",
)
results.delete("Delete an evaluation of a candidate.")
