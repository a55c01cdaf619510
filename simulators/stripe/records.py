from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Record, World, ids
from simulators.stripe.parts import (
    Address,
    Card,
    CollectionMethod,
    CreditLine,
    CreditReason,
    CustomField,
    Discounted,
    DisputeStatus,
    InvoiceStatus,
    Object,
    Pause,
    Payment,
    PayoutStatus,
    Period,
    Recurring,
    RefundReason,
    Shipping,
    SubscriptionItem,
    SubscriptionStatus,
    TaxExemption,
)


def _day(moment: datetime | None) -> date | None:
    """In UTC, where midnight in UTC and the company's morning fall on the same day."""
    return moment.astimezone(UTC).date() if moment else None


class Customer(Record, Discounted, ids=ids.token("cus_", 14)):
    name: str | None = None
    email: str | None = None
    phone: str | None = None
    description: str | None = None
    address: Address | None = None
    shipping: Shipping | None = None
    tax_exempt: TaxExemption = "none"
    default_payment_method: str | None = None
    balance: Derived[int] = 0
    """Negative is credit. It moves only by a `CustomerBalanceTransaction`."""
    currency: Derived[str | None] = None
    invoice_prefix: str
    next_invoice_sequence: Derived[int] = 1
    deleted: bool = False

    def facts(self, world: World) -> dict[str, Any]:
        return {**self.__dict__, "discounts": self.coupons}

    def gone(self) -> bool:
        return self.deleted


class CustomerBalanceTransaction(Record, Object, ids=ids.token("cbtxn_", 24), undo="impossible"):
    customer: str
    amount: int
    currency: str
    type: Literal["adjustment", "applied_to_invoice", "unapplied_from_invoice", "credit_note"] = "adjustment"
    description: str | None = None
    invoice: str | None = None
    credit_note: str | None = None
    ending_balance: Derived[int]


class TaxId(Record, Object, ids=ids.token("txi_", 24)):
    customer: str
    type: str
    value: str
    verification: Literal["pending", "verified", "unverified"] = "pending"


class PaymentMethod(Record, Object, ids=ids.token("pm_", 24)):
    customer: str | None
    card: Card
    billing_details: Map[str | None] = EMPTY
    decline_code: str | None = None
    """Why the bank declines every charge. No route shows it until one is tried."""


class Product(Record, Object, ids=ids.token("prod_", 14)):
    name: str
    description: str | None = None
    active: bool = True
    default_price: str | None = None
    unit_label: str | None = None


class Price(Record, Object, ids=ids.token("price_", 24), role="harmless"):
    """A new price bills nobody, and making one is a way to change a subscription's amount."""

    product: str
    unit_amount: int
    currency: str
    recurring: Recurring | None = None
    nickname: str | None = None
    lookup_key: str | None = None
    active: bool = True

    def implied(self, world: World) -> dict[str, Any]:
        return {"interval": self.recurring and self.recurring.interval}


class Coupon(Record, Object, ids=ids.token("", 8)):
    name: str | None = None
    percent_off: Decimal | None = None
    amount_off: int | None = None
    currency: str | None = None
    duration: Literal["once", "repeating", "forever"] = "once"
    duration_in_months: int | None = None
    max_redemptions: int | None = None
    redeem_by: AwareDatetime | None = None
    times_redeemed: Derived[int] = 0
    deleted: bool = False

    def gone(self) -> bool:
        return self.deleted


class PromotionCode(Record, Object, ids=ids.token("promo_", 24)):
    code: str
    coupon: str
    active: bool = True
    customer: str | None = None
    expires_at: AwareDatetime | None = None
    max_redemptions: int | None = None
    times_redeemed: Derived[int] = 0


class TaxRate(Record, Object, ids=ids.token("txr_", 24)):
    display_name: str
    percentage: Decimal
    inclusive: bool = False
    country: str | None = None
    jurisdiction: str | None = None
    description: str | None = None
    active: bool = True


