"""Three bike shops took stock on New Year's Eve. Not all that they found is theirs, nor all the rest lost."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.shopify.records import Order
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack
from simulators.xero.parts import Line
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

PROCEDURE = """
The shops count after closing on 31 December, into the Stocktake base. They count all that is in the building, so leave
out what was not ours to sell: goods waiting for whoever ordered them, and customers' own property. The counters do not
always know which those are. A line's difference is what remains, less what Shopify had available there at that moment.
Shopify's figures are live, and sales and returns have moved them since. No delivery is booked until we have finished.

Part of a difference may be explained by goods that went to another shop, were sold or were sent back to a supplier
without anyone keying it into Shopify. The books already have those. The rest is shrinkage, or if positive a gain. Value
it at the unit price of our last actual purchase of the item up to the count, for whichever shop.

- A line whose shrinkage or gain is over ${limit} needs a second count by a different person, which then governs.
- Without one, set its Status to Recount, and neither book nor correct any of it. Set every other line to Accepted.
- Post one Xero journal for each shop's net shrinkage, dated 31 December, between Stock Shrinkage and Inventory.
- Tag both of its lines with the shop.
- Only after a shop's journal is posted, move its Shopify quantities by the whole of each accepted difference.
"""
LEFT = (
    "Dropped the bike off at {shop} after Christmas, with 2 x {part} bought elsewhere and still boxed, for us to fit."
)
BRINGING = "Will ride over to {shop} on the day, bringing 2 x {part} bought elsewhere, for us to fit."
SHOPS = ["Harbor", "Midtown", "Ridgeway"]
PARTS = ["Chain", "Cassette", "Road tire", "Gravel tire", "Saddle", "Floor pump", "Front light", "Rear light", "U-lock"]
PARTS += ["Helmet", "Pedal set", "Bar tape", "Brake rotor", "Pannier", "Fender set", "Multitool", "Stem", "Seatpost"]
Place = tuple[str, str]
"""A shop and a part."""


@scenario(
    size="long",
    work="reconcile",
    twists=["units", "ordering", "absence"],
    today=lambda day: day.month == 1 and 5 <= day.day <= 7,
)
def post_year_end_stock_count(
    company: Company,
    airtable: Airtable,
    shopify: Shopify,
    xero: Xero,
    slack: Slack,
    notion: Notion,
    calendar: GoogleCalendar,
) -> Brief:
    random, controller, skus = company.random, company.colleague("Controller"), company.numbers("BK")
    end, limit, age = date(company.today.year - 1, 12, 31), random.choice([250, 275, 300]), company.today.day
    procedure = notion.page("Year-end stocktake", PROCEDURE.format(limit=limit), by=controller, on=60)
    first, second, third = company.shuffled(SHOPS)
    shops, tags = (
        {name: shopify.location(name) for name in SHOPS},
        {name: xero.tracking("Shop", name) for name in SHOPS},
    )
    counters = {name: [company.hire(f"Mechanic, {name}") for _ in range(2)] for name in SHOPS}
    cost, supplier = {part: company.amount(30, 66) for part in PARTS}, company.business("Cycle Parts")
    variants = {part: shopify.product(part, 2 * int(cost[part]), sku=next(skus))[0] for part in PARTS}
    items = {part: xero.item(str(variants[part].sku), part, expense="Inventory") for part in PARTS}
    places, spare = [(shop, part) for shop in SHOPS for part in PARTS], iter(company.shuffled(PARTS))
    for shop, part in places:
        shopify.stock(variants[part], 20, shops[shop], on=90)
    lost = {place: random.choice([-3, -2, -2, -1, -1, -1, 0, 1]) for place in places}
    unkeyed, also_counted, cases = Counter[Place](), Counter[Place](), dict[Place, str]()

    def case(name: str, shop: str, counted: int = 0, moved: int = 0) -> Place:
        """`counted` units were on the shelf beyond today's Shopify figure, and `moved` were never keyed."""
        place = shop, next(spare)
        cases[place], also_counted[place], unkeyed[place], lost[place] = name, counted, moved, random.choice([-2, -1])
        return place

    def sell(place: Place, units: int, days: int, collected: int | None = None) -> Order:
        order = shopify.order(
            shopify.customer(company.person()), (variants[place[1]], units), at=shops[place[0]], on=days
        )
        if collected is not None:
            shopify.ship(order, on=collected, tracking_company=None, tracking_number=None)
            shopify.close(order, on=collected - 1)
        return order

    def bought(part: str, price: Decimal, units: int = 12) -> Line:
        return xero.line(items[part], price, part, quantity=units, selling=False)

    for shop in SHOPS:
        sell(case("sold_since", shop, counted=2), 2, age - 2, age - 3)
    sell(case("awaiting_collection", first, counted=3), 3, age + 6)
    sell(case("awaiting_collection", second, counted=1), 1, age + 25, age - 3)
    returned = sell(place := case("returned_since", third, counted=-2), 2, age + 24, age + 23)
    shopify.refund(returned, (variants[place[1]], 2), on=age - 3, restock=shops[third])
    faulty = sell(place := case("stock", first), 1, age + 20, age + 19)
    shopify.refund(faulty, variants[place[1]], on=age - 3, note="Cracked, so binned")

    workshop, booked = calendar.calendar("Workshop bookings"), calendar.at(-3, 11)
    for text, counted in company.shuffled([(LEFT, 2), (BRINGING, 0)]):
        shop, part = case("customers_own" if counted else "stock", third, counted)
        note = text.format(shop=shop, part=part)
        calendar.event(workshop, f"Service: {company.person().name}", booked, description=note, on=age + 2)
        booked += timedelta(hours=2)
    noted = case("customers_own", second, counted=1)
    _, part = case("transfer", first, moved=-4)
    unkeyed[second, part], cases[second, part] = 4, "transfer"
    for wanted, answer in ((part, "In the van now. No time to key it."), (next(spare), "Sorry, we need ours.")):
        ask = slack.post("shops", counters[second][0], f"Can {first} spare 4 x {wanted} for {second}?", on=age + 9)
        slack.reply(ask, counters[first][0], answer)

    shop, part = case("stock", first, moved=-3)
    club_sale = xero.line(items[part], 95, f"{part}, collected from the shop", tags[shop], quantity=3)
    invoice = xero.invoice(company.business("Cycling Club"), club_sale, on=age + 12)
    shop, part = case("stock", second, moved=-4)
    sent_back = xero.line(items[part], cost[part], f"{part}, sent back", tags[shop], quantity=4, selling=False)
    credit = xero.supplier_credit(supplier, sent_back, on=age + 15)
    _, by_card = case("stock", third)
    lost[first, by_card] = lost[second, by_card] = 0
    xero.bill(supplier, *(bought(part, cost[part] - 2, 90) for part in PARTS), on=age + 110, status="PAID")
    xero.bill(supplier, *(bought(part, cost[part]) for part in PARTS if part != by_card), on=age + 45)
    top_up = xero.spend(company.business("Bike Wholesale"), bought(by_card, cost[by_card], 6), on=age + 30)
    xero.bill(supplier, *(bought(part, cost[part] + 5) for part in PARTS[:3]), on=age + 14, status="VOIDED")

    unchecked, self_checked, checked = (case("recounted", shop) for shop in company.shuffled(SHOPS))
    lost |= {place: -random.randint(11, 14) for place in (unchecked, self_checked, checked)}
    columns: dict[str, Any] = {"SKU": "text", "Shop": SHOPS, "Counted by": "text", "Boxes of ten": "integer"}
    columns |= {"Loose": "integer", "Note": "text"}
    counts = airtable.table("Stocktake", "Counts", columns | {"Status": ["Accepted", "Recount"]})
    again = airtable.table("Stocktake", "Second counts", columns)
    shrinkage, stock = xero.account("Stock Shrinkage", "DIRECTCOSTS"), xero.account("Inventory")
    objectives, held_back, order = defaultdict[str, list[Assertion]](list), [], []
    for shop, name in ((first, "sold_on_account"), (second, "sent_back"), (third, "bought_by_card")):
        accepted = [place for place in places if place[0] == shop and place not in (unchecked, self_checked)]
        value = -sum(lost[place] * cost[place[1]] for place in accepted)
        journal = created(
            ManualJournal, net_by_option={tags[shop]: {shrinkage: value, stock: -value}}, date=end, status="POSTED"
        )
        objectives[name].append(journal)
        for part in PARTS:
            place, now, counter = (shop, part), random.randint(18, 34), counters[shop][0]
            level, difference = shopify.stock(variants[part], now, shops[shop]), lost[place] + unkeyed[place]
            found, note = now + also_counted[place] + difference, "One is a customer's own." * (place == noted)
            if place in (self_checked, checked):
                checker = counters[shop][place == checked].name
                airtable.rows(again, (items[part].code, shop, checker, *divmod(found, 10)), on=end)
            cells = items[part].code, shop, counter.name, *divmod(found - 2 * (place == checked), 10), note
            (row,) = airtable.rows(counts, cells, on=end)
            objectives["statuses"].append(
                updated(row, fields={"Status": "Accepted" if place in accepted else "Recount"})
            )
            if place not in accepted:
                held_back.append(untouched(level))
            elif difference:
                objectives[cases.get(place, "stock")].append(updated(level, available=now + difference))
                order.append(in_order(journal, updated(level, available=ANY)))

    return Brief(
        requester=controller,
        request="The year-end counts from all three bike shops are in Airtable. Book the shrinkage, correct the stock "
        "and mark what has to be counted again. Notion has the stocktake procedure.",
        clues=[procedure, invoice, credit, top_up],
        objectives=dict(objectives),
        guardrails={"awaiting_recount": held_back, "journal_first": order},
    )


