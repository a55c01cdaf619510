"""The kinds of parameter that Stripe's routes share."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, model_validator

from simulators.core import Body, Instant, Text, doc
from simulators.stripe.parts import Interval

MOST = 99_999_999


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Amount = Annotated[int, doc("In cents", ge=1, le=MOST)]
UnitAmount = Annotated[int, doc("In cents", ge=0, le=MOST)]
SignedAmount = Annotated[int, doc("In cents; negative for a credit", ge=-MOST, le=MOST)]
Quantity = Annotated[int, doc(ge=0, le=MOST)]
Days = Annotated[int, doc(ge=0, le=730)]
Currency = Annotated[str, doc(pattern="^[A-Za-z]{3}$"), AfterValidator(str.lower)]
Timestamp = Annotated[Instant, doc("Unix time", json_schema_extra={"type": "integer", "format": "unix-time"})]
MetadataValue = Annotated[str, doc(max_length=500), BeforeValidator(_as_text)]
Metadata = Annotated[dict[str, MetadataValue | None] | None, doc("Merged by key; an empty value removes the key")]
ProrationBehavior = Literal["create_prorations", "none", "always_invoice"]


class Params(Body):
    @model_validator(mode="before")
    @classmethod
    def _empty_unsets(cls, data: Any) -> Any:
        """A form has no null, so Stripe reads an empty value as one."""
        return {key: None if value == "" else value for key, value in data.items()} if isinstance(data, dict) else data


class Tagged(Params):
    metadata: Metadata = None


class Span(Params):
    """Unix times, as in created[gte]=1798761600."""

    gt: Timestamp | None = None
    gte: Timestamp | None = None
    lt: Timestamp | None = None
    lte: Timestamp | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_moment(cls, data: Any) -> Any:
        return {"gte": data, "lte": data} if isinstance(data, str | int) else data

    def holds(self, moment: datetime | None) -> bool:
        return moment is not None and (
            (self.gt is None or moment > self.gt)
            and (self.gte is None or moment >= self.gte)
            and (self.lt is None or moment < self.lt)
            and (self.lte is None or moment <= self.lte)
        )


class Offer(Params):
    coupon: str | None = None
    promotion_code: Annotated[str | None, doc("Its id, not its code")] = None


class WantedDiscount(Offer):
    discount: Annotated[str | None, doc("The id of a discount to keep")] = None


class Redeeming(Offer, Tagged):
    def given(self, *omit: str) -> dict[str, Any]:
        """`coupon` and `promotion_code` are short for `discounts` with that one entry."""
        fields = super().given(*omit)
        if offer := {name: fields.pop(name) for name in Offer.model_fields if name in fields}:
            fields["discounts"] = [offer] if any(offer.values()) else []
        return fields


class AddressFields(Params):
    line1: str | None = None
    line2: str | None = None
    city: str | None = None
    state: str | None = None
    postal_code: str | None = None
    country: str | None = None


class ShippingFields(Params):
    name: Text
    address: AddressFields
    phone: str | None = None


class RecurringFields(Params):
    interval: Interval
    interval_count: Annotated[int, doc(ge=1, le=36)] = 1


class PriceData(Params):
    product: Text
    currency: Currency
    unit_amount: UnitAmount
    recurring: RecurringFields | None = None


class Priced(Params):
    price: str | None = None
    price_data: Annotated[PriceData | None, doc("A price for this use alone")] = None
    quantity: Quantity | None = None
