"""The values that Xero's records are made of."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from simulators.core import Money, Part
from simulators.families.ledgers import summed

BASE_CURRENCY = "USD"
ZERO = Decimal(0)

AccountType = Literal[
    "BANK",
    "CURRENT",
    "INVENTORY",
    "PREPAYMENT",
    "FIXED",
    "NONCURRENT",
    "CURRLIAB",
    "LIABILITY",
    "TERMLIAB",
    "EQUITY",
    "REVENUE",
    "SALES",
    "OTHERINCOME",
    "DIRECTCOSTS",
    "EXPENSE",
    "OVERHEADS",
    "DEPRECIATN",
]
CLASSES = {
    "ASSET": ("BANK", "CURRENT", "INVENTORY", "PREPAYMENT", "FIXED", "NONCURRENT"),
    "LIABILITY": ("CURRLIAB", "LIABILITY", "TERMLIAB"),
    "EQUITY": ("EQUITY",),
    "REVENUE": ("REVENUE", "SALES", "OTHERINCOME"),
    "EXPENSE": ("DIRECTCOSTS", "EXPENSE", "OVERHEADS", "DEPRECIATN"),
}
SystemAccount = Literal["DEBTORS", "CREDITORS", "GST", "RETAINEDEARNINGS", "REALISEDCURRENCYGAIN"]
Standing = Literal["ACTIVE", "ARCHIVED"]
Liveness = Literal["AUTHORISED", "DELETED"]
InvoiceStatus = Literal["DRAFT", "SUBMITTED", "AUTHORISED", "PAID", "VOIDED", "DELETED"]
OrderStatus = Literal["DRAFT", "SUBMITTED", "AUTHORISED", "BILLED", "DELETED"]
JournalStatus = Literal["DRAFT", "POSTED", "VOIDED", "DELETED"]
LineAmountTypes = Literal["Exclusive", "Inclusive", "NoTax"]
TermType = Literal["DAYSAFTERBILLDATE", "DAYSAFTERBILLMONTH", "OFCURRENTMONTH", "OFFOLLOWINGMONTH"]
Figure = Annotated[Decimal, Field(gt=-(10**11), lt=10**11)]
Rate = Annotated[Decimal, Field(ge=Decimal("0.000001"), le=10**6)]
"""Units of a currency to one of the base currency."""


class Address(Part):
    address_type: Literal["POBOX", "STREET"] = "POBOX"
    address_line1: str | None = None
    address_line2: str | None = None
    city: str | None = None
    region: str | None = None
    postal_code: str | None = None
    country: str | None = None
    attention_to: str | None = None


class Phone(Part):
    phone_type: Literal["DEFAULT", "DDI", "MOBILE", "FAX"] = "DEFAULT"
    phone_number: str | None = None
    phone_area_code: str | None = None
    phone_country_code: str | None = None


class ContactPerson(Part):
    first_name: str | None = None
    last_name: str | None = None
    email_address: str | None = None
    include_in_emails: bool = False


class Term(Part):
    day: int
    type: TermType = "DAYSAFTERBILLDATE"


class Pricing(Part):
    unit_price: Figure | None = None
    account_code: str | None = None
    tax_type: str | None = None


class Posting(NamedTuple):
    """A debit, or if negative a credit."""

    account_id: str
    amount: Decimal
    option_ids: tuple[str, ...] = ()
    description: str | None = None


def net(postings: Iterable[Posting]) -> dict[str, Decimal]:
    return summed((posting.account_id, posting.amount) for posting in postings)


class Line(Part):
    id: str
    description: str | None = None
    quantity: Figure = Decimal(1)
    unit_amount: Figure = ZERO
    discount_rate: Figure | None = None
    discount_amount: Money | None = None
    amount: Money
    """After any discount. In a journal, a debit is positive."""
    account_id: str | None = None
    item_id: str | None = None
    option_ids: tuple[str, ...] = ()
    tax_type: str = "NONE"
    tax_percent: Decimal = ZERO
    tax_override: Money | None = None
