"""Six weeks of canning runs need cans, ends, trays and labels. Neither the board nor the stock count is as it looks."""

import json
import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import ceil
from statistics import mode
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, one_of, scenario
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.monday.seed import Monday
from simulators.quickbooks.parts import Address
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

NOTE = """
Buy for the runs on monday's Canning board in the next six weeks that the Head Brewer has confirmed. Sales use the board
too, but cannot commit the line. Allow for all the beer that a run will really can: the volume first booked is not
always corrected when the Head Brewer changes it.

Each can takes an end and its brand's label, and 24 cans take a tray. Add {scrap}% to all of them for scrap. Round
nothing but the order, which goes up to the supplier's multiple.

Against that, set the stock that is fit to use (the count is only of what is on the racks, and labels must be of today's
artwork) and whatever is still to reach us on open orders before the day of the run that needs it. An order stays open
in QuickBooks until it is billed. What we buy for our contract packer is planned apart, and never comes here.

Order the rest from the main supplier. If its lead time would miss a run, order just that shortfall from the backup, and
count any surplus towards later runs. Raise a separate QuickBooks purchase order for each item and supplier, at the
item's cost there, due on the day that the lead time brings it. Leave them unsent.
"""
BRANDS = ["Amber Ale", "Bock", "Dunkel", "Gose", "Helles", "Kolsch", "Pilsner", "Porter", "Saison", "Stout", "Witbier"]
SOAKED = "The roof leaked over this bay. The adhesive has gone on every roll of this lot, and none of it will stick."
REMARKS = ["Moved to the top rack.", "Outer wrap was torn. I have checked inside, and all is well."]
CUT = "The dry hop soaked up more than I planned. We will can only {} hl on this run."
EARLY, LATE = [8, 9, 10, 11, 15, 16, 17, 18], [22, 23, 24, 25, 29, 30, 31, 32, 36, 37, 38, 39]
ITEM_LINE = "ItemBasedExpenseLineDetail"


