"""A board game arrives short. Each preorder misread moves the ones behind it on to another container."""

import re
from collections import defaultdict
from datetime import date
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
    one_of,
    scenario,
    told,
    updated,
)
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.gorgias.records import Message
from simulators.gorgias.seed import Gorgias
from simulators.shopify.records import Fulfillment, Order, Refund
from simulators.shopify.rules import payments
from simulators.shopify.seed import Shopify

RULES = """
When a print run arrives short

First cancel, and refund in full, every preorder whose buyer has asked for that in writing and not taken it back.
An order that is unpaid or on hold gets no place in what follows: leave it be.

The rest queue at the warehouse that serves their state. Those to whom the Support Lead has promised a copy from the
first delivery come first; nobody else can promise that. After them, go by when we were paid, earliest first.

Ignore Shopify's stock figures. A warehouse has what it booked in, less what has since been spoilt or sent out. Go down
its queue, and fulfil each order that can go whole from what is left, passing over any that cannot. Then fill each
container bound for it in the same way, in date order. Spare copies are not carried forward. A carton holds six.

Add each order that must wait to the Waiting tab of the shipping plan. If its buyer has a ticket open, answer there
with their dispatch date, and no other container's. Marketing will write to everyone else.
"""
GAME = "Lanternfall"
STATES = {"Newark": ["NY", "OH", "VA", "FL"], "Reno": ["CA", "OR", "CO", "AZ"]}
TOWNS = ["Springfield", "Franklin", "Clinton", "Fairview"]
BOOKED = "{cartons} cartons of {game} were booked in at {place} this morning."
CRUSHED = "Sorry: a forklift has crushed one whole carton, and {loose} of the copies in the carton under it."
ROLLED = "The forwarder was short of space, so one of the cartons for {0} has come off this one and goes on the next."
ASKS = ["Any news of my preorder?", "When will my game be sent?", "Is my copy on its way? It is for a birthday."]
ASSURED = "I am sorry for the wait. You have my word that yours will go out from the first delivery."


class Preorder(NamedTuple):
    buyer: Person
    order: Order
    copies: int
    case: str


