"""The body that creates or updates each kind of record."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from simulators.core import ApiError, Money, doc
from simulators.families.ledgers import summed
from simulators.quickbooks.bodies import (
    AddressFields,
    Day,
    DepositLine,
    EmailAddress,
    EntityFields,
    ExpenseLine,
    Fields,
    JournalLine,
    Link,
    PaymentLine,
    Phone,
    Ref,
    SalesLine,
)
from simulators.quickbooks.parts import AccountType, EmailStatus, EstimateStatus, Figure

SalesTerm = Annotated[Ref | None, doc("Payment terms: a Term", name="SalesTermRef")]
ALL_LINES = doc("Replaces all the lines", max_length=750)


class ListedFields(EntityFields):
    name: Annotated[str | None, doc(max_length=100)] = None
    active: Annotated[bool | None, doc("False archives it, as it cannot be deleted")] = None


class NestedFields(ListedFields):
    parent_id: Ref | None = None


class AccountFields(NestedFields):
    account_type: AccountType | None = None
    account_sub_type: str | None = None
    acct_num: str | None = None
    description: str | None = None


class PartyFields(ListedFields):
    name: Annotated[str | None, doc("Unique among customers and vendors", name="DisplayName", max_length=500)] = None
    company_name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    print_on_check_name: str | None = None
    email: EmailAddress | None = None
    phone: Phone | None = None
    mobile: Phone | None = None
    bill_addr: AddressFields | None = None
    currency: Ref | None = None


class CustomerFields(PartyFields):
    parent_id: Annotated[Ref | None, doc("Makes it a job or sub-customer")] = None
    term_id: SalesTerm = None
    ship_addr: AddressFields | None = None
    notes: str | None = None
    taxable: bool | None = None
    resale_num: str | None = None
    payment_method_id: Ref | None = None


class VendorFields(PartyFields):
    term_id: Ref | None = None
    acct_num: str | None = None
    tax_identifier: Annotated[str | None, doc("Replies show only its last four digits")] = None
    vendor1099: bool | None = None


class ItemFields(ListedFields):
    type: Literal["Service", "NonInventory"] | None = None
    sku: str | None = None
    description: str | None = None
    purchase_desc: str | None = None
    unit_price: Figure | None = None
    purchase_cost: Figure | None = None
    taxable: bool | None = None
    income_account_id: Ref | None = None
    expense_account_id: Ref | None = None


class TermFields(ListedFields):
    due_days: Annotated[int | None, doc(ge=0, le=999)] = None
    discount_percent: Annotated[Decimal | None, doc(ge=0, le=100)] = None
    discount_days: Annotated[int | None, doc(ge=0, le=999)] = None


class TransactionFields(EntityFields):
    date: Annotated[Day | None, doc("Defaults to today")] = None
    number: Annotated[str | None, doc(max_length=21)] = None
    memo: Annotated[str | None, doc("The internal memo", max_length=4000)] = None
    currency: Ref | None = None
    rate: Annotated[Decimal | None, doc("USD to one unit of the currency. Defaults to 1", ge=0, le=10**6)] = None
    department_id: Ref | None = None

    def changes(self, *, full: bool) -> dict[str, Any]:
        fields = super().changes(full=full)
        return fields | {"rate": None} if self.rate == 0 else fields


class FormFields(TransactionFields):
    source_type: ClassVar[str | None] = None
    """The kind of transaction that it can bill, by a link on itself or on a line."""

    def changes(self, *, full: bool) -> dict[str, Any]:
        fields = super().changes(full=full)
        lines = fields.pop("lines", None) or []
        if lines or full:
            sales = [line for line in lines if isinstance(line, SalesLine) and line.detail_type != "SubTotalLineDetail"]
            fields["lines"] = [line.among(sales) for line in sales] or [line.line() for line in lines] or None
        links = fields.pop("linked_txn", None)
        on_lines = [link for line in lines for link in line.linked_txn]
        if self.source_type and (links is not None or on_lines):
            ids = {link.txn for link in (*(links or ()), *on_lines) if link.txn_type == self.source_type}
            fields["source_ids"] = sorted(ids)
        return fields


class TaxDetail(Fields):
    ignored = frozenset({"TaxLine"})

    tax_code_id: Annotated[Ref | None, doc("A TaxCode, applied to the lines marked TAX", name="TxnTaxCodeRef")] = None
    tax: Annotated[Money | None, doc("Overrides the computed tax", name="TotalTax")] = None


class SalesFields(FormFields):
    customer_id: Ref | None = None
    lines: Annotated[list[SalesLine], ALL_LINES] = []
    customer_memo: Annotated[Ref | None, doc("A message that the customer sees")] = None
    bill_email: EmailAddress | None = None
    email_status: EmailStatus | None = None
    bill_addr: AddressFields | None = None
    ship_addr: AddressFields | None = None
    ship_date: Day | None = None
    tracking_num: str | None = None
    class_id: Ref | None = None
    txn_tax_detail: TaxDetail | None = None

    def changes(self, *, full: bool) -> dict[str, Any]:
        fields = super().changes(full=full)
        if fields.pop("txn_tax_detail", None) is not None or full:
            fields |= (self.txn_tax_detail or TaxDetail()).changes(full=True)
        return fields


class InvoiceFields(SalesFields):
    source_type = "Estimate"

    due_date: Annotated[Day | None, doc("Defaults from the terms")] = None
    term_id: SalesTerm = None
    linked_txn: Annotated[list[Link], doc("An Estimate that it bills")] = []


class EstimateFields(SalesFields):
    txn_status: EstimateStatus | None = None
    expiration_date: Day | None = None


class ReceiptFields(SalesFields):
    deposit_to_account_id: Annotated[Ref | None, doc("The account that the money goes to or comes from")] = None
    payment_method_id: Ref | None = None
    payment_ref_num: str | None = None


class VendorFormFields(FormFields):
    vendor_id: Ref | None = None
    lines: Annotated[list[ExpenseLine], ALL_LINES] = []
    ap_account_id: Ref | None = None


class BillFields(VendorFormFields):
    source_type = "PurchaseOrder"

    due_date: Annotated[Day | None, doc("Defaults from the terms")] = None
    term_id: SalesTerm = None
    linked_txn: Annotated[list[Link], doc("A PurchaseOrder that it bills")] = []


class OrderFields(VendorFormFields):
    po_status: Literal["Open", "Closed"] | None = None
    due_date: Day | None = None
    vendor_memo: Annotated[str | None, doc("A message that the vendor sees")] = None
    po_email: EmailAddress | None = None
    email_status: EmailStatus | None = None
    ship_addr: AddressFields | None = None
    class_id: Ref | None = None


class PurchaseFields(FormFields):
    account_id: Annotated[Ref | None, doc("The bank or card that paid")] = None
    payment_type: Literal["Cash", "Check", "CreditCard"] | None = None
    entity_id: Annotated[Ref | None, doc("The payee: a vendor or customer")] = None
    lines: Annotated[list[ExpenseLine], ALL_LINES] = []
    payment_method_id: Ref | None = None
    credit: Annotated[bool | None, doc("True for a refund to a card")] = None


class DepositFields(FormFields):
    deposit_to_account_id: Ref | None = None
    lines: Annotated[list[DepositLine], ALL_LINES] = []


class JournalFields(FormFields):
    lines: Annotated[list[JournalLine], ALL_LINES] = []
    adjustment: bool | None = None


class TransferFields(TransactionFields):
    from_account_id: Ref | None = None
    to_account_id: Ref | None = None
    total: Annotated[Money | None, doc(name="Amount")] = None


class SettlementFields(TransactionFields):
    linkable: ClassVar[dict[str, str]]
    """The record's field for each TxnType that a line can link."""

    total: Annotated[Money | None, doc("The money paid. 0 if only credits are applied")] = None
    lines: Annotated[list[PaymentLine], ALL_LINES] = []

    def changes(self, *, full: bool) -> dict[str, Any]:
        fields = super().changes(full=full)
        if fields.pop("lines", None) is not None:
            shares = [(line.linked_txn[0], line.amount) for line in self.lines]
            if any(link.txn_type not in self.linkable for link, _ in shares):
                raise ApiError(f"A line's TxnType must be {' or '.join(self.linkable)}.")
            for type, name in self.linkable.items():
                fields[name] = summed((link.txn, amount) for link, amount in shares if link.txn_type == type)
        return fields


