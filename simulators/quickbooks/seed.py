"""Builders for QuickBooks' transactions, on top of those for its lists.

A line is one from `line`, or a bare amount, which is sold as Services or spent on General Expenses. `fields` are any
others of the record, such as `number`, `memo`, `rate` and `department_id`. The currency is the customer's or vendor's.
"""

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import Record, When
from simulators.quickbooks import bookkeeping, chart
from simulators.quickbooks.builders import LONG_AGO, Amount, ListBuilders, Named, Outsider
from simulators.quickbooks.parts import ZERO, Line
from simulators.quickbooks.records import (
    Account,
    Bill,
    BillPayment,
    Claim,
    CreditMemo,
    Customer,
    Deposit,
    Estimate,
    Form,
    Invoice,
    Item,
    JournalEntry,
    Party,
    Payment,
    Purchase,
    PurchaseOrder,
    RefundReceipt,
    SalesForm,
    SalesReceipt,
    Settlement,
    Transaction,
    Transfer,
    Vendor,
    VendorCredit,
    VendorForm,
)

R = TypeVar("R", bound=Record)
T = TypeVar("T", bound=Transaction)
F = TypeVar("F", bound=Form)
Sale = TypeVar("Sale", bound=SalesForm)
Supply = TypeVar("Supply", bound=VendorForm)
S = TypeVar("S", bound=Settlement)
Buyer = Customer | Outsider
Seller = Vendor | Outsider
Entry = Line | Amount
Share = Claim | tuple[Claim, Amount]
"""An invoice, bill or credit, for all that is left of it or for an amount."""


