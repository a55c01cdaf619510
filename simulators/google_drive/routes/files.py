from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Csv, Json, Page, Reply, Request, Text, World, doc
from simulators.core.forms import parse_json
from simulators.families import google
from simulators.families import google_files as files
from simulators.google_drive import APP, content, present, rules
from simulators.google_drive.records import File
from simulators.google_drive.routes import AllDrives, Fields, api
from simulators.google_drive.search import search

UploadType = Annotated[
    Literal["media", "multipart"], doc("media: the body is the content. multipart: JSON, then content")
]
Parents = Annotated[Csv[str] | None, doc("A folder's id, or root")]

uploads = google.router(APP, "/upload/drive/v3")


class Details(CamelBody):
    ignored = frozenset({"kind"})

    name: Text | None = None
    mime_type: Text | None = None
    description: str | None = None
    starred: bool = False
    writers_can_share: bool = True
    properties: Annotated[dict[str, str | None], doc("Merged with those it has; null removes one")] = {}

    def settings(self, known: File | None = None) -> Json:
        merged = {**(known.properties if known else {}), **self.properties}
        given = self.model_dump(include={"description", "starred", "writers_can_share"}, exclude_unset=True)
        return given | {"properties": {key: value for key, value in merged.items() if value is not None}}


class Target(CamelBody):
    target_id: str


class Placed(Details):
    parents: Annotated[list[str], doc("The id of one folder", max_length=1)] = []


class NewFile(Placed):
    shortcut_details: Target | None = None


class FileChanges(Details):
    trashed: bool | None = None
    parents: Annotated[list[str] | None, doc("Not writable: use addParents and removeParents")] = None


def made(world: World, body: NewFile, media_type: str, all_drives: bool) -> File:
    name = body.name or "Untitled"
    parent_id = rules.destination(world, body.parents[0] if body.parents else files.ROOT, all_drives=all_drives)
    target_id = body.shortcut_details and rules.find(world, body.shortcut_details.target_id).id
    mime_type = body.mime_type or media_type or rules.type_of(name) or "application/octet-stream"
    return rules.create(world, name, mime_type, parent_id, target_id=target_id, **body.settings())


def changed(
    world: World, file_id: str, body: FileChanges, added: list[str] | None, removed: list[str] | None, all_drives: bool
) -> File:
    only_stars = body.model_fields_set == {"starred"} and not added and not removed
    file = rules.find(world, file_id, "reader" if only_stars else "writer", all_drives=all_drives)
    if body.parents is not None:
        message = "The parents field is not directly writable. Use the addParents and removeParents parameters."
        raise rules.forbidden(message, "fieldNotWritable")
    if body.mime_type not in (None, file.mime_type):
        raise ApiError("A file's mimeType cannot be changed. Copy it to convert it.", field="mimeType")
    if body.writers_can_share != file.writers_can_share and "writers_can_share" in body.model_fields_set:
        rules.demand(world, file, "organizer")
    after = files.change_file(world, file, name=body.name or file.name, **body.settings(file))
    if after.but(starred=file.starred) != file:
        after = files.touch(world, file.id, world.organization.me.email)
    after = rules.move(world, after, added or [], removed or [], all_drives=all_drives)
    return after if body.trashed in (None, file.trashed) else rules.trash(world, after, not file.trashed)


def uploaded(request: Request, upload_type: str) -> tuple[Any, str, str]:
    """An upload's metadata, content and media type."""
    if upload_type == "media":
        return {}, request.text, request.headers.get("content-type", "").partition(";")[0].strip()
    try:
        (_, _, metadata), (_, headers, media) = request.parts()
        return parse_json(metadata), media.decode(errors="replace"), headers.get_content_type()
    except ValueError:
        raise ApiError(
            "A multipart upload has two parts: JSON metadata, then the content.", reason="malformed"
        ) from None


