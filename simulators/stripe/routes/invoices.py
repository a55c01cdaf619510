"""Invoices, their items and previews of the next one."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Json, Page, Record, Request, Text, World, doc
from simulators.stripe import present
from simulators.stripe.params import (
    MOST,
    Currency,
    Days,
    Params,
    Priced,
    SignedAmount,
    Span,
    Tagged,
    Timestamp,
    WantedDiscount,
)
from simulators.stripe.parts import ENDED, CollectionMethod, InvoiceStatus
from simulators.stripe.records import Charge, Customer, Invoice, Subscription
from simulators.stripe.routes import api, listed, resource, searchable
from simulators.stripe.routes.subscriptions import ItemChange, Prorating
from simulators.stripe.rules import billing, invoices, objects, payments, subscriptions

DRAFT = {"invoice_id": "draft_id"}


class CustomFieldFields(Params):
    name: Text
    value: Text


class InvoiceChanges(Tagged):
    collection_method: CollectionMethod = "charge_automatically"
    days_until_due: Annotated[Days | None, doc("send_invoice needs this or due_date")] = None
    due_date: Timestamp | None = None
    description: Annotated[str | None, doc("The memo that the customer sees")] = None
    footer: str | None = None
    custom_fields: Annotated[list[CustomFieldFields] | None, doc("Such as a PO number", max_length=4)] = None
    discounts: Annotated[list[WantedDiscount] | None, doc("By default the customer's; empty for none")] = None
    default_tax_rates: list[str] | None = None
    default_payment_method: str | None = None
    auto_advance: bool = False


class NewInvoice(InvoiceChanges):
    customer: Text
    currency: Currency | None = None
    subscription: str | None = None
    pending_invoice_items_behavior: Literal["include", "exclude"] = "exclude"


class Finalizing(Params):
    auto_advance: bool | None = None


class Paying(Params):
    ignored = frozenset({"off_session"})

    paid_out_of_band: Annotated[bool, doc("It was paid outside Stripe: charge nothing")] = False
    payment_method: str | None = None


class PeriodFields(Params):
    start: Timestamp
    end: Timestamp


class Pricing(Params):
    price: Text


class ItemChanges(Priced, Tagged):
    amount: SignedAmount | None = None
    unit_amount: SignedAmount | None = None
    unit_amount_decimal: Annotated[Decimal, doc("In cents", ge=-MOST, le=MOST, decimal_places=12)] | None = None
    pricing: Annotated[Pricing | None, doc("The newer spelling of price")] = None
    description: str | None = None
    period: PeriodFields | None = None
    discountable: bool = True

    def given(self, *omit: str) -> dict[str, Any]:
        return super().given("pricing", *omit) | (self.pricing.given() if self.pricing else {})


class NewItem(ItemChanges):
    customer: Text
    currency: Currency | None = None
    invoice: Annotated[str | None, doc("A draft to put it on")] = None
    subscription: str | None = None


class NewLines(Params):
    lines: Annotated[list[ItemChanges], doc(min_length=1, max_length=250)]


class SubscriptionDetails(Prorating):
    items: list[ItemChange] | None = None


class Preview(Params):
    customer: str | None = None
    subscription: str | None = None
    subscription_details: SubscriptionDetails = SubscriptionDetails()


@api.get("/invoices")
def list_invoices(
    world: World,
    request: Request,
    page: Page,
    customer: str | None = None,
    subscription: str | None = None,
    status: InvoiceStatus | None = None,
    collection_method: CollectionMethod | None = None,
    created: Span | None = None,
    due_date: Span | None = None,
) -> Json:
    """List customers' invoices with their lines, newest first. Unpaid and overdue ones have status=open."""
    return listed(
        world,
        request,
        page,
        world.all(Invoice),
        customer=customer,
        subscription=subscription,
        status=status,
        collection_method=collection_method,
        created=created,
        due_date=due_date,
    )


searchable(Invoice, "invoices", "Find invoices by number, total or metadata.", "status:'paid' AND total>10000")


def draft_invoice(world: World, body: NewInvoice) -> Invoice:
    includes = body.pending_invoice_items_behavior == "include" or body.subscription is not None
    return invoices.draft(world, include_pending=includes, **body.given("pending_invoice_items_behavior"))


