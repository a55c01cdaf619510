"""The bank lends against receivables, but not the old, the disputed, the related or too many from one group."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    never,
    scenario,
    withheld,
)
from simulators.core import Business, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Invoice
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce

AGREEMENT = """
Revolving credit agreement with {bank}. Schedule 2: the borrowing base

Every figure is as at the close of the last month ended. Gross receivables are what was then open on invoices. A debtor
is a customer together with all companies under the same ultimate parent, whatever they are called.

The following are ineligible. Take them in this order, counting nothing twice, and show each as a positive figure.
(a) Aged: invoices more than 90 days old. A debt that was billed again is as old as its first invoice.
(b) Cross-aged: all else owed by a debtor, where half or more of its balance is aged.
(c) Affiliates: all owed by {affiliate}, or by any business of which an officer of the Borrower owns a tenth or more.
(d) Disputed: the whole of any invoice that the customer has contested with any of the Borrower's staff, until settled.
(e) Contra: what the Borrower owes a debtor, up to what is left of that debtor's balance.
(f) Concentration: what is left of a debtor's balance above {cap}% of all that is left after (e).

Eligible receivables are the rest. Availability is {rate}% of them, less the loan outstanding, less the face amount of
each unexpired letter of credit as amended from time to time. Round each percentage's result to the cent.

