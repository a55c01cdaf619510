"""Rules for employees, their tables and their goals. The routes and the seed builders both go through here."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from simulators.bamboohr import fields
from simulators.bamboohr.fields import CURRENT, PERSONAL, Row, Table
from simulators.bamboohr.records import (
    TERMINATED,
    Employee,
    File,
    FileCategory,
    Goal,
    GoalComment,
    StatusRow,
    TableRow,
)
from simulators.core import ApiError, World


def me(world: World) -> Employee:
    """Found in the starting state, as the caller may since have changed their own address."""
    address = world.organization.me.email
    found = world.start.having(Employee, "work_email", address) or world.all(Employee, work_email=address)
    return world.require(Employee, found[0].id)


def employee(world: World, employee_id: str) -> Employee:
    return me(world) if employee_id == "0" else world.require(Employee, employee_id)


def add_employee(world: World, values: Mapping[str, Any]) -> Employee:
    """Job, pay and status fields become the first rows of their tables, dated on the hire date."""
    blank = world.create(Employee, first_name="", last_name="")
    added = change_employee(world, blank, values, is_new=True)
    if not (added.first_name and added.last_name):
        raise ApiError("firstName and lastName are required.", reason="missing", field="firstName")
    return added


def change_employee(world: World, employee: Employee, values: Mapping[str, Any], *, is_new: bool = False) -> Employee:
    known = fields.of_employee(world)
    personal: dict[str, Any] = {}
    custom: dict[str, str | None] = dict(employee.custom_fields)
    columns: dict[Table, dict[str, Any]] = {}
    for key, value in values.items():
        field = fields.find(known, key)
        if field.custom:
            custom[field.alias] = fields.read(world, field, value)
        elif field in PERSONAL:
            personal[field.attribute] = fields.read(world, field, value)
        elif field.alias in CURRENT:
            table, column = CURRENT[field.alias]
            columns.setdefault(table, {})[column] = value
        else:
            message = f"{field.alias} is calculated: change the jobInfo, compensation or employmentStatus table."
            raise ApiError(message, field=key)
    for name in ("work_email", "employee_number"):
        holder = world.first(Employee, **{name: personal[name]}) if personal.get(name) else None
        if holder and holder.id != employee.id:
            raise ApiError(f"Duplicate {name.replace('_', ' ')}: {personal[name]}", status=409, reason="conflict")
    employee = world.update(employee, **personal, custom_fields=_filled(custom), updated_at=world.now)
    for table, changes in columns.items():
        _set_current(world, employee, table, changes, (is_new and employee.hire_date) or world.today)
    return world.require(Employee, employee.id)


def rows(world: World, employee: Employee, table: Table) -> list[Row]:
    found: list[Row] = world.all(table.kind, employee_id=employee.id)
    wanted = [row for row in found if not isinstance(row, TableRow) or row.table == table.alias]
    return sorted(wanted, key=lambda row: date.min if isinstance(row, TableRow) else row.effective)


def current_row(world: World, employee: Employee, table: Table, day: date) -> Row | None:
    held = [row for row in rows(world, employee, table) if not isinstance(row, TableRow) and row.effective <= day]
    return held[-1] if held else None


def add_row(world: World, employee: Employee, table: Table, values: Mapping[str, Any], like: Row | None = None) -> Row:
    """The columns that `values` leaves out are blank, or copied from `like`."""
    stored = _stored(world, employee, table, values, like)
    for column in table.columns if table.kind is not TableRow else ():
        model_field = table.kind.model_fields[column.attribute]
        if model_field.is_required() and stored.get(column.attribute) is None:
            raise ApiError(f"Missing required field: {column.alias}", reason="missing", field=column.alias)
    row: Row = world.create(table.kind, employee_id=employee.id, **stored)
    _settle(world, employee, row)
    return row


def change_row(world: World, employee: Employee, table: Table, row: Row, values: Mapping[str, Any]) -> Row:
    changed = world.update(row, **_stored(world, employee, table, values, row))
    _settle(world, employee, changed)
    return changed


def delete_row(world: World, employee: Employee, row: Row) -> None:
    world.delete(row)
    _settle(world, employee, row)


def set_goal(world: World, goal: Goal, **changes: Any) -> Goal:
    """A goal is completed at 100%, and only then has a completion date."""
    if goal.status == "closed":
        raise ApiError("A closed goal must be reopened before it is changed.")
    wanted = goal.but(**changes)
    if goal.employee_id not in wanted.shared_with_employee_ids:
        raise ApiError("sharedWithEmployeeIds must include the goal's owner.", field="sharedWithEmployeeIds")
    for id in wanted.shared_with_employee_ids:
        world.require(Employee, id, field="sharedWithEmployeeIds")
    is_done = wanted.percent_complete == 100
    if changes.get("completion_date") and not is_done:
        raise ApiError("completionDate is allowed only when percentComplete is 100.", field="completionDate")
    changes["completion_date"] = (wanted.completion_date or world.today) if is_done else None
    return world.update(goal, **changes, status="completed" if is_done else "in_progress", updated_at=world.now)


def add_goal(world: World, owner: Employee, title: str, due_date: date, **values: Any) -> Goal:
    blank = {"employee_id": owner.id, "title": title, "due_date": due_date, "shared_with_employee_ids": [owner.id]}
    return set_goal(world, world.create(Goal, **blank), **values)


def close_goal(world: World, goal: Goal, comment: str | None = None) -> Goal:
    if goal.status == "closed":
        raise ApiError("The goal is already closed.")
    if comment:
        world.create(GoalComment, goal_id=goal.id, author_id=me(world).id, text=comment)
    return world.update(goal, status="closed", updated_at=world.now)


def file_category(world: World, category_id: str, employee_id: str | None) -> FileCategory:
    category = world.require(FileCategory, category_id, field="category")
    if (category.owner == "employee") != bool(employee_id):
        raise ApiError(f"The category {category.name} holds only {category.owner} files.", field="category")
    return category


def upload(world: World, employee_id: str | None, category_id: str, **values: Any) -> File:
    category = file_category(world, category_id, employee_id)
    return world.create(File, employee_id=employee_id, category_id=category.id, created_by=me(world).name, **values)


def _filled(values: Mapping[str, str | None]) -> dict[str, str]:
    return {alias: value for alias, value in values.items() if value is not None}


def _stored(
    world: World, employee: Employee, table: Table, values: Mapping[str, Any], base: Row | None
) -> dict[str, Any]:
    """The record's fields for a row that has `values` and is otherwise like `base`."""
    given = {fields.find(table.columns, key): value for key, value in values.items()}
    texts = {column: fields.read(world, column, value) for column, value in given.items()}
    if table.kind is TableRow:
        cells: dict[str, str | None] = dict(base.values) if isinstance(base, TableRow) else {}
        cells |= {column.alias: text for column, text in texts.items()}
        if not _filled(cells):
            raise ApiError("A row needs at least one value.", reason="missing")
        return {"table": table.alias, "values": _filled(cells)}
    stored = base.model_dump(exclude={"id", "employee_id"}) if base else {}
    stored |= {column.attribute: text for column, text in texts.items()}
    if isinstance(stored.get("rate"), str):
        stored["rate"], stored["currency"] = stored["rate"].split()
        if stored["rate"].startswith("-"):
            raise ApiError("A pay rate cannot be negative.", status=409, field="rate")
    if stored.get("supervisor_id") == employee.id:
        raise ApiError("An employee cannot report to themselves.", status=409, field="reportsTo")
    return stored


def _set_current(world: World, employee: Employee, table: Table, changes: Mapping[str, Any], day: date) -> None:
    """Amend the row of that day, or a starter's first row; otherwise begin a row like the current one."""
    current, every = current_row(world, employee, table, day), rows(world, employee, table)
    if current is None and every:
        change_row(world, employee, table, every[0], changes)
    elif current and getattr(current, "effective", None) == day:
        change_row(world, employee, table, current, changes)
    elif current is None or current.but(**_stored(world, employee, table, changes, current)) != current:
        remarks = {column.alias: None for column in table.columns if column.alias in ("reason", "comment")}
        add_row(world, employee, table, {table.columns[0].alias: day, **remarks, **changes}, like=current)


def _settle(world: World, employee: Employee, row: Row) -> None:
    """The employment status in force decides whether someone is active."""
    changes: dict[str, Any] = {"updated_at": world.now}
    if isinstance(row, StatusRow):
        # A row that a builder enters in the past has taken effect by the time the task starts.
        held = employee.row(world, StatusRow, max(world.now, world.start.now).astimezone(world.zone).date())
        changes["status"] = "Inactive" if held and held.employment_status == TERMINATED else "Active"
    with world.consequences():
        world.update(employee, **changes)
