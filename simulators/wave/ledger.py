"""The general ledger: money transactions, and what approved invoices and their payments post."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from simulators.core import ApiError, Json, World, cents
from simulators.wave import chart, rules
from simulators.wave.billing import total_of
from simulators.wave.records import Account, Customer, Invoice, InvoicePayment, MoneyTransaction, Posting, SalesTax


@dataclass(frozen=True)
class Entry:
    id: str
    source: str
    date: date
    description: str
    postings: Sequence[Posting]
    external_id: str | None = None
    notes: str | None = None

    @classmethod
    def of(cls, made: MoneyTransaction) -> "Entry":
        return cls(
            made.id, "MONEY_TRANSACTION", made.date, made.description, made.postings, made.external_id, made.notes
        )


def entries(world: World) -> Iterator[Entry]:
    receivable = rules.system_account(world, "RECEIVABLE_INVOICES").id
    yield from map(Entry.of, world.all(MoneyTransaction))
    for invoice in world.all(Invoice, approved=True):
        title = f"{world.require(Customer, invoice.customer_id).name} - Invoice {invoice.invoice_number}"
        amounts = [
            (receivable, invoice.total),
            (rules.system_account(world, "DISCOUNTS").id, invoice.discount_total),
            *((item.account_id, -item.subtotal) for item in invoice.items),
            *((_tax_account(world, tax.sales_tax_id), -tax.amount) for item in invoice.items for tax in item.taxes),
        ]
        yield Entry(invoice.id, "INVOICE", invoice.invoice_date, title, _postings(invoice, amounts))
        for payment in world.all(InvoicePayment, invoice_id=invoice.id):
            postings = _postings(invoice, [(payment.payment_account_id, payment.amount), (receivable, -payment.amount)])
            yield Entry(
                payment.id, "INVOICE_PAYMENT", payment.payment_date, f"{title} - Payment", postings, notes=payment.memo
            )


def balance(world: World, account: Account) -> Decimal:
    """Positive on the account's normal side."""
    net = total_of(line.amount for entry in entries(world) for line in entry.postings if line.account_id == account.id)
    return net if chart.normal_balance(account.type) == "DEBIT" else -net


def categorize(world: World, anchor: Json, line_items: Sequence[Json], **fields: Any) -> MoneyTransaction:
    """Money into or out of one account, and the lines that say what it was for."""
    account = rules.account_of(world, anchor["account_id"], ["ASSET", "LIABILITY"], "The anchor account")
    if account.subtype in chart.SYSTEM:
        raise ApiError(f"'{account.name}' cannot be an anchor account.")
    amount = _unsigned(anchor["amount"]) * (1 if anchor["direction"] == "DEPOSIT" else -1)
    lines = [posting for line in line_items for posting in _line(world, **line)]
    return post(world, [Posting(account_id=account.id, amount=amount), *lines], **fields)


def post(world: World, postings: Sequence[Posting], **fields: Any) -> MoneyTransaction:
    debits, credits = (total_of(max(line.amount * side, Decimal(0)) for line in postings) for side in (1, -1))
    if debits != credits:
        raise ApiError(f"The transaction does not balance: its debits are {debits} and its credits {credits}.")
    if (key := fields.get("external_id")) and world.first(MoneyTransaction, external_id=key):
        raise ApiError(f"A transaction with the externalId '{key}' already exists.", code="NOT_UNIQUE")
    return rules.create(world, MoneyTransaction, postings=postings, **fields)


def _line(
    world: World, account_id: str, amount: Decimal, balance: str, taxes: Sequence[Json] = (), **fields: Any
) -> list[Posting]:
    """The amount includes its taxes. Tax on a purchase stays in the cost unless it is recoverable."""
    account = rules.usable(world, Account, account_id)
    if account.subtype in chart.BANKING:
        advice = "To transfer, make one transaction for each side, categorized to a MONEY_IN_TRANSIT account."
        raise ApiError(f"MULTIPLE_POSSIBLE_ANCHORS: '{account.name}' cannot be a line item. {advice}")
    if account.subtype == "RECEIVABLE_INVOICES":
        raise ApiError("To record an invoice's payment, use invoicePaymentCreateManual.")
    if "customer_id" in fields:
        world.require(Customer, fields["customer_id"])
    raises = "INCREASE" if chart.normal_balance(account.type) == "DEBIT" else "DECREASE"
    sign = 1 if balance in ("DEBIT", raises) else -1
    charged = [(rules.usable(world, SalesTax, tax["sales_tax_id"]), _unsigned(tax["amount"])) for tax in taxes]
    if total_of(part for _, part in charged) >= _unsigned(amount):
        raise ApiError("A line's amount includes its taxes, so it must be greater than they are.")
    is_purchase = account.type in ("EXPENSE", "ASSET")
    split = [(tax.account_id, part) for tax, part in charged if tax.is_recoverable or not is_purchase]
    parts = [(account.id, amount - total_of(part for _, part in split)), *split]
    return [Posting(account_id=id, amount=part * sign, **fields) for id, part in parts]


def _unsigned(amount: Decimal) -> Decimal:
    if amount <= 0 or amount != cents(amount):
        raise ApiError(f"The amount {amount} must be positive, with at most two decimal places.")
    return amount


def _tax_account(world: World, sales_tax_id: str) -> str:
    return world.require(SalesTax, sales_tax_id).account_id


def _postings(invoice: Invoice, amounts: Sequence[tuple[str, Decimal]]) -> list[Posting]:
    return [Posting(account_id=id, amount=amount, customer_id=invoice.customer_id) for id, amount in amounts if amount]
