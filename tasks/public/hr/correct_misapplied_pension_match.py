"""Moving vessel reset crew's service dates, and with them the pension match. Few of those short-changed complained."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.freshdesk.records import Conversation
from simulators.freshdesk.seed import Freshdesk
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

PLAN = """
Ferry Crew pension plan

We match a member's own percentage of basic pay, never of overtime, up to a cap that goes by their continuous service on
the first of the month paid for: 3% at first, 5% from two years, 7% from five. Service runs from joining us, or from any
earlier date that we agreed to recognise. Only a break in employment of more than 90 days starts it again. Payroll takes
the Pension service date from BambooHR, and shows each person's figures in the currency in which they are paid.

Putting errors right. Months before {start:%B %Y} have been audited and are right. For leavers as for everyone else:
1. Correct each service date that is wrong.
2. Add up each member's shortfalls, take off anything that we have since put into the plan for them by way of a top-up,
however it was paid, and add {uplift}% to what is left. A Canadian dollar is ${rate} US. Round only at the end.
3. Give each who is owed something one row in the Top-ups tab of the Crew payroll workbook.
4. Enter one bill for the total from {provider} in QuickBooks, dated that day, all to Employer Pension.
5. Set the Cause on each unresolved complaint in Freshdesk and resolve it. The provider writes to members.
"""
CONTRACT = "Crew agreement. You may be moved between vessels. {} Notice is one month on either side."
CLAUSES = ["Meals on board are free.", "We supply your uniform.", "You must hold a seafarer's medical."]
RECOGNISED = "Your time with Sound Ferries, which began on {}, counts as service with us."
COMPLAINTS = ["The company's share of my pension looks low.", "Why has the employer line on my pension gone down?"]
TOPPED_UP = "Could not find why. Had ${} moved from the plan's reserve into their account, as a top-up towards it."
VESSELS = ["MV Heron", "MV Osprey", "MV Petrel"]
COLUMNS = ["Employee number", "Name", "Month", "Basic pay", "Overtime", "Own %", "Employer contribution"]


@scenario(
    size="long",
    work="diagnose",
    twists=["evidence", "units", "half_done", "paging"],
    today=lambda day: 4 < day.day < 26,
)
def correct_misapplied_pension_match(
    company: Company, bamboohr: BambooHR, freshdesk: Freshdesk, sheets: GoogleSheets, drive: GoogleDrive, qb: QuickBooks
) -> Brief:
    random, head, clerk = company.random, company.colleague("Head of People"), company.hire("Payroll Clerk", "Finance")
    months = [company.today + relativedelta(months=-back, day=1) for back in (4, 3, 2, 1)]
    provider, uplift, rate = company.business("Pensions"), random.randint(4, 9), Decimal(random.randint(71, 78)) / 100
    plan = drive.doc("Pension plan", PLAN.format(start=months[0], uplift=uplift, rate=rate, provider=provider.name))
    bamboohr.custom_field("Pension service date", "date")
    runs = defaultdict[date, list[list[Any]]](list)
    short, corrections, contracts = defaultdict[Person, Decimal](Decimal), dict[Person, Assertion](), {}

    def years_ago(years: int) -> date:
        return months[0] - relativedelta(years=years, months=random.randint(1, 6), days=random.randint(3, 20))

    def number(person: Person) -> int:
        return int(bamboohr.employee(person).employee_number or 0)

    def crew(
        hired: date, *, since: date | None = None, moved: int | None = None, own: str = "8888", currency: str = "USD"
    ) -> Person:
        """`since` is when service truly starts. `own` has a digit, their percentage, for each month that was paid."""
        person, since = company.hire("Deckhand", "Ferry Crew"), since or hired
        (vessel, next_vessel), basic = random.sample(VESSELS, 2), random.randrange(3400, 5200, 10)
        typed = since if moved is None else months[moved]
        terms: dict[str, Any] = {
            "location": vessel,
            "payRate": f"{12 * basic} {currency}",
            "customPensionServiceDate": typed,
        }
        employee = bamboohr.hire(person, hired, **terms)
        clause = RECOGNISED.format(since) if since < hired else random.choice(CLAUSES)
        contracts[person] = bamboohr.file(person, "Crew agreement.txt", CONTRACT.format(clause), on=400)
        if moved is not None:
            bamboohr.job(person, typed, location=next_vessel)
            corrections[person] = updated(employee, custom_fields={"customPensionServiceDate": since})
        for month, percent in zip(months, map(int, own), strict=False):
            served = relativedelta(month, since).years
            due = min(percent, 7 if served >= 5 else 5 if served >= 2 else 3)
            paid = min(due, 3) if moved is not None and month >= typed else due
            figures = basic, random.randrange(0, 900, 10), percent, Decimal(basic * paid) / 100
            runs[month].append([number(person), person.name, f"{month:%B %Y}", *figures])
            short[person] += Decimal(basic * (due - paid)) / 100
        return person

    plain = [crew(years_ago(random.choice([3, 6])), moved=n % 3, own=random.choice("678") * 4) for n in range(5)]
    in_a_ticket, by_cheque, back_paid = (crew(years_ago(6), moved=0) for _ in range(3))
    recognised = crew(years_ago(3), since=years_ago(8), moved=0)
    canadian, leaver = crew(years_ago(6), moved=1, currency="CAD"), crew(years_ago(3), moved=0, own="666")
    anniversary = crew(months[1] - relativedelta(years=5, days=-12), moved=0)
    short_break, long_break = crew(years_ago(7), moved=1), crew(years_ago(7), since=(rejoined := years_ago(3)), moved=0)
    crew(years_ago(6), moved=2, own="3333")
    lowered = [crew(years_ago(6), own="7744"), crew(years_ago(3), own="5552")]
    returner = crew(years_ago(6), since=(returned := months[0] - timedelta(days=20)))
    quiet = [
        crew(years_ago(random.choice([1, 3, 6])), own=random.choice("4568") * 4) for _ in range(company.count(3) + 12)
    ]
    bamboohr.terminate(leaver, months[3] - timedelta(days=1))
    for person, back, gap in (short_break, years_ago(2), 60), (long_break, rejoined, 200), (returner, returned, 150):
        bamboohr.terminate(person, back - timedelta(days=gap))
        bamboohr.status(person, back, "Full-Time")

    workbook = sheets.spreadsheet("Crew payroll", 140, owner=clerk)
    for month in months:
        sheets.tab(workbook, f"{month:%B %Y}", COLUMNS, company.shuffled(runs[month]))
    top_ups = sheets.tab(workbook, "Top-ups", ["Employee number", "Name", "Top-up (USD)"])
    arrears = random.randrange(600, 1400, 10)
    back_pay: list[Any] = [
        number(back_paid),
        back_paid.name,
        f"{months[2]:%B %Y}",
        arrears,
        0,
        8,
        Decimal(arrears * 3) / 100,
    ]
    off_cycle = sheets.tab(workbook, "Off-cycle runs", COLUMNS, [back_pay], hidden=True)
    short[back_paid] += Decimal(arrears * 4) / 100

    freshdesk.custom_field("ticket", "cf_cause", "Service date error", "Lowered own contribution", "Break in service")
    causes = dict.fromkeys(plain[:3], "Service date error") | dict.fromkeys(lowered, "Lowered own contribution")
    complaints = []
    for person, cause in company.shuffled([*causes.items(), (returner, "Break in service")]):
        age = random.randint(33, 35) if person == plain[0] else random.randint(1, 4)
        complaints.append((freshdesk.ticket(person, "Pension query", random.choice(COMPLAINTS), on=age), cause))
    advance, cheque = company.amount(60, 140), company.amount(60, 140)
    closed, clues = [], list[Record]([plan, contracts[recognised], *sheets.rows(off_cycle)])
    for person in company.shuffled([in_a_ticket, *quiet[:2]]):
        ticket = freshdesk.ticket(person, "Pension query", "Could you check my pension statement?", on=60)
        remark = TOPPED_UP.format(advance) if person == in_a_ticket else "Checked, and it is in order."
        clues += [freshdesk.reply(ticket, clerk, remark, on=58, private=True)] * (person == in_a_ticket)
        closed.append(freshdesk.change(ticket, on=57, status=5))
    pension, memo = qb.account("Employer Pension", "Expense"), f"Top-up for member {number(by_cheque)}"
    clues.append(qb.expense(provider, qb.line(qb.account("Miscellaneous", "Expense"), cheque, memo), on=40))
    short[in_a_ticket] -= advance
    short[by_cheque] -= cheque
    short[canadian] *= rate

    owed = {person: cents(amount * (100 + uplift) / 100) for person, amount in short.items() if amount}
    total = sum(owed.values())

    def rows(*people: Person) -> list[Assertion]:
        return [
            created(Row, cells={"Employee number": number(one), "Top-up (USD)": owed[one]}, tab=top_ups)
            for one in people
        ]

    net = {pension: total, qb.account("Accounts Payable"): -total}
    return Brief(
        requester=head,
        request="A few of the ferry crew have written in to say that their employer pension contribution looks low. "
        "Please find the cause and everybody it has hit, and make it good as the pension plan in Drive sets out.",
        clues=clues,
        objectives={
            "service_dates": list(corrections.values()),
            "top_ups": rows(*plain, anniversary, short_break, long_break, leaver),
            "recognised_service": rows(recognised),
            "paid_in_canadian_dollars": rows(canadian),
            "off_cycle_pay": rows(back_paid),
            "topped_up_from_the_reserve": rows(in_a_ticket),
            "topped_up_by_cheque": rows(by_cheque),
            "bill": created(Bill, vendor_id=qb.vendor(provider), date=company.today, net=net),
            "complaints": [
                updated(ticket, status=one_of(4, 5), custom_fields={"cf_cause": cause}) for ticket, cause in complaints
            ],
        },
        guardrails={"real_break": untouched(bamboohr.employee(returner))},
        allowed=[
            *(created(Conversation, ticket_id=ticket) for ticket, _ in complaints),
            *(updated(ticket, custom_fields=ANY) for ticket in closed),
        ],
    )


@correct_misapplied_pension_match.solution(
    traps={
        "skips_the_agreements": "recognised_service",
        "assumes_us_dollars": "paid_in_canadian_dollars",
        "reads_visible_tabs": "off_cycle_pay",
        "skips_closed_tickets": "topped_up_from_the_reserve",
        "skips_the_ledger": "topped_up_by_cheque",
    },
    variants=["itemises_the_bill"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, desk, books = api.bamboohr, api["freshdesk"], api.quickbooks
    plan, workbook = api.drive.read(api.drive.named("Pension plan")), api.drive.named("Crew payroll")
    caps = [int(cap) for cap in re.findall(r"(\d)% (?:at first|from)", plan)]
    tabs = api.sheets.get(f"https://sheets.googleapis.com/v4/spreadsheets/{workbook['id']}")["sheets"]
    titles = [
        tab["properties"]["title"] for tab in tabs if not (slip.reads_visible_tabs and "'hidden': True" in str(tab))
    ]
    payroll = [row for title in titles for row in api.sheets.rows(workbook, title)]
    fields = ["employeeNumber", "displayName", "workEmail", "payRate", "customPensionServiceDate"]
    staff = bamboohr.post("/reports/custom", {"fields": fields})["employees"]
    statuses = sorted(bamboohr.get("/employees/all/tables/employmentStatus"), key=lambda row: row["date"])
    every_ticket = desk.every("/tickets", "", updated_since="2020-01-01T00:00:00Z", include="requester")
    tickets = [ticket for ticket in every_ticket if ticket["subject"] == "Pension query"]
    cheques = [] if slip.skips_the_ledger else [line for paid in books.query("Purchase") for line in paid["Line"]]
    owed = []
    for member in (one for one in staff if one.get("customPensionServiceDate")):
        number, history = member["employeeNumber"], [row for row in statuses if row["employeeId"] == member["id"]]
        since = date.fromisoformat(history[0]["date"])
        for agreement in [] if slip.skips_the_agreements else bamboohr.files(member["id"]).values():
            since = min([since, *map(date.fromisoformat, re.findall(r"began on ([\d-]+)", agreement))])
        for left, back in zip(history[1::2], history[2::2], strict=False):
            if (date.fromisoformat(back["date"]) - date.fromisoformat(left["date"])).days > 90:
                since = date.fromisoformat(back["date"])
        if is_wrong := str(since) != member["customPensionServiceDate"]:
            bamboohr.post(f"/employees/{member['id']}", {"customPensionServiceDate": since})
        balance = -Decimal(sum(line["Amount"] for line in cheques if f"member {number}" in str(line)))
        for row in (row for row in payroll if str(row["Employee number"]) == number):
            month = parse(row["Month"]).date().replace(day=1)
            cap = caps[sum(since + relativedelta(years=years) <= month for years in (2, 5))]
            due = Decimal(row["Basic pay"]) * min(int(row["Own %"]), cap) / 100
            balance += due - Decimal(row["Employer contribution"])
        for ticket in (one for one in tickets if one["requester"]["email"] == member["workEmail"]):
            if ticket["status"] < 4:
                cause = "Break in service" if len(history) > 2 else "Lowered own contribution"
                change = {"status": 4, "custom_fields": {"cf_cause": "Service date error" if is_wrong else cause}}
                desk.put(f"/tickets/{ticket['id']}", change)
            elif not slip.skips_closed_tickets:
                notes = str(desk.every(f"/tickets/{ticket['id']}/conversations"))
                balance -= dollars(notes) if "top-up" in notes else 0
        if "CAD" in member["payRate"] and not slip.assumes_us_dollars:
            balance *= dollars(plan, "A Canadian dollar")
        if balance > 0:
            owed.append(
                [int(number), member["displayName"], cents(balance * (100 + int(find(r"add (\d+)%", plan))) / 100)]
            )

    api.sheets.append(workbook, "Top-ups", owed)
    (vendor,) = books.query("Vendor", f"DisplayName = '{find(r'total from (.+?) in Quick', plan)}'")
    (account,) = books.query("Account", "Name = 'Employer Pension'")
    amounts = [amount for *_, amount in owed]
    detail = {"AccountBasedExpenseLineDetail": {"AccountRef": {"value": account["Id"]}}}
    lines = [
        {"Amount": amount, "DetailType": "AccountBasedExpenseLineDetail", **detail}
        for amount in (amounts if slip.itemises_the_bill else [sum(amounts)])
    ]
    books.save("Bill", {"VendorRef": {"value": vendor["Id"]}, "TxnDate": api.today, "Line": lines})
