"""A baby comes early. The father's leave is rebuilt in two blocks, between which his office and his week change."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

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
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.records import TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar

POLICY = """
Each parent has 5 weeks of Parental Leave, or 8 if on the day of the birth they have been our employee for two years.
The family also has a pool of 4 weeks of Shared Parental Leave. Where both parents work here, whatever one has booked
or asked for is gone for the other. The Head of People's latest word on these figures stands, even before I edit them.

A week is as many days as the person taking it works in a week. Leave is used only on days that they would otherwise
have worked, going by the terms and the office that they will have on each day, which may not be today's. Each office
has a calendar of its holidays. Use their own weeks first, then the pool, and then Unpaid Leave.

In BambooHR, book one approved request for each type of leave in each block, with the hours on each day. Cancel
whatever it replaces.

The handover is half an hour at 10:00, by the clock of the parent's office, on their first working day after the last
block. Its guests are the parent, their cover and whoever is their manager on that day, and nobody else.
"""
NEWS = """
She couldn't wait! Our daughter was born on {born}, and she and {partner} are both doing well.

Could you scrap what I had booked? I would now like two blocks: from {0} to {1}, and then from {2} to {3}, all dates
included. I know that the end of it may be unpaid, and that's fine.
"""
TERMS = "Terms of work. Your working days are {days}, {hours} hours a day."
CHANGE = "We have agreed to your request. From {} your working days are Tuesday to Friday, at the same hours a day."
OWN, POOL, UNPAID = "Parental Leave", "Shared Parental Leave", "Unpaid Leave"
OFFICES = {"Anchorage": "America/Anchorage", "Honolulu": "Pacific/Honolulu", "Halifax": "America/Halifax"}
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]


@scenario(
    size="deep",
    work="schedule",
    twists=["units", "stale", "coupled"],
    today=lambda day: day.weekday() == 0 and day.month in (1, 2, 7, 8) and 5 < day.day < 24,
)
def split_parental_leave_into_blocks(
    company: Company, bamboohr: BambooHR, confluence: Confluence, gmail: Gmail, calendar: GoogleCalendar
) -> Brief:
    random, head, adviser = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    old_manager, new_manager = (company.hire("Survey Lead") for _ in range(2))
    father, cover = (company.hire("Surveyor", manager=old_manager) for _ in range(2))
    mother, born = company.hire("Estimator"), company.ago(2)
    office, hours, pool = random.choice(list(OFFICES)), random.choice([7, 9]), random.choice([6, 7])

    def day(week: int, weekday: int = 0) -> date:
        return company.today + timedelta(weeks=week, days=weekday)

    policy = confluence.page("Parental leave", POLICY, space="People", by=adviser, on=300)
    question = confluence.comment(policy, cover, "Does any of this differ for adoptions?", on=120)
    answer = f"No, it is all the same. And for births and adoptions from today, the family's pool is {pool} weeks."
    raised = confluence.comment(question, head, answer, on=118)

    employed = born - relativedelta(years=2) + timedelta(days=random.randint(6, 12))
    terms: dict[str, Any] = {"location": "Head Office", "standardHoursPerWeek": str(4 * hours)}
    bamboohr.hire(father, employed - timedelta(days=150), employmentHistoryStatus="Contractor", **terms)
    bamboohr.status(father, employed, "Part-Time")
    bamboohr.file(father, "Terms of work.txt", TERMS.format(days="Monday to Thursday", hours=hours), on=employed)
    bamboohr.hire(mother, standardHoursPerWeek="24", employmentHistoryStatus="Part-Time")
    bamboohr.file(mother, "Terms of work.txt", TERMS.format(days="Tuesday to Thursday", hours=8), on=400)
    first_block, second_start, end = random.randint(3, 4), 7, random.randint(15, 16)
    new_week = bamboohr.file(father, "Reply to request.txt", CHANGE.format(day(6)), on=30)
    transfer = bamboohr.job(father, day(5), manager=new_manager, location=office, on=25)
    bamboohr.time_off_type(POOL, per_month=None)

    def book(person: Person, type: str, weeks: range, **fields: Any) -> TimeOffRequest:
        weekdays, each, entered = (range(4), hours, 70) if person == father else (range(1, 4), 8, 1)
        dates = {day(week, weekday): each for week in weeks for weekday in weekdays}
        return bamboohr.leave(person, min(dates), max(dates), type, dates=dates, on=entered, **fields)

    old = [book(father, OWN, range(3, 11)), book(father, POOL, range(11, 12))]
    asked_for = book(mother, POOL, range(46, 47), status="requested")
    hers = [book(mother, OWN, range(5)), book(mother, POOL, range(5, 7)), asked_for]
    book(mother, POOL, range(7, 8), status="canceled")

    closed = {
        "Head Office": [day(1, random.randint(1, 3)), day(9, random.randint(1, 3))],
        office: [day(2, random.randint(1, 3)), day(8, random.randint(1, 3)), day(end, 1)],
    }
    for place, holidays in closed.items():
        diary = calendar.calendar(f"{place} holidays", time_zone=OFFICES.get(place, str(company.zone)))
        for holiday in holidays:
            calendar.event(diary, "Office closed", holiday, on=150)
    title, guests = f"Handover back to {father.name}", [father, cover, old_manager]
    handover = calendar.event(
        company.me, title, calendar.at(day(12), 10), guests=guests, description=f"Cover: {cover.name}", on=50
    )
    plan = gmail.mail(
        father, "My parental leave", f"The baby is due on {day(3)}. I'd like nine weeks from then.", on=72
    )
    blocks = day(0), day(first_block - 1, 4), day(second_start), day(end - 1, 4)
    news = gmail.reply(plan, father, NEWS.format(*blocks, born=born, partner=mother.name), on=1)

    first = [day(week, n) for week in range(first_block) for n in range(4) if day(week, n) not in closed["Head Office"]]
    second = [
        day(week, n) for week in range(second_start, end) for n in range(1, 5) if day(week, n) not in closed[office]
    ]
    own_ends = 5 * 4 - len(first)
    pool_ends = own_ends + (pool - 3) * 4

    def booked(type: str, days: list[date]) -> Assertion:
        slack = timedelta(days=4)  # A request may begin or end on days that he would not have worked.
        return created(
            TimeOffRequest,
            employee_id=bamboohr.employee(father),
            type=type,
            status="approved",
            start=between(days[0] - slack, days[0]),
            end=between(days[-1], days[-1] + slack),
            dates={str(one): hours for one in days},
            amount=hours * len(days),
        )

    back = datetime.combine(day(end, 2), time(10), ZoneInfo(OFFICES[office]))
    meeting = {"start": back, "end": back + timedelta(minutes=30)}
    invited = [person.email for person in (father, cover, new_manager)]
    return Brief(
        requester=adviser,
        request=f"{father.name}'s baby has arrived early! Could you rebook his parental leave the way he asks in his "
        "email, and move his handover to match? The rules are on my Confluence page. I'll let him know myself.",
        clues=[policy, raised, news, new_week, transfer, asked_for],
        objectives={
            "old_requests": [updated(request, status="canceled") for request in old],
            "first_block": booked(OWN, first),
            "own_weeks": booked(OWN, second[:own_ends]),
            "pool": booked(POOL, second[own_ends:pool_ends]),
            "unpaid": booked(UNPAID, second[pool_ends:]),
            "handover": either(
                updated(handover, **meeting, guests=invited),
                [deleted(handover), created(Event, **meeting, people=invited)],
            ),
        },
        guardrails={"her_leave": [untouched(request) for request in hers]},
        allowed=[updated(handover, description=ANY), told(father)],
    )


@split_parental_leave_into_blocks.solution(
    traps={
        "counts_from_the_hire_date": "own_weeks",
        "keeps_his_old_week": "own_weeks",
        "skips_the_replies": "pool",
        "looks_six_months_ahead": "pool",
        "misses_the_transfer": "handover",
    },
    variants=["replaces_a_request"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, news = api.bamboohr, api.gmail.search("subject:parental")[-1]
    born, *limits = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", news.text))
    (page,) = api.confluence.get("/api/v2/pages", title="Parental leave", **{"body-format": "storage"})["results"]
    short, long = map(int, re.findall(r"\d+", find(r"has (\d+ weeks .*? or \d+)", str(page))))
    pool = Decimal(find(r"pool of (\d+)", str(page)))
    (question,) = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
    if not slip.skips_the_replies:
        replies = api.confluence.get(f"/api/v2/footer-comments/{question['id']}/children", **{"body-format": "storage"})
        pool = Decimal(find(r"pool is (\d+)", str(replies)))
    fields = ["displayName", "workEmail", "standardHoursPerWeek"]
    staff = {one["displayName"]: one for one in bamboohr.post("/reports/custom", {"fields": fields})["employees"]}
    father, mother = staff[find(r"\) <\S+> (.+?)'s baby", request)], staff[find(r"she and (.+?) are", news.text)]
    path = f"/employees/{father['id']}"
    statuses = bamboohr.get(f"{path}/tables/employmentStatus")
    employed = min(
        row["date"] for row in statuses if row["employmentStatus"] != "Contractor" or slip.counts_from_the_hire_date
    )
    own = long if date.fromisoformat(employed) + relativedelta(years=2) <= born else short
    horizon = api.today + timedelta(days=180 if slip.looks_six_months_ahead else 730)
    requests = bamboohr.get("/time_off/requests", start=str(born), end=str(horizon), status="approved,requested")
    for hers in (one for one in requests if one["employeeId"] == mother["id"] and one["type"]["name"] == POOL):
        pool -= Decimal(hers["amount"]["amount"]) / Decimal(mother["standardHoursPerWeek"])

    papers = " ".join(bamboohr.files(father["id"]).values())
    hours, changes = int(find(r"(\d+) hours a day", papers)), find(r"From (\S+) your", papers)
    jobs = sorted(bamboohr.get(f"{path}/tables/jobInfo"), key=lambda row: row["date"])
    jobs = jobs[:1] if slip.misses_the_transfer else jobs
    diaries = {job["location"]: api.calendar.named(f"{job['location']} holidays") for job in jobs}
    closed = {place: [one["start"]["date"] for one in api.calendar.events(id)] for place, id in diaries.items()}

    def job_on(day: date) -> Any:
        return [job for job in jobs if job["date"] <= str(day)][-1]

    def working_days(start: date, end: date) -> list[date]:
        is_changed = str(start) >= changes and not slip.keeps_his_old_week
        first = WEEKDAYS.index(find(r"your working days are (\w+)" if is_changed else r"Your .*? are (\w+)", papers))
        days = (start + timedelta(days=n) for n in range((end - start).days + 1))
        return [
            day for day in days if 0 <= day.weekday() - first < 4 and str(day) not in closed[job_on(day)["location"]]
        ]

    types = {type["name"]: type["id"] for type in bamboohr.get("/meta/time_off/types")["timeOffTypes"]}
    old = [one["id"] for one in requests if one["employeeId"] == father["id"]]
    replaced = {"previousRequest": old.pop()} if slip.replaces_a_request else {}
    for id in old:
        bamboohr.put(f"/time_off/requests/{id}/status", {"status": "canceled"})
    allowance = iter([OWN] * (4 * own) + [POOL] * int(4 * pool))
    for start, end in (limits[:2], limits[2:]):
        for type, run in groupby(working_days(start, end), key=lambda _: next(allowance, UNPAID)):
            dates = [{"ymd": day, "amount": hours} for day in run]
            body = {"start": dates[0]["ymd"], "end": dates[-1]["ymd"], "timeOffTypeId": types[type], "dates": dates}
            bamboohr.put(f"{path}/time_off/request", body | {"status": "approved"} | replaced)
            replaced = {}

    back = working_days(limits[3] + timedelta(days=1), limits[3] + timedelta(days=14))[0]
    zone = api.calendar.get(f"/calendars/{diaries[job_on(back)['location']]}")["timeZone"]
    begins = datetime.combine(back, time(10), ZoneInfo(zone))
    (handover,) = api.calendar.events("primary", q="Handover back")
    guests = father, staff[find(r"Cover: (.+)", handover["description"])], staff[job_on(back)["reportsTo"]]
    moved = {
        "start": {"dateTime": begins.isoformat()},
        "end": {"dateTime": (begins + timedelta(minutes=30)).isoformat()},
        "attendees": [{"email": guest["workEmail"]} for guest in guests],
    }
    api.calendar.patch(f"/calendars/primary/events/{handover['id']}", moved)
