"""Payments, batch payments, bank transactions and transfers."""

from typing import Annotated, Literal

from pydantic import ConfigDict

from simulators.core import ApiError, Money, World, doc
from simulators.xero import documents, present, rules, settlement
from simulators.xero.bodies import AccountLink, CurrencyRate, Day, DocumentFields, Fields, InvoiceLink, Short
from simulators.xero.endpoint import Endpoint
from simulators.xero.parts import Liveness
from simulators.xero.records import BankTransaction, BankTransfer, BatchPayment, Claim, CreditNote, Payment
from simulators.xero.routes import api

CHECKING = {"Code": "1000"}
DELETION = {"Status": "DELETED"}


class CreditNoteLink(Fields):
    model_config = ConfigDict(extra="ignore")

    credit_note_id: str | None = None
    credit_note_number: str | None = None


class PaymentFields(Fields):
    ignored = frozenset({"PaymentType"})

    invoice: Annotated[InvoiceLink | None, doc("The invoice or bill to pay")] = None
    credit_note: Annotated[CreditNoteLink | None, doc("In place of Invoice: a credit note to refund")] = None
    account: AccountLink
    amount: Annotated[Money, doc("In the document's currency")]
    date: Day | None = None
    rate: CurrencyRate = None
    reference: Short | None = None
    is_reconciled: bool = False
    status: Literal["AUTHORISED"] = "AUTHORISED"

    def document(self, world: World) -> Claim:
        if self.invoice and not self.credit_note:
            return self.invoice.find(world)
        if self.credit_note and not self.invoice:
            key = self.credit_note.credit_note_id or self.credit_note.credit_note_number or ""
            return rules.find(world, CreditNote, key, "number", field="CreditNote")
        raise ApiError("A payment needs either an Invoice or a CreditNote.", reason="missing")


class Share(Fields):
    invoice: InvoiceLink
    amount: Money
    reference: Short | None = None
    details: Annotated[Short | None, doc("The same as Reference")] = None


class BatchFields(Fields):
    account: AccountLink
    date: Day | None = None
    reference: Short | None = None
    details: Annotated[Short | None, doc("The same as Reference")] = None
    payments: Annotated[list[Share], doc(min_length=1, max_length=200)]


class BankTransactionFields(DocumentFields):
    id: Annotated[str | None, doc(name="BankTransactionID")] = None
    type: Literal["SPEND", "RECEIVE"] | None = None
    bank_account: AccountLink | None = None
    status: Liveness | None = None
    is_reconciled: bool | None = None


class TransferFields(Fields):
    from_bank_account: AccountLink
    to_bank_account: AccountLink
    amount: Money
    date: Day | None = None
    reference: Short | None = None
    from_is_reconciled: bool = False
    to_is_reconciled: bool = False


class Deletion(Fields):
    ignored = frozenset({"PaymentID", "BatchPaymentID", "BankTransferID"})

    status: Literal["DELETED"]


def pay(world: World, existing: Payment | None, body: PaymentFields) -> Payment:
    account = rules.active_account(world, body.account.key)
    return settlement.pay(world, body.document(world), account, **body.given("invoice", "credit_note", "account"))


def pay_batch(world: World, existing: BatchPayment | None, body: BatchFields) -> BatchPayment:
    reference = body.reference or body.details
    shares = [(one.invoice.find(world), one.amount, one.reference or one.details or reference) for one in body.payments]
    account = rules.active_account(world, body.account.key)
    return settlement.pay_batch(world, account, shares, date=body.date or world.today, reference=reference)


def delete_payment(world: World, payment: Payment, body: Deletion) -> Payment:
    if payment.batch_id:
        raise ApiError(f"This payment is part of the batch payment {payment.batch_id}. Delete the batch.")
    return settlement.delete_payment(world, payment)


def save_bank_transaction(
    world: World, existing: BankTransaction | None, body: BankTransactionFields
) -> BankTransaction:
    fields = body.resolved(world, existing, selling=(body.type or (existing and existing.type)) == "RECEIVE")
    if body.bank_account:
        fields["account_id"] = settlement.bank_account(world, body.bank_account.key).id
    elif existing is None:
        raise ApiError("The BankAccount field is mandatory.", reason="missing")
    return documents.save_bank_transaction(world, existing, **fields)


