"""Manual journals, the general ledger, and the history of any record."""

from typing import Annotated, Any

from simulators.core import Json, Money, NotFound, Text, World, doc
from simulators.xero import documents, present, rules
from simulators.xero.bodies import Coding, Day, Fields
from simulators.xero.endpoint import Endpoint, batch_of, envelope
from simulators.xero.ledger import SOURCES, Ledger
from simulators.xero.parts import JournalStatus, LineAmountTypes
from simulators.xero.records import BatchPayment, Contact, Item, ManualJournal, PurchaseOrder, Stamped
from simulators.xero.routes import api

JOURNALS_A_CALL = 100
WITH_HISTORY: tuple[type[Stamped], ...] = (*SOURCES, BatchPayment, Contact, Item, PurchaseOrder)


class JournalLine(Coding):
    ignored = frozenset({"IsBlank"})

    amount: Annotated[Money, doc("A debit is positive and a credit negative", name="LineAmount")]


class JournalFields(Fields):
    id: Annotated[str | None, doc(name="ManualJournalID")] = None
    narration: Text | None = None
    date: Annotated[Day | None, doc("Defaults to today")] = None
    status: Annotated[JournalStatus | None, doc("A new one is a DRAFT unless this says POSTED")] = None
    journal_lines: Annotated[list[JournalLine], doc("Replaces all the lines")] = []
    line_amount_types: LineAmountTypes | None = None
    url: str | None = None
    show_on_cash_basis_reports: bool | None = None


class NoteFields(Fields):
    details: Annotated[Text, doc(max_length=2500)]


def save(world: World, existing: ManualJournal | None, body: JournalFields) -> ManualJournal:
    fields = body.given("id", "journal_lines")
    if body.journal_lines:
        fields["lines"] = [line.line(world) for line in body.journal_lines]
    return documents.save_journal(world, existing, **fields)


journals = Endpoint(api, "ManualJournals", ManualJournal, present.manual_journal)
journals.listing(
    "List manual journal entries, drafts and voided ones included. With page, each comes with its lines.",
    paged=True,
    query={"where": 'Status=="POSTED"', "page": 1},
)
journals.get("Read a manual journal entry with its debits and credits.")
journals.create(
    "Post a journal entry: an accrual, adjustment, reclassification or reversal. The lines must sum to zero, and "
    "cannot use bank accounts, Accounts Receivable or Accounts Payable. POST to this URL also updates.",
    JournalFields,
    save,
    example={
        "ManualJournals": [
            {
                "Narration": "Accrue February legal fees",
                "Date": "2027-02-28",
                "Status": "POSTED",
                "JournalLines": [
                    {"AccountCode": "6500", "LineAmount": 800, "Tracking": [{"Name": "Region", "Option": "West"}]},
                    {"AccountCode": "2100", "LineAmount": -800},
                ],
            }
        ]
    },
    also=("POST",),
    read_back="get_manual_journal",
)
journals.update(
    "Edit a journal entry, or set its Status: POSTED posts a draft, DELETED removes one, VOIDED cancels a posted one.",
    JournalFields,
    save,
    example={"ManualJournals": [{"Status": "VOIDED"}]},
    read_back="get_manual_journal",
)


@api.get("/Journals")
def list_journals(
    world: World, offset: Annotated[int, doc("Start after this JournalNumber", ge=0, le=10**9)] = 0
) -> Json:
    """Read the general ledger: what every approved transaction posted to each account, in USD, debits positive.

    It gives 100 journals a call, in the order of entry, and has no filters.
    """
    following = Ledger(world).journals[offset : offset + JOURNALS_A_CALL]
    return envelope("Journals", (present.journal(world, n, *entry) for n, entry in enumerate(following, offset + 1)))


def find_record(world: World, endpoint: str, id: str) -> Stamped:
    for kind in WITH_HISTORY:
        if endpoint.lower() == f"{kind.__name__}s".lower():
            return rules.find(world, kind, id)
    raise NotFound("endpoint with a history", endpoint)


@api.get("/{endpoint}/{id}/History", using={"id": "invoice_id"})
def get_history(world: World, endpoint: str, id: str) -> Json:
    """Read the history and notes (comments, audit trail) of an invoice, bill, contact or other record.

    endpoint is Invoices, Contacts, CreditNotes, PurchaseOrders, Payments, BatchPayments, BankTransactions,
    BankTransfers, ManualJournals or Items.
    """
    return envelope("HistoryRecords", present.history(world, find_record(world, endpoint, id)))


Notes: Any = batch_of("HistoryRecords", NoteFields)


@api.put(
    "/{endpoint}/{id}/History",
    using={"id": "invoice_id"},
    example={"HistoryRecords": [{"Details": "Customer promised payment on Friday."}]},
    also=("POST",),
)
def add_note(world: World, endpoint: str, id: str, body: Notes) -> Json:
    """Leave an internal note on an invoice, bill, contact or other record. It cannot be edited or removed.

    endpoint is the record's collection, such as Invoices, Contacts, PurchaseOrders or ManualJournals.
    """
    record = find_record(world, endpoint, id)
    notes = [rules.add_note(world, record, note.details) for note in body.items]
    return envelope("HistoryRecords", present.history(world, record)[: len(notes)])
