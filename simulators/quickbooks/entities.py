"""The entities that the API offers, with what their documentation says, and the one way in which all are written."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from simulators.core import ApiError, Json, World
from simulators.families.ledgers import lean
from simulators.quickbooks import bookkeeping, records, rules, schemas
from simulators.quickbooks.bodies import EntityFields
from simulators.quickbooks.present import Presenter

Action = Literal["create", "update", "delete", "void"]
Option = Literal["void", "allowduplicatedocnum"]


@dataclass(frozen=True)
class Offer:
    kind: type[records.Entity]
    noun: str
    body: type[EntityFields] | None = None
    """None if it can only be read."""
    purpose: str = ""
    example: Json | None = None
    voiding: Json | None = None
    """The query that voids one, if the API can."""

    @property
    def name(self) -> str:
        return self.kind.__name__

    def write(self, world: World, body: EntityFields, action: Action | None, options: Collection[Option]) -> Json:
        kind, action = self.kind, "void" if "void" in options else action
        existing = self._latest(world, body) if body.id or action not in (None, "create") else None
        if action == "delete":
            if not isinstance(existing, records.Transaction):
                raise ApiError(f'A {self.name} cannot be deleted. Update it with "Active": false.')
            return {self.name: {"Id": bookkeeping.delete(world, existing).id, "status": "Deleted"}}
        if action == "void":
            if not (self.voiding and isinstance(existing, records.Transaction)):
                raise ApiError(f"Operation void is not supported for a {self.name}.")
            return self.shown(world, bookkeeping.void(world, existing))
        fields = body.changes(full=existing is None or not body.sparse)
        save: Any = rules.save_listed
        if issubclass(kind, records.Transaction):
            save, fields["any_number"] = bookkeeping.save, "allowduplicatedocnum" in options
        return self.shown(world, save(world, kind, existing, **fields))

    def shown(self, world: World, record: records.Entity) -> Json:
        return {self.name: lean(Presenter(world).show(record))}

    def _latest(self, world: World, body: EntityFields) -> records.Entity:
        if body.id is None or body.sync_token is None:
            raise ApiError("Required parameter Id or SyncToken is missing in the request.", reason="missing")
        record = rules.find(world, self.kind, body.id)
        if body.sync_token != str(record.sync_token):
            raise ApiError(f"This {self.name} has changed since it was read. Read it for its SyncToken.", code="5010")
        return record


def _ref(sample: str) -> Json:
    return {"value": f"<{sample}_id>"}


def _line(amount: int, type: str, **detail: Any) -> Json:
    return {"Amount": amount, "DetailType": type, type: detail}


def _paying(type: str) -> Json:
    return {
        "TotalAmt": 200,
        "Line": [{"Amount": 200, "LinkedTxn": [{"TxnId": f"<{type.lower()}_id>", "TxnType": type}]}],
    }


SOLD = _line(300, "SalesItemLineDetail", ItemRef=_ref("item"), Qty=2, UnitPrice=150)
SALE = {"CustomerRef": _ref("customer"), "Line": [SOLD]}
EXPENSES = [_line(240, "AccountBasedExpenseLineDetail", AccountRef=_ref("account"))]
SUPPLY = {"VendorRef": _ref("vendor"), "Line": EXPENSES}
BY_INCLUDE = {"operation": "update", "include": "void"}

OFFERS = (
    Offer(
        records.Account,
        "a ledger or bank account",
        schemas.AccountFields,
        "Add an account to the chart of accounts, or rename or deactivate one.",
        {"Name": "Training", "AccountType": "Expense"},
    ),
    Offer(
        records.Customer,
        "a customer or job, with the balance that they owe",
        schemas.CustomerFields,
        "Add a customer (client) or a job under one, change their email, address or terms, or deactivate them.",
        {"DisplayName": "Larkfield Dairy", "PrimaryEmailAddr": {"Address": "accounts@larkfield.example"}},
    ),
    Offer(
        records.Vendor,
        "a vendor (supplier), with the balance owed to them",
        schemas.VendorFields,
        "Add a vendor (supplier, contractor), change their details, terms or 1099 flag, or deactivate them.",
        {"DisplayName": "Oakhurst Joinery", "TermRef": _ref("term"), "Vendor1099": True},
    ),
    Offer(
        records.Item,
        "a product or service, with its price",
        schemas.ItemFields,
        "Add a product or service to sell or buy, or change its price, cost or accounts.",
        {"Name": "Site survey", "Type": "Service", "UnitPrice": 450, "IncomeAccountRef": _ref("income")},
    ),
    Offer(
        records.Class,
        "a class",
        schemas.NestedFields,
        "Add or rename a class, which tags lines by team, fund, programme or cost centre.",
        {"Name": "Wholesale"},
    ),
    Offer(
        records.Department,
        "a department (location)",
        schemas.NestedFields,
        "Add or rename a department, which tags transactions by location or branch.",
        {"Name": "Downtown"},
    ),
    Offer(
        records.Term,
        "payment terms, such as Net 30",
        schemas.TermFields,
        "Add or change payment terms.",
        {"Name": "Net 45", "DueDays": 45},
    ),
    Offer(records.PaymentMethod, "a payment method, such as check or ACH"),
    Offer(records.TaxCode, "a sales tax code"),
    Offer(
        records.Invoice,
        "an invoice",
        schemas.InvoiceFields,
        "Create an invoice to bill a customer, or edit one. It posts at once, and is not emailed until it is sent.",
        SALE | {"DueDate": "2027-04-30"},
        voiding={"operation": "void"},
    ),
    Offer(
        records.CreditMemo,
        "a customer's credit memo",
        schemas.SalesFields,
        "Issue a credit memo (credit note) to a customer, or edit one. To apply it to an invoice, create a Payment "
        "of 0 that links both.",
        SALE,
    ),
    Offer(
        records.Estimate,
        "an estimate (quote)",
        schemas.EstimateFields,
        "Create an estimate (quote) for a customer, or edit, accept or reject one. It posts nothing.",
        SALE,
    ),
    Offer(
        records.SalesReceipt,
        "a sales receipt",
        schemas.ReceiptFields,
        "Record a sale that was paid on the spot, with no invoice, or edit one.",
        SALE | {"DepositToAccountRef": _ref("bank")},
        voiding=BY_INCLUDE,
    ),
    Offer(
        records.RefundReceipt,
        "a refund to a customer",
        schemas.ReceiptFields,
        "Record money refunded to a customer, or edit a refund. DepositToAccountRef is the account that pays it.",
        SALE | {"DepositToAccountRef": _ref("bank")},
    ),
    Offer(
        records.Payment,
        "a customer's payment",
        schemas.PaymentFields,
        "Record a payment received from a customer and apply it to invoices, or reapply one. Each line links an "
        "Invoice that it pays or a CreditMemo that it uses. Any remainder stays unapplied.",
        {"CustomerRef": _ref("customer"), "DepositToAccountRef": _ref("bank"), **_paying("Invoice")},
        voiding=BY_INCLUDE,
    ),
    Offer(
        records.Bill,
        "a vendor's bill",
        schemas.BillFields,
        "Enter a bill (a supplier's invoice) to pay later, or edit or recode one. DocNumber is the vendor's.",
        SUPPLY | {"DocNumber": "A-2291"},
    ),
    Offer(
        records.VendorCredit,
        "a vendor credit",
        schemas.VendorFormFields,
        "Record a supplier's credit note, or edit one. To apply it to a bill, link both in a BillPayment.",
        SUPPLY,
    ),
    Offer(
        records.BillPayment,
        "a payment of bills",
        schemas.BillPaymentFields,
        "Pay a vendor's bills from a bank account or credit card, or edit a payment. Each line links a Bill that it "
        "pays or a VendorCredit that it uses.",
        {"VendorRef": _ref("vendor"), "PayType": "Check", "CheckPayment": {"BankAccountRef": _ref("bank")}}
        | _paying("Bill"),
        voiding=BY_INCLUDE,
    ),
    Offer(
        records.PurchaseOrder,
        "a purchase order",
        schemas.OrderFields,
        "Raise a purchase order to buy from a vendor, or edit one, or close it with POStatus. It posts nothing.",
        SUPPLY,
    ),
    Offer(
        records.Purchase,
        "an expense, check or card charge",
        schemas.PurchaseFields,
        "Record an expense, check or credit card charge that was paid with no bill, or edit or recode one.",
        {"PaymentType": "Check", "AccountRef": _ref("bank"), "EntityRef": _ref("vendor"), "Line": EXPENSES},
    ),
    Offer(
        records.Deposit,
        "a bank deposit",
        schemas.DepositFields,
        "Record a bank deposit, or edit one. A line has either a DepositLineDetail, or a LinkedTxn to a Payment or "
        "SalesReceipt in Undeposited Funds. A fee is a negative line.",
        {"DepositToAccountRef": _ref("bank"), "Line": [_line(75, "DepositLineDetail", AccountRef=_ref("income"))]},
    ),
    Offer(
        records.Transfer,
        "a transfer between accounts",
        schemas.TransferFields,
        "Move money between the company's own bank or other balance sheet accounts, or edit a transfer.",
        {"FromAccountRef": _ref("bank"), "ToAccountRef": _ref("savings"), "Amount": 5000},
    ),
    Offer(
        records.JournalEntry,
        "a journal entry",
        schemas.JournalFields,
        "Post a journal entry (an accrual, adjustment, reclassification or reversal), or edit one. Amounts are "
        "positive, and debits must equal credits.",
        {
            "TxnDate": "2027-02-28",
            "PrivateNote": "Accrue February legal fees",
            "Line": [
                _line(800, "JournalEntryLineDetail", PostingType="Debit", AccountRef=_ref("account")),
                _line(800, "JournalEntryLineDetail", PostingType="Credit", AccountRef=_ref("accrued")),
            ],
        },
    ),
)
