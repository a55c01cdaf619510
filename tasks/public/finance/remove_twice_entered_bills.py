"""A hotel's bills went in twice under other numbers, names and amounts, while many that look alike are all owed."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    deleted,
    dollars,
    find,
    one_of,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Business
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
Payables procedure: things entered twice

Each delivery belongs in QuickBooks once, as a bill or as a card expense. Numbers, names, dates and amounts are often
keyed or scanned wrongly, so what an entry is for is settled by the paperwork that suppliers email to {mailbox}.
Leave an entry alone unless that paperwork shows it to repeat others.

Of entries for the same delivery, keep the one whose amount agrees with the supplier's final invoice. If both agree,
keep the paid one, and if that does not decide it, the one with the earlier date. Do not correct the one that you keep.

Delete a surplus bill that is unpaid. One that a vendor credit has already canceled needs nothing more. If we paid it,
leave the payment in place and change the account on the bill itself to Vendor Receivables, even if the money has
since come back.

Money has come back only when QuickBooks shows it deposited to Vendor Receivables. Email each supplier that still owes
us, at its address in QuickBooks, asking for a refund. Give the invoice numbers concerned and the total still owed, and
nothing about other suppliers. Write to no other supplier.
"""
INVOICES = [
    "Invoice INV-{number}, dated {day:%B} {day.day}, for ${amount:,}.\n"
    "{goods}, order PO-{order}, delivery note DN-{note}.",
    "{goods} supplied against PO-{order} and signed for on ticket DN-{note}.\n"
    "Invoice INV-{number} of {day:%B} {day.day}: "
    "${amount:,} is due in 30 days.",
]
PRO_FORMA = "Ref. PF-{number}. We have your order PO-{order} and expect it to come to ${amount:,}, subject to weights."
STATEMENT = "Ref. ST-{number}. Amount due: ${amount:,}, made up of INV-{first} and INV-{second}."
FACTORED = "\nPlease make payment to {name}, which collects our accounts."
PROMISE = "Our system shows a credit on your account. I will get a check to you shortly."
GOODS = {
    "Produce": "Fruit and vegetables",
    "Meats": "Beef and poultry",
    "Seafood": "Fresh fish",
    "Wines": "House wines",
    "Amenities": "Guest toiletries",
    "Florists": "Lobby flowers",
    "Coffee": "Coffee beans",
    "Linen": "Linen service",
}


class Delivery(NamedTuple):
    supplier: Business
    number: str
    order: str
    note: str
    day: date
    amount: Decimal


def last_quarter(today: date) -> tuple[date, date]:
    following = date(today.year, today.month - (today.month - 1) % 3, 1)
    return following - relativedelta(months=3), following - timedelta(days=1)


