from calendar import day_name
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Literal

from simulators.bamboohr import present, rules, time_off
from simulators.bamboohr.records import (
    Amount,
    Employee,
    Holiday,
    PolicyAssignment,
    RequestStatus,
    TimeOffPolicy,
    TimeOffRequest,
    TimeOffType,
)
from simulators.bamboohr.routes import api
from simulators.core import ApiError, CamelBody, Csv, Json, World, doc

STATUSES: dict[str, RequestStatus] = {
    "requested": "requested",
    "approved": "approved",
    "denied": "denied",
    "declined": "denied",
    "canceled": "canceled",
    "cancelled": "canceled",
}


class Note(CamelBody):
    author: Annotated[Literal["employee", "manager"], doc(name="from")]
    note: str


class Day(CamelBody):
    ymd: date
    amount: Annotated[Decimal, doc(ge=0, le=24)]


class NewRequest(CamelBody):
    status: Literal["requested", "approved", "denied", "declined"]
    start: date
    end: date
    time_off_type_id: str
    amount: Annotated[Decimal | None, doc("The total, in the type's units", gt=0, le=10_000)] = None
    dates: Annotated[list[Day], doc("The amount on each day")] = []
    notes: list[Note] = []
    previous_request: Annotated[str | None, doc("A request that this one replaces and cancels")] = None


class Decision(CamelBody):
    status: Literal["approved", "denied", "declined", "canceled", "cancelled"]
    note: str | None = None


class Entry(CamelBody):
    day: Annotated[date, doc(name="date")]
    note: str | None = None


class Adjustment(Entry):
    time_off_type_id: str
    amount: Annotated[Amount, doc("Added to the balance, in the type's units; negative to deduct")]


class HistoryItem(Entry):
    event_type: Literal["used", "override"] = "used"
    time_off_request_id: str | None = None
    time_off_type_id: str | None = None
    amount: Amount | None = None


class Assignment(CamelBody):
    time_off_policy_id: str
    accrual_start_date: Annotated[date | None, doc("Null removes the policy")]


@api.get("/meta/time_off/types")
def list_time_off_types(world: World, mode: Literal["request"] | None = None) -> Json:
    """List the kinds of leave, such as vacation (PTO) and sick, with their units and the default working hours."""
    hours = [{"name": name, "amount": "8" if n < 5 else "0"} for n, name in enumerate(day_name)]
    return {"timeOffTypes": world.all(TimeOffType), "defaultHours": hours}


@api.get("/meta/time_off/policies")
def list_time_off_policies(world: World) -> list[Json]:
    """List the leave accrual policies that can be assigned to employees."""
    return [
        {"id": policy.id, "timeOffTypeId": policy.type_id, "name": policy.name, "type": policy.type}
        for policy in sorted(world.all(TimeOffPolicy), key=lambda policy: policy.name)
    ]


@api.get("/employees/{employee_id}/time_off/policies")
def list_assigned_policies(world: World, employee_id: str) -> list[Json]:
    """List the leave policies that an employee is on."""
    return [
        {"timeOffPolicyId": held.policy_id, "timeOffTypeId": held.type_id, "accrualStartDate": held.accrual_start_date}
        for held in world.all(PolicyAssignment, employee_id=rules.employee(world, employee_id).id)
    ]


@api.put(
    "/employees/{employee_id}/time_off/policies",
    example=[{"timeOffPolicyId": "<policy_id>", "accrualStartDate": "2027-01-01"}],
    read_back="list_assigned_policies",
)
def assign_policies(world: World, employee_id: str, body: list[Assignment]) -> list[Json]:
    """Put an employee on leave policies. Each replaces their policy for the same type, and accrues from its date."""
    for item in body:
        policy = world.require(TimeOffPolicy, item.time_off_policy_id, field="timeOffPolicyId")
        time_off.assign(world, rules.employee(world, employee_id), policy, item.accrual_start_date)
    return list_assigned_policies(world, employee_id)


@api.get("/time_off/requests", query={"start": "2026-01-01", "end": "2027-12-31"})
def list_time_off_requests(
    world: World,
    start: date,
    end: date,
    id: str | None = None,
    employee_id: str | None = None,
    type: Annotated[Csv[str] | None, doc("Time off type ids")] = None,
    status: Csv[Literal["requested", "approved", "denied", "canceled", "superceded"]] | None = None,
    action: Literal["view", "approve", "myRequests"] = "view",
) -> list[Json]:
    """List the leave, vacation and sick absence requests that overlap a period. `requested` means pending approval."""
    found = [
        request
        for request in world.all(TimeOffRequest)
        if request.start <= end
        and start <= request.end
        and id in (None, request.id)
        and employee_id in (None, request.employee_id)
        and (not type or request.type_id in type)
        and (not status or present.request_status(request) in status)
        and (action != "approve" or request.status == "requested")
        and (action != "myRequests" or request.employee_id == rules.me(world).id)
    ]
    return [present.time_off_request(world, request) for request in sorted(found, key=lambda request: request.start)]


