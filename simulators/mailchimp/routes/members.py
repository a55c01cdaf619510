from functools import partial
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Email, Instant, Json, NotFound, Page, Text, World, doc
from simulators.core.filters import ordered
from simulators.mailchimp import contacts, present
from simulators.mailchimp.records import Action, Activity, Audience, Campaign, Consent, Member, Note
from simulators.mailchimp.routes import Direction, api, between

MEMBER = "/lists/{list_id}/members/{subscriber_hash}"
ERROR_CODES = {"Member Exists": "ERROR_CONTACT_EXISTS"}


class MemberChanges(Body):
    email_address: Email | None = None
    status: Consent | None = None
    merge_fields: Annotated[dict[str, Any], doc("By merge tag. Those left out are kept, and '' clears one")] = {}
    interests: Annotated[dict[str, bool], doc("By interest id")] = {}
    language: str = ""
    vip: bool = False
    email_type: Literal["html", "text"] = "html"
    timestamp_opt: Instant | None = None

    def stored(self) -> Json:
        return self.model_dump(exclude_unset=True, exclude_none=True, exclude={"status_if_new"})


class NewMember(MemberChanges):
    email_address: Email
    status: Consent
    tags: list[Text] = []


class MemberUpsert(MemberChanges):
    status_if_new: Annotated[Consent | None, doc("Unlike status, it leaves an existing member's status alone")] = None
    tags: Annotated[list[Text], doc("Tags to add")] = []


class BatchMember(MemberUpsert):
    email_address: Email


class Batch(Body):
    members: Annotated[list[BatchMember], doc(max_length=500)]
    update_existing: bool = False
    sync_tags: Annotated[bool, doc("Replace each member's tags with those given")] = False


class TagChange(Body):
    name: Text
    status: Literal["active", "inactive"]


class TagChanges(Body):
    # It only holds back automations, of which there are none.
    ignored = frozenset({"is_syncing"})

    tags: list[TagChange]


class NewNote(Body):
    note: Annotated[Text, doc(max_length=1000)]


@api.get("/lists/{list_id}/members", query={"count": 100})
def list_members(
    world: World,
    page: Page,
    list_id: str,
    status: Consent | Literal["archived"] | None = None,
    vip_only: bool = False,
    since_timestamp_opt: Instant | None = None,
    before_timestamp_opt: Instant | None = None,
    since_last_changed: Instant | None = None,
    before_last_changed: Instant | None = None,
    interest_category_id: str | None = None,
    interest_ids: Csv[str] | None = None,
    interest_match: Literal["any", "all", "none"] = "any",
    sort_field: Literal["timestamp_opt", "last_changed"] = "timestamp_opt",
    sort_dir: Direction = "ASC",
) -> Json:
    """List an audience's subscribers and other contacts, with their tags and fields. It gives 10 unless count is set,
    and archived contacts only with status=archived. fields=members.email_address,members.status trims the reply.
    """
    if (interest_category_id is None) != (interest_ids is None):
        raise ApiError("interest_category_id and interest_ids go together.", field="interest_ids")

    def is_wanted(member: Member) -> bool:
        chosen = [id in member.interests for id in interest_ids or ()]
        return (
            (member.status == status if status else not member.gone())
            and (member.vip or not vip_only)
            and between(member.timestamp_opt, since_timestamp_opt, before_timestamp_opt)
            and between(member.last_changed, since_last_changed, before_last_changed)
            and (not chosen or {"any": any(chosen), "all": all(chosen), "none": not any(chosen)}[interest_match])
        )

    members = filter(is_wanted, world.all(Member, list_id=world.require(Audience, list_id).id))
    found = ordered(members, [(sort_field, sort_dir == "DESC")], getattr)
    return present.listing("members", page, found, partial(present.member, world), list_id=list_id)


@api.get("/search-members", query={"query": "<email>"})
def search_members(world: World, query: Text, list_id: str | None = None) -> Json:
    """Find a subscriber or contact by email address or name, in every audience or in one."""
    scope = {"list_id": world.require(Audience, list_id).id} if list_id else {}
    members, text = world.all(Member, **scope), query.strip().lower()
    exact = [member for member in members if member.email_address == text]
    near = [
        member
        for member in members
        if member.email_address != text and text in f"{member.email_address} {member.full_name}".lower()
    ]
    return {
        name: {"members": [present.member(world, member) for member in found[:100]], "total_items": len(found)}
        for name, found in (("exact_matches", exact), ("full_search", near))
    }


@api.get(MEMBER)
def get_member(world: World, list_id: str, subscriber_hash: str) -> Json:
    """Read a subscriber or contact. subscriber_hash is the MD5 of the lower-case address, or the address itself."""
    return present.member(world, contacts.require(world, list_id, subscriber_hash))


@api.post(
    "/lists/{list_id}/members",
    example={"email_address": "ada@mail.example", "status": "subscribed", "merge_fields": {"FNAME": "Ada"}},
)
def add_member(world: World, list_id: str, body: NewMember, skip_merge_validation: bool = False) -> Json:
    """Subscribe someone new to an audience (mailing list). An address that it already holds is refused."""
    member = contacts.add(world, list_id, **body.stored(), skip_merge_validation=skip_merge_validation)
    return present.member(world, member)


def _upsert(world: World, list_id: str, known: Member | None, body: MemberUpsert, lenient: bool) -> Member:
    fields: Json = body.stored() | {"skip_merge_validation": lenient}
    if known and not known.gone():
        return contacts.change(world, known, **fields)
    if body.email_address is None:
        raise ApiError("A new member needs an email_address.", reason="missing", field="email_address")
    fields["status"] = body.status_if_new or body.status
    return contacts.add(world, list_id, **fields)


