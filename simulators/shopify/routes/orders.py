"""Orders and draft orders."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import model_validator

from simulators.core import ApiError, Body, Email, Instant, Json, Page, Reply, Request, Text, World, doc
from simulators.shopify import present
from simulators.shopify.bodies import READ_ONLY, AddressFields, Echoed, Price, Quantity, Tags
from simulators.shopify.records import Customer, DraftOrder, Order, ValueType, Variant
from simulators.shopify.routes import Filters, api, paged, resource
from simulators.shopify.routes.refunds import Amount, InDollars, NewRefund
from simulators.shopify.rules import inventory, orders, pricing, store

UNSHIPPED = {"order_id": "unpaid_order_id"}
TOTALS = frozenset({"name", "currency", "subtotal_price", "total_discounts", "total_tax", "total_price"})
FINANCIAL_GROUPS = {"unpaid": ("authorized", "partially_paid")}
FULFILLMENT_GROUPS = {
    "shipped": ("fulfilled",),
    "partial": ("partial",),
    "unshipped": (None,),
    "unfulfilled": (None, "partial"),
}

OrderStatus = Literal["open", "closed", "cancelled", "any"]
FinancialStatus = Literal[
    "any", "authorized", "pending", "paid", "partially_paid", "refunded", "partially_refunded", "voided", "unpaid"
]


class AttributeFields(Body):
    name: Text
    value: str


class DiscountFields(Body):
    ignored = frozenset({"amount"})

    value_type: ValueType
    value: Annotated[Decimal, doc("Positive. On a line, a fixed amount is per unit", ge=0, lt=10**9, decimal_places=2)]
    title: str | None = None
    description: str | None = None

    @model_validator(mode="after")
    def _at_most_everything(self) -> "DiscountFields":
        if self.value_type == "percentage" and self.value > 100:
            raise ValueError("a percentage must be at most 100")
        return self


class LineFields(Echoed):
    ignored = READ_ONLY | {"product_id", "variant_title", "tax_lines", "custom"}

    variant_id: str | None = None
    quantity: Quantity
    title: Annotated[str | None, doc("With price, for a custom line that has no variant")] = None
    price: Price | None = None
    sku: str | None = None
    taxable: bool = True
    properties: list[AttributeFields] = []


class DraftLine(LineFields):
    applied_discount: DiscountFields | None = None


class ShippingFields(Body):
    ignored = frozenset({"custom", "handle", "code"})

    title: Text
    price: Price


class Buyer(Body):
    ignored = frozenset({"first_name", "last_name", "email", "tags"})

    id: Text


class SaleChanges(Echoed):
    customer: Buyer | None = None
    email: Email | None = None
    shipping_address: AddressFields | None = None
    tags: Tags = []
    note: str | None = None
    note_attributes: list[AttributeFields] = []

    def given(self, *omit: str) -> dict[str, Any]:
        fields = super().given(*omit)
        if "customer" in fields:
            fields["customer_id"] = (fields.pop("customer") or {}).get("id")
        return fields


class OrderChanges(SaleChanges):
    ignored = (
        READ_ONLY
        | TOTALS
        | {"order_number", "processed_at", "current_total_price", "source_name", "landing_site", "billing_address"}
        | {"line_items", "discount_codes", "shipping_lines", "fulfillments", "refunds", "tax_exempt"}
        | {"financial_status", "fulfillment_status", "cancel_reason", "cancelled_at", "closed_at"}
    )

    phone: str | None = None
    buyer_accepts_marketing: bool = False


class UsedCode(Body):
    code: Text
    amount: Annotated[Price, doc("Dollars, or percent if type is percentage")]
    type: ValueType = "fixed_amount"


class NewOrder(SaleChanges, InDollars):
    ignored = frozenset({"send_receipt", "send_fulfillment_receipt"})

    line_items: list[LineFields]
    phone: str | None = None
    billing_address: AddressFields | None = None
    shipping_lines: Annotated[list[ShippingFields], doc(max_length=1)] = []
    discount_codes: Annotated[list[UsedCode], doc(max_length=1)] = []
    financial_status: Literal["paid", "pending", "authorized"] = "paid"
    inventory_behaviour: Literal["bypass", "decrement_ignoring_policy", "decrement_obeying_policy"] = "bypass"


class Cancellation(InDollars):
    ignored = frozenset({"email"})

    reason: Literal["customer", "inventory", "fraud", "declined", "other"] = "other"
    restock: bool = False
    amount: Annotated[Amount | None, doc("To refund")] = None
    refund: Annotated[NewRefund | None, doc("In place of amount, as when creating a refund")] = None


class DraftChanges(SaleChanges):
    ignored = READ_ONLY | TOTALS | {"status", "order_id", "completed_at", "invoice_sent_at"}

    line_items: Annotated[list[DraftLine], doc("Replaces them all")] = []
    applied_discount: DiscountFields | None = None
    shipping_line: ShippingFields | None = None
    billing_address: AddressFields | None = None
    use_customer_default_address: bool = False
    tax_exempt: bool = False


class NewDraft(DraftChanges):
    line_items: list[DraftLine]


class InvoiceMail(Body):
    to: Annotated[Email | None, doc("By default the draft's email")] = None
    bcc: list[Email] = []
    subject: str | None = None
    custom_message: str = ""


class InvoiceRequest(Body):
    draft_order_invoice: InvoiceMail = InvoiceMail()


class OrderFilters(Filters):
    newest_first = True

    status: OrderStatus = "open"
    name: Annotated[str | None, doc("The order number, as in #1042")] = None
    financial_status: FinancialStatus = "any"
    fulfillment_status: Literal["any", "shipped", "partial", "unshipped", "unfulfilled"] = "any"
    processed_at_min: Instant | None = None
    processed_at_max: Instant | None = None

    def wants(self, world: World, record: Order) -> bool:
        payment = FINANCIAL_GROUPS.get(self.financial_status, (self.financial_status,))
        return (
            self.status in ("any", record.status)
            and (self.name or record.name).removeprefix("#") == record.name.removeprefix("#")
            and (self.financial_status == "any" or record.financial_status in payment)
            and (
                self.fulfillment_status == "any"
                or record.fulfillment_status in FULFILLMENT_GROUPS[self.fulfillment_status]
            )
        )


class DraftFilters(Filters):
    status: Literal["open", "invoice_sent", "completed"] = "open"

    def wants(self, world: World, record: DraftOrder) -> bool:
        return record.status == self.status


def place_order(world: World, body: NewOrder) -> Order:
    fields = body.given("currency", "inventory_behaviour", "discount_codes", "shipping_lines")
    lines = pricing.lines(world, fields.pop("line_items"), own_prices=True)
    for code in body.discount_codes:
        fields["applied_discount"] = {"title": code.code, "value_type": code.type, "value": code.amount}
    for postage in body.shipping_lines:
        fields["shipping_line"] = postage.given()
    order = orders.place(world, lines, takes_stock=body.inventory_behaviour != "bypass", source_name="api", **fields)
    for line in lines if body.inventory_behaviour == "decrement_obeying_policy" else ():
        variant = world.get(Variant, line.variant_id)
        if variant and variant.inventory_policy == "deny" and inventory.total(world, variant) < 0:
            raise ApiError("Unable to reserve inventory", field="line_items")
    return order


def change_order(world: World, order: Order, body: OrderChanges) -> Order:
    """The parts of an address that are left out stay as they were."""
    fields = body.given()
    if order.shipping_address and fields.get("shipping_address"):
        fields["shipping_address"] = order.shipping_address.but(**fields["shipping_address"])
    return store.change(world, order, **fields)


sales = resource(
    Order,
    "List the store's orders with their items, shipments and refunds, newest first. Only open ones unless status=any. "
    "name finds one by its number, and fields=id,name,email,total_price shortens the reply.",
    OrderFilters,
    present.order,
    {"status": "any"},
)
sales.get("Get an order by its id, which is not its number.")
sales.create(
    "Record an order that was placed elsewhere. It charges nobody, and takes no stock unless inventory_behaviour says.",
    NewOrder,
    place_order,
    example={
        "order": {"customer": {"id": "<customer_id>"}, "line_items": [{"variant_id": "<variant_id>", "quantity": 1}]}
    },
)
sales.update(
    "Change an order's shipping address, tags, note or contact details. Its items and prices cannot change.",
    OrderChanges,
    change_order,
    example={"order": {"tags": "gift, priority", "shipping_address": {"address1": "12 Mill Lane"}}},
    read_back="get_order",
)


@api.get("/customers/{customer_id}/orders.json", query={"status": "any"})
def list_customer_orders(
    world: World, request: Request, page: Page, customer_id: str, status: OrderStatus = "open"
) -> Reply:
    """List a customer's orders, newest first. Their whole purchase history needs status=any."""
    placed = world.all(Order, customer_id=world.require(Customer, customer_id).id)
    found = [order for order in reversed(placed) if status in ("any", order.status)]
    return paged(world, request, page, "orders", found, present.order)


