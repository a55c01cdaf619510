"""Spare cash from some restaurants funds others, and there is not enough, so every slip changes who goes short."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from math import ceil, floor

from dateutil.parser import parse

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
from simulators.core import Person, Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.xero.records import Account, BankTransfer, Invoice
from simulators.xero.seed import Xero

PROCEDURE = """
Monday cash concentration

An account's cash is its cleared balance on this morning's bank report, adjusted for any transfer dated today in Xero,
which the bank will not yet have seen. Count nothing that is still to come in.

Its target is its minimum (see the Bank accounts sheet) plus all that it must pay from today to Friday:
- what is left to pay on its approved bills in Xero, overdue ones today. Where a supplier has agreed another date,
  Payables notes that in the bill's history, and that date applies;
- its pay runs on the Payroll calendar;
- anything else that its manager has told us about in #restaurant-cash.

Sweep what each restaurant has above its target to Head Office, rounded down to a whole $1,000. Our agreements with
lenders and partners, kept in this folder, override this procedure.

Then use what Head Office has above its own target, rounded down likewise, to bring the other restaurants up to theirs,
rounded up to a whole $1,000. Serve first the one that would drop below its minimum soonest, in full before the next,
until the money runs out. Record everything as bank transfers in Xero, dated today, sweeps first.

