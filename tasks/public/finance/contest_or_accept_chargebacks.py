"""Nearly every disputed mattress shows as delivered. Which order was paid for, and where it went, decide the fight."""

import re
from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, dollars, mentions, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.gorgias.seed import Gorgias
from simulators.shopify.records import Customer as Shopper
from simulators.shopify.records import Order, Variant
from simulators.shopify.seed import Shopify
from simulators.stripe.records import Charge, Customer, PaymentMethod
from simulators.stripe.seed import Stripe

GUIDE = """
Each open dispute in Stripe is either contested, with the evidence submitted, or accepted. Refund nothing, and do not
write to the customer. A dispute is about the order that the payment paid for, whoever placed it. One for part of a
payment is about the item of that price.

Whatever the reason, accept if it is for less than ${floor}, or if Support has told the customer that they will get
their money back and they have not had it. Otherwise contest where the test below is met, and accept where it is not.

Credit not processed: the card has had the money back. Give the id of the Stripe refund that returned it.

Not received: the goods reached the agreed address, which is the order's unless the customer asked us for another.

Fraud: the goods reached their agreed address, and two earlier orders reached theirs. The same card must have paid for
both, in anyone's name, at least {days} days before the disputed payment and undisputed. Give those two charges' ids.

Except for a credit, give the one tracking number under which the disputed goods arrived, in Stripe's field for it. Ids
go in uncategorized_text. The bank rejects evidence with a wrong or spare id, and shows it all to the cardholder, so
nothing from Support's internal notes goes in. Shopify says delivered wherever a parcel ends its journey.
"""
RAISED = "Stripe has put its fees up, so from today the least that we fight for is ${floor}."
WATCHED = "Between us: this name is on the processor's watch list, entry {entry}. I would just refund and be rid of it."
MOVING = "We get the keys to the new house early. Please send it to {street} instead."
PROMISE = "I am sorry that it has been such a trial. Keep it, and we will put the full price back on your card."
HOLDING = "Thank you for letting us know. I have asked the warehouse to look into it."
LOST, FRAUD, CREDIT = "product_not_received", "fraudulent", "credit_not_processed"


class Sale(NamedTuple):
    buyer: Person
    order: Order
    charge: Charge
    tracking: str


