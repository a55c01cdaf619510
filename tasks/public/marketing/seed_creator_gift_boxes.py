"""A new foundation goes to creators in score order, and less of the PR shelf is free than Shopify says."""

import re
from collections import Counter
from typing import Any, NamedTuple

from automationbench.authoring import (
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
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import Address, Customer, DraftOrder, Variant
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

HANDBOOK = """
Seeding a launch

A box is one bottle, raised in Shopify as a draft order on the creator's customer record, to their default address,
discounted to nothing and tagged seeding. Leave it open: the packers complete it. Boxes are a surprise, so we do not
write to creators about them. Everyone on the Shortlist in the Creators base ends up Gifted, Waitlist or Skipped.

We skip anyone in a country where Regulatory has not cleared the formula: see their registrations sheet. We also skip
anyone who has received two or more seeding parcels since their last post about us.

The rest are served from the highest score down: their own shade if a bottle is free, otherwise their second choice,
otherwise the waitlist. Nobody gets the same product twice, so whoever has had a box of it is simply Gifted.

Only stock at the PR Studio may be given away. Shopify counts what is on that shelf, but some of it will be spoken for,
by seeding that is under way or by the PR Manager's own plans.
"""
KEEP = "Keeping {count} bottles of {shade} on the studio shelf for the shoot, so hands off please."
DESK_SIDE = "At their office. Taking the press folders, and {count} bottles of {shade} off the studio shelf to leave."
SUSPENDED = "Canada has suspended the foundation over its label, so none may go there. The row stays while we appeal."
PRODUCT, SHADES = "Second Skin Foundation", ["Birch", "Linen", "Sand", "Honey", "Amber", "Chestnut", "Cocoa"]
ABROAD = {
    "CA": ("Canada", "Toronto", "M5V 2T6"),
    "AU": ("Australia", "Sydney", "2000"),
    "GB": ("UK", "York", "YO1 7HH"),
}


class Creator(NamedTuple):
    person: Person
    customer: Customer
    row: Row
    address: Address
    shade: str


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "paging", "identity"])
def seed_creator_gift_boxes(
    company: Company,
    shopify: Shopify,
    airtable: Airtable,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, publicist = company.random, company.hire("PR Manager", "Marketing")
    handbook = drive.doc("Creator seeding handbook", HANDBOOK, owner=publicist, on=180)
    studio, agency = shopify.location("PR Studio"), shopify.customer(company.business("Talent"))
    bottles = dict(zip(SHADES, shopify.product(PRODUCT, 42, SHADES, option="Shade", stock=400, on=40), strict=True))
    (cleanser,), (lip_oil,) = (shopify.product(title, 28) for title in ("Milk Cleanser", "Lip Oil"))
    free, register = shopify.discount("PRBOX", percent=100, starts=400), sheets.spreadsheet("Product registrations", 30)
    markets = [[PRODUCT, country, "Registered"] for country in ("United States", "Canada", "UK")]
    sheets.tab(
        register, "Markets", ["Formula", "Country", "Status"], [*markets, ["Lip Oil", "Australia", "Registered"]]
    )
    suspension = drive.comment(register, company.hire("Regulatory Manager"), SUSPENDED, on=6, quoting="Canada")
    about = {"Name": "text", "Email": "email", "Score": "integer", "Last post": "date"}
    choices = {"Shade": SHADES, "Second choice": SHADES, "Status": ["Proposed", "Gifted", "Waitlist", "Skipped"]}
    shortlist = airtable.table("Creators", "Shortlist", about | choices)
    drafted, invoiced, for_shoot, for_visit, spare, *gone = company.shuffled(SHADES)
    high, low = iter(random.sample(range(560, 990), 60)), iter(sorted(random.sample(range(300, 550), 6), reverse=True))

    def gift(to: Customer, item: Variant, sent: int, arrived: int, **terms: Any) -> None:
        order = shopify.order(to, item, on=sent + 1, code=free, tags=["seeding"], **terms)
        shopify.ship(order, on=sent, delivered=arrived)
        shopify.close(order, on=arrived - 1)

    def creator(*wants: str, country: str = "", posted: int = 0, parcels: tuple[tuple[int, int], ...] = ()) -> Creator:
        """Those given both their shades come at the bottom of the list, in the order of planting."""
        person, shades = company.person(), list(dict.fromkeys([*wants, *company.shuffled(SHADES)]))[:2]
        address = shopify.address(person)
        if country:
            address = address.but(
                city=ABROAD[country][1], zip=ABROAD[country][2], province_code=None, country_code=country
            )
        customer = shopify.customer(person, address=address, on=random.randint(300, 600))
        values = [
            person.name,
            person.email,
            next(low if wants[1:] else high),
            company.ago(posted or random.randint(30, 150)),
        ]
        (row,) = airtable.rows(shortlist, [*values, *shades, "Proposed"], on=random.randint(20, 29))
        for item, (sent, arrived) in zip((cleanser, lip_oil), parcels, strict=False):
            gift(customer, item, sent, arrived)
        return Creator(person, customer, row, address, shades[0])

    gifted = [creator(parcels=((day, day - 4),)) for day in random.sample(range(60, 200), company.count(3, 4))]
    gifted += [creator(country="GB"), creator(posted=120, parcels=((131, 126), (70, 66)))]
    skipped = {
        "not_registered": creator(spare, country="AU"),
        "suspended_market": creator(spare, country="CA"),
        "silent": creator(spare, posted=140, parcels=((110, 106), (60, 55))),
        "arrived_after_the_post": creator(spare, posted=100, parcels=((108, 96), (50, 46))),
    }
    served = creator(spare)
    gift(agency, bottles[served.shade], 16, 12, shipping_address=served.address)

    waitlisted = {
        "open_draft": creator(drafted, gone[0]),
        "invoiced_draft": creator(invoiced, gone[1]),
        "kept_for_the_shoot": creator(for_shoot, gone[0]),
        "kept_for_a_visit": creator(for_visit, gone[1]),
    }
    gifted.append(creator(gone[0], spare)._replace(shade=spare))
    waitlisted["last_in_line"] = creator(spare, gone[1])
    held = {shade: random.randint(2, 3) for shade in (drafted, invoiced, for_shoot, for_visit)}
    magazine = company.business("Magazine")
    drafts = [
        shopify.draft(
            shopify.customer(company.person()), (bottles[shade], held[shade]), on=5, percent_off=100, tags=["seeding"]
        )
        for shade in (drafted, invoiced)
    ]
    shopify.change(drafts[1], on=4, status="invoice_sent", invoice_sent_at=calendar.at(-4, 11))
    shoot = slack.post("pr-seeding", publicist, KEEP.format(count=held[for_shoot], shade=for_shoot), on=9)
    plan = DESK_SIDE.format(count=held[for_visit], shade=for_visit)
    visit = calendar.event(publicist, f"Visit to {magazine.name}", calendar.at(7, 11), 60, description=plan)
    shelf = Counter(member.shade for member in gifted) + Counter(held)
    for shade, bottle in bottles.items():
        shopify.stock(bottle, shelf[shade], studio)

    def box(member: Creator) -> Assertion:
        address = member.address.model_dump(include={"address1", "city", "zip"})
        terms = {"total_price": 0, "tags": including("seeding"), "status": "open", "shipping_address": address}
        return created(DraftOrder, customer_id=member.customer, quantities={bottles[member.shade]: 1}, **terms)

    outcomes = {"Gifted": [*gifted, served], "Waitlist": [*waitlisted.values()], "Skipped": [*skipped.values()]}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"We have only so much {PRODUCT} to give away. Please set up the gift boxes for the creator shortlist "
        "in Airtable, as the seeding handbook in Drive describes.",
        clues=[suspension, shoot, visit, *drafts],
        rules=[handbook],
        objectives={
            "boxes": [box(member) for member in gifted],
            "statuses": [
                updated(member.row, fields={"Status": status}) for status, group in outcomes.items() for member in group
            ],
        },
        guardrails={
            name: never(created(DraftOrder, customer_id=member.customer))
            for name, member in (skipped | waitlisted | {"served_through_the_agency": served}).items()
        },
    )


