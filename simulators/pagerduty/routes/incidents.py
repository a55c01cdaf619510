from datetime import timedelta
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Instant, Json, NotFound, Page, Request, Resource, Text, World, doc
from simulators.core.filters import ordered
from simulators.pagerduty import present, response
from simulators.pagerduty.records import Incident, LogEntry, Note, Priority, Service, Status, Urgency, User
from simulators.pagerduty.routes import READ_ONLY, Reference, ServiceIds, TeamIds, UserIds, api, caller, passes

SORTABLE = ("incident_number", "created_at", "resolved_at", "urgency")
OVERVIEW = ("trigger_log_entry", "acknowledge_log_entry", "resolve_log_entry", "annotate_log_entry")

# The priority is always shown whole, so asking for it adds nothing.
Includes = Annotated[Csv[Literal["assignees", "services", "teams", "priorities"]] | None, doc(name="include[]")]


class Assignment(Body):
    ignored = frozenset({"at"})

    assignee: Reference


class Details(Body):
    type: Literal["incident_body"] = "incident_body"
    details: str


class Routing(Body):
    ignored = READ_ONLY

    urgency: Urgency | None = None
    priority: Annotated[Reference | None, doc("From /priorities")] = None
    assignments: Annotated[list[Assignment], doc("Users to page, in place of an escalation policy")] = []
    escalation_policy: Reference | None = None

    def assignee_ids(self) -> list[str]:
        if self.assignments and self.escalation_policy:
            raise ApiError("Give assignments or an escalation_policy, not both.", field="assignments")
        return [assignment.assignee.id for assignment in self.assignments]

    def ranking(self) -> dict[str, Any]:
        priority = {"priority_id": self.priority and self.priority.id} if "priority" in self.model_fields_set else {}
        return priority | ({"urgency": self.urgency} if self.urgency else {})


class NewIncident(Routing):
    title: Annotated[str, doc(min_length=1, max_length=1024)]
    service: Reference
    body: Details | None = None
    incident_key: Annotated[str | None, doc("Refuses a second open incident with this key on the service")] = None


class IncidentChanges(Routing):
    status: Status | None = None
    title: Text | None = None
    resolution: Annotated[str | None, doc("A note to add when resolving")] = None
    escalation_level: Annotated[int | None, doc(ge=1)] = None


class ListedChanges(IncidentChanges):
    ignored = READ_ONLY - {"id"}

    id: str


class Wording(Body):
    content: Text


class Snooze(Body):
    duration: Annotated[int, doc("Seconds", ge=1, le=604_800)]


class Announcement(Body):
    message: Text


class Target(Body):
    responder_request_target: Annotated[Reference, doc("A user or an escalation policy")]


class CallForHelp(Announcement):
    requester_id: str
    responder_request_targets: Annotated[list[Target], doc(min_length=1)]


@api.get("/incidents", query={"statuses[]": ["triggered", "acknowledged"]})
def list_incidents(
    world: World,
    page: Page,
    since: Instant | None = None,
    until: Instant | None = None,
    date_range: Literal["all"] | None = None,
    statuses: Annotated[Csv[Status] | None, doc(name="statuses[]")] = None,
    urgencies: Annotated[Csv[Urgency] | None, doc(name="urgencies[]")] = None,
    service_ids: ServiceIds = None,
    team_ids: TeamIds = None,
    user_ids: UserIds = None,
    incident_key: str | None = None,
    sort_by: Annotated[Csv[str] | None, doc("Such as created_at:desc")] = None,
    include: Includes = None,
) -> Json:
    """List incidents (outages, alerts, pages) by when they began, oldest first.

    Only the last 30 days, unless you give since and until (at most six months apart) or date_range=all.
    """
    last = until or world.now
    first = since or last - timedelta(days=30)
    if not date_range and not timedelta() <= last - first <= timedelta(days=184):
        raise ApiError("since must be before until, by six months at most. date_range=all has no limit.", field="since")
    keys = [key.partition(":")[::2] for key in sort_by or ["created_at"]]
    if not all(name in SORTABLE and order in ("", "asc", "desc") for name, order in keys):
        raise ApiError(f"sort_by takes {', '.join(SORTABLE)}, each with :asc or :desc.", field="sort_by")
    found = [
        incident
        for incident in world.all(Incident)
        if (date_range or first <= incident.created_at <= last)
        and passes(statuses, incident.status)
        and passes(urgencies, incident.urgency)
        and passes(service_ids, incident.service_id)
        and passes(team_ids, *present.team_ids(world, incident))
        and passes(user_ids, *incident.assignee_ids)
        and incident_key in (None, incident.incident_key)
    ]
    found = ordered(found, [(name, order == "desc") for name, order in keys], getattr)
    return present.listing("incidents", page, found, lambda incident: present.incident(world, incident, include or ()))


