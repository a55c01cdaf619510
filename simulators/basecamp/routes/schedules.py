from datetime import datetime
from typing import Annotated, Any

from simulators.basecamp import rules
from simulators.basecamp.records import ScheduleEntry, Status, Tool
from simulators.basecamp.routes import Html, People, api, listed
from simulators.core import Body, Page, Reply, Request, Text, World, doc

ARRIVAL = {"summary": "Van arrives", "starts_at": "2027-04-09T14:00:00Z", "ends_at": "2027-04-09T16:00:00Z"}

Moment = Annotated[datetime, doc("With no offset, it is in the company's time zone. A date will do for all_day")]


class EntryFields(Body):
    ignored = frozenset({"notify"})

    summary: str = ""
    starts_at: Moment
    ends_at: Moment
    description: Html = None
    participant_ids: People = None
    all_day: bool = False

    def stored(self, world: World) -> dict[str, Any]:
        def placed(moment: datetime) -> datetime:
            return rules.instant(world, moment.date() if self.all_day else moment)

        return {
            "title": self.summary or "Untitled",
            "body": self.description or "",
            "starts_at": placed(self.starts_at),
            "ends_at": placed(self.ends_at),
            "all_day": self.all_day,
        } | ({} if self.participant_ids is None else {"participant_ids": self.participant_ids})


class NewEntry(EntryFields):
    summary: Text


@api.get("/schedules/{schedule_id}.json")
def get_schedule(world: World, schedule_id: str) -> Tool:
    """Get a project's schedule (calendar)."""
    return rules.find_tool(world, "schedule", schedule_id)


@api.get("/schedules/{schedule_id}/entries.json")
def list_schedule_entries(
    world: World, request: Request, page: Page, schedule_id: str, status: Status = "active"
) -> Reply:
    """List the events on a project's schedule (calendar), past and future. Its id is in the project's dock.
    Archived and trashed ones are left out unless status asks for them.
    """
    entries = world.all(ScheduleEntry, parent_id=get_schedule(world, schedule_id).id)
    return listed(world, request, page, sorted(entries, key=lambda entry: entry.starts_at), status)


@api.post("/schedules/{schedule_id}/entries.json", example=ARRIVAL | {"participant_ids": ["<person_id>"]}, status=201)
def create_schedule_entry(world: World, schedule_id: str, body: NewEntry) -> ScheduleEntry:
    """Put an event, meeting or milestone on a project's schedule (calendar)."""
    return rules.record(world, ScheduleEntry, get_schedule(world, schedule_id), rules.me(world), **body.stored(world))


@api.get("/schedule_entries/{entry_id}.json")
def get_schedule_entry(world: World, entry_id: str) -> ScheduleEntry:
    """Read an event on a project's schedule."""
    return world.require(ScheduleEntry, entry_id)


@api.put("/schedule_entries/{entry_id}.json", example=ARRIVAL, read_back="get_schedule_entry")
def update_schedule_entry(world: World, entry_id: str, body: EntryFields) -> ScheduleEntry:
    """Reschedule or edit an event. Every field that is left out is cleared, except participant_ids."""
    return rules.change(world, get_schedule_entry(world, entry_id), **body.stored(world))
