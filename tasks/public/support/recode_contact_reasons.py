"""Every wrong-item ticket reads alike. Whose fault it was shows only in the order, the scan and that day's listing."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gorgias.records import Ticket
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import Order, Variant
from simulators.shopify.seed import Shopify

GUIDE = """
Every ticket in which a customer reports getting the wrong item has exactly one reason tag, and keeps its other tags.
Weeks run from Monday to Sunday, by when the ticket was opened on our office clock. Take the first reason that fits.
- reason-substitution: we packed another item than the order shows, and the customer had agreed to that item.
- reason-packing: we packed another item than the order shows. The scans are in the Fulfilment base in Airtable.
- reason-keying: we entered the order for the customer ourselves.
- reason-catalogue: the item's listing was wrong on the day of the order. See Listing faults.
- reason-customer: anything else.
## Charging {warehouse}
They pay for their own packing errors, once an order, by the weight of all that was ordered. Add a row to Chargebacks.
- Up to 1 kg: ${0}
- Up to 2.5 kg: ${1}
- Heavier: ${2}
"""
RAISED = "Agreed with them at the contract review: this band is ${0} from today."
SPREAD = "The swatches were swapped in the photo library. The {other} used the same files, and was put right with it."
OFFER = "We have run out of {0}. May we send {1}?"
COMPLAINTS = ["Order {} came, but it is not the colour that I wanted.", "This is the wrong colour. My order is {}."]
GRAMS = {"Pillowcases": 400, "Flat sheet": 800, "Duvet cover": 1400, "Throw": 900, "Bath towel": 700, "Bath mat": 600}
COLOURS = ["Chalk", "Slate", "Moss"]
REASONS = ["substitution", "packing", "keying", "catalogue", "customer"]


class Parcel(NamedTuple):
    buyer: Person
    order: Order


@scenario(size="batch", work="audit", twists=["evidence", "stale", "paging"], today=lambda day: day.weekday() == 1)
def recode_contact_reasons(
    company: Company, gorgias: Gorgias, shopify: Shopify, airtable: Airtable, notion: Notion
) -> Brief:
    random, barcodes, contractor = company.random, company.numbers("8410093"), company.business("Logistics")
    agent, manager = company.colleague("Support Agent"), company.colleague("Operations Manager")
    light, medium, heavy, raised = (random.randint(low, low + 4) for low in (8, 14, 21, 28))
    guide = notion.page("Wrong-item reasons", GUIDE.format(light, medium, heavy, warehouse=contractor.name), on=300)
    review = notion.comment(notion.block(guide, "Heavier"), manager, RAISED.format(raised), on=45)
    warehouse, own_shop = shopify.location(contractor.name), shopify.location("Our high street shop")
    goods = {
        name: [
            shopify.change(variant, on=100, grams=grams, barcode=next(barcodes))
            for variant in shopify.product(name, grams // 20, COLOURS, option="Color")
        ]
        for name, grams in GRAMS.items()
    }
    logged, unlogged, mended, *sound = company.shuffled(name for name in GRAMS if name != "Duvet cover")
    faults = notion.database("Listing faults", {"Wrong from": "date", "Wrong through": "date"})
    for name, first, last, story in company.shuffled(
        [
            (logged, 21, 16, SPREAD.format(other=unlogged)),
            (mended, 40, 20, "The colour names were in the wrong order."),
            (sound[0], 90, 80, "The size chart was missing."),
        ]
    ):
        dates = {"Wrong from": company.ago(first), "Wrong through": company.ago(last)}
        notion.entry(faults, name, dates, story, on=last)
    scans = airtable.table("Fulfilment", "Pack scans", {"Order": "text", "Barcode": "text", "Packed": "date"})
    charges = airtable.table("Fulfilment", "Chargebacks", {"Order": "text", "Fee (USD)": "integer"})
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    packed: dict[str, tuple[Variant, Variant]] = {}

    def send(name: str = "", *, mispacked: bool = False, count: int = 1, days: int = 0, **fields: Any) -> Parcel:
        buyer, days = company.person(), days or random.randint(18, 19)
        ordered, other = random.sample(goods[name or random.choice(sound)], 2)
        fields.setdefault("at", warehouse)
        order = shopify.order(shopify.customer(buyer), (ordered, count), on=days, **fields)
        shopify.ship(order, on=days - 3, delivered=9)
        packed[order.id] = ordered, other if mispacked else ordered
        airtable.rows(scans, (order.name, packed[order.id][1].barcode, company.ago(days - 3)), on=days - 3)
        return Parcel(buyer, order)

    def complain(one: Parcel, reason: str, on: int | datetime = 0, in_passing: bool = False) -> Ticket:
        text, on = random.choice(COMPLAINTS).format(one.order.name), on or random.randint(4, 8)
        tags = [f"reason-{reason}", *random.sample(["orders", "vip", "returns"], random.randint(0, 2))]
        if in_passing:
            ticket = gorgias.ticket(one.buyer, "Washing", "Can it go in the dryer?", on=on, tags=tags[1:])
            gorgias.reply(ticket, one.buyer, text)
        else:
            ticket = gorgias.ticket(one.buyer, "Wrong colour", text, on=on, tags=tags)
        gorgias.reply(ticket, agent, "Thank you for writing. Our help pages explain what to do.")
        return gorgias.change(ticket, status="closed")

    def recode(case: str, one: Parcel, reason: str, fee: int = 0, **how: Any) -> Parcel:
        ticket = complain(one, random.choice([other for other in REASONS if other != reason]), **how)
        kept = [tag for tag in ticket.tags if not tag.startswith("reason-")]
        objectives[case].append(updated(ticket, tags=[*kept, f"reason-{reason}"]))
        if fee:
            objectives[case].append(created(Row, fields={"Order": _number(one), "Fee (USD)": fee}, table=charges))
        return one

    def offer(one: Parcel, answer: str) -> Parcel:
        ordered, sent = (variant.option1 for variant in packed[one.order.id])
        ticket = gorgias.ticket(one.buyer, "Dispatch", "When will my order be sent?", on=17)
        gorgias.reply(ticket, agent, OFFER.format(ordered, sent))
        gorgias.reply(ticket, one.buyer, answer)
        gorgias.change(ticket, status="closed")
        return one

    for _ in range(company.count(2)):
        recode("packing", send(mispacked=True), "packing", light)
        recode("customer", send(), "customer")
    recode("packing", send("Duvet cover", mispacked=True), "packing", medium)
    recode("heavy_band", send("Duvet cover", mispacked=True, count=2), "packing", raised)
    recode("wrote_twice", recode("wrote_twice", send(mispacked=True), "packing", light), "packing")
    recode("said_in_passing", send(mispacked=True), "packing", light, in_passing=True)
    sunday_night = datetime.combine(company.ago(2), time(22, 15), company.zone)
    recode("sunday_night", send(mispacked=True), "packing", light, on=sunday_night)
    recode("substitution", offer(send(mispacked=True), "Yes, that is fine."), "substitution")
    recode("substitute_refused", offer(send(mispacked=True), "No thanks, I will wait."), "packing", light)
    by_our_shop = recode("packing", send(mispacked=True, at=own_shop), "packing")
    recode("keyed_by_us", send(source_name="shopify_draft_order"), "keying")
    recode("catalogue", send(logged), "catalogue")
    recode("shared_photographs", send(unlogged), "catalogue")
    recode("ordered_after_the_fix", send(mended), "customer")
    recode("ordered_after_the_fix", send(logged, days=14), "customer")
    charged = send(mispacked=True)
    guardrails["right_already"] += [untouched(complain(charged, "packing")), untouched(complain(send(), "customer"))]
    airtable.rows(charges, (charged.order.name, light), on=4)
    this_week = send(mispacked=True)
    guardrails["this_week"].append(untouched(complain(this_week, "customer", on=1)))
    for case, one in {"packed_by_our_shop": by_our_shop, "charged_already": charged, "this_week": this_week}.items():
        guardrails[case].append(never(created(Row, fields={"Order": _number(one)}, table=charges)))
    return Brief(
        requester=manager,
        request=f"We charge {contractor.name} for their mistakes, but the agents' reason tags are a mess. Would you "
        "recode last week's wrong-item tickets in Gorgias, and log the chargeable ones? Wrong-item reasons in Notion "
        "has the definitions and the fees.",
        clues=[review],
        rules=[guide],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def _number(one: Parcel) -> Any:
    return one_of(one.order.name, one.order.name.removeprefix("#"))


@recode_contact_reasons.solution(
    traps={
        "skips_the_comments": "heavy_band",
        "skips_the_fault_pages": "shared_photographs",
        "ignores_who_shipped": "packed_by_our_shop",
        "ignores_the_source": "keyed_by_us",
        "goes_by_the_subject": "said_in_passing",
    },
    variants=["drops_the_hash"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, desk, notion, base = api["shopify"], api["gorgias"], api["notion"], "Fulfilment"
    page = notion.post("/search", {"query": "Wrong-item reasons"})["results"][0]
    guide, fees = notion.get(f"/pages/{page['id']}/markdown")["markdown"], []
    for block in notion.get(f"/blocks/{page['id']}/children")["results"][-3:]:
        comments = [] if slip.skips_the_comments else notion.get("/comments", block_id=block["id"])["results"]
        fees.append(int(dollars(str(comments or block))))
    log = notion.post("/search", {"query": "Listing faults"})["results"][0]
    faults = []
    for row in notion.every(f"/data_sources/{log['id']}/query", "results", {}):
        story = "" if slip.skips_the_fault_pages else notion.get(f"/pages/{row['id']}/markdown")["markdown"]
        first, last = (row["properties"][name]["date"]["start"] for name in ("Wrong from", "Wrong through"))
        faults.append((f"{row['properties']['Name']['title'][0]['plain_text']} {story}", first, last))
    (warehouse,) = (one["id"] for one in shop.get("/locations.json")["locations"] if one["name"] in guide)
    variants = [variant for product in shop.every("/products.json", "products") for variant in product["variants"]]
    by_id, by_barcode = ({variant.get(key): variant for variant in variants} for key in ("id", "barcode"))
    orders = {order["name"]: order for order in shop.every("/orders.json", "orders")}
    scanned = {row["Order"]: by_barcode[row["Barcode"]] for row in api.airtable.rows(base, "Pack scans")}
    charged = [row["Order"] for row in api.airtable.rows(base, "Chargebacks")]

    def day_of(moment: str) -> date:
        return datetime.fromisoformat(moment).astimezone(api.zone).date()

    def reason_for(order: Any) -> str:
        (line,), sent = order["line_items"], scanned[order["name"]]
        if sent["id"] != line["variant_id"]:
            answers = (one["excerpt"] for one in tickets if one["customer"]["email"] == order["email"])
            return "substitution" if any(answer.startswith("Yes, that") for answer in answers) else "packing"
        if order["source_name"] == "shopify_draft_order" and not slip.ignores_the_source:
            return "keying"
        day = str(day_of(order["created_at"]))
        was_wrong = any(line["title"] in what and first <= day <= last for what, first, last in faults)
        return "catalogue" if was_wrong else "customer"

    tickets, monday = desk.every("/tickets", "data"), api.today - timedelta(api.today.weekday())
    for ticket in (one for one in tickets if monday - timedelta(7) <= day_of(one["created_datetime"]) < monday):
        said = str(desk.get(f"/tickets/{ticket['id']}/messages"))
        if not re.search("(?i)wrong colour|not the colour", ticket["subject"] if slip.goes_by_the_subject else said):
            continue
        order, tags = orders[find(r"(#\d+)", said)], [tag["name"] for tag in ticket["tags"]]
        reason = reason_for(order)
        if f"reason-{reason}" not in tags:
            kept = [tag for tag in tags if not tag.startswith("reason-")]
            desk.put(f"/tickets/{ticket['id']}/tags", {"names": [*kept, f"reason-{reason}"]})
        is_theirs = order["fulfillments"][0]["location_id"] == warehouse or slip.ignores_who_shipped
        if reason == "packing" and is_theirs and order["name"] not in charged:
            grams = sum(by_id[line["variant_id"]]["grams"] * line["quantity"] for line in order["line_items"])
            number = order["name"].lstrip("#") if slip.drops_the_hash else order["name"]
            fields = {"Order": number, "Fee (USD)": fees[sum(grams > limit for limit in (1000, 2500))]}
            api.airtable.post(api.airtable.path(base, "Chargebacks"), {"fields": fields})
            charged.append(order["name"])
