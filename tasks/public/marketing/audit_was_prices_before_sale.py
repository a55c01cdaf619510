"""A furniture sale crosses out its list prices. The public has lately been offered less, in more ways than one."""

import csv
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import Order, Variant
from simulators.shopify.rules import catalog
from simulators.shopify.seed import Shopify

POLICY = """
Crossed-out prices

A crossed-out price may be no higher than the lowest price at which any member of the public could have bought that
variant from us, as a single item, on any of the {days} days before the sale opened. It does not matter where we offered
it, or whether anybody took us up. A discount that anyone could have used counts. A price or a code that was meant for
particular customers does not.

Where a crossed-out price is too high, bring it down to that limit exactly. If the limit is not above the sale price,
remove the crossed-out price altogether. Leave those that are within the limit, and never change what a customer pays.

The Web price log is kept by hand, under each day's SKUs, and changes do get left out of it. A logged price stands until
the next. Only the General Counsel can make an exception to this policy.
"""
EXCEPTION = """
I am content to make one exception, for the products that are in the Clearance collection as I write. A variant of one
of those may go on showing its price from before the first markdown, so long as its price has never gone back up.
"""
STRETCH = "Thanks. The outdoor range is being run down in just the same way, so that is covered as well."
RANGES = ["Alder", "Brompton", "Calder", "Dunmore", "Elgin", "Farley", "Garrick", "Hadley", "Ilford", "Jura", "Kendal"]
RANGES += ["Lomond", "Marlow", "Norland", "Orwell", "Penrose", "Quarley", "Radnor", "Selby", "Tilney"]
PIECES = ["sideboard", "dining table", "bookcase", "desk", "bed frame", "wardrobe"]


