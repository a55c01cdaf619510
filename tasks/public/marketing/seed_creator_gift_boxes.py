"""A new foundation goes to creators in score order, and the PR shelf holds less than Shopify says it does."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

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
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import Address, Customer, DraftOrder
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

HANDBOOK = """
Seeding a launch

A box is one bottle, raised in Shopify as a draft order on the creator's customer record, discounted to nothing and
tagged seeding, with its shipping address. Leave it open: the packers complete it. Boxes are a surprise, so we do not
write to creators about them. Everyone on the Shortlist in the Creators base ends up Gifted, Waitlist or Skipped.

The shortlist and the default addresses in Shopify are only as good as the day they were typed. The team comments on a
creator's row when they learn something, and a creator, or whoever manages them at the time, may email us a change.
We take changes from nobody else. A box goes to wherever the creator will be on the day it is due to arrive. Put that
address on the draft alone: Shopify's customer records belong to Customer Care.

We skip anyone who on that day is bound to a rival's foundation, or is in a country where Regulatory's registrations
sheet does not show this formula as registered and in date. We also skip anyone to whom two or more seeding orders have
been delivered since their latest entry in the Posts table, or at all if they have none.

The rest are served from the highest score down: their own shade if a bottle is free, otherwise their second choice,
otherwise the waitlist. Nobody gets the same product twice, so whoever already has a box of it raised is simply Gifted.

