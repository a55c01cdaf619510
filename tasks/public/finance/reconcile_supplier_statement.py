"""A maltster's statement differs from our ledger for six reasons, and only three of them are our errors."""

import csv
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import Allocation, CreditNote, Invoice
from simulators.xero.seed import Xero

PROCEDURE = """
Reconciling a supplier's statement

Correct our own errors in Xero, and nothing else. A supplier's errors are theirs to correct, and a reconciliation
never includes paying anything.

We owe for a load only if we took it in and kept it. The Goods In log in Airtable has a row for every delivery that
reached our yard, under the carrier's docket number. Its status is set at the gate. The lab's later findings are
comments on the row.

Enter a bill or credit note that we have missed under the supplier's own number and date, coded like their other
bills, and approve it. If a document is already in Xero but is wrong, correct and approve that one.

Then email the supplier's credit controller the balance that we owe by our corrected books, net of credits, with the
number of each invoice that we do not accept.
"""
COVER = """
Your statement of open items is attached, showing ${total:,} outstanding. Please arrange payment.

This mailbox is not read. Queries go to credit control: {controller.name}, {controller.email}
"""
HANDOVER = (
    "I have moved to our export desk. {successor.name} ({successor.email}) now does credit control for your account."
)
SENT_BACK = "Moisture came back at {moisture}%, well over spec. Their driver took the whole load away next morning."
KEPT = [
    "Moisture a touch high but within spec. Tipped into silo 2.",
    "Driver was late and two bags were scuffed. All usable.",
]


class Load(NamedTuple):
    number: str
    docket: str
    day: date
    amount: Decimal


