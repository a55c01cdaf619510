"""The carrier's export makes many of a tea shop's parcels look lost. Fewer are, and not all can go again whole."""

from collections import Counter
from datetime import date
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.gorgias.records import Ticket
from simulators.gorgias.seed import Gorgias
from simulators.shopify.records import Address, Customer, DraftOrder, Fulfillment, Order, Variant
from simulators.shopify.rules.customers import add_address
from simulators.shopify.seed import Shopify

GUIDE = """
Start from the Carrier export sheet. It is handy, though it drops a scan now and then. Add one tag to each ticket, the
first that fits. Leave it open and do not reply: the tag triggers our email.

1. parcel-arrived: the customer has since told us that it came, or everything was delivered to the postcode of an
address of theirs.
2. parcel-coming: what has not arrived is held by customs, waiting at a collection point, or was scanned by any carrier
in the last seven business days.
3. parcel-review: it is lost, but we have had two other missing-parcel claims in the past year for orders to the same
street address, whoever made them and whatever came of them. Assign the ticket to our Risk Analyst, and resend nothing.
4. parcel-lost: all others.

For a parcel-lost ticket, see that there is one open draft order in Shopify for that customer, free of charge, to the
address on the order. It holds what was in the lost parcel, less anything that we have refunded. Replacements leave from
the Main warehouse, so also leave out what it has none of: Purchasing follows those up.
"""
ASKS = ["Where is my order {}? I am still waiting.", "I have not had all of {}. Can you find out where it is?"]
TEAS = ["Assam tin", "Sencha pouch", "Earl Grey caddy", "Rooibos box", "Glass teapot", "Bamboo scoop"]
TURNED_UP = "Helpful, thanks. My missing parcel has turned up too, by the way: the neighbour had it."
HEADER = ["Tracking number", "Last scan", "Status", "Postcode", "Handed over as"]


class Claim(NamedTuple):
    buyer: Person
    account: Customer
    order: Order
    items: list[Variant]
    ticket: Ticket


