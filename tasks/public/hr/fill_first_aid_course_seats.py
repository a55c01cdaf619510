"""A warehouse firm has too few first aid places for its gaps, and a register that shows the gaps in the wrong crews."""

import math
import re
from collections import Counter
from datetime import date, timedelta
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, including, never, one_of, scenario, updated
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_sheets.seed import GoogleSheets

STANDARD = """
A crew is one shift at one site (division and location in BambooHR). On the last day of the quarter, each crew needs \
one first aider for every 25 people who work in it, agency workers included, rounded up. What it lacks is its gap.

Someone counts if on that day they will be in the crew, hold a certificate and be fit to give first aid. A certificate \
lasts three years from a pass. Anyone who has accepted a course place counts as having passed it. The First aid \
workbook has the planned number of employees, the volunteers and a register. The register is typed by hand from \
bookings, so where a person's own record differs, their record is right.

# Giving out places
Give one place at a time to the crew with the largest gap, working the gaps out afresh each time. A tie goes to the \
crew with more people. A crew with no gap gets nothing.

Within a crew, take first those whose certificate will have run out, earliest first, and then volunteers in the order \
in which they signed up. Pass over anyone who is unwilling, or who would still not count after the course.

Those renewing take the refresher, unless their certificate is over 28 days out of date when it is held. Everyone who \
does not or cannot take it goes on the earliest full course that has room. Nobody is booked over approved leave.

To give a place, add the person as a guest to the course on the Training calendar. A declined place is free again. The \
register is updated only after the courses, and the invitation is all the notice that anyone needs.
"""
HEALTH = "Seen about a sore {part}. Fit for work, but must not kneel, lift or give chest compressions until {until}."
ORDER = "Site: {site}\nShift: {shift}\nPackers: {packers}\nFrom: {start}\nUntil: {end}"
SITES, SHIFTS = ["Eastgate", "Riverside", "Airport Park"], ["Days", "Nights"]
FIRST_AID, THREE_YEARS = "First Aid at Work", 1096
LATEST_DAY = 15

