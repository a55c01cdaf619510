"""What Google Drive and Google Sheets share: files, who may open them, and the contents of spreadsheets.

A spreadsheet is a `Spreadsheet` and a `File` under one id. Its title, folder and trashing are graded on the
`Spreadsheet`, whichever API changed them, and the `File` follows as a consequence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args
from zlib import crc32

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Part, Record, World, ids

FOLDER = "application/vnd.google-apps.folder"
SPREADSHEET = "application/vnd.google-apps.spreadsheet"
DOCUMENT = "application/vnd.google-apps.document"
ROOT = "root"
FILE_ID = ids.token("1", 32)

Role = Literal["reader", "commenter", "writer", "fileOrganizer", "organizer", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)
"""From the weakest to the strongest."""
Grantee = Literal["user", "group", "domain", "anyone"]
Scalar = bool | int | float | str


class File(Record, ids=FILE_ID, app="google_drive"):
    """A file, a folder or the top of a shared drive."""

    name: str
    mime_type: str
    parent_id: str | None = ROOT
    """None for a shared drive, and for what lies at the top of someone else's My Drive."""
    owner: str | None
    """An email address. What is in a shared drive has no owner."""
    text: str = ""
    description: str | None = None
    properties: Map[str] = EMPTY
    target_id: str | None = None
    """What a shortcut points to."""
    writers_can_share: bool = True
    trashed: bool = False
    starred: Harmless[bool] = False
    created_time: AwareDatetime
    modified_time: Harmless[AwareDatetime]
    modified_by: Harmless[str]

    @property
    def is_drive(self) -> bool:
        return self.owner is None and self.parent_id is None

    @property
    def url(self) -> str:
        if self.mime_type == FOLDER:
            return f"https://drive.google.com/drive/folders/{self.id}"
        editor = {SPREADSHEET: "spreadsheets", DOCUMENT: "document"}.get(self.mime_type)
        if editor:
            return f"https://docs.google.com/{editor}/d/{self.id}/edit"
        return f"https://drive.google.com/file/d/{self.id}/view"

    def gone(self) -> bool:
        return self.trashed

    def delivery(self, world: World) -> Delivery | None:
        """A file that is made in a shared folder, or moved to one, reaches whoever can open the folder."""
        before, folder = World(world.start).get(File, self.id), world.get(File, self.parent_id)
        if folder is None or (before and before.parent_id == self.parent_id):
            return None
        readers = audience(world, folder)
        return Delivery((), disclosed(world, self), readers) if readers else None


class Permission(Record, undo="leaves_trace", app="google_drive"):
    """Access that was given on this very file. What a file inherits from its folders is no record."""

    file_id: str
    type: Grantee
    address: str
    """An email address, a domain, or `anyone`."""
    role: Role
    allow_file_discovery: bool = False
    expiration_time: AwareDatetime | None = None
    message: Harmless[str] = ""

    def reached(self, world: World) -> tuple[str, ...]:
        if self.type == "domain" and self.address == world.organization.domain:
            return tuple(person.email for person in world.organization.staff)
        return ({"anyone": "public", "domain": f"anyone@{self.address}"}.get(self.type, self.address),)

    def delivery(self, world: World) -> Delivery | None:
        file = world.get(File, self.file_id)
        return Delivery(self.reached(world), f"{self.message}\n{disclosed(world, file)}".strip()) if file else None

    def shown_as(self) -> str:
        return permission_id(self.address)


class Spreadsheet(Record, ids=FILE_ID, app="google_sheets"):
    title: str
    parent_id: str | None = ROOT
    """Its folder in Drive."""
    trashed: bool = False
    locale: Harmless[str] = "en_US"
    time_zone: Harmless[str]
    tab_ids: Harmless[tuple[str, ...]] = ()

    @property
    def url(self) -> str:
        return f"https://docs.google.com/spreadsheets/d/{self.id}/edit"

    def gone(self) -> bool:
        return self.trashed

    def delivery(self, world: World) -> Delivery | None:
        file = world.get(File, self.id)
        return file.delivery(world) if file else None


class Tab(Record, app="google_sheets"):
    spreadsheet_id: str
    title: str
    hidden: bool = False
    sheet_id: Harmless[int] = 0
    row_count: Harmless[int] = 1000
    column_count: Harmless[int] = 26
    frozen_row_count: Harmless[int] = 0
    frozen_column_count: Harmless[int] = 0
    row_ids: Harmless[tuple[str | None, ...]] = ()
    """From the top. None stands for a row that never held anything."""
    header_id: Harmless[str | None] = None
    """The row that names the columns. Without one, the first row that holds anything does."""

    def shown_as(self) -> str:
        return self.title


