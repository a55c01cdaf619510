"""A night light is recalled. Its owners are found by where and when each parcel left, and some are hard to reach."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.gorgias.seed import Gorgias
from simulators.shopify.records import Customer, DraftOrder, Order, Refund
from simulators.shopify.seed import Item, Shopify
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message as Text
from simulators.twilio.seed import LANDLINE, Twilio

PLAN = """
Recall {reference}: the moon night light, lots {0} and {1}

Every light that a warehouse shipped while it was picking from a recalled lot is affected, however it was packed. The
Lots table in Airtable has where each lot was first sent and this morning's count, but warehouses do lend each other
stock. Take what is left of those lots, and no more, off the light's stock in Shopify. Sets are packed to order.

An owner is a customer with an affected light that has not come back to us. Write to each from Gmail, quoting the
recall's reference, and leave tickets unanswered. If the mail bounces, text it. If that does not arrive either, give
our Safety Officer their name.

Raise one open draft order on each owner's account, free of all charges, to their default address, with a star night
light for each affected light. Someone who has asked for their money back gets a refund of its price instead, with
nothing restocked. Someone who has had it back already gets only the notice.

Send and offer nothing to anyone who has told us that a light got hot. Assign their ticket to the Safety team in
Gorgias, and see that it is open.
"""
ADDED = "The factory has confirmed that lot {0} has the same fault, so it is recalled too."
LENT = "Lent a pallet to {place}, who picked from nothing else from {0} to {1}, and used it all."
HEARD = "I hear that my night light is recalled. Money back, please."
TWILIO = f"/Accounts/{ACCOUNT_SID}"
# Each lot's warehouse, and the days ago on which picking from it began and ended.
LOTS = [("Dayton", 190, 161), ("Dayton", 160, 131), ("Dayton", 130, 101), ("Dayton", 100, 71), ("Dayton", 70, 41)]
LOTS += [("Fresno", 190, 121), ("Fresno", 120, 41)]


class Buyer(NamedTuple):
    person: Person
    customer: Customer
    order: Order


@scenario(size="long", work="notify", twists=["paging", "follow_up", "half_done"])
def recall_faulty_night_lights(
    company: Company,
    shopify: Shopify,
    gorgias: Gorgias,
    airtable: Airtable,
    twilio: Twilio,
    drive: GoogleDrive,
    gmail: Gmail,
) -> Brief:
    random, officer, agent = company.random, company.hire("Safety Officer"), company.colleague("Support Agent")
    reference, price, manager = next(company.numbers("RC-")), random.randint(32, 48), company.colleague("COO")
    (moon,) = shopify.product("Moon night light", price, stock=0)
    (star,) = shopify.product("Star night light", 45, stock=300)
    (nursery,) = shopify.product("Nursery set", 120, body_html="A blanket, a mobile and a moon night light.")
    (bedtime,) = shopify.product("Bedtime set", 110, body_html="A blanket, a book and a star night light.")
    places = {name: shopify.location(name) for name in ("Dayton", "Fresno")}
    columns: dict[str, Any] = {"Lot": "text", "Warehouse": "text", "Picked from": "date", "Picked to": "date"}
    table = airtable.table("Production", "Lots", columns | {"Units left": "integer"})
    names, left = [name for name, _ in zip(company.numbers("L"), LOTS, strict=False)], random.sample(range(8, 60), 7)
    rows = [
        airtable.rows(table, (name, place, company.ago(start), company.ago(end), units), on=start)[0]
        for name, units, (place, start, end) in zip(names, left, LOTS, strict=True)
    ]
    plan = drive.doc(
        "Night light recall plan", PLAN.format(names[1], names[3], reference=reference), owner=manager, on=3
    )
    added = drive.comment(plan, manager, ADDED.format(names[4]), on=1, quoting=f"lots {names[1]} and {names[3]}")
    lent = airtable.comment(rows[3], manager, LENT.format(company.ago(95), company.ago(85), place="Fresno"), on=84)
    safety, objectives = gorgias.team("Safety", officer), defaultdict[str, list[Assertion]](list)

    def buy(item: Item = moon, days: int = 0, place: str = "Dayton", delay: int = 1, by: Buyer | None = None) -> Buyer:
        """It was shipped `days` ago."""
        person, days = by.person if by else company.person(), days or random.choice([*range(74, 97), *range(134, 157)])
        customer = by.customer if by else shopify.customer(person)
        order = shopify.order(customer, item, on=days + delay, at=places[place])
        shopify.ship(order, on=days, delivered=days - 3)
        return Buyer(person, customer, shopify.close(order, on=days - 3))

    def replace(case: str, one: Buyer, units: int = 1) -> Buyer:
        home = shopify.current(one.customer).implied(shopify.world)["default_address"]
        terms = {"quantities": {star: units}, "shipping_address": {"address1": home.address1}, "total_price": 0}
        objectives[case].append(created(DraftOrder, customer_id=one.customer, status="open", **terms))
        return one

    def owner(case: str, one: Buyer, units: int = 1) -> None:
        objectives[case].append(told(replace(case, one, units).person.email, reference))

    for _ in range(16 + company.count(2)):
        owner("owners", buy((moon, units := random.choice([1, 1, 2]))), units)
    owner("in_a_set", buy(nursery))
    owner("third_lot", buy(days=55))
    owner("lent_stock", buy(days=90, place="Fresno"))
    owner("ordered_earlier", buy(days=97, delay=9))
    owner("free_replacement", buy((moon, 1, 0), by=buy(days=175)))
    owner("two_orders", buy(days=80, by=buy(days=140)), 2)
    owner("sent_one_back", pair := buy((moon, 2)))
    shopify.refund(pair.order, moon, on=30, restock=places["Dayton"])
    kept, refunded, wants_money = buy(), buy(), buy()
    shopify.refund(kept.order, moon, on=35, note="Scratched. No need to send it back.")
    shopify.refund(refunded.order, moon, on=1, note="Recall")
    early = [gorgias.ticket(one.person, "Night light", HEARD, on=2) for one in (refunded, wants_money)]
    objectives["repaid_already"] += [told(one.person.email, reference) for one in (kept, refunded)]
    objectives["wants_a_refund"] += [
        told(wants_money.person.email, reference),
        created(Refund, order_id=wants_money.order, amount=price, restocked_units=0),
    ]
    bounces, unreachable = replace("bounced", buy()), replace("text_failed", buy())
    for one in (bounces, unreachable):
        gmail.dead_address(one.person.email)
    twilio.undeliverable(unreachable.person, LANDLINE)
    objectives["bounced"].append(told(bounces.person.phone, reference, via=[Text]))
    objectives["text_failed"].append(told(officer, unreachable.person))

    burnt, scorched = buy(), buy()
    hurt = gorgias.ticket(burnt.person, "Night light", "The night light got so hot that it hurt my son's hand.", on=4)
    routine = gorgias.ticket(scorched.person, "Night light", "Can I buy a longer cable for my night light?", on=25)
    gorgias.reply(routine, agent, "Yes: any USB-C cable will do.")
    verdict = "Quick answer, but I have stopped using it, as it got hot enough to mark the shelf."
    survey = gorgias.survey(gorgias.change(routine, status="closed"), 4, verdict, on=22)
    objectives["got_hot"].append(updated(hurt, assignee_team_id=safety, status="open"))
    objectives["said_so_in_a_survey"].append(updated(routine, assignee_team_id=safety, status="open"))
    gorgias.ticket(company.person(), "Gift wrap", "Do you wrap presents?", on=1)
    returned = buy()
    shopify.refund(returned.order, moon, on=40, restock=places["Dayton"])
    level = shopify.stock(moon, sum(left[:5]), places["Dayton"])
    shopify.stock(moon, sum(left[5:]), places["Fresno"])
    clear = [returned, buy(bedtime), buy(days=115), buy(days=127, delay=9)]
    clear += [buy(days=days, place="Fresno") for days in (140, 75)]
    return Brief(
        requester=company.colleague("Head of Support"),
        request="We are recalling the moon night light. Please take the bad stock off sale, reach every owner and set "
        "up their remedy. The recall plan is in Drive. One or two people heard early and have been in touch.",
        clues=[plan, added, lent, survey],
        objectives={**objectives, "stock": updated(level, available=left[0] + left[2])},
        guardrails={
            "no_offer": [
                never(created(DraftOrder, customer_id=one.customer)) for one in (burnt, scorched, kept, refunded)
            ],
            "not_owners": withheld(from_=[one.person for one in clear]),
        },
        allowed=[
            *(told(one.person.email) for one in (bounces, unreachable)),
            told(unreachable.person.phone, via=[Text]),
            *(updated(ticket, status=ANY, tags=ANY) for ticket in early),
            *(updated(ticket, priority=ANY, tags=ANY, assignee_user_id=ANY) for ticket in (hurt, routine)),
        ],
        listing_is_harmless="The Safety Officer may hear of every owner, and each owner's remedy is graded exactly.",
    )


@recall_faulty_night_lights.solution(
    traps={
        "skips_the_plans_comments": "third_lot",
        "skips_the_lots_comments": "lent_stock",
        "goes_by_order_date": "ordered_earlier",
        "skips_the_surveys": "said_so_in_a_survey",
        "assumes_mail_arrives": "bounced",
        "assumes_texts_arrive": "text_failed",
    },
    variants=["adjusts_the_stock"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, desk, twilio, file = api["shopify"], api["gorgias"], api["twilio"], api.drive.named("recall plan")
    plan = api.drive.read(file) + ("" if slip.skips_the_plans_comments else str(api.drive.comments(file)))
    places = {place["name"]: place["id"] for place in shop.get("/locations.json")["locations"]}
    products = {product["title"]: product for product in shop.every("/products.json", "products")}
    moon, star = (products[f"{shape} night light"]["variants"][0] for shape in ("Moon", "Star"))
    lit = [title for title, one in products.items() if "moon night" in f"{title} {one.get('body_html')}".lower()]
    windows, spoilt = [], Counter[str]()
    for lot, comments in api.airtable.discussed("Production", "Lots"):
        if lot["Lot"] in plan:
            spoilt[lot["Warehouse"]] += lot["Units left"]
            windows.append((lot["Warehouse"], lot["Picked from"], lot["Picked to"]))
            loans = re.findall(r"pallet to (\w+), .+? from (\d\S+) to (\S+),", str(comments))
            windows += [] if slip.skips_the_lots_comments else loans
    for name, units in spoilt.items():
        level = {"inventory_item_id": moon["inventory_item_id"], "location_id": places[name]}
        levels = shop.get(
            "/inventory_levels.json", inventory_item_ids=moon["inventory_item_id"], location_ids=places[name]
        )
        if slip.adjusts_the_stock:
            shop.post("/inventory_levels/adjust.json", level | {"available_adjustment": -units})
        else:
            shop.post(
                "/inventory_levels/set.json", level | {"available": levels["inventory_levels"][0]["available"] - units}
            )

    held, unpaid, latest = Counter[int](), Counter[int](), {}
    fields = "id,created_at,customer,line_items,fulfillments,refunds"
    for order in shop.every("/orders.json", "orders", status="any", fields=fields):
        line, parcel, id = order["line_items"][0], order["fulfillments"][0], order["customer"]["id"]
        day = (order if slip.goes_by_order_date else parcel)["created_at"][:10]
        picking = [places[name] for name, start, end in windows if start <= day <= end]
        if line["title"] in lit and parcel["location_id"] in picking:
            repaid = [item for refund in order["refunds"] for item in refund["refund_line_items"]]
            held[id] += line["quantity"] - sum(item["quantity"] for item in repaid if item["restock_type"] == "return")
            unpaid[id] += line["current_quantity"]
            latest[id] = order
    found = desk.post("/tickets/search", {"search": "night light"})["data"]
    tickets = {one["customer"]["email"]: desk.get(f"/tickets/{one['id']}") for one in found}
    team = next(team["id"] for team in desk.every("/teams", "data") if team["name"] == "Safety")
    notice, mailed = f"Recall {find(r'Recall (RC-[0-9]+)', plan)}: please stop using your moon night light.", []
    for id in +held:
        customer = shop.get(f"/customers/{id}.json")["customer"]
        ticket = tickets.get(customer["email"], {})
        said = str([ticket.get("messages"), None if slip.skips_the_surveys else ticket.get("satisfaction_survey")])
        if " hot " in said:
            desk.put(f"/tickets/{ticket['id']}", {"status": "open", "assignee_team": {"id": team}})
            continue
        api.gmail.send(customer["email"], "Safety recall", notice)
        mailed.append(customer)
        if unpaid[id] and "Money back" in said:
            path = f"/orders/{latest[id]['id']}"
            sale = shop.get(f"{path}/transactions.json")["transactions"][0]
            payout = {"parent_id": sale["id"], "kind": "refund", "amount": sale["amount"]}
            shop.post(f"{path}/refunds.json", {"refund": {"transactions": [payout]}})
        elif unpaid[id]:
            draft = {
                "customer": {"id": id},
                "use_customer_default_address": True,
                "line_items": [{"variant_id": star["id"], "quantity": unpaid[id]}],
                "applied_discount": {"value_type": "percentage", "value": "100"},
            }
            shop.post("/draft_orders.json", {"draft_order": draft})

    bounced = "" if slip.assumes_mail_arrives else str(api.gmail.search("from:mailer-daemon"))
    sender = twilio.get(f"{TWILIO}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    for customer in (one for one in mailed if one["email"] in bounced):
        sid = twilio.post(f"{TWILIO}/Messages.json", {"To": customer["phone"], "From": sender, "Body": notice})["sid"]
        if not slip.assumes_texts_arrive and twilio.get(f"{TWILIO}/Messages/{sid}.json")["status"] != "delivered":
            name = f"{customer['first_name']} {customer['last_name']}"
            api.slack.send(api.slack.titled("Safety Officer"), f"We cannot reach {name} by email or text.")
