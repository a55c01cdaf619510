"""The records that transactions refer to. They are never deleted, only made inactive."""

from datetime import date
from decimal import Decimal

from pydantic import AwareDatetime

from simulators.core import Harmless, Record, World, ids
from simulators.quickbooks.parts import CLASSIFICATIONS, HOME_CURRENCY, AccountType, Address, Figure, Role

ID = ids.number(6)


class Entity(Record):
    sync_token: Harmless[int] = 0
    created_at: Harmless[AwareDatetime]
    updated_at: Harmless[AwareDatetime]


class Company(Entity):
    books_closed_on: date | None = None


class Listed(Entity):
    name: str
    active: bool = True

    @property
    def name_in_its_place(self) -> tuple[str, str | None]:
        return self.name.casefold(), getattr(self, "parent_id", None)

    def full_name(self, world: World) -> str:
        return self.name


class Nested(Listed):
    parent_id: str | None = None

    def full_name(self, world: World) -> str:
        parent = world.get(type(self), self.parent_id)
        return f"{parent.full_name(world)}:{self.name}" if parent else self.name


class Account(Nested, ids=ID):
    account_type: AccountType
    account_sub_type: str | None = None
    acct_num: str | None = None
    description: str | None = None
    role: Role | None = None
    """What QuickBooks itself posts to it."""

    @property
    def classification(self) -> str:
        return next(name for name, types in CLASSIFICATIONS.items() if self.account_type in types)


class Party(Listed):
    """Its name is its display name."""

    company_name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    print_on_check_name: str | None = None
    email: str | None = None
    phone: str | None = None
    mobile: str | None = None
    bill_addr: Address | None = None
    currency: str = HOME_CURRENCY
    term_id: str | None = None


class Customer(Party, Nested, ids=ID):
    """One with a parent is a job."""

    ship_addr: Address | None = None
    notes: str | None = None
    taxable: bool = True
    resale_num: str | None = None
    payment_method_id: str | None = None


class Vendor(Party, ids=ID):
    acct_num: str | None = None
    tax_identifier: str | None = None
    vendor1099: bool = False

    @property
    def masked_tax_identifier(self) -> str | None:
        return self.tax_identifier and "XXXXX" + self.tax_identifier[-4:]


class Item(Listed, ids=ID):
    type: str = "Service"
    sku: str | None = None
    description: str | None = None
    purchase_desc: str | None = None
    unit_price: Figure | None = None
    purchase_cost: Figure | None = None
    taxable: bool = False
    income_account_id: str | None = None
    expense_account_id: str | None = None


class Class(Nested, ids=ID):
    pass


class Department(Nested, ids=ID):
    pass


class Term(Listed, ids=ID):
    due_days: int
    discount_percent: Figure | None = None
    discount_days: int | None = None


class PaymentMethod(Listed, ids=ID):
    type: str = "NON_CREDIT_CARD"


class TaxCode(Listed, ids=ID):
    percent: Decimal


def own_account(world: World, role: Role) -> str:
    return world.all(Account, role=role)[0].id
