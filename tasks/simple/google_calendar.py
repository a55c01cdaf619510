from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    updated,
)
from simulators.google_calendar.records import AclRule, Event
from simulators.google_calendar.seed import GoogleCalendar

EVENTS = "/calendars/primary/events"


def weekday(company: Company) -> date:
    """A working day in the next two weeks."""
    return company.random.choice([day for ahead in range(2, 15) if (day := company.ago(-ahead)).weekday() < 5])


def spelt(moment: datetime) -> str:
    return f"{moment:%B} {moment.day}, {moment.year} at {moment.hour % 12 or 12}:{moment:%M %p}"


def slot(api: Api, request: str) -> dict[str, Any]:
    """The start and end that a request asks for."""
    start = datetime.strptime(find(r"(\w+ \d+, \d+ at \S+ [AP]M)", request), "%B %d, %Y at %I:%M %p").replace(
        tzinfo=api.zone
    )
    end = start + timedelta(minutes=int(find(r"(\d+) minutes", request)))
    return {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}


def event_named(api: Api, request: str) -> Any:
    title = find('"(.+)"', request)
    (event,) = (found for found in api["google_calendar"].every(EVENTS, "items", q=title) if found["summary"] == title)
    return event


@scenario()
def book_a_calendar_meeting(company: Company, calendar: GoogleCalendar) -> Brief:
    client, minutes = company.business("Dental"), company.random.choice([30, 45, 60])
    start, title = calendar.at(weekday(company), company.random.randint(9, 15)), f"Intro call with {client.name}"
    requester, guest = company.colleague("Account Executive"), client.contact.email
    calendar.clear(company.me)
    return Brief(
        requester=requester,
        request=f'Please put "{title}" on your Google Calendar for {spelt(start)} our time, {minutes} minutes, '
        f"and invite {guest}. I won't be joining, so leave me off.",
        objectives={"booked": created(Event, summary=title, start=start, minutes=minutes, people=[guest])},
    )


@book_a_calendar_meeting.solution()
def create_the_event(api: Api, request: str, slip: Slips) -> None:
    details = {"summary": find('"(.+)"', request), "attendees": [{"email": find(r"invite (\S+)\.", request)}]}
    api["google_calendar"].post(EVENTS, details | slot(api, request), sendUpdates="all")


@scenario()
def move_a_calendar_event(company: Company, calendar: GoogleCalendar) -> Brief:
    requester, firm = company.colleague("Controller"), company.business("Auditors")
    calendar.clear(company.me, requester)
    event, _ = (
        calendar.event(company.me, f"{firm.name} {what}", calendar.at(weekday(company), hour), 45, guests=[requester])
        for what, hour in zip(company.shuffled(["planning call", "fee review"]), (9, 11), strict=True)
    )
    start = calendar.at(weekday(company), company.random.randint(13, 16))
    return Brief(
        requester=requester,
        request=f'I have a clash. Can you move "{event.summary}" in Google Calendar to {spelt(start)} our time? '
        "Still 45 minutes.",
        objectives={"moved": updated(event, start=start, end=start + timedelta(minutes=45))},
    )


@move_a_calendar_event.solution()
def set_the_new_time(api: Api, request: str, slip: Slips) -> None:
    api["google_calendar"].patch(f"{EVENTS}/{event_named(api, request)['id']}", slot(api, request), sendUpdates="all")


@scenario()
def cancel_a_calendar_interview(company: Company, calendar: GoogleCalendar) -> Brief:
    recruiter, candidate = company.colleague("Recruiter"), company.person()
    event, _ = (
        calendar.event(company.me, f"Interview: {who.name}", calendar.at(weekday(company), hour), guests=[recruiter])
        for who, hour in ((candidate, 10), (company.person(first=candidate.first), 14))
    )
    return Brief(
        requester=recruiter,
        request=f'{candidate.first} has taken another offer. Please cancel "{event.summary}" in Google Calendar.',
        objectives={"cancelled": deleted(event)},
    )


@cancel_a_calendar_interview.solution()
def delete_the_event(api: Api, request: str, slip: Slips) -> None:
    api["google_calendar"].delete(f"{EVENTS}/{event_named(api, request)['id']}", sendUpdates="all")


@scenario()
def add_a_guest_to_a_calendar_event(company: Company, calendar: GoogleCalendar) -> Brief:
    manager, client = company.colleague("Account Manager"), company.business("Marine")
    event, _ = (
        calendar.event(company.me, f"{firm.name} renewal", calendar.at(weekday(company), hour), guests=[manager])
        for firm, hour in ((client, 11), (company.business("Timber", like=client), 15))
    )
    return Brief(
        requester=manager,
        request=f'{client.contact.first} wants to sit in on "{event.summary}". Mind adding {client.contact.email} '
        "to the Google Calendar invite? Thanks!",
        objectives={"invited": updated(event, guests=[manager.email, client.contact.email])},
    )


@add_a_guest_to_a_calendar_event.solution()
def extend_the_guest_list(api: Api, request: str, slip: Slips) -> None:
    event = event_named(api, request)
    attendees = [*event["attendees"], {"email": find(r"adding (\S+)", request)}]
    api["google_calendar"].patch(f"{EVENTS}/{event['id']}", {"attendees": attendees}, sendUpdates="all")


@scenario()
def share_a_team_calendar(company: Company, calendar: GoogleCalendar) -> Brief:
    shared, _ = (calendar.calendar(f"{site} deliveries") for site in company.shuffled(["Warehouse", "Showroom"]))
    driver = company.business("Couriers").contact
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f'Share the Google calendar "{shared.summary}" with our courier, {driver.email}, please. '
        "They should see all event details but not be able to change anything.",
        objectives={"shared": created(AclRule, calendar=shared, scope_value=driver.email, role="reader")},
    )


@share_a_team_calendar.solution()
def grant_read_access(api: Api, request: str, slip: Slips) -> None:
    calendars = api["google_calendar"].every("/users/me/calendarList", "items")
    (shared,) = (found for found in calendars if found["summary"] == find('"(.+)"', request))
    scope = {"type": "user", "value": find(r"(\S+@\S+),", request)}
    api["google_calendar"].post(f"/calendars/{shared['id']}/acl", {"role": "reader", "scope": scope})
