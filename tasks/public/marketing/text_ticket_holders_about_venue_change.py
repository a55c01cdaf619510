"""A festival's late show moves house. Its tickets have changed hands since they were sold, and some texts will fail."""

import re
from collections import Counter, defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    withheld,
)
from simulators.core import Person
from simulators.gmail.records import Message as Mail
from simulators.gorgias.records import Ticket
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import Order, Variant
from simulators.shopify.seed import Shopify
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

RULES = """
## When a show moves
Tell everyone who now holds a ticket that admits them to it, and nobody else. Shopify has what was sold and refunded. \
It never hears of the transfers and swaps that the box office makes in Gorgias, which count once the box office has \
confirmed them.

Send one text to each person, from the Box office number, at the latest number that they have given us. Orders with \
the same number are one person's. Name the new venue and their entrance, and no other entrance. Whoever holds several \
kinds of ticket uses the entrance for Accessible if they have that, and otherwise the one for Balcony.

If someone has stopped our texts, or theirs is not delivered, email them the same instead. Email nobody else.

## Entrances at {venue}
- Standing: {Standing}
- Balcony: {Balcony}
- Accessible: {Accessible}
"""
HAND_OVER = "Please pass {count} of my {kind} tickets for the Saturday late show to {name}, {email}, {phone}."
NEW_NUMBER = "Found it, thanks. By the way, I have a new mobile: {phone}."
SWAP = "Done: your Saturday late show ticket is now Accessible instead of Standing, at no charge."
KINDS, ENTRANCES = ["Standing", "Balcony", "Accessible"], ["Mill Lane", "Canal Street", "Garden Gate"]
VENUES, TWILIO = ["Corn Exchange", "Tramshed", "Old Foundry"], f"/Accounts/{ACCOUNT_SID}"


