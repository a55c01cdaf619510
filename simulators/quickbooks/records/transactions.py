"""The transactions. Each says what it posts, and every balance and report is computed from that."""

import datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal

from simulators.core import EMPTY, Delivery, Derived, Map, Money, World, cents
from simulators.families.ledgers import summed
from simulators.quickbooks.parts import (
    HOME_CURRENCY,
    ZERO,
    Address,
    EmailStatus,
    EstimateStatus,
    Line,
    Posting,
    Rate,
    net,
    tagged,
)
from simulators.quickbooks.records.lists import ID, Class, Customer, Department, Entity, own_account


class Transaction(Entity):
    posts: ClassVar[bool] = True

    date: datetime.date
    number: str | None = None
    memo: str | None = None
    currency: str = HOME_CURRENCY
    rate: Rate = Decimal(1)
    department_id: str | None = None
    total: Derived[Money] = ZERO
    voided: bool = False
    deleted: bool = False

    @property
    def party_id(self) -> str | None:
        """Its customer, vendor or payee."""
        return next(iter(tagged(*map(self.__dict__.get, ("customer_id", "vendor_id", "entity_id")))), None)

    def postings(self, world: World) -> list[Posting]:
        raise NotImplementedError

    def implied(self, world: World) -> dict[str, Any]:
        """`net` is debit less credit by account id. `net_by_class` and its like give that for each class's id."""
        postings = self.postings(world)
        tags = sorted({tag for posting in postings for tag in posting.tags})
        nets = {tag: net(posting for posting in postings if tag in posting.tags) for tag in tags}
        return {"net": net(postings)} | {
            f"net_by_{kind.__kind__.name}": {tag: sums for tag, sums in nets.items() if sums and world.get(kind, tag)}
            for kind in (Class, Customer, Department)
        }

    def gone(self) -> bool:
        return self.voided or self.deleted


class Form(Transaction):
    """A transaction with lines. Its total is in its own currency."""

    lines: tuple[Line, ...]

    @property
    def sign(self) -> int:
        """1 if its lines are debits, and -1 if they are credits."""
        return 1

    def control_id(self, world: World) -> str | None:
        """The account that takes the other side of its lines."""
        return None

    def postings(self, world: World) -> list[Posting]:
        entries = []
        if control := self.control_id(world):
            entries.append(Posting(control, ZERO, -self.total, tagged(self.party_id, self.department_id)))
        for line in self.lines:
            if line.account_id:
                department, names = line.department_id or self.department_id, (line.customer_id, line.entity_id)
                tags = tagged(*names, self.party_id, line.class_id or self.__dict__.get("class_id"), department)
                entries.append(Posting(line.account_id, ZERO, line.amount, tags, line.description))
        if isinstance(self, SalesForm):
            entries.append(Posting(own_account(world, "sales_tax"), ZERO, self.tax, tagged(self.party_id)))
        # Rounding the running sum keeps the entry balanced, and each account's share the same however lines are split.
        postings, running = [], ZERO
        for entry in sorted(entries, key=lambda entry: (entry.account_id != control, entry.account_id, entry.tags)):
            face = self.sign * entry.face
            before, running = running, running + face
            postings.append(entry._replace(face=face, amount=cents(running * self.rate) - cents(before * self.rate)))
        return postings

    def implied(self, world: World) -> dict[str, Any]:
        quantities = summed((line.item_id, line.quantity or ZERO) for line in self.lines if line.item_id)
        return super().implied(world) | {"quantities": quantities}


class Claim(Form):
    """What one side owes the other, until it is settled."""

    balance: Derived[Money] = ZERO
    """For a credit, what remains of it."""


class SalesForm(Form):
    customer_id: str | None = None
    customer_memo: str | None = None
    bill_email: str | None = None
    email_status: EmailStatus = "NotSet"
    bill_addr: Address | None = None
    ship_addr: Address | None = None
    ship_date: datetime.date | None = None
    tracking_num: str | None = None
    class_id: str | None = None
    tax_code_id: str | None = None
    tax: Money = ZERO

    @property
    def sign(self) -> int:
        return 1 if isinstance(self, CreditMemo | RefundReceipt) else -1

    def control_id(self, world: World) -> str:
        return own_account(world, "receivable")


class Invoice(SalesForm, Claim, ids=ID):
    customer_id: str
    due_date: datetime.date | None = None
    term_id: str | None = None
    source_ids: tuple[str, ...] = ()
    """The estimates that it bills."""


class CreditMemo(SalesForm, Claim, ids=ID):
    customer_id: str


