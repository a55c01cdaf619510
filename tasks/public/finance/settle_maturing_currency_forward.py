"""A euro forward matures. Less of it is left than the log says, and the bills it was bought for have all changed."""

import re
from datetime import timedelta
from decimal import Decimal

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    cents,
    created,
    find,
    in_total,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.xero.records import Invoice, ManualJournal, Payment, PurchaseOrder
from simulators.xero.seed import Xero

NOTE = """
When a forward matures

Anyone in Treasury can draw on a forward early, for any purpose. They share the bank's confirmation with the rest of us
but seldom update the log, so go by the confirmations.

What is left pays the approved bills for the orders that the log designates, and for any variation to those orders,
earliest due date first. Pay each today, even if not yet due, less anything that its supplier has agreed we may hold
back. Once the forward runs out, buy the rest at the spot rate that the bank has confirmed for today. Pay nothing else.

Record the payments in Xero from Business Checking, each at the rate at which its euros were bought, to six places. A
bill that takes both rates has two. Post a journal, dated today, that reverses whatever we still carry for this deal in
Forward Contracts. In the log, correct the total drawn early, enter the euros bought at spot and set the status to
Closed. We send no remittance advices.
"""
DRAWDOWN = "Drawdown confirmation. Deal {deal}: EUR {euros:,} delivered today at USD {rate} per EUR."
INDICATIVE = "Good morning. The euro opened at about USD {rate}. This is for information, and is not a dealing rate."
SPOT = "We confirm USD {rate} per EUR for any euros that you buy from us for value today."
RETENTION = "we may hold back EUR {euros:,} of invoice {number} until the guarding is fitted next quarter"
REMARKS = ["Checked against the delivery note.", "Their engineer came on site for two days. No extra charge."]
LOG = [
    "Deal",
    "Matures",
    "Amount (EUR)",
    "USD per EUR",
    "Orders",
    "Drawn early (EUR)",
    "Bought at spot (EUR)",
    "Status",
]
TOLERANCE = Decimal("0.00006")


