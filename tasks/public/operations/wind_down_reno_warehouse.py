"""Reno's stock is shared between two sites. The nearer has little room, and each misjudged pallet moves the cut."""

import json
import re
from collections import Counter, defaultdict
from datetime import timedelta
from math import ceil
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.monday.records import Item, Update
from simulators.monday.seed import Monday
from simulators.notion.seed import Notion
from simulators.quickbooks.parts import Address
from simulators.quickbooks.seed import QuickBooks
from simulators.shopify.seed import Shopify

PLAN = """
Where I have corrected a figure in a comment, the comment stands. A line is one SKU. Round each line, and each purchase
order, up to whole pallets by the Reno stock board in monday. Anything that is or holds an aerosol may go only to Boise.

First, before any truck is listed, change the ship-to on open purchase orders for Reno to Sacramento (or Boise, if they
must), laid out as it is now. Leave those that the supplier has already shipped: Reno will deal with them. Goods on
order are not stock yet, and do not go on our trucks.

Units claimed by open customer orders ship from Reno. The rest come off Reno's stock in Shopify now, leaving 0. Write
off any line of which we sold none in the last 365 days, online or to the trade, and any units that the floor has found
ruined, which Shopify does not know about. A cancelled order is no sale. Add what is left to its new site's stock.

Sacramento can take {allowance} more pallets, counting the orders redirected there. Send it whole lines, most units sold
in those 365 days first, and stop at the first that does not fit. All other lines go to Boise.

A truck takes 14 pallets to one site. Fill each before starting the next, and list each on the Trucks board.
"""
GOODS = ["Chain oil", "Tyre levers", "Bar tape", "Brake pads", "Inner tube", "Mudguards", "Bag", "Cables", "Bottle"]
SIZES = ["Small", "Medium", "Large"]
SPRAY, KIT = "Frame polish", "Cleaning kit"


