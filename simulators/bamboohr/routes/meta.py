from typing import Annotated, Literal

from simulators.bamboohr import fields, present
from simulators.bamboohr.fields import FIXED_LISTS, GROWING_LISTS, Field
from simulators.bamboohr.records import Employee, ListOption
from simulators.bamboohr.routes import YesNo, api
from simulators.core import ApiError, CamelBody, Csv, Json, NotFound, Text, World, doc


class OptionChange(CamelBody):
    id: Annotated[str | None, doc("Leave it out to add an option")] = None
    value: Text | None = None
    archived: YesNo | None = None


class OptionChanges(CamelBody):
    options: list[OptionChange]


def lists(world: World) -> list[Field]:
    columns = [column for table in fields.tables(world) for column in table.columns]
    custom = [field for field in (*fields.custom(world), *columns) if field.custom and field.type == "list"]
    return [*(Field(alias, "list") for alias in (*GROWING_LISTS, *FIXED_LISTS)), *custom]


def show_list(world: World, field: Field) -> Json:
    options = [
        {"id": int(option.id), "name": option.name, "archived": "yes" if option.archived else "no"}
        for option in world.all(ListOption, alias=field.alias)
    ]
    fixed = [{"id": n, "name": name, "archived": "no"} for n, name in enumerate(FIXED_LISTS.get(field.alias, ()), 1)]
    return {
        "fieldId": field.id,
        "name": field.name,
        "alias": field.alias,
        "manageable": "no" if fixed else "yes",
        "options": fixed or options,
    }


@api.get("/meta/fields")
def list_fields(world: World) -> list[Json]:
    """List the standard and custom employee fields, with the aliases by which to read, write and report on them."""
    return [present.field(field) for field in fields.of_employee(world)]


@api.get("/meta/tables")
def list_tables(world: World) -> list[Json]:
    """List the standard and custom tables of an employee's record, with their columns."""
    return [
        {"alias": table.alias, "fields": [present.field(column) for column in table.columns]}
        for table in fields.tables(world)
    ]


@api.get("/meta/lists")
def list_list_fields(world: World, format: Literal["json"] = "json") -> list[Json]:
    """List the choices of each dropdown field: departments, divisions, locations, job titles and custom lists."""
    return [show_list(world, field) for field in lists(world)]


@api.put("/meta/lists/{list_field_id}", example={"options": [{"value": "Research"}]})
def update_list_field(world: World, list_field_id: str, body: OptionChanges) -> Json:
    """Add, rename or archive choices of a dropdown field, such as a department. Existing rows keep their wording."""
    field = next((field for field in lists(world) if field.id == list_field_id), None)
    if field is None:
        raise NotFound("list field", list_field_id)
    if field.alias in FIXED_LISTS:
        raise ApiError(f"The list {field.alias} is not manageable.", status=403, reason="forbidden")
    for change in body.options:
        options = {option.id: option for option in world.all(ListOption, alias=field.alias)}
        if any(other.name.lower() == (change.value or "").lower() for id, other in options.items() if id != change.id):
            raise ApiError(f"Duplicate list value: {change.value}", status=409, reason="conflict")
        given = {"name": change.value, "archived": change.archived and change.archived == "yes"}
        values = {name: value for name, value in given.items() if value is not None}
        if change.id is None and change.value:
            world.create(ListOption, alias=field.alias, **values)
        elif change.id in options:
            world.update(options[change.id], **values)
        else:
            raise ApiError("Each option needs a value, or the id of an option of this list.", field="options")
    return show_list(world, field)


@api.get("/meta/users")
def list_users(world: World, status: Csv[Literal["enabled", "disabled"]] | None = None) -> Json:
    """List the BambooHR logins by user id, such as to name the author of a goal comment."""
    users = {
        employee.id: {
            "id": int(employee.id),
            "employeeId": int(employee.id),
            "firstName": employee.first_name,
            "lastName": employee.last_name,
            "email": employee.work_email,
            "status": "enabled" if employee.status == "Active" else "disabled",
        }
        for employee in world.all(Employee)
        if employee.work_email
    }
    return {id: user for id, user in users.items() if not status or user["status"] in status}
