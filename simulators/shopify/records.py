from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Money, Part, Record, World, ids

ID = ids.number(13)
ZERO = Decimal("0.00")

Tags = Annotated[tuple[str, ...], AfterValidator(lambda tags: tuple(sorted(set(tags))))]
ProductStatus = Literal["active", "draft", "archived"]
ValueType = Literal["percentage", "fixed_amount"]
Restock = Literal["no_restock", "cancel", "return"]
Consent = Literal["subscribed", "not_subscribed", "unsubscribed", "pending"]
ShipmentStatus = Literal["confirmed", "in_transit", "out_for_delivery", "attempted_delivery", "delivered", "failure"]


class Dated(Part):
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Address(Part):
    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None
    address1: str | None = None
    address2: str | None = None
    city: str | None = None
    province_code: str | None = None
    zip: str | None = None
    country_code: str | None = None
    phone: str | None = None


class Shop(Record, Dated, ids=ID):
    tax_rate: Decimal = ZERO
    """A fraction, added to every taxable line."""


class Location(Record, Dated, ids=ID):
    name: str
    address1: str | None = None
    city: str | None = None
    province_code: str | None = None
    zip: str | None = None
    active: bool = True


class Product(Record, Dated, ids=ID):
    title: str
    handle: str
    body_html: str | None = None
    vendor: str
    product_type: str = ""
    status: ProductStatus = "active"
    tags: Tags = ()
    options: tuple[str, ...] = ("Title",)

    def implied(self, world: World) -> dict[str, Any]:
        variants = world.all(Variant, product_id=self.id)
        return {"prices": {variant.sku or variant.title: variant.price for variant in variants}}


class Variant(Record, Dated, ids=ID):
    product_id: str
    inventory_item_id: str
    option1: str = "Default Title"
    option2: str | None = None
    option3: str | None = None
    sku: str | None = None
    barcode: str | None = None
    price: Money = ZERO
    compare_at_price: Money | None = None
    taxable: bool = True
    grams: int = 0
    inventory_policy: Literal["deny", "continue"] = "deny"

    @property
    def title(self) -> str:
        return " / ".join(filter(None, (self.option1, self.option2, self.option3)))


class Image(Record, Dated, ids=ID):
    product_id: str
    src: str
    alt: str | None = None
    variant_ids: Tags = ()


class CustomCollection(Record, Dated, ids=ID):
    title: str
    handle: str
    body_html: str | None = None
    published: bool = True


class Collect(Record, Dated, ids=ID):
    collection_id: str
    product_id: str


class InventoryItem(Record, Dated, ids=ID):
    cost: Money | None = None
    tracked: bool = False
    country_code_of_origin: str | None = None
    harmonized_system_code: str | None = None


class InventoryLevel(Record):
    inventory_item_id: str
    location_id: str
    available: int = 0
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        variant = world.first(Variant, inventory_item_id=self.inventory_item_id)
        return {"variant_id": variant and variant.id, "sku": variant and variant.sku}

    def shown_as(self) -> str:
        return self.inventory_item_id


class Customer(Record, Dated, ids=ID):
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    phone: str | None = None
    note: str | None = None
    tags: Tags = ()
    tax_exempt: bool = False
    email_marketing: Consent = "not_subscribed"
    default_address_id: str | None = None

    def implied(self, world: World) -> dict[str, Any]:
        return {"default_address": world.get(CustomerAddress, self.default_address_id)}


class CustomerAddress(Record, Address, ids=ID):
    customer_id: str


class Attribute(Part):
    name: str
    value: str


class Reduction(Part):
    """A discount on a line, a draft or an order."""

    value_type: ValueType
    value: Decimal
    title: str | None = None
    description: str | None = None


class Line(Part):
    id: str
    variant_id: str | None = None
    product_id: str | None = None
    title: str
    variant_title: str | None = None
    sku: str | None = None
    quantity: int
    price: Money
    taxable: bool = True
    properties: tuple[Attribute, ...] = ()
    applied_discount: Reduction | None = None
    discount: Money = ZERO
    """Its own discount and its share of the order's."""
    tax: Money = ZERO

    @property
    def net(self) -> Decimal:
        return self.price * self.quantity - self.discount


class ShippingLine(Part):
    title: str
    price: Money


class Portion(Part):
    """Some units of one of an order's lines."""

    line_item_id: str
    quantity: int


def by_variant(lines: Iterable[tuple[Line, int]]) -> dict[str, int]:
    """Units by variant id, or by title for a custom line."""
    counts: Counter[str] = Counter()
    for line, quantity in lines:
        counts[line.variant_id or line.title] += quantity
    return dict(+counts)


class Sale(Dated):
    """What an order and a draft of one share. Lines are graded as `quantities`, and their prices as the subtotal."""

    name: str
    customer_id: str | None = None
    email: str | None = None
    line_items: Derived[tuple[Line, ...]]
    applied_discount: Derived[Reduction | None] = None
    shipping_line: ShippingLine | None = None
    shipping_address: Address | None = None
    billing_address: Address | None = None
    tags: Tags = ()
    note: str | None = None
    note_attributes: tuple[Attribute, ...] = ()
    tax_exempt: bool = False
    subtotal_price: Money
    total_discounts: Derived[Money]
    total_tax: Derived[Money]
    total_price: Derived[Money]

    @property
    def quantities(self) -> dict[str, int]:
        return by_variant((line, line.quantity) for line in self.line_items)


