"""The financial reports, as Xero's rows and cells. The financial year is the calendar year."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal

from simulators.core import Json, World
from simulators.families.ledgers import summed
from simulators.xero import settlement
from simulators.xero.ledger import Ledger
from simulators.xero.parts import CLASSES, ZERO, net
from simulators.xero.records import Account, Claim, Contact, CreditNote, Invoice, system_account

Balances = Mapping[str, Decimal]
Cell = str | Decimal

EARNINGS = (*CLASSES["REVENUE"], *CLASSES["EXPENSE"])
TRADING = ("REVENUE", "SALES", "DIRECTCOSTS")
CURRENT_EARNINGS = "Current Year Earnings"
DAY = timedelta(days=1)


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def profit_and_loss(world: World, period: str, columns: Sequence[tuple[str, Balances]]) -> Json:
    sheet = _Statement(world, [balances for _, balances in columns])
    rows = [
        sheet.section("Income", ("REVENUE", "SALES"), -1),
        sheet.section("Less Cost of Sales", ("DIRECTCOSTS",), 1),
        sheet.total("Gross Profit", TRADING, -1),
        sheet.section("Plus Other Income", ("OTHERINCOME",), -1),
        sheet.section("Less Operating Expenses", ("EXPENSE", "OVERHEADS", "DEPRECIATN"), 1),
        sheet.total("Net Profit", EARNINGS, -1),
    ]
    return _report(world, "ProfitAndLoss", "Profit and Loss", period, ["", *(title for title, _ in columns)], rows)


def balance_sheet(world: World, days: Sequence[date]) -> Json:
    ledger = Ledger(world)
    columns = [_year_to_date(world, ledger, day) for day in days]
    sheet = _Statement(world, columns)
    equity = sheet.section("Equity", ("EQUITY",), -1)["Rows"][:-1]
    equity.append(_row([CURRENT_EARNINGS, *sheet.sums(EARNINGS, -1)]))
    equity.append(_row(["Total Equity", *sheet.sums(("EQUITY", *EARNINGS), -1)], "SummaryRow"))
    rows = [
        sheet.section("Bank", ("BANK",), 1),
        sheet.section("Current Assets", ("CURRENT", "INVENTORY", "PREPAYMENT"), 1),
        sheet.section("Fixed Assets", ("FIXED",), 1),
        sheet.section("Non-current Assets", ("NONCURRENT",), 1),
        sheet.total("Total Assets", CLASSES["ASSET"], 1),
        sheet.section("Current Liabilities", ("CURRLIAB",), -1),
        sheet.section("Non-Current Liabilities", ("LIABILITY", "TERMLIAB"), -1),
        sheet.total("Total Liabilities", CLASSES["LIABILITY"], -1),
        sheet.total("Net Assets", (*CLASSES["ASSET"], *CLASSES["LIABILITY"]), 1),
        _section("Equity", equity),
    ]
    header = ["", *map(long_date, days)]
    return _report(world, "BalanceSheet", "Balance Sheet", f"As at {long_date(days[0])}", header, rows)


def trial_balance(world: World, day: date) -> Json:
    ledger = Ledger(world)
    columns = ledger.balances(day.replace(day=1), day), _year_to_date(world, ledger, day)

    def sides(account: Account) -> list[Decimal]:
        return [max(sign * balances.get(account.id, ZERO), ZERO) for balances in columns for sign in (1, -1)]

    def row(account: Account) -> Json:
        label = f"{account.name} ({account.code})" if account.code else account.name
        return _row([label, *(amount or "" for amount in sides(account))], account=account)

    accounts = [account for account in _accounts(world) if any(sides(account))]
    titles = {"REVENUE": "Revenue", "EXPENSE": "Expenses", "ASSET": "Assets", "LIABILITY": "Liabilities"}
    rows = [
        _section(title, [row(account) for account in accounts if account.classification == name])
        for name, title in (titles | {"EQUITY": "Equity"}).items()
    ]
    rows.append(_section("", [_row(["Total", *_sums(map(sides, accounts), 4)], "SummaryRow")]))
    header = ["Account", "Debit", "Credit", "YTD Debit", "YTD Credit"]
    return _report(world, "TrialBalance", "Trial Balance", f"As at {long_date(day)}", header, rows)


def bank_summary(world: World, start: date, end: date) -> Json:
    ledger = Ledger(world)
    opening, closing = ledger.balances(end=start - DAY), ledger.balances(end=end)
    received = net(posting for posting in ledger.postings(start, end) if posting.amount > 0)
    spent = summed(
        (posting.account_id, -posting.amount) for posting in ledger.postings(start, end) if posting.amount < 0
    )
    banks = [account for account in _accounts(world) if account.type == "BANK"]
    figures = [[column.get(bank.id, ZERO) for column in (opening, received, spent, closing)] for bank in banks]
    rows = [_row([bank.name, *amounts], account=bank) for bank, amounts in zip(banks, figures, strict=True)]
    rows.append(_row(["Total", *_sums(figures, 4)], "SummaryRow"))
    header = ["Bank Accounts", "Opening Balance", "Cash Received", "Cash Spent", "Closing Balance"]
    period = f"From {long_date(start)} to {long_date(end)}"
    return _report(world, "BankSummary", "Bank Summary", period, header, [_section("", rows)])


def aged(world: World, contact: Contact, *, sales: bool, day: date, start: date, end: date) -> Json:
    """Documents dated from `start` to `end`, as they stood on `day`, in the base currency. Credit is negative."""
    claims: list[Claim] = [*world.all(Invoice, contact_id=contact.id), *world.all(CreditNote, contact_id=contact.id)]
    rows, figures = [], []
    for claim in sorted(claims, key=lambda claim: claim.date):
        if not (claim.is_posted and claim.is_sale == sales and start <= claim.date <= end):
            continue
        paid, credited = settlement.settled(world, claim, day)
        due, sign = claim.total - paid - credited, 1 if isinstance(claim, Invoice) else -1
        figures.append([sign * abs(claim.relief(world, part).amount) for part in (claim.total, paid, credited, due)])
        late = (day - claim.due_date).days if due and claim.due_date else 0
        labels = [str(claim.date), claim.number or "", str(claim.due_date or ""), f"{late} days overdue" * (late > 0)]
        row = _row([*labels, *figures[-1]])
        row["Cells"][0]["Attributes"] = [{"Id": "invoiceID", "Value": claim.id}]
        rows.append(row)
    rows.append(_row(["Total", "", "", "", *_sums(figures, 4)], "SummaryRow"))
    side = "Receivables" if sales else "Payables"
    header = ["Date", "Reference", "Due Date", "", "Total", "Paid", "Credited", "Due"]
    period = f"{contact.name}, showing payments to {long_date(day)}"
    return _report(world, f"Aged{side}ByContact", f"Aged {side} By Contact", period, header, [_section("", rows)])


class _Statement:
    """Columns of balances, laid out by account type. A `sign` of -1 shows credits as positive."""

    def __init__(self, world: World, columns: Sequence[Balances]) -> None:
        self._columns = columns
        self._accounts = [account for account in _accounts(world) if any(account.id in column for column in columns)]

    def sums(self, types: Collection[str], sign: int) -> list[Decimal]:
        return _sums((self._amounts(account, sign) for account in self._of(types)), len(self._columns))

    def section(self, title: str, types: Collection[str], sign: int) -> Json:
        rows = [_row([account.name, *self._amounts(account, sign)], account=account) for account in self._of(types)]
        label = "Total " + title.removeprefix("Less ").removeprefix("Plus ")
        return _section(title, rows and [*rows, _row([label, *self.sums(types, sign)], "SummaryRow")])

    def total(self, label: str, types: Collection[str], sign: int) -> Json:
        return _section("", [_row([label, *self.sums(types, sign)])])

    def _of(self, types: Collection[str]) -> list[Account]:
        return [account for account in self._accounts if account.type in types]

    def _amounts(self, account: Account, sign: int) -> list[Decimal]:
        return [sign * column.get(account.id, ZERO) for column in self._columns]


def _year_to_date(world: World, ledger: Ledger, day: date) -> Balances:
    """Balances on a day, with the earnings of earlier years closed to retained earnings."""
    new_year, retained = date(day.year, 1, 1), system_account(world, "RETAINEDEARNINGS")
    brought_forward = [
        (retained if world.require(Account, id).type in EARNINGS else id, amount)
        for id, amount in ledger.balances(end=new_year - DAY).items()
    ]
    return summed([*brought_forward, *ledger.balances(new_year, day).items()])


def _accounts(world: World) -> list[Account]:
    return sorted(world.all(Account), key=lambda account: (account.code or "", account.name))


def _sums(rows: Iterable[Sequence[Decimal]], width: int) -> list[Decimal]:
    return [sum(column, ZERO) for column in zip([ZERO] * width, *rows, strict=True)]


def _row(values: Iterable[Cell], type: str = "Row", *, account: Account | None = None) -> Json:
    cells: list[Json] = [{"Value": value if isinstance(value, str) else f"{value:z.2f}"} for value in values]
    if account:
        cells[0]["Attributes"] = [{"Id": "account", "Value": account.id}]
    return {"RowType": type, "Cells": cells}


def _section(title: str, rows: list[Json]) -> Json:
    return {"RowType": "Section", "Title": title, "Rows": rows}


def _report(world: World, type: str, name: str, period: str, header: Sequence[str], sections: list[Json]) -> Json:
    report = {
        "ReportID": type,
        "ReportName": name,
        "ReportType": type,
        "ReportTitles": [name, world.organization.name, period],
        "ReportDate": long_date(world.today),
        "Rows": [_row(header, "Header"), *(section for section in sections if section["Rows"])],
    }
    return {"Status": "OK", "Reports": [report]}
