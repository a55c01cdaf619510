"""The prepaids schedule is a little way off the ledger, and most of what is wrong with it is wrong in both."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.rrule import DAILY, rrule

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Every bill or charge of ${floor:,} or more for a service that runs past the quarter end has a row of its own in the
Prepaids schedule, however it was first coded. A smaller one has a balance of nil. A row gives the number, the supplier
and the expense account as QuickBooks names them. A deposit that we will get back is no prepayment: it belongs in
Deposits Paid, and has no row. Never delete a row.

Start and End are the first and last days of service, as last agreed with the supplier. A cancelled service ends on its
last day, and a trade show starts and ends on the day it is held. The Contracts folder has what we first signed, but
terms get changed, and Procurement does not always send us its paperwork.

Cost is what we were charged, less any money that the supplier has since paid or credited to us. That is never income.

Balance is Cost times the share of the days from Start to End, both included, that come after the quarter end, to the
nearest cent, halves up. When anything changes, work it out afresh in this way. The rest belongs in the row's expense
account.

Amortisation has been posted just as the schedule stands, whether right or wrong. Put the ledger right with
one journal entry, dated at the quarter end, and leave posted transactions alone.
"""
CONTRACT = "Order form, {0.vendor.name}. {0.service}, from {0.start} to {0.end}. Fee: ${0.cost:,}, payable in advance."
AGREED = "{0.vendor.name} confirms that the {0.service} now runs from {0.start} to {0.end}. {1}"
PREPAID, INCOME = "Prepaid Expenses", "Miscellaneous Income"
HEADER = ["Number", "Supplier", "Account", "Cost", "Start", "End", "Balance"]
# A trade's service, and the account that bears it.
TRADES = {
    "Software": ("software licence", "Dues and Subscriptions"),
    "Insurance": ("insurance policy", "Insurance"),
    "Elevators": ("maintenance plan", "Repairs and Maintenance"),
    "Expo": ("trade show stand", "Advertising"),
}


class Prepaid(NamedTuple):
    number: str
    vendor: Business
    service: str
    account: str
    cost: Decimal
    start: date
    end: date

    def left_after(self, day: date) -> Decimal:
        to_come = [served.date() > day for served in rrule(DAILY, self.start, until=self.end)]
        return cents(self.cost * sum(to_come) / len(to_come))


