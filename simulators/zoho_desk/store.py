"""What the records of every module go through: references, custom fields and the trash."""

from collections.abc import Iterable
from typing import Any, TypeVar

from simulators.core import ApiError, Record, World
from simulators.families.support import Store, every, fits, live
from simulators.zoho_desk.records import Account, Agent, Contact, CustomField, Department, Task, Ticket

R = TypeVar("R", bound=Record)

STORE = Store(
    {
        **dict.fromkeys(("department_id", "associated_department_ids"), Department),
        **dict.fromkeys(("assignee_id", "owner_id"), Agent),
        "contact_id": Contact,
        "account_id": Account,
        "ticket_id": Ticket,
    },
    merged="cf",
    created="created_time",
    updated="modified_time",
)
DEPENDENTS: dict[type[Record], tuple[type[Record], ...]] = {Contact: (Ticket, Task), Ticket: (Task,)}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    return STORE.create(world, kind, **_checked(world, kind, fields))


def change(world: World, record: R, /, **fields: Any) -> R:
    return STORE.change(world, live(world, type(record), record.id), **_checked(world, type(record), fields))


def trash(world: World, kind: type[Record], ids: Iterable[str]) -> None:
    """A contact takes their tickets along, and a ticket its tasks. An account only lets go of its members."""
    reference = f"{kind.__kind__.name}_id"
    for id in dict.fromkeys(ids):
        change(world, live(world, kind, id, field=f"{reference}s"), is_trashed=True)
        with world.consequences():
            for dependent in DEPENDENTS.get(kind, ()):
                trash(world, dependent, [record.id for record in every(world, dependent, **{reference: id})])
            members: list[Record] = [*world.all(Contact, account_id=id), *world.all(Ticket, account_id=id)]
            for member in members:
                world.update(member, account_id=None)


def _checked(world: World, kind: type[Record], fields: dict[str, Any]) -> dict[str, Any]:
    """Zoho holds every custom value as text."""
    for name in ("contact_id", "account_id", "ticket_id"):
        if isinstance(fields.get(name), str):
            live(world, STORE.references[name], fields[name], field=name)
    if "cf" not in fields:
        return fields
    values = {}
    for name, value in (fields["cf"] or {}).items():
        field = world.first(CustomField, module=f"{kind.__kind__.name}s", api_name=name)
        if field is None:
            raise ApiError(f"There is no custom field '{name}'. The organization's fields list them.", field="cf")
        if value not in (None, "") and not fits(value, field.type, field.allowed_values):
            raise ApiError(f"{name} takes {', '.join(field.allowed_values) or f'a {field.type} value'}.", field="cf")
        values[name] = str(value).lower() if isinstance(value, bool) else None if value is None else str(value)
    return fields | {"cf": values}
