"""Records as BambooHR's API shows them. Most numbers come as text."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any

from simulators.bamboohr import APP, fields, rules
from simulators.bamboohr.fields import CURRENT, PERSONAL, Field, Row, Table
from simulators.bamboohr.records import (
    Employee,
    File,
    FileCategory,
    Goal,
    GoalComment,
    JobRow,
    PayRow,
    TableRow,
    TimeOffNote,
    TimeOffRequest,
    TimeOffType,
    TrainingRecord,
)
from simulators.core import Json, World, iso


def employee(world: World, employee: Employee, wanted: Iterable[Field], only_current: bool = True) -> Json:
    day = world.today if only_current else date.max
    return {"id": employee.id} | {field.alias: _value(world, employee, field, day) for field in wanted}


def report(world: World, employees: Iterable[Employee], wanted: list[Field], only_current: bool) -> Json:
    return {
        "fields": [{"id": field.alias, "type": field.type, "name": field.name} for field in wanted],
        "employees": [employee(world, found, wanted, only_current) for found in employees],
    }


def field(field: Field) -> Json:
    return {"id": int(field.id), "name": field.name, "type": field.type, "alias": field.alias}


def row(world: World, table: Table, row: Row) -> Json:
    shown: Json = {"id": row.id, "employeeId": row.employee_id}
    for column in table.columns:
        shown[column.alias] = value = _named(world, column, _cell(row, column))
        if column.type == "currency" and value:
            shown[column.alias] = dict(zip(("value", "currency"), value.split(), strict=True))
    return shown


def request_status(request: TimeOffRequest) -> str:
    return "superceded" if request.superseded else request.status


def time_off_request(world: World, request: TimeOffRequest) -> Json:
    type = world.require(TimeOffType, request.type_id)
    return {
        "id": request.id,
        "employeeId": request.employee_id,
        "name": world.require(Employee, request.employee_id).name,
        "status": {"lastChanged": request.updated_at.astimezone(world.zone).date(), "status": request_status(request)},
        "start": request.start,
        "end": request.end,
        "created": request.created_at.astimezone(world.zone).date(),
        "type": {"id": type.id, "name": type.name},
        "amount": {"unit": type.units, "amount": _short(request.amount)},
        "dates": {day: _short(amount) for day, amount in request.dates.items()},
        "notes": {note.author: note.text for note in world.all(TimeOffNote, request_id=request.id)},
    }


def training_record(record: TrainingRecord) -> Json:
    amounts = {name: None if (found := getattr(record, name)) is None else str(found) for name in ("hours", "credits")}
    cost = None if record.cost is None else f"{record.cost} {record.currency}"
    return APP.wire(record, omit=["type_id", "currency"], type=record.type_id, cost=cost, **amounts)


def goal(goal: Goal) -> Json:
    return APP.wire(
        goal,
        omit=["employee_id", "updated_at"],
        shared_with_employee_ids=[int(id) for id in goal.shared_with_employee_ids],
        last_changed_date_time=goal.updated_at,
    )


def goal_comment(comment: GoalComment) -> Json:
    return APP.wire(comment, omit=["goal_id", "author_id"], author_user_id=int(comment.author_id))


def file_categories(world: World, employee_id: str | None) -> list[Json]:
    def shown(file: File) -> Json:
        return {
            "id": int(file.id),
            "name": file.name,
            "size": len(file.text.encode()),
            "dateCreated": file.created_at,
            "createdBy": file.created_by,
            "shareWithEmployee" if employee_id else "shareWithEmployees": "yes" if file.shared else "no",
        }

    files = world.all(File, employee_id=employee_id)
    return [
        {
            "id": int(category.id),
            "name": category.name,
            "files": [shown(file) for file in files if file.category_id == category.id],
        }
        for category in world.all(FileCategory, owner="employee" if employee_id else "company")
    ]


def _short(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


def _cell(row: Row, column: Field) -> Any:
    if isinstance(row, TableRow):
        return row.values.get(column.alias)
    if isinstance(row, PayRow) and column.type == "currency" and row.rate is not None:
        return f"{row.rate} {row.currency}"
    return getattr(row, column.attribute)


def _named(world: World, field: Field, value: Any) -> Any:
    if value and field.type == "employee" and field.alias != "supervisorEId":
        return world.require(Employee, value).name
    return value


def _value(world: World, employee: Employee, field: Field, day: date) -> Any:
    if field.custom:
        return _named(world, field, employee.custom_fields.get(field.alias))
    if field in PERSONAL:
        return getattr(employee, field.attribute)
    if field.alias in CURRENT:
        table, column = CURRENT[field.alias]
        held = rules.current_row(world, employee, table, day)
        return held and _named(world, field, _cell(held, fields.find(table.columns, column)))
    job, pay = employee.row(world, JobRow, day), employee.row(world, PayRow, day)
    boss = world.get(Employee, job.supervisor_id) if job else None
    return {
        "displayName": f"{employee.preferred_name or employee.first_name} {employee.last_name}",
        "supervisor": boss and boss.name,
        "supervisorId": boss and boss.employee_number,
        "supervisorEmail": boss and boss.work_email,
        "bestEmail": employee.work_email or employee.home_email,
        "lastChanged": iso(employee.updated_at),
        "payRateEffectiveDate": pay and pay.effective,
        "terminationDate": employee.termination_date(world) or "0000-00-00",
    }[field.alias]
