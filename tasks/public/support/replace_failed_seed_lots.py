"""Growers say that their seed did not come up. The lot decides whether it is replaced, and the queue with what."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.shopify.records import Customer, DraftOrder, Fulfillment, Order
from simulators.shopify.seed import Shopify

GUARANTEE = """
We replace seed whose lot has fallen below its variety's standard at its latest retest, and seed of any lot that got wet
on its way to the grower. We do not replace seed that we have already refunded. The lot is whichever the sending
packhouse was using on the day of dispatch: see the Seed store base in Airtable. Retests are under Lots here in Notion,
where the lab is sometimes slow to bring the figure up to date.

Take the complaints oldest first. Replace the weight bought, in as few packets as possible, from what the {warehouse}
has available and has not already promised on a draft order. All of that is from sound lots. If it cannot make up the
whole weight, send the variety's substitute instead; a grower whom we know to be certified organic gets the organic one.

Make one draft order for each grower in Shopify, with nothing to pay, and leave it as a draft for the packers. Tag each
complaint replaced, substituted or not-covered. Do not answer or close it: the tag sends the right letter.
"""
COMPLAINTS = [
    "Hardly any of the {} came up. I sowed it as I always do.",
    "Three beds of {} and nothing to show but weeds. What are you going to do about it?",
    "The {} has been very patchy this year.",
]
SOAKED = "The box was sodden when it came, and sure enough the {} has not come up."
CARROT, ONION, SPARE, ORGANIC = "Autumn King carrot", "Red Baron onion", "Flakkee carrot", "Rodelika organic carrot"
GRAMS = {"100 g": 100, "500 g": 500, "1 kg": 1000}
TAGS = {CARROT: "replaced", ONION: "replaced", SPARE: "substituted", ORGANIC: "substituted", "": "not-covered"}


class Purchase(NamedTuple):
    grower: Person
    customer: Customer
    order: Order
    parcel: Fulfillment
    variety: str
    grams: int


@scenario(size="batch", work="provision", twists=["evidence", "coupled", "units"])
def replace_failed_seed_lots(
    company: Company, inbox: HelpScout, shop: Shopify, airtable: Airtable, notion: Notion
) -> Brief:
    random, head, numbers = company.random, company.hire("Seed Analyst"), company.numbers("L")
    warehouse, shed = shop.warehouse, shop.location("North shed")
    guarantee = notion.page("Germination guarantee", GUARANTEE.format(warehouse=warehouse.name), by=head, on=300)
    packets = {name: shop.product(name, 14, ["100 g", "500 g"]) for name in (ONION, SPARE, ORGANIC)}
    packets[CARROT] = shop.product(CARROT, 12, list(GRAMS))
    for variant in packets[CARROT]:
        shop.stock(variant, 20, shed, on=200)
    columns: dict[str, Any] = {
        "Variety": "text",
        "Standard (%)": "integer",
        "Substitute": "text",
        "Organic substitute": "text",
    }
    airtable.rows(airtable.table("Seed store", "Varieties", columns), (CARROT, 75, SPARE, ORGANIC), (ONION, 70), on=400)
    columns = {"Lot": "text", "Variety": "text", "Packhouse": "text", "Used from": "date"}
    log, lots = airtable.table("Seed store", "Packing log", columns), notion.database("Lots", {"Retest (%)": "number"})
    pages = []
    for variety, place, since, percent in (
        (CARROT, warehouse, 130, random.randint(80, 92)),
        (CARROT, shed, 128, random.randint(76, 79)),
        (ONION, warehouse, 125, random.randint(71, 74)),
        (CARROT, warehouse, 90, random.randint(55, 72)),
        (ONION, warehouse, 80, random.randint(50, 68)),
        (CARROT, shed, 75, random.randint(80, 92)),
        (CARROT, warehouse, 60, random.randint(80, 92)),
        (ONION, warehouse, 35, random.randint(80, 92)),
    ):
        airtable.rows(log, (lot := next(numbers), variety, place.name, company.ago(since)), on=since)
        pages.append(notion.entry(lots, lot, {"Retest (%)": percent}, on=random.randint(27, 32)))
    retest = notion.comment(
        pages[1], head, f"Ran this one again last week, and it has dropped to {random.randint(58, 69)}%.", on=6
    )
    notion.comment(pages[4], head, "The rest of this lot has gone for compost.", on=20)

    def bought(
        shipped: int, variety: str = CARROT, *, size: int = 0, count: int = 0, wait: int = 1, **fields: Any
    ) -> Purchase:
        grower, count = company.person(), count or random.randint(2, 8)
        customer = shop.customer(grower, tags=fields.pop("tags", []))
        order = shop.order(customer, (packets[variety][size], count), on=shipped + wait, **fields)
        parcel = shop.ship(order, on=shipped)
        shop.scan(parcel, "in_transit", "Left depot.", on=shipped - 1)
        return Purchase(grower, customer, order, parcel, variety, count * list(GRAMS.values())[size])

    def bad_weeks() -> int:
        return random.randint(63, 87)

    refunded, certified, wet = bought(bad_weeks()), bought(bad_weeks()), bought(45)
    flood = shop.scan(wet.parcel, "in_transit", "Parcel and contents soaked by a leak. Repacked.", on=43)
    shop.refund(refunded.order, (packets[CARROT][0], refunded.grams // 100), on=25, note="Did not come up")
    inbox.customer_property("Organic certificate")
    inbox.customer(certified.grower, properties={"organic-certificate": next(company.numbers("OC-"))}, on=150)
    # Each case has the variety that is to be sent. The carrot runs out where the early complaints end.
    early = [
        *(("failed_lot", bought(bad_weeks()), CARROT) for _ in range(company.count(2))),
        ("bought_by_the_kilo", bought(bad_weeks(), size=2, count=random.randint(1, 2)), CARROT),
        ("dispatched_later", bought(88, wait=6), CARROT),
        ("failed_a_second_retest", bought(random.randint(95, 120), at=shed), CARROT),
        ("wet_at_the_depot", wet, CARROT),
        ("arrived_soaked", bought(random.randint(95, 120)), CARROT),
        ("failed_onion", bought(random.randint(40, 75), ONION), ONION),
        *(("sound_lot", bought(random.choice([42, 49, 53, 104, 111])), "") for _ in range(company.count(3))),
        ("sound_lot", bought(58, wait=6), ""),
        ("sound_for_an_onion", bought(random.randint(85, 120), ONION), ""),
        ("other_packhouse", bought(random.randint(63, 73), at=shed), ""),
        ("already_refunded", refunded, ""),
    ]
    late = [
        ("substitutes", bought(bad_weeks(), count=random.randint(2, 4)), SPARE),
        ("substitutes", bought(bad_weeks(), size=1, count=2), SPARE),
        ("organic_by_tag", bought(bad_weeks(), tags=["certified organic"]), ORGANIC),
        ("organic_by_profile", certified, ORGANIC),
    ]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    queue, needed = [*company.shuffled(early), *company.shuffled(late)], Counter[int]()
    for turn, (case, purchase, variety) in enumerate(queue):
        shop.scan(purchase.parcel, "delivered", on=purchase.parcel.created_at + timedelta(days=4))
        shop.close(purchase.order, on=24)
        text = (SOAKED if case == "arrived_soaked" else random.choice(COMPLAINTS)).format(purchase.variety)
        talk = inbox.conversation(purchase.grower, "Poor germination", text, on=len(queue) - turn)
        objectives[case].append(updated(talk, tags=[TAGS[variety]]))
        if not variety:
            guardrails["not_covered"].append(never(created(DraftOrder, customer_id=purchase.customer)))
            continue
        large, small = divmod(purchase.grams // 100, 5)
        quantities = dict(zip(packets[variety], (small, large), strict=False))
        objectives[case].append(
            created(DraftOrder, customer_id=purchase.customer, quantities=quantities, total_price=0)
        )
        needed.update({0: small, 1: large} if variety == CARROT else {})
    inbox.conversation(company.person(), "Catalogue", "Is there a printed one this year?", on=0)
    promised = shop.draft(
        shop.customer(company.business("Nurseries")), (packets[CARROT][0], 12), (packets[CARROT][1], 3), on=26
    )
    for variant, available in zip(packets[CARROT], (needed[0] + 12 + 1, needed[1] + 3, 0), strict=True):
        shop.stock(variant, available)
    return Brief(
        requester=company.colleague("Support Lead"),
        request="Help Scout is filling up with growers whose seed didn't germinate. Can you set up replacements "
        "wherever our guarantee applies? It's written up in Notion.",
        clues=[guarantee, retest, flood, promised],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@replace_failed_seed_lots.solution(
    traps={
        "skips_the_tracking": "wet_at_the_depot",
        "trusts_the_figure": "failed_a_second_retest",
        "ignores_the_packhouse": "other_packhouse",
        "reads_only_tags": "organic_by_profile",
        "ignores_open_drafts": "substitutes",
    },
    variants=["discounts_each_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, shop, notion = api["help_scout"], api["shopify"], api["notion"]
    page = notion.post("/search", {"query": "Germination guarantee"})["results"][0]
    guarantee = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    source = notion.post("/search", {"query": "Lots", "filter": {"property": "object", "value": "data_source"}})
    retests = {}
    for lot in notion.post(f"/data_sources/{source['results'][0]['id']}/query", {})["results"]:
        remarks = "" if slip.trusts_the_figure else str(notion.get("/comments", block_id=lot["id"]))
        figures = [*re.findall(r"dropped to (\d+)", remarks), lot["properties"]["Retest (%)"]["number"]]
        retests[lot["properties"]["Name"]["title"][0]["plain_text"]] = int(figures[0])
    varieties = {row["Variety"]: row for row in api.airtable.rows("Seed store", "Varieties")}
    log = sorted(api.airtable.rows("Seed store", "Packing log"), key=lambda row: row["Used from"])
    places = {place["id"]: place["name"] for place in shop.get("/locations.json")["locations"]}
    warehouse = next(id for id, name in places.items() if name == find("from what the (.+?) has", guarantee))
    products = {
        one["title"]: one["variants"] for one in shop.every("/products.json", "products", fields="title,variants")
    }
    levels = shop.every("/inventory_levels.json", "inventory_levels", location_ids=warehouse)
    available = {level["inventory_item_id"]: level["available"] for level in levels}
    stock = {
        one["id"]: available.get(one["inventory_item_id"], 0) for variants in products.values() for one in variants
    }
    for draft in [] if slip.ignores_open_drafts else shop.every("/draft_orders.json", "draft_orders"):
        for line in draft["line_items"]:
            stock[line["variant_id"]] -= line["quantity"]
    fields = "id,email,customer,line_items,fulfillments"
    orders = {order["email"]: order for order in shop.every("/orders.json", "orders", status="any", fields=fields)}
    profiles = {profile["id"]: profile for profile in inbox.every("/customers", "_embedded.customers")}

    def is_covered(order: Any, talk: Any) -> bool:
        (line,), (parcel,) = order["line_items"], order["fulfillments"]
        place = places[warehouse if slip.ignores_the_packhouse else parcel["location_id"]]
        used = [row for row in log if (row["Variety"], row["Packhouse"]) == (line["title"], place)]
        lot = [row["Lot"] for row in used if row["Used from"] <= parcel["created_at"][:10]][-1]
        if retests[lot] < varieties[line["title"]]["Standard (%)"] or "sodden" in talk["preview"]:
            return bool(line["current_quantity"])
        path = f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json"
        return not slip.skips_the_tracking and "soaked" in str(shop.get(path))

    def pack(variety: str, grams: int) -> dict[int, int]:
        chosen = {}
        for variant in sorted(products[variety], key=lambda variant: -GRAMS[variant["title"]]):
            chosen[variant["id"]] = min(grams // GRAMS[variant["title"]], stock[variant["id"]])
            grams -= chosen[variant["id"]] * GRAMS[variant["title"]]
        return {} if grams else {id: count for id, count in chosen.items() if count}

    talks = inbox.every("/conversations", "_embedded.conversations")
    for talk in sorted((one for one in talks if "germination" in one["subject"]), key=lambda one: one["createdAt"]):
        order, tag = orders[talk["primaryCustomer"]["email"]], "not-covered"
        if is_covered(order, talk):
            (line,), profile = (
                order["line_items"],
                "" if slip.reads_only_tags else profiles[talk["primaryCustomer"]["id"]],
            )
            grams, tag = line["quantity"] * GRAMS[line["variant_title"]], "replaced"
            if not (chosen := pack(line["title"], grams)):
                column = "Organic substitute" if "organic" in f"{order['customer']['tags']} {profile}" else "Substitute"
                chosen, tag = pack(varieties[line["title"]][column], grams), "substituted"
            for id, count in chosen.items():
                stock[id] -= count
            free = {"applied_discount": {"value_type": "percentage", "value": 100}}
            on_line, on_order = (free, {}) if slip.discounts_each_line else ({}, free)
            lines = [{"variant_id": id, "quantity": count} | on_line for id, count in chosen.items()]
            draft = {
                "customer": {"id": order["customer"]["id"]},
                "use_customer_default_address": True,
                "line_items": lines,
            }
            shop.post("/draft_orders.json", {"draft_order": draft | on_order})
        inbox.put(f"/conversations/{talk['id']}/tags", {"tags": [tag]})
