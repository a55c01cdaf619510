"""What Xero's request bodies share: their spelling, their dates, references to other records, and lines."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from simulators.core import ApiError, Body, Email, Money, World, doc
from simulators.families.ledgers import in_range
from simulators.xero import documents, rules, spell
from simulators.xero.parts import Figure, Line, LineAmountTypes, Rate
from simulators.xero.records import Account, Contact, Document, Invoice, Item, TrackingCategory, TrackingOption

# What Xero computes, and passes over when a client sends a record back.
READ_ONLY = re.compile(
    r"Has\w+|\w*Date(UTC)?String|\w+DateUTC|(Sub)?Total(Tax|Discount)?|Amount(Due|Paid|Credited)|RemainingCredit"
    r"|FullyPaidOnDate|Payments|CreditNotes|Allocations|Balances|Is(Customer|Supplier|Discounted)|Class|SystemAccount"
    r"|Options|StatusAttributeString|ValidationErrors|Warnings",
    re.IGNORECASE,
)


def _as_day(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if found := re.fullmatch(r"/Date\((-?\d{1,13})([+-]\d{4})?\)/", value):
        return date(1970, 1, 1) + timedelta(milliseconds=int(found[1]))
    return value.partition("T")[0]


Day = Annotated[date, BeforeValidator(_as_day), AfterValidator(in_range)]
Short = Annotated[str, doc(max_length=255)]
CurrencyRate = Annotated[Rate | None, doc("Units of the currency to one USD", name="CurrencyRate")]


class Fields(Body):
    """Names match in any letter case, and a null is the same as a field left out."""

    model_config = ConfigDict(alias_generator=spell)

    @model_validator(mode="before")
    @classmethod
    def _respelt(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        aliases = (field.alias or spell(name) for name, field in cls.model_fields.items())
        names = {alias.lower(): alias for alias in aliases}
        return {
            names.get(key.lower(), key): value
            for key, value in data.items()
            if value is not None and (key.lower() in names or not READ_ONLY.fullmatch(key))
        }

    def round_prices(self, places: int) -> None:
        """Xero keeps two decimal places of a unit price, or four if it is asked to."""


class AccountLink(Fields):
    model_config = ConfigDict(extra="ignore")

    account_id: str | None = None
    code: Annotated[str | None, doc("In place of AccountID")] = None

    @property
    def key(self) -> str:
        if key := self.account_id or self.code:
            return key
        raise ApiError("An account needs its AccountID or Code.", reason="missing")


class InvoiceLink(Fields):
    model_config = ConfigDict(extra="ignore")

    invoice_id: str | None = None
    invoice_number: Annotated[str | None, doc("In place of InvoiceID")] = None

    def find(self, world: World) -> Invoice:
        if self.invoice_id:
            return rules.find(world, Invoice, self.invoice_id, field="InvoiceID")
        number = self.invoice_number or ""
        if sum(not invoice.gone() for invoice in world.all(Invoice, number=number)) > 1:
            raise ApiError(f"More than one invoice has the number {number}. Give its InvoiceID.")
        return rules.find(world, Invoice, number, "number", field="InvoiceNumber")


class ContactLink(Fields):
    contact_id: str | None = None
    contact_number: str | None = None
    name: Annotated[Short | None, doc("In place of ContactID. A name that no contact has creates one")] = None
    email_address: Email | None = None

    def find(self, world: World) -> Contact:
        active = world.all(Contact, status="ACTIVE")
        known = rules.matching(active, "contact_number", self.contact_number) or rules.matching(
            active, "name", self.name
        )
        if self.contact_id:
            known = rules.find(world, Contact, self.contact_id, field="ContactID")
        if known is None:
            return rules.save_contact(world, None, **self.given("contact_id"))
        return rules.save_contact(world, known, email_address=self.email_address) if self.email_address else known


class Tracking(Fields):
    name: Annotated[str | None, doc("The category's name")] = None
    option: Annotated[str | None, doc("The option's name")] = None
    tracking_category_id: str | None = None
    tracking_option_id: str | None = None

    def find(self, world: World) -> TrackingOption:
        if self.tracking_option_id:
            return rules.find(world, TrackingOption, self.tracking_option_id, field="TrackingOptionID")
        key = self.tracking_category_id or self.name or ""
        category = rules.find(world, TrackingCategory, key, "name", field="Tracking")
        options = world.all(TrackingOption, category_id=category.id, status="ACTIVE")
        if found := rules.matching(options, "name", self.option):
            return found
        raise ApiError(f"'{self.option}' is not an active option of the tracking category {category.name}.")


class Coding(Fields):
    description: Annotated[str | None, doc(max_length=4000)] = None
    account_code: str | None = None
    account_id: Annotated[str | None, doc("In place of AccountCode")] = None
    tax_type: Annotated[str | None, doc("Defaults to the account's")] = None
    tax_override: Annotated[Money | None, doc("Overrides the computed tax", name="TaxAmount")] = None
    tracking: list[Tracking] = []

    def line(self, world: World, **fields: Any) -> Line:
        key = self.account_code or self.account_id
        account: Account | None = rules.active_account(world, key) if key else None
        given = self.given("account_code", "account_id", "tracking", "item_code") | fields
        return documents.line(world, account=account, options=[one.find(world) for one in self.tracking], **given)


class LineItem(Coding):
    id: Annotated[str | None, doc("Of a line to keep in an update", name="LineItemID")] = None
    quantity: Figure | None = None
    unit_amount: Annotated[Figure | None, doc("Rounded to 2 places unless the URL has unitdp=4")] = None
    amount: Annotated[Money | None, doc("Computed if left out", name="LineAmount")] = None
    item_code: Annotated[str | None, doc("Supplies a description, price and account")] = None
    discount_rate: Annotated[Decimal | None, doc("Percent", ge=0, le=100)] = None
    discount_amount: Money | None = None


class DocumentFields(Fields):
    contact: ContactLink | None = None
    date: Annotated[Day | None, doc("Defaults to today")] = None
    reference: Short | None = None
    line_items: Annotated[list[LineItem], doc("Replaces all the lines")] = []
    line_amount_types: LineAmountTypes | None = None
    currency: Annotated[str | None, doc(name="CurrencyCode")] = None
    rate: CurrencyRate = None
    url: str | None = None

    def round_prices(self, places: int) -> None:
        for line in self.line_items:
            if line.unit_amount is not None:
                line.unit_amount = line.unit_amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP)

    def resolved(self, world: World, existing: Document | None, *, selling: bool) -> dict[str, Any]:
        """The given fields, as the record holds them."""
        fields = self.given("id", "contact", "line_items", "bank_account")
        if self.contact:
            fields["contact_id"] = self.contact.find(world).id
        if self.line_items:
            kept = existing.lines if existing else ()
            fields["lines"] = [_line(world, item, kept, selling) for item in self.line_items]
        return fields


def _line(world: World, given: LineItem, kept: Iterable[Line], selling: bool) -> Line:
    old = next((line for line in kept if line.id == given.id), None)
    if old and given.model_fields_set == {"id"}:
        return old
    item = rules.find(world, Item, given.item_code, "code", field="ItemCode") if given.item_code else None
    return given.line(world, id=old and old.id, item=item, selling=selling)
