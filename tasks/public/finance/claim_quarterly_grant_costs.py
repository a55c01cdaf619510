"""An institute claims a quarter's costs on four awards. Each dollar that must come off takes its overhead with it."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Invoice, JournalEntry
from simulators.quickbooks.seed import QuickBooks

MANUAL = """
Each award is a class in QuickBooks. We claim the quarter's costs in that class, as far as the award's letter allows,
going by the dates in the books. Everything from earlier quarters has been claimed. We never claim entertainment, or
anything that another funder pays for, as with a bursary or a personal fellowship.

Payroll charges salaries from the budget, and is often wrong. For each month of the award's period in which someone
was at work or on paid leave, we may claim a twelfth of the salary that they were then on (or of the cap, if lower),
times the effort on their report for the quarter. Without a report that they have signed themselves, claim nothing.

Move whatever of the quarter's costs we cannot claim to the Unrestricted class, on the same accounts, with one journal
for each award, dated at the quarter end. Raise one invoice to each sponsor, dated today, using the Direct costs and
Indirect costs items. Do not send it. Then bring Claimed and Remaining up to date in Airtable.
"""
LETTER = """
{sponsor.name}: notice of award {number}, of ${budget:,} in all, for costs incurred until {until}.
Salaries are capped at a rate of ${cap:,} a year. Travel may not exceed ${travel:,} over the life of the award.
Indirect costs are {rate}% of direct costs, leaving out equipment and whatever is paid to any one subrecipient beyond
its first $25,000 over the life of the award.
Only our grants officer, {sponsor.contact.name}, can change these terms.
"""
EXTENSION = "Good news on award {number}: you may go on incurring costs until {until}. The budget is unchanged."
REPORT = "Effort report of {name} on award {number}, for the quarter to {end}."
FELLOWSHIP = "The {trust} awards {name} its fellowship, and pays the whole of their salary for two years from {day}."
WELCOME = "We are glad to confirm your appointment, {name}. Your laboratory is on the second floor."
ACCOUNTS = ["Research Salaries", "Lab Supplies", "Research Travel", "Research Equipment", "Subawards"]
SALARIES, SUPPLIES, TRAVEL, EQUIPMENT, SUBAWARDS = ACCOUNTS
# The awards, each with its unusual staff.
AWARDS = {
    "travel_ceiling": ["recent_rise", "over_the_cap"],
    "extended": ["fellow", "unsigned"],
    "not_extended": ["signed_by_another", "worked_less"],
    "subaward": ["unpaid_leave", "paid_leave"],
}
THRESHOLD = 25_000


@scenario(size="long", work="allocate", twists=["coupled", "absence", "authority"], bare=[QuickBooks])
def claim_quarterly_grant_costs(
    company: Company,
    books: QuickBooks,
    airtable: Airtable,
    docusign: DocuSign,
    drive: GoogleDrive,
    bamboohr: BambooHR,
    gmail: Gmail,
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers("RG-")
    end = company.ago(12).replace(day=1) - timedelta(days=1)
    months = [end - relativedelta(months=back, day=1) for back in (2, 1, 0)]
    folder = drive.folder("Research awards", owner=controller, on=700)
    manual = drive.doc("How we claim", MANUAL, folder=folder, on=600)
    accounts, unrestricted = {name: books.account(name, "Expense") for name in ACCOUNTS}, books.class_("Unrestricted")
    income = [books.account(f"Grant Income, {kind}", "Income") for kind in ("Direct", "Indirect")]
    items = [books.item("Direct costs", income=income[0]), books.item("Indirect costs", income=income[1])]
    columns: dict[str, Any] = {"Award": "text", "Sponsor": "text", "Claimed": "currency", "Remaining": "currency"}
    table, shop = airtable.table("Research", "Awards", columns), company.business("Scientific")
    objectives, clues = dict[str, Any](), list[Record]()

    def spend(fund: Any, account: str, amount: int, words: str, month: date, payee: Any = shop) -> int:
        books.bill(payee, books.line(account, amount, words, fund), on=month + timedelta(days=random.randint(2, 24)))
        return amount

    def employ(case: str, number: str, cap: int, in_period: int) -> tuple[str, int, int]:
        """A researcher's name, what payroll charges for them each month, and what we may claim for the quarter."""
        person, effort = company.hire("Research Scientist"), random.choice([40, 50, 60, 80])
        salary = cap + 24_000 if case == "over_the_cap" else random.randrange(72_000, 120_000, 1200)
        first_pay = salary - 9600 * (case == "recent_rise")
        bamboohr.hire(person, payRate=first_pay)
        pay = [min(first_pay, cap), min(first_pay, cap), min(salary, cap)]
        if case == "recent_rise":
            clues.append(bamboohr.pay(person, months[2], salary, reason="Promotion"))
        elif case.endswith("paid_leave"):
            kind = "Unpaid Leave" if case == "unpaid_leave" else "Parental Leave"
            note = "On full pay." if case == "paid_leave" else None
            bamboohr.leave(person, months[1], months[2] - timedelta(days=1), kind, manager_note=note)
            pay[1] *= case == "paid_leave"
        elif case == "fellow":
            text = FELLOWSHIP.format(trust=company.business("Trust").name, name=person.name, day=months[0])
            clues.append(bamboohr.file(person, "Letter.pdf", text, on=months[0] - timedelta(days=20)))
        elif case == "worked_less":
            bamboohr.file(person, "Letter.pdf", WELCOME.format(name=person.first), on=400)
        reported, signer = effort - 20 * (case == "worked_less"), person
        text, tabs = REPORT.format(name=person.name, number=number, end=end), {"Effort": f"{reported}%"}
        report = docusign.envelope(
            f"Effort report: {person.name}", person, text=text, tabs=tabs, on=random.randint(8, 11)
        )
        if case == "signed_by_another":
            docusign.reassign(report, person, signer := company.colleague("Office Manager"))
        if case != "unsigned":
            docusign.sign(report, signer)
        claimable = (
            0 if case in ("fellow", "unsigned", "signed_by_another") else sum(pay[:in_period]) * reported // 1200
        )
        return person.name, salary * effort // 1200, claimable

    for award in company.shuffled(AWARDS):
        sponsor, number, university = company.business("Foundation"), next(numbers), company.business("University")
        fund, rate, cap = books.class_(number), random.randint(22, 48), random.randrange(132_000, 156_000, 1200)
        until = months[2] - timedelta(days=1) if award.endswith("extended") else end + relativedelta(years=1, day=31)
        if award.endswith("extended"):
            writer = sponsor.contact if award == "extended" else company.person(sponsor)
            title = "Grants Officer" if award == "extended" else "Programme Scientist"
            text = EXTENSION.format(number=number, until=end + relativedelta(months=6, day=31))
            mail = gmail.mail(writer, f"Award {number}", f"{text}\n\n{writer.name}, {title}", on=months[1])
            clues += [mail] * (award == "extended")
        earlier, off = months[0] - relativedelta(months=2), Counter[str]()
        travelled = spend(fund, TRAVEL, random.randint(4000, 6000), "Field trip", earlier)
        passed_on = spend(fund, SUBAWARDS, random.randint(14_000, 21_000), "Subaward", earlier, university)
        claimed = (travelled + passed_on) * (100 + Decimal(rate)) / 100
        past = books.line(items[0], travelled + passed_on), books.line(items[1], claimed - travelled - passed_on)
        books.payment(books.invoice(sponsor, *past, on=months[0] + timedelta(days=14)), on=months[1])

        staff = company.shuffled([*AWARDS[award], *["ordinary"] * company.count(5)])
        payroll = [employ(case, number, cap, 2 if award == "not_extended" else 3) for case in staff]
        for month in months:
            lines = [books.line(SALARIES, charge, name, fund) for name, charge, _ in payroll]
            total = sum(line.amount for line in lines)
            books.journal(f"Payroll, {month:%B}", *lines, ("Checking", -total), on=month + relativedelta(day=31))
        direct = sum(claimable for *_, claimable in payroll)
        off[SALARIES] = 3 * sum(charge for _, charge, _ in payroll) - direct
        direct += spend(fund, SUPPLIES, random.randint(2000, 9000), "Reagents", months[0])
        late = spend(fund, SUPPLIES, random.randint(2000, 9000), "Pipette tips", months[2])
        trip, ceiling = spend(fund, TRAVEL, random.randint(3500, 5000), "Conference fares", months[1]), 15_000
        if award == "travel_ceiling":
            ceiling = round(travelled + 2000, -3)
            off[TRAVEL] = travelled + trip - ceiling
        elif award == "not_extended":
            off[SUPPLIES] = late
        direct += late + trip - off[TRAVEL] - off[SUPPLIES]
        base = direct
        if award == "extended":
            off[TRAVEL] = spend(fund, TRAVEL, random.randint(600, 900), "Student's fare, met by her bursary", months[0])
            direct += spend(fund, EQUIPMENT, random.randint(9000, 16_000), "Centrifuge", months[1])
        elif award == "subaward":
            off[SUPPLIES] = spend(fund, SUPPLIES, random.randint(400, 900), "Wine for the lab's party", months[1])
            direct += spend(fund, SUBAWARDS, random.randint(15_000, 22_000), "Subaward", months[1], university)
            base += THRESHOLD - passed_on

        budget, indirect = random.randrange(500_000, 900_000, 5000), Decimal(base * rate) / 100
        terms = {"number": number, "budget": budget, "until": until, "cap": cap, "travel": ceiling, "rate": rate}
        clues.append(drive.file(f"Award {number}.pdf", LETTER.format(sponsor=sponsor, **terms), folder=folder, on=300))
        (row,) = airtable.rows(table, (number, sponsor.name, claimed, budget - claimed), on=290)
        claimed += direct + indirect
        moved = {accounts[name]: amount for name, amount in off.items() if amount}
        by_class = {unrestricted: moved, fund: {account: -amount for account, amount in moved.items()}}
        net = {books.account("Accounts Receivable"): direct + indirect, income[0]: -direct, income[1]: -indirect}
        objectives[award] = [
            created(JournalEntry, net_by_class=by_class, date=end),
            created(Invoice, customer_id=books.customer(sponsor), net=net, date=company.today),
            updated(row, fields={"Claimed": claimed, "Remaining": budget - claimed}),
        ]
    return Brief(
        requester=controller,
        request=f"Please prepare the reimbursement claims on our four research awards for the quarter to {end}, and "
        "move anything that we can't claim off them. The letters and our manual are in the Research awards folder.",
        clues=clues,
        rules=[manual],
        objectives=objectives,
    )


