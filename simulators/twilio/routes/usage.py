from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Literal, get_args

from dateutil.relativedelta import relativedelta
from pydantic.alias_generators import to_snake

from simulators.core import ApiError, Json, Page, PascalBody, Request, World, doc
from simulators.twilio import ACCOUNT_SID, billing, present, rules
from simulators.twilio.records import Account, Category, Method, UsageTrigger
from simulators.twilio.routes import Url, api

Period = tuple[date, date]
Step = Literal["daily", "monthly", "yearly"]

DAY = timedelta(days=1)
STEPS: dict[Step, relativedelta] = {
    "daily": relativedelta(days=1),
    "monthly": relativedelta(months=1),
    "yearly": relativedelta(years=1),
}
# Each fixed period, as the step that it is one of and how many of them ago it was.
NAMED_PERIODS: dict[str, tuple[Step, int]] = {
    "Today": ("daily", 0),
    "Yesterday": ("daily", 1),
    "ThisMonth": ("monthly", 0),
    "LastMonth": ("monthly", 1),
}


class TriggerChanges(PascalBody):
    friendly_name: str | None = None
    callback_url: Url | None = None
    callback_method: Method = "POST"


class NewTrigger(TriggerChanges):
    callback_url: Url
    usage_category: Category
    trigger_value: Annotated[Decimal, doc(gt=0, lt=10**12)]
    trigger_by: Literal["count", "usage", "price"] = "usage"
    recurring: Literal["daily", "monthly", "yearly", "alltime"] | None = None


def period_of(day: date, step: Step) -> Period:
    start = {"daily": day, "monthly": day.replace(day=1), "yearly": day.replace(month=1, day=1)}[step]
    return start, start + STEPS[step] - DAY


def bounds(world: World, start: date | None, end: date | None) -> Period:
    """What is asked for, within the life of the account."""
    if start and end and start > end:
        raise ApiError("StartDate must not be after EndDate.", field="StartDate")
    opened, today = world.require(Account, ACCOUNT_SID).date_created.date(), world.now.date()
    return max(start or opened, opened), min(end or today, today)


def split(whole: Period, step: Step) -> Iterator[Period]:
    """Latest first."""
    first, last = whole
    while first <= last:
        start = max(period_of(last, step)[0], first)
        yield start, last
        last = start - DAY


def records(world: World, request: Request, page: Page, category: Category | None, periods: list[Period]) -> Json:
    charges = billing.charges(world)
    categories: tuple[Category, ...] = (category,) if category else get_args(Category)

    def shown(row: tuple[Period, Category]) -> Json:
        (start, end), name = row
        return present.usage(billing.total(charges, name, start, end)) | {"start_date": start, "end_date": end}

    rows = [(period, name) for period in periods for name in categories]
    return present.listing("usage_records", request, page, rows, shown)


@api.get("/Usage/Records.json")
def list_usage(
    world: World,
    request: Request,
    page: Page,
    category: Category | None = None,
    start_date: date | None = None,
    end_date: date | None = None,
) -> Json:
    """Total the usage and cost (spend, bill) of texts, calls and numbers between two UTC days, or for all time.

    `sms` and `calls` include their inbound and outbound parts, and `totalprice` includes everything.
    """
    return records(world, request, page, category, [bounds(world, start_date, end_date)])


def declare_series(step: Step) -> None:
    description = f"Break usage and cost down into {step} totals, latest first."
    query = {"Category": "totalprice", "StartDate": "2027-01-01"}

    @api.get(f"/Usage/Records/{step.title()}.json", name=f"list_{step}_usage", description=description, query=query)
    def handler(
        world: World,
        request: Request,
        page: Page,
        category: Category | None = None,
        start_date: date | None = None,
        end_date: date | None = None,
    ) -> Json:
        return records(world, request, page, category, list(split(bounds(world, start_date, end_date), step)))


def declare_period(name: str, step: Step, ago: int) -> None:
    description = f"Total the usage and cost for {to_snake(name).replace('_', ' ')}, in UTC."

    @api.get(f"/Usage/Records/{name}.json", name=f"list_usage_{to_snake(name)}", description=description)
    def handler(world: World, request: Request, page: Page, category: Category | None = None) -> Json:
        return list_usage(world, request, page, category, *period_of(world.now.date() - STEPS[step] * ago, step))


for series in STEPS:
    declare_series(series)
for period_name, placement in NAMED_PERIODS.items():
    declare_period(period_name, *placement)


@api.get(".json")
def get_account(world: World) -> Json:
    """Read the account's name and status."""
    return present.resource(world.require(Account, ACCOUNT_SID), "paid_in", status="active", type="Full")


@api.get("/Balance.json")
def get_balance(world: World) -> Json:
    """Read how much prepaid credit the account has left."""
    return {"account_sid": ACCOUNT_SID, "balance": f"{billing.balance(world):.2f}", "currency": "USD"}


def trigger(world: World, trigger: UsageTrigger) -> Json:
    today, step = world.now.date(), trigger.recurring
    period = (date.min, today) if step is None or step == "alltime" else period_of(today, step)
    used = present.usage(billing.total(billing.charges(world), trigger.usage_category, *period))
    return present.resource(
        trigger, trigger_value=f"{trigger.trigger_value:.6f}", current_value=used[trigger.trigger_by]
    )


@api.get("/Usage/Triggers.json")
def list_usage_triggers(world: World, request: Request, page: Page, usage_category: Category | None = None) -> Json:
    """List the spending alerts, each with its threshold and how much has been used."""
    found = [item for item in world.all(UsageTrigger) if usage_category in (None, item.usage_category)]
    return present.listing("usage_triggers", request, page, found, lambda item: trigger(world, item))


@api.get("/Usage/Triggers/{trigger_sid}.json")
def get_usage_trigger(world: World, trigger_sid: str) -> Json:
    """Read a spending alert."""
    return trigger(world, world.require(UsageTrigger, trigger_sid))


@api.post(
    "/Usage/Triggers.json",
    example={"UsageCategory": "sms", "TriggerValue": "5000", "CallbackUrl": "https://phones.example/alert"},
    status=201,
)
def create_usage_trigger(world: World, body: NewTrigger) -> Json:
    """Set a spending alert, which calls a webhook when usage or cost reaches a threshold."""
    return trigger(world, rules.create(world, UsageTrigger, **body.given()))


@api.post("/Usage/Triggers/{trigger_sid}.json", example={"FriendlyName": "Monthly cap"}, read_back="get_usage_trigger")
def update_usage_trigger(world: World, trigger_sid: str, body: TriggerChanges) -> Json:
    """Rename a spending alert or change its webhook. For another threshold, make a new one."""
    return trigger(world, world.update(world.require(UsageTrigger, trigger_sid), **body.given()))


@api.delete("/Usage/Triggers/{trigger_sid}.json", status=204)
def delete_usage_trigger(world: World, trigger_sid: str) -> None:
    """Delete a spending alert."""
    world.delete(world.require(UsageTrigger, trigger_sid))
