"""Most of a day's checks fit some invoice to the cent, and for several of them that is the wrong one."""

import csv
import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    either,
    find,
    never,
    scenario,
)
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import CreditMemo, Invoice, Payment
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.seed import Salesforce

PROCEDURE = """
Applying lockbox cash

Each check whose money is not yet in the books becomes a QuickBooks payment into Checking, dated the day the lockbox
received it, with the bare check number as its reference. A check that pays several customers' invoices becomes one
payment for each customer. A head office pays for any dealership in its group, as Salesforce has the groups.
Other departments sometimes book a check before we see the file.

1. Follow the payer's latest word on that check, whoever here received it and however it came. Not all of it is emailed.
2. With no word, apply it to the one open invoice, of the payer or of any dealership it pays for, whose balance is
exactly the check's amount.
3. If there is no such invoice or more than one, leave it unapplied on the payer. So too whatever is left over.

A prompt-payment discount is earned if the lockbox received the check within the discount days of the invoice's terms,
counted in calendar days from its date, or within any longer time that the account's owner has given that customer.
For an earned discount that the payer took, raise a credit memo with the item Prompt payment discount and apply it to
the invoice. An unearned one stays open on the invoice. Send nothing to customers.
"""
ADVICE = "Our check {check} is in the mail to your lockbox. It is for {what}."
SWITCH = "About check {check}: they gave us the wrong invoice by mistake. It is for invoice {number} instead."
QUERY = "We are still counting the last delivery. Meanwhile please put all of check {check} toward invoice {number}."
LONGER = "Met their controller. Agreed that for the next six months they have {days} days to take the 2%."
VISITS = ["Met their controller. They asked for {days} days to take the 2%, and I said no.", "Toured the parts room."]
CALLS = ["They would like the new catalog.", "Asked about Saturday deliveries.", "Their parts manager is retiring."]
DISCOUNT = "Prompt payment discount"


