"""Frost has halved the reserve pinot. It is shared by past purchases, so one misread account moves everyone's share."""

import re
from collections import Counter
from datetime import timedelta
from fractions import Fraction
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, told, updated
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.shopify.records import DraftOrder
from simulators.shopify.seed import Shopify
from simulators.xero.seed import Xero

METHOD = """
Allocating a short vintage

Who. Every trade account that has emailed a request, unless its liquor licence in HubSpot has expired, or any invoice
for its wine is more than 60 days overdue in Xero, whoever it is addressed to.

How much there is. Shopify's stock, less the library reserve, which the Winemaker alone sets, and less any already on a
draft order for someone. We sell whole six-packs, so odd bottles stay in the cellar.

First, fill each wine-list commitment that both sides have signed. A rep's word is no commitment.

Then share the rest in proportion to the bottles of any wine that each account bought in the last two years, whoever its
buyer then was, net of returns. Nearly all go through Shopify, and then Xero's invoice quotes the order. Nobody gets
more in all than they asked for: give such an account its request, and share what is left among the others afresh. Round
each share down to whole six-packs, and give the spare packs one each to the largest remainders. A tie goes to the
larger purchaser.

Last. Draft one Shopify order at list price for each account, to the buyer who asked, and send no invoice. Email that
buyer their number of bottles, in figures, naming no other account. On the HubSpot company set Pinot bottles or, for an
account that is left out, Pinot exclusion.
"""
COMMITMENT = (
    "Wine-list agreement. {0} shall list the Reserve Pinot by the glass, and is assured {1} bottles of each vintage."
)
UNITS = {"bottles": 1, "six-packs": 6, "dozen": 12}
TRADES = ["Bistro", "Wine Bar", "Cellars", "Brasserie", "Inn", "Steakhouse"]
PACK = 6


