"""The rules of transactions: saving, settling, voiding, deleting and sending them."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, World, cents
from simulators.quickbooks import REALM_ID, rules
from simulators.quickbooks.parts import HOME_CURRENCY, PAYABLE, RECEIVABLE, ZERO, Line
from simulators.quickbooks.records import (
    Account,
    Bill,
    BillPayment,
    Claim,
    Company,
    Customer,
    Deposit,
    Estimate,
    Form,
    Invoice,
    Item,
    JournalEntry,
    Party,
    Payment,
    Purchase,
    PurchaseOrder,
    Receipt,
    SalesForm,
    SalesReceipt,
    SentEmail,
    Settlement,
    TaxCode,
    Term,
    Transaction,
    Transfer,
    Vendor,
    VendorForm,
    own_account,
)

T = TypeVar("T", bound=Transaction)
F = TypeVar("F", bound=Form)
S = TypeVar("S", bound=Settlement)

FIRST_NUMBER = 1001
DAYS_TO_PAY = 30
CASH = ("Bank", "Other Current Asset")
MOVABLE = (
    *CASH,
    "Fixed Asset",
    "Other Asset",
    "Credit Card",
    "Other Current Liability",
    "Long Term Liability",
    "Equity",
)


def save(world: World, kind: type[T], existing: T | None, /, *, any_number: bool = False, **fields: Any) -> T:
    """With `any_number`, it may repeat another's DocNumber."""
    if existing and existing.voided:
        raise ApiError("A voided transaction cannot be changed.")
    transaction = rules.drafted(world, kind, existing, _with_defaults(world, kind, existing, fields))
    transaction = _in_currency(world, transaction)
    if isinstance(transaction, Form):
        transaction = _completed(world, transaction, fields)
    if isinstance(transaction, Settlement):
        transaction = _applied(world, transaction)
    if transaction.total < 0:
        raise ApiError("Enter a transaction amount that is 0 or greater.")
    _check_accounts(world, transaction)
    if not any_number and not (existing and existing.number == transaction.number):
        _check_number(world, transaction)
    if existing is None or _effect(world, existing) != _effect(world, transaction):
        for version in filter(None, (existing, transaction)):
            _check_changeable(world, version)
    saved = rules.store(world, transaction)
    _follow(world, saved, existing)
    return saved


def void(world: World, transaction: T) -> T:
    """It stays on the books with no amounts."""
    if transaction.voided:
        raise ApiError("This transaction has already been voided.")
    blanks: dict[str, Any] = {"total": 0, "tax": 0, "balance": 0, "unapplied": 0, "settles": {}, "credits": {}}
    if isinstance(transaction, Form):
        blanks["lines"] = [line.but(amount=0, quantity=line.quantity and 0) for line in transaction.lines]
    changes = {name: blank for name, blank in blanks.items() if name in transaction.__dict__}
    return _withdraw(
        world, transaction, **changes, voided=True, memo=" - ".join(filter(None, ("Voided", transaction.memo)))
    )


def delete(world: World, transaction: T) -> T:
    return _withdraw(world, transaction, deleted=True)


def send(world: World, form: F, address: str | None) -> F:
    field = "po_email" if isinstance(form, PurchaseOrder) else "bill_email"
    address = address or getattr(form, field)
    if not address:
        raise ApiError("An email address is required: give sendTo, as the document has none.", reason="missing")
    text = [
        f"{type(form).__name__} {form.number} from {world.organization.name}",
        *(f"{line.description or ''} {line.quantity or ''} {line.amount}".strip() for line in form.lines),
        f"Total {form.currency} {form.total}",
        f"Balance {form.balance}, due {form.due_date}" if isinstance(form, Invoice) else None,
        *map(form.__dict__.get, ("customer_memo", "vendor_memo")),
    ]
    to = [one.strip() for one in address.split(",")]
    email = {"document_id": form.id, "to": to, "text": "\n".join(filter(None, text))}
    world.add(rules.drafted(world, SentEmail, None, email))
    with world.consequences():
        return rules.touch(world, form, email_status="EmailSent", **{field: address})


def party_of(world: World, transaction: Transaction) -> Party | None:
    return world.get(Customer, transaction.party_id) or world.get(Vendor, transaction.party_id)