class PaymentFields(SettlementFields):
    linkable = {"Invoice": "settles", "CreditMemo": "credits"}

    customer_id: Ref | None = None
    account_id: Annotated[Ref | None, doc("Defaults to Undeposited Funds", name="DepositToAccountRef")] = None
    number: Annotated[str | None, doc("The check or transfer's number", name="PaymentRefNum", max_length=21)] = None
    payment_method_id: Ref | None = None


class ByCheck(Fields):
    account_id: Annotated[Ref, doc(name="BankAccountRef")]


class ByCard(Fields):
    account_id: Annotated[Ref, doc(name="CCAccountRef")]


class BillPaymentFields(SettlementFields):
    ignored = frozenset({"APAccountRef"})
    linkable = {"Bill": "settles", "VendorCredit": "credits"}

    vendor_id: Ref | None = None
    pay_type: Literal["Check", "CreditCard"] | None = None
    check_payment: Annotated[ByCheck | None, doc("For Check, which covers any payment from a bank")] = None
    credit_card_payment: ByCard | None = None

    def changes(self, *, full: bool) -> dict[str, Any]:
        fields = super().changes(full=full)
        check, card = fields.pop("check_payment", None), fields.pop("credit_card_payment", None)
        if full and not (check or card):
            raise ApiError("Required parameter CheckPayment or CreditCardPayment is missing.", reason="missing")
        return fields | (check or card or {})
