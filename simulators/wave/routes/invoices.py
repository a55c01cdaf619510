from datetime import date, datetime
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, Json, World
from simulators.families.graphql import children, link
from simulators.wave import billing, rules
from simulators.wave.billing import total_of
from simulators.wave.records import Account, Customer, Invoice, InvoicePayment, Product, SalesTax
from simulators.wave.routes import api, connection, money, price, succeeded

UNPAID = ("SAVED", "SENT", "VIEWED", "PARTIAL", "OVERDUE")


@api.query(
    """{ business(id: "<businessId>") { invoices(pageSize: 20) { pageInfo { totalPages } edges { node {
    id invoiceNumber status customer { name } dueDate total { value } amountDue { value } } } } } }""",
    under="Business",
)
def invoices(
    world: World,
    business: Json,
    status: str | None = None,
    customer_id: str | None = None,
    invoice_number: str = "",
    invoice_date_start: date = date.min,
    invoice_date_end: date = date.max,
    amount_due: Decimal | None = None,
    **page: Any,
) -> Json:
    """List or search invoices. UNPAID covers every approved one still owed; invoiceNumber matches any part."""

    def value(invoice: Invoice, name: str) -> Any:
        computed = {
            "customer_name": world.require(Customer, invoice.customer_id).name,
            "due_at": invoice.due_date,
            "status": invoice.status_on(world.today),
            "invoice_number": invoice.invoice_number.zfill(30),
        }
        return computed[name] if name in computed else getattr(invoice, name)

    found = [
        invoice
        for invoice in world.all(Invoice)
        if (status is None or invoice.status_on(world.today) in (UNPAID if status == "UNPAID" else [status]))
        and customer_id in (None, invoice.customer_id)
        and invoice_number.casefold() in invoice.invoice_number.casefold()
        and invoice_date_start <= invoice.invoice_date <= invoice_date_end
        and amount_due in (None, invoice.amount_due)
    ]
    return connection(found, value=value, **page)


@api.query(
    """{ business(id: "<businessId>") { invoice(id: "<invoice_id>") { status memo lastSentAt modifiedAt
    items { product { name } description quantity unitPrice total { value } }
    payments { id amount paymentDate } } } }""",
    under="Business",
)
def invoice(world: World, business: Json, id: str) -> Invoice:
    """Read one invoice with its line items and the payments made on it."""
    return world.require(Invoice, id)


@api.mutation(
    """{ invoiceCreate(input: {businessId: "<businessId>", customerId: "<customer_id>", dueDate: "2030-01-31",
    items: [{productId: "<product_id>", description: "March", quantity: 3, unitPrice: "120.00",
    taxes: [{salesTaxId: "<sales_tax_id>"}]}]}) { didSucceed invoice { id invoiceNumber total { value } } } }"""
)
def invoice_create(world: World, **fields: Any) -> Json:
    """Create an invoice to bill a customer: a DRAFT, or approved with status SAVED. It is not sent.

    It is dated and due today unless given. Items default to their product's price and taxes.
    """
    return succeeded(invoice=billing.add_invoice(world, **fields))


@api.mutation('{ invoicePatch(input: {id: "<invoice_id>", memo: "Thank you."}) { didSucceed } }', patch=True)
def invoice_patch(world: World, id: str, **changes: Any) -> Json:
    """Edit or correct an invoice. items, shaped as in invoiceCreate, replace all the old ones."""
    return succeeded(invoice=billing.revise(world, world.require(Invoice, id), **changes))


@api.mutation('{ invoiceApprove(input: {invoiceId: "<draft_id>"}) { didSucceed invoice { status } } }')
def invoice_approve(world: World, invoice_id: str) -> Json:
    """Approve a draft invoice, which puts it in the books and lets it be sent and paid."""
    draft = world.require(Invoice, invoice_id)
    if draft.approved:
        raise ApiError("Only a draft invoice can be approved.")
    return succeeded(invoice=billing.revise(world, draft, status="SAVED"))


@api.mutation('{ invoiceClone(input: {invoiceId: "<invoice_id>"}) { didSucceed invoice { id invoiceNumber } } }')
def invoice_clone(world: World, invoice_id: str) -> Json:
    """Copy an invoice as a new draft, dated today and with the next number."""
    return succeeded(invoice=billing.clone(world, world.require(Invoice, invoice_id)))


@api.mutation('{ invoiceDelete(input: {invoiceId: "<draft_id>"}) { didSucceed } }')
def invoice_delete(world: World, invoice_id: str) -> Json:
    """Delete an invoice for good, with any payments recorded on it. Wave has no voiding."""
    with world.consequences():
        for payment in world.all(InvoicePayment, invoice_id=invoice_id):
            world.delete(payment)
    world.delete(world.require(Invoice, invoice_id))
    return succeeded()


