"""Lift engineers' worklogs become payroll lines. Some jobs were filed elsewhere, and some have been settled already."""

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
from simulators.jira.records import Issue, Project
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

AGREEMENT = """
Field service agreement: work outside the shift

Lift engineers log time outside their shift, and no other time, in Jira. A worklog belongs wholly to the day on which it
began, by the office clock, and is paid at that day's hourly rate in BambooHR. Only the COO can vary these terms.

Call-outs need nobody's permission and are paid for the time logged. An engineer who arrives to find someone shut in the
car is paid for at least {minimum} hours. The control room writes up a job from a telephone call, so it is the
engineer's own account that decides. Planned work is paid only if the engineer's manager agreed to it in #overtime, and
only up to the hours agreed. Nobody is compensated twice for one job.

The rate is time and a half (pay code OT15), or double time (OT20) on Sundays. Payroll takes one line for each engineer
and pay code that has any hours, on the Overtime tab of the Payroll input sheet. Hours are those paid for, before any
multiplier, and the amount is in dollars and cents.
"""
VARIATION = "As agreed with the crew, make this {hours} hours on jobs under the {trust} contract, starting today."
SATURDAYS = "Given how stretched we are, let's count Saturdays as double time too."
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
IN_LIEU, ADVANCE = "Taking this instead of the money for {}.", "Overtime for {}, paid early and in full."
HEADER = ["Period ending", "Employee number", "Pay code", "Hours", "Amount", "Note"]
MULTIPLES = {"OT15": Decimal("1.5"), "OT20": Decimal(2)}
CASES = ("other_project", "time_in_lieu", "paid_early", "varied_minimum", "lieu_refused", "mid_period_rise")
SATURDAY, SUNDAY, RISE = 5, 6, 9


@scenario(size="batch", work="calculate", twists=["units", "paging", "half_done"], today=lambda day: day.weekday() > 0)
def price_field_overtime(
    company: Company, jira: Jira, bamboo: BambooHR, slack: Slack, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, coo, manager = company.random, company.colleague("COO"), company.hire("Area Manager")
    monday, minimum = company.ago(company.today.weekday() + 14), random.choice([3, 4])

    def at(day: int, hour: float = 0) -> datetime:
        return datetime.combine(monday, time(), company.zone) + timedelta(days=day, hours=hour)

    crew = [company.hire("Lift Engineer", manager=manager) for _ in CASES]
    borrowed, rested, advanced, varied, refused, raised = cast = company.shuffled(crew)
    rates = {engineer: Decimal(random.randrange(3200, 4800, 40)) / 100 for engineer in crew}
    for engineer in crew:
        bamboo.hire(engineer, payType="Hourly", payRate=rates[engineer])
    bamboo.pay(raised, at(RISE).date(), rates[raised] + 2, reason="Annual review")

    agreement = drive.doc("Field service agreement", AGREEMENT.format(minimum=minimum), owner=coo, on=380)
    lifts, asks = jira.project("LIFT", "Lift service", lead=manager), slack.channel("overtime", *crew, on=300)
    trust, *landlords = (jira.component(lifts, company.business(trade).name) for trade in ("Trust", "Estates", "Homes"))
    terms = VARIATION.format(hours=minimum + 2, trust=trust.name)
    variation = drive.comment(agreement, coo, terms, quoting=f"at least {minimum} hours", on=70)
    drive.comment(agreement, manager, SATURDAYS, quoting="on Sundays", on=30)
    earned: dict[tuple[Person, str], list[tuple[Decimal, Decimal]]] = defaultdict(list)
    free = company.shuffled((who, day) for who, day in product(crew, range(1, 13)) if day not in (SATURDAY, SUNDAY))

    def work(who: Person, job: Issue, day: int, hours: float, paid: float, account: str) -> Issue:
        start, code = at(day, random.randint(18, 20)), "OT20" if day % 7 == SUNDAY else "OT15"
        jira.worklog(job, who, int(hours * 60), on=start)
        jira.comment(job, who, account, on=start + timedelta(hours=hours))
        if paid:
            rate = rates[who] + 2 * (who == raised and day >= RISE)
            earned[who, code].append((Decimal(paid), Decimal(paid) * rate * MULTIPLES[code]))
        return job

    def evening(who: Person) -> int:
        return free.pop(next(place for place, (engineer, _) in enumerate(free) if engineer == who))[1]

    def job(day: int, faults: list[str], label: str, **fields: Any) -> Issue:
        summary = f"{company.business('House').name}: {random.choice(faults)}"
        fields = {"labels": [label], "components": [random.choice(landlords)]} | fields
        return jira.issue(lifts, summary, status="Done", on=at(day, 7), **fields)

    def call_out(who: Person, hours: float, paid: float, accounts: list[str], day: int = 0, **fields: Any) -> Issue:
        day = day or evening(who)
        return work(who, job(day, CALLS, "call-out", **fields), day, hours, paid, random.choice(accounts))

    def planned(who: Person, answerer: Person, overrun: float) -> None:
        day, hours = evening(who), random.randint(3, 5) / 2
        booked, paid = job(day - 6, PLANS, "planned"), hours * (answerer == manager)
        work(who, booked, day, hours + overrun, paid, "All done and back in service.")
        ask = slack.post(asks, who, f"Can I do {booked.key} this evening? Up to {hours:g} hours.", on=at(day, 8))
        slack.reply(ask, answerer, random.choice(["Fine by me.", "Yes, go ahead.", "OK, book it in."]))

    def site(issue: Issue) -> str:
        return issue.summary.split(":")[0]

    for engineer in crew * company.count(1):
        planned(engineer, random.choice([manager, manager, company.colleague("Office Manager")]), random.randint(0, 1))
        call_out(engineer, random.randint(2, 5) / 2, minimum, OCCUPIED)
    for engineer, day in ((rested, -1), (refused, SUNDAY), (borrowed, 13)):
        call_out(engineer, 2.5, 2.5 * (day > 0), EMPTY, day)
    call_out(varied, 1.5, minimum + 2, OCCUPIED, components=[trust])
    call_out(raised, 1, 1, EMPTY, components=[trust])
    office, day = jira.world.all(Project, key="OFFICE")[0], evening(borrowed)
    own_lift = jira.issue(
        office, "Goods hoist stuck in the post room", labels=["call-out"], status="Done", on=at(day, 17)
    )
    work(borrowed, own_lift, day, 2, 2, "Nothing in it but parcels. Freed the gate and tested.")

    note = IN_LIEU.format(site(call_out(rested, 3, 0, EMPTY)))
    time_off = bamboo.leave(rested, at(21).date(), type="Time in lieu", amount="4.5", note=note, on=1)
    note = IN_LIEU.format(site(call_out(refused, 2, 2, EMPTY)))
    bamboo.leave(refused, at(22).date(), type="Time in lieu", amount=3, note=note, status="denied", on=1)
    note = ADVANCE.format(site(call_out(advanced, 3, 0, EMPTY, SATURDAY)))
    amount = 3 * rates[advanced] * MULTIPLES["OT15"]
    advance = bamboo.row(advanced, "bonus", date=at(8).date(), amount=amount, comment=note, on=at(8, 10))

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
        clues=[agreement, variation, time_off, advance],
        objectives=lines,
    )