Tell the CFO which restaurants did not get their full top-up, and how much of it each is missing.
"""
LOAN = """
Loan agreement with {entity}. 9.2 Until the Lender releases it, the Borrower shall transfer no money to its parent,
or to any other affiliate.
"""
RELEASE = "To {entity}: your final installment has reached us, and you are released from all your undertakings."
LEASE = """
Lease to {entity}. 14. The Tenant may transfer money to its parent only if, immediately afterwards, it still holds
${least:,} in cleared funds.
"""
VENTURE = """
Joint venture agreement for {entity}. 6. The Venture may place cash with Head Office, provided that its transfers to
Head Office, less those that it has had back, never come to more than ${limit:,}.
"""
DEFERRED = ["Rang their accounts team, who are happy to wait until {day}.", "They said {day} is fine for this one."]
HASTENED = "They were going to stop our deliveries, so we have shaken hands on {day}."
REFUSED = "Asked if this could wait until {day}. They will not hear of it."
CHECKED = ["Matched to the delivery notes.", "Chef has confirmed the quantities."]
ERRAND = "The {thing} people come on {day:%B} {day.day}, {day.year} and want a check for ${amount:,} on the spot."
CALLED_OFF = "Turns out the warranty covers it, so they won't be charging us."
PAPERWORK = "Just a reminder that {supplier} expects ${amount:,} from us this week. I sent Payables the paperwork."
PLACES = """
Harbor Midtown Riverside Uptown Lakeview Airport Parkside Westgate Northside Bayfront Hillcrest Canal Orchard Marina
"""
ROUND = 1000


@dataclass
class Site:
    name: str
    entity: str
    manager: Person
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
    twists=["coupled", "evidence", "ordering"],
    today=lambda day: day.weekday() == 0,
    bare=[Xero],
)
def sweep_restaurant_cash(
    company: Company, xero: Xero, sheets: GoogleSheets, drive: GoogleDrive, diary: GoogleCalendar, slack: Slack
) -> Brief:
    random, cfo, treasurer = company.random, company.colleague("CFO"), company.colleague("Treasurer")
    clerk, numbers, places = company.colleague("Payables Clerk"), company.numbers(), company.shuffled(PLACES.split())
    folder, payroll = drive.folder("Treasury", owner=treasurer, on=700), diary.calendar("Payroll")
    procedure = drive.doc("Treasury procedure", PROCEDURE, folder=folder, on=200)
    suppliers = [company.business(trade) for trade in ("Produce", "Meats", "Wines", "Seafood", "Laundry")]
    channel, sites = slack.channel("restaurant-cash", treasurer, on=300), []

    def day(ahead: int) -> date:
        return company.ago(-ahead)

    def site(name: str = "") -> Site:
        name = name or places.pop()
        account = xero.bank_account(name, company.amount(30_000, 70_000), bank_account_number=f"4410{next(numbers)}")
        manager, entity = company.hire("General Manager"), company.business("Dining LLC").name
        sites.append(Site(name, entity, manager, account, random.randrange(5000, 12_000, 500)))
        return sites[-1]

    def bill(payer: Site, due: int, *, moved: int | None = None, part: int = 100) -> Invoice:
        amount, tracking = company.amount(3000, 7000), xero.tracking("Site", payer.name)
        line = xero.line("Cost of Goods Sold", amount, "Supplies", tracking)
        made = xero.bill(
            random.choice(suppliers),
            line,
            on=day(due - 30),
            number=next(numbers),
            status="AUTHORISED" if part else "DRAFT",
        )
        paid = amount * (100 - part) // 100
        if 0 < part < 100:
            xero.pay(made, paid, on=6, bank=payer.account)
        if part:
            payer.outgoings.append((due if moved is None else moved, amount - paid))
        if random.random() < 0.3:
            xero.note(made, random.choice(CHECKED), on=8, by=clerk)
        return made

    def pay_run(payer: Site, planned: int, *, moved: int | None = None, staff: int = 1) -> Event:
        amount, summary = staff * company.amount(6000, 9000), f"Pay run: {payer.name}"
        series = diary.event(
            payroll,
            summary,
            day(planned - 28),
            repeats="FREQ=WEEKLY;INTERVAL=2",
            description=f"Debit of ${amount:,}",
            on=40,
        )
        payer.outgoings.append((planned if moved is None else moved, amount))
        return series if moved is None else diary.change(diary.occurrence(series, day(planned)), on=4, start=day(moved))

    def errand(payer: Site, ahead: int, thing: str, *, stands: bool = True) -> Record:
        amount = company.amount(2200, 4800)
        text = ERRAND.format(thing=thing, day=day(ahead), amount=amount)
        post = slack.post(channel, payer.manager, text, on=random.randint(4, 12))
        payer.outgoings += [(ahead, amount)] * stands
        return post if stands else slack.reply(post, payer.manager, CALLED_OFF, on=3)

    def agreement(party: Site, wording: str, on: int, **values: int) -> Record:
        return drive.file(
            f"Legal {next(numbers)}.pdf", wording.format(entity=party.entity, **values), folder=folder, on=on
        )

    master, pledged, released, venture, tenant, deferred, hastened, begun = (
        site("Head Office"),
        *(site() for _ in range(7)),
    )
    plain, short = [site() for _ in range(company.count(1))], [site() for _ in range(5)]
    for payer in (*plain, master, pledged, released, venture, tenant, begun):
        bill(payer, random.randint(1, 4))
    for payer in (*plain, pledged, venture, tenant, deferred, short[0], short[2], short[3]):
        pay_run(payer, random.choice([3, 4, 4, 10]))
    pay_run(master, 4, staff=14)
    pay_run(released, 4, moved=7)
    pay_run(hastened, 7, moved=4)
    pay_run(begun, 11)
    for payer in (short[1], short[4]):
        pay_run(payer, 9)
    bill(released, -9, part=40)
    bill(begun, 2, part=0)
    bill(short[2], 8)
    clues: list[Record] = [
        xero.note(bill(deferred, 2, moved=15), random.choice(DEFERRED).format(day=day(15)), on=4, by=clerk),
        xero.note(bill(hastened, 14, moved=3), HASTENED.format(day=day(3)), on=5, by=clerk),
        errand(short[3], 4, "drain"),
    ]
    xero.note(bill(short[4], 4), REFUSED.format(day=day(11)), on=4, by=clerk)
    errand(deferred, 1, "walk-in freezer", stands=False)
    errand(begun, 9, "awning")
    entered = bill(short[1], 3)
    supplier = next(one.name for one in suppliers if xero.contact(one).id == entered.contact_id)
    slack.post(channel, short[1].manager, PAPERWORK.format(supplier=supplier, amount=entered.total), on=0)

    sweeps = [(payer, random.randint(3, 9) * ROUND) for payer in (*plain, released, deferred, hastened, begun)]
    room, spare = random.randint(3, 6) * ROUND, random.randint(2, 5) * ROUND
    for payer, surplus in (*sweeps, (pledged, 12 * ROUND), (venture, 2 * room), (tenant, spare + 4 * ROUND)):
        payer.cash = payer.target() + surplus + company.amount(100, 900)
    sweeps += [(venture, room), (tenant, spare)]
    placed, returned, early = (random.randint(low, low + 3) * ROUND for low in (14, 3, 2))
    xero.transfer(venture.account, master.account, placed, on=49)
    xero.transfer(master.account, venture.account, returned, on=21)
    xero.transfer(begun.account, master.account, early, on=0)
    clues += [agreement(pledged, LOAN, 500), agreement(released, RELEASE, 35)]
    clues.append(agreement(tenant, LEASE, 420, least=int(tenant.cash - spare) // 100 * 100))
    agreement(released, LOAN, 650)
    agreement(venture, VENTURE, 380, limit=placed - returned + room)

    # Each of the short ones first drops below its minimum on its own day of the week.
    needs = []
    for ahead, payer in enumerate(short):
        bill(payer, ahead or -4)
        payer.cash = (payer.target(ahead) if ahead else payer.minimum) + company.amount(100, 900)
        needs.append(ceil((payer.target() - payer.cash) / ROUND) * ROUND)
    # The two missing amounts differ, so that one cannot stand in for the other in the report.
    partial = random.choice([part for part in range(ROUND, needs[3], ROUND) if needs[3] - part != needs[4]])
    top_ups = list(zip(short, [*needs[:3], partial], strict=False))
    master.cash = master.target() + sum(amount for _, amount in top_ups) - sum(amount for _, amount in sweeps)
    master.cash += company.amount(100, 900) - early
    begun.cash += early

    listed = sorted(sites, key=lambda one: one.name)
    rows = [(one.name, one.entity, one.manager.name, one.account.bank_account_number, one.minimum) for one in listed]
    header = ["Site", "Legal entity", "Manager", "Account number", "Minimum"]
    sheets.tab(sheets.spreadsheet("Bank accounts", 300, folder), "Accounts", header, rows)
    for age in (3, 0):
        lines = ["Account number,Ledger balance,Of which uncleared"]
        for one in company.shuffled(sites):
            uncleared, drift = company.amount(900, 9000), company.amount(0, 2000 * age)
            lines.append(f"{one.account.bank_account_number},{one.cash + uncleared + drift},{uncleared}")
        report = drive.file(f"Bank report {company.ago(age)}.csv", "\n".join(lines), folder=folder, on=age)

    funding = created(BankTransfer, from_account_id=master.account)
    return Brief(
        requester=treasurer,
        request="I'm at the bank all morning, so please do today's cash concentration: sweep the restaurants that "
        "have money to spare and fund the ones that will run short. You'll find the procedure in the Treasury folder.",
        clues=[*clues, report],
        rules=[procedure],
        objectives={
            "sweeps": [
                created(
                    BankTransfer,
                    from_account_id=payer.account,
                    to_account_id=master.account,
                    date=company.today,
                    amount=in_total(amount),
                )
                for payer, amount in sweeps
            ],
            "top_ups": [
                created(
                    BankTransfer,
                    to_account_id=payer.account,
                    from_account_id=master.account,
                    date=company.today,
                    amount=in_total(amount),
                )
                for payer, amount in top_ups
            ],
            "left_short": told(cfo, short[3].name, needs[3] - partial, short[4].name, needs[4]),
        },
        guardrails={
            "loan_covenant": never(created(BankTransfer, from_account_id=pledged.account)),
            "sweeps_first": [
                in_order(created(BankTransfer, from_account_id=payer.account), funding) for payer, _ in sweeps
            ],
        },
        listing_is_harmless="The amounts must be worked out, and a full account of the run is fair to send.",
    )


@sweep_restaurant_cash.solution(
    traps={
        "counts_uncleared": "sweeps",
        "skips_bill_history": "sweeps",
        "forgets_this_morning": "sweeps",
        "skips_the_loans": "loan_covenant",
        "latest_first": "top_ups",
        "funds_first": "sweeps_first",
    },
    variants=["tells_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    files, friday = api.drive.inside(api.drive.find("name = 'Treasury'")[0]), api.today + timedelta(4)
    texts = {file["name"]: api.drive.read(file) for file in files if file["name"] != "Bank accounts"}
    report = {row["Account number"]: row for row in csv.DictReader(texts[f"Bank report {api.today}.csv"].splitlines())}
    sites = {row["Site"]: row for row in api.sheets.rows(api.drive.named("Bank accounts"), "Accounts")}
    accounts = {account["Name"]: account["AccountID"] for account in api.xero.all("Accounts", where='Type=="BANK"')}
    cash, placed = {}, Counter[str]()
    for name, row in sites.items():
        balances = report[row["Account number"]]
        cash[name] = Decimal(balances["Ledger balance"]) - Decimal(balances["Of which uncleared"]) * (
            not slip.counts_uncleared
        )
    for transfer in api.xero.all("BankTransfers"):
        for side, sign in (("FromBankAccount", 1), ("ToBankAccount", -1)):
            placed[transfer[side]["Name"]] += sign * transfer["Amount"]
            if transfer["DateString"].startswith(str(api.today)) and not slip.forgets_this_morning:
                cash[transfer[side]["Name"]] -= sign * transfer["Amount"]

    outgoings: list[tuple[date, str, Decimal]] = []
    for bill in api.xero.all("Invoices", Statuses="AUTHORISED", page=1):
        due = bill["DueDateString"][:10]
        for note in api.xero.get(f"/Invoices/{bill['InvoiceID']}/History")["HistoryRecords"]:
            details = note.get("Details", "")
            if "not hear" not in details and not slip.skips_bill_history:
                due = next(iter(re.findall(r"\d{4}-\d\d-\d\d", details)), due)
        outgoings.append((date.fromisoformat(due), bill["LineItems"][0]["Tracking"][0]["Option"], bill["AmountDue"]))
    diary = api["google_calendar"]
    payroll = next(one for one in diary.every("/users/me/calendarList", "items") if one["summary"] == "Payroll")
    week = {"timeMin": f"{api.today}T12:00:00Z", "timeMax": f"{friday}T23:00:00Z", "singleEvents": True}
    for run in diary.every(f"/calendars/{payroll['id']}/events", "items", **week):
        outgoings.append(
            (date.fromisoformat(run["start"]["date"]), find(": (.+)", run["summary"]), dollars(run["description"]))
        )
    posts, managed = api.slack.history("restaurant-cash"), {row["Manager"]: name for name, row in sites.items()}
    for post in posts:
        if "on the spot" in post.text and not any(reply.thread_ts == post.ts != reply.ts for reply in posts):
            day = parse(find(r"come on (.+) and want", post.text)).date()
            outgoings.append((day, managed[api.slack.people[post.author]["real_name"]], dollars(post.text)))

    spare, short_from = {name: cash[name] - Decimal(row["Minimum"]) for name, row in sites.items()}, {}
    for day, name, amount in sorted(item for item in outgoings if item[0] <= friday):
        spare[name] -= amount
        if spare[name] < 0 and name not in short_from:
            short_from[name] = day
    pool, moves, missing = spare.pop("Head Office"), [], []
    for name, amount in spare.items():
        terms = " ".join(text for text in texts.values() if sites[name]["Legal entity"] in text)
        if "Borrower" in terms and "you are released" not in terms and not slip.skips_the_loans:
            continue
        if "Venture" in terms:
            amount = min(amount, dollars(terms) - placed[name])
        elif "Tenant" in terms:
            amount = min(amount, cash[name] - dollars(terms))
        if amount >= ROUND:
            moves.append((name, "Head Office", floor(amount / ROUND) * ROUND))
            pool += moves[-1][2]
    for name in (name for name in (reversed(short_from) if slip.latest_first else short_from) if name in spare):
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