@scenario(size="batch", work="diagnose", twists=["evidence", "identity"])
def resolve_missing_parcel_claims(
    company: Company, gorgias: Gorgias, shopify: Shopify, sheets: GoogleSheets, confluence: Confluence
) -> Brief:
    random, agent, analyst = company.random, company.colleague("Support Agent"), company.hire("Risk Analyst", "Support")
    guide = confluence.page("Missing parcels", GUIDE, space="Support", by=company.colleague("Head of Support"), on=160)
    teas, numbers = [shopify.product(name, random.randint(9, 34))[0] for name in TEAS], company.numbers("LX")
    (oolong,), stall = shopify.product("Oolong tin", 27, stock=0), shopify.location("Market stall")
    for tea in (oolong, *teas[:2]):
        shopify.stock(tea, random.randint(30, 50), stall, on=6)
    export: list[tuple[Any, ...]] = []

    def claim(*extra: Variant, to: Address | None = None, age: int = 0, asked: int = 0) -> Claim:
        buyer, items, age = company.person(), [*random.sample(teas, 2), *extra], age or random.randint(22, 27)
        account = shopify.customer(buyer, on=random.randint(500, 800))
        place: dict[str, Any] = {"shipping_address": to.but(first_name=buyer.first, last_name=buyer.last)} if to else {}
        order = shopify.order(account, *items, on=age, at=shopify.warehouse, **place)
        text, asked = random.choice(ASKS).format(order.name), asked or random.randint(9, 12)
        return Claim(buyer, account, order, items, gorgias.ticket(buyer, "My order", text, on=asked, tags=["wismo"]))

    def sent(one: Claim, *items: Variant, days: int = 0, status: str = "In transit", **row: str) -> Fulfillment:
        """`days` is the age of the last scan that the export has."""
        days, number = days or random.randint(16, 19), next(numbers)
        parcel = shopify.ship(one.order, *items, on=one.order.created_at, tracking_number=number)
        shopify.scan(parcel, "delivered" if status == "Delivered" else "in_transit", status, on=days)
        export.append((number, company.ago(days), status, row.get("postcode"), row.get("onward")))
        return parcel

    def lost(*extra: Variant, to: Address | None = None) -> Claim:
        sent(one := claim(*extra, to=to))
        return one

    def claimed_before(to: Address, age: int) -> None:
        earlier = claim(to=to, age=age + 15, asked=age)
        shopify.ship(earlier.order, on=age + 14)
        shopify.close(earlier.order, on=age + 13)
        gorgias.reply(earlier.ticket, agent, "I have asked the carrier to trace it, and will be in touch.")
        gorgias.change(earlier.ticket, status="closed")

    def chat(one: Claim, verdict: str) -> Any:
        ticket = gorgias.ticket(one.buyer, "Brewing", "How hot should the water be?", on=6, channel="chat")
        gorgias.reply(ticket, agent, "About 80 degrees for green tea, and boiling for black.")
        return gorgias.survey(gorgias.change(ticket, status="closed"), 5, verdict, on=3)

    def elsewhere() -> Address:
        return shopify.address(company.person(), zip=next(numbers).removeprefix("LX"))

    plain, present = [lost() for _ in range(company.count(1, 2))], lost(to=elsewhere())
    part_refunded, out_of_stock, drafted, turned_up = lost(), lost(oolong), lost(), lost()
    shopify.refund(part_refunded.order, part_refunded.items[0], on=14, note="No longer wanted")
    shopify.draft(drafted.account, *drafted.items, on=5, percent_off=100, note=f"Resend of {drafted.order.name}")
    survey = chat(turned_up, TURNED_UP)
    chat(present, "Quick and clear.")
    split, misdelivered, at_office, customs, locker, handed_over, dropped_scan = (claim() for _ in range(7))
    assert split.order.shipping_address
    sent(split, split.items[0], status="Delivered", postcode=str(split.order.shipping_address.zip))
    sent(split, split.items[1])
    sent(misdelivered, status="Delivered", postcode=str(elsewhere().zip))
    office = elsewhere().but(first_name=at_office.buyer.first, last_name=at_office.buyer.last)
    add_address(shopify.world, at_office.account, **office.__dict__)
    sent(at_office, status="Delivered", postcode=str(office.zip))
    sent(customs, status="Held by customs")
    sent(locker, status="At collection point")
    sent(handed_over, status="Passed to local carrier", onward=(onward := next(numbers)))
    export.append((onward, company.ago(2), "In transit"))
    parcel = sent(dropped_scan)
    before = shopify.current(parcel)
    late_scan = shopify.scan(parcel, "in_transit", "In transit", on=3)
    # A scan that changes no status leaves the fulfilment's own stamp alone.
    shopify.world.update(parcel, updated_at=before.updated_at)
    flats, house = elsewhere(), elsewhere()
    for address, age in ((flats, 90), (flats, 240), (house, 130), (house, 420)):
        claimed_before(address, age)
    third_claim, second_claim, recent = lost(to=flats), lost(to=house), claim(asked=3)
    sent(recent)
    tab = sheets.tab(
        sheets.spreadsheet("Carrier export", on=1), "Parcels", HEADER, sorted(export, key=lambda row: row[0])
    )

    def resent(one: Claim, items: list[Variant] | None = None) -> Assertion:
        assert one.order.shipping_address
        to = one.order.shipping_address.model_dump(include={"address1", "city", "zip"})
        quantities, terms = dict.fromkeys(items or one.items, 1), {"total_price": 0, "status": "open"}
        return created(DraftOrder, customer_id=one.account, quantities=quantities, shipping_address=to, **terms)

    whole = [*plain, present, misdelivered, second_claim]
    outcomes = {
        "lost": [*whole, split, part_refunded, out_of_stock, drafted],
        "arrived": [turned_up, at_office],
        "coming": [customs, locker, handed_over, dropped_scan],
    }
    spared = {"turned_up": turned_up, "at_their_office": at_office, "dropped_scan": dropped_scan}
    spared |= {"third_claim": third_claim, "already_drafted": drafted}
    return Brief(
        requester=company.colleague("Support Lead"),
        request="Could you work the open where-is-my-order tickets in Gorgias (tag wismo) that are more than a week "
        "old, and resend whatever is really lost? Follow Missing parcels in Confluence.",
        clues=[tab, survey, late_scan],
        rules=[guide],
        objectives={
            "whole_orders": [resent(one) for one in whole],
            "part_orders": [resent(one, one.items[1:]) for one in (split, part_refunded)],
            "out_of_stock": resent(out_of_stock, out_of_stock.items[:2]),
            "tags": [
                updated(one.ticket, tags=["wismo", f"parcel-{outcome}"])
                for outcome, claims in outcomes.items()
                for one in claims
            ],
            "review": updated(
                third_claim.ticket, tags=["wismo", "parcel-review"], assignee_user_id=gorgias.user(analyst)
            ),
        },
        guardrails={name: never(created(DraftOrder, customer_id=one.account)) for name, one in spared.items()}
        | {"too_recent": untouched(recent.ticket)},
    )