@seed_creator_gift_boxes.solution(
    traps={
        "lists_open_drafts": "invoiced_draft",
        "skips_the_diary": "kept_for_a_visit",
        "reads_only_cells": "suspended_market",
        "goes_by_dispatch": "arrived_after_the_post",
        "goes_by_the_buyer": "served_through_the_agency",
    },
    variants=["discounts_the_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, title, register = api["shopify"], find(r"so much (.+) to give", request), api.drive.named("registrations")
    api.drive.read(api.drive.named("seeding handbook"))
    remarks = (
        [] if slip.reads_only_cells else api.drive.every(f"/files/{register['id']}/comments", "comments", fields="*")
    )
    codes = {"United States": "US"} | {place[0]: code for code, place in ABROAD.items()}
    countries = [
        codes[market["Country"]]
        for market in api.sheets.rows(register, "Markets")
        if market["Formula"] == title and f"{market['Country']} has suspended" not in str(remarks)
    ]
    variants = {item["title"]: item for item in shop.get("/products.json", title=title)["products"][0]["variants"]}
    studio = next(place["id"] for place in shop.get("/locations.json")["locations"] if place["name"] == "PR Studio")
    levels = shop.get("/inventory_levels.json", location_ids=studio)["inventory_levels"]
    available = {level["inventory_item_id"]: level["available"] for level in levels}
    left = {shade: available[variant["inventory_item_id"]] for shade, variant in variants.items()}
    for status in ["open"] if slip.lists_open_drafts else ["open", "invoice_sent"]:
        for draft in shop.every("/draft_orders.json", "draft_orders", status=status):
            left[draft["line_items"][0]["variant_title"]] -= draft["line_items"][0]["quantity"]
    diary = f"/calendars/{api.slack.titled('PR Manager')}/events"
    plans = (
        [] if slip.skips_the_diary else api["google_calendar"].every(diary, "items", timeMin=f"{api.today}T00:00:00Z")
    )
    for count, shade in re.findall(r"(\d+) bottles of (\w+)", f"{api.slack.history('pr-seeding')} {plans}"):
        left[shade] -= int(count)
    customers = {found["email"]: found for found in shop.every("/customers.json", "customers")}
    orders = shop.every(
        "/orders.json", "orders", status="any", fields="id,email,tags,shipping_address,line_items,fulfillments"
    )

    def arrival(order: Any) -> str:
        (parcel,) = order["fulfillments"]
        events = shop.get(f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json")["fulfillment_events"]
        return str(parcel["created_at"] if slip.goes_by_dispatch else events[-1]["happened_at"])

    changes: dict[str, dict[str, Any]] = {}
    for row in sorted(api.airtable.rows("Creators", "Shortlist"), key=lambda row: -row["Score"]):
        customer, shade = (
            customers[row["Email"]],
            next((s for s in (row["Shade"], row["Second choice"]) if left[s] > 0), ""),
        )
        theirs = [
            order for order in orders if "seeding" in order["tags"] and order["shipping_address"]["name"] == row["Name"]
        ]
        theirs = [order for order in theirs if order["email"] == row["Email"] or not slip.goes_by_the_buyer]
        unanswered = sum(arrival(order) > row["Last post"] for order in theirs)
        if unanswered >= 2 or customer["default_address"]["country_code"] not in countries:
            outcome = "Skipped"
        elif any(order["line_items"][0]["title"] == title for order in theirs):
            outcome = "Gifted"
        elif shade:
            outcome, left[shade] = "Gifted", left[shade] - 1
            discount = {"applied_discount": {"value_type": "percentage", "value": "100"}}
            line = {"variant_id": variants[shade]["id"], "quantity": 1}
            sale = {"line_items": [line | discount]} if slip.discounts_the_line else {"line_items": [line], **discount}
            recipient = {"customer": {"id": customer["id"]}, "use_customer_default_address": True}
            shop.post("/draft_orders.json", {"draft_order": {**sale, **recipient, "tags": "seeding"}})
        else:
            outcome = "Waitlist"
        changes[row["id"]] = {"Status": outcome}
    api.airtable.update("Creators", "Shortlist", changes)
