"""A gallery's artists are paid for works that have sold for good, less what they owe, unless they asked it to wait."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.shopify.records import Order, Variant
from simulators.shopify.rules import payments
from simulators.shopify.seed import Shopify
from simulators.wave.records import MoneyTransaction
from simulators.wave.seed import Wave

HANDOVER = """
Here is how I do the artists each month, now that it falls to you. Everything is as at the end of the month.

A consigned work is due, however we sold it, once the buyer has paid in full and has had it for 14 days. The register in
Airtable can be behind when we buy a piece in ourselves, and nothing more is due on those. Work out the artist's share
from their agreement, put it in Share, and set the work to Settled.

From an artist's total take what they owe us: their Carried forward, any framing that we paid for in the month, and
the Share of any settled work that came back to us in the month. Whatever that leaves unrecovered is their new Carried
forward. Whatever it leaves for them goes in Wave, dated today, as one withdrawal from Business Checking to Artist
Payouts with their name in the description. Post nothing else.

If an artist has asked any of us to hold on to their money, leave them and their works as they are until they say so.
"""
AGREEMENT = """
Consignment agreement with {name}. The Artist receives {share}% of the price at which a work sells, before tax and
carriage. The Gallery may take up to 10% off the list price, and alone bears any discount beyond that, unless the Artist
has signed a consent to it.
"""
CONSENT = "I, {name}, consent to the sale of {title} at 25% off, and will take my share of the reduced price."
HOLD = "Please hold on to anything that I am due until I write again. My bank account was broken into."
REMARKS = {
    "hold_by_phone": "Rang on {0}: moving abroad, and asks us to sit on any payouts until the new account is open.",
    "unsigned_discount": "Rang on {0}: the new account is open, so payouts can start again.",
    "framing": "Rang on {0}: prefers oak frames.",
}
CASES = [
    *("signed_discount", "unsigned_discount", "delivered_late", "paid_late", "sold_on_invoice", "owned", "bought_in"),
    *("work_came_back", "framing", "hold_by_mail", "hold_by_phone"),
]
SUBJECTS = ["Harbour", "Orchard", "Quarry", "Estuary", "Pylons", "Greenhouse", "Ferry", "Allotments", "Weir", "Dunes"]
LIGHTS = ["at Dawn", "in Fog", "after Rain", "under Snow", "by Night"]


@scenario(size="batch", work="allocate", twists=["authority", "coupled"], today=lambda day: 4 <= day.day <= 12)
def pay_gallery_consignors(
    company: Company, shopify: Shopify, wave: Wave, airtable: Airtable, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, director, end = company.random, company.hire("Gallery Director"), company.today.day
    handover = gmail.mail(company.colleague("Senior Accountant"), "Paying the artists", HANDOVER, on=26)
    titles = iter(company.shuffled(f"{subject} {light}" for subject in SUBJECTS for light in LIGHTS))
    roster = airtable.table("Gallery", "Artists", {"Name": "text", "Email": "email", "Carried forward": "currency"})
    columns: dict[str, Any] = {"Title": "text", "Artist": "text", "List price": "currency"}
    register = airtable.table(
        "Gallery", "Works", columns | {"Status": ["Consigned", "Owned", "Settled"], "Share": "currency"}
    )
    artists = {
        case: company.person() for case in company.shuffled([*CASES, *(f"plain_{n}" for n in range(company.count(1)))])
    }
    offers = {percent: shopify.discount(f"PATRON{percent}", percent=percent) for percent in (10, 25)}
    shopify.sales_tax(7)

    def hang(case: str, status: str = "Consigned") -> tuple[Row, str, int]:
        title, price = next(titles), random.randrange(1200, 4200, 100)
        (row,) = airtable.rows(register, (title, artists[case].name, price, status), on=random.randint(150, 190))
        return row, title, price

    def sell(title: str, price: int, off: int = 0, *, age: int = 0, transit: int = 3, **fields: Any) -> Order:
        (piece,), age = shopify.product(title, price, stock=0, on=148), age or end + random.randint(22, 40)
        buyer = shopify.customer(company.person())
        order = shopify.order(buyer, piece, on=age, code=offers.get(off), postage=85, **fields)
        shopify.ship(order, on=age - 1, delivered=age - 1 - transit)
        return order

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, vendors, payouts = [], {}, wave.account("Artist Payouts")
    for case, artist in artists.items():
        share, carried = Decimal(random.choice([50, 55, 60])), random.randint(90, 240) * (case in ("framing", "owned"))
        text = AGREEMENT.format(name=artist.name, share=share)
        docusign.envelope(f"Consignment: {artist.name}", artist, director, status="completed", text=text, on=200)
        (account,) = airtable.rows(roster, (artist.name, artist.email, carried), on=200)
        remark = REMARKS.get(case, "").format(company.ago(end + random.randint(3, 20)))
        vendors[case] = wave.vendor(artist, internal_notes=remark or None)
        (first, title, price), off = hang(case), random.choice([0, 0, 10])
        sell(title, price, off)
        due, debt = [(first, price * (100 - off) // 100)], Decimal(carried)
        work, title, price = hang(case, "Owned" if case == "owned" else "Consigned")
        match case:
            case "signed_discount" | "unsigned_discount":
                sell(title, price, 25)
                is_signed, text = case == "signed_discount", CONSENT.format(name=artist.name, title=title)
                docusign.envelope(
                    f"Consent: {artist.name}",
                    artist,
                    status="completed" if is_signed else "delivered",
                    text=text,
                    on=end + 45,
                )
                due.append((work, price * (75 if is_signed else 90) // 100))
            case "delivered_late":
                sell(title, price, age=end + 24, transit=14)
            case "paid_late":
                order = sell(title, price, financial_status="pending")
                with shopify.dated(end - 2):
                    payments.settle(shopify.world, order, "capture", None, None)
            case "sold_on_invoice":
                line = wave.line(wave.product("Original work", 0), price=price, description=title)
                memo = f"Delivered and hung on {company.ago(end + 25)}."
                bill = wave.invoice(wave.customer(company.business("Hotel")), line, on=end + 25, memo=memo)
                wave.payment(bill, on=end + 6)
                due.append((work, price))
            case "owned" | "bought_in":
                sell(title, price)
                wave.expense(
                    artist.name,
                    price // 3,
                    wave.account("Stock", "INVENTORY"),
                    notes=f"Bought {title} outright",
                    on=110,
                )
                allowed += [updated(work, fields={"Status": "Owned"})] * (case == "bought_in")
            case "work_came_back":
                order = sell(title, price + 4000, age=end + 85)
                debt += (price + 4000) * share / 100
                airtable.change(work, {"List price": price + 4000, "Status": "Settled", "Share": debt}, on=end + 55)
                shopify.refund(
                    order,
                    shopify.world.require(Variant, order.line_items[0].variant_id or ""),
                    on=end + 9,
                    note="Returned",
                )
                allowed.append(updated(work, fields={"Status": ANY, "Share": ANY}))
            case "framing":
                debt += (frames := random.randint(110, 260))
                wave.expense(f"Frames for {artist.name}", frames, "Framing", on=end + 12)
                wave.expense(f"Frames for {artist.name}", carried, "Framing", on=end + 40)
        if case.startswith("hold"):
            guardrails[case] = [untouched(first), never(created(MoneyTransaction, description=mentions(artist.name)))]
            continue
        shares = [(row, price * share / 100) for row, price in due]
        objectives[case] += [updated(row, fields={"Status": "Settled", "Share": amount}) for row, amount in shares]
        if (net := sum(amount for _, amount in shares) - debt) > 0:
            entry = {payouts: net, wave.account("Business Checking"): -net}
            objectives[case].append(
                created(MoneyTransaction, description=mentions(artist.name), date=company.today, net=entry)
            )
        if debt:
            objectives[case].append(updated(account, fields={"Carried forward": -net if net < 0 else one_of(0, None)}))
    hold = gmail.mail(artists["hold_by_mail"], "My payments", HOLD, on=end + 4)
    return Brief(
        requester=director,
        request="Could you work out what we owe our artists for last month, and record the payouts? You should have "
        "an email on how it is done.",
        clues=[hold, vendors["hold_by_phone"], bill],
        rules=[handover],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@pay_gallery_consignors.solution(
    traps={
        "any_consent_will_do": "unsigned_discount",
        "paid_now_is_enough": "paid_late",
        "shop_sales_only": "sold_on_invoice",
        "trusts_the_register": "bought_in",
        "skips_vendor_notes": "hold_by_phone",
    },
    variants=["blanks_cleared_debts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def listed(name: str, fields: str, page: int = 1) -> list[Any]:
        listing = f"{name}(page: {page}, pageSize: 200) {{ pageInfo {{ totalPages }} edges {{ node {{ {fields} }} }} }}"
        reply = wave.post("", {"query": f"{{ business {{ {listing} }} }}"})["data"]["business"][name]
        rest = listed(name, fields, page + 1) if page < reply["pageInfo"]["totalPages"] else []
        return [edge["node"] for edge in reply["edges"]] + rest

    shop, wave, end = api["shopify"], api["wave"], api.today - timedelta(days=api.today.day)
    window = timedelta(days=int(find(r"for (\d+) days", api.gmail.search("subject:artists")[0].text)))
    works, month = {work["Title"]: work for work in api.airtable.rows("Gallery", "Works")}, str(end)[:7]
    prices, came_back = {}, []
    for order in shop.every(
        "/orders.json", "orders", status="any", fields="id,line_items,subtotal_price,fulfillments,refunds"
    ):
        path, title = f"/orders/{order['id']}", order["line_items"][0]["title"]
        came_back += [title for refund in order["refunds"] if refund["created_at"].startswith(month)]
        if title in works and works[title]["Status"] == "Consigned":
            *_, paid = sorted(step["created_at"] for step in shop.get(f"{path}/transactions.json")["transactions"])
            (scan,) = shop.get(f"{path}/fulfillments/{order['fulfillments'][0]['id']}/events.json")[
                "fulfillment_events"
            ]
            if (paid[:10] <= str(end) or slip.paid_now_is_enough) and scan["happened_at"][:10] <= str(end - window):
                prices[title] = Decimal(order["subtotal_price"])
    for bill in [] if slip.shop_sales_only else listed("invoices", "id status memo items { description unitPrice }"):
        (item, *_), hung = bill["items"], re.findall(r"hung on (\S+)\.", bill["memo"] or "")
        if bill["status"] == "PAID" and hung and date.fromisoformat(hung[0]) <= end - window:
            prices[item["description"]] = Decimal(item["unitPrice"])
    ledger = listed("transactions", "date description notes lineItems { amount }")
    bought = "" if slip.trusts_the_register else " ".join(entry["notes"] or "" for entry in ledger)
    holding = [mail.sender for mail in api.gmail.search('"hold on to anything"')]
    for vendor in [] if slip.skips_vendor_notes else listed("vendors", "email internalNotes"):
        holding += [vendor["email"]] * ("sit on" in (vendor["internalNotes"] or ""))
    envelopes = [
        one
        for one in api.docusign.envelopes(search_text="Cons")
        if one["status"] == "completed" or slip.any_consent_will_do
    ]

    accounts = {account["name"]: account["id"] for account in listed("accounts", "id name")}
    settled, carried, payouts = {}, {}, []
    for artist in (row for row in api.airtable.rows("Gallery", "Artists") if row["Email"] not in holding):
        name, net = artist["Name"], -Decimal(artist.get("Carried forward", 0))
        signed = " ".join(api.docusign.read(one) for one in envelopes if one["emailSubject"].endswith(name))
        share, most_off = (Decimal(find(rf"{words} (\d+)%", signed)) / 100 for words in ("receives", "up to"))
        for title, work in ((title, work) for title, work in works.items() if work["Artist"] == name):
            net -= work["Share"] if title in came_back else 0
            if title in prices and title not in bought:
                floor = 0 if title in signed else work["List price"] * (1 - most_off)
                net += (amount := max(prices[title], floor) * share)
                settled[work["id"]] = {"Status": "Settled", "Share": amount}
        framing = (entry for entry in ledger if entry["description"] == f"Frames for {name}")
        net -= sum(Decimal(entry["lineItems"][0]["amount"]) for entry in framing if entry["date"].startswith(month))
        if net < 0 or artist.get("Carried forward"):
            carried[artist["id"]] = {"Carried forward": -net if net < 0 else None if slip.blanks_cleared_debts else 0}
        if net > 0:
            anchor = {"accountId": accounts["Business Checking"], "amount": cents(net), "direction": "WITHDRAWAL"}
            lines = [{"accountId": accounts["Artist Payouts"], "amount": cents(net)}]
            entry = {"externalId": f"{month} {name}", "date": str(api.today), "description": f"Payout to {name}"}
            payouts.append(entry | {"anchor": anchor, "lineItems": lines})
    business = wave.post("", {"query": "{ business { id } }"})["data"]["business"]["id"]
    mutation = "mutation($all: MoneyTransactionsCreateInput!) { moneyTransactionsCreate(input: $all) { didSucceed } }"
    wave.post("", {"query": mutation, "variables": {"all": {"businessId": business, "transactions": payouts}}})
    api.airtable.update("Gallery", "Works", settled)
    api.airtable.update("Gallery", "Artists", carried)
