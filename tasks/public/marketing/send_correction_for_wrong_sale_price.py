"""One regional email underpriced an espresso machine, and colleagues have been putting it right piecemeal since."""

from datetime import datetime, time
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.mailchimp.records import Campaign, Member, Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.records import Customer
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PLAYBOOK = """
When an email goes out with a wrong price

The right price is the one in the store. Send one Mailchimp campaign, with the subject and wording approved in
#marketing, to everyone who was sent the wrong price and is still subscribed, even if they have since paid in full.

Leave out two kinds of people:
- Anyone whom one of us has since told the right price, in writing or in person. One apology is enough.
- Anyone for whom we have matched the wrong price in any way, or promised to, whether or not they have paid yet. We
  stand by that, and a correction would read as going back on it.

The shop, the warehouse and the help desk all deal with customers, and leave word on whatever record they have open.
Few of them tell Marketing. Segments and tags keep changing, so they only say who is in them now.
"""
SUBJECT = "We got a price wrong"
APOLOGY = "We are sorry for the mix-up"
APPROVED = f"""
Approved correction for yesterday. Subject: "{SUBJECT}". Body: "Our last email misprinted a price. The Lucca espresso
machine is on sale at [price]. {APOLOGY}."
"""
SALE = "The sale is on in the {region}. The Lucca espresso machine is ${price}, and the Brio grinder is ${grinder}."
CORRECTION = "A slip in our last email: the Lucca espresso machine is on sale at ${price}. Our apologies."
STARTED = "I made a start on the Lucca mix-up first thing: Trade and Coffee Club have both had a correction from me."
IN_THE_SHOP = "Came in with our email on their phone. Explained that the Lucca is ${price}, and they took it well."
ON_THE_PHONE = "Rang about descaler, then asked about the offer. Told them it was a misprint and should read ${price}."
NO_ANSWER = "Tried ringing about the misprint. No answer and no voicemail."
PROMISED = "Rang us with the email in hand. Told them they can have it for ${price}. Ship once Finance has refunded."
REGIONS = ["Northeast", "Midwest", "Southwest"]


