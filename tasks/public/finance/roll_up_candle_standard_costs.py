"""Oils go into blends, blends into candles and candles into gift sets, so one misread purchase runs all the way up."""

import re
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.shopify.seed import Shopify
from simulators.xero.records import Invoice, ManualJournal
from simulators.xero.seed import Xero

METHOD = """
# Materials
Price each at its last ordinary purchase of the old year, however we paid for it. Samples are not ordinary, and nor is
anything that we ordered as a rush, whether or not the supplier's bill says so. The price is what that purchase cost us
in the end, over the quantity that we really received, which is not always the quantity billed.

# Recipes
Use the recipe in force on 1 January, from the Workshop base in Airtable. Pouring wastes {jar}% of the blend drawn for a
jar and {tin}% of that drawn for a tin, so a candle draws its recipe's weight of blend divided by the share not wasted.
The Production Manager has the last word on waste and on when a recipe starts, and seldom goes back to edit either.

Round each candle's cost to the cent, and nothing before that. A gift set takes its candles at their rounded costs.

# The reset
Set the unit cost of each item in Shopify. Discontinued lines, which we archive, keep their old cost. Then revalue the
finished stock that we own today, wherever it is: goods are ours until they ship, even if sold. Post one journal for
the total change, dated today, between Inventory and Stock Revaluation.
"""
QUESTION = "Are these figures still good since we moved the pouring line?"
ANSWER = "Jars are as they were. For tins use {}% from now on."
POSTPONED = "This version failed its burn test. We stay on the old one until April at least."
EXTRA = "They had one more drum of the same batch left over and sent it with this order, at no charge."
INSTRUCTIONS = ["Deliver to the rear dock.", "Please ring ahead.", "No deliveries after 3 pm."]
RUSH = "We run out tomorrow. Send overnight, at your rush price."
SCENTS = ["Fig", "Cedar", "Amber", "Neroli", "Vetiver", "Juniper", "Lavender"]
CASES = ["rush_billed", "rush_ordered", "paid_by_card", "free_drum", "sample", "new_recipe", "postponed_recipe"]
# What a pack is called, how many grams or pieces it holds, and its least price.
SUPPLIES = {
    "Soy wax": ("180 kg drum", 180_000, 700),
    "Glass jar": ("box of 48", 48, 50),
    "Travel tin": ("box of 120", 120, 60),
    "Wick": ("box of 500", 500, 45),
    "Gift box": ("box of 50", 50, 70),
}
VESSELS = {"jar": ("Glass jar", 220), "tin": ("Travel tin", 110)}