def shares(world: World, claim: Claim) -> list[tuple[Settlement, Decimal]]:
    """The payments that settle an invoice or bill, or that use a credit, and by how much."""
    found: list[Settlement] = [
        *world.all(Payment, customer_id=claim.party_id),
        *world.all(BillPayment, vendor_id=claim.party_id),
    ]
    amounts = [(one, one.settles.get(claim.id) or one.credits.get(claim.id)) for one in found if not one.gone()]
    return [(settlement, amount) for settlement, amount in amounts if amount]


def billed_by(world: World, source: PurchaseOrder | Estimate) -> list[Bill | Invoice]:
    found: list[Bill | Invoice] = [
        *world.all(Bill, vendor_id=source.party_id),
        *world.all(Invoice, customer_id=source.party_id),
    ]
    return [form for form in found if source.id in form.source_ids and not form.gone()]


def deposit_of(world: World, id: str) -> Deposit | None:
    deposits = world.all(Deposit, deleted=False, voided=False)
    return next((deposit for deposit in deposits if any(line.source_id == id for line in deposit.lines)), None)


def free_number(world: World, kind: type[Transaction], start: int | None = None) -> str:
    """The first unused number from `start`, or else the one after the highest."""
    taken = {int(found.number) for found in world.all(kind) if found.number and found.number.isdecimal()}
    number = start or max(taken, default=FIRST_NUMBER - 1) + 1
    while number in taken:
        number += 1
    return str(number)


def _with_defaults(
    world: World, kind: type[Transaction], existing: Transaction | None, fields: dict[str, Any]
) -> dict[str, Any]:
    party = world.get(Customer, fields.get("customer_id")) or world.get(Vendor, fields.get("vendor_id"))
    defaults: dict[str, Any] = {"date": world.today, "currency": party and party.currency}
    if issubclass(kind, SalesForm | PurchaseOrder):
        defaults["number"] = free_number(world, kind)
    if issubclass(kind, VendorForm):
        defaults["ap_account_id"] = own_account(world, "payable")
    if existing:
        defaults = {name: getattr(existing, name) for name in defaults}
    if kind in (Payment, SalesReceipt) and not existing:
        defaults["account_id" if kind is Payment else "deposit_to_account_id"] = own_account(world, "undeposited")
    if isinstance(existing, Settlement):
        defaults["account_id"] = existing.account_id
    return fields | {name: value for name, value in defaults.items() if fields.get(name) is None}


def _in_currency(world: World, transaction: T) -> T:
    party = party_of(world, transaction)
    if party and party.currency != transaction.currency and not isinstance(transaction, Purchase):
        raise ApiError(f"A transaction with {party.name} must be in their currency, {party.currency}.")
    return transaction.but(rate=1) if transaction.currency == HOME_CURRENCY else transaction


def _completed(world: World, form: F, given: dict[str, Any]) -> F:
    """With its lines' accounts, its tax, total, due date and balance."""
    before = world.get(type(form), form.id)
    if "lines" in given:
        form = form.but(lines=[_coded(world, form, line, before.lines if before else ()) for line in form.lines])
    if not any(line.account_id for line in form.lines):
        raise ApiError("Required parameter Line is missing: give at least one with an amount.", reason="missing")
    total = sum((line.amount for line in form.lines), ZERO)
    if isinstance(form, JournalEntry) and (total or len(form.lines) < 2):
        raise ApiError(f"Please balance debits and credits. They differ by {abs(total)}.")
    computed: dict[str, Any] = {}
    if isinstance(form, SalesForm):
        computed["tax"] = _tax(world, form, given)
        total += computed["tax"]
    if isinstance(form, Invoice | Bill):
        computed["due_date"] = _due_date(world, form, given)
    if isinstance(form, Claim):
        settled = _settled(world, before) if isinstance(before, Claim) else ZERO
        if before and settled and (total < settled or form.party_id != before.party_id):
            raise ApiError(f"Payments of {settled} are linked to it. Unlink them to go below that or change its name.")
        computed["balance"] = total - settled
    return form.but(**computed, total=total)