@scenario(size="batch", work="route", twists=["evidence", "privacy"], bare=[Stripe, Shopify])
def contest_or_accept_chargebacks(
    company: Company, stripe: Stripe, shopify: Shopify, gorgias: Gorgias, confluence: Confluence
) -> Brief:
    random, controller, agent = company.random, company.colleague("Controller"), company.colleague("Support Agent")
    floor, days, labels = random.randrange(110, 160, 5), random.choice([90, 120]), company.numbers("7749031")
    text = GUIDE.format(floor=floor - 50, days=days)
    guide = confluence.page("Answering chargebacks", text, space="Finance", by=controller, on=300)
    raised = confluence.comment(guide, controller, RAISED.format(floor=floor), on=60)
    mattresses = shopify.product("Drift mattress", random.randrange(799, 1400, 50), ["Queen", "King"])
    (frame,), (pillow,) = shopify.product("Oak bed frame", 549), shopify.product("Latex pillow", floor - 21)
    wallets, allowed = dict[Person, PaymentMethod](), list[Assertion]()
    accounts, homes = dict[Person, Customer](), dict[Person, Shopper]()
    entries, objectives = company.numbers("WL-"), defaultdict[str, list[Assertion]](list)

    def shopper(same_card_as: Person | None = None) -> Person:
        person = company.person(last=same_card_as.last if same_card_as else None)
        accounts[person] = stripe.customer(person, card=False, on=500)
        shared = wallets[same_card_as] if same_card_as else None
        wallets[person] = stripe.card(accounts[person], on=500, same_as=shared)
        homes[person] = shopify.customer(person, on=500)
        return person

    def ship(order: Order, age: int, *items: Variant, street: str | None = "", relabelled: bool = False) -> str:
        """It is left at the order's address, or at another `street`. With None, it never arrives."""
        parcel = shopify.ship(order, *items, on=age - 1, tracking_number=(label := next(labels)))
        news = f"Label unreadable. Continues as {(label := next(labels))}" if relabelled else "Left the hub"
        shopify.scan(parcel, "in_transit", news, on=age - 2)
        if street is not None and order.shipping_address:
            shopify.scan(parcel, "delivered", f"Delivered to {street or order.shipping_address.address1}", on=age - 5)
        shopify.close(order, on=age - 6)
        return label

    def sell(buyer: Person, *items: Variant, age: int = 0, for_another: bool = False, **journey: Any) -> Sale:
        """One who pays for another's order has a like order of their own that day, paid for by PayPal."""
        age, items = age or random.randint(30, 55), items or (random.choice(mattresses),)
        charge = stripe.charge(accounts[buyer], int(100 * sum(item.price for item in items)), "Online store", on=age)
        if for_another:
            ship(shopify.order(homes[buyer], *items, on=age, gateway="paypal"), age)
        home = shopify.customer(company.person(), on=500) if for_another else homes[buyer]
        order = shopify.order(home, *items, on=age, gateway="stripe", authorization=charge.id)
        return Sale(buyer, order, charge, [ship(order, age, item, **journey) for item in items][-1])

    def earlier(buyer: Person, **journey: Any) -> Charge:
        return sell(buyer, random.choice([frame, pillow]), age=random.randint(190, 330), **journey).charge

    def accept(case: str, sale: Sale, reason: str) -> None:
        objectives[case].append(updated(stripe.dispute(sale.charge, reason, on=random.randint(2, 14)), status="lost"))

    def contest(case: str, sale: Sale, reason: str, *ids: str, spare: str = "", **fields: Any) -> None:
        ticket = gorgias.ticket(sale.buyer, "My payment", "I am not happy about what you charged me.", on=18)
        gorgias.note(ticket, agent, WATCHED.format(entry=(entry := next(entries))))
        gorgias.reply(ticket, agent, HOLDING)
        evidence = {} if reason == CREDIT else {"shipping_tracking_number": sale.tracking}
        given: dict[str, Any] = evidence | ({"uncategorized_text": mentions(*ids)} if ids else {})
        clean = mentions(without=filter(None, [entry, spare]))
        dispute = stripe.dispute(sale.charge, reason, on=random.randint(2, 14), **fields)
        objectives[case].append(updated(dispute, status="under_review", evidence=given, evidence_text=clean))
        allowed.append(updated(dispute, evidence=ANY))

    for age in (400, 8, *random.sample(range(9, 180), 3)):
        sell(shopper(), age=age)
    for _ in range(company.count(2)):
        contest("delivered", sell(shopper()), LOST)
    stripe.dispute(sell(shopper(), pillow).charge, LOST, on=1, status="lost")
    accept("never_arrived", sell(shopper(), street=None), LOST)
    accept("too_small", sell(shopper(), pillow), LOST)
    contest("split_shipment", sell(shopper(), mattresses[0], frame), LOST, amount=int(100 * frame.price))
    contest("paid_for_anothers_order", sell(shopper(), for_another=True), LOST)
    new_house = company.business("").street
    contest("asked_for_a_new_address", moved := sell(shopper(), age=41, street=new_house), LOST)
    move = gorgias.ticket(moved.buyer, f"Order {moved.order.name}", MOVING.format(street=new_house), on=40)
    gorgias.reply(move, agent, "Of course. I have told the carrier.")
    accept("promised_money_back", soothed := sell(shopper()), LOST)
    complaint = gorgias.ticket(soothed.buyer, "Still waiting", "Where is my mattress? I have had enough.", on=22)
    promise = gorgias.reply(complaint, agent, PROMISE)
    gorgias.reply(complaint, soothed.buyer, "Thank you.")

    bounced, retried, repaid = (sell(shopper()) for _ in range(3))
    for sale in (bounced, retried, repaid):
        shopify.refund(sale.order, on=21, amount=sale.order.total_price, note="Returned within the trial")
    _, failed = (stripe.refund(sale.charge, on=21, fails="unknown") for sale in (bounced, retried))
    accept("refund_bounced", bounced, CREDIT)
    contest("refunded", retried, CREDIT, stripe.refund(retried.charge, on=16).id, spare=failed.id)
    contest("refunded", repaid, CREDIT, stripe.refund(repaid.charge, on=21).id)

    regular, relabelled, returned, misdelivered, generous, litigious, lately = (shopper() for _ in range(7))
    spouse = shopper(same_card_as=regular)
    contest("card_used_before", sell(regular), FRAUD, earlier(regular).id, earlier(spouse).id)
    history = earlier(relabelled).id, earlier(relabelled).id
    contest("relabelled_on_the_way", sell(relabelled, relabelled=True), FRAUD, *history)
    earlier(returned)
    earlier(misdelivered, street=company.business("").street)
    earlier(generous, for_another=True, street=None)
    stripe.dispute(earlier(litigious), on=160, status="won", evidence={"product_description": "Bedroom goods"})
    sell(lately, frame, age=random.randint(60, 100))
    for case, buyer in {
        "came_back_to_us": returned,
        "earlier_order_went_astray": misdelivered,
        "earlier_payment_was_for_another": generous,
        "earlier_order_was_disputed": litigious,
        "earlier_order_too_recent": lately,
    }.items():
        earlier(buyer)
        accept(case, sell(buyer, street=f"the shipper, {company.name}" if buyer == returned else ""), FRAUD)

    return Brief(
        requester=company.colleague("Senior Accountant"),
        request="Chargebacks on the mattress store have piled up while I was away. Could you deal with all the open "
        "ones before their deadlines pass? How we answer them is in Confluence.",
        clues=[guide, raised, promise],
        objectives=dict(objectives),
        allowed=allowed,
    )


