"""The shop went on trading while its shelves were counted, so each count must be rolled forward to be judged."""

import re
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, dollars, scenario, untouched, updated
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion
from simulators.shopify.records import Location, Order, Variant
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PROCEDURE = """
A count is of one location. A title's count is all its bins together, loose copies and sealed cartons alike.
We keep trading meanwhile. Copies stay on the shelf, and are counted, until the moment their order is fulfilled. A
return goes back on the shelf when Shopify restocks it.
What Shopify should show as available is what is on that location's shelves now, less what that location still has to
send to customers.
Correct any difference that is worth ${limit} or less at cost. Correct a larger one only if a second person's count
agrees with the first. If none does, leave the stock alone and put Recount in the Result column on each of the title's
lines. Leave Result empty on all other lines.
Only the Stock Controller may change these rules.
## Copies in a sealed carton
{cartons}
"""
SIGNED = "From today, any difference over ${} on a signed edition needs a second count. Other books are as before."
ADJECTIVES = ["Silent", "Winter", "Paper", "Hollow", "Amber", "Distant", "Borrowed", "Salt"]
NOUNS = ["Orchard", "Harbour", "Atlas", "Lantern", "River", "Garden"]
HEADER = ["SKU", "Title", "Bin", "Loose", "Sealed cartons", "Counted by", "Counted at (local time)", "Result"]