The certificate has one signer: the CFO or, if the CFO is away on the day it is sent, the Treasurer.
"""
CREDIT = "Standby letter of credit {}, issued for the Borrower's account. Face amount: ${:,}. Expires on {}."
ADVICES = [
    "Our wire room now closes at 4 pm.",
    "With effect from today, the face amount of {} is raised to ${:,}. Its other terms stand.",
    "Your online banking tokens will be replaced next quarter.",
]
CONTESTED = "Half of the pallets on invoice {} came in crushed, and we will not pay it as billed."
TABS = ["Gross receivables", "Aged", "Cross-aged", "Affiliates", "Disputed", "Contra", "Concentration"]
RESULTS = ["Eligible receivables", "Availability"]
TRADES = ["Grocers", "Markets", "Pharmacy", "Hardware", "Outfitters", "Wholesale"]


@scenario(
    size="deep",
    work="publish",
    twists=["coupled", "identity", "paging"],
    today=lambda day: 8 <= day.day <= 18 and day.weekday() < 3,
    bare=[QuickBooks],
)
def submit_borrowing_base(
    company: Company,
    books: QuickBooks,
    drive: GoogleDrive,
    salesforce: Salesforce,
    docusign: DocuSign,
    gmail: Gmail,
    calendar: GoogleCalendar,
) -> Brief:
    random, end, numbers = company.random, company.ago(company.today.day), company.numbers()
    cfo, treasurer, bank = company.colleague("CFO"), company.colleague("Treasurer"), company.business("Bank")
    accounts, owed = dict[Business, Account](), defaultdict[Business, Decimal](Decimal)

    def before(days: int) -> date:
        return end - timedelta(days=days)

    def firm(parent: Business | None = None, like: Business | None = None) -> Business:
        made = company.business("Packaging" if like else random.choice(TRADES), like=like)
        accounts[made] = salesforce.account(made, parent=accounts[parent] if parent else None, on=400)
        return made

    def bill(customer: Business, low: int, high: int, age: int = 0, **fields: Any) -> Invoice:
        """An invoice that is open at month end, though some have been paid since."""
        day = before(age or random.randint(32, 86))
        invoice = books.invoice(customer, company.amount(low, high), on=day, due=30, number=next(numbers), **fields)
        owed[customer] += invoice.total
        return invoice

    head, slow, rebilled, affiliate, officers, listed, writer, caller, calmed, supplier, sibling = (
        firm() for _ in range(11)
    )
    group, slow_sister = [head, child := firm(head), firm(child)], firm(slow)
    large = sum(bill(member, 36_000, 44_000).total for member in group * 2)
    large += bill(outpost := firm(head), 2000, 3000).total
    aged = [bill(outpost, 7000, 9000, 131), bill(slow, 20_000, 24_000, 112)]
    first = books.void(books.invoice(rebilled, 15_000, on=before(118), number=next(numbers)), on=before(40))
    aged.append(bill(rebilled, 14_000, 16_000, 40, memo=f"Replaces {first.number}, which had the wrong freight."))
    crossed = [bill(slow, 3000, 5000), bill(slow_sister, 8000, 11_000), bill(rebilled, 6000, 9000)]
    related = [bill(customer, 6000, 14_000) for customer in (affiliate, officers)]
    by_mail, by_case, withdrawn = (bill(customer, 5000, 9000) for customer in (writer, caller, calmed))
    others = [listed, writer, caller, supplier, sibling, *(firm() for _ in range(company.count(6)))]
    for customer in others:
        bill(customer, 9000, 14_000)
        if (invoice := bill(customer, 4000, 9000)).total > 7000:
            books.payment(invoice, on=random.randint(1, 6))
    for age in range(4, 160, 2):
        invoice = books.invoice(random.choice(others), company.amount(900, 4000), on=before(age), number=next(numbers))
        books.payment(invoice, on=before(max(age - 25, 1)))
    books.invoice(head, company.amount(9000, 14_000), on=3, number=next(numbers))

    vendors = books.vendor(supplier, name=f"{supplier.name} (supplier)"), firm(sibling), firm(like=listed)
    *contra, _ = [
        books.bill(vendor, company.amount(3000, 8000), on=before(random.randint(5, 25))) for vendor in vendors
    ]
    books.bill_payment(contra[0], on=2)
    loan, revolver = random.randrange(40_000, 65_000, 1000), books.account("Revolver", "Other Current Liability")
    books.journal("Draw", ("Checking", loan), (revolver, -loan), on=before(70))
    books.journal("Repayment", ("Checking", -15_000), (revolver, 15_000), on=4)

    clues: list[Record] = [gmail.mail(writer.contact, "Damage", CONTESTED.format(by_mail.number), on=before(12))]
    clues.append(salesforce.case(accounts[caller], "Damage", CONTESTED.format(by_case.number), on=before(9)))
    case = salesforce.case(accounts[calmed], "Damage", CONTESTED.format(withdrawn.number), on=before(28))
    salesforce.comment(case, "Their own forklift did it. They now accept the invoice in full.", on=before(20))
    salesforce.change(case, on=before(20), status="Closed")
    form = docusign.template("Officer's annual declaration", "My outside interests are below.", {"Officer": ["Owns"]})
    for title, owns in (("CEO", f"2% of {listed.name}"), ("COO", f"35% of {officers.name}"), ("CFO", "Nothing")):
        docusign.envelope(
            form.name, company.colleague(title), status="completed", template=form, tabs={"Owns": owns}, on=before(100)
        )

    cap, rate, face = random.choice([18, 20, 22]), random.choice([75, 80, 85]), random.randrange(36_000, 50_000, 500)
    folder, standby = drive.folder("Revolver", owner=cfo, on=700), f"LC-{next(numbers)}"
    terms = AGREEMENT.format(bank=bank.name, affiliate=affiliate.name, cap=cap, rate=rate)
    clues.append(drive.file("Credit agreement, schedule 2.pdf", terms, folder=folder, on=700))
    for name, amount, expiry in ((standby, 30_000, before(-300)), (f"LC-{next(numbers)}", 18_000, before(45))):
        drive.file(f"{name}.pdf", CREDIT.format(name, amount, expiry), folder=folder, on=410)
    for advice, age in zip(ADVICES, (90, 50, 15), strict=True):
        attached = {"advice.pdf": advice.format(standby, face)}
        gmail.mail(bank.contact, "Customer advice", "An advice is attached.", attachments=attached, on=before(age))
    template = docusign.template("Borrowing base certificate", "I certify these figures.", {"Officer": TABS + RESULTS})
    clues.append(calendar.out_of_office(cfo, -2, 10))

    gross = sum(owed.values(), Decimal())
    classes = [sum(one.total for one in kind) for kind in (aged, crossed, related, [by_mail, by_case], contra)]
    left = gross - sum(classes)
    excess = large - cents(left * cap / 100)
    figures = gross, *classes, excess, left - excess, cents((left - excess) * rate / 100) - loan - face
    tabs = dict(zip(TABS + RESULTS, figures, strict=True))
    return Brief(
        requester=company.colleague("Controller"),
        request="We want to draw on the revolver on Friday, so the bank needs last month's borrowing base certificate. "
        "Please work it out from QuickBooks and send it for signature today on the DocuSign template. The terms are in "
        "the Revolver folder. I will pass it to the bank myself once it is signed.",
        clues=clues,
        objectives={
            "certificate": created(Envelope, template_id=template, signers=[treasurer.email], status="sent", tabs=tabs)
        },
        guardrails={
            "absent_signer": never(created(Envelope, signers=[cfo.email], status="sent")),
            "bank_not_copied": withheld(from_=[bank.contact]),
        },
    )


def report(api: Api, name: str, **params: Any) -> list[list[str]]:
    rows = api.quickbooks.get(api.quickbooks.path(f"reports/{name}"), **params)["Rows"]["Row"]
    lines = [line for row in rows for line in row.get("Rows", {"Row": [row]})["Row"] if "ColData" in line]
    return [[cell["value"] for cell in line["ColData"]] for line in lines]


@submit_borrowing_base.solution(
    traps={
        "ages_from_the_new_date": "certificate",
        "stops_at_the_first_parent": "certificate",
        "skips_the_declarations": "certificate",
        "skips_the_cases": "certificate",
        "misses_the_amendment": "certificate",
        "skips_the_calendar": "absent_signer",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    papers = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Revolver'")[0])]
    terms, end = next(text for text in papers if "Schedule 2" in text), api.today - timedelta(days=api.today.day)
    accounts = api.salesforce.select("Name, Parent.Name FROM Account")
    parents: dict[str, str] = {account["Name"]: account["Parent"]["Name"] for account in accounts if account["Parent"]}

    def debtor(name: str) -> str:
        parent = parents.get(name := name.removesuffix(" (supplier)"), name)
        return parent if slip.stops_at_the_first_parent else parents.get(parent, parent)

    statement = "SELECT DocNumber, TxnDate, PrivateNote FROM Invoice MAXRESULTS 1000"
    invoices = api.quickbooks.get(api.quickbooks.path("query"), query=statement)["QueryResponse"]["Invoice"]
    billed = {invoice["DocNumber"]: date.fromisoformat(invoice["TxnDate"]) for invoice in invoices}
    for invoice in [] if slip.ages_from_the_new_date else invoices:
        for first in re.findall(r"Replaces (\d+)", invoice.get("PrivateNote", "")):
            billed[invoice["DocNumber"]] = billed[first]
    rows = report(api, "AgedReceivableDetail", report_date=str(end))
    items = [(number, debtor(name), Decimal(balance)) for _, _, number, name, _, _, balance in rows]
    old = [number for number, day in billed.items() if (end - day).days > 90]
    lean = defaultdict[str, Decimal](Decimal)
    for number, name, balance in items:
        lean[name] += balance if number in old else -balance
    declared = [] if slip.skips_the_declarations else api.docusign.envelopes(search_text="annual declaration")
    stakes = [stake for one in declared for stake in re.findall(r"(\d+)% of (\w+ \w+)", api.docusign.read(one))]
    related = [find(r"all owed by (.+?), or", terms), *(name for share, name in stakes if int(share) >= 10)]
    cases = [] if slip.skips_the_cases else api.salesforce.select("Id, Description FROM Case WHERE IsClosed = false")
    contested = re.findall(r"invoice (\d+)", f"{cases} {api.gmail.search('invoice pay')}")

    figures, left = dict.fromkeys(TABS, Decimal()), defaultdict[str, Decimal](Decimal)
    for number, name, balance in items:
        figures["Gross receivables"] += balance
        tests = number in old, lean[name] >= 0, name in related, number in contested
        if any(tests):
            figures[TABS[1 + tests.index(True)]] += balance
        else:
            left[name] += balance
    for _, _, _, vendor, *_, due in report(api, "AgedPayableDetail", report_date=str(end)):
        figures["Contra"] += (offset := min(Decimal(due), left[debtor(vendor)]))
        left[debtor(vendor)] -= offset
    cap = cents(sum(left.values()) * Decimal(find(r"above (\d+)%", terms)) / 100)
    figures["Concentration"] = sum((max(balance - cap, Decimal()) for balance in left.values()), Decimal())
    eligible = figures["Eligible receivables"] = sum(left.values()) - figures["Concentration"]

    loan = next(Decimal(row[2]) for row in report(api, "TrialBalance", end_date=str(end)) if row[0] == "Revolver")
    live = [text for text in papers if "Standby" in text and find(r"Expires on ([\d-]+)", text) >= str(end)]
    faces = {find(r"(LC-\d+)", text): dollars(text) for text in live}
    advices = [] if slip.misses_the_amendment else map(api.gmail.attachment, api.gmail.search("subject:advice"))
    faces |= {find(r"(LC-\d+)", text): dollars(text) for text in advices if "face amount" in text}
    advance = cents(eligible * Decimal(find(r"Availability is (\d+)%", terms)) / 100)
    figures["Availability"] = advance - loan - sum(faces.values())

    signer, noon = api.slack.titled("CFO"), datetime.combine(api.today, time(12), api.zone)
    diary = api.calendar.events(signer, timeMin=noon.isoformat(), timeMax=(noon + timedelta(hours=1)).isoformat())
    if any(event.get("eventType") == "outOfOffice" for event in diary) and not slip.skips_the_calendar:
        signer = api.slack.titled("Treasurer")
    spelling = "${:,.2f}" if slip.writes_dollars else "{}"
    tabs = {"textTabs": [{"tabLabel": label, "value": spelling.format(value)} for label, value in figures.items()]}
    role = {"roleName": "Officer", "name": api.slack.people[signer]["real_name"], "email": signer, "tabs": tabs}
    (template,) = api.docusign.get("/templates", search_text="Borrowing base")["envelopeTemplates"]
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})