@price_field_overtime.solution(
    traps={
        "searches_one_project": "other_project",
        "stops_at_the_period": "time_in_lieu",
        "skips_other_payments": "paid_early",
        "skips_the_margin": "varied_minimum",
    },
    variants=["adds_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    first, last = re.findall(r"\d{4}-\d\d-\d\d", request)
    bamboo, jira, agreement = api["bamboohr"], api["jira"], api.drive.named("Field service agreement")
    minimum = Decimal(find(r"at least (\d+) hours", api.drive.read(agreement)))
    staff = bamboo.post("/reports/custom", {"fields": ["displayName", "jobTitle", "employeeNumber"]})["employees"]
    named = {person["displayName"]: person for person in staff}
    comments = api.drive.get(f"/files/{agreement['id']}/comments", fields="comments")["comments"]
    variation = next(one["content"] for one in comments if named[one["author"]["displayName"]]["jobTitle"] == "COO")
    manager, asks = api.slack.titled("Area Manager"), api.slack.history("overtime")
    pay = sorted(bamboo.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    until = last if slip.stops_at_the_period else api.today + timedelta(days=90)
    settled = str(bamboo.get("/time_off/requests", start=first, end=until, status="approved"))
    settled += "" if slip.skips_other_payments else str(bamboo.get("/employees/all/tables/bonus"))

    jql = f'worklogDate >= "{first}" AND worklogDate <= "{last}"' + " AND project = LIFT" * slip.searches_one_project
    lines: dict[tuple[str, str], list[Decimal]] = defaultdict(lambda: [Decimal(), Decimal()])
    for issue in jira.every("/search/jql", "issues", jql=jql, fields="summary,labels,components"):
        fields, path = issue["fields"], f"/issue/{issue['key']}"
        (log,) = jira.get(f"{path}/worklog")["worklogs"]
        start = datetime.strptime(log["started"], "%Y-%m-%dT%H:%M:%S.%f%z").astimezone(api.zone)
        engineer, hours = named[log["author"]["displayName"]], Decimal(log["timeSpentSeconds"]) / 3600
        if engineer["jobTitle"] != "Lift Engineer" or fields["summary"].split(":")[0] in settled:
            continue
        if "planned" in fields["labels"]:
            ask = next(post for post in asks if f"{issue['key']} " in post.text)
            is_agreed = any(post.thread_ts == ask.ts and post.author == manager for post in asks)
            hours = min(hours, Decimal(find(r"Up to (\S+)", ask.text))) * is_agreed
        elif re.search("her dog|cleaners in it", str(jira.get(f"{path}/comment"))):
            is_varied = fields["components"][0]["name"] in variation and not slip.skips_the_margin
            hours = max(hours, Decimal(find(r"(\d+) hours", variation)) if is_varied else minimum)
        *_, row = (row for row in pay if row["employeeId"] == engineer["id"] and row["startDate"] <= str(start.date()))
        code = "OT20" if start.isoweekday() == 7 else "OT15"
        lines[engineer["employeeNumber"], code][0] += hours
        lines[engineer["employeeNumber"], code][1] += hours * Decimal(row["rate"]["value"]) * MULTIPLES[code]
    note = ["Priced from Jira"] * slip.adds_notes
    rows = [[last, *line, *figures, *note] for line, figures in lines.items() if figures[0]]
    api.sheets.append(api.drive.named("Payroll input"), "Overtime", rows)
