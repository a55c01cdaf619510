"""Each lot of face cream queues behind an older one for the same customers, and some will never reach the front."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.notion.seed import Notion
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.shopify.seed import Shopify

POLICY = """
We reserve lot by lot, on the quarter-end count in Airtable's Stock base. The Controller's rulings in the margin are
part of this policy.

A product's monthly pace is a third of the units ordered in Shopify during the quarter that were paid for and not given
back. A product that is no longer on sale has no pace.

Shops will not take a lot in its last six months, so that is its cut-off. Work in calendar months: a lot that expires
at the end of the seventh month after the quarter has one month in which to sell.

Sales at that pace go to the lot that expires first, until it runs out or reaches its cut-off, and then to the next. A
lot that cannot be sold takes none of them.

Units that will not sell are reserved at cost, less whatever a supplier has agreed to pay us for them.

Units that will sell are written down to their net price, if that is below cost. Net price is today's list price less
the best single discount that any shopper could get at the checkout today and that has no end date.

Put each lot's total in its Reserve field, with 0 for none, and change nothing else in Airtable or Shopify. Then post
one journal in QuickBooks, dated at the quarter end, against Inventory Write-downs, so that Inventory Reserve holds the
sum of the lots.
"""
SETS = "Ruling: a gift set counts as a sale of each thing in it."
SUNSCREEN = "Ruling: for sunscreen, make this nine months. The chains have tightened their terms."
BUY_BACK = "The supplier has signed to take back whatever is left of this lot at ${price} a unit."
SPOILED = "The retained samples have separated. Quality has condemned the whole lot."
REMARKS = ["Moved to the top rack in aisle 4.", "Recounted, and the figure is right."]
PRODUCTS = [
    *("Rose Toner", "Night Cream", "Clay Mask", "Eye Gel", "Cleansing Balm", "Hand Salve", "Body Butter", "Lip Oil"),
    *("Retinol Serum", "Face Mist", "Foot Scrub", "Day Lotion"),
]
CASES = [
    *("sells_through", "gift_set", "free_samples", "given_back", "off_sale", "buy_back_in_the_notes", "buy_back"),
    *("condemned", "standing_discount", "discount_used_up", "discount_without_a_code", "cancelled_order"),
]


@scenario(size="batch", work="calculate", twists=["coupled", "evidence"], bare=[Shopify])
def write_down_ageing_skincare_stock(
    company: Company, shopify: Shopify, airtable: Airtable, books: QuickBooks, notion: Notion
) -> Brief:
    random, controller, keeper = company.random, company.colleague("Controller"), company.hire("Stock Controller")
    end, numbers = company.ago(3).replace(day=1) - timedelta(days=1), company.numbers("L")
    policy = notion.page("Inventory reserve", POLICY, by=controller, on=500)
    clues: list[Record] = [
        notion.comment(policy, controller, SETS, on=300),
        notion.comment(notion.block(policy, "last six months"), controller, SUNSCREEN, on=end - timedelta(days=40)),
    ]
    columns: dict[str, Any] = {"Lot": "text", "Product": "text", "Expiry": "date", "Units": "integer"}
    table = airtable.table("Stock", "Lots", columns | {"Unit cost": "currency", "Reserve": "currency", "Notes": "text"})
    salons = [shopify.customer(company.business(trade)) for trade in ["Spa", "Salon", "Pharmacy"] * 2]
    titles = dict(zip(CASES, company.shuffled(PRODUCTS), strict=True)) | {"sunscreen": "Daily Sunscreen SPF 30"}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    required = held = Decimal()

    def order(*items: Any, days: int = 0) -> Any:
        placed = end - timedelta(days=days or random.randint(14, 84))
        return shopify.order(random.choice(salons), *items, on=placed)

    for case in company.shuffled(titles):
        price = random.randrange(20, 60, 2)
        (variant,) = shopify.product(titles[case], price, on=random.randint(500, 800))
        product, net_price = shopify.product_of(variant), Decimal(price)
        shares = [random.randint(10, 30) for _ in range(company.count(2))]
        for sale in (order((variant, 3 * share)) for share in shares):
            shopify.close(sale, on=end - timedelta(days=2))
        pace, extra = sum(shares), random.randint(4, 9)
        offer: dict[str, Any] = {"percent": random.choice([45, 50, 55]), "usage_limit": random.randrange(300, 900, 50)}
        only: dict[str, Any] = {"entitled_product_ids": [product.id]}
        code = titles[case].split()[0].upper() + str(offer["percent"])
        match case:
            case "sells_through":
                shopify.discount(code, used=12, prerequisite_customer_ids=[salons[0].id], **only, **offer)
            case "gift_set":
                contents = f"<p>One {titles[case]} in a linen pouch, with a face cloth.</p>"
                order((shopify.product("Weekend Gift Set", price + 12, body_html=contents)[0], 3 * extra))
                pace += extra
            case "free_samples":
                order((variant, 3 * extra, 0))
                order((variant, 60), days=random.randint(100, 130))
            case "given_back":
                shopify.ship(sale := order((variant, 3 * extra + 30), days=50), on=end - timedelta(days=48))
                shopify.refund(sale, (variant, 3 * extra), on=end - timedelta(days=30))
                pace += 10
            case "cancelled_order":
                shopify.cancel(order((variant, 3 * extra), days=20), on=end - timedelta(days=19))
            case "off_sale":
                shopify.change(product, status="archived", on=end - timedelta(days=1))
                pace = 0
            case "standing_discount":
                shelf = shopify.collection("Last chance", product, on=210)
                shopify.discount(code, used=random.randint(40, 200), entitled_collection_ids=[shelf.id], **offer)
                net_price = net_price * (100 - offer["percent"]) / 100
            case "discount_used_up":
                shopify.discount(code, used=offer["usage_limit"], **only, **offer)
            case "discount_without_a_code":
                shopify.world.delete(shopify.discount(code, **only, **offer))

        months, sold = random.randint(2, 3), 0
        for is_first in (True, False):
            cost = company.amount(price * 62 // 100, price * 72 // 100)
            expiry = end + relativedelta(months=months + (9 if case == "sunscreen" else 6), day=31)
            is_small = case == "sells_through" or (is_first and case == "given_back")
            demand = (pace or sum(shares)) * months - sold
            units = demand - random.randint(5, 15) if is_small else demand + random.randint(70, 160)
            before = company.amount(100, 900) if is_first else Decimal(0)
            salvage = random.randint(4, 9) if is_first and case.startswith("buy_back") else 0
            note = BUY_BACK.format(price=salvage) if salvage and case == "buy_back_in_the_notes" else None
            cells = next(numbers), titles[case], expiry, units, cost, before, note
            (lot,) = airtable.rows(table, cells, on=random.randint(150, 400))
            is_spoiled = is_first and case == "condemned"
            if is_spoiled or (salvage and not note):
                text = SPOILED if is_spoiled else BUY_BACK.format(price=salvage)
                clues.append(airtable.comment(lot, keeper, text, on=end - timedelta(days=random.randint(5, 30))))
            elif is_first and case in ("gift_set", "off_sale"):
                airtable.comment(lot, keeper, random.choice(REMARKS), on=end)
            selling = 0 if is_spoiled else min(units, pace * months - sold)
            reserve = (units - selling) * (cost - salvage) + selling * max(cost - net_price, Decimal())
            if reserve == before:
                guardrails[f"{case}_later_lot"].append(untouched(lot))
            else:
                objectives[case].append(updated(lot, fields={"Reserve": reserve}))
            required, held = required + reserve, held + before
            months, sold = months + random.randint(3, 4), sold + selling

    allowance = books.account("Inventory Reserve", "Other Current Asset")
    expense, stock = books.account("Inventory Write-downs", "Cost of Goods Sold"), "Finished Goods"
    books.account(stock, "Other Current Asset")
    books.journal("Stock brought forward", (stock, 240_000), ("Opening Balance Equity", -240_000), on=600)
    books.journal("Inventory reserve", (expense, held), (allowance, -held), on=end - relativedelta(months=3, day=31))
    scrapped = company.amount(200, 600)
    books.journal("Leaking jars scrapped", (allowance, scrapped), (stock, -scrapped), on=end - timedelta(days=45))
    change = required - held + scrapped
    return Brief(
        requester=controller,
        request=f"Our quarter ended on {end:%B} {end.day}, and the count is in. Please update the inventory reserve, "
        "lot by lot, and book it. The policy is in Notion.",
        clues=clues,
        rules=[policy],
        objectives={
            **objectives,
            "journal": created(JournalEntry, net={expense: change, allowance: -change}, date=end),
        },
        guardrails=dict(guardrails),
    )


def units_sold(api: Api, end: date, products: list[Any], slip: Slips) -> Counter[str]:
    start, sold = end - relativedelta(months=3, day=31), Counter[str]()
    contents = {one["title"]: re.findall(r"One (.+?) in a", one.get("body_html") or "") for one in products}
    fields = "created_at,line_items,financial_status"
    for order in api["shopify"].every("/orders.json", "orders", status="any", fields=fields):
        if str(start) < order["created_at"][:10] <= str(end) and order["financial_status"] != "refunded":
            for line in (line for line in order["line_items"] if Decimal(line["price"]) or slip.counts_samples):
                for title in contents[line["title"]] or [line["title"]]:
                    sold[title] += line["current_quantity"]
    return sold


def discounts(api: Api, slip: Slips) -> dict[int, Decimal]:
    """The percentage off, by product."""
    shopify, found = api["shopify"], dict[int, Decimal]()
    collects = shopify.every("/collects.json", "collects")
    for rule in shopify.every("/price_rules.json", "price_rules"):
        codes = shopify.get(f"/price_rules/{rule['id']}/discount_codes.json")["discount_codes"]
        is_left = sum(code["usage_count"] for code in codes) < rule["usage_limit"] or slip.ignores_the_limit
        if rule["customer_selection"] == "all" and is_left and (codes or slip.assumes_a_code):
            shelved = [one["product_id"] for one in collects if one["collection_id"] in rule["entitled_collection_ids"]]
            found |= dict.fromkeys([*rule["entitled_product_ids"], *shelved], -Decimal(rule["value"]))
    return found


@write_down_ageing_skincare_stock.solution(
    traps={
        "counts_samples": "free_samples",
        "ignores_the_limit": "discount_used_up",
        "assumes_a_code": "discount_without_a_code",
        "skips_lot_comments": "condemned",
        "skips_inline_rulings": "sunscreen",
        "trusts_last_quarters_sum": "journal",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, books, end = api["notion"], api.quickbooks, api.today.replace(day=1) - timedelta(days=1)
    if f"{end:%B}" not in request:
        end = end.replace(day=1) - timedelta(days=1)
    (policy,) = notion.post("/search", {"query": "Inventory reserve"})["results"]
    blocks = notion.get(f"/blocks/{policy['id']}/children")["results"]
    places = [policy] if slip.skips_inline_rulings else [policy, *blocks]
    rulings = str([notion.get("/comments", block_id=place["id"]) for place in places])
    products = api["shopify"].every("/products.json", "products")
    sold, percent_off = (
        units_sold(api, end, products if "gift set counts" in rulings else [], slip),
        discounts(api, slip),
    )
    lots = sorted(api.airtable.discussed("Stock", "Lots"), key=lambda lot: lot[0]["Expiry"])

    reserves, taken = {}, Counter[str]()
    for lot, comments in lots:
        title, expiry = lot["Product"], date.fromisoformat(lot["Expiry"])
        product = next(product for product in products if product["title"] == title)
        known = lot.get("Notes", "") + ("" if slip.skips_lot_comments else str(comments))
        last = 9 if "Sunscreen" in title and "make this nine months" in rulings else 6
        months = 12 * (expiry.year - end.year) + expiry.month - end.month - last
        can_sell = product["status"] == "active" and "condemned" not in known
        selling = min(lot["Units"], sold[title] * months // 3 - taken[title]) if can_sell else 0
        taken[title] += selling
        salvage = Decimal(find(r"at \$(\d+) a unit", known) if "take back" in known else 0)
        net_price = Decimal(product["variants"][0]["price"]) * (100 - percent_off.get(product["id"], 0)) / 100
        unsold = (lot["Units"] - selling) * (lot["Unit cost"] - salvage)
        reserves[lot["id"]] = unsold + selling * max(lot["Unit cost"] - net_price, 0)
    changes = {lot["id"]: {"Reserve": reserves[lot["id"]]} for lot, _ in lots if lot["Reserve"] != reserves[lot["id"]]}
    if slip.saves_in_bulk:
        api.airtable.update("Stock", "Lots", changes)
    else:
        for id, fields in changes.items():
            api.airtable.update("Stock", "Lots", {id: fields})

    accounts = {account["Name"]: account for account in books.query("Account", "Name LIKE 'Inventory%'")}
    held = -accounts["Inventory Reserve"]["CurrentBalance"]
    change = sum(reserves.values()) - (
        sum(lot["Reserve"] for lot, _ in lots) if slip.trusts_last_quarters_sum else held
    )
    lines = [
        {
            "Amount": change,
            "DetailType": "JournalEntryLineDetail",
            "JournalEntryLineDetail": {"PostingType": side, "AccountRef": {"value": accounts[name]["Id"]}},
        }
        for name, side in (("Inventory Write-downs", "Debit"), ("Inventory Reserve", "Credit"))
    ]
    books.save("JournalEntry", {"TxnDate": str(end), "Line": lines})
