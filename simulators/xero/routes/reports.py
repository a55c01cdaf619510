from datetime import date
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta
from pydantic import AfterValidator

from simulators.core import ApiError, Json, World, doc
from simulators.xero import reports, rules
from simulators.xero.bodies import Day
from simulators.xero.ledger import Ledger
from simulators.xero.parts import net
from simulators.xero.records import Contact, TrackingCategory, TrackingOption
from simulators.xero.routes import api

MONTHS = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
MONTH_END = relativedelta(day=31)


def _accrual_only(cash: bool) -> bool:
    if cash:
        raise ValueError("cash-basis reports are not supported")
    return cash


Start = Annotated[Day | None, doc(name="fromDate")]
End = Annotated[Day | None, doc(name="toDate")]
AsAt = Annotated[Day | None, doc("Defaults to the end of this month", name="date")]
Periods = Annotated[int, doc("How many earlier periods to show beside it", ge=0, le=11)]
Timeframe = Literal["MONTH", "QUARTER", "YEAR"]
Cash = Annotated[bool, AfterValidator(_accrual_only), doc("Only false is supported", name="paymentsOnly")]


def period(world: World, start: date | None, end: date | None) -> tuple[date, date]:
    end = end or max(world.today, start or world.today) + MONTH_END
    if start and start > end:
        raise ApiError("fromDate must not be after toDate.")
    return start or end.replace(day=1), end


def earlier(day: date, steps: int, timeframe: Timeframe) -> date:
    """The last day of a month steps back to the last day of another."""
    moved = day - relativedelta(months=steps * MONTHS[timeframe])
    return moved + MONTH_END if day == day + MONTH_END else moved


@api.get("/Reports/ProfitAndLoss", query={"fromDate": "2027-01-01", "toDate": "2027-03-31"})
def get_profit_and_loss(
    world: World,
    start: Start = None,
    end: End = None,
    periods: Periods = 0,
    timeframe: Timeframe = "MONTH",
    category_id: Annotated[str | None, doc("Gives a column for each option", name="trackingCategoryID")] = None,
    option_id: Annotated[str | None, doc("Counts only lines with this option", name="trackingOptionID")] = None,
    second_category_id: Annotated[str | None, doc(name="trackingCategoryID2")] = None,
    second_option_id: Annotated[str | None, doc("And with this one", name="trackingOptionID2")] = None,
    cash: Cash = False,
) -> Json:
    """Run the profit and loss report (income statement): actual revenue and spending by account, in USD.

    It covers this month by default. Drafts are not counted.
    """
    start, end = period(world, start, end)
    wanted = {rules.find(world, TrackingOption, id, field="option").id for id in (option_id, second_option_id) if id}
    if second_category_id and not second_option_id:
        raise ApiError("trackingCategoryID2 is supported only with trackingOptionID2.")
    ledger = Ledger(world)
    spans = [(earlier(start, n, timeframe), earlier(end, n, timeframe)) for n in range(periods + 1)]
    tracked = [[one for one in ledger.postings(*span) if wanted.issubset(one.option_ids)] for span in spans]
    columns = [(reports.long_date(last), net(found)) for (_, last), found in zip(spans, tracked, strict=True)]
    if category_id and not option_id:
        if periods:
            raise ApiError("A report can compare periods or tracking options, but not both.")
        category = rules.find(world, TrackingCategory, category_id, field="trackingCategoryID")
        names = {option.id: option.name for option in world.all(TrackingOption, category_id=category.id)}
        columns = [(name, net(one for one in tracked[0] if id in one.option_ids)) for id, name in names.items()]
        columns.append(("Unassigned", net(one for one in tracked[0] if names.keys().isdisjoint(one.option_ids))))
        columns.append(("Total", net(tracked[0])))
    return reports.profit_and_loss(world, f"{reports.long_date(start)} to {reports.long_date(end)}", columns)


@api.get("/Reports/BalanceSheet", query={"date": "2027-02-28"})
def get_balance_sheet(
    world: World, day: AsAt = None, periods: Periods = 0, timeframe: Timeframe = "MONTH", cash: Cash = False
) -> Json:
    """Run the balance sheet: the balance of each bank, asset, liability and equity account on a date, in USD."""
    day = day or world.today + MONTH_END
    return reports.balance_sheet(world, [earlier(day, n, timeframe) for n in range(periods + 1)])


@api.get("/Reports/TrialBalance", query={"date": "2027-02-28"})
def get_trial_balance(world: World, day: AsAt = None, cash: Cash = False) -> Json:
    """Run the trial balance. The YTD columns hold each account's balance; Debit and Credit are the month's movement."""
    return reports.trial_balance(world, day or world.today + MONTH_END)


@api.get("/Reports/BankSummary")
def get_bank_summary(world: World, start: Start = None, end: End = None) -> Json:
    """See how much cash is in each bank account: opening balance, money in, money out and closing balance, in USD."""
    return reports.bank_summary(world, *period(world, start, end))


def declare_ageing(side: str, purpose: str, sample: str) -> None:
    @api.get(
        f"/Reports/Aged{side}ByContact",
        name=f"get_aged_{side.lower()}",
        description=purpose,
        query={"contactId": sample},
    )
    def handler(
        world: World,
        contact_id: Annotated[str, doc(name="contactId")],
        day: Annotated[Day | None, doc("Counts payments up to this day. Defaults to today", name="date")] = None,
        start: Start = None,
        end: End = None,
    ) -> Json:
        contact, day = rules.find(world, Contact, contact_id, field="contactId"), day or world.today
        return reports.aged(
            world, contact, sales=side == "Receivables", day=day, start=start or date.min, end=end or day
        )


declare_ageing(
    "Receivables",
    "Run the aged receivables (AR aging) report: what one customer owed on a date, invoice by invoice, in USD.",
    "<contact_id>",
)
declare_ageing(
    "Payables",
    "Run the aged payables (AP aging) report: what one supplier was owed on a date, bill by bill, in USD.",
    "<supplier_id>",
)
