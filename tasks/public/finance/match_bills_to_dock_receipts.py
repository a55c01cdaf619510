"""Nearly every invoice in the queue is within its order's total. Fewer are for goods that we kept and still owe for."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.records import Bill, Item, PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Take the cards in To Match, in Pipefy's Supplier invoices pipe, earliest invoice date first. Go by each invoice as its
supplier last stated it. Move the card to the first of these that applies, and never enter part of an invoice.

1. No Order: it does not quote an open purchase order of that supplier's in QuickBooks.
2. Price Hold: a piece costs over {tolerance}% above the agreed price, or it adds freight to an order priced delivered.
3. Quantity Hold: it is for more pieces than are still to be billed on that order.
4. Entered: everything else.

The agreed price is the order's, or a lower one that the supplier has confirmed in writing for that order. Still to be
billed are the pieces received and neither rejected nor returned, less those already billed or paid for. A parked
invoice uses up none. The dock logs deliveries in Airtable's Receiving base, and does not revise it after inspection.

For each Entered card, enter a bill in QuickBooks with the supplier's invoice number and date: the order's item, in
pieces, at the invoiced price, and any freight to Shipping and Delivery. Do not write to suppliers.
"""
HEADER: Form = {"Supplier": "short_text", "Invoice number": "short_text", "Invoice date": "date", "Order": "short_text"}
CHARGES: Form = {"Boxes": "number", "Pieces per box": "number", "Price per box": "currency", "Freight": "currency"}
PHASES = ["To Match", "No Order", "Price Hold", "Quantity Hold"]
PARTS = ["Bronze bushing", "Dowel pin", "Flange blank", "Needle bearing", "Shaft collar", "Cam roller"]
TRADES = ["Fasteners", "Bearings", "Castings", "Metals", "Industrial", "Forge"]
ACKNOWLEDGEMENT = "We confirm your order {order}: {pieces} of {part} at ${price} each."
CORRECTION = "{supplier} wrote to correct this invoice: the price should read ${price} a box. Same number and date."
REMARKS = ["The paper copy is in the tray.", "They rang to ask when this will be paid."]
FINDINGS = {
    "Sent back": "Cracks showed on the lathe. The supplier's driver collected them, and none will come in their place.",
    "Used as is": "Light surface rust, which cleaned off.",
    "Scrapped": "Our own fixture slipped and spoiled them. No fault in the parts.",
}
ITEM_LINE = "ItemBasedExpenseLineDetail"


class Order(NamedTuple):
    supplier: Business
    record: PurchaseOrder
    item: Item
    price: Decimal
    pack: int
    boxes: int