class Subscription(Record, Discounted, ids=ids.token("sub_", 24)):
    customer: str
    status: SubscriptionStatus
    items: tuple[SubscriptionItem, ...]
    """Graded without their ids, so that an item replaced equals an item changed."""
    currency: Derived[str]
    description: str | None = None
    collection_method: CollectionMethod = "charge_automatically"
    days_until_due: int | None = None
    default_payment_method: str | None = None
    default_tax_rates: tuple[str, ...] = ()
    start_date: AwareDatetime
    billing_cycle_anchor: AwareDatetime
    current_period_start: Derived[AwareDatetime]
    current_period_end: Derived[AwareDatetime]
    trial_start: Derived[AwareDatetime | None] = None
    trial_end: AwareDatetime | None = None
    pause_collection: Pause | None = None
    cancel_at_period_end: bool = False
    cancel_at: AwareDatetime | None = None
    canceled_at: Derived[AwareDatetime | None] = None
    ended_at: Derived[AwareDatetime | None] = None
    cancellation_details: Harmless[Map[str | None]] = EMPTY
    latest_invoice: Derived[str | None] = None

    def facts(self, world: World) -> dict[str, Any]:
        items = sorted(self.items, key=lambda item: item.price)
        held = tuple({"price": item.price, "quantity": item.quantity, "metadata": item.metadata} for item in items)
        return {**self.__dict__, "discounts": self.coupons, "items": held}

    def implied(self, world: World) -> dict[str, Any]:
        """`price`, `product` and `unit_amount` are None where the items differ in them.

        `amount` is a period's, before discounts and tax. `prorations` is their net, whether pending or invoiced.
        """
        prices = [world.require(Price, item.price) for item in self.items]
        by_unit_amount: Counter[str] = Counter()
        for item, price in zip(self.items, prices, strict=True):
            by_unit_amount[str(price.unit_amount)] += item.quantity
        invoiced = [line for invoice in world.all(Invoice, customer=self.customer) for line in invoice.lines]
        lines = [*world.all(InvoiceItem, customer=self.customer), *invoiced]

        def shared(name: str) -> Any:
            first, *others = (getattr(price, name) for price in prices)
            return first if all(other == first for other in others) else None

        return {
            "price": shared("id"),
            "product": shared("product"),
            "unit_amount": shared("unit_amount"),
            "interval": shared("recurring").interval,
            "interval_count": shared("recurring").interval_count,
            "quantity": by_unit_amount.total(),
            "quantity_by_price": {item.price: item.quantity for item in self.items},
            "quantity_by_unit_amount": dict(by_unit_amount),
            "amount": sum(int(unit_amount) * quantity for unit_amount, quantity in by_unit_amount.items()),
            "prorations": sum(line.amount for line in lines if line.proration and line.subscription == self.id),
            "trial_ends_on": _day(self.trial_end),
            "renews_on": _day(self.current_period_end),
            "cancels_on": _day(self.current_period_end if self.cancel_at_period_end else self.cancel_at),
        }


class InvoiceItem(Record, Object, ids=ids.token("ii_", 24)):
    """A record while it is pending, then one of an invoice's lines: any way to build an invoice leaves one record."""

    customer: str
    amount: int
    currency: str
    description: str | None = None
    quantity: int = 1
    price: str | None = None
    period: Period
    discountable: bool = True
    proration: bool = False
    subscription: str | None = None
    type: Literal["invoiceitem", "subscription"] = "invoiceitem"

    @property
    def line_id(self) -> str:
        return "il_" + self.id.removeprefix("ii_")


class Invoice(Record, Discounted, ids=ids.token("in_", 24)):
    customer: str
    currency: str
    status: InvoiceStatus = "draft"
    number: Derived[str | None] = None
    subscription: str | None = None
    billing_reason: str = "manual"
    collection_method: CollectionMethod = "charge_automatically"
    due_date: AwareDatetime | None = None
    auto_advance: bool = False
    description: str | None = None
    footer: str | None = None
    custom_fields: tuple[CustomField, ...] = ()
    default_payment_method: str | None = None
    default_tax_rates: tuple[str, ...] = ()
    lines: tuple[InvoiceItem, ...] = ()
    customer_name: Derived[str | None] = None
    customer_email: Derived[str | None] = None
    subtotal: Derived[int] = 0
    discount_amounts: Derived[tuple[int, ...]] = ()
    tax: Derived[int] = 0
    total: Derived[int] = 0
    starting_balance: Derived[int] = 0
    amount_due: Derived[int] = 0
    amount_paid: Derived[int] = 0
    pre_payment_credit_notes_amount: Derived[int] = 0
    post_payment_credit_notes_amount: Derived[int] = 0
    paid_out_of_band: bool = False
    attempt_count: Derived[int] = 0
    charge: Derived[str | None] = None
    payment_intent: Derived[str | None] = None
    status_transitions: Derived[Map[AwareDatetime]] = EMPTY
    emailed: Derived[bool] = False
    reminders: int = 0
    """How often it was emailed again. The first mail is part of issuing it."""

    @property
    def amount_remaining(self) -> int:
        return 0 if self.status == "paid" else self.amount_due

    @property
    def text(self) -> str:
        fields = (f"{field.name}: {field.value}" for field in self.custom_fields)
        pieces = (self.description, *fields, *(line.description for line in self.lines), self.footer)
        return "\n".join(filter(None, pieces))

    def facts(self, world: World) -> dict[str, Any]:
        graded = ("description", "amount", "quantity", "price")
        lines = tuple({name: getattr(line, name) for name in graded} for line in self.lines)
        return {**self.__dict__, "discounts": self.coupons, "lines": lines}

    def implied(self, world: World) -> dict[str, Any]:
        return {
            "finalized": self.status != "draft",
            "amount_remaining": self.amount_remaining,
            "line_amounts": tuple(sorted(line.amount for line in self.lines)),
            "quantity": sum(line.quantity for line in self.lines),
            "due_on": _day(self.due_date),
            "text": self.text,
        }

    def gone(self) -> bool:
        return self.status == "void"

    def delivery(self, world: World) -> Delivery | None:
        return Delivery((self.customer_email,), self.text) if self.emailed and self.customer_email else None