@api.mutation(
    """{ invoiceSend(input: {invoiceId: "<invoice_id>", to: ["ap@alder.example"], message: "March's invoice.",
    attachPDF: true}) { didSucceed } }"""
)
def invoice_send(world: World, invoice_id: str, **message: Any) -> Json:
    """Email an approved invoice to the customer, or send it again as a reminder."""
    billing.mail(world, world.require(Invoice, invoice_id), None, **message)
    return succeeded(invoice=world.require(Invoice, invoice_id))


@api.mutation('{ invoiceMarkSent(input: {invoiceId: "<invoice_id>", sendMethod: MARKED_SENT}) { didSucceed } }')
def invoice_mark_sent(world: World, invoice_id: str, send_method: str, sent_at: datetime | None = None) -> Json:
    """Mark an approved invoice as sent, without emailing anyone."""
    found = world.require(Invoice, invoice_id)
    return succeeded(invoice=billing.mark_sent(world, found, send_method, last_sent_at=sent_at or world.now))


@api.mutation(
    """{ invoicePaymentCreateManual(input: {invoiceId: "<invoice_id>", paymentAccountId: "<bank_account_id>",
    amount: "100.00", paymentDate: "2027-03-09", paymentMethod: BANK_TRANSFER, exchangeRate: 1}) {
    didSucceed invoicePayment { id } } }"""
)
def invoice_payment_create_manual(world: World, invoice_id: str, **fields: Any) -> Json:
    """Record a customer's payment on an approved invoice, to mark it paid in full or in part."""
    return succeeded(invoice_payment=billing.pay(world, world.require(Invoice, invoice_id), **fields))


@api.mutation('{ invoicePaymentPatch(input: {id: "<payment_id>", amount: "60.00"}) { didSucceed } }', patch=True)
def invoice_payment_patch(world: World, id: str, **changes: Any) -> Json:
    """Correct the amount, date, account or method of a payment on an invoice."""
    payment = rules.change(world, world.require(InvoicePayment, id), **changes)
    return succeeded(invoice_payment=billing.settle(world, payment))


@api.mutation('{ invoicePaymentDelete(input: {id: "<payment_id>"}) { didSucceed } }')
def invoice_payment_delete(world: World, id: str) -> Json:
    """Remove a payment from an invoice, so that the amount is owed again."""
    payment = world.require(InvoicePayment, id)
    world.delete(payment)
    billing.settle(world, payment)
    return succeeded()


@api.mutation(
    """{ invoicePaymentReceiptSend(input: {invoiceId: "<invoice_id>", invoicePaymentId: "<payment_id>",
    to: ["ap@alder.example"]}) { didSucceed } }"""
)
def invoice_payment_receipt_send(world: World, invoice_id: str, invoice_payment_id: str, **message: Any) -> Json:
    """Email the customer a receipt for a payment on an invoice."""
    payment = world.require(InvoicePayment, invoice_payment_id)
    if payment.invoice_id != invoice_id:
        raise ApiError("The payment belongs to another invoice.")
    billing.mail(world, world.require(Invoice, invoice_id), payment, **message)
    return succeeded()


def discounts(world: World, invoice: Invoice) -> list[Json]:
    return [
        {"__typename": f"{discount.discount_type.title()}InvoiceDiscount", **discount.model_dump()}
        for discount in invoice.discounts
    ]


api.fields(
    "Invoice",
    status=lambda world, invoice: invoice.status_on(world.today),
    customer=link(Customer, "customer_id"),
    payments=children(InvoicePayment, "invoice_id"),
    discounts=discounts,
    total=lambda world, invoice: money(invoice.total),
    amount_due=lambda world, invoice: money(invoice.amount_due),
    amount_paid=lambda world, invoice: money(invoice.amount_paid),
    discount_total=lambda world, invoice: money(invoice.discount_total),
    subtotal=lambda world, invoice: money(total_of(item.subtotal for item in invoice.items)),
    tax_total=lambda world, invoice: money(total_of(tax.amount for item in invoice.items for tax in item.taxes)),
    exchange_rate=lambda world, invoice: Decimal(1),
    view_url=lambda world, invoice: f"https://next.waveapps.com/public/invoices/{invoice.id}",
    pdf_url=lambda world, invoice: f"https://accounting.waveapps.com/invoices/{invoice.id}/export",
)
api.fields(
    "InvoiceItem",
    product=link(Product, "product_id"),
    account=link(Account, "account_id"),
    subtotal=lambda world, item: money(item.subtotal),
    total=lambda world, item: money(item.subtotal + total_of(tax.amount for tax in item.taxes)),
    **dict.fromkeys(("unit_price", "price"), lambda world, item: price(item.unit_price)),
)
api.fields("InvoiceItemTax", sales_tax=link(SalesTax, "sales_tax_id"), amount=lambda world, tax: money(tax.amount))
api.fields(
    "InvoicePayment",
    account=link(Account, "payment_account_id"),
    invoice=link(Invoice, "invoice_id"),
    customer=lambda world, payment: world.get(Customer, world.require(Invoice, payment.invoice_id).customer_id),
)
