"""A courier's invoice is rerated parcel by parcel. Some charges that look wrong are right, and some the reverse."""

import csv
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from math import ceil, prod
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, cents, created, find, never, scenario
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.rules import customers
from simulators.shopify.seed import Shopify
from simulators.xero.records import Allocation, CreditNote
from simulators.xero.seed import Xero

CONTRACT = """
Rate agreement with {courier}

1. Freight is ${base} a parcel, plus ${per_kg} a billable kg, plus $3.00 for each zone beyond the first. ZIP codes that
begin 0 to 3 are zone 1, 4 to 6 are zone 2, and 7 to 9 are zone 3.
2. Billable weight is the greater of actual and volumetric (cubic cm over 5,000), rounded up to a whole kg.
3. Fuel is the percentage of freight that we email for the week of shipping, rounded half up to the cent.
4. Delivery to a home costs ${home} more. A carton with a side over 100 cm costs $14.00 more.
5. A parcel is free unless our driver calls at the address within 5 calendar days of shipping.
6. Claims go on our sheet, one row a parcel, for the amount overcharged with its fuel. We take no claim under $2.00 on a
parcel, and none for what we have already made good. Reason codes: WEIGHT, ZONE, HOME (the fee in clause 4), LATE,
REPEAT (billed twice) and NOTOURS (another shipper's parcel).
"""
NOTES = """
Checking the courier

Each item ships in its own carton, whose size and packed weight are on its Shopify product. Treat an address as a home
unless we have a firm's name on file for it; people do not always give one at checkout.

Not everything that we sell goes through the shop. Accept the charge on any other parcel of ours as billed.

Raise one approved supplier credit note in Xero for the whole claim, coded like the bill, and allocate it to that bill.
The courier collects the sheet, so there is nothing to send.
"""
# Title, carton in cm and packed grams.
GOODS = [
    ("Paper lampshade", (50, 42, 40), 1300),
    ("Cast iron doorstop", (22, 18, 15), 6400),
    ("Floor lamp", (128, 24, 20), 7700),
    ("Wall sconce", (30, 25, 18), 3200),
]
DAY = timedelta(days=1)
HEADER = "Tracking,Shipped,Zone,Billed kg,Freight,Fuel,Home delivery,Oversize,Total"
REASONS = {"weight": "WEIGHT", "zone": "ZONE", "named_firm": "HOME", "firm_on_file": "HOME", "late": "LATE"}
REASONS |= {"repeat": "REPEAT", "another_shipper": "NOTOURS"}
NO_CLAIM = ["driver_called_in_time", "trade_order", "already_credited", "under_minimum", "home_of_a_trader", "split"]


