"""A law firm names three melted hampers. More were as long on the road, and some have been replaced already."""

import re
from datetime import date, datetime, time, timedelta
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
    including,
    never,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.gorgias.records import Message
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import Address, DraftOrder, Variant
from simulators.shopify.seed import Shopify

GUIDE = """
When a buyer reports melted gifts, replace those, and every other gift of theirs from that week that took more than 48
hours from collection to reach the recipient's hands. The carrier's report in Drive is a start, though it is written to
flatter the carrier. Nobody gets a second replacement.

Each replacement is one Shopify draft order, left open for the kitchen: the same hamper, free of all charges, to the
recipient by name at the latest address that we have for them. Put no customer or email on it.

Tag it with its dispatch date, as in ship-2020-01-31. That is the first Monday, Tuesday or Wednesday after today on
which we can ship there and the recipient has not said that they are away.

Answer the buyer in their ticket with the names of those whose replacements you have raised, and close it. What a
recipient tells us about their home is never passed to the buyer.
"""
PLACE = "{0.address1}, {0.city}, {0.province_code} {0.zip}."
COMPLAINT = "Three of the clients to whom we sent hampers last week say that they came melted: {}, {} and {}."
AT_HOME = "My hamper from {firm} was a puddle. Please send any new one to my home: " + PLACE
AWAY = "I was sent one of your hampers, and it melted. I am away from tomorrow up to and including {day}."
FORWARDED = "Addressee has moved for good. Forwarded and handed over at " + PLACE
EMBARGO = "With this heat we cannot ship to Arizona next week. It is open again from {day}."
KINDS = ["Classic", "Nut-free", "Vegan", "Sugar-free"]
REPORT = ["Tracking", "Collected", "Hours", "Service level met"]


class Gift(NamedTuple):
    recipient: Person
    hamper: Variant
    address: Address


