from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import Business, Person, Record, Seeder, When
from simulators.core.seeding import moment
from simulators.shopify.records import (
    Address,
    CustomCollection,
    Customer,
    DiscountCode,
    DraftOrder,
    Fulfillment,
    FulfillmentEvent,
    FulfillmentOrder,
    Image,
    InventoryItem,
    InventoryLevel,
    Location,
    Order,
    PriceRule,
    Product,
    Refund,
    ShipmentStatus,
    Shop,
    Transaction,
    Variant,
)
from simulators.shopify.rules import catalog, customers, inventory, orders, payments, pricing, shipping, store

R = TypeVar("R", bound=Record)
Amount = Decimal | int | str
Item = Variant | tuple[Variant, int] | tuple[Variant, int, Amount]
"""One unit of a variant; or with a quantity; or with the unit price that was paid as well."""

LONG_AGO = 900
CARRIERS = ("UPS", "USPS", "FedEx")
# Title, type, price, and the values of its option. Goods that any company might sell under its own name.
MERCHANDISE = (
    ("Logo T-shirt", "Apparel", 24, ("S", "M", "L")),
    ("Logo hoodie", "Apparel", 54, ("S", "M", "L")),
    ("Canvas tote", "Accessories", 18, ()),
    ("Enamel mug", "Accessories", 14, ()),
    ("Steel water bottle", "Accessories", 28, ("Small", "Large")),
    ("Dotted notebook", "Stationery", 12, ()),
    ("Sticker pack", "Stationery", 6, ()),
)