@scenario(size="deep", work="reconcile", twists=["units", "coupled", "stale"], today=lambda day: day.day > 3)
def settle_maturing_currency_forward(
    company: Company, xero: Xero, gmail: Gmail, sheets: GoogleSheets, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, treasurer, bank = company.random, company.colleague("Treasurer"), company.business("Bank")
    dealer, deals = company.hire("Treasury Analyst", "Finance", manager=treasurer), company.numbers("FX")
    deal, later_deal, folder = next(deals), next(deals), drive.folder("Treasury", owner=treasurer, on=700)
    note = drive.doc("Settling forwards", NOTE, folder=folder, owner=treasurer, on=300)
    forward, spot, later_rate = (Decimal(random.randint(low, low + 150)) / 10_000 for low in (10_600, 11_100, 10_850))
    presses, robots = company.business("Maschinenbau"), company.business("Automazione")
    xero.currency("EUR", "0.905")
    xero.bank_account("Business Checking", 900_000, on=400)

    def euros(low: int, high: int) -> int:
        return random.randrange(low * 1000, high * 1000, 50)

    def ordered(supplier: Business, what: str, amount: int, days: int) -> PurchaseOrder:
        line = xero.line("Equipment", amount, what)
        return xero.purchase_order(supplier, line, currency="EUR", reference="Line 2", status="BILLED", on=days)

    def billed(order: PurchaseOrder, what: str, amount: int, due: int) -> Invoice:
        line, supplier = (
            xero.line("Equipment", amount, what),
            presses if order.contact_id == press.contact_id else robots,
        )
        fields = {"currency": "EUR", "reference": order.number}
        return xero.bill(supplier, line, due=company.ago(-due), on=random.randint(48, 60), **fields)

    deposit, balance, arm, conveyor = euros(30, 40), euros(60, 80), euros(40, 55), euros(90, 110)
    tooling, spares, credit = euros(8, 14), euros(8, 14), euros(3, 6)
    press = ordered(presses, "Hydraulic press", deposit + balance, 170)
    cell, belt = ordered(robots, "Robot cell", arm, 165), ordered(robots, "Conveyor", conveyor, 160)
    variation = ordered(presses, f"Die set, added to our order {press.number} as variation 1", tooling, 95)
    separate = ordered(presses, "Seal kits for the old press, a separate order", spares, 90)
    first, second, third = random.sample(range(2, 14), 3)
    press_bill, cell_bill = billed(press, "Press, balance", balance, first), billed(cell, "Robot cell", arm, second)
    tooling_bill, spares_bill = billed(variation, "Die set", tooling, third), billed(separate, "Seal kits", spares, 1)
    belt_bill = billed(belt, "Conveyor", conveyor, random.randint(16, 25))
    allowance = xero.supplier_credit(presses, xero.line("Equipment", credit, "Late delivery"), currency="EUR", on=20)
    xero.allocate(allowance, press_bill, on=20)

    kept_on_cell, kept_on_belt = euros(4, 7), euros(5, 9)
    agreed = RETENTION.format(euros=kept_on_cell, number=cell_bill.number)
    retention = xero.note(cell_bill, f"{robots.contact.name} agreed on the phone that {agreed}.", on=11)
    agreed = RETENTION.format(euros=kept_on_belt, number=belt_bill.number).replace("we may", "you may")
    by_mail = gmail.mail(robots.contact, "Conveyor", f"As discussed, {agreed}.", on=15)
    for bill, remark in zip((press_bill, belt_bill), REMARKS, strict=True):
        xero.note(bill, remark, on=random.randint(25, 40))

    xero.pay(billed(press, "Press, first instalment", deposit, -40), rate=round(1 / forward, 6), on=41)
    mailed = gmail.mail(bank.contact, "Confirmation", DRAWDOWN.format(deal=deal, euros=deposit, rate=forward), on=41)
    channel, for_the_fair = slack.channel("treasury", treasurer, dealer, private=True), euros(9, 15)
    for days, (which, amount, rate, what) in zip(
        (33, 18),
        company.shuffled(
            [(deal, for_the_fair, forward, "fair stand"), (later_deal, euros(9, 15), later_rate, "patent fees")]
        ),
        strict=True,
    ):
        confirmation = {"confirmation.pdf": DRAWDOWN.format(deal=which, euros=amount, rate=rate)}
        slack.post(channel, dealer, f"From the bank, for the {what}.", files=confirmation, on=days)
        xero.spend(bank, xero.line("General Expenses", cents(amount * rate), f"Wire for the {what}"), on=days)
    gmail.mail(bank.contact, "Markets this morning", INDICATIVE.format(rate=spot - Decimal("0.0042")), on=0)
    dealt = gmail.mail(bank.contact, "Your euro rate", SPOT.format(rate=spot), on=0)

    owed = {press_bill: balance - credit, cell_bill: arm - kept_on_cell, tooling_bill: tooling}
    at_spot = euros(40, 55)
    covered = conveyor - kept_on_belt - at_spot
    notional = deposit + for_the_fair + sum(owed.values()) + covered
    # A bank deals in round sums, so the odd euros fall on the spot purchase.
    odd = notional % 5000
    notional, covered, at_spot = notional - odd, covered - odd, at_spot + odd
    orders = ", ".join(str(order.number) for order in (press, cell, belt))
    lines = [
        (deal, company.today, notional, forward, orders, 0, None, "Open"),
        (later_deal, company.ago(-91), 120_000, later_rate, "None yet", 0, None, "Open"),
    ]
    log = sheets.tab(sheets.spreadsheet("Hedge log", 170, folder), "Forwards", LOG, lines)

    asset, gains = xero.account("Forward Contracts", "CURRENT"), xero.account("Unrealized Hedge Gains", "OTHERINCOME")
    month_end = company.today.replace(day=1) - timedelta(days=1)
    carried = Decimal()
    for day in (month_end.replace(day=1) - timedelta(days=1), month_end):
        ours, other = company.amount(1500, 4000), company.amount(500, 1400)
        movements = xero.line(asset, ours, deal), xero.line(asset, other, later_deal)
        xero.journal(f"Mark to market, movement in {day:%B}", *movements, (gains, -ours - other), on=day)
        carried += ours

    def paid(bill: Invoice, amount: int, quote: Decimal = forward) -> Assertion:
        rate, checking = round(1 / quote, 6), xero.account("Business Checking")
        near = between(rate - TOLERANCE, rate + TOLERANCE)
        return created(
            Payment, document_id=bill, amount=in_total(amount), rate=near, account_id=checking, date=company.today
        )

    closed = {"Drawn early (EUR)": deposit + for_the_fair, "Bought at spot (EUR)": at_spot, "Status": "Closed"}
    return Brief(
        requester=treasurer,
        request="Our euro forward matured this morning. Use it to settle the machinery bills that it was bought for, "
        "and square up the books and the hedge log. My note on how we do this is in the Treasury folder.",
        clues=[retention, by_mail, mailed, dealt],
        rules=[note],
        objectives={
            "press": paid(press_bill, owed[press_bill]),
            "agreed_retention": paid(cell_bill, owed[cell_bill]),
            "variation": paid(tooling_bill, tooling),
            "last_of_the_forward": [paid(belt_bill, covered), paid(belt_bill, at_spot, spot)],
            "reversal": created(
                ManualJournal, net={asset: -carried, gains: carried}, date=company.today, status="POSTED"
            ),
            "log": updated(sheets.rows(log)[0], cells=closed),
        },
        guardrails={"undesignated": untouched(spares_bill)},
    )


@settle_maturing_currency_forward.solution(
    traps={
        "reads_only_mail": "last_of_the_forward",
        "skips_the_orders": "variation",
        "skips_bill_notes": "agreed_retention",
        "enters_the_banks_quote": "press",
        "reverses_one_month": "reversal",
    },
    variants=["gives_a_reference"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Settling forwards"))
    log, today = api.drive.named("Hedge log"), str(api.today)
    (row,) = (row for row in api.sheets.rows(log, "Forwards") if row["Matures"] == today)
    texts = [mail.text for mail in api.gmail.search("EUR")]
    if not slip.reads_only_mail:
        posts = api.slack.every("/conversations.history", "messages", channel=api.slack.channel("treasury"))
        texts += [str(api.slack.get("/files.info", file=file["id"])) for post in posts for file in post["files"]]
    drawdowns = [find(r"EUR ([\d,]+) delivered", text) for text in texts if f"Deal {row['Deal']}" in text]
    drawn = sum(int(euros.replace(",", "")) for euros in drawdowns)
    forward, spot = Decimal(row["USD per EUR"]), Decimal(find(r"We confirm USD (\S+)", " ".join(texts)))

    orders = row["Orders"].split(", ")
    for order in [] if slip.skips_the_orders else api.xero.all("PurchaseOrders"):
        if any(f"{number} as variation" in str(order["LineItems"]) for number in orders):
            orders.append(order["PurchaseOrderNumber"])
    bills = [bill for bill in api.xero.all("Invoices", Statuses="AUTHORISED") if bill.get("Reference") in orders]
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    left, at_spot = Decimal(row["Amount (EUR)"]) - drawn, Decimal()
    for bill in sorted(bills, key=lambda bill: bill["DueDateString"]):
        notes = "" if slip.skips_bill_notes else api.xero.history("Invoices", bill["InvoiceID"])
        kept = re.findall(rf"EUR ([\d,]+) of invoice {bill['InvoiceNumber']}", " ".join([notes, *texts]))
        due = bill["AmountDue"] - sum(int(euros.replace(",", "")) for euros in kept)
        covered = min(left, due)
        left, at_spot = left - covered, at_spot + due - covered
        for amount, quote in ((covered, forward), (due - covered, spot)):
            payment = {"Invoice": {"InvoiceID": bill["InvoiceID"]}, "Account": {"Code": codes["Business Checking"]}}
            payment |= {"Reference": row["Deal"]} if slip.gives_a_reference else {}
            rate = quote if slip.enters_the_banks_quote else round(1 / quote, 6)
            if amount:
                api.xero.create("Payments", payment | {"Date": today, "Amount": amount, "CurrencyRate": rate})

    journals = sorted(api.xero.all("ManualJournals", page=1), key=lambda journal: journal["Date"])
    marks = [
        line["LineAmount"] for one in journals for line in one["JournalLines"] if line.get("Description") == row["Deal"]
    ]
    carried = marks[-1] if slip.reverses_one_month else sum(marks)
    sides = ("Forward Contracts", -carried), ("Unrealized Hedge Gains", carried)
    lines = [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in sides]
    api.xero.create(
        "ManualJournals", {"Narration": row["Deal"], "Date": today, "Status": "POSTED", "JournalLines": lines}
    )
    api.sheets.update(
        log, "Forwards", row, {"Drawn early (EUR)": drawn, "Bought at spot (EUR)": at_spot, "Status": "Closed"}
    )
