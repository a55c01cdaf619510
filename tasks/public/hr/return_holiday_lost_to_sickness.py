"""Cabin crew fell ill on holiday and want the days back. Some lack the paper, and some only seem not to have rung."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from itertools import cycle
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
    in_total,
    mentions,
    never,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.records import TimeOffNote, TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.gmail.records import Message
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.records import Message as SlackMessage
from simulators.zoho_desk.records import Comment, Thread
from simulators.zoho_desk.seed import ZohoDesk

POLICY = """
Sickness during holiday

Settle each claim in the Crew Leave queue of Zoho Desk, and close it with its Outcome and its Days returned. Take the \
first of these that fits.

No certificate (0 days). Their BambooHR file holds no doctor's certificate that they themselves were unfit at the time.

Not reported in time (0 days). Crew Control had not heard of the illness by the end of the day after the first \
certified day. Word from anyone will do. Crew Control keeps everything in Zoho Desk, though not always on a new ticket \
or on the day that it hears.

No holiday lost (0 days). No certified day is charged to approved holiday. Rest days within a holiday are not charged.

Days returned. Every certified day that is charged to approved holiday comes back.

To return days, cancel the booking and enter approved ones in its place: Sick for those days and Vacation for the \
rest, each day with the hours that it had. Give the claim's ticket number in a note on each Sick booking.

