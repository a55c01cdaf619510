"""Sales invoices, bills, credit notes and purchase orders."""

from typing import Annotated, Any, Literal

from simulators.core import Csv, Json, Money, NotFound, Page, Reply, Request, World, doc
from simulators.families.ledgers import lean
from simulators.xero import documents, present, rules, settlement
from simulators.xero.bodies import Day, DocumentFields, Fields, InvoiceLink, Short
from simulators.xero.endpoint import Endpoint, Order, Summarize, Where, batch_of, envelope, save_each
from simulators.xero.parts import InvoiceStatus, OrderStatus
from simulators.xero.records import Allocation, Claim, CreditNote, Invoice, PurchaseOrder
from simulators.xero.routes import api

LINES = [{"Description": "Site survey", "Quantity": 2, "UnitAmount": 450, "AccountCode": "4100"}]
CONTACT = {"ContactID": "<contact_id>"}


class ClaimFields(DocumentFields):
    status: Annotated[InvoiceStatus | None, doc("A new one is a DRAFT unless this says otherwise")] = None
    due_date: Day | None = None
    sent_to_contact: Annotated[bool | None, doc("Marks it as sent, and sends nothing")] = None


class InvoiceFields(ClaimFields):
    id: Annotated[str | None, doc(name="InvoiceID")] = None
    type: Annotated[Literal["ACCREC", "ACCPAY"] | None, doc("ACCREC is a sales invoice and ACCPAY a bill")] = None
    number: Annotated[Short | None, doc("A bill's is the supplier's own number", name="InvoiceNumber")] = None
    expected_payment_date: Day | None = None
    planned_payment_date: Day | None = None


class CreditNoteFields(ClaimFields):
    id: Annotated[str | None, doc(name="CreditNoteID")] = None
    type: Annotated[
        Literal["ACCRECCREDIT", "ACCPAYCREDIT"] | None, doc("ACCRECCREDIT to a customer, ACCPAYCREDIT from a supplier")
    ] = None
    number: Annotated[Short | None, doc(name="CreditNoteNumber")] = None


class OrderFields(DocumentFields):
    id: Annotated[str | None, doc(name="PurchaseOrderID")] = None
    number: Annotated[Short | None, doc(name="PurchaseOrderNumber")] = None
    status: OrderStatus | None = None
    sent_to_contact: bool | None = None
    delivery_date: Day | None = None
    expected_arrival_date: Day | None = None
    delivery_address: str | None = None
    attention_to: str | None = None
    telephone: str | None = None
    delivery_instructions: str | None = None


class AllocationFields(Fields):
    invoice: InvoiceLink
    amount: Money
    date: Annotated[Day | None, doc("Defaults to the later of the two documents' dates")] = None


def is_sale(existing: Claim | None, type: str | None) -> bool:
    return existing.is_sale if existing else type in ("ACCREC", "ACCRECCREDIT")


def save_invoice(world: World, existing: Invoice | None, body: InvoiceFields) -> Invoice:
    fields = body.resolved(world, existing, selling=is_sale(existing, body.type))
    return documents.save_claim(world, Invoice, existing, **fields)


def save_credit_note(world: World, existing: CreditNote | None, body: CreditNoteFields) -> CreditNote:
    fields = body.resolved(world, existing, selling=is_sale(existing, body.type))
    return documents.save_claim(world, CreditNote, existing, **fields)


def save_order(world: World, existing: PurchaseOrder | None, body: OrderFields) -> PurchaseOrder:
    return documents.save_order(world, existing, **body.resolved(world, existing, selling=False))


invoices = Endpoint(api, "Invoices", Invoice, present.invoice, key="number")
credit_notes = Endpoint(api, "CreditNotes", CreditNote, present.credit_note, key="number")
orders = Endpoint(api, "PurchaseOrders", PurchaseOrder, present.purchase_order, key="number")


@api.get("/Invoices", query={"where": 'Type=="ACCPAY"', "order": "DueDate DESC", "page": 1})
def list_invoices(
    world: World,
    request: Request,
    page: Page,
    where: Where = None,
    order: Order = None,
    ids: Annotated[Csv[str] | None, doc(name="IDs")] = None,
    numbers: Annotated[Csv[str] | None, doc(name="InvoiceNumbers")] = None,
    contact_ids: Annotated[Csv[str] | None, doc(name="ContactIDs")] = None,
    statuses: Annotated[Csv[InvoiceStatus] | None, doc(name="Statuses")] = None,
    term: Annotated[str, doc("Part of the number or reference", name="searchTerm")] = "",
    summary_only: Annotated[bool, doc("Leaves out the lines", name="summaryOnly")] = False,
) -> Json:
    """List or search sales invoices (Type ACCREC) and supplier bills (ACCPAY), drafts and voided ones included.

    Unpaid, outstanding or overdue ones have the status AUTHORISED. With page, each comes with its line items; without
    it, every match comes back with none.
    """
    choices: dict[str, Any] = {"id": ids, "number": numbers, "contact_id": contact_ids, "status": statuses}

    def is_wanted(invoice: Invoice) -> bool:
        return any(term.casefold() in (text or "").casefold() for text in (invoice.number, invoice.reference)) and all(
            (getattr(invoice, name) or "").lower() in map(str.lower, values)
            for name, values in choices.items()
            if values
        )

    wanted = filter(is_wanted, world.all(Invoice))
    return invoices.search(world, request, wanted, where, order, page, lines=False if summary_only else None)


