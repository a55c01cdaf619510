"""Rules for the members of an audience."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import EMPTY, ApiError, NotFound, World
from simulators.mailchimp import audiences
from simulators.mailchimp.records import Activity, Audience, Erasure, Interest, Member, MergeField, Note


def find(world: World, list_id: str, key: str) -> Member | None:
    """By email address, its MD5 hash, or contact id."""
    world.require(Audience, list_id)
    if "@" in key:
        return world.first(Member, email_address=key.lower(), list_id=list_id)
    members = world.all(Member, list_id=list_id)
    return next((member for member in members if key.lower() in (member.id, member.hash)), None)


def require(world: World, list_id: str, key: str) -> Member:
    member = find(world, list_id, key)
    if member is None:
        raise NotFound("member", key)
    return member


def add(world: World, list_id: str, email_address: str, *, status: str | None, **fields: Any) -> Member:
    """Adding an archived contact brings them back."""
    if status is None:
        raise ApiError("A new member needs a status.", reason="missing", field="status")
    known = find(world, list_id, email_address)
    if known and known.gone():
        return change(world, known, status=status, **fields)
    blank = Member(
        id=world.new_id(Member),
        list_id=list_id,
        email_address=_free_address(world, list_id, email_address),
        status="pending",
        timestamp_opt=world.now,
        last_changed=world.now,
    )
    return world.add(blank.but(status=status, **_resolved(world, blank, **{"merge_fields": EMPTY, **fields})))


def change(world: World, member: Member, **fields: Any) -> Member:
    """Merge fields, interests and tags are added to those that the member has."""
    if fields.get("status") == "subscribed" and member.opt_out_reason:
        message = (
            f"{member.email_address} is in a compliance state due to unsubscribe, bounce, or compliance review and "
            "cannot be subscribed."
        )
        raise ApiError(message, code="Member In Compliance State")
    address = fields.pop("email_address", member.email_address)
    if address.lower() != member.email_address:
        if member.status != "subscribed":
            message = f'This member\'s status is "{member.status}". Only subscribed members can change address.'
            raise ApiError(message, field="email_address")
        fields["email_address"] = _free_address(world, member.list_id, address)
    return world.update(member, **_resolved(world, member, **fields), last_changed=world.now)


def untag(world: World, member: Member, names: Iterable[str]) -> Member:
    unwanted = {name.lower() for name in names}
    kept = [name for name in member.tags if name.lower() not in unwanted]
    return world.update(member, tags=kept, last_changed=world.now)


def archive(world: World, member: Member) -> Member:
    if member.status in ("cleaned", "pending", "archived"):
        raise ApiError("Can not archive a contact that is bounced, pending or archived.", status=405)
    return change(world, member, status="archived")


def erase(world: World, member: Member) -> Erasure:
    with world.consequences():
        for record in (*world.all(Note, member_id=member.id), *world.all(Activity, member_id=member.id), member):
            world.delete(record)
    return world.add(Erasure(id=world.new_id(Erasure), list_id=member.list_id, email_address=member.email_address))


def add_note(world: World, member: Member, text: str, author: str) -> Note:
    return world.add(
        Note(id=world.new_id(Note), member_id=member.id, note=text, created_by=author, created_at=world.now)
    )


def _free_address(world: World, list_id: str, address: str) -> str:
    if find(world, list_id, address):
        message = f"{address} is already a list member. Use PUT to insert or update list members."
        raise ApiError(message, code="Member Exists")
    if world.first(Erasure, list_id=list_id, email_address=address.lower()):
        message = f"{address} was permanently deleted and cannot be re-imported. The contact must re-subscribe."
        raise ApiError(message, code="Forgotten Email Not Subscribed")
    return address.lower()


def _resolved(world: World, member: Member, *, skip_merge_validation: bool = False, **fields: Any) -> dict[str, Any]:
    """A request's fields as the record holds them."""
    if "merge_fields" in fields:
        fields["merge_fields"] = _merged(world, member, fields["merge_fields"], lenient=skip_merge_validation)
    if "interests" in fields:
        for id in fields["interests"]:
            if not world.first(Interest, id=id, list_id=member.list_id):
                raise ApiError(f"Invalid interest ID: '{id}'.", field="interests")
        chosen = dict.fromkeys(member.interests, True) | fields["interests"]
        fields["interests"] = [id for id, wanted in chosen.items() if wanted]
    if "tags" in fields:
        added = (
            audiences.named_tag(world, member.list_id, name) or audiences.add_tag(world, member.list_id, name)
            for name in fields["tags"]
        )
        fields["tags"] = [*member.tags, *(tag.name for tag in added)]
    return fields


def _merged(world: World, member: Member, given: Mapping[str, Any], *, lenient: bool) -> dict[str, Any]:
    known = {field.tag: field for field in world.all(MergeField, list_id=member.list_id)}
    values = dict(member.merge_fields)
    for tag, value in given.items():
        if tag not in known:
            raise ApiError(f"{tag} is not a merge tag of this audience. It has {', '.join(known)}.", field=tag)
        if value in (None, ""):
            values.pop(tag, None)
        else:
            values[tag] = audiences.merge_value(known[tag], value)
    for tag, field in known.items():
        if field.required and tag not in values and not lenient:
            raise ApiError(f"Your merge fields were invalid. Please enter a value for {tag}.", field=tag)
    return values