@api.put(
    "/employees/{employee_id}/time_off/request",
    example={"status": "approved", "start": "2027-04-12", "end": "2027-04-13", "timeOffTypeId": "<type_id>"},
    status=201,
)
def create_time_off_request(world: World, employee_id: str, body: NewRequest) -> Json:
    """Book leave for an employee, or record an absence. To change a booking, name it as previousRequest.

    Without `dates`, the amount is shared among the weekdays that are not holidays; without either, each counts in full.
    """
    employee = rules.employee(world, employee_id)
    type = world.require(TimeOffType, body.time_off_type_id, field="timeOffTypeId")
    if body.previous_request:
        previous = world.require(TimeOffRequest, body.previous_request, field="previousRequest")
        if previous.employee_id != employee.id:
            raise ApiError("previousRequest belongs to another employee.", field="previousRequest")
        time_off.decide(world, previous, "canceled", superseded=True)
    dates = {day.ymd: day.amount for day in body.dates}
    request = time_off.request(world, employee, type, (body.start, body.end), STATUSES[body.status], body.amount, dates)
    for note in body.notes:
        time_off.annotate(world, request, note.author, note.note)
    return present.time_off_request(world, request)


@api.put("/time_off/requests/{request_id}/status", example={"status": "approved", "note": "Enjoy the break."})
def change_request_status(world: World, request_id: str, body: Decision) -> None:
    """Approve, deny or cancel a leave request. Canceling is final, and gives the time back."""
    request = time_off.decide(world, world.require(TimeOffRequest, request_id), STATUSES[body.status])
    time_off.annotate(world, request, "manager", body.note)


@api.get("/time_off/whos_out", query={"start": "2026-12-01", "end": "2027-03-31"})
def list_whos_out(
    world: World, start: date | None = None, end: date | None = None, filter: Literal["off"] | None = None
) -> list[Json]:
    """See who is out of office on approved leave, and the company holidays. By default for the next 14 days."""
    first = start or world.today
    last = end or first + timedelta(days=14)

    def entry(absence: TimeOffRequest | Holiday) -> Json:
        if isinstance(absence, Holiday):
            who: Json = {"type": "holiday", "name": absence.name}
        else:
            employee = world.require(Employee, absence.employee_id)
            who = {"type": "timeOff", "employeeId": int(employee.id), "name": employee.name}
        return {"id": int(absence.id), **who, "start": absence.start, "end": absence.end}

    absences: list[TimeOffRequest | Holiday] = [*world.all(TimeOffRequest, status="approved"), *world.all(Holiday)]
    entries = [entry(absence) for absence in absences if absence.start <= last and first <= absence.end]
    return sorted(entries, key=lambda shown: shown["start"])


@api.get("/employees/{employee_id}/time_off/calculator")
def get_time_off_balances(
    world: World, employee_id: str, end: date | None = None, precision: Annotated[int, doc(ge=0, le=4)] = 2
) -> list[Json]:
    """Get how much leave (PTO) an employee has left of each type, today or as of `end`.

    It counts accruals, adjustments and approved leave up to that day, and nothing after it.
    """
    employee, day = rules.employee(world, employee_id), end or world.today
    return [
        {
            "timeOffType": type.id,
            "name": type.name,
            "units": type.units,
            "balance": f"{time_off.balance(world, employee, type, day):.{precision}f}",
            "end": day,
            "policyType": time_off.policy_type(world, employee, type),
            "usedYearToDate": f"{time_off.used(world, employee, type, date(day.year, 1, 1), day):.{precision}f}",
        }
        for type in world.all(TimeOffType)
    ]


@api.put(
    "/employees/{employee_id}/time_off/balance_adjustment",
    example={"date": "2027-03-01", "timeOffTypeId": "<type_id>", "amount": -4, "note": "Over the carry-over limit"},
    status=201,
)
def adjust_time_off_balance(world: World, employee_id: str, body: Adjustment) -> None:
    """Credit or deduct hours or days on an employee's leave balance. The amount is the change, not the new balance."""
    type = world.require(TimeOffType, body.time_off_type_id, field="timeOffTypeId")
    time_off.adjust(world, rules.employee(world, employee_id), type, body.day, body.amount, body.note)


@api.put(
    "/employees/{employee_id}/time_off/history",
    example={"date": "2027-03-01", "eventType": "override", "timeOffTypeId": "<type_id>", "amount": 8},
    status=201,
)
def add_time_off_history_item(world: World, employee_id: str, body: HistoryItem) -> None:
    """Add an override to an employee's leave history, which adjusts the balance. Approved leave needs no entry."""
    if body.event_type == "used":
        request = world.require(TimeOffRequest, body.time_off_request_id or "", field="timeOffRequestId")
        if request.status != "approved":
            raise ApiError("Only an approved request can be entered as used.", field="timeOffRequestId")
        raise ApiError("The request already has a history item.", status=409, reason="conflict")
    given = body.model_dump(by_alias=True, exclude_none=True, exclude={"event_type"})
    adjust_time_off_balance(world, employee_id, Adjustment.model_validate(given))
