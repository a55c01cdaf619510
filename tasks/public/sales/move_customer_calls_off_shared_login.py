"""The shared Zoom login closes on Friday. Its list hides how each call works, and reps have half moved a few."""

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
a new meeting of its own. Don't hand the old ones over, as they die with the login. The invitations are in the sales
team's calendars. Calls before Friday and internal meetings stay.

The host is whoever now owns the open HubSpot deal that the guest is on. If they have no active Zoom user, or the call
would outrun the {limit} minutes of their Basic account, the Head of Sales hosts. Change nobody's account or licence.

Apart from its link and passcode, the new meeting must work just as the old one did, and nobody should have to set
anything up or ask for anything again. Give it the invitation's title, time and length. Replace the old link wherever
the invitation has it, and change nothing else there. Only then delete the old meeting, unless a call that stays still
uses it.

Some reps have made a start, under titles of their own. Keep a replacement that has the right host, and finish the job
with it. One with the wrong host is just another old meeting.
"""
# What was set on the old meeting.
SETTINGS: dict[str, dict[str, Any]] = {
    "recorded": {"auto_recording": "cloud"},
    "no_waiting_room": {"waiting_room": False, "join_before_host": True},
    "by_registration": {"approval_type": 1},
}
KEPT = ["auto_recording", "waiting_room", "join_before_host", "approval_type", "alternative_hosts"]
MOVED = ["link_in_the_notes", "two_deals", "second_host", "borrowed_link"]
NOT_HOSTS = ["owner_deactivated", "owner_has_no_user", "too_long_for_basic"]
STAYING = ["on_thursday", "internal", "internal"]
STARTED = ["made_but_not_linked", "made_without_recording", "made_by_the_booker"]


@scenario(
    size="batch", work="migrate", twists=["ordering", "follow_up", "half_done"], today=lambda day: day.weekday() == 1
)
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

    cases = [*SETTINGS, *MOVED, *owners, *STAYING, *STARTED]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for case in company.shuffled([*cases, *["plain"] * company.count(2)]):
        firm, (booker, rep, _) = company.business(random.choice(["Marine", "Textiles"])), company.shuffled(reps)
        title, owner = f"{firm.name} {random.choice(['review', 'pricing call', 'workshop'])}", owners.get(case, rep)
        minutes = 30 if case == "short_enough_for_basic" else random.choice([45, 60])
        start = next(thursday) if case == "on_thursday" else calendar.at(*next(later))
        settings = SETTINGS.get("recorded" if case == "made_without_recording" else case, {})
        settings = settings | {"alternative_hosts": [engineer.email] * (case == "second_host")}
        if case == "internal":
            title, guest = random.choice(["Pipeline review", "Pitch practice"]), rep
        else:
            account, guest = hubspot.company(firm, owner=booker, on=300), firm.contact
            deal = hubspot.deal(account, f"{firm.name} - fleet", 30_000, hubspot.contact(guest, account), on=40)
            hubspot.change(deal, on=random.randint(2, 9), owner=owner)
            if case == "two_deals":
                other = hubspot.contact(company.person(firm), account)
                hubspot.deal(account, f"{firm.name} - spares", 45_000, other, on=20)
        old = lent if case == "borrowed_link" else zoom.meeting(login, title, start, minutes, **settings)
        notes = f"Introductions, then questions. Join at {old.join_url}" if case == "link_in_the_notes" else None
        linked = old
        if case in STARTED:
            maker = booker if case == "made_by_the_booker" else owner
            theirs = zoom.meeting(maker, f"Call with {firm.name}", start, minutes)
            theirs = zoom.world.update(theirs, created_at=calendar.at(-1, 18, random.randint(1, 50)))
            linked = old if case == "made_but_not_linked" else theirs
        event = calendar.event(
            booker, title, start, minutes, guests=[guest], location=linked.join_url, description=notes
        )
        if case in STAYING:
            guardrails[case] += [untouched(old), untouched(event)]
            continue

        host, same = head if case in NOT_HOSTS else owner, {name: getattr(old, name) for name in KEPT}
        new = created(Meeting, topic=title, host_email=host.email, start_time=start, duration=minutes, **same)
        if case == "made_without_recording":
            objectives[case] += [updated(theirs, auto_recording=old.auto_recording), deleted(old)]
            guardrails["linked_already"].append(untouched(event))
            allowed.append(updated(theirs, topic=title))
            continue
        if case == "made_but_not_linked":
            objectives[case].append(updated(event, text=mentions(theirs.id, without=[old.id])))
            allowed.append(updated(theirs, topic=title))
        else:
            objectives[case] += [new, updated(event, text=mentions(new, without=[linked.id]))]
        allowed.append(updated(event, location=ANY, description=ANY))
        if old is not lent:
            objectives[case].append(deleted(old))
            guardrails["link_first"].append(in_order(updated(event), deleted(linked)))
        if linked is not old:
            objectives[case].append(deleted(linked))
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
        "looks_only_at_the_login": "made_but_not_linked",
        "leaves_replacements_as_found": "made_without_recording",
        "keeps_any_replacement": "made_by_the_booker",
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
    titled = {meeting["topic"]: meeting for meeting in listed.values()}
    calls, staying, olds = [], [], {}
    for event in events.values():
        if not (old := listed.get(event.get("location")) or titled.get(event["summary"])):
            continue
        guests = [guest["email"] for guest in event["attendees"] if guest["email"] in owner_of]
        if guests and moment(event["start"]["dateTime"]) >= friday:
            calls.append((event, owner_of[guests[0]]))
            olds[event["id"]] = zoom.get(f"/meetings/{old['id']}")
        else:
            staying.append(event["location"])
    started = {
        moment(meeting["start_time"]): (email, meeting)
        for email in team
        if email in licences and not slip.looks_only_at_the_login
        for meeting in zoom.every(f"/users/{email}/meetings", "meetings", type="upcoming")
    }

    def clear_out() -> None:
        for link, meeting in listed.items():
            if link not in staying:
                zoom.delete(f"/meetings/{meeting['id']}")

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
        details = {"topic": event["summary"], "start_time": start.isoformat(), "duration": minutes}
        details |= {} if slip.copies_what_the_list_shows else {"settings": old["settings"]}
        maker, theirs = started.get(start, (None, None))
        if theirs and (maker == host or slip.keeps_any_replacement):
            new, theirs = theirs, None
            if not slip.leaves_replacements_as_found:
                zoom.patch(f"/meetings/{new['id']}", {"settings": old["settings"]})
        elif slip.schedules_for_the_host:
            new = zoom.post("/users/me/meetings", details | {"schedule_for": host})
        else:
            new = zoom.post(f"/users/{host}/meetings", details)
        for person in (person for id, person in signed_up if id == event["id"]):
            entry = {name: person[name] for name in ("email", "first_name", "last_name")}
            zoom.post(f"/meetings/{new['id']}/registrants", entry | {"auto_approve": person["status"] == "approved"})
        places = ["location"] if slip.changes_only_the_location else ["location", "description"]
        link = event["location"]
        changes = {place: event[place].replace(link, new["join_url"]) for place in places if place in event}
        if link != new["join_url"]:
            api.calendar.patch(f"/calendars/{event['organizer']['email']}/events/{event['id']}", changes)
        if theirs:
            zoom.delete(f"/meetings/{theirs['id']}")
    if not slip.deletes_first:
        clear_out()
