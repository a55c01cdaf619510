"""A medical insurer bills a glassworks from a roster of its own. Not everyone who has left should come off it."""

import csv
import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, never, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

TERMS = """
Checking the {insurer} invoice

We owe a whole month's premium for each month in which someone is covered: ${0} for Single, ${1} for Couple, ${2} for
Parent (with children and no spouse) and ${3} for Family.

Employees who enrolled are covered from the first of the month after their sixtieth day of service, to the end of the
month in which they leave, or for longer if we promised so in writing. A spouse is covered to the end of the month of a
divorce, and a child to the end of the month of their 26th birthday. Enrollment and dependents are typed into BambooHR
at hiring and seldom touched again, so any signed paper that we hold prevails over them.

The insurer has its own member numbers, and whatever name it was last given. A date of birth settles who is meant.

Our contract lets us correct the month invoiced and the two before it, in either direction, and no further back. Leave
out any month that the insurer has already made good to us, in whatever form.

On the Discrepancies tab of the Medical plan workbook, add one row for each person whose charges need correcting, with
the sum for all those months: negative if we were overcharged. The codes are NOT COVERED, WRONG TIER, DUPLICATE, and
MISSING for someone who should have been billed. Then enter one bill in QuickBooks, under the invoice's number and date,
for its total as corrected by those rows, all to Employee Benefits. Finance sends the insurer the tab when it pays.
"""
SEPARATION = "Separation agreement with {name}, signed by both parties. {term}"
CONTINUATION = "The company will keep paying for the employee's medical plan until {}."
DECREE = "Final decree, signed by the judge. The marriage of {name} was dissolved on {day}."
WAIVER = "I, {name}, have joined my partner's scheme, and withdraw from the medical plan before it begins. Signed."
TIERS = SINGLE, COUPLE, PARENT, FAMILY = ("Single", "Couple", "Parent", "Family")
HEADER = ["Invoice", "Employee number", "Code", "Amount"]
MONTHS = (-3, -2, -1, 0)


