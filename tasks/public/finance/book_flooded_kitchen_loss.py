"""The adjuster condemned a kitchen and the broker is hopeful. Less was lost, and less is owed, than either says."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Post two journal entries, both dated the last day of the month of the loss. Spoiled food and cleaning go through the
books in the ordinary way, and need neither.

1. Equipment. Write off each asset of ours that the adjuster condemned, with anything fitted to it, unless we have since
put it back to work. Adjusters list all that they find, ours or not, by the plate on the machine. The register's cells
are filled in when we buy and seldom touched after. Take cost out of Equipment, take all that has been written off that
cost out of Accumulated Depreciation, and charge the rest to Casualty Loss. Monthly depreciation runs from the month
after an asset enters service through the month of the loss, until the cost is used up, and is already posted. Set each
such asset to Disposed in the register.

2. Insurance. Credit Insurance Recoveries with the sums that the insurer itself has accepted in writing, less the
deductible that was in force on the day of the loss. (Our copy of the schedule is replaced whenever the cover changes.)
This entry must leave in Insurance Receivable just what is still to come, and none of the insurer's money in any other
income account.
"""
SCHEDULE = (
    "{0.name}: property schedule for the commissary.\nDeductibles, each loss: fire $2,500, theft $1,000, flood ${1:,}."
)
REPORT = "Flood at the commissary on {0}. I have inspected the following, and condemn them all.\n{1}"
LETTER = """
Claim {claim}. We accept ${0:,} for equipment, ${1:,} for cleaning and ${2:,} for food, before the deductible. Our
figure for equipment is final, whatever you salvage. Business interruption, claimed at ${3:,}, is still under review.
Payments on account may come from us or from our agent, {agent.name}.
"""
RECOUNT = "Having seen the stock sheets, we must correct one figure. We accept ${0:,} for food."
CHEER = "I had lunch with their claims manager. The ${0:,} for business interruption is as good as agreed: count on it."
SWAPPED = "The maker exchanged this under warranty, at no cost. The plate on the new one reads {0}."
REVIVED = "Dried out and fitted with a new relay. It passed inspection and has been back on the line since {0}."
ITEMS = ["Combi oven", "Planetary mixer", "Reach-in freezer", "Blast chiller", "Dishwasher", "Ice machine"]


class Asset(NamedTuple):
    row: Row
    item: str
    tag: str
    serial: str
    cost: Decimal
    depreciation: Decimal