def _tax(world: World, form: SalesForm, given: dict[str, Any]) -> Decimal:
    code = world.get(TaxCode, form.tax_code_id)
    if code is None or given.get("tax") is not None or given.keys().isdisjoint({"lines", "tax_code_id"}):
        return form.tax
    return cents(sum((line.amount for line in form.lines if line.tax_code == "TAX"), ZERO) * code.percent / 100)


def _due_date(world: World, form: Invoice | Bill, given: dict[str, Any]) -> date:
    """New terms move it, unless it is given too."""
    if form.due_date and ("term_id" not in given or given.get("due_date")):
        return form.due_date
    party = party_of(world, form)
    term = world.get(Term, form.term_id or (party.term_id if party else None))
    return form.date + timedelta(days=term.due_days if term else DAYS_TO_PAY if isinstance(form, Invoice) else 0)


def _coded(world: World, form: Form, line: Line, before: tuple[Line, ...]) -> Line:
    selling = isinstance(form, SalesForm)
    if line.source_id:
        return _banked(world, form, line)
    if selling and not line.item_id and not line.account_id and line.amount:
        default = (
            {"item_id": world.all(Item)[0].id} if line.amount > 0 else {"account_id": own_account(world, "discounts")}
        )
        line = line.but(**default)
    if item := world.get(Item, line.item_id):
        account_id = item.income_account_id if selling else item.expense_account_id
        if account_id is None:
            raise ApiError(f"{item.name} has no {'income' if selling else 'expense'} account, so cannot be used here.")
        line = line.but(account_id=account_id)
    rules.check_references(world, line, before)
    if line.amount and not line.account_id:
        raise ApiError("A line with an amount needs an AccountRef or an ItemRef.", reason="missing")
    if (
        line.quantity
        and line.unit_price
        and abs(cents(line.quantity * line.unit_price) - line.amount) > Decimal("0.01")
    ):
        raise ApiError(f"Amount is not equal to UnitPrice * Qty. Supplied value: {line.amount}", code="6070")
    account = world.get(Account, line.account_id)
    for type, kind in ((RECEIVABLE, Customer), (PAYABLE, Vendor)):
        if account and account.account_type == type:
            names = line.entity_id, line.customer_id, form.party_id
            if isinstance(form, Claim) or not any(world.get(kind, id) for id in names):
                raise ApiError(f"A line can use {type} only with a {kind.__name__}, and not on an invoice or bill.")
    return line


def _banked(world: World, deposit: Form, line: Line) -> Line:
    source = world.get(Payment, line.source_id) or world.get(SalesReceipt, line.source_id)
    holding = own_account(world, "undeposited")
    if source is None or source.gone() or source.postings(world)[0].account_id != holding:
        raise ApiError(f"Transaction {line.source_id} is not a payment in Undeposited Funds.", code="2500")
    holder = deposit_of(world, source.id)
    if (holder and holder.id != deposit.id) or [one.source_id for one in deposit.lines].count(source.id) > 1:
        raise ApiError(f"Transaction {source.id} has already been deposited.")
    if line.amount not in (ZERO, source.total):
        raise ApiError(f"The amount deposited must be that of transaction {source.id}, {source.total}.")
    return line.but(account_id=holding, amount=source.total)


def _settled(world: World, claim: Claim, but: str | None = None) -> Decimal:
    return sum((amount for settlement, amount in shares(world, claim) if settlement.id != but), ZERO)


def _applied(world: World, settlement: S) -> S:
    for kind, amounts in ((settlement.debt, settlement.settles), (settlement.credit, settlement.credits)):
        for id, amount in amounts.items():
            claim = rules.find(world, kind, id)
            if claim.party_id != settlement.party_id:
                raise ApiError(f"{kind.__name__} {id} belongs to another customer or vendor.")
            left = claim.total - _settled(world, claim, settlement.id)
            if not 0 < amount <= left:
                raise ApiError(f"{amount} cannot be applied to {kind.__name__} {id}, whose open balance is {left}.")
    unapplied = settlement.total + sum(settlement.credits.values()) - sum(settlement.settles.values())
    if unapplied < 0:
        raise ApiError(f"The lines apply {-unapplied} more than TotalAmt and the linked credits provide.")
    return settlement.but(unapplied=unapplied)


