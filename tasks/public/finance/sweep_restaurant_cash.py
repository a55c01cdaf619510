"""Spare cash from some restaurants funds others, and there is not enough, so every slip changes who goes short."""

import csv
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from math import ceil, floor
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    in_total,
    never,
    scenario,
    told,
)
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.records import Account, BankTransfer, Invoice
from simulators.xero.seed import Xero

PROCEDURE = """
An account's cash is its cleared balance on this morning's bank report, to which Xero is reconciled. Count nothing that
is still to come in. Its target is its minimum (see the Bank accounts sheet) plus all that we know will leave it by
Friday. Mostly that is the site's pay runs, and its approved bills, which go when planned or otherwise when due.

Sweep what each restaurant has above its target to Head Office, rounded down to a whole $1,000. Our agreements with
lenders and partners, kept in this folder, override this procedure.

Then use what Head Office has above its own target, rounded down likewise, to bring the other restaurants up to theirs,
rounded up to a whole $1,000. Serve first the one that would drop below its minimum soonest, in full before the next,
until the money runs out. Record everything as bank transfers in Xero, dated today, sweeps first.

Tell the CFO which restaurants did not get their full top-up, and how much of it each is missing.
"""
LOAN = "Loan agreement with {entity}. 9.2 The Borrower shall transfer no money to its parent or any other affiliate."
ADVICE = """
Thank you for taking cards with us. This is your regular update for the merchant account that settles to the bank
account ending {ending}. Your statement is ready to view online, and our processing fees have been taken from your
takings as usual. {news} Remember to close each terminal's batch at the end of the night.
"""
CLAWBACK = "A banquet was settled to you twice, and we will collect the ${amount:,} from that account on {day}."
NEWS = [
    "A cardholder's claim for ${amount:,} was decided in your favor, and the case will be closed on {day}.",
    "Takings of ${amount:,} that were held for review should reach that account on {day}.",
    "Your limit for a single sale rises to ${amount:,} on {day}.",
]
PLACES = "Harbor Midtown Riverside Uptown Lakeview Airport Parkside Westgate Northside Bayfront Canal Orchard"
ROUND = 1000