Then write to each manager with the full names of those of their own crew who got days back, and of no one else. \
Managers must never learn what an illness was, and they can read the notes on bookings.
"""
CLAIM = "I had {illness} from {first} to {last}, while on holiday. You have my certificate. May I have the days back?"
CERTIFICATE = "{issuer}. I examined {patient}, who has {illness} and is unfit from {first} to {last} inclusive."
REMARKS = ["Noted. No cover is needed.", "Passed to the duty planner.", "No change to next month's roster."]
ILLNESSES = ["shingles", "gastroenteritis", "tonsillitis", "bronchitis", "sinusitis", "chickenpox"]
RETURNED = "Days returned"
REFUSED = {
    "No certificate": ["never_supplied", "also_never_supplied", "from_a_pharmacist", "for_their_child"],
    "Not reported in time": ["reported_late", "never_reported", "wrote_about_a_locker"],
    "No holiday lost": ["only_rest_days", "holiday_called_off"],
}
UPHELD = [
    "shorter_certificate",
    "two_certificates",
    "outlasted_the_holiday",
    "logged_late",
    "old_ticket",
    "by_a_friend",
]
# Days are counted from the first of a holiday, whose fourth and fifth are rest days.
CHARGED = (0, 1, 2, 5, 6, 7, 8)
ILL = {"only_rest_days": (3, 4), "outlasted_the_holiday": (6, 11)}


def plant_report(company: Company, desk: ZohoDesk, case: str, person: Person, fell_ill: date) -> list[Record]:
    """Whatever Crew Control heard from or about someone. Gives the record of a timely word that is hard to find."""
    random, controller = company.random, company.colleague("Crew Controller")
    queue: dict[str, Any] = {"department": desk.department("Crew Control"), "assignee": controller}

    def at(days: int) -> datetime:
        return datetime.combine(fell_ill + timedelta(days=days), time(random.randint(9, 13)), company.zone)

    clues: list[Record] = []
    if case in ("old_ticket", "never_reported", "reported_late"):
        ticket = desk.ticket(person, "Roster query", "When is next month's roster out?", on=at(-15), **queue)
        desk.reply(ticket, controller, "By the end of the week.")
        if case == "old_ticket":
            clues.append(desk.reply(ticket, person, "Got it. Also, I am off sick today.", on=at(1)))
        else:
            desk.reply(ticket, person, "Got it, and it suits me well.", on=at(1))
        desk.change(ticket, by=controller, status="Closed")
    if case in ("old_ticket", "never_reported"):
        return clues
    caller, subject, text = person, "Sickness", "Rang to report sick."
    if case == "wrote_about_a_locker":
        subject, text = "Call from crew", "Rang to say that the locker key is lost."
    elif case == "by_a_friend":
        caller, subject, text = company.person(), "Call for crew", f"Rang to say that {person.name} is sick."
    delay = 3 if case in ("reported_late", "logged_late") else random.randint(0, 1)
    ticket = desk.ticket(caller, subject, text, channel="Phone", on=at(delay), **queue)
    if case == "logged_late":
        clues.append(desk.comment(ticket, controller, f"Written up from my pad. The call came on {fell_ill}."))
    else:
        desk.comment(ticket, controller, random.choice(REMARKS))
    desk.change(ticket, by=controller, status="Closed")
    return clues


@scenario(size="batch", work="undo", twists=["absence", "privacy"])
def return_holiday_lost_to_sickness(company: Company, desk: ZohoDesk, bamboo: BambooHR, drive: GoogleDrive) -> Brief:
    random, partner = company.random, company.colleague("People Partner")
    policy = drive.doc("Crew sickness policy", POLICY, owner=company.colleague("Head of People"), on=260)
    managers = [company.hire("Cabin Crew Manager", "Inflight") for _ in range(2)]
    queue = desk.department("Crew Leave", partner, company.me)
    desk.department("Crew Control", company.colleague("Crew Controller"), company.me)
    desk.field("Outcome", *REFUSED, RETURNED)
    desk.field("Days returned", type="Number")
    outcomes = {case: outcome for outcome, cases in REFUSED.items() for case in cases}
    outcomes |= dict.fromkeys(
        company.shuffled([*UPHELD, *(f"plain_{n}" for n in range(3 + company.count(2)))]), RETURNED
    )
    bosses = dict(zip(outcomes, cycle(managers)))
    crew = {case: company.hire("Cabin Crew", "Inflight", manager=bosses[case]) for case in company.shuffled(outcomes)}
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    clues, allowed, stands = list[Record](), [created(TimeOffNote).many()], []

    for case, person in crew.items():
        begins, illness = company.ago(random.randint(26, 42)), random.choice(ILLNESSES)
        day = [begins + timedelta(days=n) for n in range(12)]
        hours = {day[n]: random.choice([6, 8, 10]) for n in CHARGED}
        status: Any = "canceled" if case == "holiday_called_off" else "approved"
        holiday = bamboo.leave(person, day[0], day[8], dates=hours, status=status)
        first, last = ILL.get(case, (random.randint(1, 2), 7))
        spells = {
            "shorter_certificate": [(first, 5)],
            "two_certificates": [(first, 5), (6, last)],
            "never_supplied": [],
            "also_never_supplied": [],
        }
        certified = spells.get(case, [(first, last)])
        for start, end in certified:
            signer = company.person()
            issuer = f"{signer.name}, dispensing pharmacist" if case == "from_a_pharmacist" else f"Dr {signer.name}"
            patient = f"Milo {person.last}, aged 6" if case == "for_their_child" else person.name
            text = CERTIFICATE.format(issuer=issuer, patient=patient, illness=illness, first=day[start], last=day[end])
            bamboo.file(person, f"Certificate {day[start]}.pdf", text, category="Medical", on=day[end])
        clues += plant_report(company, desk, case, person, day[first])
        text = CLAIM.format(illness=illness, first=day[first], last=day[last])
        claim = desk.ticket(person, f"Holiday lost to {illness}", text, department=queue, on=random.randint(2, 12))

        is_upheld, name = outcomes[case] == RETURNED, "ordinary" if case.startswith("plain") else case
        sick = [one for one in hours if is_upheld and day[first] <= one <= day[certified[-1][1]]]
        fields = {"cf_outcome": outcomes[case], "cf_days_returned": len(sick)}
        objectives[name].append(updated(claim, status="Closed", cf=fields))
        allowed.append(updated(claim, resolution=ANY, assignee_id=ANY))
        allowed.append(told(person, via=[Thread, Comment, Message, SlackMessage]).many())
        if not is_upheld:
            stands.append(untouched(holiday))
            continue
        objectives[name].append(deleted(holiday))
        for kind, notes in (("Sick", mentions(claim.ticket_number)), ("Vacation", ANY)):
            taken = {str(one): amount for one, amount in hours.items() if (one in sick) == (kind == "Sick")}
            totals = {"dates": in_total(taken), "amount": in_total(sum(taken.values()))}
            terms = {"employee_id": bamboo.employee(person), "type": kind, "status": "approved", "notes": notes}
            objectives[name].append(created(TimeOffRequest, **terms, **totals))

    for manager in managers:
        own = [crew[case].name for case in crew if bosses[case] == manager and outcomes[case] == RETURNED]
        others = [person.name for person in crew.values() if person.name not in own]
        objectives["managers"].append(told(manager, *own, without=others))
    in_notes = [never(created(TimeOffNote, text=mentions(illness))) for illness in ILLNESSES]
    return Brief(
        requester=partner,
        request="We have a queue of cabin crew asking for holiday back because they were ill during it. Could you "
        "settle them all? The sickness policy is in Drive.",
        clues=clues,
        rules=[policy],
        objectives=objectives,
        guardrails={"refused_holidays": stands, "diagnoses": [*in_notes, withheld(*ILLNESSES, from_=managers)]},
        allowed=allowed,
    )


def was_reported(api: Api, person: Any, log: list[Any], first: str, slip: Slips) -> bool:
    deadline = str(date.fromisoformat(first) + timedelta(days=1))
    own = [one for one in log if one["email"] == person["workEmail"]]
    own += [] if slip.needs_their_own_word else [one for one in log if person["displayName"] in one["description"]]
    if any(
        one["createdTime"][:10] <= deadline and ("sick" in one["description"] or slip.any_call_will_do) for one in own
    ):
        return True
    days = []
    for ticket in own:
        for entry in api["zoho_desk"].every(f"/tickets/{ticket['id']}/conversations", "data"):
            if "off sick" in entry.get("summary", "") and not slip.skips_old_tickets:
                days.append(entry["createdTime"][:10])
            days += [] if slip.skips_comments else re.findall(r"call came on ([\d-]+)", entry.get("content", ""))
    return any(day <= deadline for day in days)


@return_holiday_lost_to_sickness.solution(
    traps={
        "needs_their_own_word": "by_a_friend",
        "any_call_will_do": "wrote_about_a_locker",
        "skips_old_tickets": "old_ticket",
        "skips_comments": "logged_late",
        "any_patient_will_do": "for_their_child",
        "believes_the_claim": "shorter_certificate",
        "quotes_the_subject": "diagnoses",
    },
    variants=["books_each_side_apart"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, hr = api["zoho_desk"], api.bamboohr
    api.drive.read(api.drive.named("sickness policy"))
    queues = {one["name"]: one["id"] for one in desk.every("/departments", "data")}
    claims, log = (
        desk.every("/tickets/search", "data", departmentId=queues[name]) for name in ("Crew Leave", "Crew Control")
    )
    report = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "supervisorEmail"]})
    staff = {one["workEmail"]: one for one in report["employees"]}
    types = {one["name"]: one["id"] for one in hr.get("/meta/time_off/types")["timeOffTypes"]}
    recent = {"start": str(api.today - timedelta(days=60)), "end": str(api.today)}
    holidays = hr.get("/time_off/requests", status="approved", type=types["Vacation"], **recent)

    def book(holiday: Any, kind: str, days: list[str], **more: Any) -> None:
        dates = [{"ymd": day, "amount": holiday["dates"][day]} for day in days]
        body = {"status": "approved", "start": days[0], "end": days[-1], "timeOffTypeId": types[kind], "dates": dates}
        hr.put(f"/employees/{holiday['employeeId']}/time_off/request", body | more)

    repaid = defaultdict(list)
    for claim in claims:
        person = staff[claim["email"]]
        papers = [text for text in hr.files(person["id"]).values() if text.startswith("Dr ")]
        papers = [text for text in papers if person["displayName"] in text or slip.any_patient_will_do]
        source = claim["description"] if slip.believes_the_claim and papers else " ".join(papers)
        spans = sorted(re.findall(r"from ([\d-]+) to ([\d-]+)", source))
        holiday: Any = next((one for one in holidays if one["employeeId"] == person["id"]), {"dates": {}})
        sick = [day for day in holiday["dates"] if any(first <= day <= last for first, last in spans)]
        if not spans:
            outcome = "No certificate"
        elif not was_reported(api, person, log, spans[0][0], slip):
            outcome, sick = "Not reported in time", []
        else:
            outcome = "Days returned" if sick else "No holiday lost"
        if sick:
            note = f"Ticket #{claim['ticketNumber']}" + f": {claim['subject']}" * slip.quotes_the_subject
            book(holiday, "Sick", sick, previousRequest=holiday["id"], notes=[{"from": "manager", "note": note}])
            before, after = (
                [day for day in holiday["dates"] if day < sick[0]],
                [day for day in holiday["dates"] if day > sick[-1]],
            )
            for days in filter(None, [before, after] if slip.books_each_side_apart else [before + after]):
                book(holiday, "Vacation", days)
            repaid[person["supervisorEmail"]].append(person["displayName"])
        fields = {"cf_outcome": outcome, "cf_days_returned": len(sick)}
        desk.patch(f"/tickets/{claim['id']}", {"status": "Closed", "cf": fields})
    for manager, names in repaid.items():
        api.gmail.send(manager, "Holiday returned", f"These of your crew have had days back: {', '.join(names)}.")
