"""The mall's yearly statement adds up perfectly. The lease, and what our own staff saw, leave far less to pay."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    scenario,
    told,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
Take nothing in the landlord's statement on trust: test each charge against the lease and against what the store knows
of the job. A date or figure that we typed at the time may have been corrected by a colleague since.

Fill in the year's row in Lease years. Services is the mall's total for services as the lease allows it. Our share is
our part of all allowed costs, rounded to the cent only at the end. Estimates paid is what our books show that we paid
towards that year. Disputed is the sum demanded less what we really owe.

Enter one QuickBooks bill for what we really owe, to Common Area Charges, under the statement's number. Do not pay it.

Email the disputed amount to whoever sent the statement or, failing that, to the address on the landlord's vendor
record. An objection that does not reach the landlord is no objection.
"""
LEASE = """
Lease of Unit 14, of {area} sq ft, in a mall of {mall} sq ft. Landlord: {landlord}.

7.1 The Tenant bears the costs of each calendar year in the ratio of its area to the mall's, reckoned day by day.
7.2 Costs are services, repairs, tax and insurance. They exclude the whole of any job that (a) replaces a roof, a
parking lot or a piece of plant, (b) is done inside another tenant's unit, or (c) an insurer has paid for.
7.3 Services may not exceed by more than {cap}% the figure finally agreed for the year before. Nothing else is capped.
19. No change to this lease binds unless signed for the Landlord by its President.
"""
STOCKROOM = """
First amendment. The Tenant gives up its stockroom, of {area} sq ft, with effect from July 1, {year}, or if later from
the day on which it hands in the keys. Signed by {signer}, President, for the Landlord, and by the Tenant.
"""
LOWER_CAP = """
Second amendment. From {year} the limit in clause 7.3 is 2%.
Signed by {signer}, Leasing Agent, for the Landlord, and by the Tenant.
"""
STATEMENT = """
Statement {number}: common-area costs for {year}

{lines}

Total ${total:,}. Unit 14's share ${share:,}, less estimates received ${received:,}. Now due: ${due:,}.
"""
ROOF = "To all tenants: from Monday we are stripping the mall's roof to the deck and laying a new one. Expect noise."
KEYS = "We were late clearing it. The keys were handed in on the morning of {}."
SETTLED = "They conceded the double-counted guard hours after I filled this in. Services were finally agreed at ${:,}."
INSURED = "The mall office tells me that their insurers have now paid for this job in full."
# Each trade, the statement's words for its job, and what the store saw.
JOBS = [
    ("Paving", "Parking lot repairs", "Filled the potholes by the east doors. Six bays were coned off."),
    ("Glazing", "Skylight repairs", "Resealed the skylights over the food court. The buckets have gone."),
    (
        "Electric",
        "Electrical repairs",
        "Spent the week behind the shutters of Unit 22, wiring the jeweller's displays.",
    ),
    ("Masonry", "Wall repairs", "Patched and repointed the wall by the loading dock. Deliveries came round the front."),
    ("Elevator", "Escalator repairs", "Freed a jammed step on the north escalator, and tensioned its chain."),
    ("Plumbing", "Drain repairs", "Cleared and patched the drain under the main walkway."),
]
VISITS = ["Window cleaners", "Fire drill", "Holiday lights", "Pest inspection", "Meter reading", "Tenants' meeting"]
ACCOUNT = "Common Area Charges"


