"""A roaster's emailed orders, of which more have been entered, and more have terms of their own, than first appears."""

import re
from collections import defaultdict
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
    mentions,
    never,
    scenario,
    told,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import DraftOrder
from simulators.shopify.seed import Shopify
from simulators.xero.seed import Xero

HANDBOOK = """
Each purchase order that nobody has entered yet becomes one Shopify draft on the cafe's customer record, with the PO
number in its note and the delivery address that the order gives. Delivery is free. Send no invoice or confirmation.

Coffee goes out in 1 kg bags, six to a case. Take off the cafe's discount in the Trade sheet, or any better one that
we have granted it and that is still running. Public offer codes are not for the trade.

Harvest Blend is retired. Send Autumn Blend in its place only to a cafe that has ever told us that we may always
substitute. Otherwise hold the whole order.

Also hold an order that comes to less than ${minimum} after discount, or that would take the cafe over its credit
limit when added to what it owes us, net, in Xero. A held order gets no draft. Email the sender a query that quotes the
PO number, and see that it has reached someone at the cafe before you leave it.
"""
ORDER = "Purchase order {number}\n\n{kilos} kg of {codes[0]}\n{cases} x case of {codes[1]}\n\nDeliver to {address}."
REMARKS = {"allows_substitutes": "Says we may always substitute.", "better_rate": "Granted 18% until further notice."}
ORDER_NOTES = {
    "allowed_them_on_an_order": "If a blend is ever gone you may always substitute. No need to ask.",
    "allowed_them_once": "You may substitute on this order only, as we have run out.",
}
BLENDS = ["House Espresso", "Decaf", "Filter Roast", "Autumn Blend"]
ENTERED = ["open_draft", "invoiced_draft", "shipped_already"]
HELD = ["too_small", "over_the_limit", "query_bounces", "allowed_them_once"]
DUE = ["revised", "two_branches", "holds_a_credit", "rate_in_the_store", "rate_ended", "allowed_them_on_an_order"]