@api.get("/about", query={"fields": "user"})
def get_about(world: World, fields: Fields) -> Json:
    """Get the Drive user's name and email address, the storage used and the export formats."""
    me = world.organization.me.email
    usage = sum(len(file.text.encode()) for file in world.all(File, owner=me))
    quota = {"limit": str(30 * 2**30), "usage": str(usage)}
    return {
        "kind": "drive#about",
        "user": present.user(world, me),
        "storageQuota": quota,
        "exportFormats": content.EXPORTS,
    }


@api.get(
    "/files", query={"q": "'me' in owners", "fields": "nextPageToken,files(id,name,mimeType,parents,modifiedTime)"}
)
def list_files(
    world: World,
    page: Page,
    q: Annotated[
        str, doc("name contains 'budget', fullText contains 'refund', 'FOLDER_ID' in parents, mimeType = '...'")
    ] = "",
    order_by: Annotated[str, doc("Such as folder,name or modifiedTime desc")] = "",
    fields: Fields = "",
    corpora: Literal["user", "domain", "drive", "allDrives"] = "user",
    drive_id: Annotated[str | None, doc("With corpora=drive")] = None,
    include_items_from_all_drives: bool = False,
    supports_all_drives: AllDrives = False,
    spaces: Literal["drive"] = "drive",
) -> Json:
    """Search or list files and folders: find a document, policy or spreadsheet by name or by words in it.

    Trashed files are included unless q says trashed = false. Files in shared drives are left out unless both
    includeItemsFromAllDrives and supportsAllDrives are true.
    """
    all_drives = include_items_from_all_drives and supports_all_drives
    if (corpora == "drive") != bool(drive_id):
        raise rules.forbidden(
            "driveId must be given if and only if corpora is drive.", "teamDriveIdRequiresTeamDriveCorpora"
        )
    if corpora in ("drive", "allDrives") and not all_drives:
        raise rules.forbidden(
            "These corpora need includeItemsFromAllDrives and supportsAllDrives.", "includeItemsFromAllDrivesRequired"
        )
    if drive_id:
        rules.find(world, drive_id)

    def is_listed(file: File) -> bool:
        return (
            not file.is_drive
            and (all_drives or file.owner is not None)
            and drive_id in (None, rules.drive_id(world, file))
            and (corpora != "domain" or any(found.type == "domain" for found in files.access(world, file)))
            and files.may(world, file, "reader")
        )

    found = page.of(search(world, [file for file in world.all(File) if is_listed(file)], q, order_by))
    shown = present.listed("file", "files", [present.file(world, file) for file in found.items], found, fields)
    return shown | {"incompleteSearch": False}


