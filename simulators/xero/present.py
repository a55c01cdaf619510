"""Records as Xero shows them. Empty fields stay until `lean`, so that `where` can name them."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any

from simulators.core import Json, Part, World, cents
from simulators.xero import settlement, spell
from simulators.xero.parts import BASE_CURRENCY, ZERO, Line, Posting
from simulators.xero.records import (
    Account,
    Allocation,
    BankTransaction,
    BankTransfer,
    BatchPayment,
    Claim,
    Contact,
    CreditNote,
    Currency,
    Document,
    Invoice,
    InvoiceEmail,
    Item,
    ManualJournal,
    Note,
    Organisation,
    Payment,
    PurchaseOrder,
    Stamped,
    TaxRate,
    TrackingCategory,
    TrackingOption,
    Trade,
    Transaction,
)

PAYMENT_TYPES = {
    "ACCREC": "ACCRECPAYMENT",
    "ACCPAY": "ACCPAYPAYMENT",
    "ACCRECCREDIT": "ARCREDITPAYMENT",
    "ACCPAYCREDIT": "APCREDITPAYMENT",
}


def lean(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: shown for name, item in value.items() if (shown := lean(item)) not in (None, [], {})}
    return [lean(item) for item in value] if isinstance(value, list) else value


def organisation(world: World, organisation: Organisation) -> Json:
    return {
        "OrganisationID": organisation.id,
        "Name": world.organization.name,
        "LegalName": world.organization.name,
        "BaseCurrency": BASE_CURRENCY,
        "CountryCode": "US",
        "FinancialYearEndDay": 31,
        "FinancialYearEndMonth": 12,
        **_dated("PeriodLockDate", organisation.period_lock_date),
    }


def currency(world: World, currency: Currency) -> Json:
    return {"Code": currency.id, "Description": currency.description}


def tax_rate(world: World, rate: TaxRate) -> Json:
    return {"Name": rate.name, "TaxType": rate.id, "Status": "ACTIVE", "EffectiveRate": rate.percent}


def account(world: World, account: Account) -> Json:
    return _whole(account) | {"Class": account.classification}


def item(world: World, item: Item) -> Json:
    return _whole(item) | {"IsTrackedAsInventory": False}


def option(world: World, option: TrackingOption) -> Json:
    return {"TrackingOptionID": option.id, "Name": option.name, "Status": option.status}


def category(world: World, category: TrackingCategory) -> Json:
    options = [option(world, found) for found in world.all(TrackingOption, category_id=category.id)]
    return {"TrackingCategoryID": category.id, "Name": category.name, "Status": category.status, "Options": options}


def contact(world: World, contact: Contact) -> Json:
    shown = _whole(contact)
    shown["ContactStatus"] = shown.pop("Status")
    shown["PaymentTerms"] = {"Sales": shown.pop("SalesTerms"), "Bills": shown.pop("BillTerms")}
    unpaid = world.all(Invoice, contact_id=contact.id, status="AUTHORISED")
    shown["Balances"] = {
        name: _owing(world, [invoice for invoice in unpaid if invoice.type == type])
        for name, type in (("AccountsReceivable", "ACCREC"), ("AccountsPayable", "ACCPAY"))
    }
    return shown


def invoice(world: World, invoice: Invoice) -> Json:
    credits = [
        _trade_link(world.require(CreditNote, share.credit_note_id)) | {"AppliedAmount": share.amount}
        for share in settlement.allocations(world, invoice)
    ]
    return _claim(world, invoice) | {
        "AmountDue": invoice.amount_due,
        "AmountPaid": invoice.amount_paid,
        "AmountCredited": invoice.amount_credited,
        "CreditNotes": credits,
        **_dated("ExpectedPaymentDate", invoice.expected_payment_date),
        **_dated("PlannedPaymentDate", invoice.planned_payment_date),
    }


def credit_note(world: World, credit: CreditNote) -> Json:
    allocations = [allocation(world, share) for share in settlement.allocations(world, credit)]
    return _claim(world, credit) | {"RemainingCredit": credit.amount_due, "Allocations": allocations}


def allocation(world: World, allocation: Allocation) -> Json:
    return {
        "AllocationID": allocation.id,
        "Amount": allocation.amount,
        **_dated("Date", allocation.date),
        "Invoice": _trade_link(world.require(Invoice, allocation.invoice_id)),
        "IsDeleted": allocation.gone() or None,
    }


def purchase_order(world: World, order: PurchaseOrder) -> Json:
    return _trade(world, order) | {
        **_dated("DeliveryDate", order.delivery_date),
        **_dated("ExpectedArrivalDate", order.expected_arrival_date),
        **_fields(order, "delivery_address", "attention_to", "telephone", "delivery_instructions"),
    }


def bank_transaction(world: World, entry: BankTransaction) -> Json:
    return {
        "BankTransactionID": entry.id,
        **_fields(entry, "type", "reference", "is_reconciled"),
        "BankAccount": _account_link(world, entry.account_id),
        "Contact": _contact_link(world, entry.contact_id),
        **_document(world, entry),
    }


def manual_journal(world: World, journal: ManualJournal) -> Json:
    return {
        "ManualJournalID": journal.id,
        **_fields(journal, "narration", "line_amount_types", "url", "show_on_cash_basis_reports"),
        **_transaction(journal),
        "JournalLines": [_coding(world, journal, line) for line in journal.lines],
    }


def payment(world: World, payment: Payment) -> Json:
    claim = payment.document(world)
    link = _trade_link(claim) | {"Type": claim.type, "Contact": _contact_link(world, claim.contact_id)}
    return {
        **_payment_link(payment),
        **_transaction(payment),
        "PaymentType": PAYMENT_TYPES[claim.type],
        "CurrencyRate": payment.rate,
        "IsReconciled": payment.is_reconciled,
        "BatchPaymentID": payment.batch_id,
        "Account": _account_link(world, payment.account_id),
        "Invoice": link if isinstance(claim, Invoice) else None,
        "CreditNote": link if isinstance(claim, CreditNote) else None,
    }


def batch_payment(world: World, batch: BatchPayment) -> Json:
    payments = world.all(Payment, batch_id=batch.id)
    return {
        "BatchPaymentID": batch.id,
        "Type": "RECBATCH" if payments[0].document(world).is_sale else "PAYBATCH",
        **_fields(batch, "status", "reference"),
        **_dated("Date", batch.date),
        "Account": _account_link(world, batch.account_id),
        "TotalAmount": sum((payment.amount for payment in payments), ZERO),
        "Payments": [_payment_link(paid) | {"Invoice": _trade_link(paid.document(world))} for paid in payments],
        "UpdatedDateUTC": batch.updated_at,
    }


def bank_transfer(world: World, transfer: BankTransfer) -> Json:
    return {
        "BankTransferID": transfer.id,
        "FromBankAccount": _account_link(world, transfer.from_account_id),
        "ToBankAccount": _account_link(world, transfer.to_account_id),
        **_fields(transfer, "amount", "reference", "status", "from_is_reconciled", "to_is_reconciled"),
        **_dated("Date", transfer.date),
        "CreatedDateUTC": transfer.created_at,
    }


def journal(world: World, number: int, source: Transaction, postings: Iterable[Posting]) -> Json:
    def line(posting: Posting) -> Json:
        account = world.require(Account, posting.account_id)
        return {
            **{f"Account{name}": value for name, value in _fields(account, "id", "code", "type", "name").items()},
            "Description": posting.description,
            "NetAmount": posting.amount,
            "TrackingCategories": _tracking(world, posting.option_ids),
        }

    return {
        "JournalNumber": number,
        **_dated("JournalDate", source.date),
        "Reference": getattr(source, "reference", None) or getattr(source, "narration", None),
        "SourceID": source.id,
        "SourceType": _source_type(world, source),
        "JournalLines": [line(posting) for posting in postings],
    }


def history(world: World, record: Stamped) -> list[Json]:
    """Newest first."""
    events: list[tuple[datetime, str, str | None, str | None]] = [(record.created_at, "Created", None, None)]
    events += [
        (note.created_at, note.changes, note.user, note.details) for note in world.all(Note, record_id=record.id)
    ]
    events += [
        (email.created_at, "Invoice sent", None, f"This invoice has been sent to {', '.join(email.to)}")
        for email in world.all(InvoiceEmail, invoice_id=record.id)
    ]
    return [
        {"Changes": changes, "DateUTC": at, "DateUTCString": f"{at:%Y-%m-%dT%H:%M:%S}", "User": user, "Details": text}
        for at, changes, user, text in sorted(events, key=lambda event: event[0])[::-1]
    ]


def _source_type(world: World, source: Transaction) -> str:
    match source:
        case Claim():
            return source.type
        case Payment():
            return PAYMENT_TYPES[source.document(world).type]
        case Allocation():
            return world.require(CreditNote, source.credit_note_id).type
        case BankTransaction():
            return "CASHPAID" if source.type == "SPEND" else "CASHREC"
    return "TRANSFER" if isinstance(source, BankTransfer) else "MANJOURNAL"


def _fields(part: Part, *names: str) -> Json:
    """The named fields, or all of them, under Xero's names."""

    def shown(value: Any) -> Any:
        if isinstance(value, tuple):
            return [shown(item) for item in value]
        return _fields(value) if isinstance(value, Part) else value

    return {spell(name): shown(getattr(part, name)) for name in names or part.__dict__}