@scenario(size="batch", work="reconcile", twists=["identity", "paging"], today=lambda day: 8 <= day.day <= 26)
def check_health_insurer_bill(
    company: Company, gmail: Gmail, bamboohr: BambooHR, drive: GoogleDrive, books: QuickBooks, sheets: GoogleSheets
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of People"), company.colleague("General Counsel")
    insurer, members, invoices = company.business("Health Plan"), company.numbers("M"), company.numbers("HP-")
    rate = {tier: company.amount(low, low + 90) for tier, low in zip(TIERS, (520, 1080, 930, 1570), strict=True)}
    terms = drive.doc("Medical plan terms", TERMS.format(*rate.values(), insurer=insurer.name), owner=head, on=300)
    tab = sheets.tab(sheets.spreadsheet("Medical plan workbook", 60, owner=head), "Discrepancies", HEADER)
    sheets.tab(sheets.spreadsheet("Furnace keys", 500), "Keys", ["Key", "Holder"], [[3, counsel]])
    legal, account = drive.shared_drive("Legal", counsel, on=400), books.account("Employee Benefits", "Expense")
    bamboohr.custom_field("Medical plan", ("Enrolled", "Declined"))
    number = {month: next(invoices) for month in MONTHS}
    rosters: dict[int, list[tuple[str, str, date, str, Decimal]]] = defaultdict(list)
    birthdays = iter(random.sample(range(17_000, 22_000), 60))
    born: dict[str, date] = {}
    rows: dict[str, list[Assertion]] = defaultdict(list)
    corrections: list[Decimal] = []

    def day_in(month: int, day: int = 0) -> date:
        return company.today + relativedelta(months=month, day=day or random.randint(8, 24))

    def dependent(person: Person, relationship: str, birthday: date) -> None:
        names: dict[str, Any] = {"firstName": company.person().first, "lastName": person.last}
        bamboohr.row(person, "dependents", relationship=relationship, dateOfBirth=birthday, **names)

    def worker(
        tier: str, *, hired: date | None = None, like: Person | None = None, child: date | None = None
    ) -> Person:
        title = random.choice(["Furnace Operator", "Mold Maker", "Packer"])
        person = company.hire(title, first=like.first if like else None, last=like.last if like else None)
        born[person.email] = company.ago(next(birthdays))
        bamboohr.hire(
            person, hired or random.randint(700, 2000), dateOfBirth=born[person.email], customMedicalPlan="Enrolled"
        )
        if tier in (COUPLE, FAMILY):
            dependent(person, "Spouse", company.ago(random.randint(17_000, 22_000)))
        if tier in (PARENT, FAMILY):
            dependent(person, "Child", child or company.ago(random.randint(3000, 8000)))
        return person

    def bill(person: Person, tier: str, since: int = -3, surname: str = "") -> str:
        member, name = next(members), f"{surname or person.last}, {person.first}".upper()
        for month in range(since, 1):
            rosters[month].append((member, name, born[person.email], tier, rate[tier]))
        return member

    def insured(tier: str, **details: Any) -> Person:
        bill(person := worker(tier, **details), tier)
        return person

    def leaves(person: Person, month: int, day: int = 0) -> Person:
        bamboohr.terminate(person, day_in(month, day), "Redundancy", voluntary=False)
        return person

    def payroll_number(person: Person) -> int:
        return int(bamboohr.employee(person).employee_number or 0)

    def correct(case: str, person: Person, code: str, amount: Decimal) -> None:
        cells = {"Employee number": payroll_number(person), "Invoice": number[0]}
        rows[case].append(created(Row, cells=cells | {"Code": code, "Amount": amount}, tab=tab))
        corrections.append(amount)

    for tier in random.choices(TIERS, k=company.count(4)):
        bamboohr.file(insured(tier), "Signed form.txt", "I have read the rules for working near the furnace. Signed.")
    renamed, sibling = worker(COUPLE), insured(FAMILY, child=day_in(-3) - relativedelta(years=26))
    bill(renamed, COUPLE, surname=company.person().last)
    dependent(sibling, "Child", company.ago(random.randint(6000, 8000)))
    just_left = leaves(insured(PARENT), 0, 3)

    long_gone = leaves(insured(COUPLE), -5)
    correct("two_months_back_at_most", long_gone, "NOT COVERED", -3 * rate[COUPLE])
    namesake, ordinary = insured(SINGLE, like=long_gone), leaves(insured(FAMILY), -1)
    correct("left_last_month", ordinary, "NOT COVERED", -rate[FAMILY])
    kept_on, kept_a_while = leaves(insured(FAMILY), -2), leaves(insured(PARENT), -4)
    correct("promise_ran_out", kept_a_while, "NOT COVERED", -rate[PARENT])

    def agreement(person: Person, until: int | None) -> str:
        term = "The employee keeps their tools." if until is None else CONTINUATION.format(day_in(until, 31))
        return SEPARATION.format(name=person.name, term=term)

    promise = bamboohr.file(kept_on, "Signed agreement.txt", agreement(kept_on, 2), on=day_in(-2, 7))
    with_legal = drive.file(
        f"Separation {next(invoices)[3:]}.pdf", agreement(kept_a_while, -1), folder=legal, on=day_in(-4, 7)
    )
    drive.file(f"Separation {next(invoices)[3:]}.pdf", agreement(ordinary, None), folder=legal, on=day_in(-1, 7))

    refunded = leaves(worker(SINGLE), -3)
    memo = f"Premium returned for member {bill(refunded, SINGLE)}, {day_in(-2):%B %Y}"
    refund = books.deposit(books.line(account, rate[SINGLE], memo, books.vendor(insurer)), on=day_in(-1))
    correct("partly_refunded", refunded, "NOT COVERED", -2 * rate[SINGLE])

    aged_out, divorced = insured(FAMILY, child=day_in(-2) - relativedelta(years=26)), insured(FAMILY)
    correct("child_turned_26", aged_out, "WRONG TIER", 2 * (rate[COUPLE] - rate[FAMILY]))
    decree = bamboohr.file(
        divorced, "Court paper.txt", DECREE.format(name=divorced.name, day=day_in(-1)), on=day_in(0, 1)
    )
    correct("divorced", divorced, "WRONG TIER", rate[PARENT] - rate[FAMILY])
    twice = worker(PARENT)
    bill(twice, PARENT, surname=company.person().last)
    bill(twice, PARENT, since=-1)
    correct("billed_under_two_names", twice, "DUPLICATE", -2 * rate[PARENT])

    joiner, withdrew, too_new = (
        worker(tier, hired=day_in(0, 1) - timedelta(days=service + random.randint(0, 8)))
        for tier, service in ((COUPLE, 70), (SINGLE, 70), (SINGLE, 38))
    )
    correct("joiner_left_off", joiner, "MISSING", rate[COUPLE])
    waiver = bamboohr.file(withdrew, "Signed form.txt", WAIVER.format(name=withdrew.name), on=day_in(-1))
    bill(too_new, SINGLE, since=0)
    correct("billed_too_soon", too_new, "NOT COVERED", -rate[SINGLE])

    totals, mails = {month: sum(line[-1] for line in rosters[month]) for month in MONTHS}, []
    for month in MONTHS:
        lines = [
            f'{member},"{name}",{birthday},{tier},{premium}'
            for member, name, birthday, tier, premium in sorted(rosters[month])
        ]
        roster, day = "\n".join(["Member,Name,Born,Tier,Premium", *lines]), day_in(month, 2)
        text = f"Invoice {number[month]}, dated {day}, is for {day:%B %Y} and comes to ${totals[month]:,}."
        mails.append(
            gmail.mail(
                insurer.contact, f"Premium invoice {number[month]}", text, attachments={"roster.csv": roster}, on=day
            )
        )
        if month:
            entered = books.bill(insurer, books.line(account, totals[month]), number=number[month], on=day)
            books.bill_payment(entered, on=day_in(month, 20))

    owed = totals[0] + sum(corrections)
    net = {account: owed, books.account("Accounts Payable"): -owed}
    rightly_billed = {"renamed": renamed, "younger_child": sibling, "left_this_month": just_left, "namesake": namesake}
    rightly_billed |= {"cover_promised": kept_on, "withdrew": withdrew}
    return Brief(
        requester=head,
        request=f"This month's invoice from {insurer.name} looks high again. Please check it against who should be "
        "covered, and enter what we really owe. The Medical plan terms in Drive say how.",
        clues=[terms, mails[-1], promise, with_legal, refund, decree, waiver],
        objectives={
            **rows,
            "bill": created(Bill, vendor_id=books.vendor(insurer), number=number[0], date=day_in(0, 2), net=net),
        },
        guardrails={
            case: never(created(Row, cells={"Employee number": payroll_number(person)}))
            for case, person in rightly_billed.items()
        },
    )


@check_health_insurer_bill.solution(
    traps={
        "matches_by_name": "renamed",
        "skips_shared_drives": "promise_ran_out",
        "skips_leavers_files": "cover_promised",
        "opens_only_leavers_files": "divorced",
        "skips_deposits": "partly_refunded",
    },
    variants=["a_line_for_each_correction"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, books, terms = api.bamboohr, api.quickbooks, api.drive.read(api.drive.named("Medical plan terms"))
    rates = {tier: Decimal(price) for price, tier in re.findall(r"\$([\d.]+) for\s+(\w+)", terms)}
    mails = api.gmail.search('subject:"Premium invoice"')[-3:]
    number, dated = find(r"Invoice (\S+),", mails[-1].text), find(r"dated (\S+),", mails[-1].text)
    rosters = {
        date.fromisoformat(find(r"dated (\S+),", mail.text)).replace(day=1): list(
            csv.DictReader(api.gmail.attachment(mail).splitlines())
        )
        for mail in mails
    }
    fields = ["firstName", "lastName", "employeeNumber", "dateOfBirth", "hireDate", "terminationDate", "status"]
    staff = hr.post("/reports/custom", {"fields": [*fields, "customMedicalPlan"]})["employees"]
    dependents = hr.get("/employees/all/tables/dependents")
    agreements = [
        api.drive.read(file)
        for file in api.drive.find("name contains 'Separation'", shared_drives=not slip.skips_shared_drives)
    ]
    credits = books.query("VendorCredit") + ([] if slip.skips_deposits else books.query("Deposit"))
    made_good = [line.get("Description", "") for credit in credits for line in credit["Line"]]

    def due(person: Any, papers: str, month: date) -> Decimal:
        """Whatever happens during a month changes nothing until the next, so its first day decides."""
        first, promised = str(month), re.findall(r"medical plan until ([\d-]+)", papers)
        has_served = date.fromisoformat(person["hireDate"]) + timedelta(days=59) < month
        has_left = person["status"] == "Inactive" and max([person["terminationDate"], *promised]) < first
        if not has_served or has_left or "withdraw from the medical plan" in papers:
            return Decimal(0)
        own = [row for row in dependents if str(row["employeeId"]) == str(person["id"])]
        is_divorced = any(day < first for day in re.findall(r"dissolved on ([\d-]+)", papers))
        has_spouse = any(row["relationship"] == "Spouse" for row in own) and not is_divorced
        eldest = str(month.replace(year=month.year - 26))
        has_child = any(row["relationship"] == "Child" and row["dateOfBirth"] >= eldest for row in own)
        return rates[[["Single", "Parent"], ["Couple", "Family"]][has_spouse][has_child]]

    rows: list[list[Any]] = []
    for person in (one for one in staff if one["customMedicalPlan"] == "Enrolled"):
        skips = slip.skips_leavers_files if person["status"] == "Inactive" else slip.opens_only_leavers_files
        papers = [] if skips else list(hr.files(person["id"]).values())
        papers += [text for text in agreements if f"{person['firstName']} {person['lastName']}" in text]
        amount, code = Decimal(0), ""
        for month, roster in rosters.items():
            lines = [line for line in roster if line["Born"] == person["dateOfBirth"]]
            lines = [line for line in lines if not slip.matches_by_name or person["lastName"].upper() in line["Name"]]
            if any(f"{line['Member']}, {month:%B %Y}" in memo for line in lines for memo in made_good):
                continue
            owed = due(person, " ".join(papers), month)
            if difference := owed - sum(Decimal(line["Premium"]) for line in lines):
                amount += difference
                code = ["MISSING", "WRONG TIER", "DUPLICATE"][len(lines)] if owed else "NOT COVERED"
        if amount:
            rows.append([number, person["employeeNumber"], code, amount])
    api.sheets.append(api.drive.named("Medical plan workbook"), "Discrepancies", rows)

    (vendor,) = (one for one in books.query("Vendor") if one["DisplayName"] in request)
    (account,) = books.query("Account", "Name = 'Employee Benefits'")
    amounts, kind = [dollars(mails[-1].text), *(row[-1] for row in rows)], "AccountBasedExpenseLineDetail"
    parts = [
        {"Amount": amount, "DetailType": kind, kind: {"AccountRef": {"value": account["Id"]}}}
        for amount in (amounts if slip.a_line_for_each_correction else [sum(amounts)])
    ]
    books.save("Bill", {"VendorRef": {"value": vendor["Id"]}, "DocNumber": number, "TxnDate": dated, "Line": parts})