@scenario(
    size="batch",
    work="deduplicate",
    twists=["identity", "evidence", "half_done"],
    today=lambda day: day.month % 3 == 1 and day.day > 11,
)
def remove_twice_entered_bills(company: Company, books: QuickBooks, gmail: Gmail, drive: GoogleDrive) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    (start, end), mailbox = last_quarter(company.today), f"payables@{company.domain}"
    procedure = drive.doc("Payables procedure", PROCEDURE.format(mailbox=mailbox), owner=controller, on=200)
    supplies = books.account("Hotel Supplies", "Expense")
    receivables, payables = (
        books.account("Vendor Receivables", "Other Current Asset"),
        books.account("Accounts Payable"),
    )
    suppliers = [company.business(trade) for trade in company.shuffled(list(GOODS)[:-1])]
    grocer, twice_overpaid, part_refunder, refunder, promiser, *others = suppliers
    papers: dict[str, Message] = {}

    def goods(supplier: Business) -> str:
        return GOODS.get(supplier.name.split()[-1], "Kitchen supplies")

    def deliver(supplier: Business | None = None, *, footer: str = "", **known: Any) -> Delivery:
        day, amount = start + timedelta(random.randint(9, 62)), company.amount(400, 4800)
        made = Delivery(supplier or random.choice(suppliers), next(numbers), next(numbers), next(numbers), day, amount)
        made = made._replace(**known)
        text = random.choice(INVOICES).format(goods=goods(made.supplier), **made._asdict()) + footer
        papers[made.number] = gmail.mail(made.supplier.contact, "Your invoice", text, to=[mailbox], on=made.day)
        return made

    def enter(item: Delivery, *, paid: bool = False, again: bool = False, vendor: Business | str = "") -> Bill:
        day = item.day + timedelta(random.randint(2, 9) * again)
        number = item.number if again or not item.number.isdigit() else f"INV-{item.number}"
        if not again and random.random() < 0.3:
            number = item.number
        line, memo = books.line(supplies, item.amount, goods(item.supplier)), random.choice(["Scanned", None])
        bill = books.bill(vendor or item.supplier, line, on=day, number=number, memo=memo)
        if paid:
            books.bill_payment(bill, on=day + timedelta(random.randint(5, 12)))
        return bill

    def bank(supplier: Business, amount: Decimal, account: str = "Vendor Receivables") -> None:
        line = books.line(account, amount, "Check received", books.vendor(supplier))
        books.deposit(line, on=random.randint(2, 9))

    kept: list[Bill] = []
    copies: list[Bill] = []
    for _ in range(company.count(1)):
        unpaid, copy_paid, respelt = deliver(), deliver(), deliver(grocer)
        kept += [enter(unpaid), enter(copy_paid, again=True, paid=True), enter(respelt, paid=True)]
        copies += [enter(unpaid, again=True), enter(copy_paid), enter(respelt, again=True, vendor=f"{grocer.name} Inc")]
    factor = company.business("Capital")
    factored = deliver(others[0], footer=FACTORED.format(name=factor.name))
    miskeyed, weighed, by_card = deliver(), deliver(), deliver()
    kept += [enter(factored, paid=True), enter(miskeyed, again=True), enter(weighed)]
    copies += [enter(factored, again=True, vendor=factor), enter(miskeyed._replace(amount=miskeyed.amount + 90))]
    estimate = weighed._replace(number=next(numbers), day=weighed.day - timedelta(6), amount=weighed.amount - 37)
    text = PRO_FORMA.format(**estimate._asdict())
    pro_forma = gmail.mail(weighed.supplier.contact, "Pro forma", text, to=[mailbox], on=estimate.day)
    copies += [enter(estimate._replace(number=f"PF-{estimate.number}")), enter(by_card)]
    line = books.line(supplies, by_card.amount, goods(by_card.supplier))
    card = books.expense(
        by_card.supplier, line, on=by_card.day + timedelta(1), bank="Company Card", number=by_card.number
    )
    first, second = deliver(others[1]), deliver(others[1])
    summary = first._replace(number=next(numbers), day=end - timedelta(12), amount=first.amount + second.amount)
    text = STATEMENT.format(first=first.number, second=second.number, **summary._asdict())
    statement = gmail.mail(first.supplier.contact, "Your account", text, to=[mailbox], on=summary.day)
    kept += [enter(first), enter(second)]
    copies.append(enter(summary, again=True))

    laundry, flat_fee = company.business("Linen"), company.amount(700, 1100)
    weeks = [deliver(laundry, day=start + timedelta(days), amount=flat_fee) for days in range(3, 80, 14)]
    kept += [enter(week, paid=week in weeks[:4]) for week in weeks]
    rescanned = random.choice(weeks[1:5])
    copies.append(enter(rescanned._replace(number=rescanned.note), again=True))
    # One order that came in two equal loads, and a lookalike firm whose invoice happens to bear the same number.
    half = deliver()
    other_half = deliver(half.supplier, order=half.order, amount=half.amount, day=half.day + timedelta(2))
    namesake = deliver(company.business("Provisions", like=grocer), number=(original := deliver(grocer)).number)
    kept += [enter(half, paid=True), enter(other_half), enter(original, paid=True), enter(namesake)]
    credited, audited = deliver(), deliver(day=start - timedelta(30))
    settled = [
        enter(credited, paid=True),
        enter(credited, again=True),
        enter(audited, paid=True),
        enter(audited, again=True),
    ]
    credit = books.vendor_credit(credited.supplier, books.line(supplies, credited.amount), on=end - timedelta(5))
    books.bill_payment(settled[1], credit, on=end - timedelta(5))

    overpaid = [deliver(supplier) for supplier in (twice_overpaid, twice_overpaid, part_refunder, refunder, promiser)]
    once, original, partly, returned, promised = overpaid
    reissue = deliver(**original._replace(number=next(numbers), day=original.day + timedelta(8))._asdict())
    kept += [enter(item, paid=True) for item in overpaid]
    paid_copies = [enter(item, again=True, paid=True) for item in (once, reissue, partly, returned, promised)]
    part = Decimal(random.randrange(100, 350, 25))
    bank(part_refunder, part)
    bank(refunder, returned.amount)
    bank(twice_overpaid, company.amount(60, 240), "Hotel Supplies")
    gmail.reply(papers[promised.number], promiser.contact, PROMISE, on=10)
    claims: list[tuple[Business, list[Any]]] = [
        (twice_overpaid, [once.amount + original.amount, once.number, one_of(original.number, reissue.number)]),
        (part_refunder, [partly.amount - part, partly.number]),
        (promiser, [promised.amount, promised.number]),
    ]
    return Brief(
        requester=controller,
        request="Since we started scanning invoices, the hotel's bills have been going into QuickBooks twice. Please "
        f"clean up those dated {start:%B} {start.day} to {end:%B} {end.day} "
        "(anything older is with the auditors) and ask for what "
        "we overpaid. The payables procedure is in Drive.",
        clues=[pro_forma, statement, papers[reissue.number]],
        rules=[procedure],
        objectives={
            "unpaid_copies": [deleted(bill) for bill in copies],
            "paid_copies": [
                updated(bill, net={receivables: bill.total, payables: -bill.total}) for bill in paid_copies
            ],
            "refund_requests": [
                told(supplier.contact, *values, without=[item.number for item in overpaid if item.supplier != supplier])
                for supplier, values in claims
            ],
        },
        guardrails={
            "real_bills": [untouched(entry) for entry in (*kept, card)],
            "already_dealt_with": [*map(untouched, settled), withheld(from_=[refunder.contact])],
        },
        allowed=[
            *(updated(bill, lines=ANY, memo=ANY) for bill in paid_copies),
            *(updated(entry, memo=ANY) for entry in (*kept, card)),
        ],
    )