def _whole(record: Stamped) -> Json:
    own = [name for name in record.__dict__ if name not in Stamped.model_fields]
    return {f"{type(record).__name__}ID": record.id, **_fields(record, *own), "UpdatedDateUTC": record.updated_at}


def _midnight(day: date | None) -> datetime | None:
    return datetime.combine(day, time(), UTC) if day else None


def _dated(name: str, day: date | None) -> Json:
    return {name: _midnight(day), f"{name}String": f"{day}T00:00:00" if day else None}


def _owing(world: World, invoices: list[Invoice]) -> Json | None:
    owed = [(cents(invoice.amount_due / invoice.rate), invoice.due_date or world.today) for invoice in invoices]
    overdue = sum((amount for amount, due in owed if due < world.today), ZERO)
    return {"Outstanding": sum((amount for amount, _ in owed), ZERO), "Overdue": overdue} if owed else None


def _account_link(world: World, id: str) -> Json:
    return {"AccountID": id, **_fields(world.require(Account, id), "code", "name")}


def _contact_link(world: World, id: str) -> Json:
    return {"ContactID": id, **_fields(world.require(Contact, id), "name", "contact_number")}


def _trade_link(trade: Trade) -> Json:
    noun = type(trade).__name__
    return {f"{noun}ID": trade.id, f"{noun}Number": trade.number}