def delete_draft(world: World, invoice: Invoice) -> None:
    if invoice.status != "draft":
        raise ApiError("You can only delete draft invoices. Void a finalized one.")
    world.delete(invoice)


bills = resource(Invoice, "/invoices/{invoice_id}")
bills.get("Get an invoice. expand[]=charge, customer or subscription adds that object.")
bills.create(
    "Create a draft invoice to bill a customer. It starts empty: add invoice items with its id, or take in the pending "
    "ones with pending_invoice_items_behavior=include. Then finalize it.",
    NewInvoice,
    draft_invoice,
    example={"customer": "<customer_id>", "collection_method": "send_invoice", "days_until_due": 30},
    read_back="list_invoices",
)
bills.update(
    "Edit a draft invoice's terms, due date, discounts or tax. A finalized one changes only its memo, metadata, "
    "auto_advance and card.",
    InvoiceChanges,
    lambda world, invoice, body: invoices.change(world, invoice, **body.given()),
    example={"metadata": {"po": "4471"}},
    read_back="get_invoice",
)
bills.delete("Delete a draft invoice with its items.", delete_draft, using=DRAFT)


@api.post("/invoices/{invoice_id}/finalize", using=DRAFT)
def finalize_invoice(world: World, invoice_id: str, body: Finalizing) -> Json:
    """Issue a draft invoice: it gets its number, takes up the customer's balance and becomes open for payment."""
    invoice = invoices.finalize(world, world.require(Invoice, invoice_id))
    with world.consequences():
        return present.show(world, world.update(invoice, **body.model_dump(exclude_none=True)))


@api.post("/invoices/{invoice_id}/pay", example={"paid_out_of_band": True}, read_back="get_invoice")
def pay_invoice(world: World, invoice_id: str, body: Paying) -> Json:
    """Collect an invoice by charging the customer's card now, or, with paid_out_of_band, mark it paid by bank
    transfer, check or cash."""
    invoice = world.require(Invoice, invoice_id)
    invoice = invoices.pay(world, invoice, out_of_band=body.paid_out_of_band, payment_method=body.payment_method)
    if invoice.status != "paid":
        payments.require_success(world.require(Charge, invoice.charge or ""))
    return present.show(world, invoice)


@api.post("/invoices/{invoice_id}/send", using=DRAFT)
def send_invoice(world: World, invoice_id: str) -> Json:
    """Email an invoice or a reminder of it to the customer, finalizing a draft first. Only for send_invoice."""
    return present.show(world, invoices.send(world, world.require(Invoice, invoice_id)))


@api.post("/invoices/{invoice_id}/void", read_back="get_invoice")
def void_invoice(world: World, invoice_id: str) -> Json:
    """Cancel an open invoice for good. A paid one needs a credit note instead."""
    return present.show(world, invoices.void(world, world.require(Invoice, invoice_id)))


@api.post("/invoices/{invoice_id}/mark_uncollectible", read_back="get_invoice")
def mark_invoice_uncollectible(world: World, invoice_id: str) -> Json:
    """Write off an open invoice as bad debt."""
    return present.show(world, invoices.write_off(world, world.require(Invoice, invoice_id)))


@api.get("/invoices/{invoice_id}/lines")
def list_invoice_lines(world: World, page: Page, invoice_id: str) -> Json:
    """List the lines of an invoice."""
    lines = {line.line_id: line for line in world.require(Invoice, invoice_id).lines}
    found = page.of([Record(id=id) for id in lines])
    shown = [present.line(world, lines[entry.id]) for entry in found.items]
    return present.collection(f"/v1/invoices/{invoice_id}/lines", shown, has_more=found.more)


@api.post(
    "/invoices/{invoice_id}/add_lines", example={"lines": [{"amount": 15000, "description": "Setup"}]}, using=DRAFT
)
def add_invoice_lines(world: World, invoice_id: str, body: NewLines) -> Json:
    """Add several lines to a draft invoice at once."""
    customer = world.require(Invoice, invoice_id).customer
    for line in body.lines:
        invoices.add_item(world, customer, invoice=invoice_id, **line.given())
    return present.show(world, world.require(Invoice, invoice_id))


