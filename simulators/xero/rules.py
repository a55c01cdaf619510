"""Finding and storing records, and the rules of what transactions refer to: accounts, contacts, items and tracking."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, World
from simulators.xero import TENANT_ID, spell
from simulators.xero.parts import BASE_CURRENCY, Line
from simulators.xero.records import (
    Account,
    BankTransaction,
    BankTransfer,
    Contact,
    CreditNote,
    Currency,
    Invoice,
    Item,
    ManualJournal,
    Note,
    Organisation,
    Payment,
    PurchaseOrder,
    Stamped,
    TaxRate,
    TrackingCategory,
    TrackingOption,
    Transaction,
)

R = TypeVar("R", bound=Stamped)

MAX_ACTIVE_CATEGORIES = 2
DOCUMENTS = (Invoice, CreditNote, BankTransaction, ManualJournal, PurchaseOrder)


def matching(records: Iterable[R], field: str, value: str | None) -> R | None:
    """The first live record with this text in a field, in any letter case."""
    if not value:
        return None
    live = (record for record in records if not record.gone())
    return next((record for record in live if (getattr(record, field) or "").casefold() == value.casefold()), None)


def find(world: World, kind: type[R], key: str, *also_by: str, field: str | None = None) -> R:
    """By id, or else by one of the fields `also_by`. `field` names the part of the body that held the key."""
    found = world.get(kind, key.lower())
    for name in also_by:
        found = found or matching(world.all(kind), name, key)
    if found is None:
        raise NotFound(kind.__kind__.name.replace("_", " "), key, field=field)
    return found


def drafted(world: World, kind: type[R], existing: R | None, /, **fields: Any) -> R:
    """The record as it would be saved, for rules to check before they `store` it."""
    if existing:
        return existing.but(**fields, updated_at=world.now)
    fields = {"id": world.new_id(kind), "created_at": world.now, "updated_at": world.now, **fields}
    if issubclass(kind, Transaction):
        fields.setdefault("date", world.today)
    for name, field in kind.model_fields.items():
        if field.is_required() and fields.get(name) in (None, ""):
            raise ApiError(f"The {spell(name.removesuffix('_id'))} field is mandatory.", reason="missing")
    return kind(**fields)


def store(world: World, record: R) -> R:
    return world.update(record, **record.__dict__) if world.get(type(record), record.id) else world.add(record)


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    return world.add(drafted(world, kind, None, **fields))


def check_unique(record: R, field: str, among: Iterable[R], message: str) -> None:
    if matching((other for other in among if other.id != record.id), field, getattr(record, field)):
        raise ApiError(message, reason="conflict")


def check_unlocked(world: World, transaction: Transaction) -> None:
    lock = world.require(Organisation, TENANT_ID).period_lock_date
    if lock and transaction.is_posted and transaction.date <= lock:
        raise ApiError(f"The document date cannot be on or before the period lock date, currently set at {lock}.")


def going_rate(world: World, code: str) -> Decimal:
    if currency := world.get(Currency, code):
        return currency.rate
    raise ApiError(f"Organisation is not subscribed to currency {code}.")


def tax_rate(world: World, tax_type: str) -> TaxRate:
    return find(world, TaxRate, tax_type, "id", field="TaxType")


def active_account(world: World, key: str) -> Account:
    """By id or by code."""
    account = world.get(Account, key.lower()) or matching(world.all(Account), "code", key)
    if account is None or account.status != "ACTIVE":
        raise ApiError(f"Account code or ID '{key}' is not valid: there is no such account, or it is archived.")
    return account


def save_account(world: World, existing: Account | None, /, **fields: Any) -> Account:
    account = drafted(world, Account, existing, **fields)
    if existing and existing.system_account and (account.type, account.status) != (existing.type, existing.status):
        raise ApiError("A system account cannot be archived or given another type.")
    if existing and (existing.type == "BANK") != (account.type == "BANK"):
        raise ApiError("An account cannot be changed to or from a bank account.")
    if account.type == "BANK":
        if not account.bank_account_number:
            raise ApiError("The BankAccountNumber field is mandatory for a bank account.", reason="missing")
        currency = account.currency_code or BASE_CURRENCY
        going_rate(world, currency)
        account = account.but(currency_code=currency, bank_account_type=account.bank_account_type or "BANK")
    elif not account.code:
        raise ApiError("The Code field is mandatory.", reason="missing")
    for field in ("code", "name"):
        check_unique(account, field, world.all(Account), f"Please enter a unique {spell(field)}.")
    return store(world, account.but(tax_type=tax_rate(world, account.tax_type).id))


def save_contact(world: World, existing: Contact | None, /, **fields: Any) -> Contact:
    contact = drafted(world, Contact, existing, **fields)
    if contact.default_currency:
        going_rate(world, contact.default_currency)
    if contact.status == "ACTIVE":
        for field in ("name", "contact_number", "account_number"):
            message = f"The {spell(field)} {getattr(contact, field)} is already assigned to another active contact."
            check_unique(contact, field, world.all(Contact, status="ACTIVE"), message)
    return store(world, contact)


def save_item(world: World, existing: Item | None, /, **fields: Any) -> Item:
    item = drafted(world, Item, existing, **fields)
    check_unique(item, "code", world.all(Item), f"Item code '{item.code}' already exists.")
    for pricing in (item.sales_details, item.purchase_details):
        if pricing.account_code:
            active_account(world, pricing.account_code)
        if pricing.tax_type:
            tax_rate(world, pricing.tax_type)
    return store(world, item)


def save_category(world: World, existing: TrackingCategory | None, /, **fields: Any) -> TrackingCategory:
    category = drafted(world, TrackingCategory, existing, **fields)
    check_unique(category, "name", world.all(TrackingCategory), "A tracking category of this name already exists.")
    others = [other for other in world.all(TrackingCategory, status="ACTIVE") if other.id != category.id]
    if category.status == "ACTIVE" and len(others) >= MAX_ACTIVE_CATEGORIES:
        raise ApiError(f"An organisation can have at most {MAX_ACTIVE_CATEGORIES} active tracking categories.")
    return store(world, category)


def save_option(world: World, existing: TrackingOption | None, /, **fields: Any) -> TrackingOption:
    option = drafted(world, TrackingOption, existing, **fields)
    siblings = world.all(TrackingOption, category_id=option.category_id)
    check_unique(option, "name", siblings, "For each tracking option the name must be unique within the category.")
    return store(world, option)


def remove(world: World, record: Account | Item | TrackingOption) -> None:
    """Only what no transaction has used can be deleted."""
    lines: list[Line] = [line for kind in DOCUMENTS for document in world.all(kind) for line in document.lines]
    used = [id for line in lines for id in (line.account_id, line.item_id, *line.option_ids)]
    used += [payment.account_id for payment in world.all(Payment)]
    used += [entry.account_id for entry in world.all(BankTransaction)]
    used += [id for moved in world.all(BankTransfer) for id in (moved.from_account_id, moved.to_account_id)]
    if record.id in used or (isinstance(record, Account) and record.system_account):
        raise ApiError(f"This {record.__kind__.name.replace('_', ' ')} is in use and cannot be deleted.")
    world.delete(record)


def add_note(world: World, record: Stamped, details: str, **fields: Any) -> Note:
    return create(world, Note, **{"user": world.organization.me.name, **fields}, record_id=record.id, details=details)