invoices.get("Read a sales invoice or supplier bill by id or number, with its lines, payments and credits.")
invoices.create(
    "Create sales invoices to bill customers (Type ACCREC), or enter supplier bills (ACCPAY). To approve one, give "
    "Status AUTHORISED, a DueDate, and a Description and AccountCode on each line. POST to this URL also updates those "
    "whose InvoiceID, or sales invoice number, exists.",
    InvoiceFields,
    save_invoice,
    example={
        "Invoices": [
            {"Type": "ACCREC", "Contact": CONTACT, "DueDate": "2027-04-30", "Status": "AUTHORISED", "LineItems": LINES}
        ]
    },
    also=("POST",),
    read_back="get_invoice",
)
invoices.update(
    "Edit or recode an invoice or bill, or set its Status: AUTHORISED approves it, DELETED removes a draft, VOIDED "
    "cancels an approved one. Once payments or credit are applied, its total, date, contact and status are fixed.",
    InvoiceFields,
    save_invoice,
    example={"Invoices": [{"Reference": "PO 7731", "DueDate": "2027-05-14"}]},
    read_back="get_invoice",
)


@api.post("/Invoices/{invoice_id}/Email", status=204)
def email_invoice(world: World, invoice_id: str) -> Reply:
    """Send an approved sales invoice to the customer, at the contact's email address. It takes an empty body."""
    documents.email_invoice(world, invoices.find(world, invoice_id))
    return Reply(status=204)


credit_notes.listing(
    "List customer and supplier credit notes, with their RemainingCredit. With page, each comes with its lines.",
    paged=True,
    query={"page": 1},
)
credit_notes.get("Read a credit note by id or number, with its lines, allocations and refunds.")
credit_notes.create(
    "Issue a credit note (credit memo) to a customer, or record one from a supplier. Amounts are positive. It reduces "
    "an invoice or bill only once it is AUTHORISED and allocated. POST to this URL also updates existing ones.",
    CreditNoteFields,
    save_credit_note,
    example={"CreditNotes": [{"Type": "ACCRECCREDIT", "Contact": CONTACT, "Status": "AUTHORISED", "LineItems": LINES}]},
    also=("POST",),
    read_back="get_credit_note",
)
credit_notes.update(
    "Edit a credit note, or set its Status to approve, delete or void it.",
    CreditNoteFields,
    save_credit_note,
    example={"CreditNotes": [{"Reference": "Damaged in transit"}]},
    read_back="get_credit_note",
)

Allocations: Any = batch_of("Allocations", AllocationFields)


@api.put(
    "/CreditNotes/{credit_note_id}/Allocations",
    example={"Allocations": [{"Invoice": {"InvoiceID": "<invoice_id>"}, "Amount": 50}]},
    also=("POST",),
    read_back="get_credit_note",
)
def allocate_credit_note(world: World, credit_note_id: str, body: Allocations, summarize: Summarize = True) -> Json:
    """Apply an approved credit note to unpaid invoices or bills of the same contact."""
    credit = credit_notes.find(world, credit_note_id)

    def allocate(fields: AllocationFields) -> Json:
        made = settlement.allocate(world, credit, fields.invoice.find(world), **fields.given("invoice"))
        return present.allocation(world, made)

    return envelope("Allocations", save_each(world, body.items, allocate, summarize))


@api.delete("/CreditNotes/{credit_note_id}/Allocations/{allocation_id}")
def delete_allocation(world: World, credit_note_id: str, allocation_id: str) -> Any:
    """Unapply a credit note from an invoice or bill, which frees the credit."""
    allocation = rules.find(world, Allocation, allocation_id)
    if allocation.credit_note_id != credit_notes.find(world, credit_note_id).id:
        raise NotFound("allocation", allocation_id)
    return lean(present.allocation(world, settlement.delete_allocation(world, allocation)))


@api.get("/PurchaseOrders", query={"page": 1})
def list_purchase_orders(
    world: World,
    request: Request,
    page: Page,
    order: Order = None,
    status: Annotated[OrderStatus | None, doc(name="Status")] = None,
    start: Annotated[Day | None, doc(name="DateFrom")] = None,
    end: Annotated[Day | None, doc(name="DateTo")] = None,
) -> Json:
    """List the purchase orders placed with suppliers, with their lines. Open ones have the status AUTHORISED."""
    wanted = [
        found
        for found in world.all(PurchaseOrder)
        if status in (None, found.status) and (start or found.date) <= found.date <= (end or found.date)
    ]
    return orders.search(world, request, wanted, None, order, page, lines=True)


orders.get("Read a purchase order by id or number.")
orders.create(
    "Raise purchase orders to buy from suppliers. They post nothing to the ledger. POST to this URL also updates.",
    OrderFields,
    save_order,
    example={
        "PurchaseOrders": [
            {
                "Contact": {"ContactID": "<supplier_id>"},
                "DeliveryDate": "2027-04-02",
                "LineItems": [{"Description": "Desk lamps", "Quantity": 6, "UnitAmount": 38, "AccountCode": "6400"}],
            }
        ]
    },
    also=("POST",),
    read_back="get_purchase_order",
)
orders.update(
    "Edit a purchase order, or set its Status: AUTHORISED approves it, BILLED closes it, DELETED cancels it.",
    OrderFields,
    save_order,
    example={"PurchaseOrders": [{"Status": "BILLED"}]},
    read_back="get_purchase_order",
)
