"""Records as QuickBooks shows them. Empty fields stay until `lean`, so that a query can name them."""

from decimal import Decimal
from functools import cached_property
from typing import Any

from simulators.core import Json, Part, World, cents
from simulators.quickbooks import bookkeeping, rules, spell
from simulators.quickbooks.ledger import Ledger
from simulators.quickbooks.parts import EARNINGS, HOME_CURRENCY, PAYABLE, RECEIVABLE, ZERO, Address, Line
from simulators.quickbooks.records import (
    Account,
    Bill,
    BillPayment,
    Claim,
    CreditMemo,
    Customer,
    Deposit,
    Entity,
    Estimate,
    Form,
    Invoice,
    JournalEntry,
    Nested,
    Party,
    Payment,
    PurchaseOrder,
    SalesForm,
    Settlement,
    TaxCode,
    Transaction,
    Transfer,
    Vendor,
)

# Fields that are not shown, or not under their own names.
UNSHOWN = frozenset(
    {*Entity.model_fields, "role", "percent", "voided", "deleted", "lines", "settles", "credits", "source_ids"}
    | {"tax", "tax_code_id", "term_id"}
)
WRAPPERS = {
    **dict.fromkeys(("email", "bill_email", "po_email"), "Address"),
    **dict.fromkeys(("phone", "mobile"), "FreeFormNumber"),
    **dict.fromkeys(("currency", "customer_memo", "tax_code"), "value"),
}


def lean(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: shown for name, item in value.items() if (shown := lean(item)) not in (None, [], {})}
    return [lean(item) for item in value] if isinstance(value, list) else value


