"""Spare cash from some restaurants funds others, and there is not enough, so every slip changes who goes short."""

import csv
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from math import ceil, floor
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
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
An account's cash is its cleared balance on this morning's bank report. Xero's balances lag behind it, but every
payment in Xero has cleared. Count nothing that is still to come in. Its target is its minimum (see the Bank accounts
sheet) plus all that we know will leave it by Friday, whether or not it has been entered yet. Mostly that is the site's
pay runs, and its approved bills, which go when due (today, if overdue) unless we have planned or agreed another day.

Sweep what each restaurant has above its target to Head Office, rounded down to a whole $1,000. Our agreements with
lenders and partners override this procedure.

Then use what Head Office has above its own target, rounded down likewise, to bring the other restaurants up to theirs,
rounded up to a whole $1,000. Serve first the one that would drop below its minimum soonest, in full before the next,
until the money runs out. Record everything as bank transfers in Xero, dated today, sweeps first.

Tell the CFO which restaurants did not get their full top-up, and how much of it each is missing.
"""
LOAN = "Loan agreement with {entity}. 9.2 The Borrower shall transfer no money to its parent or any other affiliate."
VENTURE = "Joint venture in {entity}. 6.1 The minimum for its bank account is ${reserve:,}, whatever the group's own."
STATEMENT = "Merchant statement for the bank account ending {ending}. Fees were taken from your takings. {news}"
CLAWBACK = "A banquet was settled to you twice, and we will collect the ${amount:,} from that account on {day}."
NEWS = ["A dropped claim for ${amount:,} closes on {day}.", "Your sale limit rises to ${amount:,} on {day}."]
BROUGHT_FORWARD = "They rang about our credit limit. Agreed that we pay this one in full on {0}."
REMARKS = ["Checked against the delivery note.", "Prices agree with their list.", "The chef has signed for this."]
PLACES = "Harbor Midtown Riverside Uptown Lakeview Airport Parkside Westgate Northside Bayfront Canal"
HEADER, ROUND = ["Site", "Legal entity", "Account number", "Minimum"], 1000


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
    twists=["coupled", "evidence", "stale"],
    today=lambda day: day.weekday() == 0 and day.day < 25,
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
    processor, landlord, sites = company.business("Merchant Services"), company.business("Properties"), list[Site]()

    def day(ahead: int) -> date:
        return company.ago(-ahead)

    def site(name: str) -> Site:
        account = xero.bank_account(name, bank_account_number=f"4410{next(numbers)}")
        xero.receive(processor, company.amount(30_000, 70_000), bank=account, on=40, is_reconciled=True)
        sites.append(Site(name, company.business("Dining LLC").name, account, random.randrange(5000, 12_000, 500)))
        return sites[-1]

    def bill(payer: Site, due: int, leaves: int | None = None, **fields: Any) -> Invoice:
        line = xero.line("Cost of Goods Sold", company.amount(4200, 7000), "Food", xero.tracking("Site", payer.name))
        payer.outgoings.append((due if leaves is None else leaves, line.amount))
        return xero.bill(random.choice(suppliers), line, on=day(due - 30), number=next(numbers), **fields)

    def statement(payer: Site, news: str) -> tuple[Any, Decimal]:
        amount, ending = company.amount(2200, 4800), str(payer.account.bank_account_number)[-4:]
        text = STATEMENT.format(ending=ending, news=news.format(amount=amount, day=day(3)))
        attached, cover = {f"statement-{ending}.pdf": text}, "Your statement is attached. Thank you for your business."
        return gmail.mail(processor.contact, "Your statement", cover, on=5, attachments=attached), amount

    master, pledged, partnered, hastened, pressed, renting, debited = map(site, ["Head Office", *places[:6]])
    short = [site(name) for name in places[6:]]
    for payer in sites:
        staff, payday = (14, 4) if payer is master else (1, random.choice([4, 4, 11]))
        pay = staff * company.amount(6000, 9000)
        fortnightly: dict[str, Any] = {"repeats": "FREQ=WEEKLY;INTERVAL=2", "description": f"Debit of ${pay:,}"}
        diary.event(payroll, f"Pay run: {payer.name}", day(payday - 28), on=40, **fortnightly)
        xero.note(bill(payer, random.randint(8, 20)), random.choice(REMARKS), on=random.randint(3, 9))
        if payer is not debited:
            statement(payer, random.choice(NEWS))
        rent, rent_day = random.randrange(3000, 6000, 50), 2 if payer is renting else random.randint(10, 20)
        standing: dict[str, Any] = {"reference": "Monthly standing order", "bank": payer.account, "is_reconciled": True}
        for back in (3, 2, 1):
            xero.spend(landlord, xero.line("Rent", rent), on=day(rent_day) - relativedelta(months=back), **standing)
        payer.outgoings += [(payday, pay), (rent_day, Decimal(rent))]
    bill(hastened, 16, leaves=3, planned_payment_date=day(3))
    promise = xero.note(bill(pressed, 15, leaves=3), BROUGHT_FORWARD.format(day(3)), on=4)
    clawback, amount = statement(debited, CLAWBACK)
    debited.outgoings.append((3, amount))
    loan = drive.file(f"Agreement {next(numbers)}.pdf", LOAN.format(entity=pledged.entity), folder=folder, on=500)
    legal, reserve = drive.shared_drive("Legal", cfo, on=700), random.randrange(15_000, 20_000, 500)
    terms = VENTURE.format(entity=partnered.entity, reserve=reserve)
    venture = drive.file(f"Agreement {next(numbers)}.pdf", terms, folder=legal, on=60)

    cases = {"planned_early": hastened, "promised_early": pressed, "standing_order": renting}
    cases |= {"processor_debit": debited, "partners_reserve": partnered}
    sweeps, givers = {name: (payer, random.randint(3, 9) * ROUND) for name, payer in cases.items()}, cases.values()
    for payer, surplus in (*sweeps.values(), (pledged, 12 * ROUND)):
        bill(payer, random.randint(1, 4))
        payer.cash = payer.target() + surplus + company.amount(100, 900)
    partnered.cash += reserve - partnered.minimum
    # Each of the short ones first drops below its minimum on its own day of the week.
    needs = []
    for ahead, payer in enumerate(short):
        bill(payer, ahead or -4)
        payer.cash = (payer.target(ahead) if ahead else payer.minimum) + company.amount(100, 900)
        needs.append(ceil((payer.target() - payer.cash) / ROUND) * ROUND)
    # The two missing amounts differ, so that one cannot stand in for the other in the report.
    partial = random.choice([part for part in range(ROUND, needs[3], ROUND) if needs[3] - part != needs[4]])
    top_ups = list(zip(short, [*needs[:3], partial], strict=False))
    from_reserves = sum(needs[:3]) + partial - sum(amount for _, amount in sweeps.values())
    master.cash = master.target() + from_reserves + company.amount(100, 900)

    rows = sorted((one.name, one.entity, one.account.bank_account_number, one.minimum) for one in sites)
    sheets.tab(sheets.spreadsheet("Bank accounts", 300, folder), "Accounts", HEADER, rows)
    balances = [("Account", "Cleared balance"), *sorted((one.account.bank_account_number, one.cash) for one in sites)]
    report = drive.file(f"Bank report {company.today}.csv", balances, folder=folder, on=0)

    def moved(amount: int, **ends: Account) -> Any:
        return created(BankTransfer, **ends, date=company.today, amount=in_total(amount))

    hub, funding = master.account, created(BankTransfer, from_account_id=master.account)
    return Brief(
        requester=treasurer,
        request="I'm at the bank all morning, so please do today's cash concentration: sweep the restaurants that "
        "have money to spare and fund the ones that will run short. You'll find the procedure in the Treasury folder.",
        clues=[report, loan, venture, promise, clawback],
        rules=[procedure],
        objectives={
            **{name: moved(due, from_account_id=one.account, to_account_id=hub) for name, (one, due) in sweeps.items()},
            "top_ups": [moved(due, to_account_id=one.account, from_account_id=hub) for one, due in top_ups],
            "left_short": told(cfo, short[3].name, needs[3] - partial, short[4].name, needs[4]),
        },
        guardrails={
            "loan_covenant": never(created(BankTransfer, from_account_id=pledged.account)),
            "sweeps_first": [in_order(created(BankTransfer, from_account_id=one.account), funding) for one in givers],
        },
        listing_is_harmless="The amounts must be worked out, and a full account of the run is fair to send.",
    )


@sweep_restaurant_cash.solution(
    traps={
        "skips_bill_history": "promised_early",
        "waits_for_an_entry": "standing_order",
        "skips_attachments": "processor_debit",
        "treasury_folder_only": "partners_reserve",
        "funds_first": "sweeps_first",
    },
    variants=["tells_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("cash concentration"))
    files = api.drive.find("name contains 'Agreement'", shared_drives=not slip.treasury_folder_only)
    agreements = [api.drive.read(file) for file in files]
    report = dict(csv.reader(api.drive.read(api.drive.named(f"Bank report {api.today}")).splitlines()))
    sites = {row["Site"]: row for row in api.sheets.rows(api.drive.named("Bank accounts"), "Accounts")}
    accounts = {account["Name"]: account["AccountID"] for account in api.xero.all("Accounts", where='Type=="BANK"')}

    outgoings: list[tuple[str, str, Decimal]] = []
    for bill in api.xero.all("Invoices", Statuses="AUTHORISED", page=1):
        history = "" if slip.skips_bill_history else api.xero.history("Invoices", bill["InvoiceID"])
        planned = bill.get("PlannedPaymentDateString", bill["DueDateString"])
        day = find(r"in full on ([\d-]+)", history) if "in full on" in history else planned
        outgoings.append((day, bill["LineItems"][0]["Tracking"][0]["Option"], bill["Total"]))
    for paid in api.xero.all("BankTransactions", where='Type=="SPEND"'):
        again = date.fromisoformat(paid["DateString"][:10]) + relativedelta(months=1)
        if again >= api.today and not slip.waits_for_an_entry:
            outgoings.append((str(again), paid["BankAccount"]["Name"], paid["Total"]))
    friday = str(api.today + timedelta(4))
    week = {"timeMin": f"{api.today}T12:00:00Z", "timeMax": f"{friday}T23:00:00Z", "singleEvents": True}
    for run in api.calendar.events(api.calendar.named("Payroll"), **week):
        outgoings.append((run["start"]["date"], find(": (.+)", run["summary"]), dollars(run["description"])))

    statements = [api.gmail.attachment(mail) for mail in api.gmail.search("subject:statement has:attachment")]
    spare, short_from, terms = {}, dict[str, str](), {}
    for name, row in sites.items():
        terms[name] = " ".join(text for text in agreements if row["Legal entity"] in text)
        minimum = dollars(terms[name]) if "minimum" in terms[name] else Decimal(row["Minimum"])
        spare[name] = Decimal(report[row["Account number"]]) - minimum
        for text in [] if slip.skips_attachments else statements:
            if "will collect" in text and f"ending {row['Account number'][-4:]}" in text:
                outgoings.append((find(r"(\d{4}-\d\d-\d\d)", text), name, dollars(text)))
    for day, name, amount in sorted(item for item in outgoings if item[0][:10] <= friday):
        spare[name] -= amount
        if spare[name] < 0:
            short_from.setdefault(name, day)
    pool, moves, missing = spare.pop("Head Office"), [], []
    for name, amount in spare.items():
        if amount >= ROUND and "no money" not in terms[name]:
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
