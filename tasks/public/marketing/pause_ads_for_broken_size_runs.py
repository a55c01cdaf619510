"""A running shop pays for clicks on shoes that are gone in the usual sizes. Not every click lands where it seems."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import AdGroup
from simulators.google_ads.seed import GoogleAds
from simulators.shopify.records import Product
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

RULES = """
When shoe ads may run

An ad group in a Shoes campaign runs only while the product on which its clicks really land is on sale in our Shopify
store in at least three of its four core sizes. Those are 9 to 12 for men and 7 to 10 for women.

A size is on sale if a pair is available at a location that ships web orders today. The Merchandising base in Airtable
lists those, and the Logistics Manager announces changes here in Slack. For a product tagged pre-order, a size also
counts if the supplier's latest word is that it will reach us within ten business days; see Deliveries in that base.

Pause each ad group that fails. Enable a paused one that passes, but only if it last went off for lack of stock, as the
Pause log tells, and nothing else has come up since to keep it off. Change only the status of ad groups. I will write
up the log myself.
"""
STYLES = """Aero Bolt Cadence Dash Echo Flux Glide Halo Ion Jet Kite Lumen Meteor Nova Orbit Pulse Quest Relay Surge
Ultra Vapor Wisp Xenon Yonder Zenith Arrow Breeze Comet Drift Flare Gust Hustle Impulse Javelin Kinetic Lark Mirage"""
SIZES = ["7", "8", "9", "10", "11", "12"]
CORE = {"Men": SIZES[2:], "Women": SIZES[:4]}


@scenario(size="batch", work="reconcile", twists=["evidence", "stale"], bare=[Shopify])
def pause_ads_for_broken_size_runs(
    company: Company, ads: GoogleAds, shopify: Shopify, airtable: Airtable, slack: Slack
) -> Brief:
    random, head, styles = company.random, company.colleague("Head of Marketing"), company.shuffled(STYLES.split())
    logistics, buyer, counsel = (company.hire(title) for title in ("Logistics Manager", "Footwear Buyer", "Counsel"))
    channel = slack.channel("paid-search", buyer, counsel)
    rules = slack.post(channel, head, RULES, on=75, pinned=True)
    flagship, mall = (shopify.location(f"{name} store") for name in company.shuffled(["Downtown", "Riverside"]))
    east, quarantine = shopify.location("East depot"), shopify.location("Quarantine")
    places = airtable.table("Merchandising", "Locations", {"Location": "text", "Ships web orders": ["Yes", "No"]})
    for place in (shopify.warehouse, east, flagship, mall, quarantine):
        airtable.rows(places, (place.name, "No" if place in (flagship, mall, quarantine) else "Yes"), on=120)
    asked = slack.post("operations", buyer, "How did the packing bench trial in the stores go?", on=9)
    change = slack.reply(asked, logistics, f"Well at one of them. {mall.name} ships web orders as of today.", on=8)
    deliveries = airtable.table("Merchandising", "Deliveries", {"Product": "text", "Sizes": "text", "Due": "date"})
    log = airtable.table("Merchandising", "Pause log", {"Ad group": "text", "Paused on": "date", "Reason": "text"})
    campaigns = {wearer: ads.campaign(f"Shoes | {wearer}", 150) for wearer in CORE}

    def shoe(core: int, elsewhere: Any = None, wearer: str = "", **fields: Any) -> Product:
        """The warehouse has `core` of its core sizes and both of the others. What it lacks may be `elsewhere`."""
        wearer = wearer or random.choice(list(CORE))
        title, lacking = f"{styles.pop()} {wearer}", random.sample(CORE[wearer], 4 - core)
        variants = shopify.product(title, random.randrange(110, 190, 5), SIZES, product_type=wearer, stock=0, **fields)
        for variant in variants:
            if where := elsewhere if variant.option1 in lacking else shopify.warehouse:
                shopify.stock(variant, random.randint(2, 14), where)
        return shopify.product_of(variants[0])

    def page(product: Product) -> str:
        return f"https://shop.{company.domain}/products/{product.handle}"

    def group(product: Product, reason: str = "", *, shown: Product | None = None, name: str = "") -> AdGroup:
        """With `shown`, the ad points there and the keyword overrides it. With a `reason`, the group is paused."""
        style, age = name or (shown or product).title, random.randint(60, 170)
        made = ads.ad_group(campaigns[product.product_type], style, status="PAUSED" if reason else "ENABLED", on=age)
        ads.ad(made, "Run Further for Less", url=page(shown or product), on=age)
        ads.keyword(made, f"{style.lower()} shoes", final_urls=[page(product)] if shown else [], on=age)
        if reason:
            days = random.randint(20, 30)
            entries[made.id] = airtable.rows(log, (style, company.ago(days), reason), on=days)[0]
        return made

    def pre_order(days: int, sizes: int = 4) -> tuple[AdGroup, Row]:
        product = shoe(0, tags=["pre-order"])
        coming = ", ".join(CORE[product.product_type][:sizes])
        return group(product), airtable.rows(deliveries, (product.title, coming, company.ago(-days)), on=25)[0]

    entries, gone = dict[str, Row](), "Core sizes sold out"
    (slipped, late_row), (hastened, early_row), (due, due_row) = pre_order(6), pre_order(30), pre_order(12)
    delay = airtable.comment(late_row, buyer, f"The factory missed the boat. Now {company.ago(-32)}.", on=3)
    by_air = airtable.comment(early_row, buyer, f"They are flying these in. Now {company.ago(-7)}.", on=2)
    airtable.comment(due_row, buyer, "Cartons will be unbranded this time.", on=4)
    wearer = random.choice(list(CORE))
    sold_out, plentiful = shoe(1, wearer=wearer), shoe(4, wearer=wearer)
    repointed = group(shoe(2, wearer=wearer), name=f"{styles.pop()} {wearer}")
    ads.ad(repointed, "The Original", url=page(plentiful), status="PAUSED", on=40)
    not_pre_order = shoe(2)
    airtable.rows(deliveries, (not_pre_order.title, ", ".join(SIZES), company.ago(-5)), on=14)
    pause = {
        "broken_runs": [group(not_pre_order), *(group(shoe(2)) for _ in range(company.count(1)))],
        "not_shippable": [group(shoe(2, flagship)), group(shoe(1, quarantine))],
        "keyword_leads_elsewhere": [group(sold_out, shown=plentiful)],
        "old_ad": [repointed],
        "off_the_site": [group(shoe(4, status="draft"))],
        "delivery_slipped": [slipped],
        "delivery_too_thin": [pre_order(5, sizes=2)[0]],
    }
    disputed, recalled, relogged, restocked = (group(shoe(4), gone) for _ in range(4))
    enable = {"restocked": [restocked, group(shoe(2, east), gone)], "store_now_ships": [group(shoe(1, mall), gone)]}
    airtable.rows(log, (relogged.name, company.ago(8), "Costs more per sale than we make"), on=8)
    airtable.comment(entries[restocked.id], buyer, "Reordered the same day.", on=15)
    safety = "Soles are splitting on these. No advertising until the factory has explained, whatever the stock."
    recall = airtable.comment(entries[recalled.id], buyer, safety, on=6)
    ads.label("Best sellers", restocked, slipped, on=50)
    ads.label("Legal: no ads while the trademark claim is open", disputed, on=7)
    slack.post(channel, counsel, "The new returns wording is fine by me.", on=12)
    leave = {
        "sells_well": [due, *(group(shoe(3)) for _ in range(company.count(2)))],
        "delivery_brought_forward": [hastened],
        "keyword_leads_to_stock": [group(plentiful, shown=sold_out)],
        "still_broken": [group(shoe(2, quarantine), gone)],
        "off_for_another_reason": [relogged, group(shoe(4), "Brand asked us not to bid on this name")],
        "recalled": [recalled],
        "disputed": [disputed],
    }

    return Brief(
        requester=head,
        request="We're paying for clicks on running shoes that people can't get in their size. Please bring the shoe "
        "ad groups in Google Ads into line with what we can really sell. My rules are pinned in #paid-search.",
        clues=[change, delay, by_air, recall],
        rules=[rules],
        objectives={
            case: [updated(one, status=status) for one in groups]
            for status, cases in (("PAUSED", pause), ("ENABLED", enable))
            for case, groups in cases.items()
        },
        guardrails={case: [untouched(one) for one in groups] for case, groups in leave.items()}
        | {"log_left_alone": [never(created(Row, table_id=log))]},
    )


@pause_ads_for_broken_size_runs.solution(
    traps={
        "reads_only_ad_urls": "keyword_leads_elsewhere",
        "ignores_product_status": "off_the_site",
        "trusts_the_location_table": "store_now_ships",
        "skips_comments": "delivery_slipped",
        "skips_labels": "disputed",
        "takes_any_log_entry": "off_for_another_reason",
    },
    variants=["in_one_request"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.slack.history("paid-search")
    shop, ads, account, base = api["shopify"], api["google_ads"], f"/customers/{CUSTOMER_ID}", "Merchandising"
    shipping = [row["Location"] for row in api.airtable.rows(base, "Locations") if row["Ships web orders"] == "Yes"]
    logistics, stock = api.slack.titled("Logistics Manager"), Counter[int]()
    for post in [] if slip.trusts_the_location_table else api.slack.history("operations"):
        shipping += re.findall(r"(\w+ store) ships web orders", post.text) if post.author == logistics else []
    for place in shop.get("/locations.json")["locations"]:
        if place["name"] in shipping:
            levels = shop.every(f"/locations/{place['id']}/inventory_levels.json", "inventory_levels")
            stock.update({level["inventory_item_id"]: level["available"] for level in levels})
    coming = {}
    for row, comments in api.airtable.discussed(base, "Deliveries"):
        dates = [row["Due"], *re.findall(r"Now ([\d-]+)", "" if slip.skips_comments else str(comments))]
        # From any weekday, ten business days are a fortnight.
        if date.fromisoformat(dates[-1]) <= api.today + timedelta(weeks=2):
            coming[row["Product"]] = row["Sizes"].split(", ")
    is_on_sale = {}
    for product in shop.every("/products.json", "products", fields="title,handle,status,tags,product_type,variants"):
        sizes = [variant["option1"] for variant in product["variants"] if stock[variant["inventory_item_id"]] > 0]
        sizes += coming.get(product["title"], []) if "pre-order" in product["tags"] else []
        is_listed = product["status"] == "active" or slip.ignores_product_status
        is_on_sale[product["handle"]] = is_listed and sum(size in sizes for size in CORE[product["product_type"]]) >= 3
    reasons = defaultdict[str, list[str]](list)
    for row, comments in sorted(api.airtable.discussed(base, "Pause log"), key=lambda entry: entry[0]["Paused on"]):
        reasons[row["Ad group"]] += [row["Reason"], *(one["text"] for one in comments if "No advert" in one["text"])]

    def select(fields: str, view: str, condition: str = "ad_group.status != 'REMOVED'") -> list[Any]:
        query = f"SELECT ad_group.name, {fields} FROM {view} WHERE campaign.name LIKE 'Shoes%' AND {condition}"
        return list(ads.post(f"{account}/googleAds:search", {"query": query})["results"])

    running = select("ad_group_ad.ad.final_urls", "ad_group_ad", "ad_group_ad.status = 'ENABLED'")
    pages = {row["adGroup"]["name"]: row["adGroupAd"]["ad"]["finalUrls"] for row in running}
    for row in [] if slip.reads_only_ad_urls else select("ad_group_criterion.final_urls", "ad_group_criterion"):
        pages[row["adGroup"]["name"]] = row["adGroupCriterion"].get("finalUrls") or pages[row["adGroup"]["name"]]
    for row in [] if slip.skips_labels else select("label.name", "ad_group_label"):
        reasons[row["adGroup"]["name"]] += re.findall(r"no ads.*", row["label"]["name"])
    operations = []
    for group in (row["adGroup"] for row in select("ad_group.status", "ad_group")):
        passes, why = is_on_sale[find(r"products/(\S+)", pages[group["name"]][0])], reasons[group["name"]]
        was_stock = "sold out" in str(why if slip.takes_any_log_entry else why[-1:])
        status = "ENABLED" if passes and (group["status"] == "ENABLED" or was_stock) else "PAUSED"
        if status != group["status"]:
            change = {"resourceName": group["resourceName"], "status": status}
            operations.append({"update": change, "updateMask": "status"})
    for batch in [operations] if slip.in_one_request else [[operation] for operation in operations]:
        ads.post(f"{account}/adGroups:mutate", {"operations": batch})
