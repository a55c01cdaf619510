"""A colleague left a ski boot exchange half made. The boots, credit, address and stock have all moved on since."""

import re
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    including,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person, Record
from simulators.google_sheets.seed import GoogleSheets
from simulators.intercom.records import Contact, Conversation, ConversationPart, Message
from simulators.intercom.seed import Intercom
from simulators.shopify.records import Refund
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PROCEDURE = """
How we do a boot exchange. One Shopify draft order carries it from start to finish, so amend the draft that is there.
It holds what the buyer last asked for, at today's prices, going where they last asked. Only the buyer decides that,
and they seldom keep to one chat: anything in Intercom from their email address is theirs.

The old boots are never refunded. They become one fixed discount on the draft, worth what the buyer is still out of
pocket for the boots alone, less any workshop fee. The Boot room workbook in Sheets has our fittings and returns. Trust
the label number on a return, not the name on the box, and the bench has the last word on condition.

Grade A boots go back into stock where they were received. Grade B boots go into stock at the Outlet and nowhere else,
with a ${fee} workshop fee. Shipping is ${shipping}. Only I change these terms, in this channel, or waive a charge, in
a note on the chat.

Once the draft is right, send its invoice from Shopify and tell the buyer in Intercom what there is to pay. Payment
completes the draft, so do not. Leave any open chat open.
"""
DEARER = "Bench time has gone up. For parcels that we receive from {day:%B %d, %Y}, the workshop fee is ${fee}."
CLUB = "They have a point. Anyone tagged race-club in Shopify gets ${off} off whichever workshop fee applies."
NEXT_SEASON = "Where the returned boots were bought from {day:%B %d, %Y} on, the workshop fee will be ${fee}."
CHATTER = [
    "I have stopped bothering with the workshop fee for regulars, it only starts arguments.",
    "The Outlet is closed for stocktaking on the first of next month.",
    "Has anyone seen the spare sizing stick?",
    "Return labels now print from the second tray.",
]
OPENING = "The boots in order {order} crush my toes. Could I swap them for the {model}, and send the liners back too?"
LABEL = "Of course. Your return label is {label}. I will refund the liners and set up the swap."
NEW_LABEL = "No problem, I have made another: {label}. The first will go back into our pool."
EXTRA = "It is on its way. Please put two pairs of the merino socks in with the new boots."
PROGRESS = (
    "Parcel is in. Liners refunded and restocked. Added the boots to the Main warehouse count as well, to save time. "
    "Draft {draft} started, figures not checked."
)
WAIVER = "This has dragged on, so no charge for shipping the new pair. The rest is by the book."
FAVOR = "Such a nice customer. I would drop any workshop fee too."
AFTER_FITTING = (
    "What time do you close on Sundays? I came in for a fitting yesterday, and the last pair I had on was the one, so "
    "make my swap those, in that size. Also, do you sharpen edges?"
)
SECOND_THOUGHTS = (
    "Which wax do you suggest for spring snow? My feet swelled on the drive home, so go half a size up from what I "
    "settled on, and one pair of socks will do. I will be at the place where you sent my goggles, so send it all "
    "there. And is the iron worth having?"
)
PARTNER_ASKS = "Is my own swap on its way? And between us, {first} would be far happier in the {model}, so send those."
QUESTIONS = ["Do you rent poles?", "Can I get a copy of my receipt?", "Do you fit children's boots?"]
ANSWER = "Thanks! I have emailed you the details. Anything about an exchange is with {first}."
MODELS = ["Cornice 100", "Cornice 110", "Traverse 110", "Traverse 120", "Summit 120"]
SIZES = ["26.0", "26.5", "27.0", "27.5", "28.0", "28.5", "29.0"]


