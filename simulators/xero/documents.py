"""The rules of transactions with lines: invoices, bills, credit notes, orders, bank transactions and journals."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, World, cents, ids
from simulators.xero import rules, settlement
from simulators.xero.parts import BASE_CURRENCY, ZERO, Line, Pricing
from simulators.xero.records import (
    Account,
    BankTransaction,
    Claim,
    Contact,
    CreditNote,
    Document,
    Invoice,
    InvoiceEmail,
    Item,
    ManualJournal,
    PurchaseOrder,
    TrackingOption,
    Trade,
)

D = TypeVar("D", bound=Document)
C = TypeVar("C", bound=Claim)

NEW = "NEW"
OPENING = ("DRAFT", "SUBMITTED", "AUTHORISED")
# The statuses that may be asked for from each status. One that is not a key is final.
CLAIM_STEPS = {
    NEW: OPENING,
    "DRAFT": (*OPENING, "DELETED"),
    "SUBMITTED": (*OPENING, "DELETED"),
    "AUTHORISED": ("AUTHORISED", "VOIDED"),
    "PAID": ("PAID",),
}
ORDER_STEPS = CLAIM_STEPS | dict.fromkeys(("AUTHORISED", "BILLED"), ("AUTHORISED", "BILLED", "DELETED"))
JOURNAL_STEPS = {NEW: ("DRAFT", "POSTED"), "DRAFT": ("DRAFT", "POSTED", "DELETED"), "POSTED": ("POSTED", "VOIDED")}
BANK_STEPS = {NEW: ("AUTHORISED",), "AUTHORISED": ("AUTHORISED", "DELETED")}
PREFIXES: dict[type[Trade], str] = {Invoice: "INV-", CreditNote: "CN-", PurchaseOrder: "PO-"}


def line(
    world: World,
    *,
    selling: bool = False,
    item: Item | None = None,
    account: Account | None = None,
    options: Iterable[TrackingOption] = (),
    amount: Decimal | None = None,
    **fields: Any,
) -> Line:
    """What is not given comes from the item, then from the account, and the amount from the quantity and price."""
    fields = {name: value for name, value in fields.items() if value is not None}
    pricing = Pricing()
    if item:
        pricing = item.sales_details if selling else item.purchase_details
        fields.setdefault("description", (item.description if selling else item.purchase_description) or item.name)
    if account is None and pricing.account_code:
        account = rules.active_account(world, pricing.account_code)
    if account and (account.type == "BANK" or account.system_account in ("DEBTORS", "CREDITORS")):
        raise ApiError(f"Account '{account.name}' is not valid on a line: it is a bank or control account.")
    tax = rules.tax_rate(world, fields.get("tax_type") or pricing.tax_type or (account.tax_type if account else "NONE"))
    chosen = list(options)
    if len({option.category_id for option in chosen}) < len(chosen):
        raise ApiError("A line can have only one option of each tracking category.")
    fields |= {
        "id": fields.get("id") or ids.uuid(world.draw("xero.line")),
        "account_id": account and account.id,
        "item_id": item and item.id,
        "option_ids": sorted(option.id for option in chosen),
        "tax_type": tax.id,
        "tax_percent": tax.percent,
    }
    return Line.model_validate(fields | _figures(fields, amount, pricing.unit_price or ZERO))


def _figures(fields: Mapping[str, Any], amount: Decimal | None, list_price: Decimal) -> dict[str, Decimal]:
    quantity, price = fields.get("quantity", Decimal(1)), fields.get("unit_amount")
    share, off = 1 - fields.get("discount_rate", ZERO) / 100, fields.get("discount_amount", ZERO)
    if amount is not None and price is None and quantity and share:
        return {"amount": amount, "unit_amount": round((amount + off) / share / quantity, 4)}
    if amount is not None and price and share and "quantity" not in fields:
        return {"amount": amount, "quantity": round((amount + off) / share / price, 4)}
    price = list_price if price is None else price
    expected = cents(quantity * price * share - off)
    if amount is not None and abs(amount - expected) > Decimal("0.01"):
        raise ApiError(f"The line total {amount} does not match the expected line total {expected}.")
    return {"amount": expected if amount is None else amount, "unit_amount": price}


def free_number(world: World, kind: type[Trade], start: int | None = None) -> str:
    """The first unused number from `start`, or else the one after the highest."""
    prefix = PREFIXES[kind]
    endings = [trade.number.removeprefix(prefix) for trade in world.all(kind) if trade.number and is_ours(trade)]
    taken = {int(ending) for ending in endings if ending.isdecimal()}
    number = start or max(taken, default=0) + 1
    while number in taken:
        number += 1
    return f"{prefix}{number:04}"


def is_ours(trade: Trade) -> bool:
    """Whether the company numbers it. A supplier's numbers may repeat."""
    return trade.is_sale or isinstance(trade, PurchaseOrder)


def save_claim(world: World, kind: type[C], existing: C | None, /, **fields: Any) -> C:
    """An invoice, a bill or a credit note."""
    claim = _numbered(world, _drafted(world, kind, existing, CLAIM_STEPS, fields))
    if existing and claim.type != existing.type:
        raise ApiError("The Type of a document cannot be changed.")
    if existing and (existing.amount_paid or existing.amount_credited):
        fixed = ("status", "total", "date", "currency", "rate", "contact_id")
        if any(getattr(claim, name) != getattr(existing, name) for name in fixed):
            raise ApiError(
                "This document has payments or credit allocated to it. Remove them before you void it or change "
                "its total, date, currency or contact."
            )
    if claim.total < 0:
        raise ApiError("The Total for this document must be greater than or equal to zero.")
    if claim.type == "ACCPAY" and any(line.discount_rate or line.discount_amount for line in claim.lines):
        raise ApiError("Discounts are not supported on bills.")
    if claim.is_posted and kind is Invoice and claim.due_date is None:
        raise ApiError("The document DueDate field must be specified.", reason="missing")
    if claim.sent_to_contact and claim.status == "DRAFT":
        raise ApiError("Only an approved document can be marked as sent.")
    rules.store(world, claim)
    with world.consequences():
        contact = world.require(Contact, claim.contact_id)
        world.update(contact, **{"is_customer" if claim.is_sale else "is_supplier": True})
    return settlement.refresh(world, claim)