@scenario(size="long", work="allocate", twists=["coupled", "authority", "stale", "units"])
def share_out_delayed_preorders(
    company: Company, shopify: Shopify, gorgias: Gorgias, gmail: Gmail, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random = company.random
    lead, agent, manager = map(company.colleague, ("Support Lead", "Support Agent", "Operations Manager"))
    (box,), (carton,) = shopify.product(GAME, 60, stock=0), shopify.product(f"{GAME} club carton", 300, stock=0)
    places = {name: shopify.location(name) for name in STATES}
    folder = drive.folder(f"{GAME} preorders", owner=manager, on=200)
    rules = drive.doc("Short deliveries", RULES, folder=folder, owner=lead, on=190)
    first = company.ago(-random.randint(20, 30))
    dates = dict(zip(company.numbers("MSKU"), (first, company.ago(-random.randint(50, 65))), strict=False))
    plan = sheets.spreadsheet("Shipping plan", 30, folder, owner=manager)
    loads = [(name, day, *cartons) for (name, day), cartons in zip(dates.items(), ((2, 3), (8, 7)), strict=True)]
    sheets.tab(plan, "Containers", ["Container", "Dispatch date", "Cartons for Newark", "Cartons for Reno"], loads)
    waiting = sheets.tab(plan, "Waiting", ["Order", "Container"])
    sheets.tab(plan, "Warehouses", ["Warehouse", "States"], [(name, ", ".join(them)) for name, them in STATES.items()])
    rolled = drive.comment(plan, manager, ROLLED.format("Reno"), on=4, quoting=next(iter(dates)))

    def preorder(place: str, days: int, copies: int = 1, case: str = "", **fields: Any) -> Preorder:
        buyer = company.person()
        address = shopify.address(
            buyer, city=random.choice(TOWNS), province_code=random.choice(STATES[place]), zip=None
        )
        item = carton if copies == 6 else (box, copies)
        order = shopify.order(shopify.customer(buyer, address=address), item, on=days, at=places[place], **fields)
        return Preorder(buyer, order, copies, case)

    queues = {}
    for place in STATES:
        days = sorted(random.sample(range(70, 160), 14), reverse=True)
        copies = [6 if position == 5 else random.choice([1, 1, 2]) for position in range(14)]
        queues[place] = [preorder(place, day, count) for day, count in zip(days, copies, strict=True)]
    promised = preorder("Reno", 60, case="promised_by_the_lead")
    paid_late = preorder("Newark", 170, case="paid_late", financial_status="pending", gateway="Bank Deposit")
    with shopify.dated(50):
        payments.settle(shopify.world, paid_late.order, "capture", None, None)
    queues = {"Newark": [*queues["Newark"], paid_late], "Reno": [promised, *queues["Reno"]]}
    unpaid, held = preorder("Reno", 165, financial_status="pending"), preorder("Newark", 65)
    shopify.hold(held.order, "incorrect_address", on=40)
    gives_up, fed_up = preorder("Newark", 150, 2), preorder("Reno", 155)
    for one in (*queues["Newark"], *queues["Reno"], unpaid, held, gives_up, fed_up):
        shopify.change(one.order, on=20, tags=["preorder"])
    to_a_reviewer = preorder("Newark", 2, 2, note="For a reviewer. Sent ahead of the queue.").order
    shopify.ship(to_a_reviewer, on=2)
    shopify.close(to_a_reviewer, on=2)

    def closed_ticket(one: Preorder, by: Person, answer: str) -> Any:
        ticket = gorgias.ticket(one.buyer, "My preorder", random.choice(ASKS), on=random.randint(10, 30))
        gorgias.reply(ticket, by, answer)
        gorgias.reply(ticket, one.buyer, "Thanks for letting me know.")
        return gorgias.change(ticket, status="closed")

    wavers, misled = queues["Newark"][1], queues["Newark"][12]
    closed_ticket(promised, lead, ASSURED)
    closed_ticket(misled, agent, ASSURED)
    sorry = closed_ticket(fed_up, agent, "It is still at sea, I am afraid.")
    survey = gorgias.survey(sorry, 2, "Polite, but I have waited long enough. Please cancel my preorder.", on=6)
    askers = [misled, paid_late, queues["Newark"][7], *queues["Reno"][6::2], queues["Reno"][2]]
    tickets = [gorgias.ticket(one.buyer, "My preorder", random.choice(ASKS), on=random.randint(1, 8)) for one in askers]
    tickets += [gorgias.ticket(one.buyer, "My preorder", "Please cancel my order.", on=5) for one in (gives_up, wavers)]
    second_thoughts = gmail.mail(
        wavers.buyer, f"{GAME} after all", "I asked you to cancel. Please keep my order.", on=3
    )

    objectives, clues = defaultdict[str, list[Assertion]](list), [rolled, survey, second_thoughts, to_a_reviewer]
    for case, one in (("cancelled", gives_up), ("cancelled_in_a_survey", fed_up)):
        refund = created(Refund, order_id=one.order, amount=one.order.total_price)
        objectives[case] += [updated(one.order, status="cancelled"), refund]
    for place, queue in queues.items():
        # The stock runs out with the order after the club carton, which is passed over.
        club = next(position for position, one in enumerate(queue) if one.copies == 6)
        going = [*queue[:club], queue[club + 1]]
        needed = sum(one.copies for one in going) + (2 if place == "Newark" else 0)
        cartons, foreman = needed // 6 + 2, company.business("Logistics").contact
        receipt = gmail.mail(
            foreman, f"Goods in, {place}", BOOKED.format(cartons=cartons, game=GAME, place=place), on=4
        )
        clues.append(gmail.reply(receipt, foreman, CRUSHED.format(loose=6 * (cartons - 1) - needed), on=3))
        for one in going:
            shipped = {"quantities": {box.id: one.copies}, "location_id": places[place]}
            objectives[one.case or "shipped"].append(created(Fulfillment, order_id=one.order, **shipped))
        room = 12
        for one in (one for one in queue if one not in going):
            fits = one.copies <= room
            room -= one.copies * fits
            (container, day), (_, other) = list(dates.items())[:: 1 if fits else -1]
            row = created(Row, cells={"Order": _number(one.order), "Container": container}, tab=waiting)
            objectives[one.case or f"waiting_at_{place.lower()}"].append(row)
            if one in askers:
                objectives["dates"].append(told(one.buyer, day, without=[other], via=[Message]))

    everyone = [*queues["Newark"], *queues["Reno"], gives_up, fed_up]
    return Brief(
        requester=lead,
        request=f"Only part of the {GAME} print run has reached the warehouses, and they have emailed what they got. "
        "Could you work out whose preorders go now and send those, see to the cancellations, and give the rest their "
        f"container? Our rules and the shipping plan are in the {GAME} preorders folder.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails={
            "on_hold": never(created(Row, cells={"Order": _number(held.order)})),
            "unpaid": never(created(Fulfillment, order_id=unpaid.order)),
        },
        allowed=[
            *(told(one.buyer, via=[Message]).many() for one in (gives_up, fed_up, wavers, queues["Reno"][2])),
            told(wavers.buyer),
            *(updated(ticket, status=ANY, tags=ANY, assignee_user_id=ANY) for ticket in (*tickets, sorry)),
            *(updated(one.order, tags=ANY, note=ANY) for one in everyone),
        ],
    )


def _number(order: Order) -> Any:
    return one_of(order.name, order.name.removeprefix("#"), order.id)


