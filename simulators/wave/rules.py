"""Wave's rules for accounts, taxes and products. The resolvers and the seed builders both go through here."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.wave import BUSINESS_ID
from simulators.wave.records import Account, Product, Rate, SalesTax

R = TypeVar("R", bound=Record)
Archivable = TypeVar("Archivable", Account, Product, SalesTax)


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    stamps = {"created_at": world.now, "modified_at": world.now}
    return world.add(kind(id=world.new_id(kind), **stamps, **_local(fields)))


def change(world: World, record: R, /, **fields: Any) -> R:
    return world.update(record, modified_at=world.now, **_local(fields))


def check_business(id: str) -> None:
    if id != BUSINESS_ID:
        raise NotFound("business", id)


def usable(world: World, kind: type[Archivable], id: str) -> Archivable:
    record = world.require(kind, id)
    if record.is_archived:
        raise ApiError(f"'{record.name}' is archived and cannot be used.")
    return record


def account_of(world: World, id: str, types: Collection[str], role: str) -> Account:
    account = usable(world, Account, id)
    if account.type not in types:
        raise ApiError(f"{role} must be of the type {' or '.join(types)}, and '{account.name}' is {account.type}.")
    return account


def system_account(world: World, subtype: str) -> Account:
    return world.all(Account, subtype=subtype)[0]


def check_account_name(world: World, name: str, subtype: str, own_id: str | None = None) -> None:
    if any(
        other.name.casefold() == name.casefold() and other.id != own_id for other in world.all(Account, subtype=subtype)
    ):
        raise ApiError(f"An account named '{name}' already exists.", code="NOT_UNIQUE")


def add_account(world: World, name: str, subtype: str, **fields: Any) -> Account:
    check_account_name(world, name, subtype)
    return create(world, Account, name=name, subtype=subtype, **fields)


def add_sales_tax(world: World, name: str, rate: Decimal, **fields: Any) -> SalesTax:
    """Each tax collects in a liability account of its own."""
    with world.consequences():
        account = add_account(world, name, "SALES_TAX")
    rates = [Rate(effective=world.today, rate=rate)]
    return create(world, SalesTax, name=name, rates=rates, account_id=account.id, **fields)


def product_fields(world: World, **fields: Any) -> dict[str, Any]:
    """The fields, once what they refer to is checked."""
    for name, type in (("income_account_id", "INCOME"), ("expense_account_id", "EXPENSE")):
        if fields.get(name) is not None:
            account_of(world, fields[name], [type], f"A product's {type.lower()} account")
    if "default_sales_tax_ids" in fields:
        taxes = {usable(world, SalesTax, id).id for id in fields["default_sales_tax_ids"] or ()}
        fields["default_sales_tax_ids"] = sorted(taxes)
    return fields


def _local(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the fields that can only name the one business and its currency."""
    check_business(fields.pop("business_id", BUSINESS_ID))
    if fields.pop("currency", None) not in (None, "USD") or fields.pop("exchange_rate", None) not in (None, 1):
        raise ApiError("The only currency supported is USD, at an exchangeRate of 1.")
    return fields
