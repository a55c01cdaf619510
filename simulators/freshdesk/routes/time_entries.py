from typing import Annotated, Any

from simulators.core import Body, Instant, Page, Resource, World, doc
from simulators.freshdesk import present, rules
from simulators.freshdesk.records import Ticket, TimeEntry
from simulators.freshdesk.routes import api

Duration = Annotated[str, doc("hh:mm", pattern=r"^[0-9]{1,3}:[0-5][0-9]$")]


class TimeChanges(Body):
    time_spent: Duration | None = None
    agent_id: str | None = None
    billable: bool = True
    note: str | None = None
    executed_at: Instant | None = None


class NewTime(TimeChanges):
    time_spent: Duration


entries = Resource(api, present.ENVELOPE, TimeEntry, "/time_entries/{time_entry_id}")


@api.get("/time_entries")
def list_time_entries(
    world: World,
    page: Page,
    agent_id: str | None = None,
    company_id: str | None = None,
    billable: bool | None = None,
    executed_after: Instant | None = None,
    executed_before: Instant | None = None,
) -> Any:
    """List the time that agents logged on support tickets."""
    found = [
        entry
        for entry in world.all(TimeEntry)
        if agent_id in (None, entry.agent_id)
        and billable in (None, entry.billable)
        and company_id in (None, world.require(Ticket, entry.ticket_id).company_id)
        and (executed_after or entry.executed_at) <= entry.executed_at <= (executed_before or entry.executed_at)
    ]
    return entries.show_page(world, page, found)


@api.get("/tickets/{ticket_id}/time_entries")
def list_ticket_time_entries(world: World, page: Page, ticket_id: str) -> Any:
    """List the time logged on one support ticket."""
    return entries.show_page(world, page, world.all(TimeEntry, ticket_id=world.require(Ticket, ticket_id).id))


@api.post("/tickets/{ticket_id}/time_entries", example={"time_spent": "00:45", "billable": True}, status=201)
def log_time(world: World, ticket_id: str, body: NewTime) -> TimeEntry:
    """Log time spent on a support ticket."""
    return rules.log_time(world, rules.live_ticket(world, ticket_id), **body.model_dump(exclude_none=True))


entries.update(
    "Correct a time entry.",
    TimeChanges,
    lambda world, entry, body: rules.change(world, entry, **body.given()),
    example={"billable": False},
)
entries.delete("Delete a time entry.")