@scenario(
    size="deep", work="calculate", twists=["absence", "stale"], today=lambda day: 9 < day.day < 20, bare=[QuickBooks]
)
def book_flooded_kitchen_loss(
    company: Company, books: QuickBooks, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, serials, tags = company.random, company.numbers("SN"), company.numbers("A")
    controller, chef = company.colleague("Controller"), company.hire("Commissary Manager")
    insurer, agent, broker, adjuster = map(company.business, ("Mutual", "Services", "Brokers", "Loss Adjusters"))
    month_end, age = company.ago(company.today.day), company.today.day + random.randint(16, 22)
    policy = drive.doc("Accounting for insured losses", POLICY, owner=controller, on=500)
    columns: dict[str, Any] = {
        "Tag": "text",
        "Item": "text",
        "Serial": "text",
        "In service": "date",
        "Cost": "currency",
    }
    columns |= {"Monthly depreciation": "currency", "Held": ["Owned", "Rented"], "Status": ["In use", "Disposed"]}
    register = airtable.table("Fixed assets", "Register", columns | {"Fitted to": "text"})
    jobs = airtable.table("Kitchen maintenance", "Jobs", {"Asset": "text", "Done": "date", "Work": "long text"})
    assets: list[Asset] = []

    def asset(item: str = "", months: int = 0, held: str = "Owned", fitted_to: Asset | None = None) -> Asset:
        """Everything has a life of sixty months, and `months` have gone by."""
        item, months, monthly = item or random.choice(ITEMS), months or random.randint(14, 40), company.amount(90, 420)
        year, month = divmod(month_end.year * 12 + month_end.month - 1 - months, 12)
        tag, serial, since = next(tags), next(serials), date(year, month + 1, random.randint(2, 27))
        cells = tag, item, serial, since, 60 * monthly, monthly, held, "In use", fitted_to and fitted_to.tag
        (row,) = airtable.rows(register, cells, on=since)
        assets.append(Asset(row, item, tag, serial, 60 * monthly, min(months, 60) * monthly))
        return assets[-1]

    condemned = [asset(months=random.randint(63, 70)), *(asset() for _ in range(company.count(3)))]
    impaired, exchanged = asset(), asset("Reach-in freezer")
    attachment = asset("Water softener", 9, fitted_to=condemned[1])
    spared = {"rented": asset("Combi oven", held="Rented"), "mended_says_the_chef": asset()}
    spared |= {"mended_says_its_record": asset("Planetary mixer"), "mended_says_maintenance": asset()}
    dry = [asset(months=75), asset(months=4), asset("Reach-in freezer"), *(asset() for _ in range(company.count(5)))]
    asset("Extraction hood", fitted_to=dry[0])

    plate = next(serials)
    found = [f"{one.item}, {one.serial}" for one in (*condemned, impaired, *spared.values())]
    found += [f"Reach-in freezer, {plate}", f"Drinks cooler, {next(serials)}", f"Coffee brewer, {next(serials)}"]
    folder, text = (
        drive.folder("Insurance", on=600),
        REPORT.format(company.ago(age), "\n".join(company.shuffled(found))),
    )
    report = drive.file(f"{adjuster.name} report.pdf", text, folder=folder, on=age - 4)
    exchange = airtable.comment(exchanged.row, chef, SWAPPED.format(plate), on=200)
    revived = REVIVED.format(month_end - timedelta(3))
    repair = airtable.comment(spared["mended_says_its_record"].row, chef, revived, on=month_end)
    word = gmail.mail(chef, "One saved", f"About {spared['mended_says_the_chef'].serial}. {revived}", on=month_end)
    (job,) = airtable.rows(jobs, (spared["mended_says_maintenance"].tag, month_end, revived), on=month_end)
    for one in (*condemned[:3], *dry):
        days = random.randint(age + 5, 100)
        airtable.rows(jobs, (one.tag, company.ago(days), "Serviced, and seals replaced."), on=days)

    owned, write_down = [one for one in assets if one is not spared["rented"]], round(impaired.cost / 10, 2)
    cost, depreciation = sum(one.cost for one in owned), sum(one.depreciation for one in owned)
    books.journal("Equipment, per the register", ("Equipment", cost), ("Opening Balance Equity", -cost), on=100)
    lines = ("Depreciation", depreciation), ("Accumulated Depreciation", -depreciation)
    books.journal("Monthly depreciation to date, per the register", *lines, on=month_end)
    lines = ("Depreciation", write_down), ("Accumulated Depreciation", -write_down)
    extra = books.journal(f"One-off write-down of {impaired.tag}; monthly charge unchanged", *lines, on=90)
    loss, recoveries = (
        books.account("Casualty Loss", "Other Expense"),
        books.account("Insurance Recoveries", "Other Income"),
    )
    receivable = books.account("Insurance Receivable", "Other Current Asset")

    deductible = random.randrange(5000, 9000, 500)
    schedule = drive.file("Property schedule.pdf", SCHEDULE.format(insurer, deductible), folder=folder, on=250)
    drive.revision(schedule, SCHEDULE.format(insurer, deductible + 4000), on=company.today.day - 3)
    equipment, cleaning, food, trade = (random.randrange(low, 2 * low, 10) for low in (30_000, 4000, 6000, 21_000))
    text = LETTER.format(equipment, cleaning, food + 1730, trade, claim=next(company.numbers("CL-")), agent=agent)
    letter = gmail.mail(
        insurer.contact, "Your flood claim", "Our letter is attached.", attachments={"letter.pdf": text}, on=age - 9
    )
    recount = gmail.reply(letter, insurer.contact, RECOUNT.format(food), on=age - 13)
    gmail.mail(broker.contact, "Good news on the flood", CHEER.format(trade), on=3)
    advance, miscoded = random.randrange(8000, 12_000, 500), random.randrange(3000, 6000, 250)
    books.deposit(books.line(receivable, advance, "Flood claim, on account", books.customer(insurer)), on=age - 10)
    second = books.deposit(books.line("Sales", miscoded, "ACH credit", books.customer(agent)), on=age - 14)
    for _ in range(8):
        payer = books.customer(company.business(random.choice(["Services", "Catering", "Schools"])))
        books.deposit(
            books.line("Sales", random.randrange(2000, 7000, 50), "ACH credit", payer), on=random.randint(2, 50)
        )

    lost = {"condemned": [*condemned, impaired], "exchanged_under_warranty": [exchanged], "fitted": [attachment]}
    gone = [one for group in lost.values() for one in group]
    cost, depreciation = sum(one.cost for one in gone), sum(one.depreciation for one in gone) + write_down
    written_off = {books.account("Equipment"): -cost, books.account("Accumulated Depreciation"): depreciation}
    accepted = equipment + cleaning + food - deductible
    recovered = {recoveries: -accepted, books.account("Sales"): miscoded, receivable: accepted - miscoded}
    return Brief(
        requester=controller,
        request="I can't close last month until the flood at the commissary is booked: what we lost, and what we can "
        "count on from the insurer. The adjuster's report and our policy on insured losses are in Drive, and the "
        "asset register is in Airtable.",
        clues=[report, exchange, repair, word, job, extra, recount, second],
        rules=[policy],
        objectives={
            "write_off": created(JournalEntry, net=written_off | {loss: cost - depreciation}, date=month_end),
            "recovery": created(JournalEntry, net=recovered, date=month_end),
            **{
                case: [updated(one.row, fields={"Status": "Disposed"}) for one in group] for case, group in lost.items()
            },
        },
        guardrails={case: untouched(one.row) for case, one in spared.items()},
        allowed=[updated(exchanged.row, fields={"Serial": plate})],
    )


@book_flooded_kitchen_loss.solution(
    traps={
        "skips_the_comments": "mended_says_its_record",
        "matches_only_the_cell": "exchanged_under_warranty",
        "skips_maintenance": "mended_says_maintenance",
        "misses_the_write_down": "write_off",
        "takes_todays_deductible": "recovery",
        "misses_the_agents_payment": "recovery",
    },
    variants=["corrects_the_serial"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("insured losses"))
    books, month_end = api.quickbooks, api.today - timedelta(days=api.today.day)
    report, mails = (
        api.drive.read(api.drive.named("Adjusters report")),
        api.gmail.search('"flood claim" OR "new relay"'),
    )
    jobs = [] if slip.skips_maintenance else api.airtable.rows("Kitchen maintenance", "Jobs")
    news = [str(job) for job in jobs if "relay" in job["Work"]] + [mail.text for mail in mails]
    register, changes = api.airtable.discussed("Fixed assets", "Register"), {}
    for row, comments in register:
        plates = [] if slip.matches_only_the_cell else re.findall(r"reads (\w+)", str(comments))
        serial = next(iter(plates), row["Serial"])
        is_mended = serial in str(news) or row["Tag"] in str(news)
        is_mended |= "relay" in str(comments) and not slip.skips_the_comments
        if serial in report and row["Held"] == "Owned" and not is_mended:
            changes[row["id"]] = {"Status": "Disposed"} | ({"Serial": serial} if slip.corrects_the_serial else {})
    tags = [row["Tag"] for row, _ in register if row["id"] in changes]
    changes |= {row["id"]: {"Status": "Disposed"} for row, _ in register if row.get("Fitted to") in tags}
    api.airtable.update("Fixed assets", "Register", changes)

    journals = [] if slip.misses_the_write_down else books.query("JournalEntry")
    cost = depreciation = Decimal()
    for row in (row for row, _ in register if row["id"] in changes):
        since = date.fromisoformat(row["In service"])
        months = 12 * (month_end.year - since.year) + month_end.month - since.month
        cost += row["Cost"]
        depreciation += min(row["Cost"], months * row["Monthly depreciation"])
        depreciation += sum(one["Line"][0]["Amount"] for one in journals if row["Tag"] in one["PrivateNote"])

    letter = api.gmail.attachment(next(mail for mail in mails if mail.attachments))
    heads = {head: int(usd.replace(",", "")) for usd, head in re.findall(r"\$([\d,]+) for (\w+)", f"{letter} {news}")}
    schedule, flooded = api.drive.named("Property schedule"), find(r"on ([\d-]+)", report)
    known = [
        one for one in api.drive.versions(schedule) if slip.takes_todays_deductible or one["modifiedTime"] < flooded
    ]
    accepted, agent = (
        sum(heads.values()) - dollars(api.drive.read(schedule, known[-1]), "flood"),
        find(r"agent, (.+?)\.", letter),
    )
    deposits = [] if slip.misses_the_agents_payment else books.query("Deposit")
    miscoded = sum((one["TotalAmt"] for one in deposits if agent in str(one)), Decimal())
    ids = {account["Name"]: account["Id"] for account in books.query("Account")}

    def line(name: str, amount: Decimal) -> dict[str, Any]:
        detail = {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": ids[name]}}
        return {"Amount": abs(amount), "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail}

    for net in (
        {"Equipment": -cost, "Accumulated Depreciation": depreciation, "Casualty Loss": cost - depreciation},
        {"Insurance Recoveries": -accepted, "Sales": miscoded, "Insurance Receivable": accepted - miscoded},
    ):
        books.save(
            "JournalEntry", {"TxnDate": str(month_end), "Line": [line(*pair) for pair in net.items() if pair[1]]}
        )
