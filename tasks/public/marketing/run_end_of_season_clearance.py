"""A camping clearance: stock and floors set the prices, prices decide what the ads may claim, and claims the email."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import ROUND_UP, Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    one_of,
    scenario,
    updated,
)
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.seed import GoogleAds
from simulators.google_sheets.seed import GoogleSheets
from simulators.mailchimp.records import Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.records import DiscountCode, Order, Variant
from simulators.shopify.seed import Shopify

PLAN = """
The clearance covers every product in Shopify, and runs to the end of {last}. Its categories are the product
types. Every price must be in place before any ad is switched on.

Prices. A product's cover is its sellable stock divided by its average weekly sales over the last four weeks, net of
cancellations and returns. From 8 weeks of cover take 20% off the full price, from 16 weeks 30%, and from 26 weeks 40%.
Leave the rest alone. Show the full price as the compare-at price.

Two floors come first. A variant must bring in its cost plus 10%, even from a shopper who also uses a discount code
that is good for it; round that price up to the cent. And it may not go below the supplier's minimum in the Supplier
terms spreadsheet, unless the person named there has waived it.

Ads. Each category has ads ready in Google Ads. Switch on the one with the largest saving that at least half of the
category's variants now give, and see that nothing keeps it from showing for the whole sale. Change no more than
that takes.