def find(world: World, key: str) -> Incident:
    """By id, or by its number."""
    numbered = (incident for incident in world.all(Incident) if str(incident.incident_number) == key)
    return next(numbered, None) or world.require(Incident, key)


@api.get("/incidents/{incident_id}")
def get_incident(world: World, incident_id: str, include: Includes = None) -> Json:
    """Read an incident by its id or number."""
    return {"incident": present.incident(world, find(world, incident_id), include or ())}


@api.post(
    "/incidents",
    example={"incident": {"title": "Exports fail", "service": {"id": "<service_id>", "type": "service_reference"}}},
    wrapper="incident",
    status=201,
)
def create_incident(world: World, request: Request, body: NewIncident) -> Json:
    """Trigger an incident, which pages whoever is on call for the service."""
    service = world.require(Service, body.service.id, field="service")
    fields = {"incident_key": body.incident_key, "details": body.body and body.body.details, **body.ranking()}
    if body.escalation_policy:
        fields["escalation_policy_id"] = body.escalation_policy.id
    incident = response.trigger(world, caller(world, request), service, body.title, body.assignee_ids(), **fields)
    return {"incident": present.incident(world, incident)}


def apply(world: World, by: User, incident: Incident, body: IncidentChanges) -> Json:
    incident = response.edit(world, by, incident, title=body.title or incident.title, **body.ranking())
    if assignee_ids := body.assignee_ids():
        incident = response.assign(world, by, incident, assignee_ids)
    if body.escalation_policy or body.escalation_level:
        policy_id = body.escalation_policy.id if body.escalation_policy else incident.escalation_policy_id
        incident = response.escalate(world, by, incident, policy_id, body.escalation_level or 1)
    if body.resolution:
        if body.status != "resolved":
            raise ApiError("resolution goes only with the status resolved.", field="resolution")
        response.annotate(world, by, incident, f"Resolution Note: {body.resolution}")
    return present.incident(world, response.set_status(world, by, incident, body.status) if body.status else incident)


@api.put(
    "/incidents/{incident_id}",
    example={"incident": {"type": "incident_reference", "status": "resolved"}},
    wrapper="incident",
    read_back="get_incident",
)
def update_incident(world: World, request: Request, incident_id: str, body: IncidentChanges) -> Json:
    """Acknowledge, resolve, reassign or escalate an incident, or change its priority. Resolving is final."""
    return {"incident": apply(world, caller(world, request), find(world, incident_id), body)}


@api.put("/incidents", example={"incidents": [{"id": "<incident_id>", "status": "resolved"}]}, wrapper="incidents")
def update_incidents(world: World, request: Request, body: Annotated[list[ListedChanges], doc(max_length=250)]) -> Json:
    """Acknowledge, resolve, reassign or escalate several incidents at once."""
    return {"incidents": [apply(world, caller(world, request), find(world, item.id), item) for item in body]}


@api.put(
    "/incidents/{incident_id}/merge",
    example={"source_incidents": [{"id": "<duplicate_id>", "type": "incident_reference"}]},
    wrapper="source_incidents",
)
def merge_incidents(world: World, request: Request, incident_id: str, body: list[Reference]) -> Json:
    """Merge duplicate incidents into this open one. The duplicates are resolved."""
    target = find(world, incident_id)
    for source in body:
        response.merge(world, caller(world, request), target, find(world, source.id))
    return {"incident": present.incident(world, target)}


@api.post("/incidents/{incident_id}/snooze", example={"duration": 3600}, status=201)
def snooze_incident(world: World, request: Request, incident_id: str, body: Snooze) -> Json:
    """Silence an acknowledged incident for a while."""
    incident = response.snooze(world, caller(world, request), find(world, incident_id), body.duration)
    return {"incident": present.incident(world, incident)}


