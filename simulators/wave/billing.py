"""Invoices: how they are priced, sent and paid."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, Json, World, cents
from simulators.wave import rules
from simulators.wave.records import Account, Customer, Invoice, InvoicePayment, Item, Mail, Product, SalesTax, Tax

PAYABLE_INTO = ("CASH_AND_BANK", "MONEY_IN_TRANSIT", "CREDIT_CARD", "LOANS", "CUSTOMER_PREPAYMENTS_AND_CREDITS")


def total_of(amounts: Iterable[Decimal]) -> Decimal:
    return cents(sum(amounts, Decimal(0)))


def add_invoice(
    world: World, customer_id: str, items: Sequence[Json] = (), status: str = "DRAFT", **fields: Any
) -> Invoice:
    day = fields.get("invoice_date", world.today)
    fields = {"invoice_number": _next_number(world), "invoice_date": day, "due_date": day, **fields}
    invoice = rules.create(world, Invoice, customer_id=customer_id, **fields)
    return revise(world, invoice, items=items, status=status)


def revise(world: World, invoice: Invoice, **fields: Any) -> Invoice:
    """Items replace the old ones. Whatever changes, the invoice is checked and priced again."""
    if status := fields.pop("status", None):
        if status == "DRAFT" and invoice.approved:
            raise ApiError("An approved invoice cannot go back to being a draft.")
        fields["approved"] = status == "SAVED"
    if "items" in fields:
        fields["items"] = [_item(world, **item) for item in fields["items"] or ()]
    if "discounts" in fields:
        fields["discounts"] = fields["discounts"] or ()
    if invoice.amount_paid and fields.get("customer_id", invoice.customer_id) != invoice.customer_id:
        raise ApiError("An invoice with payments cannot be given to another customer.")
    invoice = rules.change(world, invoice, **fields)
    world.require(Customer, invoice.customer_id)
    if len(world.all(Invoice, invoice_number=invoice.invoice_number)) > 1:
        raise ApiError(f"The invoice number {invoice.invoice_number} is already in use.", code="NOT_UNIQUE")
    if invoice.due_date < invoice.invoice_date:
        raise ApiError("The due date cannot be before the invoice date.")
    if invoice.approved and not invoice.items:
        raise ApiError("An invoice needs at least one item to be approved.")
    return _priced(world, invoice) if fields.keys() & {"items", "discounts", "invoice_date"} else invoice


def clone(world: World, invoice: Invoice) -> Invoice:
    kept = invoice.model_dump(include={"items", "discounts", "title", "subhead", "po_number", "memo", "footer"})
    for item in kept["items"]:
        del item["account_id"], item["subtotal"]
    due = world.today + (invoice.due_date - invoice.invoice_date)
    return add_invoice(world, invoice.customer_id, due_date=due, **kept)


def mark_sent(world: World, invoice: Invoice, method: str, **fields: Any) -> Invoice:
    if not invoice.approved:
        raise ApiError("A draft invoice must be approved before it is sent.")
    sent = {"last_sent_via": method, "last_sent_at": world.now, **fields}
    return rules.change(world, invoice, **(dict.fromkeys(sent) if method == "NOT_SENT" else sent))


def mail(
    world: World,
    invoice: Invoice,
    payment: InvoicePayment | None,
    to: Sequence[str],
    subject: str = "",
    message: str = "",
    cc_myself: bool = False,
    attach_pdf: bool = False,
) -> None:
    """Email an invoice, or the receipt for one of its payments."""
    if not to:
        raise ApiError("Give at least one address to send to.", reason="missing")
    with world.consequences():
        if payment:
            rules.change(world, invoice)
        else:
            mark_sent(world, invoice, "WAVE")
    title = f"{'Payment receipt for invoice' if payment else 'Invoice'} #{invoice.invoice_number}"
    paid = f"Paid: ${payment.amount:,}" if payment else ""
    summary = f"{title}. Total: ${invoice.total:,}. Amount due: ${invoice.amount_due:,} by {invoice.due_date}."
    lines = [message, summary, paid, *(item.description for item in invoice.items), invoice.memo, invoice.footer]
    recipients = {address.lower() for address in (*to, *([world.organization.me.email] if cc_myself else []))}
    world.add(
        Mail(
            id=world.new_id(Mail),
            invoice_id=invoice.id,
            invoice_payment_id=payment.id if payment else None,
            to=tuple(sorted(recipients)),
            subject=subject or f"{title} from {world.organization.name}",
            text="\n".join(filter(None, lines)),
            attach_pdf=attach_pdf,
        )
    )


def pay(world: World, invoice: Invoice, **fields: Any) -> InvoicePayment:
    if not invoice.approved:
        raise ApiError("A draft invoice must be approved before a payment is recorded.")
    return settle(world, rules.create(world, InvoicePayment, invoice_id=invoice.id, **fields))


def settle(world: World, payment: InvoicePayment) -> InvoicePayment:
    """Bring the invoice up to date with a payment that was made, changed or deleted."""
    if world.get(InvoicePayment, payment.id):
        account = rules.usable(world, Account, payment.payment_account_id)
        if account.subtype not in PAYABLE_INTO:
            raise ApiError(f"'{account.name}' cannot take payments. Use an account of: {', '.join(PAYABLE_INTO)}.")
    paid = total_of(other.amount for other in world.all(InvoicePayment, invoice_id=payment.invoice_id))
    with world.consequences():
        rules.change(world, world.require(Invoice, payment.invoice_id), amount_paid=paid)
    return payment


def _next_number(world: World) -> str:
    """One more than the latest invoice's, keeping its prefix and zeros."""
    taken = [invoice.invoice_number for invoice in world.all(Invoice)]
    found = re.fullmatch(r"(.*?)([0-9]{1,15})", taken[-1]) if taken else None
    prefix, digits = found.groups() if found else ("", "0")
    numbers = (f"{prefix}{int(digits) + step:0{len(digits)}}" for step in range(1, len(taken) + 2))
    return next(number for number in numbers if number not in taken)


