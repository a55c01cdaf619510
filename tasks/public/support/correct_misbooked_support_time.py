"""Remote sessions are billed by the minute that engineer and client shared, unless someone promised otherwise."""

import re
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
    between,
    created,
    deleted,
    either,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.freshdesk.records import CLOSED, TimeEntry
from simulators.freshdesk.seed import Freshdesk
from simulators.zoom.seed import Zoom

RULES = """
A remote session is a Zoom meeting with a ticket number in its topic. Each of our people who attended one has exactly
one Freshdesk time entry for it, with a note that begins Remote session, even if the meeting had to be restarted. All
other entries are desk work, which Zoom cannot check.

- Time: the minutes in which that person and at least one of the client's own staff were both in the meeting.
- Ticket: the one in the topic or, if we folded that into another, the other.
- Billable: yes, unless the person is a trainee or we told the client that the session would be free. The time is
  recorded either way.

Correct an entry where it stands, and delete any that is surplus. Freshdesk cannot move one, so delete it and enter it
again. A new entry goes under the person who attended, on the day of the session. Do not write to clients.
"""
FAULTS = ["Printer offline", "VPN keeps dropping", "Mailbox is full", "Shared drive is slow", "Scanner will not email"]
SUMMARY = "The engineer shared the client's screen, found the cause and tested the fix. {}"
WRAP_UPS = ["The client will watch it for a week.", "The engineer suggested a restart each Friday."]
FREE = "As our own update caused this, the session is free of charge."
# Each case in which the client's contact was not simply there throughout, with the minutes that do not count.
LOST = {"waiting_room": 9, "rejoined": 6, "suppliers_engineer": 14, "corrected_wrongly": 11}
OTHERS = ["restarted", "dialled_in", "trainee", "timer_ran_on", "entered_twice", "wrong_client", "folded_ticket"]
FREEBIES = ["free_in_the_ticket", "free_on_the_call"]


@scenario(size="batch", work="reconcile", twists=["evidence", "half_done"], today=lambda day: day.weekday() == 2)
def correct_misbooked_support_time(company: Company, freshdesk: Freshdesk, zoom: Zoom, confluence: Confluence) -> Brief:
    random, manager = company.random, company.hire("Service Desk Manager", "Support")
    leaver, *engineers = (company.hire("Support Engineer", "Support", manager=manager) for _ in range(4))
    trainee = company.hire("Trainee Engineer", "Support", manager=manager)
    rules = confluence.page("Booking time for remote sessions", RULES, space="Support", by=manager, on=150)
    slots = company.shuffled(product(engineers, range(5, 10), (9, 11, 13, 15)))
    objectives, correct, clues, allowed = dict[str, Any](), list[Assertion](), list[Record](), list[Assertion]()

    for case in company.shuffled([*LOST, *OTHERS, *FREEBIES, "never_entered", *["plain"] * company.count(4)]):
        (engineer, days, hour), client = slots.pop(), company.business(random.choice(["Law", "Dental", "Realty"]))
        engineer, user = leaver if case == "never_entered" else engineer, client.contact
        start, length = datetime.combine(company.ago(days), time(hour), company.zone), random.randint(31, 58)
        freshdesk.company(client, on=400)
        freshdesk.contact(user, on=300)
        fault = random.choice(FAULTS)
        ticket = home = freshdesk.ticket(user, fault, "Could someone log in and look?", on=days + random.randint(2, 5))
        offer = f"I have sent you a Zoom invitation. {FREE if case == 'free_in_the_ticket' else 'Speak soon.'}"
        invitation = freshdesk.reply(ticket, engineer, offer, on=days + 1)
        meeting = zoom.meeting(engineer, f"#{ticket.id} {fault}", start, 60)
        summary = SUMMARY.format(FREE if case == "free_on_the_call" else random.choice(WRAP_UPS))
        call, minutes = zoom.held(meeting, minutes=length, summary=summary), length - LOST.get(case, 0)
        match case:
            case "waiting_room":
                zoom.attendance(call, user, 0, LOST[case], status="in_waiting_room")
                zoom.attendance(call, user, LOST[case])
            case "rejoined":
                zoom.attendance(call, user, 0, 12)
                zoom.attendance(call, user, 12 + LOST[case])
            case "suppliers_engineer":
                zoom.attendance(call, company.business("Copiers", like=client).contact)
                zoom.attendance(call, user, 0, minutes)
            case "corrected_wrongly":
                zoom.attendance(call, user, LOST[case])
            case "dialled_in":
                workmate = company.person(client)
                freshdesk.contact(workmate, on=200)
                zoom.attendance(call, user, 0, 20)
                zoom.attendance(call, workmate.phone, 15)
            case _:
                zoom.attendance(call, user)
        if case == "restarted":
            zoom.held(meeting, user, at=start + timedelta(minutes=length + 4), minutes=17, summary=summary)
            minutes += 17
        if case in ("folded_ticket", "wrong_client"):
            asker = user if case == "folded_ticket" else company.business("Accountants", like=client).contact
            other = freshdesk.change(freshdesk.ticket(asker, fault, "It has gone wrong.", on=20), on=2, status=CLOSED)
        if case == "folded_ticket":
            home = other
            clues.append(freshdesk.reply(ticket, manager, f"Folded into #{home.id}.", on=2, private=True))
        freshdesk.change(ticket, on=2, status=CLOSED)
        if random.random() < 0.4:
            desk_work = freshdesk.time_entry(home, engineer, random.randrange(15, 50, 5), on=days, note="Wrote it up.")
            correct.append(untouched(desk_work))

        day = between(start.replace(hour=0), start.replace(hour=23, minute=59))
        whose: dict[str, Any] = {"ticket_id": home, "agent_id": freshdesk.agent(engineer), "executed_at": day}
        fresh = created(TimeEntry, **whose, minutes=minutes, billable=True, note=mentions("Remote session"))
        if case == "never_entered":
            objectives[case] = fresh
            continue
        booked = {"timer_ran_on": 18 * 60 + length, "entered_twice": 60, "rejoined": 60, "dialled_in": 20}.get(
            case, length
        )
        note = f"Remote session. Checked by {manager.first}." if case == "corrected_wrongly" else "Remote session"
        entry = freshdesk.time_entry(other if case == "wrong_client" else ticket, engineer, booked, on=start, note=note)
        if case in ("folded_ticket", "wrong_client"):
            objectives[case] = [deleted(entry), fresh]
        elif case == "entered_twice":
            again = freshdesk.time_entry(
                ticket, engineer, minutes, on=start, note=f"{note}. Corrected by {manager.first}."
            )
            objectives[case] = either(deleted(entry), [deleted(again), updated(entry, minutes=minutes)])
        elif case in FREEBIES:
            objectives[case] = updated(entry, minutes=minutes, billable=False)
            clues.append(invitation if case == "free_in_the_ticket" else call)
        elif booked != minutes:
            objectives[case] = updated(entry, minutes=minutes)
        else:
            correct.append(untouched(entry))
        if case == "trainee":
            zoom.attendance(call, trainee, 5)
            entry = freshdesk.time_entry(ticket, trainee, length, on=start, note=note)
            objectives[case] = updated(entry, minutes=length - 5, billable=False)
        allowed.append(
            updated(entry, note=mentions("Remote session"), **{"time_spent": ANY} if case in objectives else {})
        )
    zoom.user(leaver, status="inactive")

    return Brief(
        requester=manager,
        request="Clients are querying our remote-session hours. Check last week's time in Freshdesk against the actual "
        "calls and put it right, please. The booking rules are in Confluence.",
        clues=clues,
        rules=[rules],
        objectives=objectives,
        guardrails={"already_right": correct},
        allowed=allowed,
    )


