"""Xero's state. Each transaction says what it posts, and every balance and report is computed from that."""

import datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Money, Record, World, cents
from simulators.families.ledgers import summed
from simulators.xero.parts import (
    BASE_CURRENCY,
    CLASSES,
    ZERO,
    AccountType,
    Address,
    ContactPerson,
    InvoiceStatus,
    JournalStatus,
    Line,
    LineAmountTypes,
    Liveness,
    OrderStatus,
    Phone,
    Posting,
    Pricing,
    Rate,
    Standing,
    SystemAccount,
    Term,
    net,
)


class Stamped(Record):
    created_at: Harmless[AwareDatetime]
    updated_at: Harmless[AwareDatetime]


class Organisation(Stamped):
    period_lock_date: datetime.date | None = None


class Currency(Stamped):
    """Its id is its code. `rate` applies where a transaction gives none."""

    description: str
    rate: Rate = Decimal(1)


class TaxRate(Stamped):
    """Its id is its tax type."""

    name: str
    percent: Decimal = ZERO


class Account(Stamped):
    code: str | None = None
    name: str
    type: AccountType
    status: Standing = "ACTIVE"
    description: str | None = None
    tax_type: str = "NONE"
    enable_payments_to_account: bool = False
    bank_account_number: str | None = None
    bank_account_type: Literal["BANK", "CREDITCARD", "PAYPAL"] | None = None
    currency_code: str | None = None
    system_account: SystemAccount | None = None

    @property
    def classification(self) -> str:
        return next(name for name, types in CLASSES.items() if self.type in types)


class TrackingCategory(Stamped):
    name: str
    status: Standing = "ACTIVE"


class TrackingOption(Stamped):
    category_id: str
    name: str
    status: Standing = "ACTIVE"


class Contact(Stamped):
    name: str
    status: Standing = "ACTIVE"
    contact_number: str | None = None
    account_number: str | None = None
    company_number: str | None = None
    tax_number: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    email_address: str | None = None
    bank_account_details: str | None = None
    default_currency: str | None = None
    addresses: tuple[Address, ...] = ()
    phones: tuple[Phone, ...] = ()
    contact_persons: tuple[ContactPerson, ...] = ()
    sales_terms: Term | None = None
    bill_terms: Term | None = None
    is_customer: Derived[bool] = False
    is_supplier: Derived[bool] = False


class Item(Stamped):
    code: str
    name: str | None = None
    description: str | None = None
    purchase_description: str | None = None
    is_sold: bool = True
    is_purchased: bool = True
    sales_details: Pricing = Pricing()
    purchase_details: Pricing = Pricing()


def system_account(world: World, role: SystemAccount) -> str:
    return world.all(Account, system_account=role)[0].id


def _with_currency_gain(world: World, *postings: Posting) -> list[Posting]:
    gain = sum((posting.amount for posting in postings), ZERO)
    return [*postings, Posting(system_account(world, "REALISEDCURRENCYGAIN"), -gain)]


class Transaction(Stamped):
    date: datetime.date
    status: str

    @property
    def is_posted(self) -> bool:
        return self.status in ("AUTHORISED", "PAID", "POSTED")

    def postings(self, world: World) -> list[Posting]:
        """In the base currency: what it posts, or will once it is approved."""
        raise NotImplementedError

    def implied(self, world: World) -> dict[str, Any]:
        """`net` is debit less credit by account id, and `net_by_option` is that for each tracking option's id."""
        postings = self.postings(world)
        options = sorted({id for posting in postings for id in posting.option_ids})
        tracked = {id: net(posting for posting in postings if id in posting.option_ids) for id in options}
        return {"net": net(postings), "net_by_option": {id: sums for id, sums in tracked.items() if sums}}

    def gone(self) -> bool:
        return self.status in ("VOIDED", "DELETED")


class Document(Transaction):
    """A transaction with lines. Its totals are in its own currency."""

    lines: tuple[Line, ...] = ()
    line_amount_types: LineAmountTypes = "Exclusive"
    currency: str = BASE_CURRENCY
    rate: Rate = Decimal(1)
    url: str | None = None
    sub_total: Derived[Money] = ZERO
    total_tax: Derived[Money] = ZERO
    total: Derived[Money] = ZERO

    @property
    def sign(self) -> int:
        """1 if its lines are debits, and -1 if they are credits."""
        return 1

    def control_id(self, world: World) -> str | None:
        """The account that takes the other side of its lines."""
        return None

    def tax_on(self, line: Line) -> Decimal:
        if self.line_amount_types == "NoTax":
            return ZERO
        if line.tax_override is not None:
            return line.tax_override
        included = line.tax_percent if self.line_amount_types == "Inclusive" else 0
        return cents(line.amount * line.tax_percent / (100 + included))

    def before_tax(self, line: Line) -> Decimal:
        return line.amount - self.tax_on(line) if self.line_amount_types == "Inclusive" else line.amount

    def postings(self, world: World) -> list[Posting]:
        control = self.control_id(world)
        own = [Posting(control, -self.total)] if control else []
        own += [
            Posting(line.account_id, self.before_tax(line), line.option_ids, line.description)
            for line in sorted(self.lines, key=lambda line: (line.account_id or "", line.option_ids))
            if line.account_id
        ]
        own.append(Posting(system_account(world, "GST"), self.total_tax))
        # Rounding the running sum keeps the entry balanced, and each account's share the same however lines are split.
        converted, running = [], ZERO
        for posting in own:
            before, running = running, running + self.sign * posting.amount
            converted.append(posting._replace(amount=cents(running / self.rate) - cents(before / self.rate)))
        return converted

    def facts(self, world: World) -> dict[str, Any]:
        spelling = {"id", "tax_percent", "tax_override"}
        lines = [line.model_dump(exclude=spelling) | {"tax_amount": self.tax_on(line)} for line in self.lines]
        return super().facts(world) | {"lines": lines}

    def implied(self, world: World) -> dict[str, Any]:
        quantities = summed((line.item_id, line.quantity) for line in self.lines if line.item_id)
        return super().implied(world) | {"quantities": quantities}


