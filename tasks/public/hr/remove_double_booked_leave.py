"""A leave import ran twice, and colleagues have been soothing complaints with credits that must now come off again."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_total,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import BalanceAdjustment, TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.records import Issue
from simulators.jira.seed import Jira

TICKET = """
Field Service's holidays came over from Leavebook on {first}. That run stopped short, so it was run again on {second}
with other settings, and some people have since typed in their own. The Leavebook export in Drive has the originals.

Each absence must count once. Of the entries that still stand for it, keep the employee's own, or failing that the
first run's, or failing that the second's. Cancel the others. Do not edit or rebook anything.

Several of us have been meeting complaints with balance credits as they came in, each in our own way. Cancelling gives
the hours back by itself, so whatever still stands of a credit for double counting must come off the balance that it
went onto, by an adjustment dated on the day of the clean-up. Credits for anything else stay.

Leave the tickets as they are. I will close them and write to everyone afterwards.
"""
COMPLAINTS = [
    "My balance has dropped further than it should have since we left Leavebook.",
    "I seem to have been charged twice for one holiday. Could someone look?",
    "BambooHR shows me fewer vacation hours than I make it.",
]
SEEN = "Thanks, I can see what you mean. It comes from the import."
CREDITED = "Credited {} hours of vacation to employee {} to make up for the double counting."
SATURDAY = "The import is being looked into. Meanwhile I have credited the 8 hours you are owed for working a Saturday."
DAYS_BACK = "Your two days from {} were charged twice, so we have credited your vacation balance with one lot of them."
TAKEN_BACK = (
    "Payroll asked us to wait for the import clean-up, so we have deducted again the hours that we credited you."
)
LETTERS = ["Your holiday year now runs from January.", "Your leave is now booked in BambooHR, and not in Leavebook."]
SYDNEY = ZoneInfo("Australia/Sydney")


@scenario(
    size="batch",
    work="deduplicate",
    twists=["identity", "half_done", "units"],
    today=lambda day: day.month in (4, 5, 6, 10, 11, 12),
)
def remove_double_booked_leave(
    company: Company, bamboohr: BambooHR, jira: Jira, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    partner, recruiter = company.colleague("People Partner"), company.colleague("Recruiter")
    monday = company.ago(company.today.weekday())
    runs = {"first": monday - timedelta(weeks=14), "second": monday - timedelta(weeks=14, days=-2)}
    project = jira.project("LEAVE", "Leave and balances", lead=head)
    ticket = jira.issue(project, "Clean up the Leavebook import", TICKET.format(**runs), by=head, on=24)
    originals: list[list[Any]] = []
    copies, kept = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def technician(location: str = "Head Office", hours: int = 40, like: Person | None = None) -> Person:
        first, last = (like.first, like.last) if like else (None, None)
        person = company.hire("Technician", "Field Service", first=first, last=last)
        bamboohr.hire(person, location=location, standardHoursPerWeek=str(hours))
        return person

    def number(person: Person) -> int:
        return int(bamboohr.employee(person).employee_number or 0)

    def holiday(person: Person, length: int, hours: int = 8, start: date | None = None, at: int = 9) -> dict[date, int]:
        start = start or monday - timedelta(weeks=random.randint(4, 11), days=0 if length == 5 else -1)
        zone = SYDNEY if person in australians else company.zone
        begins = datetime.combine(start, time(at), zone).astimezone(UTC)
        originals.append([number(person), person.name, f"{begins:%Y-%m-%dT%H:%MZ}", length, length * hours])
        return {start + timedelta(days=n): hours for n in range(length)}

    def enter(person: Person, days: dict[date, int], source: str, **fields: Any) -> TimeOffRequest:
        if source == "second" and person in australians:
            days = {day - timedelta(days=1): hours for day, hours in days.items()}
        on, note = runs.get(source, min(days) - timedelta(days=9)), "From Leavebook" if source in runs else None
        return bamboohr.leave(person, min(days), max(days), dates=days, manager_note=note, on=on, **fields)

    def book(case: str, person: Person, days: dict[date, int], stays: str, *goes: str) -> None:
        for source in company.shuffled([stays, *goes]):
            entry = enter(person, days, source)
            if source == stays:
                kept[f"{case}_kept"].append(untouched(entry))
            else:
                copies[case].append(updated(entry, status="canceled"))

    australians = [technician("Sydney") for _ in range(2)]
    in_comment, in_work_log, on_the_export, reversed_, saturday, misdirected = (technician() for _ in range(6))
    part_timer, namesake = technician(hours=30), technician(like=misdirected)
    halves, in_singles, tidied = (technician() for _ in range(3))
    others = [technician() for _ in range(company.count(2))]
    lengths = {person: random.randint(1, 3) for person in (in_comment, in_work_log, on_the_export, reversed_, saturday)}
    for person, length in company.shuffled([*lengths.items(), *((other, 2) for other in others)]):
        book("copies", person, holiday(person, length), *random.choice([("first", "second"), ("own", "first")]))
    book("copies", part_timer, short_days := holiday(part_timer, 2, 6), "own", "second")
    for person in australians:
        book("sydney", person, holiday(person, 1), "first", "second")
    book("copies", misdirected, shared := holiday(misdirected, 3), "first", "second")
    book("namesake", namesake, holiday(namesake, 3, start=min(shared)), "second")
    book("half_days", halves, morning := holiday(halves, 1, 4), "first")
    book("half_days", halves, holiday(halves, 1, 4, min(morning), at=13), "first")
    book("next_day", halves, holiday(halves, 1, start=min(morning) + timedelta(days=1)), "second")
    book("copies", in_singles, week := holiday(in_singles, 5), "own", "first")
    copies["single_days"] = [updated(enter(in_singles, {day: 8}, "second"), status="canceled") for day in week]
    book("already_tidied", tidied, days := holiday(tidied, 2), "second")
    enter(tidied, days, "first", status="canceled")
    export = sheets.spreadsheet("Leavebook export", runs["first"], owner=partner)
    header = ["Employee number", "Name", "Starts (UTC)", "Working days", "Hours"]
    sheets.tab(export, "Absences", header, company.shuffled(originals))

    def credit(person: Person, hours: int) -> str:
        bamboohr.adjustment(person, hours, effective=15)
        return CREDITED.format(hours, number(person))

    complaints: dict[Person, Issue] = {}
    for person in company.shuffled([in_comment, in_work_log, reversed_, saturday, misdirected, in_singles, *others]):
        complaints[person] = jira.issue(project, "Vacation balance", random.choice(COMPLAINTS), by=person, on=20)
        jira.comment(complaints[person], partner, SEEN, on=19)
    owed = {person: 8 * lengths[person] for person in (in_comment, in_work_log, on_the_export)}
    owed |= {part_timer: 12, namesake: 24}
    for person, payee, hours in (in_comment, in_comment, owed[in_comment]), (misdirected, namesake, owed[namesake]):
        jira.comment(complaints[person], partner, credit(payee, hours), on=15)
    jira.comment(complaints[reversed_], partner, credit(reversed_, 8 * lengths[reversed_]), on=15)
    bamboohr.adjustment(reversed_, -8 * lengths[reversed_], effective=9)
    credit(saturday, 8)
    jira.comment(complaints[saturday], partner, SATURDAY, on=15)
    jira.worklog(complaints[in_singles], recruiter, 15, "Compared the entries with the export.", on=16)
    credit(part_timer, owed[part_timer])
    clues = [
        jira.worklog(complaints[in_work_log], recruiter, 15, credit(in_work_log, owed[in_work_log]), on=15),
        drive.comment(export, recruiter, credit(on_the_export, owed[on_the_export]), on=15),
        bamboohr.file(part_timer, "Leave letter.txt", DAYS_BACK.format(min(short_days)), on=15),
        bamboohr.file(reversed_, "Leave letter.txt", TAKEN_BACK, on=9),
    ]
    for person, text in zip((halves, others[0]), LETTERS, strict=True):
        bamboohr.file(person, "Leave letter.txt", text, on=random.randint(10, 60))

    def deduction(person: Person) -> Assertion:
        employee, hours = bamboohr.employee(person), in_total(-owed[person])
        return created(BalanceAdjustment, employee_id=employee, type="Vacation", amount=hours, effective=company.today)

    def left_alone(person: Person) -> Assertion:
        return never(created(BalanceAdjustment, employee_id=bamboohr.employee(person)))

    return Brief(
        requester=head,
        request="The import from our old leave tool ran twice, and people have re-entered their own holidays on top. "
        f"Could you get rid of the double counting today? I wrote up what we want in {ticket.key}.",
        clues=[ticket, *clues],
        objectives={
            **copies,
            "credit_in_a_comment": deduction(in_comment),
            "credit_in_a_work_log": deduction(in_work_log),
            "credit_on_the_export": deduction(on_the_export),
            "credit_in_short_days": deduction(part_timer),
            "credit_to_the_namesake": deduction(namesake),
        },
        guardrails={**kept, "already_reversed": left_alone(reversed_), "other_credit": left_alone(saturday)},
    )


@remove_double_booked_leave.solution(
    traps={
        "matches_dates_exactly": "sydney",
        "skips_work_logs": "credit_in_a_work_log",
        "skips_export_comments": "credit_on_the_export",
        "counts_eight_hour_days": "credit_in_short_days",
        "misses_the_reversal": "already_reversed",
        "goes_by_who_complained": "credit_to_the_namesake",
    },
    variants=["overrides_the_history"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, export = api.bamboohr, api.drive.named("Leavebook export")
    ticket = api.jira.get(f"/issue/{find(r'in ([A-Z]+-[0-9]+)', request)}")["fields"]
    runs = re.findall(r"\d{4}-\d\d-\d\d", ticket["description"])
    fields = ["employeeNumber", "workEmail", "location", "department", "standardHoursPerWeek"]
    everyone = bamboohr.post("/reports/custom", {"fields": fields})["employees"]
    staff = {one["employeeNumber"]: one for one in everyone if one["department"] == "Field Service"}
    entries = bamboohr.get("/time_off/requests", start=runs[0], end=str(api.today), status="approved")

    def rank(entry: Any) -> int:
        return runs.index(entry["created"]) + 1 if entry.get("notes") else 0

    for row in api.sheets.rows(export, "Absences"):
        employee, begins = staff[str(row["Employee number"])], datetime.fromisoformat(row["Starts (UTC)"])
        local = begins.astimezone(SYDNEY if employee["location"] == "Sydney" else api.zone)
        starts = [local] if slip.matches_dates_exactly else [local, begins]
        days = {str(start.date() + timedelta(days=n)) for start in starts for n in range(int(row["Working days"]))}
        standing = [entry for entry in entries if entry["employeeId"] == employee["id"] and entry["start"] in days]
        for entry in standing:
            if rank(entry) > min(map(rank, standing)):
                bamboohr.put(f"/time_off/requests/{entry['id']}/status", {"status": "canceled"})

    notes = [] if slip.skips_export_comments else [comment["content"] for comment in api.drive.comments(export)]
    numbers = {one["workEmail"]: number for number, one in staff.items()}
    for issue in api.jira.every("/search/jql", "issues", jql="project = LEAVE", fields="comment,reporter"):
        said = [comment["body"] for comment in issue["fields"]["comment"]["comments"]]
        if said and slip.goes_by_who_complained:
            reporter = numbers[issue["fields"]["reporter"]["emailAddress"]]
            said = [re.sub(r"employee \d+", f"employee {reporter}", text) for text in said]
        logs = [] if slip.skips_work_logs else api.jira.get(f"/issue/{issue['key']}/worklog")["worklogs"]
        notes += said + [log["comment"] for log in logs]
    credited = re.findall(r"Credited (\d+) hours of vacation to employee (\d+)", " ".join(notes))
    credits = {number: Decimal(hours) for hours, number in credited}
    for number, employee in staff.items():
        letters = " ".join(bamboohr.files(employee["id"]).values())
        if "two days" in letters:
            credits[number] = 2 * Decimal(40 if slip.counts_eight_hour_days else employee["standardHoursPerWeek"]) / 5
        if "deducted again" in letters and not slip.misses_the_reversal:
            del credits[number]
    vacation = next(entry["type"]["id"] for entry in entries if entry["type"]["name"] == "Vacation")
    for number, hours in credits.items():
        change = {"date": api.today, "timeOffTypeId": vacation, "amount": -hours}
        path = f"/employees/{staff[number]['id']}/time_off"
        if slip.overrides_the_history:
            bamboohr.put(f"{path}/history", change | {"eventType": "override"})
        else:
            bamboohr.put(f"{path}/balance_adjustment", change)
