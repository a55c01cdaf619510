from dataclasses import replace
from typing import Annotated

from simulators.core import ApiError, CamelBody, Json, Page, Text, World, doc
from simulators.families import google_files as files
from simulators.families.google_files import Role
from simulators.google_drive import APP, present, rules
from simulators.google_drive.records import File
from simulators.google_drive.routes import Fields, api
from simulators.google_drive.search import search


class Naming(CamelBody):
    name: Text


def find_drive(world: World, drive_id: str, role: Role) -> File:
    drive = world.get(File, drive_id)
    if drive is None or not drive.is_drive:
        raise ApiError(f"Shared drive not found: {drive_id}", status=404, reason="not_found")
    return rules.find(world, drive_id, role)


@api.get("/drives", paging=replace(APP.paging, default=10, maximum=100))
def list_drives(
    world: World, page: Page, q: Annotated[str, doc("name contains 'Legal'")] = "", fields: Fields = ""
) -> Json:
    """List the shared drives (team drives) of which the user is a member."""
    drives = [file for file in world.all(File) if file.is_drive and files.may(world, file, "reader")]
    found = page.of(search(world, drives, q, "name"))
    return present.listed("drive", "drives", [present.drive(drive) for drive in found.items], found, fields)


@api.get("/drives/{drive_id}")
def get_drive(world: World, drive_id: str, fields: Fields = "") -> Json:
    """Get a shared drive. Its id is also that of its top folder, and its members are that folder's permissions."""
    return present.one(present.drive(find_drive(world, drive_id, "reader")), fields)


@api.post("/drives", example={"name": "Audit"}, query={"requestId": "audit-drive-1"})
def create_drive(
    world: World, body: Naming, request_id: Annotated[Text, doc("Any unique text")], fields: Fields = ""
) -> Json:
    """Create a shared drive for a team, with the user as its organizer."""
    memo = ("google_drive.drive_request", request_id)
    if world.get(File, world.memos.get(memo)):
        raise ApiError("A shared drive was already created with this requestId.", status=409, reason="conflict")
    drive = rules.add_drive(world, body.name, world.organization.me.email)
    world.memos[memo] = drive.id
    return present.one(present.drive(drive), fields)


@api.patch("/drives/{drive_id}", example={"name": "Office move"}, read_back="get_drive")
def update_drive(world: World, drive_id: str, body: Naming, fields: Fields = "") -> Json:
    """Rename a shared drive."""
    return present.one(present.drive(world.update(find_drive(world, drive_id, "organizer"), name=body.name)), fields)


@api.delete("/drives/{drive_id}", status=204)
def delete_drive(world: World, drive_id: str) -> None:
    """Delete a shared drive, which must hold nothing outside its trash."""
    drive = find_drive(world, drive_id, "organizer")
    if world.first(File, parent_id=drive.id, trashed=False):
        raise rules.forbidden("The shared drive is not empty.", "cannotDeleteResourceWithChildren")
    rules.delete(world, drive)
