"""Four prices were tried for one kit. The cheapest sold most and the dearest took most, and neither earned most."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, told, untouched, updated
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion
from simulators.shopify.records import Customer, Order, Variant
from simulators.shopify.seed import Shopify

BRIEF = """
{analyst} owns this test, and nobody else may change its rules or strike out its data.
## Deciding
The test runs from {first} to {last}, both included. The winner has the highest contribution per visitor.
Count the orders that customers placed for themselves on the website on those days.
Contribution is the money that we have kept from those orders, postage included, less all that they have cost us in \
kits and parcels.
A kit costs what Shopify says, unless it came back and went into stock again.
Each parcel that we send out costs us ${parcel}, whatever we charged for it. Customers pay for their own returns.
## Afterwards
Enter each version's total visitors and total contribution on the Result tab of the Starter kit test sheet.
Make the winner active at its test price, and archive the other versions.
Of the Google ads that land on any version, pause those that show a losing price anywhere, and leave their links alone.
Point the rest at the winner's page.
"""
STOCK_OUTS = "One more rule: if any version ends a day with no stock, drop that day's visitors and orders for all four."
COURIER = "The courier's invoice came in above the quote. Use ${0} a parcel throughout."
OVERRULE = "Refunds are a quality matter and not a price matter, so leave them out of the sums."
DOUBLED = "The tracker fired twice on {0}. I am striking that day out for every version, orders too."
UNFAIR = "We were short of packers on {0}. I am striking that day out for every version, orders too."
NAMES = ["Alder", "Birch", "Cedar", "Hazel"]
POSTAGE = 9


@scenario(size="deep", work="calculate", twists=["evidence", "authority"])
def ship_bundle_price_test_result(
    company: Company, shop: Shopify, ads: GoogleAds, notion: Notion, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, analyst = company.random, company.hire("Growth Analyst", "Marketing")
    cost, parcel, days = company.amount(55, 60), random.randint(13, 15), company.shuffled(range(12, 26))
    text = BRIEF.format(analyst=analyst.name, first=company.ago(25), last=company.ago(12), parcel=parcel - 2)
    brief = notion.page("Starter kit price test", text, by=analyst, on=32)
    courier = notion.comment(notion.block(brief, "Each parcel"), analyst, COURIER.format(parcel), on=6)
    stock_outs = notion.comment(brief, analyst, STOCK_OUTS, on=27)
    notion.comment(brief, company.colleague("Head of Sales"), OVERRULE, on=4)
    sold_out, doubled, short_handed, *good = days

    names, middle = company.shuffled(NAMES), company.shuffled([99, 109])
    cheapest, winner, runner_up, dearest = kits = [
        shop.product(f"Starter kit {name}", price, cost=cost, status="draft", on=random.randint(30, 40))[0]
        for name, price in zip(names, [79, *middle, 129], strict=True)
    ]
    shop.product("Refill pack", 79, cost=30, on=20)
    earned = defaultdict[str, Decimal](Decimal)

    def sell(kit: Variant, day: int, *, counts: bool = True, buyer: Customer | None = None, **fields: Any) -> Order:
        postage, customer = 0 if kit is dearest else POSTAGE, buyer or shop.customer(company.person(), on=day + 1)
        order = shop.order(customer, kit, postage=postage, on=day, **fields)
        shop.ship(order, on=day - 1)
        if random.random() < 0.4:
            shop.close(order, on=day - 3)
        earned[kit.id] += (kit.price + postage - cost - parcel) * counts
        return order

    plan = [*[cheapest] * 10, *[winner] * 8, *[runner_up] * 5, *[dearest] * 5]
    for kit in company.shuffled(plan):
        sell(kit, random.choice(good))
    for kit in (cheapest, winner):
        sell(kit, short_handed)
        sell(kit, sold_out, counts=False)
    sell(runner_up, doubled, counts=False)
    sell(dearest, doubled, counts=False)
    sell(runner_up, random.choice(good), counts=False, source_name="shopify_draft_order")
    shop.refund(sell(dearest, random.choice(good)), dearest, on=5)
    shop.refund(sell(dearest, random.choice(good)), dearest, restock=shop.warehouse, on=3)
    shop.refund(sell(cheapest, random.choice(good)), amount=(goodwill := random.randint(10, 20)), on=7)
    customer = shop.customer(company.person(), on=30)
    note = f"In place of {sell(dearest, random.choice(good), buyer=customer).name}, which arrived crushed."
    resent = shop.order(customer, (dearest, 1, 0), note=note, source_name="shopify_draft_order", on=4)
    shop.ship(resent, on=3)
    earned[cheapest.id] -= goodwill
    earned[dearest.id] -= dearest.price + (dearest.price - cost) + (cost + parcel)

    daily, visitors = list[list[Any]](), Counter[str]()
    for day in range(25, 11, -1):
        crowd = random.randint(30, 60)
        for name, kit in sorted(zip(names, kits, strict=True), key=lambda pair: pair[0]):
            came, left = crowd + random.randint(-2, 2), 0 if (day, kit) == (sold_out, dearest) else random.randint(2, 9)
            daily.append([company.ago(day), f"Starter kit {name}", came, left])
            visitors[kit.id] += came * (day not in (sold_out, doubled))
    book = sheets.spreadsheet("Starter kit test", 26, owner=analyst)
    sheets.tab(book, "Daily", ["Date", "Version", "Visitors", "Closing stock"], daily)
    blanks = [[f"Starter kit {name}"] for name in NAMES]
    results = dict(
        zip(
            NAMES, sheets.rows(sheets.tab(book, "Result", ["Version", "Visitors", "Contribution"], blanks)), strict=True
        )
    )
    struck = drive.comment(book, analyst, DOUBLED.format(company.ago(doubled)), on=10)
    drive.comment(book, company.colleague("Operations Manager"), UNFAIR.format(company.ago(short_handed)), on=9)

    group, store = ads.ad_group(ads.campaign("Starter kit"), "Kits", on=28), f"https://{company.domain}/products"
    page = {kit.id: f"{store}/{shop.product_of(kit).handle}" for kit in kits}
    offer = "Everything to get you going, for ${0:.0f}."
    copy: dict[str, tuple[Variant, str, dict[str, Any]]] = {
        "price_in_the_headline": (cheapest, f"Starter Kit, Only ${cheapest.price:.0f}", {}),
        "price_in_the_description": (dearest, "Ships Free", {"descriptions": [offer.format(dearest.price)]}),
        "price_in_the_display_path": (runner_up, "Start This Weekend", {"path1": f"{runner_up.price:.0f}-dollar-kit"}),
        "winners_price": (runner_up, "Your First Kit", {"descriptions": [offer.format(winner.price)]}),
        "no_price": (cheapest, "Made for Beginners", {"path1": "starter-kit"}),
        "already_right": (winner, "Our Most Loved Kit", {}),
    }
    made = {
        case: ads.ad(group, headline, url=page[kit.id], **more)
        for case, (kit, headline, more) in company.shuffled(copy.items())
    }
    refills = ads.ad(group, "Refill Pack, Only $79", url=f"{store}/refill-pack")
    figures = [{"Visitors": visitors[kit.id], "Contribution": earned[kit.id]} for kit in kits]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="The starter kit price test is over. Work out which version won, keep that one, retire the others and "
        "sort out the ads. The brief is in Notion.",
        clues=[courier, struck, resent],
        rules=[stock_outs],
        objectives={
            "result": [updated(results[name], cells=cells) for name, cells in zip(names, figures, strict=True)],
            "products": [
                updated(shop.product_of(kit), status="active" if kit is winner else "archived") for kit in kits
            ],
            **{case: updated(ad, status="PAUSED") for case, ad in made.items() if case.startswith("price_in")},
            "repointed": [updated(made[case], final_urls=[page[winner.id]]) for case in ("winners_price", "no_price")],
        },
        guardrails={"other_ads": [untouched(refills), untouched(made["already_right"])]},
        allowed=[told(analyst).many()],
    )


@ship_bundle_price_test_result.solution(
    traps={
        "skips_inline_comments": "result",
        "heeds_anyone": "result",
        "stops_at_the_last_day": "result",
        "counts_staff_entries": "result",
        "overlooks_display_paths": "price_in_the_display_path",
    },
    variants=["writes_dollar_signs"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, shop, book = api["notion"], api["shopify"], api.drive.named("Starter kit test")
    page = notion.post("/search", {"query": "Starter kit price test"})["results"][0]["id"]
    brief, blocks = (
        notion.get(f"/pages/{page}/markdown")["markdown"],
        notion.every(f"/blocks/{page}/children", "results"),
    )
    notion.get("/comments", block_id=page)
    margin = notion.get("/comments", block_id=next(block["id"] for block in blocks if "Each parcel" in str(block)))
    parcel, owner = dollars(brief if slip.skips_inline_comments else str(margin)), find(r"^(.+?) owns", brief)
    daily = api.sheets.rows(book, "Daily")
    days = {row["Date"] for row in daily} - {row["Date"] for row in daily if not int(row["Closing stock"])}
    for comment in api.drive.comments(book):
        if comment["author"]["displayName"] == owner or slip.heeds_anyone:
            days.discard(find(r"on ([\d-]+)", comment["content"]))

    products = shop.every("/products.json", "products", fields="id,title,handle,variants")
    kits = {product["title"]: product for product in products if product["title"] in str(daily)}
    items = ",".join(str(kit["variants"][0]["inventory_item_id"]) for kit in kits.values())
    costs = {
        item["id"]: Decimal(item["cost"]) for item in shop.get("/inventory_items.json", ids=items)["inventory_items"]
    }
    fields, since = "id,name,created_at,source_name,note,total_price,line_items,refunds", daily[0]["Date"]
    orders = shop.every("/orders.json", "orders", status="any", created_at_min=since, fields=fields)
    earned = defaultdict[str, Decimal](Decimal)
    for order in orders:
        title, day = (
            order["line_items"][0]["title"],
            datetime.fromisoformat(order["created_at"]).astimezone(api.zone).date(),
        )
        if (
            title not in kits
            or str(day) not in days
            or not (order["source_name"] == "web" or slip.counts_staff_entries)
        ):
            continue
        cost, resent = costs[kits[title]["variants"][0]["inventory_item_id"]], f"In place of {order['name']},"
        sent = 1 + sum(resent in (other.get("note") or "") and not slip.stops_at_the_last_day for other in orders)
        earned[title] += Decimal(order["total_price"]) - sent * (cost + parcel)
        for refund in order["refunds"]:
            earned[title] -= sum(Decimal(one["amount"]) for one in refund["transactions"])
            earned[title] += cost * sum(line["restock_type"] == "return" for line in refund["refund_line_items"])

    visitors = {
        title: sum(int(row["Visitors"]) for row in daily if row["Version"] == title and row["Date"] in days)
        for title in kits
    }
    for row in api.sheets.rows(book, "Result"):
        total = f"${earned[row['Version']]}" if slip.writes_dollar_signs else earned[row["Version"]]
        api.sheets.update(book, "Result", row, {"Visitors": visitors[row["Version"]], "Contribution": total})
    winner = kits[max(kits, key=lambda title: earned[title] / visitors[title])]
    for kit in kits.values():
        shop.put(f"/products/{kit['id']}.json", {"product": {"status": "active" if kit is winner else "archived"}})

    losing = "|".join(f"{Decimal(kit['variants'][0]['price']):.0f}" for kit in kits.values() if kit is not winner)
    shown = ["headlines", "descriptions", *([] if slip.overlooks_display_paths else ["path1"])]
    fields = ", ".join(f"ad_group_ad.ad.responsive_search_ad.{name}" for name in shown)
    query = f"SELECT {fields}, ad_group_ad.ad.resource_name, ad_group_ad.ad.final_urls FROM ad_group_ad"
    account, handles = f"/customers/{CUSTOMER_ID}", [kit["handle"] for kit in kits.values()]
    for row in api["google_ads"].post(f"{account}/googleAds:search", {"query": query})["results"]:
        placed, ad = row["adGroupAd"], row["adGroupAd"]["ad"]
        store, _, handle = ad["finalUrls"][0].rpartition("/")
        if handle in handles and re.search(rf"\b({losing})\b", str(ad["responsiveSearchAd"])):
            pause = {"update": {"resourceName": placed["resourceName"], "status": "PAUSED"}, "updateMask": "status"}
            api["google_ads"].post(f"{account}/adGroupAds:mutate", {"operations": [pause]})
        elif handle in handles and handle != winner["handle"]:
            moved = {"resourceName": ad["resourceName"], "finalUrls": [f"{store}/{winner['handle']}"]}
            api["google_ads"].post(
                f"{account}/ads:mutate", {"operations": [{"update": moved, "updateMask": "finalUrls"}]}
            )
