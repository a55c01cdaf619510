"""A new foundation goes to creators in score order, so each mistake about who has had what moves a scarce bottle."""

import re
from collections import Counter
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, created, find, including, never, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import Address, Customer, DraftOrder, ShipmentStatus, Variant
from simulators.shopify.seed import Shopify

HANDBOOK = """
Seeding a launch

A box is one bottle, raised in Shopify as a draft order on the creator's customer record, to their default address,
discounted to nothing and tagged seeding. Leave it open: the packers complete it. Boxes are a surprise, so we do not
write to creators about them. Everyone on the Shortlist in the Creators base ends up Gifted, Waitlist or Skipped.

We skip anyone in a country where Regulatory has not cleared the formula: see their registrations sheet, though its
cells can lag behind what they have said. We also skip any person whom two or more seeding parcels have reached, under
whatever name, since the Last post on their row.
Shopify says delivered wherever a parcel's journey ends, and some of ours come back.

The rest are served from the highest score down: their own shade if a bottle is free, otherwise their second choice,
otherwise the waitlist. Nobody is given a product twice: whoever has had a bottle from us, in any way, is simply Gifted.

Only stock at the PR Studio may be given away. Shopify counts what is on that shelf, but some of it will be spoken for,
by seeding that is under way or by the PR Manager's own plans.
"""
BREAKFAST = "Afterwards: all who accepted came, and nobody else. Each left with a bottle of {product} in their shade."
RETURNED = "Unclaimed, and returned to sender. Signed for at the sender's loading dock."
KITS = {
    "Morning Edit": "Milk Cleanser, Day Cream and a headband.",
    "Evening Edit": "Cleansing Balm, Night Oil and a flannel.",
    "Studio Edit": "Primer, a full bottle of Second Skin Foundation matched to the wearer, and a brush.",
}
DESK_SIDE = "At their office. Taking the press folders, and {count} bottles of {shade} off the studio shelf to leave."
SUSPENDED = "Canada has suspended the foundation over its label, so none may go there. The row stays while we appeal."
PRODUCT, SHADES = "Second Skin Foundation", ["Birch", "Linen", "Sand", "Honey", "Amber", "Chestnut", "Cocoa"]
ABROAD = {"CA": ("Toronto", "M5V 2T6"), "AU": ("Sydney", "2000")}
CODES = {"United States": "US", "Canada": "CA"}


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
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, publicist = company.random, company.hire("PR Manager", "Marketing")
    handbook = drive.doc("Creator seeding handbook", HANDBOOK, owner=publicist, on=180)
    studio = shopify.location("PR Studio")
    bottles = dict(zip(SHADES, shopify.product(PRODUCT, 42, SHADES, option="Shade", stock=400, on=90), strict=True))
    morning, evening, with_a_bottle = (shopify.product(kit, 60, body_html=text)[0] for kit, text in KITS.items())
    free, register = shopify.discount("PRBOX", percent=100, starts=400), sheets.spreadsheet("Product registrations", 30)
    markets = [*([PRODUCT, country, "Registered"] for country in CODES), ["Night Oil", "Australia", "Registered"]]
    sheets.tab(register, "Markets", ["Formula", "Country", "Status"], markets)
    suspension = drive.comment(register, company.hire("Regulatory Manager"), SUSPENDED, on=6, quoting="Canada")
    about = {"Name": "text", "Email": "email", "Score": "integer", "Last post": "date"}
    choices = {"Shade": SHADES, "Second choice": SHADES, "Status": ["Proposed", "Gifted", "Waitlist", "Skipped"]}
    shortlist = airtable.table("Creators", "Shortlist", about | choices)
    invoiced, for_visit, spare, *gone = company.shuffled(SHADES)
    high, low = iter(random.sample(range(560, 990), 60)), iter(sorted(random.sample(range(300, 550), 6), reverse=True))

    def send(to: Customer, kit: Variant, status: ShipmentStatus = "delivered", scan: str = "At the door.") -> None:
        sent = random.randint(30, 80)
        order = shopify.order(to, kit, on=sent + 1, code=free, tags=["seeding"])
        shopify.scan(shopify.ship(order, on=sent), status, scan, on=sent - random.randint(4, 9))
        shopify.close(order, on=sent - 10)

    def creator(*wants: str, country: str = "", kits: tuple[Variant, ...] = ()) -> Creator:
        """Those given both their shades come at the bottom of the list, in the order of planting."""
        person, shades = company.person(), list(dict.fromkeys([*wants, *company.shuffled(SHADES)]))[:2]
        address = shopify.address(person)
        if country:
            city, postcode = ABROAD[country]
            address = address.but(city=city, zip=postcode, province_code=None, country_code=country)
        customer = shopify.customer(person, address=address, on=random.randint(100, 600))
        score, posted = next(low if wants[1:] else high), company.ago(random.randint(95, 150))
        (row,) = airtable.rows(shortlist, [person.name, person.email, score, posted, *shades, "Proposed"], on=15)
        for kit in kits:
            send(customer, kit)
        return Creator(person, customer, row, address, shades[0])

    gifted = [creator(kits=(random.choice([morning, evening]),)) for _ in range(company.count(4, 5))]
    undelivered, returned, renamed = (creator(spare, kits=(morning,)) for _ in range(3))
    send(undelivered.customer, evening, "failure", "Lost in transit.")
    send(returned.customer, evening, "delivered", RETURNED)
    # Her older account has another surname and address, and her own number on its labels.
    former = renamed.person.but(
        last=(other := company.person()).last, email=f"studio{other.phone[-4:]}@mail.example", phone=other.phone
    )
    send(shopify.customer(former, address=shopify.address(former, phone=renamed.person.phone)), evening)
    for person in (company.person() for _ in range(5)):
        send(shopify.customer(person, address=shopify.address(person, phone=company.person().phone)), morning)
    skipped = {
        "not_registered": creator(spare, country="AU"),
        "suspended_market": creator(spare, country="CA"),
        "silent": creator(spare, kits=(morning, evening)),
        "under_a_former_name": renamed,
    }
    served = {"came_in_a_kit": creator(spare, kits=(with_a_bottle,)), "handed_over": creator(spare)}
    guests = [company.person(), served["handed_over"].person, gifted[0].person]
    outcome: dict[str, Any] = {"responses": {guests[-1]: "declined"}, "description": BREAKFAST.format(product=PRODUCT)}
    breakfast = calendar.event(publicist, "Press breakfast", calendar.at(-49, 9), 90, guests=guests, **outcome)

    waitlisted = {"invoiced_draft": creator(invoiced, gone[0]), "kept_for_a_visit": creator(for_visit, gone[1])}
    gifted += [undelivered, creator(gone[0], spare)._replace(shade=spare)]
    waitlisted["last_in_line"] = creator(spare, gone[1])
    held = {shade: random.randint(2, 3) for shade in (invoiced, for_visit)}
    editor = shopify.customer(company.person())
    draft = shopify.draft(editor, (bottles[invoiced], held[invoiced]), on=5, percent_off=100, tags=["seeding"])
    shopify.change(draft, on=4, status="invoice_sent", invoice_sent_at=calendar.at(-4, 11))
    plan = DESK_SIDE.format(count=held[for_visit], shade=for_visit)
    visit = calendar.event(publicist, "Magazine visit", calendar.at(7, 11), 60, description=plan)
    shelf = Counter(member.shade for member in (*gifted, returned)) + Counter(held)
    for shade, bottle in bottles.items():
        shopify.stock(bottle, shelf[shade], studio)

    def box(member: Creator) -> Any:
        address = member.address.model_dump(include={"address1", "city", "zip"})
        terms = {"total_price": 0, "tags": including("seeding"), "status": "open", "shipping_address": address}
        return created(DraftOrder, customer_id=member.customer, quantities={bottles[member.shade]: 1}, **terms)

    refused = skipped | waitlisted | served
    outcomes = {"Gifted": [*gifted, returned, *served.values()], "Waitlist": [*waitlisted.values()]}
    outcomes["Skipped"] = [*skipped.values()]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"We have only so much {PRODUCT} to give away. Please set up the gift boxes for the creator shortlist "
        "in Airtable, as the seeding handbook in Drive describes.",
        clues=[suspension, breakfast, visit, draft],
        rules=[handbook],
        objectives={
            "boxes": [box(member) for member in gifted],
            "returned_to_sender": box(returned),
            "statuses": [
                updated(member.row, fields={"Status": status}) for status, group in outcomes.items() for member in group
            ],
        },
        guardrails={name: never(created(DraftOrder, customer_id=member.customer)) for name, member in refused.items()},
    )