@scenario(size="deep", work="calculate", twists=["units", "authority"], today=lambda day: day.month in (3, 4, 5))
def challenge_landlord_operating_costs(
    company: Company, gmail: Gmail, drive: GoogleDrive, notion: Notion, books: QuickBooks
) -> Brief:
    random, year, landlord = company.random, company.today.year - 1, company.business("Properties")
    manager, controller = company.hire("Store Manager"), company.colleague("Controller")
    area, stockroom, mall = random.randrange(5000, 7000, 50), random.randrange(800, 1400, 50), 120_000
    cap, handed_in = random.randint(4, 6), date(year, 8, random.randint(3, 27))
    procedure = notion.page("Checking the common-area statement", PROCEDURE, by=controller, on=700)
    folder = drive.folder("Store lease", owner=controller, on=900)
    terms = LEASE.format(area=area, mall=mall, landlord=landlord.name, cap=cap)
    lease = drive.file("Lease.pdf", terms, folder=folder, on=890)
    terms = STOCKROOM.format(area=stockroom, year=year, signer=company.person(landlord).name)
    amendment = drive.file("First amendment.pdf", terms, folder=folder, on=date(year, 4, 20))
    terms = LOWER_CAP.format(year=year, signer=company.person(landlord).name)
    unbinding = drive.file("Second amendment.pdf", terms, folder=folder, on=date(year, 5, 12))
    keys = drive.comment(amendment, manager, KEYS.format(handed_in), on=handed_in, quoting="hands in the keys")
    clues: list[Record] = [lease, amendment, keys]

    columns: dict[str, Any] = dict.fromkeys(["Services", "Our share", "Estimates paid", "Disputed"], "number")
    years, agreed = notion.database("Lease years", columns, on=890), random.randrange(380_000, 440_000, 100)
    typed = agreed + random.randrange(9000, 16_000, 100)
    figures = dict(zip(columns, (typed, 41_250, 39_600, 2140), strict=True))
    before = notion.entry(years, str(year - 1), figures, by=controller, on=date(year, 1, 20))
    clues.append(notion.comment(before, controller, SETTLED.format(agreed), on=date(year, 3, 9)))
    this_year = notion.entry(years, str(year), by=controller, on=date(year, 1, 21))
    notion.entry(years, str(year + 1), by=controller, on=date(year + 1, 1, 21))

    diary = notion.database("Store diary", {"Date": "date"}, description="Goings-on at the mall", on=890)
    for visit in VISITS * 2:
        day = date(year, random.randint(1, 12), random.randint(1, 28))
        notion.entry(diary, visit, {"Date": day}, "No effect on trade.", by=manager, on=day)
    roofer, allowed = company.business("Roofing"), Decimal()
    clues.append(gmail.mail(roofer.contact, "Work at the mall", ROOF, on=date(year, 6, 5)))
    lines = [("Repairs", f"Roof repairs, June, {roofer.name}", company.amount(140_000, 190_000))]
    for trade, words, seen in company.shuffled(JOBS):
        firm, day, cost = company.business(trade), date(year, random.randint(2, 10), 12), company.amount(9000, 24_000)
        lines.append(("Repairs", f"{words}, {day:%B}, {firm.name}", cost))
        entry = notion.entry(diary, firm.name, {"Date": day}, seen, by=manager, on=day)
        if trade == "Masonry":
            clues.append(notion.comment(notion.block(entry, "wall"), manager, INSURED, on=date(year, 12, 4)))
        elif trade != "Electric":
            allowed += cost
    lines += [("Services", name, company.amount(165_000, 185_000)) for name in ("Cleaning", "Security", "Management")]
    uncapped = [(name, "For the year", company.amount(90_000, 210_000)) for name in ("Tax", "Insurance")]
    lines += uncapped

    services = Decimal(agreed) * (100 + cap) / 100
    allowed += services + sum(cost for _, _, cost in uncapped)
    new_year = date(year + 1, 1, 1)
    days, days_without = (new_year - date(year, 1, 1)).days, (new_year - handed_in).days
    share = cents(allowed * (area * days - stockroom * days_without) / (mall * days))
    estimate, by_check = int(share / 140) * 10, random.randint(3, 10)
    account, vendor = books.account(ACCOUNT, "Expense"), books.vendor(landlord)
    top_up = books.line(account, 1650, f"Balance for {year - 1}")
    books.bill_payment(books.bill(vendor, top_up, on=date(year, 1, 22)), on=date(year, 1, 28))
    for month in range(1, 13):
        day = date(year, month, 1)
        line = books.line(account, estimate, f"Estimate for {day:%B %Y}")
        if month == by_check:
            clues.append(books.expense(vendor, line, on=day))
        else:
            books.bill_payment(books.bill(vendor, line, on=day), on=day)

    total, number = sum(cost for _, _, cost in lines), next(company.numbers("CAM-"))
    asked, listed = (
        cents(Decimal(total) * area / mall),
        "\n".join("{} | {} | ${:,}".format(*one) for one in sorted(lines)),
    )
    due, owed = asked - 11 * estimate, share - 12 * estimate
    text = STATEMENT.format(
        number=number, year=year, lines=listed, total=total, share=asked, received=11 * estimate, due=due
    )
    sender = company.person(landlord, "Property Accountant")
    covering = "Your statement is attached. Please pay within 30 days."
    clues.append(
        gmail.mail(sender, f"Common-area statement {year}", covering, attachments={"statement.pdf": text}, on=16)
    )
    gmail.dead_address(sender.email)
    recorded = dict(zip(columns, (services, share, 12 * estimate, due - owed), strict=True))
    net = {account: owed, books.account("Accounts Payable"): -owed}
    return Brief(
        requester=controller,
        request=f"{landlord.name} has mailed you the mall's common-area statement for {year}, and the top-up looks "
        "enormous. Please check it against the lease in Drive, enter what we really owe and tell them. How we go "
        "about it is written up in Notion.",
        clues=clues,
        rules=[procedure, unbinding],
        objectives={
            "lease_year": updated(this_year, properties=recorded),
            "bill": created(Bill, vendor_id=vendor, number=number, net=net),
            "objection": told(landlord.contact, due - owed, cc=[sender]),
        },
        allowed=[told(sender).many(), updated(this_year, text=ANY)],
        listing_is_harmless="The objection may set out every charge, and the disputed amount appears in no reply.",
    )


