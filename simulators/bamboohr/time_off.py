"""Rules for time off: what a request takes, and what is left."""

from collections.abc import Mapping
from datetime import date, timedelta
from decimal import ROUND_DOWN, Decimal

from simulators.bamboohr.records import (
    BalanceAdjustment,
    Employee,
    Holiday,
    PolicyAssignment,
    PolicyType,
    RequestStatus,
    TimeOffNote,
    TimeOffPolicy,
    TimeOffRequest,
    TimeOffType,
)
from simulators.core import ApiError, World, cents

WORKING_DAY = {"hours": Decimal(8), "days": Decimal(1)}
LONGEST_REQUEST = 731


def request(
    world: World,
    employee: Employee,
    type: TimeOffType,
    span: tuple[date, date],
    status: RequestStatus,
    amount: Decimal | None = None,
    dates: Mapping[date, Decimal] | None = None,
) -> TimeOffRequest:
    start, end = span
    if not 0 <= (end - start).days < LONGEST_REQUEST:
        raise ApiError("end must be on or after start, and within two years of it.", field="end")
    taken = dates or _spread(world, type, start, end, amount)
    if not all(start <= day <= end for day in taken):
        raise ApiError("Every day in dates must lie between start and end.", field="dates")
    daily = {day.isoformat(): cents(share) for day, share in sorted(taken.items()) if share}
    if not daily:
        raise ApiError("The request covers no working day: give its amount or dates.", field="amount")
    if amount is not None and cents(amount) != sum(daily.values()):
        raise ApiError("amount must equal the sum of the amounts in dates.", field="amount")
    owner = {"employee_id": employee.id, "type_id": type.id}
    return world.create(
        TimeOffRequest, **owner, start=start, end=end, status=status, amount=sum(daily.values()), dates=daily
    )


def decide(world: World, request: TimeOffRequest, status: RequestStatus, *, superseded: bool = False) -> TimeOffRequest:
    if request.status == "canceled":
        raise ApiError("The request is canceled and cannot be changed. Make a new one.", field="status")
    return world.update(request, status=status, superseded=superseded, updated_at=world.now)


def annotate(world: World, request: TimeOffRequest, author: str, text: str | None) -> None:
    if text:
        world.create(TimeOffNote, request_id=request.id, author=author, text=text)


def assign(world: World, employee: Employee, policy: TimeOffPolicy, since: date | None) -> None:
    """An employee has at most one policy for each type. No date removes this one."""
    held = world.first(PolicyAssignment, employee_id=employee.id, type_id=policy.type_id)
    terms = {"policy_id": policy.id, "accrual_start_date": since}
    if since is None:
        if held and held.policy_id == policy.id:
            world.delete(held)
    elif held:
        world.update(held, **terms)
    else:
        world.create(PolicyAssignment, employee_id=employee.id, type_id=policy.type_id, **terms)


def policy_type(world: World, employee: Employee, type: TimeOffType) -> PolicyType:
    if held := world.first(PolicyAssignment, employee_id=employee.id, type_id=type.id):
        return world.require(TimeOffPolicy, held.policy_id).type
    is_tracked = any(policy.type != "discretionary" for policy in world.all(TimeOffPolicy, type_id=type.id))
    return "manual" if is_tracked else "discretionary"


def adjust(
    world: World, employee: Employee, type: TimeOffType, day: date, amount: Decimal, note: str | None
) -> BalanceAdjustment:
    if policy_type(world, employee, type) == "discretionary":
        raise ApiError(f"{type.name} is discretionary, so it has no balance to adjust.", field="timeOffTypeId")
    owner = {"employee_id": employee.id, "type_id": type.id}
    return world.create(BalanceAdjustment, **owner, effective=day, amount=amount, note=note)


def used(world: World, employee: Employee, type: TimeOffType, start: date, end: date) -> Decimal:
    requests = world.all(TimeOffRequest, employee_id=employee.id, type_id=type.id, status="approved")
    days = (pair for request in requests for pair in request.dates.items())
    return sum((amount for day, amount in days if start <= date.fromisoformat(day) <= end), Decimal(0))


def balance(world: World, employee: Employee, type: TimeOffType, day: date) -> Decimal:
    if policy_type(world, employee, type) == "discretionary":
        return Decimal(0)
    adjustments = world.all(BalanceAdjustment, employee_id=employee.id, type_id=type.id)
    adjusted = sum(adjustment.amount for adjustment in adjustments if adjustment.effective <= day)
    return _accrued(world, employee, type, day) + adjusted - used(world, employee, type, date.min, day)


def _accrued(world: World, employee: Employee, type: TimeOffType, day: date) -> Decimal:
    held = world.first(PolicyAssignment, employee_id=employee.id, type_id=type.id)
    if held is None:
        return Decimal(0)
    start, end = held.accrual_start_date, min(day, employee.termination_date(world) or day)
    months = (end.year - start.year) * 12 + end.month - start.month + (start.day == 1)
    return world.require(TimeOffPolicy, held.policy_id).per_month * max(months, 0)


def working_days(world: World, start: date, end: date) -> list[date]:
    holidays = world.all(Holiday)
    return [day for day in weekdays(start, end) if not any(off.start <= day <= off.end for off in holidays)]


def weekdays(start: date, end: date) -> list[date]:
    return [day for day in _days(start, end) if day.weekday() < 5]


def _days(start: date, end: date) -> list[date]:
    return [start + timedelta(days=n) for n in range((end - start).days + 1)]


def _spread(world: World, type: TimeOffType, start: date, end: date, amount: Decimal | None) -> dict[date, Decimal]:
    """Whole working days, or `amount` in equal shares."""
    working = working_days(world, start, end)
    if amount is None:
        return dict.fromkeys(working, WORKING_DAY[type.units])
    *others, last = working or _days(start, end)
    share = (amount / (len(others) + 1)).quantize(Decimal("0.01"), ROUND_DOWN)
    return {**dict.fromkeys(others, share), last: amount - share * len(others)}
