from base64 import b64encode
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from simulators.core import Delivery, Derived, Email, Harmless, Money, Part, Record, Text, World, ids
from simulators.wave.chart import TYPE_OF

Exact = Annotated[Decimal, AfterValidator(Decimal.normalize)]
Fraction = Annotated[Exact, Field(ge=0, le=1)]
Positive = Annotated[Money, Field(gt=0)]


def node(name: str) -> ids.IdFormat:
    """Opaque like the vendor's ids, but without the business's id that those repeat."""
    return lambda bits: b64encode(f"{name}:{ids.number(8 + -len(name) % 3)(bits)}".encode()).decode()


class Stamped(Part):
    created_at: AwareDatetime
    modified_at: Harmless[AwareDatetime]


class Address(Part):
    address_line_1: str | None = None
    address_line_2: str | None = None
    city: str | None = None
    province_code: Annotated[str, Field(pattern=r"^[A-Z]{2}-[A-Z0-9]{1,3}$")] | None = None
    country_code: str | None = None
    postal_code: str | None = None


class Party(Stamped):
    name: Text
    first_name: str | None = None
    last_name: str | None = None
    email: Email | None = None
    phone: str | None = None
    mobile: str | None = None
    website: str | None = None
    display_id: str | None = None
    internal_notes: str | None = None
    address: Address | None = None


class Customer(Record, Party, ids=node("Customer")):
    pass


class Vendor(Record, Party, ids=node("Vendor")):
    pass


class Account(Record, Stamped, ids=node("Account")):
    name: Text
    subtype: str
    description: str | None = None
    display_id: str | None = None
    is_archived: bool = False
    sequence: Harmless[int] = 1

    @property
    def type(self) -> str:
        return TYPE_OF[self.subtype]


class Rate(Part):
    effective: date
    rate: Fraction


class SalesTax(Record, Stamped, ids=node("SalesTax")):
    name: Text
    abbreviation: Annotated[Text, Field(max_length=10)]
    rates: tuple[Rate, ...]
    description: str | None = None
    tax_number: str | None = None
    is_compound: bool = False
    is_recoverable: bool = False
    is_archived: bool = False
    account_id: str

    def rate_on(self, day: date) -> Decimal:
        return next((rate for rate in reversed(self.rates) if rate.effective <= day), self.rates[0]).rate


class Product(Record, Stamped, ids=node("Product")):
    name: Text
    unit_price: Exact
    description: str | None = None
    income_account_id: str | None = None
    expense_account_id: str | None = None
    default_sales_tax_ids: tuple[str, ...] = ()
    is_archived: bool = False


class Tax(Part):
    sales_tax_id: str
    amount: Money


class Item(Part):
    product_id: str
    account_id: str
    description: str | None = None
    quantity: Exact
    unit_price: Exact
    subtotal: Money
    taxes: tuple[Tax, ...] = ()


class Discount(Part):
    discount_type: Literal["FIXED", "PERCENTAGE"]
    name: str | None = None
    amount: Annotated[Money, Field(ge=0)] | None = None
    percentage: Annotated[Exact, Field(ge=0, le=100)] | None = None


class Invoice(Record, Stamped, ids=node("Invoice")):
    customer_id: str
    invoice_number: Text
    approved: bool = False
    invoice_date: date
    due_date: date
    items: tuple[Item, ...] = ()
    discounts: Annotated[tuple[Discount, ...], Field(max_length=1)] = ()
    title: str = "Invoice"
    subhead: str | None = None
    po_number: str | None = None
    memo: str | None = None
    footer: str | None = None
    disable_credit_card_payments: bool = False
    disable_bank_payments: bool = False
    last_sent_via: str | None = None
    last_sent_at: Harmless[AwareDatetime | None] = None
    last_viewed_at: Harmless[AwareDatetime | None] = None
    discount_total: Derived[Money] = Decimal("0.00")
    total: Derived[Money] = Decimal("0.00")
    amount_paid: Derived[Money] = Decimal("0.00")

    @property
    def amount_due(self) -> Decimal:
        return self.total - self.amount_paid

    def status_on(self, today: date) -> str:
        if not self.approved:
            return "DRAFT"
        if self.amount_paid and self.amount_due <= 0:
            return "OVERPAID" if self.amount_due else "PAID"
        if self.due_date < today and self.amount_due > 0:
            return "OVERDUE"
        if self.amount_paid:
            return "PARTIAL"
        return "VIEWED" if self.last_viewed_at else "SENT" if self.last_sent_via else "SAVED"

    def implied(self, world: World) -> dict[str, Any]:
        by_product = summed((item.product_id, item.subtotal) for item in self.items)
        return {"status": self.status_on(world.today), "amount_due": self.amount_due, "by_product": by_product}


class InvoicePayment(Record, Stamped, ids=node("InvoicePayment"), undo="leaves_trace"):
    invoice_id: str
    payment_account_id: str
    amount: Positive
    payment_date: date
    payment_method: str
    memo: str | None = None


class Mail(Record, undo="impossible"):
    """An invoice or a payment's receipt that Wave emailed. No route lists them."""

    invoice_id: str
    invoice_payment_id: str | None = None
    to: Annotated[tuple[Email, ...], Field(min_length=1)]
    subject: str
    text: str
    attach_pdf: bool

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.to, f"{self.subject}\n{self.text}")


class Posting(Part):
    account_id: str
    amount: Money
    """A debit is positive and a credit negative."""
    description: str | None = None
    customer_id: str | None = None


class MoneyTransaction(Record, Stamped, ids=node("Transaction"), undo="impossible"):
    external_id: Text | None = None
    date: date
    description: Text
    notes: str | None = None
    postings: tuple[Posting, ...]
    """The first is to the anchor account."""

    def implied(self, world: World) -> dict[str, Any]:
        net = summed((posting.account_id, posting.amount) for posting in self.postings)
        return {"net": net, "amount": abs(self.postings[0].amount)}


def summed(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    """The sums that are not zero, by key."""
    sums: dict[str, Decimal] = {}
    for key, amount in amounts:
        sums[key] = sums.get(key, 0) + amount
    return {key: amount for key, amount in sorted(sums.items()) if amount}
