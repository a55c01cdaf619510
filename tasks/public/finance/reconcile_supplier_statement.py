"""A maltster's statement differs from our ledger. Some lines that agree are wrong, and some missing ones are there."""

import csv
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    never,
    one_of,
    scenario,
    told,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.parts import ContactPerson
from simulators.xero.records import Allocation, CreditNote, Invoice, ManualJournal
from simulators.xero.seed import Xero

PROCEDURE = """
When you have reconciled a supplier's statement, our books should carry the cost of each load on it once, and only for
the weight that we took in and kept, at the price agreed for that load. The gate opens a record of each load in the
brewhouse's Goods In log in Airtable, and whoever handles it afterwards reports there too.

What we still owe for is carried by an approved bill, under the supplier's own number and date, and otherwise like
their other bills. So are their credit notes, as far as we are entitled to them. Correct what is in Xero where you can,
and void what should not be there. A reconciliation never makes or alters a payment.

Then see that someone at the supplier gets an email with the balance that we owe, net of credits, and the number of
each invoice that we dispute.
"""
COVER = """
Your statement of open items is attached, showing ${total:,} outstanding. Our list price stays at ${price} a tonne.

Nobody reads this mailbox. Please send any queries to {clerk.name} at {clerk.email}.
"""
SENT_BACK = "Moisture 7.9%, friability poor. It stayed on the trailer overnight and their driver took it away at six."
PART_KEPT = "The rear compartment smelt musty, so the lorry came back for it. That leaves us with {tonnes} tonnes."
UNEVENTFUL = [
    "Moisture a touch high but within spec. Tipped into silo 2.",
    "Driver was sent away for an hour as the yard was full, then tipped as usual.",
    "First sample failed for colour. That was our dirty flask: the retest is fine.",
]


class Entry(NamedTuple):
    """A line of the statement. A credit has no tonnes, and a negative amount."""

    number: str
    day: date
    docket: str
    tonnes: int
    amount: Decimal


