from typing import Annotated, Literal

from simulators.core import CamelBody, Json, NotFound, Page, Paging, Text, World, doc
from simulators.hubspot import lists, present, rules
from simulators.hubspot.records import Membership, StaticList
from simulators.hubspot.routes import LONG_PAGES, api
from simulators.hubspot.schema import kind_named

RecordIds = Annotated[list[str], doc("Record ids")]


class NewList(CamelBody):
    name: Text
    object_type_id: Annotated[str, doc("0-1 for contacts, 0-2 companies, 0-3 deals")]
    processing_type: Literal["MANUAL"]


class ListSearch(CamelBody):
    query: Annotated[str, doc("Part of the name")] = ""
    list_ids: list[str] = []
    processing_types: list[Literal["MANUAL", "DYNAMIC", "SNAPSHOT"]] = []


@api.post("/lists/search", example={"query": ""}, reads=True, paging=Paging("offset", "offset", "count", 20, 500))
def search_lists(world: World, page: Page, body: ListSearch) -> Json:
    """Find lists (segments) of contacts or other records by name, or list them all."""
    candidates = world.all(StaticList) if "MANUAL" in (body.processing_types or ["MANUAL"]) else []
    named = [found for found in candidates if body.query.casefold() in found.name.casefold()]
    found = page.of([item for item in named if item.id in (body.list_ids or [item.id])])
    shown = [present.static_list(world, item) for item in found.items]
    return {"lists": shown, "hasMore": found.more, "offset": found.offset + len(shown), "total": found.total}


@api.get("/lists/{list_id}")
def get_list(world: World, list_id: str) -> Json:
    """Read a list's name and size."""
    return {"list": present.static_list(world, world.require(StaticList, list_id))}


@api.get("/lists/object-type-id/{object_type_id}/name/{list_name}")
def get_list_by_name(world: World, object_type_id: str, list_name: str) -> Json:
    """Read a list by its exact name. The object type id of contacts is 0-1."""
    found = lists.named(world, list_name)
    if found is None or found.object_type_id != kind_named(object_type_id).type_id:
        raise NotFound("list", list_name)
    return {"list": present.static_list(world, found)}


@api.post("/lists", example={"name": "Expo visitors", "objectTypeId": "0-1", "processingType": "MANUAL"})
def create_list(world: World, body: NewList) -> Json:
    """Create a static list (segment) of contacts, companies or other records."""
    return {"list": present.static_list(world, lists.create(world, body.name, kind_named(body.object_type_id).type_id))}


@api.put("/lists/{list_id}/update-list-name", query={"listName": "Open day guests"})
def rename_list(world: World, list_id: str, list_name: Text) -> Json:
    """Rename a list."""
    found = world.require(StaticList, list_id)
    lists.check_name(world, list_name, found)
    return {"updatedList": present.static_list(world, world.update(found, name=list_name, updated_at=world.now))}


@api.delete("/lists/{list_id}", status=204)
def delete_list(world: World, list_id: str) -> None:
    """Delete a list. Its records are kept."""
    world.delete(world.require(StaticList, list_id))
    with world.consequences():
        for membership in world.all(Membership, list_id=list_id):
            world.delete(membership)


@api.get("/lists/{list_id}/memberships", paging=LONG_PAGES)
def list_members(world: World, page: Page, list_id: str) -> Json:
    """List the ids of the contacts or other records on a list."""
    members = world.all(Membership, list_id=world.require(StaticList, list_id).id)
    found = page.of(sorted(members, key=lambda member: member.record_id))
    shown = ({"recordId": member.record_id, "membershipTimestamp": member.added_at} for member in found.items)
    return present.page(found, shown) | {"total": found.total}


@api.put("/lists/{list_id}/memberships/add", example=["<twin_id>"])
def add_to_list(world: World, list_id: str, body: RecordIds) -> Json:
    """Add contacts or other records to a static list. The body is an array of their ids."""
    found = world.require(StaticList, list_id)
    records = {id: rules.find(world, kind_named(found.object_type_id), id) for id in body}
    added = [id for id, record in records.items() if record and lists.add(world, found, record.id)]
    # The vendor spells this key so.
    return {"recordsIdsAdded": added, "recordIdsMissing": [id for id, record in records.items() if not record]}


@api.put("/lists/{list_id}/memberships/remove", example=["<contact_id>"])
def remove_from_list(world: World, list_id: str, body: RecordIds) -> Json:
    """Remove contacts or other records from a static list. The body is an array of their ids."""
    members = {found.record_id: found for found in world.all(Membership, list_id=world.require(StaticList, list_id).id)}
    removed = [id for id in members if id in body]
    for id in removed:
        world.delete(members[id])
    return {"recordIdsRemoved": removed, "recordIdsMissing": [id for id in body if id not in members]}


@api.get("/lists/records/{object_type_id}/{object_id}/memberships")
def list_lists_of_record(world: World, object_type_id: str, object_id: str) -> Json:
    """List the lists that a contact or other record is on."""
    found = world.all(Membership, record_id=rules.require(world, kind_named(object_type_id), object_id).id)
    results = [{"listId": member.list_id, "lastAddedTimestamp": member.added_at} for member in found]
    return {"results": results, "total": len(results)}