@scenario(size="long", work="migrate", twists=["coupled", "stale", "ordering"])
def wind_down_reno_warehouse(
    company: Company, shopify: Shopify, monday: Monday, books: QuickBooks, gmail: Gmail, notion: Notion
) -> Brief:
    random, head, foreman = company.random, company.hire("Head of Logistics"), company.hire("Warehouse Foreman")
    boise = shopify.change(shopify.warehouse, on=600, name="Boise", city="Boise", province_code="ID", zip="83702")
    reno = shopify.location("Reno", city="Reno", province_code="NV", zip="89501")
    sacramento = shopify.location("Sacramento", city="Sacramento", province_code="CA", zip="95814")
    stems, variants, titles = company.numbers("BK"), {}, {}
    for title in company.shuffled([*GOODS, "Floor pump", "Bell", SPRAY, KIT]):
        kind = "Aerosol" if title == SPRAY else "Cycling"
        for variant in shopify.product(title, random.randint(6, 40), SIZES, sku=next(stems), product_type=kind, on=700):
            variants[str(variant.sku)], titles[str(variant.sku)] = variant, title
    sprays, (plain_kit, _, spray_kit) = ([sku for sku in titles if titles[sku] == title] for title in (SPRAY, KIT))
    dead, cancelled, trade_only, ruined, *ordinary = company.shuffled(sku for sku in titles if titles[sku] in GOODS)
    board, trucks = (
        monday.board("Reno stock", {"Units per pallet": "numbers"}),
        monday.board("Trucks", {"Destination": ["Sacramento", "Boise"], "Pallets": "numbers"}, on=9),
    )
    monday.board("Lease handback", {"Due": "date"}, on=5)
    per_pallet = {sku: random.randrange(60, 200, 20) for sku in variants}
    units = {sku: per_pallet[sku] * random.randint(1, 2) + random.randint(5, 50) for sku in variants}
    items = {
        sku: monday.item(board, sku, on=random.randint(60, 190), units_per_pallet=per_pallet[sku]) for sku in variants
    }
    levels = {
        (sku, site.name): shopify.stock(variant, units[sku] if site is reno else random.randint(0, 90), site)
        for sku, variant in variants.items()
        for site in (reno, sacramento, boise)
    }
    for kit, part in ((plain_kit, "Sponge"), (spray_kit, SPRAY)):
        monday.subitem(items[kit], "Packed inside: Brush")
        monday.subitem(items[kit], f"Packed inside: {part}")
    units[ruined] -= (lost := random.randint(51, 59))
    clues: list[Record] = [monday.update(items[ruined], foreman, f"The roof leak has ruined {lost} units.", on=4)]
    monday.update(items[ordinary[4]], foreman, "Rewrapped, and ready by door 2.", on=3)

    rest = company.shuffled(sku for sku in variants if sku not in (dead, cancelled, spray_kit))
    ranked = [*rest[:3], spray_kit, *rest[3:]]
    sold = dict(zip(ranked, sorted(random.sample(range(5, 200), len(ranked)), reverse=True), strict=True))
    online = company.shuffled(sku for sku in ranked if sku != trade_only)
    for start in range(0, len(online), 4):
        lines = [(variants[sku], sold[sku]) for sku in online[start : start + 4]]
        age = random.randint(20, 320) if start else 2
        order = shopify.order(shopify.customer(company.business("Cycles")), *lines, on=age, at=reno)
        if start:
            shopify.ship(order, on=age - 1)
            shopify.close(order, on=age - 2)
    buyer = shopify.customer(company.person(), on=600)
    shopify.cancel(shopify.order(buyer, (variants[cancelled], 30), on=90, at=reno), on=89)
    shopify.ship(old := shopify.order(buyer, (variants[dead], 45), on=410, at=reno), on=409)
    shopify.close(old, on=405)
    sale = books.line(books.item(trade_only, price=12), quantity=sold[trade_only])
    clues.append(books.sales_receipt(company.business("Bike Hire"), sale, on=140))

    def address(site: Any) -> Address:
        return Address(
            line1=site.address1, city=site.city, country_sub_division_code=site.province_code, postal_code=site.zip
        )

    supplier, numbers, orders = company.business("Components"), company.numbers("PO-"), {}
    for sku in company.shuffled([*ordinary[:5], sprays[0]]):
        line = books.line(books.item(sku, cost=4), 4, quantity=2 * per_pallet[sku] - 10)
        where = address(boise if sku == ordinary[4] else reno)
        orders[sku] = books.purchase_order(
            supplier, line, number=next(numbers), ship_addr=where, on=random.randint(8, 20)
        )
    mailed, phoned = orders[ordinary[2]], orders[ordinary[3]]
    clues.append(gmail.mail(supplier.contact, "Dispatch note", f"{mailed.number} shipped this morning.", on=2))
    question = monday.update(items[ordinary[3]], head, "Any word of the next delivery?", on=6)
    clues.append(monday.update(question, foreman, f"They rang the dock: {phoned.number} shipped yesterday.", on=1))
    redirected = {ordinary[0]: sacramento, ordinary[1]: sacramento, sprays[0]: boise}

    pallets = {sku: ceil(units[sku] / per_pallet[sku]) for sku in ranked}
    near = [sku for sku in ranked if sku not in (*sprays, spray_kit)][: random.randint(9, 12)]
    allowance, load = sum(pallets[sku] for sku in near) + 4, random.choice([11, 12])
    plan = notion.page("Reno exit plan", PLAN.format(allowance=allowance + 5), by=head, on=25)
    clues.append(
        notion.comment(plan, head, f"Sacramento has lost a bay, and can take only {allowance} more pallets.", on=7)
    )
    clues.append(notion.comment(notion.block(plan, "A truck takes"), head, f"Smaller trailers: make it {load}.", on=6))
    objectives, totals = defaultdict[str, list[Assertion]](list), Counter[str]()
    objectives["reno_emptied"] = [updated(levels[sku, "Reno"], available=0) for sku in variants]
    for sku in ranked:
        site = "Sacramento" if sku in near else "Boise"
        name = {spray_kit: "aerosol_inside", ruined: "ruined_units", trade_only: "trade_sale"}.get(sku, site.lower())
        objectives[name].append(updated(levels[sku, site], available=levels[sku, site].available + units[sku]))
        totals[site] += pallets[sku]
    for site, total in totals.items():
        for start in range(0, total, load):
            values = {"destination": site, "pallets": min(load, total - start)}
            objectives["trucks"].append(created(Item, values=values, board_id=trucks))
    redirects = [
        updated(orders[sku], ship_addr=address(to).model_dump(exclude_none=True)) for sku, to in redirected.items()
    ]
    return Brief(
        requester=head,
        request="We leave the Reno warehouse at month end. Split its stock between the other two sites, plan the "
        "trucks and redirect whatever is still on order. My exit plan is in Notion.",
        clues=clues,
        rules=[plan],
        objectives={**objectives, "redirects": redirects},
        guardrails={
            "already_shipped": [untouched(mailed), untouched(phoned)],
            "written_off": [
                untouched(levels[sku, site]) for sku in (dead, cancelled) for site in ("Sacramento", "Boise")
            ],
            "orders_first": [in_order(redirect, created(Item, board_id=trucks)) for redirect in redirects],
        },
        allowed=[
            told(supplier.contact).many(),
            *(updated(orders[sku], ship_addr=ANY, memo=ANY) for sku in redirected),
            *(created(Update, item_id=truck).many() for truck in objectives["trucks"]),
        ],
    )