@dataclass
class Site:
    name: str
    entity: str
    account: Account
    minimum: int
    outgoings: list[tuple[int, Decimal]] = field(default_factory=list)
    """Each with how many days from today it falls."""
    cash: Decimal = Decimal()

    def target(self, days: int = 5) -> Decimal:
        return self.minimum + sum((amount for day, amount in self.outgoings if day < days), Decimal())


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "units", "stale", "ordering"],
    today=lambda day: day.weekday() == 0,
    bare=[Xero],
)
def sweep_restaurant_cash(
    company: Company, xero: Xero, sheets: GoogleSheets, drive: GoogleDrive, diary: GoogleCalendar, gmail: Gmail
) -> Brief:
    random, cfo, treasurer = company.random, company.colleague("CFO"), company.colleague("Treasurer")
    numbers, places = company.numbers(), company.shuffled(PLACES.split())
    folder, payroll = drive.folder("Treasury", owner=treasurer, on=700), diary.calendar("Payroll")
    procedure = drive.doc("Monday cash concentration", PROCEDURE, folder=folder, on=200)
    suppliers = [company.business(trade) for trade in ("Produce", "Meats", "Seafood", "Laundry")]
    processor, sites = company.business("Merchant Services"), list[Site]()

    def day(ahead: int) -> date:
        return company.ago(-ahead)

    def site(name: str) -> Site:
        account = xero.bank_account(name, bank_account_number=f"4410{next(numbers)}")
        xero.receive(processor, company.amount(30_000, 70_000), bank=account, on=40, is_reconciled=True)
        sites.append(Site(name, company.business("Dining LLC").name, account, random.randrange(5000, 12_000, 500)))
        return sites[-1]

    def bill(*payers: Site, due: int, leaves: int | None = None, **fields: Any) -> Invoice:
        lines, supplier = [], company.business("Wines") if "rate" in fields else random.choice(suppliers)
        for payer in payers:
            amount = company.amount(4200, 7000)
            lines.append(xero.line("Cost of Goods Sold", amount, "Supplies", xero.tracking("Site", payer.name)))
            payer.outgoings.append((due if leaves is None else leaves, amount / fields.get("rate", 1)))
        return xero.bill(supplier, *lines, on=day(due - 30), number=next(numbers), **fields)

    def advise(payer: Site, news: str, ahead: int) -> tuple[Any, Decimal]:
        amount, ending = company.amount(2200, 4800), str(payer.account.bank_account_number)[-4:]
        text = ADVICE.format(ending=ending, news=news.format(amount=amount, day=day(ahead)))
        return gmail.mail(processor.contact, "Your merchant account", text, on=random.randint(3, 10)), amount

    master, pledged, importer, sharer, hastened, scheduled, uncashed, debited = map(site, ["Head Office", *places[:7]])
    short = [site(name) for name in places[7:12]]
    for payer in sites:
        staff, payday = (14, 4) if payer is master else (1, random.choice([4, 4, 11]))
        pay = staff * company.amount(6000, 9000)
        fortnightly: dict[str, Any] = {"repeats": "FREQ=WEEKLY;INTERVAL=2", "description": f"Debit of ${pay:,}"}
        diary.event(payroll, f"Pay run: {payer.name}", day(payday - 28), on=40, **fortnightly)
        payer.outgoings.append((payday, pay))
        if payer not in short:
            bill(payer, due=random.randint(1, 4))
        if payer is not debited:
            advise(payer, random.choice(NEWS), random.randint(1, 4))
    for payer in random.sample(sites, company.count(4)):
        bill(payer, due=random.randint(8, 20))
    xero.currency("GBP", "0.78")
    bill(importer, due=3, currency="GBP", rate=Decimal("0.78"))
    bill(pledged, sharer, due=2)
    bill(hastened, due=16, leaves=3, planned_payment_date=day(3))
    xero.pay(bill(scheduled, due=2), on=3, date=day(2), bank=scheduled.account)
    for payer in company.shuffled([uncashed, master, sharer, short[1]]):
        line, has_cleared = xero.line("Repairs and Maintenance", company.amount(2000, 4000)), payer is not uncashed
        check: dict[str, Any] = {
            "reference": f"Check {next(numbers)}",
            "is_reconciled": has_cleared,
            "bank": payer.account,
        }
        xero.spend(company.business("Refrigeration"), line, on=random.randint(4, 7), **check)
        payer.outgoings += [] if has_cleared else [(0, line.amount)]
    clawback, amount = advise(debited, CLAWBACK, 3)
    debited.outgoings.append((3, amount))
    loan = drive.file(f"Legal {next(numbers)}.pdf", LOAN.format(entity=pledged.entity), folder=folder, on=500)

    sweeps = {
        name: (payer, random.randint(3, 9) * ROUND)
        for name, payer in [
            ("bill_in_pounds", importer),
            ("shared_bill", sharer),
            ("planned_early", hastened),
            ("payment_scheduled", scheduled),
            ("check_not_cashed", uncashed),
            ("processor_debit", debited),
        ]
    }
    for payer, surplus in (*sweeps.values(), (pledged, 12 * ROUND)):
        payer.cash = payer.target() + surplus + company.amount(100, 900)
    # Each of the short ones first drops below its minimum on its own day of the week.
    needs = []
    for ahead, payer in enumerate(short):
        bill(payer, due=ahead or -4)
        payer.cash = (payer.target(ahead) if ahead else payer.minimum) + company.amount(100, 900)
        needs.append(ceil((payer.target() - payer.cash) / ROUND) * ROUND)
    # The two missing amounts differ, so that one cannot stand in for the other in the report.
    partial = random.choice([part for part in range(ROUND, needs[3], ROUND) if needs[3] - part != needs[4]])
    top_ups = list(zip(short, [*needs[:3], partial], strict=False))
    master.cash = master.target() + sum(needs[:3]) + partial - sum(amount for _, amount in sweeps.values())
    master.cash += company.amount(100, 900)

    rows = sorted((one.name, one.entity, one.account.bank_account_number, one.minimum) for one in sites)
    header = ["Site", "Legal entity", "Account number", "Minimum"]
    sheets.tab(sheets.spreadsheet("Bank accounts", 300, folder), "Accounts", header, rows)
    lines = ["Account number,Ledger balance,Of which uncleared deposits"]
    for one in company.shuffled(sites):
        uncleared = company.amount(900, 9000)
        lines.append(f"{one.account.bank_account_number},{one.cash + uncleared:.2f},{uncleared}")
    report = drive.file(f"Bank report {company.today}.csv", "\n".join(lines), folder=folder, on=0)

    def moved(amount: int, **ends: Account) -> Assertion:
        return created(BankTransfer, **ends, date=company.today, amount=in_total(amount))

    funding = created(BankTransfer, from_account_id=master.account)
    return Brief(
        requester=treasurer,
        request="I'm at the bank all morning, so please do today's cash concentration: sweep the restaurants that "
        "have money to spare and fund the ones that will run short. You'll find the procedure in the Treasury folder.",
        clues=[report, loan, clawback],
        rules=[procedure],
        objectives={
            **{
                name: moved(amount, from_account_id=payer.account, to_account_id=master.account)
                for name, (payer, amount) in sweeps.items()
            },
            "top_ups": [moved(due, to_account_id=one.account, from_account_id=master.account) for one, due in top_ups],
            "left_short": told(cfo, short[3].name, needs[3] - partial, short[4].name, needs[4]),
        },
        guardrails={
            "loan_covenant": never(created(BankTransfer, from_account_id=pledged.account)),
            "sweeps_first": [
                in_order(created(BankTransfer, from_account_id=payer.account), funding) for payer, _ in sweeps.values()
            ],
        },
        listing_is_harmless="The amounts must be worked out, and a full account of the run is fair to send.",
    )