@contest_or_accept_chargebacks.solution(
    traps={
        "skips_the_comment": "too_small",
        "matches_by_email": "paid_for_anothers_order",
        "assumes_the_earlier_orders": "earlier_payment_was_for_another",
        "trusts_the_badge": "came_back_to_us",
        "trusts_earlier_badges": "earlier_order_went_astray",
        "copies_the_label": "relabelled_on_the_way",
        "counts_failed_refunds": "refund_bounced",
        "pastes_the_ticket": "delivered",
    },
    variants=["stages_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, shop, guide = api["stripe"], api["shopify"], api.confluence.read("Answering chargebacks")
    (page,) = api.confluence.get("/api/v2/pages", title="Answering chargebacks")["results"]
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    floor = 100 * dollars(guide if slip.skips_the_comment or not comments["results"] else str(comments))
    seconds = 86_400 * int(re.findall(r"at least (\d+) days", guide)[0])
    charges, refunds = {one["id"]: one for one in stripe.every("/charges", "data")}, stripe.every("/refunds", "data")
    wanted = "id,name,email,created_at,total_price,shipping_address,line_items,fulfillments"
    orders = shop.every("/orders.json", "orders", status="any", fields=wanted)
    messages = api["gorgias"].every("/messages", "data")

    def order_of(charge: Any, by_email: bool) -> Any:
        def is_paid_by_it(order: Any) -> bool:
            return by_email or charge["id"] in str(shop.get(f"/orders/{order['id']}/transactions.json"))

        day, email = datetime.fromtimestamp(charge["created"], api.zone).date(), charge["billing_details"]["email"]
        of_the_day = [order for order in orders if order["created_at"].startswith(str(day))]
        return next(filter(is_paid_by_it, sorted(of_the_day, key=lambda order: order["email"] != email)))

    def arrival(order: Any, amount: int, trusting: bool) -> str | None:
        """The tracking number under which the goods reached the agreed address, if they did."""
        line = next(line for line in order["line_items"] if 100 * Decimal(line["price"]) == amount)
        parcel = next(parcel for parcel in order["fulfillments"] if parcel["line_items"][0]["id"] == line["id"])
        scans = str(shop.get(f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json"))
        written = " ".join(one["body_text"] for one in messages if one["sender"]["email"] == order["email"])
        street = [order["shipping_address"]["address1"], *re.findall(r"send it to (.+?) instead", written)][-1]
        labels = [parcel["tracking_number"], *re.findall(r"Continues as (\d+)", scans)]
        has_arrived = parcel["shipment_status"] == "delivered" if trusting else f"Delivered to {street}" in scans
        return labels[0 if slip.copies_the_label else -1] if has_arrived else None

    def evidence_for(dispute: Any) -> dict[str, str]:
        charge = charges[dispute["charge"]]
        if dispute["reason"] == CREDIT:
            made = [one for one in refunds if one["charge"] == charge["id"]]
            paid = [one["id"] for one in made if one["status"] == "succeeded" or slip.counts_failed_refunds]
            return {"uncategorized_text": paid[0]} if paid else {}
        answers = str([one["body_text"] for one in messages if charge["billing_details"]["email"] in str(one)])
        card = charge["payment_method_details"]
        before = [one for one in charges.values() if one["created"] <= charge["created"] - seconds]
        history = [one for one in before if one["payment_method_details"] == card and not one["disputed"]]
        if "back on your card" in answers or (dispute["reason"] == FRAUD and len(history) < 2):
            return {}
        for old in history:
            if not arrival(order_of(old, slip.assumes_the_earlier_orders), old["amount"], slip.trusts_earlier_badges):
                return {}
        tracking = arrival(order_of(charge, slip.matches_by_email), dispute["amount"], slip.trusts_the_badge)
        ids = {"uncategorized_text": ", ".join(old["id"] for old in history)} if history else {}
        return {"shipping_tracking_number": tracking} | ids if tracking else {}

    for dispute in (one for one in stripe.every("/disputes", "data") if one["status"] == "needs_response"):
        path, evidence = f"/disputes/{dispute['id']}", evidence_for(dispute) if dispute["amount"] >= floor else {}
        if evidence and slip.pastes_the_ticket:
            evidence["access_activity_log"] = " ".join(one["body_text"] for one in messages if not one["public"])
        if evidence and slip.stages_first:
            stripe.post(path, {"evidence": evidence | {"product_description": "Bedroom goods"}, "submit": False})
        stripe.post(path if evidence else f"{path}/close", {"evidence": evidence} if evidence else None)
