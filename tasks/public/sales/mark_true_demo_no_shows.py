"""Reps mark no-shows from memory. Zoom knows better, though not always in the first report that it hands over."""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.calendly.records import Invitee, NoShow
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack
from simulators.zoom.records import Meeting
from simulators.zoom.seed import Zoom

RULES = """
How we count demos. Zoom's records decide, whatever a rep has marked. Calls drop and links fail, so go by all that
happened on Zoom during the booked half hour. Only people count, on their side or ours. Cancelled bookings are ignored.

• Attended: someone who works for the prospect's company was in with one of us for {minutes} minutes or more in all.
• Missed by us: nobody of ours joined, or the prospect came and we never let them in.
• No-show: anything else. These, and only these, carry the no-show mark in Calendly.

On the HubSpot contact who booked, set Demo outcome, and then Lead status: CONNECTED if attended, and otherwise OPEN, so
that we rebook. But a no-show goes to BAD_TIMING (nurture) if that person was also a no-show, by the same test, at a
demo in the 90 days before. Leave those older bookings as they are. The follow-up mails go out by themselves.
"""
OUTCOMES = {
    "Attended": ["colleague_came", "dialled_in", "rejoined", "restarted", "other_link", "stand_in"],
    "Missed by us": ["no_host", "only_our_bot", "left_waiting"],
    "No-show": ["absent", "marked_already", "only_their_bot", "only_an_adviser", "looked_in"],
}
# Each failed to come, and had booked before: how many days ago, and the status that follows.
REPEATS = {
    "second_time": (45, "BAD_TIMING"),
    "second_under_an_old_address": (60, "BAD_TIMING"),
    "first_was_marked_wrongly": (52, "OPEN"),
    "first_was_long_ago": (115, "OPEN"),
}


@scenario(
    size="batch",
    work="reconcile",
    twists=["evidence", "half_done", "paging"],
    today=lambda day: day.weekday() == 0,
    bare=[Calendly],
)
def mark_true_demo_no_shows(
    company: Company, calendly: Calendly, zoom: Zoom, hubspot: HubSpot, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random, head, minutes = company.random, company.colleague("Head of Sales"), company.random.choice([10, 12, 15])
    hosts = [company.hire("Demo Specialist", "Sales", manager=head) for _ in range(3)]
    demo = calendly.event_type("Platform demo", *hosts)
    rules = slack.post(slack.channel("demos", *hosts), head, RULES.format(minutes=minutes), on=130, pinned=True)
    hubspot.property(Contact, "demo_outcome", *OUTCOMES)
    slots = iter(company.shuffled(product([*range(3, 8), *range(10, 15)], [10, 11, 13, 14, 15])))

    def book(person: Person, host: Person, at: datetime, **fields: Any) -> tuple[Invitee, Meeting]:
        meeting = zoom.meeting(host, f"Platform demo: {person.name}", at)
        return calendly.booking(demo, person, at, host=host, join_url=meeting.join_url, **fields), meeting

    def reopened(meeting: Meeting, at: datetime, *present: Person) -> None:
        """The host opened the room again at the end, and was alone in it."""
        zoom.held(meeting, *present, minutes=23)
        zoom.held(meeting, at=at + timedelta(minutes=24), minutes=5)

    cases = [(case, outcome) for outcome, names in OUTCOMES.items() for case in names]
    cases += [(case, "No-show") for case in REPEATS] + [("came", "Attended")] * company.count(4)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), {}
    for case, outcome in company.shuffled(cases):
        firm, host, (days, hour) = company.business("Logistics"), random.choice(hosts), next(slots)
        person, colleague, at = firm.contact, company.person(firm), calendar.at(-days, hour)
        account, adviser = hubspot.company(firm, on=140), company.business("Advisory").contact
        old = person.but(email=company.person(first=person.first, last=person.last).email)
        fields: dict[str, Any] = {"hs_additional_emails": old.email} if "old_address" in case else {}
        contact = hubspot.contact(person, account, hs_lead_status="IN_PROGRESS", on=135, **fields)
        booking, meeting = book(person, host, at, guests=[adviser] * (case == "only_an_adviser"))
        match case:
            case "came" | "colleague_came" | "only_an_adviser":
                zoom.held(meeting, {"came": person, "colleague_came": colleague}.get(case, adviser))
            case "dialled_in":
                hubspot.contact(colleague, account, phone=firm.phone, mobilephone=colleague.phone, on=130)
                zoom.held(meeting, colleague.phone)
            case "rejoined" | "looked_in":
                call = zoom.held(meeting)
                for joins in (1, 12) if case == "rejoined" else (1,):
                    zoom.attendance(call, person, joins, joins + minutes - 4)
            case "restarted":
                reopened(meeting, at, person)
            case "other_link":
                zoom.held(meeting, minutes=6)
                zoom.call(host, f"{host.name}'s Zoom Meeting", at + timedelta(minutes=7), person, minutes=23)
            case "stand_in":
                zoom.held(meeting, person, company.colleague("Account Executive"), with_host=False)
            case "no_host":
                zoom.held(meeting, person, minutes=18, with_host=False)
            case "only_our_bot":
                zoom.held(meeting, person, host.but(last="(AI Notetaker)"), minutes=18, with_host=False)
            case "left_waiting":
                zoom.attendance(zoom.held(meeting, minutes=20), person, 1, 18, status="in_waiting_room")
            case "only_their_bot":
                zoom.held(meeting, person.but(last="(AI Notetaker)"), minutes=20)
            case _:
                zoom.held(meeting, minutes=random.randint(12, 20))

        status = "CONNECTED" if outcome == "Attended" else "OPEN"
        if case in REPEATS:
            before, status = calendar.at(-REPEATS[case][0], hour), REPEATS[case][1]
            first, room = book(old if "old_address" in case else person, host, before)
            if case == "first_was_marked_wrongly":
                reopened(room, before, colleague)
            else:
                zoom.held(room, minutes=15)
            if "old_address" not in case:
                calendly.no_show(first)
        right = {"demo_outcome": outcome, "hs_lead_status": status}
        if case == "marked_already":
            guardrails[case] = [untouched(calendly.no_show(booking)), untouched(contact)]
            hubspot.change(contact, on=days - 1, **right)
            continue
        if case in ("dialled_in", "left_waiting"):
            objectives[case].append(deleted(calendly.no_show(booking)))
            hubspot.change(contact, on=days - 1, demo_outcome="No-show")
        if outcome == "No-show":
            objectives[case].append(created(NoShow, invitee_id=booking))
        objectives[case].append(updated(contact, **right))

    postponed, (days, hour) = company.business("Logistics").contact, next(slots)
    moved, _ = book(postponed, hosts[0], calendar.at(-days, hour))
    calendly.reschedule(moved, calendar.at(3, hour), on=days + 1)
    guardrails["rescheduled"] = [untouched(hubspot.contact(postponed, hs_lead_status="IN_PROGRESS", on=30))]
    return Brief(
        requester=head,
        request="The no-show numbers look wrong, and prospects are getting the wrong follow-up. Can you put Calendly "
        "and HubSpot right for every platform demo of the last two weeks? My rules are pinned in #demos.",
        clues=[rules],
        objectives=dict(objectives),
        guardrails=guardrails,
    )


