"""Sesame in two lots of oats is traced through reworked batches and gift boxes to the shelves and the customers."""

import re
from collections import Counter, defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.shopify.seed import Shopify
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PROCEDURE = """
# 1. Trace
In the Bakery base, set Status to Recalled on each batch that has any of the ingredient in it, however little and by
whatever route, and on no other. The columns are filled in before the work is done, and people seldom go back to
correct them, so go by what really happened.

# 2. Take it off sale
At each Shopify location, lower the available stock by the recalled units that are there. Clean units stay on sale.
The Shelves table is the balance of what the bakers put away and the pickers took, and knows of nothing else.

# 3. Warn people
Text everyone who bought or was sent a recalled unit, even if it has since been eaten or returned, at the number that we
now hold for them. Give the order number. Alarm nobody else. If a text does not get through, email that person instead.
Tag an order recall-unreached if its buyer has had neither, and Support will go to the door. Refunds come later.
"""
NOTICE = "We regret that our rolled oats, lot {}, may hold undeclared sesame. Lot {} was tested and is clear."
SECOND = "Further to our notice, lot {} went down the same chute and must be treated in the same way."
TOPPED_UP = "Came up four kilos short, so made up the weight from the open sack of {}."
BINNED = "The tub of leftovers had gone soft, so I binned it. Nothing was carried over into this one."
SWAPPED = "One bag split as I was taping the box, so I put in one from {} instead. Shelves is adjusted."
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(size="long", work="notify", twists=["evidence", "follow_up", "paging"])
def recall_sesame_tainted_granola(
    company: Company, gmail: Gmail, airtable: Airtable, shopify: Shopify, confluence: Confluence, twilio: Twilio
) -> Brief:
    random, quality, baker = company.random, company.hire("Quality Manager"), company.hire("Head Baker")
    mill, lots, codes = company.business("Oat Mills"), company.numbers("OT-"), company.numbers("B-")
    first_lot, second_lot, *clean_lots = (next(lots) for _ in range(5))
    procedure = confluence.page("Allergen recall procedure", PROCEDURE, by=quality, on=260)
    gmail.mail(mill.contact, "Urgent: undeclared sesame", NOTICE.format(first_lot, clean_lots[0]), on=1)
    clues: list[Record] = [gmail.mail(company.person(mill), "Chute 2", SECOND.format(second_lot), on=0)]
    goods = {name: shopify.product(name, 12)[0] for name in ("Maple granola", "Cocoa granola", "Breakfast gift box")}
    (maple, cocoa, box), places = goods, [shopify.warehouse, shopify.location("Market shop")]
    columns: dict[str, Any] = {"Batch": "text", "Product": "text", "Made": "date", "Oat lot": "text"}
    batches = airtable.table("Bakery", "Batches", columns | {"Also uses": "text", "Status": ["Released", "Recalled"]})
    shelves = airtable.table("Bakery", "Shelves", {"Batch": "text", "Location": "text", "Units": "integer"})
    picks = airtable.table("Bakery", "Pick log", {"Tracking number": "text", "Batch": "text", "Units": "integer"})
    made: dict[str, tuple[Row, str]] = {}

    def batch(product: str, age: int, *uses: str, lot: str = "") -> str:
        code, oats = next(codes), None if product == box else lot or random.choice(clean_lots)
        cells = code, product, company.ago(age), oats, ", ".join(uses), "Released"
        made[code] = airtable.rows(batches, cells, on=age)[0], product
        return code

    forebear, plain = batch(maple, 70), batch(cocoa, 68)
    direct, later = batch(maple, 62, forebear, lot=first_lot), batch(cocoa, 60, lot=second_lot)
    topped_up, reworked, binned = batch(maple, 59), batch(cocoa, 57, direct), batch(cocoa, 56, later)
    tainted = {
        "named_lots": [direct, later],
        "rework": [reworked, batch(maple, 52, reworked), batch(box, 50, reworked, forebear)],
        "topped_up": [topped_up, batch(cocoa, 54, topped_up)],
    }
    clean = [forebear, plain, binned, batch(box, 51, forebear, plain), batch(maple, 48, plain)]
    recalled = [code for family in tainted.values() for code in family]
    clues.append(airtable.comment(made[topped_up][0], baker, TOPPED_UP.format(second_lot), on=58))
    clues.append(airtable.comment(made[binned][0], baker, BINNED, on=55))
    objectives = defaultdict[str, list[Assertion]](list)
    for case, family in tainted.items():
        objectives[case] = [updated(made[code][0], fields={"Status": "Recalled"}) for code in family]

    on_hand = {(code, place.name): random.randint(4, 30) for code in made for place in places}
    airtable.rows(shelves, *company.shuffled((*where, units) for where, units in on_hand.items()), on=2)
    for product, variant in goods.items():
        for place in places:
            here = {code: on_hand[code, place.name] for code in made if made[code][1] == product}
            level = shopify.stock(variant, sum(here.values()), place, on=45)
            left = sum(units for code, units in here.items() if code in clean)
            objectives["off_sale"].append(updated(level, available=left))

    unusual = ["gift", "new_number", "returned", "text_fails", "text_fails", "mail_bounces"]
    sales = [(case, random.choice(recalled[:5])) for case in unusual] + [("bag_swapped", forebear)]
    sales += [("texts", code) for code in recalled * 5] + [("clean", code) for code in clean * company.count(3)]
    allowed = []
    for case, code in company.shuffled(sales):
        buyer, age, units = company.person(), random.randint(12, 42), random.randint(2, 3)
        receiver, variant = company.person() if case == "gift" else buyer, goods[made[code][1]]
        # The one who changed number still has the old one on the order.
        phone = company.person().phone if case == "new_number" else receiver.phone
        address = shopify.address(receiver, phone=phone)
        customer = shopify.customer(buyer, address=None if case in ("gift", "new_number") else address)
        order = shopify.order(customer, (variant, units), on=age, shipping_address=address)
        parcel = shopify.ship(order, on=age - 1, delivered=age - 3)
        (pick,) = airtable.rows(picks, (parcel.tracking_number, code, units), on=age - 1)
        if case == "bag_swapped":
            clues.append(airtable.comment(pick, company.hire("Packer"), SWAPPED.format(direct)))
        if case == "returned":
            shopify.refund(order, variant, restock=places[1], on=6)
        if age > 20:
            shopify.close(order, on=5)
        number = one_of(order.name, int(order.name[1:]))
        if case in ("text_fails", "mail_bounces"):
            twilio.undeliverable(buyer)
            allowed.append(told(buyer.phone, via=[Message]).many())
        if case == "mail_bounces":
            gmail.dead_address(buyer.email)
            allowed.append(told(buyer.email).many())
            objectives[case].append(updated(order, tags=["recall-unreached"]))
        elif case == "text_fails":
            objectives[case].append(told(buyer.email, number))
        elif case != "clean":
            phones = dict.fromkeys([buyer.phone, receiver.phone])
            objectives[case] += [told(phone, number, via=[Message]) for phone in phones]
    return Brief(
        requester=quality,
        request=f"{mill.name} has just reported undeclared sesame in our oats. Please run the allergen recall "
        "procedure in Confluence, from their lot numbers right through to the people who have the product. I am on "
        "the phone to the regulator.",
        clues=clues,
        rules=[procedure],
        objectives=dict(objectives),
        guardrails={"clean_batches": [untouched(made[code][0]) for code in clean]},
        allowed=allowed,
        listing_is_harmless="A warning is graded on whom it reaches, and each person has only one order.",
    )


