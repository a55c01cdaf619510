from typing import Annotated, Any, Literal

from simulators.bamboohr import present, rules
from simulators.bamboohr.fields import Field, find, of_employee
from simulators.bamboohr.records import Employee
from simulators.bamboohr.routes import OnlyCurrent, api
from simulators.core import ApiError, Csv, Instant, Json, Page, Reply, Request, World, doc
from simulators.core.filters import ordered

DIRECTORY = (
    *("displayName", "firstName", "lastName", "preferredName", "jobTitle", "department", "division", "location"),
    *("workEmail", "workPhone", "mobilePhone", "supervisor"),
)
LISTED = ("firstName", "lastName", "preferredName", "jobTitleName", "status")
# The newer routes have their own names for these.
SYNONYMS = {
    "jobTitleName": "jobTitle",
    "departmentName": "department",
    "divisionName": "division",
    "locationName": "location",
}

Fields = Annotated[Csv[str] | None, doc("Comma-separated aliases from /meta/fields")]
Values = dict[str, Any]


def show(world: World, employee: Employee, keys: list[str], only_current: bool = True) -> Json:
    """Each value comes under the key by which it was asked for."""
    known = of_employee(world)
    wanted: dict[str, Field] = {key: find(known, SYNONYMS.get(key, key)) for key in keys if key != "id"}
    shown = present.employee(world, employee, wanted.values(), only_current)
    return {"id": employee.id} | {key: shown[field.alias] for key, field in wanted.items()}


@api.get("/employees/directory")
def get_directory(world: World, only_current: OnlyCurrent = True) -> Json:
    """List the staff directory: each active employee's id, title, department, location, contact details and manager.

    Leavers are left out, and so are future starters unless onlyCurrent=false. A custom report has everyone.
    """
    staff = [
        employee
        for employee in world.all(Employee, status="Active")
        if not only_current or (employee.hire_date or world.today) <= world.today
    ]
    wanted = [find(of_employee(world), alias) for alias in DIRECTORY]
    by_name = ordered(staff, [("last_name", False), ("first_name", False)], getattr)
    return present.report(world, by_name, wanted, only_current)


@api.get("/employees", query={"filter[status]": "active", "fields": "workEmail,hireDate"})
def list_employees(
    world: World,
    page: Page,
    first_name: Annotated[str, doc("Any part of it", name="filter[firstName]")] = "",
    last_name: Annotated[str, doc("Any part of it", name="filter[lastName]")] = "",
    job_title: Annotated[str, doc("Any part of it", name="filter[jobTitleName]")] = "",
    status: Annotated[Literal["active", "inactive"] | None, doc(name="filter[status]")] = None,
    ids: Annotated[Csv[str] | None, doc(name="filter[ids]")] = None,
    sort: Annotated[Csv[str] | None, doc("Such as lastName,-firstName")] = None,
    fields: Fields = None,
) -> Json:
    """Find employees, current or former, by name, job title or status. `fields` adds to what is shown."""
    keys = [(key.removeprefix("-"), key.startswith("-")) for key in sort or ["employeeId"]]
    if unknown := [name for name, _ in keys if name not in ("employeeId", *LISTED)]:
        raise ApiError(f"Cannot sort by {unknown[0]}. Use employeeId, {', '.join(LISTED)}.", field="sort")
    parts = {"firstName": first_name, "lastName": last_name, "jobTitleName": job_title}
    matches = []
    for employee in world.all(Employee):
        shown = show(world, employee, [*LISTED, *(fields or ())])
        if (
            all(part.casefold() in (shown[name] or "").casefold() for name, part in parts.items())
            and status in (None, employee.status.lower())
            and (not ids or employee.id in ids)
        ):
            matches.append({"employeeId": shown.pop("id"), **shown})
    found = page.of(ordered(matches, keys, dict.get))
    return {
        "data": found.items,
        "meta": {"total": found.total, "page": {"limit": found.size, "nextCursor": found.next}},
        "_links": {"next": {"href": found.next_url}} if found.more else {},
    }


@api.get("/employees/changed", query={"since": "2020-01-01T00:00:00Z"})
def list_changed_employees(
    world: World, since: Instant, type: Literal["inserted", "updated", "deleted", "all"] = "all"
) -> Json:
    """List the ids of the employees who were added or whose record changed since a moment."""
    employees, changed = world.all(Employee), {}
    for employee in employees:
        action = "inserted" if employee.created_at >= since else "updated"
        if employee.updated_at >= since and type in ("all", action):
            changed[employee.id] = {"id": employee.id, "action": action.title(), "lastChanged": employee.updated_at}
    return {"latest": max(employee.updated_at for employee in employees), "employees": changed}


@api.get("/employees/{employee_id}", query={"fields": "firstName,lastName,jobTitle,supervisor,payRate,mobilePhone"})
def get_employee(world: World, employee_id: str, fields: Fields = None, only_current: OnlyCurrent = True) -> Json:
    """Read an employee's HR record: personal details, hire date, job, manager, salary, status and custom fields.

    Only the `fields` that you name are returned. The id 0 means yourself.
    """
    return show(world, rules.employee(world, employee_id), fields or [], only_current)


@api.post(
    "/employees",
    example={"firstName": "Ada", "lastName": "Quill", "hireDate": "2027-04-05", "jobTitle": "Engineer"},
    status=201,
)
def create_employee(world: World, request: Request, body: Values) -> Reply:
    """Add an employee record for a new hire. Any field of /meta/fields may be set; the two names are required.

    Job, pay and employment status fields start those tables on hireDate. For a rehire, update the old record.
    """
    employee = rules.add_employee(world, body)
    location = f"{request.origin}{api.prefix}/employees/{employee.id}"
    return Reply(show(world, employee, ["firstName", "lastName"]), 201, {"Location": location})


@api.post("/employees/{employee_id}", example={"mobilePhone": "+15035550142"}, read_back="get_employee")
def update_employee(world: World, employee_id: str, body: Values) -> None:
    """Change an employee's details or custom fields, by their aliases in /meta/fields.

    Job and pay fields set here take effect today. For another date, and to terminate someone, add a table row.
    """
    rules.change_employee(world, rules.employee(world, employee_id), body)