class QuickBooks(ListBuilders):
    def bank_account(self, name: str, balance: Amount = 0, *, on: When = LONG_AGO, **fields: Any) -> Account:
        """`balance` is deposited as capital on that day."""
        bank = self.account(name, "Bank", **fields)
        if Decimal(balance):
            self.deposit(self.line(chart.CAPITAL, balance, "Opening balance"), bank=bank, on=on)
        return bank

    def invoice(self, customer: Buyer, *lines: Entry, on: When = None, **fields: Any) -> Invoice:
        """`due` is a day, or days after its date, and by default follows the customer's terms."""
        return self._sale(Invoice, customer, lines, on, fields)

    def credit_memo(self, customer: Buyer, *lines: Entry, on: When = None, **fields: Any) -> CreditMemo:
        return self._sale(CreditMemo, customer, lines, on, fields)

    def estimate(self, customer: Buyer, *lines: Entry, on: When = None, **fields: Any) -> Estimate:
        return self._sale(Estimate, customer, lines, on, fields)

    def sales_receipt(
        self, customer: Buyer, *lines: Entry, on: When = None, bank: Named = chart.CHECKING, **fields: Any
    ) -> SalesReceipt:
        return self._sale(SalesReceipt, customer, lines, on, fields | {"deposit_to_account_id": self.account(bank).id})

    def refund(
        self, customer: Buyer, *lines: Entry, on: When = None, bank: Named = chart.CHECKING, **fields: Any
    ) -> RefundReceipt:
        return self._sale(RefundReceipt, customer, lines, on, fields | {"deposit_to_account_id": self.account(bank).id})

    def bill(self, vendor: Seller, *lines: Entry, on: When = None, **fields: Any) -> Bill:
        """`due` is a day, or by default 30 days after its date. `source_ids` link it to purchase orders."""
        return self._supply(Bill, vendor, lines, on, {"due": 30, "number": self._their_number(), **fields})

    def vendor_credit(self, vendor: Seller, *lines: Entry, on: When = None, **fields: Any) -> VendorCredit:
        return self._supply(VendorCredit, vendor, lines, on, {"number": self._their_number(), **fields})

    def purchase_order(self, vendor: Seller, *lines: Entry, on: When = None, **fields: Any) -> PurchaseOrder:
        return self._supply(PurchaseOrder, vendor, lines, on, {"po_email": self.vendor(vendor).email, **fields})

    def payment(self, *shares: Share, on: When, bank: Named = chart.CHECKING, **fields: Any) -> Payment:
        """Of invoices, less any credit memos. A larger `total` leaves some over. With no shares, give `customer_id`."""
        return self._settlement(Payment, "customer_id", shares, on, fields | {"account_id": self.account(bank).id})

    def bill_payment(self, *shares: Share, on: When, bank: Named = chart.CHECKING, **fields: Any) -> BillPayment:
        """Of bills, less any vendor credits. `bank` may be a credit card."""
        fields |= {"account_id": self.account(bank).id, "pay_type": self._manner(bank)}
        return self._settlement(BillPayment, "vendor_id", shares, on, fields)

    def expense(
        self, payee: Party | Outsider, *lines: Entry, on: When = None, bank: Named = chart.CHECKING, **fields: Any
    ) -> Purchase:
        """A check, or a card charge if `bank` is a credit card."""
        party = payee if isinstance(payee, Party) else self.vendor(payee)
        paid = {"entity_id": party.id, "account_id": self.account(bank).id, "payment_type": self._manner(bank)}
        fields = paid | fields
        return self._post(Purchase, on, lines=self._spent(lines), **fields)

    def deposit(
        self, *lines: Line | Payment | SalesReceipt, on: When = None, bank: Named = chart.CHECKING, **fields: Any
    ) -> Deposit:
        """A payment must have gone to Undeposited Funds."""
        banked = [_with_entity(line) if isinstance(line, Line) else Line(source_id=line.id) for line in lines]
        return self._post(Deposit, on, lines=banked, deposit_to_account_id=self.account(bank).id, **fields)

    def transfer(self, source: Named, target: Named, amount: Amount, *, on: When = None, **fields: Any) -> Transfer:
        fields |= {"from_account_id": self.account(source).id, "to_account_id": self.account(target).id}
        return self._post(Transfer, on, total=amount, **fields)

    def journal(self, memo: str, *lines: Line | tuple[Named, Amount], on: When = None, **fields: Any) -> JournalEntry:
        """Debits are positive: `journal("Accrual", ("Rent", 900), ("Accrued Liabilities", -900))`."""
        entries = [_with_entity(line if isinstance(line, Line) else self.line(*line)) for line in lines]
        return self._post(JournalEntry, on, memo=memo, lines=entries, **fields)

    def change(self, transaction: T, *, on: When, **fields: Any) -> T:
        with self.dated(on):
            return bookkeeping.save(self.world, type(transaction), self.current(transaction), **fields)

    def void(self, transaction: T, *, on: When) -> T:
        """As in QuickBooks' own screens, any kind can be voided."""
        with self.dated(on):
            return bookkeeping.void(self.world, self.current(transaction))

    def send(self, form: F, to: str | None = None, *, on: When) -> F:
        with self.dated(on):
            return bookkeeping.send(self.world, self.current(form), to)

    def current(self, record: R) -> R:
        """The record as it now stands, after payments and credits."""
        return self.world.require(type(record), record.id)

    def background(self) -> None:
        self.deposit(self.line(chart.CAPITAL, 140_000 * self.scale, "Opening balance"), on=LONG_AGO)
        self.transfer(chart.CHECKING, chart.SAVINGS, 35_000, on=170, memo="To reserve")
        self._sell()
        self._buy()
        month_end = self.world.today
        for _ in range(4):
            month_end = month_end.replace(day=1) - timedelta(days=1)
            self.deposit(
                self.line("Interest Earned", self.amount(60, 90), "Interest"), bank=chart.SAVINGS, on=month_end
            )
            lines = ("Depreciation", 450), ("Accumulated Depreciation", -450)
            self.journal(f"Office furniture depreciation, {month_end:%B %Y}", *lines, on=month_end)

    def samples(self) -> dict[str, str]:
        customer, vendor = self.customer(self.names.business("Bakery")), self.vendor(self.names.business("Paper"))
        invoice, bill = self.send(self.invoice(customer, 1800, on=9), on=9), self.bill(vendor, 640, on=6)
        planted = [
            *(customer, vendor, invoice, bill, self.account("Travel"), self.item("Training hours", price=150)),
            *(self.class_("Retail"), self.department("Uptown"), self.term(30), self.payment_method("ACH")),
            self.tax_code("State sales tax", 6),
            self.credit_memo(customer, 300, on=5),
            self.estimate(customer, 2500, on=4),
            self.sales_receipt(customer, 90, on=3),
            self.refund(customer, 40, on=2),
            self.payment((invoice, 500), on=3),
            self.vendor_credit(vendor, 60, on=4),
            self.bill_payment((bill, 140), on=2),
            self.purchase_order(vendor, 410, on=4),
            self.expense(vendor, 35, on=2),
            self.deposit(self.line("Sales", 120), on=2),
            self.transfer(chart.SAVINGS, chart.CHECKING, 1000, on=2),
            self.journal("Rent accrual", ("Rent", 900), ("Accrued Liabilities", -900), on=3),
        ]
        accounts = {
            "bank": chart.CHECKING,
            "savings": chart.SAVINGS,
            "income": "Sales",
            "accrued": "Accrued Liabilities",
        }
        samples = {f"{sample}_id": self.account(name).id for sample, name in accounts.items()}
        for record in map(self.current, planted):
            name = record.__kind__.name
            samples |= {f"{name}_id": record.id, f"{name}_token": str(record.sync_token)}
        return samples

    def _sell(self) -> None:
        random = self.random
        items = [self.item(name, price=price, income=income) for name, price, income in chart.ITEMS]
        customers = [self.customer(customer, terms=30) for customer in self.world.organization.customers]
        for _ in self.many(18):
            customer, age = random.choice(customers), random.randint(2, 150)
            sold = random.sample(items, random.randint(1, 2))
            lines = [self.line(item, None, item.name, quantity=random.randint(1, 10)) for item in sold]
            invoice = self.invoice(customer, *lines, on=age, due=30, email_status="EmailSent")
            if age > 20:
                credits = (
                    [self.credit_memo(customer, 40, on=age - 3, memo="Missed visit")] if random.random() < 0.2 else []
                )
                method = self.payment_method(random.choice(("Check", "ACH"))).id
                paid = age - random.randint(8, 20)
                self.payment(invoice, *credits, on=paid, number=self._their_number(), payment_method_id=method)

    def _buy(self) -> None:
        random, organization = self.random, self.world.organization
        vendors = [self.vendor(vendor, terms=30) for vendor in organization.vendors]
        self.expense(vendors[0], self.line("Equipment", 16_200, "Office furniture"), on=200)
        for _ in self.many(22):
            vendor, age = random.choice(vendors), random.randint(2, 150)
            account, purchases = chart.SPENDING[vendor.name.split()[-1]]
            line = self.line(account, self.amount(40, 2200), random.choice(purchases))
            if line.amount < 500:
                self.expense(vendor, line, on=age, bank=chart.CARD)
                continue
            orders = [self.purchase_order(vendor, line, on=age + 7).id] if random.random() < 0.25 else []
            bill = self.bill(vendor, line, on=age, source_ids=orders)
            if age > 15:
                self.bill_payment(bill, on=age - random.randint(8, 15))

    def _post(self, kind: type[T], on: When, *, due: int | date | None = None, **fields: Any) -> T:
        with self.dated(on):
            today = self.world.today
            if due is not None:
                fields["due_date"] = today + timedelta(days=due) if isinstance(due, int) else due
            if issubclass(kind, SalesForm | PurchaseOrder):
                # Numbers rise with dates, so that they do not show which documents were planted last.
                fields.setdefault(
                    "number", bookkeeping.free_number(self.world, kind, 2 * (today - date(2000, 1, 1)).days)
                )
            return bookkeeping.save(self.world, kind, None, **fields)

    def _sale(self, kind: type[Sale], who: Buyer, lines: Iterable[Entry], on: When, fields: dict[str, Any]) -> Sale:
        customer = self.customer(who)
        sold = [self._sold(line if isinstance(line, Line) else Line(amount=Decimal(line))) for line in lines]
        return self._post(kind, on, customer_id=customer.id, lines=sold, **{"bill_email": customer.email, **fields})

    def _sold(self, line: Line) -> Line:
        """A sale must be of an item, so a line to an account gets an item of the account's name."""
        account = self.world.get(Account, line.account_id)
        if account is None or account.role == "discounts":
            return line
        item = self.world.first(Item, name=account.name) or self.item(account.name, income=account)
        return line.but(item_id=item.id)

    def _supply(
        self, kind: type[Supply], who: Seller, lines: Iterable[Entry], on: When, fields: dict[str, Any]
    ) -> Supply:
        return self._post(kind, on, vendor_id=self.vendor(who).id, lines=self._spent(lines), **fields)

    def _spent(self, lines: Iterable[Entry]) -> list[Line]:
        return [line if isinstance(line, Line) else self.line(chart.GENERAL, line) for line in lines]

    def _settlement(self, kind: type[S], party: str, shares: Iterable[Share], on: When, fields: dict[str, Any]) -> S:
        settles: dict[str, Decimal] = {}
        credits: dict[str, Decimal] = {}
        for share in shares:
            claim, amount = share if isinstance(share, tuple) else (share, self.current(share).balance)
            (settles if isinstance(claim, kind.debt) else credits)[claim.id] = Decimal(amount)
            fields = {party: claim.party_id, "rate": claim.rate, **fields}
        fields.setdefault("total", sum(settles.values(), ZERO) - sum(credits.values(), ZERO))
        return self._post(kind, on, settles=settles, credits=credits, **fields)

    def _manner(self, bank: Named) -> str:
        return "CreditCard" if self.account(bank).account_type == "Credit Card" else "Check"

    def _their_number(self) -> str:
        return str(self.random.randint(10_000, 999_999))


def _with_entity(line: Line) -> Line:
    """Journal entries and deposits name a customer as a line's entity."""
    return line.but(entity_id=line.entity_id or line.customer_id, customer_id=None)
