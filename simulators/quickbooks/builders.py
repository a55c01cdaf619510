"""Builders for what transactions refer to, and for their lines.

An account is a record or its name. A customer or vendor is a record, or a business, person or name that becomes one.
`fields` are any others of the record.
"""

from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import Business, Person, Seeder, When, cents
from simulators.quickbooks import REALM_ID, chart, rules
from simulators.quickbooks.ledger import Ledger
from simulators.quickbooks.parts import ZERO, AccountType, Address, Line
from simulators.quickbooks.records import (
    Account,
    Class,
    Company,
    Customer,
    Department,
    Item,
    Listed,
    Party,
    PaymentMethod,
    TaxCode,
    Term,
    Vendor,
)

L = TypeVar("L", bound=Listed)
P = TypeVar("P", bound=Party)
Amount = Decimal | int | str
Named = Account | str
Outsider = Business | Person | str

LONG_AGO = 900


class ListBuilders(Seeder):
    def account(self, name: Named, type: AccountType | None = None, **fields: Any) -> Account:
        """The account of this name. Giving a `type` adds it if it is new, and `fields` change it."""
        if type is None and isinstance(name, str) and not self.world.first(Account, name=name):
            raise LookupError(f"There is no account named {name}. Give a type to add it.")
        if type:
            fields["account_type"] = type
        return self._listed(Account, name, **fields)

    def balance(self, account: Named, through: date = date.max) -> Decimal:
        """Debit less credit, in the home currency, background included."""
        return Ledger(self.world).balances(end=through).get(self.account(account).id, ZERO)

    def customer(
        self, who: Customer | Outsider, *, terms: int | None = None, on: When = None, **fields: Any
    ) -> Customer:
        """Added if new. `terms` are days to pay, and `fields` change a known one."""
        return self._party(Customer, who, terms, on, fields)

    def job(self, customer: Customer | Outsider, name: str, **fields: Any) -> Customer:
        parent = self.customer(customer)
        return self._listed(Customer, name, parent_id=parent.id, currency=parent.currency, **fields)

    def vendor(self, who: Vendor | Outsider, *, terms: int | None = None, on: When = None, **fields: Any) -> Vendor:
        return self._party(Vendor, who, terms, on, fields)

    def item(
        self,
        name: str,
        *,
        price: Amount | None = None,
        cost: Amount | None = None,
        income: Named = "Sales",
        expense: Named = "Cost of Goods Sold",
        **fields: Any,
    ) -> Item:
        fields |= {"income_account_id": self.account(income).id, "expense_account_id": self.account(expense).id}
        return self._listed(Item, name, unit_price=price, purchase_cost=cost, **fields)

    def class_(self, name: str) -> Class:
        return self._listed(Class, name)

    def department(self, name: str) -> Department:
        return self._listed(Department, name)

    def term(self, days: int, name: str | None = None, **fields: Any) -> Term:
        return self._listed(Term, name or (f"Net {days}" if days else "Due on receipt"), due_days=days, **fields)

    def payment_method(self, name: str) -> PaymentMethod:
        return self._listed(PaymentMethod, name)

    def tax_code(self, name: str, percent: Amount) -> TaxCode:
        """A sales form with its `tax_code_id` is taxed on the lines whose `tax_code` is TAX."""
        return self._listed(TaxCode, name, percent=percent)

    def close_books(self, through: date) -> Company:
        """Plant what belongs to the closed period first."""
        return self.world.update(self.world.require(Company, REALM_ID), books_closed_on=through)

    def line(
        self,
        what: Named | Item,
        price: Amount | None = None,
        description: str | None = None,
        *tags: Class | Department | Party,
        quantity: Amount = 1,
        **fields: Any,
    ) -> Line:
        """To an account, or of an item, by default at its sales price. A customer in `tags` is its job."""
        for tag in tags:
            fields["entity_id" if isinstance(tag, Vendor) else f"{tag.__kind__.name}_id"] = tag.id
        if isinstance(what, Item):
            price = what.unit_price if price is None else price
            fields |= {"item_id": what.id, "quantity": quantity, "unit_price": price}
        else:
            fields["account_id"] = self.account(what).id
        if price is None:
            raise ValueError("This line needs a price.")
        return Line(amount=cents(Decimal(price) * Decimal(quantity)), description=description, **fields)

    def setup(self) -> None:
        self.world.add(rules.drafted(self.world, Company, None, {"id": REALM_ID}))
        for number, name, type, subtype, role in chart.ACCOUNTS:
            self.account(name, type, acct_num=number, account_sub_type=subtype, role=role)
        for days in chart.TERM_DAYS:
            self.term(days)
        for name, manner in chart.PAYMENT_METHODS.items():
            self._listed(PaymentMethod, name, type=manner)
        # A sales line with no item gets the oldest.
        self._listed(Item, "Services", on=self.world.now, income_account_id=self.account("Service Revenue").id)

    def _listed(self, kind: type[L], which: L | str, *, on: When = LONG_AGO, **fields: Any) -> L:
        if isinstance(which, str):
            place = {"parent_id": fields["parent_id"]} if "parent_id" in fields else {}
            known, name = self.world.first(kind, name=which, **place), which
        else:
            known, name = self.world.get(kind, which.id), which.name
        if known and known.but(**fields) == known:
            return known
        with self.dated(on):
            return rules.save_listed(self.world, kind, known, **{"name": name, **fields})

    def _party(self, kind: type[P], who: P | Outsider, terms: int | None, on: When, fields: dict[str, Any]) -> P:
        if terms is not None:
            fields["term_id"] = self.term(terms).id
        if isinstance(who, Business | Person):
            name = fields.pop("name", who.name)
            fields = fields if self.world.first(kind, name=name) else _details(who) | fields
            who = name
        return self._listed(kind, who, on=self.random.randint(400, LONG_AGO) if on is None else on, **fields)


def _details(who: Business | Person) -> dict[str, Any]:
    person = who.contact if isinstance(who, Business) else who
    details: dict[str, Any] = {"given_name": person.first, "family_name": person.last, "email": person.email}
    if isinstance(who, Business):
        address = Address(
            line1=who.street, city=who.city, country_sub_division_code=who.state, postal_code=who.postcode
        )
        details |= {"company_name": who.name, "bill_addr": address}
    return details | {"phone": who.phone}
