"""The values that QuickBooks' records are made of."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from simulators.core import Money, Part
from simulators.families.ledgers import summed

HOME_CURRENCY = "USD"
ZERO = Decimal(0)

AccountType = Literal[
    "Bank",
    "Accounts Receivable",
    "Other Current Asset",
    "Fixed Asset",
    "Other Asset",
    "Accounts Payable",
    "Credit Card",
    "Other Current Liability",
    "Long Term Liability",
    "Equity",
    "Income",
    "Other Income",
    "Cost of Goods Sold",
    "Expense",
    "Other Expense",
]
CLASSIFICATIONS = {
    "Asset": ("Bank", "Accounts Receivable", "Other Current Asset", "Fixed Asset", "Other Asset"),
    "Liability": ("Accounts Payable", "Credit Card", "Other Current Liability", "Long Term Liability"),
    "Equity": ("Equity",),
    "Revenue": ("Income", "Other Income"),
    "Expense": ("Cost of Goods Sold", "Expense", "Other Expense"),
}
EARNINGS = (*CLASSIFICATIONS["Revenue"], *CLASSIFICATIONS["Expense"])
RECEIVABLE, PAYABLE = "Accounts Receivable", "Accounts Payable"

Role = Literal["receivable", "payable", "undeposited", "sales_tax", "retained_earnings", "discounts", "exchange"]
EmailStatus = Literal["NotSet", "NeedToSend", "EmailSent"]
EstimateStatus = Literal["Pending", "Accepted", "Closed", "Rejected"]
BillableStatus = Literal["Billable", "NotBillable", "HasBeenBilled"]
Figure = Annotated[Decimal, Field(gt=-(10**11), lt=10**11)]
Rate = Annotated[Decimal, Field(ge=Decimal("0.000001"), le=10**6)]
"""Units of the home currency to one of another."""


class Address(Part):
    line1: str | None = None
    line2: str | None = None
    line3: str | None = None
    city: str | None = None
    country_sub_division_code: str | None = None
    postal_code: str | None = None
    country: str | None = None


class Line(Part):
    amount: Money = ZERO
    """In a journal entry a credit is negative, and on a sales form so is a discount."""
    description: str | None = None
    account_id: str | None = None
    """For a line with an item, the item's account."""
    item_id: str | None = None
    quantity: Figure | None = None
    unit_price: Figure | None = None
    service_date: date | None = None
    tax_code: Literal["TAX", "NON"] = "NON"
    billable_status: BillableStatus = "NotBillable"
    customer_id: str | None = None
    """The customer or job that an expense is for."""
    entity_id: str | None = None
    """The customer or vendor on a line of a journal entry or deposit."""
    class_id: str | None = None
    department_id: str | None = None
    source_id: str | None = None
    """The payment or sales receipt that a line of a deposit banks."""


class Posting(NamedTuple):
    """A debit, or if negative a credit."""

    account_id: str
    amount: Decimal
    """In the home currency."""
    face: Decimal = ZERO
    """In the transaction's currency."""
    tags: tuple[str, ...] = ()
    """The ids of its customer, vendor, class and department."""
    description: str | None = None
    settled_id: str | None = None
    """The invoice, bill or credit that it takes out of receivables or payables."""


def tagged(*ids: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, ids)))


def net(postings: Iterable[Posting]) -> dict[str, Decimal]:
    return summed((posting.account_id, posting.amount) for posting in postings)