@scenario(size="batch", work="calculate", twists=["units", "coupled", "stale"], today=lambda day: not day.weekday())
def raise_brewery_packaging_orders(
    company: Company, airtable: Airtable, books: QuickBooks, monday: Monday, gmail: Gmail
) -> Brief:
    random, lots, scrap = company.random, company.numbers("L"), company.random.randint(2, 4)
    brewer, buyer, storeman = map(company.hire, ("Head Brewer", "Packaging Manager", "Storekeeper"))
    canner, backup, printer, boxes, packer = map(company.business, ("Can", "Supply", "Labels", "Cartons", "Canning"))
    brands = company.shuffled(BRANDS)
    topped_up, cut, raised, unconfirmed, soaked, redrawn, delayed, diverted, received, covered, held = brands
    sizes = {brand: (355, 473)[place % 2] for place, brand in enumerate(company.shuffled(BRANDS))}
    notes = airtable.table("Packaging", "Notes", {"Title": "text", "Text": "long text"})
    clues: list[Record] = [*airtable.rows(notes, ("Buying note", NOTE.format(scrap=scrap).strip()), on=300)]
    columns: dict[str, Any] = {"Item": "text", "Supplier": "text", "Lead days": "integer", "Multiple": "integer"}
    columns |= {"Artwork": "text", "Backup": "text", "Backup lead days": "integer", "Backup multiple": "integer"}
    materials = airtable.table("Packaging", "Materials", columns)
    columns = {"Lot": "text", "Item": "text", "Units": "integer", "Artwork": "text", "Order": "text"}
    stock = airtable.table("Packaging", "Stock", columns | {"QA": ["Passed", "Rejected"]})
    terms = {"Can 355 ml": (canner, 21, 8169), "Can 473 ml": (canner, 21, 6224), "Can end": (canner, 7, 6000)}
    terms |= {"Tray": (boxes, 7, 250)} | {f"{brand} label": (printer, 7, 1000) for brand in BRANDS}
    artwork = {f"{brand} label": f"Rev {random.choice('CDEF')}" for brand in BRANDS}
    items = {name: books.item(name, cost=Decimal(random.randint(4, 19)) / 100) for name in terms}
    for name, (firm, lead, multiple) in terms.items():
        second = (books.vendor(backup).name, 3, 2000) if lead == 21 else ()
        airtable.rows(materials, (name, books.vendor(firm).name, lead, multiple, artwork.get(name), *second), on=280)

    columns = {"Date": "date", "Can ml": "numbers", "Hectolitres": "numbers", "Status": ["Tentative", "Confirmed"]}
    board = monday.board("Canning", columns, owner=brewer)
    monday.subitem_board(board, {"Hectolitres": "numbers"})
    needs = defaultdict[str, list[tuple[int, Fraction]]](list)
    plans = [(brand, random.choice(days)) for brand in BRANDS for days in (EARLY, LATE)]
    for brand, day in sorted([*plans, (random.choice(BRANDS), 50)], key=lambda plan: plan[1]):
        volume, change = random.randint(45, 80), random.randint(12, 18)
        cells: dict[str, Any] = {"date": company.ago(-day), "can_ml": sizes[brand], "hectolitres": volume}
        run = monday.item(board, brand, by=buyer, on=random.randint(20, 40), status="Tentative", **cells)
        if brand == held and day in LATE:
            continue
        by = company.colleague("Head of Sales") if brand == unconfirmed and day in LATE else brewer
        monday.change(run, by=by, status="Confirmed", on=random.randint(3, 9))
        if brand == topped_up and day in LATE:
            monday.subitem(run, "More for the stadium bars, on top of the booking", by=by, on=12, hectolitres=change)
            volume += change
        elif brand == cut and day in EARLY:
            question = monday.update(run, buyer, "Is the beer on track?", on=2)
            clues.append(monday.update(question, brewer, CUT.format(volume := volume - change), on=1))
        elif brand == raised and day in EARLY:
            news = f"A good yield: the {brand} run on {cells['date']} will be {(volume := volume + change)} hl."
            clues.append(gmail.mail(brewer, "Bigger run", news, on=2))
        elif brand in (soaked, covered) and day in EARLY:
            monday.subitem(run, "Change the filler over", by=buyer, on=12)
        if by == brewer and day in EARLY + LATE:
            cans = Fraction(volume * 1000 * (100 + scrap), sizes[brand])
            for name in (f"Can {sizes[brand]} ml", "Can end", f"{brand} label", "Tray"):
                needs[name].append((day, cans / 24 if name == "Tray" else cans))

    def order(brand: str, units: int, place: str = company.name, due: int = 4) -> PurchaseOrder:
        item = items[f"{brand} label"]
        line = books.line(item, item.purchase_cost, quantity=units)
        return books.purchase_order(printer, line, on=6, due=company.ago(-due), ship_addr=Address(line1=place))

    supply = {name: random.randrange(2000, 6001, 500) for name in terms} | {"Can 355 ml": 130_000}
    order(diverted, 5000, packer.name)
    slipped, arrived = order(delayed, 4000), order(received, supply[f"{received} label"], due=1)
    rows = {}
    for name in company.shuffled(terms):
        number = arrived.number if name == f"{received} label" else next(lots).removeprefix("L")
        rows[name] = airtable.rows(stock, (next(lots), name, supply[name], artwork.get(name), number, "Passed"), on=1)
    for brand, revision, verdict in ((redrawn, "Rev B", "Passed"), (held, artwork[f"{held} label"], "Rejected")):
        airtable.rows(stock, (next(lots), f"{brand} label", 3500, revision, next(lots)[1:], verdict), on=1)
    clues.append(airtable.comment(rows[f"{soaked} label"][0], storeman, SOAKED))
    for name, remark in zip(("Tray", f"{cut} label"), REMARKS, strict=True):
        airtable.comment(rows[name][0], storeman, remark)
    order(covered, 46_000)
    supply |= {f"{soaked} label": 0, f"{covered} label": supply[f"{covered} label"] + 46_000}
    news = f"The foil for your order {slipped.number} is held up. It will now reach you on {company.ago(-45)}."
    clues.append(gmail.mail(printer.contact, "Your labels", news, on=3))
    terms["Can end"] = canner, 7, (pallet := random.choice([25_000, 35_000, 55_000]))
    gmail.mail(canner.contact, "Ends", f"From now on, can ends come only in multiples of {pallet:,}.", on=11)

    cases = {topped_up: "volume_added", cut: "volume_cut", unconfirmed: "confirmed_by_sales", soaked: "soaked_labels"}
    cases |= {redrawn: "old_artwork", delayed: "late_order", diverted: "packers_order", received: "order_already_in"}
    objectives = defaultdict[str, list[Assertion]](list)
    for name, (firm, lead, multiple) in terms.items():
        for seller, days, step, until in ((backup, 3, 2000, lead), (firm, lead, multiple, 42)):
            short = sum(need for day, need in needs[name] if day <= until) - supply[name]
            if short > 0:
                supply[name] += (units := ceil(Fraction(short, step)) * step)
                bought = {"quantities": {items[name]: units}, "total": units * (items[name].purchase_cost or 0)}
                placed = {"vendor_id": books.vendor(seller), "due_date": company.ago(-days)}
                made = created(PurchaseOrder, **bought, **placed, email_status=one_of("NotSet", "NeedToSend"))
                objectives[cases.get(name.removesuffix(" label"), "other_orders")].append(made)
    return Brief(
        requester=buyer,
        request="Morning! Could you raise this week's orders for cans, ends, labels and trays, so that the next six "
        "weeks of canning are covered? My buying note is in the Packaging base in Airtable.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"nothing_sent": never(created(PurchaseOrder, email_status="EmailSent"))},
    )