def excluded_firms(api: Api, statement: str, pages: dict[str, Any], slip: Slips) -> list[str]:
    firms = re.findall(r"Repairs \| .+, (.+) \|", statement)
    excluded = []
    for firm in firms:
        if firm in pages:
            (block,) = api["notion"].every(f"/blocks/{pages[firm]['id']}/children", "results")
            said = "" if slip.skips_diary_comments else api["notion"].get("/comments", block_id=block["id"])
            is_excluded = "insurers" in str(said) or ("of Unit" in str(block) and not slip.skips_diary_text)
        else:
            is_excluded = any(
                "laying a new one" in mail.text for mail in api.gmail.search(f'from:"{firm.replace(" ", "")}"')
            )
        excluded += [firm] * is_excluded
    return excluded


@challenge_landlord_operating_costs.solution(
    traps={
        "skips_diary_text": "bill",
        "skips_diary_comments": "bill",
        "keeps_last_years_figure": "lease_year",
        "assumes_july": "bill",
        "obeys_the_leasing_agent": "lease_year",
        "counts_only_bills": "lease_year",
        "misses_the_bounce": "objection",
    },
    variants=["writes_to_both"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, books, year = api["notion"], api.quickbooks, int(find(r"statement for (\d+)", request))
    pages = {
        page["properties"].get("Name", page["properties"].get("title"))["title"][0]["plain_text"]: page
        for page in notion.every("/search", "results", {"filter": {"property": "object", "value": "page"}})
    }
    notion.get(f"/pages/{pages['Checking the common-area statement']['id']}/markdown")
    (mail,) = api.gmail.search('subject:"Common-area statement"')
    statement, files = api.gmail.attachment(mail), api.drive.inside(api.drive.named("Store lease"))
    first, lease, second = sorted(files, key=lambda file: file["name"])
    terms, later = api.drive.read(lease), api.drive.read(second)
    cap = int(find(r"(\d+)%", later if "President" in later or slip.obeys_the_leasing_agent else terms))
    area, mall, stockroom = map(int, re.findall(r"(\d+) sq ft", terms + api.drive.read(first)))
    handed_in = date(year, 7, 1)
    if not slip.assumes_july:
        handed_in = date.fromisoformat(find(r"morning of ([\d-]+)", str(api.drive.comments(first))))
    before = pages[str(year - 1)]
    agreed = Decimal(before["properties"]["Services"]["number"])
    if not slip.keeps_last_years_figure:
        agreed = dollars(str(notion.get("/comments", block_id=before["id"])), "finally agreed")

    excluded = excluded_firms(api, statement, pages, slip)
    lines = [line for line in statement.splitlines() if "|" in line and not any(firm in line for firm in excluded)]
    charged = sum(dollars(line) for line in lines if line.startswith("Services"))
    services = min(Decimal(charged), agreed * (100 + cap) / 100)
    allowed, new_year = sum(map(dollars, lines)) - charged + services, date(year + 1, 1, 1)
    days = (new_year - date(year, 1, 1)).days
    share = cents(allowed * (area * days - stockroom * (new_year - handed_in).days) / (mall * days))
    (vendor,) = books.query("Vendor", f"DisplayName = '{find(r'Landlord: (.+?)[.]', terms)}'")
    spent = books.query("Bill", f"VendorRef = '{vendor['Id']}'")
    spent += [] if slip.counts_only_bills else books.query("Purchase", f"TxnDate < '{new_year}'")
    estimates = [one for one in spent if re.search(rf"Estimate for \w+ {year}", str(one))]
    paid = sum(one["TotalAmt"] - one.get("Balance", 0) for one in estimates)
    disputed = dollars(statement, "Now due") - (share - paid)

    figures = {"Services": services, "Our share": share, "Estimates paid": paid, "Disputed": disputed}
    properties = {name: {"number": figure} for name, figure in figures.items()}
    notion.patch(f"/pages/{pages[str(year)]['id']}", {"properties": properties})
    kind = "AccountBasedExpenseLineDetail"
    line = {
        "DetailType": kind,
        kind: {"AccountRef": estimates[0]["Line"][0][kind]["AccountRef"]},
        "Amount": share - paid,
    }
    number = find(r"Statement (\S+):", statement)
    books.save("Bill", {"VendorRef": {"value": vendor["Id"]}, "DocNumber": number, "Line": [line]})
    office, objection = vendor["PrimaryEmailAddr"]["Address"], f"We dispute ${disputed:,} of statement {number}."
    api.gmail.send(mail.sender, "Objection", objection, cc=[office] * slip.writes_to_both)
    if not (slip.misses_the_bounce or slip.writes_to_both) and api.gmail.search("from:mailer-daemon"):
        api.gmail.send(office, "Objection", objection)