class DraftOrder(Record, Sale, ids=ID):
    status: Literal["open", "invoice_sent", "completed"] = "open"
    order_id: Derived[str | None] = None
    completed_at: Derived[AwareDatetime | None] = None
    invoice_sent_at: Derived[AwareDatetime | None] = None
    invoice_to: Derived[tuple[str, ...]] = ()
    invoice_text: Derived[str] = ""

    def facts(self, world: World) -> dict[str, Any]:
        return self.__dict__ | {"quantities": self.quantities}

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.invoice_to, self.invoice_text) if self.invoice_to else None


class Order(Record, Sale, ids=ID, undo="leaves_trace"):
    status: Literal["open", "closed", "cancelled"] = "open"
    financial_status: Derived[str] = "pending"
    fulfillment_status: Derived[Literal["partial", "fulfilled"] | None] = None
    phone: str | None = None
    source_name: str = "web"
    landing_site: str | None = None
    buyer_accepts_marketing: bool = False
    cancel_reason: Harmless[str | None] = None
    cancelled_at: Derived[AwareDatetime | None] = None
    closed_at: Derived[AwareDatetime | None] = None

    @property
    def processed_at(self) -> datetime:
        return self.created_at

    def line(self, id: str) -> Line:
        return next(line for line in self.line_items if line.id == id)

    def facts(self, world: World) -> dict[str, Any]:
        return self.__dict__ | {"quantities": self.quantities}


def _quantities(world: World, order_id: str, portions: Iterable[Portion]) -> dict[str, int]:
    order = world.require(Order, order_id)
    return by_variant((order.line(portion.line_item_id), portion.quantity) for portion in portions)


class Assignment(Portion):
    id: str
    fulfillable_quantity: int


class FulfillmentOrder(Record, Dated, ids=ID):
    """The part of an order that one location is to ship."""

    order_id: str
    assigned_location_id: str
    status: Literal["open", "in_progress", "on_hold", "closed"] = "open"
    line_items: Derived[tuple[Assignment, ...]]
    hold_reason: Harmless[str | None] = None
    hold_notes: Harmless[str | None] = None


class Fulfillment(Record, Dated, ids=ID):
    order_id: str
    location_id: str
    status: Literal["success", "cancelled"] = "success"
    lines: tuple[Portion, ...]
    tracking_company: str | None = None
    tracking_number: str | None = None
    tracking_url: str | None = None
    shipment_status: Derived[ShipmentStatus | None] = None
    notify_customer: Harmless[bool] = False

    def implied(self, world: World) -> dict[str, Any]:
        return {"quantities": _quantities(world, self.order_id, self.lines)}

    def gone(self) -> bool:
        return self.status == "cancelled"


class FulfillmentEvent(Record, Dated, ids=ID):
    fulfillment_id: str
    status: ShipmentStatus
    message: str | None = None
    happened_at: AwareDatetime


class Transaction(Record, Dated, ids=ID, undo="leaves_trace"):
    order_id: str
    kind: Literal["authorization", "sale", "capture", "void", "refund"]
    status: Literal["success", "pending"] = "success"
    amount: Money
    gateway: str
    parent_id: str | None = None
    authorization: str | None = None
    """The payment provider's reference."""
    refund_id: str | None = None


class RefundLine(Portion):
    restock_type: Restock = "no_restock"
    location_id: str | None = None
    subtotal: Money
    total_tax: Money


class Refund(Record, Dated, ids=ID, undo="leaves_trace"):
    order_id: str
    amount: Money
    """The money that went back, which need not be what the lines are worth."""
    lines: tuple[RefundLine, ...] = ()
    shipping: Money = ZERO
    note: str | None = None
    notify: Harmless[bool] = False

    def implied(self, world: World) -> dict[str, Any]:
        restocked = [line for line in self.lines if line.restock_type != "no_restock"]
        return {
            "quantities": _quantities(world, self.order_id, self.lines),
            "restocked": _quantities(world, self.order_id, restocked),
            "restocked_units": sum(line.quantity for line in restocked),
        }


class PriceRule(Record, Dated, ids=ID):
    title: str
    value_type: ValueType
    value: Money
    """Negative, as at Shopify."""
    target_type: Literal["line_item", "shipping_line"] = "line_item"
    target_selection: Literal["all", "entitled"] = "all"
    allocation_method: Literal["each", "across"] = "across"
    customer_selection: Literal["all", "prerequisite"] = "all"
    entitled_product_ids: Tags = ()
    entitled_variant_ids: Tags = ()
    entitled_collection_ids: Tags = ()
    prerequisite_customer_ids: Tags = ()
    minimum_subtotal: Money | None = None
    minimum_quantity: int | None = None
    once_per_customer: bool = False
    usage_limit: int | None = None
    starts_at: AwareDatetime
    ends_at: AwareDatetime | None = None

    def implied(self, world: World) -> dict[str, Any]:
        codes = tuple(found.code for found in world.all(DiscountCode, price_rule_id=self.id))
        is_running = self.starts_at <= world.now and (self.ends_at is None or world.now < self.ends_at)
        return {"codes": codes, "redeemable": is_running and bool(codes)}


class DiscountCode(Record, Dated, ids=ID):
    price_rule_id: str
    code: str
    usage_count: Derived[int] = 0
