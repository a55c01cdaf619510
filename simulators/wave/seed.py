from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from simulators.core import Business, Json, Person, Seeder, When, cents
from simulators.wave import billing, chart, ledger, rules
from simulators.wave.records import (
    Account,
    Address,
    Customer,
    Invoice,
    InvoicePayment,
    MoneyTransaction,
    Posting,
    Product,
    SalesTax,
    Vendor,
)

Amount = Decimal | int | str
Line = Product | tuple[Product, Amount] | Json
"""One of a product, a quantity of it, or what `Wave.line` gives."""

BANK = "Business Checking"
SERVICES = (("Consulting hour", 140), ("Workshop day", 1200), ("Project setup", 650), ("Written report", 480))
# By a word of the vendor's name: the account, and the lowest and highest amount.
SPENDING = {
    "Supply": ("Office Supplies", 20, 260),
    "Freight": ("Postage and Delivery", 40, 420),
    "Print": ("Office Supplies", 60, 380),
    "Software": ("Computer – Software", 30, 300),
    "Telecom": ("Telephone – Wireless", 90, 240),
    "Catering": ("Meals and Entertainment", 70, 450),
}


class Wave(Seeder):
    """Wherever an account is taken, its name will do. `chart.STARTER` lists those that exist from the start."""

    def account(self, name: Account | str, subtype: str = "EXPENSE", **fields: Any) -> Account:
        """The account of that name, made if it is new. `fields` are any others of `Account`."""
        known = name if isinstance(name, Account) else self.world.first(Account, name=name)
        return self.world.update(known or rules.add_account(self.world, str(name), subtype), **fields)

    def customer(self, who: Business | Person, *, on: When = 200, **fields: Any) -> Customer:
        """`fields` are any others of `Customer`, such as `internal_notes`."""
        with self.dated(on):
            return rules.create(self.world, Customer, **_details(who) | fields)

    def vendor(self, who: Business | Person, *, on: When = 200, **fields: Any) -> Vendor:
        with self.dated(on):
            return rules.create(self.world, Vendor, **_details(who) | fields)

    def sales_tax(self, name: str, abbreviation: str, percent: Amount, *, on: When = 400, **fields: Any) -> SalesTax:
        with self.dated(on):
            return rules.add_sales_tax(self.world, name, Decimal(percent) / 100, abbreviation=abbreviation, **fields)

    def product(
        self,
        name: str,
        price: Amount,
        *,
        account: Account | str = "Sales",
        taxes: Sequence[SalesTax] = (),
        on: When = 400,
        **fields: Any,
    ) -> Product:
        fields |= {"income_account_id": self.account(account, "INCOME").id, "default_sales_tax_ids": _ids(taxes)}
        with self.dated(on):
            return rules.create(
                self.world, Product, name=name, unit_price=price, **rules.product_fields(self.world, **fields)
            )

    def line(
        self,
        product: Product,
        quantity: Amount = 1,
        *,
        price: Amount | None = None,
        description: str | None = None,
        taxes: Sequence[SalesTax] | None = None,
    ) -> Json:
        """An invoice's item that differs from its product."""
        return {
            "product_id": product.id,
            "quantity": Decimal(quantity),
            "unit_price": product.unit_price if price is None else Decimal(price),
            "description": description or product.description,
            "taxes": None if taxes is None else [{"sales_tax_id": id} for id in _ids(taxes)],
        }

    def invoice(
        self, customer: Customer, *lines: Line, on: When = None, terms: int = 30, status: str = "SENT", **fields: Any
    ) -> Invoice:
        """`status` is DRAFT, SAVED, SENT or VIEWED; the others follow from payments and the due date, `terms` days on.

        `fields` are any others of `Invoice`, such as `invoice_number`, `po_number`, or a future `invoice_date`.
        """
        items = [
            self.line(line) if isinstance(line, Product) else self.line(*line) if isinstance(line, tuple) else line
            for line in lines
        ]
        with self.dated(on):
            day: date = fields.get("invoice_date", self.world.today)
            fields = {"due_date": day + timedelta(days=terms), **fields}
            made = billing.add_invoice(
                self.world, customer.id, items, "DRAFT" if status == "DRAFT" else "SAVED", **fields
            )
            if status in ("DRAFT", "SAVED"):
                return made
            viewed = {"SENT": None, "VIEWED": self.world.now}[status]
            return billing.mark_sent(self.world, made, "WAVE", last_viewed_at=viewed)

    def payment(
        self, invoice: Invoice, amount: Amount | None = None, *, on: When, into: Account | str = BANK, **fields: Any
    ) -> InvoicePayment:
        """By default, all that is still due."""
        invoice = self.world.require(Invoice, invoice.id)
        fields = {"payment_method": "BANK_TRANSFER", "amount": amount or invoice.amount_due, **fields}
        with self.dated(on):
            account_id = self.account(into).id
            return billing.pay(
                self.world, invoice, payment_account_id=account_id, payment_date=self.world.today, **fields
            )

    def expense(
        self, description: str, amount: Amount, category: Account | str, *, paid_from: Account | str = BANK, **more: Any
    ) -> MoneyTransaction:
        """`more` is as for `journal`. A negative amount is a refund."""
        return self.journal(description, {paid_from: -cents(amount), category: amount}, **more)

    def deposit(
        self, description: str, amount: Amount, category: Account | str, *, into: Account | str = BANK, **more: Any
    ) -> MoneyTransaction:
        """`more` is as for `journal`."""
        return self.journal(description, {into: amount, self.account(category, "INCOME"): -cents(amount)}, **more)

    def journal(
        self,
        description: str,
        net: Mapping[Account | str, Amount],
        *,
        on: When = None,
        customer: Customer | None = None,
        **fields: Any,
    ) -> MoneyTransaction:
        """Any entry that Wave's own screens can make, debits positive. `fields` are `notes` and `external_id`."""
        customer_id = customer.id if customer else None
        postings = [
            Posting(account_id=self.account(account).id, amount=cents(amount), customer_id=customer_id)
            for account, amount in net.items()
        ]
        with self.dated(on):
            return ledger.post(self.world, postings, description=description, date=self.world.today, **fields)

    def setup(self) -> None:
        for name, subtype in chart.STARTER.items():
            self.account(name, subtype)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        self.deposit("Opening balance", 25_000 * self.scale, "Owner Investment / Drawings", on=400)
        products = [self.product(name, price) for name, price in SERVICES]
        customers = [self.customer(business, on=random.randint(200, 390)) for business in organization.customers]
        for age in sorted((random.randint(2, 170) for _ in self.many(20)), reverse=True):
            lines = [(product, random.randint(1, 4)) for product in random.sample(products, random.randint(1, 2))]
            number = f"INV-{1000 + self.world.count('wave.background_invoice')}"
            invoice = self.invoice(random.choice(customers), *lines, on=age, invoice_number=number)
            if age > 20:
                self.payment(invoice, on=age - random.randint(5, 19))
        for business in organization.vendors:
            self.vendor(business, on=random.randint(200, 390))
            category, low, high = SPENDING.get(business.name.split()[-1], ("Professional Fees", 200, 900))
            for _ in range(3):
                self.expense(business.name, self.amount(low, high), category)

    def samples(self) -> dict[str, str]:
        customer, product = self.world.all(Customer)[0], self.world.all(Product)[0]
        invoice = self.invoice(customer, (product, 2), on=5, status="SAVED")
        self.expense("Stamps", 15, "Postage and Delivery", on=1)
        return {
            "customer_id": customer.id,
            "unused_customer_id": self.customer(self.names.business("Dental")).id,
            "product_id": product.id,
            "sales_tax_id": self.sales_tax("State sales tax", "ST", 6).id,
            "bank_account_id": self.account(BANK).id,
            "income_account_id": self.account("Sales").id,
            "expense_account_id": self.account("Office Supplies").id,
            "invoice_id": invoice.id,
            "draft_id": self.invoice(customer, product, on=1, status="DRAFT").id,
            "payment_id": self.payment(invoice, 50, on=2).id,
        }


def _ids(taxes: Sequence[SalesTax]) -> list[str]:
    return [tax.id for tax in taxes]


def _details(who: Business | Person) -> Json:
    person = who if isinstance(who, Person) else who.contact
    details: Json = {"name": who.name, "first_name": person.first, "last_name": person.last, "email": person.email}
    if isinstance(who, Business):
        details["address"] = Address(
            address_line_1=who.street,
            city=who.city,
            province_code=f"US-{who.state}",
            country_code="US",
            postal_code=who.postcode,
        )
    return details | {"phone": who.phone}