@api.post(
    "/invoices/create_preview",
    example={
        "subscription": "<subscription_id>",
        "subscription_details": {"items": [{"id": "<item_id>", "quantity": 9}]},
    },
    reads=True,
)
def preview_invoice(world: World, body: Preview) -> Json:
    """Preview a subscription's next invoice, with the prorations that a change would bring. Nothing is saved."""
    trial = world.fork()
    if body.subscription:
        candidates = [trial.require(Subscription, body.subscription, field="subscription")]
    else:
        candidates = trial.all(Subscription, customer=objects.find(trial, Customer, body.customer or "", "customer").id)
    renewing = [found for found in candidates if found.status not in ENDED and not found.cancel_at_period_end]
    if not renewing:
        raise ApiError("No upcoming invoices for this customer.", status=404, code="invoice_upcoming_none")
    before = min(renewing, key=lambda found: found.current_period_end)
    after = subscriptions.change(trial, before, **body.subscription_details.given())
    if after.latest_invoice != before.latest_invoice:
        invoice = trial.require(Invoice, after.latest_invoice or "")
    else:
        with trial.at(after.current_period_end):
            invoice = billing.draft(trial, billing.begin_period(trial, after), "upcoming")
    unissued = {"status": "draft", "number": None, "charge": None, "payment_intent": None}
    return present.show(
        trial, invoice.but(id=f"upcoming_{invoice.id}", amount_paid=0, status_transitions={}, **unissued)
    )


@api.get("/invoices/upcoming", query={"subscription": "<subscription_id>"})
def get_upcoming_invoice(world: World, customer: str | None = None, subscription: str | None = None) -> Json:
    """See what a customer or subscription will be billed at the next renewal."""
    return preview_invoice(world, Preview(customer=customer, subscription=subscription))


@api.get("/invoiceitems")
def list_invoice_items(
    world: World,
    request: Request,
    page: Page,
    customer: str | None = None,
    invoice: str | None = None,
    pending: Annotated[bool | None, doc("True for those that are on no invoice yet")] = None,
    created: Span | None = None,
) -> Json:
    """List invoice items: one-off charges, credits and prorations, pending or invoiced."""
    items = invoices.all_items(world)
    holders = {item.id: holder for item, holder in items}
    return listed(
        world,
        request,
        page,
        [item for item, holder in items if invoice is None or (holder and holder.id == invoice)],
        where=lambda item: pending in (None, holders[item.id] is None),
        show=lambda world, item: present.invoice_item(world, item, holders[item.id]),
        customer=customer,
        created=created,
    )


@api.get("/invoiceitems/{invoice_item_id}")
def get_invoice_item(world: World, invoice_item_id: str) -> Json:
    """Get an invoice item."""
    return present.invoice_item(world, *invoices.find_item(world, invoice_item_id))


@api.post(
    "/invoiceitems",
    example={"customer": "<customer_id>", "invoice": "<draft_id>", "amount": 15000, "description": "Setup"},
    read_back="list_invoice_items",
)
def create_invoice_item(world: World, body: NewItem) -> Json:
    """Add a line (a one-off charge, or a credit if negative) to a draft invoice. Without invoice, it waits for the
    customer's next one. Give amount, or else a quantity with unit_amount or a one-time price."""
    return get_invoice_item(world, invoices.add_item(world, **body.given()).id)


@api.post("/invoiceitems/{invoice_item_id}", example={"amount": 12000}, read_back="get_invoice_item")
def update_invoice_item(world: World, invoice_item_id: str, body: ItemChanges) -> Json:
    """Correct an invoice item that is pending or on a draft."""
    invoices.change_item(world, *invoices.find_item(world, invoice_item_id), **body.given())
    return get_invoice_item(world, invoice_item_id)


@api.delete("/invoiceitems/{invoice_item_id}")
def delete_invoice_item(world: World, invoice_item_id: str) -> Json:
    """Delete an invoice item or proration that is pending or on a draft."""
    invoices.remove_item(world, *invoices.find_item(world, invoice_item_id))
    return present.deleted("invoiceitem", invoice_item_id)