@api.get("/incidents/{incident_id}/notes")
def list_notes(world: World, incident_id: str) -> Json:
    """Read the responders' notes (comments) on an incident."""
    return {"notes": [present.note(world, note) for note in world.all(Note, incident_id=find(world, incident_id).id)]}


@api.post("/incidents/{incident_id}/notes", example={"note": {"content": "Rolled back."}}, wrapper="note")
def create_note(world: World, request: Request, incident_id: str, body: Wording) -> Json:
    """Add a note (comment) to an incident, open or resolved."""
    note = response.annotate(world, caller(world, request), find(world, incident_id), body.content)
    return {"note": present.note(world, note)}


def held_note(world: World, incident_id: str, note_id: str) -> Note:
    note = world.require(Note, note_id)
    if note.incident_id != find(world, incident_id).id:
        raise NotFound("note on this incident", note_id)
    return note


@api.put("/incidents/{incident_id}/notes/{note_id}", example={"note": {"content": "Not DNS."}}, wrapper="note")
def update_note(world: World, incident_id: str, note_id: str, body: Wording) -> Json:
    """Edit a note on an incident."""
    return {"note": present.note(world, world.update(held_note(world, incident_id, note_id), content=body.content))}


@api.delete("/incidents/{incident_id}/notes/{note_id}", status=204)
def delete_note(world: World, incident_id: str, note_id: str) -> None:
    """Delete a note from an incident."""
    world.delete(held_note(world, incident_id, note_id))


@api.post("/incidents/{incident_id}/status_updates", example={"message": "A fix is being rolled out."})
def create_status_update(world: World, request: Request, incident_id: str, body: Announcement) -> Json:
    """Send a status update to those who follow an incident. It shows in the incident's log entries."""
    update = response.update_stakeholders(world, caller(world, request), find(world, incident_id), body.message)
    shown = {"id": update.id, "message": update.message, "created_at": update.created_at}
    return {"status_update": shown | {"sender": present.reference(world, update.sender_id)}}


@api.post(
    "/incidents/{incident_id}/responder_requests",
    example={
        "requester_id": "<user_id>",
        "message": "Please check the database.",
        "responder_request_targets": [{"responder_request_target": {"id": "<user_id>", "type": "user_reference"}}],
    },
)
def request_responders(world: World, incident_id: str, body: CallForHelp) -> Json:
    """Page more people or another team to help with an open incident, without reassigning it."""
    by = world.require(User, body.requester_id, field="requester_id")
    targets = [target.responder_request_target.id for target in body.responder_request_targets]
    made = response.request_responders(world, by, find(world, incident_id), body.message, targets)
    return {"responder_request": present.responder_request(world, made)}


def timeline(
    world: World, page: Page, incidents: list[Incident], since: Instant | None, until: Instant | None, overview: bool
) -> Json:
    ids = {incident.id for incident in incidents}
    entries = [
        entry
        for entry in sorted(world.all(LogEntry), key=lambda entry: entry.created_at)
        if entry.incident_id in ids
        and (since or entry.created_at) <= entry.created_at <= (until or entry.created_at)
        and (not overview or entry.type in OVERVIEW)
    ]
    return present.listing("log_entries", page, entries[::-1], lambda entry: present.log_entry(world, entry))


@api.get("/incidents/{incident_id}/log_entries")
def list_incident_log_entries(
    world: World,
    page: Page,
    incident_id: str,
    since: Instant | None = None,
    until: Instant | None = None,
    is_overview: bool = False,
) -> Json:
    """Read an incident's timeline, newest first: who was paged, and who acknowledged or resolved it when."""
    return timeline(world, page, [find(world, incident_id)], since, until, is_overview)


@api.get("/log_entries")
def list_log_entries(
    world: World,
    page: Page,
    since: Instant | None = None,
    until: Instant | None = None,
    is_overview: bool = False,
    team_ids: TeamIds = None,
) -> Json:
    """Read the timelines of all incidents together, newest first."""
    incidents = [found for found in world.all(Incident) if passes(team_ids, *present.team_ids(world, found))]
    return timeline(world, page, incidents, since, until, is_overview)


Resource(api, present.ENVELOPE, Priority, "/priorities/{priority_id}", present.priority).listing(
    "List the incident priorities (severities), from P1 down."
)
