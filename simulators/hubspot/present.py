"""Records as the API shows them. Every property's value is text."""

from collections.abc import Iterable
from typing import Any

from simulators.core import Json, Reply, Slice, World
from simulators.hubspot import APP, associations, pipelines, schema
from simulators.hubspot.associations import AssociationType
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.properties import Definition, text
from simulators.hubspot.records import Membership, Owner, Pipeline, Property, Stage, StaticList

FIELD_TYPES = {"string": "text", "enumeration": "select", "bool": "booleancheckbox", "datetime": "date"}


def page(found: Slice[Any], results: Iterable[Any]) -> Json:
    return {"results": list(results)} | ({"paging": {"next": {"after": found.next}}} if found.more else {})


def batch(world: World, results: list[Json], missing: list[str], status: int = 200) -> Reply:
    """Ids that match nothing make it a 207."""
    body = {"status": "COMPLETE", "results": results, "startedAt": world.now, "completedAt": world.now}
    if not missing:
        return Reply(body, status)
    message = "Nothing was found for some ids. They may be deleted or not exist."
    error = {"status": "error", "category": "OBJECT_NOT_FOUND", "message": message, "context": {"ids": missing}}
    return Reply(body | {"numErrors": 1, "errors": [error]}, 207)


def record(
    world: World,
    record: CrmObject,
    properties: Iterable[str] | None = None,
    with_history: Iterable[str] | None = None,
    associated: Iterable[str] | None = None,
) -> Json:
    """As at the vendor, a name that is no property's is passed over."""
    known = schema.definitions(world, type(record))
    names = [*(properties or record.shown), *record.stamps, "hs_object_id"]
    shown: Json = {
        "id": record.id,
        "properties": {name: text(record.value(known[name])) for name in sorted(names) if name in known},
        "createdAt": record.created_at,
        "updatedAt": record.updated_at,
        "archived": record.archived,
    }
    if with_history:
        shown["propertiesWithHistory"] = {name: _history(record, known[name]) for name in with_history if name in known}
    links = {to.plural: _links(world, record, to) for to in map(schema.kind_named, associated or ())}
    if found := {plural.replace("_", " "): {"results": results} for plural, results in links.items() if results}:
        shown["associations"] = found
    return shown


def saved(world: World, made: CrmObject) -> Json:
    """A write answers with every property that has a value."""
    made = world.require(type(made), made.id)
    known = schema.definitions(world, type(made)).values()
    own = [found for found in known if found.attribute not in CrmObject.model_fields]
    return record(world, made, [found.name for found in own if made.value(found) is not None])


def _history(record: CrmObject, definition: Definition) -> list[Json]:
    past = [entry for entry in record.history if entry.name == definition.name]
    values = [*(entry.value for entry in past), text(record.value(definition))]
    times = [record.created_at, *(entry.until for entry in past)]
    versions = [
        {"value": value or "", "timestamp": at, "sourceType": "API"} for value, at in zip(values, times, strict=True)
    ]
    return versions[values[0] is None :][::-1]


def _links(world: World, record: CrmObject, to: schema.Kind) -> list[Json]:
    name = f"{schema.singular(type(record))}_to_{schema.singular(to)}"
    return [{"id": id, "type": name} for id in associations.related(world, record, to)]


def association_type(found: AssociationType) -> Json:
    return {"category": found.category, "typeId": found.id, "label": found.label}


def associated(world: World, record: CrmObject, to: schema.Kind) -> list[Json]:
    types = associations.types(world, type(record), to)
    return [
        {
            "toObjectId": int(id),
            "associationTypes": [association_type(found) for found in types if found.label in (None, *labels)],
        }
        for id, labels in associations.related(world, record, to).items()
    ]


def custom(added: Property) -> Json:
    return APP.wire(added, omit=["id", "object"], hubspot_defined=False)


def definition(world: World, kind: schema.Kind, found: Definition) -> Json:
    if not found.attribute:
        return custom(world.all(Property, object=kind.plural, name=found.name)[0])
    return {
        "name": found.name,
        "label": found.name.removeprefix("hs_").replace("_", " ").capitalize(),
        "type": found.type,
        "fieldType": "checkbox" if found.multiple else FIELD_TYPES.get(found.type, found.type),
        "options": found.options,
        "hubspotDefined": True,
    } | ({"modificationMetadata": {"readOnlyValue": True}} if found.read_only else {})


def owner(owner: Owner) -> Json:
    return APP.wire(owner, omit=["team"], type="PERSON", teams=[{"name": owner.team, "primary": True}])


def pipeline(world: World, pipeline: Pipeline) -> Json:
    stages = [stage(found) for found in pipelines.stages(world, pipeline.id)]
    return APP.wire(pipeline, omit=["object"], stages=stages, archived=False)


def stage(stage: Stage) -> Json:
    metadata = {"isClosed": text(stage.closed)}
    if stage.probability is None:
        metadata["ticketState"] = "CLOSED" if stage.closed else "OPEN"
    else:
        metadata["probability"] = str(float(stage.probability))
    return APP.wire(stage, omit=["pipeline_id", "probability", "closed"], metadata=metadata, archived=False)


def static_list(world: World, found: StaticList) -> Json:
    size = len(world.all(Membership, list_id=found.id))
    return APP.wire(found, omit=["id"], list_id=found.id, processing_type="MANUAL", size=size)