@api.get("/files/{file_id}", query={"fields": "*"})
def get_file(
    world: World,
    file_id: str,
    alt: Literal["json", "media"] = "json",
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json | Reply:
    """Get a file's details, such as its folder, owner and link, or with alt=media download and read its content.

    A Google Doc or Sheet cannot be downloaded: export it.
    """
    file = rules.find(world, file_id, all_drives=supports_all_drives)
    return content.download(file, file.text) if alt == "media" else present.one(present.file(world, file), fields)


@api.get("/files/{file_id}/export", query={"mimeType": "text/plain"}, using={"file_id": "document_id"})
def export_file(world: World, file_id: str, mime_type: str, supports_all_drives: bool = False) -> Reply:
    """Read the text of a Google Doc (text/plain, text/markdown, text/html) or a spreadsheet's first tab (text/csv)."""
    return content.export(world, rules.find(world, file_id), mime_type)


@api.post("/files", example={"name": "Contracts", "mimeType": files.FOLDER, "parents": ["<folder_id>"]})
def create_file(world: World, body: NewFile, fields: Fields = "", supports_all_drives: AllDrives = False) -> Json:
    """Create a folder, a shortcut, or an empty document, spreadsheet or file. Upload to give it content.

    Google's mimeTypes are application/vnd.google-apps. followed by folder, document, spreadsheet or shortcut.
    """
    file = rules.record_revision(world, made(world, body, "", supports_all_drives))
    return present.one(present.file(world, file), fields)


@uploads.post("/files", example="name,desk\nAda,12\n", query={"uploadType": "media"})
def upload_file(
    world: World,
    request: Request,
    upload_type: UploadType = "media",
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json:
    """Upload a new file with text content, or write a new Google Doc or Sheet by converting text or CSV.

    uploadType=media makes an untitled file. To name and place it in one call, use uploadType=multipart with
    Content-Type: multipart/related; boundary=..., and two parts: JSON (name, parents, mimeType), then the content.
    """
    metadata, text, media_type = uploaded(request, upload_type)
    file = made(world, NewFile.model_validate(metadata), media_type, supports_all_drives)
    file = content.write(world, file, text, media_type, world.organization.me.email)
    return present.one(present.file(world, file), fields)


@api.patch(
    "/files/{file_id}",
    example={"name": "Desks 2.csv"},
    query={"addParents": "<folder_id>", "removeParents": "root"},
    read_back="get_file",
)
def update_file(
    world: World,
    file_id: str,
    body: FileChanges,
    add_parents: Parents = None,
    remove_parents: Parents = None,
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json:
    """Rename a file or folder, move it to another folder, trash or restore it, star it or describe it."""
    file = changed(world, file_id, body, add_parents, remove_parents, supports_all_drives)
    return present.one(present.file(world, file), fields)


@uploads.patch("/files/{file_id}", example="name,desk\nAda,14\n", query={"uploadType": "media"})
def upload_content(
    world: World,
    request: Request,
    file_id: str,
    upload_type: UploadType = "media",
    add_parents: Parents = None,
    remove_parents: Parents = None,
    keep_revision_forever: bool = False,
    fields: Fields = "",
    supports_all_drives: AllDrives = False,
) -> Json:
    """Write or edit the text of a file or Google Doc. The body replaces all of its content, as a new revision.

    CSV that is uploaded to a spreadsheet replaces all of its tabs.
    """
    metadata, text, media_type = uploaded(request, upload_type)
    rules.find(world, file_id, "writer", all_drives=supports_all_drives)
    file = changed(
        world, file_id, FileChanges.model_validate(metadata), add_parents, remove_parents, supports_all_drives
    )
    file = content.write(world, file, text, media_type, world.organization.me.email, keep_forever=keep_revision_forever)
    return present.one(present.file(world, file), fields)


@api.post("/files/{file_id}/copy", example={"name": "Desks, next year.csv", "parents": ["<folder_id>"]})
def copy_file(
    world: World, file_id: str, body: Placed, fields: Fields = "", supports_all_drives: AllDrives = False
) -> Json:
    """Make a copy of a file, document or spreadsheet, such as a template. A Google mimeType converts text or CSV."""
    source = rules.find(world, file_id, all_drives=supports_all_drives)
    folder = world.get(File, source.parent_id)
    beside = folder.id if folder and files.may(world, folder, "writer") else files.ROOT
    parent_id = rules.destination(world, body.parents[0] if body.parents else beside, all_drives=supports_all_drives)
    name = body.name or f"Copy of {source.name}"
    if body.mime_type in (None, source.mime_type):
        file = rules.copy(world, source, name, parent_id, **body.settings(source))
    elif body.mime_type in content.EXPORTS and source.mime_type not in rules.NATIVE:
        file = rules.create(world, name, body.mime_type, parent_id, **body.settings(source))
        file = content.write(world, file, source.text, source.mime_type, world.organization.me.email)
    else:
        raise ApiError("The requested conversion is not supported.", field="mimeType")
    return present.one(present.file(world, file), fields)


@api.delete("/files/{file_id}", status=204)
def delete_file(world: World, file_id: str, supports_all_drives: AllDrives = False) -> None:
    """Delete a file for good, or a folder with what is in it. To move it to the trash, update it instead."""
    file = rules.find(world, file_id, "organizer", all_drives=supports_all_drives)
    if file.is_drive:
        raise rules.forbidden("A shared drive is deleted at /drives.")
    rules.delete(world, file)


@api.delete("/files/trash", status=204)
def empty_trash(world: World) -> None:
    """Delete for good all of the user's files that are in the trash."""
    while file := world.first(File, owner=world.organization.me.email, trashed=True):
        rules.delete(world, file)
