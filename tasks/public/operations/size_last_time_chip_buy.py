"""A robot maker has one last chance to buy its motor controller chip, and must count every one that it will need."""

import re
from datetime import date, datetime, timedelta
from math import ceil
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, untouched
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account, Asset
from simulators.salesforce.seed import Salesforce

METHOD = """
{owner} owns this method. Here and in our Notion tables, what is typed can lag behind what has since been decided.
## Build demand
Every chip, at any depth of the bill of materials, in the machines planned before the first month of the redesign.
## Spares demand
Count each installed machine that uses the chip and whose site, or its parent company, has a service contract running.
Cover it to the end of the last such contract that is signed.
Allow {rate} chips a machine for each year or part of a year from today.
## Usable supply
Chips in stock, loose or on finished boards, except lots that Quality is holding. Add what is really still on order.
## The buy
Order the shortfall, rounded up to whole reels, on one new purchase order in QuickBooks. Use the distributor and the
price in the notice. Leave older orders as they are, and do not send the new one: Purchasing will.
Add a row to Buy decisions with the part number in its name. All its figures but Reels are in chips.
"""
NOTICE = """
End-of-life notice: the {chip} motor controller is discontinued. We can take one last order this month, at ${price} a
chip, in reels of {reel}. Stock marked {old} is the same part under its former number.
"""
CANCELLED = "I am sorry to say that the factory has no allocation for your order {}, so we have cancelled it."
NEW_RATE = "Field failures are up on last year, so make this {} chips from now on."
SLIPPED = "Certification has slipped. Agreed at today's review: the first month on the new controller is now {:%B %Y}."
SAME_CABINET = "The dry cabinet failed over a weekend.\nLot {} was on the shelf below, so the hold covers that one too."
BILL = [
    ("Rover 200", "Drive board", 2),
    ("Rover 200", "Lift module", 1),
    ("Rover 50", "Drive board", 2),
    ("Lift module", "Actuator board", 2),
    ("Charging dock", "Power board", 1),
    ("Power board", "Regulator", 3),
]
ITEM_LINE = "ItemBasedExpenseLineDetail"
CHIPS_IN = {"Rover 200": 6, "Rover 50": 2, "Charging dock": 0}