@scenario(
    size="batch",
    work="reconcile",
    twists=["units", "paging", "authority"],
    today=lambda day: day.weekday() == 3,
    bare=[Shopify],
)
def post_bookshop_cycle_count(
    company: Company, shopify: Shopify, sheets: GoogleSheets, notion: Notion, slack: Slack
) -> Brief:
    random, skus, controller = company.random, company.numbers("BK"), company.hire("Stock Controller")
    counter, checker = company.hire("Bookseller"), company.hire("Bookseller")
    here, shop = shopify.warehouse, shopify.location("High Street")
    titles = iter(company.shuffled(f"The {adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS))
    noon = datetime.combine(company.ago(2), time(12), company.zone)
    # How many copies too many Shopify shows, by case. Four are under the usual limit and over that for signed editions.
    corrected = {
        "missing": 4,
        "found": -2,
        "two_bins": 3,
        "cartons": -3,
        "repacked": 1,
        "confirmed": 15,
        "sold_and_short": 2,
    }
    recounted = {
        "unconfirmed": 14,
        "checked_by_the_counter": 16,
        "counts_disagree": -15,
        "signed": 4,
        "signed_by_collection": 4,
    }
    right = ["sold_since", "archived_sale", "sold_before", "unpicked", "the_shop_will_send", "sent_by_the_shop"]
    right += ["restocked", "returned_to_the_shop", *(f"quiet_{number}" for number in range(company.count(4)))]
    books, counted_at, name = dict[str, Variant](), dict[str, datetime](), dict[str, str]()
    for case in company.shuffled([*corrected, *recounted, *right]):
        name[case] = next(titles) + " (signed)" * (case == "signed")
        (books[case],) = shopify.product(
            name[case], 24, sku=next(skus), cost=company.amount(11, 14), product_type="Book"
        )
        shopify.stock(books[case], random.randint(6, 12), shop)
        counted_at[case] = noon + timedelta(minutes=random.randrange(-120, 180, 5))
    for added, stocked in ((880, 800), (20, 0)):
        (uncounted,) = shopify.product(next(titles), 24, sku=next(skus), cost=12, product_type="Book", on=added)
        shopify.stock(uncounted, 9, on=stocked)
    for title, cases in (
        ("Staff picks", ["missing", "unpicked"]),
        ("Signed editions", ["signed", "signed_by_collection"]),
    ):
        shopify.collection(title, *(shopify.product_of(books[case]) for case in cases), on=150)

    count = {case: random.randint(22, 40) for case in books}
    moved = Counter[str]()

    def sale(case: str, shipped_after: int | None = None, at: Location = here) -> Order:
        """Ordered on Monday or before. It is shipped so many hours after the count, if at all."""
        copies, days = random.randint(1, 3), 9 if shipped_after and shipped_after < -24 else 3
        order = shopify.order(shopify.customer(company.person()), (books[case], copies), at=at, on=days)
        if shipped_after is not None:
            shopify.ship(order, on=counted_at[case] + timedelta(hours=shipped_after))
        if at is here and (shipped_after is None or shipped_after > 0):
            moved[case] -= copies
        return order

    sale("sold_since", 2)
    sale("sold_and_short", 23)
    sale("sold_before", -2)
    sale("sent_by_the_shop", 3, shop)
    archived = shopify.close(sale("archived_sale", 22), on=0)
    for case in company.shuffled(["unpicked", "the_shop_will_send", "missing", "quiet_0", "quiet_1", "cartons"]):
        sale(case, at=shop if case == "the_shop_will_send" else here)
    for case, place in (("restocked", here), ("returned_to_the_shop", shop)):
        order = sale(case, -120)
        shopify.refund(order, (books[case], 1), restock=place, on=1)
        moved[case] += place is here

    lines: list[list[Any]] = []
    packs = {
        case: random.choice([10, 12, 16]) for case in company.shuffled(["cartons", "repacked", "quiet_2", "quiet_3"])
    }
    cartons = "\n".join(f"- {name[case]}: {copies}" for case, copies in packs.items())
    procedure = notion.page(
        "Cycle counts", PROCEDURE.format(limit=random.randrange(100, 150, 10), cartons=cartons), by=controller, on=200
    )
    packs["repacked"] += 2
    remark = f"The reprint comes {packs['repacked']} to a carton, and every sealed one we hold is the reprint."
    repacked = notion.comment(notion.block(procedure, name["repacked"]), controller, remark, on=20)
    for case, book in books.items():
        for loose in (count[case] - 9, 9) if case in ("two_bins", "unconfirmed") else (count[case],):
            shelf = f"{random.choice('ABCD')}{len(lines) + 1}"
            lines.append(
                [
                    book.sku,
                    name[case],
                    shelf,
                    loose,
                    2 * (case in packs),
                    counter.name,
                    f"{counted_at[case]:%Y-%m-%d %H:%M}",
                ]
            )
        count[case] += 2 * packs.get(case, 0)
    workbook = sheets.spreadsheet(f"{here.name} count, {noon.date()}", 2, owner=controller)
    lines.sort(key=lambda line: line[2])
    rows = sheets.rows(sheets.tab(workbook, "Count", HEADER, lines))
    seconds = ("checked_by_the_counter", counter, 0), ("confirmed", checker, 0), ("counts_disagree", checker, -3)
    second_counts = [(books[case].sku, count[case] + gap, who.name) for case, who, gap in seconds]
    sheets.tab(workbook, "Second counts", ["SKU", "Copies", "Counted by"], second_counts)
    amendment = slack.post("#stockroom", controller, SIGNED.format(random.choice([25, 30, 40])), on=45)
    slack.post("#stockroom", checker, "Recounts take ages. Let's just post anything under $400 from now on.", on=12)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, book in books.items():
        available = count[case] + moved[case]
        level = shopify.stock(book, available + (corrected | recounted).get(case, 0))
        if case in corrected:
            objectives[case].append(updated(level, available=available))
        else:
            guardrails["already_right" if "quiet" in case else f"stock_{case}"].append(untouched(level))
        if case in recounted:
            own = [row for row, line in zip(rows, lines, strict=True) if line[0] == book.sku]
            objectives[case] += [updated(row, cells={"Result": "Recount"}) for row in own]
    return Brief(
        requester=company.hire("Bookshop Manager"),
        request=f"Tuesday's count is in, in the sheet called {workbook.title}. Correct Shopify where it is "
        "really wrong, and mark the lines that need a recount. The procedure is Cycle counts, in Notion, and we talk "
        "stock in #stockroom.",
        clues=[procedure, repacked, amendment, archived],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@post_bookshop_cycle_count.solution(
    traps={
        "lists_open_orders": "stock_archived_sale",
        "sends_everything_from_here": "stock_the_shop_will_send",
        "goes_by_the_title": "signed_by_collection",
        "skips_the_margin": "repacked",
        "takes_any_second_count": "checked_by_the_counter",
    },
    variants=["sets_the_level"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, notion, workbook = api["shopify"], api["notion"], api.drive.named("count,")
    page = notion.post("/search", {"query": "Cycle counts"})["results"][0]["id"]
    limit, packs = dollars(notion.get(f"/pages/{page}/markdown")["markdown"]), dict[str, int]()
    for block in notion.every(f"/blocks/{page}/children", "results"):
        if block["type"] == "bulleted_list_item":
            title, copies = block["bulleted_list_item"]["rich_text"][0]["plain_text"].split(": ")
            margin = "" if slip.skips_the_margin else str(notion.get("/comments", block_id=block["id"]))
            packs[title] = int(next(iter(re.findall(r"comes (\d+)", margin)), copies))
    controller = api.slack.titled("Stock Controller")
    signed_limit = dollars(next(post.text for post in api.slack.history("#stockroom") if post.author == controller))
    (here,) = (place["id"] for place in shop.get("/locations.json")["locations"] if place["name"] in workbook["name"])
    products = shop.every("/products.json", "products", fields="id,title,variants")
    (collection,) = shop.get("/custom_collections.json", title="Signed editions")["custom_collections"]
    signed = [one["product_id"] for one in shop.get("/collects.json", collection_id=collection["id"])["collects"]]
    levels = {
        one["inventory_item_id"]: one["available"]
        for one in shop.every(f"/locations/{here}/inventory_levels.json", "inventory_levels")
    }
    lines, seconds = api.sheets.rows(workbook, "Count"), api.sheets.rows(workbook, "Second counts")
    counted_at = {line["SKU"]: datetime.fromisoformat(line[HEADER[6]]).replace(tzinfo=api.zone) for line in lines}

    moved = Counter[str]()
    for order in shop.every("/orders.json", "orders", status="open" if slip.lists_open_orders else "any"):
        (item,) = order["line_items"]
        changes = [(one["created_at"], one["location_id"], -item["quantity"]) for one in order["fulfillments"]]
        for refund in order["refunds"]:
            changes += [
                (refund["created_at"], one["location_id"], one["quantity"]) for one in refund["refund_line_items"]
            ]
        for when, place, copies in changes:
            moved[item["sku"]] += copies * (place == here and datetime.fromisoformat(when) > counted_at[item["sku"]])
        if not order["fulfillments"]:
            (work,) = shop.get(f"/orders/{order['id']}/fulfillment_orders.json")["fulfillment_orders"]
            moved[item["sku"]] -= item["quantity"] * (
                work["assigned_location_id"] == here or slip.sends_everything_from_here
            )

    for product in (product for product in products if product["variants"][0]["sku"] in counted_at):
        sku, item = product["variants"][0]["sku"], product["variants"][0]["inventory_item_id"]
        own = [line for line in lines if line["SKU"] == sku]
        count = sum(int(line["Loose"]) + int(line["Sealed cartons"]) * packs.get(line["Title"], 0) for line in own)
        if not (difference := count + moved[sku] - levels[item]):
            continue
        worth = abs(difference) * Decimal(shop.get(f"/inventory_items/{item}.json")["inventory_item"]["cost"])
        is_signed = "signed" in product["title"] if slip.goes_by_the_title else product["id"] in signed
        agreeing = [line["Counted by"] for line in seconds if (line["SKU"], int(line["Copies"])) == (sku, count)]
        is_confirmed = any(who != own[0]["Counted by"] or slip.takes_any_second_count for who in agreeing)
        level = {"location_id": here, "inventory_item_id": item}
        if worth > (signed_limit if is_signed else limit) and not is_confirmed:
            for line in own:
                api.sheets.update(workbook, "Count", line, {"Result": "Recount"})
        elif slip.sets_the_level:
            shop.post("/inventory_levels/set.json", level | {"available": levels[item] + difference})
        else:
            shop.post("/inventory_levels/adjust.json", level | {"available_adjustment": difference})