@scenario(
    size="batch", work="provision", twists=["units", "half_done", "follow_up"], today=lambda day: day.weekday() == 4
)
def enter_emailed_wholesale_orders(
    company: Company, gmail: Gmail, shopify: Shopify, sheets: GoogleSheets, drive: GoogleDrive, xero: Xero
) -> Brief:
    random, numbers = company.random, company.numbers("PO-")
    clues: list[Record] = [drive.doc("Wholesale handbook", HANDBOOK.format(minimum=random.choice([210, 220])), on=60)]
    bags = {
        name: shopify.product(name, random.randint(24, 30), ["250 g", "1 kg"], stock=900, product_type="Coffee")
        for name in BLENDS
    }
    for small, large in bags.values():
        shopify.change(small, on=190, price=large.price / 2 - 3)
    kilo = {name: large for name, (_, large) in bags.items()}
    accounts, code_rows, allowed = [], list[tuple[str, str, str]](), []
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()

    for case in company.shuffled([*ENTERED, *HELD, *DUE, *REMARKS, *["ordinary"] * company.count(5)]):
        cafe, number, age = company.business("Cafe"), next(numbers), random.randint(3, 4)
        customer, percent, limit = shopify.customer(cafe), random.choice([5, 10]), random.randrange(4_000, 6_001, 500)
        accounts.append((cafe.name, f"{percent}%", limit, REMARKS.get(case)))
        wanted, codes = random.sample(BLENDS[:3], 2), random.sample(["A1", "B2", "C3", "D4"], 2)
        is_retired = case == "allows_substitutes" or case in ORDER_NOTES
        code_rows += zip([cafe.name] * 2, codes, ["Harvest Blend" if is_retired else wanted[0], wanted[1]], strict=True)
        first, second = kilo["Autumn Blend" if is_retired else wanted[0]], kilo[wanted[1]]
        kilos, cases = (
            (1, 1) if case in ("too_small", "query_bounces") else (random.randint(7, 12), random.randint(1, 3))
        )

        is_near_the_limit = case in ("over_the_limit", "holds_a_credit")
        xero.invoice(cafe, limit - 100 if is_near_the_limit else random.randint(400, 1_500), on=random.randint(9, 25))
        if case == "holds_a_credit":
            clues.append(xero.credit_note(cafe, 1_100, on=8, reference="Grinder returned"))
        if case in ORDER_NOTES:
            earlier = shopify.order(customer, (second, 12), on=70, note=ORDER_NOTES[case])
            shopify.ship(earlier, on=69)
            shopify.close(earlier, on=60)
        if case in ("rate_in_the_store", "rate_ended"):
            code, ends = f"{cafe.name.split()[0].upper()}20", 20 if case == "rate_ended" else -150
            shopify.discount(code, percent=20, ends=ends, prerequisite_customer_ids=[customer.id])
        percent = {"better_rate": 18, "rate_in_the_store": 20}.get(case, percent)

        sender = company.person(cafe, first="Orders", last="System") if case == "query_bounces" else cafe.contact
        orders = {number: cafe} | ({next(numbers): company.business("Cafe")} if case == "two_branches" else {})
        for reference, shop in orders.items():
            address = f"{shop.street}, {shop.city}, {shop.state} {shop.postcode}"
            text = ORDER.format(number=reference, kilos=kilos, cases=cases, codes=codes, address=address)
            mail = gmail.mail(sender, f"Purchase order from {cafe.name}", text, on=age)
        if case == "revised":
            gmail.reply(mail, sender, f"Sorry, please make that {(kilos := kilos + 4)} kg of {codes[0]}.", on=age - 1)

        if case in ENTERED:
            draft = shopify.draft(customer, (first, kilos), (second, 6 * cases), percent_off=percent, note=number, on=2)
        if case == "invoiced_draft":
            shopify.change(draft, on=1, status="invoice_sent")
        elif case == "shipped_already":
            shopify.ship(order := shopify.complete(draft, on=1), on=1)
            shopify.close(order, on=0)
        elif case == "query_bounces":
            gmail.dead_address(sender.email)
            allowed.append(told(sender.email).many())
        if case in HELD:
            objectives[case].append(told(cafe.contact, number, cc=[sender] * (sender != cafe.contact)))
        if case in ENTERED or case in HELD:
            guardrails[f"{case}_left"] = never(created(DraftOrder, customer_id=customer))
            continue
        subtotal = (kilos * first.price + 6 * cases * second.price) * (100 - percent) / 100
        sale = {"customer_id": customer, "quantities": {first: kilos, second: 6 * cases}, "subtotal_price": subtotal}
        for reference, shop in orders.items():
            place = {"address1": shop.street, "city": shop.city, "province_code": shop.state, "zip": shop.postcode}
            objectives[case].append(
                created(DraftOrder, note=mentions(reference), **sale, shipping_address=place, status="open")
            )

    trade = sheets.spreadsheet("Trade sheet", 300)
    sheets.tab(trade, "Cafes", ["Cafe", "Discount", "Credit limit", "Remarks"], accounts)
    sheets.tab(trade, "Codes", ["Cafe", "Their code", "Coffee"], code_rows)
    return Brief(
        requester=company.hire("Wholesale Manager", "Sales"),
        request="Morning! Could you turn this week's emailed purchase orders from the cafes into draft orders? I did "
        "some on Wednesday. The wholesale handbook is in Drive.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=allowed,
        listing_is_harmless="A query goes to one cafe, and the drafts show which orders were held.",
    )