@scenario(
    size="batch", work="audit", twists=["evidence", "authority"], bare=[Shopify], today=lambda day: day.weekday() == 4
)
def audit_was_prices_before_sale(
    company: Company, shopify: Shopify, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, counsel, buyer = company.random, company.colleague("General Counsel"), company.hire("Furniture Buyer")
    days, names, skus = random.choice([28, 30, 35]), iter(company.shuffled(RANGES)), company.numbers("F")
    policy = drive.doc("Pricing policy", POLICY.format(days=days), owner=counsel, on=300)
    exception = gmail.mail(counsel, "Was prices on end-of-line stock", EXCEPTION.strip(), cc=[buyer], on=62)
    gmail.reply(exception, buyer, STRETCH, on=58)
    stock: list[Variant] = []
    log: list[tuple[date, str | None, Decimal]] = []
    limits: dict[str, tuple[str, Decimal]] = {}

    def product(piece: str = "", kind: str = "Indoor", price: int = 0) -> list[Variant]:
        """The cheaper finish, then the dearer."""
        title, price = f"{next(names)} {piece or random.choice(PIECES)}", price or random.randrange(400, 1600, 100)
        oak, walnut = shopify.product(
            title, price, ["Oak", "Walnut"], option="Finish", sku=next(skus), product_type=kind
        )
        stock.extend([oak, shopify.change(walnut, on=190, price=price + 200)])
        return stock[-2:]

    def off(variant: Variant, percent: int = 0) -> Decimal:
        return variant.price * (100 - (percent or random.randint(6, 22))) / 100

    def reprice(variant: Variant, *steps: tuple[int, Decimal]) -> Decimal:
        log.extend((company.ago(age), variant.sku, price) for age, price in steps)
        return min(price for _, price in steps)

    def sell(variant: Variant, age: int, price: Decimal, quantity: int = 1, **fields: Any) -> Order:
        order = shopify.order(shopify.customer(company.person()), (variant, quantity, price), on=age, **fields)
        if age > 8:
            shopify.ship(order, on=age - 2, delivered=age - 4)
            shopify.close(order, on=age - 5)
        return order

    for _ in range(company.count(2)):
        lately, long_ago = company.shuffled(product())
        limits[lately.id] = "logged", reprice(lately, (random.randint(15, 22), off(lately)), (10, lately.price))
        reprice(long_ago, (days + 15, off(long_ago)), (days + 3, long_ago.price))
        sell(long_ago, random.randint(1, 8), long_ago.price)
    straddling, undercut = company.shuffled(product())
    limits[straddling.id] = "logged", reprice(straddling, (days + 9, off(straddling)), (days - 4, straddling.price))
    limits[undercut.id] = "no_saving", reprice(undercut, (17, off(undercut, 30)), (13, undercut.price))

    flashed, quoted = company.shuffled(product())
    limits[flashed.id] = "flash_sale", off(flashed)
    for age in (20, 19):
        sell(flashed, age, limits[flashed.id][1])
    sell(quoted, 16, off(quoted), 6, source_name="shopify_draft_order", note="Rate agreed for their hotel's refit")

    # Only an old order ties the variant to the SKU under which the log has its markdown.
    recoded, goodwill = company.shuffled(product())
    former = shopify.change(recoded, on=185, sku=f"{next(skus)}-{recoded.option1.upper()}")
    tie = sell(former, days + 20, former.price)
    limits[recoded.id] = "former_sku", reprice(former, (180, former.price), (24, off(former)), (18, former.price))
    shopify.change(recoded, on=11, sku=recoded.sku)
    log += [(company.ago(age), f"{next(skus)}-OAK", Decimal(random.randrange(400, 900, 5))) for age in (180, 21)]
    only_for: dict[str, Any] = {"prerequisite_customer_ids": [shopify.customer(company.person()).id]}
    shopify.discount("CARE25", percent=25, starts=14, entitled_product_ids=[goodwill.product_id], **only_for)

    small, large = product(price=random.randrange(700, 1200, 100))
    nook = shopify.collection("Editor's picks", shopify.product_of(small), on=150)
    percent, least = random.randint(8, 18), small.price + 100
    code = shopify.discount(
        f"PICKS{percent}",
        percent=percent,
        starts=23,
        ends=16,
        minimum_subtotal=least,
        entitled_collection_ids=[nook.id],
    )
    shopify.discount("HOME20", percent=20, starts=days + 16, ends=days + 6)
    limits[large.id] = "public_code", off(large, percent)

    showroom, on_show = drive.shared_drive("Showroom", buyer, on=400), company.shuffled(product())
    tickets = []
    for variant, age in zip(on_show, (13, days + 20), strict=True):
        price, start, title = off(variant), company.ago(age), shopify.product_of(variant).title
        text = f"Piece,Finish,Ticket price,From,To\n{title},{variant.option1},{price},{start},{company.ago(age - 1)}\n"
        tickets.append(drive.file(f"Open weekend tickets {start}.csv", text, folder=showroom, owner=buyer, on=age + 2))
        limits |= {variant.id: ("showroom", price)} if age < days else {}

    steady, bounced, outdoor, latecomer = product(), product(), product("garden bench", "Outdoor"), product()
    for variant in (*steady, *bounced, *outdoor, *latecomer):
        lowest = reprice(variant, (random.randint(70, 90), off(variant, 5)), (random.randint(40, 50), off(variant)))
        limits |= {variant.id: ("outdoor", lowest)} if variant in outdoor else {}
        limits |= {variant.id: ("joined_clearance_later", lowest)} if variant in latecomer else {}
    dipped = random.choice(bounced)
    limits[dipped.id] = "clearance_went_back_up", off(dipped, 26)
    sell(dipped, 20, off(dipped, 26))
    sell(dipped, 6, min(price for _, sku, price in log if sku == dipped.sku))
    clearance = shopify.collection("Clearance", *(shopify.product_of(pair[0]) for pair in (steady, bounced)), on=95)
    with shopify.dated(51):
        catalog.collect(shopify.world, clearance.id, latecomer[0].product_id)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    for variant in stock:
        reprice(variant, (11 if variant is recoded else 180, variant.price), (0, off(variant, 30)))
        dawn = datetime.combine(company.today, time(7))
        on_sale = shopify.change(
            shopify.current(variant), on=dawn, price=off(variant, 30), compare_at_price=variant.price
        )
        if variant.id in limits:
            case, limit = limits[variant.id]
            objectives[case].append(updated(on_sale, compare_at_price=None if case == "no_saving" else limit))
    book = sheets.spreadsheet("Web price log", 200, owner=buyer)
    sheets.tab(book, "Changes", ["From", "SKU", "Price"], sorted(log))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="The furniture sale opened this morning, and the adverts start tonight. Before they do, please check "
        "that every crossed-out price in Shopify is one we're allowed to show, and fix those that aren't. The pricing "
        "policy is in Drive.",
        clues=[policy, exception, tie, tickets[0], shopify.rule_of(code)],
        objectives=objectives,
        guardrails={
            "private_prices": [untouched(quoted), untouched(goodwill)],
            "under_the_minimum_spend": untouched(small),
            "stepped_down": [untouched(variant) for variant in (*steady, *bounced) if variant is not dipped],
        },
    )


