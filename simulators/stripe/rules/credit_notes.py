"""Credit notes, which lower an open invoice or give back part of a paid one."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from simulators.core import ApiError, NotFound, World
from simulators.stripe.parts import CreditLine
from simulators.stripe.records import CreditNote, Invoice, Refund
from simulators.stripe.rules import customers, invoices, objects, payments
from simulators.stripe.rules.amounts import rounded

SETTLEMENTS = ("refund_amount", "credit_amount", "out_of_band_amount")


def issue(
    world: World,
    invoice: str,
    *,
    amount: int | None = None,
    lines: Iterable[Mapping[str, Any]] | None = None,
    refund: str | None = None,
    **fields: Any,
) -> CreditNote:
    """`refund` links one that was made before, in place of `refund_amount`."""
    bill = world.require(Invoice, invoice, field="invoice")
    if bill.status in ("draft", "void"):
        raise ApiError(f"You cannot create a credit note for a {bill.status} invoice.", field="invoice")
    if bool(amount) == bool(lines):
        raise ApiError("You must pass exactly one of amount and lines.", reason="missing", field="amount")
    credited = [_line(bill, line) for line in lines or ()] or [CreditLine(amount=amount or 0)]
    amount = sum(_worth(bill, line) for line in credited)
    if refund:
        fields["refund_amount"] = _linked(world, bill, refund).amount
    _check_amount(bill, amount, sum(fields.get(name) or 0 for name in SETTLEMENTS))
    note = objects.create(
        world,
        CreditNote,
        invoice=bill.id,
        customer=bill.customer,
        number=f"{bill.number}-CN-{len(world.all(CreditNote, invoice=bill.id)) + 1:02}",
        amount=amount,
        currency=bill.currency,
        type="post_payment" if bill.status == "paid" else "pre_payment",
        lines=credited,
        refund=refund,
        **fields,
    )
    with world.consequences():
        if note.type == "post_payment":
            return _give_back(world, bill, note)
        if not (lowered := _lower(world, bill, amount)).amount_due:
            invoices.move(world, lowered, "paid")
    return note


def void(world: World, note: CreditNote) -> CreditNote:
    bill = world.require(Invoice, note.invoice)
    if note.status == "void" or bill.status != "open":
        raise ApiError("You can only void an issued credit note while its invoice is open.")
    with world.consequences():
        _lower(world, bill, -note.amount)
    return world.update(note, status="void", voided_at=world.now)


def _line(bill: Invoice, wanted: Mapping[str, Any]) -> CreditLine:
    quantity = wanted.get("quantity")
    if wanted["type"] == "custom_line_item":
        if not (wanted.get("description") and wanted.get("unit_amount")) or wanted.get("amount"):
            raise ApiError("A custom_line_item takes description, unit_amount and quantity.", field="lines")
        amount = wanted["unit_amount"] * (quantity or 1)
        return CreditLine(amount=amount, description=wanted["description"], quantity=quantity or 1)
    id = wanted.get("invoice_line_item") or ""
    line = next((line for line in bill.lines if line.line_id == id), None)
    if line is None:
        raise NotFound("line on this invoice", id, field="lines")
    if bool(quantity) == bool(wanted.get("amount")) or wanted.get("unit_amount"):
        raise ApiError("An invoice_line_item takes either amount or quantity.", field="lines")
    amount = wanted.get("amount") or rounded(Fraction(line.amount * (quantity or 0), line.quantity or 1))
    if amount > line.amount:
        raise ApiError(f"You cannot credit more than the line's amount ({line.amount}).", field="lines")
    return CreditLine(
        type="invoice_line_item", amount=amount, description=line.description, quantity=quantity, invoice_line_item=id
    )


def _worth(bill: Invoice, line: CreditLine) -> int:
    """Crediting one of the invoice's lines also reverses its share of discounts and tax."""
    if line.invoice_line_item and bill.subtotal:
        return rounded(Fraction(line.amount * bill.total, bill.subtotal))
    return line.amount


def _linked(world: World, bill: Invoice, refund_id: str) -> Refund:
    refund = world.require(Refund, refund_id, field="refund")
    if refund.charge != bill.charge or world.first(CreditNote, refund=refund.id):
        raise ApiError("The refund must be of this invoice's charge, and on no other credit note.", field="refund")
    return refund


def _check_amount(bill: Invoice, amount: int, settled: int) -> None:
    is_paid = bill.status == "paid"
    credited = bill.pre_payment_credit_notes_amount + bill.post_payment_credit_notes_amount
    most = bill.total - credited if is_paid else bill.amount_due
    if not 0 < amount <= most:
        raise ApiError(f"The credit note amount ({amount}) must be between 1 and {most}.", field="amount")
    if is_paid and settled != amount:
        message = f"The sum of {', '.join(SETTLEMENTS)} ({settled}) must equal the credit note amount ({amount})."
        raise ApiError(message, field="amount")
    if settled and not is_paid:
        raise ApiError(f"{', '.join(SETTLEMENTS)} can only be set when the invoice is paid.", field="invoice")


def _lower(world: World, bill: Invoice, amount: int) -> Invoice:
    credited = bill.pre_payment_credit_notes_amount + amount
    return world.update(bill, amount_due=bill.amount_due - amount, pre_payment_credit_notes_amount=credited)


def _give_back(world: World, bill: Invoice, note: CreditNote) -> CreditNote:
    world.update(bill, post_payment_credit_notes_amount=bill.post_payment_credit_notes_amount + note.amount)
    if note.refund_amount and not note.refund:
        if not (bill.charge and bill.amount_paid):
            raise ApiError("This invoice has no charge to refund.", field="refund_amount")
        note = world.update(note, refund=payments.refund(world, bill.charge, note.refund_amount).id)
    if note.credit_amount:
        cause = {"type": "credit_note", "credit_note": note.id, "invoice": bill.id}
        entry = customers.adjust_balance(world, bill.customer, -note.credit_amount, bill.currency, **cause)
        note = world.update(note, customer_balance_transaction=entry.id)
    return note
