"""Lists of envelopes, folders and users."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID, uuid5

from simulators.core import ApiError, CamelBody, Csv, Instant, Json, Page, World, doc
from simulators.core.filters import Compare, ordered
from simulators.docusign import ACCOUNT_ID, lifecycle, present
from simulators.docusign.inputs import ANY_CASE
from simulators.docusign.records import IN_PROCESS, Envelope, Status, User
from simulators.docusign.routes import Include, api

FOLDERS = {"draft": "Draft", "inbox": "Inbox", "sentitems": "Sent Items", "recyclebin": "Deleted Items"}
FOLDER_TYPES = {str(uuid5(UUID(ACCOUNT_ID), type)): type for type in FOLDERS}
SEARCH_FOLDERS = ("drafts", "completed", "out_for_signature", "awaiting_my_signature", "waiting_for_others")
ORDERS = {
    "status_changed": "status_changed_date_time",
    "last_modified": "last_modified_date_time",
    "created": "created_date_time",
    "sent": "sent_date_time",
    "completed": "completed_date_time",
    "subject": "email_subject",
    "status": "status",
}

Order = Literal["status_changed", "last_modified", "created", "sent", "completed", "subject", "status"]
Statuses = Annotated[
    Csv[Annotated[Literal[Status, "signed", "any"], ANY_CASE]] | None,
    doc("created is a draft, delivered has been opened by every signer, completed is fully signed"),
]
Change = Annotated[Literal["changed", Status], ANY_CASE, doc("The event whose time from_date and to_date bound")]


class EnvelopeIds(CamelBody):
    ignored = frozenset({"fromFolderId"})

    envelope_ids: Annotated[list[str], doc(min_length=1)]


def _folder(id: str, *also: str) -> str:
    type = FOLDER_TYPES.get(id, id.lower())
    if type not in (*FOLDERS, *also):
        message = f"No folder is '{id}'. Give a folder's id or one of {', '.join([*FOLDERS, *also])}."
        raise ApiError(message, reason="not_found", code="FOLDER_DOES_NOT_EXIST")
    return type


def _folders_of(world: World, envelope: Envelope) -> set[str]:
    if envelope.deleted:
        return {"recyclebin"}
    mine = [party for party in envelope.parties if party.email.lower() == world.organization.me.email]
    is_out, is_my_turn = envelope.status in IN_PROCESS, any(party.is_awaited for party in mine)
    holds = {
        "draft": envelope.status == "created",
        "drafts": envelope.status == "created",
        "inbox": any(party.sent_date_time for party in mine),
        "sentitems": envelope.status != "created",
        "completed": envelope.status == "completed",
        "out_for_signature": is_out,
        "awaiting_my_signature": is_out and is_my_turn,
        "waiting_for_others": is_out and not is_my_turn,
    }
    return {folder for folder, is_in in holds.items() if is_in}


def _is_within(moment: datetime | None, start: datetime | None, end: datetime | None) -> bool:
    return moment is not None and (start or moment) <= moment <= (end or moment)


def _shown(world: World, page: Page, envelopes: list[Envelope], include: Include = None) -> Json:
    found = page.of(envelopes)
    return present.page(found, envelopes=[present.envelope(world, item, include or ()) for item in found.items])


@api.get("/envelopes", query={"from_date": "2020-01-01", "include": "recipients"})
def list_envelopes(
    world: World,
    page: Page,
    from_date: Instant | None = None,
    to_date: Instant | None = None,
    from_to_status: Change = "changed",
    status: Statuses = None,
    search_text: Annotated[
        str, doc("Within the subject, a custom field, or a recipient's or sender's name or email")
    ] = "",
    envelope_ids: Csv[str] | None = None,
    folder_ids: Annotated[Csv[str] | None, doc(", ".join([*FOLDERS, *SEARCH_FOLDERS]))] = None,
    custom_field: Annotated[str | None, doc("name=value, with % as a wildcard", pattern="=")] = None,
    email: Annotated[str | None, doc("The sender's address")] = None,
    user_id: Annotated[str | None, doc("The sender's id")] = None,
    include: Include = None,
    order_by: Order = "status_changed",
    order: Literal["asc", "desc"] = "desc",
) -> Json:
    """Search the envelopes (contracts, agreements and forms sent for signature) of every sender, to see what is signed
    or still waiting. from_date is required, unless envelope_ids or folder_ids is given. Deleted ones show only in the
    recyclebin folder."""
    if not (from_date or envelope_ids or folder_ids):
        raise ApiError("One of from_date, envelope_ids or folder_ids must be set.", reason="missing")
    folders = {_folder(id, *SEARCH_FOLDERS) for id in folder_ids or ()}
    event = "status_changed" if from_to_status == "changed" else from_to_status
    name, _, pattern = (custom_field or "").partition("=")

    def is_wanted(envelope: Envelope) -> bool:
        sender = world.require(User, envelope.sender_id)
        texts = [envelope.id, envelope.email_subject, sender.user_name, sender.email, *envelope.custom_fields.values()]
        texts += [text for party in envelope.parties for text in (party.name, party.email)]
        return (
            _is_within(getattr(envelope, f"{event}_date_time"), from_date, to_date)
            and (not status or "any" in status or envelope.status in status)
            and any(search_text.casefold() in text.casefold() for text in texts)
            and (not envelope_ids or envelope.id in envelope_ids)
            and (
                bool(folders & _folders_of(world, envelope)) if folders else bool(envelope_ids) or not envelope.deleted
            )
            and (not custom_field or Compare(name, "like", pattern)(envelope.custom_fields.get))
            and (not email or email.lower() == sender.email)
            and user_id in (None, sender.id)
        )

    wanted = ordered(filter(is_wanted, world.all(Envelope)), [(ORDERS[order_by], order == "desc")], getattr)
    return _shown(world, page, wanted, include)


@api.put(
    "/envelopes/status", query={"envelope_ids": "request_body"}, example={"envelopeIds": ["<envelope_id>"]}, reads=True
)
def get_envelope_statuses(world: World, page: Page, envelope_ids: Literal["request_body"], body: EnvelopeIds) -> Json:
    """Check the signing status of several envelopes at once."""
    return _shown(world, page, [world.require(Envelope, id, field="envelopeIds") for id in body.envelope_ids])


@api.get("/folders")
def list_folders(world: World) -> Json:
    """List the envelope folders. To see what is in one, list envelopes with folder_ids."""
    places = [_folders_of(world, envelope) for envelope in world.all(Envelope)]
    folders = [
        {"folderId": id, "name": FOLDERS[type], "type": type, "itemCount": str(sum(type in held for held in places))}
        for id, type in FOLDER_TYPES.items()
    ]
    return {"folders": folders}


@api.put("/folders/{folder_id}", example={"envelopeIds": ["<draft_id>"]})
def move_envelopes(world: World, folder_id: str, body: EnvelopeIds) -> Json:
    """Delete envelopes or discard drafts by moving them to the folder recyclebin, which voids any that are out for
    signature. Moving one to the folder that it came from restores it, though it stays voided."""
    type = _folder(folder_id)
    for id in body.envelope_ids:
        envelope = world.require(Envelope, id, field="envelopeIds")
        if type == "recyclebin":
            lifecycle.discard(world, envelope, lifecycle.me(world))
        elif type not in _folders_of(world, world.update(envelope, deleted=False)):
            raise ApiError(f"The envelope {id} does not belong in {FOLDERS[type]}.", code="INVALID_FOLDER_ID")
    return {"envelopes": [present.envelope(world, world.require(Envelope, id), ()) for id in body.envelope_ids]}


@api.get("/users")
def list_users(
    world: World, page: Page, email: str | None = None, email_substring: str = "", user_name_substring: str = ""
) -> Json:
    """List the colleagues who can send envelopes."""
    wanted = [
        user
        for user in world.all(User)
        if (not email or email.lower() == user.email)
        and email_substring.lower() in user.email
        and user_name_substring.lower() in user.user_name.lower()
    ]
    found = page.of(wanted)
    return present.page(found, users=list(map(present.user, found.items)))


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Get a sender's name, email address and job title."""
    return present.user(world.require(User, user_id))