def save_order(world: World, existing: PurchaseOrder | None, /, **fields: Any) -> PurchaseOrder:
    order = _numbered(world, _drafted(world, PurchaseOrder, existing, ORDER_STEPS, fields))
    if not order.lines:
        raise ApiError("One or more line items must be specified.", reason="missing")
    return rules.store(world, order)


def save_bank_transaction(world: World, existing: BankTransaction | None, /, **fields: Any) -> BankTransaction:
    if "account_id" in fields:
        bank = settlement.bank_account(world, fields["account_id"])
        if fields.setdefault("currency", bank.currency_code) != bank.currency_code:
            raise ApiError(f"The currency must be that of the bank account, {bank.currency_code}.")
    entry = _drafted(world, BankTransaction, existing, BANK_STEPS, fields)
    if existing and existing.is_reconciled and entry.is_reconciled:
        raise ApiError("This Bank Transaction cannot be edited as it has been reconciled with a Bank Statement.")
    if entry.total <= 0:
        raise ApiError("The Total for this document must be greater than zero.")
    return rules.store(world, entry)


def save_journal(world: World, existing: ManualJournal | None, /, **fields: Any) -> ManualJournal:
    journal = _drafted(world, ManualJournal, existing, JOURNAL_STEPS, fields)
    if len(journal.lines) < 2 or not all(line.account_id for line in journal.lines):
        raise ApiError("A manual journal needs at least two lines, each with an account.")
    if journal.is_posted and journal.total:
        raise ApiError(f"The total debits must equal the total credits. They differ by {abs(journal.total)}.")
    return rules.store(world, journal)


def email_invoice(world: World, invoice: Invoice) -> InvoiceEmail:
    if not invoice.is_sale or invoice.status not in ("SUBMITTED", "AUTHORISED", "PAID"):
        raise ApiError("Only a sales invoice that is SUBMITTED, AUTHORISED or PAID can be emailed.")
    contact = world.require(Contact, invoice.contact_id)
    if not contact.email_address:
        raise ApiError("The invoice's contact has no email address.")
    copied = [person.email_address for person in contact.contact_persons if person.include_in_emails]
    text = [
        f"Invoice {invoice.number} from {world.organization.name} for {contact.name}",
        invoice.reference,
        *(f"{line.description} {line.amount}" for line in invoice.lines),
        f"Total {invoice.currency} {invoice.total}. Amount due {invoice.amount_due}.",
        f"Due {invoice.due_date}" if invoice.due_date else None,
    ]
    with world.consequences():
        world.update(invoice, sent_to_contact=True, updated_at=world.now)
    to = [contact.email_address, *filter(None, copied)]
    return rules.create(world, InvoiceEmail, invoice_id=invoice.id, to=to, text="\n".join(filter(None, text)))


def _drafted(
    world: World, kind: type[D], existing: D | None, steps: Mapping[str, tuple[str, ...]], fields: dict[str, Any]
) -> D:
    """With its rate and totals, and past the checks that every document gets."""
    contact = world.get(Contact, fields.get("contact_id"))
    if contact and contact.status != "ACTIVE" and contact.id != getattr(existing, "contact_id", None):
        raise ApiError(f"The contact {contact.name} is archived. Restore it before using it.")
    if contact and contact.default_currency and not existing:
        fields.setdefault("currency", contact.default_currency)
    document = rules.drafted(world, kind, existing, **fields)
    status = existing.status if existing else NEW
    if status not in steps:
        raise ApiError(f"A document that is {status} is not of valid status for modification.")
    if document.status not in steps[status]:
        raise ApiError(f"The status cannot go from {status} to {document.status}, only to {', '.join(steps[status])}.")
    rate = rules.going_rate(world, document.currency)
    if document.currency != BASE_CURRENCY and (
        "rate" in fields or (existing and existing.currency == document.currency)
    ):
        rate = document.rate
    sub_total = sum(map(document.before_tax, document.lines), ZERO)
    tax = sum(map(document.tax_on, document.lines), ZERO)
    document = document.but(rate=rate, sub_total=sub_total, total_tax=tax, total=sub_total + tax)
    if document.is_posted:
        _check_complete(document)
    if not existing or _effect(world, existing) != _effect(world, document):
        for version in filter(None, (existing, document)):
            rules.check_unlocked(world, version)
    return document


def _effect(world: World, document: Document) -> tuple[object, ...]:
    return document.is_posted, document.date, document.implied(world)


def _check_complete(document: Document) -> None:
    if not document.lines:
        raise ApiError("One or more line items must be specified.", reason="missing")
    if any(line.amount and not line.account_id for line in document.lines):
        raise ApiError("Account code or ID must be specified on every line.", reason="missing")
    if isinstance(document, Claim) and not all(line.description for line in document.lines):
        raise ApiError("The Description field is mandatory on every line.", reason="missing")


def _numbered(world: World, document: D) -> D:
    if not isinstance(document, Trade) or not is_ours(document):
        return document
    kind = type(document)
    numbered = document.but(number=document.number or free_number(world, kind))
    rules.check_unique(
        numbered, "number", filter(is_ours, world.all(kind)), f"The number {numbered.number} must be unique."
    )
    return numbered