Email. Schedule the Mailchimp draft for the category with the largest advertised saving, for 10:00 office time on
{mailing}. It goes to the Campers audience, less anyone who in those four weeks paid full price for something in that
category and kept it.
"""
WAIVER = "For your clearance we waive our minimum price on the lines that we have discontinued. The list is attached."
NOD = "Between us, nobody is watching prices this late in the year. Go as low as you like on ours."
MODELS = """Alder Basin Cairn Delta Ember Fjord Glade Heath Inlet Juniper Knoll Larch Mesa Nimbus Osprey Pinyon Quarry
Ridge Sierra Tundra Upland Vista Willow Yarrow"""
COLORS = ["Moss", "Rust", "Slate", "Sand"]
# For each category, the saving that it can advertise, and its products with the markdowns that their cover calls for.
SHELVES = [
    (40, [("waived", 40), ("returned", 40), ("plain", 40), ("outlet", 30), ("plain", 30), ("plain", 0)]),
    (30, [("coded", 40), ("lapsed_code", 40), ("plain", 40), ("plain", 30), ("reduced", 20), ("plain", 0)]),
    (20, [("nodded", 40), ("still_made", 40), ("plain", 30), ("damaged", 20), ("archived", 20), ("plain", 0)]),
    (30, [("costly", 40), ("plain", 40), ("cancelled", 30), ("plain", 30), ("plain", 20), ("plain", 20)]),
]
STOCK_PER_COLOR, CLAIMS, CENT = {0: 1, 20: 3, 30: 5, 40: 8}, (20, 30, 40), Decimal("0.01")


@scenario(size="long", work="publish", twists=["coupled", "authority", "ordering"], bare=[Shopify])
def run_end_of_season_clearance(
    company: Company, shopify: Shopify, ads: GoogleAds, mailchimp: Mailchimp, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    last, mailing = company.ago(-random.randint(18, 24)), company.ago(-random.randint(2, 4))
    plan = gmail.mail(head, "Camping clearance plan", PLAN.format(last=last, mailing=mailing), on=1)
    lenient, strict, other = makers = [company.business(trade) for trade in ("Outdoor", "Gear", "Equipment")]
    outlet, cage = shopify.location("Outlet store"), shopify.location("Damaged goods, not for sale")
    campers, summer = mailchimp.audience("Campers"), shopify.discount("SUMMER10", percent=10, starts=60, ends=3)
    kinds, models = company.shuffled(["Tent", "Sleeping bag", "Stove", "Chair"]), company.shuffled(MODELS.split())
    prices, minimums, firsts = defaultdict[str, list[Any]](list), [], dict[str, Variant]()
    readers, left_out = list[Person](), list[Person]()

    def sell(variant: Variant, quantity: int = 2, on: int = 0, code: DiscountCode | None = None) -> Order:
        """Buyers of two categories are on the mailing list. With no date or code, it is a recent full-price sale."""
        buyer, age = company.person(), on or random.randint(8, 24)
        order = shopify.order(shopify.customer(buyer), (variant, quantity), on=age, code=code)
        kind = shopify.product_of(variant).product_type
        readers.extend([buyer] * (kind in kinds[:2]))
        left_out.extend([buyer] * (kind == kinds[0] and not on and not code))
        return order

    shelved = [(kind, *entry) for kind, (_, shelf) in zip(kinds, SHELVES, strict=True) for entry in shelf]
    for kind, case, depth in company.shuffled(shelved):
        title, full = f"{models.pop()} {kind.lower()}", Decimal(random.randrange(60, 300, 10))
        maker = {"waived": lenient, "still_made": lenient, "nodded": strict}.get(case, other)
        cost = full * (54 if "code" in case else random.randint(35, 45)) / 100
        details: dict[str, Any] = {"option": "Color", "product_type": kind, "vendor": maker.name, "cost": cost}
        tags = ["discontinued"] * (case == "still_made" or random.random() < 0.2)
        variants = shopify.product(title, full, COLORS, stock=STOCK_PER_COLOR[depth], tags=tags, **details)
        firsts[case], floors = variants[0], dict.fromkeys(COLORS, Decimal(0))
        minimum = full * (random.choice([75, 78]) if maker is not other else 50) / 100
        minimums.append((title, maker.name, minimum))
        if case in ("still_made", "nodded"):
            floors = dict.fromkeys(COLORS, minimum)
        elif case == "coded":
            floors = dict.fromkeys(COLORS, (cost * Decimal("1.375")).quantize(CENT, ROUND_UP))
        elif case == "costly":
            dear = random.choice(variants)
            shopify.change(shopify.item_of(dear), cost=full * 62 / 100, on=40)
            floors[dear.option1] = full * 682 / 1000
        elif case == "outlet":
            shopify.stock(variants[0], 0)
            shopify.stock(variants[1], 0)
            shopify.stock(variants[0], 10, outlet)
        elif case == "damaged":
            shopify.stock(variants[1], 7, cage)

        # Four units net in four weeks, so that each unit in stock is a week of cover.
        one, two = random.sample(variants, 2)
        sell(one, code=summer if case == "outlet" else None)
        second = sell(two)
        if case in ("archived", "waived"):
            shopify.ship(second, on=6)
            shopify.close(second, on=5)
        elif case == "returned":
            sent_back = sell(one, 3, on=20)
            shopify.ship(sent_back, on=19)
            shopify.refund(sent_back, (one, 3), on=9, note="Returned")
            sell(two, on=random.randint(34, 45))
        elif case == "cancelled":
            shopify.cancel(sell(one, 4, on=12), on=11)
        for variant in variants if depth else ():
            if case == "reduced":
                shopify.change(variant, price=full * 9 / 10, compare_at_price=full, on=4)
            price = max(full * (100 - depth) / 100, floors[variant.option1])
            prices["prices" if case == "plain" else case].append(updated(variant, price=price, compare_at_price=full))

    club, fair = (
        shopify.collection(title, shopify.product_of(firsts[case]), on=90)
        for title, case in (("Trail club picks", "coded"), ("Outdoor show picks", "lapsed_code"))
    )
    code = shopify.discount("TRAILCLUB", percent=20, starts=80, entitled_collection_ids=[club.id])
    shopify.discount("SHOW20", percent=20, starts=70, ends=30, entitled_collection_ids=[fair.id])
    book = sheets.spreadsheet("Supplier terms", 150, owner=company.hire("Buyer"))
    sheets.tab(book, "Minimums", ["Product", "Supplier", "Minimum advertised price"], sorted(minimums))
    sheets.tab(book, "Suppliers", ["Supplier", "Pricing decided by"], [(one.name, one.contact.email) for one in makers])
    dropped = {"Discontinued.txt": f"Zephyr lantern\n{shopify.product_of(firsts['waived']).title}\nZenith tarp"}
    waiver = gmail.mail(lenient.contact, "End of season prices", WAIVER, attachments=dropped, on=6)
    gmail.mail(company.person(strict, "Field Sales"), "Your end of season prices", NOD, on=4)

    switched, unblocked = [], dict[str, Any]()
    for n in company.shuffled(range(len(kinds))):
        ends = f"{last - timedelta(days=9)} 23:59:59" if n == 1 else None
        campaign = ads.campaign(f"Clearance | {kinds[n]}", 60, locations=["United States"], end_date_time=ends, on=12)
        group = ads.ad_group(campaign, kinds[n], status="PAUSED" if n == 2 else "ENABLED", on=12)
        ads.keyword(group, f"{kinds[n].lower()} sale", on=12)
        ready = {claim: ads.ad(group, f"Save {claim}% on Camping Gear", status="PAUSED", on=11) for claim in CLAIMS}
        switched.append(updated(ready[SHELVES[n][0]], status="ENABLED"))
        if n == 1:
            closes = one_of(f"{last} 23:59:59", f"{last + timedelta(days=1)} 00:00:00", None)
            unblocked["ends_too_soon"] = updated(campaign, end_date_time=closes)
        elif n == 2:
            unblocked["paused_ad_group"] = updated(group, status="ENABLED")

    readers += [company.person() for _ in range(company.count(3))]
    members = [mailchimp.member(person, audience=campers, on=random.randint(50, 300)) for person in readers]
    drafts = {
        kind: mailchimp.campaign(f"Clearance: every {kind.lower()} must go", "The sale is on.", to=campers, on=10)
        for kind in company.shuffled(kinds)
    }
    recipients = [person.email for person in readers if person not in left_out]
    at, draft = datetime.combine(mailing, time(10), company.zone), drafts[kinds[0]]
    return Brief(
        requester=head,
        request="Time to kick off the camping clearance. Please set the markdowns, switch on the matching ads and "
        "schedule the email. I mailed you the plan yesterday.",
        clues=[plan, waiver, shopify.rule_of(code)],
        objectives={
            **prices,
            "ads": switched,
            **unblocked,
            "email": updated(draft, status="schedule", send_time=at, recipients=recipients),
        },
        guardrails={
            "prices_first": [in_order(price, ad) for own in prices.values() for price in own for ad in switched]
        },
        allowed=[
            updated(draft, saved_segment_id=ANY, conditions=ANY, match=ANY),
            *(updated(member, tags=ANY) for member in members),
            created(Segment, list_id=campers).many(),
        ],
    )


def switch_on_ads(api: Api, claims: dict[str, int], last: str, slip: Slips) -> None:
    ads, account = api["google_ads"], f"/customers/{CUSTOMER_ID}"

    def change(collection: str, record: Any, **fields: str) -> None:
        operation = {"update": {"resourceName": record["resourceName"], **fields}, "updateMask": ",".join(fields)}
        ads.post(f"{account}/{collection}:mutate", {"operations": [operation]})

    query = (
        "SELECT ad_group_ad.ad.responsive_search_ad.headlines, ad_group.name, ad_group.status, campaign.end_date_time "
        "FROM ad_group_ad WHERE campaign.name LIKE 'Clearance%'"
    )
    for row in ads.post(f"{account}/googleAds:search", {"query": query})["results"]:
        if f"Save {claims[row['adGroup']['name']]}%" in str(row):
            change("adGroupAds", row["adGroupAd"], status="ENABLED")
            if row["adGroup"]["status"] == "PAUSED":
                change("adGroups", row["adGroup"], status="ENABLED")
            if row["campaign"].get("endDateTime", last) < last and not slip.ignores_end_dates:
                change("campaigns", row["campaign"], endDateTime=f"{last} 23:59:59")


def schedule_email(api: Api, kind: str, left_out: list[str], day: date) -> None:
    mailchimp = api["mailchimp"]
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == "Campers")
    members = mailchimp.every(f"/lists/{audience}/members", "members", status="subscribed")
    wanted = [one["email_address"] for one in members if one["email_address"] not in left_out]
    tag = mailchimp.post(f"/lists/{audience}/segments", {"name": "Clearance", "static_segment": wanted})
    drafts = mailchimp.every("/campaigns", "campaigns", list_id=audience)
    path = next(f"/campaigns/{one['id']}" for one in drafts if kind.lower() in one["settings"]["subject_line"])
    mailchimp.patch(path, {"recipients": {"list_id": audience, "segment_opts": {"saved_segment_id": tag["id"]}}})
    mailchimp.post(f"{path}/actions/schedule", {"schedule_time": datetime.combine(day, time(10), api.zone).isoformat()})


@run_end_of_season_clearance.solution(
    traps={
        "skips_archived_orders": "archived",
        "counts_damaged_stock": "damaged",
        "ignores_codes": "coded",
        "takes_any_waiver": "nodded",
        "ignores_end_dates": "ends_too_soon",
        "ads_first": "prices_first",
    },
    variants=["a_product_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, plan, book = api["shopify"], api.gmail.search("subject:clearance")[0].text, api.drive.named("Supplier terms")
    deciders = [row["Pricing decided by"] for row in api.sheets.rows(book, "Suppliers")]
    minimums = {}
    notices = [mail for mail in api.gmail.search('subject:"season prices"') if mail.sender in deciders]
    waived = "".join(api.gmail.attachment(mail) for mail in notices)
    for row in api.sheets.rows(book, "Minimums"):
        is_free = row["Product"] in waived or slip.takes_any_waiver
        minimums[row["Product"]] = Decimal(0 if is_free else row["Minimum advertised price"])
    products = shop.every("/products.json", "products", fields="id,title,product_type,variants")
    kinds = {product["id"]: product["product_type"] for product in products}
    items = [str(variant["inventory_item_id"]) for product in products for variant in product["variants"]]
    costed = shop.every("/inventory_items.json", "inventory_items", ids=",".join(items))
    costs, stock = {item["id"]: Decimal(item["cost"]) for item in costed}, Counter[int]()
    for place in shop.get("/locations.json")["locations"]:
        if "not for sale" not in place["name"] or slip.counts_damaged_stock:
            levels = shop.every(f"/locations/{place['id']}/inventory_levels.json", "inventory_levels")
            stock.update({level["inventory_item_id"]: level["available"] for level in levels})
    codes = {}
    for rule in [] if slip.ignores_codes else shop.every("/price_rules.json", "price_rules"):
        for collection in [] if rule["ends_at"] else rule["entitled_collection_ids"]:
            for collect in shop.every("/collects.json", "collects", collection_id=collection):
                codes[collect["product_id"]] = -Decimal(rule["value"])

    sold, paid_in_full = Counter[int](), defaultdict[str, list[str]](list)
    status, since = "open" if slip.skips_archived_orders else "any", str(api.today - timedelta(weeks=4))
    fields = "email,cancelled_at,total_discounts,line_items,refunds"
    for order in shop.every("/orders.json", "orders", fields=fields, status=status, created_at_min=since):
        (line,) = order["line_items"]
        returned = sum(one["quantity"] for refund in order["refunds"] for one in refund["refund_line_items"])
        kept = 0 if order["cancelled_at"] else line["quantity"] - returned
        sold[line["product_id"]] += kept
        if kept and not Decimal(order["total_discounts"]):
            paid_in_full[kinds[line["product_id"]]].append(order["email"])

    ladder = [(int(weeks), int(off)) for weeks, off in re.findall(r"(\d+) weeks\D+(\d+)%", plan.split("returns")[1])]
    changes, savings = defaultdict[int, list[Any]](list), defaultdict[str, list[Decimal]](list)
    for product in products:
        cover = sum(stock[variant["inventory_item_id"]] for variant in product["variants"]) * 4 / sold[product["id"]]
        depth = max((off for weeks, off in ladder if cover >= weeks), default=0)
        for variant in product["variants"]:
            full = Decimal(variant["compare_at_price"] or variant["price"])
            floor = costs[variant["inventory_item_id"]] * 110 / (100 - codes.get(product["id"], 0))
            price = max(full * (100 - depth) / 100, floor, minimums[product["title"]]).quantize(CENT, ROUND_UP)
            savings[product["product_type"]].append(100 - price * 100 / full)
            if depth:
                changes[product["id"]].append({"id": variant["id"], "price": price, "compare_at_price": full})
    claims = {
        kind: max(off for _, off in ladder if 2 * sum(saving >= off for saving in given) >= len(given))
        for kind, given in savings.items()
    }

    last = find(r"end of ([\d-]+)", plan)
    if slip.ads_first:
        switch_on_ads(api, claims, last, slip)
    for id, variants in changes.items():
        if slip.a_product_at_a_time:
            shop.put(f"/products/{id}.json", {"product": {"variants": variants}})
        else:
            for variant in variants:
                shop.put(f"/variants/{variant['id']}.json", {"variant": variant})
    if not slip.ads_first:
        switch_on_ads(api, claims, last, slip)
    deepest = max(claims, key=lambda kind: claims[kind])
    schedule_email(api, deepest, paid_in_full[deepest], date.fromisoformat(find(r"time on ([\d-]+)", plan)))