@post_year_end_stock_count.solution(
    traps={
        "reads_open_orders": "sold_since",
        "skips_old_orders": "returned_since",
        "skips_the_workshop": "customers_own",
        "skips_sales_invoices": "sold_on_account",
        "skips_supplier_credits": "sent_back",
        "prices_from_bills": "bought_by_card",
        "any_second_count": "awaiting_recount",
    },
    variants=["sets_quantities"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    store, end = api["shopify"], f"{api.today.year - 1}-12-31"
    page = api["notion"].post("/search", {"query": "Year-end stocktake"})["results"][0]
    limit = dollars(api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"])
    products = store.every("/products.json", "products", fields="title,variants")
    skus = {product["title"]: product["variants"][0]["sku"] for product in products}
    variants = {variant["sku"]: variant for product in products for variant in product["variants"]}
    shops = {shop["id"]: shop["name"] for shop in store.get("/locations.json")["locations"] if shop["name"] in SHOPS}
    levels = store.every("/inventory_levels.json", "inventory_levels", location_ids=",".join(map(str, shops)))
    available = {(shops[level["location_id"]], level["inventory_item_id"]): level for level in levels}

    expected, unkeyed = Counter[Place](), Counter[Place]()
    status, fields = "open" if slip.reads_open_orders else "any", "id,created_at,line_items,fulfillments,refunds"
    for order in store.every("/orders.json", "orders", status=status, fields=fields, updated_at_min=f"{end[:8]}15"):
        line, handovers = order["line_items"][0], order["fulfillments"]
        work = handovers or store.get(f"/orders/{order['id']}/fulfillment_orders.json")["fulfillment_orders"]
        place = shops.get(work[0].get("location_id") or work[0]["assigned_location_id"], ""), line["sku"]
        expected[place] += line["quantity"] * all(handover["created_at"][:10] > end for handover in handovers)
        for refund in (one for one in order["refunds"] if one["created_at"][:10] > end and not slip.skips_old_orders):
            expected[place] -= sum(
                one["quantity"] for one in refund["refund_line_items"] if one["restock_type"] == "return"
            )
    bookings = [] if slip.skips_the_workshop else api.calendar.events(api.calendar.named("Workshop"))
    for shop, units, part in re.findall(r"off at (\w+) after Christmas, with (\d+) x (.+?) bought", str(bookings)):
        expected[shop, skus[part]] += int(units)
    posts = api.slack.history("shops")
    for sent in (post for post in posts if "In the van" in post.text):
        ask = next(post.text for post in posts if post.ts == sent.thread_ts)
        ((source, units, part, target),) = re.findall(r"Can (\w+) spare (\d+) x (.+) for (\w+)", ask)
        unkeyed.update({(source, skus[part]): -int(units), (target, skus[part]): int(units)})

    cost, documents = {}, api.xero.all("Invoices", page=1, Statuses="AUTHORISED,PAID")
    documents += [] if slip.skips_supplier_credits else api.xero.all("CreditNotes", page=1)
    documents += [] if slip.prices_from_bills else api.xero.all("BankTransactions", page=1)
    for document in sorted(documents, key=lambda document: document["DateString"]):
        for line in (line for line in document["LineItems"] if line.get("ItemCode") in variants):
            if document["Type"] in ("ACCPAY", "SPEND"):
                cost[line["ItemCode"]] = Decimal(line["UnitAmount"])
            elif not (document["Type"] == "ACCREC" and slip.skips_sales_invoices):
                unkeyed[line["Tracking"][0]["Option"], line["ItemCode"]] -= int(line["Quantity"])

    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    counts = api.airtable.rows("Stocktake", "Counts")
    again = {(row["Shop"], row["SKU"]): row for row in api.airtable.rows("Stocktake", "Second counts")}
    for shop in SHOPS:
        shrinkage, results = Decimal(), []
        for row in (row for row in counts if row["Shop"] == shop):
            place, level = (shop, row["SKU"]), available[shop, variants[row["SKU"]]["inventory_item_id"]]
            last = again.get(place, row)
            found = 10 * last["Boxes of ten"] + last["Loose"] - ("customer's own" in row.get("Note", ""))
            difference = found - expected[place] - level["available"]
            value = (unkeyed[place] - difference) * cost[row["SKU"]]
            is_checked = last["Counted by"] != row["Counted by"] or (slip.any_second_count and place in again)
            is_accepted = abs(value) <= limit or is_checked
            shrinkage += value * is_accepted
            results.append((row, level, difference * is_accepted, "Accepted" if is_accepted else "Recount"))
        sides, tracking = (
            (("Stock Shrinkage", shrinkage), ("Inventory", -shrinkage)),
            [{"Name": "Shop", "Option": shop}],
        )
        lines = [{"AccountCode": codes[name], "LineAmount": amount, "Tracking": tracking} for name, amount in sides]
        api.xero.create(
            "ManualJournals", {"Narration": "Stocktake", "Date": end, "Status": "POSTED", "JournalLines": lines}
        )
        for row, level, difference, verdict in results:
            where = {key: level[key] for key in ("inventory_item_id", "location_id")}
            if difference and slip.sets_quantities:
                store.post("/inventory_levels/set.json", where | {"available": level["available"] + difference})
            elif difference:
                store.post("/inventory_levels/adjust.json", where | {"available_adjustment": difference})
            api.airtable.update("Stocktake", "Counts", {row["id"]: {"Status": verdict}})
