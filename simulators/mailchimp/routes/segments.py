from collections.abc import Iterable
from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Email, Json, Page, Text, World, doc
from simulators.mailchimp import audiences, contacts, present, targeting
from simulators.mailchimp.records import Audience, Member, Segment, Tag
from simulators.mailchimp.routes import CriteriaInput, api

SEGMENTS = "/lists/{list_id}/segments"
SEGMENT = SEGMENTS + "/{segment_id}"

Addresses = Annotated[list[Email], doc(max_length=500)]


class SegmentChanges(Body):
    name: Text | None = None
    static_segment: Annotated[list[Email] | None, doc("For a tag: exactly who carries it")] = None
    options: Annotated[CriteriaInput | None, doc("For a saved segment")] = None


class NewSegment(SegmentChanges):
    name: Text


class Moves(Body):
    members_to_add: Addresses = []
    members_to_remove: Addresses = []


class Address(Body):
    email_address: Email


def _statuses(**included: bool) -> list[str]:
    return ["subscribed", *(status for status, wanted in included.items() if wanted)]


def _tag(world: World, list_id: str, segment_id: str) -> Tag:
    found = targeting.group(world, list_id, segment_id)
    if not isinstance(found, Tag):
        raise ApiError("A saved segment's members follow from its conditions. Only a static segment's can be set.")
    return found


def _carry(world: World, tag: Tag, member: Member, wanted: bool) -> Member:
    return contacts.change(world, member, tags=[tag.name]) if wanted else contacts.untag(world, member, [tag.name])


def _set_members(world: World, tag: Tag, addresses: Iterable[str]) -> None:
    """Mailchimp passes over addresses that are not in the audience."""
    wanted = {address.lower() for address in addresses}
    for member in world.all(Member, list_id=tag.list_id):
        if (member.email_address in wanted) != (tag.name in member.tags):
            _carry(world, tag, member, member.email_address in wanted)


@api.get(SEGMENTS)
def list_segments(
    world: World,
    page: Page,
    list_id: str,
    type: Literal["saved", "static"] | None = None,
    include_cleaned: bool = False,
    include_transactional: bool = False,
    include_unsubscribed: bool = False,
) -> Json:
    """List an audience's saved segments and its tags (type static), with how many subscribers each has."""
    world.require(Audience, list_id)
    statuses = _statuses(
        cleaned=include_cleaned, transactional=include_transactional, unsubscribed=include_unsubscribed
    )
    groups: list[Tag | Segment] = [
        *(world.all(Tag, list_id=list_id) if type != "saved" else ()),
        *(world.all(Segment, list_id=list_id) if type != "static" else ()),
    ]
    return present.listing("segments", page, groups, partial(present.group, world, statuses=statuses), list_id=list_id)


@api.get("/lists/{list_id}/tag-search")
def search_tags(world: World, list_id: str, name: str = "") -> Json:
    """Find an audience's tags by the start of their name. A tag's id is also its segment id."""
    tags = world.all(Tag, list_id=world.require(Audience, list_id).id)
    found = [{"id": int(tag.id), "name": tag.name} for tag in tags if tag.name.lower().startswith(name.lower())]
    return {"tags": found, "total_items": len(found)}


@api.get(SEGMENT)
def get_segment(world: World, list_id: str, segment_id: str) -> Json:
    """Read a saved segment and its conditions, or a tag."""
    return present.group(world, targeting.group(world, list_id, segment_id))


@api.post(
    SEGMENTS,
    example={
        "name": "French readers",
        "options": {"conditions": [{"condition_type": "Language", "field": "language", "op": "is", "value": "fr"}]},
    },
)
def create_segment(world: World, list_id: str, body: NewSegment) -> Json:
    """Create a saved segment from conditions (options), or a tag from a list of addresses (static_segment)."""
    audience = world.require(Audience, list_id)
    if (body.options is None) == (body.static_segment is None):
        raise ApiError("Give either options or static_segment.", field="options")
    if body.options:
        return present.group(world, audiences.add_segment(world, audience, body.name, **body.options.stored()))
    tag = audiences.add_tag(world, list_id, body.name)
    _set_members(world, tag, body.static_segment or ())
    return present.group(world, tag)


@api.patch(SEGMENT, example={"name": "Key accounts"}, read_back="get_segment")
def update_segment(world: World, list_id: str, segment_id: str, body: SegmentChanges) -> Json:
    """Rename a segment or tag, replace a saved segment's conditions, or replace who carries a tag."""
    group = targeting.group(world, list_id, segment_id)
    if body.static_segment is not None:
        _set_members(world, _tag(world, list_id, segment_id), body.static_segment)
    if body.options:
        if not isinstance(group, Segment):
            raise ApiError("A static segment has no conditions.", field="options")
        targeting.matching(world, list_id, world.update(group, **body.options.stored()))
    return present.group(world, audiences.rename(world, group, body.name or group.name))


@api.delete(SEGMENT, status=204)
def delete_segment(world: World, list_id: str, segment_id: str) -> None:
    """Delete a saved segment, or delete a tag from everyone. Whatever still targets it then reaches nobody."""
    audiences.delete_group(world, targeting.group(world, list_id, segment_id))


@api.get(SEGMENT + "/members")
def list_segment_members(
    world: World,
    page: Page,
    list_id: str,
    segment_id: str,
    include_cleaned: bool = False,
    include_transactional: bool = False,
    include_unsubscribed: bool = False,
) -> Json:
    """List who is in a segment or carries a tag. Only subscribed contacts, unless others are included."""
    statuses = _statuses(
        cleaned=include_cleaned, transactional=include_transactional, unsubscribed=include_unsubscribed
    )
    members = targeting.members_of(world, targeting.group(world, list_id, segment_id), statuses)
    return present.listing("members", page, members, partial(present.member, world))


@api.post(SEGMENT, example={"members_to_remove": ["<email>"]}, using={"segment_id": "tag_id"})
def batch_segment_members(world: World, list_id: str, segment_id: str, body: Moves) -> Json:
    """Tag or untag many subscribers at once by address. Addresses that are not in the audience come back as errors."""
    tag = _tag(world, list_id, segment_id)
    reply: Json = {}
    unknown = []
    for verb, addresses in (("added", body.members_to_add), ("removed", body.members_to_remove)):
        done = []
        for address in addresses:
            if member := contacts.find(world, list_id, address):
                done.append(present.member(world, _carry(world, tag, member, verb == "added")))
            else:
                unknown.append(address)
        reply |= {f"members_{verb}": done, f"total_{verb}": len(done)}
    errors = [{"email_addresses": unknown, "error": "Email addresses are not subscribed to the list"}]
    return reply | {"errors": errors if unknown else [], "error_count": len(unknown)}


@api.post(SEGMENT + "/members", example={"email_address": "<untagged_email>"}, using={"segment_id": "tag_id"})
def add_segment_member(world: World, list_id: str, segment_id: str, body: Address) -> Json:
    """Add one subscriber to a static segment (tag)."""
    tag = _tag(world, list_id, segment_id)
    return present.member(world, _carry(world, tag, contacts.require(world, list_id, body.email_address), True))


@api.delete(SEGMENT + "/members/{subscriber_hash}", using={"segment_id": "tag_id"}, status=204)
def remove_segment_member(world: World, list_id: str, segment_id: str, subscriber_hash: str) -> None:
    """Take one subscriber out of a static segment (tag)."""
    _carry(world, _tag(world, list_id, segment_id), contacts.require(world, list_id, subscriber_hash), False)
