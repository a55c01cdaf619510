from typing import Any

from simulators.bamboohr import fields, present, rules
from simulators.bamboohr.fields import JOB, PAY, STATUS, Row, Table
from simulators.bamboohr.records import Employee
from simulators.bamboohr.routes import api
from simulators.core import Instant, Json, NotFound, World

Values = dict[str, Any]


def owned_row(world: World, employee: Employee, table: Table, row_id: str) -> Row:
    for row in rules.rows(world, employee, table):
        if row.id == row_id:
            return row
    raise NotFound(f"{table.alias} row", row_id)


@api.get("/employees/{employee_id}/tables/{table}")
def list_table_rows(world: World, employee_id: str, table: str) -> list[Json]:
    """Read a table of an employee's record: bonus, commission, emergencyContacts, dependents or a custom table.

    /meta/tables lists the tables. The employee id `all` gives everyone's rows.
    """
    found = fields.table(world, table)
    employees = world.all(Employee) if employee_id == "all" else [rules.employee(world, employee_id)]
    return [present.row(world, found, row) for employee in employees for row in rules.rows(world, employee, found)]


@api.get("/employees/changed/tables/{table}", query={"since": "2020-01-01T00:00:00Z"})
def list_changed_table_rows(world: World, table: str, since: Instant) -> Json:
    """Read one table for every employee whose record changed in any way since a moment."""
    changed = {
        employee.id: {"lastChanged": employee.updated_at, "rows": rows}
        for employee in world.all(Employee)
        if employee.updated_at >= since and (rows := list_table_rows(world, employee.id, table))
    }
    return {"table": fields.table(world, table).alias, "employees": changed}


@api.post("/employees/{employee_id}/tables/{table}", example={"date": "2027-03-31", "amount": "500.00 USD"})
def add_table_row(world: World, employee_id: str, table: str, body: Values) -> None:
    """Add a row to an employee's bonus, emergency contact, custom or other table, by the aliases in /meta/tables."""
    rules.add_row(world, rules.employee(world, employee_id), fields.table(world, table), body)


@api.post("/employees/{employee_id}/tables/{table}/{row_id}", example={"comment": "Paid in March"})
def update_table_row(world: World, employee_id: str, table: str, row_id: str, body: Values) -> None:
    """Correct a row of an employee's jobInfo, compensation, employmentStatus or other table. Other columns stay."""
    employee, found = rules.employee(world, employee_id), fields.table(world, table)
    rules.change_row(world, employee, found, owned_row(world, employee, found, row_id), body)


@api.delete("/employees/{employee_id}/tables/{table}/{row_id}")
def delete_table_row(world: World, employee_id: str, table: str, row_id: str) -> Json:
    """Delete a row from an employee's table, such as a pay change or termination that was entered by mistake."""
    employee = rules.employee(world, employee_id)
    rules.delete_row(world, employee, owned_row(world, employee, fields.table(world, table), row_id))
    return {"success": True}


def declare_history(table: Table, noun: str, reading: str, adding: str, example: Values) -> None:
    """The history tables work as any other does, and are documented apart so that they can be found by purpose."""
    path = f"/employees/{{employee_id}}/tables/{table.alias}"
    columns = ", ".join(column.alias for column in table.columns)
    reading += " The employee id `all` gives everyone's rows."
    adding += f" Columns: {columns}. Those left out are blank, not carried over from the row before."

    @api.get(path, name=f"list_{noun}_history", description=reading)
    def read(world: World, employee_id: str) -> list[Json]:
        return list_table_rows(world, employee_id, table.alias)

    @api.post(path, name=f"add_{noun}_row", description=adding, example=example)
    def add(world: World, employee_id: str, body: Values) -> None:
        add_table_row(world, employee_id, table.alias, body)


declare_history(
    JOB,
    "job",
    "Read an employee's job history: their title, department, location and manager from each date.",
    "Record a promotion, transfer, relocation or change of manager from a date. reportsTo takes an id or a full name.",
    {"date": "2027-04-01", "jobTitle": "Team Lead", "department": "Support", "reportsTo": "<manager_id>"},
)
declare_history(
    PAY,
    "pay",
    "Read an employee's compensation history: their salary or hourly wage from each date.",
    "Record a pay raise or other change of salary or hourly wage from a date.",
    {"startDate": "2027-04-01", "rate": "72000.00 USD", "type": "Salary", "paidPer": "Year", "reason": "Promotion"},
)
declare_history(
    STATUS,
    "status",
    "Read an employee's employment status history: full-time, part-time, contractor or terminated from each date.",
    "Terminate a leaver, rehire someone or change their employment status. Terminated makes them Inactive on its date.",
    {"date": "2027-03-31", "employmentStatus": "Terminated", "terminationTypeId": "Resignation (Voluntary)"},
)
