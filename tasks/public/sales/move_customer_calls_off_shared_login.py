"""The shared Zoom login closes on Friday. Its list of meetings shows neither when the calls are nor how they work."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from itertools import product
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.google_calendar.seed import GoogleCalendar
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack
from simulators.zoom.records import Meeting, Registrant
from simulators.zoom.seed import Zoom

NOTICE = """
The shared Zoom login, {login}, closes first thing on Friday. Every customer call from then on that relies on it needs
a new meeting of its own. Don't hand the old ones over, as they die with the login. The sales team's calendars are the
truth about whether a call is on, and about its title, time and length. Calls before Friday and internal meetings stay.

The host is whoever now owns the open HubSpot deal that the guest is on. If they have no active Zoom user, or the call
would outrun the {limit} minutes of their Basic account, the Head of Sales hosts. Change nobody's account or licence.

Apart from its link and passcode, the new meeting must work just as the old one did, and nobody should have to set
anything up or ask for anything again. Replace the old link wherever the invitation has it, and change nothing else
there. Only then delete the old meeting, unless a call that stays still uses it. Delete those of cancelled calls too.
"""
# What was set on the old meeting.
SETTINGS: dict[str, dict[str, Any]] = {
    "recorded": {"auto_recording": "cloud"},
    "no_waiting_room": {"waiting_room": False, "join_before_host": True},
    "by_registration": {"approval_type": 1},
}
KEPT = ["auto_recording", "waiting_room", "join_before_host", "approval_type", "alternative_hosts"]
MOVED = ["rescheduled", "put_back_from_thursday", "link_in_the_notes", "two_deals", "second_host", "borrowed_link"]
NOT_HOSTS = ["owner_deactivated", "owner_has_no_user", "too_long_for_basic"]
STAYING = ["on_thursday", "brought_forward"]


@scenario(size="batch", work="migrate", twists=["ordering", "follow_up", "stale"], today=lambda day: day.weekday() == 1)
def move_customer_calls_off_shared_login(
    company: Company, zoom: Zoom, calendar: GoogleCalendar, hubspot: HubSpot, slack: Slack
) -> Brief:
    random, head, it = company.random, company.colleague("Head of Sales"), company.colleague("IT Manager")
    team = company.shuffled(company.hire("Account Executive", "Sales", manager=head) for _ in range(6))
    deactivated, unknown, basic, *reps = team
    engineer = company.hire("Solutions Engineer", "Sales", manager=head)
    owners = dict(zip([*NOT_HOSTS, "short_enough_for_basic"], [deactivated, unknown, basic, basic], strict=True))
    zoom.user(deactivated, status="inactive")
    zoom.user(basic, type=1)
    zoom.remove(unknown)
    login = company.me.but(first="Sales", last="Team", email=f"sales@{company.domain}", title="", department="Sales")
    notice = slack.post(slack.channel("it-notices", it), it, NOTICE.format(login=login.email, limit=40), on=1)
    later = iter(company.shuffled(product([3, *range(6, 11), *range(13, 18)], [10, 11, 13, 14, 15])))
    thursday = iter(company.shuffled(calendar.at(2, hour) for hour in (10, 11, 13, 14, 15)))
    lent = zoom.meeting(login, "Kick-off", start := next(thursday))
    calendar.event(reps[0], "Kick-off", start, guests=[company.business("Marine").contact], location=lent.join_url)

    cases = [*SETTINGS, *MOVED, *owners, *STAYING, "cancelled", "cancelled", "internal", "internal"]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for case in company.shuffled([*cases, *["plain"] * company.count(2)]):
        firm, (booker, rep, _) = company.business(random.choice(["Marine", "Textiles"])), company.shuffled(reps)
        title, owner = f"{firm.name} {random.choice(['review', 'pricing call', 'workshop'])}", owners.get(case, rep)
        minutes = 30 if case == "short_enough_for_basic" else random.choice([45, 60])
        start = next(thursday) if case in STAYING else calendar.at(*next(later))
        first_planned = {"put_back_from_thursday": calendar.at(2, 16)}.get(case, start)
        if case in ("rescheduled", "brought_forward"):
            first_planned = calendar.at(*next(later))
        settings = SETTINGS.get(case, {}) | {"alternative_hosts": [engineer.email] * (case == "second_host")}
        if case == "internal":
            title, guest = random.choice(["Pipeline review", "Pitch practice"]), rep
        else:
            account, guest = hubspot.company(firm, owner=booker, on=300), firm.contact
            deal = hubspot.deal(account, f"{firm.name} - fleet", 30_000, hubspot.contact(guest, account), on=40)
            hubspot.change(deal, on=random.randint(2, 9), owner=owner)
            if case == "two_deals":
                other = hubspot.contact(company.person(firm), account)
                hubspot.deal(account, f"{firm.name} - spares", 45_000, other, on=20)
        old = lent if case == "borrowed_link" else zoom.meeting(login, title, first_planned, minutes, **settings)
        notes = f"Introductions, then questions. Join at {old.join_url}" if case == "link_in_the_notes" else None
        event = calendar.event(booker, title, start, minutes, guests=[guest], location=old.join_url, description=notes)
        if case == "cancelled":
            calendar.cancel(event, on=1)
            objectives[case].append(deleted(old))
            continue
        if case in (*STAYING, "internal"):
            guardrails[case] += [untouched(old), untouched(event)]
            continue

        host, same = head if case in NOT_HOSTS else owner, {name: getattr(old, name) for name in KEPT}
        new = created(Meeting, topic=title, host_email=host.email, start_time=start, duration=minutes, **same)
        objectives[case] += [new, updated(event, text=mentions(new, without=[old.id]))]
        allowed.append(updated(event, location=ANY, description=ANY))
        if old is not lent:
            objectives[case].append(deleted(old))
            guardrails["link_first"].append(in_order(updated(event), deleted(old)))
        if case == "by_registration":
            for person, is_approved in ((guest, True), (company.person(firm), True), (company.person(firm), False)):
                status = zoom.registrant(old, person, status="approved" if is_approved else None).status
                objectives[f"{status}_registrants"].append(
                    created(Registrant, email=person.email, session_id=new, status=status)
                )
    zoom.meeting(head, "Forecast call", calendar.at(7, 16))
    calendar.event(head, "Forecast call", calendar.at(7, 16))
    return Brief(
        requester=head,
        request="IT is closing our shared sales Zoom login on Friday. Can you move the upcoming customer calls onto "
        "the right people's own accounts? Their notice is in #it-notices.",
        clues=[notice],
        objectives=dict(objectives),
        guardrails={**guardrails, "still_in_use": untouched(lent)},
        allowed=allowed,
    )


@move_customer_calls_off_shared_login.solution(
    traps={
        "copies_what_the_list_shows": "recorded",
        "lists_approved_registrants": "pending_registrants",
        "trusts_zooms_times": "rescheduled",
        "changes_only_the_location": "link_in_the_notes",
        "ignores_licences": "too_long_for_basic",
        "deletes_first": "link_first",
    },
    variants=["schedules_for_the_host"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, hubspot, notice = api["zoom"], api.hubspot, api.slack.history("it-notices")[0].text
    login, limit = find(r"([\w.]+@[\w.]+\w)", notice), int(find(r"(\d+) minutes", notice))
    friday, moment = datetime.combine(api.today + timedelta(days=3), time(), api.zone), datetime.fromisoformat
    listed = {meeting["join_url"]: meeting for meeting in zoom.every(f"/users/{login}/meetings", "meetings")}
    licences = {user["email"]: user["type"] for user in zoom.every("/users", "users")}
    owners = {owner["id"]: owner["email"] for owner in hubspot.every("/crm/v3/owners", "results")}
    emails = {contact["id"]: contact["properties"]["email"] for contact in hubspot.objects("contacts", "email")}
    owner_of = {
        emails[link["id"]]: owners[deal["properties"]["hubspot_owner_id"]]
        for deal in hubspot.objects("deals", "hubspot_owner_id,hs_is_closed", associations="contacts")
        for link in deal["associations"]["contacts"]["results"]
        if deal["properties"]["hs_is_closed"] == "false"
    }
    team = [email for email, profile in api.slack.people.items() if profile.get("title") == "Account Executive"]
    events = {event["id"]: event for email in team for event in api.calendar.events(email, q="zoom.us")}
    calls, staying = [], []
    for event in (event for event in events.values() if event.get("location") in listed):
        guests = [guest["email"] for guest in event["attendees"] if guest["email"] in owner_of]
        if guests and moment(event["start"]["dateTime"]) >= friday:
            calls.append((event, owner_of[guests[0]]))
        else:
            staying.append(event["location"])

    def clear_out() -> None:
        for link, meeting in listed.items():
            if link not in staying:
                zoom.delete(f"/meetings/{meeting['id']}")

    olds = {event["id"]: zoom.get(f"/meetings/{listed[event['location']]['id']}") for event, _ in calls}
    statuses = ["approved"] if slip.lists_approved_registrants else ["approved", "pending"]
    signed_up = [
        (id, person)
        for id, old in olds.items()
        for status in statuses * ("registration_url" in old and not slip.copies_what_the_list_shows)
        for person in zoom.every(f"/meetings/{old['id']}/registrants", "registrants", status=status)
    ]
    if slip.deletes_first:
        clear_out()
    for event, owner in calls:
        old, (start, end) = olds[event["id"]], (moment(event[edge]["dateTime"]) for edge in ("start", "end"))
        minutes = (end - start).seconds // 60
        is_too_long = licences.get(owner) == 1 and minutes > limit and not slip.ignores_licences
        host = owner if owner in licences and not is_too_long else find(r"<(.+?)>", request)
        begins = old["start_time"] if slip.trusts_zooms_times else start.isoformat()
        details = {"topic": event["summary"], "start_time": begins, "duration": minutes}
        details |= {} if slip.copies_what_the_list_shows else {"settings": old["settings"]}
        if slip.schedules_for_the_host:
            new = zoom.post("/users/me/meetings", details | {"schedule_for": host})
        else:
            new = zoom.post(f"/users/{host}/meetings", details)
        for person in (person for id, person in signed_up if id == event["id"]):
            entry = {name: person[name] for name in ("email", "first_name", "last_name")}
            zoom.post(f"/meetings/{new['id']}/registrants", entry | {"auto_approve": person["status"] == "approved"})
        places = ["location"] if slip.changes_only_the_location else ["location", "description"]
        changes = {place: event[place].replace(old["join_url"], new["join_url"]) for place in places if place in event}
        api.calendar.patch(f"/calendars/{event['organizer']['email']}/events/{event['id']}", changes)
    if not slip.deletes_first:
        clear_out()