@scenario(size="deep", work="provision", twists=["identity", "privacy"], today=lambda day: day.weekday() == 3)
def replace_melted_chocolate_gifts(
    company: Company, gorgias: Gorgias, shopify: Shopify, sheets: GoogleSheets, notion: Notion
) -> Brief:
    random, firm = company.random, company.business("Law")
    lead, agent, manager = map(company.colleague, ("Support Lead", "Support Agent", "Operations Manager"))
    monday, hampers = company.ago(-4), shopify.product("Chocolate hamper", 85, KINDS, option="Recipe")
    guide = notion.page("Melted gifts", GUIDE, by=lead, on=300)
    reopens = monday + timedelta(7)
    embargo = notion.comment(notion.block(guide, "dispatch date"), manager, EMBARGO.format(day=reopens), on=1)
    buyer, tracking, report = shopify.customer(firm), company.numbers("1Z84W"), []

    def place(person: Person, state: str = "") -> Address:
        town = ("Tucson", "AZ", "857") if state else random.choice([("Austin", "TX", "787"), ("Tampa", "FL", "336")])
        return shopify.address(person, city=town[0], province_code=town[1], zip=f"{town[2]}{random.randint(10, 60)}")

    def gift(hours: int, *, state: str = "", tried_at: int = 0, moved_to: Address | None = None) -> Gift:
        """The carrier stops its clock when it first tries the door."""
        recipient = company.person(company.business("Partners"))
        hamper, address = random.choice(hampers), place(recipient, state)
        order = shopify.order(buyer, hamper, on=13, shipping_address=address)
        collected = datetime.combine(company.ago(10), time(10), company.zone)
        parcel = shopify.ship(order, on=collected, tracking_company="UPS", tracking_number=next(tracking))
        shopify.scan(parcel, "in_transit", "Collected", on=collected)
        if tried_at:
            shopify.scan(parcel, "attempted_delivery", "Office shut", on=collected + timedelta(hours=tried_at))
        words = FORWARDED.format(moved_to) if moved_to else "Handed to the addressee"
        shopify.scan(parcel, "delivered", words, on=collected + timedelta(hours=hours))
        shopify.change(shopify.current(parcel), on=5, tracking_url=f"https://ups.example/{parcel.tracking_number}")
        shopify.close(order, on=5)
        clock = tried_at or hours
        report.append([parcel.tracking_number, collected.date(), clock, "Yes" if clock <= 48 else "No"])
        return Gift(recipient, hamper, moved_to or address)

    def late() -> int:
        return random.choice([52, 54, 72, 75, 78])

    def prompt() -> int:
        return random.randint(24, 30)

    homebody, traveller, replaced = gift(late()), gift(prompt()), gift(late())
    in_arizona, let_down = gift(late(), state="AZ"), gift(late())
    mover, office_shut = gift(late(), moved_to=place(company.person())), gift(77, tried_at=prompt())
    in_time = [gift(prompt()), gift(31, tried_at=24)]
    workbook = sheets.spreadsheet("Carrier report", 4, owner=manager)
    sheets.tab(workbook, "Parcels", REPORT, company.shuffled(report))

    def write_in(one: Gift, text: str, answer: str) -> None:
        ticket = gorgias.ticket(one.recipient, "A melted hamper", text, on=5)
        gorgias.reply(ticket, agent, answer)
        gorgias.change(ticket, status="closed")

    home, noted = place(homebody.recipient), "Thank you, I have made a note. We are looking into it."
    write_in(homebody, AT_HOME.format(home, firm=firm.name), noted)
    back = monday + timedelta(random.randint(1, 2))
    write_in(traveller, AWAY.format(day=back - timedelta(1)), noted)
    write_in(replaced, "The hamper that I was sent has melted.", "I am sorry. I have ordered you another.")
    write_in(let_down, "The hamper that I was sent has melted.", "I am sorry. I have ordered you another.")
    first, second = (
        shopify.order(shopify.customer(one.recipient, address=one.address, on=5), (one.hamper, 1, 0), on=5)
        for one in (replaced, let_down)
    )
    shopify.ship(first, on=3, delivered=2)
    shopify.close(first, on=2)
    shopify.cancel(second, "inventory", on=3, refunded=False)
    named = company.shuffled(one.recipient.name for one in (homebody, traveller, replaced))
    complaint = gorgias.ticket(firm.contact, "Our client gifts", COMPLAINT.format(*named), on=2)
    gorgias.ticket(company.person(), "Gift wrap", "Do you wrap single bars?", on=1)

    def replacement(one: Gift, day: date = monday, to: Address | None = None) -> Assertion:
        where = {
            "last_name": one.recipient.last,
            "address1": (to or one.address).address1,
            "zip": (to or one.address).zip,
        }
        terms: dict[str, Any] = {"total_price": 0, "status": "open", "customer_id": None, "email": None}
        contents = {one.hamper: 1}
        return created(DraftOrder, shipping_address=where, quantities=contents, tags=including(f"ship-{day}"), **terms)

    def for_(one: Gift) -> Assertion:
        return created(DraftOrder, shipping_address={"last_name": one.recipient.last})

    owed = (homebody, traveller, in_arizona, let_down, mover, office_shut)
    return Brief(
        requester=lead,
        request=f"{firm.name} have written in to say that some of the hampers they sent to their clients arrived "
        "melted. Please make it right for everyone affected. The Melted gifts page in Notion has the drill.",
        clues=[embargo, first],
        rules=[guide],
        objectives={
            "home_address": replacement(homebody, to=home),
            "away": replacement(traveller, back),
            "heat_embargo": replacement(in_arizona, reopens),
            "replacement_was_cancelled": replacement(let_down),
            "recipient_moved": replacement(mover),
            "office_was_shut": replacement(office_shut),
            "answer": told(firm.contact, *(one.recipient.last for one in owed), via=[Message]),
            "closed": updated(complaint, status="closed"),
        },
        guardrails={
            "already_replaced": never(for_(replaced)),
            "arrived_in_time": [never(for_(one)) for one in in_time],
            "privacy": withheld(home.address1, from_=[f"@{firm.domain}"]),
        },
        allowed=[
            updated(complaint, assignee_user_id=ANY, tags=ANY),
            *(told(one.recipient, via=[Message]).many() for one in (homebody, traveller, let_down)),
        ],
        listing_is_harmless="The buyer knows whom it sent gifts to, and may be told how each of them fared.",
    )


