"""Who may be given which access, and by whom."""

from datetime import timedelta
from typing import Any

from simulators.core import ApiError, World
from simulators.families import google_files as files
from simulators.families.google_files import ROLES, Grantee, Role
from simulators.google_drive import rules
from simulators.google_drive.records import File, Permission


def sharer_role(file: File) -> Role:
    return "writer" if file.writers_can_share and not file.is_drive else "organizer"


def shareable(world: World, file_id: str, *, all_drives: bool = True) -> File:
    file = rules.find(world, file_id, "writer", all_drives=all_drives)
    rules.demand(world, file, sharer_role(file))
    return file


def find(world: World, file: File, permission_id: str) -> Permission:
    for found in files.access(world, file):
        if found.shown_as() == permission_id:
            return found
    raise ApiError(f"Permission not found: {permission_id}.", status=404, reason="not_found")


def grant(world: World, file: File, type: Grantee, address: str, role: Role, **fields: Any) -> Permission:
    """Sharing again with the same grantee changes their permission."""
    wanted = files.permission(file, type, address.lower(), role, **fields)
    _check(world, file, wanted)
    if role == "owner":
        return _transfer(world, file, wanted)
    known = world.get(Permission, wanted.id)
    return world.update(known, role=role, **{"expiration_time": None, **fields}) if known else world.add(wanted)


def change(world: World, file: File, found: Permission, role: Role, **fields: Any) -> Permission:
    if found.file_id != file.id and ROLES.index(role) < ROLES.index(found.role):
        raise _inherited(found)
    return grant(world, file, found.type, found.address, role, **{"expiration_time": found.expiration_time, **fields})


def revoke(world: World, file: File, found: Permission) -> None:
    if found.address == file.owner:
        raise rules.forbidden("The owner of a file cannot be removed.", "cannotRemoveOwner")
    direct = world.get(Permission, f"{file.id}/{found.shown_as()}")
    if direct is None:
        raise _inherited(found)
    world.delete(direct)


def _check(world: World, file: File, wanted: Permission) -> None:
    is_named = wanted.type in ("user", "group")
    if wanted.address == file.owner:
        raise rules.forbidden("The owner's role changes only by a transfer of ownership.", "cannotModifyOwner")
    if wanted.role in ("organizer", "fileOrganizer") and not file.is_drive:
        raise rules.forbidden(f"The {wanted.role} role is only for members of a shared drive.", "invalidSharingRequest")
    if file.is_drive and not is_named:
        raise rules.forbidden("The members of a shared drive are users and groups.", "invalidSharingRequest")
    if wanted.expiration_time:
        if not is_named or wanted.role == "owner":
            raise rules.forbidden("Only a user's or group's access can expire.", "cannotSetExpiration")
        if not world.now < wanted.expiration_time <= world.now + timedelta(days=366):
            raise ApiError("The expiration time must be in the future, and within a year.", field="expirationTime")


def _transfer(world: World, file: File, wanted: Permission) -> Permission:
    if file.owner is None or wanted.type != "user" or not wanted.address.endswith(f"@{world.organization.domain}"):
        message = "Only a file in My Drive can change owner, and only to a user in the same organization."
        raise rules.forbidden(message, "invalidSharingRequest")
    rules.demand(world, file, "owner")
    with world.consequences():
        if known := world.get(Permission, wanted.id):
            world.delete(known)
        world.add(files.permission(file, "user", file.owner, "writer"))
    world.update(file, owner=wanted.address)
    return wanted


def _inherited(found: Permission) -> ApiError:
    message = f"This permission is inherited. Reduce or remove it on the folder that gives it: {found.file_id}."
    return rules.forbidden(message, "cannotModifyInheritedPermission")