@scenario(size="batch", work="audit", twists=["units", "paging", "identity"], bare=[Shopify])
def short_pay_parcel_overcharges(
    company: Company, xero: Xero, shopify: Shopify, drive: GoogleDrive, gmail: Gmail, sheets: GoogleSheets
) -> Brief:
    random, courier, numbers = company.random, company.business("Parcel Express"), company.numbers("PX77")
    month_end = company.today.replace(day=1) - timedelta(days=1)
    first, postage = month_end.replace(day=1), xero.account("Parcel Carriage", "EXPENSE")
    base, per_kg, home_fee = company.amount(6, 8), company.amount(1, 2), company.amount(4, 6)
    folder = drive.folder("Courier", on=420)
    terms = CONTRACT.format(courier=courier.name, base=base, per_kg=per_kg, home=home_fee)
    clues: list[Record] = [drive.file("Rate agreement.pdf", terms, folder=folder, on=400)]
    notes = drive.doc("Checking the courier", NOTES, folder=folder, on=300)
    claims = sheets.tab(sheets.spreadsheet("Claim sheet", 40, folder), "Claims", ["Tracking", "Reason", "Amount"])
    fuel = {}
    for week in range(5):
        monday = first + timedelta(weeks=week - 1, days=-first.weekday() % 7)
        fuel[monday] = Decimal(random.randrange(110, 190, 5)) / 10
        notice = f"Fuel for the week beginning Monday {monday} is {fuel[monday]}%."
        gmail.mail(courier.contact, "Fuel surcharge", notice, on=monday - timedelta(days=3))
    goods = []
    for title, sides, grams in GOODS:
        carton = "<p>Ships in a carton of {} x {} x {} cm.</p>".format(*sides)
        (variant,) = shopify.product(title, random.randint(40, 160), body_html=carton, on=500)
        goods.append((shopify.change(variant, grams=grams, on=490), max(grams / 1000, prod(sides) / 5000), sides[0]))
    lines: list[tuple[Any, ...]] = []

    def charges(day: date, zone: int, kg: int, is_home: bool, side: int, points: int = 0) -> tuple[Any, ...]:
        freight = base + per_kg * kg + 3 * (zone - 1)
        surcharge = cents(freight * (fuel[day - timedelta(days=day.weekday())] + points) / 100)
        parts = freight, surcharge, home_fee * is_home, cents(Decimal(14 * (side > 100)))
        return day, zone, kg, *parts, sum(parts)

    def send(case: str, day: date, tracking: str) -> Decimal:
        """Ships a parcel and bills it. Gives the overcharge."""
        (variant, weight, side), shopper, firm = random.choice(goods), company.person(), company.business("Interiors")
        house, office, trader = shopify.address(shopper), shopify.address(firm), firm.contact
        has_two = case in ("firm_on_file", "home_of_a_trader")
        is_home = case not in ("named_firm", "firm_on_file") and (has_two or random.random() < 0.6)
        address = house if is_home else office.but(company=None) if has_two else office
        zone, kg = 1 + (str(address.zip) >= "4") + (str(address.zip) >= "7"), ceil(weight)
        right = charges(day, zone, kg, is_home, side)
        if case == "zone" and zone == 3:
            return send(case, day, tracking)
        extra_kg = random.randint(2, 5) * (case in ("weight", "already_credited"))
        as_home = is_home or REASONS.get(case) == "HOME"
        billed = charges(day, zone + (case == "zone"), kg + extra_kg, as_home, side, 2 * (case == "under_minimum"))
        lines.extend([(tracking, *billed)] * (1 + (case == "repeat")))
        if case == "trade_order":
            sale = xero.line("Sales", variant.price, f"{shopify.product_of(variant).title}, sent as {tracking}")
            clues.append(xero.invoice(firm, sale, on=day))
        elif case != "another_shipper":
            book = [house, office] if has_two else [address]
            named = {"first_name": trader.first, "last_name": trader.last}
            customer = shopify.customer(trader, address=book[0].but(**named), on=300)
            for other in book[1:]:
                customers.add_address(shopify.world, customer, **other.__dict__)
            units = 1 + (case == "split")
            order = shopify.order(customer, (variant, units), shipping_address=address.but(**named), on=day - DAY)
            for number in [tracking, next(numbers)][:units]:
                parcel = shopify.ship(order, variant, on=day, tracking_company=courier.name, tracking_number=number)
                is_slow = case in ("late", "driver_called_in_time")
                shopify.scan(parcel, "in_transit", on=day + DAY)
                if case == "driver_called_in_time":
                    clues.append(shopify.scan(parcel, "attempted_delivery", "Nobody in. Card left.", on=day + 3 * DAY))
                shopify.scan(parcel, "delivered", on=day + DAY * (random.randint(2, 3) + 5 * is_slow))
                lines.extend([(number, *right)] * (number != tracking))
            shopify.close(order, on=day + 9 * DAY)
        return Decimal(billed[-1] - (0 if case in ("late", "repeat", "another_shipper") else right[-1]))

    earlier = xero.bill(courier, xero.line(postage, company.amount(700, 1100), "Parcels"), on=first - DAY)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    total, weekdays = Decimal(), [first + n * DAY for n in range(17) if (first + n * DAY).weekday() < 5]
    for case in company.shuffled([*REASONS, "weight", "late", *NO_CLAIM, *["correct"] * company.count(6, 7)]):
        day, tracking = random.choice(weekdays), next(numbers)
        over = send(case, day, tracking)
        if case == "already_credited":
            refund = xero.line(postage, over, f"Reweigh of {tracking} reversed")
            clues.append(made_good := xero.supplier_credit(courier, refund, on=day + 6 * DAY))
            xero.allocate(made_good, earlier, on=day + 7 * DAY)
        if case in REASONS:
            total += over
            cells = {"Tracking": tracking, "Reason": REASONS[case], "Amount": over}
            objectives[case].append(created(Row, cells=cells, tab=claims))
        else:
            guardrails[case].append(never(created(Row, cells={"Tracking": tracking})))
    xero.pay(earlier, on=month_end - DAY)
    carriage = xero.line(postage, sum(line[-1] for line in lines), f"Parcels, {first:%B}")
    bill = xero.bill(courier, carriage, on=month_end, due=45)
    lines.sort(key=lambda line: line[1])
    detail = "\n".join([HEADER, *(",".join(map(str, line)) for line in lines)])
    subject = f"Invoice {bill.number} for {first:%B}"
    clues.append(gmail.mail(courier.contact, subject, "Attached.", attachments={"parcels.csv": detail}, on=month_end))

    net = {xero.account("Accounts Payable"): total, postage: -total}
    credit = created(CreditNote, contact_id=bill.contact_id, type="ACCPAYCREDIT", net=net)
    return Brief(
        requester=company.colleague("Controller"),
        request=f"Could you check {courier.name}'s invoice for {first:%B} against our contract and what we actually "
        "shipped? Raise a credit for whatever they overcharged and fill in their claim sheet. They emailed the "
        "invoice, and the rest is in the Courier folder.",
        clues=clues,
        rules=[notes],
        objectives={
            **objectives,
            "credit": [credit, created(Allocation, invoice_id=bill, credit_note_id=credit, amount=total)],
        },
        guardrails=dict(guardrails),
    )


