"""Most of a bike maker's dealers look to have advertised too low. Some had leave to, and some old strikes are void."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.shopify.records import Customer, Variant
from simulators.shopify.seed import Shopify

POLICY = """
No dealer may advertise a bike, under any storefront, at more than {margin}% below our own shop's list price. A coupon
on the page comes off the advertised price. Shipping makes no difference either way.

There is no breach for a model that we have put on clearance, or whose last shipment to that dealer was damaged on the
way; for going no lower than an offer that we were making to the public that day; or with the Sales Director's leave.

All of a dealer's breaches in one report make one strike. Add a row to Strikes with today's date, the dealer's name as
on its application, and the strike's number: one more than it has standing. A strike stands for 365 days, provided that
our warning reached the dealer and the Director has not withdrawn it.

From the second strike a dealer loses its trade discount, in whatever form we gave it. At the third we also delete its
draft orders, all but the completed. Email each struck dealer at its Shopify address, giving the SKUs in breach and no
other SKU. Write to no other dealer.
"""
APPLICATION = "Dealer application from {0.name}, {0.street}, {0.city}. We sell online as {1}."
WARNING = "You have advertised below our floor, and this is a strike under the advertised-price policy."
BIKES = ["Ridge", "Metro", "Tourer", "Sprint", "Cargo", "Gravel", "Fold", "Track"]
FIRST = ["below_the_floor", "coupon_on_the_page", "shipping_on_top", "two_listings", "allowed_by_a_rep"]
# The days ago of each earlier strike, and the number that the new one takes.
REPEATERS = {
    "warning_never_sent": ([90], 1),
    "warning_bounced": ([120], 1),
    "strike_has_lapsed": ([400], 1),
    "strike_withdrawn": ([200, 80], 2),
    "second_strike": ([150], 2),
    "has_its_own_code": ([110], 2),
    "third_strike": ([240, 60], 3),
}
EXCUSED = [
    "clearance_tag",
    "clearance_collection",
    "directors_sale",
    "our_own_offer",
    "damage_refunded",
    "damage_scanned",
]
SCANS = {
    "damage_scanned": "Pallet dropped at the depot. Cartons crushed and contents damaged.",
    "second_strike": "Held overnight at the depot for weather.",
}


@scenario(size="batch", work="revoke", twists=["identity", "authority", "absence"])
def enforce_advertised_price_policy(
    company: Company, shopify: Shopify, sheets: GoogleSheets, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director, margin = (
        company.random,
        company.hire("Sales Director", "Sales"),
        company.random.randint(10, 13),
    )
    folder = drive.folder("Dealers", owner=director, on=900)
    policy = drive.doc("Advertised-price policy", POLICY.format(margin=margin), folder=folder, on=500)
    skus = company.numbers("BK")
    bikes = [
        shopify.product(name, random.randrange(900, 3000, 100), sku=next(skus))[0] for name in company.shuffled(BIKES)
    ]
    special, usual = dict(zip(EXCUSED[:4], bikes, strict=False)), bikes[4:]
    shopify.change(shopify.product_of(special["clearance_tag"]), on=30, tags=["clearance"])
    shopify.collection("Clearance", shopify.product_of(special["clearance_collection"]), on=30)
    shopify.collection("Staff picks", *map(shopify.product_of, usual[:2]), on=60)
    shopify.discount(
        "RIDE20", percent=20, starts=12, ends=1, entitled_product_ids=[special["our_own_offer"].product_id]
    )
    sale = (
        f"Dealers may advertise {special['directors_sale'].sku} at any price from {company.ago(9)} to {company.ago(2)}."
    )
    clues: list[Record] = [policy, gmail.mail(director, "Dealer sale", sale, on=14)]
    workbook = sheets.spreadsheet("Price monitoring", 1, folder)
    listings, strikes, new_rows = list[tuple[Any, ...]](), list[tuple[Any, ...]](), {}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    allowed = list[Assertion]()

    def advertise(storefront: str, bike: Variant, off: int, coupon: int = 0, shipping: int = 0) -> None:
        seen = company.ago(random.randint(3, 7))
        listings.append((seen, storefront, bike.sku, bike.price * (100 - off) / 100, coupon, shipping))

    def warn(case: str, firm: Business, ages: list[int]) -> None:
        for number, age in enumerate(ages, 1):
            strikes.append((company.ago(age), firm.name, number))
            to = company.person(firm) if case == "warning_bounced" else firm.contact
            if case == "warning_bounced":
                gmail.dead_address(to.email)
            if case == "warning_never_sent":
                gmail.draft(to, f"Price warning: {firm.name}", WARNING, on=age)
                continue
            sent = gmail.mail(company.me, f"Price warning: {firm.name}", WARNING, to=[to], on=age)
            if case == "strike_withdrawn" and number == 2:
                clues.append(
                    gmail.reply(sent, director, "I have heard your appeal, and withdraw this one.", on=age - 6)
                )

    def penalise(case: str, customer: Customer, number: int) -> None:
        if number > 1 and "trade" in customer.tags:
            objectives[case].append(updated(customer, tags=["dealer"]))
        if case == "has_its_own_code":
            terms: dict[str, Any] = {"title": "Trade terms", "prerequisite_customer_ids": [customer.id]}
            rule = shopify.rule_of(code := shopify.discount(next(company.numbers("TRADE")), percent=35, **terms))
            objectives[case].append(either(deleted(rule), deleted(code), updated(rule, redeemable=False)))
            allowed.extend([updated(rule, ends_at=ANY), deleted(code), deleted(rule)])
        if case in ("third_strike", "strike_withdrawn", "second_strike"):
            for name, status in (("third_strike", "open"), ("draft_already_invoiced", "invoice_sent")):
                draft = shopify.draft(customer, (usual[0], random.randint(2, 6)), on=random.randint(4, 20))
                shopify.change(draft, on=3, status=status)
                objectives[name] += [deleted(draft)] * (number == 3)

    for case in company.shuffled([*FIRST, *REPEATERS, *EXCUSED, *["within_the_floor"] * company.count(4)]):
        firm, storefront = company.business("Cycles"), company.business(random.choice(["Wheels", "Outlet"])).name
        drive.file(f"{firm.name} application.pdf", APPLICATION.format(firm, storefront), folder=folder, on=600)
        ages, number = REPEATERS.get(case, ([], 1))
        customer = shopify.customer(firm, tags=["dealer"] if len(ages) == 2 else ["dealer", "trade"], on=590)
        bike, second, compliant = random.sample(usual, 3)
        breaches = [special.get(case, bike), *[second] * (case == "two_listings")]
        order = shopify.order(customer, (breaches[0], 4), on=(age := random.randint(30, 60)))
        parcel = shopify.ship(order, on=age - 1)
        scan = shopify.scan(parcel, "in_transit", SCANS.get(case, "Left the depot."), on=age - 2)
        shopify.scan(parcel, "delivered", on=age - 4)
        clues += [scan] * (case == "damage_scanned")
        if case == "damage_refunded":
            shopify.refund(order, amount=400, on=age - 6, note="Allowance for frames damaged in transit")
        elif case == "allowed_by_a_rep":
            leave = f"I have told {firm.name} that they can go as low as they like this month."
            gmail.mail(company.colleague("Account Manager"), "A favour", leave, on=12)
        advertise(storefront, compliant, random.randint(0, margin))
        for one in breaches:
            if case == "coupon_on_the_page":
                advertise(storefront, one, margin - 1, coupon=75)
            elif case != "within_the_floor":
                advertise(storefront, one, random.randint(15, 19), shipping=400 * (case == "shipping_on_top"))
        if case in (*EXCUSED, "within_the_floor"):
            guardrails[case] = withheld(from_=[firm.contact])
            continue
        warn(case, firm, ages)
        penalise(case, customer, number)
        new_rows[case] = {"Dealer": firm.name, "Date": company.today, "Strike": number}
        others = [one.sku for one in bikes if one not in breaches]
        objectives[case].append(told(firm.contact, *(one.sku for one in breaches), without=others))
    shopify.draft(shopify.customer(company.business("Couriers")), usual[1], on=2)
    shopify.discount("WELCOME5", percent=5, starts=20)

    header = ["Seen", "Storefront", "SKU", "Price", "Coupon ($)", "Shipping ($)"]
    sheets.tab(workbook, "Report", header, sorted(listings))
    log = sheets.tab(workbook, "Strikes", ["Date", "Dealer", "Strike"], sorted(strikes))
    sheets.tab(workbook, "About", ["Note"], [["The monitoring service replaces the Report tab each week."]])
    for case, cells in new_rows.items():
        objectives[case].append(created(Row, cells=cells, tab=log))
    return Brief(
        requester=director,
        request="This week's report is in the Price monitoring sheet, and it is an ugly one. Apply the "
        "advertised-price policy to our dealers, please. It is in the Dealers folder.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=allowed,
    )


def was_damaged(api: Api, customer: Any, slip: Slips) -> bool:
    shopify = api["shopify"]
    order = shopify.get(f"/customers/{customer['id']}/orders.json", status="any")["orders"][0]
    path = f"/orders/{order['id']}/fulfillments/{order['fulfillments'][0]['id']}/events.json"
    return "damaged" in str(order["refunds"]) or (not slip.skips_the_tracking and "damaged" in str(shopify.get(path)))


@enforce_advertised_price_policy.solution(
    traps={
        "skips_the_tracking": "damage_scanned",
        "reads_only_tags": "clearance_collection",
        "forgets_our_offers": "our_own_offer",
        "lists_open_drafts": "draft_already_invoiced",
        "takes_only_the_tag": "has_its_own_code",
        "trusts_the_log": "warning_bounced",
    },
    variants=["deletes_the_discount"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shopify, workbook = api["shopify"], api.drive.named("Price monitoring")
    margin = int(find(r"(\d+)% below", api.drive.read(api.drive.named("Advertised-price"))))
    products = {one["variants"][0]["sku"]: one for one in shopify.every("/products.json", "products")}
    (clearance,) = shopify.get("/custom_collections.json", title="Clearance")["custom_collections"]
    cleared = [] if slip.reads_only_tags else shopify.get("/collects.json", collection_id=clearance["id"])["collects"]
    rules, (sale,) = shopify.every("/price_rules.json", "price_rules"), api.gmail.search('subject:"Dealer sale"')
    breaches = defaultdict[str, list[str]](list)
    for row in api.sheets.rows(workbook, "Report"):
        product = products[row["SKU"]]
        offers = [-Decimal(rule["value"]) for rule in rules if product["id"] in rule["entitled_product_ids"]]
        most = max([Decimal(margin), *([] if slip.forgets_our_offers else offers)])
        floor = Decimal(product["variants"][0]["price"]) * (100 - most) / 100
        is_free = "clearance" in product["tags"] or str(product["id"]) in str(cleared) or row["SKU"] in sale.text
        if Decimal(row["Price"]) - Decimal(row["Coupon ($)"]) < floor and not is_free:
            breaches[row["Storefront"]].append(row["SKU"])

    customers = {one["default_address"].get("company"): one for one in shopify.every("/customers.json", "customers")}
    threads = defaultdict[str, list[Any]](list)
    for mail in api.gmail.search('in:sent subject:"Price warning"'):
        threads[mail.thread_id].append(mail)
    # A bounce or a withdrawal is the only reply that a warning has had.
    warned = [(mails[0].subject, str(mails[0].sent.date())) for mails in threads.values() if len(mails) == 1]
    logged = [(f"Price warning: {row['Dealer']}", row["Date"]) for row in api.sheets.rows(workbook, "Strikes")]
    year_ago, new_rows = str(api.today - timedelta(days=365)), []
    standing = [subject for subject, day in (logged if slip.trusts_the_log else warned) if day > year_ago]
    for storefront, skus in breaches.items():
        phrase = f'"online as {storefront}"'  # Unquoted, its words could match another dealer's street.
        (application,) = api.drive.find(f"fullText contains '{phrase}' and name contains 'application'")
        name = application["name"].removesuffix(" application.pdf")
        customer, number = customers[name], standing.count(f"Price warning: {name}") + 1
        if was_damaged(api, customer, slip):
            continue
        new_rows.append((api.today, name, number))
        api.gmail.send(customer["email"], f"Strike {number}", f"You advertised {', '.join(skus)} below our floor.")
        if number > 1 and "trade" in customer["tags"]:
            shopify.put(f"/customers/{customer['id']}.json", {"customer": {"tags": "dealer"}})
        for rule in (one for one in rules if number > 1 and customer["id"] in one["prerequisite_customer_ids"]):
            if slip.deletes_the_discount:
                shopify.delete(f"/price_rules/{rule['id']}.json")
            elif not slip.takes_only_the_tag:
                shopify.put(f"/price_rules/{rule['id']}.json", {"price_rule": {"ends_at": f"{api.today}T00:00:00Z"}})
        for status in ["open", *["invoice_sent"] * (not slip.lists_open_drafts)] if number == 3 else []:
            for draft in shopify.every("/draft_orders.json", "draft_orders", status=status):
                if draft["customer"]["id"] == customer["id"]:
                    shopify.delete(f"/draft_orders/{draft['id']}.json")
    api.sheets.append(workbook, "Strikes", new_rows)
