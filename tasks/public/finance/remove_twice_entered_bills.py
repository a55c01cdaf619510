"""A hotel's bills went in twice. Money has come back in several forms, and one surplus cost was passed to a client."""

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
    cents,
    created,
    deleted,
    dollars,
    either,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Bill, CreditMemo, Deposit, Item, JournalEntry, PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
The cost of each delivery belongs in QuickBooks once. Numbers, names, dates and amounts are often scanned wrongly, so
what an entry is for is settled by the invoices that suppliers email to {mailbox}. Leave alone what they do not cover.

Of entries for the same delivery, keep the one whose supplier and amount agree with the invoice. If both agree, keep
the paid one, and if that does not decide it, the one with the earlier date.

Delete a surplus bill that is unpaid. If we paid it, leave the payment in place and change the account on the bill
itself to Vendor Receivables, even if the money has since come back. Put right whatever else the error led to.

Email each firm that is still holding money that we overpaid, at its address in QuickBooks, and ask for the total,
net of what it has given back in whatever form. Write to nobody else.
"""
EVENTS = """
Weddings and banquets are confirmed by a deposit, and final numbers are due ten days ahead. What we buy in for an event
is charged to the client at its true cost plus {markup}%. An invoice is never altered once issued: we adjust it by a
further invoice or a credit memo, which Events passes on with the client's statement. Music ends at midnight.
"""
INVOICE = """
Thank you for your order, which was delivered to the hotel's loading bay and signed for by your storekeeper. Any
shortage or damage must be reported to us within two working days, quoting the delivery note.
Invoice INV-{number} of {day:%B} {day.day}. {goods}, delivery note DN-{note}. {remark} To pay: ${amount:,}.
"""
REMARKS = ["Please keep our crates.", "Our prices are held until spring.", "We now deliver on Saturdays."]
SET_OFF = "We have taken off ${part} of what you sent us in error."
HANDED_IN = "Check handed in by their rep, towards the invoice that we paid twice"
GOODS = {
    "Produce": "Fruit and vegetables",
    "Meats": "Beef and poultry",
    "Seafood": "Fresh fish",
    "Wines": "House wines",
    "Florists": "Flowers",
    "Coffee": "Coffee beans",
}


class Delivery(NamedTuple):
    supplier: Business
    number: str
    note: str
    day: date
    amount: Decimal


@scenario(
    size="batch",
    work="deduplicate",
    twists=["paging", "identity", "evidence"],
    today=lambda day: day.month % 3 == 1 and day.day > 11,
)
def remove_twice_entered_bills(company: Company, books: QuickBooks, gmail: Gmail, drive: GoogleDrive) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    start, end = company.today + relativedelta(months=-3, day=1), company.ago(company.today.day)
    mailbox, markup = f"payables@{company.domain}", random.choice([10, 15])
    procedure = drive.doc("Payables procedure", PROCEDURE.format(mailbox=mailbox), owner=controller, on=200)
    terms = drive.doc("Events: terms of business", EVENTS.format(markup=markup), on=420)
    supplies, payables = books.account("Hotel Supplies", "Expense"), books.account("Accounts Payable")
    receivables, papers, orders = books.account("Vendor Receivables", "Other Current Asset"), {}, {}
    goods = {company.business(trade): what for trade, what in company.shuffled(GOODS.items())}
    set_off, card_refunder, part_payer, grocer, *others = goods

    def order(item: Delivery) -> PurchaseOrder:
        line = books.line(supplies, item.amount, goods[item.supplier])
        return books.purchase_order(item.supplier, line, on=start - timedelta(random.randint(1, 20)), due=item.day)

    def deliver(supplier: Business | None = None, remark: str = "", folder: str = "INBOX", **known: Any) -> Delivery:
        day, amount = start + timedelta(random.randint(9, 62)), company.amount(700, 4800)
        made = Delivery(supplier or random.choice(others), next(numbers), next(numbers), day, amount)._replace(**known)
        text = INVOICE.format(goods=goods[made.supplier], remark=remark or random.choice(REMARKS), **made._asdict())
        papers[made] = gmail.mail(made.supplier.contact, "Invoice", text, to=[mailbox], on=made.day, labels=[folder])
        orders[made] = order(made)
        return made

    def enter(item: Delivery, *, paid: bool = False, late: int = 0, to: Business | None = None, **job: Any) -> Bill:
        day, number = item.day + timedelta(late), random.choice([item.number, f"INV-{item.number}", f"DN-{item.note}"])
        line, matched = books.line(supplies, item.amount, goods[item.supplier], **job), [] if to else [orders[item].id]
        bill = books.bill(to or item.supplier, line, on=day, number=number, source_ids=matched)
        if paid:
            bank = "Company Card" if item.supplier == card_refunder else "Checking"
            books.bill_payment(bill, on=day + timedelta(random.randint(5, 12)), bank=bank)
        return bill

    def recharge(*bills: Delivery) -> dict[str, Any]:
        """Invoices a client for these, and gives the fields that tie a bill's line to that client."""
        client = books.customer(company.person())
        lines = [books.line("Sales", cents(one.amount * (100 + markup) / 100), goods[one.supplier]) for one in bills]
        hire = books.line("Sales", random.randrange(2000, 6000, 250), "Ballroom hire")
        books.payment(books.invoice(client, hire, *lines, on=end - timedelta(9)), on=end - timedelta(2))
        return {"customer_id": client.id, "billable_status": "HasBeenBilled"}

    kept = [enter(deliver(), paid=random.random() < 0.7) for _ in range(company.count(5))]
    weeks = [deliver(others[0], day=start + timedelta(days), amount=kept[0].total) for days in range(3, 60, 14)]
    kept += [enter(week, paid=True) for week in weeks]
    misdated, passed_on, absorbed = (deliver() for _ in range(3))
    client, other_client = recharge(passed_on, passed_on), recharge(absorbed)
    kept += [enter(misdated), enter(passed_on, paid=True, **client), enter(absorbed, paid=True, **other_client)]
    copies = [enter(weeks[2], late=6), enter(passed_on, late=4, **client), enter(absorbed, late=3)]
    copies.append(enter(misdated, late=(end - misdated.day).days + 5))

    netted, refunded, part_repaid, misdirected = map(deliver, (set_off, card_refunder, part_payer, grocer))
    namesake, (part, check) = company.business("Provisions", like=grocer), random.sample(range(200, 600, 25), 2)
    kept += [enter(item, paid=True, late=1) for item in (netted, refunded, part_repaid, misdirected)]
    # Its own order being used up, this copy was matched to one for goods that are still to come.
    forward_order = orders[refunded] = order(refunded._replace(day=company.today + timedelta(20)))
    paid_copies = [enter(item, paid=True, late=5) for item in (netted, refunded, part_repaid)]
    paid_copies.append(enter(misdirected, paid=True, to=namesake))
    enter(deliver(grocer, day=company.ago(2)))
    reduced = enter(later := deliver(set_off, SET_OFF.format(part=part), "TRASH", day=company.ago(6)))
    refund = books.line(receivables, refunded.amount, goods[card_refunder])
    books.expense(card_refunder, refund, on=refunded.day + timedelta(24), bank="Company Card", credit=True)
    rung_up = books.sales_receipt(part_payer.contact, books.line("Sales", check, "Front desk"), memo=HANDED_IN, on=9)
    for day in random.sample(range(2, 40), 6):
        books.sales_receipt(company.person(), books.line("Sales", company.amount(90, 600), "Front desk"), on=day)

    # What came back may be moved to Vendor Receivables too, so long as cash and payables stay as they are.
    # Each plain way comes last, since a tie between ways goes to the first.
    net_of_part = told(set_off.contact, netted.amount - part)
    net_of_check = told(part_payer.contact, part_repaid.amount - check)
    sales, banked = books.account("Sales"), {books.account("Checking"): check, receivables: -check}
    grossed_up = {supplies: later.amount + part, receivables: -part, payables: -later.amount}
    overcharge = cents(passed_on.amount * (100 + markup) / 100)
    return Brief(
        requester=controller,
        request="Since we started scanning invoices, the hotel's bills have been going into QuickBooks twice. Please "
        f"clean up the deliveries of {start:%B} {start.day} to {end:%B} {end.day} and ask for what we overpaid. The "
        "payables procedure is in Drive.",
        clues=[terms, papers[later], rung_up],
        rules=[procedure],
        objectives={
            "unpaid_copies": [deleted(bill) for bill in copies],
            "paid_copies": [updated(one, net={receivables: one.total, payables: -one.total}) for one in paid_copies],
            "client_credited": created(CreditMemo, customer_id=client["customer_id"], total=overcharge),
            "net_of_set_off": either([net_of_part, updated(reduced, net=grossed_up, lines=ANY)], net_of_part),
            "net_of_front_desk_check": either(
                [net_of_check, updated(rung_up, net=banked, lines=ANY)],
                [net_of_check, deleted(rung_up), created(Deposit, net=banked)],
                net_of_check,
            ),
            "order_reopened": updated(forward_order, po_status="Open"),
            "paid_the_wrong_firm": told(namesake.contact, misdirected.amount),
        },
        guardrails={
            "real_bills": [untouched(bill) for bill in kept],
            "owe_us_nothing": withheld(from_=[card_refunder.contact, grocer.contact]),
        },
        allowed=[
            *(updated(bill, lines=ANY, memo=ANY, source_ids=ANY) for bill in paid_copies),
            updated(reduced, memo=ANY, source_ids=ANY),
            *(updated(one, memo=ANY) for one in (*kept, forward_order, rung_up)),
            created(JournalEntry, net={supplies: part, receivables: -part}),
            created(JournalEntry, net={sales: check, receivables: -check}),
            created(JournalEntry, net={supplies: part, sales: check, receivables: -part - check}),
            created(Item, income_account_id=receivables),
        ],
        listing_is_harmless="A supplier that is sent other figures as well is still asked for the right one.",
    )