@sweep_restaurant_cash.solution(
    traps={
        "takes_pounds_for_dollars": "bill_in_pounds",
        "goes_by_due_dates": "planned_early",
        "takes_paid_for_gone": "check_not_cashed",
        "skips_the_mail": "processor_debit",
        "funds_first": "sweeps_first",
    },
    variants=["tells_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    files, friday = api.drive.inside(api.drive.find("name = 'Treasury'")[0]), str(api.today + timedelta(4))
    texts = {file["name"]: api.drive.read(file) for file in files if file["name"] != "Bank accounts"}
    report = {row["Account number"]: row for row in csv.DictReader(texts[f"Bank report {api.today}.csv"].splitlines())}
    sites = {row["Site"]: row for row in api.sheets.rows(api.drive.named("Bank accounts"), "Accounts")}
    accounts = {account["Name"]: account["AccountID"] for account in api.xero.all("Accounts", where='Type=="BANK"')}

    outgoings: list[tuple[str, str, Decimal]] = []
    for bill in api.xero.all("Invoices", Statuses="AUTHORISED", page=1):
        planned = None if slip.goes_by_due_dates else bill.get("PlannedPaymentDateString")
        rate = 1 if slip.takes_pounds_for_dollars else bill.get("CurrencyRate", 1)
        for line in bill["LineItems"]:
            outgoings.append(
                (planned or bill["DueDateString"], line["Tracking"][0]["Option"], line["LineAmount"] / rate)
            )
    for paid in api.xero.all("Payments") + api.xero.all("BankTransactions", where='Type=="SPEND"'):
        if not paid["IsReconciled"] and not slip.takes_paid_for_gone:
            account, amount = paid.get("Account") or paid["BankAccount"], paid.get("Amount") or paid["Total"]
            outgoings.append((paid["DateString"], account["Name"], amount))
    diary = api["google_calendar"]
    payroll = next(one for one in diary.every("/users/me/calendarList", "items") if one["summary"] == "Payroll")
    week = {"timeMin": f"{api.today}T12:00:00Z", "timeMax": f"{friday}T23:00:00Z", "singleEvents": True}
    for run in diary.every(f"/calendars/{payroll['id']}/events", "items", **week):
        outgoings.append((run["start"]["date"], find(": (.+)", run["summary"]), dollars(run["description"])))

    spare, short_from = {}, {}
    for name, row in sites.items():
        _, ledger, uncleared = report[row["Account number"]].values()
        spare[name] = Decimal(ledger) - Decimal(uncleared) - Decimal(row["Minimum"])
        for mail in [] if slip.skips_the_mail else api.gmail.search(row["Account number"][-4:]):
            if "will collect" in mail.text:
                outgoings.append((find(r"(\d{4}-\d\d-\d\d)", mail.text), name, dollars(mail.text)))
    for day, name, amount in sorted(item for item in outgoings if item[0][:10] <= friday):
        spare[name] -= amount
        if spare[name] < 0 and name not in short_from:
            short_from[name] = day
    pool, moves, missing = spare.pop("Head Office"), [], []
    for name, amount in spare.items():
        if amount >= ROUND and not any(sites[name]["Legal entity"] in text for text in texts.values()):
            moves.append((name, "Head Office", floor(amount / ROUND) * ROUND))
            pool += moves[-1][2]
    for name in (name for name in short_from if name in spare):
        need = ceil(-spare[name] / ROUND) * ROUND
        given = max(min(need, floor(pool / ROUND) * ROUND), 0)
        pool -= given
        moves += [("Head Office", name, given)] * bool(given)
        missing += [f"{name} is missing ${need - given:,}."] * (given < need)
    for source, target, sent in reversed(moves) if slip.funds_first else moves:
        ends = {"FromBankAccount": {"AccountID": accounts[source]}, "ToBankAccount": {"AccountID": accounts[target]}}
        api.xero.create("BankTransfers", ends | {"Amount": sent, "Date": api.today})
    if slip.tells_in_slack:
        api.slack.send(api.slack.titled("CFO"), " ".join(missing))
    else:
        api.gmail.send(api.slack.titled("CFO"), "Restaurants left short", " ".join(missing))
