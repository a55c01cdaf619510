"""The values that records are made of."""

from typing import Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Map, Part

Interval = Literal["day", "week", "month", "year"]
CollectionMethod = Literal["charge_automatically", "send_invoice"]
InvoiceStatus = Literal["draft", "open", "paid", "uncollectible", "void"]
SubscriptionStatus = Literal["trialing", "active", "incomplete", "incomplete_expired", "past_due", "unpaid", "canceled"]
DisputeStatus = Literal["needs_response", "under_review", "won", "lost"]
PayoutStatus = Literal["pending", "in_transit", "paid", "failed", "canceled"]
RefundReason = Literal["duplicate", "fraudulent", "requested_by_customer"]
CreditReason = Literal["duplicate", "fraudulent", "order_change", "product_unsatisfactory"]
TaxExemption = Literal["none", "exempt", "reverse"]
ENDED = ("canceled", "incomplete_expired")


class Object(Part):
    created: AwareDatetime
    metadata: Map[str] = EMPTY


class Address(Part):
    line1: str | None = None
    line2: str | None = None
    city: str | None = None
    state: str | None = None
    postal_code: str | None = None
    country: str | None = None


class Shipping(Part):
    name: str
    address: Address
    phone: str | None = None


class Discount(Part):
    id: str
    coupon: str
    promotion_code: str | None = None
    start: AwareDatetime
    end: AwareDatetime | None = None


class Discounted(Object):
    discounts: tuple[Discount, ...] = ()
    """Graded as the ids of their coupons."""

    @property
    def coupons(self) -> tuple[str, ...]:
        return tuple(sorted(discount.coupon for discount in self.discounts))


class Card(Part):
    brand: str
    last4: str
    exp_month: int
    exp_year: int
    fingerprint: str
    country: str = "US"


class Recurring(Part):
    interval: Interval
    interval_count: int = 1


class SubscriptionItem(Object):
    id: str
    price: str
    quantity: int = 1


class Pause(Part):
    behavior: Literal["keep_as_draft", "mark_uncollectible", "void"]
    resumes_at: AwareDatetime | None = None


class Period(Part):
    start: AwareDatetime
    end: AwareDatetime


class CustomField(Part):
    name: str
    value: str


class CreditLine(Part):
    type: Literal["invoice_line_item", "custom_line_item"] = "custom_line_item"
    amount: int
    description: str | None = None
    quantity: int | None = None
    invoice_line_item: str | None = None


class Payment(Object):
    amount: int
    currency: str
    customer: str | None = None
    description: str | None = None
    invoice: str | None = None
    payment_method: str | None = None
    receipt_email: str | None = None
    shipping: Shipping | None = None