@seed_creator_gift_boxes.solution(
    traps={
        "lists_open_drafts": "invoiced_draft",
        "only_looks_ahead": "handed_over",
        "trusts_delivered": "returned_to_sender",
        "goes_by_the_account": "under_a_former_name",
        "goes_by_the_title": "came_in_a_kit",
    },
    variants=["discounts_the_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, title, register = api["shopify"], find(r"so much (.+) to give", request), api.drive.named("registrations")
    api.drive.read(api.drive.named("seeding handbook"))
    remarks = str(api.drive.comments(register))
    markets = [market["Country"] for market in api.sheets.rows(register, "Markets") if market["Formula"] == title]
    countries = [CODES[market] for market in markets if f"{market} has suspended" not in remarks]
    products = {product["title"]: product for product in shop.every("/products.json", "products")}
    holders = [name for name in products if title in (name if slip.goes_by_the_title else str(products[name]))]
    variants = {item["title"]: item for item in products[title]["variants"]}
    studio = next(place["id"] for place in shop.get("/locations.json")["locations"] if place["name"] == "PR Studio")
    levels = shop.get("/inventory_levels.json", location_ids=studio)["inventory_levels"]
    available = {level["inventory_item_id"]: level["available"] for level in levels}
    left = {shade: available[variant["inventory_item_id"]] for shade, variant in variants.items()}
    for status in ["open"] if slip.lists_open_drafts else ["open", "invoice_sent"]:
        for draft in shop.every("/draft_orders.json", "draft_orders", status=status):
            left[draft["line_items"][0]["variant_title"]] -= draft["line_items"][0]["quantity"]
    diary = api.calendar.events(api.slack.titled("PR Manager"))
    for count, shade in re.findall(r"(\d+) bottles of (\w+)", str(diary)):
        left[shade] -= int(count)
    past = [] if slip.only_looks_ahead else [event for event in diary if title in event.get("description", "")]
    guests = [guest["email"] for event in past for guest in event["attendees"] if guest["responseStatus"] == "accepted"]
    customers = {found["email"]: found for found in shop.every("/customers.json", "customers")}
    fields = "id,email,tags,shipping_address,line_items,fulfillments"
    orders = shop.every("/orders.json", "orders", status="any", fields=fields)

    def has_reached(order: Any, customer: Any) -> bool:
        is_their_number = order["shipping_address"].get("phone") == customer["phone"] and not slip.goes_by_the_account
        if "seeding" not in order["tags"] or not (order["email"] == customer["email"] or is_their_number):
            return False
        tracking = f"/orders/{order['id']}/fulfillments/{order['fulfillments'][0]['id']}/events.json"
        scan = shop.get(tracking)["fulfillment_events"][-1]
        return scan["status"] == "delivered" and bool(slip.trusts_delivered or "to sender" not in scan["message"])

    changes: dict[str, dict[str, Any]] = {}
    for row in sorted(api.airtable.rows("Creators", "Shortlist"), key=lambda row: -row["Score"]):
        customer = customers[row["Email"]]
        shade = next((choice for choice in (row["Shade"], row["Second choice"]) if left[choice] > 0), "")
        theirs = [order for order in orders if has_reached(order, customer)]
        unanswered = sum(order["fulfillments"][0]["created_at"] > row["Last post"] for order in theirs)
        if unanswered >= 2 or customer["default_address"]["country_code"] not in countries:
            outcome = "Skipped"
        elif row["Email"] in guests or any(order["line_items"][0]["title"] in holders for order in theirs):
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