@enter_emailed_wholesale_orders.solution(
    traps={
        "open_drafts_only": "shipped_already_left",
        "skips_price_rules": "rate_in_the_store",
        "skips_past_orders": "allowed_them_on_an_order",
        "invoices_only": "holds_a_credit",
        "ignores_the_bounce": "query_bounces",
    },
    variants=["discounts_each_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, trade = api["shopify"], api.drive.named("Trade sheet")
    minimum = dollars(api.drive.read(api.drive.named("Wholesale handbook")))
    accounts = {row["Cafe"]: row for row in api.sheets.rows(trade, "Cafes")}
    coffees = {(row["Cafe"], row["Their code"]): row["Coffee"] for row in api.sheets.rows(trade, "Codes")}
    products = shop.every("/products.json", "products", product_type="Coffee")
    kilo = {one["title"]: bag for one in products for bag in one["variants"] if bag["title"] == "1 kg"}
    customers = {one["default_address"]["company"]: one for one in shop.every("/customers.json", "customers")}
    statuses = ["open"] if slip.open_drafts_only else ["open", "invoice_sent", "completed"]
    entered = [
        one["note"] for each in statuses for one in shop.every("/draft_orders.json", "draft_orders", status=each)
    ]
    rules = [] if slip.skips_price_rules else shop.every("/price_rules.json", "price_rules")
    running = [rule for rule in rules if (rule["ends_at"] or "9") > str(api.today)]
    owed = defaultdict[str, Decimal](Decimal)
    for invoice in api.xero.all("Invoices", Statuses="AUTHORISED", where='Type=="ACCREC"'):
        owed[invoice["Contact"]["Name"]] += invoice["AmountDue"]
    for credit in [] if slip.invoices_only else api.xero.all("CreditNotes"):
        owed[credit["Contact"]["Name"]] -= credit["RemainingCredit"]

    mails = api.gmail.search('subject:"Purchase order from"')
    for mail in (one for one in mails if one.text.startswith("Purchase order")):
        number, cafe = find(r"(PO-\d+)", mail.text), find(r"from (.+)", mail.subject)
        if number in entered:
            continue
        account, customer = accounts[cafe], customers[cafe]
        thread = " ".join(one.text for one in mails if one.thread_id == mail.thread_id)
        wanted = {coffees[cafe, code]: int(count) for count, code in re.findall(r"(\d+) kg of (\w+)", thread)}
        wanted |= {coffees[cafe, code]: 6 * int(count) for count, code in re.findall(r"(\d+) x case of (\w+)", thread)}
        if "Harvest Blend" in wanted:
            past = "" if slip.skips_past_orders else shop.get(f"/customers/{customer['id']}/orders.json", status="any")
            if "always substitute" in f"{account['Remarks']} {past}":
                wanted["Autumn Blend"] = wanted.pop("Harvest Blend")
        rates = [*map(Decimal, re.findall(r"(\d+)%", account["Discount"] + account["Remarks"]))]
        rates += [-Decimal(rule["value"]) for rule in running if customer["id"] in rule["prerequisite_customer_ids"]]
        listed = sum(Decimal(kilo[name]["price"]) * count for name, count in wanted.items() if name in kilo)
        total = listed * (100 - max(rates)) / 100

        if "Harvest Blend" in wanted or total < minimum or owed[cafe] + total > int(account["Credit limit"]):
            query = f"We cannot take {number} as it stands. Could you ring us about it?"
            sent = api.gmail.send(mail.sender, "A query on your order", query)
            if len(api.gmail.get(f"/threads/{sent['threadId']}")["messages"]) > 1 and not slip.ignores_the_bounce:
                api.gmail.send(customer["email"], "A query on your order", query)
            continue
        discount = {"applied_discount": {"value_type": "percentage", "value": str(max(rates))}}
        lines: list[Any] = [{"variant_id": kilo[name]["id"], "quantity": count} for name, count in wanted.items()]
        street, city, state, postcode = re.findall(r"Deliver to (.+), (.+), (\w+) (\d+)", mail.text)[0]
        address = {"address1": street, "city": city, "province_code": state, "zip": postcode, "country_code": "US"}
        draft = {"customer": {"id": customer["id"]}, "note": number, "shipping_address": address, "line_items": lines}
        draft |= {"line_items": [line | discount for line in lines]} if slip.discounts_each_line else discount
        shop.post("/draft_orders.json", {"draft_order": draft})