def firm_runs(api: Api, mails: str, slip: Slips) -> list[tuple[date, str, int, int]]:
    """The day, brand, can size and hectolitres of each run to buy for, earliest first."""

    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": f"{{ {query} }}"})["data"]

    id = next(board["id"] for board in ask("boards { id name }")["boards"] if board["name"] == "Canning")
    brewer = next(user["id"] for user in ask("users { id title }")["users"] if user["title"] == "Head Brewer")
    cells = "column_values { id text }"
    page = f"items_page(limit: 100) {{ items {{ id name {cells} subitems {{ {cells} }} }} }}"
    log = 'activity_logs(column_ids: ["status"], limit: 100) { user_id data }'
    (board,), runs = ask(f"boards(ids: [{id}]) {{ {page} {log} }}")["boards"], []
    his = [str(json.loads(entry["data"])["pulse_id"]) for entry in board["activity_logs"] if entry["user_id"] == brewer]
    talk = ask(f"boards(ids: [{id}]) {{ updates {{ item_id replies {{ id text_body }} }} }}")["boards"][0]["updates"]
    for run in board["items_page"]["items"]:
        values = {cell["id"]: cell["text"] for cell in run["column_values"]}
        said = "" if slip.skips_replies else str([update for update in talk if update["item_id"] == run["id"]])
        changes = re.findall(r"only (\d+) hl", said) + re.findall(
            rf"{run['name']} run on {values['date']} will be (\d+)", mails
        )
        volume, day = int(changes[0] if changes else values["hectolitres"]), date.fromisoformat(values["date"])
        for part in [] if slip.skips_subitems else run["subitems"]:
            volume += sum(int(cell["text"] or 0) for cell in part["column_values"] if cell["id"] == "hectolitres")
        is_firm = values["status"] == "Confirmed" and (run["id"] in his or slip.trusts_the_status)
        if is_firm and day <= api.today + timedelta(weeks=6):
            runs.append((day, run["name"], int(values["can_ml"]), volume))
    return sorted(runs)


@raise_brewery_packaging_orders.solution(
    traps={
        "skips_subitems": "volume_added",
        "skips_replies": "volume_cut",
        "trusts_the_status": "confirmed_by_sales",
        "skips_comments": "soaked_labels",
        "ignores_ship_to": "packers_order",
        "counts_it_twice": "order_already_in",
    },
    variants=["adds_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, mails = api.quickbooks, " ".join(mail.text for mail in api.gmail.search("yield OR foil OR multiples"))
    scrap = int(find(r"Add (\d+)%", api.airtable.rows("Packaging", "Notes")[0]["Text"]))
    runs, stock = firm_runs(api, mails, slip), api.airtable.discussed("Packaging", "Stock")
    items, orders = {item["Name"]: item for item in books.query("Item")}, books.query("PurchaseOrder")
    vendors = {vendor["DisplayName"]: vendor["Id"] for vendor in books.query("Vendor")}
    us = mode(order["ShipAddr"]["Line1"] for order in orders if ITEM_LINE in str(order["Line"]))
    arrived = [] if slip.counts_it_twice else [lot["Order"] for lot, _ in stock]
    for material in api.airtable.rows("Packaging", "Materials"):
        name, item, supply = material["Item"], items[material["Item"]], 0
        for lot, comments in stock:
            is_fit = lot["QA"] == "Passed" and (slip.skips_comments or "none of it" not in str(comments))
            supply += lot["Units"] * (lot["Item"] == name and is_fit and lot.get("Artwork") == material.get("Artwork"))
        for order in (order for order in orders if name in str(order["Line"]) and order["DocNumber"] not in arrived):
            due = re.findall(rf"order {order['DocNumber']} .+? on ([\d-]+)", mails) or [order["DueDate"]]
            if due[0] < str(runs[0][0]) and (order["ShipAddr"]["Line1"] == us or slip.ignores_ship_to):
                supply += int(order["Line"][0][ITEM_LINE]["Qty"])
        needs = [
            (day, Fraction(volume * 1000 * (100 + scrap), size * (24 if name == "Tray" else 1)))
            for day, brand, size, volume in runs
            if name in (f"Can {size} ml", "Can end", f"{brand} label", "Tray")
        ]
        if name == "Can end":
            material["Multiple"] = int(find(r"multiples of ([\d,]+)", mails).replace(",", ""))
        arrival = api.today + timedelta(days=material["Lead days"])
        for until, columns in (
            (arrival, ("Backup", "Backup lead days", "Backup multiple")),
            (date.max, ("Supplier", "Lead days", "Multiple")),
        ):
            if (short := sum(need for day, need in needs if day <= until) - supply) <= 0:
                continue
            seller, lead, multiple = (material[column] for column in columns)
            supply += (units := ceil(Fraction(short, multiple)) * multiple)
            detail = {"ItemRef": {"value": item["Id"]}, "Qty": units, "UnitPrice": item["PurchaseCost"]}
            line = {"Amount": units * item["PurchaseCost"], "DetailType": ITEM_LINE, ITEM_LINE: detail}
            body = {"VendorRef": {"value": vendors[seller]}, "DueDate": api.today + timedelta(days=lead)}
            books.save("PurchaseOrder", body | {"Line": [line]} | ({"Memo": "Canning"} if slip.adds_a_memo else {}))
