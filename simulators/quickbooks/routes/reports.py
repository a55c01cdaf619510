from collections.abc import Callable
from datetime import date
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, Csv, Json, World, doc
from simulators.quickbooks import reports, rules
from simulators.quickbooks.bodies import Day
from simulators.quickbooks.ledger import Ledger, OpenItem
from simulators.quickbooks.parts import EARNINGS, PAYABLE, RECEIVABLE, net
from simulators.quickbooks.records import Account, Class, Customer, Department, Listed, Vendor
from simulators.quickbooks.routes import api

Start = Annotated[Day | None, doc("Defaults to the start of the year")]
End = Annotated[Day | None, doc("Defaults to today")]
Ids = Annotated[Csv[str] | None, doc("Only these ids")]
Classes = Annotated[Csv[str] | None, doc("Only these ids", name="class")]
Method = Literal["Accrual"]
Grouping = Literal["Total", "Month", "Quarter", "Year", "Classes", "Departments", "Customers", "Vendors"]

MONTHS = {"Month": 1, "Quarter": 3, "Year": 12}
DIMENSIONS: dict[str, type[Listed]] = {
    "Classes": Class,
    "Departments": Department,
    "Customers": Customer,
    "Vendors": Vendor,
}
MAX_COLUMNS = 60
QUARTER = {"start_date": "2027-01-01", "end_date": "2027-03-31"}


def period(world: World, start: date | None, end: date | None) -> tuple[date, date]:
    end = end or max(world.today, start or world.today)
    if start and start > end:
        raise ApiError("start_date must not be after end_date.")
    return start or date(end.year, 1, 1), end


def filters(world: World, *chosen: list[str] | None) -> list[list[str]]:
    """From the ids of classes, departments, customers and vendors, in that order."""
    pairs = zip(DIMENSIONS.values(), chosen, strict=True)
    return [[rules.find(world, kind, id).id for id in ids] for kind, ids in pairs if ids]


def spans(start: date, end: date, months: int) -> list[tuple[date, date]]:
    """The period, cut at the ends of calendar months, quarters or years."""
    found = []
    while start <= end:
        following = start + relativedelta(day=1, months=months - (start.month - 1) % months)
        found.append((start, min(end, following - reports.DAY)))
        start = following
    if len(found) > MAX_COLUMNS:
        raise ApiError(f"A report can have at most {MAX_COLUMNS} columns. Choose a shorter period.")
    return found


@api.get("/reports/ProfitAndLoss", query=QUARTER)
def get_profit_and_loss(
    world: World,
    start_date: Start = None,
    end_date: End = None,
    summarize_column_by: Grouping = "Total",
    classes: Classes = None,
    department: Ids = None,
    customer: Ids = None,
    vendor: Ids = None,
    accounting_method: Method = "Accrual",
) -> Json:
    """Run the profit and loss report (income statement): revenue and spending by account, month, class or job."""
    ledger, (start, end) = Ledger(world), period(world, start_date, end_date)
    among = filters(world, classes, department, customer, vendor)
    columns = []
    if months := MONTHS.get(summarize_column_by):
        columns = [
            (f"{first} to {last}", ledger.balances(first, last, among)) for first, last in spans(start, end, months)
        ]
    if kind := DIMENSIONS.get(summarize_column_by):
        entries = (posting for _, posting in ledger.entries(start, end, among))
        earned = [one for one in entries if world.require(Account, one.account_id).account_type in EARNINGS]
        owners = [next((tag for tag in one.tags if world.get(kind, tag)), None) for one in earned]
        titles = {record.id: record.full_name(world) for record in world.all(kind)}
        for id, title in (*titles.items(), (None, "Not Specified")):
            if id in owners:
                columns.append((title, net(one for one, owner in zip(earned, owners, strict=True) if owner == id)))
    columns.append(("Total", ledger.balances(start, end, among)))
    return reports.profit_and_loss(world, columns).report("ProfitAndLoss", start, end)


