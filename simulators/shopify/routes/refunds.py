"""An order's refunds and transactions."""

from decimal import Decimal
from typing import Annotated, Literal

from simulators.core import Body, Json, Page, Reply, Request, Text, World, doc
from simulators.shopify import APP, present
from simulators.shopify.bodies import Price, Quantity
from simulators.shopify.records import Order, Refund, Restock, Transaction
from simulators.shopify.routes import api, paged
from simulators.shopify.rules import payments, shipping, store

ORDER = "/orders/{order_id}"
ONE_UNIT = [{"line_item_id": "<line_item_id>", "quantity": 1, "restock_type": "no_restock"}]

Amount = Annotated[Price, doc(gt=0)]


class InDollars(Body):
    currency: Literal["USD"] = "USD"


class RefundedLine(Body):
    ignored = frozenset({"subtotal", "total_tax"})

    line_item_id: Text
    quantity: Quantity
    restock_type: Annotated[Restock, doc("cancel restocks unshipped items, and return shipped ones")] = "no_restock"
    location_id: Annotated[str | None, doc("Where to restock")] = None


class RefundedShipping(Body):
    ignored = frozenset({"maximum_refundable"})

    full_refund: bool = False
    amount: Price | None = None


class Repayment(Body):
    ignored = frozenset({"gateway", "order_id", "currency", "maximum_refundable"})

    parent_id: Annotated[Text, doc("The order's sale or capture transaction")]
    amount: Amount
    kind: Literal["refund"] = "refund"


class Calculation(InDollars):
    refund_line_items: list[RefundedLine] = []
    shipping: RefundedShipping | None = None


class NewRefund(Calculation):
    transactions: list[Repayment] = []
    note: str | None = None
    notify: bool = False


class NewTransaction(InDollars):
    ignored = frozenset({"gateway"})

    kind: Literal["capture", "void", "refund"]
    amount: Annotated[Amount | None, doc("By default all that is left")] = None
    parent_id: str | None = None


@api.get(ORDER + "/refunds.json")
def list_refunds(world: World, request: Request, page: Page, order_id: str) -> Reply:
    """List an order's refunds, with the items and money that went back."""
    found = world.all(Refund, order_id=world.require(Order, order_id).id)
    return paged(world, request, page, "refunds", found, present.refund)


@api.get(ORDER + "/refunds/{refund_id}.json")
def get_refund(world: World, order_id: str, refund_id: str) -> Json:
    """Get one refund of an order."""
    return {"refund": present.refund(world, store.child(world, Refund, refund_id, order_id=order_id))}


@api.post(
    ORDER + "/refunds/calculate.json",
    example={"refund": {"refund_line_items": ONE_UNIT, "shipping": {"full_refund": True}}},
    wrapper="refund",
    reads=True,
)
def calculate_refund(world: World, order_id: str, body: Calculation) -> Json:
    """Work out a refund without making it: what items and shipping are worth after discounts and tax, and the
    transactions to send. Change their kind from suggested_refund to refund."""
    order, wanted = world.require(Order, order_id), body.given()
    lines = payments.refund_lines(world, order, wanted.get("refund_line_items", ()))
    postage = payments.shipping_refund(world, order, wanted.get("shipping"))
    worth: Decimal = sum((line.subtotal + line.total_tax for line in lines), postage)

    def suggestion(part: Json) -> Json:
        parent = world.require(Transaction, part["parent_id"])
        limits = {"gateway": parent.gateway, "maximum_refundable": payments.remainder(world, parent)}
        return {"kind": "suggested_refund", "parent_id": int(parent.id), "amount": part["amount"], **limits}

    def located(line: Json) -> Json:
        if line["restock_type"] == "no_restock" or line["location_id"]:
            return line
        return line | {
            "location_id": int(shipping.work_for(world, order.id, str(line["line_item_id"])).assigned_location_id)
        }

    calculated = {
        "currency": present.CURRENCY,
        "shipping": {"amount": postage, "maximum_refundable": payments.refundable_shipping(world, order)},
        "refund_line_items": [located(APP.wire(line)) for line in lines],
        "transactions": [suggestion(part) for part in payments.spread(world, order, worth)],
    }
    return {"refund": calculated}


@api.post(
    ORDER + "/refunds.json",
    example={
        "refund": {
            "refund_line_items": ONE_UNIT,
            "transactions": [{"parent_id": "<transaction_id>", "amount": "24.00", "kind": "refund"}],
        }
    },
    wrapper="refund",
    status=201,
)
def create_refund(world: World, order_id: str, body: NewRefund) -> Json:
    """Refund an order in full or in part, or process a return and restock it. Only transactions send money back: give
    them alone for a price adjustment, and calculate the refund first to get them for items. It cannot be undone."""
    refund = payments.refund(world, world.require(Order, order_id), **body.given("currency"))
    return {"refund": present.refund(world, refund)}


@api.get(ORDER + "/transactions.json")
def list_transactions(world: World, order_id: str) -> Json:
    """List an order's payments, captures and refunds."""
    found = world.all(Transaction, order_id=world.require(Order, order_id).id)
    return {"transactions": [present.transaction(world, transaction) for transaction in found]}


@api.post(
    ORDER + "/transactions.json",
    example={"transaction": {"kind": "capture"}},
    using={"order_id": "unpaid_order_id"},
    wrapper="transaction",
    status=201,
)
def create_transaction(world: World, order_id: str, body: NewTransaction) -> Json:
    """Capture an authorized payment or mark a pending order as paid, void one, or refund an amount."""
    order = world.require(Order, order_id)
    if body.kind != "refund":
        made = payments.settle(world, order, body.kind, body.amount, body.parent_id)
    else:
        parent = world.require(Transaction, body.parent_id or "", field="parent_id")
        repayment = {"parent_id": parent.id, "amount": body.amount or payments.remainder(world, parent)}
        made = world.all(Transaction, refund_id=payments.refund(world, order, transactions=[repayment]).id)[0]
    return {"transaction": present.transaction(world, made)}