class Presenter:
    """Shows the records of one reply, which share one reading of the ledger."""

    def __init__(self, world: World) -> None:
        self._world = world

    def show(self, record: Entity) -> Json:
        shown = {"Id": record.id, "SyncToken": str(record.sync_token)}
        fields = shown | self._fields(record, *(name for name in record.__dict__ if name not in UNSHOWN))
        if "term_id" in record.__dict__:
            fields["TermRef" if isinstance(record, Vendor) else "SalesTermRef"] = self._value(record, "term_id")
        if isinstance(record, Transaction):
            self._add_to_transaction(record, fields)
        else:
            self._add_to_listed(record, fields)
        return fields | {"MetaData": {"CreateTime": record.created_at, "LastUpdatedTime": record.updated_at}}

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self._world)

    @cached_property
    def _balances(self) -> dict[str, Decimal]:
        return self._ledger.balances()

    @cached_property
    def _owing(self) -> dict[str, Decimal]:
        return self._ledger.owing(RECEIVABLE) | self._ledger.owing(PAYABLE)

    def _add_to_listed(self, record: Entity, shown: Json) -> None:
        if isinstance(record, Nested):
            shown["FullyQualifiedName"] = record.full_name(self._world)
            shown["Job" if isinstance(record, Customer) else f"Sub{type(record).__name__}"] = bool(record.parent_id)
        if isinstance(record, Party):
            shown |= {"DisplayName": shown.pop("Name"), "Balance": self._owing.get(record.id, ZERO)}
        match record:
            case Account():
                balance = ZERO if record.account_type in EARNINGS else self._balances.get(record.id, ZERO)
                shown |= {"Classification": record.classification, "CurrentBalance": balance}
            case Customer():
                shown["BalanceWithJobs"] = self._with_jobs(record)
            case Vendor():
                shown["TaxIdentifier"] = record.masked_tax_identifier
            case TaxCode():
                shown["Description"] = f"{record.name}, {record.percent}%"

    def _with_jobs(self, customer: Customer) -> Decimal:
        jobs = self._world.all(Customer, parent_id=customer.id)
        return sum(map(self._with_jobs, jobs), self._owing.get(customer.id, ZERO))

    def _add_to_transaction(self, record: Transaction, shown: Json) -> None:
        if record.currency == HOME_CURRENCY:
            shown["ExchangeRate"] = None
        else:
            shown["HomeTotalAmt"] = cents(record.total * record.rate)
        shown["LinkedTxn"] = [_link(found) for found in self._linked(record)]
        if isinstance(record, Form):
            shown["Line"] = [{"Id": str(n), **self._line(record, line)} for n, line in enumerate(record.lines, 1)]
        if isinstance(record, SalesForm) and (record.tax or record.tax_code_id):
            shown["TxnTaxDetail"] = {"TxnTaxCodeRef": self._value(record, "tax_code_id"), "TotalTax": record.tax}
        if isinstance(record, Settlement):
            shown["Line"] = [
                {"Amount": amount, "LinkedTxn": [{"TxnId": id, "TxnType": kind.__name__}]}
                for kind, amounts in ((record.debt, record.settles), (record.credit, record.credits))
                for id, amount in sorted(amounts.items())
            ]
        match record:
            case CreditMemo():
                shown["RemainingCredit"] = record.balance
            case Payment():
                shown |= {"DepositToAccountRef": shown.pop("AccountRef"), "PaymentRefNum": shown.pop("DocNumber")}
            case BillPayment(pay_type="Check"):
                shown["CheckPayment"] = {"BankAccountRef": shown.pop("AccountRef")}
            case BillPayment():
                shown["CreditCardPayment"] = {"CCAccountRef": shown.pop("AccountRef")}
            case Transfer():
                shown["Amount"] = shown.pop("TotalAmt")

    def _linked(self, record: Transaction) -> list[Transaction]:
        world = self._world
        linked: list[Transaction | None] = [bookkeeping.deposit_of(world, record.id)]
        if isinstance(record, Claim):
            linked += [settlement for settlement, _ in bookkeeping.shares(world, record)]
        if isinstance(record, Invoice | Bill):
            linked += [world.get(Estimate, id) or world.get(PurchaseOrder, id) for id in record.source_ids]
        if isinstance(record, Estimate | PurchaseOrder):
            linked += bookkeeping.billed_by(world, record)
        return [found for found in linked if found and not found.deleted]

    def _line(self, form: Form, line: Line) -> Json:
        shown = self._fields(line, "description", "amount")
        if line.source_id:
            type = "Payment" if self._world.get(Payment, line.source_id) else "SalesReceipt"
            return shown | {"LinkedTxn": [{"TxnId": line.source_id, "TxnType": type}]}
        if line.account_id is None:
            return shown | {"DetailType": "DescriptionOnly"}
        entity = self._value(line, "entity_id")
        priced = self._fields(line, "item_id", "quantity", "unit_price", "class_id")
        coded = self._fields(line, "account_id", "class_id")
        if isinstance(form, JournalEntry):
            shown["Amount"], name = abs(line.amount), "JournalEntryLineDetail"
            detail = {"PostingType": "Credit" if line.amount < 0 else "Debit", **coded}
            detail |= self._fields(line, "department_id")
            detail["Entity"] = entity and {"Type": entity.pop("type"), "EntityRef": entity}
        elif isinstance(form, Deposit):
            name, detail = "DepositLineDetail", coded | {"Entity": entity}
        elif isinstance(form, SalesForm) and line.item_id:
            name, detail = "SalesItemLineDetail", priced | self._fields(line, "service_date", "tax_code")
            detail["ItemAccountRef"] = coded["AccountRef"]
        elif isinstance(form, SalesForm):
            shown["Amount"], name = -line.amount, "DiscountLineDetail"
            detail = {"PercentBased": False, "DiscountAccountRef": coded["AccountRef"]}
        else:
            name = "ItemBasedExpenseLineDetail" if line.item_id else "AccountBasedExpenseLineDetail"
            job = self._fields(line, "customer_id", "billable_status") if line.customer_id else {}
            detail = (priced if line.item_id else coded) | job
        return shown | {"DetailType": name, name: detail}

    def _fields(self, part: Part, *names: str) -> Json:
        return {spell(name): self._value(part, name) for name in names}

    def _value(self, part: Part, name: str) -> Any:
        value = getattr(part, name)
        if isinstance(value, Address):
            return self._fields(value, *value.__dict__)
        if name in WRAPPERS:
            return {WRAPPERS[name]: value}
        if found := rules.named(self._world, part, name):
            reference = {"value": found.id, "name": found.full_name(self._world)}
            return reference | {"type": type(found).__name__} if name == "entity_id" else reference
        return value


def _link(transaction: Transaction) -> Json:
    manner = transaction.pay_type if isinstance(transaction, BillPayment) else ""
    return {"TxnId": transaction.id, "TxnType": type(transaction).__name__ + manner}