@scenario(size="deep", work="calculate", twists=["evidence", "stale"])
def size_last_time_chip_buy(
    company: Company, gmail: Gmail, airtable: Airtable, salesforce: Salesforce, books: QuickBooks, notion: Notion
) -> Brief:
    random, owner, quality = company.random, company.hire("Head of Engineering"), company.hire("Quality Engineer")
    chip, old = next(company.numbers("MC")), next(company.numbers("DRV"))
    lots, numbers = company.numbers("L"), company.numbers("PO-")
    distributor, reel, price = company.business("Components"), random.choice([250, 500]), company.amount(4, 9)
    rate, notice = random.randint(3, 5), NOTICE.format(chip=chip, old=old, price=price, reel=reel)
    method = notion.page("Sizing a last-time buy", METHOD.format(owner=owner.name, rate=rate - 1), by=owner, on=500)
    clues: list[Record] = [
        gmail.mail(distributor.contact, f"End of life: {chip}", notice, on=5),
        notion.comment(notion.block(method, "a machine for each"), owner, NEW_RATE.format(rate), on=60),
    ]
    figures: dict[str, Any] = dict.fromkeys(["Build demand", "Spares demand", "Usable supply", "Reels"], "number")
    decisions = notion.database("Buy decisions", figures)
    notion.entry(decisions, "LCD4410 display", dict(zip(figures, (900, 240, 310, 4), strict=True)), on=190)

    months = [(company.today.replace(day=15) + timedelta(days=30 * n)).replace(day=1) for n in range(1, 11)]
    roadmap, switch = notion.database("Roadmap", {"First month": "date"}), random.randint(6, 8)
    for project in company.shuffled(["Quieter wheels", "Motor controller redesign", "Outdoor dock", "New battery"]):
        first = months[switch - 2] if "redesign" in project else random.choice(months)
        row = notion.entry(roadmap, project, {"First month": first}, by=owner, on=random.randint(80, 150))
        if "redesign" in project:
            clues.append(notion.comment(row, owner, SLIPPED.format(months[switch]), on=9))
    bill = airtable.table(
        "Production", "Bill of materials", {"Assembly": "text", "Part": "text", "Quantity": "integer"}
    )
    airtable.rows(bill, *company.shuffled([*BILL, ("Drive board", chip, 1), ("Actuator board", chip, 2)]), on=400)
    plan = [(model, month, random.randint(65, 130)) for month in months for model in CHIPS_IN]
    airtable.rows(
        airtable.table("Production", "Build plan", {"Model": "text", "Month": "date", "Units": "integer"}), *plan
    )
    builds = sum(CHIPS_IN[model] * units for model, month, units in plan if month < months[switch])

    def site(model: str, parent: Account | None = None, status: str = "Installed") -> tuple[Account, int]:
        account, units = salesforce.account(company.business("Logistics"), parent=parent, on=800), random.randint(8, 40)
        salesforce.record(Asset, name=model, account=account, quantity=units, status=status, on=400)
        return account, units

    def cover(account: Account, years: int, status: str = "Activated") -> date:
        """A service contract with about half a year short of `years` to run. Gives the day after it ends."""
        starts = company.ago(random.randint(150, 220))
        made = salesforce.contract(account, starts, 12 * years, status=status, description="Service contract")
        return (made.end_date or starts) + timedelta(days=1)

    years_covered, group = 0, salesforce.account(company.business("Holdings"), on=900)
    cover(group, 3)
    for case in company.shuffled(["plain", "extended", "draft_extension", "subsidiary", "ended", "scrapped", "dock"]):
        model = "Charging dock" if case == "dock" else random.choice(["Rover 200", "Rover 50"])
        account, units = site(
            model, group if case == "subsidiary" else None, "Obsolete" if case == "scrapped" else "Installed"
        )
        years = 3 if case == "subsidiary" else random.randint(1, 3)
        if case != "subsidiary":
            follows = cover(account, years, "Terminated" if case == "ended" else "Activated")
        if case in ("extended", "draft_extension"):
            status = "Activated" if case == "extended" else "Draft"
            salesforce.contract(account, follows, 24, status=status, description="Service contract extension")
        years_covered += units * (years + 2 * (case == "extended")) * (case not in ("ended", "scrapped", "dock"))

    held, held_too, released, sound, renamed, boards, other = (next(lots) for _ in range(7))
    parts = dict.fromkeys([held, held_too, released, sound], chip) | {
        renamed: old,
        boards: "Actuator board",
        other: "Regulator",
    }
    stock = {lot: random.randint(60, 190) for lot in parts}
    table = airtable.table("Production", "Stock", {"Lot": "text", "Part": "text", "Quantity": "integer"})
    airtable.rows(table, *company.shuffled((lot, part, stock[lot]) for lot, part in parts.items()), on=20)
    holds = notion.database("Quality holds", {"Status": ["Held", "Released"]})
    notion.entry(holds, f"Lot {released}", {"Status": "Released"}, "Samples passed.", by=quality, on=70)
    clues.append(
        notion.entry(holds, f"Lot {held}", {"Status": "Held"}, SAME_CABINET.format(held_too), by=quality, on=30)
    )
    item, former = books.item(chip, cost=price - 1), books.item(old, cost=price - 1)
    regulator = books.item("Regulator", cost=2)

    def order(what: Any, units: int, age: int, status: str = "Open") -> PurchaseOrder:
        line = books.line(what, what.purchase_cost, quantity=units)
        return books.purchase_order(distributor, line, on=age, number=next(numbers), po_status=status)

    dead = order(item, 2 * reel, 50)
    older = [
        dead,
        order(item, reel, 35),
        order(former, reel, 110),
        order(item, reel, 160, "Closed"),
        order(regulator, 900, 8),
    ]
    clues.append(gmail.mail(company.person(distributor), "Your order", CANCELLED.format(dead.number), on=18))
    supply = stock[released] + stock[sound] + stock[renamed] + 2 * stock[boards] + 2 * reel
    spares = years_covered * rate
    reels = ceil((builds + spares - supply) / reel)
    recorded = dict(zip(figures, (builds, spares, supply, reels), strict=True))
    bought = {"quantities": {item: reels * reel}, "total": reels * reel * price}
    return Brief(
        requester=company.hire("Supply Chain Manager"),
        request=f"The {chip} motor controller chip is going end-of-life (the notice is in your mail). Work out our "
        "final buy by the method in Notion, raise the order and record the decision. We only get one go at this.",
        clues=clues,
        objectives={
            "order": created(PurchaseOrder, vendor_id=books.vendor(distributor), **bought),
            "decision": created(Page, title=mentions(chip), parent_id=decisions, properties=recorded),
        },
        guardrails={"older_orders": [untouched(one) for one in older]},
    )


def notion_id(api: Api, title: str) -> str:
    return str(api["notion"].post("/search", {"query": title})["results"][0]["id"])


