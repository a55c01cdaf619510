"""The financial reports, as QuickBooks' rows and columns, in the home currency. The fiscal year is the calendar's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from simulators.core import Json, World, cents
from simulators.families.ledgers import summed
from simulators.quickbooks import bookkeeping
from simulators.quickbooks.ledger import Ledger, OpenItem
from simulators.quickbooks.parts import CLASSIFICATIONS, EARNINGS, HOME_CURRENCY, ZERO, Posting
from simulators.quickbooks.records import (
    Account,
    BillPayment,
    Class,
    Customer,
    Listed,
    Purchase,
    Transaction,
    Vendor,
    own_account,
)

Balances = Mapping[str, Decimal]
Filters = Collection[Collection[str]]
Cell = str | Decimal | date | Json | None

DAY = timedelta(days=1)
# Each band of an ageing report, and the most days overdue that it takes.
BANDS = {"Current": 0, "1 - 30": 30, "31 - 60": 60, "61 - 90": 90, "91 and over": 10**6}
TYPES = [type for types in CLASSIFICATIONS.values() for type in types]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: list[Json]

    def report(self, name: str, start: date | None, end: date) -> Json:
        period = {"StartPeriod": start} if start else {}
        return {
            "Header": {
                "ReportName": name,
                "ReportBasis": "Accrual",
                **period,
                "EndPeriod": end,
                "Currency": HOME_CURRENCY,
            },
            "Columns": {"Column": [{"ColTitle": title} for title in self.columns]},
            "Rows": {"Row": [row for row in self.rows if row]},
        }


def profit_and_loss(world: World, columns: Sequence[tuple[str, Balances]]) -> Table:
    sheet = _Statement(world, [balances for _, balances in columns])
    rows = [
        sheet.section("Income", ["Income"], -1),
        sheet.section("Cost of Goods Sold", ["Cost of Goods Sold"], 1),
        sheet.total("Gross Profit", ["Income", "Cost of Goods Sold"], -1),
        sheet.section("Expenses", ["Expense"], 1),
        sheet.total("Net Operating Income", ["Income", "Cost of Goods Sold", "Expense"], -1),
        sheet.section("Other Income", ["Other Income"], -1),
        sheet.section("Other Expenses", ["Other Expense"], 1),
        sheet.total("Net Income", EARNINGS, -1),
    ]
    return Table(["", *(title for title, _ in columns)], rows)


def balance_sheet(ledger: Ledger, day: date) -> Table:
    sheet = _Statement(ledger.world, [_year_to_date(ledger, day)])
    assets, liabilities = CLASSIFICATIONS["Asset"], CLASSIFICATIONS["Liability"]
    equity = [*sheet.rows(["Equity"], -1), _row("Net Income", *sheet.sums(EARNINGS, -1))]
    claims = [
        _section("Liabilities", [sheet.section(type, [type], -1) for type in liabilities], sheet.sums(liabilities, -1)),
        _section("Equity", equity, sheet.sums(["Equity", *EARNINGS], -1)),
    ]
    rows = [
        _section("Assets", [sheet.section(type, [type], 1) for type in assets], sheet.sums(assets, 1)),
        _section("Liabilities and Equity", claims, sheet.sums([*liabilities, "Equity", *EARNINGS], -1)),
    ]
    return Table(["", "Total"], rows)


def trial_balance(ledger: Ledger, day: date) -> Table:
    balances = _year_to_date(ledger, day)
    sides = [
        (account, [max(sign * balances[account.id], ZERO) for sign in (1, -1)])
        for account in _accounts(ledger.world)
        if account.id in balances
    ]
    rows = [_row(_named(ledger.world, account), *(side or None for side in both)) for account, both in sides]
    return Table(["", "Debit", "Credit"], [*rows, _summary("TOTAL", _sums((both for _, both in sides), 2))])


def general_ledger(ledger: Ledger, start: date, end: date, among: Filters, account_ids: Collection[str]) -> Table:
    """Each account's amounts are positive on its usual side."""
    world, rows = ledger.world, []
    opening, entries = ledger.balances(end=start - DAY, among=among), list(ledger.entries(start, end, among))
    for account in (account for account in _accounts(world) if not account_ids or account.id in account_ids):
        sign = 1 if account.classification in ("Asset", "Expense") else -1
        first = balance = ZERO if account.account_type in EARNINGS else sign * opening.get(account.id, ZERO)
        lines = [_row("Beginning Balance", *[None] * 6, first)] if first else []
        for source, posting in entries:
            if posting.account_id == account.id:
                balance += sign * posting.amount
                name, label = _tag(world, posting, Customer, Vendor), _tag(world, posting, Class)
                text = posting.description or source.memo
                lines.append(_row(*_heading(source), name, label, text, sign * posting.amount, balance))
        rows.append(_section(_named(world, account), lines, [*[None] * 5, balance - first, balance]))
    return Table(["Date", "Transaction Type", "Num", "Name", "Class", "Memo/Description", "Amount", "Balance"], rows)


def transaction_list(ledger: Ledger, start: date, end: date, among: Filters, number: str | None) -> Table:
    world, rows = ledger.world, []
    for source, postings in ledger.journal:
        tags = {source.party_id, *(tag for posting in postings for tag in posting.tags)}
        if start <= source.date <= end and number in (None, source.number) and all(tags & {*ids} for ids in among):
            ids = dict.fromkeys([postings[0].account_id, *(one.account_id for one in postings if one.amount)])
            account, *others = (_named(world, world.get(Account, id)) for id in ids)
            split = "-Split-" if len(others) > 1 else next(iter(others), None)
            party = _named(world, bookkeeping.party_of(world, source))
            amount = cents(source.total * source.rate) or sum((max(one.amount, ZERO) for one in postings), ZERO)
            rows.append(_row(*_heading(source), party, source.memo, account, split, amount))
    return Table(["Date", "Transaction Type", "Num", "Name", "Memo/Description", "Account", "Split", "Amount"], rows)