Only stock at the PR Studio may be given away. Shopify does not reserve anything for a draft until it is completed, so
allow for seeding drafts that are waiting, and for whatever the PR Manager is keeping back in #pr-seeding.
"""
LETTERS = [
    "Hi all, I hope the launch is coming together. It has been a hectic few weeks at this end, with more filming than "
    "sleep. {point} Anyway, do shout if you are planning any events.",
    "Hello team, thank you for the invitation to the showcase, which was beautifully done. The goody bags went down "
    "very well. {point} Is the same photographer free for other work, do you know?",
    "Sorry to have been so quiet lately. The podcast has taken over everything, and the inbox has suffered for it. "
    "{point} Let us get a coffee in the diary before long.",
]
MOVED = ["{who} finally got the keys to {address}, and moved in last week.", "Home for {who} is now {address}."]
AWAY = "A shoot has {who} living at {address} from {first} to {last}, then it is back home."
NEW_SHADE = "I was matched again at your counter, and it turns out I am a {shade} these days. My backup is the same."
CHATTER = [
    "My sister swears by {shade}, though it is nowhere near my colour.",
    "We looked at a flat in Lisbon, but have decided to stay put.",
]
BOUND = "Caught up over coffee. They have signed with {rival} and can show no other {line} until {until}."
NEW_MANAGER = "Saw them at the showcase. They left their old agency last month, and {email} looks after them now."
REMARKS = [
    "Lovely on the phone. Prefers recyclable packaging.",
    "Was rude about a rival's foundation last week, which did us no harm.",
    "Engagement dipped over the summer but has recovered.",
    "Asked about a paid deal. I said not this quarter.",
]
KEEP = "Keeping {count} bottles of {shade} on the studio shelf for {purpose}, so hands off please."
RELEASED = "One editor has dropped out, so I need one fewer."
ASKED = "Could someone put 2 of {shade} aside for the sales conference? Would be nice to have."
PRODUCT, SHADES = "Second Skin Foundation", ["Birch", "Linen", "Sand", "Honey", "Amber", "Chestnut", "Cocoa"]
ABROAD = {
    "CA": ("Canada", "Toronto", "M5V 2T6"),
    "AU": ("Australia", "Sydney", "2000"),
    "GB": ("UK", "York", "YO1 7HH"),
}
NEW_ADDRESS = r"(\d+ [^,]+), (\w+)[^,]*, ([^,]+), (United States|Australia)"


@dataclass
class Creator:
    person: Person
    manager: Person
    customer: Customer
    row: Row
    address: Address
    shade: str
    second_choice: str


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "absence", "evidence"])
def seed_creator_gift_boxes(
    company: Company,
    shopify: Shopify,
    airtable: Airtable,
    gmail: Gmail,
    slack: Slack,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, publicist, arrives = company.random, company.hire("PR Manager", "Marketing"), company.ago(-10)
    handbook = drive.doc("Creator seeding handbook", HANDBOOK, owner=publicist, on=180)
    studio, agency = shopify.location("PR Studio"), company.business("Talent")
    bottles = dict(zip(SHADES, shopify.product(PRODUCT, 42, SHADES, option="Shade", stock=400, on=40), strict=True))
    earlier_gifts = [shopify.product(title, 28)[0] for title in ("Milk Cleanser", "Lip Oil")]
    free = shopify.discount("PRBOX", percent=100, starts=400)
    registrations: list[list[Any]] = [
        [PRODUCT, "United States", "Registered", company.ago(-700)],
        [PRODUCT, "Canada", "Registered", company.ago(-500)],
        [PRODUCT, "UK", "Registered", company.ago(-4)],
        ["Second Skin Concealer", "Australia", "Registered", company.ago(-600)],
        ["Milk Cleanser", "UK", "Registered", company.ago(-300)],
    ]
    register = sheets.spreadsheet("Product registrations", 30)
    sheets.tab(register, "Markets", ["Formula", "Country", "Status", "Valid until"], company.shuffled(registrations))
    about = {"Name": "text", "Email": "email", "Manager": "email", "Score": "integer"}
    choices = {"Shade": SHADES, "Second choice": SHADES, "Status": ["Proposed", "Gifted", "Waitlist", "Skipped"]}
    shortlist = airtable.table("Creators", "Shortlist", about | choices)
    posts = airtable.table("Creators", "Posts", {"Posted": "date", "Creator": shortlist})
    claimed, kept, released, spare, *others = company.shuffled(SHADES)
    high, low = iter(random.sample(range(560, 990), 60)), iter(sorted(random.sample(range(300, 550), 6), reverse=True))

    def home(person: Person, country: str = "US") -> Address:
        if country == "US":
            return shopify.address(person)
        _, city, postcode = ABROAD[country]
        return shopify.address(person, city=city, zip=postcode, province_code=None, country_code=country)

    def creator(*wants: str, country: str = "US", boxes: tuple[int, ...] = (), posted: int = 0) -> Creator:
        """Those given shades that they want come at the bottom of the list, in the order of planting."""
        person, manager, shades = company.person(), company.person(agency), wants or random.sample(SHADES, 2)
        address = home(person, country)
        customer = shopify.customer(person, address=address, on=random.randint(300, 600))
        values = [person.name, person.email, manager.email, next(low if wants else high), *shades, "Proposed"]
        row = airtable.row(shortlist, dict(zip(about | choices, values, strict=True)), on=random.randint(35, 60))
        made = Creator(person, manager, customer, row, address, *shades)
        for gift, day in zip(earlier_gifts, boxes, strict=False):
            order = shopify.order(customer, gift, on=day, code=free, tags=["seeding"])
            shopify.ship(order, on=day - 1, delivered=day - 5)
            shopify.close(order, on=day - 6)
        if posted:
            airtable.row(posts, {"Posted": company.ago(posted), "Creator": [row]}, on=min(posted, 30))
        if random.random() < 0.5:
            airtable.comment(row, publicist, random.choice(REMARKS), on=random.randint(27, 33))
        return made

    def write(sender: Person, point: str) -> Message:
        subject = random.choice(["Hello from us", "Catching up", "Thank you"])
        return gmail.mail(sender, subject, random.choice(LETTERS).format(point=point), on=random.randint(2, 14))

    def relocate(mover: Creator, sender: Person, text: str, *, to: str = "US", counts: bool = True) -> Message:
        place, country = home(mover.person, to), ABROAD[to][0] if to in ABROAD else "United States"
        town = " ".join(filter(None, [place.city, place.province_code]))
        mover.address = place if counts else mover.address
        who = "our household" if sender == mover.person else mover.person.name
        sentence = text.format(who=who, address=f"{place.address1}, {town}, {place.zip}, {country}")
        return write(sender, sentence[0].upper() + sentence[1:])

    def away(first: int, last: int) -> str:
        return AWAY.format(who="{who}", address="{address}", first=company.ago(-first), last=company.ago(-last))

    def bind(bound: Creator, line: str, days: int) -> None:
        text = BOUND.format(rival=company.business("Beauty").name, line=line, until=company.ago(-days))
        airtable.comment(bound.row, publicist, text, on=random.randint(10, 24))

    ordinary = [creator(boxes=(random.randint(70, 200),)) for _ in range(company.count(1, 2))]
    loyal, unlucky, canadian = creator(boxes=(190, 90), posted=150), creator(boxes=(170,)), creator(country="CA")
    lost = shopify.order(unlucky.customer, earlier_gifts[1], on=80, code=free, tags=["seeding"])
    shopify.scan(shopify.ship(lost, on=79), "failure", "Returned to sender", on=72)
    shopify.close(lost, on=70)
    silent = [creator(boxes=(200, 110)), creator(boxes=(160, 75), posted=230)]
    homecomer, emigrant, unregistered = creator(country="AU"), creator(), creator(country="GB")
    on_location, back_by_then, new_agency, old_agency, rematched, rivals, freed, mascara, served = (
        creator() for _ in range(9)
    )
    successors = [company.person(company.business("Management")) for _ in range(2)]
    for client, successor in zip([new_agency, old_agency], successors, strict=True):
        airtable.comment(client.row, publicist, NEW_MANAGER.format(email=successor.email), on=random.randint(18, 24))
    rematched.shade = random.choice(
        [shade for shade in SHADES if shade not in (rematched.shade, rematched.second_choice)]
    )
    letters = [
        relocate(homecomer, homecomer.person, random.choice(MOVED)),
        relocate(emigrant, emigrant.manager, random.choice(MOVED), to="AU"),
        relocate(on_location, on_location.manager, away(5, 30)),
        relocate(new_agency, successors[0], random.choice(MOVED)),
        write(rematched.person, NEW_SHADE.format(shade=rematched.shade)),
    ]
    relocate(back_by_then, back_by_then.person, away(-1, 6), counts=False)
    relocate(old_agency, old_agency.manager, random.choice(MOVED), counts=False)
    for chatty, point in zip([loyal, mascara], company.shuffled(CHATTER), strict=False):
        write(chatty.person, point.format(shade=random.choice([shade for shade in SHADES if shade != chatty.shade])))
    bind(rivals, "foundation", 45)
    bind(freed, "foundation", 4)
    bind(mascara, "mascara", 90)
    shopify.draft(served.customer, bottles[served.shade], on=3, percent_off=100, tags=["seeding"])
    skipped = [*silent, emigrant, unregistered, rivals]
    gifted = [*ordinary, loyal, unlucky, canadian, homecomer, on_location, back_by_then, new_agency, old_agency]
    gifted += [rematched, freed, mascara]

    # By their turn the only bottles left are one that the PR Manager let go and one of the spare shade.
    waitlisted = [creator(claimed, others[0]), creator(kept, others[1])]
    fallback, lucky = creator(others[2], spare), creator(released, claimed)
    fallback.shade = spare
    waitlisted += [creator(spare, released)]
    gifted += [fallback, lucky]
    editor = shopify.customer(company.person(company.business("Magazine")))
    shopify.draft(editor, (bottles[claimed], 2), on=5, percent_off=100, tags=["seeding"])
    shopify.complete(shopify.draft(editor, bottles[spare], on=12, percent_off=100, tags=["seeding"]), on=11)
    shopify.draft(shopify.customer(company.business("Pharmacy")), (bottles[spare], 24), on=4, tags=["wholesale"])
    channel, for_shoot, for_press = slack.channel("pr-seeding", on=150), random.randint(2, 4), random.randint(3, 5)
    shoot = slack.post(channel, publicist, KEEP.format(count=for_shoot, shade=kept, purpose="the shoot"), on=16)
    press = slack.post(channel, publicist, KEEP.format(count=for_press, shade=released, purpose="press day"), on=13)
    fewer = slack.reply(press, publicist, RELEASED, on=4)
    slack.post(channel, company.colleague("Head of Sales"), ASKED.format(shade=spare), on=6)
    shelf = Counter(member.shade for member in [*gifted, served])
    shelf.update({claimed: 2, kept: for_shoot, released: for_press - 1})
    for shade, bottle in bottles.items():
        shopify.stock(bottle, shelf[shade], studio)

    def box(member: Creator) -> Assertion:
        address = {part: getattr(member.address, part) for part in ("address1", "city", "zip")}
        terms = {"total_price": 0, "tags": including("seeding"), "status": "open", "shipping_address": address}
        return created(DraftOrder, customer_id=member.customer, quantities={bottles[member.shade]: 1}, **terms)

    outcomes = {"Gifted": [*gifted, served], "Waitlist": waitlisted, "Skipped": skipped}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"We have only so much {PRODUCT} to give away. Please set up the gift boxes for the creator shortlist "
        f"in Airtable, as the seeding handbook in Drive describes. They are due to arrive on {arrives}.",
        clues=[*letters, shoot, fewer],
        rules=[handbook],
        objectives={
            "boxes": [box(member) for member in gifted],
            "statuses": [
                updated(member.row, fields={"Status": status}) for status, group in outcomes.items() for member in group
            ],
        },
        guardrails={
            name: [never(created(DraftOrder, customer_id=member.customer)) for member in group]
            for name, group in {"not_eligible": skipped, "no_stock": waitlisted, "not_twice": [served]}.items()
        },
        allowed=[
            updated(rematched.row, fields={"Shade": rematched.shade}),
            updated(new_agency.row, fields={"Manager": successors[0].email}),
            updated(old_agency.row, fields={"Manager": successors[1].email}),
        ],
    )


@seed_creator_gift_boxes.solution(
    traps={
        "forgets_drafts": "no_stock",
        "forgets_the_shelf": "no_stock",
        "lists_open_orders": "statuses",
        "counts_the_lost_box": "boxes",
        "skips_comments": "statuses",
        "judges_by_today": "boxes",
    },
    variants=["discounts_the_line", "corrects_the_shortlist"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, title = api["shopify"], find(r"so much (.+) to give", request)
    day = str(api.today) if slip.judges_by_today else find(r"arrive on (\S+)\.", request)
    api.drive.read(api.drive.named("seeding handbook"))
    markets = api.sheets.rows(api.drive.named("Product registrations"), "Markets")
    countries = [market["Country"] for market in markets if market["Formula"] == title and market["Valid until"] >= day]
    codes = {"United States": "US"} | {place[0]: code for code, place in ABROAD.items()}
    variants = {item["title"]: item for item in shop.get("/products.json", title=title)["products"][0]["variants"]}
    studio = next(place["id"] for place in shop.get("/locations.json")["locations"] if place["name"] == "PR Studio")
    levels = shop.get("/inventory_levels.json", location_ids=studio)["inventory_levels"]
    available = {level["inventory_item_id"]: level["available"] for level in levels}
    left = {shade: available[variant["inventory_item_id"]] for shade, variant in variants.items()}
    drafts = [draft for draft in shop.every("/draft_orders.json", "draft_orders") if "seeding" in draft["tags"]]
    for line in (line for draft in drafts for line in draft["line_items"] if not slip.forgets_drafts):
        left[line["variant_title"]] -= line["quantity"]
    chat, publicist = api.slack.history("pr-seeding"), api.slack.titled("PR Manager")
    for post in (post for post in chat if post.author == publicist and not slip.forgets_the_shelf):
        shade = find(r"bottles of (\w+)", next(first.text for first in chat if first.ts == post.thread_ts))
        left[shade] -= -1 if "one fewer" in post.text else int(find(r"(\d+) bottles", post.text))
    customers = {found["email"]: found for found in shop.every("/customers.json", "customers")}
    status = "open" if slip.lists_open_orders else "any"
    orders = shop.every("/orders.json", "orders", status=status, fields="email,tags,created_at,fulfillments")
    posts, shortlist = api.airtable.rows("Creators", "Posts"), api.airtable.rows("Creators", "Shortlist")

    changes: dict[str, dict[str, Any]] = {}
    for row in sorted(shortlist, key=lambda row: -row["Score"]):
        comments = [] if slip.skips_comments else api.airtable.comments("Creators", "Shortlist", row)
        heard, customer = " ".join(comment["text"] for comment in comments), customers[row["Email"]]
        manager = next(iter(re.findall(r"(\S+) looks after", heard)), row["Manager"])
        said = " ".join(mail.text for mail in api.gmail.search(f"from:({row['Email']} OR {manager})"))
        address = {part: customer["default_address"][part] for part in ("address1", "city", "zip", "country_code")}
        moved, stay = re.search(NEW_ADDRESS, said), re.search(r"from (\S+) to (\S+), then", said)
        if moved and (not stay or stay[1] <= day <= stay[2]):
            address = {"address1": moved[1], "city": moved[2], "zip": moved[3], "country_code": codes[moved[4]]}
        own = next(iter(re.findall(r"I am a (\w+)", said)), row["Shade"])
        posted = max((post["Posted"] for post in posts if row["id"] in post["Creator"]), default="")
        unanswered = sum(
            parcel["shipment_status"] == "delivered" or slip.counts_the_lost_box
            for order in orders
            if order["email"] == row["Email"] and "seeding" in order["tags"] and order["created_at"] > posted
            for parcel in order["fulfillments"]
        )
        is_bound = "no other foundation" in heard and find(r"until (\S+)\.", heard) >= day
        shade = next((shade for shade in (own, row["Second choice"]) if left[shade] > 0), "")
        if is_bound or unanswered >= 2 or address["country_code"] not in map(codes.get, countries):
            outcome = "Skipped"
        elif any(draft["email"] == row["Email"] for draft in drafts):
            outcome = "Gifted"
        elif shade:
            outcome, left[shade] = "Gifted", left[shade] - 1
            discount = {"applied_discount": {"value_type": "percentage", "value": "100"}}
            line = {"variant_id": variants[shade]["id"], "quantity": 1}
            sale = {"line_items": [line | discount]} if slip.discounts_the_line else {"line_items": [line], **discount}
            recipient = {"customer": {"id": customer["id"]}, "shipping_address": address}
            shop.post("/draft_orders.json", {"draft_order": {**sale, **recipient, "tags": "seeding"}})
        else:
            outcome = "Waitlist"
        corrections = {"Shade": own, "Manager": manager} if slip.corrects_the_shortlist else {}
        changes[row["id"]] = {"Status": outcome} | corrections
    api.airtable.update("Creators", "Shortlist", changes)