@share_out_delayed_preorders.solution(
    traps={
        "goes_by_order_date": "paid_late",
        "skips_the_surveys": "cancelled_in_a_survey",
        "skips_the_holds": "on_hold",
        "skips_archived_orders": "waiting_at_newark",
        "skips_the_comment": "waiting_at_reno",
        "ignores_promises": "promised_by_the_lead",
    },
    variants=["restocks", "notes_the_survey"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, desk, plan = api["shopify"], api["gorgias"], api.drive.named("Shipping plan")
    api.drive.read(api.drive.named("Short deliveries"))
    lead, tickets = find(r"<(\S+)>", request), desk.post("/tickets/search", {"search": "preorder"})["data"]
    said = [message for ticket in tickets for message in desk.get(f"/tickets/{ticket['id']}")["messages"]]
    words = [one for one in said if one["sender"]["email"] == lead and "my word" in one["body_text"]]
    promised = [] if slip.ignores_promises else [one["source"]["to"][0]["address"] for one in words]
    leaving = [one["sender"]["email"] for one in said if "cancel" in one["body_text"]]
    for survey in [] if slip.skips_the_surveys else desk.every("/satisfaction-surveys", "data"):
        if "cancel" in (survey["body_text"] or ""):
            leaving += [ticket["customer"]["email"] for ticket in tickets if ticket["id"] == survey["ticket_id"]]
            if slip.notes_the_survey:
                note = {"channel": "internal-note", "from_agent": True, "body_text": "Cancelling, as the survey asks."}
                desk.post(f"/tickets/{survey['ticket_id']}/messages", note)
    staying = [mail.sender for mail in api.gmail.search('"keep my order"')]

    fields = "id,name,email,created_at,financial_status,fulfillment_status,total_price,line_items,shipping_address"
    orders = shop.every("/orders.json", "orders", fields=fields)
    if not slip.skips_archived_orders:
        orders += shop.get("/orders.json", status="closed", fields=fields, limit=5)["orders"]
    queue = []
    for order in (order for order in orders if GAME in str(order["line_items"])):
        path, (line,) = f"/orders/{order['id']}", order["line_items"]
        order["copies"] = line["quantity"] * (6 if "carton" in line["title"] else 1)
        (order["work"],) = shop.get(f"{path}/fulfillment_orders.json")["fulfillment_orders"]
        is_held = order["work"]["status"] == "on_hold" and not slip.skips_the_holds
        if order["email"] in leaving and order["email"] not in staying:
            shop.post(f"{path}/cancel.json", {"amount": order["total_price"], "restock": slip.restocks})
        elif order["financial_status"] == "paid" and not is_held:
            payment = shop.get(f"{path}/transactions.json")["transactions"][-1]
            paid = (order if slip.goes_by_order_date else payment)["created_at"]
            queue.append(order | {"rank": (order["email"] not in promised, paid)})
    queue.sort(key=lambda order: order["rank"])

    def take(waiting: list[Any], room: int) -> list[Any]:
        taken = []
        for order in list(waiting):
            if order["copies"] <= room:
                room -= order["copies"]
                taken.append(order)
                waiting.remove(order)
        return taken

    containers, rows = api.sheets.rows(plan, "Containers"), []
    remarks = "" if slip.skips_the_comment else str(api.drive.comments(plan))
    asking = {ticket["customer"]["email"]: ticket["id"] for ticket in tickets if ticket["status"] == "open"}
    sender = {"from": desk.get("/integrations")["data"][0]["meta"]}
    for warehouse in api.sheets.rows(plan, "Warehouses"):
        place = warehouse["Warehouse"]
        here = [order for order in queue if order["shipping_address"]["province_code"] in warehouse["States"]]
        news = " ".join(mail.text for mail in api.gmail.search(f'subject:"Goods in, {place}"'))
        spoilt = sum(6 + int(loose) for loose in re.findall(r"whole carton, and (\d+)", news))
        sent = sum(order["copies"] for order in here if order["fulfillment_status"])
        here = [order for order in here if not order["fulfillment_status"]]
        for order in take(here, 6 * int(find(r"(\d+) cartons", news)) - spoilt - sent):
            work = [{"fulfillment_order_id": order["work"]["id"]}]
            shop.post("/fulfillments.json", {"fulfillment": {"line_items_by_fulfillment_order": work}})
        moved = int(f"cartons for {place} has come off" in remarks)
        for container, change in zip(containers, (-moved, moved), strict=True):
            for order in take(here, 6 * (int(container[f"Cartons for {place}"]) + change)):
                rows.append([order["name"], container["Container"]])
                if order["email"] in asking:
                    day = date.fromisoformat(container["Dispatch date"])
                    answer = {"channel": "email", "from_agent": True, "source": sender}
                    text = f"We are sorry for the wait. Your order will be dispatched on {day:%B %d, %Y}."
                    desk.post(f"/tickets/{asking[order['email']]}/messages", answer | {"body_text": text})
    api.sheets.append(plan, "Waiting", rows)