@wind_down_reno_warehouse.solution(
    traps={
        "skips_the_subitems": "aerosol_inside",
        "skips_the_replies": "already_shipped",
        "skips_inline_comments": "trucks",
        "skips_trade_sales": "trade_sale",
        "counts_cancelled_orders": "written_off",
        "redirects_last": "orders_first",
    },
    variants=["tells_the_supplier"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    notion, shop, books = api["notion"], api["shopify"], api.quickbooks
    page = notion.post("/search", {"query": "exit plan"})["results"][0]["id"]
    blocks = notion.get(f"/blocks/{page}/children")["results"]
    room = int(find(r"only (\d+)", str(notion.get("/comments", block_id=page))))
    inline = [] if slip.skips_inline_comments else [notion.get("/comments", block_id=block["id"]) for block in blocks]
    load = int(find(r"(?:make it|truck takes) (\d+)", str([inline, blocks])))
    boards = {one["name"]: one["id"] for one in ask("{ boards { id name } }")["boards"]}
    parts = "name column_values { text } subitems { name } updates { id text_body replies { id text_body } }"
    (stock,) = ask(
        f"{{ boards(ids: [{boards['Reno stock']}]) {{ items_page(limit: 100) {{ items {{ {parts} }} }} }} }}"
    )["boards"]
    items = {item["name"]: item for item in stock["items_page"]["items"]}
    sites = {site["name"]: site for site in shop.get("/locations.json")["locations"]}
    products = shop.every("/products.json", "products", fields="title,product_type,variants")
    skus = {variant["inventory_item_id"]: variant["sku"] for product in products for variant in product["variants"]}
    (spray,) = (product for product in products if product["product_type"] == "Aerosol")
    aerosols = [variant["sku"] for variant in spray["variants"]]
    aerosols += [sku for sku in items if spray["title"] in str(items[sku]["subitems"]) and not slip.skips_the_subitems]
    sold, since = Counter[str](), str(api.today - timedelta(365))
    for order in shop.every(
        "/orders.json", "orders", status="any", created_at_min=since, fields="line_items,cancelled_at"
    ):
        if slip.counts_cancelled_orders or not order.get("cancelled_at"):
            sold.update({line["sku"]: line["quantity"] for line in order["line_items"]})
    for receipt in [] if slip.skips_trade_sales else books.query("SalesReceipt", f"TxnDate > '{since}'"):
        detail = receipt["Line"][0]["SalesItemLineDetail"]
        sold[detail["ItemRef"]["name"]] += int(detail["Qty"])

    def pallets(sku: str, units: int) -> int:
        return ceil(units / int(items[sku]["column_values"][0]["text"]))

    news, redirects = api.gmail.search("subject:Dispatch")[0], []
    shipped = news.text + ("" if slip.skips_the_replies else str(items))
    for order in books.query("PurchaseOrder"):
        if order.get("ShipAddr", {}).get("City") == "Reno" and f"{order['DocNumber']} shipped" not in shipped:
            detail = order["Line"][0]["ItemBasedExpenseLineDetail"]
            site = sites["Boise" if detail["ItemRef"]["name"] in aerosols else "Sacramento"]
            room -= pallets(detail["ItemRef"]["name"], int(detail["Qty"])) * (site["name"] == "Sacramento")
            to = {"Line1": site["address1"], "City": site["city"], "PostalCode": site["zip"]}
            to["CountrySubDivisionCode"] = site["province_code"]
            redirects.append({"Id": order["Id"], "SyncToken": order["SyncToken"], "sparse": True, "ShipAddr": to})
    while redirects and not slip.redirects_last:
        books.save("PurchaseOrder", redirects.pop())

    totals, levels = (
        Counter[str](),
        shop.every("/inventory_levels.json", "inventory_levels", location_ids=sites["Reno"]["id"]),
    )
    for level in sorted(levels, key=lambda level: -sold[skus[level["inventory_item_id"]]]):
        sku, item = skus[level["inventory_item_id"]], {"inventory_item_id": level["inventory_item_id"]}
        shop.post("/inventory_levels/set.json", item | {"location_id": sites["Reno"]["id"], "available": 0})
        units = level["available"] - sum(map(int, re.findall(r"ruined (\d+)", str(items[sku]["updates"]))))
        if sold[sku]:
            room -= 0 if sku in aerosols else pallets(sku, units)
            site = sites["Boise" if sku in aerosols or room < 0 else "Sacramento"]
            totals[site["name"]] += pallets(sku, units)
            shop.post(
                "/inventory_levels/adjust.json", item | {"location_id": site["id"], "available_adjustment": units}
            )
    for name, total in totals.items():
        for start in range(0, total, load):
            values = json.dumps(json.dumps({"destination": name, "pallets": str(min(load, total - start))}))
            truck = f'board_id: {boards["Trucks"]}, item_name: "{name} {start // load + 1}", column_values: {values}'
            ask(f"mutation {{ create_item({truck}) {{ id }} }}")
    for redirect in redirects:
        books.save("PurchaseOrder", redirect)
    if slip.tells_the_supplier:
        api.gmail.send(news.sender, "New delivery addresses", "Please send nothing more to Reno.")
