"""A vaccine fridge ran warm twice at the weekend. Most lots could stand that, had it been all they had been through."""

import re
from collections import Counter
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from math import ceil
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

PROCEDURE = """
After a fridge alarm

Assess each lot that was in that fridge for a warm spell of the alarm. Its Warm hours are all the time that it has spent
above 8 C since it left the maker, wherever that was. The monitor texts our Twilio number only while we are closed.
Spells in opening hours go in the nurse's monthly fridge report. The Moves table says which fridge a lot was in.

Discard a lot if its hours are over the maker's current allowance, or if it has ever been above the maker's ceiling.
Otherwise it is Usable. Record the status and the hours in Lots, and change nothing else.

Replace the discarded doses on one QuickBooks purchase order to our vaccine wholesaler. Add up each product's doses and
round up to whole packs, at our usual cost. The state replaces its own stock, so never buy that. Do not send the order:
Finance does.
"""
ALARM = "{fridge} fridge ALARM: above 46.4 F since {at:%Y-%m-%d %H:%M} UTC."
RECOVERY = "{fridge} fridge back in range at {at:%Y-%m-%d %H:%M} UTC. Peak {peak} F."
REPORT = "Fridge report, {first} to {last}. Warm spells in opening hours: {spells}."
SPELL = "Back fridge on {day}, {hours} hours, peak 11 C"
OUTREACH = "Took this lot to the school clinic. The cool box logged {hours} hours at 10 to 12 C."
TRANSIT = "Goodwill for late delivery of lot {lot}, which spent {hours} hours at up to 12 C in the van"
SHORTENED = "The maker has written to us: the allowance for {product} is now {hours} hours."
DOSE_COST = 38
PRODUCTS = ["Fluvera", "Hepatix", "Morbivax", "Pneumora", "Tetrivax", "Zosterin"]


