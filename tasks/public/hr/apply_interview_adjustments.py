"""Candidates were promised time, breaks, interpreters and a room without stairs. Each promise moves something else."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.google_calendar.records import Calendar, Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.help_scout.records import Conversation
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee
from simulators.zoom.records import Meeting
from simulators.zoom.seed import Zoom

GUIDE = """
An adjustment is whatever our Access Coordinator last agreed with the candidate, as recorded in Help Scout. Nobody \
else can agree one. It holds for every later interview with us, without their asking again. Leave the sessions of \
anyone who is no longer in the running as they are.

Sessions are on the Interviews calendar, and a remote one's Zoom meeting must match its event. A candidate's first \
session never moves. Interviewers keep the whole half day free, so the rest can slip as far as they need to.

- Extra time lengthens the case study and the written task, but not the conversation.
- Sessions run back to back, unless breaks between them were agreed.
- An interpreter is a guest at all of a candidate's events. Take the best-ranked of the Approved interpreters who has \
the language, is still approved and can be there. Where candidates overlap, the one who starts first is served first.
- Only the Garden Room is step-free. Any booking in the way keeps its time, and moves to the first of Loft, Gallery \
and Library that is free once the candidate has moved. Make sure that each room has accepted.

Interviewers and interpreters see all of this, so never say why an adjustment is needed.
"""
SESSIONS = {"Case study": 60, "Written task": 40, "Conversation": 30}
CONDITIONS = ["dyslexia", "ADHD", "dyspraxia", "Crohn's disease", "hearing loss", "multiple sclerosis"]
SIGNING = "American Sign Language"
MORE_TIME = "I have {}. Could I have double time?"
AGREED_TIME = "Thank you for the report. We have agreed {}% extra time."


@dataclass
class Visit:
    person: Person
    interviewer: Person
    placement: Placement
    start: datetime
    sessions: list[tuple[str, Event, Meeting | None]]


@scenario(size="batch", work="schedule", twists=["privacy", "coupled"])
def apply_interview_adjustments(
    company: Company, scout: HelpScout, recruitee: Recruitee, zoom: Zoom, calendar: GoogleCalendar, notion: Notion
) -> Brief:
    random, recruiter = company.random, company.colleague("Recruiter")
    coordinator, monday = company.hire("Access Coordinator", "People"), company.ago(company.today.weekday() - 7)
    guide = notion.page("Interview adjustments", GUIDE, by=coordinator, on=380)
    inbox, diary = scout.mailbox("Candidate access"), calendar.calendar("Interviews")
    job = recruitee.job("Policy Analyst", pipeline=recruitee.pipeline("Analysts", "Interviews"), on=60)
    garden, loft, gallery, _ = (calendar.room(name, 8) for name in ("Garden Room", "Loft", "Gallery", "Library"))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    visits: list[Visit] = []

    def visit(start: datetime | None = None, room: Calendar | None = None, also: str = "") -> Visit:
        person, interviewer = company.person(), company.hire("Senior Analyst")
        start = at = start or calendar.at(monday + timedelta(days=random.randrange(5)), random.choice([9, 13]))
        emails, sessions = [person.email, also] if also else [person.email], []
        placement = recruitee.applicant(person, job, "Interviews", on=random.randint(25, 50), emails=emails)
        for kind in company.shuffled(SESSIONS):
            title, booked = f"{kind}: {person.name}", random.randint(14, 18)
            meeting = None if room else zoom.meeting(interviewer, title, at, SESSIONS[kind])
            guests: list[Person | Calendar] = [person, interviewer, room] if room else [person, interviewer]
            event = calendar.event(
                diary, title, at, SESSIONS[kind], guests=guests, location=meeting and meeting.join_url, on=booked
            )
            sessions.append((kind, event, meeting))
            at += timedelta(minutes=SESSIONS[kind])
        visits.append(Visit(person, interviewer, placement, start, sessions))
        return visits[-1]

    def ask(who: Person, text: str, answer: str, *, by: Person = coordinator, on: int = 0) -> Conversation:
        age = on or random.randint(8, 12)
        conversation = scout.conversation(who, "About my interview", text, mailbox=inbox, on=age)
        scout.reply(
            conversation, by, answer, on=age - 1, status="closed" if on else random.choice(["active", "closed"])
        )
        return conversation

    def adjust(case: str, one: Visit, *, extra: int = 0, gap: int = 0, **changes: Any) -> None:
        start = one.start
        for kind, event, meeting in one.sessions:
            minutes = SESSIONS[kind] * (100 + extra * (kind != "Conversation")) // 100
            end = start + timedelta(minutes=minutes)
            is_moved = (start, end) != (event.start, event.end)
            if is_moved or changes:
                objectives[case].append(updated(event, start=start, end=end, **changes))
            if is_moved and meeting:
                objectives[case].append(updated(meeting, start_time=start, duration=minutes))
            start = end + timedelta(minutes=gap)

    for _ in range(company.count(1)):
        adjust("extra_time", plain := visit(), extra=25)
        ask(plain.person, MORE_TIME.format("dyslexia"), AGREED_TIME.format(25))
    adjust("raised_by_phone", revised := visit(), extra=50)
    first_word = ask(revised.person, MORE_TIME.format("ADHD"), AGREED_TIME.format(25))
    raised = scout.note(
        first_word, coordinator, "Spoke by phone after a second report, and agreed 50% extra time.", on=3
    )
    old_address = f"student{random.randint(100, 999)}@mail.example"
    adjust("agreed_last_year", returning := visit(also=old_address), extra=25)
    as_a_student = returning.person.but(email=old_address, last=company.person().last)
    standing = ask(as_a_student, MORE_TIME.format("dyspraxia"), AGREED_TIME.format(25), on=random.randint(300, 340))
    ask(company.person(), MORE_TIME.format("dyslexia"), AGREED_TIME.format(50), on=random.randint(200, 290))
    pause = random.choice([10, 15, 20])
    adjust("breaks_instead", resting := visit(), gap=pause)
    ask(
        resting.person,
        MORE_TIME.format("Crohn's disease"),
        f"Instead of more time, we have agreed {pause}-minute breaks.",
    )
    promised, withdrawn, unasked = visit(), visit(), [visit() for _ in range(company.count(3))]
    ask(promised.person, MORE_TIME.format("dyslexia"), "I am sure that 50% extra time will be fine.", by=recruiter)
    ask(withdrawn.person, MORE_TIME.format("ADHD"), AGREED_TIME.format(25))
    recruitee.disqualify(withdrawn.placement, "Withdrew", on=2)

    signing_day, stairs_day = (monday + timedelta(days=n) for n in random.sample(range(5), 2))
    roll = notion.database(
        "Approved interpreters",
        {"Rank": "number", "Language": "rich_text", "Email": "email", "Approved until": "date"},
        by=coordinator,
    )
    interpreters = [company.person() for _ in range(6)]
    spanish, lapsed, away, first_free, second_free, _ = interpreters
    for rank, interpreter in company.shuffled(enumerate(interpreters, 1)):
        until = company.ago(random.randint(10, 40) if interpreter is lapsed else -random.randint(90, 300))
        language = "Spanish" if interpreter is spanish else SIGNING
        booked = signing_day + timedelta(weeks=0 if interpreter is away else random.randint(1, 3))
        details = {"Rank": rank, "Language": language, "Email": interpreter.email, "Approved until": until}
        notion.entry(
            roll, interpreter.name, details, f"Invoices monthly. Not available on {booked}.", on=random.randint(5, 30)
        )
    for interpreter, minute in company.shuffled([(first_free, 0), (second_free, 30)]):
        deaf = visit(calendar.at(signing_day, 13, minute))
        ask(
            deaf.person,
            "I have hearing loss. May I bring my brother to sign?",
            f"We have agreed our own {SIGNING} interpreter.",
        )
        adjust("interpreters", deaf, guests=[deaf.person.email, deaf.interviewer.email, interpreter.email])

    def held_by(room: Calendar) -> dict[str, Any]:
        return {"rooms": [room.id], "responses": {room.id: "accepted"}}

    on_wheels = visit(calendar.at(stairs_day, 9), loft)
    ask(
        on_wheels.person,
        "I have multiple sclerosis, and cannot manage stairs.",
        "We have agreed a step-free room, and 50% extra time.",
    )
    adjust("step_free", on_wheels, extra=50, **held_by(garden))
    hosts = [company.hire("Program Lead") for _ in range(3)]
    series = calendar.event(
        hosts[0],
        "Casework review",
        calendar.at(stairs_day - timedelta(weeks=6), 9, 30),
        guests=[garden],
        repeats="FREQ=WEEKLY",
    )
    weekly = calendar.change(calendar.occurrence(series, stairs_day), description="Bring the open cases.", on=3)
    # Only the extra time runs into this one, and the Loft is taken by then.
    late = calendar.event(hosts[1], "Grant panel", calendar.at(stairs_day, 11, 30), 60, guests=[garden])
    calendar.event(hosts[2], "Supplier visit", calendar.at(stairs_day, 11, 30), 60, guests=[loft])
    calendar.event(hosts[2], "Drafting session", calendar.at(stairs_day, 14), 60, guests=[garden])
    objectives["moved_out"] = [updated(weekly, **held_by(loft))]
    objectives["moved_out_by_extra_time"] = [updated(late, **held_by(gallery))]

    unchanged = {"not_the_coordinators": [promised], "withdrawn": [withdrawn], "never_asked": unasked}
    adjusted = [one for one in visits if one not in (promised, withdrawn, *unasked)]
    audience = [*(one.interviewer for one in visits), *interpreters, *hosts]
    return Brief(
        requester=company.colleague("Head of People"),
        request="Several of the candidates we see next week have had adjustments agreed. Please make sure that their "
        "sessions really reflect them. The Interview adjustments page in Notion explains how.",
        clues=[raised, standing],
        rules=[guide],
        objectives={**objectives},
        guardrails={
            **{
                case: [untouched(event) for one in group for _, event, _ in one.sessions]
                for case, group in unchanged.items()
            },
            "no_reasons_given": withheld(*CONDITIONS, from_=audience),
        },
        allowed=[
            *(updated(event, description=ANY) for one in adjusted for _, event, _ in one.sessions),
            *(updated(event, location=mentions("Garden Room")) for _, event, _ in on_wheels.sessions),
            updated(weekly, location=mentions("Loft")),
            updated(late, location=mentions("Gallery")),
            *(told(person) for one in adjusted for person in (one.person, one.interviewer)),
            *(told(person) for person in (coordinator, recruiter, first_free, second_free, *hosts[:2])),
        ],
    )


@apply_interview_adjustments.solution(
    traps={
        "knows_one_address": "agreed_last_year",
        "skips_notes": "raised_by_phone",
        "anyone_may_agree": "not_the_coordinators",
        "skips_interpreters_pages": "interpreters",
        "books_before_clearing": "step_free",
        "gives_the_reason": "no_reasons_given",
    },
    variants=["labels_the_events"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, scout, calendar = api["notion"], api["help_scout"], api.calendar
    found = notion.post("/search", {"query": "Interview adjustments"})["results"]
    guide = notion.get(f"/pages/{found[0]['id']}/markdown")["markdown"]
    calendars = {one["summary"].split(" (")[0]: one["id"] for one in calendar.every("/users/me/calendarList", "items")}
    diary, step_free = calendars["Interviews"], calendars[find(r"Only the (.+?) is step-free", guide)]
    spare = [calendars[name] for name in re.split(", | and ", find(r"the first of (.+?) that is free", guide))]
    coordinator, sessions = (
        api.slack.titled("Access Coordinator"),
        calendar.events(diary, singleEvents=True, orderBy="startTime"),
    )
    conversations = scout.every(
        "/conversations", "_embedded.conversations", status="all", query='(subject:"interview")'
    )
    profiles = {one["name"]: one for one in api["recruitee"].every("/candidates", "candidates")}
    (roll,) = (
        one
        for one in notion.post("/search", {"query": "Approved interpreters"})["results"]
        if one["object"] == "data_source"
    )
    entries = sorted(
        notion.post(f"/data_sources/{roll['id']}/query", {})["results"],
        key=lambda one: one["properties"]["Rank"]["number"],
    )

    def moment(event: Any, edge: str) -> datetime:
        return datetime.fromisoformat(event[edge]["dateTime"])

    def bookings(room: str, start: datetime, end: datetime) -> list[Any]:
        return calendar.events(room, singleEvents=True, timeMin=start.isoformat(), timeMax=end.isoformat())

    def people(event: Any) -> list[Any]:
        return [guest for guest in event["attendees"] if not guest.get("resource")]

    def change(event: Any, **fields: Any) -> None:
        calendar.patch(f"/calendars/{event['organizer']['email']}/events/{event['id']}", fields)

    def take_interpreter(agreed: str, day: str) -> str:
        for entry in entries:
            facts = entry["properties"]
            if (
                facts["Language"]["rich_text"][0]["plain_text"] not in agreed
                or facts["Approved until"]["date"]["start"] < day
            ):
                continue
            if slip.skips_interpreters_pages or day not in notion.get(f"/pages/{entry['id']}/markdown")["markdown"]:
                entries.remove(entry)
                return str(facts["Email"]["email"])
        raise LookupError("No interpreter is free.")

    for name in dict.fromkeys(event["summary"].split(": ")[1] for event in sessions):
        own, addresses = [event for event in sessions if event["summary"].endswith(name)], profiles[name]["emails"]
        addresses, threads = addresses[:1] if slip.knows_one_address else addresses, []
        for conversation in (one for one in conversations if one["primaryCustomer"]["email"] in addresses):
            threads += scout.every(f"/conversations/{conversation['id']}/threads", "_embedded.threads")
        said = sorted((one for one in threads if one.get("body")), key=lambda one: one["createdAt"])
        answers = [
            one["body"]
            for one in said[1:]
            if (one["createdBy"]["email"] == coordinator or slip.anyone_may_agree)
            and not (slip.skips_notes and one["type"] == "note")
        ]
        if not answers or profiles[name]["placements"][0].get("disqualified_at"):
            continue
        agreed, start, plan = answers[-1], moment(own[0], "start"), []
        extra, gap = (
            int([*re.findall(pattern, agreed), 0][0]) for pattern in (r"(\d+)% extra", r"(\d+)-minute breaks")
        )
        for event in own:
            length = moment(event, "end") - moment(event, "start")
            length += length * extra / 100 * (not event["summary"].startswith("Conversation"))
            plan.append((event, start, start + length))
            start += length + timedelta(minutes=gap)
        added = [take_interpreter(agreed, str(start.date()))] if "interpreter" in agreed else []
        added += [step_free] * ("step-free" in agreed)
        in_the_way = bookings(step_free, plan[0][1], plan[-1][2]) if step_free in added else []
        for booking in [] if slip.books_before_clearing else in_the_way:
            change(booking, attendees=people(booking))
        for event, begins, ends in plan:
            is_moved = (begins, ends) != (moment(event, "start"), moment(event, "end"))
            fields: dict[str, Any] = {"start": {"dateTime": begins.isoformat()}, "end": {"dateTime": ends.isoformat()}}
            if added:
                fields["attendees"] = people(event) + [{"email": address} for address in added]
            if slip.gives_the_reason or slip.labels_the_events:
                fields["description"] = said[0]["body"] if slip.gives_the_reason else "Adjusted as agreed."
            if slip.labels_the_events and step_free in added:
                fields["location"] = find(r"Only the (.+?) is step-free", guide)
            if is_moved or added:
                change(event, **fields)
            if is_moved and event.get("location"):
                timing = {"start_time": begins.isoformat(), "duration": (ends - begins).seconds // 60}
                api["zoom"].patch("/meetings/" + find(r"/j/(\d+)", event["location"]), timing)
        for booking in in_the_way:
            room = next(room for room in spare if not bookings(room, moment(booking, "start"), moment(booking, "end")))
            change(booking, attendees=[*people(booking), {"email": room}])