class Shopify(Seeder):
    """Orders take no stock, so what `stock` sets is what a task starts with."""

    def current(self, record: R) -> R:
        """The record as later builders have left it."""
        return self.world.require(type(record), record.id)

    @property
    def warehouse(self) -> Location:
        """The first location, which ships whatever it has."""
        return self.world.all(Location)[0]

    def sales_tax(self, percent: Amount) -> Shop:
        """For the orders and drafts from now on. There is none to begin with."""
        return self.world.update(self.world.all(Shop)[0], tax_rate=Decimal(percent) / 100)

    def location(self, name: str, *, on: When = LONG_AGO, **fields: Any) -> Location:
        place = self.address(self.names.business(""))
        fields = {key: getattr(place, key) for key in ("address1", "city", "province_code", "zip")} | fields
        with self.dated(on):
            return store.create(self.world, Location, name=name, **fields)

    def product(
        self,
        title: str,
        price: Amount,
        values: Iterable[str] = (),
        *,
        option: str = "Size",
        sku: str | None = None,
        stock: int = 50,
        cost: Amount | None = None,
        on: When = None,
        **fields: Any,
    ) -> list[Variant]:
        """Its variants: one for each of `values`, or just one. For two options, write "Size / Color" and "M / Red"."""
        stem = sku or f"{''.join(word[0] for word in title.split()).upper()}{self.random.randint(100, 999)}"
        wanted = [
            {f"option{number}": part for number, part in enumerate(value.split(" / "), 1)}
            | {"sku": "-".join([stem, *value.upper().replace("/", " ").split()])}
            for value in values
        ]
        fields |= {"options": option.split(" / ")} if wanted else {}
        tracked = [{"price": price, "inventory_management": "shopify", **entry} for entry in wanted or [{"sku": stem}]]
        with self.dated(self.random.randint(200, 800) if on is None else on):
            product = catalog.add_product(self.world, title, variants=tracked, **fields)
            variants = self.world.all(Variant, product_id=product.id)
            for variant in variants:
                self.world.update(self.item_of(variant), cost=cost)
                inventory.set_available(self.world, variant.inventory_item_id, self.warehouse.id, stock)
        return variants

    def product_of(self, variant: Variant) -> Product:
        return self.world.require(Product, variant.product_id)

    def item_of(self, variant: Variant) -> InventoryItem:
        """Which holds the unit cost."""
        return self.world.require(InventoryItem, variant.inventory_item_id)

    def change(self, record: R, *, on: When, **fields: Any) -> R:
        """Any fields of a record that has no rules about them, such as a variant's price or an order's tags."""
        with self.dated(on):
            return store.change(self.world, record, **fields)

    def stock(self, variant: Variant, available: int, at: Location | None = None, *, on: When = 1) -> InventoryLevel:
        with self.dated(on):
            return inventory.set_available(self.world, variant.inventory_item_id, (at or self.warehouse).id, available)

    def image(self, product: Product, filename: str, alt: str | None = None, *, on: When = None) -> Image:
        src = f"https://cdn.{self.world.organization.domain}/products/{filename}"
        with self.dated(on):
            return store.create(self.world, Image, product_id=product.id, src=src, alt=alt)

    def collection(self, title: str, *products: Product, on: When = None) -> CustomCollection:
        with self.dated(on):
            handle = catalog.handle_for(self.world, CustomCollection, title)
            collection = store.create(self.world, CustomCollection, title=title, handle=handle)
            for product in products:
                catalog.collect(self.world, collection.id, product.id)
        return collection

    def address(self, who: Person | Business, **fields: Any) -> Address:
        """A business's own, or a new home for a person."""
        place, person = (who, who.contact) if isinstance(who, Business) else (self.names.business(""), who)
        return Address(
            first_name=person.first,
            last_name=person.last,
            company=who.name if isinstance(who, Business) else None,
            address1=place.street,
            city=place.city,
            province_code=place.state,
            zip=place.postcode,
            country_code="US",
        ).but(**fields)

    def customer(
        self, who: Person | Business, *, address: Address | None = None, on: When = None, **fields: Any
    ) -> Customer:
        person = who.contact if isinstance(who, Business) else who
        details = {"first_name": person.first, "last_name": person.last, "email": person.email, "phone": person.phone}
        with self.dated(self.random.randint(200, 800) if on is None else on):
            return customers.add(self.world, addresses=[(address or self.address(who)).__dict__], **details | fields)

    def discount(
        self,
        code: str,
        *,
        percent: Amount | None = None,
        amount: Amount | None = None,
        starts: When = 200,
        ends: When = None,
        used: int = 0,
        **fields: Any,
    ) -> DiscountCode:
        """A price rule with one code. Negative days lie ahead. `fields` are others of `PriceRule`."""
        if any(name.startswith("entitled_") for name in fields):
            fields["target_selection"] = "entitled"
        if "prerequisite_customer_ids" in fields:
            fields["customer_selection"] = "prerequisite"
        fields = {"title": code, "value_type": "percentage" if percent else "fixed_amount", **fields}
        fields["starts_at"] = moment(self.world, self.random, starts)
        fields["ends_at"] = None if ends is None else moment(self.world, self.random, ends)
        with self.dated(min(fields["starts_at"], moment(self.world, self.random, 2))):
            rule = store.create(self.world, PriceRule, value=-Decimal(percent or amount or 0), **fields)
        return self.code(catalog.checked_rule(rule), code, used=used, on=rule.created_at)

    def code(self, rule: PriceRule, code: str, *, used: int = 0, on: When = None) -> DiscountCode:
        with self.dated(on):
            return store.create(self.world, DiscountCode, price_rule_id=rule.id, code=code, usage_count=used)

    def rule_of(self, code: DiscountCode) -> PriceRule:
        return self.world.require(PriceRule, code.price_rule_id)

    def order(
        self,
        customer: Customer,
        *items: Item,
        on: When = None,
        code: DiscountCode | None = None,
        postage: Amount = 0,
        at: Location | None = None,
        **fields: Any,
    ) -> Order:
        """Paid and unshipped, to the customer's default address. A `code` comes off the whole order.

        `fields` are others of `Order`; `financial_status` may be `pending` or `authorized`; `gateway` and
        `authorization` describe the payment.
        """
        address = customers.default_address(self.world, customer.id)
        usual: dict[str, Any] = {"shipping_address": address, "billing_address": address, "gateway": "shopify_payments"}
        usual["shipping_line"] = {"title": "Standard", "price": postage}
        if code:
            rule = self.rule_of(code)
            usual["applied_discount"] = {"title": code.code, "value_type": rule.value_type, "value": -rule.value}
            self.world.update(code, usage_count=self.current(code).usage_count + 1)
        with self.dated(on):
            lines = pricing.lines(self.world, map(_line, items), own_prices=True)
            fields |= {"customer_id": customer.id, "location_id": at.id if at else None, "takes_stock": False}
            return orders.place(self.world, lines, **usual | fields)

    def work_of(self, order: Order) -> FulfillmentOrder:
        """Its first fulfillment order, which is its only one if one location has everything."""
        return self.world.all(FulfillmentOrder, order_id=order.id)[0]

    def ship(self, order: Order, *items: Item, on: When, delivered: When = None, **fields: Any) -> Fulfillment:
        """All of `work_of`, or only `items`."""
        work = self.work_of(order)
        assignments = {item.line_item_id: item.id for item in work.line_items}
        chosen = [{"id": assignments[id], "quantity": quantity} for id, quantity in _portions(order, items).items()]
        tracking = {
            "tracking_company": self.random.choice(CARRIERS),
            "tracking_number": str(self.random.getrandbits(60)),
        }
        with self.dated(on):
            wanted = {"fulfillment_order_id": work.id, "fulfillment_order_line_items": chosen}
            fulfillment = shipping.fulfil(self.world, [wanted], **tracking | fields)
        if delivered is not None:
            self.scan(fulfillment, "delivered", on=delivered)
        return self.current(fulfillment)

    def scan(
        self, fulfillment: Fulfillment, status: ShipmentStatus, message: str | None = None, *, on: When
    ) -> FulfillmentEvent:
        with self.dated(on):
            return shipping.track(self.world, fulfillment, status, message=message)

    def hold(self, order: Order, reason: str = "other", notes: str | None = None, *, on: When) -> FulfillmentOrder:
        with self.dated(on):
            return shipping.hold(self.world, self.work_of(order), reason, notes)

    def refund(
        self,
        order: Order,
        *items: Item,
        on: When,
        amount: Amount | None = None,
        restock: Location | None = None,
        **fields: Any,
    ) -> Refund:
        """Of what the `items` are worth, unless `amount` differs. Restocking adds to the stock as it now stands."""
        sent = shipping.shipped(self.world, order.id)
        lines = [
            {"line_item_id": id, "quantity": quantity}
            | ({"restock_type": "return" if sent[id] else "cancel", "location_id": restock.id} if restock else {})
            for id, quantity in _portions(order, items).items()
        ]
        worth = sum(line.subtotal + line.total_tax for line in payments.refund_lines(self.world, order, lines))
        transactions = payments.spread(self.world, order, Decimal(worth if amount is None else amount))
        with self.dated(on):
            return payments.refund(self.world, order, refund_line_items=lines, transactions=transactions, **fields)

    def cancel(self, order: Order, reason: str = "customer", *, on: When, refunded: bool = True) -> Order:
        order = self.current(order)
        left = sum((payments.remainder(self.world, paid) for paid in payments.refundable(self.world, order)), Decimal())
        with self.dated(on):
            return orders.cancel(self.world, order, reason=reason, amount=left if refunded else None)

    def close(self, order: Order, *, on: When) -> Order:
        """Archived orders are left out of a list unless it asks for them."""
        with self.dated(on):
            return orders.archive(self.world, self.current(order), closed=True)

    def draft(
        self, customer: Customer, *items: Item, on: When = None, percent_off: Amount = 0, **fields: Any
    ) -> DraftOrder:
        """At list prices, to the customer's default address."""
        if percent_off:
            fields["applied_discount"] = {"value_type": "percentage", "value": percent_off}
        with self.dated(on):
            lines = map(_line, items)
            return orders.draft(self.world, lines, customer_id=customer.id, use_customer_default_address=True, **fields)

    def complete(self, draft: DraftOrder, *, on: When, payment_pending: bool = False) -> Order:
        """Unlike `order`, this takes stock."""
        with self.dated(on):
            done = orders.complete(self.world, self.current(draft), payment_pending=payment_pending)
        return self.world.require(Order, done.order_id or "")

    def setup(self) -> None:
        store.create(self.world, Shop)
        self.location("Main warehouse", on=self.world.now)

    def background(self) -> None:
        random, variants = self.random, []
        for title, type, price, sizes in MERCHANDISE:
            made = self.product(title, price, sizes, stock=random.randint(40, 200), cost=price // 3, product_type=type)
            self.image(self.product_of(made[0]), f"{self.product_of(made[0]).handle}.jpg", title, on=190)
            variants += made
        self.collection("Merchandise", *self.world.all(Product), on=190)
        code = self.discount("THANKS10", percent=10)
        buyers = [self.customer(business) for business in self.world.organization.customers]
        for _ in self.many(24):
            items = [
                (variant, random.choice([1, 1, 2, 5])) for variant in random.sample(variants, random.randint(1, 2))
            ]
            age, offer = random.randint(12, 180), code if random.random() < 0.2 else None
            order = self.order(
                random.choice(buyers), *items, on=age, code=offer, postage=random.choice(["0.00", "6.50"])
            )
            self.ship(order, on=age - 1, delivered=age - random.randint(3, 6))
            if random.random() < 0.1:
                self.refund(order, items[0][0], on=age - 9, restock=self.warehouse, note="Returned unused")
            self.close(order, on=age - 10)

    def samples(self) -> dict[str, str]:
        variant, other = self.product("Field cap", 24, ["Navy", "Olive"], option="Color")
        outlet, product = self.location("Outlet"), self.product_of(variant)
        self.stock(variant, 5, outlet)
        customer = self.customer(self.names.person())
        second_home = customers.add_address(self.world, customer, **self.address(self.names.person()).__dict__)
        order = self.order(customer, (variant, 4), on=6, postage=5)
        unpaid = self.order(customer, variant, on=2, financial_status="authorized")
        fulfillment = self.ship(order, (variant, 2), on=5)
        self.scan(fulfillment, "in_transit", on=4)
        code, collection = self.discount("FRIENDS20", percent=20), self.collection("New in", self.world.all(Product)[0])
        return {
            "product_id": product.id,
            "variant_id": variant.id,
            "image_id": self.image(product, "field-cap.jpg").id,
            "custom_collection_id": collection.id,
            "collect_id": catalog.collect(self.world, self.collection("Hats").id, product.id).id,
            "inventory_item_id": variant.inventory_item_id,
            "location_id": outlet.id,
            "empty_location_id": self.location("Pop-up shop").id,
            "customer_id": customer.id,
            "visitor_id": self.customer(self.names.person()).id,
            "address_id": second_home.id,
            "order_id": order.id,
            "unpaid_order_id": unpaid.id,
            "closed_order_id": self.world.all(Order, status="closed")[0].id,
            "line_item_id": order.line_items[0].id,
            "transaction_id": self.world.all(Transaction, order_id=order.id)[0].id,
            "refund_id": self.refund(order, on=3, amount=2).id,
            "fulfillment_order_id": self.work_of(order).id,
            "held_id": self.hold(self.order(customer, other, on=2), on=1).id,
            "fulfillment_id": fulfillment.id,
            "draft_order_id": self.draft(customer, (other, 10), on=3).id,
            "price_rule_id": code.price_rule_id,
            "discount_code_id": code.id,
            "code": code.code,
        }


def _line(item: Item) -> dict[str, Any]:
    entry = (item, 1) if isinstance(item, Variant) else item
    return {"variant_id": entry[0].id, **dict(zip(("quantity", "price"), entry[1:], strict=False))}


def _portions(order: Order, items: Iterable[Item]) -> Mapping[str, int]:
    lines = {line.variant_id: line.id for line in order.line_items}
    return {lines[line["variant_id"]]: line["quantity"] for line in map(_line, items)}