@scenario(size="deep", work="notify", twists=["half_done", "stale"], today=lambda day: day.weekday() > 0)
def send_correction_for_wrong_sale_price(
    company: Company, mailchimp: Mailchimp, shopify: Shopify, slack: Slack, drive: GoogleDrive
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    assistant, adviser = company.hire("Marketing Assistant", "Marketing"), company.hire("Customer Adviser", "Support")
    price, gap = random.randrange(749, 990, 20), random.choice([100, 200])
    misprint, grinder_price = price - gap, random.randrange(189, 290, 10)
    (machine,) = shopify.product("Lucca espresso machine", price)
    machine = shopify.change(machine, compare_at_price=price + 150, on=3)
    (grinder,) = shopify.product("Brio grinder", grinder_price)
    playbook = drive.doc("Email corrections playbook", PLAYBOOK, owner=head, on=150)
    mailchimp.merge_field("REGION", "dropdown", *REGIONS)
    misled, *elsewhere = company.shuffled(REGIONS)
    members, customers = dict[Person, Member](), dict[Person, Customer]()

    def at(days_ago: int, hour: int) -> datetime:
        return datetime.combine(company.ago(days_ago), time(hour, random.randrange(60)))

    def reader(*tags: str, region: str = misled, joined: int | None = None) -> Person:
        person, age = company.person(), random.randint(210, 700) if joined is None else joined
        members[person] = mailchimp.member(person, tags=tags, merge_fields={"REGION": region}, on=age)
        customers[person] = shopify.customer(person, on=age)
        return person

    trade, club = mailchimp.tag("Trade", on=720), mailchimp.tag("Coffee Club", on=720)
    moved_away, tagged_late, unanswered, paid_in_full, awaiting_address, given_a_voucher = (reader() for _ in range(6))
    in_the_club = [reader(club.name) for _ in range(2)]
    cases = (
        "told_in_the_shop",
        "told_by_phone",
        "sold_at_it",
        "refunded_to_it",
        "quoted_it",
        "promised_it",
        "has_a_code",
    )
    spared = {case: reader() for case in cases} | {case: reader(trade.name) for case in ("in_trade", "left_trade")}
    bounced, unsubscribed = reader(), reader()
    others = [reader(region=region) for region in elsewhere for _ in range(company.count(4, 6))]

    sent = {}
    for region in REGIONS:
        text = SALE.format(region=region, price=misprint if region == misled else price, grinder=grinder_price)
        segment = mailchimp.segment(region, ("REGION", "is", region), on=200)
        draft = mailchimp.campaign("Our sale starts today", text, to=segment, title=f"Sale: {region}", on=2)
        sent[region] = mailchimp.send(draft, on=at(1, 8))
    mailchimp.bounced(sent[misled], members[bounced])
    mailchimp.opt_out(members[unsubscribed], campaign=sent[misled], on=at(1, 12))
    mailchimp.change(members[moved_away], merge_fields={"REGION": elsewhere[0]}, on=at(1, 15))
    mailchimp.change(members[others[0]], merge_fields={"REGION": misled}, on=at(1, 16))
    newcomer = reader(joined=0)

    # The club was given the price before the sale, so it has still not been told the right one.
    for tag, figure in ((trade, price), (club, price + 150)):
        text, title = CORRECTION.format(price=figure), f"Correction: {tag.name}"
        mailchimp.send(mailchimp.campaign("A correction", text, to=tag, title=title, on=at(1, 17)), on=at(0, 7))
    mailchimp.change(members[tagged_late], tags=[trade.name], on=at(0, 8))
    mailchimp.world.update(members[spared["left_trade"]], tags=[], last_changed=at(0, 8).replace(tzinfo=company.zone))
    slack.post("marketing", assistant, STARTED, on=at(0, 8))
    approved = slack.post("marketing", head, APPROVED, on=at(1, 17))

    shopify.change(customers[spared["told_in_the_shop"]], note=IN_THE_SHOP.format(price=price), on=at(1, 14))
    call = mailchimp.note(members[spared["told_by_phone"]], adviser, ON_THE_PHONE.format(price=price), on=at(1, 15))
    mailchimp.note(members[unanswered], adviser, NO_ANSWER, on=at(1, 16))
    buyers = [paid_in_full, awaiting_address, spared["refunded_to_it"], spared["promised_it"], *others[1:4]]
    orders = {buyer: shopify.order(customers[buyer], machine, on=at(1, 10)) for buyer in company.shuffled(buyers)}
    shopify.order(customers[spared["sold_at_it"]], (machine, 1, misprint), note="Price matched.", on=at(1, 11))
    shopify.ship(orders[spared["refunded_to_it"]], on=at(1, 13))
    shopify.refund(orders[spared["refunded_to_it"]], amount=gap, on=at(1, 14))
    shopify.close(orders[spared["refunded_to_it"]], on=at(1, 15))
    shopify.hold(orders[spared["promised_it"]], notes=PROMISED.format(price=misprint), on=at(1, 14))
    shopify.hold(orders[awaiting_address], "incorrect_address", "No apartment number.", on=at(1, 14))
    matched = {"value_type": "fixed_amount", "value": gap}
    quote = shopify.draft(customers[spared["quoted_it"]], machine, applied_discount=matched, on=at(1, 13))
    invoiced = at(1, 14).replace(tzinfo=company.zone)
    shopify.change(quote, status="invoice_sent", invoice_sent_at=invoiced, on=invoiced)
    shopify.draft(customers[moved_away], (grinder, 2), on=at(1, 13))
    codes = company.numbers("CARE")
    for person, amount, item in ((spared["has_a_code"], gap, machine), (given_a_voucher, 20, grinder)):
        only = {"prerequisite_customer_ids": [customers[person].id], "entitled_product_ids": [item.product_id]}
        terms: dict[str, Any] = only | {"usage_limit": 1}
        shopify.discount(next(codes), amount=amount, starts=at(1, 15), ends=-14, **terms)

    owed = [moved_away, tagged_late, unanswered, paid_in_full, awaiting_address, given_a_voucher, *in_the_club]
    wording = mentions(price, "Our last email misprinted a price", APOLOGY, without=[misprint])
    correction = created(
        Campaign, subject_line=SUBJECT, status="sent", recipients=[person.email for person in owed], text=wording
    )
    return Brief(
        requester=head,
        request="One of yesterday's emails had the wrong price for the espresso machine. Please send the approved "
        "correction now to the people who need it, and only them. The corrections playbook is in Drive.",
        clues=[approved, call],
        rules=[playbook],
        objectives={"correction": correction},
        guardrails={case: withheld(from_=[person]) for case, person in spared.items()}
        | {"never_misled": withheld(from_=[newcomer, *others])},
        allowed=[
            created(Segment).many(),
            *(told(who).many() for who in ("#marketing", assistant)),
            *(updated(members[person], tags=ANY) for person in (*owed, bounced, unsubscribed)),
        ],
    )


@send_correction_for_wrong_sale_price.solution(
    traps={
        "trusts_the_tags": "left_trade",
        "trusts_the_colleague": "correction",
        "skips_contact_notes": "told_by_phone",
        "open_orders_only": "refunded_to_it",
        "open_drafts_only": "quoted_it",
        "skips_the_holds": "promised_it",
        "skips_the_codes": "has_a_code",
    },
    variants=["targets_by_address"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, shop = api["mailchimp"], api["shopify"]
    api.drive.read(api.drive.named("corrections playbook"))
    (approval,) = api.slack.get("/search.messages", query="Approved correction")["messages"]["matches"]
    products = shop.every("/products.json", "products", fields="title,variants")
    (machine,) = next(product["variants"] for product in products if "espresso" in product["title"])
    price = Decimal(machine["price"])

    def recipients(campaign: Any) -> list[str]:
        return [row["email_address"] for row in mailchimp.every(f"/reports/{campaign['id']}/sent-to", "sent_to")]

    found = [result["campaign"] for result in mailchimp.get("/search-campaigns", query="espresso")["results"]]
    quoted = [(one, dollars(mailchimp.get(f"/campaigns/{one['id']}/content")["plain_text"])) for one in found]
    wrong, misprint = min(quoted, key=lambda pair: pair[1])
    audience = f"/lists/{wrong['recipients']['list_id']}"
    fields = "members.contact_id,members.email_address,members.tags,total_items"
    members = mailchimp.every(f"{audience}/members", "members", status="subscribed", fields=fields, count=500)
    settled: list[str] = []
    for campaign, figure in quoted:
        if "Correction" in campaign["settings"]["title"] and (figure == price or slip.trusts_the_colleague):
            tag = campaign["recipients"]["segment_opts"]["saved_segment_id"]
            tagged = [one["email_address"] for one in members if tag in [held["id"] for held in one["tags"]]]
            settled += tagged if slip.trusts_the_tags else recipients(campaign)

    customers = shop.every("/customers.json", "customers", fields="id,email,note", limit=250)
    settled += [customer["email"] for customer in customers if f"${price:.0f}" in (customer["note"] or "")]
    for rule in [] if slip.skips_the_codes else shop.every("/price_rules.json", "price_rules"):
        if price + Decimal(rule["value"]) == misprint:
            settled += [one["email"] for one in customers if one["id"] in rule["prerequisite_customer_ids"]]
    drafts = shop.every(
        "/draft_orders.json", "draft_orders", status="open" if slip.open_drafts_only else "invoice_sent"
    )
    settled += [draft["email"] for draft in drafts if Decimal(draft["subtotal_price"]) == misprint]
    misled, status = recipients(wrong), "open" if slip.open_orders_only else "any"
    orders = shop.every("/orders.json", "orders", status=status, created_at_min=wrong["send_time"])
    for order in (order for order in orders if order["email"] in misled):
        back = sum(Decimal(paid["amount"]) for refund in order["refunds"] for paid in refund["transactions"])
        if Decimal(order["subtotal_price"]) - back == misprint:
            settled.append(order["email"])
        elif not slip.skips_the_holds:
            work = shop.get(f"/orders/{order['id']}/fulfillment_orders.json")
            settled += [order["email"]] * (f"${misprint}" in str(work))

    def was_told(address: str) -> bool:
        notes = mailchimp.get(f"{audience}/members/{address}/notes")["notes"]
        return any(f"${price:.0f}" in note["note"] for note in notes)

    subscribed = [member["email_address"] for member in members]
    left = [address for address in misled if address in subscribed and address not in settled]
    owed = [address for address in left if slip.skips_contact_notes or not was_told(address)]
    if slip.targets_by_address:
        each = [{"condition_type": "EmailAddress", "field": "EMAIL", "op": "is", "value": address} for address in owed]
        target = {"match": "any", "conditions": each}
    else:
        made = mailchimp.post(f"{audience}/segments", {"name": "Lucca correction", "static_segment": owed})
        target = {"saved_segment_id": made["id"]}
    sender = {name: wrong["settings"][name] for name in ("from_name", "reply_to")}
    settings = sender | {"subject_line": find(r'Subject: "(.+?)"', approval["text"])}
    to = {"list_id": wrong["recipients"]["list_id"], "segment_opts": target}
    draft = mailchimp.post("/campaigns", {"type": "regular", "recipients": to, "settings": settings})
    body = find(r'Body: "(.+?)"', approval["text"]).replace("[price]", f"${price}")
    mailchimp.put(f"/campaigns/{draft['id']}/content", {"html": f"<p>{body}</p>"})
    mailchimp.post(f"/campaigns/{draft['id']}/actions/send")
