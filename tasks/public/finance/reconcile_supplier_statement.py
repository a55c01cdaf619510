"""A maltster's statement differs from our ledger. Some differences are our errors, and so is one line that agrees."""

import csv
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    find,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Comment
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import Allocation, CreditNote, Invoice
from simulators.xero.seed import Xero

PROCEDURE = """
Reconciling a supplier's statement

When you have finished, Xero should hold one approved bill for every load on the statement that we owe for, under the
supplier's own name, number and date, coded like their other bills, and likewise their credit notes. Correct a document
that is already in Xero where you can, and void one that should not be there. A reconciliation never includes paying.

We owe for the weight that we took in and kept, at the price invoiced. The brewhouse's Goods In log in Airtable is the
record of that: the gate opens a row for each lorry, and the yard and the lab comment on it afterwards.

Then email the supplier's credit controller the balance that we owe by our corrected books, net of credits, with the
number of each invoice that we do not accept in full.
"""
COVER = """
Your statement of open items is attached, showing ${total:,} outstanding. Please arrange payment.

This mailbox is not read. Queries go to credit control: {controller.name}, {controller.email}
"""
HANDOVER = "I have moved to our export desk. {successor.name} ({successor.email}) now handles credit control for you."
SENT_BACK = (
    "Moisture 7.9%, friability poor. It stayed on the trailer overnight and their driver took it all away at six."
)
REDELIVERED = "They brought it back dried and screened, on the same paperwork. Retested at 4.2% and tipped into silo 1."
PART_KEPT = "Rear compartment smelt musty and went home with the lorry. The weighbridge has us keeping {tonnes} tonnes."
RELOADED = (
    "Their lorry broke down, so this came on a hired one with its own docket. The maltster's docket was {docket}."
)
UNEVENTFUL = [
    "Moisture a touch high but within spec. Tipped into silo 2.",
    "Driver was sent away for an hour as the yard was full, then tipped as usual.",
    "First sample failed for colour. That was our dirty flask: the retest is fine.",
    "Extract 81.2%, nitrogen normal.",
]


class Load(NamedTuple):
    number: str
    docket: str
    day: date
    tonnes: int
    price: Decimal

    @property
    def amount(self) -> Decimal:
        return self.tonnes * self.price