def machine_years(api: Api, models: list[str], slip: Slips) -> int:
    contracts = api.salesforce.select("AccountId, EndDate FROM Contract WHERE Status = 'Activated'")
    total = 0
    for asset in api.salesforce.select(
        "Name, Quantity, AccountId, Account.ParentId FROM Asset WHERE Status = 'Installed'"
    ):
        holders = asset["AccountId"], None if slip.forgets_parents else asset["Account"]["ParentId"]
        ends = [date.fromisoformat(one["EndDate"]) for one in contracts if one["AccountId"] in holders]
        if ends and asset["Name"] in models:
            total += int(asset["Quantity"]) * ceil((max(ends) - api.today).days / 365)
    return total


@size_last_time_chip_buy.solution(
    traps={
        "keeps_the_printed_rate": "decision",
        "trusts_the_roadmap": "order",
        "reads_only_hold_titles": "decision",
        "forgets_parents": "decision",
        "counts_the_dead_order": "order",
    },
    variants=["writes_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, books, chip = api["notion"], api.quickbooks, find(r"The (\w+) motor", request)
    (notice,) = api.gmail.search(f"subject:{chip}")
    names, reel = (chip, find(r"marked (\w+)", notice.text)), int(find(r"reels of (\d+)", notice.text))
    blocks = notion.every(f"/blocks/{notion_id(api, 'Sizing a last-time buy')}/children", "results")
    rule = next(block for block in blocks if "a machine for each" in str(block))
    said = "" if slip.keeps_the_printed_rate else str(notion.get("/comments", block_id=rule["id"]))
    rate = int(find(r"(\d+) chips", said + str(rule)))
    redesign = notion.post("/search", {"query": "Motor controller redesign"})["results"][0]
    switch = redesign["properties"]["First month"]["date"]["start"]
    if not slip.trusts_the_roadmap:
        month = find(r"is now (\w+ \d+)", str(notion.get("/comments", block_id=redesign["id"])))
        switch = str(datetime.strptime(month, "%B %Y").replace(tzinfo=api.zone).date())
    bill, plan = api.airtable.rows("Production", "Bill of materials"), api.airtable.rows("Production", "Build plan")

    def chips_in(part: str) -> int:
        return (part in names) + sum(
            int(row["Quantity"]) * chips_in(row["Part"]) for row in bill if row["Assembly"] == part
        )

    builds = sum(row["Units"] * chips_in(row["Model"]) for row in plan if row["Month"] < switch)
    spares = rate * machine_years(api, [row["Model"] for row in plan if chips_in(row["Model"])], slip)
    held = ""
    for hold in notion.every(f"/data_sources/{notion_id(api, 'Quality holds')}/query", "results", {}):
        if hold["properties"]["Status"]["select"]["name"] == "Held":
            held += str(hold) + (
                "" if slip.reads_only_hold_titles else str(notion.get(f"/pages/{hold['id']}/markdown"))
            )
    stock = [row for row in api.airtable.rows("Production", "Stock") if row["Lot"] not in held]
    supply = sum(row["Quantity"] * chips_in(row["Part"]) for row in stock)
    cancelled = [] if slip.counts_the_dead_order else re.findall(r"PO-\d+", str(api.gmail.search("cancelled")))
    orders = [order for order in books.query("PurchaseOrder") if any(name in str(order["Line"]) for name in names)]
    for order in (order for order in orders if order["POStatus"] == "Open" and order["DocNumber"] not in cancelled):
        supply += int(order["Line"][0][ITEM_LINE]["Qty"])

    reels, price = ceil((builds + spares - supply) / reel), dollars(notice.text)
    (item,) = books.query("Item", f"Name = '{chip}'")
    detail = {"ItemRef": {"value": item["Id"]}, "Qty": reels * reel, "UnitPrice": price}
    line = {"DetailType": ITEM_LINE, ITEM_LINE: detail, "Amount": reels * reel * price}
    memo = {"PrivateNote": "Last-time buy"} if slip.writes_a_memo else {}
    books.save("PurchaseOrder", {"VendorRef": orders[0]["VendorRef"], "Line": [line]} | memo)
    figures = {"Build demand": builds, "Spares demand": spares, "Usable supply": supply, "Reels": reels}
    properties: dict[str, Any] = {name: {"number": figure} for name, figure in figures.items()}
    properties["Name"] = {"title": [{"text": {"content": f"{chip} last-time buy"}}]}
    notion.post("/pages", {"parent": {"data_source_id": notion_id(api, "Buy decisions")}, "properties": properties})