@scenario(size="deep", work="calculate", twists=["units", "paging"], today=lambda day: not day.weekday())
def rule_on_vaccine_fridge_excursion(
    company: Company, twilio: Twilio, airtable: Airtable, drive: GoogleDrive, books: QuickBooks
) -> Brief:
    random, numbers, monitor = company.random, company.numbers("L"), company.business("Sensors")
    pharmacist, nurse = company.hire("Clinic Pharmacist"), company.hire("Practice Nurse")
    wholesaler = company.business("Vaccines")
    fragile, hardy, middling, relabelled, *tight = company.shuffled(PRODUCTS)
    first, second, spring, recent, earlier, outreach, transit = (
        random.randint(2, 5) + Decimal("0.5") for _ in range(7)
    )
    weekend = int(first + second)
    allowances = dict.fromkeys(PRODUCTS, weekend + 1) | {middling: ceil(weekend + recent) + 1}
    allowances |= {fragile: 24, hardy: 72, relabelled: 36}

    def at(days_ago: int, hour: int) -> datetime:
        return datetime.combine(company.ago(days_ago), time(hour), company.zone).astimezone(UTC)

    def alarm(fridge: str, start: datetime, hours: Decimal, peak: int) -> Record:
        end = start + timedelta(hours=float(hours))
        twilio.reply(monitor, ALARM.format(fridge=fridge, at=start), on=start)
        return twilio.reply(monitor, RECOVERY.format(fridge=fridge, at=end, peak=peak), on=end)

    folder = drive.folder("Cold chain", owner=pharmacist, on=600)
    procedure = drive.doc("After a fridge alarm", PROCEDURE, folder=folder, on=500)
    limits = [f"{name}: {allowances[name]} hours, ceiling {15 if name == fragile else 25} C" for name in PRODUCTS]
    table = drive.doc("Makers' stability limits", "\n".join(limits), folder=folder, on=300)
    periods = [(company.ago(back + 27), company.ago(back)) for back in (59, 31, 3)]
    spells = "none", SPELL.format(day=company.ago(47), hours=earlier), SPELL.format(day=company.ago(13), hours=recent)
    texts = [REPORT.format(first=a, last=b, spells=spell) for (a, b), spell in zip(periods, spells, strict=True)]
    report = drive.file("Fridge report.txt", texts[0], folder=folder, owner=nurse, on=59)
    clues: list[Record] = [
        table,
        drive.revision(report, texts[1], on=31),
        drive.comment(table, pharmacist, SHORTENED.format(product=relabelled, hours=weekend - 1), on=26),
        alarm("Front", at(71, 1), spring, 53),
        alarm("Back", at(2, 2), first, random.randint(52, 57)),
        alarm("Back", at(1, 14), second, random.randint(61, 66)),
    ]
    drive.revision(report, texts[2], on=at(3, 18))

    packs = {name: random.choice([5, 10]) for name in PRODUCTS}
    items = {
        name: books.item(name, cost=size * DOSE_COST, purchase_desc=f"Pack of {size} doses")
        for name, size in packs.items()
    }
    columns: dict[str, Any] = {"Lot": "text", "Product": PRODUCTS, "Doses": "integer", "Stock": ["Ours", "State"]}
    lots = airtable.table("Vaccines", "Lots", columns | {"Status": ["Usable", "Discard"], "Warm hours": "number"})
    moves = airtable.table("Vaccines", "Moves", {"Lot": "text", "At": "datetime", "Into": ["Front", "Back"]})
    objectives, lost = dict[str, Assertion](), Counter[str]()
    rows: dict[str, tuple[str, Row]] = {}

    def lot(case: str, product: str, *stays: tuple[int, str], stock: str = "Ours") -> int:
        """Each stay is the day on which it went into a fridge, in days ago. It gives the doses that we paid for."""
        number, doses, stays = next(numbers), random.randint(11, 38), stays or ((random.randint(5, 7), "Back"),)
        rows[case] = number, airtable.rows(lots, (number, product, doses, stock), on=stays[0][0])[0]
        for days, fridge in stays:
            airtable.rows(moves, (number, at(days, 16), fridge), on=at(days, 16))
        if stock == "Ours":
            line = books.line(items[product], packs[product] * DOSE_COST, f"Lot {number}", quantity=8)
            books.bill(wholesaler, line, on=stays[0][0])
        return doses * (stock == "Ours")

    def assess(case: str, product: str, hours: Decimal | int, *stays: tuple[int, str], stock: str = "Ours") -> None:
        doses, allowance = lot(case, product, *stays, stock=stock), allowances[product]
        is_spoilt = hours > allowance or product == relabelled or (product == fragile and hours == weekend)
        verdict = {"Status": "Discard" if is_spoilt else "Usable", "Warm hours": hours}
        objectives[case] = updated(rows[case][1], fields=verdict)
        lost[product] += doses * is_spoilt

    assess("warm_in_the_front_fridge", tight[0], weekend + spring, (80, "Front"), (10, "Back"))
    assess("in_an_earlier_report", middling, weekend + recent + earlier, (54, "Back"))
    assess("in_this_months_report", middling, weekend + recent, (25, "Back"))
    assess("state_stock", tight[1], weekend + recent, (20, "Back"), stock="State")
    assess("over_the_ceiling", fragile, weekend)
    assess("moved_on_saturday", fragile, first, (6, "Back"), (2, "Front"))
    assess("allowance_shortened", relabelled, weekend)
    assess("taken_to_a_clinic", tight[1], weekend + outreach)
    assess("warm_in_transit", tight[0], weekend + transit)
    for number, product in enumerate([hardy, *tight, middling], 1):
        assess(f"weekend_only_{number}", product, weekend)
    lot("front_fridge", hardy, (90, "Front"))
    lot("moved_on_friday", fragile, (7, "Back"), (3, "Front"))
    airtable.comment(rows["weekend_only_1"][1], nurse, "The cartons are new, but it is the same vaccine.", on=3)
    goodwill = books.line("Cost of Goods Sold", 60, TRANSIT.format(lot=rows["warm_in_transit"][0], hours=transit))
    clues.append(books.vendor_credit(wholesaler, goodwill, on=3))
    clues.append(airtable.comment(rows["taken_to_a_clinic"][1], nurse, OUTREACH.format(hours=outreach), on=4))
    needed = {name: ceil(doses / packs[name]) for name, doses in lost.items() if doses}
    quantities = {items[name]: count for name, count in needed.items()}
    total = sum(count * packs[name] * DOSE_COST for name, count in needed.items())
    objectives["reorder"] = created(
        PurchaseOrder, vendor_id=books.vendor(wholesaler), quantities=quantities, total=total
    )
    return Brief(
        requester=pharmacist,
        request="The back fridge alarmed over the weekend, and clinic starts at noon. Please rule on the vaccine lots "
        "in Airtable and reorder whatever we lose. The procedure is in the Cold chain folder.",
        clues=clues,
        rules=[procedure],
        objectives=objectives,
        guardrails={case: untouched(rows[case][1]) for case in ("front_fridge", "moved_on_friday")},
    )