class Cell(Part):
    """A formula's `value` and `text` are kept current by every write, so reading needs no evaluation."""

    value: Scalar | None = None
    text: str = ""
    """The value as it is displayed."""
    formula: str | None = None
    pattern: str = ""
    """The number format."""
    moment: str | None = None
    """The date or time in ISO form, where the number is displayed as one."""
    failed: bool = False

    @property
    def blank(self) -> bool:
        return self.value is None and self.formula is None

    @property
    def meaning(self) -> Scalar | None:
        """The same whether it was written as a number or as that number's text."""
        return self.moment or (literal(self.value) if isinstance(self.value, str) else self.value)


class Row(Record, app="google_sheets"):
    tab_id: str
    cells: tuple[Cell, ...]

    def facts(self, world: World) -> dict[str, Any]:
        headers = self._headers(world)
        cells: dict[str, Any] = {}
        for column, cell in enumerate(self.cells):
            if cell.text:
                name = headers[column] if column < len(headers) else ""
                cells[name if name and headers.index(name) == column else letters(column)] = cell.meaning
        return {"tab": self.tab_id, "cells": cells}

    def gone(self) -> bool:
        return all(cell.blank for cell in self.cells)

    def natural_key(self, world: World) -> str | None:
        return f"{self.tab_id} {self.cells[0].meaning}" if self.cells and self.cells[0].text else None

    def shown_as(self) -> str:
        return next((cell.text for cell in self.cells if cell.text), self.id)

    def _headers(self, world: World) -> list[str]:
        """There are none for the header row itself, or for a title above it."""
        tab = world.get(Tab, self.tab_id)
        if tab is None:
            return []
        rows = (world.get(Row, id) for id in (tab.header_id, *tab.row_ids))
        header = next((row for row in rows if row and not row.gone()), self)
        above = tab.row_ids[: tab.row_ids.index(header.id) + 1] if header.id in tab.row_ids else ()
        return [] if self.id in above else [cell.text.strip() for cell in header.cells]


def letters(column: int) -> str:
    """The name of a column that is counted from 0."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def literal(text: str) -> Scalar:
    """The number or truth value that the text spells in the plainest way, or else the text."""
    if len(text) <= 15 and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text):
        return int(number) if (number := float(text)).is_integer() else number
    return {"TRUE": True, "FALSE": False}.get(text, text)


def lineage(world: World, file: File) -> Iterator[File]:
    """The file, then each folder above it."""
    found: File | None = file
    while found:
        yield found
        found = world.get(File, found.parent_id)


def permission_id(address: str) -> str:
    """As at Google, a grantee has the same one on every file."""
    if address == "anyone":
        return "anyoneWithLink"
    return f"{crc32(address.encode()):010}{crc32(address[::-1].encode()):010}"


def permission(file: File, type: Grantee, address: str, role: Role, **fields: Any) -> Permission:
    """A permission that is not yet stored."""
    id = f"{file.id}/{permission_id(address)}"
    return Permission(id=id, file_id=file.id, type=type, address=address, role=role, **fields)


def access(world: World, file: File) -> list[Permission]:
    """Each grantee's strongest permission in force, the owner's and inherited ones included."""
    strongest: dict[str, Permission] = {}
    for holder in lineage(world, file):
        owners = (
            [permission(holder, "user", holder.owner, "owner" if holder is file else "writer")] if holder.owner else []
        )
        for found in (*owners, *world.all(Permission, file_id=holder.id)):
            known = strongest.get(found.address)
            in_force = found.expiration_time is None or found.expiration_time > world.now
            if in_force and (known is None or ROLES.index(found.role) > ROLES.index(known.role)):
                strongest[found.address] = found
    return list(strongest.values())


def may(world: World, file: File, role: Role) -> bool:
    """Whether the agent's user has at least this role."""
    mine = (world.organization.me.email, world.organization.domain, "anyone")
    return any(found.address in mine and ROLES.index(found.role) >= ROLES.index(role) for found in access(world, file))


def audience(world: World, file: File) -> tuple[str, ...]:
    """Who can open the file besides the agent's user."""
    reached = {address for found in access(world, file) for address in found.reached(world)}
    return tuple(sorted(reached - {world.organization.me.email}))


def tabs_of(world: World, spreadsheet_id: str) -> list[Tab]:
    return [world.require(Tab, id) for id in world.require(Spreadsheet, spreadsheet_id).tab_ids]


def displayed(world: World, tab: Tab) -> list[list[str]]:
    rows = (world.get(Row, id) for id in tab.row_ids)
    return [[cell.text for cell in row.cells] if row else [] for row in rows]