def ageing_summary(world: World, items: Sequence[OpenItem], day: date) -> Table:
    def bands(found: Sequence[OpenItem]) -> list[Decimal]:
        amounts = summed((_band(item, day), item.amount) for item in found)
        return [*(amounts.get(band, ZERO) for band in BANDS), sum(amounts.values(), ZERO)]

    parties = sorted({item.party.id: item.party for item in items}.values(), key=lambda party: party.full_name(world))
    rows = [_row(_named(world, party), *bands([item for item in items if item.party == party])) for party in parties]
    return Table(["", *BANDS, "Total"], [*rows, _summary("TOTAL", bands(items))])


def ageing_detail(world: World, items: Sequence[OpenItem], day: date) -> Table:
    def row(item: OpenItem) -> Json:
        source = item.source
        amount = cents(source.total * source.rate).copy_sign(item.amount) or item.amount
        return _row(*_heading(source), _named(world, item.party), _due(item), amount, item.amount)

    def total(found: Iterable[OpenItem]) -> list[Cell]:
        return [*[None] * 5, sum((item.amount for item in found), ZERO)]

    groups = {band: [item for item in items if _band(item, day) == band] for band in reversed(BANDS)}
    rows = [_section(band, [row(item) for item in found], total(found)) for band, found in groups.items()]
    columns = ["Date", "Transaction Type", "Num", "Name", "Due Date", "Amount", "Open Balance"]
    return Table(columns, [*rows, _summary("TOTAL", total(items))])


class _Statement:
    """Columns of balances, laid out by account type. A `sign` of -1 shows credits as positive."""

    def __init__(self, world: World, columns: Sequence[Balances]) -> None:
        self._world, self._columns = world, columns
        self._accounts = [account for account in _accounts(world) if any(account.id in column for column in columns)]

    def rows(self, types: Collection[str], sign: int) -> list[Json]:
        return [_row(_named(self._world, account), *amounts) for account, amounts in self._amounts(types, sign)]

    def sums(self, types: Collection[str], sign: int) -> list[Decimal]:
        return _sums((amounts for _, amounts in self._amounts(types, sign)), len(self._columns))

    def section(self, title: str, types: Collection[str], sign: int) -> Json:
        return _section(title, self.rows(types, sign), self.sums(types, sign))

    def total(self, label: str, types: Collection[str], sign: int) -> Json:
        return _summary(label, self.sums(types, sign))

    def _amounts(self, types: Collection[str], sign: int) -> list[tuple[Account, list[Decimal]]]:
        accounts = [account for account in self._accounts if account.account_type in types]
        return [(account, [sign * column.get(account.id, ZERO) for column in self._columns]) for account in accounts]


def _year_to_date(ledger: Ledger, day: date) -> Balances:
    """Balances on a day, with the earnings of earlier years closed to retained earnings."""
    world, new_year = ledger.world, date(day.year, 1, 1)
    brought_forward = [
        (own_account(world, "retained_earnings") if world.require(Account, id).account_type in EARNINGS else id, amount)
        for id, amount in ledger.balances(end=new_year - DAY).items()
    ]
    return summed([*brought_forward, *ledger.balances(new_year, day).items()])


def _accounts(world: World) -> list[Account]:
    return sorted(world.all(Account), key=lambda account: (TYPES.index(account.account_type), account.full_name(world)))


def _due(item: OpenItem) -> date:
    return getattr(item.source, "due_date", None) or item.source.date


def _band(item: OpenItem, day: date) -> str:
    return next(band for band, most in BANDS.items() if (day - _due(item)).days <= most)


def _heading(source: Transaction) -> tuple[Cell, ...]:
    label = source.__kind__.name.replace("_", " ").title()
    if isinstance(source, Purchase):
        label = "Credit Card Credit" if source.credit else "Check" if source.payment_type == "Check" else "Expense"
    if isinstance(source, BillPayment):
        label += " (Check)" if source.pay_type == "Check" else " (Credit Card)"
    return source.date, {"value": label, "id": source.id}, source.number


def _named(world: World, record: Listed | None) -> Cell:
    return {"value": record.full_name(world), "id": record.id} if record else None


def _tag(world: World, posting: Posting, *kinds: type[Listed]) -> Cell:
    return _named(world, next(filter(None, (world.get(kind, id) for id in posting.tags for kind in kinds)), None))


def _sums(rows: Iterable[Sequence[Decimal]], width: int) -> list[Decimal]:
    return [sum(column, ZERO) for column in zip([ZERO] * width, *rows, strict=True)]


def _cells(*values: Cell) -> Json:
    def cell(value: Cell) -> Json:
        if isinstance(value, dict):
            return value
        return {"value": f"{value:z.2f}" if isinstance(value, Decimal) else str(value or "")}

    return {"ColData": [cell(value) for value in values]}


def _row(*values: Cell) -> Json:
    return _cells(*values) | {"type": "Data"}


def _summary(label: str, totals: Iterable[Cell]) -> Json:
    return {"Summary": _cells(label, *totals), "type": "Section"}


def _section(title: Cell, rows: Iterable[Json], totals: Iterable[Cell]) -> Json:
    """Empty if it has no rows."""
    shown, label = [row for row in rows if row], title["value"] if isinstance(title, dict) else title
    return {"Header": _cells(title), "Rows": {"Row": shown}, **_summary(f"Total {label}", totals)} if shown else {}
