"""Owners and properties."""

from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Text, World, doc
from simulators.hubspot import present, rules, schema
from simulators.hubspot.properties import DataType, Definition
from simulators.hubspot.records import Owner, Property
from simulators.hubspot.routes import LONG_PAGES, api

FieldType = Literal[
    "text", "textarea", "phonenumber", "number", "date", "select", "radio", "checkbox", "booleancheckbox"
]


class Choice(CamelBody):
    ignored = frozenset({"displayOrder", "hidden", "description"})

    label: Text
    value: Text


class PropertyChanges(CamelBody):
    label: Text | None = None
    description: str = ""
    group_name: Text | None = None
    options: Annotated[list[Choice], doc("Replaces all the options")] = []


class NewProperty(PropertyChanges):
    name: Annotated[str, doc(pattern=r"^[a-z][a-z0-9_]*$")]
    label: Text
    group_name: Text
    type: DataType
    field_type: Annotated[FieldType, doc("checkbox takes several options, joined by semicolons")]
    has_unique_value: bool = False


@api.get("/owners", paging=LONG_PAGES)
def list_owners(world: World, page: Page, email: str | None = None, archived: bool = False) -> Json:
    """List the owners: colleagues and sales reps, whose id goes in hubspot_owner_id. archived=true lists leavers."""
    owners = world.all(Owner, archived=archived)
    found = page.of([owner for owner in owners if not email or owner.email == email.lower()])
    return present.page(found, map(present.owner, found.items))


@api.get("/owners/{owner_id}")
def get_owner(world: World, owner_id: str, id_property: Literal["id", "userId"] = "id", archived: bool = False) -> Json:
    """Read an owner's name and email address. One who has left is found only with archived=true."""
    for owner in world.all(Owner, archived=archived):
        if owner_id == (owner.id if id_property == "id" else str(owner.user_id)):
            return present.owner(owner)
    raise NotFound("owner", owner_id)


def _definition(world: World, kind: schema.Kind, name: str) -> Definition:
    if found := schema.definitions(world, kind).get(name):
        return found
    raise NotFound("property", name)


def _custom(world: World, kind: schema.Kind, name: str) -> Property:
    if _definition(world, kind, name).attribute:
        raise ApiError(f"{name} is defined by HubSpot, and cannot be changed or archived.")
    return world.all(Property, object=kind.plural, name=name)[0]


@api.get("/properties/{object_type}")
def list_properties(world: World, object_type: str, archived: bool = False) -> Json:
    """List an object type's properties (fields), custom ones included, with their internal names and options.
    Archived ones show only with archived=true.
    """
    kind = schema.kind_named(object_type)
    if archived:
        return {"results": [present.custom(found) for found in world.all(Property, object=kind.plural, archived=True)]}
    return {"results": [present.definition(world, kind, found) for found in schema.definitions(world, kind).values()]}


@api.get("/properties/{object_type}/{property_name}")
def get_property(world: World, object_type: str, property_name: str) -> Json:
    """Read one property's definition and allowed options."""
    kind = schema.kind_named(object_type)
    return present.definition(world, kind, _definition(world, kind, property_name))


@api.post(
    "/properties/{object_type}",
    example={
        "name": "seats",
        "label": "Seats",
        "type": "number",
        "fieldType": "number",
        "groupName": "contactinformation",
    },
    status=201,
)
def create_property(world: World, object_type: str, body: NewProperty) -> Json:
    """Create a custom property (field) on contacts, companies, deals or another object type."""
    kind = schema.kind_named(object_type)
    if body.name in schema.standard(kind):
        raise ApiError(f"A property named '{body.name}' already exists.", status=409, reason="conflict")
    return present.custom(rules.define(world, kind, **body.model_dump()))


@api.patch("/properties/{object_type}/{property_name}", example={"label": "Diet"}, read_back="get_property")
def update_property(world: World, object_type: str, property_name: str, body: PropertyChanges) -> Json:
    """Change a custom property's label, description or dropdown options."""
    changed = world.update(_custom(world, schema.kind_named(object_type), property_name), **body.given())
    rules.check_options(changed)
    return present.custom(changed)


@api.delete("/properties/{object_type}/{property_name}", status=204)
def archive_property(world: World, object_type: str, property_name: str) -> None:
    """Delete (archive) a custom property."""
    world.update(_custom(world, schema.kind_named(object_type), property_name), archived=True)