def _item(
    world: World, product_id: str, quantity: Decimal = Decimal(1), taxes: Sequence[Json] | None = None, **given: Any
) -> Item:
    """What is not given comes from the product."""
    product = rules.usable(world, Product, product_id)
    if product.income_account_id is None:
        raise ApiError(f"'{product.name}' is not sold: give it an income account with productPatch.")
    tax_ids = product.default_sales_tax_ids if taxes is None else sorted({tax["sales_tax_id"] for tax in taxes})
    price = given.get("unit_price", product.unit_price)
    return Item(
        product_id=product.id,
        account_id=product.income_account_id,
        description=given.get("description", product.description),
        quantity=quantity,
        unit_price=price,
        subtotal=quantity * price,
        taxes=tuple(Tax(sales_tax_id=rules.usable(world, SalesTax, id).id, amount=Decimal(0)) for id in tax_ids),
    )


def _priced(world: World, invoice: Invoice) -> Invoice:
    """A discount comes off every item in proportion, before tax. A compound tax is charged on the others too."""
    subtotal, off = total_of(item.subtotal for item in invoice.items), Decimal(0)
    for discount in invoice.discounts:
        is_fixed = discount.discount_type == "FIXED"
        size, other = (discount.amount, discount.percentage) if is_fixed else (discount.percentage, discount.amount)
        if size is None or other is not None:
            raise ApiError("A FIXED discount takes only an amount, and a PERCENTAGE discount only a percentage.")
        off = size if is_fixed else cents(subtotal * size / 100)
    if off > subtotal:
        raise ApiError("An invoice's total cannot be negative.")

    def taxed(item: Item) -> Item:
        base = item.subtotal * (subtotal - off) / subtotal if off else item.subtotal
        taxes = [world.require(SalesTax, tax.sales_tax_id) for tax in item.taxes]
        simple = total_of(cents(base * tax.rate_on(invoice.invoice_date)) for tax in taxes if not tax.is_compound)
        amounts = {tax.id: (base + simple * tax.is_compound) * tax.rate_on(invoice.invoice_date) for tax in taxes}
        return item.but(taxes=[Tax(sales_tax_id=id, amount=amount) for id, amount in amounts.items()])

    items = [taxed(item) for item in invoice.items]
    total = subtotal - off + total_of(tax.amount for item in items for tax in item.taxes)
    return world.update(invoice, items=items, discount_total=off, total=total)