@api.put(
    MEMBER,
    example={"email_address": "<email>", "status_if_new": "subscribed", "merge_fields": {"FNAME": "Ada"}},
    read_back="get_member",
)
def upsert_member(
    world: World, list_id: str, subscriber_hash: str, body: MemberUpsert, skip_merge_validation: bool = False
) -> Json:
    """Add a subscriber to an audience, or update them if they are in it. The address itself works as the hash."""
    known = contacts.find(world, list_id, subscriber_hash)
    return present.member(world, _upsert(world, list_id, known, body, skip_merge_validation))


@api.patch(MEMBER, example={"status": "unsubscribed"}, read_back="get_member")
def update_member(
    world: World, list_id: str, subscriber_hash: str, body: MemberChanges, skip_merge_validation: bool = False
) -> Json:
    """Unsubscribe a contact, or change their address, merge fields or interests. The address itself works as the
    hash. Someone who opted out or bounced cannot be set to subscribed, only to pending.
    """
    member = contacts.require(world, list_id, subscriber_hash)
    changed = contacts.change(world, member, **body.stored(), skip_merge_validation=skip_merge_validation)
    return present.member(world, changed)


@api.post(
    "/lists/{list_id}",
    example={"members": [{"email_address": "ada@mail.example", "status": "subscribed"}], "update_existing": True},
)
def batch_members(world: World, list_id: str, body: Batch, skip_merge_validation: bool = False) -> Json:
    """Import, update or unsubscribe up to 500 contacts at once. Those that fail are listed under errors, in a 200."""
    world.require(Audience, list_id)
    new: list[Json] = []
    updated: list[Json] = []
    errors: list[Json] = []
    for entry in body.members:
        known = contacts.find(world, list_id, entry.email_address) if body.update_existing else None
        try:
            with world.atomic():
                if known and body.sync_tags and "tags" in entry.model_fields_set:
                    known = contacts.untag(world, known, known.tags)
                member = _upsert(world, list_id, known, entry, skip_merge_validation)
            (updated if known else new).append(present.member(world, member))
        except ApiError as error:
            code = ERROR_CODES.get(error.code or "", "ERROR_GENERIC")
            errors.append({"email_address": entry.email_address, "error": error.message, "error_code": code})
    totals = {"total_created": len(new), "total_updated": len(updated), "error_count": len(errors)}
    return {"new_members": new, "updated_members": updated, "errors": errors, **totals}


@api.delete(MEMBER, status=204)
def archive_member(world: World, list_id: str, subscriber_hash: str) -> None:
    """Archive a contact: remove them from an audience but keep their data. Adding them again restores them."""
    contacts.archive(world, contacts.require(world, list_id, subscriber_hash))


@api.post(MEMBER + "/actions/delete-permanent", status=204)
def delete_member_permanently(world: World, list_id: str, subscriber_hash: str) -> None:
    """Erase a contact and their personal data for good, as for a privacy request. They can never be imported again."""
    contacts.erase(world, contacts.require(world, list_id, subscriber_hash))


@api.get(MEMBER + "/tags")
def list_member_tags(world: World, page: Page, list_id: str, subscriber_hash: str) -> Json:
    """List the tags on a subscriber."""
    return present.listing("tags", page, present.tags(world, contacts.require(world, list_id, subscriber_hash)), dict)


@api.post(MEMBER + "/tags", example={"tags": [{"name": "Trade show", "status": "active"}]}, status=204)
def update_member_tags(world: World, list_id: str, subscriber_hash: str, body: TagChanges) -> None:
    """Tag a subscriber (active) or untag them (inactive). A tag that does not exist yet is created."""
    member = contacts.require(world, list_id, subscriber_hash)
    member = contacts.untag(world, member, [tag.name for tag in body.tags if tag.status == "inactive"])
    contacts.change(world, member, tags=[tag.name for tag in body.tags if tag.status == "active"])


@api.get(MEMBER + "/activity")
def list_member_activity(world: World, list_id: str, subscriber_hash: str, action: Csv[Action] | None = None) -> Json:
    """See a subscriber's last 50 opens, clicks, bounces and unsubscribes, newest first."""
    member = contacts.require(world, list_id, subscriber_hash)
    events = [
        {"action": event.action, "timestamp": event.timestamp, "campaign_id": campaign.id, "title": campaign.title}
        | ({"url": event.url} if event.url else {})
        for event in world.all(Activity, member_id=member.id)[::-1]
        if (not action or event.action in action) and (campaign := world.get(Campaign, event.campaign_id))
    ][:50]
    return {"activity": events, "email_id": member.hash, "list_id": list_id, "total_items": len(events)}


@api.get(MEMBER + "/notes")
def list_member_notes(world: World, page: Page, list_id: str, subscriber_hash: str) -> Json:
    """Read colleagues' notes on a contact."""
    member = contacts.require(world, list_id, subscriber_hash)
    notes = world.all(Note, member_id=member.id)
    return present.listing("notes", page, notes, partial(present.note, member), list_id=list_id)


@api.post(MEMBER + "/notes", example={"note": "Asked for fewer emails."})
def add_member_note(world: World, list_id: str, subscriber_hash: str, body: NewNote) -> Json:
    """Leave an internal note on a contact."""
    member = contacts.require(world, list_id, subscriber_hash)
    return present.note(member, contacts.add_note(world, member, body.note, world.organization.me.name))


@api.delete(MEMBER + "/notes/{note_id}", status=204)
def delete_member_note(world: World, list_id: str, subscriber_hash: str, note_id: str) -> None:
    """Delete a note from a contact."""
    note = world.first(Note, id=note_id, member_id=contacts.require(world, list_id, subscriber_hash).id)
    if note is None:
        raise NotFound("note", note_id)
    world.delete(note)
