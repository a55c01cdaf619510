"""Finding and storing records, and the rules of the lists: accounts, customers, vendors, items and the like."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from simulators.core import ApiError, Part, World
from simulators.quickbooks import spell
from simulators.quickbooks.records import (
    Account,
    Class,
    Customer,
    Department,
    Entity,
    Item,
    Listed,
    Nested,
    Party,
    PaymentMethod,
    TaxCode,
    Term,
    Vendor,
)

E = TypeVar("E", bound=Entity)
L = TypeVar("L", bound=Listed)

MAX_LEVELS = 5
REFERENCES: dict[str, tuple[type[Listed], ...]] = {
    "customer_id": (Customer,),
    "vendor_id": (Vendor,),
    "entity_id": (Vendor, Customer),
    "item_id": (Item,),
    "class_id": (Class,),
    "department_id": (Department,),
    "term_id": (Term,),
    "payment_method_id": (PaymentMethod,),
    "tax_code_id": (TaxCode,),
}


def live(world: World, kind: type[E]) -> list[E]:
    """A voided transaction can still be read, and a deleted one cannot."""
    return [record for record in world.all(kind) if not getattr(record, "deleted", False)]


def find(world: World, kind: type[E], id: str) -> E:
    record = world.get(kind, id)
    if record is None or getattr(record, "deleted", False):
        raise ApiError(f"Object Not Found: there is no {kind.__name__} with the Id {id}.", reason="not_found")
    return record


def kinds_named(holder: Part, field: str) -> tuple[type[Listed], ...]:
    """The lists that a field refers to, if it is a reference to one."""
    if field == "parent_id" and isinstance(holder, Nested):
        return (type(holder),)
    return (Account,) if field.endswith("account_id") else REFERENCES.get(field, ())


def named(world: World, holder: Part, field: str) -> Listed | None:
    found = (world.get(kind, getattr(holder, field)) for kind in kinds_named(holder, field))
    return next(filter(None, found), None)


def check_references(world: World, holder: Part, before: Collection[Part] = ()) -> None:
    """An inactive record may stay where it already was."""
    for field, id in holder.__dict__.items():
        if id is not None and kinds_named(holder, field):
            found = named(world, holder, field)
            if found is None or not (found.active or any(getattr(old, field) == id for old in before)):
                raise ApiError(f"{spell(field)} {id} does not exist or has been made inactive.", code="2500")


def check_account(world: World, id: str, use: str, *types: str) -> None:
    account = world.require(Account, id)
    if account.account_type not in types:
        raise ApiError(f"Invalid account type: {account.name} cannot be {use}. Use one of type {' or '.join(types)}.")


def drafted(world: World, kind: type[E], existing: E | None, fields: Mapping[str, Any]) -> E:
    """The record as it would be saved. None resets a field, as does leaving it out of a full update."""
    base = {"id": world.new_id(kind), "created_at": world.now} if existing is None else existing.__dict__
    values = {name: value for name, value in {**base, **fields, "updated_at": world.now}.items() if value is not None}
    for name, field in kind.model_fields.items():
        if field.is_required() and name not in values:
            advice = ' To change only some fields, send "sparse": true.' if existing else ""
            raise ApiError(f"Required parameter {spell(name)} is missing in the request.{advice}", reason="missing")
    record = kind(**values)
    check_references(world, record, [existing] if existing else [])
    return record


def touch(world: World, record: E, /, **changes: Any) -> E:
    """Any change gives a new SyncToken."""
    token = world.require(type(record), record.id).sync_token + 1
    return world.update(record, **changes | {"sync_token": token, "updated_at": world.now})


def store(world: World, record: E) -> E:
    return touch(world, record, **record.__dict__) if world.get(type(record), record.id) else world.add(record)


def save_listed(world: World, kind: type[L], existing: L | None, /, **fields: Any) -> L:
    if issubclass(kind, Party) and fields.get("name") is None and (existing is None or "name" in fields):
        person = " ".join(filter(None, map(fields.get, ("given_name", "family_name"))))
        if not (name := person or fields.get("company_name")):
            raise ApiError("Required parameter DisplayName is missing in the request.", reason="missing")
        fields["name"] = name
    if isinstance(existing, Party):
        if fields.get("currency") not in (None, existing.currency):
            raise ApiError("The currency of a customer or vendor cannot be changed.")
        fields["currency"] = existing.currency
    if isinstance(existing, Vendor) and fields.get("tax_identifier") == existing.masked_tax_identifier:
        fields["tax_identifier"] = existing.tax_identifier
    record = drafted(world, kind, existing, fields)
    _check_name(world, record)
    if isinstance(record, Nested):
        _check_ancestry(world, record)
    if isinstance(record, Account):
        _check_account(world, record)
    if isinstance(record, Item) and not (record.income_account_id or record.expense_account_id):
        raise ApiError("An item needs an IncomeAccountRef or an ExpenseAccountRef.", reason="missing")
    return store(world, record)


def _check_name(world: World, record: Listed) -> None:
    """Customers and vendors share one set of names."""
    if ":" in record.name:
        raise ApiError("A name cannot contain a colon. Use ParentRef to nest it.")
    kinds: tuple[type[Listed], ...] = (Customer, Vendor) if isinstance(record, Party) else (type(record),)
    for other in (other for kind in kinds for other in world.all(kind, name_in_its_place=record.name_in_its_place)):
        if record.active and other.active and other.id != record.id:
            raise ApiError(f"The name supplied already exists: {type(other).__name__} Id={other.id}", code="6240")


def _check_ancestry(world: World, record: Nested) -> None:
    ancestor, levels = record, 1
    while ancestor.parent_id:
        ancestor, levels = world.require(type(record), ancestor.parent_id), levels + 1
        if ancestor.id == record.id or levels > MAX_LEVELS:
            raise ApiError(f"A record cannot be its own ancestor, or more than {MAX_LEVELS} levels deep.")


def _check_account(world: World, account: Account) -> None:
    before = world.get(Account, account.id)
    if before and before.role and (account.account_type != before.account_type or not account.active):
        raise ApiError(f"QuickBooks posts to {before.name}, so it cannot be made inactive or given another type.")
    if account.parent_id:
        check_account(world, account.parent_id, "its parent", account.account_type)
    if account.acct_num and any(other.id != account.id for other in world.all(Account, acct_num=account.acct_num)):
        raise ApiError(f"Another account is already using the number {account.acct_num}.")