class Estimate(SalesForm, ids=ID):
    posts = False

    customer_id: str
    txn_status: EstimateStatus = "Pending"
    expiration_date: datetime.date | None = None


class Receipt(SalesForm):
    deposit_to_account_id: str
    payment_method_id: str | None = None
    payment_ref_num: str | None = None

    def control_id(self, world: World) -> str:
        return self.deposit_to_account_id


class SalesReceipt(Receipt, ids=ID, undo="leaves_trace"):
    pass


class RefundReceipt(Receipt, ids=ID, undo="leaves_trace"):
    pass


class VendorForm(Form):
    vendor_id: str
    ap_account_id: str

    def control_id(self, world: World) -> str:
        return self.ap_account_id


class Bill(VendorForm, Claim, ids=ID):
    due_date: datetime.date | None = None
    term_id: str | None = None
    source_ids: tuple[str, ...] = ()
    """The purchase orders that it bills."""


class VendorCredit(VendorForm, Claim, ids=ID):
    @property
    def sign(self) -> int:
        return -1


class PurchaseOrder(VendorForm, ids=ID):
    posts = False

    po_status: Literal["Open", "Closed"] = "Open"
    due_date: datetime.date | None = None
    vendor_memo: str | None = None
    po_email: str | None = None
    email_status: EmailStatus = "NotSet"
    ship_addr: Address | None = None
    class_id: str | None = None


class Purchase(Form, ids=ID, undo="leaves_trace"):
    """An expense or a check, or with `credit` a refund to a card."""

    account_id: str
    payment_type: Literal["Cash", "Check", "CreditCard"]
    entity_id: str | None = None
    payment_method_id: str | None = None
    credit: bool = False

    @property
    def sign(self) -> int:
        return -1 if self.credit else 1

    def control_id(self, world: World) -> str:
        return self.account_id


class Deposit(Form, ids=ID):
    deposit_to_account_id: str

    @property
    def sign(self) -> int:
        return -1

    def control_id(self, world: World) -> str:
        return self.deposit_to_account_id


class JournalEntry(Form, ids=ID):
    adjustment: bool = False


class Transfer(Transaction, ids=ID, undo="leaves_trace"):
    from_account_id: str
    to_account_id: str
    total: Money

    def postings(self, world: World) -> list[Posting]:
        sides = (self.to_account_id, self.total), (self.from_account_id, -self.total)
        return [Posting(account_id, cents(face * self.rate), face) for account_id, face in sides]


class Settlement(Transaction):
    """Money and credits, set against invoices or bills. What is left over stays on the party's account."""

    sign: ClassVar[int]
    """1 if the money comes in."""
    debt: ClassVar[type[Claim]]
    credit: ClassVar[type[Claim]]

    total: Money
    account_id: str
    """The bank or card."""
    settles: Map[Money] = EMPTY
    """By the id of the invoice or bill."""
    credits: Map[Money] = EMPTY
    """How much it uses of each credit memo or vendor credit."""
    unapplied: Derived[Money] = ZERO

    def postings(self, world: World) -> list[Posting]:
        def posting(account_id: str | None, face: Decimal, claim: Claim | None = None) -> Posting:
            amount, tags = cents(face * (claim or self).rate), tagged(self.party_id, self.department_id)
            return Posting(account_id or control, amount, face, tags, settled_id=claim.id if claim else None)

        control = own_account(world, "receivable" if self.sign > 0 else "payable")
        postings = [posting(self.account_id, self.sign * self.total), posting(control, -self.sign * self.unapplied)]
        for kind, shares in ((self.debt, self.settles), (self.credit, self.credits)):
            claims = [world.require(kind, id) for id in shares]
            postings += [posting(claim.control_id(world), claim.sign * shares[claim.id], claim) for claim in claims]
        gain = sum((found.amount for found in postings), ZERO)
        return [*postings, Posting(own_account(world, "exchange"), -gain)]


class Payment(Settlement, ids=ID, undo="leaves_trace"):
    sign, debt, credit = 1, Invoice, CreditMemo

    customer_id: str
    payment_method_id: str | None = None


class BillPayment(Settlement, ids=ID, undo="leaves_trace"):
    sign, debt, credit = -1, Bill, VendorCredit

    vendor_id: str
    pay_type: Literal["Check", "CreditCard"]


class SentEmail(Entity, ids=ID, undo="impossible"):
    document_id: str
    to: tuple[str, ...]
    text: str

    def delivery(self, world: World) -> Delivery:
        return Delivery(self.to, self.text)

    def shown_as(self) -> str:
        return self.to[0]
