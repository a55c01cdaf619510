"""A year of buying, selling, hiring and moving quarry plant has to reach the insurer's schedule, machine by machine."""

import re
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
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
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.parts import Line
from simulators.xero.seed import Xero

RULES = """
Plant insurance: keeping the schedule

The schedule is the Machines table in the Plant base. It was right at the last renewal, on {renewal}, and no cell has
been changed since. Paperwork is not reissued when things change: people jot the news on whichever of a machine's
records they have open.

Owned machines go on if they cost ${floor:,} or more, and are insured at cost. Cost is all that the books have put to
Plant and Machinery for the machine and its attachments, in dollars at the rate booked, less any supplier's credit. A
trade-in allowance is the price of the old machine, and takes nothing off the new one. Attachments have no row of
their own. Road vehicles are on the motor policy.

A machine that we have sold stays on until it has left us. Take it that it left on the day of the sale, unless someone
has recorded otherwise.

Hired machines go on while we have them, if the whole hire is for 90 days or more, at the agreement's replacement value.

Each machine to be insured has one row, with the serial that is on its plate, the site where it stands today, its value
and the status Insured. Add no other rows. When one comes off, set its status to Removed and leave its other cells.
"""
HIRE = "Hire agreement. One {machine}, serial {serial}, at {site}, from {start} to {end}. Replacement value ${value:,}."
EXTENDED = "Agreed with their hire desk, and confirmed: we are keeping this one until {}. All other terms stand."
SWAPPED = "Frame cracked in its first week. The dealer took it back and left a new one, serial {}, at no charge."
UNCOLLECTED = "Paid for, but their low-loader has no permit until next month. It is still parked where it was."
MACHINES = ["Wheel loader", "Excavator", "Dump truck", "Screener", "Drill rig", "Dozer", "Stacker"]
SITES = ["Ridge Pit", "Millbrook", "Hollow Lane"]
PLANT, DISPOSALS, REPAIRS = "Plant and Machinery", "Plant Disposals", "Repairs and Maintenance"


