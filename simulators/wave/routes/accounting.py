from collections.abc import Sequence
from datetime import date
from typing import Any

from simulators.core import ApiError, Json, World
from simulators.families.graphql import link
from simulators.wave import chart, ledger, rules
from simulators.wave.records import Account, Customer
from simulators.wave.routes import api, connection, succeeded


@api.query(
    '{ business(id: "<businessId>") { accounts { edges { node { id name subtype { value } balance isArchived } } } } }',
    under="Business",
)
def accounts(
    world: World,
    business: Json,
    types: Sequence[str] = (),
    subtypes: Sequence[str] = (),
    excluded_subtypes: Sequence[str] = (),
    is_archived: bool | None = None,
    **page: Any,
) -> Json:
    """List the chart of accounts with balances: bank accounts, credit cards, and income and expense categories."""
    found = [
        account
        for account in world.all(Account)
        if (not types or account.type in types)
        and (not subtypes or account.subtype in subtypes)
        and account.subtype not in excluded_subtypes
        and is_archived in (None, account.is_archived)
    ]
    return connection(found, **page)


@api.query("{ accountTypes { value normalBalanceType } }")
def account_types(world: World) -> list[str]:
    """List the five types of account, and whether a debit or a credit increases each."""
    return list(chart.TYPES)


@api.query("{ accountSubtypes { value type { value } } }")
def account_subtypes(world: World) -> list[str]:
    """List the subtypes that an account can have."""
    return list(chart.TYPE_OF)


@api.mutation(
    """{ accountCreate(input: {businessId: "<businessId>", name: "Training", subtype: EXPENSE}) {
    didSucceed account { id } } }"""
)
def account_create(world: World, **fields: Any) -> Json:
    """Add an account (a category) to the chart of accounts. accountSubtypes lists the subtypes."""
    return succeeded(account=rules.add_account(world, **fields))


@api.mutation(
    '{ accountPatch(input: {id: "<expense_account_id>", sequence: 1, name: "Stationery"}) { didSucceed } }', patch=True
)
def account_patch(world: World, id: str, sequence: int, **changes: Any) -> Json:
    """Rename or describe an account. sequence must be the account's current one, which each change advances."""
    account = world.require(Account, id)
    if sequence != account.sequence:
        raise ApiError(f"The account has changed: its sequence is now {account.sequence}.")
    rules.check_account_name(world, changes.get("name") or account.name, account.subtype, id)
    return succeeded(account=rules.change(world, account, sequence=sequence + 1, **changes))


@api.mutation('{ accountArchive(input: {id: "<expense_account_id>"}) { didSucceed } }')
def account_archive(world: World, id: str) -> Json:
    """Archive an account, so that nothing more can be posted to it."""
    account = world.require(Account, id)
    if account.subtype in chart.SYSTEM:
        raise ApiError(f"'{account.name}' is a system account and cannot be archived.")
    rules.change(world, account, is_archived=True, sequence=account.sequence + 1)
    return succeeded()


@api.query(
    """{ business(id: "<businessId>") { transactions(accountId: "<bank_account_id>", pageSize: 20) {
    pageInfo { totalPages } edges { node { id date description
    lineItems { account { name } amount balance } } } } } }""",
    under="Business",
)
def transactions(
    world: World,
    business: Json,
    account_id: str | None = None,
    date_start: date = date.min,
    date_end: date = date.max,
    external_id: str | None = None,
    source: str | None = None,
    **page: Any,
) -> Json:
    """Read the ledger, latest first: spending, deposits, invoices and their payments, each as debits and credits."""
    if account_id is not None:
        world.require(Account, account_id)
    found = [
        entry
        for entry in ledger.entries(world)
        if date_start <= entry.date <= date_end
        and account_id in (None, *(posting.account_id for posting in entry.postings))
        and external_id in (None, entry.external_id)
        and source in (None, entry.source)
    ]
    return connection(found[::-1], sort=["DATE_DESC"], **page)


@api.mutation(
    """{ moneyTransactionCreate(input: {businessId: "<businessId>", externalId: "receipt-118", date: "2027-03-09",
    description: "Printer paper", anchor: {accountId: "<bank_account_id>", amount: "42.50", direction: WITHDRAWAL},
    lineItems: [{accountId: "<expense_account_id>", amount: "42.50", balance: INCREASE}]}) {
    didSucceed transaction { id } } }"""
)
def money_transaction_create(world: World, **fields: Any) -> Json:
    """Record an expense, a payout, income or another entry in the books. It cannot be edited or deleted.

    The anchor is the bank, card or other asset or liability account: DEPOSIT debits it and WITHDRAWAL credits it.
    lineItems must balance it; each has a positive amount including tax, and a balance of INCREASE, DECREASE, DEBIT or
    CREDIT. externalId must be new.
    """
    return succeeded(transaction=ledger.Entry.of(ledger.categorize(world, **fields)))


@api.mutation(
    """{ moneyTransactionsCreate(input: {businessId: "<businessId>", transactions: [{externalId: "till-0309",
    date: "2027-03-09", description: "Counter sales", anchor: {accountId: "<bank_account_id>", amount: "310.00",
    direction: DEPOSIT}, lineItems: [{accountId: "<income_account_id>", amount: "310.00", balance: INCREASE}]}]}) {
    didSucceed transactions { id } } }"""
)
def money_transactions_create(world: World, business_id: str, transactions: list[Json]) -> Json:
    """Record several expenses or deposits in bulk, each as in moneyTransactionCreate. If one fails, none is made."""
    rules.check_business(business_id)
    return succeeded(transactions=[ledger.Entry.of(ledger.categorize(world, **fields)) for fields in transactions])


api.fields(
    "Account",
    balance=ledger.balance,
    balance_in_business_currency=ledger.balance,
    normal_balance_type=lambda world, account: chart.normal_balance(account.type),
)
for owner in ("AccountType", "AccountSubtype"):
    api.fields(owner, value=lambda world, value: value, name=lambda world, value: value.replace("_", " ").capitalize())
api.fields("AccountType", normal_balance_type=lambda world, type: chart.normal_balance(type))
api.fields(
    "AccountSubtype",
    type=lambda world, subtype: chart.TYPE_OF[subtype],
    system_created=lambda world, subtype: subtype in chart.SYSTEM,
)
api.fields("Transaction", line_items=lambda world, entry: entry.postings)
api.fields(
    "TransactionLineItem",
    account=link(Account, "account_id"),
    customer=link(Customer, "customer_id"),
    amount=lambda world, posting: abs(posting.amount),
    balance=lambda world, posting: "DEBIT" if posting.amount > 0 else "CREDIT",
)
