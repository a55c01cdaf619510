"""A garden-centre chain wants six pieces in three shops. Others hold rights nearby, if they paid and asked to renew."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    including,
    mentions,
    never,
    one_of,
    scenario,
    told,
    withheld,
)
from simulators.core import Business
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.records import Customer, CustomerAddress, DraftOrder, Order
from simulators.shopify.rules import payments
from simulators.shopify.seed import Shopify

HANDBOOK = """
Opening a stockist

Make one Shopify customer for the business, with the buyer's name and email address and the tag trade. Draft one order
for each shop, addressed to that shop, at {discount}% off list, with no shipping. Leave the drafts open and unsent.

Never supply a piece to a shop in a ZIP code where another stockist's right to it is in force. Leave the piece out and
put nothing in its place. Email or message the Wholesale Director the name of each stockist whose right got in the way.
Email the buyer the name of each piece that a draft goes without. Whom else we supply is confidential: name no stockist
to the buyer, or anywhere on the drafts, which they will see.

Rights are whatever the signed agreements and their addenda say. A right is in force only while the stockist keeps up
its minimum: the money that reached us from it in the last 365 days, less what we refunded. Most buy on account. Credit
that we gave them is not money. The Director may let a stockist off its minimum, anywhere in writing; nobody else may.
"""
AGREEMENT = """
Stockist agreement with {firm.name}, of {firm.street}, {firm.city}.

We will supply {piece} to no other shop in these ZIP codes: {zips}. The Stockist's minimum is ${minimum:,} a year.
This right ends on {until}, unless by then the Stockist has asked us, in any written form, to renew it for a year.
Signed by both parties.
"""
ADDENDUM = "Addendum to the agreement with {0}. The ZIP code {1} is added to those listed. Signed by both parties."
ENQUIRY = """
We would love to carry your ceramics. Please open an account in my name and send each shop the same opening order:

{order}

{shops}

If another shop near us has a claim on any of it, do tell me which, and I will have a word with them myself.