def _check_accounts(world: World, transaction: Transaction) -> None:
    match transaction:
        case Payment(account_id=id) | Receipt(deposit_to_account_id=id) | Deposit(deposit_to_account_id=id):
            rules.check_account(world, id, "deposited to", *CASH)
        case BillPayment(account_id=id, pay_type=how) | Purchase(account_id=id, payment_type=how):
            types = {"Check": ("Bank",), "CreditCard": ("Credit Card",)}.get(how, CASH)
            rules.check_account(world, id, f"paid from by {how}", *types)
        case VendorForm(ap_account_id=id):
            rules.check_account(world, id, "the APAccountRef", PAYABLE)
        case Transfer(from_account_id=source, to_account_id=target):
            if source == target or not transaction.total:
                raise ApiError("A transfer needs an amount and two different accounts.")
            for id in (source, target):
                rules.check_account(world, id, "part of a transfer", *MOVABLE)


def _check_number(world: World, transaction: Transaction) -> None:
    """A vendor's numbers may repeat."""
    if isinstance(transaction, SalesForm | PurchaseOrder):
        for other in world.all(type(transaction), number=transaction.number, deleted=False):
            raise ApiError(f"DocNumber={other.number} is already assigned to TxnId={other.id}.", code="6140")


def _effect(world: World, transaction: Transaction) -> tuple[object, ...]:
    return transaction.date, transaction.implied(world)


def _check_changeable(world: World, transaction: Transaction) -> None:
    closed = world.require(Company, REALM_ID).books_closed_on
    if closed and transaction.posts and transaction.date <= closed:
        raise ApiError(f"The books are closed through {closed}, and cannot be changed by the API.", code="6200")
    if deposit := deposit_of(world, transaction.id):
        raise ApiError(f"It has been deposited. First remove it from Deposit {deposit.id}.", code="6540")


def _withdraw(world: World, transaction: T, /, **changes: Any) -> T:
    """Payments of a withdrawn invoice or bill stay, unapplied."""
    _check_changeable(world, transaction)
    for settlement, amount in shares(world, transaction) if isinstance(transaction, Claim) else ():
        if transaction.id in settlement.credits:
            raise ApiError(
                f"This credit is used by {type(settlement).__name__} {settlement.id}. Remove it there first."
            )
        rest = {id: share for id, share in settlement.settles.items() if id != transaction.id}
        with world.consequences():
            rules.touch(world, settlement, settles=rest, unapplied=settlement.unapplied + amount)
    withdrawn = rules.touch(world, transaction, **changes)
    _follow(world, withdrawn, transaction)
    return withdrawn


def _follow(world: World, transaction: Transaction, before: Transaction | None) -> None:
    """Update what a transaction links to, or linked to: balances, and the status of orders and estimates."""
    with world.consequences():
        for version in filter(None, (before, transaction)):
            if isinstance(version, Settlement):
                for kind, amounts in ((version.debt, version.settles), (version.credit, version.credits)):
                    for claim in (world.require(kind, id) for id in amounts):
                        if (balance := claim.total - _settled(world, claim)) != claim.balance:
                            rules.touch(world, claim, balance=balance)
        if isinstance(transaction, Invoice | Bill):
            for id in dict.fromkeys((*getattr(before, "source_ids", ()), *transaction.source_ids)):
                _close_if_billed(world, transaction, id, was_linked=id in getattr(before, "source_ids", ()))


def _close_if_billed(world: World, form: Invoice | Bill, id: str, *, was_linked: bool) -> None:
    source = world.get(Estimate, id) if isinstance(form, Invoice) else world.get(PurchaseOrder, id)
    if source is None or (not was_linked and (source.gone() or source.party_id != form.party_id)):
        raise ApiError(f"LinkedTxn {id} is not an order or estimate of the same vendor or customer.", code="2500")
    field, reopened = ("txn_status", "Accepted") if isinstance(source, Estimate) else ("po_status", "Open")
    billing = billed_by(world, source)
    if sum(found.total for found in billing) >= source.total:
        rules.touch(world, source, **{field: "Closed"})
    elif form not in billing:
        rules.touch(world, source, **{field: reopened})