@api.post("/orders/{order_id}/cancel.json", example={"reason": "customer", "restock": True}, using=UNSHIPPED)
def cancel_order(world: World, order_id: str, body: Cancellation) -> Any:
    """Cancel an order that has not shipped. It refunds nothing unless you give amount or refund, and returns the items
    to stock only with restock."""
    fields = body.given("currency", "refund")
    refund = body.refund.given("currency") if body.refund else None
    return sales.show(world, orders.cancel(world, world.require(Order, order_id), refund=refund, **fields))


@api.post("/orders/{order_id}/close.json")
def close_order(world: World, order_id: str) -> Any:
    """Archive an order that needs no more work."""
    return sales.show(world, orders.archive(world, world.require(Order, order_id), closed=True))


@api.post("/orders/{order_id}/open.json", using={"order_id": "closed_order_id"})
def reopen_order(world: World, order_id: str) -> Any:
    """Reopen an archived order."""
    return sales.show(world, orders.archive(world, world.require(Order, order_id), closed=False))


def delete_draft(world: World, draft: DraftOrder) -> None:
    if draft.status == "completed":
        raise ApiError("A completed draft order cannot be deleted.")
    world.delete(draft)


drafts = resource(
    DraftOrder,
    "List draft orders (quotes, wholesale and replacement orders). Only open ones unless status says otherwise.",
    DraftFilters,
    present.draft_order,
)
drafts.get("Get a draft order.")
drafts.create(
    "Draft an order for a customer: a quote, a wholesale order or a free replacement. It takes no stock. A variant "
    "always has its list price, so lower it with applied_discount: a percentage of 100 makes it free.",
    NewDraft,
    lambda world, body: orders.draft(world, **body.given()),
    example={
        "draft_order": {
            "customer": {"id": "<customer_id>"},
            "use_customer_default_address": True,
            "line_items": [{"variant_id": "<variant_id>", "quantity": 6}],
            "applied_discount": {"value_type": "percentage", "value": "20", "title": "Trade"},
        }
    },
)
drafts.update(
    "Change a draft order's items, discount, shipping, address or tags.",
    DraftChanges,
    lambda world, draft, body: orders.change_draft(world, draft, **body.given()),
    example={"draft_order": {"shipping_line": {"title": "Express", "price": "15.00"}}},
    read_back="get_draft_order",
)
drafts.delete("Delete a draft order.", delete_draft)


@api.post(
    "/draft_orders/{draft_order_id}/send_invoice.json",
    example={"draft_order_invoice": {"custom_message": "Here is your quote."}},
    status=201,
)
def send_draft_order_invoice(world: World, draft_order_id: str, body: InvoiceRequest) -> Json:
    """Email the customer a draft order's invoice, with a link to pay it."""
    draft, mail = world.require(DraftOrder, draft_order_id), body.draft_order_invoice
    to, subject = mail.to or draft.email, mail.subject or f"Invoice {draft.name}"
    if to is None:
        raise ApiError("can't be blank", field="to")
    orders.send_invoice(world, draft, [to, *mail.bcc], f"{subject}\n{mail.custom_message}")
    return {"draft_order_invoice": mail.model_dump() | {"to": to, "subject": subject}}


@api.put("/draft_orders/{draft_order_id}/complete.json")
def complete_draft_order(world: World, draft_order_id: str, payment_pending: bool = False) -> Any:
    """Turn a draft into an order, which takes its stock. It is marked paid unless payment_pending is true."""
    draft = world.require(DraftOrder, draft_order_id)
    return drafts.show(world, orders.complete(world, draft, payment_pending=payment_pending))
