"""The rules of settling and moving money: payments, allocations of credit and bank transfers."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, World
from simulators.xero import rules
from simulators.xero.parts import BASE_CURRENCY, ZERO
from simulators.xero.records import (
    Account,
    Allocation,
    BankTransfer,
    BatchPayment,
    Claim,
    CreditNote,
    Invoice,
    Payment,
    Transaction,
)

C = TypeVar("C", bound=Claim)
T = TypeVar("T", bound=Transaction)


def payments(world: World, claim: Claim) -> list[Payment]:
    return world.all(Payment, document_id=claim.id, status="AUTHORISED")


def allocations(world: World, claim: Claim) -> list[Allocation]:
    side = "invoice_id" if isinstance(claim, Invoice) else "credit_note_id"
    return world.all(Allocation, **{side: claim.id}, status="AUTHORISED")


def settled(world: World, claim: Claim, by: date = date.max) -> tuple[Decimal, Decimal]:
    """How much had been paid, and how much credited, by the end of a day."""
    paid = sum((payment.amount for payment in payments(world, claim) if payment.date <= by), ZERO)
    return paid, sum((share.amount for share in allocations(world, claim) if share.date <= by), ZERO)


def refresh(world: World, claim: C) -> C:
    """Bring a document's balance and status into line with what settles it."""
    paid, credited = settled(world, claim)
    due = ZERO if claim.gone() else claim.total - paid - credited
    changes: dict[str, Any] = {"amount_paid": paid, "amount_credited": credited, "amount_due": due}
    if claim.is_posted:
        days = [entry.date for entry in (*payments(world, claim), *allocations(world, claim))]
        changes["status"] = "AUTHORISED" if due else "PAID"
        changes["fully_paid_on"] = None if due else max(days, default=claim.date)
    with world.consequences():
        return world.update(claim, **changes, updated_at=world.now)


def bank_account(world: World, key: str) -> Account:
    account = rules.active_account(world, key)
    if account.type != "BANK":
        raise ApiError(f"Account '{account.name}' is not a bank account.")
    return account


def pay(world: World, claim: Claim, account: Account, /, *, rate: Decimal | None = None, **fields: Any) -> Payment:
    if account.type != "BANK" and not account.enable_payments_to_account:
        raise ApiError("Account type is invalid for a payment: use a bank account or one with payments enabled.")
    if account.currency_code not in (None, BASE_CURRENCY, claim.currency):
        raise ApiError(f"An account in {account.currency_code} cannot settle a document in {claim.currency}.")
    if rate is None or claim.currency == BASE_CURRENCY:
        rate = rules.going_rate(world, claim.currency)
    payment = _post(world, Payment, document_id=claim.id, account_id=account.id, rate=rate, **fields)
    _settle(world, claim, payment.amount)
    return payment


def pay_batch(
    world: World, account: Account, shares: Sequence[tuple[Invoice, Decimal, str | None]], /, **fields: Any
) -> BatchPayment:
    """Each share is an invoice, the amount paid on it and that payment's reference."""
    if any((invoice.type, invoice.currency) != (shares[0][0].type, BASE_CURRENCY) for invoice, _, _ in shares):
        raise ApiError("A batch must be all bills or all sales invoices, in the base currency.")
    batch = rules.create(world, BatchPayment, account_id=account.id, **fields)
    for invoice, amount, reference in shares:
        pay(world, invoice, account, amount=amount, reference=reference, date=batch.date, batch_id=batch.id)
    return batch


def allocate(world: World, credit: CreditNote, invoice: Invoice, /, **fields: Any) -> Allocation:
    if any(getattr(credit, name) != getattr(invoice, name) for name in ("is_sale", "contact_id", "currency")):
        raise ApiError("The credit note and the invoice must share a contact, a currency and a side of the ledger.")
    fields.setdefault("date", max(credit.date, invoice.date))
    allocation = _post(world, Allocation, credit_note_id=credit.id, invoice_id=invoice.id, **fields)
    for claim in (credit, invoice):
        _settle(world, claim, allocation.amount)
    return allocation


def transfer(world: World, source: Account, target: Account, /, **fields: Any) -> BankTransfer:
    if source.id == target.id or source.currency_code != target.currency_code:
        raise ApiError("A transfer needs two different bank accounts in the same currency.")
    rate = rules.going_rate(world, source.currency_code or BASE_CURRENCY)
    return _post(world, BankTransfer, from_account_id=source.id, to_account_id=target.id, rate=rate, **fields)


def delete_payment(world: World, payment: Payment) -> Payment:
    if payment.is_reconciled:
        raise ApiError("A payment that has been reconciled with a bank statement cannot be deleted.")
    deleted = _reverse(world, payment)
    refresh(world, payment.document(world))
    return deleted


def delete_batch(world: World, batch: BatchPayment) -> BatchPayment:
    for payment in world.all(Payment, batch_id=batch.id, status="AUTHORISED"):
        delete_payment(world, payment)
    return world.update(batch, status="DELETED", updated_at=world.now)


def delete_allocation(world: World, allocation: Allocation) -> Allocation:
    deleted = _reverse(world, allocation)
    refresh(world, world.require(Invoice, allocation.invoice_id))
    refresh(world, world.require(CreditNote, allocation.credit_note_id))
    return deleted


def delete_transfer(world: World, moved: BankTransfer) -> BankTransfer:
    if moved.from_is_reconciled or moved.to_is_reconciled:
        raise ApiError("A transfer that has been reconciled with a bank statement cannot be deleted.")
    return _reverse(world, moved)


def _post(world: World, kind: type[T], /, **fields: Any) -> T:
    transaction = rules.drafted(world, kind, None, **fields)
    if fields["amount"] <= 0:
        raise ApiError("The Amount must be greater than zero.")
    rules.check_unlocked(world, transaction)
    return world.add(transaction)


def _settle(world: World, claim: Claim, amount: Decimal) -> None:
    claim = world.require(type(claim), claim.id)
    if claim.status != "AUTHORISED":
        raise ApiError(f"Only an AUTHORISED document can be paid or allocated, and this one is {claim.status}.")
    if amount > claim.amount_due:
        raise ApiError(f"The amount exceeds the amount outstanding on this document, {claim.amount_due}.")
    refresh(world, claim)


def _reverse(world: World, transaction: T) -> T:
    if transaction.gone():
        raise ApiError("It has already been deleted.")
    rules.check_unlocked(world, transaction)
    return world.update(transaction, status="DELETED", updated_at=world.now)