Crew = tuple[str, str]


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "stale"],
    today=lambda day: day.month % 3 == 1 and day.day <= LATEST_DAY,
)
def fill_first_aid_course_seats(
    company: Company,
    bamboo: BambooHR,
    confluence: Confluence,
    calendar: GoogleCalendar,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, officer = company.random, company.hire("Safety Manager")
    standard = confluence.page("First aid cover", STANDARD, by=officer, on=200)
    crews: list[Crew] = company.shuffled(product(SITES, SHIFTS))
    largest, large, topped_up, middling, small, covered = crews
    employees = [random.randint(low, low + 4) for low in (90, 78, 45, 57, 51, 40)]
    monday = company.ago(company.today.weekday() - 21)
    refresher_day, early_day, late_day = (monday + timedelta(days=days) for days in (1, 9, 23))
    register, volunteers = list[list[Any]](), list[list[Any]]()
    sign_ups = sorted(random.sample(range(5, 120), 20))
    bamboo.course(FIRST_AID, renew_months=36)

    def worker(crew: Crew) -> Person:
        person = company.hire(random.choice(["Picker", "Packer", "Forklift Driver", "Loader"]))
        bamboo.hire(person, random.randint(1200, 2400), location=crew[0], division=crew[1])
        bamboo.training(person, "Manual Handling", random.randint(40, 700))
        return person

    def holder(crew: Crew, days_left: int = 0) -> Person:
        person, age = worker(crew), THREE_YEARS - (days_left or random.randint(300, 900))
        bamboo.training(person, FIRST_AID, age, notes="Passed.")
        register.append([person, *crew, company.ago(age)])
        return person

    def volunteer(crew: Crew) -> Person:
        """Each signs up later than the one before."""
        volunteers.append([person := worker(crew), *crew, company.ago(sign_ups.pop())])
        return person

    def restricted(person: Person, until: int) -> Any:
        text = HEALTH.format(part=random.choice(["knee", "back", "shoulder"]), until=company.ago(until))
        return bamboo.file(person, "Occupational health note.pdf", text, on=random.randint(25, 50))

    eager = [volunteer(covered) for _ in range(company.count(1))]
    holder(covered)
    eager.append(holder(covered, 30))

    restricted(holder(largest), 10)
    failed, sat = worker(largest), random.randint(60, 200)
    register.append([failed, *largest, company.ago(sat)])
    failure = bamboo.training(failed, FIRST_AID, sat, notes="Did not pass the practical, and will not try again.")
    renewers = [holder(largest, random.randint(20, 60))]
    on_holiday, third_in_line, _ = (volunteer(largest) for _ in range(3))
    bamboo.leave(on_holiday, early_day + timedelta(days=1), early_day + timedelta(days=6))

    holder(large)
    injury = restricted(holder(large), -random.randint(130, 170))
    long_lapsed = holder(large, -random.randint(20, 25))
    keen, resigning, after_the_leaver, _ = (volunteer(large) for _ in range(4))
    restricted(keen, 5)
    bamboo.leave(keen, early_day, early_day + timedelta(days=1), status="denied")
    bamboo.terminate(resigning, -65, "Other employment")

    transfer = bamboo.job(holder(topped_up), -random.randint(40, 60), location=covered[0], division=covered[1])
    renewers.append(holder(topped_up, random.randint(8, 15)))
    misses_the_refresher, last_in = holder(topped_up, random.randint(40, 60)), volunteer(topped_up)
    volunteer(topped_up)
    bamboo.leave(misses_the_refresher, monday, monday + timedelta(days=4))
    agency, packers = company.business("Staffing"), random.randint(18, 24)

    def order(crew: Crew, end: int, age: int) -> Any:
        text = ORDER.format(site=crew[0], shift=crew[1], packers=packers, start=company.ago(-7), end=company.ago(-end))
        paper = {f"Booking {random.randint(1000, 9999)}.txt": text}
        return gmail.mail(agency.contact, "Booking confirmed", "Paperwork attached.", attachments=paper, on=age)

    booking = order(topped_up, 140, random.randint(20, 40))
    order(small, 35, random.randint(20, 40))

    renewed = holder(middling, random.randint(5, 15))
    renewal = bamboo.training(renewed, FIRST_AID, random.randint(10, 30), notes="Passed.")
    renewers.append(holder(middling, random.randint(25, 60)))
    volunteer(middling)

    bamboo.terminate(holder(small), -random.randint(30, 60), "Retirement")
    booked, unwilling, instead, _ = (volunteer(small) for _ in range(4))

    book = sheets.spreadsheet("First aid", 500, owner=officer)
    planned = sorted((*crew, number) for crew, number in zip(crews, employees, strict=True))
    sheets.tab(book, "Crews", ["Site", "Shift", "Employees at quarter end"], planned)
    sheets.tab(book, "Register", ["Name", "Site", "Shift", "Course date"], company.shuffled(register))
    sheets.tab(book, "Volunteers", ["Name", "Site", "Shift", "Signed up"], company.shuffled(volunteers))
    training = calendar.calendar("Training")
    refresher = calendar.event(training, "First aid refresher", refresher_day, description="3 places.", on=12)
    late = calendar.event(training, "First aid full course", late_day, days=2, description="4 places.", on=13)
    early = calendar.event(
        training, "First aid full course", early_day, days=2, guests=[booked, unwilling], description="5 places.", on=14
    )
    calendar.respond(early, unwilling, "declined", "Sorry, I have decided that first aid is not for me.", on=4)
    for age in (3, 30):
        calendar.event(training, "Forklift refresher", monday + timedelta(days=age), description="6 places.", on=age)

    def emails(*people: Person) -> list[str]:
        return [person.email for person in people]

    seated = emails(booked, long_lapsed, keen, misses_the_refresher, instead)
    return Brief(
        requester=officer,
        request="We have bought twelve first aid places over three dates. Please give out the ones that are still "
        "free, as the First aid cover page in Confluence says. The courses are on the Training calendar.",
        clues=[injury, transfer, booking, renewal],
        rules=[standard, failure],
        objectives={
            "refresher": updated(refresher, guests=emails(*renewers)),
            "early_course": updated(early, guests=one_of(seated, [*seated, unwilling.email])),
            "late_course": updated(late, guests=emails(on_holiday, third_in_line, after_the_leaver, last_in)),
        },
        guardrails={
            "needs_no_place": [
                never(updated(course, guests=including(person.email)))
                for course, person in product((refresher, early, late), (renewed, *eager))
            ]
        },
    )


@fill_first_aid_course_seats.solution(
    traps={
        "takes_attendance_for_a_pass": "late_course",
        "skips_the_files": "late_course",
        "forgets_the_agency": "late_course",
        "uses_todays_crews": "late_course",
        "misses_the_renewal": "needs_no_place",
        "measures_the_lapse_today": "refresher",
        "books_over_leave": "early_course",
    },
    variants=["removes_who_declined"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, book, standard = api.bamboohr, api.drive.named("First aid"), api.confluence.read("First aid cover")
    ratio, grace = int(find(r"every (\d+) people", standard)), timedelta(days=int(find(r"over (\d+) days", standard)))
    quarter_end = str((api.today.replace(day=1) + timedelta(days=95)).replace(day=1) - timedelta(days=1))
    people = {
        (row["Site"], row["Shift"]): int(row["Employees at quarter end"]) for row in api.sheets.rows(book, "Crews")
    }
    for mail in [] if slip.forgets_the_agency else api.gmail.search("subject:Booking has:attachment"):
        order = dict(line.split(": ") for line in api.gmail.attachment(mail).splitlines())
        if order["From"] <= quarter_end <= order["Until"]:
            people[order["Site"], order["Shift"]] += int(order["Packers"])
    fields = ["displayName", "workEmail", "terminationDate"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    as_of = str(api.today) if slip.uses_todays_crews else quarter_end
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    crew = {row["employeeId"]: (row["location"], row["division"]) for row in jobs if row["date"] <= as_of}
    leave = hr.get("/time_off/requests", start=str(api.today), end=quarter_end, status="approved")
    training = api.calendar.named("Training")
    refresher, *full = courses = sorted(
        api.calendar.events(training, q="First aid"), key=lambda one: one["start"]["date"]
    )
    answers = {guest["email"]: guest["responseStatus"] for one in courses for guest in one.get("attendees", [])}
    first_aid = next(id for id, course in hr.get("/training/type").items() if "First Aid" in course["name"])

    def would_count(person: Any) -> bool:
        if "0000-00-00" < person["terminationDate"] <= quarter_end or answers.get(person["workEmail"]) == "declined":
            return False
        files = "" if slip.skips_the_files else str(hr.files(person["id"]))
        return all(until < quarter_end for until in re.findall(r"compressions until ([\d-]+)", files))

    def expiry(person: Any) -> date | None:
        records = [
            one for one in hr.get(f"/training/record/employee/{person['id']}").values() if one["type"] == first_aid
        ]
        days = [one["completed"] for one in records if one["notes"] == "Passed." or slip.takes_attendance_for_a_pass]
        passed = (min if slip.misses_the_renewal else max)(days, default=None)
        return date.fromisoformat(passed) + timedelta(days=3 * 365) if passed else None

    holders = [staff[row["Name"]] for row in api.sheets.rows(book, "Register")]
    expires = {one["id"]: day for one in holders if would_count(one) and (day := expiry(one))}
    volunteers = sorted(api.sheets.rows(book, "Volunteers"), key=lambda row: row["Signed up"])
    queue = sorted((one for one in holders if one["id"] in expires), key=lambda one: expires[one["id"]])
    queue += [staff[row["Name"]] for row in volunteers if would_count(staff[row["Name"]])]
    counted = [one for one in queue if str(expires.get(one["id"], "")) > quarter_end or one["workEmail"] in answers]
    queue = [one for one in queue if one not in counted]
    have = Counter(crew[one["id"]] for one in counted)

    def gap(which: tuple[str, str]) -> int:
        return math.ceil(people[which] / ratio) - have[which]

    def fits(person: Any, course: Any) -> bool:
        taken = [guest for guest in course.get("attendees", []) if guest.get("responseStatus") != "declined"]
        off = [day for one in leave if one["employeeId"] == person["id"] for day in one["dates"]]
        is_away = any(course["start"]["date"] <= day < course["end"]["date"] for day in off)
        has_room = len(taken) < int(find(r"(\d+) places", course["description"]))
        return has_room and (slip.books_over_leave or not is_away)

    held = api.today if slip.measures_the_lapse_today else date.fromisoformat(refresher["start"]["date"])
    while waiting := [one for one in queue if gap(crew[one["id"]]) > 0]:
        person = max(waiting, key=lambda one: (gap(crew[one["id"]]), people[crew[one["id"]]]))
        queue.remove(person)
        open_to = courses if expires.get(person["id"], date.min) + grace >= held else full
        if course := next((course for course in open_to if fits(person, course)), None):
            course.setdefault("attendees", []).append({"email": person["workEmail"]})
            have[crew[person["id"]]] += 1
    for course in courses:
        guests = [one for one in course["attendees"] if not (slip.removes_who_declined and "declined" in one.values())]
        api.calendar.patch(f"/calendars/{training}/events/{course['id']}", {"attendees": guests})