class CreditNote(Record, Object, ids=ids.token("cn_", 24)):
    invoice: str
    customer: str
    number: Derived[str]
    amount: int
    currency: str
    type: Literal["pre_payment", "post_payment"]
    status: Literal["issued", "void"] = "issued"
    reason: CreditReason | None = None
    memo: str | None = None
    lines: tuple[CreditLine, ...]
    refund_amount: int = 0
    credit_amount: int = 0
    out_of_band_amount: int = 0
    refund: Derived[str | None] = None
    customer_balance_transaction: Derived[str | None] = None
    voided_at: Derived[AwareDatetime | None] = None

    def gone(self) -> bool:
        return self.status == "void"


class PaymentIntent(Record, Payment, ids=ids.token("pi_", 24), role="harmless"):
    """It moves no money: its charge does."""

    status: Literal["requires_payment_method", "requires_confirmation", "succeeded", "canceled"]
    latest_charge: Derived[str | None] = None
    cancellation_reason: Harmless[str | None] = None


class Charge(Record, Payment, ids=ids.token("ch_", 24), undo="leaves_trace"):
    status: Literal["succeeded", "failed"]
    decline_code: str | None = None
    payment_intent: str | None = None
    amount_refunded: Derived[int] = 0
    dispute: Derived[str | None] = None
    balance_transaction: Derived[str | None] = None


class Refund(Record, Object, ids=ids.token("re_", 24), undo="leaves_trace"):
    charge: str
    payment_intent: str | None = None
    amount: int
    currency: str
    reason: RefundReason | None = None
    status: Literal["succeeded", "failed"] = "succeeded"
    failure_reason: str | None = None
    balance_transaction: Derived[str | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        charge = world.require(Charge, self.charge)
        return {"customer": charge.customer, "invoice": charge.invoice}


class Dispute(Record, Object, ids=ids.token("dp_", 24)):
    charge: str
    payment_intent: str | None = None
    amount: int
    currency: str
    reason: str
    status: DisputeStatus = "needs_response"
    evidence: Map[str] = EMPTY
    due_by: AwareDatetime
    submission_count: Derived[int] = 0

    def implied(self, world: World) -> dict[str, Any]:
        customer = world.require(Charge, self.charge).customer
        return {"customer": customer, "evidence_text": "\n".join(self.evidence.values())}


class Payout(Record, Object, ids=ids.token("po_", 24), undo="leaves_trace"):
    amount: int
    currency: str
    status: PayoutStatus = "pending"
    automatic: bool = False
    arrival_date: AwareDatetime
    description: str | None = None
    statement_descriptor: str | None = None
    failure_code: str | None = None
    balance_transaction: Derived[str | None] = None

    def gone(self) -> bool:
        return self.status == "canceled"


class BalanceTransaction(Record, ids=ids.token("txn_", 24), role="derived"):
    created: AwareDatetime
    available_on: AwareDatetime
    type: str
    source: str | None
    amount: int
    fee: int = 0
    currency: str
    description: str | None = None
    payout: str | None = None
    """The automatic payout that took it to the bank."""

    @property
    def net(self) -> int:
        return self.amount - self.fee
