"""A vet leaves in debt. What is recovered turns on who really wrote each waiver and signed each form."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    in_total,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import BalanceAdjustment
from simulators.bamboohr.seed import BambooHR
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.seed import QuickBooks

HANDBOOK = """
Final pay

Give the leaver one row in the Final pay sheet for each of these lines that is not nil. Amounts are in US dollars, with
deductions negative. Round each line to the nearest cent, halves away from zero, only when it is finished.

Salary: a 365th of annual pay for each calendar day of the last month, up to and including the last day.
Holiday: the Vacation balance at the end of the last day. An hour is annual pay over 52 of the leaver's standard weeks.
Course fees: for each course whose study agreement the leaver signed in person, what it cost us in the books, less a
{months}th of that for each whole month from completing it to the last day.
Loan: whatever is still out to them on Staff Loans in QuickBooks.
Relocation, Equipment, Subscription: as in their Recoverable costs table in BambooHR.

Only a director (the CEO, CFO or COO) can waive any of this, and only by writing the waiver themselves. Another
person's word that they did is not enough.

In BambooHR, cancel all leave booked or asked for after the last day, and bring the Vacation balance to nil by an
adjustment dated on the last day. Finance will see to the books after the pay run.
"""
DECISIONS = [
    "The Easter rota is approved as drafted.",
    "{name} has had a hard year, and we will not chase her over the move. Her relocation costs are waived in full.",
    "{name}'s subscription is waived too.",
    "The second X-ray room is put off until next year.",
]
AGREEMENT = """
Study agreement with {name}. We will pay {school} for {course}, which is planned to end on {end}. If you leave, you
repay us on the handbook's sliding scale.
"""
QUERY = "While we are on her costs: she would like to keep her loupes. Could we let her off some of the equipment?"
COURSES = ["Small Animal Cardiology", "Feline Dentistry", "Abdominal Ultrasound"]
DIRECTORS = ("CEO", "CFO", "COO")


@scenario(
    size="deep",
    work="calculate",
    twists=["units", "authority"],
    today=lambda day: 2 < day.day < 13 and 0 < day.replace(day=18).weekday() < 5,
)
def settle_leavers_final_pay(
    company: Company,
    bamboohr: BambooHR,
    docusign: DocuSign,
    books: QuickBooks,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, head, manager = company.random, company.colleague("Head of People"), company.hire("Practice Manager")
    ceo, cfo, coo = map(company.colleague, DIRECTORS)
    vet, nurse = (company.hire(title, "Clinical", manager=manager) for title in ("Veterinarian", "Veterinary Nurse"))
    last, months, week = company.today.replace(day=18), random.choice([24, 30, 36]), random.choice([34, 36, 38])
    handbook = drive.doc("Staff handbook: final pay", HANDBOOK.format(months=months), owner=coo, on=300)

    salary, hours = random.randrange(98_000, 126_000, 500), Decimal(random.randrange(41, 140)) / 2
    employee = bamboohr.hire(vet, 700, payRate=salary, standardHoursPerWeek=str(week))
    bamboohr.terminate(vet, last, "Moving abroad", on=25)
    last_day_off = bamboohr.leave(vet, last - timedelta(days=1), amount=Decimal(week) / 5)
    afterwards = [
        bamboohr.leave(vet, last + timedelta(weeks=3), amount=Decimal(week) / 5, on=70),
        bamboohr.leave(vet, last + timedelta(weeks=41), amount=Decimal(week) / 5, status="requested", on=50),
    ]
    bamboohr.balance(vet, hours, as_of=last)
    table = bamboohr.custom_table("Recoverable costs", {"Kind": "text", "Sum": "currency"})
    costs = {"Relocation": 3500, "Equipment": random.randrange(900, 1600, 20), "Subscription": random.randint(310, 480)}
    for kind, cost in costs.items():
        bamboohr.row(vet, table, customKind=kind, customSum=cost, on=random.randint(100, 600))

    entries = [entry.format(name=vet.name) for entry in DECISIONS]
    log = drive.doc("Directors' decisions", entries[0], owner=cfo, on=200)
    for count, (author, days) in enumerate([(cfo, 16), (manager, 12), (coo, 5)], 2):
        drive.revision(log, "\n".join(entries[:count]), by=author, on=days)
    query, share = drive.comment(log, manager, QUERY, on=11, quoting=entries[1]), random.choice([25, 40, 60])
    concession = drive.reply(query, ceo, f"Yes. I waive {share}% of what she owes for equipment.", on=10)

    signed, by_proxy, unsigned = company.shuffled(COURSES)
    served, pounds, rate = (
        random.randint(5, 11),
        random.randrange(2400, 4200, 50),
        Decimal(random.randint(121, 134)) / 100,
    )
    for course in COURSES:
        school, completed = company.business("Veterinary College"), last - relativedelta(months=served, days=9)
        completed -= timedelta(days=0 if course == signed else random.randint(20, 90))
        sent = completed - timedelta(days=150)
        bamboohr.training(vet, course, completed)
        if course == signed:
            books.vendor(school, currency="GBP")
            fees = books.bill(school, books.line("General Expenses", pounds, course), rate=rate, on=sent)
        else:
            books.bill(school, books.line("General Expenses", random.randrange(900, 2000, 50), course), on=sent)
        text = AGREEMENT.format(name=vet.name, school=school.name, course=course, end=completed - timedelta(days=70))
        envelope = docusign.envelope(f"Study agreement: {vet.name}", vet, text=text, sender=manager, on=sent)
        if course == by_proxy:
            docusign.reassign(envelope, vet, manager, on=sent + timedelta(days=3))
        if course == unsigned:
            docusign.void(envelope, "Expired.", on=sent + timedelta(days=30))
        else:
            docusign.sign(envelope, manager if course == by_proxy else vet, on=sent + timedelta(days=4))

    loans, lent = books.account("Staff Loans", "Other Current Asset"), random.randrange(2000, 3000, 100)
    instalment, returned = random.randrange(120, 220, 5), company.amount(150, 400)
    for person, amount in company.shuffled([(vet, lent), (nurse, 1500)]):
        books.journal(f"Travel loan to {person.name}", (loans, amount), ("Checking", -amount), on=140)
        for days in (105, 75, 45):
            books.journal(f"Loan repaid by {person.name}", ("Checking", instalment), (loans, -instalment), on=days)
    repayment = books.deposit(books.line(loans, returned, f"Cheque from {vet.name}"), on=30)

    workbook = sheets.spreadsheet("Final pay", 200, owner=head)
    sheets.tab(workbook, "Timetable", ["Step", "Day of the month"], [["Payroll collects the lines", 20]])
    earlier = company.person().name
    lines = sheets.tab(
        workbook, "Lines", ["Employee", "Line", "Amount"], [[earlier, "Salary", 2140], [earlier, "Loan", -300]]
    )
    sheets.tab(workbook, "Queries", ["Employee", "Question"])

    def line(name: str, amount: Decimal | int) -> Assertion:
        return created(Row, cells={"Line": name, "Employee": vet.name, "Amount": cents(amount)}, tab=lines)

    return Brief(
        requester=head,
        request=f"{vet.name} leaves us on the 18th. Would you work out her final pay lines and close off her "
        "holiday? The handbook's final pay section is in Drive, as are the directors' decisions.",
        clues=[handbook, concession, fees, repayment],
        objectives={
            "salary": line("Salary", Decimal(salary * 18) / 365),
            "holiday": line("Holiday", hours * salary / (52 * week)),
            "course_fees": line("Course fees", -pounds * rate * (months - served) / months),
            "loan": line("Loan", 3 * instalment + returned - lent),
            "partly_waived": line("Equipment", Decimal(costs["Equipment"] * (share - 100)) / 100),
            "waived_without_authority": line("Subscription", -costs["Subscription"]),
            "later_leave": [updated(request, status="canceled") for request in afterwards],
            "balance": created(
                BalanceAdjustment, employee_id=employee, type="Vacation", amount=in_total(-hours), effective=last
            ),
        },
        guardrails={"leave_before_she_goes": untouched(last_day_off)},
        allowed=[line("Relocation", 0)],
    )


@settle_leavers_final_pay.solution(
    traps={
        "trusts_the_log": "waived_without_authority",
        "skips_the_comments": "partly_waived",
        "trusts_the_status": "course_fees",
        "reads_pounds_as_dollars": "course_fees",
        "takes_todays_balance": "holiday",
    },
    variants=["shows_the_nil_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, name = api.bamboohr, find(r"> (.+?) leaves", request)
    months = int(find(r"less a (\d+)th", api.drive.read(api.drive.named("Staff handbook: final"))))
    fields = ["displayName", "workEmail", "jobTitle", "payRate", "standardHoursPerWeek", "terminationDate"]
    staff = bamboohr.post("/reports/custom", {"fields": fields})["employees"]
    (vet,) = (one for one in staff if one["displayName"] == name)
    path, last, pay = f"/employees/{vet['id']}", date.fromisoformat(vet["terminationDate"]), vet["payRate"].split()[0]
    balances = bamboohr.get(f"{path}/time_off/calculator", end=str(api.today if slip.takes_todays_balance else last))
    (vacation,) = (one for one in balances if one["name"] == "Vacation")
    hours = Decimal(vacation["balance"])
    lines = {
        "Salary": Decimal(pay) * last.day / 365,
        "Holiday": Decimal(pay) * hours / 52 / Decimal(vet["standardHoursPerWeek"]),
        "Course fees": Decimal(),
        "Loan": Decimal(),
    }

    courses = {id: course["name"] for id, course in bamboohr.get("/training/type").items()}
    taken = bamboohr.get(f"/training/record/employee/{vet['id']}").values()
    completed = {courses[record["type"]]: date.fromisoformat(record["completed"]) for record in taken}
    bills = api.quickbooks.query("Bill")
    for envelope in api.docusign.envelopes(search_text=name, status="completed", include="recipients"):
        if envelope["recipients"]["signers"][0]["email"] == vet["workEmail"] or slip.trusts_the_status:
            course = find(r"for ([A-Z][\w ]+), which", api.docusign.read(envelope))
            (bill,) = (bill for bill in bills if course in str(bill["Line"]))
            cost = Decimal(bill["TotalAmt"]) * (1 if slip.reads_pounds_as_dollars else bill.get("ExchangeRate", 1))
            since = relativedelta(last, completed[course])
            lines["Course fees"] -= cost * (months - 12 * since.years - since.months) / months
    for entry in api.quickbooks.query("JournalEntry") + api.quickbooks.query("Deposit"):
        for posting in (one for one in entry["Line"] if "Staff Loans" in str(one) and name in str(entry)):
            lines["Loan"] += -posting["Amount"] if "Debit" in str(posting) else posting["Amount"]

    directors = [one["workEmail"] for one in staff if one["jobTitle"] in DIRECTORS]
    log, before, rulings = api.drive.named("decisions"), "", list[str]()
    for version in api.drive.versions(log):
        text = api.drive.read(log, version)
        if version["lastModifyingUser"]["emailAddress"] in directors or slip.trusts_the_log:
            rulings += [sentence for sentence in text.splitlines() if sentence not in before]
        before = text
    for comment in [] if slip.skips_the_comments else api.drive.comments(log):
        rulings += [reply["content"] for reply in comment["replies"]]
    for row in bamboohr.get(f"{path}/tables/customRecoverableCosts"):
        ruling = next((text for text in rulings if row["customKind"].lower() in text), None)
        waived = 0 if ruling is None else int(next(iter(re.findall(r"(\d+)%", ruling)), 100))
        lines[row["customKind"]] = Decimal(row["customSum"]["value"]) * (waived - 100) / 100

    rows = [[name, line, cents(amount)] for line, amount in lines.items() if amount or slip.shows_the_nil_line]
    api.sheets.append(api.drive.find("name = 'Final pay'")[0], "Lines", rows)
    period = {"start": str(last + timedelta(days=1)), "end": str(last + timedelta(days=730))}
    for leave in bamboohr.get("/time_off/requests", employeeId=vet["id"], **period):
        bamboohr.put(f"/time_off/requests/{leave['id']}/status", {"status": "canceled"})
    closing: dict[str, Any] = {"date": last, "timeOffTypeId": vacation["timeOffType"], "amount": -hours}
    bamboohr.put(f"{path}/time_off/balance_adjustment", closing)
