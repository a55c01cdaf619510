"""Coaches fall due by days or by miles, the fleet list lags behind the road, and two bays must take them all."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

PLAN = """
A coach's inspect-by date is the earlier of two days: the 42nd after its last full safety inspection, and the day
before it leaves on the first booked charter that would take it past {limit:,} miles since that inspection. The
Transport Manager, and nobody else, may vary these intervals, and does so in #workshop.

The Fleet base in Airtable has this morning's odometers, each in its own dial's unit, but otherwise knows only what
our own workshop typed in. Drivers and the traffic office leave what has changed as comments on the coach, and those
outrank both the row and the Charters calendar. A full inspection by a garage on the road counts like one of ours,
from the day the work was done; its bill in QuickBooks is the record.

Book the coaches one at a time, earliest inspect-by date first, and lower fleet number first on a tie. Each takes the
latest weekday, up to and including that date, on which it is not out on a charter and a bay that it fits has nothing
on its calendar. Where both bays would do that day, use bay 1. Inspections already booked stand.

A booking is an event from 8:00 to 16:00 on the bay's own calendar, with the fleet number in its title. Fill in
Inspect by and Workshop date on the coaches that you book, and on no others. Nobody needs to be told.
"""
TIGHTENED = "After the kingpin wear we found, every {first} and {second} goes to {days} days between inspections."
EASED = "The dealer has been over the {second}s and they have the later axle, so they go back to what the plan says."
PROPOSED = "We are flat out in here. Let's run the {third}s to 49 days until the new fitter starts."
SHOP_TALK = [
    "The roller brake tester has been calibrated, certificate is on the wall.",
    "Whoever has the big torque wrench, please bring it back.",
    "Wiper blades are now in the cage, not the store.",
    "Good result at the roadside check yesterday, no defects on either coach.",
]
ROUTINE = [
    "Back in the yard and fuelled.",
    "Seat 23 recliner is stiff again.",
    "The school party left it in a state, so it has had a deep clean.",
    "Microphone crackles on the courier side.",
    "Lost property is in the office.",
    "Washer bottle topped up.",
]
HARMLESS = [
    "We talked about giving its next job to another coach, but the customer asked for this one.",
    "Had a quote for a roof pod, far too dear, so that is not happening.",
    "Trooper looked it over at the weigh station for ten minutes and waved us on.",
    "A dealer came to see it and made an offer, which we turned down.",
    "The odometer lamp has gone, though it still counts properly.",
]
REPLATED = "It wears the boss's private plate now, so bin any parking permits that still say {plate}."
NEW_DIAL = "The dash unit died last week showing {reading:,}, and the one they fitted started from zero."
ROOF_POD = "The new air conditioning sits on top, so the cab sticker now says 3.95 m."
TAKES_OVER = "The customer on {job} wants this one instead, so it will do that job in place of the coach shown."
LONGER = "The group on {job} has added an excursion, which makes it {miles:,} miles in all on the same dates."
SOLD = "The buyer drove it away on Friday and the money is in."
FULL_CHECK = "Full safety inspection with roller brake test, passed. {plate}, odometer {reading:,}, done {day}."
SMALL_JOBS = [
    "Two steer tires fitted, wheel nuts inspected and torqued.",
    "Windshield chip repair and wiper inspection.",
    "Coolant hose replaced. Full safety inspection offered, driver had no time.",
]
MAKES = ["Prevost", "Van Hool", "Setra", "Temsa", "Irizar"]
TRIPS = ["Band tour", "Seniors' outing", "College team", "Wedding party", "Church retreat", "Winery circuit"]
KILOMETRES_A_MILE = 1.609344
HORIZON = 18
EDGES = ("start", "end")


@dataclass
class Coach:
    number: str
    row: Row
    due: int
    """In days from today, like `away`."""
    is_tall: bool
    away: list[int]


@scenario(
    size="batch", work="schedule", twists=["coupled", "units", "stale", "evidence"], today=lambda day: not day.weekday()
)
def book_coach_safety_inspections(
    company: Company, airtable: Airtable, calendar: GoogleCalendar, quickbooks: QuickBooks, notion: Notion, slack: Slack
) -> Brief:
    random, manager, foreman = company.random, company.hire("Transport Manager"), company.hire("Workshop Foreman")
    clerk, limit, short = company.hire("Traffic Clerk"), random.randrange(4500, 6001, 500), random.choice([28, 35])
    first, second, third, *others = company.shuffled(MAKES)
    plan = notion.page("Fleet maintenance plan", PLAN.format(limit=limit), by=manager, on=300)
    channel = slack.channel("workshop", manager, foreman, clerk, on=300)
    tightened = slack.post(channel, manager, TIGHTENED.format(first=first, second=second, days=short), on=60)
    eased = slack.reply(tightened, manager, EASED.format(second=second), on=44)
    slack.post(channel, foreman, PROPOSED.format(third=third), on=9)
    for text in SHOP_TALK:
        slack.post(channel, random.choice([manager, foreman]), text, on=random.randint(2, 70))

    bays = [
        calendar.calendar("Workshop bay 1", "Door clearance 3.8 m"),
        calendar.calendar("Workshop bay 2", "Door clearance 4.6 m"),
    ]
    charters = calendar.calendar("Charters", "Confirmed work, with its whole distance from yard to yard")
    garages = [company.business(trade) for trade in ("Truck and Bus", "Diesel Service", "Coachworks")]
    fleet = airtable.table(
        "Fleet",
        "Coaches",
        {
            "Fleet number": "text",
            "Plate": "text",
            "Make": MAKES,
            "Height (cm)": "integer",
            "Dial": ["miles", "km"],
            "Odometer": "integer",
            "Last inspection": "date",
            "Odometer at inspection": "integer",
            "Inspect by": "date",
            "Workshop date": "date",
        },
    )
    numbers, plates, jobs = iter(random.sample(range(201, 900), 60)), company.numbers("BX"), company.numbers("J-")
    dates = iter(company.shuffled([7, 8, 9, 10, 10, 11, 11, 11, 13, 14, 15, 15, 16, 16, 17, 17, 18, 18, 18]))
    coaches: list[Coach] = []
    clues: list[Record] = [plan, tightened]

    def charter(number: str, start: int, days: int, miles: int) -> str:
        job, title = next(jobs), f"{number} {random.choice(TRIPS)}"
        calendar.event(charters, title, company.ago(-start), days=days, description=f"Job {job}, {miles:,} miles.")
        return job

    def plant(case: str, *, is_due: bool = True, make: str = "", dial: str = "miles", height: int = 0) -> Coach:
        number, plate, make = f"C{next(numbers)}", next(plates), make or random.choice([third, *others])
        due = next(dates) if is_due else random.randint(22, 30)
        by_miles = case in ("heavy", "new_dial", "takes_over", "longer")
        age = random.randint(12, 17) if by_miles else (short if make == first else 42) - due
        start, days, miles = random.randint(2, min(due, 16)), random.randint(1, 2), random.randrange(250, 600, 10)
        start = due - days + 1 if case == "out_on_the_day" else min(start, due - days + 1)
        if case not in ("sold", "relieved"):
            charter(number, start, days, miles)
        away, facts = list(range(start, start + days)), []
        used = limit - miles * (case != "relieved") - random.randint(520, 680)
        if by_miles:
            tour, shown = random.randrange(900, 1400, 10), number
            if case == "takes_over":
                shown = plant("relieved", is_due=False).number
            job = charter(shown, due + 1, 3, 400 if case == "longer" else tour)
            facts += {"takes_over": [TAKES_OVER.format(job=job)], "longer": [LONGER.format(job=job, miles=tour)]}.get(
                case, []
            )
        scale, then = KILOMETRES_A_MILE if dial == "km" else 1, random.randint(90_000, 400_000)
        now, typed = then + round(used * scale), (company.ago(age), then)
        if case in ("on_the_road", "replated"):
            typed = company.ago(random.randint(37, 40)), then - random.randint(150, 300)
            text = FULL_CHECK.format(plate=plate, reading=then, day=company.ago(age))
            line = quickbooks.line("General Expenses", company.amount(250, 600), text)
            clues.append(quickbooks.bill(random.choice(garages), line, on=age - random.randint(5, 9)))
        elif random.random() < 0.4:
            text = f"{random.choice(SMALL_JOBS)} {plate}, odometer {then + 300:,}, done {company.ago(age - 2)}."
            line = quickbooks.line("General Expenses", company.amount(250, 600), text)
            quickbooks.bill(random.choice(garages), line, on=age - 3)
        if case == "replated":
            facts, plate = [REPLATED.format(plate=plate)], f"TOUR {random.randint(2, 99)}"
        if case == "new_dial":
            since = random.randint(300, 900)
            facts, now = [NEW_DIAL.format(reading=now - since)], since
        facts += {"roof_pod": [ROOF_POD], "sold": [SOLD]}.get(case, [])
        height = height or random.randint(345, 372)
        cells = [number, plate, make, height, dial, now, *typed]
        (row,) = airtable.rows(fleet, cells, on=random.randint(100, 280))
        for fact in facts or [random.choice(HARMLESS)]:
            before, after = (
                ("Keys are off the board.", "Manuals went too.") if fact == SOLD else random.sample(ROUTINE, 2)
            )
            comment = airtable.comment(row, clerk, f"{before} {fact} {after}", on=random.randint(1, 2))
            clues.extend([comment] * (fact in facts))
        coaches.append(Coach(number, row, due, height > 380 or case == "roof_pod", away))
        return coaches[-1]

    for case in ("out_on_the_day", "heavy", "new_dial", "takes_over", "longer", "on_the_road"):
        plant(case)
    plant("heavy", dial="km")
    plant("plain", make=first)
    plant("plain", make=second, height=410)
    plant("plain", make=third, dial="km")
    plant("out_on_the_day", height=410)
    for _ in range(company.count(1, 2)):
        plant("plain")
    plant("replated", is_due=False)
    plant("plain", is_due=False, dial="km")
    plant("plain", is_due=False, make=second)
    resting = [plant("plain", is_due=False) for _ in range(company.count(4, 5))]
    # Due before any other, so that bay 1 is free on its day and only the height keeps it out.
    dates = iter([4, 16, 17])
    plant("roof_pod")
    booked, sold = plant("plain"), plant("sold")

    kept = next(day for day in (15, 14, 11) if day not in booked.away)
    calendar.event(bays[0], f"{booked.number} safety inspection", calendar.at(kept, 8), 480)
    airtable.change(booked.row, {"Inspect by": company.ago(-booked.due), "Workshop date": company.ago(-kept)}, on=1)
    pit, repair = random.choice([8, 9, 10]), random.choice([day for day in (16, 17, 18) if day not in resting[0].away])
    calendar.event(bays[1], "Pit lift service", company.ago(-pit), days=2)
    calendar.event(bays[0], f"{resting[0].number} door seals", calendar.at(repair, 13), 120)
    calendar.event(bays[0], "Apprentice training", calendar.at(-13, 9), 180, repeats="FREQ=WEEKLY;COUNT=4")
    taken = {(0, kept), (1, pit), (1, pit + 1), (0, repair), (0, 1), (0, 8)}

    bookings, rows = [], []
    to_book = [coach for coach in coaches if coach.due <= HORIZON and coach not in (booked, sold)]
    for coach in sorted(to_book, key=lambda coach: (coach.due, coach.number)):
        free_days = (day for day in range(coach.due, 0, -1) if day % 7 < 5 and day not in coach.away)
        bay, day = next((bay, day) for day in free_days for bay in range(coach.is_tall, 2) if (bay, day) not in taken)
        taken.add((bay, day))
        hours = {"start": calendar.at(day, 8), "end": calendar.at(day, 16)}
        bookings.append(created(Event, summary=mentions(coach.number), calendar=bays[bay], **hours))
        rows.append(
            updated(coach.row, fields={"Inspect by": company.ago(-coach.due), "Workshop date": company.ago(-day)})
        )

    corrections = dict.fromkeys(["Last inspection", "Odometer at inspection", "Height (cm)"], ANY)
    return Brief(
        requester=manager,
        request="Please book the workshop for every coach of ours that must be inspected by "
        f"{company.ago(-HORIZON):%A, %B %d, %Y}, without pulling any off a charter. Today is spoken for. The "
        "maintenance plan in Notion says how we do it.",
        clues=clues,
        rules=[eased],
        objectives={"bookings": bookings, "fleet_list": rows},
        guardrails={"not_due": [untouched(coach.row) for coach in coaches if coach not in to_book]},
        allowed=[updated(coach.row, fields=corrections) for coach in coaches],
    )


def days_of(event: dict[str, Any]) -> list[date]:
    start, end = (date.fromisoformat(event[edge].get("date") or event[edge]["dateTime"][:10]) for edge in EDGES)
    return [start + timedelta(days=offset) for offset in range(max((end - start).days, 1))]


def figure(pattern: str, text: str) -> int:
    return int(find(pattern, text).replace(",", ""))


@book_coach_safety_inspections.solution(
    traps={
        "reads_kilometres_as_miles": "not_due",
        "ignores_garage_bills": "not_due",
        "skips_comments": "bookings",
        "misses_the_easing": "fleet_list",
        "books_each_alone": "bookings",
    },
    variants=["corrects_the_list"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    horizon, calendar = parse(find(r"by Friday, (\w+ \d+, \d+)", request)).date(), api["google_calendar"]
    page = api["notion"].post("/search", {"query": "maintenance plan"})["results"][0]
    plan = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]
    limit, usual = figure(r"past ([\d,]+) miles", plan), figure(r"the (\d+)nd", plan)
    manager = api.slack.titled("Transport Manager")
    notices = [post.text for post in api.slack.history("workshop") if post.author == manager]
    ids = {entry["summary"]: entry["id"] for entry in calendar.every("/users/me/calendarList", "items")}
    charters, *diaries = (
        calendar.every(f"/calendars/{ids[name]}/events", "items", singleEvents=True, timeMin=f"{api.today}T00:00:00Z")
        for name in ("Charters", "Workshop bay 1", "Workshop bay 2")
    )
    taken = {(bay, day) for bay, diary in enumerate(diaries, 1) for event in diary for day in days_of(event)}
    bills = [line.get("Description", "") for bill in api.quickbooks.query("Bill") for line in bill["Line"]]
    checks = [text for text in bills if "test, passed" in text and not slip.ignores_garage_bills]
    coaches = api.airtable.rows("Fleet", "Coaches")
    for coach in coaches:
        comments = [] if slip.skips_comments else api.airtable.comments("Fleet", "Coaches", coach)
        coach["said"] = said = " ".join(comment["text"] for comment in comments)
        for job in (job for job in charters if find(r"Job (\S+),", job["description"]) in said):
            if "in place of" in said:
                job["summary"] = coach["Fleet number"]
            else:
                job["description"] = "Job altered, " + find(r"makes it ([\d,]+ miles)", said)

    queue, changes = [], {}
    for coach in coaches:
        said, last, then = coach["said"], date.fromisoformat(coach["Last inspection"]), coach["Odometer at inspection"]
        for text in checks:
            if find(r"passed\. (\w+),", text) in f"{coach['Plate']} {said}":
                last, then = date.fromisoformat(find(r"done ([\d-]+)", text)), figure(r"odometer ([\d,]+),", text)
                if slip.corrects_the_list:
                    changes[coach["id"]] = {"Last inspection": str(last), "Odometer at inspection": then}
        about_make = [text for text in notices if coach["Make"] in text]
        ruling = re.search(r"(\d+) days", about_make[0 if slip.misses_the_easing else -1]) if about_make else None
        due = last + timedelta(days=int(ruling[1]) if ruling else usual)
        run = coach["Odometer"] - then + (figure(r"showing ([\d,]+),", said) if "from zero" in said else 0)
        run /= KILOMETRES_A_MILE if coach["Dial"] == "km" and not slip.reads_kilometres_as_miles else 1
        work = sorted((job for job in charters if job["summary"].startswith(coach["Fleet number"])), key=days_of)
        for job in work:
            run += figure(r"([\d,]+) miles", job["description"].partition(", ")[2])
            if run > limit:
                due = min(due, days_of(job)[0] - timedelta(days=1))
        if due <= horizon and "Workshop date" not in coach and "drove it away" not in said:
            queue.append((due, coach["Fleet number"], coach, [day for job in work for day in days_of(job)]))

    for due, number, coach, away in sorted(queue):
        fitting = [2] if coach["Height (cm)"] > 380 or "cab sticker" in coach["said"] else [1, 2]
        days = (due - timedelta(days=back) for back in range(30))
        slots = ((bay, day) for day in days if day.weekday() < 5 and day not in away for bay in fitting)
        bay, day = next(slot for slot in slots if slot not in taken)
        if not slip.books_each_alone:
            taken.add((bay, day))
        hours = {
            edge: {"dateTime": datetime.combine(day, time(hour), api.zone).isoformat()}
            for edge, hour in zip(EDGES, (8, 16), strict=True)
        }
        calendar.post(f"/calendars/{ids[f'Workshop bay {bay}']}/events", {"summary": f"{number} inspection", **hours})
        changes[coach["id"]] = changes.get(coach["id"], {}) | {"Inspect by": str(due), "Workshop date": str(day)}
    api.airtable.update("Fleet", "Coaches", changes)