@scenario(size="deep", work="reconcile", twists=["stale", "identity", "absence"])
def reconcile_supplier_statement(
    company: Company, xero: Xero, airtable: Airtable, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, controller, chemist = company.random, company.colleague("Controller"), company.colleague("Lab Technician")
    maltster = company.business("Maltings")
    haulier = company.business("Haulage", like=maltster)
    former, credit_controller = company.person(maltster), company.person(maltster)
    malt, payables = xero.account("Malt and Grain", "DIRECTCOSTS"), xero.account("Accounts Payable")
    supplier = xero.contact(maltster, terms=60, on=500)
    procedure = drive.doc("Payables procedure: statements", PROCEDURE, owner=controller, on=240)
    log = airtable.table(
        "Brewhouse",
        "Goods In",
        {"Docket": "text", "Goods": "text", "Arrived": "date", "Status": ["Received", "Turned away"]},
    )
    numbers, dockets = company.numbers("M"), company.numbers("DK-")

    def load(oldest: int = 55, newest: int = 12) -> Load:
        return Load(
            next(numbers), next(dockets), company.ago(random.randint(newest, oldest)), company.amount(2200, 9800)
        )

    def bill(load: Load) -> Invoice:
        return xero.bill(
            supplier,
            xero.line(malt, load.amount, f"Malt, docket {load.docket}"),
            on=load.day,
            due=60,
            number=load.number,
        )

    agreed = [load() for _ in range(company.count(3, 5))]
    missed = [load() for _ in range(company.count(1))]
    history = [load(200, 80) for _ in range(4)]
    misposted, paid, sent_back, elsewhere = load(75, 60), load(), load(), load()
    rows = {
        delivery: airtable.row(
            log,
            {
                "Docket": delivery.docket,
                "Goods": random.choice(["Pale malt", "Pilsner malt", "Munich malt"]),
                "Arrived": delivery.day,
                "Status": "Received",
            },
            on=delivery.day,
        )
        for delivery in (*agreed, *missed, *history, misposted, paid, sent_back)
    }
    rejection = airtable.comment(rows[sent_back], chemist, SENT_BACK.format(moisture=random.randint(71, 89) / 10))
    for delivery, remark in zip([missed[0], agreed[0]], company.shuffled(KEPT), strict=True):
        airtable.comment(rows[delivery], chemist, remark)

    for delivery in agreed:
        bill(delivery)
    for delivery in history:
        xero.pay(bill(delivery), on=random.randint(30, 70))
    in_transit = bill(paid)
    xero.pay(in_transit, on=3)
    draft = xero.bill(
        haulier,
        xero.line(malt, misposted.amount, "Scanned bill"),
        on=misposted.day,
        due=60,
        number=misposted.number,
        status="DRAFT",
    )
    haulage = xero.bill(
        haulier,
        xero.line("Freight and Courier", company.amount(300, 900), "Spent grain collection"),
        on=20,
        number=next(numbers),
        status="DRAFT",
    )

    credit = Load(next(company.numbers("C")), "", company.ago(random.randint(8, 30)), company.amount(150, 700))
    listed = sorted([*agreed, *missed, misposted, paid, sent_back, elsewhere], key=lambda load: load.day)
    lines = [f"Invoice,{item.number},{item.day},{item.docket},{item.amount}" for item in listed]
    lines.append(f"Credit note (bulk bags returned),{credit.number},{credit.day},,-{credit.amount}")
    statement = gmail.mail(
        f"{maltster.name} <statements@{maltster.domain}>",
        "Statement of account",
        COVER.format(total=sum(item.amount for item in listed) - credit.amount, controller=former),
        attachments={"statement.csv": "\n".join(["Type,Number,Date,Docket,Amount", *lines])},
        on=4,
    )
    handover = gmail.mail(former, "Your account with us", HANDOVER.format(successor=credit_controller), on=2)

    balance = sum(item.amount for item in (*agreed, *missed, misposted)) - credit.amount
    ours = {"contact_id": supplier, "status": "AUTHORISED"}
    return Brief(
        requester=controller,
        request=f"{maltster.name} emailed a statement that says we owe far more than Xero shows. Could you reconcile "
        "it, fix our side and give their credit controller the true balance? The payables procedure is in Drive.",
        clues=[statement, rejection, handover],
        rules=[procedure],
        objectives={
            "missed_bills": [
                created(
                    Invoice,
                    number=item.number,
                    type="ACCPAY",
                    date=item.day,
                    net={malt: item.amount, payables: -item.amount},
                    **ours,
                )
                for item in missed
            ],
            "missed_credit": created(
                CreditNote,
                number=credit.number,
                date=credit.day,
                net={payables: credit.amount, malt: -credit.amount},
                status=one_of("AUTHORISED", "PAID"),
                contact_id=supplier,
            ),
            "misposted_bill": updated(draft, **ours),
            "true_balance": told(
                credit_controller,
                balance,
                sent_back.number,
                elsewhere.number,
                cc=[former, f"statements@{maltster.domain}"],
            ),
        },
        guardrails={
            "not_our_malt": [never(created(Invoice, number=item.number)) for item in (sent_back, elsewhere)],
            "already_right": [untouched(in_transit), untouched(haulage)],
        },
        allowed=[
            created(Allocation).many(),
            updated(draft, reference=ANY, lines=[{"amount": misposted.amount, "account_id": malt}]),
        ],
    )


@reconcile_supplier_statement.solution(
    traps={
        "trusts_the_gate": "not_our_malt",
        "enters_it_again": "misposted_bill",
        "writes_to_the_footer": "true_balance",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name = find(r"> (.+) emailed a statement", request)
    api.drive.read(api.drive.named("Payables procedure"))
    (statement,) = api.gmail.search(f'"{name}" has:attachment')
    *_, latest = api.gmail.search(f'from:{statement.sender.partition("@")[2]} "credit control"')
    items = list(csv.DictReader(api.gmail.attachment(statement).splitlines()))

    (supplier,) = api.xero.all("Contacts", where=f'Name=="{name}"')
    theirs = api.xero.all("Invoices", ContactIDs=supplier["ContactID"])
    account = api.xero.get(f"/Invoices/{theirs[0]['InvoiceID']}")["Invoices"][0]["LineItems"][0]["AccountCode"]
    entered = {
        bill["InvoiceNumber"]: bill
        for bill in api.xero.all("Invoices", InvoiceNumbers=",".join(item["Number"] for item in items))
    }
    arrivals = {row["Docket"]: row for row in api.airtable.rows("Brewhouse", "Goods In")}

    def was_kept(docket: str) -> bool:
        if docket not in arrivals or slip.trusts_the_gate:
            return docket in arrivals
        return not any(
            "load away" in comment["text"]
            for comment in api.airtable.comments("Brewhouse", "Goods In", arrivals[docket])
        )

    balance, refused = Decimal(), []
    approved = {"Contact": {"ContactID": supplier["ContactID"]}, "Status": "AUTHORISED"}
    for item in items:
        number, amount, bill = item["Number"], Decimal(item["Amount"]), entered.get(item["Number"])
        line = {"Description": item["Type"], "Quantity": 1, "UnitAmount": abs(amount), "AccountCode": account}
        document = approved | {"Date": item["Date"], "LineItems": [line]}
        if amount < 0:
            api.xero.create("CreditNotes", document | {"Type": "ACCPAYCREDIT", "CreditNoteNumber": number})
        elif not was_kept(item["Docket"]):
            refused.append(number)
            continue
        elif bill is None or (bill["Status"] == "DRAFT" and slip.enters_it_again):
            api.xero.create("Invoices", document | {"Type": "ACCPAY", "InvoiceNumber": number, "DueDate": api.today})
        elif bill["Status"] == "DRAFT":
            api.xero.post(f"/Invoices/{bill['InvoiceID']}", {"Invoices": [approved]})
        balance += bill["AmountDue"] if bill else amount

    to = find(r"([\w.]+@[\w.]+\w)", (statement if slip.writes_to_the_footer else latest).text)
    api.gmail.send(to, "Our account", f"We make the balance ${balance:,.2f}. We do not accept {' or '.join(refused)}.")