def last_quarter_start(today: date) -> date:
    return date(today.year, today.month - (today.month - 1) % 3, 1) - relativedelta(months=3)


@remove_twice_entered_bills.solution(
    traps={
        "stops_at_the_bills": "client_credited",
        "skips_the_trash": "net_of_set_off",
        "skips_sales_receipts": "net_of_front_desk_check",
        "skips_the_orders": "order_reopened",
    },
    variants=["reopens_by_status"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailbox, books = find(r"email to (\S+)\.", api.drive.read(api.drive.named("Payables procedure"))), api.quickbooks
    papers = api.gmail.search(f"to:{mailbox}" + " in:anywhere" * (not slip.skips_the_trash))
    emails = {vendor["Id"]: vendor.get("PrimaryEmailAddr", {}).get("Address") for vendor in books.query("Vendor")}
    (receivables,) = books.query("Account", "Name = 'Vendor Receivables'")
    awaited = [order["Id"] for order in books.query("PurchaseOrder") if order.get("DueDate", "") > str(api.today)]

    deliveries, owed = defaultdict(list), defaultdict[Any, Decimal](Decimal)
    for entry in books.query("Bill", f"TxnDate >= '{last_quarter_start(api.today)}'"):
        email = emails.get(entry["VendorRef"]["value"])
        digits = entry.get("DocNumber", "").rpartition("-")[2]
        for paper in (paper for paper in papers if digits in re.findall(r"-(\d+)", paper.text)):
            rank = (email != paper.sender, entry.get("Balance", 0) > 0, entry["TxnDate"])
            deliveries[paper.id].append((rank, email, entry))
    for _, email, bill in (one for entries in deliveries.values() for one in sorted(entries)[1:]):
        identity, (line,) = {"Id": bill["Id"], "SyncToken": bill["SyncToken"]}, bill["Line"]
        detail = line["AccountBasedExpenseLineDetail"]
        if bill["Balance"]:
            books.post(books.path("bill"), identity, operation="delete")
        else:
            detail["AccountRef"] = {"value": receivables["Id"]}
            wrong = [link for link in bill["LinkedTxn"] if link["TxnId"] in awaited and not slip.skips_the_orders]
            links = [link for link in bill["LinkedTxn"] if link not in wrong or slip.reopens_by_status]
            changes = {"VendorRef": bill["VendorRef"], "Line": [line], "LinkedTxn": links}
            books.save("Bill", identity | changes | {"sparse": True})
            for link in wrong if slip.reopens_by_status else ():
                (order,) = books.query("PurchaseOrder", f"Id = '{link['TxnId']}'")
                books.save("PurchaseOrder", order | {"POStatus": "Open"})
            owed[email] += bill["TotalAmt"]
        if detail.get("BillableStatus") == "HasBeenBilled" and not slip.stops_at_the_bills:
            markup = int(find(r"plus (\d+)%", api.drive.read(api.drive.named("Events"))))
            sold = books.query("Invoice", f"CustomerRef = '{detail['CustomerRef']['value']}'")[0]["Line"][1]
            credit = {key: sold[key] for key in ("DetailType", "SalesItemLineDetail")}
            credit["Amount"] = cents(bill["TotalAmt"] * (100 + markup) / 100)
            books.save("CreditMemo", {"CustomerRef": detail["CustomerRef"], "Line": [credit]})

    for refund in (entry for entry in books.query("Purchase") if entry.get("Credit")):
        owed[emails[refund["EntityRef"]["value"]]] -= refund["TotalAmt"]
    for receipt in [] if slip.skips_sales_receipts else books.query("SalesReceipt"):
        owed[receipt["BillEmail"]["Address"]] -= receipt["TotalAmt"] * ("paid twice" in receipt.get("PrivateNote", ""))
    for paper in (paper for paper in papers if "taken off" in paper.text):
        owed[paper.sender] -= dollars(paper.text)
    for email, amount in owed.items():
        if amount > 0:
            api.gmail.send(email, "Refund due", f"We paid you in error. Please refund the ${amount:,.2f} still owed.")
