"""How files are found, made, moved and deleted. The routes and the seed builders both go through here."""

from typing import Any

from simulators.core import ApiError, World
from simulators.families import google_files as files
from simulators.families.google_files import DOCUMENT, FOLDER, ROOT, SPREADSHEET, Role, Spreadsheet, lineage, may
from simulators.google_drive.records import AccessProposal, Comment, CommentReply, File, Permission, Revision

SHORTCUT = "application/vnd.google-apps.shortcut"
NATIVE = (FOLDER, DOCUMENT, SPREADSHEET, SHORTCUT)
MAX_NESTING = 100
EXTENSIONS = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "md": "text/markdown",
    "pdf": "application/pdf",
    "txt": "text/plain",
}


def forbidden(message: str, code: str = "insufficientFilePermissions") -> ApiError:
    return ApiError(message, status=403, reason="forbidden", code=code)


def my_drive(world: World) -> File:
    me, now = world.organization.me.email, world.start.now
    stamps: dict[str, Any] = {"created_time": now, "modified_time": now, "modified_by": me}
    return File(id=ROOT, name="My Drive", mime_type=FOLDER, parent_id=None, owner=me, **stamps)


def find(world: World, id: str, role: Role = "reader", *, all_drives: bool = True) -> File:
    """A file on which the user has the role. One that they cannot open is not found."""
    file = my_drive(world) if id == ROOT and role == "reader" else world.get(File, id)
    if file is None or not may(world, file, "reader"):
        raise ApiError(f"File not found: {id}.", status=404, reason="not_found")
    if file.owner is None and not all_drives:
        message = f"File not found: {id}. For a shared drive, set supportsAllDrives=true."
        raise ApiError(message, status=404, reason="not_found")
    demand(world, file, role)
    return file


def demand(world: World, file: File, role: Role) -> None:
    if not may(world, file, role):
        raise forbidden("The user does not have sufficient permissions for this file.")


def destination(world: World, id: str, *, all_drives: bool) -> str:
    """The id of a folder that the user can add to."""
    folder = find(world, id, all_drives=all_drives)
    demand(world, folder, "writer")
    if folder.mime_type != FOLDER:
        raise forbidden("The specified parent is not a folder.", "parentNotAFolder")
    if len(list(lineage(world, folder))) >= MAX_NESTING:
        raise forbidden(f"Folders nest at most {MAX_NESTING} deep.", "myDriveHierarchyDepthLimitExceeded")
    return id


def drive_id(world: World, file: File) -> str | None:
    return next((holder.id for holder in lineage(world, file) if holder.is_drive), None)


def in_trash(world: World, file: File) -> bool:
    return any(holder.trashed for holder in lineage(world, file))


def type_of(name: str) -> str | None:
    return EXTENSIONS.get(name.rpartition(".")[2].lower())


def create(world: World, name: str, mime_type: str, parent_id: str, **fields: Any) -> File:
    if mime_type.startswith("application/vnd.google-apps.") and mime_type not in NATIVE:
        raise ApiError(f"Unsupported mimeType: {mime_type}. Google types supported: {', '.join(NATIVE)}.")
    if (mime_type == SHORTCUT) != bool(fields.get("target_id")):
        raise ApiError("A shortcut, and nothing else, takes shortcutDetails.targetId.", field="shortcutDetails")
    file = files.add_file(world, name, mime_type, parent_id, world.organization.me.email, **fields)
    if mime_type == SPREADSHEET:
        with world.consequences():
            files.add_tab(world, file.id, "Sheet1")
    return file


def copy(world: World, source: File, name: str, parent_id: str, **fields: Any) -> File:
    """The copy has the content, and none of the sharing, comments or history."""
    if source.mime_type == FOLDER:
        raise forbidden("This file cannot be copied by the user.", "cannotCopyFile")
    me = world.organization.me.email
    kept = source.model_dump(include={"text", "description", "properties", "target_id"})
    file = files.add_file(world, name, source.mime_type, parent_id, me, **kept | fields)
    if source.mime_type == SPREADSHEET:
        with world.consequences():
            for tab in files.tabs_of(world, source.id):
                files.copy_tab(world, tab, file.id, tab.title, sheet_id=tab.sheet_id)
    return record_revision(world, file)


def record_revision(world: World, file: File, *, keep_forever: bool = False) -> File:
    if file.mime_type not in (FOLDER, SPREADSHEET, SHORTCUT):
        revision = Revision(
            id=world.new_id(Revision),
            file_id=file.id,
            text=file.text,
            author=file.modified_by,
            modified_time=world.now,
            keep_forever=keep_forever,
        )
        with world.consequences():
            world.add(revision)
    return file


def move(world: World, file: File, added: list[str], removed: list[str], *, all_drives: bool) -> File:
    if not added and file.parent_id not in removed:
        return file
    if len(added) > 1:
        raise forbidden("Increasing the number of parents is not allowed.", "cannotAddParent")
    if file.is_drive:
        raise forbidden("A shared drive cannot be moved.")
    folder = find(world, destination(world, added[0] if added else ROOT, all_drives=all_drives))
    if any(holder.id == file.id for holder in lineage(world, folder)):
        raise ApiError("A folder cannot be moved into itself.", field="addParents")
    if (file.owner is None) == (folder.owner is None):
        return files.change_file(world, file, parent_id=folder.id)
    if file.mime_type == FOLDER:
        raise forbidden("Folders cannot be moved into or out of a shared drive.", "teamDrivesFolderMoveInNotSupported")
    demand(world, file, "organizer")
    with world.consequences():
        world.update(file, owner=folder.owner and world.organization.me.email)
    return files.change_file(world, file, parent_id=folder.id)


def trash(world: World, file: File, trashed: bool) -> File:
    if file.is_drive:
        raise forbidden("A shared drive cannot be trashed.")
    demand(world, file, "fileOrganizer")
    return files.change_file(world, file, trashed=trashed)


def delete(world: World, file: File) -> None:
    """A folder takes with it what the user owns inside. Other people's files only lose their place."""
    for child in world.all(File, parent_id=file.id):
        if may(world, child, "organizer"):
            delete(world, child)
        else:
            with world.consequences():
                files.change_file(world, child, parent_id=None)
    with world.consequences():
        for kind in (Permission, Revision, Comment, CommentReply, AccessProposal):
            for record in world.all(kind, file_id=file.id):
                world.delete(record)
    if file.mime_type != SPREADSHEET:
        world.delete(file)
        return
    with world.consequences():
        for tab in files.tabs_of(world, file.id):
            files.delete_tab(world, tab)
        world.delete(file)
    world.delete(world.require(Spreadsheet, file.id))


def add_drive(world: World, name: str, organizer: str) -> File:
    drive = files.add_file(world, name, FOLDER, None, organizer, owner=None)
    with world.consequences():
        world.add(files.permission(drive, "user", organizer, "organizer"))
    return drive