@short_pay_parcel_overcharges.solution(
    traps={
        "skips_the_address_book": "firm_on_file",
        "goes_by_delivery": "driver_called_in_time",
        "knows_only_the_shop": "trade_order",
        "skips_earlier_credits": "already_credited",
        "has_no_minimum": "under_minimum",
    },
    variants=["itemises_the_credit"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, name = api["shopify"], find(r"check (.+?)'s invoice", request)
    api.drive.read(api.drive.named("Checking the courier"))
    contract = api.drive.read(api.drive.named("Rate agreement"))
    base, per_kg, home_fee = (Decimal(find(r"\$([\d.]+) " + unit, contract)) for unit in ("a parcel", "a bill", "more"))
    fuel = {
        find(r"Monday (\S+)", mail.text): find(r"([\d.]+)%", mail.text) for mail in api.gmail.search("subject:Fuel")
    }
    (invoice,) = api.gmail.search("subject:Invoice filename:parcels.csv")
    lines = list(csv.DictReader(api.gmail.attachment(invoice).splitlines()))
    products = {product["variants"][0]["id"]: product for product in shop.every("/products.json", "products")}
    orders = shop.every("/orders.json", "orders", status="any")
    parcels = {parcel["tracking_number"]: (order, parcel) for order in orders for parcel in order["fulfillments"]}
    documents = api.xero.all("Invoices", page=1)
    credited = "" if slip.skips_earlier_credits else str(api.xero.all("CreditNotes", page=1))
    times = Counter(line["Tracking"] for line in lines)

    def is_home(order: Any) -> bool:
        known = [order["shipping_address"]]
        if not (known[0].get("company") or slip.skips_the_address_book):
            known += shop.get(f"/customers/{order['customer']['id']}/addresses.json")["addresses"]
        return not any(one.get("company") and one["address1"] == known[0]["address1"] for one in known)

    def claim(line: dict[str, str]) -> tuple[str, Decimal]:
        tracking, billed, day = line["Tracking"], Decimal(line["Total"]), date.fromisoformat(line["Shipped"])
        if tracking not in parcels:
            return "NOTOURS", billed * (slip.knows_only_the_shop or tracking not in str(documents))
        order, parcel = parcels[tracking]
        visits = ["delivered"] if slip.goes_by_delivery else ["delivered", "attempted_delivery"]
        events = shop.get(f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json")["fulfillment_events"]
        if min(event["happened_at"][:10] for event in events if event["status"] in visits) > str(day + 5 * DAY):
            return "LATE", billed
        if times[tracking] > 1:
            return "REPEAT", billed
        product = products[parcel["line_items"][0]["variant_id"]]
        sides = [int(side) for side in re.findall(r"\d+", product["body_html"])]
        kg = ceil(max(product["variants"][0]["grams"] / 1000, prod(sides) / 5000))
        zone = 1 + sum(order["shipping_address"]["zip"] >= digit for digit in "47")
        freight = base + per_kg * kg + 3 * (zone - 1)
        surcharge = cents(freight * Decimal(fuel[str(day - DAY * day.weekday())]) / 100)
        due = freight + surcharge + home_fee * is_home(order) + 14 * (max(sides) > 100)
        return "WEIGHT" if kg != int(line["Billed kg"]) else "ZONE" if zone != int(
            line["Zone"]
        ) else "HOME", billed - due

    least = Decimal("0.01") if slip.has_no_minimum else Decimal(find(r"no claim under \$(\S+)", contract))
    found = {line["Tracking"]: claim(line) for line in lines if line["Tracking"] not in credited}
    rows = [(tracking, reason, amount) for tracking, (reason, amount) in found.items() if amount >= least]
    api.sheets.append(api.drive.named("Claim sheet"), "Claims", rows)

    number, total = find(r"Invoice (\d+)", invoice.subject), sum(amount for *_, amount in rows)
    (bill,) = (one for one in documents if one["Contact"]["Name"] == name and one["InvoiceNumber"] == number)
    items = [
        {"Description": text, "UnitAmount": amount, "AccountCode": bill["LineItems"][0]["AccountCode"]}
        for text, _, amount in (rows if slip.itemises_the_credit else [("Overcharges", "", total)])
    ]
    head = {"Type": "ACCPAYCREDIT", "Status": "AUTHORISED", "Contact": {"ContactID": bill["Contact"]["ContactID"]}}
    credit = api.xero.create("CreditNotes", head | {"LineItems": items})
    share = {"Invoice": {"InvoiceID": bill["InvoiceID"]}, "Amount": total}
    api.xero.put(f"/CreditNotes/{credit['CreditNoteID']}/Allocations", {"Allocations": [share]})