@scenario(size="long", work="allocate", twists=["coupled", "units", "authority"])
def allocate_short_vintage_to_trade(
    company: Company,
    shopify: Shopify,
    hubspot: HubSpot,
    xero: Xero,
    gmail: Gmail,
    drive: GoogleDrive,
    docusign: DocuSign,
) -> Brief:
    random, head, winemaker = company.random, company.colleague("Head of Sales"), company.hire("Winemaker")
    rep, folder = company.colleague("Account Manager"), drive.folder("Trade allocations", on=600)
    method = drive.doc("Allocating a short vintage", METHOD, folder=folder, on=560)
    hubspot.property(crm.Company, "licence_expires", type="date")
    hubspot.property(crm.Company, "pinot_bottles", type="number")
    hubspot.property(crm.Company, "pinot_exclusion", "Licence", "Arrears")
    sharers = [company.business(random.choice(TRADES)) for _ in range(company.count(3) + 15)]
    modest = [company.business(random.choice(TRADES)) for _ in range(3)]
    unlicensed, in_arrears, parent_in_arrears = left_out = [company.business(trade) for trade in TRADES[:3]]
    on_paper, signed_online, unsigned, promised, new_buyer, at_the_door, returner, slow_payer, *_ = sharers
    packs, library, club = (
        PACK * len(sharers + modest) + random.randint(0, 9),
        random.randint(9, 14),
        random.randint(6, 10),
    )
    (pinot,) = shopify.product(
        "Reserve Pinot Noir", 62, stock=PACK * (packs + library + club) + 4, on=random.randint(30, 400)
    )
    (wine,) = shopify.product("Estate Syrah", 24, on=790)
    shopify.product("Estate Riesling", 21, stock=480, on=random.randint(12, 25))
    reserve = gmail.mail(
        winemaker, "Library reserve", f"Hold back {PACK * (library - 4)} bottles of the pinot.", on=30, cc=[rep]
    )
    reserve = gmail.reply(reserve, winemaker, f"Having tasted it again, make that {PACK * library} bottles.", on=16)
    gmail.reply(reserve, rep, "That is a lot. Let's say 24 bottles, and sell the rest.", on=14)
    held = shopify.draft(shopify.customer(company.business("Wine Society")), (pinot, PACK * club), on=11)
    shopify.change(held, on=10, status="invoice_sent", invoice_sent_at=held.created_at)

    def sell(customer: Any, bottles: int, days: int) -> Any:
        order = shopify.order(customer, (wine, bottles), on=days)
        shopify.ship(order, on=days - 1)
        return shopify.close(order, on=days - 9)

    everyone, weights = sharers + modest + left_out, company.shuffled(range(60, 216, PACK))
    bought = {firm: random.randrange(216, 260, PACK) if firm in modest else weights.pop() for firm in everyone}
    asked = {firm: 12 if firm in modest else random.randrange(144, 192, 12) for firm in everyone}
    elsewhere, accounts, customers = {new_buyer: 48, at_the_door: 48, returner: -60}, {}, {}
    for firm in company.shuffled(everyone):
        expiry = company.ago(random.randint(10, 40) if firm is unlicensed else -random.randint(30, 500))
        accounts[firm] = hubspot.company(firm, licence_expires=expiry, owner=rep, on=random.randint(800, 900))
        customers[firm] = shopify.customer(firm, on=random.randint(770, 780))
        order = sell(customers[firm], bought[firm] - elsewhere.get(firm, 0), random.randint(130, 500))
        unit = random.choice(list(UNITS))
        wish = f"We would like {asked[firm] // UNITS[unit]} {unit} of the new reserve, please.\n\n{firm.name}"
        gmail.mail(firm.contact, "Reserve pinot request", wish, on=random.randint(3, 20))
        if firm is returner:
            shopify.refund(order, (wine, 60), on=100)
        if late := {in_arrears: 75, parent_in_arrears: 88, slow_payer: 41}.get(firm):
            payer = company.business("Holdings") if firm is parent_in_arrears else firm
            line = xero.line("Sales", order.total_price, "Wine, as ordered")
            xero.invoice(payer, line, on=order.created_at, due=company.ago(late), reference=f"Order {order.name}")
    sell(customers[promised], 90, 760)
    predecessor = new_buyer.but(contact=company.person(new_buyer))
    sell(shopify.customer(predecessor, on=775), 48, 640)
    collected = xero.line("Sales", 24, "Estate Syrah, per bottle, collected at the cellar door", quantity=48)
    door_sale = xero.invoice(at_the_door, collected, on=200)
    xero.pay(door_sale, on=180)

    committed = {on_paper: random.randint(4, 7), signed_online: random.randint(4, 7)}
    text = COMMITMENT.format(on_paper.name, PACK * committed[on_paper]) + " Signed by both parties."
    drive.file(f"{on_paper.name} wine list.pdf", text, folder=folder, on=420)
    text = COMMITMENT.format(signed_online.name, PACK * committed[signed_online])
    contract = docusign.envelope(
        "Wine-list agreement", signed_online.contact, head, status="completed", text=text, on=150
    )
    docusign.envelope("Wine-list agreement", unsigned.contact, head, text=COMMITMENT.format(unsigned.name, 36), on=35)
    gmail.mail(rep, "A promise", f"I told {promised.name} over lunch that they could count on 48 bottles.", on=8)

    rest, total = packs - sum(committed.values()) - 2 * len(modest), sum(bought[firm] for firm in sharers)
    shares = {firm: rest * bought[firm] // total for firm in sharers}
    by_remainder = sorted(sharers, key=lambda firm: (rest * bought[firm] % total, bought[firm]), reverse=True)
    for firm in by_remainder[: rest - sum(shares.values())]:
        shares[firm] += 1
    bottles = {firm: PACK * (shares.get(firm, 2) + committed.get(firm, 0)) for firm in sharers + modest}

    def notice(firm: Business) -> Any:
        return told(firm.contact, bottles[firm], without=[other for other in everyone if other != firm], via=[Message])

    reasons = {unlicensed: "Licence", in_arrears: "Arrears", parent_in_arrears: "Arrears"}
    return Brief(
        requester=head,
        request="Frost halved the reserve pinot, and the trade has asked for far more than we have. Share it out, "
        "draft the orders and tell each buyer what they get. Our method is in the Trade allocations folder.",
        clues=[reserve, held, contract, door_sale],
        rules=[method],
        objectives={
            "drafts": [
                created(
                    DraftOrder,
                    customer_id=customers[firm],
                    quantities={pinot: count},
                    total_price=62 * count,
                    status="open",
                )
                for firm, count in bottles.items()
            ],
            "notices": [notice(firm) for firm in bottles],
            "recorded": [updated(accounts[firm], pinot_bottles=count) for firm, count in bottles.items()],
            "exclusions": [updated(accounts[firm], pinot_exclusion=reason) for firm, reason in reasons.items()],
        },
        guardrails={"left_out": [never(created(DraftOrder, customer_id=customers[firm])) for firm in left_out]},
        allowed=[
            *(told(firm.contact) for firm in left_out),
            *(updated(accounts[firm], pinot_bottles=0) for firm in left_out),
        ],
    )


def share_out(packs: int, weights: dict[str, int], room: dict[str, int]) -> dict[str, int]:
    exact = {name: Fraction(packs * weight, sum(weights.values())) for name, weight in weights.items()}
    if full := {name: room[name] for name in weights if exact[name] > room[name]}:
        others = {name: weight for name, weight in weights.items() if name not in full}
        return full | share_out(packs - sum(full.values()), others, room)
    spare = packs - sum(map(int, exact.values()))
    lucky = sorted(weights, key=lambda name: (exact[name] % 1, weights[name]), reverse=True)[:spare]
    return {name: int(exact[name]) + (name in lucky) for name in weights}


@allocate_short_vintage_to_trade.solution(
    traps={
        "open_drafts_only": "drafts",
        "filed_contracts_only": "drafts",
        "current_buyers_only": "drafts",
        "shop_sales_only": "drafts",
        "goes_by_who_was_billed": "left_out",
    },
    variants=["gives_packs_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, since = api["shopify"], str(api.today - timedelta(days=730))
    papers = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Trade allocations'")[0])]
    signed = [] if slip.filed_contracts_only else api.docusign.envelopes(status="completed", search_text="Wine-list")
    terms = " ".join(" ".join([*papers, *map(api.docusign.read, signed)]).split())
    committed = {
        name: int(count) // PACK for name, count in re.findall(r"agreement\. (.+?) shall .+? (\d+) bottles", terms)
    }
    (pinot,) = shop.get("/products.json", title="Reserve Pinot Noir")["products"][0]["variants"]
    said = [mail.text for mail in api.gmail.search("subject:Library") if mail.sender == api.slack.titled("Winemaker")]
    stock = pinot["inventory_quantity"] - int(find(r"(\d+) bottles", said[-1]))
    for status in ["open"] if slip.open_drafts_only else ["open", "invoice_sent"]:
        drafts = shop.every("/draft_orders.json", "draft_orders", status=status)
        stock -= sum(line["quantity"] for draft in drafts for line in draft["line_items"])

    requests = {mail.text.splitlines()[-1]: mail for mail in api.gmail.search('subject:"pinot request"')}
    bought, ordered_by = Counter[str](), {}
    fields = "name,email,billing_address,line_items,refunds"
    for order in shop.every("/orders.json", "orders", status="any", created_at_min=since, fields=fields):
        name = ordered_by[f"Order {order['name']}"] = order["billing_address"]["company"]
        if name in requests and (order["email"] == requests[name].sender or not slip.current_buyers_only):
            returned = [line["quantity"] for refund in order["refunds"] for line in refund["refund_line_items"]]
            bought[name] += order["line_items"][0]["quantity"] - sum(returned)
    firms = {one["properties"]["name"]: one for one in api.hubspot.objects("companies", "name,licence_expires")}
    excluded = {name: "Licence" for name in requests if firms[name]["properties"]["licence_expires"] < str(api.today)}
    for invoice in api.xero.all("Invoices", where='Type=="ACCREC"', page=1):
        name, line = invoice["Contact"]["Name"], invoice["LineItems"][0]
        name = name if slip.goes_by_who_was_billed else ordered_by.get(invoice.get("Reference"), name)
        if name in requests and invoice["AmountDue"] and invoice["DueDateString"] < str(api.today - timedelta(days=60)):
            excluded[name] = "Arrears"
        if "cellar door" in line["Description"] and not slip.shop_sales_only:
            bought[name] += int(line["Quantity"])

    room = {}
    for name in (name for name in requests if name not in excluded):
        count, unit = find(r"like (\d+ \S+)", requests[name].text).split()
        room[name] = int(count) * UNITS[unit] // PACK - committed.get(name, 0)
    shares = share_out(stock // PACK - sum(committed.values()), {name: bought[name] for name in room}, room)
    customers = {one["email"]: one["id"] for one in shop.every("/customers.json", "customers", fields="id,email")}
    for name, packs in shares.items():
        bottles, buyer = PACK * (packs + committed.get(name, 0)), requests[name].sender
        draft = {"customer": {"id": customers[buyer]}, "line_items": [{"variant_id": pinot["id"], "quantity": bottles}]}
        shop.post("/draft_orders.json", {"draft_order": draft})
        in_packs = f", which is {bottles // PACK} six-packs" * slip.gives_packs_too
        api.gmail.send(buyer, "Your reserve pinot", f"We can let you have {bottles} bottles{in_packs}.")
        api.hubspot.patch(f"/crm/v3/objects/companies/{firms[name]['id']}", {"properties": {"pinot_bottles": bottles}})
    for name, reason in excluded.items():
        api.hubspot.patch(f"/crm/v3/objects/companies/{firms[name]['id']}", {"properties": {"pinot_exclusion": reason}})
