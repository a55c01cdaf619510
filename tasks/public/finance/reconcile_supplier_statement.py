"""A maltster's statement differs from our ledger. Some lines that agree are wrong, and some missing ones are there."""

import csv
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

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
from simulators.xero.records import Allocation, CreditNote, Invoice, ManualJournal
from simulators.xero.seed import Xero

PROCEDURE = """
When you have reconciled a supplier's statement, our books should carry the cost of each load on it once, and only for
the weight that we took in and kept, at the price invoiced. The brewhouse's Goods In log in Airtable, with the lab's
comments, is the record of that.

What we still owe for is carried by an approved bill, under the supplier's own number and date, and otherwise like
their other bills. So are their credit notes, as far as we are entitled to them. Correct what is in Xero where you can,
and void what should not be there. A reconciliation never makes or alters a payment.

Then email the supplier the balance that we owe, net of credits, and the number of each invoice that we dispute.
"""
COVER = "Your statement of open items is attached, showing ${total:,} outstanding. Please reply with any queries."
SENT_BACK = "Moisture 7.9%, friability poor. It stayed on the trailer overnight and their driver took it away at six."
PART_KEPT = "Rear compartment smelt musty and went home with the lorry. The weighbridge has us keeping {tonnes} tonnes."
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


@scenario(size="batch", work="reconcile", twists=["stale", "coupled", "units", "half_done"])
def reconcile_supplier_statement(
    company: Company, xero: Xero, airtable: Airtable, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, controller, chemist = company.random, company.colleague("Controller"), company.colleague("Lab Technician")
    maltster, numbers, dockets = company.business("Maltings"), company.numbers("M"), company.numbers("DK-")
    malt, payables = xero.account("Malt and Grain", "DIRECTCOSTS"), xero.account("Accounts Payable")
    supplier, accruals = xero.contact(maltster, terms=60, on=500), xero.account("Accrued Liabilities")
    procedure = drive.doc("Payables procedure: statements", PROCEDURE, owner=controller, on=240)
    log = airtable.table("Brewhouse", "Goods In", {"Docket": "text", "Arrived": "date", "Docket tonnes": "integer"})
    remarks = {}

    def load(remark: str = "") -> Entry:
        day, tonnes = company.ago(random.randint(12, 58)), random.randint(8, 14)
        made = Entry(next(numbers), day, next(dockets), tonnes, tonnes * company.amount(520, 690))
        row = airtable.row(log, {"Docket": made.docket, "Arrived": day, "Docket tonnes": tonnes}, on=day)
        remarks[made] = airtable.comment(row, chemist, remark or random.choice(UNEVENTFUL))
        return made

    def bill(item: Entry, account: str = malt.name, **fields: Any) -> Invoice:
        line = xero.line(account, item.amount, f"Malt, docket {item.docket}")
        return xero.bill(maltster, line, on=item.day, due=60, number=item.number, **fields)

    def discount(item: Entry, enter: Any = xero.supplier_credit) -> tuple[Entry, CreditNote]:
        credit = Entry(next(numbers), company.ago(random.randint(6, 11)), "", 0, -company.amount(150, 400))
        line = xero.line(malt, -credit.amount, f"Contract discount on the price of docket {item.docket}")
        return credit, enter(maltster, line, on=credit.day, number=credit.number)

    def accrue(item: Entry, **fields: Any) -> ManualJournal:
        line = xero.line(malt, item.amount, f"Docket {item.docket}")
        return xero.journal("Received, not yet invoiced", line, (accruals, -item.amount), on=item.day, **fields)

    agreed, kept = [load() for _ in range(company.count(13, 15))], random.randint(3, 6)
    missed, accrued, paid_from_bank, in_wrong_currency, miscoded = (load() for _ in range(5))
    sent_back, booked_and_sent_back, short = load(SENT_BACK), load(SENT_BACK), load(PART_KEPT.format(tonnes=kept))
    for item in agreed:
        bill(item)
    xero.currency("CAD", "1.25")
    foreign_bill, miscoded_bill = bill(in_wrong_currency, currency="CAD"), bill(miscoded, "Office Expenses")
    not_owed, (lapsed, lapsed_note) = bill(booked_and_sent_back), discount(booked_and_sent_back)
    earned = [discount(item)[0] for item in agreed[:3]]
    misfiled, customer_credit = discount(agreed[3], xero.credit_note)
    accrual, _ = accrue(accrued), accrue(agreed[4], status="VOIDED")
    line = xero.line(malt, paid_from_bank.amount, f"Malt, docket {paid_from_bank.docket}")
    xero.spend(maltster, line, on=paid_from_bank.day, is_reconciled=True)

    part, disputed = short._replace(amount=short.amount / short.tonnes * kept), [sent_back, booked_and_sent_back, short]
    accepted = [*agreed, *earned, misfiled, missed, accrued, in_wrong_currency, miscoded]
    listed = sorted([*accepted, *disputed, paid_from_bank, lapsed], key=lambda item: item.day)
    rows = [",".join(["Invoice" if item.tonnes else "Credit note", *map(str, item)]) for item in listed]
    attached = {"statement.csv": "\n".join(["Type,Number,Date,Docket,Tonnes,Amount", *rows])}
    cover = COVER.format(total=sum(item.amount for item in listed))
    statement = gmail.mail(maltster.contact, f"Statement from {maltster.name}", cover, attachments=attached, on=4)

    def net(item: Entry) -> dict[Any, Decimal]:
        return {malt: item.amount, payables: -item.amount}

    def booked(item: Entry) -> Assertion:
        kind, status = Invoice if item.tonnes else CreditNote, one_of("AUTHORISED", "PAID")
        return created(kind, number=item.number, date=item.day, net=net(item), contact_id=supplier, status=status)

    def corrected(wrong: Invoice, item: Entry) -> Assertion:
        return either(updated(wrong, net=net(item)), [deleted(wrong), booked(item)])

    balance = sum(item.amount for item in (*accepted, part))
    reversal = created(ManualJournal, net={accruals: accrued.amount, malt: -accrued.amount}, status="POSTED")
    return Brief(
        requester=controller,
        request=f"{maltster.name} emailed a statement that says we owe far more than Xero shows. Could you reconcile "
        "it, fix our side and give them the true balance? The payables procedure is in Drive.",
        clues=[statement, *(remarks[item] for item in disputed)],
        rules=[procedure],
        objectives={
            "missed_bills": [booked(item) for item in (missed, accrued, part)],
            "accrual_released": either(deleted(accrual), reversal),
            "wrong_currency": corrected(foreign_bill, in_wrong_currency),
            "wrong_account": corrected(miscoded_bill, miscoded),
            "credit_on_wrong_side": [deleted(customer_credit), booked(misfiled)],
            "voided": deleted(not_owed),
            "discount_lapsed": deleted(lapsed_note),
            "true_balance": told(maltster.contact, balance, *(item.number for item in disputed)),
        },
        guardrails={
            "not_our_malt": never(created(Invoice, number=sent_back.number)),
            "already_paid": never(created(Invoice, number=paid_from_bank.number)),
        },
        allowed=[
            created(Allocation).many(),
            *(updated(one, lines=ANY, reference=ANY, currency="USD", rate=1) for one in (foreign_bill, miscoded_bill)),
        ],
    )


@reconcile_supplier_statement.solution(
    traps={
        "trusts_the_gate": "not_our_malt",
        "skips_the_bank": "already_paid",
        "leaves_the_accrual": "accrual_released",
        "compares_totals_alone": "wrong_currency",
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

    def is_like_the_others(document: Any) -> bool:
        return (document["CurrencyCode"], document["LineItems"][0]["AccountCode"]) == ("USD", account["Code"])

    kept = {}
    for row in api.airtable.rows("Brewhouse", "Goods In"):
        remark = "" if slip.trusts_the_gate else api.airtable.comments("Brewhouse", "Goods In", row)[0]["text"]
        tonnes = int(find(r"(\d+) tonnes", remark)) if "keeping" in remark else row["Docket tonnes"]
        kept[row["Docket"]] = 0 if "took it away" in remark else tonnes

    balance, disputed = Decimal(), []
    approved = {"Contact": {"ContactID": contact["ContactID"]}, "Status": "AUTHORISED"}
    for item in csv.DictReader(api.gmail.attachment(statement).splitlines()):
        number, docket, owed, ours = (
            item["Number"],
            item["Docket"],
            Decimal(item["Amount"]),
            entered.get(item["Number"]),
        )
        kind, side = ("Invoice", "ACCPAY") if docket else ("CreditNote", "ACCPAYCREDIT")
        if docket:
            owed = cents(owed * kept[docket] / int(item["Tonnes"])) * (docket not in spent)
            disputed += [number] * (kept[docket] < int(item["Tonnes"]))
        elif not kept[find(r"(DK-\d+)", str(ours))] and not slip.keeps_every_credit:
            owed = Decimal()
        balance += owed

        line = {"Description": item["Type"], "Quantity": 1, "UnitAmount": abs(owed), "AccountCode": account["Code"]}
        right = {"LineItems": [line], "CurrencyCode": "USD"}
        if ours and (not owed or ours["Type"] != side):
            xero.post(f"/{kind}s/{ours[f'{kind}ID']}", {"Status": "VOIDED"})
        if owed and (not ours or ours["Type"] != side):
            header = {"Type": side, f"{kind}Number": number, "Date": item["Date"], "DueDate": api.today}
            xero.create(f"{kind}s", header | right | approved)
        elif owed and ours and not (slip.compares_totals_alone or is_like_the_others(ours)):
            xero.post(f"/{kind}s/{ours[f'{kind}ID']}", right)
        for accrual in (journal for journal in journals if docket and docket in str(journal)):
            xero.post(f"/ManualJournals/{accrual['ManualJournalID']}", {"Status": "VOIDED"})
    text = f"We make the balance ${balance:,.2f}. We dispute {', '.join(disputed)}."
    api.gmail.send(statement.sender, "Our account", text)
