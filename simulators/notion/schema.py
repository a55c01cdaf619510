"""The properties of a data source: adding, renaming, changing and removing them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from simulators.core import ApiError, Body, Json, Text, World, doc, ids
from simulators.notion import workspace
from simulators.notion.records import Database, DataSource, Option, Page, Property, PropertyType

Definitions = Annotated[
    dict[str, dict[str, Any] | None],
    doc('By name: {"Name": {"title": {}}, "Stage": {"select": {"options": [{"name": "New"}]}}, "Due": {"date": {}}}'),
]

TYPES: tuple[PropertyType, ...] = get_args(PropertyType)
CHOICES = ("select", "multi_select", "status")
STATUSES = ("Not started", "In progress", "Done")
TITLE = Property(id="title", name="title", type="title")
"""The one property of a page that is in no database."""


class Choice(Body):
    ignored = frozenset({"description"})

    id: str | None = None
    name: Text | None = None
    color: str = "default"


class Configuration(Body):
    ignored = frozenset({"single_property", "groups", "relation_property_id", "rollup_property_id"})

    options: Annotated[list[Choice] | None, doc(max_length=100)] = None
    format: str = "number"
    prefix: str | None = None
    type: Literal["single_property"] = "single_property"
    data_source_id: str | None = None
    database_id: str | None = None
    relation_property_name: str = ""
    rollup_property_name: str = ""
    function: Literal["count", "sum", "average", "min", "max"] = "count"


def named(properties: Iterable[Property], key: str) -> Property | None:
    return next((found for found in properties if key in (found.name, found.id)), None)


def require(properties: Sequence[Property], key: str) -> Property:
    if found := named(properties, key):
        return found
    names = ", ".join(found.name for found in properties)
    raise ApiError(f"{key} is not a property that exists. There are: {names}.", field="properties")


def of(world: World, page: Page) -> Sequence[Property]:
    source = world.get(DataSource, page.parent_id)
    return source.properties if source else (TITLE,)


def only_source(world: World, database_id: str) -> DataSource:
    sources = world.all(DataSource, parent_id=workspace.find(world, Database, database_id).id, in_trash=False)
    if len(sources) != 1:
        raise ApiError(f"This database has {len(sources)} data sources. Name one by its data_source_id.")
    return sources[0]


def option(world: World, known: Sequence[Option], choice: Choice) -> Option:
    """The one that is meant, or else a new one."""
    for found in known:
        if found.id == choice.id or found.name.casefold() == (choice.name or "").casefold():
            return found
    if choice.name is None or "," in choice.name:
        raise ApiError("An option needs a known id, or a name without commas.", field="name")
    return Option(id=ids.token("", 6)(world.draw("notion.option")), name=choice.name, color=choice.color)


def redefined(
    world: World, properties: Sequence[Property], definitions: Mapping[str, Json | None]
) -> tuple[Property, ...]:
    """A null removes a property, and a `name` renames it."""
    result = {found.id: found for found in properties}
    for key, definition in definitions.items():
        if definition is None:
            del result[require(list(result.values()), key).id]
        else:
            found = _defined(world, named(result.values(), key), key, definition)
            result[found.id] = found
    found_all = tuple(result.values())
    if [found.id for found in found_all if "title" in (found.id, found.type)] != ["title"] or result[
        "title"
    ].type != "title":
        raise ApiError("A data source has exactly one title property. Rename it with name.", field="properties")
    if len({found.name for found in found_all}) < len(found_all):
        raise ApiError("Two properties cannot have the same name.", field="properties")
    return tuple(_linked(world, found_all, found) if found.type == "rollup" else found for found in found_all)


def migrate(world: World, source: DataSource, properties: Sequence[Property]) -> None:
    """Carry the pages' values over to new properties. They lose what no longer fits."""
    for page in world.all(Page, parent_id=source.id):
        values = {}
        for old in source.properties:
            new, value = named(properties, old.id), page.properties.get(old.name)
            if new and new.type == old.type and value is not None:
                values[new.name] = _still_offered(new, value) if new.type in CHOICES else value
        with world.consequences():
            world.update(page, properties={name: value for name, value in values.items() if value not in (None, ())})


def _still_offered(found: Property, value: Any) -> Any:
    names = [option.name for option in found.options]
    return (
        tuple(name for name in value if name in names)
        if found.type == "multi_select"
        else value
        if value in names
        else None
    )


def _defined(world: World, known: Property | None, key: str, definition: Json) -> Property:
    types = [name for name in definition if name not in ("id", "name", "type", "description")]
    name = definition.get("name", known.name if known else key)
    if known and not types:
        return known.but(name=name)
    if len(types) != 1 or types[0] not in TYPES:
        raise ApiError(f"{key} should have exactly one of {', '.join(TYPES)}.", field="properties")
    type, given = types[0], Configuration.model_validate(definition[types[0]])
    id = known.id if known else "title" if type == "title" else ids.token("", 4)(world.draw("notion.property"))
    options = known.options if known and known.type == type else ()
    if type in CHOICES and (given.options is not None or not options):
        choices = given.options or [Choice(name=status) for status in STATUSES if type == "status"]
        options = tuple({choice.name or choice.id: option(world, options, choice) for choice in choices}.values())
    return Property.model_validate(
        {"id": id, "name": name, "type": type, "options": options, "settings": _settings(world, type, given)}
    )


def _settings(world: World, type: str, given: Configuration) -> Json:
    if type == "relation":
        source = (
            only_source(world, given.database_id)
            if given.database_id and not given.data_source_id
            else workspace.find(world, DataSource, given.data_source_id or "")
        )
        return {"data_source_id": source.id, "database_id": source.parent_id, "type": given.type}
    kept = {
        "number": {"format"},
        "unique_id": {"prefix"},
        "rollup": {"relation_property_name", "rollup_property_name", "function"},
    }
    return given.model_dump(include=kept.get(type, set()))


def _linked(world: World, properties: Sequence[Property], rollup: Property) -> Property:
    """A rollup holds on to its two properties by id, so that they can be renamed."""
    settings = dict(rollup.settings)
    relation = require(properties, settings.get("relation_property_id") or settings["relation_property_name"])
    if relation.type != "relation":
        raise ApiError(f"{rollup.name} must roll up a relation, which {relation.name} is not.", field="properties")
    if "rollup_property_id" not in settings:
        related = world.require(DataSource, relation.settings["data_source_id"])
        settings["rollup_property_id"] = require(related.properties, settings["rollup_property_name"]).id
    return rollup.but(
        settings=settings | {"relation_property_id": relation.id, "relation_property_name": relation.name}
    )
