"""Records as Drive's API shows them when asked for every field."""

from html import escape
from typing import Any

from simulators.core import ApiError, Json, Slice, World
from simulators.families import google
from simulators.families import google_files as files
from simulators.google_drive import APP, rules, sharing
from simulators.google_drive.records import AccessProposal, Comment, CommentReply, File, Permission, Remark, Revision

EXPORT_PATH = "/feeds/download/documents/export/Export"
DEFAULT_FIELDS = {
    "drive#file": ("id", "name", "mimeType", "driveId"),
    "drive#permission": ("id", "type", "role", "allowFileDiscovery"),
    "drive#revision": ("id", "mimeType", "modifiedTime"),
    "drive#drive": ("id", "name"),
}


def one(shown: Json, fields: str) -> Json:
    """Without `fields`, Drive gives only a few. With it, the router makes the selection."""
    if fields:
        return shown
    return {name: shown[name] for name in ("kind", *DEFAULT_FIELDS[shown["kind"]]) if name in shown}


def listed(kind: str, name: str, items: list[Json], found: Slice[Any], fields: str) -> Json:
    body = {"kind": f"drive#{kind}List", "nextPageToken": found.next, name: [one(item, fields) for item in items]}
    if fields and not google.chosen(APP, body, fields):
        raise ApiError(f"Invalid field selection {fields}. Name the items' fields as {name}(id,...).", field="fields")
    return _without_nulls(body)


def user(world: World, email: str) -> Json:
    name = next((person.name for person in world.organization.staff if person.email == email), email.partition("@")[0])
    is_me = email == world.organization.me.email
    return {"displayName": name, "emailAddress": email, "me": is_me, "permissionId": files.permission_id(email)}


def file(world: World, file: File) -> Json:
    access, target = files.access(world, file), world.get(File, file.target_id)
    shown = APP.wire(
        file,
        omit=["parent_id", "owner", "text", "target_id", "modified_by"],
        kind="drive#file",
        parents=file.parent_id and [file.parent_id],
        drive_id=rules.drive_id(world, file),
        owners=file.owner and [user(world, file.owner)],
        owned_by_me=file.owner == world.organization.me.email,
        last_modifying_user=user(world, file.modified_by),
        properties=file.properties or None,
        trashed=rules.in_trash(world, file),
        explicitly_trashed=file.trashed,
        size=None if file.mime_type in rules.NATIVE else str(len(file.text.encode())),
        web_view_link=file.url,
        shortcut_details=target and {"targetId": target.id, "targetMimeType": target.mime_type},
        shared=len(access) > 1,
        permissions=file.owner and [permission(world, file, found) for found in access],
    )
    return shown | {"capabilities": _capabilities(world, file)}


def drive(drive: File) -> Json:
    return {"kind": "drive#drive", "id": drive.id, "name": drive.name, "createdTime": drive.created_time}


def permission(world: World, file: File, found: Permission) -> Json:
    is_named, inherited = found.type in ("user", "group"), found.file_id != file.id
    source = {"role": found.role, "inherited": inherited, "inheritedFrom": found.file_id if inherited else None}
    return APP.wire(
        found,
        omit=["file_id", "address", "message"],
        kind="drive#permission",
        id=found.shown_as(),
        email_address=found.address if is_named else None,
        display_name=user(world, found.address)["displayName"] if is_named else None,
        domain=found.address if found.type == "domain" else None,
        allow_file_discovery=None if is_named else found.allow_file_discovery,
        permission_details=[_without_nulls(source)],
    )


def revision(world: World, file: File, revision: Revision, origin: str) -> Json:
    link = f"{origin.replace('www.googleapis.com', 'docs.google.com')}{EXPORT_PATH}?id={file.id}&revision={revision.id}"
    return APP.wire(
        revision,
        omit=["file_id", "text", "author"],
        kind="drive#revision",
        mime_type=file.mime_type,
        last_modifying_user=user(world, revision.author),
        export_links={"text/plain": f"{link}&exportFormat=txt"} if file.mime_type == files.DOCUMENT else None,
    )


def remark(world: World, remark: Remark, *, with_deleted: bool = False) -> Json:
    content = None if remark.deleted else remark.content
    extra: Json = {
        "author": user(world, remark.author),
        "content": content,
        "html_content": content and escape(content),
    }
    if isinstance(remark, Comment):
        quoted = remark.quoted and {"mimeType": "text/html", "value": remark.quoted}
        shown = APP.wire(remark, omit=["file_id", "quoted"], kind="drive#comment", quoted_file_content=quoted, **extra)
        return shown | {"replies": _replies(world, remark, with_deleted)}
    return APP.wire(remark, omit=["file_id", "comment_id"], kind="drive#reply", **extra)


def proposal(proposal: AccessProposal) -> Json:
    return {
        "proposalId": proposal.id,
        "fileId": proposal.file_id,
        "requesterEmailAddress": proposal.requester,
        "recipientEmailAddress": proposal.requester,
        "rolesAndViews": [{"role": proposal.role}],
        "requestMessage": proposal.message,
        "createTime": proposal.create_time,
    }


def _replies(world: World, comment: Comment, with_deleted: bool) -> list[Json]:
    replies = world.all(CommentReply, comment_id=comment.id)
    return [remark(world, reply) for reply in replies if with_deleted or not reply.deleted]


def _capabilities(world: World, file: File) -> Json:
    needs: dict[str, files.Role] = {
        "canComment": "commenter",
        "canEdit": "writer",
        "canShare": sharing.sharer_role(file),
        "canTrash": "fileOrganizer",
        "canDelete": "organizer",
    }
    return {name: files.may(world, file, role) for name, role in needs.items()}


def _without_nulls(shown: Json) -> Json:
    return {name: value for name, value in shown.items() if value is not None}