@scenario(size="batch", work="allocate", twists=["identity", "stale"], today=lambda day: 0 < day.weekday() < 5)
def apply_lockbox_receipts(
    company: Company, books: QuickBooks, drive: GoogleDrive, gmail: Gmail, salesforce: Salesforce
) -> Brief:
    random, checks, references = company.random, company.numbers(), company.numbers()
    rep, day = company.hire("Dealer Account Manager", "Sales"), company.ago(1)
    prompt = books.term(30, "2% 10 Net 30", discount_percent=2, discount_days=10)
    books.item(DISCOUNT, income="Discounts Given")
    lockbox: list[str] = []
    objectives = defaultdict[str, list[Assertion]](list)

    def dealer(parent: Business | None = None, like: Business | None = None) -> Business:
        firm = company.business("Auto Mall" if like else random.choice(["Motors", "Trucks", "Autos"]), like=like)
        account = salesforce.account(firm, owner=rep, parent=parent and salesforce.account_of(parent), on=700)
        salesforce.call("Call from the dealer", account, description=random.choice(CALLS), on=random.randint(2, 40))
        bill(firm)
        return firm

    def bill(firm: Business, total: Decimal | None = None, age: int = 0, **fields: Any) -> Invoice:
        line = books.line("Sales", total or company.amount(400, 6000), "Parts")
        fields |= {"term_id": prompt.id, "tracking_num": f"DN-{next(references)}"}
        return books.invoice(firm, line, on=age or random.randint(25, 60), **fields)

    def arrives(payer: Business, amount: Decimal, what: str = "") -> tuple[str, Any]:
        """The check's number and, if it says what it is for, the payer's advice."""
        lockbox.append(f"{day},{payer.name},{(check := next(checks))},{amount}")
        advice = ADVICE.format(check=check, what=what)
        return check, what and gmail.mail(payer.contact, "Remittance advice", advice, on=random.randint(5, 6))

    def paid(
        check: str, firm: Business, total: Decimal, invoice: Invoice | None = None, share: Any = None
    ) -> Assertion:
        applied = {"settles": {invoice: share or total}} if invoice else {"unapplied": total}
        where = {"customer_id": books.customer(firm), "account_id": books.account("Checking")}
        return created(Payment, number=check, total=total, date=day, **where, **applied)

    for _ in range(company.count(3)):
        invoice = bill(firm := dealer())
        objectives["exact_match"].append(paid(arrives(firm, invoice.total)[0], firm, invoice.total, invoice))

    order, total, firm = f"PO-{next(references)}", company.amount(900, 4000), dealer()
    quotes = [books.estimate(firm, total, on=65, memo=f"Their {po}") for po in (f"PO-{next(references)}", order)]
    _, invoice = (bill(firm, total, source_ids=[quote.id]) for quote in quotes)
    objectives["purchase_order"].append(paid(arrives(firm, total, f"our {order}")[0], firm, total, invoice))

    office = dealer()
    covered = {firm: bill(firm) for firm in (dealer(office), dealer(office))}
    notes = " and ".join(f"delivery note {one.tracking_num}" for one in covered.values())
    check, _ = arrives(office, sum((one.total for one in covered.values()), Decimal()), notes)
    objectives["two_dealerships"] = [paid(check, firm, one.total, one) for firm, one in covered.items()]

    invoice = bill(firm := dealer(office := dealer()))
    bill(dealer(like=office), invoice.total)
    objectives["head_office"].append(paid(arrives(office, invoice.total)[0], firm, invoice.total, invoice))
    total = bill(office := dealer()).total
    bill(dealer(dealer(office)), total)
    objectives["twin_elsewhere_in_the_group"].append(paid(arrives(office, total)[0], office, total))

    clues: list[Record] = []
    for case in ("corrected_by_mail", "corrected_by_phone"):
        named = bill(firm := dealer())
        meant = bill(firm, named.total + company.amount(50, 600))
        check, advice = arrives(firm, named.total, f"invoice {named.number}")
        said, account = SWITCH.format(check=check, number=meant.number), salesforce.account_of(firm)
        clues.append(
            gmail.reply(advice, firm.contact, f"Sorry, check {check} is for invoice {meant.number} instead.", on=3)
            if case == "corrected_by_mail"
            else salesforce.call("Call from the dealer", account, description=said, on=3)
        )
        objectives[case].append(paid(check, firm, named.total, meant))

    lookalike = bill(firm := dealer(), age=22)
    meant, (check, _) = bill(firm, lookalike.total + company.amount(300, 900)), arrives(firm, lookalike.total)
    buyer = salesforce.contact(firm.contact, salesforce.account_of(firm), on=600)
    ticket = salesforce.case(buyer, "Cartons look short", "Our last delivery may be a carton short.", on=12)
    clues.append(salesforce.comment(ticket, f"They replied: {QUERY.format(check=check, number=meant.number)}", on=4))
    objectives["told_to_support"].append(paid(check, firm, lookalike.total, meant))

    longer = random.choice([20, 25])
    for case, age, visit in (
        ("discount_earned", random.randint(9, 11), VISITS[1]),
        ("discount_too_late", random.randint(13, 18), VISITS[0]),
        ("discount_time_extended", random.randint(13, 18), LONGER),
    ):
        invoice = bill(firm := dealer(), age=age)
        note = salesforce.note(salesforce.account_of(firm), "Visit", visit.format(days=longer), on=70, by=rep)
        clues += [note] * (visit == LONGER)
        off = cents(invoice.total / 50)
        check, _ = arrives(firm, cash := invoice.total - off, f"invoice {invoice.number}, less 2% (${off})")
        payment = paid(check, firm, cash, invoice)
        if case != "discount_too_late":
            net = {books.account("Discounts Given"): off, books.account("Accounts Receivable"): -off}
            objectives[case].append(created(CreditMemo, customer_id=books.customer(firm), net=net))
            apart = created(Payment, settles={invoice: off}, total=0)
            payment = either(paid(check, firm, cash, invoice, invoice.total), [payment, apart])
        objectives[case].append(payment)

    invoice = bill(firm := dealer())
    check, _ = arrives(firm, total := invoice.total + company.amount(20, 200), f"invoice {invoice.number}")
    objectives["overpaid"].append(paid(check, firm, total, invoice, invoice.total))
    standing_order = bill(firm := dealer())
    rung_up, _ = arrives(firm, standing_order.total)
    parts = books.line("Sales", standing_order.total, "Parts")
    clues.append(books.sales_receipt(firm, parts, on=1, payment_ref_num=rung_up))

    folder = drive.folder("Lockbox", on=500)
    procedure = drive.doc("Cash procedure", PROCEDURE, folder=folder, on=300)
    text = "\n".join(["Received,Remitter,Check,Amount", *company.shuffled(lockbox)])
    return Brief(
        requester=company.colleague("Controller"),
        request="Yesterday's lockbox file is in the Lockbox folder in Drive, beside the cash procedure. Would you get "
        "the cash onto the right invoices before the statements go out?",
        clues=[drive.file(f"lockbox-{day}.csv", text, folder=folder, on=1), *clues],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails={"booked_as_a_counter_sale": never(created(Payment, number=rung_up))},
    )