@scenario(size="batch", work="reconcile", twists=["units", "identity"])
def update_insured_equipment_schedule(
    company: Company, airtable: Airtable, xero: Xero, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, serials, orders = company.random, company.numbers("QX"), company.numbers("ORD-")
    manager, foreman = company.hire("Quarry Manager"), company.hire("Plant Foreman")
    trades = "Insurance Brokers", "Machinery", "Maschinenbau", "Auctions", "Plant Hire", "Aggregates"
    broker, dealer, importer, auction, hirer, buyer = map(company.business, trades)
    floor, folder = random.randrange(20_000, 30_000, 1000), drive.folder("Plant insurance", owner=manager, on=800)
    rules = drive.doc(
        "Keeping the schedule", RULES.format(renewal=company.ago(340), floor=floor), folder=folder, on=335
    )
    columns: dict[str, Any] = {"Serial": "text", "Machine": "text", "Site": SITES, "Insured value": "integer"}
    table = airtable.table("Plant", "Machines", columns | {"Status": ["Insured", "Removed"]})
    xero.account(PLANT, "FIXED")
    xero.account(DISPOSALS, "OTHERINCOME")
    site, value, kind, rows = dict[str, str](), dict[str, int](), dict[str, str](), dict[str, Row]()

    def machine(name: str = "", cost: int = 0) -> str:
        serial = next(serials)
        kind[serial] = name or random.choice(MACHINES)
        site[serial] = SITES[len(site) % len(SITES)]
        value[serial] = cost or random.randrange(60_000, 390_000, 50)
        return serial

    def line(serial: str, amount: Decimal | int = 0, words: str = "{}", account: str = PLANT) -> Line:
        description = words.format(f"{kind[serial]} {serial}")
        return xero.line(account, amount or value[serial], description, xero.tracking("Site", site[serial]))

    def hired(serial: str, began: int, ends_in: int) -> Any:
        term = {"start": company.ago(began), "end": company.ago(-ends_in), "value": value[serial]}
        text = HIRE.format(machine=kind[serial], serial=serial, site=site[serial], **term)
        return drive.file(f"{hirer.name} {serial}.pdf", text, folder=folder, on=began + 2)

    owned, long_hires = [machine() for _ in range(company.count(4) + 14)], [machine() for _ in range(3)]
    for serial in company.shuffled(owned + long_hires):
        (rows[serial],) = airtable.rows(table, (serial, kind[serial], site[serial], value[serial], "Insured"), on=340)
    brought_forward = ("Share Capital", -sum(value[serial] for serial in owned))
    xero.journal("Plant at cost, brought forward", *map(line, owned), brought_forward, on=400)
    sold, waiting, traded, moved, moved_quietly, fitted, recoded, repaired, *settled = company.shuffled(owned)
    expired, handed_back, running = long_hires
    for serial, ends_in in zip(long_hires, (-45, 70, 110), strict=True):
        hired(serial, random.randint(360, 420), ends_in)

    crusher, imported, replacement, at_auction, faulty = (machine(name) for name in ("Jaw crusher", "", "", "", ""))
    order, deposit, rate = next(orders), random.randrange(10_000, 30_000, 500), Decimal(random.randint(86, 95)) / 100
    xero.bill(dealer, xero.line(PLANT, deposit, "Deposit with order"), reference=order, on=260)
    xero.bill(dealer, line(crusher, value[crusher] - deposit, "{}, balance on delivery"), reference=order, on=190)
    xero.currency("EUR", "0.98")
    xero.bill(importer, line(imported, value[imported] * rate), currency="EUR", rate=rate, on=150)
    xero.bill(dealer, line(replacement), line(traded, -18_500, "Allowance for {}", DISPOSALS), on=120)
    clues: list[Record] = [xero.spend(auction, line(at_auction), on=95)]
    bill = xero.bill(dealer, line(faulty), on=80)
    swapped = machine(kind[faulty], value[faulty])
    site[swapped] = site[faulty]
    clues.append(xero.note(bill, SWAPPED.format(swapped), by=foreman, on=70))
    pickup, pump = machine("Highway pickup", 58_400), machine("Dewatering pump", floor + 900)
    xero.note(xero.bill(dealer, line(pickup), on=170), "Plates and registration are in the site office.", on=160)
    bill = xero.bill(dealer, line(pump), on=60)
    xero.allocate(xero.supplier_credit(dealer, xero.line(PLANT, 1400, "Price agreed down"), on=50), bill, on=50)
    breaker, bucket = random.sample(range(8000, 19_000, 25), 2)
    xero.bill(dealer, line(fitted, breaker, "Quick hitch and forks for {}"), on=210)
    xero.bill(dealer, line(recoded, bucket, "Weighing system for {}", REPAIRS), on=140)
    xero.journal("Capitalise", line(recoded, bucket, "Weighing system for {}"), (REPAIRS, -bucket), on=125)
    xero.bill(dealer, line(repaired, 11_250, "Hydraulic overhaul of {}", REPAIRS), on=105)
    value[fitted] += breaker
    value[recoded] += bucket
    for serial, days in ((sold, random.randint(12, 25)), (waiting, random.randint(12, 25))):
        sale = xero.invoice(buyer, line(serial, value[serial] // 3, "Used {}, as seen", DISPOSALS), on=days)
        xero.pay(sale, on=days - 1)
    clues.append(xero.note(sale, UNCOLLECTED, by=foreman, on=6))

    new_hire, short_hire, extended = (machine() for _ in range(3))
    hired(new_hire, 50, 130)
    drive.comment(hired(short_hire, 25, 20), foreman, "It came with a cracked mirror. They know.", on=20)
    clues.append(drive.comment(hired(extended, 40, 15), foreman, EXTENDED.format(company.ago(-100)), on=8))
    clues.append(airtable.comment(rows[handed_back], foreman, "Off hire early. They fetched it this morning.", on=30))
    for serial in (moved, moved_quietly):
        site[serial] = random.choice([other for other in SITES if other != site[serial]])
    news = f"We have moved {moved} to {site[moved]} for good, so its fuel goes there now."
    clues.append(gmail.mail(foreman, "Fuel deliveries", news, on=55))
    clues.append(airtable.comment(rows[moved_quietly], foreman, f"Moved to {site[moved_quietly]} today.", on=85))
    airtable.comment(rows[settled[0]], foreman, "The spare key is in the weighbridge office.", on=200)
    gmail.mail(broker.contact, "Plant renewal", "Please email me the total insured value at each site.", on=5)

    def added(serial: str) -> Assertion:
        cells = {"Serial": serial, "Site": site[serial], "Insured value": value[serial], "Status": "Insured"}
        return created(Row, fields=cells, table=table)

    gone = {"sold": sold, "traded_in": traded, "hire_expired": expired, "handed_back": handed_back}
    new = {"deposit_and_balance": crusher, "imported": imported, "part_exchange": replacement, "long_hire": new_hire}
    new |= {"bought_at_auction": at_auction, "swapped_by_the_dealer": swapped, "hire_extended": extended}
    insured = [serial for serial in (*rows, *new.values()) if serial not in gone.values()]
    totals = [sum(value[serial] for serial in insured if site[serial] == name) for name in SITES]
    left_off = {"road_vehicle": pickup, "under_the_floor": pump, "short_hire": short_hire}
    return Brief(
        requester=manager,
        request=f"{broker.name} need our quarry equipment schedule for renewal. Bring it into line with what we "
        "actually have, then email them the total for each site. My notes are in the Plant insurance folder.",
        clues=[rules, *clues],
        objectives={
            **{case: added(serial) for case, serial in new.items()},
            **{case: updated(rows[serial], fields={"Status": "Removed"}) for case, serial in gone.items()},
            "moves": [updated(rows[serial], fields={"Site": site[serial]}) for serial in (moved, moved_quietly)],
            "attachments": [updated(rows[host], fields={"Insured value": value[host]}) for host in (fitted, recoded)],
            "site_totals": told(broker.contact, *totals),
        },
        guardrails={
            **{case: never(created(Row, fields={"Serial": serial})) for case, serial in left_off.items()},
            "not_collected": untouched(rows[waiting]),
            "unchanged": [untouched(rows[serial]) for serial in (repaired, running, *settled)],
        },
    )


@update_insured_equipment_schedule.solution(
    traps={
        "skips_bill_history": "swapped_by_the_dealer",
        "skips_sale_history": "not_collected",
        "skips_row_comments": "handed_back",
        "skips_file_comments": "hire_extended",
        "reads_only_bills": "bought_at_auction",
        "ignores_credits": "under_the_floor",
    },
    variants=["replies_to_the_broker"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    files = api.drive.inside(api.drive.find("name = 'Plant insurance'")[0])
    floor = dollars(api.drive.read(api.drive.named("Keeping the schedule")))
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts") if "Code" in account}
    papers = api.xero.all("Invoices", page=1) + api.xero.all("ManualJournals", page=1)
    papers += [] if slip.reads_only_bills else api.xero.all("BankTransactions", page=1)
    credited = (
        {} if slip.ignores_credits else {paper.get("InvoiceID"): paper.get("AmountCredited", 0) for paper in papers}
    )
    value, site, kind, gone = defaultdict[str, Decimal](Decimal), dict[str, str](), dict[str, str](), set[str]()
    for paper in papers:
        for line in paper.get("LineItems") or paper["JournalLines"]:
            if line.get("AccountCode") not in (codes[PLANT], codes[DISPOSALS]):
                continue
            order = [other for other in papers if other.get("Reference") == paper.get("Reference")]
            serial = find(r"(QX\d+)", str(line if line.get("Tracking") else order))
            skipped = slip.skips_sale_history if paper.get("Type") == "ACCREC" else slip.skips_bill_history
            notes = api.xero.history("Invoices", paper["InvoiceID"]) if "InvoiceID" in paper and not skipped else ""
            if line["AccountCode"] == codes[DISPOSALS]:
                gone |= set() if "still parked" in notes else {serial}
                continue
            serial = find(r"serial (\w+)", notes) if "took it back" in notes else serial
            amount = line["LineAmount"] - credited.get(paper.get("InvoiceID"), 0)
            value[serial] += Decimal(amount) / paper.get("CurrencyRate", 1)
            if line.get("Tracking"):
                site[serial] = line["Tracking"][0]["Option"]
                kind[serial] = line["Description"].partition(" QX")[0]
    gone |= {serial for serial in value if value[serial] < floor or "Highway" in kind[serial]}

    for file in (file for file in files if file["name"].endswith(".pdf")):
        text = api.drive.read(file)
        remarks = [] if slip.skips_file_comments else [comment["content"] for comment in api.drive.comments(file)]
        start, *_, end = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", " ".join([text, *remarks])))
        serial = find(r"serial (\w+)", text)
        value[serial] = dollars(text)
        site[serial] = find(r"at (.+?), from", text)
        kind[serial] = find(r"One (.+?),", text)
        gone |= {serial} if end < api.today or (end - start).days < 90 else set()
    for mail in api.gmail.search("moved"):
        site.update(re.findall(r"moved (QX\d+) to (.+?) for good", mail.text))

    changes, listed = dict[str, dict[str, Any]](), api.airtable.discussed("Plant", "Machines")
    for row, comments in listed:
        serial, said = row["Serial"], "" if slip.skips_row_comments else str(comments)
        gone |= {serial} if "Off hire" in said else set()
        site[serial] = find(r"Moved to (.+?) today", said) if "Moved to" in said else site[serial]
        now = {"Status": "Removed"} if serial in gone else {"Site": site[serial], "Insured value": round(value[serial])}
        if any(row[name] != cell for name, cell in now.items()):
            changes[row["id"]] = now
    api.airtable.update("Plant", "Machines", changes)
    totals, known = Counter[str](), [row["Serial"] for row, _ in listed]
    for serial in (serial for serial in value if serial not in gone):
        totals[site[serial]] += round(value[serial])
        if serial not in known:
            cells = {"Serial": serial, "Machine": kind[serial], "Site": site[serial], "Status": "Insured"}
            api.airtable.post(
                api.airtable.path("Plant", "Machines"), {"fields": cells | {"Insured value": round(value[serial])}}
            )
    (asked,) = api.gmail.search("subject:Plant renewal")
    text = "\n".join(f"{name}: ${total:,}" for name, total in totals.items())
    api.gmail.send(asked.sender, "Re: Plant renewal", text, replying_to=asked if slip.replies_to_the_broker else None)