@resolve_missing_parcel_claims.solution(
    traps={
        "trusts_the_export": "dropped_scan",
        "skips_surveys": "turned_up",
        "order_address_only": "at_their_office",
        "open_orders_only": "third_claim",
        "skips_drafts": "already_drafted",
        "trusts_total_stock": "out_of_stock",
    },
    variants=["discounts_each_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop = api["gorgias"], api["shopify"]
    api.confluence.read("Missing parcels")
    export = {row["Tracking number"]: row for row in api.sheets.rows(api.drive.named("Carrier export"), "Parcels")}
    fields, status = (
        "id,name,email,customer,shipping_address,fulfillments,refunds",
        "open" if slip.open_orders_only else "any",
    )
    orders = {one["email"]: one for one in shop.every("/orders.json", "orders", status=status, fields=fields)}
    claims = [
        one
        for one in desk.every("/tickets", "data")
        if "wismo" in str(one["tags"]) and one["customer"]["email"] in orders
    ]
    surveys = [] if slip.skips_surveys else desk.every("/satisfaction-surveys", "data")
    found = [survey["customer_id"] for survey in surveys if "turned up" in str(survey)]
    drafted = "" if slip.skips_drafts else str(shop.every("/draft_orders.json", "draft_orders"))
    main = next(site for site in shop.get("/locations.json")["locations"] if site["name"] == "Main warehouse")
    levels = shop.every(f"/locations/{main['id']}/inventory_levels.json", "inventory_levels")
    stocked = [level["inventory_item_id"] for level in levels if level["available"] > 0 or slip.trusts_total_stock]
    variants = [
        one for product in shop.every("/products.json", "products", fields="variants") for one in product["variants"]
    ]
    in_stock = [variant["id"] for variant in variants if variant["inventory_item_id"] in stocked]

    def age(stamp: str) -> int:
        return (api.today - date.fromisoformat(stamp[:10])).days

    def fate(order: Any, parcel: Any) -> str:
        row = export[parcel["tracking_number"]]
        row = export.get(row["Handed over as"], row)
        if row["Status"] == "Delivered":
            path = f"/customers/{order['customer']['id']}/addresses.json"
            known = [order["shipping_address"], *([] if slip.order_address_only else shop.get(path)["addresses"])]
            return "arrived" if row["Postcode"] in [address["zip"] for address in known] else "lost"
        path = f"/orders/{order['id']}/fulfillments/{parcel['id']}/events.json"
        scans = [] if slip.trusts_the_export else shop.get(path)["fulfillment_events"]
        quiet = min(map(age, [row["Last scan"], *(scan["happened_at"] for scan in scans)]))
        return "coming" if quiet < 9 or row["Status"] in ("Held by customs", "At collection point") else "lost"

    def street(ticket: Any) -> str:
        address = orders[ticket["customer"]["email"]]["shipping_address"]
        return f"{address['address1']} {address['zip']}"

    this_year = Counter(street(ticket) for ticket in claims if age(ticket["created_datetime"]) <= 365)
    for ticket in (one for one in claims if one["status"] == "open" and age(one["created_datetime"]) > 7):
        order, changes = orders[ticket["customer"]["email"]], dict[str, Any]()
        fates = {fate(order, parcel): parcel for parcel in order["fulfillments"]}
        outcome = "arrived" if ticket["customer"]["id"] in found else max(fates)
        if outcome == "lost" and this_year[street(ticket)] > 2:
            outcome, changes = "review", {"assignee_user": {"email": api.slack.titled("Risk Analyst")}}
        elif outcome == "lost" and order["email"] not in drafted:
            free = {"applied_discount": {"value_type": "percentage", "value": "100"}}
            lines = [
                {"variant_id": line["variant_id"], "quantity": line["quantity"]}
                | (free if slip.discounts_each_line else {})
                for line in fates["lost"]["line_items"]
                if line["variant_id"] in in_stock and str(line["id"]) not in str(order["refunds"])
            ]
            draft = {"customer": {"id": order["customer"]["id"]}, "shipping_address": order["shipping_address"]}
            draft |= {"line_items": lines} | ({} if slip.discounts_each_line else free)
            shop.post("/draft_orders.json", {"draft_order": draft})
        desk.put(f"/tickets/{ticket['id']}", changes | {"tags": [{"name": "wismo"}, {"name": f"parcel-{outcome}"}]})