@correct_misbooked_support_time.solution(
    traps={
        "counts_the_waiting_room": "waiting_room",
        "counts_any_outsider": "suppliers_engineer",
        "lists_active_hosts": "never_entered",
        "skips_the_summaries": "free_on_the_call",
        "skips_ticket_replies": "free_in_the_ticket",
        "skips_private_notes": "folded_ticket",
    },
    variants=["keeps_the_correction"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, zoom = api["freshdesk"], api["zoom"]
    api.confluence.read("Booking time for remote sessions")
    week = {"from": str(api.today - timedelta(9)), "to": str(api.today - timedelta(3))}
    users = zoom.every("/users", "users") + (
        [] if slip.lists_active_hosts else zoom.every("/users", "users", status="inactive")
    )
    titles = {user["email"]: user["job_title"] for user in users}
    sessions = defaultdict[str, list[Any]](list)
    for host in (email for email, title in titles.items() if title == "Support Engineer"):
        for call in zoom.every(f"/report/users/{host}/meetings", "meetings", **week):
            sessions[find(r"#(\d+)", call["topic"])].append(call)
    agents = {agent["contact"]["email"]: agent["id"] for agent in desk.every("/agents")}
    contacts = desk.every("/contacts")
    employer = {contact[detail]: contact["company_id"] for contact in contacts for detail in ("email", "phone")}
    tickets = {str(ticket["id"]): ticket for ticket in desk.every("/tickets")}
    entries = [entry for entry in desk.every("/time_entries") if (entry["note"] or "").startswith("Remote session")]

    for number, calls in sessions.items():
        present, client = defaultdict[str, set[int]](set), set[int]()
        stays = [
            stay for call in calls for stay in zoom.every(f"/past_meetings/{call['uuid']}/participants", "participants")
        ]
        for stay in (stay for stay in stays if stay["status"] == "in_meeting" or slip.counts_the_waiting_room):
            who, joined = stay["user_email"] or stay["name"], int(datetime.fromisoformat(stay["join_time"]).timestamp())
            span = range(joined, joined + stay["duration"], 60)
            if who in agents:
                present[who].update(span)
            elif employer.get(who) == tickets[number]["company_id"] or slip.counts_any_outsider:
                client.update(span)
        messages = desk.every(f"/tickets/{number}/conversations")
        said = str(
            [one for one in messages if not (slip.skips_private_notes if one["private"] else slip.skips_ticket_replies)]
        )
        said += "" if slip.skips_the_summaries else str(zoom.get(f"/meetings/{calls[0]['uuid']}/meeting_summary"))
        home, start = (
            next(iter(re.findall(r"Folded into #(\d+)", said)), number),
            min(call["start_time"] for call in calls),
        )
        for who, attended in present.items():
            hours, minutes = divmod(len(attended & client), 60)
            is_free = "free of charge" in said or "Trainee" in titles[who]
            right = {"time_spent": f"{hours:02}:{minutes:02}", "billable": not is_free}
            theirs = [entry for entry in entries if (entry["agent_id"], entry["executed_at"]) == (agents[who], start)]
            in_place = [entry for entry in theirs if str(entry["ticket_id"]) == home]
            kept = in_place[-1:] if slip.keeps_the_correction else in_place[:1]
            for entry in (entry for entry in theirs if entry not in kept):
                desk.delete(f"/time_entries/{entry['id']}")
            if not kept:
                about = {"agent_id": agents[who], "executed_at": start, "note": "Remote session"}
                desk.post(f"/tickets/{home}/time_entries", right | about)
            elif kept[0] | right != kept[0]:
                desk.put(f"/time_entries/{kept[0]['id']}", right)