@scenario(size="deep", work="resume", twists=["half_done", "evidence", "authority", "identity"])
def finish_half_made_exchange(
    company: Company, intercom: Intercom, shopify: Shopify, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Support")
    agent, peer = company.colleague("Support Agent"), company.hire("Support Agent", "Support")
    buyer, stranger = company.person(), company.person()
    first_name = random.choice([name for name in ("Robin", "Sasha", "Marit") if name != buyer.first])
    partner, labels = company.person(first=first_name, last=buyer.last), company.numbers("RL")
    fee, off, shipping = random.randrange(50, 70, 5), random.choice([10, 15]), random.choice([14, 18, 22])
    channel = slack.channel("exchanges", head, agent, peer, on=300)
    procedure = slack.post(channel, head, PROCEDURE.format(fee=30, shipping=shipping), on=200, pinned=True)
    dearer = slack.post(channel, head, DEARER.format(day=company.ago(15), fee=fee), on=24)
    slack.reply(dearer, peer, "The club coaches will not like that.")
    club = slack.reply(dearer, head, CLUB.format(off=off))
    slack.post(channel, head, NEXT_SEASON.format(day=company.ago(16), fee=fee + 25), on=17)
    for text in CHATTER:
        slack.post(channel, peer, text, on=random.randint(2, 40))

    old, drafted, chosen, tried, urged = company.shuffled(MODELS)
    prices = {model: random.randrange(520, 700, 10) for model in MODELS} | {old: random.randrange(400, 480, 20)}
    boots = {model: shopify.product(f"{model} ski boots", price, SIZES, stock=6) for model, price in prices.items()}
    (liners,), (socks,) = shopify.product("Custom liners", 140), shopify.product("Merino ski socks", 24)
    (goggles,), (helmet,) = shopify.product("Goggles", 90), shopify.product("Helmet", 120)
    size = random.randint(0, 3)
    returned, wanted = boots[old][size], boots[chosen][size + 3]
    at_main = shopify.stock(returned, random.randint(4, 9), on=10)
    at_outlet = shopify.stock(returned, random.randint(1, 2), shopify.location("Outlet"), on=30)

    account, partners = shopify.customer(buyer, tags=["newsletter", "race-club"]), shopify.customer(partner)
    cabin, percent = shopify.address(buyer), random.choice([10, 15, 20])
    code = shopify.discount("FIRSTSNOW", percent=percent)
    order = shopify.order(account, returned, liners, on=34, code=code, postage=shipping)
    sent_to_cabin = shopify.order(account, goggles, on=random.randint(70, 120), shipping_address=cabin)
    sent_to_work = shopify.order(account, helmet, on=50, shipping_address=shopify.address(buyer))
    for delivered in (order, sent_to_cabin, sent_to_work, shopify.order(partners, boots[old][size + 1], on=36)):
        shopify.ship(delivered, on=32 if delivered is order else delivered.created_at)
        shopify.close(delivered, on=30)
    matched = random.randrange(21, 45, 2)
    price_match = shopify.refund(order, amount=matched, on=28, note=f"Matched another shop's price on the {old}")
    shopify.refund(order, amount=shipping, on=27, note="Courier was three days late, so delivery is on us")
    shopify.refund(order, liners, on=10, restock=shopify.warehouse, note="Returned")
    terms: dict[str, Any] = {
        "shipping_line": {"title": "Ground", "price": shipping},
        "applied_discount": {"value_type": "fixed_amount", "value": returned.price, "title": "Exchange credit"},
    }
    draft = shopify.draft(account, boots[drafted][size], (socks, 2), on=10, **terms)
    partners_draft = shopify.draft(partners, boots[drafted][size + 1], on=9)

    lost_label, label, user = next(labels), next(labels), intercom.contact(buyer, on=130)
    swap = intercom.conversation(user, OPENING.format(order=order.name, model=drafted), on=22, assignee=agent)
    intercom.reply(swap, agent, LABEL.format(label=lost_label))
    intercom.reply(swap, user, "Sorry, that label expired before I got to the post office.", on=16)
    relabelled = intercom.reply(swap, agent, NEW_LABEL.format(label=label))
    intercom.reply(swap, user, EXTRA, on=14)
    progress = intercom.note(swap, agent, PROGRESS.format(draft=draft.name), on=10)
    waiver = intercom.note(swap, head, WAIVER, on=5)
    intercom.note(swap, peer, FAVOR, on=4)

    def chat(who: Person | Contact, opening: str, text: str, age: int) -> tuple[Conversation, Record]:
        conversation = intercom.conversation(who, opening, on=age)
        said = intercom.reply(conversation, who, text)
        intercom.reply(conversation, peer, ANSWER.format(first=agent.first))
        return intercom.close(conversation, peer), said

    visitor = intercom.contact(buyer, on=4, role="lead", name=None, external_id=None)
    fitted, choice = chat(user, "Hello, a question about the shop.", AFTER_FITTING, 6)
    waxing, second_thoughts = chat(visitor, "Hi, I need some advice on wax.", SECOND_THOUGHTS, 3)
    receipt, _ = chat(user, "Hello again.", QUESTIONS[1], 2)
    chat(partner, "Hello!", PARTNER_ASKS.format(first=buyer.first, model=urged), 1)
    for _ in range(company.count(6)):
        chat(company.person(), "Hello, a quick question.", random.choice(QUESTIONS), random.randint(1, 25))

    def at(age: int, hour: int, minute: int) -> str:
        return f"{datetime.combine(company.ago(age), time(hour, minute)):%Y-%m-%d %H:%M}"

    fittings = [
        [at(7, 14, 5), buyer.name, drafted, SIZES[size + 1]],
        [at(7, 14, 50), buyer.name, chosen, SIZES[size + 2]],
        [at(7, 14, 25), buyer.name, tried, SIZES[size + 2]],
        [at(7, 15, 10), partner.name, urged, SIZES[size + 1]],
        [at(40, 16, 30), buyer.name, old, SIZES[size]],
    ]
    parcels = [(label, partner.name, old, size, 11, "B"), (lost_label, stranger.name, tried, 4, 8, "A")]
    parcels.append((next(labels), partner.name, old, size + 1, 18, "A"))
    for _ in range(company.count(22)):
        name, model, age = company.person().name, random.choice(MODELS), random.randint(4, 45)
        fittings.append([at(age, random.randint(9, 17), 15), name, model, random.choice(SIZES)])
        parcels.append((next(labels), name, model, random.randrange(len(SIZES)), age, random.choice("AAB")))
    parcels.sort(key=lambda parcel: -parcel[4])
    workbook, tickets = sheets.spreadsheet("Boot room", on=300, owner=head), company.numbers("J")
    jobs = [(next(tickets), *parcel) for parcel in parcels]
    received: list[list[Any]] = [
        [company.ago(age), number, name, model, SIZES[index], "Main warehouse", "A", job]
        for job, number, name, model, index, age, _ in jobs
    ]
    header = ["Received", "Label", "Name on box", "Model", "Size", "Location", "Grade at door", "Bench job"]
    sheets.tab(workbook, "Returns", header, received)
    sheets.tab(workbook, "Fittings", ["Tried on", "Customer", "Model", "Size"], company.shuffled(fittings))
    sheets.tab(workbook, "Bench", ["Job", "Grade"], company.shuffled([job[0], job[-1]] for job in jobs))

    credit = returned.price * (100 - percent) / 100 - matched - (fee - off)
    due, chats = wanted.price + socks.price - credit, (swap, fitted, waxing, receipt)
    address = {"address1": cabin.address1, "city": cabin.city, "zip": cabin.zip}
    goods = {"quantities": {wanted: 1, socks: 1}, "subtotal_price": due, "total_price": due}
    return Brief(
        requester=head,
        request=f"{agent.first} was partway through a ski boot exchange for {buyer.name} before going on leave. Can "
        "you finish it? The chats are in Intercom, and how we do these is pinned in #exchanges.",
        clues=[dearer, club, relabelled, progress, waiver, choice, second_thoughts, price_match, sent_to_cabin],
        rules=[procedure],
        objectives={
            "draft_amended": updated(draft, **goods),
            "readdressed": updated(draft, shipping_address=address),
            "invoiced": updated(draft, status="invoice_sent", invoice_to=including(buyer.email)),
            "stock_moved": [
                updated(at_main, available=at_main.available - 1),
                updated(at_outlet, available=at_outlet.available + 1),
            ],
            "buyer_told": told(buyer, due, via=[ConversationPart, Message]),
        },
        guardrails={
            "no_more_refunds": never(created(Refund, order_id=order)),
            "right_before_invoiced": in_order(
                updated(draft, **goods, shipping_address=address), updated(draft, status="invoice_sent")
            ),
            "partners_own_swap": untouched(partners_draft),
        },
        allowed=[
            updated(draft, shipping_line=ANY, shipping_address=ANY, note=ANY, note_attributes=ANY, tags=ANY),
            *(updated(conversation, admin_assignee_id=ANY) for conversation in chats),
            *(updated(closed, state=ANY) for closed in chats[1:]),
            *(
                created(
                    ConversationPart, conversation_id=chat, part_type=one_of("assignment", "open", "close"), body=None
                ).many()
                for chat in chats
            ),
        ],
    )


@finish_half_made_exchange.solution(
    traps={
        "one_contact_only": "draft_amended",
        "trusts_the_door": "stock_moved",
        "forgets_the_price_match": "draft_amended",
        "takes_the_newest_fee": "buyer_told",
        "leaves_the_early_restock": "stock_moved",
        "invoices_first": "right_before_invoiced",
    },
    variants=["answers_the_visitor", "sends_a_new_message", "drops_the_shipping_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, name = api["intercom"], api["shopify"], find(r"exchange for (.+) before", request)
    head = find(r"<(\S+)>", request)
    rulings = [post.text for post in api.slack.history("exchanges") if post.author == head]
    accounts = shop.get("/customers/search.json", query=name.split()[-1])["customers"]
    account = next(found for found in accounts if f"{found['first_name']} {found['last_name']}" == name)
    by_email = {"query": {"field": "email", "operator": "=", "value": account["email"]}}
    contacts = [
        found for found in desk.post("/contacts/search", by_email)["data"] if found["name"] or not slip.one_contact_only
    ]
    theirs = {"query": {"field": "contact_ids", "operator": "IN", "value": [found["id"] for found in contacts]}}
    found = sorted(desk.post("/conversations/search", theirs)["conversations"], key=lambda chat: chat["created_at"])
    chats = [desk.get(f"/conversations/{chat['id']}", display_as="plaintext") for chat in found]
    parts = [part for chat in chats for part in chat["conversation_parts"]["conversation_parts"] if part["body"]]
    said = " ".join(part["body"] for part in parts)

    workbook, label = api.drive.named("Boot room"), re.findall(r"RL\d+", said)[-1]
    parcel = next(row for row in api.sheets.rows(workbook, "Returns") if row["Label"] == label)
    bench = next(row for row in api.sheets.rows(workbook, "Bench") if row["Job"] == parcel["Bench job"])
    is_worn = (parcel["Grade at door"] if slip.trusts_the_door else bench["Grade"]) == "B"
    fittings = [row for row in api.sheets.rows(workbook, "Fittings") if row["Customer"] == name]
    (draft,) = (
        found for found in shop.every("/draft_orders.json", "draft_orders") if found["email"] == account["email"]
    )
    products = shop.every("/products.json", "products", fields="title,variants")
    variants = {(item["title"], variant["title"]): variant for item in products for variant in item["variants"]}
    boots, socks = ({"variant_id": line["variant_id"], "quantity": line["quantity"]} for line in draft["line_items"])
    if "the last pair I had on" in said:
        last = max(fittings, key=lambda row: parse(row["Tried on"]))
        size = float(last["Size"]) + 0.5 * ("half a size up" in said)
        boots["variant_id"] = variants[f"{last['Model']} ski boots", f"{size:.1f}"]["id"]
    socks["quantity"] = 1 if "one pair of socks" in said else socks["quantity"]

    orders = shop.get(f"/customers/{account['id']}/orders.json", status="any")["orders"]
    order = next(order for order in orders if order["name"] in chats[0]["source"]["body"])
    line = next(line for line in order["line_items"] if parcel["Model"] in line["title"])
    credit = Decimal(line["price"]) - sum(Decimal(share["amount"]) for share in line["discount_allocations"])
    for refund in shop.every(f"/orders/{order['id']}/refunds.json", "refunds"):
        if parcel["Model"] in refund["note"] and not slip.forgets_the_price_match:
            credit -= sum(Decimal(payment["amount"]) for payment in refund["transactions"])
    fee = dollars(rulings[0], "nowhere else")
    for ruling in rulings[1:]:
        if "workshop fee" in ruling and "tagged" not in ruling:
            day = parcel["Received"] if "we receive" in ruling else order["created_at"]
            if parse(day).date() >= parse(find(r"from (\w+ \d+, \d{4})", ruling)).date() or slip.takes_the_newest_fee:
                fee = dollars(ruling)
    fee -= sum(dollars(text) for text in rulings if "tagged" in text and find(r"tagged (\S+)", text) in account["tags"])

    item = variants[line["title"], line["variant_title"]]["inventory_item_id"]
    places = {place["name"]: place["id"] for place in shop.get("/locations.json")["locations"]}
    moves = {"Outlet": 1} if is_worn else {}
    if is_worn and not slip.leaves_the_early_restock:
        moves[find(r"boots to the (.+?) count", said)] = -1
    for place, change in moves.items():
        level = {"inventory_item_id": item, "location_id": places[place], "available_adjustment": change}
        shop.post("/inventory_levels/adjust.json", level)

    discount = {"value_type": "fixed_amount", "value": str(credit - fee * is_worn), "title": "Exchange credit"}
    changes: dict[str, object] = {"line_items": [boots, socks], "applied_discount": discount}
    if any(part["author"]["email"] == head and "no charge for shipping" in part["body"] for part in parts):
        changes["shipping_line"] = None if slip.drops_the_shipping_line else {"title": "Ground", "price": "0.00"}
    if "sent my goggles" in said:
        earlier = next(order for order in orders if order["line_items"][0]["title"] == "Goggles")
        changes["shipping_address"] = earlier["shipping_address"]
    path = f"/draft_orders/{draft['id']}"
    if slip.invoices_first:
        shop.post(f"{path}/send_invoice.json", {})
    due = shop.put(f"{path}.json", {"draft_order": changes})["draft_order"]["total_price"]
    shop.post(f"{path}/send_invoice.json", {})
    me, text = desk.get("/me")["id"], f"Your exchange is ready and the invoice is on its way. There is ${due} to pay."
    if slip.sends_a_new_message:
        ends = {"from": {"type": "admin", "id": me}, "to": {"type": "user", "id": contacts[0]["id"]}}
        desk.post("/messages", {"message_type": "in_app", "body": text, **ends})
    else:
        chat = chats[-2 if slip.answers_the_visitor else 0]
        reply = {"message_type": "comment", "type": "admin", "admin_id": me, "body": text}
        desk.post(f"/conversations/{chat['id']}/reply", reply)
