from typing import Annotated, Literal

from simulators.core import Json, Page, Request, Text, World, doc
from simulators.stripe import present
from simulators.stripe.params import Amount, Params, Quantity, Span, Tagged, UnitAmount
from simulators.stripe.parts import CreditReason
from simulators.stripe.records import CreditNote
from simulators.stripe.routes import api, changed, listed, resource
from simulators.stripe.rules import credit_notes


class LineFields(Params):
    type: Literal["invoice_line_item", "custom_line_item"]
    invoice_line_item: Annotated[str | None, doc("The line's id (il_...), with amount or quantity")] = None
    amount: Amount | None = None
    quantity: Quantity | None = None
    description: str | None = None
    unit_amount: Amount | None = None


class CreditNoteChanges(Tagged):
    memo: str | None = None


class NewCreditNote(CreditNoteChanges):
    invoice: Text
    amount: Amount | None = None
    lines: Annotated[list[LineFields] | None, doc("In place of amount")] = None
    reason: CreditReason | None = None
    refund_amount: Annotated[UnitAmount | None, doc("Refunded to the card")] = None
    credit_amount: Annotated[UnitAmount | None, doc("Added to the customer's credit balance")] = None
    out_of_band_amount: Annotated[UnitAmount | None, doc("Paid back outside Stripe")] = None
    refund: Annotated[str | None, doc("An existing refund to link")] = None


@api.get("/credit_notes")
def list_credit_notes(
    world: World,
    request: Request,
    page: Page,
    customer: str | None = None,
    invoice: str | None = None,
    created: Span | None = None,
) -> Json:
    """List the credit notes issued against invoices, void ones included."""
    return listed(world, request, page, world.all(CreditNote), customer=customer, invoice=invoice, created=created)


notes = resource(CreditNote, "/credit_notes/{credit_note_id}")
notes.get("Get a credit note.")
notes.create(
    "Issue a credit note against a finalized invoice. On an open one it lowers the amount due. On a paid one, say how "
    "the money goes back: refund_amount, credit_amount and out_of_band_amount must add up to its amount.",
    NewCreditNote,
    lambda world, body: credit_notes.issue(world, **body.given()),
    example={"invoice": "<invoice_id>", "amount": 2500, "reason": "order_change", "memo": "Two seats unused"},
    read_back="list_credit_notes",
)
notes.update("Change a credit note's memo or metadata.", CreditNoteChanges, changed, example={"memo": "Late delivery"})


@api.post("/credit_notes/{credit_note_id}/void", read_back="get_credit_note")
def void_credit_note(world: World, credit_note_id: str) -> Json:
    """Cancel a credit note, which is possible only while its invoice is open."""
    return present.show(world, credit_notes.void(world, world.require(CreditNote, credit_note_id)))
