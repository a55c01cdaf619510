from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal, TypeVar

from simulators.core import Business, Person, Record, Seeder, When, ids
from simulators.core.seeding import moment
from simulators.stripe.parts import ENDED, Card, DisputeStatus, Interval, InvoiceStatus, PayoutStatus
from simulators.stripe.records import (
    BalanceTransaction,
    Charge,
    Coupon,
    CreditNote,
    Customer,
    CustomerBalanceTransaction,
    Dispute,
    Invoice,
    InvoiceItem,
    PaymentMethod,
    Payout,
    Price,
    Product,
    PromotionCode,
    Refund,
    Subscription,
    TaxId,
    TaxRate,
)
from simulators.stripe.rules import (
    billing,
    catalog,
    credit_notes,
    customers,
    invoices,
    objects,
    payments,
    subscriptions,
)

R = TypeVar("R", bound=Record)
Line = tuple[str, int] | tuple[str, int, int] | tuple[Price, int]
"""A description and an amount; a description, a unit amount and a quantity; or a one-time price and a quantity."""

FINGERPRINT = ids.token("", 16)
LONG_AGO = 1000
PLANS = (("Starter plan", 1900), ("Team plan", 4500), ("Business plan", 8900))
SERVICES = ("Onboarding session", "Training workshop", "Data import", "Custom report", "Site visit")


