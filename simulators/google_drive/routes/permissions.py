from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Email, Instant, Json, NotFound, Page, Text, World, doc
from simulators.families import google_files as files
from simulators.families.google_files import ROLES, Grantee, Role
from simulators.google_drive import present, rules, sharing
from simulators.google_drive.records import AccessProposal, File
from simulators.google_drive.routes import AllDrives, Fields, api

Transfer = Annotated[bool, doc("Must be true to give the owner role")]


class PermissionChanges(CamelBody):
    role: Role | None = None
    expiration_time: Instant | None = None


class NewPermission(PermissionChanges):
    ignored = frozenset({"kind", "withLink"})

    type: Grantee
    role: Role
    email_address: Annotated[Email | None, doc("For a user or group")] = None
    domain: Text | None = None
    allow_file_discovery: bool = False


class Resolution(CamelBody):
    action: Literal["ACCEPT", "DENY"]
    role: Annotated[list[Literal["reader", "commenter", "writer"]], doc("Needed to accept")] = []
    send_notification: bool = False


def check_transfer(role: Role | None, transfer_ownership: bool) -> None:
    if role == "owner" and not transfer_ownership:
        raise rules.forbidden("The transferOwnership parameter must be enabled when the role is 'owner'.", "forbidden")


def open_proposal(world: World, file: File, proposal_id: str) -> AccessProposal:
    found = world.first(AccessProposal, id=proposal_id, file_id=file.id)
    if found is None:
        raise NotFound("access proposal", proposal_id)
    return found


@api.get(
    "/files/{file_id}/permissions", query={"fields": "nextPageToken,permissions(id,type,role,emailAddress,domain)"}
)
def list_permissions(
    world: World, page: Page, file_id: str, fields: Fields = "", supports_all_drives: AllDrives = False
) -> Json:
    """See who has access to a file, folder or shared drive, also by inheritance. Ask for emailAddress in fields."""
    file = rules.find(world, file_id, all_drives=supports_all_drives)
    found = page.of(files.access(world, file))
    shown = [present.permission(world, file, item) for item in found.items]
    return present.listed("permission", "permissions", shown, found, fields)


@api.get("/files/{file_id}/permissions/{permission_id}", query={"fields": "*"})
def get_permission(
    world: World, file_id: str, permission_id: str, fields: Fields = "", supports_all_drives: AllDrives = False
) -> Json:
    """Get one person's or group's access to a file: its role, expiry and where it is inherited from."""
    file = rules.find(world, file_id, all_drives=supports_all_drives)
    return present.one(present.permission(world, file, sharing.find(world, file, permission_id)), fields)


@api.post(
    "/files/{file_id}/permissions", example={"type": "user", "role": "reader", "emailAddress": "ada@mail.example"}
)
def create_permission(
    world: World,
    file_id: str,
    body: NewPermission,
    send_notification_email: bool = True,
    email_message: str = "",
    transfer_ownership: Transfer = False,
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json:
    """Share a file or folder: give access to a person, a group, a domain or anyone with the link, or change its owner.

    Sharing a folder shares all that is in it. On a shared drive's id it adds a member.
    """
    file = sharing.shareable(world, file_id, all_drives=supports_all_drives)
    check_transfer(body.role, transfer_ownership)
    address = {"anyone": "anyone", "domain": body.domain}.get(body.type, body.email_address)
    if address is None:
        field = "domain" if body.type == "domain" else "emailAddress"
        raise ApiError(f"A permission of type {body.type} needs {field}.", reason="missing", field=field)
    options = body.given("type", "role", "email_address", "domain")
    message = email_message if send_notification_email else ""
    granted = sharing.grant(world, file, body.type, address, body.role, message=message, **options)
    return present.one(present.permission(world, file, granted), fields)


@api.patch("/files/{file_id}/permissions/{permission_id}", example={"role": "commenter"}, read_back="get_permission")
def update_permission(
    world: World,
    file_id: str,
    permission_id: str,
    body: PermissionChanges,
    remove_expiration: bool = False,
    transfer_ownership: Transfer = False,
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json:
    """Change someone's access to a file: make them a viewer, commenter, editor or the owner, or set when it expires."""
    file = sharing.shareable(world, file_id, all_drives=supports_all_drives)
    check_transfer(body.role, transfer_ownership)
    found = sharing.find(world, file, permission_id)
    expiry = {"expiration_time": None} if remove_expiration else body.given("role")
    return present.one(
        present.permission(world, file, sharing.change(world, file, found, body.role or found.role, **expiry)), fields
    )


@api.delete("/files/{file_id}/permissions/{permission_id}", status=204)
def delete_permission(world: World, file_id: str, permission_id: str, supports_all_drives: AllDrives = False) -> None:
    """Stop sharing a file or folder: revoke someone's access, or turn off its link. Inherited access stays."""
    file = sharing.shareable(world, file_id, all_drives=supports_all_drives)
    sharing.revoke(world, file, sharing.find(world, file, permission_id))


@api.get("/files/{file_id}/accessproposals")
def list_access_proposals(world: World, page: Page, file_id: str) -> Json:
    """List the pending requests for access to a file."""
    found = page.of(world.all(AccessProposal, file_id=sharing.shareable(world, file_id).id))
    following = {"nextPageToken": found.next} if found.more else {}
    return {"accessProposals": [present.proposal(item) for item in found.items], **following}


@api.get("/files/{file_id}/accessproposals/{proposal_id}")
def get_access_proposal(world: World, file_id: str, proposal_id: str) -> Json:
    """Read one request for access to a file."""
    return present.proposal(open_proposal(world, sharing.shareable(world, file_id), proposal_id))


@api.post("/files/{file_id}/accessproposals/{proposal_id}:resolve", example={"action": "ACCEPT", "role": ["reader"]})
def resolve_access_proposal(world: World, file_id: str, proposal_id: str, body: Resolution) -> Json:
    """Approve or deny a request for access to a file."""
    file = sharing.shareable(world, file_id)
    proposal = open_proposal(world, file, proposal_id)
    if body.action == "DENY":
        world.delete(proposal)
        return {}
    if not body.role:
        raise ApiError("Accepting a proposal needs a role.", reason="missing", field="role")
    sharing.grant(world, file, "user", proposal.requester, max(body.role, key=ROLES.index))
    with world.consequences():
        world.delete(proposal)
    return {}