@scenario(
    size="batch",
    work="diagnose",
    twists=["stale", "evidence"],
    today=lambda day: day.month == 10 and 5 < day.day < 25,
    bare=[QuickBooks],
)
def repair_prepaid_schedule(
    company: Company, books: QuickBooks, sheets: GoogleSheets, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, numbers, close = company.random, company.numbers(), date(company.today.year, 9, 30)
    controller, buyer = company.colleague("Controller"), company.hire("Procurement Manager")
    floor, folder = random.randrange(1000, 1600, 100), drive.folder("Contracts", on=700)
    policy = drive.doc("Prepayments policy", POLICY.format(floor=floor), owner=controller, on=400)
    books.bank_account("Checking", 500_000)
    books.account("Insurance", "Expense")
    deposits, income = books.account("Deposits Paid", "Other Current Asset"), books.account(INCOME, "Other Income")
    contracts = {}

    def signed(trade: str = "", began: int = 0, days: int = 365, **other: Any) -> Prepaid:
        """It began so many days before the quarter end."""
        trade, start = trade or random.choice(list(TRADES)[:3]), close - timedelta(began or random.randint(110, 250))
        (service, account), cost, end = TRADES[trade], company.amount(3000, 24_000), start + timedelta(days - 1)
        made = Prepaid(next(numbers), company.business(trade), service, account, cost, start, end)._replace(**other)
        name, day = f"{made.vendor.name} {start:%Y-%m}.pdf", start - timedelta(10)
        contracts[made.number] = drive.file(name, CONTRACT.format(made), folder=folder, on=day)
        return made

    def pay(one: Prepaid) -> None:
        line = books.line(PREPAID, one.cost, one.service.capitalize())
        books.bill_payment(books.bill(one.vendor, line, number=one.number, on=one.start - timedelta(8)), on=one.start)

    def longer(one: Prepaid) -> Prepaid:
        return one._replace(end=one.end + timedelta(random.randint(45, 100)))

    cancelled, show, extended = signed("Insurance"), signed("Expo", 33, 1), signed("Software")
    amended, delayed, rebated, mistyped = (signed() for _ in range(4))
    spent, small = signed("Elevators", 364 + random.randint(50, 70)), signed(cost=company.amount(600, 950))
    refund, rebate = cancelled.left_after(close - timedelta(35)), company.amount(400, 1100)
    slip, held = timedelta(random.randint(25, 45)), close + timedelta(random.randint(60, 150))
    # Each case as the schedule has it, and as it should be.
    cases = {
        "cancelled": (cancelled, cancelled._replace(cost=cancelled.cost - refund, end=close - timedelta(35))),
        "postponed": (show, show._replace(start=held, end=held)),
        "extended_by_mail": (extended, longer(extended)),
        "amended_by_procurement": (amended, longer(amended)),
        "started_late": (delayed, delayed._replace(start=delayed.start + slip, end=delayed.end + slip)),
        "refund_taken_as_income": (rebated, rebated._replace(cost=rebated.cost - rebate)),
        "mistyped": (longer(mistyped), mistyped),
        "past_zero": (spent, spent),
        "under_the_floor": (small, small),
    }
    told = {case: AGREED.format(right, "The fee is unchanged.") for case, (_, right) in cases.items()}
    told["cancelled"] = AGREED.format(cases["cancelled"][1], "It is cancelled from then, and our credit note follows.")
    mails = [
        gmail.mail(cases[case][0].vendor.contact, "Your dates", told[case], on=close - timedelta(38))
        for case in list(cases)[:3]
    ]
    books.vendor_credit(cancelled.vendor, books.line(PREPAID, refund, "Return premium"), on=close - timedelta(30))
    procurement, text = drive.shared_drive("Procurement", buyer, on=700), told["amended_by_procurement"]
    amendment = drive.file(f"{amended.vendor.name} amendment.pdf", text, folder=procurement, on=close - timedelta(50))
    comment = drive.comment(contracts[delayed.number], buyer, told["started_late"], on=delayed.start + slip)
    banked = books.deposit(
        books.line(income, rebate, "Check received", books.vendor(rebated.vendor)), on=close - timedelta(44)
    )
    books.deposit(
        books.line(income, company.amount(200, 700), "Check received", books.customer(company.business("Scrap"))), on=90
    )

    listed = [was for was, _ in cases.values()] + [signed() for _ in range(6 + company.count(2))]
    carried = {one.number: one.left_after(close) for one in listed}
    carried[spent.number] = cents(spent.cost * (spent.end - close).days / 365)
    listed.sort(key=lambda one: one.vendor.name)
    rows = [(int(one.number), one.vendor.name, *one[3:], carried[one.number]) for one in listed]
    sheets.tab(sheets.spreadsheet("Close calendar", 800), "Steps", ["Working day", "Step"], [(3, "Prepaids")])
    tab = sheets.tab(sheets.spreadsheet("Prepaids schedule", close), f"At {close}", HEADER, rows)
    row_of = dict(zip((one.number for one in listed), sheets.rows(tab), strict=True))
    renewal, on_the_card = signed("Elevators", (close - spent.end).days - 1, vendor=spent.vendor), signed("Software")
    for one in (*listed, renewal):
        pay(one)
    charge = books.line(on_the_card.account, on_the_card.cost, "Online order")
    books.expense(on_the_card.vendor, charge, bank="Company Card", number=on_the_card.number, on=on_the_card.start)
    for days in range(25, 220, 30):
        line = books.line("Dues and Subscriptions", company.amount(1700, 4000), "Last month's hosting")
        books.expense(extended.vendor, line, bank="Company Card", number=next(numbers), on=days)
    bond = books.line(PREPAID, company.amount(2000, 5000), "Security deposit, returned when the lease ends")
    books.bill(company.business("Properties"), bond, on=close - timedelta(64))
    taken = defaultdict[str, Decimal](Decimal)
    for one in listed:
        taken[one.account] += one.cost - carried[one.number]
    books.journal("Amortisation to date, per the schedule", *taken.items(), (PREPAID, -sum(taken.values())), on=close)

    net = defaultdict(Decimal, {deposits.name: bond.amount, INCOME: rebate})
    objectives: dict[str, Any] = {}

    def restate(right: Prepaid, expensed: Decimal) -> dict[str, Any]:
        balance = right.left_after(close) * (right.cost >= floor)
        net[right.account] += right.cost - balance - expensed
        return dict(zip(HEADER[3:], (*right[-3:], balance), strict=True))

    for case, (was, right) in cases.items():
        objectives[case] = updated(row_of[was.number], cells=restate(right, was.cost - carried[was.number]))
    for case, one, expensed in (("renewal", renewal, Decimal()), ("expensed_outright", on_the_card, on_the_card.cost)):
        names = {"Number": int(one.number), "Supplier": mentions(one.vendor), "Account": mentions(one.account)}
        objectives[case] = created(Row, tab=tab, cells=names | restate(one, expensed))
    net[PREPAID] = -sum(net.values(), Decimal())
    catch_up = created(JournalEntry, date=close, net={books.account(name): amount for name, amount in net.items()})
    return Brief(
        requester=controller,
        request="The Prepaids schedule hasn't agreed to QuickBooks since the summer, and I no longer trust either. "
        "Put the schedule right as at 30 September and post the catch-up. Our prepayments policy is in Drive.",
        clues=[*mails, amendment, comment, banked],
        rules=[policy],
        objectives=objectives | {"catch_up": catch_up},
    )


def unexpired(cost: Decimal, start: date, end: date, close: date) -> Decimal:
    days = (end - start).days + 1
    return cents(cost * max(0, min(days, (end - close).days)) / days)


@repair_prepaid_schedule.solution(
    traps={
        "stays_in_my_drive": "amended_by_procurement",
        "skips_the_comments": "started_late",
        "skips_the_deposits": "refund_taken_as_income",
        "reads_only_bills": "expensed_outright",
        "lists_the_asset_account": "renewal",
    },
    variants=["posts_a_line_a_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    floor, close = dollars(api.drive.read(api.drive.named("Prepayments policy"))), date(api.today.year, 9, 30)
    books, schedule, tab = api.quickbooks, api.drive.named("Prepaids schedule"), f"At {close}"
    rows = {row["Number"]: row for row in api.sheets.rows(schedule, tab)}
    files = api.drive.inside(api.drive.find("name = 'Contracts'")[0])
    contracts = [api.drive.read(file) for file in files]
    news = [mail.text for mail in api.gmail.search('"now runs"')]
    news += [] if slip.skips_the_comments else [one["content"] for file in files for one in api.drive.comments(file)]
    news += map(api.drive.read, api.drive.find("name contains 'amendment'", shared_drives=not slip.stays_in_my_drive))
    lines: list[tuple[str, Decimal]] = []
    refunds = {credit["VendorRef"]["name"]: credit["TotalAmt"] for credit in books.query("VendorCredit")}
    accounts = {row["Supplier"].split()[-1]: row["Account"] for row in rows.values()}
    for deposit in [] if slip.skips_the_deposits else books.query("Deposit"):
        for supplier in (row["Supplier"] for row in rows.values() if row["Supplier"] in str(deposit)):
            refunds[supplier] = deposit["TotalAmt"]
            lines.append((INCOME, deposit["TotalAmt"]))

    for paid in books.query("Bill") + ([] if slip.reads_only_bills else books.query("Purchase")):
        supplier, charged = (paid.get("VendorRef") or paid["EntityRef"])["name"], paid["TotalAmt"]
        if "Security deposit" in str(paid):
            lines.append(("Deposits Paid", charged))
        terms = [text for text in contracts if f"{supplier}." in text and dollars(text) == charged]
        if not terms:
            continue
        terms += [text for text in news if text.startswith(supplier)]
        start, end = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", terms[-1]))
        cost, account = charged - refunds.get(supplier, 0), accounts[find(r"(\w+)$", supplier)]
        balance = unexpired(cost, start, end, close) * (cost >= floor)
        cells = dict(zip(HEADER[3:], map(str, (cost, start, end, balance)), strict=True))
        if row := rows.get(paid["DocNumber"]):
            expensed = Decimal(row["Cost"]) - Decimal(row["Balance"])
            if Decimal(row["Balance"]) != balance:
                api.sheets.update(schedule, tab, row, cells)
        else:
            expensed = Decimal() if PREPAID in str(paid) else charged
            shown = PREPAID if slip.lists_the_asset_account else account
            api.sheets.append(schedule, tab, [[paid["DocNumber"], supplier, shown, *cells.values()]])
        lines.append((account, cost - balance - expensed))

    lines.append((PREPAID, -sum((amount for _, amount in lines), Decimal())))
    if not slip.posts_a_line_a_row:
        lines = [(name, sum((amount for to, amount in lines if to == name), Decimal())) for name in dict(lines)]
    ids = {account["Name"]: account["Id"] for account in books.query("Account")}

    def entry(name: str, amount: Decimal) -> dict[str, Any]:
        detail = {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": ids[name]}}
        return {"Amount": abs(amount), "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail}

    books.save("JournalEntry", {"TxnDate": str(close), "Line": [entry(*line) for line in lines if line[1]]})