def transfer(world: World, existing: BankTransfer | None, body: TransferFields) -> BankTransfer:
    source, target = (
        settlement.bank_account(world, side.key) for side in (body.from_bank_account, body.to_bank_account)
    )
    return settlement.transfer(world, source, target, **body.given("from_bank_account", "to_bank_account"))


payments = Endpoint(api, "Payments", Payment, present.payment)
payments.listing(
    "List payments received on invoices and made on bills, and refunds of credit notes. Reversed ones are listed too, "
    "with the status DELETED.",
    paged=True,
    query={"where": 'PaymentType=="ACCPAYPAYMENT"', "page": 1},
)
payments.get("Read a payment, with the invoice or bill that it settled.")
payments.create(
    "Pay a supplier's bill, record a customer's payment of an invoice, or refund a credit note, in full or in part. "
    "The document must be AUTHORISED, and the account a bank account or one with payments enabled.",
    PaymentFields,
    pay,
    example={
        "Payments": [
            {"Invoice": {"InvoiceID": "<invoice_id>"}, "Account": CHECKING, "Date": "2027-03-09", "Amount": 200}
        ]
    },
    also=("POST",),
    read_back="get_payment",
)
payments.update(
    "Reverse (delete) a payment, which reopens its invoice or bill. A payment cannot be edited.",
    Deletion,
    delete_payment,
    name="delete_payment",
    example=DELETION,
)

batches = Endpoint(api, "BatchPayments", BatchPayment, present.batch_payment)
batches.listing("List batch payments (payment runs) and batch deposits.")
batches.get("Read a batch payment with the payments in it.")
batches.create(
    "Pay several bills in one payment run, or record one receipt that covers several invoices. USD only.",
    BatchFields,
    pay_batch,
    example={
        "BatchPayments": [
            {
                "Account": CHECKING,
                "Reference": "Weekly run",
                "Payments": [{"Invoice": {"InvoiceID": "<bill_id>"}, "Amount": 120}],
            }
        ]
    },
    read_back="get_batch_payment",
)
batches.update(
    "Reverse (delete) a batch payment and every payment in it.",
    Deletion,
    lambda world, batch, body: settlement.delete_batch(world, batch),
    name="delete_batch_payment",
    example=DELETION,
)

entries = Endpoint(api, "BankTransactions", BankTransaction, present.bank_transaction)
entries.listing(
    "List money spent from and received into bank accounts with no invoice or bill. Payments and transfers have "
    "their own lists. With page, each comes with its lines.",
    paged=True,
    query={"where": 'Type=="SPEND"', "page": 1},
)
entries.get("Read a spend money or receive money transaction with its lines.")
entries.create(
    "Record money spent or received through a bank account with no invoice: a fee, an expense, a payout, a deposit. "
    "Line amounts include tax unless LineAmountTypes says otherwise. POST to this URL also updates.",
    BankTransactionFields,
    save_bank_transaction,
    example={
        "BankTransactions": [
            {
                "Type": "SPEND",
                "Contact": {"ContactID": "<supplier_id>"},
                "BankAccount": CHECKING,
                "LineItems": [{"Description": "Courier", "UnitAmount": 42.5, "AccountCode": "6300"}],
            }
        ]
    },
    also=("POST",),
    read_back="get_bank_transaction",
)
entries.update(
    "Edit or recode a bank transaction that is not reconciled, mark it reconciled, or remove it with Status DELETED.",
    BankTransactionFields,
    save_bank_transaction,
    example={"BankTransactions": [{"Reference": "Card 4417"}]},
    read_back="get_bank_transaction",
)

transfers = Endpoint(api, "BankTransfers", BankTransfer, present.bank_transfer)
transfers.listing("List transfers between the company's own bank accounts. Reversed ones have the status DELETED.")
transfers.get("Read a transfer between bank accounts.")
transfers.create(
    "Move or sweep money between two of the company's bank accounts in the same currency.",
    TransferFields,
    transfer,
    example={"BankTransfers": [{"FromBankAccount": CHECKING, "ToBankAccount": {"Code": "1010"}, "Amount": 5000}]},
    read_back="get_bank_transfer",
)
transfers.update(
    "Reverse (delete) a transfer between bank accounts.",
    Deletion,
    lambda world, moved, body: settlement.delete_transfer(world, moved),
    name="delete_bank_transfer",
    example=DELETION,
)
