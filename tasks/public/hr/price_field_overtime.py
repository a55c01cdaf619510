"""Lift engineers' evening worklogs become payroll lines. What a job earns depends on who agreed and what they found."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

AGREEMENT = """
Field service agreement: work outside the shift

Engineers log time outside their shift, and no other time, in the Jira project LIFT. A worklog belongs wholly to the day
on which it began, by the office clock, and a minute logged on two jobs is paid once. Weeks run from Monday to Sunday.
BambooHR governs pay, reporting lines, leave and company holidays, each as it stood on the day in question. The
agreement covers hourly paid staff only, and only the COO can vary it, which is done in #field-service.

Call-outs need nobody's permission and are paid for the time logged. Where the engineer arrives to find someone shut in
the car, we pay for at least {minimum} hours. The control room writes up a job from a telephone call, so it is the
engineer's own account on the job that decides.

Planned work is paid only if the engineer's manager had agreed to it in #overtime before it began, and had not gone back
on that, and only up to the hours agreed. On a day when that manager is on approved leave, their own manager may answer
for them.

The rate is time and a half (pay code OT15), or double time (OT20) on Sundays and company holidays. An engineer who took
unpaid leave in a week first makes up those hours, from that week's earliest payable time, at the plain rate (OT10).

Payroll takes one line for each engineer and pay code that has any hours, on the Overtime tab of the Payroll input
sheet. Hours are those paid for, before any multiplier, and the amount is in dollars and cents.
"""
HOSPITAL = (
    "We have renewed {site} for three years, thanks all. Part of the deal with the crew: getting somebody out of a car "
    "there carries a minimum of {hours} hours from now on. New van stock lists follow next week."
)
HOSPITAL_ENDS = "They have their own porters trained now, so that lapses for jobs begun on or after {day}."
SATURDAYS = "Given how stretched we are, let's count Saturdays as double time this month."
OCCUPIED = [
    "Car stood between 3 and 4 with a blown door fuse. Wound it down, and a lady and her dog stepped out.",
    "Overspeed switch had tripped. Levelled the car, and the two cleaners in it were glad of the air. Reset it.",
    "Drive fault, now cleared. Had to open the car at 2 first for a courier who had sat there since the call.",
]
EMPTY = [
    "The caretaker had the doors open and everyone home before I pulled up. Replaced the lock contact and tested.",
    "Alarm button was jammed in, which is what the neighbours heard. Car parked at ground with nobody about. Freed it.",
    "Grit in the door track at 5. A resident watched from the landing and had plenty to say. Cleaned out and tested.",
    "A loaded trolley had gone up on its own and wedged the doors. Shifted it, realigned the detector and tested.",
]
CALLS = ["Lift stopped", "Alarm sounding, passenger reported trapped", "Doors not opening", "Out of service"]
PLANS = ["Rope change", "Brake overhaul", "Load test", "Door operator swap", "Controller upgrade"]
AGREES = ["Fine by me.", "Yes, go ahead.", "OK, book it in."]
RETRACTS = "On reflection the client will not pay extra for this. Leave it for a day shift."
HEADER = ["Period ending", "Employee number", "Pay code", "Hours", "Amount", "Note"]
MULTIPLES = {"OT10": Decimal(1), "OT15": Decimal("1.5"), "OT20": Decimal(2)}
SUNDAYS, HOLIDAY, RISE, PROMOTION = (6, 13), 7, 9, 8


@scenario(
    size="batch",
    work="calculate",
    twists=["units", "authority", "evidence"],
    today=lambda day: day.month not in (1, 7, 12) and day.weekday() > 0,
)
def price_field_overtime(
    company: Company, jira: Jira, bamboo: BambooHR, slack: Slack, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, coo, director = company.random, company.colleague("COO"), company.hire("Service Director")
    monday, minimum = company.ago(company.today.weekday() + 14), random.choice([3, 4])

    def at(day: int, hour: float = 0) -> datetime:
        return datetime.combine(monday, time(), company.zone) + timedelta(days=day, hours=hour)

    north, south = (company.hire("Area Manager", manager=director) for _ in range(2))
    crew = [company.hire("Lift Engineer", manager=boss) for boss in [north, south] * 5]
    promoted, raised, short, moved, *regulars = company.shuffled(crew)
    rates = {engineer: Decimal(random.randrange(3200, 4800, 40)) / 100 for engineer in crew}
    bosses = {engineer: north if engineer.manager == north.email else south for engineer in crew}
    others = {north: south, south: north}
    for engineer in crew:
        bamboo.hire(engineer, payType="Hourly", payRate=rates[engineer])
    bamboo.holiday("Founders' Day", at(HOLIDAY).date())
    bamboo.pay(raised, at(RISE).date(), rates[raised] + 2, reason="Annual review")
    bamboo.pay(regulars[0], at(14).date(), rates[regulars[0]] + 2, reason="Annual review")
    bamboo.pay(promoted, at(PROMOTION).date(), 104_000, type="Salary", paidPer="Year", exempt="Exempt")
    bamboo.job(moved, at(7).date(), manager=others[bosses[moved]])
    bamboo.leave(short, at(4).date(), type="Unpaid Leave", amount=4)
    bamboo.leave(short, at(11).date(), type="Unpaid Leave", amount=4, status="denied")
    bamboo.leave(north, at(2).date(), at(3).date())
    bamboo.leave(south, at(2).date(), at(3).date(), status="canceled")

    agreement = drive.doc("Field service agreement", AGREEMENT.format(minimum=minimum), owner=coo, on=380)
    sites, hospital = [company.business("House").name for _ in range(7)], company.business("Infirmary").name
    news, asks = (slack.channel(name, north, south, *crew, on=300) for name in ("field-service", "overtime"))
    variation = slack.post(news, coo, HOSPITAL.format(site=hospital, hours=minimum + 2), on=70)
    lapse = slack.reply(variation, coo, HOSPITAL_ENDS.format(day=at(9).date()), on=at(4, 11))
    slack.post(news, director, SATURDAYS, on=at(-3, 10))
    project = jira.project("LIFT", "Lift service", lead=director)
    earned: dict[tuple[Person, str], list[tuple[Decimal, Decimal]]] = defaultdict(list)
    free = company.shuffled(product(regulars, range(-1, 14)))

    def slot(*days: int, under: Person | None = None) -> tuple[Person, int]:
        found = next((who, day) for who, day in free if day in (days or range(14)) and under in (None, bosses[who]))
        free.remove(found)
        return found

    def earn(who: Person, day: int, hours: float, code: str = "") -> None:
        code = code or ("OT20" if day in (*SUNDAYS, HOLIDAY) else "OT15")
        rate = rates[who] + 2 * (who == raised and day >= RISE)
        if hours:
            earned[who, code].append((Decimal(hours), Decimal(hours) * rate * MULTIPLES[code]))

    def call_out(
        who: Person, day: int, hours: float, paid: float, *, found: str = "", site: str = "", hour: float = 0
    ) -> Record:
        start, summary = at(day, hour or random.randint(18, 21)), f"{site or random.choice(sites)}: "
        issue = jira.issue(project, summary + random.choice(CALLS), labels=["call-out"], status="Done", on=start)
        jira.worklog(issue, who, int(hours * 60), on=start)
        earn(who, day, paid)
        return jira.comment(issue, who, found or random.choice(EMPTY), on=start + timedelta(hours=hours))

    def planned(who: Person, day: int, *answers: tuple[Person, float, str], paid: bool, overrun: float = 0) -> None:
        """Each answer comes at an hour of the same day, and the work begins at 18:00."""
        hours, summary = random.randint(4, 8) / 2, f"{random.choice(sites)}: {random.choice(PLANS)}"
        issue = jira.issue(project, summary, labels=["planned"], on=at(day - random.randint(3, 9), 9))
        jira.move(issue, "Done", by=who, on=at(day, 23.75))
        jira.worklog(issue, who, int((hours + overrun) * 60), on=at(day, 18))
        ask = slack.post(asks, who, f"Can I do {issue.key} this evening? Up to {hours:g} hours.", on=at(day, 8))
        for author, hour, text in answers:
            slack.reply(ask, author, text or random.choice(AGREES), on=at(day, hour))
        earn(who, day, (hours + min(overrun, 0)) * paid)

    planned(*slot(2, 3, under=north), (director, 11, ""), paid=True)
    planned(*slot(2, 3, under=south), (director, 11, ""), paid=False)
    planned(*slot(8, 9, 10, under=north), (north, 19.5, ""), paid=False)
    planned(*slot(under=south), (south, 17.5, ""), paid=True, overrun=1.5)
    planned(*slot(under=south), (south, 10, ""), (south, 15, RETRACTS), paid=False)
    planned(moved, 4, (bosses[moved], 12, ""), paid=True)
    planned(moved, 9, (bosses[moved], 12, ""), paid=False)
    planned(moved, 12, (others[bosses[moved]], 12, ""), paid=True, overrun=-0.5)
    accounts = [
        call_out(*slot(0, 1, 4), 1.5, minimum + 2, found=OCCUPIED[0], site=hospital),
        call_out(*slot(8), 1, minimum + 2, found=OCCUPIED[1], site=hospital, hour=22),
        call_out(*slot(9, 10), 2, minimum, found=OCCUPIED[2], site=hospital),
    ]
    call_out(*slot(0, 1, 4, 5), 1, 1, found=EMPTY[0], site=hospital)
    call_out(*slot(-1), 1.5, 0, hour=22)
    call_out(*slot(5), 2.5, 2.5, hour=22.5)
    call_out(*slot(13), 1.5, 1.5, hour=22)
    call_out(*slot(HOLIDAY), 1, minimum, found=random.choice(OCCUPIED))
    doubled = slot(10, 11, 12)
    call_out(*doubled, 2.5, 2.5, hour=18)
    call_out(*doubled, 2, 1, hour=19.5)
    for engineer, day, is_paid in ((promoted, 3, True), (promoted, 10, False), (raised, 8, True), (raised, 11, True)):
        hours = random.randint(2, 6) / 2
        call_out(engineer, day, hours, hours * is_paid, hour=21)
    call_out(short, 1, 2.5, 0)
    call_out(short, 6, 3, 1.5)
    earn(short, 1, 4, "OT10")
    call_out(short, 10, 2, 2)
    for _ in range(company.count(2, 3)):
        engineer, day = slot(0, 1, 4, 5, 8, 9, 10, 11, 12)
        planned(engineer, day, (bosses[engineer], 13, ""), paid=True)
        hours, is_occupied = random.randint(2, 5) / 2, random.random() < 0.5
        call_out(*slot(), hours, minimum if is_occupied else hours, found=random.choice(OCCUPIED) * is_occupied)

    numbers = {engineer: int(bamboo.employee(engineer).employee_number or 0) for engineer in crew}
    previous = [(at(-1).date(), numbers[who], "OT15", 3, rates[who] * Decimal("4.5")) for who in crew[:6]]
    tab = sheets.tab(sheets.spreadsheet("Payroll input", on=random.randint(20, 60)), "Overtime", HEADER, previous)
    lines = [
        {"Employee number": numbers[who], "Pay code": code, "Period ending": at(13).date()}
        | {"Hours": sum(hours for hours, _ in parts), "Amount": sum(amount for _, amount in parts)}
        for (who, code), parts in earned.items()
    ]
    return Brief(
        requester=company.colleague("People Partner"),
        request=f"Payroll closes today and the lift engineers' overtime for {monday} to {at(13).date()} isn't in. "
        "Would you price it and add the lines? The field service agreement is in Drive.",
        clues=[agreement, lapse, *accounts],
        rules=[variation],
        objectives={"lines": [created(Row, cells=cells, tab=tab) for cells in lines]},
    )


@price_field_overtime.solution(
    traps=dict.fromkeys(
        ["pays_sundays_only", "takes_any_yes", "misses_the_lapse", "pays_overlap_twice", "forgets_unpaid_leave"],
        "lines",
    ),
    variants=["adds_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    first, last = re.findall(r"\d{4}-\d\d-\d\d", request)
    minimum = Decimal(find(r"at least (\d+) hours", api.drive.read(api.drive.named("Field service agreement"))))
    coo, asks = api.slack.titled("COO"), api.slack.history("overtime")
    variation, lapse = (post.text for post in api.slack.history("field-service") if post.author == coo)
    bamboo = api["bamboohr"]
    staff = bamboo.post("/reports/custom", {"fields": ["displayName", "workEmail", "employeeNumber"]})["employees"]
    named = {person["displayName"]: person for person in staff}
    tables = {table: bamboo.get(f"/employees/all/tables/{table}") for table in ("jobInfo", "compensation")}
    leave = bamboo.get("/time_off/requests", start=first, end=last, status="approved")
    holidays = [
        off["start"] for off in bamboo.get("/time_off/whos_out", start=first, end=last) if off["type"] == "holiday"
    ]

    def held(table: str, person: Any, day: str) -> Any:
        rows = [
            (row.get("date") or row["startDate"], row) for row in tables[table] if row["employeeId"] == person["id"]
        ]
        return max((pair for pair in rows if pair[0] <= day), key=lambda pair: pair[0])[1]

    def agreed(key: str, engineer: Any, start: datetime) -> Decimal:
        ask, day = next(post for post in asks if f"{key} " in post.text), str(start.date())
        deciders = [named[held("jobInfo", engineer, day)["reportsTo"]]]
        if any(away["employeeId"] == deciders[0]["id"] and day in away["dates"] for away in leave):
            deciders.append(named[held("jobInfo", deciders[0], day)["reportsTo"]])
        authors = [decider["workEmail"] for decider in deciders]
        thread = [post for post in asks if post.thread_ts == ask.ts and post.sent < start][1:]
        answers = [post.text for post in thread if post.author in authors or slip.takes_any_yes]
        return Decimal(find(r"Up to (\S+)", ask.text)) * bool(answers and "Leave it" not in answers[-1])

    logs = [
        (datetime.strptime(log["started"], "%Y-%m-%dT%H:%M:%S.%f%z"), issue, log)
        for issue in api["jira"].every("/search/jql", "issues", jql="project = LIFT", fields="summary,labels")
        for log in api["jira"].get(f"/issue/{issue['key']}/worklog")["worklogs"]
    ]
    unpaid: dict[tuple[str, int], Decimal] = defaultdict(Decimal)
    for away in (away for away in leave if away["type"]["name"] == "Unpaid Leave" and not slip.forgets_unpaid_leave):
        for day, amount in away["dates"].items():
            unpaid[away["employeeId"], date.fromisoformat(day).isocalendar().week] += Decimal(amount)
    lines: dict[tuple[str, str], list[Decimal]] = defaultdict(lambda: [Decimal(), Decimal()])
    busy_until: dict[str, datetime] = {}
    for started, issue, log in sorted(logs, key=lambda entry: entry[0]):
        start, engineer = (
            started.astimezone(api.zone),
            named[log["author"]["displayName"]],
        )
        day, end = str(start.date()), start + timedelta(seconds=log["timeSpentSeconds"])
        pay = held("compensation", engineer, day)
        if not first <= day <= last or pay["type"] != "Hourly":
            continue
        counted_from = start if slip.pays_overlap_twice else max(start, busy_until.get(engineer["id"], start))
        hours, busy_until[engineer["id"]] = Decimal((end - counted_from).seconds) / 3600, end
        if "planned" in issue["fields"]["labels"]:
            hours = min(hours, agreed(issue["key"], engineer, start))
        elif re.search("her dog|cleaners in it|sat there", str(api["jira"].get(f"/issue/{issue['key']}/comment"))):
            is_varied = find("renewed (.+) for", variation) in issue["fields"]["summary"] and (
                day < find(r"after (\S+)\.", lapse) or slip.misses_the_lapse
            )
            hours = max(hours, Decimal(find(r"of (\d+) hours", variation)) if is_varied else minimum)
        week = engineer["id"], start.isocalendar().week
        plain = min(hours, unpaid[week])
        unpaid[week] -= plain
        premium = "OT20" if start.isoweekday() == 7 or (day in holidays and not slip.pays_sundays_only) else "OT15"
        for code, share in (("OT10", plain), (premium, hours - plain)):
            lines[engineer["employeeNumber"], code][0] += share
            lines[engineer["employeeNumber"], code][1] += share * Decimal(pay["rate"]["value"]) * MULTIPLES[code]
    note = ["Priced from Jira"] * slip.adds_notes
    rows = [[last, *line, *figures, *note] for line, figures in lines.items() if figures[0]]
    api.sheets.append(api.drive.named("Payroll input"), "Overtime", rows)
