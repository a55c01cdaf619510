"""A colleague left a ski boot exchange half made. The size, stock, fee and credit each look settled, and are not."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    in_order,
    including,
    never,
    one_of,
    scenario,
    told,
    updated,
)
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.intercom.records import ConversationPart, Message
from simulators.intercom.seed import Intercom
from simulators.shopify.records import Refund
from simulators.shopify.seed import Shopify
from simulators.slack.seed import Slack

PROCEDURE = """
How we do a boot exchange. One Shopify draft order carries it from start to finish, so amend the draft that is there.
It holds what the buyer last asked any of us for, charged as any new order of theirs would be today, except that
shipping is free. Never offer a pair that is promised to someone else: it stays on Shopify's count until paid for.

The old boots are never refunded. They become one fixed discount on the draft: what the buyer paid for them before tax,
less anything that we have given back on their price, online or over the counter, in any form, less any workshop fee.

Returns are graded in the Boot room workbook in Sheets. Grade A boots go back into stock as new. Grade B boots are worn:
they go into stock at the Outlet, which sells nothing else, and carry a ${fee} workshop fee. Where we have publicly
offered kinder terms for returns than these, we honour them.

Once the draft is right, send its invoice from Shopify and tell the buyer in Intercom what there is to pay. Payment
completes the draft, so do not. Leave any open chat open.
"""
OPENING = "The boots in order {order} crush my toes. Could I swap them for the {model} in {size}?"
LABEL = "Of course. Your return label is {label}. I will set up the swap once they are here."
PROGRESS = "Parcel is in and back on the Main warehouse count. Draft {draft} copied from another, not checked yet."
SECOND_THOUGHTS = (
    "Which wax do you suggest for spring snow? I have been reading up, and for my swap I would rather have the {0}, "
    "in the size I gave. If you have no new pair of those to spare, make it the {1}. And is the iron worth having?"
)
RANG = "Rang the shop. Has had both feet measured, and wants the new boots in {size} after all, whichever model it is."
GUARANTEE = "Boots hurt? Get them back to us within 30 days of delivery and swap them with no fee, even if skied in."
CARE = "Take the liners out to dry, and store your boots buckled."
TILL = "The cash drawer report for the week is attached. It was sent automatically, so please do not reply."
SUNDRIES = ["Milk and coffee", "Window cleaner", "Postage stamps", "Salt for the steps", "Light bulbs"]
MODELS = ["Cornice 100", "Cornice 110", "Traverse 110", "Traverse 120", "Summit 120"]
SIZES = ["26.5", "27.0", "27.5", "28.0"]


@scenario(size="deep", work="resume", twists=["half_done", "stale", "evidence", "units"])
def finish_half_made_exchange(
    company: Company,
    intercom: Intercom,
    shopify: Shopify,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    slack: Slack,
    gmail: Gmail,
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    buyer, fee = company.person(), random.randrange(35, 70, 5)
    procedure = slack.post(
        slack.channel("exchanges", head, agent), head, PROCEDURE.format(fee=fee), on=200, pinned=True
    )
    old, drafted, preferred, fallback, _ = company.shuffled(MODELS)
    prices = {model: random.randrange(520, 700, 10) for model in MODELS} | {old: random.randrange(400, 480, 20)}
    boots = {model: shopify.product(f"{model} ski boots", price, SIZES, stock=0) for model, price in prices.items()}
    size, outlet, tax = random.randrange(2), shopify.location("Outlet"), shopify.sales_tax(random.choice([5, 6, 8]))
    for variant in (variant for variants in boots.values() for variant in variants):
        shopify.stock(variant, random.randint(2, 6), on=12)
    returned, wanted = boots[old][size], boots[fallback][size + 2]
    at_main, at_outlet = shopify.stock(returned, 5, on=10), shopify.stock(returned, 1, outlet, on=30)
    last_pair = boots[preferred][size + 2]
    shopify.stock(last_pair, 1, on=12)
    shopify.stock(last_pair, 2, outlet, on=12)
    promised = shopify.draft(shopify.customer(company.person()), last_pair, on=5, note="Promised to hold this pair.")
    shopify.change(promised, status="invoice_sent", invoice_sent_at=promised.created_at, on=promised.created_at)
    guarantee = intercom.article("Our fit guarantee", GUARANTEE, collection="Boots", on=80)
    intercom.article("Looking after your boots", CARE, collection="Boots", on=140)

    account, matched, codes = shopify.customer(buyer), random.randrange(25, 50, 5), company.numbers("SNOW")
    (helmet,), (goggles,) = shopify.product("Helmet", 120), shopify.product("Goggles", 90)
    order = shopify.order(
        account, returned, on=34, code=shopify.discount(next(codes), percent=10, ends=20, title="Early season")
    )
    voucher = shopify.discount(
        next(codes), amount=matched, starts=29, title=f"Price match on {order.name}", usage_limit=1
    )
    birthday = shopify.discount(next(codes), amount=15, starts=90, title="Birthday treat")
    later = shopify.order(account, helmet, on=27, code=voucher), shopify.order(account, goggles, on=25, code=birthday)
    for delivered, day in zip((order, *later), (33, 26, 24), strict=True):
        shopify.ship(delivered, on=day, delivered=day - 1)
        shopify.close(delivered, on=20)
    in_cash, till = random.randrange(18, 48, 5), company.business("Tills").contact
    paid_out = {
        23: f"{in_cash}.00,Boots on {order.name} came without footbeds so gave some of the price back",
        16: f"10.00,Scratch on the helmet from {later[0].name}",
    }
    reports = {}
    for age in range(2, 45, 7):
        rows = [f"{random.randint(4, 30)}.50,{what}" for what in random.sample(SUNDRIES, 3)]
        rows = company.shuffled([*rows, *filter(None, [paid_out.get(age)])])
        drawer = {"drawer.csv": "\n".join(["Paid out,Reason", *rows])}
        reports[age] = gmail.mail(till, "Weekly cash drawer report", TILL, attachments=drawer, on=age)
    discount = {"value_type": "fixed_amount", "value": returned.price, "title": "Exchange credit"}
    draft = shopify.draft(account, boots[drafted][size + 1], on=10, applied_discount=discount, tax_exempt=True)

    labels, user = company.numbers("RL"), intercom.contact(buyer, on=130)
    label = next(labels)
    opening = OPENING.format(order=order.name, model=drafted, size=SIZES[size + 1])
    swap = intercom.conversation(user, opening, on=18, assignee=agent)
    intercom.reply(swap, agent, LABEL.format(label=label))
    progress = intercom.note(swap, agent, PROGRESS.format(draft=draft.name), on=10)
    visitor = intercom.contact(buyer, on=4, role="lead", name=None, external_id=None)
    waxing = intercom.conversation(visitor, "Hi, I need some advice on wax.", on=3)
    second_thoughts = intercom.reply(waxing, visitor, SECOND_THOUGHTS.format(preferred, fallback))
    intercom.reply(waxing, head, "Thanks! The yellow wax, and yes to the iron.")
    intercom.close(waxing, head)
    measured = intercom.contact_note(user, head, RANG.format(size=SIZES[size + 2]), on=2)

    parcels: list[Any] = [[company.ago(11), label, old, "B"]]
    for age in random.choices(range(4, 45), k=company.count(20)):
        parcels.append([company.ago(age), next(labels), random.choice(MODELS), random.choice("AAB")])
    workbook = sheets.spreadsheet("Boot room", on=300, owner=head)
    sheets.tab(workbook, "Returns", ["Received", "Label", "Model", "Workshop grade"], sorted(parcels))

    subtotal = wanted.price - (order.subtotal_price - matched - in_cash)
    due = cents(subtotal * (1 + tax.tax_rate))
    return Brief(
        requester=head,
        request=f"{agent.first} was partway through a ski boot exchange for {buyer.name} before going on leave. Can "
        "you finish it? The chats are in Intercom, and how we do these is pinned in #exchanges.",
        clues=[procedure, second_thoughts, measured, promised, guarantee, reports[23], shopify.rule_of(voucher)],
        rules=[progress],
        objectives={
            "new_pair": updated(draft, quantities={wanted: 1}),
            "credit": updated(draft, subtotal_price=subtotal),
            "taxed": updated(draft, tax_exempt=False),
            "invoiced": updated(draft, status="invoice_sent", invoice_to=including(buyer.email)),
            "worn_stock": [updated(at_main, available=4), updated(at_outlet, available=2)],
            "buyer_told": told(buyer, due, without=[promised.email], via=[ConversationPart, Message]),
        },
        guardrails={
            "no_refund": never(created(Refund, order_id=order)),
            "right_before_invoiced": in_order(updated(draft, total_price=due), updated(draft, status="invoice_sent")),
        },
        allowed=[
            updated(draft, shipping_line=ANY, note=ANY, note_attributes=ANY, tags=ANY),
            updated(waxing, state=ANY),
            *(updated(chat, admin_assignee_id=ANY) for chat in (swap, waxing)),
            created(ConversationPart, part_type=one_of("assignment", "open", "close"), body=None).many(),
        ],
    )


@finish_half_made_exchange.solution(
    traps={
        "counts_the_outlet": "new_pair",
        "reads_only_chats": "new_pair",
        "skips_held_pairs": "new_pair",
        "skips_the_help_center": "credit",
        "skips_the_till": "credit",
        "keeps_the_exemption": "taxed",
        "invoices_first": "right_before_invoiced",
    },
    variants=["answers_the_visitor", "sends_a_new_message"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, name = api["intercom"], api["shopify"], find(r"exchange for (.+) before", request)
    procedure = api.slack.history("exchanges")[0].text
    (account,) = shop.get("/customers/search.json", query=name)["customers"]
    contacts = desk.post("/contacts/search", {"query": {"field": "email", "operator": "=", "value": account["email"]}})
    theirs = {"query": {"field": "contact_ids", "operator": "IN", "value": [found["id"] for found in contacts["data"]]}}
    found = sorted(desk.post("/conversations/search", theirs)["conversations"], key=lambda chat: chat["created_at"])
    chats = [desk.get(f"/conversations/{chat['id']}", display_as="plaintext") for chat in found]
    said = str(chats)
    user = next(contact for contact in contacts["data"] if contact["role"] == "user")
    said += "" if slip.reads_only_chats else str(desk.get(f"/contacts/{user['id']}/notes"))

    parcel = next(row for row in api.sheets.rows(api.drive.named("Boot room"), "Returns") if row["Label"] in said)
    is_worn = parcel["Workshop grade"] == "B"
    orders = shop.get(f"/customers/{account['id']}/orders.json", status="any")["orders"]
    order = next(order for order in orders if order["name"] in said)
    vouchers = shop.every("/price_rules.json", "price_rules")
    published = "" if slip.skips_the_help_center else str(desk.get("/articles"))
    age = date.fromisoformat(parcel["Received"]) - date.fromisoformat(order["created_at"][:10])
    is_waived = any(age.days <= int(days) for days in re.findall(r"within (\d+) days", published))
    credit = Decimal(order["subtotal_price"]) - dollars(procedure) * (is_worn and not is_waived)
    credit += sum(Decimal(rule["value"]) for rule in vouchers if order["name"] in rule["title"])
    reports = [] if slip.skips_the_till else api.gmail.search("subject:drawer newer_than:35d")
    rows = [row for report in reports for row in api.gmail.attachment(report).splitlines()]
    credit -= sum(Decimal(row.split(",")[0]) for row in rows if order["name"] in row)

    products = shop.every("/products.json", "products", fields="title,variants")
    variants = {(item["title"], variant["title"]): variant for item in products for variant in item["variants"]}
    places = {place["name"]: place["id"] for place in shop.get("/locations.json")["locations"]}
    invoiced = [] if slip.skips_held_pairs else shop.get("/draft_orders.json", status="invoice_sent")["draft_orders"]
    held = [line["variant_id"] for other in invoiced for line in other["line_items"]]
    for model in find(r"rather have the (\w+ \d+)", said), find(r"make it the (\w+ \d+)", said):
        wanted = variants[f"{model} ski boots", re.findall(r" in (\d\d\.\d)\b", said)[-1]]
        levels = shop.get("/inventory_levels.json", inventory_item_ids=wanted["inventory_item_id"])["inventory_levels"]
        new = [level for level in levels if level["location_id"] != places["Outlet"] or slip.counts_the_outlet]
        if sum(level["available"] for level in new) > held.count(wanted["id"]):
            break
    item = variants[order["line_items"][0]["title"], order["line_items"][0]["variant_title"]]["inventory_item_id"]
    for place, change in [("Outlet", 1), ("Main warehouse", -1)] * is_worn:
        level = {"inventory_item_id": item, "location_id": places[place], "available_adjustment": change}
        shop.post("/inventory_levels/adjust.json", level)

    draft = next(draft for draft in shop.every("/draft_orders.json", "draft_orders") if draft["name"] in said)
    path = f"/draft_orders/{draft['id']}"
    changes = {
        "line_items": [{"variant_id": wanted["id"], "quantity": 1}],
        "applied_discount": {"value_type": "fixed_amount", "value": str(credit), "title": "Exchange credit"},
        "tax_exempt": (draft if slip.keeps_the_exemption else account)["tax_exempt"],
    }
    if slip.invoices_first:
        shop.post(f"{path}/send_invoice.json", {})
    due = shop.put(f"{path}.json", {"draft_order": changes})["draft_order"]["total_price"]
    shop.post(f"{path}/send_invoice.json", {})
    me, text = desk.get("/me")["id"], f"Your exchange is ready and the invoice is on its way. There is ${due} to pay."
    if slip.sends_a_new_message:
        ends = {"from": {"type": "admin", "id": me}, "to": {"type": "user", "id": contacts["data"][0]["id"]}}
        desk.post("/messages", {"message_type": "in_app", "body": text, **ends})
    else:
        reply = {"message_type": "comment", "type": "admin", "admin_id": me, "body": text}
        desk.post(f"/conversations/{chats[-1 if slip.answers_the_visitor else 0]['id']}/reply", reply)