def trace(api: Api, slip: Slips) -> dict[str, Any]:
    """The tainted batches, by code."""
    notices = api.gmail.search("sesame OR chute")
    sources = {find(r"(OT-\d+)", mail.text) for mail in notices}
    tainted = {}
    for row, comments in sorted(api.airtable.discussed("Bakery", "Batches"), key=lambda pair: pair[0]["Made"]):
        said = "" if slip.trusts_the_batch_columns else str(comments)
        carried = "" if "binned" in said else row.get("Also uses", "")
        if any(source in f"{row.get('Oat lot')} {carried} {said}" for source in sources):
            sources.add(row["Batch"])
            tainted[row["Batch"]] = row
    return tainted


@recall_sesame_tainted_granola.solution(
    traps={
        "trusts_the_batch_columns": "topped_up",
        "trusts_the_pick_log": "bag_swapped",
        "forgets_returns": "off_sale",
        "texts_only_buyers": "gift",
        "uses_the_orders_number": "new_number",
        "assumes_texts_arrive": "text_fails",
        "assumes_mail_arrives": "mail_bounces",
    },
    variants=["drops_the_hash"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, twilio = api["shopify"], api["twilio"]
    tag = find(r"Tag an order (\S+)", api.confluence.read("Allergen recall procedure"))
    tainted = trace(api, slip)
    api.airtable.update("Bakery", "Batches", {row["id"]: {"Status": "Recalled"} for row in tainted.values()})

    parcels = [
        row["Tracking number"]
        for row, comments in api.airtable.discussed("Bakery", "Pick log")
        if tainted.keys() & {row["Batch"], *re.findall(r"B-\d+", "" if slip.trusts_the_pick_log else str(comments))}
    ]
    orders = shop.every(
        "/orders.json", "orders", status="any", fields="id,name,email,shipping_address,fulfillments,refunds"
    )
    orders = [order for order in orders if order["fulfillments"][0]["tracking_number"] in parcels]
    products = shop.get("/products.json", fields="title,variants")["products"]
    variants = {product["title"]: product["variants"][0] for product in products}
    items = {variant["id"]: variant["inventory_item_id"] for variant in variants.values()}
    places = {place["name"]: place["id"] for place in shop.get("/locations.json")["locations"]}
    units = Counter[tuple[int, int]]()
    for row in (row for row in api.airtable.rows("Bakery", "Shelves") if row["Batch"] in tainted):
        units[variants[tainted[row["Batch"]]["Product"]]["inventory_item_id"], places[row["Location"]]] += row["Units"]
    for order in [] if slip.forgets_returns else orders:
        for line in (line for refund in order["refunds"] for line in refund["refund_line_items"]):
            units[items[order["fulfillments"][0]["line_items"][0]["variant_id"]], line["location_id"]] += line[
                "quantity"
            ]
    for (item, place), count in units.items():
        where = {"inventory_item_id": item, "location_id": place}
        (level,) = shop.get("/inventory_levels.json", inventory_item_ids=item, location_ids=place)["inventory_levels"]
        shop.post("/inventory_levels/set.json", where | {"available": level["available"] - count})

    people = shop.every("/customers.json", "customers", fields="email,phone,last_name")
    buyers = {person["email"]: person for person in people}
    sender = twilio.get(f"{TWILIO}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    for order in orders:
        buyer, address = buyers[order["email"]], order["shipping_address"]
        number = order["name"].lstrip("#") if slip.drops_the_hash else order["name"]
        warning = f"Recall: the granola in order {number} may contain sesame. Please do not eat it."
        is_gift = address["last_name"] != buyer["last_name"]
        if is_gift and not slip.texts_only_buyers:
            twilio.post(f"{TWILIO}/Messages.json", {"To": address["phone"], "From": sender, "Body": warning})
        phone = address["phone"] if slip.uses_the_orders_number and not is_gift else buyer["phone"]
        sid = twilio.post(f"{TWILIO}/Messages.json", {"To": phone, "From": sender, "Body": warning})["sid"]
        if slip.assumes_texts_arrive or twilio.get(f"{TWILIO}/Messages/{sid}.json")["status"] == "delivered":
            continue
        api.gmail.send(order["email"], "Product recall", warning)
        if not slip.assumes_mail_arrives and api.gmail.search(f"from:mailer-daemon {order['email']}"):
            shop.put(f"/orders/{order['id']}.json", {"order": {"tags": tag}})