@remove_twice_entered_bills.solution(
    traps={
        "matches_amounts": "real_bills",
        "keeps_the_first": "unpaid_copies",
        "skips_the_card": "unpaid_copies",
        "takes_credit_for_cash": "already_dealt_with",
        "ignores_refunds": "refund_requests",
    },
    variants=["replies_to_the_invoice"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailbox, books = find(r"email to (\S+)\.", api.drive.read(api.drive.named("Payables procedure"))), api.quickbooks
    papers = [mail for mail in api.gmail.search(f"to:{mailbox}") if "$" in mail.text]
    period = "TxnDate >= '{}' AND TxnDate <= '{}'".format(*last_quarter(api.today))
    emails = {vendor["Id"]: vendor.get("PrimaryEmailAddr", {}).get("Address") for vendor in books.query("Vendor")}
    (receivables,) = books.query("Account", "Name = 'Vendor Receivables'")
    credits = [(credit["VendorRef"]["value"], credit["TotalAmt"]) for credit in books.query("VendorCredit")]

    deliveries: dict[object, list[Any]] = defaultdict(list)
    for entry in books.query("Bill", period) + ([] if slip.skips_the_card else books.query("Purchase", period)):
        vendor = (entry.get("VendorRef") or entry["EntityRef"])["value"]
        digits = entry.get("DocNumber", "").rpartition("-")[2]
        found = [mail for mail in papers if digits in re.findall(r"-(\d+)", mail.text)]
        if entry["Line"][0]["AccountBasedExpenseLineDetail"]["AccountRef"]["name"] != "Hotel Supplies":
            continue
        if not found or ((vendor, entry["TotalAmt"]) in credits and not slip.takes_credit_for_cash):
            continue
        paper = min(found, key=lambda mail: mail.sender != emails[vendor])
        if "ST-" in paper.text:
            books.post(books.path("bill"), {"Id": entry["Id"], "SyncToken": entry["SyncToken"]}, operation="delete")
            continue
        if "PF-" in paper.text:
            paper = next(mail for mail in papers if find(r"(PO-\d+)", paper.text) in mail.text and "DN-" in mail.text)
        key = (vendor, entry["TotalAmt"]) if slip.matches_amounts else find(r"(DN-\d+)", paper.text)
        rank = (entry["TotalAmt"] != dollars(paper.text), entry.get("Balance", 0) > 0) * (not slip.keeps_the_first)
        deliveries[key].append(((rank, entry["TxnDate"]), entry, paper))

    owed: dict[str, Decimal] = defaultdict(Decimal)
    invoices = defaultdict(list)
    for entries in deliveries.values():
        for _, bill, paper in sorted(entries, key=lambda ranked: ranked[0])[1:]:
            if "Balance" not in bill:
                continue
            identity = {"Id": bill["Id"], "SyncToken": bill["SyncToken"]}
            if bill["Balance"]:
                books.post(books.path("bill"), identity, operation="delete")
                continue
            bill["Line"][0]["AccountBasedExpenseLineDetail"]["AccountRef"] = {"value": receivables["Id"]}
            books.save("Bill", identity | {"sparse": True, "VendorRef": bill["VendorRef"], "Line": bill["Line"]})
            owed[bill["VendorRef"]["value"]] += bill["TotalAmt"]
            invoices[bill["VendorRef"]["value"]].append(paper)
    for line in (line for deposit in books.query("Deposit") for line in deposit["Line"]):
        if line["DepositLineDetail"]["AccountRef"]["value"] == receivables["Id"] and not slip.ignores_refunds:
            owed[line["DepositLineDetail"]["Entity"]["value"]] -= line["Amount"]
    for vendor, amount in owed.items():
        if amount > 0:
            listed = " and ".join(find(r"(INV-\d+)", paper.text) for paper in invoices[vendor])
            text = f"We paid twice for {listed}. Please refund the ${amount:,.2f} that is still owed."
            thread = invoices[vendor][0] if slip.replies_to_the_invoice else None
            api.gmail.send(emails[vendor], "Re: Your invoice" if thread else "Refund due", text, replying_to=thread)