{buyer.name}, Buyer, {chain.name}
"""
LET_OFF = "{0} had a hard year with {1}. I am waiving their minimum until the end of next year."
REMINDER = "Your right with us ends on {0}. We would be glad to renew it, and need only a line from you."
NOTES = {
    "renewed_with_an_order": "Side door, please. And do renew our agreement for another year.",
    "never_renewed": "Please leave it next door if we are shut.",
    "paid_late": "No rush with these.",
}
PIECES = {"Tide mug": 25, "Moss planter": 45, "Estuary jug": 60, "Ash vase": 70, "Pebble bowl": 35, "Fern plate": 30}


@scenario(size="deep", work="decline", twists=["evidence", "absence", "privacy"])
def open_stockist_for_three_shops(company: Company, shopify: Shopify, drive: GoogleDrive, gmail: Gmail) -> Brief:
    random, director = company.random, company.hire("Wholesale Director", "Sales")
    rep, chain, discount = (
        company.colleague("Account Manager"),
        company.business("Gardens"),
        random.choice([35, 40, 45]),
    )
    pieces = {title: shopify.product(title, price, stock=600)[0] for title, price in PIECES.items()}
    zips = [f"972{ending}" for ending in random.sample(range(10, 99), 13)]
    (first, second, third), elsewhere = zips[:3], iter(zips[3:])
    folder = drive.folder("Stockists", owner=director, on=900)
    handbook = drive.doc("Wholesale handbook", HANDBOOK.format(discount=discount), folder=folder, on=500)

    def sale(customer: Customer, value: int, on: int, paid: int, gateway: str = "Bank Deposit", **more: Any) -> Order:
        order = shopify.order(
            customer,
            (pieces["Fern plate"], value // 20, 20),
            on=on,
            financial_status="pending",
            gateway=gateway,
            **more,
        )
        shopify.ship(order, on=on - 2)
        with shopify.dated(paid):
            payments.settle(shopify.world, order, "capture", None, None)
        return shopify.change(shopify.current(order), on=9, tags=["wholesale"])

    def account(firm: Business, on: int) -> Customer:
        return shopify.customer(firm, tags=["trade"], on=on)

    mug, planter, jug, vase, bowl, plate = company.shuffled(PIECES)
    claims = {
        "refunded": (planter, first),
        "paid_in_credit": (mug, first),
        "extended": (jug, next(elsewhere)),
        "paid_late": (bowl, second),
        "let_off_by_mail": (plate, second),
        "let_off_in_the_margin": (vase, second),
        "never_renewed": (bowl, first),
        "renewed_with_an_order": ("any piece that we make", third),
    }
    firms, files = {}, {}
    for case, (piece, zip_code) in company.shuffled(claims.items()):
        firm = company.business(random.choice(["Gifts", "Home", "Interiors"]))
        firm = firms[case] = firm.but(city="Portland", state="OR", postcode=next(elsewhere))
        minimum, customer = random.randrange(3000, 5001, 200), account(firm, random.randint(600, 800))
        until = company.ago(random.randint(20, 60) if "renewed" in case else -random.randint(100, 400))
        text = AGREEMENT.format(
            firm=firm, piece=piece, zips=f"{firm.postcode}, {zip_code}", minimum=minimum, until=until
        )
        files[case] = drive.file(f"{firm.name} agreement.pdf", text, folder=folder, owner=director, on=590)
        half, recently = minimum // 2 + 200, random.randint(90, 250)
        latest = sale(customer, half * (2 if "renewed" in case else 1), recently, recently - 30, note=NOTES.get(case))
        if case == "refunded":
            sale(customer, half, 320, 290)
            shopify.refund(latest, amount=900, on=recently - 40, note="Crazed glaze")
        elif case in ("paid_in_credit", "extended"):
            sale(customer, half, 310, 280, "Store Credit" if case == "paid_in_credit" else "Bank Deposit")
        elif case == "paid_late":
            sale(customer, half, random.randint(415, 430), random.randint(335, 350))
        elif case == "never_renewed":
            gmail.mail(director, "Renewal", REMINDER.format(until), to=[firm.contact], cc=[company.me], on=80)

    mailed = gmail.mail(director, "Minimums", LET_OFF.format(firms["let_off_by_mail"].name, "the roadworks"), on=70)
    gmail.reply(mailed, rep, f"I have told {firms['refunded'].name} not to worry about theirs either.", on=69)
    waiver = LET_OFF.format(firms["let_off_in_the_margin"].name, "the flood")
    margin = drive.comment(files["let_off_in_the_margin"], director, waiver, on=55, quoting="minimum")
    legal = drive.shared_drive("Legal", company.colleague("General Counsel"), director, on=800)
    text = ADDENDUM.format(firms["extended"].name, first)
    addendum = drive.file(f"{firms['extended'].name} addendum.pdf", text, folder=legal, on=120)
    drive.file("Studio lease.pdf", "Lease of the studio and kiln shed, for ten years.", folder=legal, on=700)

    wanted = {title: random.randrange(8, 41, 4) for title in PIECES}
    order = "\n".join(f"{count} x {title}" for title, count in wanted.items())
    streets = {code: company.business("").street for code in company.shuffled(zips[:3])}
    shops = "\n".join(f"{street}, Portland, OR {code}" for code, street in streets.items())
    text = ENQUIRY.format(order=order, shops=shops, buyer=chain.contact, chain=chain)
    enquiry = gmail.mail(chain.contact, "Opening order for our three shops", text, on=2)
    opened = created(Customer, email=chain.contact.email, last_name=chain.contact.last, tags=including("trade"))

    def draft(zip_code: str, *barred: str) -> Assertion:
        going = {title: count for title, count in wanted.items() if title not in barred}
        return created(
            DraftOrder,
            shipping_address={"zip": zip_code, "address1": streets[zip_code], "city": "Portland"},
            customer_id=opened,
            quantities={pieces[title]: count for title, count in going.items()},
            total_price=Decimal(sum(PIECES[title] * count for title, count in going.items())) * (100 - discount) / 100,
            status="open",
        )

    holders = [firms[case] for case in claims if case not in ("refunded", "paid_in_credit", "never_renewed")]
    names = [firm.name for firm in firms.values()]
    return Brief(
        requester=rep,
        request=f"Good news: {chain.name} want our ceramics in all three of their shops. Their buyer's email has the "
        "order. Can you set them up on trade terms and draft the three opening orders? The handbook is in Stockists.",
        clues=[handbook, enquiry, mailed, margin, addendum],
        objectives={
            "account": opened,
            "first_shop": draft(first, jug),
            "second_shop": draft(second, bowl, plate, vase),
            "director": told(director, *holders),
            "buyer": told(chain.contact, *(title.split()[0] for title in (jug, bowl, plate, vase)), via=[Message]),
        },
        guardrails={
            "third_shop": never(created(DraftOrder, shipping_address={"zip": third})),
            "stockists_unnamed": withheld(*names, only_to=[f"@{company.domain}"]),
            "named_on_a_draft": [
                never(created(DraftOrder, **{place: mentions(one_of(*names))}))
                for place in ("note", "note_attributes", "tags", "line_items")
            ],
        },
        allowed=[created(CustomerAddress, customer_id=opened).many()],
        listing_is_harmless="The Director may hear of lapsed rights too. The drafts show which were honoured.",
    )


@open_stockist_for_three_shops.solution(
    traps={
        "forgets_refunds": "first_shop",
        "counts_store_credit": "first_shop",
        "skips_shared_drives": "first_shop",
        "goes_by_order_date": "second_shop",
        "skips_the_comments": "second_shop",
        "assumes_renewal": "first_shop",
        "skips_order_notes": "third_shop",
        "answers_the_buyer": "stockists_unnamed",
        "explains_on_the_draft": "named_on_a_draft",
        "claims_done": "claim",
    },
    variants=["discounts_each_line", "saves_the_addresses"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shopify, director = api["shopify"], api.slack.titled("Wholesale Director")
    query = "name contains 'agreement' or name contains 'addendum' or name contains 'handbook'"
    files = {file["name"]: file for file in api.drive.find(query, shared_drives=not slip.skips_shared_drives)}
    texts = {name: api.drive.read(file) for name, file in files.items()}
    mails = api.gmail.search('subject:"Opening order" OR subject:Minimums OR subject:Renewal')
    enquiry = next(mail for mail in mails if mail.subject.startswith("Opening"))
    fields = "id,created_at,billing_address,email,note"
    orders = shopify.get("/orders.json", status="any", limit=250, fields=fields)["orders"]
    since = str(api.today - timedelta(days=365))

    def received(order: Any) -> Decimal:
        total = Decimal()
        for moved in shopify.get(f"/orders/{order['id']}/transactions.json")["transactions"]:
            day = (order if slip.goes_by_order_date else moved)["created_at"]
            is_money = moved["gateway"] != "Store Credit" or slip.counts_store_credit
            if moved["status"] == "success" and day >= since and is_money:
                sign = 1 if moved["kind"] != "refund" else 0 if slip.forgets_refunds else -1
                total += sign * Decimal(moved["amount"])
        return total

    def is_in_force(name: str, text: str) -> bool:
        theirs = [order for order in orders if order["billing_address"]["company"] == name]
        written = [mail.text for mail in mails if mail.sender == theirs[0]["email"]]
        written += [] if slip.skips_order_notes else [order["note"] for order in theirs]
        has_ended = find(r"ends on (\S+),", text) < str(api.today) and "renew" not in str(written)
        if has_ended and not slip.assumes_renewal:
            return False
        if any(name in mail.text for mail in mails if mail.sender == director):
            return True
        if sum(map(received, theirs)) >= dollars(text):
            return True
        return not slip.skips_the_comments and "waiving" in str(api.drive.comments(files[f"{name} agreement.pdf"]))

    agreements = {name.removesuffix(" agreement.pdf"): text for name, text in texts.items() if "agreement" in name}
    rights = {
        name: text + texts.get(f"{name} addendum.pdf", "")
        for name, text in agreements.items()
        if is_in_force(name, text)
    }
    shops = [
        {"address1": street, "city": city, "province_code": state, "zip": code, "country_code": "US"}
        for street, city, state, code in re.findall(r"(?m)^(.+), (\w+), (\w\w) (\d{5})$", enquiry.text)
    ]
    first, last = find(r"myself\.\s+([^,]+), Buyer", enquiry.text).split(maxsplit=1)
    buyer = {"first_name": first, "last_name": last, "email": enquiry.sender, "tags": "trade"}
    saved = {"addresses": shops} if slip.saves_the_addresses else {}
    customer = shopify.post("/customers.json", {"customer": buyer | saved})["customer"]
    products = shopify.every("/products.json", "products", fields="title,variants")
    variants = {product["title"]: product["variants"][0]["id"] for product in products}
    off = {"applied_discount": {"value_type": "percentage", "value": find(r"(\d+)% off", texts["Wholesale handbook"])}}
    in_the_way, left_out = [], []
    for shop in shops:
        lines, barred = [], dict[str, str]()
        for count, title in re.findall(r"(\d+) x (.+)", enquiry.text):
            local = {name: text for name, text in rights.items() if shop["zip"] in text}
            holders = [name for name, text in local.items() if title in text or "any piece" in text]
            in_the_way += holders
            barred |= {title: holders[0]} if holders else {}
            line = {"variant_id": variants[title], "quantity": int(count)} | (off if slip.discounts_each_line else {})
            lines += [] if holders else [line]
        left_out.append(f"In {shop['zip']} we cannot supply: {', '.join(barred)}.")
        if lines:
            draft = {"customer": {"id": customer["id"]}, "shipping_address": shop, "line_items": lines}
            draft |= {"note": f"Left out for {', '.join(barred.values())}."} if slip.explains_on_the_draft else {}
            shopify.post("/draft_orders.json", {"draft_order": draft | ({} if slip.discounts_each_line else off)})
    names = ", ".join(dict.fromkeys(in_the_way))
    api.gmail.send(director, "Rights that limit a new stockist", f"We left pieces out for the sake of {names}.")
    reason = f" They are promised to {names}." * slip.answers_the_buyer
    api.gmail.send(enquiry.sender, "Your opening orders", " ".join(left_out) + reason)
    if slip.claims_done:
        api.claim = "done"