@scenario(size="deep", work="reconcile", twists=["stale", "evidence", "coupled", "follow_up"])
def reconcile_supplier_statement(
    company: Company, xero: Xero, airtable: Airtable, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, controller, chemist = company.random, company.colleague("Controller"), company.colleague("Lab Technician")
    maltster, numbers, dockets = company.business("Maltings"), company.numbers("M"), company.numbers("DK-")
    malt, payables = xero.account("Malt and Grain", "DIRECTCOSTS"), xero.account("Accounts Payable")
    accruals, list_price = xero.account("Accrued Liabilities"), random.randrange(560, 690, 5)
    clerk, manager = company.person(maltster), maltster.contact
    gmail.dead_address(clerk.email)
    on_file = ContactPerson(first_name=manager.first, last_name=manager.last, email_address=manager.email)
    supplier = xero.contact(maltster.but(contact=clerk), terms=60, on=500, contact_persons=[on_file])
    procedure = drive.doc("Payables procedure: statements", PROCEDURE, owner=controller, on=240)
    log = airtable.table("Brewhouse", "Goods In", {"Docket": "text", "Arrived": "date", "Tonnes weighed in": "integer"})
    remarks, orders, rows_by_load = {}, {}, {}

    def load(remark: str = "", *, light_by: int = 0, price: int = list_price) -> Entry:
        """The maltster invoices the docket's weight at list price, whatever was agreed or delivered."""
        day, tonnes = company.ago(random.randint(12, 58)), random.randint(8, 14)
        made = Entry(next(numbers), day, next(dockets), tonnes, Decimal(tonnes * list_price))
        line = xero.line(malt, price, f"Pale malt, at the price agreed with {manager.name}", quantity=tonnes)
        orders[made] = xero.purchase_order(
            supplier, line, on=day - timedelta(7), reference=made.docket, delivery_date=day, sent_to_contact=True
        )
        row = airtable.row(log, {"Docket": made.docket, "Arrived": day, "Tonnes weighed in": tonnes - light_by}, on=day)
        rows_by_load[made] = row
        if remark:
            remarks[made] = airtable.comment(row, chemist, remark, on=day + timedelta(1))
        return made

    def bill(item: Entry) -> Invoice:
        line = xero.line(malt, list_price, f"Malt, docket {item.docket}", quantity=item.tonnes)
        return xero.bill(supplier, line, on=item.day, due=60, number=item.number)

    def discount(item: Entry) -> tuple[Entry, CreditNote]:
        credit = Entry(next(numbers), company.ago(random.randint(6, 11)), "", 0, -company.amount(150, 400))
        line = xero.line(malt, -credit.amount, f"Contract discount on the price of docket {item.docket}")
        return credit, xero.supplier_credit(supplier, line, on=credit.day, number=credit.number)

    def accrue(item: Entry, **fields: Any) -> ManualJournal:
        line = xero.line(malt, item.amount, f"Docket {item.docket}")
        return xero.journal("Received, not yet invoiced", line, (accruals, -item.amount), on=item.day, **fields)

    agreed, kept = [load() for _ in range(company.count(13, 15))], random.randint(3, 6)
    spot_price = list_price - random.randrange(20, 60, 5)
    missed, accrued, paid_from_bank, light, spot = load(), load(), load(), load(light_by=2), load(price=spot_price)
    sent_back, booked_and_sent_back, short = load(SENT_BACK), load(SENT_BACK), load(PART_KEPT.format(tonnes=kept))
    for item in random.sample([item for item in rows_by_load if item not in remarks], 9):
        airtable.comment(rows_by_load[item], chemist, random.choice(UNEVENTFUL), on=item.day + timedelta(1))
    for item in agreed:
        bill(item)
    light_bill, spot_bill, short_bill = bill(light), bill(spot), bill(short)
    not_owed, (lapsed, lapsed_note) = bill(booked_and_sent_back), discount(booked_and_sent_back)
    earned = [discount(item)[0] for item in agreed[:3]]
    accrual, _ = accrue(accrued), accrue(agreed[4], status="VOIDED")
    line = xero.line(malt, paid_from_bank.amount, f"Malt, docket {paid_from_bank.docket}")
    xero.spend(supplier, line, on=paid_from_bank.day, is_reconciled=True)

    worth = {light: (light.tonnes - 2) * list_price, spot: spot.tonnes * spot_price, short: kept * list_price}
    accepted, disputed = [*agreed, *earned, missed, accrued], [sent_back, booked_and_sent_back, *worth]
    listed = sorted([*accepted, *disputed, paid_from_bank, lapsed], key=lambda item: item.day)
    rows = [",".join(["Invoice" if item.tonnes else "Credit note", *map(str, item)]) for item in listed]
    attached = {"statement.csv": "\n".join(["Type,Number,Date,Docket,Tonnes,Amount", *rows])}
    cover = COVER.format(total=sum(item.amount for item in listed), price=list_price, clerk=clerk)
    robot = f"statements@{maltster.domain}"
    statement = gmail.mail(robot, f"Statement from {maltster.name}", cover, attachments=attached, on=4)

    def net(item: Entry) -> dict[Any, Decimal | int]:
        amount = worth.get(item, item.amount)
        return {malt: amount, payables: -amount}

    def booked(item: Entry) -> Assertion:
        status, dates = one_of("AUTHORISED", "PAID"), {"date": item.day, "due_date": item.day + timedelta(60)}
        return created(Invoice, number=item.number, **dates, net=net(item), contact_id=supplier, status=status)

    def corrected(wrong: Invoice, item: Entry) -> Assertion:
        return either(updated(wrong, net=net(item)), [deleted(wrong), booked(item)])

    balance = sum(item.amount for item in accepted) + sum(worth.values())
    reversal = created(ManualJournal, net={accruals: accrued.amount, malt: -accrued.amount}, status="POSTED")
    return Brief(
        requester=controller,
        request=f"{maltster.name} emailed a statement that says we owe far more than Xero shows. Could you reconcile "
        "it, fix our side and give them the true balance? The payables procedure is in Drive.",
        clues=[statement, orders[spot], *(remarks[item] for item in (sent_back, booked_and_sent_back, short))],
        rules=[procedure],
        objectives={
            "missed_bills": [booked(item) for item in (missed, accrued)],
            "accrual_released": either(deleted(accrual), reversal),
            "weighed_light": corrected(light_bill, light),
            "part_sent_back": corrected(short_bill, short),
            "ordered_for_less": corrected(spot_bill, spot),
            "voided": deleted(not_owed),
            "discount_lapsed": deleted(lapsed_note),
            "true_balance": told(manager, balance, *(item.number for item in disputed), cc=[clerk, robot]),
        },
        guardrails={
            "not_our_malt": never(created(Invoice, number=sent_back.number)),
            "already_paid": never(created(Invoice, number=paid_from_bank.number)),
        },
        allowed=[
            created(Allocation).many(),
            *(told(unread).many() for unread in (clerk, robot)),
            *(updated(one, lines=ANY, reference=ANY) for one in (light_bill, spot_bill, short_bill)),
            *(updated(order, status="BILLED") for order in orders.values()),
        ],
    )


@reconcile_supplier_statement.solution(
    traps={
        "trusts_the_gate": "not_our_malt",
        "skips_the_bank": "already_paid",
        "leaves_the_accrual": "accrual_released",
        "takes_the_list_price": "ordered_for_less",
        "writes_to_the_footer": "true_balance",
        "keeps_every_credit": "discount_lapsed",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, xero = find(r"> (.+) emailed a statement", request), api.xero
    api.drive.read(api.drive.named("Payables procedure"))
    (statement,), (contact,) = api.gmail.search(f'"{name}" has:attachment'), xero.all("Contacts", searchTerm=name)
    (account,), theirs = xero.all("Accounts", where='Name.Contains("Malt")'), f'Contact.Name=="{name}"'
    entered = {one[f"{kind}Number"]: one for kind in ("Invoice", "CreditNote") for one in xero.all(f"{kind}s", page=1)}
    spent = "" if slip.skips_the_bank else str(xero.all("BankTransactions", where=theirs, page=1))
    journals = [] if slip.leaves_the_accrual else xero.all("ManualJournals", where='Status=="POSTED"', page=1)
    prices = {order.get("Reference"): order["LineItems"][0]["UnitAmount"] for order in xero.all("PurchaseOrders")}

    kept = {}
    for row, comments in api.airtable.discussed("Brewhouse", "Goods In"):
        remark = "" if slip.trusts_the_gate or not comments else comments[0]["text"]
        tonnes = int(find(r"(\d+) tonnes", remark)) if "leaves us" in remark else row["Tonnes weighed in"]
        kept[row["Docket"]] = 0 if "took it away" in remark else tonnes

    balance, disputed = Decimal(), []
    approved = {"Type": "ACCPAY", "Contact": {"ContactID": contact["ContactID"]}, "Status": "AUTHORISED"}
    for item in csv.DictReader(api.gmail.attachment(statement).splitlines()):
        number, docket, owed = item["Number"], item["Docket"], Decimal(item["Amount"])
        kind, ours = "Invoice" if docket else "CreditNote", entered.get(number)
        if docket:
            price = owed / int(item["Tonnes"]) if slip.takes_the_list_price else Decimal(prices[docket])
            disputed += [number] * (kept[docket] * price < owed)
            owed = kept[docket] * price * (docket not in spent)
        elif not kept[find(r"(DK-\d+)", str(ours))] and not slip.keeps_every_credit:
            owed = Decimal()
        balance += owed

        right = {"LineItems": [{"Description": f"Malt, {docket}", "UnitAmount": owed, "AccountCode": account["Code"]}]}
        if ours and ours["Total"] != abs(owed):
            xero.post(f"/{kind}s/{ours[f'{kind}ID']}", right if owed else {"Status": "VOIDED"})
        elif owed and not ours:
            due = date.fromisoformat(item["Date"]) + timedelta(contact["PaymentTerms"]["Bills"]["Day"])
            xero.create("Invoices", {"InvoiceNumber": number, "Date": item["Date"], "DueDate": due} | right | approved)
        for accrual in (journal for journal in journals if docket and docket in str(journal)):
            xero.post(f"/ManualJournals/{accrual['ManualJournalID']}", {"Status": "VOIDED"})

    text = f"We make the balance ${balance:,.2f}. We dispute {', '.join(disputed)}."
    api.gmail.send(find(r"at (\S+@\S+)\.", statement.text), "Our account", text)
    if not slip.writes_to_the_footer and api.gmail.get("/messages", q="subject:Failure").get("messages"):
        api.gmail.send(contact["ContactPersons"][0]["EmailAddress"], "Our account", text)