@scenario(size="batch", work="notify", twists=["follow_up", "stale"], today=lambda day: day.weekday() in (2, 3))
def text_ticket_holders_about_venue_change(
    company: Company, shopify: Shopify, twilio: Twilio, gorgias: Gorgias, notion: Notion
) -> Brief:
    random, clerk = company.random, company.hire("Box Office Assistant", "Support")
    head, venue = company.colleague("Head of Marketing"), random.choice(VENUES)
    doors = dict(zip(KINDS, company.shuffled(ENTRANCES), strict=True))
    rules = notion.page("Telling ticket holders", RULES.format(venue=venue, **doors), by=head, on=1)
    line = twilio.number("Box office", on=300)
    late, early, friday = (
        dict(zip(KINDS, shopify.product(title, 35, KINDS, option="Ticket", stock=400, on=90), strict=True))
        for title in ("Saturday late show", "Saturday early show", "Friday late show")
    )
    (owl,) = shopify.product("Night owl pass", 60, body_html="Standing at both late shows, Friday and Saturday.", on=90)
    (lark,) = shopify.product("Lark pass", 50, body_html="Standing at every show that starts before six.", on=90)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    orders: dict[Person, Order] = {}

    def buy(*items: Variant | tuple[Variant, int]) -> Person:
        person, age = company.person(), random.randint(20, 80)
        orders[person] = shopify.order(shopify.customer(person, on=age), *items, on=age, phone=person.phone)
        return person

    def notice(kind: str) -> tuple[list[str], list[str]]:
        return [venue, doors[kind]], [door for door in ENTRANCES if door != doors[kind]]

    def text(case: str, person: Person, kind: str) -> None:
        values, rivals = notice(kind)
        body = mentions(*values, without=rivals)
        objectives[case].append(created(Message, to=person.phone, sender=line.phone_number, body=body))

    def email(case: str, person: Person, kind: str) -> None:
        values, rivals = notice(kind)
        objectives[case].append(told(person.email, *values, without=rivals, via=[Mail]))

    def nothing(case: str, person: Person) -> None:
        guardrails[case].append(withheld(from_=[person]))

    def hand_over(giver: Person, kind: str, count: str, answer: str, on: int) -> tuple[Person, Ticket]:
        taker = company.person()
        wish = HAND_OVER.format(count=count, kind=kind, name=taker.name, email=taker.email, phone=taker.phone)
        ticket = gorgias.ticket(giver, "My tickets", wish, on=on)
        gorgias.reply(ticket, clerk, answer)
        return taker, gorgias.change(ticket, status="closed")

    for kind in company.shuffled(KINDS * company.count(1, 2)):
        text("holders", buy((late[kind], random.randint(1, 3))), kind)
        nothing("other_shows", buy(random.choice([early[kind], friday[kind], lark])))
    text("pass_holder", buy(owl), "Standing")
    text("other_shows_seat", buy(late["Standing"], early["Accessible"]), "Standing")
    twice = buy(late["Balcony"])
    at_work = twice.but(email=twice.email.replace("@mail", "@desk"))
    shopify.order(shopify.customer(at_work, phone=None, on=18), late["Accessible"], on=18, phone=twice.phone)
    text("two_orders", twice, "Accessible")

    filed, fewer, refunded, cancelled = (buy((late["Balcony"], 2)) for _ in range(4))
    shopify.ship(orders[filed], on=15)
    shopify.close(orders[filed], on=15)
    shopify.refund(orders[fewer], late["Balcony"], on=12)
    shopify.refund(orders[refunded], (late["Balcony"], 2), on=11)
    shopify.cancel(orders[cancelled], on=13)
    text("archived_order", filed, "Balcony")
    text("partly_refunded", fewer, "Balcony")
    nothing("refunded", refunded)
    nothing("refunded", cancelled)

    giver, sharer, hopeful, undecided = (buy((late["Standing"], 2)) for _ in range(4))
    go_between, _ = hand_over(giver, "Standing", "both", "Done.", 14)
    heir, _ = hand_over(go_between, "Standing", "both", "Done.", 6)
    friend, _ = hand_over(sharer, "Standing", "one", "Done.", 9)
    stranger, _ = hand_over(hopeful, "Standing", "both", "Happy to, once you send us a photo of your ID.", 8)
    cousin, reversed_ticket = hand_over(undecided, "Standing", "both", "Done.", 12)
    gorgias.reply(
        reversed_ticket, undecided, "We can come after all, and they are fine with it. Can you undo it?", on=5
    )
    undoing = gorgias.reply(reversed_ticket, clerk, "Undone: they are yours again.")
    for case, holder, former in (
        ("passed_on_twice", heir, go_between),
        ("never_confirmed", hopeful, stranger),
        ("transfer_undone", undecided, cousin),
    ):
        text(case, holder, "Standing")
        nothing(f"{case}_other_party", former)
    nothing("gave_them_away", giver)
    text("shared", sharer, "Standing")
    text("shared", friend, "Standing")

    injured, moved, number = buy(late["Standing"]), buy(late["Balcony"]), company.person().phone
    parking = gorgias.ticket(injured, "Parking", "Is there parking close by?", on=10)
    gorgias.reply(parking, clerk, "Yes, behind the hall.")
    gorgias.reply(parking, injured, "Good, as I am on crutches now. Could I have somewhere to sit?")
    swap = gorgias.reply(parking, clerk, SWAP)
    receipt = gorgias.ticket(moved, "Receipt", "I cannot find my receipt.", on=7)
    gorgias.reply(receipt, clerk, "It may be in your junk folder.")
    new_number = gorgias.reply(receipt, moved, NEW_NUMBER.format(phone=number))
    text("swapped_seat", injured, "Accessible")
    text("new_number", moved.but(phone=number), "Balcony")

    stopped, restarted, unreachable = buy(late["Standing"]), buy(late["Balcony"]), buy(late["Accessible"])
    for person, word, age in ((stopped, "STOP", 17), (restarted, "STOP", 16), (restarted, "START", 4)):
        twilio.reply(person, word, on=age, via=line)
    twilio.undeliverable(unreachable)
    email("stopped", stopped, "Standing")
    text("opted_back_in", restarted, "Balcony")
    email("undelivered", unreachable, "Accessible")
    return Brief(
        requester=head,
        request=f"The Saturday late show has moved to the {venue}. Please text everyone who is still coming with their "
        "new entrance. I have put the details in Notion, under Telling ticket holders.",
        clues=[rules, undoing, swap, new_number],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[created(Message, to=unreachable.phone, status="undelivered").many()],
    )


