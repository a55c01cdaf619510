"""What goes into a file by upload, and comes out by download or export."""

import csv
from io import StringIO

from simulators.core import ApiError, Reply, World
from simulators.core.markup import html_of, text_of
from simulators.families import google_files as files
from simulators.families.google_files import DOCUMENT, SPREADSHEET, Cell
from simulators.google_drive import rules
from simulators.google_drive.records import File

DELIMITERS = {"text/csv": ",", "text/tab-separated-values": "\t"}
EXPORTS = {DOCUMENT: ("text/plain", "text/markdown", "text/html"), SPREADSHEET: tuple(DELIMITERS)}


def write(world: World, file: File, text: str, media_type: str, by: str, *, keep_forever: bool = False) -> File:
    """Replace the content. What is uploaded to a Google Doc or Sheet is converted."""
    if file.mime_type == SPREADSHEET:
        _import_table(world, file, text, DELIMITERS.get(media_type, ","))
    elif file.mime_type == DOCUMENT:
        world.update(file, text=text_of(text) if media_type == "text/html" else text)
    elif file.mime_type in rules.NATIVE:
        raise ApiError("A folder or shortcut has no content.")
    else:
        world.update(file, text=text)
    return rules.record_revision(world, files.touch(world, file.id, by), keep_forever=keep_forever)


def download(file: File, text: str) -> Reply:
    if file.mime_type in rules.NATIVE:
        message = "Only files with binary content can be downloaded. Use Export with Docs Editors files."
        raise rules.forbidden(message, "fileNotDownloadable")
    # An uploaded file can claim any type, and need not be what it claims.
    return Reply(text, media_type=file.mime_type if file.mime_type in ("text/csv", "text/markdown") else "text/plain")


def export(world: World, file: File, media_type: str) -> Reply:
    if file.mime_type not in EXPORTS:
        raise rules.forbidden(
            "Export only supports Docs Editors files. Download others with alt=media.", "fileNotExportable"
        )
    if media_type not in EXPORTS[file.mime_type]:
        supported = ", ".join(EXPORTS[file.mime_type])
        raise ApiError(f"The requested conversion is not supported. Use {supported}.", field="mimeType")
    if file.mime_type == DOCUMENT:
        return Reply(html_of(file.text) if media_type == "text/html" else file.text, media_type=media_type)
    rows, table = files.displayed(world, files.tabs_of(world, file.id)[0]), StringIO()
    while rows and not any(rows[-1]):
        rows.pop()
    width = max(map(len, rows), default=0)
    csv.writer(table, delimiter=DELIMITERS[media_type]).writerows(row + [""] * (width - len(row)) for row in rows)
    return Reply(table.getvalue().removesuffix("\r\n"), media_type=media_type)


def _import_table(world: World, file: File, text: str, delimiter: str) -> None:
    """As at Google, the upload takes the place of the whole spreadsheet."""
    try:
        rows = list(csv.reader(StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise ApiError(f"The content cannot be converted to a spreadsheet: {error}") from None
    first, *others = files.tabs_of(world, file.id)
    for tab in others:
        files.delete_tab(world, tab)
    cells = [[Cell(value=files.literal(item) if item else None, text=item) for item in row] for row in rows]
    files.fill(world, first, cells)