@api.get("/reports/BalanceSheet", query=QUARTER)
def get_balance_sheet(
    world: World, start_date: Start = None, end_date: End = None, accounting_method: Method = "Accrual"
) -> Json:
    """Run the balance sheet: the balance of each bank, asset, liability and equity account on end_date."""
    start, end = period(world, start_date, end_date)
    return reports.balance_sheet(Ledger(world), end).report("BalanceSheet", start, end)


@api.get("/reports/TrialBalance", query=QUARTER)
def get_trial_balance(
    world: World, start_date: Start = None, end_date: End = None, accounting_method: Method = "Accrual"
) -> Json:
    """Run the trial balance: every account's debit or credit balance on end_date."""
    start, end = period(world, start_date, end_date)
    return reports.trial_balance(Ledger(world), end).report("TrialBalance", start, end)


@api.get("/reports/GeneralLedger", query=QUARTER | {"account": "<bank_id>"})
def get_general_ledger(
    world: World,
    start_date: Start = None,
    end_date: End = None,
    account: Ids = None,
    classes: Classes = None,
    department: Ids = None,
    customer: Ids = None,
    vendor: Ids = None,
    accounting_method: Method = "Accrual",
) -> Json:
    """Run the general ledger: everything posted to each account, with a running balance. It is long without account."""
    start, end = period(world, start_date, end_date)
    among = filters(world, classes, department, customer, vendor)
    ids = [rules.find(world, Account, id).id for id in account or ()]
    return reports.general_ledger(Ledger(world), start, end, among, ids).report("GeneralLedger", start, end)


@api.get("/reports/TransactionList", query={"start_date": "2027-03-01", "end_date": "2027-03-31"})
def get_transaction_list(
    world: World,
    start_date: Start = None,
    end_date: End = None,
    docnum: str | None = None,
    classes: Classes = None,
    department: Ids = None,
    customer: Ids = None,
    vendor: Ids = None,
) -> Json:
    """List the posted transactions of every type in a period, one row each, with name, memo, account and amount."""
    start, end = period(world, start_date, end_date)
    among = filters(world, classes, department, customer, vendor)
    return reports.transaction_list(Ledger(world), start, end, among, docnum).report("TransactionList", start, end)


def declare_ageing(
    report: str,
    name: str,
    account_type: str,
    layout: Callable[[World, list[OpenItem], date], reports.Table],
    purpose: str,
) -> None:
    party, parameter = (Customer, "customer") if account_type == RECEIVABLE else (Vendor, "vendor")

    def handler(
        world: World,
        report_date: End = None,
        ids: list[str] | None = None,
        aging_method: Literal["Report_Date"] = "Report_Date",
    ) -> Json:
        day, wanted = report_date or world.today, [rules.find(world, party, id).id for id in ids or ()]
        items = [item for item in Ledger(world).open_items(account_type, day) if not ids or item.party.id in wanted]
        return layout(world, items, day).report(report, None, day)

    handler.__annotations__["ids"] = Annotated[Csv[str] | None, doc("Only these ids", name=parameter)]
    api.get(f"/reports/{report}", name=name, description=purpose)(handler)


declare_ageing(
    "AgedReceivables",
    "get_aged_receivables",
    RECEIVABLE,
    reports.ageing_summary,
    "Run the A/R aging summary: what each customer owed on a date, by how long it was overdue.",
)
declare_ageing(
    "AgedReceivableDetail",
    "get_aged_receivable_detail",
    RECEIVABLE,
    reports.ageing_detail,
    "Run the A/R aging detail: each unpaid or overdue invoice, credit and unapplied payment as it stood on a date.",
)
declare_ageing(
    "AgedPayables",
    "get_aged_payables",
    PAYABLE,
    reports.ageing_summary,
    "Run the A/P aging summary: what each vendor was owed on a date, by how long it was overdue.",
)
declare_ageing(
    "AgedPayableDetail",
    "get_aged_payable_detail",
    PAYABLE,
    reports.ageing_detail,
    "Run the A/P aging detail: each unpaid or overdue bill and vendor credit as it stood on a date.",
)
