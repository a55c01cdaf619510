"""The rules of bases, tables and fields, for the routes and the seed builders alike."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar, get_args

from simulators.airtable.options import OPTIONS
from simulators.airtable.records import LINK, Base, Field, Permission, Table, User, View, fields_of
from simulators.core import ApiError, Json, World, ids

Named = TypeVar("Named", Table, Field, View)

WORKSPACE_ID = "wspQ4mT8xLc2VbN7d"
CHOICE_IDS = ids.token("sel", 14)
NEVER_PRIMARY = (LINK, "checkbox", "rating", "richText", "multipleSelects", "multipleCollaborators")


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def user(world: World, id_or_email: str) -> User | None:
    return world.get(User, id_or_email) or world.first(User, email=id_or_email.lower())


def named(candidates: Iterable[Named], id_or_name: str) -> Named | None:
    return next((found for found in candidates if id_or_name in (found.id, found.name)), None)


def base(world: World, base_id: str, needs: Permission = "read") -> Base:
    found, levels = world.get(Base, base_id), get_args(Permission)
    if found is None:
        raise _unreachable(f"No base has the id '{base_id}'. List them at /meta/bases.")
    if levels.index(found.permission_level) < levels.index(needs):
        message = f"This needs {needs} permission, and you have {found.permission_level} permission on the base."
        raise ApiError(message, status=403, reason="forbidden")
    return found


def table(world: World, base_id: str, id_or_name: str, needs: Permission = "read") -> Table:
    found = named(world.all(Table, base_id=base(world, base_id, needs).id), id_or_name)
    if found is None:
        raise _unreachable(f"The base has no table '{id_or_name}'.")
    return found


def field(fields: Sequence[Field], id_or_name: str) -> Field:
    found = named(fields, id_or_name)
    if found is None:
        raise ApiError(f'Unknown field name: "{id_or_name}"', code="UNKNOWN_FIELD_NAME")
    return found


def create_base(world: World, name: str, **fields: Any) -> Base:
    return world.add(Base(id=world.new_id(Base), name=name, created_time=world.now, **fields))


def create_table(world: World, base: Base, name: str, fields: Iterable[Json], description: str | None = None) -> Table:
    _check_unused(world.all(Table, base_id=base.id), name, "DUPLICATE_TABLE_NAME")
    made = world.add(Table(id=world.new_id(Table), base_id=base.id, name=name, description=description))
    with world.consequences():
        world.add(View(id=world.new_id(View), table_id=made.id, name="Grid view"))
        primary, *_ = (create_field(world, made, **given) for given in fields)
    if primary.type in NEVER_PRIMARY:
        raise ApiError(
            f"The first field is the primary one, and cannot be a {primary.type}.", code="INVALID_FIELD_TYPE"
        )
    return made


def create_field(
    world: World, table: Table, name: str, type: str, options: Json | None = None, description: str | None = None
) -> Field:
    if type not in OPTIONS:
        message = f"A field of type '{type}' cannot be created. The types are {', '.join(OPTIONS)}."
        raise ApiError(message, code="UNSUPPORTED_FIELD_TYPE_FOR_CREATE")
    checked = OPTIONS[type].model_validate(options or {}).model_dump(by_alias=True)
    if "choices" in checked:
        checked["choices"] = [_choice(world, **choice) for choice in checked["choices"]]
    made = add_field(world, table, name, type, options=checked, description=description)
    if len(set(made.choices)) < len(made.choices):
        raise ApiError("Two choices have the same name.", code="INVALID_FIELD_TYPE_OPTIONS_FOR_CREATE")
    return _linked(world, table, made) if type == LINK else made


def add_field(world: World, table: Table, name: str, type: str, **details: Any) -> Field:
    """A field of any type, with its options taken on trust."""
    others = fields_of(world, table.id)
    _check_unused(others, name, "DUPLICATE_OR_EMPTY_FIELD_NAME")
    id = world.new_id(Field)
    return world.add(Field(id=id, table_id=table.id, name=name, type=type, position=len(others), **details))


def add_choice(world: World, field: Field, name: str) -> None:
    options = world.require(Field, field.id).options
    world.update(field, options={"choices": [*options["choices"], _choice(world, name)]})


def relabel(world: World, record: Named, changes: Mapping[str, str]) -> Named:
    if not changes:
        raise ApiError("Give a name or a description.", reason="missing")
    if "name" in changes and changes["name"].lower() != record.name.lower():
        if isinstance(record, Table):
            _check_unused(world.all(Table, base_id=record.base_id), changes["name"], "DUPLICATE_TABLE_NAME")
        else:
            _check_unused(fields_of(world, record.table_id), changes["name"], "DUPLICATE_OR_EMPTY_FIELD_NAME")
    return world.update(record, **changes)


def _linked(world: World, table: Table, link: Field) -> Field:
    """Gives the other table a reverse field, named after this one. A link within one table has none."""
    other = world.get(Table, link.options["linkedTableId"])
    if other is None or other.base_id != table.base_id:
        message = "linkedTableId must be the id of a table in the same base."
        raise ApiError(message, code="INVALID_FIELD_TYPE_OPTIONS_FOR_CREATE")
    options = {**link.options, "isReversed": False, "prefersSingleRecordLink": False}
    if other.id != table.id:
        taken = [found.name.lower() for found in fields_of(world, other.id)]
        names = (table.name if n == 1 else f"{table.name} {n}" for n in count(1))
        name = next(name for name in names if name.lower() not in taken)
        back = options | {"linkedTableId": table.id, "inverseLinkFieldId": link.id}
        with world.consequences():
            options["inverseLinkFieldId"] = add_field(world, other, name, LINK, options=back, is_reverse=True).id
    return world.update(link, options=options)


def _choice(world: World, name: str, color: str = "grayLight2") -> Json:
    return {"id": CHOICE_IDS(world.draw("airtable.choice")), "name": name, "color": color}


def _check_unused(others: Iterable[Table | Field], name: str, code: str) -> None:
    if not name.strip() or any(other.name.lower() == name.lower() for other in others):
        raise ApiError(f"The name '{name}' is blank or already in use.", code=code)


def _unreachable(message: str) -> ApiError:
    """Airtable does not tell what is missing from what is forbidden."""
    return ApiError(message, status=403, reason="not_found", code="INVALID_PERMISSIONS_OR_MODEL_NOT_FOUND")