class Trade(Document):
    """A numbered document between the company and a contact."""

    contact_id: str
    number: str | None = None
    reference: str | None = None
    sent_to_contact: bool = False

    @property
    def is_sale(self) -> bool:
        return False


class Claim(Trade):
    """What one side owes the other, until it is settled."""

    type: str
    status: InvoiceStatus = "DRAFT"
    due_date: datetime.date | None = None
    amount_paid: Derived[Money] = ZERO
    amount_credited: Derived[Money] = ZERO
    """Allocated to an invoice, or from a credit note."""
    amount_due: Derived[Money] = ZERO
    """For a credit note, the credit that remains."""
    fully_paid_on: Derived[datetime.date | None] = None

    @property
    def is_sale(self) -> bool:
        return self.type.startswith("ACCREC")

    @property
    def sign(self) -> int:
        return -1 if self.type in ("ACCREC", "ACCPAYCREDIT") else 1

    def control_id(self, world: World) -> str:
        return system_account(world, "DEBTORS" if self.is_sale else "CREDITORS")

    def relief(self, world: World, amount: Decimal) -> Posting:
        """The posting that takes some of it out of receivables or payables, at the rate at which it went in."""
        return Posting(self.control_id(world), self.sign * cents(amount / self.rate))


class Invoice(Claim):
    """A sales invoice (ACCREC) or a supplier's bill (ACCPAY)."""

    type: Literal["ACCREC", "ACCPAY"]
    expected_payment_date: datetime.date | None = None
    planned_payment_date: datetime.date | None = None


class CreditNote(Claim):
    type: Literal["ACCRECCREDIT", "ACCPAYCREDIT"]


class PurchaseOrder(Trade):
    status: OrderStatus = "DRAFT"
    delivery_date: datetime.date | None = None
    expected_arrival_date: datetime.date | None = None
    delivery_address: str | None = None
    attention_to: str | None = None
    telephone: str | None = None
    delivery_instructions: str | None = None

    @property
    def is_posted(self) -> bool:
        return False


class BankTransaction(Document, undo="leaves_trace"):
    type: Literal["SPEND", "RECEIVE"]
    status: Liveness = "AUTHORISED"
    line_amount_types: LineAmountTypes = "Inclusive"
    contact_id: str
    account_id: str
    reference: str | None = None
    is_reconciled: bool = False

    @property
    def sign(self) -> int:
        return 1 if self.type == "SPEND" else -1

    def control_id(self, world: World) -> str:
        return self.account_id


class ManualJournal(Document):
    status: JournalStatus = "DRAFT"
    line_amount_types: LineAmountTypes = "NoTax"
    narration: str
    show_on_cash_basis_reports: Harmless[bool] = True


class Payment(Transaction, undo="leaves_trace"):
    """Settles an invoice or a bill, or refunds a credit note. Its amount is in that document's currency."""

    status: Liveness = "AUTHORISED"
    document_id: str
    account_id: str
    amount: Money
    rate: Rate = Decimal(1)
    reference: str | None = None
    is_reconciled: bool = False
    batch_id: Derived[str | None] = None

    def document(self, world: World) -> Claim:
        return world.get(Invoice, self.document_id) or world.require(CreditNote, self.document_id)

    def postings(self, world: World) -> list[Posting]:
        document = self.document(world)
        cash = Posting(self.account_id, -document.sign * cents(self.amount / self.rate))
        return _with_currency_gain(world, document.relief(world, self.amount), cash)

    def implied(self, world: World) -> dict[str, Any]:
        contact_id = self.document(world).contact_id
        return super().implied(world) | {"settles": {self.document_id: self.amount}, "contact_id": contact_id}


class BatchPayment(Stamped, role="derived"):
    """Only a wrapper: its payments are what is graded, so that paying singly or in a batch comes to the same."""

    account_id: str
    date: datetime.date
    reference: str | None = None
    status: Liveness = "AUTHORISED"


class Allocation(Transaction):
    status: Liveness = "AUTHORISED"
    credit_note_id: str
    invoice_id: str
    amount: Money

    def postings(self, world: World) -> list[Posting]:
        sides = world.require(Invoice, self.invoice_id), world.require(CreditNote, self.credit_note_id)
        return _with_currency_gain(world, *(side.relief(world, self.amount) for side in sides))

    def implied(self, world: World) -> dict[str, Any]:
        return super().implied(world) | {"settles": {self.invoice_id: self.amount}}


class BankTransfer(Transaction, undo="leaves_trace"):
    status: Liveness = "AUTHORISED"
    from_account_id: str
    to_account_id: str
    amount: Money
    rate: Rate = Decimal(1)
    reference: str | None = None
    from_is_reconciled: bool = False
    to_is_reconciled: bool = False

    def postings(self, world: World) -> list[Posting]:
        moved = cents(self.amount / self.rate)
        return [Posting(self.to_account_id, moved), Posting(self.from_account_id, -moved)]


class Note(Stamped, undo="impossible"):
    """An entry in a record's history."""

    record_id: str
    details: str
    user: str
    changes: str = "Note"

    def note_on(self) -> str:
        return self.record_id

    def shown_as(self) -> str:
        return self.details


class InvoiceEmail(Stamped, undo="impossible"):
    invoice_id: str
    to: tuple[str, ...]
    text: str

    def delivery(self, world: World) -> Delivery:
        return Delivery(self.to, self.text)

    def shown_as(self) -> str:
        return self.to[0]