def figure(pattern: str, text: str) -> int:
    return int(find(pattern, text).replace(",", ""))


def salary_claim(api: Api, person: Any, report: Any, months: list[date], cap: int, leave: Any, slip: Slips) -> Decimal:
    text, id = api.docusign.read(report, "combined"), person["id"]
    is_own = text.count(person["displayName"]) > 1 or slip.takes_any_signature
    files = {} if slip.skips_personnel_files else api.bamboohr.files(id)
    if report["status"] != "completed" or not is_own or "fellowship" in str(files):
        return Decimal()
    history = sorted(api.bamboohr.get(f"/employees/{id}/tables/compensation"), key=lambda row: row["startDate"])
    unpaid = [one["start"] for one in leave if one["employeeId"] == id and one["type"]["name"] == "Unpaid Leave"]
    total = Decimal()
    for month in (str(month) for month in months if str(month) not in unpaid):
        rates = [row["rate"]["value"] for row in history if row["startDate"] <= month or slip.uses_todays_pay]
        total += min(Decimal(rates[-1]), Decimal(cap))
    return total * figure(r"(\d+)%", text) / 1200


@claim_quarterly_grant_costs.solution(
    traps={
        "uses_todays_pay": "travel_ceiling",
        "skips_personnel_files": "extended",
        "takes_any_signature": "not_extended",
        "believes_the_scientist": "not_extended",
        "forgets_leave": "subaward",
    },
    variants=["classes_the_invoice"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, end = api.quickbooks, date.fromisoformat(find(r"quarter to (\S+),", request))
    months = [end - relativedelta(months=back, day=1) for back in (2, 1, 0)]
    papers = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Research awards'")[0])]
    ids = {one["Name"]: one["Id"] for kind in ("Account", "Class", "Item") for one in books.query(kind)}
    sponsors = {customer["DisplayName"]: customer["Id"] for customer in books.query("Customer")}
    people = {person["displayName"]: person for person in api.bamboohr.get("/employees/directory")["employees"]}
    leave = [] if slip.forgets_leave else api.bamboohr.get("/time_off/requests", start=str(months[0]), end=str(end))
    reports = {one["emailSubject"]: one for one in api.docusign.envelopes(search_text="Effort report")}
    costs = defaultdict(list)
    for kind, part in (("Bill", "AccountBasedExpenseLineDetail"), ("JournalEntry", "JournalEntryLineDetail")):
        for form in books.query(kind):
            for line in (line for line in form["Line"] if "ClassRef" in line[part]):
                entry = form["TxnDate"], line[part]["AccountRef"]["name"], line["Description"], line["Amount"]
                costs[line[part]["ClassRef"]["name"]].append(entry)

    for row in api.airtable.rows("Research", "Awards"):
        number = row["Award"]
        letter = next(text for text in papers if number in text)
        until, officer = find(r"until (\S+)\.", letter), find(r"officer, (.+?),", letter)
        for mail in api.gmail.search(f"subject:{number}"):
            until = find(r"until (\S+)\.", mail.text) if officer in mail.text or slip.believes_the_scientist else until
        before, charged, allowed = (defaultdict[str, Decimal](Decimal) for _ in range(3))
        for day, account, words, amount in costs[number]:
            (before if day < str(months[0]) else charged)[account] += amount
            if str(months[0]) <= day <= until and account != SALARIES and not re.search("bursary|party", words):
                allowed[account] += amount
        in_period, cap = [month for month in months if str(month) <= until], figure(r"rate of \$([\d,]+)", letter)
        for name in dict.fromkeys(words for _, account, words, _ in costs[number] if account == SALARIES):
            report = reports[f"Effort report: {name}"]
            allowed[SALARIES] += salary_claim(api, people[name], report, in_period, cap, leave, slip)
        allowed[TRAVEL] = min(allowed[TRAVEL], figure(r"exceed \$([\d,]+)", letter) - before[TRAVEL])
        direct = sum(allowed.values())
        beyond = max(before[SUBAWARDS] + allowed[SUBAWARDS] - figure(r"first \$([\d,]+)", letter), Decimal())
        indirect = (direct - allowed[EQUIPMENT] - beyond) * figure(r"(\d+)%", letter) / 100

        lines = []
        for account in (account for account in charged if charged[account] > allowed[account]):
            for side, fund in (("Debit", "Unrestricted"), ("Credit", number)):
                detail = {"PostingType": side, "AccountRef": {"value": ids[account]}, "ClassRef": {"value": ids[fund]}}
                amount = charged[account] - allowed[account]
                lines.append(
                    {"Amount": amount, "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail}
                )
        books.save("JournalEntry", {"TxnDate": str(end), "Line": lines})
        lines, tag = [], {"ClassRef": {"value": ids[number]}} if slip.classes_the_invoice else {}
        for item, amount in (("Direct costs", direct), ("Indirect costs", indirect)):
            detail = {"ItemRef": {"value": ids[item]}, **tag}
            lines.append({"Amount": amount, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail})
        books.save("Invoice", {"CustomerRef": {"value": sponsors[row["Sponsor"]]}, "Line": lines})
        totals = {"Claimed": row["Claimed"] + direct + indirect, "Remaining": row["Remaining"] - direct - indirect}
        api.airtable.update("Research", "Awards", {row["id"]: totals})