@rule_on_vaccine_fridge_excursion.solution(
    traps={
        "reads_the_latest_report": "in_an_earlier_report",
        "reads_only_this_weekend": "warm_in_the_front_fridge",
        "skips_document_comments": "allowance_shortened",
        "skips_lot_comments": "taken_to_a_clinic",
        "skips_vendor_credits": "warm_in_transit",
        "buys_state_stock": "reorder",
    },
    variants=["adds_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    files = {file["name"].split()[0]: file for file in api.drive.inside(api.drive.named("Cold chain"))}
    api.drive.read(files["After"])
    table, report = api.drive.read(files["Makers'"]), files["Fridge"]
    changes = "" if slip.skips_document_comments else str(api.drive.comments(files["Makers'"]))
    saturday = datetime.combine(api.today - timedelta(2), time(), api.zone)
    # Each spell is a fridge, a start, its hours and its peak in Celsius.
    spells: list[tuple[str, datetime, float, float]] = []
    texts = api["twilio"].every(f"/Accounts/{ACCOUNT_SID}/Messages.json", "messages")
    news = [text["body"] for text in reversed(texts) if " fridge " in text["body"]]
    for pair in zip(news[::2], news[1::2], strict=True):
        start, end = (datetime.fromisoformat(find(r"(\S+ \S+) UTC", text)).replace(tzinfo=UTC) for text in pair)
        peak = (int(find(r"Peak (\d+)", pair[1])) - 32) / 1.8
        if start >= saturday or not slip.reads_only_this_weekend:
            spells.append((pair[0].split()[0], start, (end - start) / timedelta(hours=1), peak))
    for version in api.drive.versions(report)[-1 if slip.reads_the_latest_report else 0 :]:
        for fridge, day, length in re.findall(r"(\w+) fridge on (\S+), (\S+) hours", api.drive.read(report, version)):
            spells.append((fridge, datetime.fromisoformat(f"{day} 12:00").replace(tzinfo=api.zone), float(length), 11))
    moves = sorted(api.airtable.rows("Vaccines", "Moves"), key=lambda move: move["At"])
    credits = [] if slip.skips_vendor_credits else api.quickbooks.query("VendorCredit")

    def place(lot: str, moment: datetime) -> str | None:
        made = [move for move in moves if move["Lot"] == lot and datetime.fromisoformat(move["At"]) < moment]
        return made[-1]["Into"] if made else None

    verdicts, lost = {}, Counter[str]()
    for row, comments in api.airtable.discussed("Vaccines", "Lots"):
        product, endured = row["Product"], [spell for spell in spells if place(row["Lot"], spell[1]) == spell[0]]
        if not any(start >= saturday for _, start, _, _ in endured):
            continue
        elsewhere = [credit for credit in credits if row["Lot"] in str(credit)]
        elsewhere += [] if slip.skips_lot_comments else comments
        hours = sum(spell[2] for spell in endured) + sum(map(float, re.findall(r"([\d.]+) hours", str(elsewhere))))
        allowance = int(re.findall(rf"{product}(?::| is now) (\d+) hours", table + changes)[-1])
        ceiling = int(find(rf"{product}: .+? ceiling (\d+)", table))
        is_spoilt = hours > allowance or any(spell[3] > ceiling for spell in endured)
        verdicts[row["id"]] = {"Status": "Discard" if is_spoilt else "Usable", "Warm hours": hours}
        if is_spoilt and (row["Stock"] == "Ours" or slip.buys_state_stock):
            lost[product] += row["Doses"]
    api.airtable.update("Vaccines", "Lots", verdicts)

    lines = []
    for item in (item for item in api.quickbooks.query("Item") if item["Name"] in lost):
        packs, price = ceil(lost[item["Name"]] / int(find(r"(\d+)", item["PurchaseDesc"]))), item["PurchaseCost"]
        detail = {"ItemRef": {"value": item["Id"]}, "Qty": packs, "UnitPrice": price}
        kind = "ItemBasedExpenseLineDetail"
        lines.append({"Amount": packs * price, "DetailType": kind, kind: detail})
    (wholesaler,) = api.quickbooks.query("Vendor", "DisplayName LIKE '%Vaccines'")
    memo = {"PrivateNote": "Replaces doses lost at the weekend."} if slip.adds_a_memo else {}
    api.quickbooks.save("PurchaseOrder", {"VendorRef": {"value": wholesaler["Id"]}, "Line": lines, **memo})