def _payment_link(payment: Payment) -> Json:
    return {"PaymentID": payment.id, **_dated("Date", payment.date), **_fields(payment, "amount", "reference")}


def _tracking(world: World, option_ids: Iterable[str]) -> list[Json]:
    options = [world.require(TrackingOption, id) for id in option_ids]
    return [{"Name": world.require(TrackingCategory, one.category_id).name, "Option": one.name} for one in options]


def _coding(world: World, document: Document, line: Line) -> Json:
    account = world.get(Account, line.account_id)
    return {
        "Description": line.description,
        "LineAmount": line.amount,
        "AccountCode": account and account.code,
        "TaxType": line.tax_type,
        "TaxAmount": document.tax_on(line),
        "Tracking": _tracking(world, line.option_ids),
    }


def _line_item(world: World, document: Document, line: Line) -> Json:
    item = world.get(Item, line.item_id)
    figures = _fields(line, "quantity", "unit_amount", "discount_rate", "discount_amount")
    return {"LineItemID": line.id, "ItemCode": item and item.code, **figures, **_coding(world, document, line)}


def _transaction(transaction: Transaction) -> Json:
    return {"Status": transaction.status, **_dated("Date", transaction.date), "UpdatedDateUTC": transaction.updated_at}


def _document(world: World, document: Document) -> Json:
    return {
        **_transaction(document),
        "CurrencyCode": document.currency,
        "CurrencyRate": None if document.currency == BASE_CURRENCY else document.rate,
        **_fields(document, "url", "line_amount_types", "sub_total", "total_tax", "total"),
        "LineItems": [_line_item(world, document, line) for line in document.lines],
    }


def _trade(world: World, trade: Trade) -> Json:
    return {
        **_trade_link(trade),
        "Contact": _contact_link(world, trade.contact_id),
        **_fields(trade, "reference", "sent_to_contact"),
        **_document(world, trade),
    }


def _claim(world: World, claim: Claim) -> Json:
    return {
        "Type": claim.type,
        **_trade(world, claim),
        **_dated("DueDate", claim.due_date),
        "FullyPaidOnDate": _midnight(claim.fully_paid_on),
        "Payments": [_payment_link(payment) for payment in settlement.payments(world, claim)],
    }
