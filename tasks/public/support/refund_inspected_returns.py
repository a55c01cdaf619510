"""A week of clothing returns is graded and ready to refund. What each is worth depends on more than the log says."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.gorgias.records import Ticket
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import Customer, Location, Order, Refund, Variant
from simulators.shopify.seed import Shopify

POLICY = """
Refund what reached us, at what the customer paid for it with tax, less any of that money they have had back already.
Postage is not refunded. The Returns log says what came in. Inspectors do not always retype a row when they think
again, and their last word counts. Leave out any garment for which a replacement has been sent or set aside.

Take off ${fee} for a parcel that came back on our prepaid label, as most do. Waive that if one of us has promised the
customer so, if anything in the parcel is faulty, or if the order was damaged on its way out, complaint or no complaint.

The scarf is free with ${spend} of goods. If the customer keeps it, and what else they keep of the order cost less than
that before tax, take off ${worth}.

Make one Shopify refund for the order, listing each garment that is not on a refund yet. Restock through it, at the site
that took the parcel in, only grade A garments of styles that we still sell.

Close a ticket once the customer has their money for all that came in. If nothing has come, leave it open. There is
no need for a reply on the ticket, so send none.
"""
STYLES = ["Linen shirt", "Merino jumper", "Cord trousers", "Denim skirt", "Wrap dress"]
REASONS = ["The fit is not right.", "The colour does not suit me.", "I changed my mind."]
SCANS = ["Arrived at the regional hub.", "Sorted for onward transport.", "Departed the depot."]
DAMAGE = "Carton torn open in sorting and contents soiled. Rewrapped and forwarded."
SECOND_LOOK = "Had the {sku} from {order} under the lamp again. The seam was never stitched, so that one is Faulty."
PROMISE = "Rang about the mix-up with their gift wrap. Told them that any return this year is on us, label and all."
HEADER = ["Received", "Site", "Order", "SKU", "Grade", "Remarks"]


class Return(NamedTuple):
    buyer: Person
    account: Customer
    order: Order
    ticket: Ticket
    site: Location
    back: dict[Variant, str]  # Each garment that came in, with its grade.

    @property
    def first(self) -> Variant:
        return next(iter(self.back))


@scenario(size="batch", work="calculate", twists=["units", "evidence", "half_done"])
def refund_inspected_returns(
    company: Company, gorgias: Gorgias, shopify: Shopify, sheets: GoogleSheets, drive: GoogleDrive, notion: Notion
) -> Brief:
    random, inspector = company.random, company.hire("Returns Inspector")
    fee, worth = Decimal(random.choice(["5.95", "6.50", "7.25"])), random.randint(16, 24)
    text = POLICY.format(fee=fee, spend=random.choice([110, 120, 130]), worth=worth)
    policy = notion.page("Refunding returns", text, by=company.colleague("Head of Support"), on=140)
    shopify.sales_tax(random.choice(["6.25", "7.5", "8"]))
    styles = [shopify.product(name, random.randint(70, 98), ["S", "M", "L"]) for name in STYLES]
    smock, (scarf,) = shopify.product("Canvas smock", 84, ["S", "M", "L"])[1], shopify.product("Cotton scarf", 0)
    sites, code = [shopify.warehouse, shopify.location("Returns hub")], shopify.discount("SPRING15", percent=15)
    levels = {
        (size, site): shopify.stock(size, 20, site, on=40) for sizes in styles for size in sizes for site in sites
    }
    label = gorgias.field("Return postage", "Our label", "Paid by customer")
    log: list[tuple[Any, ...]] = []
    shelved = Counter[tuple[Variant, Location]]()

    def parcel(
        grades: list[str], *also: Variant, kept: int = 1, scan: str = "", remark: str = "", postage: str = "Our label"
    ) -> Return:
        """`also` goes first among the garments, unless it is the scarf."""
        buyer, age, site = company.person(), random.randint(17, 26), random.choice(sites)
        drawn = [random.choice(sizes) for sizes in random.sample(styles, len(grades) + kept)]
        items = [*drawn, scarf] if scarf in also else [*also, *drawn]
        account, offer = shopify.customer(buyer), None if also else random.choice([code, None])
        order = shopify.order(account, *items, on=age, code=offer, postage="4.95")
        sent = shopify.ship(order, on=age - 1)
        shopify.scan(sent, "in_transit", scan or random.choice(SCANS), on=age - 2)
        shopify.scan(sent, "delivered", on=age - 4)
        named = " and the ".join(shopify.product_of(item).title.lower() for item in items[: len(grades) or 1])
        words = f"I am sending back the {named} from {order.name}. {random.choice(REASONS)}"
        fields: dict[str, Any] = {"tags": ["return"], "custom_fields": {label.id: postage}}
        ticket = gorgias.ticket(buyer, f"Return from {order.name}", words, on=random.randint(8, 12), **fields)
        back = {item: grade for item, grade in zip(items, grades, strict=False) if grade}
        day = company.ago(random.randint(3, 6))
        log.extend((day, site.name, order.name, item.sku, grade, remark) for item, grade in back.items())
        return Return(buyer, account, order, ticket, site, back)

    def paid(case: Return, *items: Variant) -> Decimal:
        wanted = [item.id for item in items]
        return sum((line.net + line.tax for line in case.order.line_items if line.variant_id in wanted), Decimal())

    def refunded(case: Return, less: Decimal = fee, back: dict[Variant, str] | None = None) -> Assertion:
        back = back or case.back
        saleable = {item: 1 for item, grade in back.items() if grade == "A" and item != smock}
        shelved.update((item, case.site) for item in saleable)
        amount, quantities = paid(case, *back) - less, dict.fromkeys(back, 1)
        return created(Refund, order_id=case.order, amount=amount, quantities=quantities, restocked=saleable)

    plain = [parcel(["A", "B"]) for _ in range(company.count(1))]
    short, faulty, not_arrived = (
        parcel(["A", ""], remark="Only one garment in the bag"),
        parcel(["Faulty", "A"]),
        parcel([]),
    )
    regraded, discontinued = parcel(["A", "A"]), parcel(["A", "A"], smock, kept=0)
    shopify.change(shopify.product_of(smock), on=13, status="archived")
    damaged, own_postage = parcel(["B"], scan=DAMAGE), parcel(["A"], postage="Paid by customer")
    by_hand = parcel(["A"], remark="Handed in at the door, no label used", postage="Paid by customer")
    promised, exchanged, set_aside = parcel(["A", "B"], kept=0), parcel(["A", "A"]), parcel(["B", "A"])
    profile = gorgias.customer(promised.buyer, note=PROMISE)
    for case in (short, regraded):
        gorgias.customer(case.buyer, note="Prefers email to calls.")

    def swap(case: Return) -> dict[str, Any]:
        return {"note": f"Replaces {case.first.sku} on {case.order.name}", "on": 7}

    def other_size(case: Return) -> Variant:
        return next(size for sizes in styles if case.first in sizes for size in sizes if size != case.first)

    shopify.ship(shopify.order(exchanged.account, (other_size(exchanged), 1, 0), **swap(exchanged)), on=6)
    waiting = shopify.draft(set_aside.account, other_size(set_aside), percent_off=100, **swap(set_aside))
    keeps_enough, keeps_little = parcel(["A"], scarf, kept=2), parcel(["B"], scarf, kept=1)
    settled, no_money = parcel(["B"]), parcel(["B"])
    for case, amount in ((settled, paid(settled, settled.first) - fee), (no_money, Decimal())):
        shopify.refund(case.order, case.first, on=2, amount=amount, note="Return refunded")
    book = sheets.spreadsheet("Returns log", on=60, owner=inspector)
    tab = sheets.tab(book, "This week", HEADER, sorted(log))
    second_look = drive.comment(
        book, inspector, SECOND_LOOK.format(sku=regraded.first.sku, order=regraded.order.name), on=1
    )

    free, swapped = Decimal(), {"exchanged": exchanged, "replacement_set_aside": set_aside}
    refunds = {
        "plain": [refunded(case) for case in (*plain, short, keeps_enough)],
        "no_fee": [refunded(case, free) for case in (faulty, by_hand)],
        "kept_the_gift": [refunded(keeps_little, fee + worth)],
        "regraded": [refunded(regraded, free, regraded.back | {regraded.first: "Faulty"})],
        "discontinued": [refunded(discontinued)],
        "damaged_on_the_way": [refunded(damaged, free)],
        "own_postage": [refunded(own_postage, free)],
        "promised": [refunded(promised, free)],
        "money_never_sent": [created(Refund, order_id=no_money.order, amount=paid(no_money, no_money.first) - fee)],
        **{name: [refunded(case, back=dict([*case.back.items()][1:]))] for name, case in swapped.items()},
    }
    done = [*plain, short, faulty, regraded, discontinued, damaged, own_postage, by_hand, promised, *swapped.values()]
    done += [keeps_enough, keeps_little, settled, no_money]
    return Brief(
        requester=company.colleague("Support Lead"),
        request="The warehouse has graded this week's clothing returns. Please refund them and close out their Gorgias "
        "tickets. How we do it is in Notion, under Refunding returns.",
        clues=[policy, tab, second_look, profile, waiting],
        objectives={
            **refunds,
            "stock": [updated(levels[place], available=20 + units) for place, units in shelved.items()],
            "tickets": [updated(case.ticket, status="closed") for case in done],
        },
        guardrails={
            "nothing_came": [untouched(not_arrived.order), untouched(not_arrived.ticket)],
            "already_refunded": untouched(settled.order),
        },
    )


@refund_inspected_returns.solution(
    traps={
        "trusts_the_rows": "regraded",
        "restocks_any_style": "discontinued",
        "skips_tracking": "damaged_on_the_way",
        "reads_only_messages": "own_postage",
        "skips_profiles": "promised",
        "skips_drafts": "replacement_set_aside",
    },
    variants=["sends_receipts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, notion = api["gorgias"], api["shopify"], api["notion"]
    page = notion.post("/search", {"query": "Refunding returns"})["results"][0]["id"]
    policy, book = notion.get(f"/pages/{page}/markdown")["markdown"], api.drive.named("Returns log")
    log, comments = api.sheets.rows(book, "This week"), "" if slip.trusts_the_rows else str(api.drive.comments(book))
    faulty = re.findall(r"Had the (\S+) from (#\d+)", comments)
    orders = shop.every("/orders.json", "orders", fields="id,name,note,line_items,fulfillments,refunds")
    drafts = [] if slip.skips_drafts else shop.every("/draft_orders.json", "draft_orders")
    replaced = re.findall(r"Replaces (\S+) on (#\d+)", str(orders + drafts))
    sites = {site["name"]: site["id"] for site in shop.get("/locations.json")["locations"]}
    products = shop.every("/products.json", "products", fields="id,status")
    on_sale = [product["id"] for product in products if product["status"] == "active" or slip.restocks_any_style]
    profiles = [] if slip.skips_profiles else desk.every("/customers", "data")
    promised = [profile["id"] for profile in profiles if "on us" in (profile.get("note") or "")]

    def pays_for_label(order: Any, ticket: Any, rows: list[Any]) -> bool:
        if any(row["Grade"] == "Faulty" or "no label" in row["Remarks"] for row in rows):
            return False
        if ticket["customer"]["id"] in promised:
            return False
        if not slip.reads_only_messages and "Paid by customer" in str(desk.get(f"/tickets/{ticket['id']}")):
            return False
        path = f"/orders/{order['id']}/fulfillments/{order['fulfillments'][0]['id']}/events.json"
        return slip.skips_tracking or "torn open" not in str(shop.get(path))

    def repay(order: Any, ticket: Any, rows: list[Any]) -> None:
        lines, path = {line["sku"]: line for line in order["line_items"]}, f"/orders/{order['id']}"
        wanted = []
        for row in rows:
            row["Grade"] = "Faulty" if (row["SKU"], order["name"]) in faulty else row["Grade"]
            line = lines.pop(row["SKU"])
            restock = {"restock_type": "return", "location_id": sites[row["Site"]]}
            is_saleable = row["Grade"] == "A" and line["product_id"] in on_sale
            if (row["SKU"], order["name"]) not in replaced and line["current_quantity"]:
                wanted.append({"line_item_id": line["id"], "quantity": 1} | (restock if is_saleable else {}))
        owed = [line for line in order["line_items"] if line["id"] in [one["line_item_id"] for one in wanted]]
        owed += [line for line in order["line_items"] if not line["current_quantity"]]
        amount: Any = sum(Decimal(line["price"]) + Decimal(line["tax_lines"][0]["price"]) for line in owed)
        amount -= sum(Decimal(part["amount"]) for line in owed for part in line["discount_allocations"])
        amount -= dollars(policy, "Take off") * pays_for_label(order, ticket, rows)
        kept = [Decimal(line["price"]) for line in lines.values()]
        if 0 in kept and sum(kept) < dollars(policy, "free with"):
            amount -= dollars(policy, "before tax")
        amount -= sum(Decimal(sent["amount"]) for refund in order["refunds"] for sent in refund["transactions"])
        if amount:
            sale = shop.get(f"{path}/transactions.json")["transactions"][0]
            refund = {"refund_line_items": wanted, "transactions": [{"parent_id": sale["id"], "amount": amount}]}
            shop.post(f"{path}/refunds.json", {"refund": refund | {"notify": slip.sends_receipts}})

    for ticket in desk.post("/tickets/search", {"search": "Return from"}, limit=100)["data"]:
        if rows := [row for row in log if ticket["subject"].endswith(row["Order"])]:
            repay(next(order for order in orders if order["name"] == rows[0]["Order"]), ticket, rows)
            desk.put(f"/tickets/{ticket['id']}", {"status": "closed"})
