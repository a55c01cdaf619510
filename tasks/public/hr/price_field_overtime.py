"""Lift engineers' worklogs become payroll lines. A job's label, and the obvious record of what is settled, mislead."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

AGREEMENT = """
Field service agreement: work outside the shift

Lift engineers log time outside their shift, and no other time, in Jira. A worklog belongs wholly to the day on which it
began, by the office clock, and is paid at that day's hourly rate in BambooHR.

The control room alone decides whether a job is a call-out or planned work. Planned work is paid only if the engineer's
manager agreed to it in #overtime, and only up to the hours agreed. Call-outs need nobody's permission and are paid for
the time logged, or for at least {minimum} hours if the engineer, by their own account, found someone shut in the car.

Nothing is paid for putting right a fault that the same engineer caused, or for a job that has been made up to them
already, in time off or in money, through payroll or not.

The rate is time and a half (pay code OT15), or double time (OT20) on Sundays, except where someone was taken on with
better terms. Payroll takes one line for each engineer and pay code that has any hours, on the Overtime tab of the
Payroll input sheet. Hours are those paid for, before any multiplier, and the amount is in dollars and cents.
"""
OCCUPIED = [
    "Car stood between 3 and 4 with a blown door fuse. Wound it down, and a lady and her dog stepped out.",
    "Overspeed switch had tripped. Levelled the car, and the two cleaners in it were glad of the air. Reset it.",
]
EMPTY = [
    "The caretaker had the doors open and everyone home before I pulled up. Replaced the lock contact and tested.",
    "Alarm button was jammed in, which is what the neighbours heard. Car parked at ground with nobody about. Freed it.",
    "Grit in the door track at 5. A resident watched from the landing and had plenty to say. Cleaned out and tested.",
]
CALLS = ["Lift stopped", "Alarm sounding, passenger reported trapped", "Doors not opening", "Out of service"]
PLANS = ["Rope change", "Brake overhaul", "Load test", "Door operator swap", "Controller upgrade"]
OWN_FAULT = "My own doing: I left the pit switch half latched when I was here at noon. Nobody aboard. Reset and tested."
IN_LIEU, ADVANCE = "Taking this instead of the money for {}.", "Overtime for {}, paid early and in full."
CONTRACT = "{name} is employed as a Lift Engineer, for 40 hours a week. The field service agreement applies. {term}"
TERMS = ["The van may be kept at home.", "Notice is six weeks on either side.", "We replace worn tools at our cost."]
BETTER_TERM = "As at their last firm, overtime on Saturdays is also at double time."
HEADER = ["Period ending", "Employee number", "Pay code", "Hours", "Amount", "Note"]
MULTIPLES = {"OT15": Decimal("1.5"), "OT20": Decimal(2)}
CASES = ("relabelled", "time_in_lieu", "paid_early", "own_rework", "own_terms", "paid_by_check")
SATURDAY, SUNDAY, RISE = 5, 6, 9


@scenario(size="batch", work="calculate", twists=["units", "evidence", "stale"], today=lambda day: day.weekday() > 0)
def price_field_overtime(
    company: Company,
    jira: Jira,
    bamboo: BambooHR,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    books: QuickBooks,
) -> Brief:
    random, coo, manager = company.random, company.colleague("COO"), company.hire("Area Manager")
    dispatcher = company.hire("Control Room Dispatcher", manager=manager)
    monday, minimum = company.ago(company.today.weekday() + 14), random.choice([3, 4])

    def at(day: int, hour: float = 0) -> datetime:
        return datetime.combine(monday, time(), company.zone) + timedelta(days=day, hours=hour)

    crew = [company.hire("Lift Engineer", manager=manager) for _ in CASES]
    relabeller, rested, advanced, careless, favoured, raised = cast = company.shuffled(crew)
    rates = {engineer: Decimal(random.randrange(3200, 4800, 40)) / 100 for engineer in crew}
    for engineer in crew:
        bamboo.hire(engineer, payType="Hourly", payRate=rates[engineer])
    terms = {engineer: random.choice(TERMS) for engineer in crew} | {favoured: BETTER_TERM}
    contracts = {
        who: bamboo.file(who, "Contract.txt", CONTRACT.format(name=who.name, term=term), on=400)
        for who, term in terms.items()
    }
    bamboo.pay(raised, at(RISE).date(), rates[raised] + 2, reason="Annual review")

    agreement = drive.doc("Field service agreement", AGREEMENT.format(minimum=minimum), owner=coo, on=380)
    lifts, asks = jira.project("LIFT", "Lift service", lead=manager), slack.channel("overtime", *crew, on=300)
    earned: dict[tuple[Person, str], list[tuple[Decimal, Decimal]]] = defaultdict(list)
    free = company.shuffled((who, day) for who, day in product(crew, range(1, 13)) if day % 7 < SATURDAY)

    def work(who: Person, job: Issue, day: int, hours: float, paid: float, account: str) -> Issue:
        is_double = day % 7 == SUNDAY or (who == favoured and day % 7 == SATURDAY)
        start, code = at(day, random.randint(18, 20)), "OT20" if is_double else "OT15"
        jira.worklog(job, who, int(hours * 60), on=start)
        jira.comment(job, who, account, on=start + timedelta(hours=hours))
        jira.move(job, "Done", by=who, on=start + timedelta(hours=hours))
        if paid:
            rate = rates[who] + 2 * (who == raised and day >= RISE)
            earned[who, code].append((Decimal(paid), Decimal(paid) * rate * MULTIPLES[code]))
        return job

    def evening(who: Person) -> int:
        return free.pop(next(place for place, (engineer, _) in enumerate(free) if engineer == who))[1]

    def job(day: int, faults: list[str], label: str, who: Person) -> Issue:
        summary = f"{company.business('House').name}: {random.choice(faults)}"
        return jira.issue(lifts, summary, by=dispatcher, assignee=who, labels=[label], on=at(day, 7))

    def call_out(who: Person, hours: float, paid: float, accounts: list[str], day: int = 0) -> Issue:
        day = day or evening(who)
        return work(who, job(day, CALLS, "call-out", who), day, hours, paid, random.choice(accounts))

    def planned(who: Person, answerer: Person, overrun: float) -> None:
        day, hours = evening(who), random.randint(3, 5) / 2
        booked, paid = job(day - 6, PLANS, "planned", who), hours * (answerer == manager)
        work(who, booked, day, hours + overrun, paid, "All done and back in service.")
        ask = slack.post(asks, who, f"Can I do {booked.key} this evening? Up to {hours:g} hours.", on=at(day, 8))
        slack.reply(ask, answerer, random.choice(["Fine by me.", "Yes, go ahead.", "OK, book it in."]))

    def site(issue: Issue) -> str:
        return issue.summary.split(":")[0]

    def follows_a_repair(who: Person, repairer: Person) -> None:
        callback, day = call_out(who, 2, 2 * (who != repairer), EMPTY[:1]), -random.randint(8, 30)
        summary = f"{site(callback)}: Renew door locks"
        repair = jira.issue(lifts, summary, by=dispatcher, assignee=repairer, status="Done", on=at(day, 7))
        jira.comment(repair, repairer, "Fitted the new locks this morning.", on=at(day, 12))
        with jira.dated(at(14, 9)):
            jira.link(repair, "causes", callback)

    def refiled(who: Person, by: Person) -> None:
        day = evening(who)
        booked = job(day, CALLS[2:], "planned", who)
        work(who, booked, day, 2.5, 2.5 * (by == dispatcher), EMPTY[2])
        jira.edit(booked, by=by, labels=["call-out"], on=at(day, 23))

    for engineer in crew:
        planned(engineer, random.choice([manager, manager, company.colleague("Office Manager")]), random.randint(0, 1))
        call_out(engineer, random.randint(2, 5) / 2, minimum, OCCUPIED)
    for engineer in random.sample(crew, company.count(1)):
        call_out(engineer, 1.5, 1.5, EMPTY)
    for engineer, day in ((rested, -1), (favoured, SATURDAY), (careless, SATURDAY + 7), (relabeller, 13)):
        call_out(engineer, 2.5, 2.5 * (day > 0), EMPTY, day)
    refiled(relabeller, by=relabeller)
    refiled(rested, by=dispatcher)
    call_out(raised, 1, 0, [OWN_FAULT])
    follows_a_repair(careless, repairer=careless)
    follows_a_repair(advanced, repairer=raised)

    note = IN_LIEU.format(site(call_out(rested, 3, 0, EMPTY)))
    time_off = bamboo.leave(rested, at(21).date(), type="Time in lieu", amount="4.5", note=note, on=1)
    note = ADVANCE.format(site(call_out(advanced, 3, 0, EMPTY, SATURDAY)))
    amount = 3 * rates[advanced] * MULTIPLES["OT15"]
    advance = bamboo.row(advanced, "bonus", date=at(8).date(), amount=amount, comment=note, on=at(8, 10))
    note = ADVANCE.format(site(call_out(raised, 3, 0, EMPTY, SATURDAY)))
    wages = books.line(books.account("Wages", "Expense"), 3 * rates[raised] * MULTIPLES["OT15"], note)
    check = books.expense(raised, wages, on=at(8, 11))
    parking = f"Parking at {site(call_out(favoured, 1, 1, EMPTY, SUNDAY))}, paid back."
    books.expense(favoured, books.line("General Expenses", 18, parking), on=at(9, 11))

    numbers = {engineer: int(bamboo.employee(engineer).employee_number or 0) for engineer in crew}
    previous = [(at(-1).date(), numbers[who], "OT20", 2.5, rates[who] * 5) for who in crew]
    tab = sheets.tab(sheets.spreadsheet("Payroll input", on=random.randint(20, 60)), "Overtime", HEADER, previous)
    lines: dict[str, list[Assertion]] = defaultdict(list)
    for (who, code), parts in earned.items():
        hours, total = map(sum, zip(*parts, strict=True))
        cells = {"Employee number": numbers[who], "Pay code": code, "Hours": hours, "Amount": total}
        lines[CASES[cast.index(who)]].append(created(Row, cells=cells | {"Period ending": at(13).date()}, tab=tab))
    return Brief(
        requester=company.colleague("People Partner"),
        request=f"Payroll closes today and the lift engineers' overtime for {monday} to {at(13).date()} isn't in. "
        "Would you price it and add the lines? The field service agreement is in Drive.",
        clues=[agreement, time_off, advance, check, contracts[favoured]],
        objectives=lines,
    )


@price_field_overtime.solution(
    traps={
        "trusts_the_label": "relabelled",
        "stops_at_the_period": "time_in_lieu",
        "skips_other_payments": "paid_early",
        "skips_the_links": "own_rework",
        "skips_the_books": "paid_by_check",
        "skips_the_contracts": "own_terms",
    },
    variants=["adds_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    first, last = re.findall(r"\d{4}-\d\d-\d\d", request)
    bamboo, jira, agreement = api.bamboohr, api["jira"], api.drive.named("Field service agreement")
    minimum = Decimal(find(r"at least (\d+) hours", api.drive.read(agreement)))
    staff = bamboo.post("/reports/custom", {"fields": ["displayName", "jobTitle", "employeeNumber"]})["employees"]
    named = {person["displayName"]: person for person in staff}
    manager, asks = api.slack.titled("Area Manager"), api.slack.history("overtime")
    pay = sorted(bamboo.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    until = last if slip.stops_at_the_period else api.today + timedelta(days=90)
    settled = str(bamboo.get("/time_off/requests", start=first, end=until, status="approved"))
    settled += "" if slip.skips_other_payments else str(bamboo.get("/employees/all/tables/bonus"))
    checks = [] if slip.skips_the_books else api.quickbooks.query("Purchase", f"TxnDate >= '{first}'")
    settled += str([check for check in checks if "Overtime for" in str(check)])

    def contract(employee: str) -> str:
        return "" if slip.skips_the_contracts else " ".join(api.bamboohr.files(employee).values())

    def is_own_fault(links: list[Any], engineer: str) -> bool:
        causes = [jira.get(f"/issue/{link['inwardIssue']['key']}", fields="assignee") for link in links]
        return any(cause["fields"]["assignee"]["displayName"] == engineer for cause in causes)

    def label_of(issue: Any, engineer: str) -> str:
        history = [] if slip.trusts_the_label else jira.get(f"/issue/{issue['key']}/changelog")["values"]
        own = [item for change in history if change["author"]["displayName"] == engineer for item in change["items"]]
        return str(next((one["fromString"] for one in own if one["field"] == "labels"), issue["fields"]["labels"][0]))

    jql = f'worklogDate >= "{first}" AND worklogDate <= "{last}"'
    lines: dict[tuple[str, str], list[Decimal]] = defaultdict(lambda: [Decimal(), Decimal()])
    for issue in jira.every("/search/jql", "issues", jql=jql, fields="summary,labels,issuelinks,comment"):
        fields, path = issue["fields"], f"/issue/{issue['key']}"
        (log,) = jira.get(f"{path}/worklog")["worklogs"]
        start = datetime.strptime(log["started"], "%Y-%m-%dT%H:%M:%S.%f%z").astimezone(api.zone)
        engineer, hours = named[log["author"]["displayName"]], Decimal(log["timeSpentSeconds"]) / 3600
        if engineer["jobTitle"] != "Lift Engineer" or fields["summary"].split(":")[0] in settled:
            continue
        name, account = engineer["displayName"], str(fields["comment"])
        if "My own doing" in account or (not slip.skips_the_links and is_own_fault(fields["issuelinks"], name)):
            continue
        if label_of(issue, name) == "planned":
            ask = next((post for post in asks if f"{issue['key']} " in post.text), None)
            if not ask or not any(post.thread_ts == ask.ts and post.author == manager for post in asks):
                continue
            hours = min(hours, Decimal(find(r"Up to (\S+)", ask.text)))
        elif re.search("her dog|cleaners in it", account):
            hours = max(hours, minimum)
        *_, row = (row for row in pay if row["employeeId"] == engineer["id"] and row["startDate"] <= str(start.date()))
        has_own_rate = start.weekday() == SATURDAY and "Saturdays" in contract(engineer["id"])
        code = "OT20" if start.weekday() == SUNDAY or has_own_rate else "OT15"
        lines[engineer["employeeNumber"], code][0] += hours
        lines[engineer["employeeNumber"], code][1] += hours * Decimal(row["rate"]["value"]) * MULTIPLES[code]
    note = ["Priced from Jira"] * slip.adds_notes
    rows = [[last, *line, *figures, *note] for line, figures in lines.items() if figures[0]]
    api.sheets.append(api.drive.named("Payroll input"), "Overtime", rows)
