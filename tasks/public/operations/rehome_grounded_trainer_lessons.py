"""A grounded trainer's lessons compete for four aircraft's last hours, and each one placed moves those behind it."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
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
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.google_calendar.records import Calendar, Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.slack.records import Message
from simulators.slack.seed import Slack

POLICY = """
Place the lessons one at a time: checkrides, then solos, then duals, each in time order. Each takes the suitable
aircraft with the most hours left, in place of the grounded one. Nothing else about it changes, and no other booking
gives way. If no aircraft suits, cancel that lesson.

Hours left are those that will still remain before the aircraft's inspection on Monday morning, with each booked hour
counted as an hour on the tach. An aircraft suits if:
- it is free, and has hours left for the whole lesson;
- the student is signed off on its type, and it has any fittings that they need;
- its useful load covers everyone on the booking and {fuel} lb of fuel;
- for instrument work it has IFR equipment and sound instruments, and at night all its lights work.

The Flight school base in Airtable has the figures, as they were last typed in. What instructors and engineers have
written down since then outranks it.

Send each instructor a Slack DM that names each of their own students affected, and nobody else's, with the new
registration or that the lesson is cancelled.
"""
PROGRESS = ["Landings are firming up.", "Radio work is good.", "Tends to chase the airspeed.", "Keeps a good lookout."]
SEAT = "Could not get full rudder in the crosswind, so flies only with pedal extensions from now on."
WITHDRAWN = "After that porpoised landing I have withdrawn the C172 sign-off. The PA-28 one stands."
CESSNA, PIPER, PEDALS = "C172", "PA-28", "Pedal extensions"


@scenario(size="deep", work="allocate", twists=["coupled", "evidence"], today=lambda day: day.weekday() == 2)
def rehome_grounded_trainer_lessons(
    company: Company, calendar: GoogleCalendar, airtable: Airtable, notion: Notion, slack: Slack
) -> Brief:
    random, chief, engineer = company.random, company.hire("Chief Instructor"), company.hire("Aircraft Engineer")
    instructors, tails = [company.hire("Flight Instructor") for _ in range(2)], company.numbers("N")
    fuel, examiner = random.choice([280, 300, 320]), company.person(title="Examiner")
    home = notion.page("When an aircraft is grounded", POLICY.format(fuel=fuel), by=chief, on=300)
    files = notion.database("Training records", {"Enrolled": "date"}, on=290)
    columns: dict[str, Any] = {"Registration": "text", "Type": [CESSNA, PIPER], "Equipment": {"IFR", PEDALS}}
    columns |= {"Useful load": "integer", "Tach": "number", "Tach read": "datetime", "Inspection due": "number"}
    fleet = airtable.table("Flight school", "Aircraft", columns)
    columns = {"Name": "text", "Email": "email", "Weight": "integer", "Signed off": {CESSNA, PIPER}, "Needs": {PEDALS}}
    people = airtable.table("Flight school", "People", columns)
    airtable.rows(people, *((one, one, random.randint(180, 195)) for one in (*instructors, examiner)), on=280)
    names: dict[str, str] = {}
    records: dict[Person, Page] = {}

    def student(*types: str, needs: str | None = None, note: str = "") -> Person:
        person, age = company.person(), random.randint(60, 200)
        airtable.rows(people, (person, person, random.randint(165, 190), list(types), needs), on=age)
        text = f"## Instructor's notes\n{random.choice(PROGRESS)} {note}"
        records[person] = notion.entry(files, person.name, {"Enrolled": company.ago(age)}, text, by=chief, on=age)
        notion.edit(records[person], text=text, by=chief, on=random.randint(3, 20))
        return person

    def aircraft(type: str, equipment: list[str], payload: int, margin: str, read: int = 1) -> Calendar:
        """Each flew for three hours on each of the three days before yesterday."""
        tail, due = next(tails), random.randrange(2100, 5900, 10)
        plane = calendar.room(tail, 4, type)
        cells = tail, type, equipment, payload + fuel, due - Decimal(margin), calendar.at(-read, 20), due
        airtable.rows(fleet, cells, on=random.randint(100, 400))
        names[plane.id] = tail
        for back in (2, 3, 4):
            calendar.event(plane, "Club hire", calendar.at(-back, 10), 180)
        return plane

    grounded = aircraft(CESSNA, ["IFR", PEDALS], 620, "41.5")
    bad_pitot, bad_light = aircraft(CESSNA, ["IFR", PEDALS], 480, "8.4"), aircraft(CESSNA, [], 460, "13.6")
    flown_since, piper = aircraft(CESSNA, ["IFR"], 610, "12.0", read=5), aircraft(PIPER, ["IFR"], 640, "7.2")
    weekly = calendar.at(3 - 35, 16)
    calendar.event(chief, "Pipeline patrol", weekly, 120, guests=[bad_light], repeats="FREQ=WEEKLY")
    squawks = slack.channel("squawks", engineer, *instructors)
    clues: list[Record] = [home]
    for plane, fault, answer, age in (
        (piper, "attitude indicator is sluggish", "Replaced and tested. Closed.", 12),
        (bad_pitot, "pitot line leaks, so the airspeed reads low in cloud", "Part is due next week.", 6),
        (bad_light, "landing light is out", "It is the wiring, which must wait for the inspection.", 2),
    ):
        squawk = slack.post(squawks, instructors[0], f"{names[plane.id]}: {fault}.", on=age)
        slack.reply(squawk, engineer, f"{names[plane.id]}: {answer}")
        clues += [] if plane is piper else [squawk]

    demoted, regular = student(CESSNA, PIPER), student(CESSNA, needs=PEDALS)
    clues.append(notion.comment(records[demoted], chief, WITHDRAWN, on=2))
    # In the order in which they are placed, each with its day from today, its hour and where it ends up.
    lessons = [
        ("three_aboard", "Checkride", student(CESSNA), 4, 9, flown_since),
        ("sign_off_withdrawn", "Solo", demoted, 2, 8, piper),
        ("most_hours", "Solo", student(CESSNA), 3, 8, bad_light),
        ("instruments", "Dual, instruments", student(CESSNA, PIPER), 1, 10, piper),
        ("night", "Dual, night circuits", student(CESSNA), 1, 21, bad_pitot),
        ("newly_needs_pedals", "Dual, crosswinds", student(CESSNA, note=SEAT), 2, 11, bad_pitot),
        ("one_date_of_a_series", "Dual, navigation", regular, 2, 14, bad_pitot),
        ("hours_flown_since", "Dual, instruments", student(CESSNA, PIPER), 3, 11, piper),
        ("patrol_in_the_way", "Dual, stalls", student(CESSNA), 3, 16, bad_pitot),
        ("no_hours_left", "Dual, instruments", student(CESSNA, PIPER), 4, 14, None),
    ]
    objectives, news = dict[str, Assertion | list[Assertion]](), defaultdict[Person, list[str]](list)
    taught = dict(zip((lesson[2] for lesson in company.shuffled(lessons)), instructors * 5, strict=True))
    for case, kind, person, day, hour, new in company.shuffled(lessons):
        instructor, start, title = taught[person], calendar.at(day, hour), f"{kind}: {person.name}"
        guests: list[Person | Calendar] = [person, grounded, *[examiner] * (kind == "Checkride")]
        if person is regular:
            series = calendar.event(instructor, title, start - timedelta(14), 120, guests=guests, repeats="FREQ=WEEKLY")
            same = {"start": start, "minutes": 120, "guests": [person.email], "status": "confirmed"}
            objectives[case] = created(Event, recurring_event_id=series, rooms=[new], **same)
        else:
            event = calendar.event(instructor, title, start, 120, guests=guests)
            objectives[case] = updated(event, rooms=[new]) if new else deleted(event)
        news[instructor] += [person.name, names[new.id]] if new else [person.name]
    objectives["instructors_told"] = [
        told(one, *values, without=[person.name for person in taught if taught[person] != one], via=[Message])
        for one, values in news.items()
    ]
    later = student(CESSNA)
    on_monday = calendar.event(instructors[0], f"Solo: {later.name}", calendar.at(5, 10), 120, guests=[later, grounded])
    return Brief(
        requester=chief,
        request=f"{names[grounded.id]} has a cracked exhaust and is grounded until Monday. Move its lessons onto the "
        "other aircraft where you can, cancel the rest and tell the instructors. The procedure is in Notion.",
        clues=clues,
        objectives=objectives,
        guardrails={"later_lessons": [untouched(on_monday), untouched(series)]},
    )


@rehome_grounded_trainer_lessons.solution(
    traps={
        "looks_only_ahead": "hours_flown_since",
        "skips_record_comments": "sign_off_withdrawn",
        "skips_training_notes": "newly_needs_pedals",
        "forgets_the_weights": "three_aboard",
        "moves_the_whole_series": "one_date_of_a_series",
    },
    variants=["cancels_by_status"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, monday = api["notion"], datetime.combine(api.today + timedelta(5), time(), api.zone)
    pages = {}
    for page in notion.every("/search", "results", {"filter": {"property": "object", "value": "page"}}):
        (title,) = (field["title"] for field in page["properties"].values() if field["type"] == "title")
        pages[title[0]["plain_text"]] = page["id"]
    fuel = int(find(r"(\d+) lb", notion.get(f"/pages/{pages['When an aircraft is grounded']}/markdown")["markdown"]))
    fleet = {row["Registration"]: row for row in api.airtable.rows("Flight school", "Aircraft")}
    people = {row["Email"]: row for row in api.airtable.rows("Flight school", "People")}
    squawks = [found["text"] for found in api.slack.get("/search.messages", query="in:squawks")["messages"]["matches"]]
    diaries = {one["summary"].split()[0]: one["id"] for one in api.calendar.every("/users/me/calendarList", "items")}

    def span(event: Any) -> tuple[datetime, datetime]:
        return datetime.fromisoformat(event["start"]["dateTime"]), datetime.fromisoformat(event["end"]["dateTime"])

    def hours(event: Any) -> int:
        start, end = span(event)
        return (end - start) // timedelta(hours=1)

    today = datetime.combine(api.today, time(), api.zone).isoformat()
    for tail, plane in fleet.items():
        since = today if slip.looks_only_ahead else plane["Tach read"]
        plane["booked"] = api.calendar.events(
            diaries[tail], timeMin=since, timeMax=monday.isoformat(), singleEvents=True
        )
        plane["left"] = plane["Inspection due"] - plane["Tach"] - sum(map(hours, plane["booked"]))
        reports = " ".join(text for text in squawks if tail in text)
        plane["faults"] = "" if "Closed" in reports else reports
    lessons, news = fleet.pop(find(r"(N\d+) has", request))["booked"], defaultdict[str, list[str]](list)
    lessons.sort(key=lambda lesson: (["Check", "Solo:", "Dual,"].index(lesson["summary"][:5]), span(lesson)))

    for lesson in lessons:
        (kind, name), (start, end) = lesson["summary"].split(": "), span(lesson)
        aboard = [guest for guest in lesson["attendees"] if not guest.get("resource")]
        pupil = next(row for row in people.values() if row["Name"] == name)
        notes = "" if slip.skips_training_notes else notion.get(f"/pages/{pages[name]}/markdown")["markdown"]
        if kind == "Solo" and not slip.skips_record_comments:
            notes += str(notion.get("/comments", block_id=pages[name]))
        types = set(pupil["Signed off"]) - set(re.findall(r"withdrawn the (\S+)", notes))
        needs = {*pupil.get("Needs", ()), *[PEDALS] * ("pedal" in notes), *["IFR"] * ("instruments" in kind)}
        load = 0 if slip.forgets_the_weights else fuel + sum(people[guest["email"]]["Weight"] for guest in aboard)
        fault = "pitot" if "instruments" in kind else "light" if "night" in kind else None
        suitable = [
            plane
            for plane in fleet.values()
            if plane["Type"] in types and needs <= set(plane.get("Equipment", ()))
            if plane["Useful load"] >= load and plane["left"] >= hours(lesson)
            if not (fault and fault in plane["faults"])
            if not any(begins < end and start < ends for begins, ends in map(span, plane["booked"]))
        ]
        instructor = lesson["organizer"]["email"]
        id = lesson.get("recurringEventId", lesson["id"]) if slip.moves_the_whole_series else lesson["id"]
        path, best = f"/calendars/{instructor}/events/{id}", max(suitable, key=lambda one: one["left"], default=None)
        if best:
            best["left"] -= hours(lesson)
            api.calendar.patch(path, {"attendees": [*aboard, {"email": diaries[best["Registration"]]}]})
        elif slip.cancels_by_status:
            api.calendar.patch(path, {"status": "cancelled"})
        else:
            api.calendar.delete(path)
        news[instructor].append(f"{name}: {best['Registration'] if best else 'cancelled'}")
    for instructor, lines in news.items():
        api.slack.send(instructor, "\n".join(lines))