@apply_lockbox_receipts.solution(
    traps={
        "skips_the_calls": "corrected_by_phone",
        "skips_the_cases": "told_to_support",
        "skips_the_notes": "discount_time_extended",
        "skips_sales_receipts": "booked_as_a_counter_sale",
        "looks_one_level_down": "twin_elsewhere_in_the_group",
        "allows_every_discount": "discount_too_late",
    },
    variants=["applies_credits_apart"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, crm = api.quickbooks, api.salesforce
    api.drive.read(api.drive.named("Cash procedure"))
    lockbox = csv.DictReader(api.drive.read(api.drive.named(f"lockbox-{api.today - timedelta(days=1)}")).splitlines())
    invoices, quotes = books.query("Invoice", "Balance > '0'"), books.query("Estimate")
    customers = {one["CustomerRef"]["name"]: one["CustomerRef"] for one in invoices}
    booked = [] if slip.skips_sales_receipts else [one.get("PaymentRefNum") for one in books.query("SalesReceipt")]
    (bank,), (item,) = books.query("Account", "Name = 'Checking'"), books.query("Item", f"Name = '{DISCOUNT}'")
    terms, accounts = {one["Id"]: one for one in books.query("Term")}, crm.select("Id, Name, ParentId FROM Account")
    words = [mail.text for mail in api.gmail.search("subject:Remittance")]
    words += [] if slip.skips_the_calls else [row["Description"] or "" for row in crm.select("Description FROM Task")]
    words += [] if slip.skips_the_cases else [row["CommentBody"] for row in crm.select("CommentBody FROM CaseComment")]
    notes = (
        {} if slip.skips_the_notes else {row["ParentId"]: row["Body"] for row in crm.select("ParentId, Body FROM Note")}
    )

    def group(account: Any) -> list[str]:
        below = [one for one in accounts if one["ParentId"] == account["Id"]]
        names = ([one["Name"]] if slip.looks_one_level_down else group(one) for one in below)
        return [account["Name"], *(name for some in names for name in some)]

    def is_named(invoice: Any, word: str) -> bool:
        linked = [link["TxnId"] for link in invoice.get("LinkedTxn", ())]
        orders = [find(r"(PO-\d+)", quote["PrivateNote"]) for quote in quotes if quote["Id"] in linked]
        return any(name in word for name in (f"invoice {invoice['DocNumber']}", invoice["TrackingNum"], *orders))

    def link(kind: str, record: Any, amount: Decimal) -> dict[str, Any]:
        return {"Amount": amount, "LinkedTxn": [{"TxnId": record["Id"], "TxnType": kind}]}

    for check in (row for row in lockbox if row["Check"] not in booked):
        payer, left = next(one for one in accounts if one["Name"] == check["Remitter"]), Decimal(check["Amount"])
        theirs = [one for one in invoices if one["CustomerRef"]["name"] in group(payer)]
        word = next((" ".join(text.split()) for text in reversed(words) if f"check {check['Check']}" in text), "")
        targets = [one for one in theirs if (is_named(one, word) if word else one["Balance"] == left)]
        head = {"TxnDate": check["Received"], "PaymentRefNum": check["Check"]}
        head |= {"DepositToAccountRef": {"value": bank["Id"]}}
        if not word and len(targets) != 1:
            books.save("Payment", head | {"CustomerRef": customers[payer["Name"]], "TotalAmt": left})
            continue
        for invoice in targets:
            cash, customer = left if invoice is targets[-1] else invoice["Balance"], invoice["CustomerRef"]
            left, lines = left - cash, [link("Invoice", invoice, min(cash, invoice["Balance"]))]
            granted = re.findall(r"they have (\d+) days", notes.get(payer["Id"], ""))
            days = int(granted[0]) if granted else terms[invoice["SalesTermRef"]["value"]]["DiscountDays"]
            taken = (date.fromisoformat(check["Received"]) - date.fromisoformat(invoice["TxnDate"])).days
            if "less" in word and (taken <= days or slip.allows_every_discount):
                off, detail = invoice["Balance"] - cash, {"ItemRef": {"value": item["Id"]}}
                line = {"Amount": off, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail}
                credit = link("CreditMemo", books.save("CreditMemo", {"CustomerRef": customer, "Line": [line]}), off)
                if slip.applies_credits_apart:
                    offset = [link("Invoice", invoice, off), credit]
                    books.save("Payment", {"CustomerRef": customer, "TotalAmt": 0, "Line": offset})
                else:
                    lines = [link("Invoice", invoice, cash + off), credit]
            books.save("Payment", head | {"CustomerRef": customer, "TotalAmt": cash, "Line": lines})