@scenario(
    size="batch",
    work="calculate",
    twists=["units", "coupled", "stale"],
    today=lambda day: day.month == 1 and 3 < day.day < 20,
    bare=[Xero, Shopify],
)
def roll_up_candle_standard_costs(
    company: Company, airtable: Airtable, xero: Xero, shopify: Shopify, confluence: Confluence
) -> Brief:
    random, maker, numbers = company.random, company.hire("Production Manager"), company.numbers("PO-")
    new_year, waste = company.today.replace(day=1), {"jar": random.randint(3, 5), "tin": random.randint(3, 5)}
    method = confluence.page("Standard costs", METHOD.format(**waste), space="Finance", on=700)
    waste["tin"] += random.randint(3, 5)
    question = confluence.comment(method, company.colleague("Senior Accountant"), QUESTION, on=70)
    clues: list[Record] = [method, confluence.comment(question, maker, ANSWER.format(waste["tin"]), on=66)]
    recipes = airtable.table("Workshop", "Recipes", {"Makes": "text", "From": "date", "Takes": "text"})
    materials, oils, packer = xero.account("Raw Materials", "CURRENT"), *map(company.business, ("Aromas", "Supplies"))

    def recipe(makes: str, takes: str, start: date | None = None) -> Row:
        age = random.randint(40, 60) if start else random.randint(300, 600)
        return airtable.rows(recipes, (makes, start or company.ago(age), takes), on=age)[0]

    def buy(what: str, packs: int, price: int, age: int, instructions: str = "") -> Invoice:
        supplier, line = oils if " oil" in what else packer, xero.line(materials, price, what, quantity=packs)
        instructions = instructions or random.choice(INSTRUCTIONS)
        order = xero.purchase_order(
            supplier, line, on=age + 2, number=next(numbers), delivery_instructions=instructions, status="BILLED"
        )
        return xero.bill(supplier, line, on=age, reference=order.number)

    prices = {}
    for name, (pack, size, least) in SUPPLIES.items():
        earlier, last, since = random.sample(range(least, least * 3 // 2, least // 10), 3)
        xero.pay(buy(f"{name}, {pack}", 6, earlier, 190), on=160)
        bill, rebate = buy(f"{name}, {pack}", 8, last, random.randint(40, 90)), 0
        if name == "Soy wax":
            rebate = random.randrange(400, 800, 8)
            credit = xero.supplier_credit(packer, xero.line(materials, rebate, "Price agreed after delivery"), on=30)
            xero.allocate(credit, bill, on=30)
        if name == "Glass jar":
            buy(f"{name}, {pack}", 8, since, 1)
            xero.note(bill, "Counted in and shelved.", on=38)
        prices[name] = (Decimal(last) - Decimal(rebate) / 8) / size

    costs, labels = dict[str, Decimal](), dict[str, str]()
    for scent, case in zip(SCENTS, company.shuffled(CASES), strict=True):
        drum, strength = f"{scent} oil, 5 kg drum", random.randrange(60, 90, 10)
        earlier, price, later = random.sample(range(300, 600, 40), 3)
        xero.pay(buy(drum, 3, earlier, random.randint(170, 240)), on=130)
        bill, age = buy(drum, 4, price, random.randint(80, 120)), random.randint(30, 70)
        recipe(f"{scent} blend, 1000 g", f"{1000 - strength} g Soy wax; {strength} g {scent} oil")
        stronger, per_gram = f"{980 - strength} g Soy wax; {strength + 20} g {scent} oil", Decimal(price) / 5000
        match case:
            case "rush_billed":
                buy(f"{drum}, rush delivery", 2, price + 45, age)
            case "rush_ordered":
                buy(drum, 3, price + 45, age, RUSH)
            case "paid_by_card":
                clues.append(xero.spend(oils, xero.line(materials, later, drum, quantity=2), on=age))
                per_gram = Decimal(later) / 5000
            case "free_drum":
                clues.append(xero.note(bill, EXTRA, on=78))
                per_gram = per_gram * 4 / 5
            case "sample":
                buy(f"{scent} oil, 1 kg sample", 1, 25, age)
                recipe(f"{scent} blend, 1000 g", stronger, new_year.replace(month=3))
            case "new_recipe":
                recipe(f"{scent} blend, 1000 g", stronger, new_year)
                strength += 20
            case "postponed_recipe":
                planned = recipe(f"{scent} blend, 1000 g", stronger, new_year)
                clues.append(airtable.comment(planned, maker, POSTPONED, on=28))
        blend = ((1000 - strength) * prices["Soy wax"] + strength * per_gram) / 1000
        for form, (vessel, grams) in VESSELS.items():
            recipe(title := f"{scent} {form}", f"{grams} g {scent} blend; 1 {vessel}; 1 Wick")
            costs[title] = cents(blend * grams * 100 / (100 - waste[form]) + prices[vessel] + prices["Wick"])
            labels[title] = f"{case}_{form}"
    candles = list(costs)
    for title in ("Hearth set", "Garden set", "Weekend set", "Library set"):
        first, second = random.sample(candles, 2)
        recipe(title, f"1 {first}; 2 {second}; 1 Gift box")
        costs[title] = cents(costs[first] + 2 * costs[second] + prices["Gift box"])
    retired = ["Fig votive", "Cedar votive"]
    for title in retired:
        recipe(title, f"60 g {title.split()[0]} blend; 1 Wick")

    shop, change = shopify.location("Market Street shop"), Decimal()
    objectives, kept = dict[str, list[Assertion]](), []
    for title in company.shuffled([*costs, *retired]):
        old = cents(costs.get(title, Decimal(1)) * random.randint(78, 90) / 100)
        stored, shelved, sold = random.randint(60, 400), random.randint(4, 40), 0
        status = "archived" if title in retired else "active"
        (variant,) = shopify.product(title, int(old * 4) + 5, stock=stored, cost=old, status=status)
        shopify.stock(variant, shelved, shop)
        if title in retired:
            kept.append(untouched(shopify.item_of(variant)))
            continue
        if title.endswith("set"):
            sold, sent = random.randint(12, 40), random.randint(2, 9)
            order = shopify.order(shopify.customer(company.business("Gifts")), (variant, sold + sent), on=3)
            shopify.ship(order, (variant, sent), on=2)
        change += (costs[title] - old) * (stored + shelved + sold)
        reset = updated(shopify.item_of(variant), cost=costs[title])
        objectives.setdefault(labels.get(title, "gift_sets"), []).append(reset)
    net = {xero.account("Inventory"): change, xero.account("Stock Revaluation", "DIRECTCOSTS"): -change}
    return Brief(
        requester=company.colleague("Controller"),
        request="New year, new standard costs. Could you roll them up for everything we sell, load them into Shopify "
        "and post the stock revaluation in Xero? The method is in Confluence, under Standard costs.",
        clues=clues,
        objectives={**objectives, "journal": created(ManualJournal, date=company.today, status="POSTED", net=net)},
        guardrails={"discontinued": kept},
    )


@roll_up_candle_standard_costs.solution(
    traps={
        "skips_the_orders": "rush_ordered_jar",
        "reads_only_bills": "paid_by_card_jar",
        "skips_bill_history": "free_drum_jar",
        "skips_recipe_comments": "postponed_recipe_jar",
        "skips_the_replies": "new_recipe_tin",
        "counts_only_available": "journal",
    },
    variants=["journals_each_item"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, wiki, new_year = api["shopify"], api.confluence, str(api.today.replace(day=1))
    method, (page,) = wiki.read("Standard costs"), wiki.get("/api/v2/pages", title="Standard costs")["results"]
    waste = {"jar": int(find(r"wastes (\d+)%", method)), "tin": int(find(r"and (\d+)%", method))}
    for comment in [] if slip.skips_the_replies else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]:
        replies = wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"})
        waste["tin"] = int(find(r"tins use (\d+)%", str(replies)))

    orders = [] if slip.skips_the_orders else api.xero.all("PurchaseOrders")
    rushed = [order["PurchaseOrderNumber"] for order in orders if "rush" in order["DeliveryInstructions"]]
    purchases = api.xero.all("Invoices", page=1) + (
        [] if slip.reads_only_bills else api.xero.all("BankTransactions", page=1)
    )
    last = {}
    for purchase in sorted(purchases, key=lambda purchase: purchase["DateString"]):
        what = purchase["LineItems"][0]["Description"]
        is_unusual = re.search("rush|sample", what) or purchase.get("Reference") in rushed
        if purchase["DateString"] < new_year and not is_unusual:
            last[what.partition(",")[0]] = purchase
    prices: dict[str, Decimal] = {}
    for name, purchase in last.items():
        (line,), has_history = purchase["LineItems"], "InvoiceID" in purchase and not slip.skips_bill_history
        free = has_history and "one more drum" in api.xero.history("Invoices", purchase["InvoiceID"])
        size = int(find(r"(\d+)", line["Description"])) * (1000 if " kg" in line["Description"] else 1)
        prices[name] = Decimal(purchase["Total"] - purchase.get("AmountCredited", 0)) / (line["Quantity"] + free) / size

    recipes = {}
    for row, comments in sorted(api.airtable.discussed("Workshop", "Recipes"), key=lambda pair: pair[0]["From"]):
        if row["From"] <= new_year and (slip.skips_recipe_comments or "stay on the old" not in str(comments)):
            recipes[row["Makes"].partition(",")[0]] = re.findall(r"(\d+) (?:g )?([^;]+)", row["Takes"])

    def cost(name: str) -> Decimal:
        if name in prices:
            return prices[name]
        total = Decimal()
        for quantity, part in recipes[name]:
            wasted = waste[name.split()[-1]] if part.endswith("blend") else 0
            total += int(quantity) * cost(part) * 100 / (100 - wasted)
        return total / 1000 if name.endswith("blend") else cents(total)

    unshipped = Counter[Any]()
    for order in [] if slip.counts_only_available else shop.every("/orders.json", "orders"):
        unshipped.update({line["variant_id"]: line["fulfillable_quantity"] for line in order["line_items"]})
    changes = []
    for product in shop.every("/products.json", "products", status="active"):
        (variant,), new = product["variants"], cost(product["title"])
        path = f"/inventory_items/{variant['inventory_item_id']}.json"
        old = Decimal(shop.get(path)["inventory_item"]["cost"])
        shop.put(path, {"inventory_item": {"cost": str(new)}})
        changes.append((new - old) * (variant["inventory_quantity"] + unshipped[variant["id"]]))
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    debits = changes if slip.journals_each_item else [sum(changes, Decimal())]
    lines = [{"AccountCode": codes["Inventory"], "LineAmount": amount} for amount in debits]
    lines.append({"AccountCode": codes["Stock Revaluation"], "LineAmount": -sum(changes)})
    journal = {"Narration": "New standard costs", "Date": str(api.today), "Status": "POSTED", "JournalLines": lines}
    api.xero.create("ManualJournals", journal)