@scenario(size="batch", work="reconcile", twists=["stale", "absence", "units"])
def match_bills_to_dock_receipts(
    company: Company, books: QuickBooks, pipefy: Pipefy, airtable: Airtable, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, controller, clerk = company.random, company.colleague("Controller"), company.colleague("Office Manager")
    tolerance, suppliers = random.choice([2, 3, 4]), [company.business(trade) for trade in TRADES]
    orders, invoices, receipts, codes = map(company.numbers, ("PO-", "", "R", "P"))
    text = POLICY.format(tolerance=tolerance)
    policy = confluence.page("Matching supplier invoices", text, space="Finance", by=controller, on=200)
    pipe = pipefy.pipe("Supplier invoices", PHASES, {**HEADER, **CHARGES}, done=["Entered"])
    form: Form = {"Receipt": "short_text", "Pieces": "number", "Finding": "long_text"}
    faults = pipefy.pipe("Shop floor nonconformances", ["Reported"], form, done=list(FINDINGS))
    columns: dict[str, Any] = {"Receipt": "text", "Order": "text", "Date": "date", "Pieces": "integer"}
    dock = airtable.table("Receiving", "Receipts", columns)
    inspections = airtable.table("Receiving", "Inspections", {"Receipt": "text", "Pieces rejected": "integer"})
    objectives, allowed = defaultdict[str, list[Any]](list), list[Any]()

    def order(terms: str = "Freight is charged at cost.", confirmed: int = 100, **fields: Any) -> Order:
        """The supplier's acknowledgement is at the `confirmed` percentage of the order's price."""
        supplier, price, age = random.choice(suppliers), company.amount(4, 19), random.randint(42, 55)
        item = books.item(f"{random.choice(PARTS)} {next(codes)}", cost=price)
        pack, boxes = random.choice([12, 20, 25, 50]), random.randint(6, 12)
        pieces = pack * (boxes + random.randint(3, 5))
        line = books.line(item, price, item.name, quantity=pieces)
        record = books.purchase_order(supplier, line, number=next(orders), vendor_memo=terms, on=age, **fields)
        if confirmed < 100 or random.random() < 0.4:
            each = cents(price * confirmed / 100)
            paper = ACKNOWLEDGEMENT.format(order=record.number, pieces=pieces, part=item.name, price=each)
            gmail.mail(supplier.contact, "Order acknowledgement", "Thanks.", attachments={"PO.pdf": paper}, on=age - 1)
        return Order(supplier, record, item, price, pack, boxes)

    def received(placed: Order, short: int = 0, rejected: int = 0, later: str = "") -> Order:
        first = random.randint(2, placed.boxes - 2) * placed.pack
        for pieces, failed in ((first, rejected), (placed.boxes * placed.pack - first - short, 0)):
            receipt, age = next(receipts), random.randint(26, 36)
            airtable.rows(dock, (receipt, placed.record.number, company.ago(age), pieces), on=age)
            airtable.rows(inspections, (receipt, failed), on=age - 1)
        if later:
            found: dict[str, Any] = {"receipt": receipt, "pieces": random.randint(5, 11), "finding": FINDINGS[later]}
            noticed = random.randint(4, 15)
            pipefy.move(pipefy.card(faults, placed.item.name, on=noticed, **found), later, on=noticed - 2)
        return placed

    def invoice(
        case: str, phase: str, placed: Order, over: int = 0, freight: int = 0, age: int = 0, typed: int = 0
    ) -> None:
        """Its price is `over` percent above the order's. Before a correction, it was `typed` percent above."""
        number, age, boxes = next(invoices), age or random.randint(5, 20), placed.boxes
        price, first_price = (cents(placed.price * (100 + up) / 100) * placed.pack for up in (over, typed or over))
        values: dict[str, Any] = {"supplier": placed.supplier.name, "order": placed.record.number}
        values |= {"invoice_date": company.ago(age), "boxes": boxes, "pieces_per_box": placed.pack, "freight": freight}
        title, arrived = f"{placed.supplier.name} {number}", random.randint(3, age - 1)
        card = pipefy.card(
            pipe, title, by=clerk, on=arrived, invoice_number=number, price_per_box=first_price, **values
        )
        if typed or random.random() < 0.3:
            correction = CORRECTION.format(supplier=placed.supplier.name, price=f"{price:,}")
            pipefy.comment(card, clerk, correction if typed else random.choice(REMARKS), on=2)
        objectives[case].append(updated(card, phase_id=pipefy.phase(pipe, phase)))
        allowed.extend([updated(card, values={"price_per_box": price})] * bool(typed))
        if phase == "Entered":
            costs = {"Cost of Goods Sold": price * boxes, "Shipping and Delivery": Decimal(freight)}
            costs["Accounts Payable"] = -price * boxes - freight
            net = {books.account(name): amount for name, amount in costs.items() if amount}
            header = {"number": number, "vendor_id": books.vendor(placed.supplier), "date": company.ago(age)}
            objectives[case].append(created(Bill, **header, net=net, quantities={placed.item: boxes * placed.pack}))

    def three_boxes(placed: Order) -> Any:
        return books.line(placed.item, placed.price, f"Against {placed.record.number}", quantity=3 * placed.pack)

    for _ in range(company.count(3, 4)):
        invoice("matches", "Entered", received(order()), over=random.randint(-1, 1))
    for later in ("Used as is", "Scrapped"):
        invoice("kept_after_all", "Entered", received(order(), later=later))
    invoice("freight_allowed", "Entered", received(order()), freight=random.randint(40, 160))
    invoice("corrected_down", "Entered", received(order()), typed=tolerance + 6)
    delivered = order("Prices are delivered to our dock.")
    invoice("freight_on_delivered_terms", "Price Hold", received(delivered), freight=random.randint(40, 160))
    invoice("over_tolerance", "Price Hold", received(order()), over=tolerance + 1)
    invoice("lower_price_confirmed", "Price Hold", received(order(confirmed=92)))
    invoice("closed_order", "No Order", received(order(po_status="Closed")))
    invoice("another_suppliers_order", "No Order", order()._replace(supplier=company.business("Tooling")))
    invoice("never_received", "Quantity Hold", order())
    invoice("short_delivery", "Quantity Hold", received(order(), short=random.randint(2, 9)))
    invoice("rejected_at_the_dock", "Quantity Hold", received(order(), rejected=random.randint(2, 9)))
    invoice("sent_back_later", "Quantity Hold", received(order(), later="Sent back"))
    shared, billed, prepaid = (received(order()) for _ in range(3))
    invoice("one_delivery", "Quantity Hold", shared._replace(boxes=3), age=13)
    invoice("one_delivery", "Entered", shared._replace(boxes=shared.boxes - 2), age=19)
    invoice("one_delivery", "Entered", shared._replace(boxes=2), age=7)
    earlier = books.bill(billed.supplier, three_boxes(billed), source_ids=[billed.record.id], on=24)
    invoice("already_billed", "Quantity Hold", billed._replace(boxes=billed.boxes - 1))
    charge = books.expense(prepaid.supplier, three_boxes(prepaid), bank="Company Card", on=38)
    invoice("paid_by_card", "Quantity Hold", prepaid)

    return Brief(
        requester=controller,
        request="Could you clear the machine shop's invoice queue in Pipefy? Enter what matches and park the rest "
        "under the right reason. The matching rules are in Confluence.",
        clues=[policy, earlier, charge],
        objectives=dict(objectives),
        allowed=allowed,
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


def cards_in(api: Api, phase: str) -> list[dict[str, Any]]:
    """Each card's fields by name, with its `id` and `comments`."""
    selection = "edges { node { id fields { name value date_value } comments { text } } }"
    edges = ask(api, f"{{ phase(id: {phase}) {{ cards(first: 50) {{ {selection} }} }} }}")["phase"]["cards"]["edges"]
    cards = [edge["node"] for edge in edges]
    return [card | {field["name"]: field["date_value"] or field["value"] for field in card["fields"]} for card in cards]


def figure(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


@match_bills_to_dock_receipts.solution(
    traps={
        "skips_card_comments": "corrected_down",
        "skips_acknowledgements": "lower_price_confirmed",
        "trusts_the_dock": "sent_back_later",
        "reads_only_bills": "paid_by_card",
        "counts_rejects": "rejected_at_the_dock",
        "judges_each_alone": "one_delivery",
    },
    variants=["links_the_order"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, tolerance = api.quickbooks, int(find(r"(\d+)% above", api.confluence.read("Matching supplier invoices")))
    pipes = ask(api, "{ organizations { pipes { phases { id name } } } }")["organizations"][0]["pipes"]
    phases = {phase["name"]: phase["id"] for pipe in pipes for phase in pipe["phases"]}
    orders = {order["DocNumber"]: order for order in books.query("PurchaseOrder") if order["POStatus"] == "Open"}
    (shipping,) = books.query("Account", "Name = 'Shipping and Delivery'")
    mails = [] if slip.skips_acknowledgements else api.gmail.search("subject:acknowledgement")
    confirmed = {find(r"order (\S+):", text): dollars(text) for text in map(api.gmail.attachment, mails)}

    receipts, free = {row["Receipt"]: row for row in api.airtable.rows("Receiving", "Receipts")}, Counter[str]()
    for row in api.airtable.rows("Receiving", "Inspections"):
        receipt = receipts[row["Receipt"]]
        free[receipt["Order"]] += receipt["Pieces"] - (0 if slip.counts_rejects else row.get("Pieces rejected", 0))
    for card in [] if slip.trusts_the_dock else cards_in(api, phases["Sent back"]):
        free[receipts[card["Receipt"]]["Order"]] -= int(figure(card["Pieces"]))
    for spent in books.query("Bill") + ([] if slip.reads_only_bills else books.query("Purchase")):
        for line in spent["Line"]:
            for number in re.findall(r"Against (\S+)", line.get("Description", "")):
                free[number] -= int(line[ITEM_LINE]["Qty"])

    def verdict(card: dict[str, Any], price: Decimal, pieces: int) -> str:
        order = orders.get(card["Order"])
        if not order or order["VendorRef"]["name"] != card["Supplier"]:
            return "No Order"
        agreed = confirmed.get(card["Order"], order["Line"][0][ITEM_LINE]["UnitPrice"])
        if price * 100 > agreed * (100 + tolerance) or (figure(card["Freight"]) and "delivered" in order["Memo"]):
            return "Price Hold"
        return "Quantity Hold" if pieces > free[card["Order"]] else "Entered"

    for card in sorted(cards_in(api, phases["To Match"]), key=lambda card: card["Invoice date"]):
        said, pack = "" if slip.skips_card_comments else str(card["comments"]), figure(card["Pieces per box"])
        price = (dollars(said) if "correct" in said else figure(card["Price per box"])) / pack
        phase = verdict(card, price, pieces := int(figure(card["Boxes"]) * pack))
        if phase == "Entered":
            order, freight = orders[card["Order"]], figure(card["Freight"])
            free[card["Order"]] -= 0 if slip.judges_each_alone else pieces
            goods = order["Line"][0][ITEM_LINE] | {"Qty": pieces, "UnitPrice": price}
            carriage = {"AccountRef": {"value": shipping["Id"]}}
            parts = (ITEM_LINE, goods, price * pieces), ("AccountBasedExpenseLineDetail", carriage, freight)
            lines = [{"DetailType": kind, kind: detail, "Amount": amount} for kind, detail, amount in parts if amount]
            bill = {"DocNumber": card["Invoice number"], "TxnDate": card["Invoice date"], "Line": lines}
            link = [{"TxnId": order["Id"], "TxnType": "PurchaseOrder"}] * slip.links_the_order
            books.save("Bill", bill | {"VendorRef": order["VendorRef"], "LinkedTxn": link})
        move = f"card_id: {card['id']}, destination_phase_id: {phases[phase]}"
        ask(api, f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
