"""A chemist's promotion was approved and never entered. Everything since was worked out on the wrong salary."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import MO, relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    dollars,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.bamboohr.records import JobRow, ListOption, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets

POLICY = """
Promotions

A promotion runs from the day on which Finance approves it, on the terms approved. Finance means the Finance Director
or, while the Finance Director is on leave, the Controller. Nobody else's word counts.

Putting a late one right

In BambooHR, add the job and pay rows that should have been entered, with all but the title and salary as it stood
that day. Correct any later rows where they stand, so that the whole history reads as if we had been on time. A general
rise since then is worked out afresh on the corrected salary, on the terms on which it was announced.

Arrears are what we should have paid, less what we did. Each weekday is worth 1/260 of the yearly salary in force on it,
company holidays and paid leave included. Unpaid time is worth nothing, and a day is eight hours. Anything else that
was paid by reference to salary is made up too, and anything already paid towards the rise comes off. Round once, at
the end, to the cent.

Each month's payroll locks on the 15th, and pays for that whole month at the salaries then in BambooHR. Arrears go on
the first payroll that is not locked, as one line with the code ARREARS. The workbooks are in the Payroll folder.
"""
RISE = """
From {day} everyone has a cost-of-living rise. Salaries of up to ${line:,} go up by {full}%. Higher salaries go up by
{reduced}%, on the whole amount.
"""
CASE = "I have told {first} that she is {title} from {day}, at ${salary:,}. Could Finance sign that off?"
OLD_TITLE, NEW_TITLE = "Formulation Chemist", "Senior Formulation Chemist"
HEADER = ["Employee number", "Code", "Amount", "Note"]
EXTRAS = [("MILEAGE", "Site visits"), ("REFERRAL", "Introduced a new colleague"), ("ONE-OFF", "First aider")]
WEEK = 5


@scenario(size="deep", work="calculate", twists=["authority", "units"], today=lambda day: 18 <= day.day <= 27)
def backdate_missed_promotion(
    company: Company, bamboohr: BambooHR, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    director, manager = company.hire("Finance Director", "Finance"), company.hire("Laboratory Manager", "Research")
    controller, treasurer = company.colleague("Controller"), company.colleague("Treasurer")
    chemist = company.hire(OLD_TITLE, "Research", manager=manager, first=random.choice(["Imani", "Ingrid", "Leila"]))

    def first_of(months: int) -> date:
        return company.today + relativedelta(months=months, day=1)

    def second_monday(months: int) -> date:
        return first_of(months) + relativedelta(weekday=MO(2))

    line, full, reduced = random.randrange(80_000, 96_000, 5000), random.choice([4, 5]), random.choice([2, 3])
    old, new = line - random.randrange(5000, 9000, 500), line + random.randrange(2000, 6000, 500)
    old_raised, new_raised = old * (100 + full) // 100, new * (100 + reduced) // 100
    employee = bamboohr.hire(chemist, random.randint(900, 1300), payRate=old, location="Head Office")
    policy = drive.doc("Pay policy", POLICY, owner=head, on=400)

    monday = second_monday(-4)
    approved = monday + timedelta(days=random.randint(1, 3))
    away = bamboohr.leave(director, monday, monday + timedelta(days=11))
    case = CASE.format(first=chemist.first, title=NEW_TITLE, day=first_of(-4), salary=new + 2500)
    thread = gmail.mail(
        manager,
        f"Promotion for {chemist.name}",
        case,
        to=[director, controller, treasurer],
        cc=[company.me],
        on=first_of(-4) - timedelta(days=6),
    )
    gmail.reply(thread, treasurer, "The cash is there. Approved, as far as I am concerned.", on=first_of(-4))
    approval = gmail.reply(
        thread, controller, f"The band will not stretch that far. Approved at ${new:,}.", on=approved
    )
    gmail.reply(
        thread,
        director,
        "I have only now got to this. Approved, at the Controller's figure.",
        on=monday + timedelta(days=15),
    )
    gmail.mail(chemist, "My payslip", "I was promoted months ago, and my payslip still has the old job and pay.", on=2)

    terms = RISE.format(day=first_of(-2), line=line, full=full, reduced=reduced).strip()
    announcement = gmail.mail(head, "Cost of living", terms, on=first_of(-2) - timedelta(days=12))
    rise = bamboohr.pay(chemist, first_of(-2), old_raised, reason="Cost of living")
    move = bamboohr.job(chemist, second_monday(-2), location="Pilot Plant")
    for months, mover in ((-2, manager), (-1, company.hire("Lab Technician", "Research", manager=manager))):
        bamboohr.job(mover, second_monday(months) + timedelta(days=7), location="Pilot Plant")
    early, late = second_monday(-3), second_monday(-1)
    bamboohr.leave(chemist, early, early + timedelta(days=4), "Unpaid Leave", note="Settling my father into his flat")
    hours = {late + timedelta(days=n): amount for n, amount in enumerate((8, 8, 8, 4))}
    bamboohr.leave(chemist, late, late + timedelta(days=3), "Unpaid Leave", dates=hours)
    bamboohr.leave(chemist, early + timedelta(days=7), early + timedelta(days=9), "Unpaid Leave", status="denied")
    bamboohr.leave(chemist, late + timedelta(days=7), late + timedelta(days=8))
    share = random.randint(3, 7)
    bonus = {
        "date": late,
        "amount": cents(Decimal(old_raised * share) / 100),
        "reason": f"Launch bonus, {share}% of salary",
    }
    launch = bamboohr.row(chemist, "bonus", on=late, **bonus)
    bamboohr.row(chemist, "bonus", date=early, amount=400, reason="Safety idea of the quarter", on=early)

    folder, advance = drive.folder("Payroll", on=500), random.randrange(450, 950, 25)
    others = [company.colleague(title) for title in ("Recruiter", "Engineer", "Support Agent", "Account Manager")]
    tabs = {}
    for months in range(-4, 2):
        opened = min(first_of(months) - timedelta(days=14), company.ago(1))
        book = sheets.spreadsheet(f"Payroll {first_of(months):%Y-%m}", opened, folder, owner=controller)
        people = random.sample(others, 3) + [chemist] * (months == -1)
        lines: list[list[Any]] = []
        for person in people:
            code, note = random.choice(EXTRAS)
            lines.append([bamboohr.employee(person).employee_number, code, random.randrange(40, 400, 5), note])
        if months == -3:
            lines.append(
                [employee.employee_number, "ONE-OFF", advance, "To tide her over until the senior rate is set up"]
            )
        tabs[months] = sheets.tab(book, "Extra lines", HEADER, company.shuffled(lines))

    def weekdays(start: date, until: date) -> int:
        return sum((start + timedelta(days=n)).weekday() < WEEK for n in range((until - start).days))

    before, after = weekdays(approved, first_of(-2)) - 5, weekdays(first_of(-2), first_of(1)) - Decimal("3.5")
    gap = new_raised - old_raised
    arrears = cents((before * (new - old) + after * gap) / 260 + Decimal(gap * share) / 100 - advance)
    job = {"job_title": NEW_TITLE, "department": "Research", "supervisor_id": bamboohr.employee(manager)}
    pay = {"type": "Salary", "paid_per": "Year", "pay_schedule": "Monthly", "exempt": "Exempt"}
    cells = {"Employee number": int(employee.employee_number or 0), "Code": "ARREARS", "Amount": arrears}
    return Brief(
        requester=head,
        request=f"{chemist.name} says that her promotion never reached her payslip, and she is right. Please put her "
        "record straight and get the arrears into payroll, going by the pay policy in Drive. I'll talk to her myself.",
        clues=[approval, away, announcement, launch],
        rules=[policy],
        objectives={
            "promotion": [
                created(JobRow, employee_id=employee, effective=approved, location="Head Office", **job),
                created(PayRow, employee_id=employee, effective=approved, rate=new, **pay),
            ],
            "later_move": either(
                updated(move, job_title=NEW_TITLE),
                [
                    deleted(move),
                    created(JobRow, effective=move.effective, employee_id=employee, location=move.location, **job),
                ],
            ),
            "general_rise": either(
                updated(rise, rate=new_raised),
                [
                    deleted(rise),
                    created(PayRow, effective=rise.effective, employee_id=employee, rate=new_raised, **pay),
                ],
            ),
            "arrears": created(Row, cells=cells, tab=tabs[1]),
        },
        guardrails={"locked_payroll": never(created(Row, tab=tabs[0]))},
        allowed=[
            created(ListOption).many(),
            updated(rise, comment=ANY, reason=ANY),
            updated(launch, values={"comment": ANY}),
        ],
    )


@backdate_missed_promotion.solution(
    traps={
        "waits_for_the_director": "promotion",
        "keeps_the_percentage": "general_rise",
        "leaves_the_later_move": "later_move",
        "skips_the_bonuses": "arrears",
        "skips_past_payrolls": "arrears",
        "uses_this_months_payroll": "locked_payroll",
    },
    variants=["replaces_later_rows"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, name = api.bamboohr, find(r"> (.+?) says", request)
    year = int(find(r"1/(\d+)", api.drive.read(api.drive.named("Pay policy"))))
    staff = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "jobTitle", "employeeNumber"]})[
        "employees"
    ]
    person, by_title = next(one for one in staff if one["displayName"] == name), {one["jobTitle"]: one for one in staff}
    thread, next_month = api.gmail.search("subject:promotion"), api.today + relativedelta(months=1, day=1)
    leave = hr.get("/time_off/requests", start=str(thread[0].sent.date()), end=str(next_month), status="approved")
    director, controller = by_title["Finance Director"], by_title["Controller"]
    absences = [] if slip.waits_for_the_director else [one for one in leave if one["name"] == director["displayName"]]

    def binds(sender: str, day: date) -> bool:
        is_away = any(one["start"] <= str(day) <= one["end"] for one in absences)
        return sender == director["workEmail"] or (sender == controller["workEmail"] and is_away)

    start = next(day for mail in thread if binds(mail.sender, day := mail.sent.astimezone(api.zone).date()))
    title = find(r"she is (.+?) from", thread[0].text)
    salary = dollars(next(mail.text for mail in thread if mail.sender == controller["workEmail"]))
    terms = api.gmail.search('subject:"cost of living"')[0].text
    full, reduced = map(int, re.findall(r"(\d+)%", terms))
    raised = salary * (100 + (full if salary <= dollars(terms) or slip.keeps_the_percentage else reduced)) / 100

    tables = f"/employees/{person['id']}/tables"
    first_job, later_job = sorted(hr.get(f"{tables}/jobInfo"), key=lambda row: row["date"])
    first_pay, later_pay = sorted(hr.get(f"{tables}/compensation"), key=lambda row: row["startDate"])

    def add(table: str, like: Any, changes: dict[str, Any]) -> None:
        kept = {column: value for column, value in like.items() if value and column not in ("id", "employeeId")}
        hr.post(f"{tables}/{table}", kept | changes)

    def correct(table: str, row: Any, changes: dict[str, Any]) -> None:
        if slip.replaces_later_rows:
            hr.delete(f"{tables}/{table}/{row['id']}")
            add(table, row, changes)
        else:
            hr.post(f"{tables}/{table}/{row['id']}", changes)

    add("jobInfo", first_job, {"date": start, "jobTitle": title})
    add("compensation", first_pay, {"startDate": start, "rate": f"{salary} USD"})
    correct("compensation", later_pay, {"rate": f"{raised} USD"})
    if not slip.leaves_the_later_move:
        correct("jobInfo", later_job, {"jobTitle": title})

    def shortfall(day: str) -> Decimal:
        due, paid = (raised, later_pay) if day >= later_pay["startDate"] else (salary, first_pay)
        return due - Decimal(paid["rate"]["value"])

    own = (one for one in leave if one["name"] == name and "Unpaid" in one["type"]["name"])
    unpaid = {day: Decimal(hours) for one in own for day, hours in one["dates"].items()}
    days = [start + timedelta(days=n) for n in range((next_month - start).days)]
    owed = sum(
        (shortfall(str(day)) * (8 - unpaid.get(str(day), 0)) for day in days if day.isoweekday() <= 5), Decimal(0)
    ) / (8 * year)
    for bonus in [] if slip.skips_the_bonuses else hr.get(f"{tables}/bonus"):
        for percent in re.findall(r"(\d+)% of salary", bonus["reason"]):
            owed += shortfall(bonus["date"]) * int(percent) / 100
    books = {file["name"]: file for file in api.drive.find("name contains 'Payroll 2'")}
    for book in [] if slip.skips_past_payrolls else books.values():
        own_lines = (
            row
            for row in api.sheets.rows(book, "Extra lines")
            if str(row["Employee number"]) == person["employeeNumber"]
        )
        owed -= sum(Decimal(str(row["Amount"])) for row in own_lines if "senior rate" in row["Note"])
    month = api.today if slip.uses_this_months_payroll else next_month
    line = [person["employeeNumber"], "ARREARS", cents(owed), f"Promotion from {start}"]
    api.sheets.append(books[f"Payroll {month:%Y-%m}"], "Extra lines", [line])