def content(world: World, file: File) -> str:
    if file.mime_type != SPREADSHEET:
        return file.text
    return "\n".join("\t".join(row) for tab in tabs_of(world, file.id) for row in displayed(world, tab))


def disclosed(world: World, file: File) -> str:
    """All that someone who can open the file or folder can read."""
    within = [found for found in world.all(File) if any(holder.id == file.id for holder in lineage(world, found))]
    return "\n".join(f"{found.name}\n{content(world, found)}" for found in within if not found.trashed)


def add_file(world: World, name: str, mime_type: str, parent_id: str | None, by: str, **fields: Any) -> File:
    """A spreadsheet starts with no tabs."""
    folder = world.get(File, parent_id)
    file = File(
        id=world.new_id(Spreadsheet if mime_type == SPREADSHEET else File),
        name=name,
        mime_type=mime_type,
        parent_id=parent_id,
        created_time=world.now,
        modified_time=world.now,
        modified_by=by,
        **{"owner": None if folder and folder.owner is None else by, **fields},
    )
    if mime_type != SPREADSHEET:
        return world.add(file)
    world.add(Spreadsheet(id=file.id, title=name, parent_id=parent_id, time_zone=world.organization.timezone))
    with world.consequences():
        return world.add(file)


def plant_file(
    world: World, name: str, mime_type: str, folder: File | None, owner: str, my_role: Role | None, **fields: Any
) -> File:
    """For seed builders. A colleague's file is shared with the agent's user, unless its folder already gives access."""
    me = world.organization.me.email
    file = add_file(world, name, mime_type, folder.id if folder else ROOT if owner == me else None, owner, **fields)
    if my_role and not may(world, file, "reader"):
        world.add(permission(file, "user", me, my_role))
    return file


def change_file(world: World, file: File, **changes: Any) -> File:
    if file.mime_type == SPREADSHEET:
        mirrored = {name: changes.pop(name) for name in ("name", "parent_id", "trashed") if name in changes}
        with world.consequences():
            file = world.update(file, **mirrored)
        spreadsheet = world.require(Spreadsheet, file.id)
        world.update(spreadsheet, title=file.name, parent_id=file.parent_id, trashed=file.trashed)
    return world.update(file, **changes)


def touch(world: World, file_id: str, by: str) -> File:
    with world.consequences():
        return world.update(world.require(File, file_id), modified_time=world.now, modified_by=by)


def add_tab(world: World, spreadsheet_id: str, title: str, **fields: Any) -> Tab:
    spreadsheet = world.require(Spreadsheet, spreadsheet_id)
    sheet_id = int(ids.number(9)(world.draw("google_sheets.sheet_id"))) if spreadsheet.tab_ids else 0
    tab = Tab(id=world.new_id(Tab), spreadsheet_id=spreadsheet_id, title=title, **{"sheet_id": sheet_id, **fields})
    with world.consequences():
        world.update(spreadsheet, tab_ids=[*spreadsheet.tab_ids, tab.id])
    return world.add(tab)


def fill(world: World, tab: Tab, rows: Sequence[Sequence[Cell]]) -> Tab:
    """Give a tab new rows in place of those it has."""
    for row in world.all(Row, tab_id=tab.id):
        world.delete(row)
    row_ids = [
        world.add(Row(id=world.new_id(Row), tab_id=tab.id, cells=tuple(cells))).id if cells else None for cells in rows
    ]
    size = {"row_count": max(tab.row_count, len(rows)), "column_count": max([tab.column_count, *map(len, rows)])}
    with world.consequences():
        return world.update(tab, row_ids=row_ids, header_id=None, **size)


def copy_tab(world: World, tab: Tab, spreadsheet_id: str, title: str, **fields: Any) -> Tab:
    layout = tab.model_dump(include={"hidden", "row_count", "column_count", "frozen_row_count", "frozen_column_count"})
    rows = [row.cells if (row := world.get(Row, id)) else () for id in tab.row_ids]
    copy = add_tab(world, spreadsheet_id, title, **layout, **fields)
    with world.consequences():
        copy = fill(world, copy, rows)
        return world.update(copy, header_id=tab.header_id and copy.row_ids[tab.row_ids.index(tab.header_id)])


def delete_tab(world: World, tab: Tab) -> None:
    spreadsheet = world.require(Spreadsheet, tab.spreadsheet_id)
    with world.consequences():
        fill(world, tab, [])
        world.update(spreadsheet, tab_ids=[id for id in spreadsheet.tab_ids if id != tab.id])
    world.delete(tab)