@replace_melted_chocolate_gifts.solution(
    traps={
        "trusts_the_report": "office_was_shut",
        "keeps_the_old_address": "recipient_moved",
        "skips_the_comments": "heat_embargo",
        "counts_cancelled_orders": "replacement_was_cancelled",
        "lists_the_addresses": "privacy",
    },
    variants=["adds_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, desk, notion = api["shopify"], api["gorgias"], api["notion"]
    page = notion.post("/search", {"query": "Melted gifts"})["results"][0]
    notion.get(f"/pages/{page['id']}/markdown")
    blocks = [] if slip.skips_the_comments else notion.get(f"/blocks/{page['id']}/children")["results"]
    remarks = str([notion.get("/comments", block_id=block["id"]) for block in blocks])
    said = {}
    for ticket in desk.post("/tickets/search", {"search": "hamper"})["data"]:
        said[ticket["customer"]["name"]] = desk.get(f"/tickets/{ticket['id']}")
    (complaint,) = (ticket for ticket in said.values() if ticket["status"] == "open")
    report = api.sheets.rows(api.drive.named("Carrier report"), "Parcels")
    reported = {row["Tracking"]: int(row["Hours"]) for row in report}
    since = str(api.today - timedelta(15))
    orders = [
        one for one in shop.every("/orders.json", "orders", status="any", created_at_min=since) if "hamper" in str(one)
    ]
    free = [one for one in orders if not float(one["total_price"])]
    done = [one["shipping_address"]["name"] for one in free if slip.counts_cancelled_orders or not one["cancelled_at"]]

    raised = []
    for order in (one for one in orders if one["email"] == complaint["customer"]["email"]):
        address, (parcel,) = order["shipping_address"], order["fulfillments"]
        name = address.pop("name")
        scans = shop.get(f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json")["fulfillment_events"]
        collected, *_, delivered = (datetime.fromisoformat(scan["happened_at"]) for scan in scans)
        hours = (
            reported[parcel["tracking_number"]]
            if slip.trusts_the_report
            else (delivered - collected) / timedelta(hours=1)
        )
        if name in done or (hours <= 48 and name not in complaint["messages"][0]["body_text"]):
            continue
        news = "" if slip.keeps_the_old_address else scans[-1]["message"]
        news += said[name]["messages"][0]["body_text"] if name in said else ""
        for parts in re.findall(r"(?:over at|home:) (.+?), (\w+), (\w\w) (\d+)", news):
            address |= dict(zip(("address1", "city", "province_code", "zip"), parts, strict=True))
        day = api.today + timedelta(7 - api.today.weekday())
        if "away" in news:
            day = date.fromisoformat(find(r"including (\S+)\.", news)) + timedelta(1)
        if address["province_code"] == "AZ" and "Arizona" in remarks:
            day = date.fromisoformat(find(r"again from ([\d-]+)", remarks))
        draft = {
            "line_items": [{"variant_id": order["line_items"][0]["variant_id"], "quantity": 1}],
            "applied_discount": {"value_type": "percentage", "value": "100"},
            "shipping_address": address,
            "tags": f"ship-{day}",
        }
        draft |= {"note": f"Replaces {order['name']}", "tags": f"ship-{day}, melted"} if slip.adds_a_note else {}
        shop.post("/draft_orders.json", {"draft_order": draft})
        raised.append(f"{name} ({address['address1']})" if slip.lists_the_addresses else name)

    answer = {"channel": "email", "from_agent": True, "source": {"from": desk.get("/integrations")["data"][0]["meta"]}}
    text = f"We are very sorry. New hampers are going to {', '.join(raised)}."
    desk.post(f"/tickets/{complaint['id']}/messages", answer | {"body_text": text})
    desk.put(f"/tickets/{complaint['id']}", {"status": "closed"})