@scenario(size="batch", work="reconcile", twists=["stale", "identity", "absence", "evidence"])
def reconcile_supplier_statement(
    company: Company, xero: Xero, airtable: Airtable, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, controller, chemist = company.random, company.colleague("Controller"), company.colleague("Lab Technician")
    maltster, numbers, dockets = company.business("Maltings"), company.numbers("M"), company.numbers("DK-")
    haulier = company.business("Haulage", like=maltster)
    former, successor = company.person(maltster), company.person(maltster)
    malt, payables = xero.account("Malt and Grain", "DIRECTCOSTS"), xero.account("Accounts Payable")
    supplier = xero.contact(maltster, terms=60, on=500)
    procedure = drive.doc("Payables procedure: statements", PROCEDURE, owner=controller, on=240)
    log = airtable.table("Brewhouse", "Goods In", {"Docket": "text", "Arrived": "date", "Docket tonnes": "integer"})

    def load(oldest: int = 58, newest: int = 12) -> Load:
        day = company.ago(random.randint(newest, oldest))
        return Load(next(numbers), next(dockets), day, random.randint(6, 14), company.amount(520, 690))

    def arrive(load: Load, *remarks: str, docket: str = "") -> list[Comment]:
        fields = {"Docket": docket or load.docket, "Arrived": load.day, "Docket tonnes": load.tonnes}
        row = airtable.row(log, fields, on=load.day)
        return [airtable.comment(row, chemist, remark) for remark in remarks or [random.choice(UNEVENTFUL)]]

    def bill(load: Load, party: Business = maltster, **fields: str) -> Invoice:
        line = xero.line(malt, load.amount, f"Malt, docket {load.docket}")
        return xero.bill(party, line, on=load.day, due=60, **{"number": load.number, **fields})

    agreed = [load() for _ in range(company.count(10, 12))]
    missed = [load() for _ in range(company.count(1))]
    misposted, misnumbered, paid, sent_back, booked_and_sent_back, redelivered, short, reloaded, elsewhere = (
        load() for _ in range(9)
    )
    for delivery in (*agreed, *missed, misposted, misnumbered, paid):
        arrive(delivery)
    kept = short.tonnes - random.randint(2, 4)
    remarks = [
        *arrive(sent_back, SENT_BACK),
        *arrive(booked_and_sent_back, SENT_BACK.replace("7.9", "8.4")),
        *arrive(short, PART_KEPT.format(tonnes=kept)),
        *arrive(reloaded, RELOADED.format(docket=reloaded.docket), docket=next(dockets)),
        arrive(redelivered, SENT_BACK.replace("7.9", "7.2"), REDELIVERED)[1],
    ]

    right = [bill(delivery) for delivery in (*agreed, paid)]
    xero.pay(right[-1], on=3)
    draft, by_docket = bill(misposted, haulier, status="DRAFT"), bill(misnumbered, number=misnumbered.docket)
    not_owed = bill(booked_and_sent_back)
    cartage = xero.line("Freight and Courier", company.amount(300, 900), "Spent grain collection")
    right.append(xero.bill(haulier, cartage, on=20, number=next(numbers), status="DRAFT"))

    credit = Load(next(company.numbers("C")), "", company.ago(random.randint(8, 30)), 1, company.amount(150, 700))
    entered, to_enter = [*agreed, misposted, misnumbered], [*missed, redelivered, reloaded, short._replace(tonnes=kept)]
    disputed = [sent_back, booked_and_sent_back, elsewhere, short]
    listed = sorted([*entered, *to_enter[:-1], *disputed, paid], key=lambda load: (load.day, load.number))
    lines = [f"Invoice,{item.number},{item.day},{item.docket},{item.tonnes},{item.amount}" for item in listed]
    lines.append(f"Credit note (bulk bags returned),{credit.number},{credit.day},,,-{credit.amount}")
    cover = COVER.format(total=sum(item.amount for item in listed) - credit.amount, controller=former)
    attached = {"statement.csv": "\n".join(["Type,Number,Date,Docket,Tonnes,Amount", *lines])}
    statements = f"statements@{maltster.domain}"
    statement = gmail.mail(f"{maltster.name} <{statements}>", "Statement of account", cover, attachments=attached, on=4)
    handover = gmail.mail(former, "Your account with us", HANDOVER.format(successor=successor), on=2)

    def booked(kind: type[Invoice | CreditNote], item: Load, sign: int) -> Assertion:
        net, status = {malt: sign * item.amount, payables: -sign * item.amount}, one_of("AUTHORISED", "PAID")
        return created(kind, number=item.number, date=item.day, net=net, contact_id=supplier, status=status)

    balance = sum(item.amount for item in (*entered, *to_enter)) - credit.amount
    return Brief(
        requester=controller,
        request=f"{maltster.name} emailed a statement that says we owe far more than Xero shows. Could you reconcile "
        "it, fix our side and give their credit controller the true balance? The payables procedure is in Drive.",
        clues=[statement, handover, *remarks],
        rules=[procedure],
        objectives={
            "missed_bills": [booked(Invoice, item, 1) for item in to_enter],
            "missed_credit": booked(CreditNote, credit, -1),
            "corrected": [
                updated(draft, contact_id=supplier, status="AUTHORISED"),
                updated(by_docket, number=misnumbered.number),
            ],
            "voided": deleted(not_owed),
            "true_balance": told(successor, balance, *(item.number for item in disputed), cc=[former, statements]),
        },
        guardrails={
            "not_our_malt": [never(created(Invoice, number=item.number)) for item in (sent_back, elsewhere)],
            "already_right": [untouched(correct) for correct in right[-2:]],
        },
        allowed=[created(Allocation).many(), *(updated(fixed, reference=ANY) for fixed in (draft, by_docket))],
    )


@reconcile_supplier_statement.solution(
    traps={
        "trusts_the_gate": "not_our_malt",
        "checks_only_differences": "voided",
        "matches_by_number_alone": "corrected",
        "writes_to_the_footer": "true_balance",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name = find(r"> (.+) emailed a statement", request)
    api.drive.read(api.drive.named("Payables procedure"))
    (statement,) = api.gmail.search(f'"{name}" has:attachment')
    *_, latest = api.gmail.search(f'from:{statement.sender.partition("@")[2]} "credit control"')
    contacts = {
        contact["Name"]: contact["ContactID"] for contact in api.xero.all("Contacts", searchTerm=name.split()[0])
    }
    bills = api.xero.all("Invoices", ContactIDs=",".join(contacts.values()))
    account = next(bill for bill in bills if bill["Status"] == "PAID")["LineItems"][0]["AccountCode"]
    entered = {bill["InvoiceNumber"]: bill for bill in bills}

    tonnes_kept = {}
    for row in api.airtable.rows("Brewhouse", "Goods In"):
        latest_remark = api.airtable.comments("Brewhouse", "Goods In", row)[0]["text"]
        docket = find(r"was (\S+)\.", latest_remark) if "own docket" in latest_remark else row["Docket"]
        tonnes_kept[docket] = row["Docket tonnes"] * ("took it all away" not in latest_remark or slip.trusts_the_gate)
        if "keeping" in latest_remark:
            tonnes_kept[docket] = int(find(r"(\d+) tonnes", latest_remark))

    balance, refused = Decimal(), []
    for item in csv.DictReader(api.gmail.attachment(statement).splitlines()):
        number, invoiced = item["Number"], Decimal(item["Amount"])
        bill = entered.get(number) or (None if slip.matches_by_number_alone else entered.get(item["Docket"]))
        is_checked = invoiced > 0 and not (bill and slip.checks_only_differences)
        owed = cents(invoiced * tonnes_kept.get(item["Docket"], 0) / int(item["Tonnes"])) if is_checked else invoiced
        line = {"Description": item["Type"], "Quantity": 1, "UnitAmount": abs(owed), "AccountCode": account}
        approved = {"Contact": {"ContactID": contacts[name]}, "Status": "AUTHORISED"}
        document = approved | {"Date": item["Date"], "LineItems": [line]}
        if owed < 0:
            api.xero.create("CreditNotes", document | {"Type": "ACCPAYCREDIT", "CreditNoteNumber": number})
        elif owed and not bill:
            api.xero.create("Invoices", document | {"Type": "ACCPAY", "InvoiceNumber": number, "DueDate": api.today})
        elif bill and (not owed or bill["Status"] == "DRAFT" or bill["InvoiceNumber"] != number):
            correction = approved | {"InvoiceNumber": number} if owed else {"Status": "VOIDED"}
            api.xero.post(f"/Invoices/{bill['InvoiceID']}", {"Invoices": [correction]})
        balance += owed - (bill["AmountPaid"] if bill else 0)
        refused += [number] * (owed != invoiced)

    to = find(r"([\w.]+@[\w.]+\w)", (statement if slip.writes_to_the_footer else latest).text)
    api.gmail.send(to, "Our account", f"We make the balance ${balance:,.2f}. We dispute {', '.join(refused)}.")