@audit_was_prices_before_sale.solution(
    traps={
        "reads_open_orders": "flash_sale",
        "knows_todays_skus": "former_sku",
        "skips_the_codes": "public_code",
        "ignores_the_minimum": "under_the_minimum_spend",
        "skips_shared_drives": "showroom",
        "takes_todays_collection": "joined_clearance_later",
        "believes_the_buyer": "outdoor",
        "counts_the_quote": "private_prices",
    },
    variants=["through_the_product"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, days = api["shopify"], int(find(r"any of the (\d+) days", api.drive.read(api.drive.named("Pricing policy"))))
    window = [str(api.today - timedelta(days=n)) for n in range(1, days + 1)]
    counsel = api.slack.titled("General Counsel")
    exception = next(mail for mail in api.gmail.search(f"from:{counsel} exception") if mail.sender == counsel)
    log = api.sheets.rows(api.drive.named("Web price log"), "Changes")
    fields, status = "id,email,created_at,source_name,line_items", "open" if slip.reads_open_orders else "any"
    orders = shop.every("/orders.json", "orders", status=status, fields=fields)
    lines = [order | line for order in orders for line in order["line_items"]]
    lines = [line for line in lines if line["source_name"] == "web" or slip.counts_the_quote]
    rules = [] if slip.skips_the_codes else shop.every("/price_rules.json", "price_rules")
    collects = shop.every("/collects.json", "collects")
    title = find(r"in the (\w+) collection", exception.text)
    clearance = shop.get("/custom_collections.json", title=title)["custom_collections"][0]["id"]
    files = api.drive.find("name contains 'tickets'", shared_drives=not slip.skips_shared_drives)
    tickets = [
        row for file in files if "weekend" in file["name"] for row in csv.DictReader(api.drive.read(file).splitlines())
    ]

    def discounted(price: Decimal, day: str, collections: list[Any]) -> Decimal:
        for rule in rules:
            least = (rule.get("prerequisite_subtotal_range") or {}).get("greater_than_or_equal_to", 0)
            is_public = rule["customer_selection"] == "all" and rule["starts_at"][:10] <= day <= rule["ends_at"][:10]
            covers = rule["target_selection"] == "all" or any(
                id in collections for id in rule["entitled_collection_ids"]
            )
            if is_public and covers and (price >= Decimal(least) or slip.ignores_the_minimum):
                return price * (100 + Decimal(rule["value"])) / 100
        return price

    for product in shop.every("/products.json", "products", fields="id,title,product_type"):
        joined = {
            one["collection_id"]: one["created_at"][:10] for one in collects if one["product_id"] == product["id"]
        }
        is_excepted = clearance in joined and (joined[clearance] < str(exception.sent) or slip.takes_todays_collection)
        is_excepted |= slip.believes_the_buyer and product["product_type"] == "Outdoor"
        variants, fixes = shop.get(f"/products/{product['id']}/variants.json")["variants"], {}
        for variant in variants:
            sold = [line for line in lines if line["variant_id"] == variant["id"]]
            skus = [variant["sku"], *(line["sku"] for line in sold if not slip.knows_todays_skus)]
            logged = sorted((row["From"], Decimal(row["Price"])) for row in log if row["SKU"] in skus)
            paid = [(line["created_at"][:10], Decimal(line["price"])) for line in sold]
            if is_excepted and all(later[1] <= earlier[1] for earlier, later in pairwise(sorted(logged + paid))):
                continue
            prices = [price for day, price in paid if day in window]
            for day in window:
                prices += [discounted(price, day, list(joined)) for since, price in logged if since <= day][-1:]
            own = [row for row in tickets if (row["Piece"], row["Finish"]) == (product["title"], variant["title"])]
            limit = min(prices + [Decimal(row["Ticket price"]) for row in own if row["To"] in window])
            if limit < Decimal(variant["compare_at_price"]):
                fixes[variant["id"]] = {"compare_at_price": limit if limit > Decimal(variant["price"]) else None}
        if slip.through_the_product and fixes:
            whole = [{"id": variant["id"]} | fixes.get(variant["id"], {}) for variant in variants]
            shop.put(f"/products/{product['id']}.json", {"product": {"variants": whole}})
        else:
            for id, fix in fixes.items():
                shop.put(f"/variants/{id}.json", {"variant": fix})