@mark_true_demo_no_shows.solution(
    traps={
        "reads_the_last_session": "restarted",
        "follows_only_the_link": "other_link",
        "counts_the_waiting_room": "left_waiting",
        "counts_the_bots": "only_our_bot",
        "knows_one_address": "second_under_an_old_address",
        "trusts_old_marks": "first_was_marked_wrongly",
    },
    variants=["saves_one_by_one"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendly, zoom, hubspot, moment = api["calendly"], api["zoom"], api.hubspot, datetime.fromisoformat
    enough = 60 * int(find(r"(\d+) minutes or more", api.slack.history("demos")[0].text))
    organization, since = calendly.get("/users/me")["resource"]["current_organization"], api.today - timedelta(days=14)
    events = calendly.every("/scheduled_events", "collection", organization=organization, status="active")
    events = [event for event in events if event["start_time"] < str(api.today)]
    held = [
        session
        for host in dict.fromkeys(event["event_memberships"][0]["user_email"] for event in events)
        for session in zoom.every(
            f"/report/users/{host}/meetings", "meetings", to=str(api.today), **{"from": str(since)}
        )
    ]
    wanted = "email,hs_additional_emails,mobilephone,associatedcompanyid"
    contacts = [row["properties"] for row in hubspot.objects("contacts", wanted)]
    known = {contact["email"]: contact for contact in contacts}
    known |= {contact["hs_additional_emails"]: contact for contact in contacts}

    def sessions(event: Any) -> list[str]:
        number, start, end = find(r"/j/(\d+)", event["location"]["join_url"]), event["start_time"], event["end_time"]
        if slip.reads_the_last_session:
            return [number]
        if start < str(since):
            return [one["uuid"] for one in zoom.get(f"/past_meetings/{number}/instances")["meetings"]]
        during = [one for one in held if moment(start) <= moment(one["start_time"]) < moment(end)]
        return [one["uuid"] for one in during if str(one["id"]) == number or not slip.follows_only_the_link]

    def outcome_of(event: Any, contact: Any) -> str:
        stays = [
            stay
            for session in sessions(event)
            for stay in zoom.get(f"/past_meetings/{session}/participants")["participants"]
            if "Notetaker" not in stay["name"] or slip.counts_the_bots
        ]
        phones = [
            one["mobilephone"] for one in contacts if one["associatedcompanyid"] == contact["associatedcompanyid"]
        ]
        domain, ours = (re.sub(".*@", "@", address) for address in (contact["email"], api.me))
        theirs = [stay for stay in stays if stay["user_email"].endswith(domain) or stay["name"] in phones]
        let_in = [stay for stay in theirs if stay["status"] != "in_waiting_room" or slip.counts_the_waiting_room]
        if not any(stay["user_email"].endswith(ours) for stay in stays) or (theirs and not let_in):
            return "Missed by us"
        return "Attended" if sum(stay["duration"] for stay in let_in) >= enough else "No-show"

    missed, changes = dict[str, datetime](), []
    for event in sorted(events, key=lambda event: event["start_time"]):
        (invitee,), start = calendly.get(f"{event['uri']}/invitees")["collection"], moment(event["start_time"])
        contact, mark = known[invitee["email"]], invitee["no_show"]
        outcome, person = outcome_of(event, contact), (invitee if slip.knows_one_address else contact)["email"]
        if event["start_time"] < str(since):
            if outcome == "No-show" or (mark and slip.trusts_old_marks):
                missed[person] = start
            continue
        if outcome == "No-show" and not mark:
            calendly.post("/invitee_no_shows", {"invitee": invitee["uri"]})
        if outcome != "No-show" and mark:
            calendly.delete(mark["uri"])
        is_second = outcome == "No-show" and person in missed and (start - missed[person]).days <= 90
        status = "CONNECTED" if outcome == "Attended" else "BAD_TIMING" if is_second else "OPEN"
        changes.append(
            {"id": contact["hs_object_id"], "properties": {"demo_outcome": outcome, "hs_lead_status": status}}
        )
    if slip.saves_one_by_one:
        for change in changes:
            hubspot.patch(f"/crm/v3/objects/contacts/{change['id']}", {"properties": change["properties"]})
    else:
        hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": changes})
