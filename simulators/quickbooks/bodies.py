"""What QuickBooks' request bodies share: references, addresses, lines, and the two ways to update."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from simulators.core import ApiError, Body, Money, cents, doc
from simulators.families.ledgers import in_range
from simulators.quickbooks import spell
from simulators.quickbooks.parts import ZERO, BillableStatus, Figure, Line

# What QuickBooks computes, or what bears only on printing, and is passed over when a client sends a record back.
READ_ONLY = frozenset(
    {"domain", "MetaData", "Id", "LineNum", "FullyQualifiedName", "Classification", "Level", "LinkedTxn"}
    | {"Job", "SubAccount", "SubClass", "SubDepartment", "TotalAmt", "HomeTotalAmt", "UnappliedAmt", "Balance"}
    | {"HomeBalance", "BalanceWithJobs", "CurrentBalance", "RemainingCredit", "ItemAccountRef", "PrintStatus"}
    | {"GlobalTaxCalculation", "TaxApplicableOn", "AllowIPNPayment"}
)
# What is not simulated, and is accepted only while it is empty, as clients send it by default.
DORMANT = frozenset(
    {"AllowOnlineACHPayment", "AllowOnlineCreditCardPayment", "ApplyTaxAfterDiscount", "FreeFormAddress", "Deposit"}
    | {"InvoiceLink", "CustomField", "TaxInclusiveAmt", "TaxAmount", "TxnStatus", "CheckNum", "BillWithParent"}
    | {"IsProject", "Title", "MiddleName", "Suffix", "OpenBalanceDate", "PreferredDeliveryMethod", "BillRate"}
    | {
        "PrimaryTaxIdentifier",
        "TaxReportingBasis",
        "SubItem",
        "TrackQtyOnHand",
        "Line4",
        "Line5",
        "Lat",
        "Long",
        "Note",
    }
)


Day = Annotated[date, BeforeValidator(lambda day: day[:10] if isinstance(day, str) else day), AfterValidator(in_range)]


class Fields(Body):
    """Fields are named as in the record. An empty string or a null clears one."""

    model_config = ConfigDict(alias_generator=spell)

    @model_validator(mode="before")
    @classmethod
    def _without_noise(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {field.alias or spell(name) for name, field in cls.model_fields.items()}
        return {
            key: None if value == "" else value
            for key, value in data.items()
            if key in known or not (key in READ_ONLY or (key in DORMANT and not value))
        }

    def unwrapped(self) -> Any:
        """As the record holds it."""
        return self.changes(full=False)

    def changes(self, *, full: bool) -> dict[str, Any]:
        """With `full`, a field that was left out is None, which resets it."""
        sent = self.model_fields_set
        values = {name: value for name, value in self.__dict__.items() if full or name in sent}
        return {name: value.unwrapped() if isinstance(value, Fields) else value for name, value in values.items()}


class Ref(Fields):
    ignored = frozenset({"name", "type", "Type"})

    value: Annotated[str, doc(name="value")]

    def unwrapped(self) -> str:
        return self.value


class EmailAddress(Fields):
    address: Annotated[str | None, doc(pattern=r"^[^@\s,]+@[^@\s,]+(,\s*[^@\s,]+@[^@\s,]+)*$")] = None

    def unwrapped(self) -> str | None:
        return self.address


class Phone(Fields):
    free_form_number: str | None = None

    def unwrapped(self) -> str | None:
        return self.free_form_number


class AddressFields(Fields):
    line1: str | None = None
    line2: str | None = None
    line3: str | None = None
    city: str | None = None
    country_sub_division_code: Annotated[str | None, doc("The state")] = None
    postal_code: str | None = None
    country: str | None = None


class Link(Fields):
    ignored = frozenset({"TxnLineId"})

    txn: Annotated[str, doc(name="TxnId")]
    txn_type: str


class EntityFields(Fields):
    id: Annotated[str | None, doc("Only to update, delete or void")] = None
    sync_token: Annotated[str | None, doc("With Id: the latest, from reading it")] = None
    sparse: Annotated[bool | None, doc("Without true, an update clears every field that it leaves out")] = None

    def changes(self, *, full: bool) -> dict[str, Any]:
        return {
            name: value for name, value in super().changes(full=full).items() if name not in EntityFields.model_fields
        }


class LineFields(Fields):
    """Its amount and description, and the fields of whichever detail it has, make a `Line`."""

    amount: Money | None = None
    description: Annotated[str | None, doc(max_length=4000)] = None
    linked_txn: list[Link] = []

    def line(self, **overrides: Any) -> Line:
        fields: dict[str, Any] = {"amount": self.amount, "description": self.description}
        details = [value for value in self.__dict__.values() if isinstance(value, Detail)]
        if len(details) > 1:
            raise ApiError("A line can have only one kind of detail.")
        for detail in details:
            fields |= detail.changes(full=False)
        if fields.get("item_id") and not fields.get("quantity") and not fields.get("unit_price"):
            fields |= {"quantity": None, "unit_price": None}
        if self.amount is None and details:
            if fields.get("quantity") is None or fields.get("unit_price") is None:
                raise ApiError("Required parameter Line.Amount is missing in the request.", reason="missing")
            fields["amount"] = cents(fields["quantity"] * fields["unit_price"])
        return Line.model_validate({name: value for name, value in (fields | overrides).items() if value is not None})


class Detail(Fields):
    class_id: Ref | None = None


class SalesItem(Detail):
    item_id: Annotated[Ref | None, doc("Its income account is credited")] = None
    quantity: Figure | None = None
    unit_price: Figure | None = None
    service_date: Day | None = None
    tax_code: Annotated[Ref | None, doc("TAX or NON")] = None


class Discount(Fields):
    percent_based: bool | None = None
    discount_percent: Annotated[Decimal | None, doc(ge=0, le=100)] = None
    discount_account_id: Ref | None = None


class SalesLine(LineFields):
    ignored = frozenset({"SubTotalLineDetail", "DescriptionLineDetail"})

    detail_type: Literal["SalesItemLineDetail", "DiscountLineDetail", "DescriptionOnly", "SubTotalLineDetail"]
    sales_item_line_detail: SalesItem | None = None
    discount_line_detail: Discount | None = None

    def among(self, lines: Sequence["SalesLine"]) -> Line:
        if self.detail_type == "SalesItemLineDetail":
            if self.sales_item_line_detail is None:
                raise ApiError("Required parameter Line.SalesItemLineDetail is missing.", reason="missing")
            return self.line()
        discount = self.discount_line_detail or Discount()
        amount = self.amount or ZERO if self.detail_type == "DiscountLineDetail" else ZERO
        if discount.percent_based:
            sold = sum((line.line().amount for line in lines if line.detail_type == "SalesItemLineDetail"), ZERO)
            amount = sold * (discount.discount_percent or 0) / 100
        return self.line(amount=-abs(amount), account_id=discount.changes(full=True)["discount_account_id"])


class Spending(Detail):
    customer_id: Annotated[Ref | None, doc("The customer or job that it is for")] = None
    billable_status: BillableStatus | None = None
    tax_code: Ref | None = None


class AccountExpense(Spending):
    account_id: Ref


class ItemExpense(Spending):
    item_id: Ref
    quantity: Figure | None = None
    unit_price: Figure | None = None


class ExpenseLine(LineFields):
    detail_type: Literal["AccountBasedExpenseLineDetail", "ItemBasedExpenseLineDetail", "DescriptionOnly"]
    account_based_expense_line_detail: AccountExpense | None = None
    item_based_expense_line_detail: ItemExpense | None = None


class Name(Fields):
    type: Literal["Customer", "Vendor"] | None = None
    entity_id: Ref

    def unwrapped(self) -> str:
        return self.entity_id.value


class JournalDetail(Detail):
    posting_type: Literal["Debit", "Credit"]
    account_id: Ref
    entity_id: Annotated[Name | None, doc("Required on a receivable or payable account", name="Entity")] = None
    department_id: Ref | None = None


class JournalLine(LineFields):
    detail_type: Literal["JournalEntryLineDetail"] = "JournalEntryLineDetail"
    amount: Annotated[Money, doc(ge=0)]
    journal_entry_line_detail: JournalDetail

    def line(self, **overrides: Any) -> Line:
        sign = 1 if self.journal_entry_line_detail.posting_type == "Debit" else -1
        return super().line(amount=sign * self.amount, posting_type=None)


class DepositDetail(Detail):
    account_id: Annotated[Ref, doc("The account that the money comes from")]
    entity_id: Annotated[Ref | None, doc("The customer or vendor who paid", name="Entity")] = None


class DepositLine(LineFields):
    detail_type: Literal["DepositLineDetail"] | None = None
    deposit_line_detail: DepositDetail | None = None

    def line(self, **overrides: Any) -> Line:
        if len(self.linked_txn) > 1:
            raise ApiError("A line of a deposit can link only one payment.")
        return super().line(source_id=self.linked_txn[0].txn if self.linked_txn else None)


class PaymentLine(Fields):
    ignored = frozenset({"LineEx"})

    amount: Money
    linked_txn: Annotated[list[Link], doc(min_length=1, max_length=1)]