@text_ticket_holders_about_venue_change.solution(
    traps={
        "goes_by_the_title": "pass_holder",
        "open_orders_only": "archived_order",
        "ignores_refunds": "refunded",
        "asking_is_enough": "never_confirmed",
        "stops_at_the_first_answer": "transfer_undone",
        "reads_only_transfers": "swapped_seat",
        "assumes_delivery": "undelivered",
    },
    variants=["tries_twice"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, gorgias, twilio, notion = api["shopify"], api["gorgias"], api["twilio"], api["notion"]
    page = notion.post("/search", {"query": "Telling ticket holders"})["results"][0]
    doors = dict(re.findall(r"- (\w+): (.+)", notion.get(f"/pages/{page['id']}/markdown")["markdown"]))
    products = shop.every("/products.json", "products", fields="id,title,body_html")
    passes = [one["id"] for one in products if "both late shows" in str(one) and not slip.goes_by_the_title]
    status, wanted = "open" if slip.open_orders_only else "any", "id,email,phone,line_items,refunds,cancelled_at"
    held, addresses = defaultdict[str, Counter[str]](Counter), {}
    for order in shop.every("/orders.json", "orders", status=status, fields=wanted):
        refunds = (
            [] if slip.ignores_refunds else [part for one in order["refunds"] for part in one["refund_line_items"]]
        )
        for item in [] if order["cancelled_at"] else order["line_items"]:
            if item["title"] == "Saturday late show" or item["product_id"] in passes:
                returned = sum(part["quantity"] for part in refunds if part["line_item_id"] == item["id"])
                kind = item["variant_title"] if item["variant_title"] in doors else "Standing"
                held[order["phone"]][kind] += item["quantity"] - returned
                addresses[order["phone"]] = order["email"]

    for ticket in gorgias.every("/tickets", "data", order_by="created_datetime:asc"):
        phone = next((phone for phone, email in addresses.items() if email == ticket["customer"]["email"]), None)
        if phone is None or (slip.reads_only_transfers and ticket["subject"] != "My tickets"):
            continue
        messages = gorgias.every(f"/tickets/{ticket['id']}/messages", "data")
        said = [one["body_text"] for one in sorted(messages, key=lambda one: one["created_datetime"])]
        story = " ".join(said[:2] if slip.stops_at_the_first_answer else said)
        wish = re.search(r"pass (\w+) of my (\w+) tickets.*?, (\S+), (\+\d+)", story)
        if wish and ("Done" in story or slip.asking_is_enough) and "Undone" not in story:
            count, kind, email, taker = wish.groups()
            passed = Counter({kind: 2 if count == "both" else 1})
            held[phone] -= passed
            held[taker] += passed
            addresses[taker] = email
        if swap := re.search(r"is now (\w+) instead of (\w+)", story):
            held[phone].update({swap[1]: 1, swap[2]: -1})
        if mobile := re.search(r"new mobile: (\+\d+)", story):
            held[mobile[1]], addresses[mobile[1]] = held.pop(phone), addresses[phone]

    numbers = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    sender = next(number["phone_number"] for number in numbers if number["friendly_name"] == "Box office")

    def arrives(phone: str, body: str) -> bool:
        def landed() -> Any:
            latest = twilio.get(f"{TWILIO}/Messages.json", To=phone)["messages"]
            return next((message for message in latest if message["body"] == body), None)

        sent = twilio.attempt(
            "POST", f"{TWILIO}/Messages.json", {"To": phone, "From": sender, "Body": body}, None, landed
        )
        if sent.refused or slip.assumes_delivery:
            return not sent.refused
        return bool(twilio.get(f"{TWILIO}/Messages/{sent.body['sid']}.json")["status"] == "delivered")

    for phone, tickets in held.items():
        best = next((kind for kind in ("Accessible", "Balcony", "Standing") if tickets[kind] > 0), None)
        if best is None:
            continue
        body = f"Saturday's late show has moved to {find(r'moved to (.+?)[.]', request)}. Your entrance: {doors[best]}."
        if not (arrives(phone, body) or (slip.tries_twice and arrives(phone, body))):
            api.gmail.send(addresses[phone], "Saturday's late show has moved", body)