class Stripe(Seeder):
    """Amounts are in cents. Further keywords are the API's own parameters, such as `metadata` and `description`."""

    def current(self, record: R) -> R:
        """The record as later builders have left it."""
        return self.world.require(type(record), record.id)

    def customer(self, who: Person | Business, *, on: When = None, card: bool = True, **fields: Any) -> Customer:
        """By default of more than two years' standing, and with a working card."""
        person = who.contact if isinstance(who, Business) else who
        details: dict[str, Any] = {"name": who.name, "email": person.email, "phone": who.phone}
        if isinstance(who, Business):
            place = {"line1": who.street, "city": who.city, "state": who.state, "postal_code": who.postcode}
            details["address"] = place | {"country": "US"}
        if on is None:
            on = self.random.randint(LONG_AGO - 200, LONG_AGO)
        with self.dated(on):
            customer = customers.add(self.world, **details | _redeeming(fields))
        if card:
            self.card(customer, on=customer.created)
        return self.current(customer)

    def card(
        self,
        customer: Customer,
        *,
        on: When = None,
        same_as: PaymentMethod | None = None,
        declines: str | None = None,
        default: bool = True,
        **details: Any,
    ) -> PaymentMethod:
        """`same_as` saves that very card again, with its fingerprint. `declines` is a code: `insufficient_funds`."""
        new = Card(
            brand=self.random.choice(["visa", "visa", "mastercard", "amex"]),
            last4=f"{self.random.randrange(10000):04}",
            exp_month=self.random.randint(1, 12),
            exp_year=self.world.today.year + self.random.randint(1, 4),
            fingerprint=FINGERPRINT(self.world.draw("stripe.fingerprint")),
        )
        with self.dated(on):
            method = objects.create(
                self.world,
                PaymentMethod,
                customer=customer.id,
                card=(same_as.card if same_as else new).but(**details),
                billing_details={"name": customer.name, "email": customer.email},
                decline_code=declines,
            )
        if default:
            self.world.update(customer, default_payment_method=method.id)
        return method

    def tax_id(self, customer: Customer, value: str, *, type: str = "eu_vat", on: When = None, **fields: Any) -> TaxId:
        fields.setdefault("verification", "verified")
        with self.dated(on):
            return objects.create(self.world, TaxId, customer=customer.id, type=type, value=value, **fields)

    def credit(self, customer: Customer, amount: int, *, on: When, **fields: Any) -> CustomerBalanceTransaction:
        """Account credit, which the customer's next invoice takes up."""
        currency = customers.currency_of(self.current(customer))
        with self.dated(on):
            return customers.adjust_balance(self.world, customer.id, -amount, currency, **fields)

    def product(self, name: str, *, on: When = LONG_AGO, **fields: Any) -> Product:
        with self.dated(on):
            return objects.create(self.world, Product, name=name, **fields)

    def price(
        self,
        product: Product | str,
        unit_amount: int,
        interval: Interval | None = "month",
        *,
        every: int = 1,
        currency: str = "usd",
        on: When = LONG_AGO,
        **fields: Any,
    ) -> Price:
        """A product's name finds or makes the product. With no `interval`, the price is one-time."""
        if isinstance(product, str):
            product = self.world.first(Product, name=product) or self.product(product, on=on)
        fields |= {"recurring": interval and {"interval": interval, "interval_count": every}, "currency": currency}
        with self.dated(on):
            return catalog.add_price(self.world, product=product.id, unit_amount=unit_amount, **fields)

    def coupon(
        self, name: str, *, lasts: int | Literal["once", "forever"] = "forever", on: When = LONG_AGO, **fields: Any
    ) -> Coupon:
        """Give `percent_off` or `amount_off`. `lasts` may be a number of months."""
        fields |= (
            {"duration": "repeating", "duration_in_months": lasts} if isinstance(lasts, int) else {"duration": lasts}
        )
        if "amount_off" in fields:
            fields.setdefault("currency", "usd")
        with self.dated(on):
            return catalog.add_coupon(self.world, name=name, **fields)

    def promotion_code(self, coupon: Coupon, code: str, *, on: When = None, **fields: Any) -> PromotionCode:
        with self.dated(on):
            return catalog.add_promotion_code(self.world, coupon=coupon.id, code=code, **fields)

    def tax_rate(self, name: str, percentage: Decimal | int, **fields: Any) -> TaxRate:
        with self.dated(LONG_AGO):
            return objects.create(self.world, TaxRate, display_name=name, percentage=percentage, **fields)

    def subscription(
        self,
        customer: Customer,
        prices: Price | Iterable[tuple[Price, int]],
        quantity: int = 1,
        *,
        on: When = None,
        until: When = None,
        **fields: Any,
    ) -> Subscription:
        """Started `on`, and renewed with all its invoices up to today. To change it on the way, stop at `until`.

        `prices` may pair several with their quantities. `days_until_due` bills by emailed invoice, `coupon` takes a
        `Coupon`, and `trial_period_days` begins with a trial. A declining card leaves it past due.
        """
        quantities = [(prices, quantity)] if isinstance(prices, Price) else prices
        items = [{"price": price.id, "quantity": count} for price, count in quantities]
        if "days_until_due" in fields:
            fields["collection_method"] = "send_invoice"
        with self.dated(on):
            started = subscriptions.start(self.world, customer.id, items, **_redeeming(fields))
        return self.renew(started, until=until)

    def renew(self, subscription: Subscription, *, until: When = None) -> Subscription:
        """Let the periods pass up to `until`, or today. Emailed invoices that fell due by then were paid."""
        end = self.world.start.now if until is None else moment(self.world, self.random, until)
        subscription = self.current(subscription)
        while subscription.status not in ENDED:
            turn = min(subscription.current_period_end, subscription.cancel_at or subscription.current_period_end)
            if turn > end:
                break
            with self.world.at(turn):
                if subscription.cancel_at_period_end or turn == subscription.cancel_at:
                    subscription = subscriptions.cancel(self.world, subscription)
                else:
                    subscription = billing.begin_period(self.world, subscription)
                    subscription = billing.collect(self.world, subscription, "subscription_cycle")
        for invoice in self.world.all(Invoice, subscription=subscription.id, status="open"):
            if invoice.due_date:
                self.world.update(invoice, emailed=True)
                if invoice.due_date <= end:
                    self.pay(invoice, on=invoice.created + (invoice.due_date - invoice.created) // 2)
        return self.current(subscription)

    def amend(
        self,
        subscription: Subscription,
        *,
        on: When,
        price: Price | None = None,
        quantity: int | None = None,
        **fields: Any,
    ) -> Subscription:
        """A past change. `price` and `quantity` are the first item's. Nothing is prorated unless you ask."""
        subscription = self.current(subscription)
        if price or quantity is not None:
            item = subscription.items[0]
            quantity = item.quantity if quantity is None else quantity
            fields["items"] = [{"id": item.id, "price": price.id if price else item.price, "quantity": quantity}]
        fields.setdefault("proration_behavior", "none")
        with self.dated(on):
            return subscriptions.change(self.world, subscription, **_redeeming(fields))

    def cancel(self, subscription: Subscription, *, on: When, **fields: Any) -> Subscription:
        with self.dated(on):
            return subscriptions.cancel(self.world, self.current(subscription), **fields)

    def invoices_of(self, subscription: Subscription) -> list[Invoice]:
        """Oldest first."""
        return self.world.all(Invoice, subscription=subscription.id)

    def charge_of(self, invoice: Invoice) -> Charge:
        return self.world.require(Charge, self.current(invoice).charge or "")

    def pending_item(self, customer: Customer, text: str, amount: int, *, on: When, **fields: Any) -> InvoiceItem:
        with self.dated(on):
            return invoices.add_item(self.world, customer.id, description=text, amount=amount, **fields)

    def invoice(
        self, customer: Customer, *lines: Line, on: When = None, status: InvoiceStatus = "open", **fields: Any
    ) -> Invoice:
        """Emailed and due in 30 days, unless `days_until_due` or `collection_method` says otherwise."""
        if fields.setdefault("collection_method", "send_invoice") == "send_invoice" and "due_date" not in fields:
            fields.setdefault("days_until_due", 30)
        with self.dated(on):
            invoice = invoices.draft(self.world, customer.id, **_redeeming(fields))
            for line in lines:
                invoices.add_item(self.world, customer.id, invoice=invoice.id, **_item(line))
            if status == "draft":
                return self.current(invoice)
            invoice = (invoices.send if invoice.due_date else invoices.finalize)(self.world, self.current(invoice))
            closing = {"paid": invoices.pay, "void": invoices.void, "uncollectible": invoices.write_off}
            return closing[status](self.world, invoice) if status not in ("open", invoice.status) else invoice

    def pay(self, invoice: Invoice, *, on: When, out_of_band: bool = False) -> Invoice:
        """By the customer's card, or outside Stripe if they have none. A declining card leaves a failed charge."""
        has_card = self.world.require(Customer, invoice.customer).default_payment_method is not None
        with self.dated(on):
            return invoices.pay(self.world, self.current(invoice), out_of_band=out_of_band or not has_card)

    def credit_note(self, invoice: Invoice, amount: int, *, on: When, **fields: Any) -> CreditNote:
        """On a paid invoice it goes to the customer's balance, unless `refund_amount` or the like is given."""
        if self.current(invoice).status == "paid" and not fields.keys() & {*credit_notes.SETTLEMENTS, "refund"}:
            fields["credit_amount"] = amount
        with self.dated(on):
            return credit_notes.issue(self.world, invoice.id, amount=amount, **fields)

    def charge(
        self,
        customer: Customer,
        amount: int,
        description: str | None = None,
        *,
        on: When = None,
        card: PaymentMethod | None = None,
        **fields: Any,
    ) -> Charge:
        """A one-off payment with its payment intent. It fails if the card declines."""
        fields = {"currency": "usd", "amount": amount, "description": description, **fields}
        with self.dated(on):
            intent = payments.intend(self.world, customer=customer.id, **fields)
            return payments.confirm(
                self.world, intent, card.id if card else payments.default_card(self.world, customer.id)
            )

    def refund(
        self, charge: Charge, amount: int | None = None, *, on: When, fails: str | None = None, **fields: Any
    ) -> Refund:
        """`fails` is why the bank sent it back, such as `expired_or_canceled_card`: the charge stays refundable."""
        with self.dated(on):
            refund = payments.refund(self.world, charge.id, amount, **fields)
            if fails is None:
                return refund
            payments.post(self.world, "refund_failure", refund, refund.amount)
        self.world.update(charge, amount_refunded=self.current(charge).amount_refunded - refund.amount)
        return self.world.update(refund, status="failed", failure_reason=fails)

    def dispute(
        self,
        charge: Charge,
        reason: str = "fraudulent",
        *,
        on: When,
        status: DisputeStatus = "needs_response",
        days_to_respond: int = 21,
        evidence: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Dispute:
        """Other reasons: `product_not_received`, `duplicate`, `subscription_canceled`, `credit_not_processed`."""
        with self.dated(on):
            fields = {"amount": charge.amount, "due_by": self.world.now + timedelta(days=days_to_respond), **fields}
            dispute = payments.open_dispute(self.world, charge, reason=reason, **fields)
            dispute = payments.answer_dispute(
                self.world, dispute, evidence or {}, submit=status in ("under_review", "won")
            )
            return (
                payments.close_dispute(self.world, dispute, won=status == "won")
                if status in ("won", "lost")
                else dispute
            )

    def fee(self, description: str, amount: int, *, on: When, currency: str = "usd") -> BalanceTransaction:
        """What Stripe bills the account apart from card fees."""
        at = moment(self.world, self.random, on)
        fields: dict[str, Any] = {"amount": -amount, "currency": currency, "description": description}
        id = self.world.new_id(BalanceTransaction)
        with self.world.at(at):
            return self.world.add(
                BalanceTransaction(id=id, created=at, available_on=at, type="stripe_fee", source=None, **fields)
            )

    def payout(
        self, *, on: When, of: Iterable[Record] | None = None, status: PayoutStatus = "paid", currency: str = "usd"
    ) -> Payout | None:
        """An automatic payout of all that was available, or only `of` some charges, refunds, disputes and fees.

        There is none if they net to nothing.
        """
        chosen = None if of is None else {record.id for record in of}
        with self.dated(on):
            entries = [
                entry
                for entry in self.world.all(BalanceTransaction, payout=None, currency=currency)
                if (entry.available_on <= self.world.now if chosen is None else chosen & {entry.id, entry.source})
            ]
            if (amount := sum(entry.net for entry in entries)) <= 0:
                return None
            payout = payments.pay_out(
                self.world, amount, currency, automatic=True, status=status, description="STRIPE PAYOUT"
            )
            for entry in [*entries, *self.world.all(BalanceTransaction, source=payout.id)]:
                self.world.update(entry, payout=payout.id)
            if status == "failed":
                payments.post(self.world, "payout_failure", payout, amount)
                return self.world.update(payout, failure_code="account_closed")
            return payout

    def background(self) -> None:
        random = self.random
        plans = [self.price(name, amount, nickname="Monthly") for name, amount in PLANS]
        for name, amount in PLANS:
            self.price(name, 10 * amount, "year", nickname="Annual")
        welcome = self.coupon("Welcome offer", percent_off=10, lasts="once")
        self.promotion_code(welcome, "WELCOME10", on=400)
        for business in self.world.organization.customers:
            customer = self.customer(business, on=random.randint(170, 700))
            if random.random() < 0.7:
                offer = welcome if random.random() < 0.25 else None
                self.subscription(
                    customer, random.choice(plans), random.randint(2, 25), on=random.randint(20, 130), coupon=offer
                )
            service, price, age = random.choice(SERVICES), 2500 * random.randint(4, 40), random.randint(12, 150)
            if random.random() < 0.5:
                self.pay(self.invoice(customer, (service, price), on=age), on=age - random.randint(1, 9))
            else:
                charge = self.charge(customer, price, service, on=age)
                if random.random() < 0.3:
                    self.refund(charge, price // 5, on=age - 3, reason="requested_by_customer")
        for age in range(145, 0, -14):
            day = self.world.today - timedelta(days=age)
            self.payout(on=day - timedelta(days=day.weekday()))

    def samples(self) -> dict[str, str]:
        coupon, rate = self.coupon("Partner", percent_off=20), self.tax_rate("Sales tax", 8)
        customer = self.customer(self.names.business("Labs"), coupon=coupon)
        price = self.price("Extra storage", 900)
        prices = [(self.price("Studio plan", 3000), 4), (self.price("Audit log", 500), 1)]
        subscription = self.subscription(customer, prices, on=10, coupon=coupon)
        invoice, charge = self.invoice(customer, ("Workshop", 60000), on=2), self.charge(customer, 90000, on=5)
        self.credit(customer, 500, on=1)
        card = payments.default_card(self.world, customer.id)
        waiting = payments.intend(self.world, amount=2000, currency="usd", customer=customer.id, payment_method=card)
        return {
            "customer_id": customer.id,
            "payment_method_id": card,
            "tax_id": self.tax_id(customer, "FR12345678901").id,
            "product_id": price.product,
            "unpriced_product_id": self.product("Gift card").id,
            "price_id": price.id,
            "coupon_id": coupon.id,
            "promotion_code_id": self.promotion_code(coupon, "PARTNER20").id,
            "tax_rate_id": rate.id,
            "subscription_id": subscription.id,
            "item_id": subscription.items[0].id,
            "invoice_id": invoice.id,
            "draft_id": self.invoice(customer, ("Travel", 12000), on=1, status="draft").id,
            "invoice_item_id": self.pending_item(customer, "Courier", 1800, on=1).id,
            "credit_note_id": self.credit_note(invoice, 5000, on=1).id,
            "charge_id": charge.id,
            "payment_intent_id": str(charge.payment_intent),
            "unconfirmed_id": waiting.id,
            "refund_id": self.refund(charge, 1000, on=4).id,
            "dispute_id": self.dispute(self.charge(customer, 4000, on=9), on=3).id,
            "balance_transaction_id": str(charge.balance_transaction),
            "payout_id": payments.pay_out(self.world, 1000, "usd").id,
        }


def _redeeming(fields: dict[str, Any]) -> dict[str, Any]:
    if "coupon" not in fields:
        return fields
    coupon = fields.pop("coupon")
    return fields | {"discounts": [{"coupon": coupon.id}] if coupon else []}


def _item(line: Line) -> dict[str, Any]:
    what, *numbers = line
    if isinstance(what, Price):
        return {"price": what.id, "quantity": numbers[0]}
    return {"description": what, **dict(zip(("unit_amount", "quantity"), numbers, strict=False))}
