"""Builders for Xero's books.

An account is a record or its name. A party is a contact, or a business or person who becomes one. A line is one from
`line`, or a bare amount, which goes to Sales or to General Expenses. `fields` are any others of the record, such as
`reference`, `currency` and `rate`.
"""

from datetime import date, timedelta
from decimal import Decimal
from itertools import count
from typing import Any, Literal, TypeVar

from simulators.core import Business, Person, Seeder, When
from simulators.xero import TENANT_ID, chart, documents, rules, settlement
from simulators.xero.ledger import Ledger
from simulators.xero.parts import (
    BASE_CURRENCY,
    CLASSES,
    ZERO,
    AccountType,
    Address,
    InvoiceStatus,
    Line,
    OrderStatus,
    Phone,
    Pricing,
    Term,
)
from simulators.xero.records import (
    Account,
    Allocation,
    BankTransaction,
    BankTransfer,
    BatchPayment,
    Claim,
    Contact,
    CreditNote,
    Currency,
    Invoice,
    InvoiceEmail,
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
    Trade,
)

C = TypeVar("C", bound=Claim)
Amount = Decimal | int | str
Party = Contact | Business | Person
Named = Account | str

LONG_AGO = 900


class Xero(Seeder):
    def account(self, name: Named, type: AccountType | None = None, code: str | None = None, **fields: Any) -> Account:
        """The account of this name. Giving a `type` adds it if it is new, and `fields` change it."""
        known = self.world.first(Account, name=name) if isinstance(name, str) else name
        if known and not (fields or code):
            return known
        if known is None and type is None:
            raise LookupError(f"There is no account named {name}. Give a type to add it.")
        if known is None:
            first = next(chart.FIRST_CODES[group] for group, types in CLASSES.items() if type in types)
            code = code or next(str(n) for n in count(first, 10) if not self.world.first(Account, code=str(n)))
            fields |= {"name": name, "type": type}
        with self.dated(LONG_AGO):
            return rules.save_account(self.world, known, **fields, **({"code": code} if code else {}))

    def bank_account(self, name: str, balance: Amount = 0, *, on: When = LONG_AGO, **fields: Any) -> Account:
        """`balance` is paid in as capital on that day."""
        number = str(self.random.randrange(10**9, 10**10))
        bank = self.account(name, "BANK", **{"bank_account_number": number, **fields})
        if Decimal(balance):
            owner = self.contact("Shareholders")
            self.receive(owner, self.line(chart.CAPITAL, balance, "Opening balance"), bank=bank, on=on)
        return bank

    def balance(self, account: Named, through: date = date.max) -> Decimal:
        """Debit less credit, in the base currency, background included."""
        return Ledger(self.world).balances(end=through).get(self.account(account).id, ZERO)

    def currency(self, code: str, rate: Amount) -> Currency:
        """`rate` is units of it to one dollar, and applies where a transaction gives none."""
        fields = {"id": code, "description": chart.CURRENCY_NAMES.get(code, code), "rate": rate}
        return rules.store(self.world, rules.drafted(self.world, Currency, None, **fields))

    def tax_rate(self, name: str, percent: Amount) -> TaxRate:
        id = f"TAX{self.world.count('xero.tax_type'):03}"
        return rules.create(self.world, TaxRate, id=id, name=name, percent=percent)

    def tracking(self, category: str, option: str) -> TrackingOption:
        """The category and the option are added if they are new."""
        world = self.world
        parent = world.first(TrackingCategory, name=category) or rules.save_category(world, None, name=category)
        known = world.first(TrackingOption, category_id=parent.id, name=option)
        return known or rules.save_option(world, None, category_id=parent.id, name=option)

    def lock(self, through: date) -> Organisation:
        """Close the books. Plant what belongs to the closed period first."""
        return self.world.update(self.world.require(Organisation, TENANT_ID), period_lock_date=through)

    def contact(self, party: Party | str, *, terms: int | None = None, on: When = None, **fields: Any) -> Contact:
        """The contact of this name, added if new. `terms` are days to pay, and `fields` change a known one."""
        name = party if isinstance(party, str) else party.name
        known = (
            self.world.get(Contact, party.id) if isinstance(party, Contact) else self.world.first(Contact, name=name)
        )
        if terms is not None:
            fields |= dict.fromkeys(("sales_terms", "bill_terms"), Term(day=terms))
        if known and not fields:
            return known
        if known is None and isinstance(party, Business | Person):
            fields = _details(party) | fields
        with self.dated(self.random.randint(400, LONG_AGO) if on is None else on):
            return rules.save_contact(self.world, known, **{"name": name, **fields})

    def item(
        self,
        code: str,
        name: str,
        *,
        price: Amount | None = None,
        cost: Amount | None = None,
        income: Named = "Sales",
        expense: Named = "Cost of Goods Sold",
        **fields: Any,
    ) -> Item:
        for side, amount, account in (("sales_details", price, income), ("purchase_details", cost, expense)):
            fields[side] = Pricing(unit_price=_decimal(amount), account_code=self.account(account).code)
        with self.dated(LONG_AGO):
            return rules.save_item(self.world, None, code=code, name=name, **fields)

    def line(
        self,
        what: Named | Item,
        price: Amount | None = None,
        description: str | None = None,
        *tracking: TrackingOption,
        quantity: Amount = 1,
        tax: TaxRate | None = None,
        selling: bool = True,
    ) -> Line:
        """To an account, or of an item, whose purchase price and account apply if not `selling`."""
        item, account = (what, None) if isinstance(what, Item) else (None, self.account(what))
        return documents.line(
            self.world,
            selling=selling,
            item=item,
            account=account,
            options=tracking,
            description=description or (account and account.name),
            quantity=Decimal(quantity),
            unit_amount=_decimal(price),
            tax_type=tax and tax.id,
        )

    def invoice(
        self, party: Party, *lines: Line | Amount, on: When = None, due: int | date = 30, **fields: Any
    ) -> Invoice:
        """A sales invoice, approved unless `status` says otherwise. `due` is a day, or days after its date."""
        return self._claim(Invoice, "ACCREC", party, lines, on, due=due, **fields)

    def bill(
        self, party: Party, *lines: Line | Amount, on: When = None, due: int | date = 30, **fields: Any
    ) -> Invoice:
        return self._claim(Invoice, "ACCPAY", party, lines, on, due=due, **fields)

    def credit_note(self, party: Party, *lines: Line | Amount, on: When = None, **fields: Any) -> CreditNote:
        return self._claim(CreditNote, "ACCRECCREDIT", party, lines, on, **fields)

    def supplier_credit(self, party: Party, *lines: Line | Amount, on: When = None, **fields: Any) -> CreditNote:
        return self._claim(CreditNote, "ACCPAYCREDIT", party, lines, on, **fields)

    def purchase_order(
        self, party: Party, *lines: Line | Amount, on: When = None, status: OrderStatus = "AUTHORISED", **fields: Any
    ) -> PurchaseOrder:
        fields |= self._between(party, lines, selling=False)
        with self.dated(on):
            fields.setdefault("number", self._number(PurchaseOrder))
            order = documents.save_order(self.world, None, **fields, status=_first(status))
            return documents.save_order(self.world, order, status=status)

    def allocate(self, credit: CreditNote, invoice: Invoice, amount: Amount | None = None, *, on: When) -> Allocation:
        """By default, as much as both have left."""
        share = _decimal(amount) or min(self.current(credit).amount_due, self.current(invoice).amount_due)
        with self.dated(on):
            return settlement.allocate(self.world, credit, invoice, amount=share, date=self.world.today)

    def pay(
        self,
        claim: Claim,
        amount: Amount | None = None,
        *,
        on: When,
        bank: Named = chart.CHECKING,
        rate: Amount | None = None,
        **fields: Any,
    ) -> Payment:
        """Pay an invoice or bill, or refund a credit note: by default, all that is left."""
        fields |= {"amount": _decimal(amount) or self.current(claim).amount_due, "rate": _decimal(rate)}
        with self.dated(on):
            return settlement.pay(self.world, claim, self.account(bank), **fields)

    def pay_batch(
        self, *invoices: Invoice, on: When, bank: Named = chart.CHECKING, reference: str | None = None
    ) -> BatchPayment:
        shares = [(invoice, self.current(invoice).amount_due, reference) for invoice in invoices]
        with self.dated(on):
            return settlement.pay_batch(
                self.world, self.account(bank), shares, date=self.world.today, reference=reference
            )

    def reverse(self, payment: Payment, *, on: When) -> Payment:
        """As when a payment bounces or is recalled."""
        with self.dated(on):
            return settlement.delete_payment(self.world, payment)

    def spend(self, party: Party, *lines: Line | Amount, on: When = None, **fields: Any) -> BankTransaction:
        """From the checking account, unless `bank` names another."""
        return self._banked("SPEND", party, lines, on, **fields)

    def receive(self, party: Party, *lines: Line | Amount, on: When = None, **fields: Any) -> BankTransaction:
        return self._banked("RECEIVE", party, lines, on, **fields)

    def transfer(self, source: Named, target: Named, amount: Amount, *, on: When = None, **fields: Any) -> BankTransfer:
        accounts = self.account(source), self.account(target)
        with self.dated(on):
            return settlement.transfer(self.world, *accounts, amount=Decimal(amount), **fields)

    def journal(
        self,
        narration: str,
        *lines: Line | tuple[Named, Amount],
        on: When = None,
        status: Literal["DRAFT", "POSTED", "VOIDED"] = "POSTED",
        **fields: Any,
    ) -> ManualJournal:
        """Debits are positive: `journal("Accrual", ("Rent", 900), ("Accrued Liabilities", -900))`."""
        fields |= {
            "narration": narration,
            "lines": [one if isinstance(one, Line) else self.line(*one) for one in lines],
        }
        with self.dated(on):
            journal = documents.save_journal(
                self.world, None, **fields, status="DRAFT" if status == "DRAFT" else "POSTED"
            )
            return documents.save_journal(self.world, journal, status=status)

    def note(self, record: Stamped, text: str, *, on: When, by: Person | None = None, changes: str = "Note") -> Note:
        """With `changes="Edited"`, it reads as Xero's own entry about a change, such as new bank details."""
        with self.dated(on):
            user = by or self.world.organization.titled("Senior Accountant")
            return rules.add_note(self.world, record, text, user=user.name, changes=changes)

    def email(self, invoice: Invoice, *, on: When) -> InvoiceEmail:
        with self.dated(on):
            return documents.email_invoice(self.world, self.current(invoice))

    def current(self, claim: C) -> C:
        """The document as it now stands, after payments and credits."""
        return self.world.require(type(claim), claim.id)

    def setup(self) -> None:
        rules.create(self.world, Organisation, id=TENANT_ID)
        self.currency(BASE_CURRENCY, 1)
        for id, name in chart.TAX_RATES.items():
            rules.create(self.world, TaxRate, id=id, name=name)
        self.bank_account(chart.CHECKING, code="1000")
        self.bank_account(chart.SAVINGS, code="1010")
        for code, name, type in chart.ACCOUNTS:
            self.account(name, type, code, system_account=chart.SYSTEM_ACCOUNTS.get(code))

    def background(self) -> None:
        owners, bank = self.contact("Shareholders"), self.contact(f"{self.names.surname()} Bank")
        self.receive(owners, self.line(chart.CAPITAL, 150_000 * self.scale, "Shares issued"), on=LONG_AGO)
        self.spend(self.world.organization.vendors[0], self.line("Equipment", 21_600, "Office fit-out"), on=200)
        self.transfer(chart.CHECKING, chart.SAVINGS, 40_000, on=160, reference="To reserve")
        self._sell()
        self._buy()
        month_end = self.world.today
        for _ in range(4):
            month_end = month_end.replace(day=1) - timedelta(days=1)
            self.spend(
                bank, self.line("Bank Fees", self.amount(20, 60), "Account fee"), on=month_end, is_reconciled=True
            )
            lines = ("Depreciation", 600), ("Accumulated Depreciation", -600)
            self.journal(f"Office fit-out depreciation, {month_end:%B %Y}", *lines, on=month_end)

    def samples(self) -> dict[str, str]:
        customer, supplier = self.contact(self.names.business("Bakery")), self.contact(self.names.business("Paper"))
        invoice, credit = self.invoice(customer, 1800, on=9), self.credit_note(customer, 300, on=5)
        option = self.tracking("Region", "West")
        self.note(invoice, "Sent with the signed timesheets.", on=8)
        self.email(invoice, on=8)
        return {
            "endpoint": "Invoices",
            "account_id": self.account("Sundries", "EXPENSE").id,
            "item_id": self.item("TRAIN", "Training, per hour", price=140).id,
            "tracking_category_id": option.category_id,
            "option_id": option.id,
            "contact_id": customer.id,
            "supplier_id": supplier.id,
            "invoice_id": invoice.id,
            "bill_id": self.bill(supplier, 640, on=6).id,
            "credit_note_id": credit.id,
            "allocation_id": self.allocate(credit, invoice, 100, on=4).id,
            "payment_id": self.pay(invoice, 500, on=3).id,
            "batch_payment_id": self.pay_batch(self.bill(supplier, 75, on=20), on=2).id,
            "purchase_order_id": self.purchase_order(supplier, 410, on=4).id,
            "bank_transaction_id": self.spend(supplier, 35, on=2).id,
            "bank_transfer_id": self.transfer(chart.SAVINGS, chart.CHECKING, 1000, on=2).id,
            "manual_journal_id": self.journal("Rent accrual", ("Rent", 900), ("Accrued Liabilities", -900), on=3).id,
        }

    def _sell(self) -> None:
        random = self.random
        items = [self.item(code, name, price=price, income=income) for code, name, price, income in chart.ITEMS]
        customers = [self.contact(customer, terms=30) for customer in self.world.organization.customers]
        for _ in self.many(18):
            customer, age = random.choice(customers), random.randint(2, 150)
            lines = [
                self.line(item, quantity=random.randint(1, 12)) for item in random.sample(items, random.randint(1, 2))
            ]
            invoice = self.invoice(
                customer, *lines, on=age, reference=f"PO {random.randint(1000, 9999)}", sent_to_contact=True
            )
            if age > 20:
                if random.random() < 0.2:
                    goodwill = self.credit_note(customer, self.line("Sales", 50, "Late delivery"), on=age - 3)
                    self.allocate(goodwill, invoice, on=age - 3)
                self.pay(invoice, on=age - random.randint(8, 20), reference=invoice.number, is_reconciled=True)

    def _buy(self) -> None:
        random, vendors = self.random, self.world.organization.vendors
        for vendor in vendors:
            self.contact(vendor, terms=30, bank_account_details=str(random.randrange(10**9, 10**10)))
        for _ in self.many(16):
            vendor, age = random.choice(vendors), random.randint(2, 150)
            account, purchases = chart.SPENDING[vendor.name.split()[-1]]
            line = self.line(account, self.amount(80, 2400), random.choice(purchases))
            order = self.purchase_order(vendor, line, on=age + 7, status="BILLED") if random.random() < 0.25 else None
            bill = self.bill(vendor, line, on=age, reference=order and order.number)
            if age > 15:
                self.pay(bill, on=age - random.randint(8, 15), reference=bill.number, is_reconciled=True)

    def _between(self, party: Party, lines: tuple[Line | Amount, ...], *, selling: bool) -> dict[str, Any]:
        account = "Sales" if selling else "General Expenses"
        coded = [line if isinstance(line, Line) else self.line(account, line) for line in lines]
        return {"contact_id": self.contact(party).id, "lines": coded}

    def _number(self, kind: type[Trade]) -> str:
        """Numbers rise with dates, so that they do not show which documents were planted last."""
        return documents.free_number(self.world, kind, 2 * (self.world.today - date(2000, 1, 1)).days)

    def _claim(
        self,
        kind: type[C],
        type: str,
        party: Party,
        lines: tuple[Line | Amount, ...],
        on: When,
        *,
        due: int | date | None = None,
        status: InvoiceStatus = "AUTHORISED",
        **fields: Any,
    ) -> C:
        selling = type.startswith("ACCREC")
        fields |= self._between(party, lines, selling=selling)
        with self.dated(on):
            fields.setdefault("number", self._number(kind) if selling else str(self.random.randint(10_000, 999_999)))
            fields["due_date"] = self.world.today + timedelta(days=due) if isinstance(due, int) else due
            claim = documents.save_claim(self.world, kind, None, **fields, type=type, status=_first(status))
            if status == "PAID":
                self.pay(claim, on=self.world.now)
            elif status != _first(status):
                documents.save_claim(self.world, kind, claim, status=status)
        return self.current(claim)

    def _banked(
        self,
        type: str,
        party: Party,
        lines: tuple[Line | Amount, ...],
        on: When,
        bank: Named = chart.CHECKING,
        **fields: Any,
    ) -> BankTransaction:
        fields |= self._between(party, lines, selling=type == "RECEIVE")
        with self.dated(on):
            return documents.save_bank_transaction(
                self.world, None, **fields, type=type, account_id=self.account(bank).id
            )


def _decimal(amount: Amount | None) -> Decimal | None:
    return None if amount is None else Decimal(amount)


def _first(status: str) -> str:
    """The status that a document is created with, on its way to this one."""
    return status if status in documents.OPENING else "DRAFT" if status == "DELETED" else "AUTHORISED"


def _details(party: Business | Person) -> dict[str, Any]:
    person = party.contact if isinstance(party, Business) else party
    details: dict[str, Any] = {"first_name": person.first, "last_name": person.last, "email_address": person.email}
    if isinstance(party, Business):
        address = Address(address_line1=party.street, city=party.city, region=party.state, postal_code=party.postcode)
        details["addresses"] = [address]
    return details | {"phones": [Phone(phone_number=party.phone)]}
