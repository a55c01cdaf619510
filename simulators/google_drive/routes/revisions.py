from typing import Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Reply, Request, Router, World
from simulators.google_drive import APP, content, present, rules
from simulators.google_drive.records import File, Revision
from simulators.google_drive.routes import Fields, api

REVISIONS = "/files/{file_id}/revisions"

editor = Router(APP, origin="https://docs.google.com")


class Retention(CamelBody):
    keep_forever: bool


def find_revision(world: World, file_id: str, revision_id: str) -> tuple[File, Revision]:
    file = rules.find(world, file_id, "writer")
    for revision in world.all(Revision, file_id=file.id)[::-1]:
        if revision_id in (revision.id, "head"):
            return file, revision
    raise NotFound("revision", revision_id)


@api.get(REVISIONS, query={"fields": "nextPageToken,revisions(id,modifiedTime,lastModifyingUser,exportLinks)"})
def list_revisions(world: World, request: Request, page: Page, file_id: str, fields: Fields = "") -> Json:
    """See a file's version history, oldest first: who changed it and when. It takes an editor's access."""
    file = rules.find(world, file_id, "writer")
    found = page.of(world.all(Revision, file_id=file.id))
    shown = [present.revision(world, file, revision, request.origin) for revision in found.items]
    return present.listed("revision", "revisions", shown, found, fields)


@api.get(REVISIONS + "/{revision_id}", query={"fields": "*"})
def get_revision(
    world: World,
    request: Request,
    file_id: str,
    revision_id: str,
    alt: Literal["json", "media"] = "json",
    fields: Fields = "",
) -> Json | Reply:
    """Get an earlier version of a file, or with alt=media its content. For a Google Doc, follow its exportLinks."""
    file, revision = find_revision(world, file_id, revision_id)
    if alt == "media":
        return content.download(file, revision.text)
    return present.one(present.revision(world, file, revision, request.origin), fields)


@editor.get(present.EXPORT_PATH, query={"id": "<document_id>", "revision": "<draft_id>", "exportFormat": "txt"})
def export_revision(world: World, id: str, revision: str, export_format: Literal["txt"]) -> Reply:
    """Read the text of an earlier version of a Google Doc. This is where a revision's exportLinks lead."""
    file, found = find_revision(world, id, revision)
    return content.export(world, file.but(text=found.text), "text/plain")


@api.patch(REVISIONS + "/{revision_id}", example={"keepForever": True}, read_back="get_revision")
def update_revision(
    world: World, request: Request, file_id: str, revision_id: str, body: Retention, fields: Fields = ""
) -> Json:
    """Pin a version of a file so that it is kept forever."""
    file, revision = find_revision(world, file_id, revision_id)
    return present.one(present.revision(world, file, world.update(revision, **body.given()), request.origin), fields)


@api.delete(REVISIONS + "/{revision_id}", status=204)
def delete_revision(world: World, file_id: str, revision_id: str) -> None:
    """Delete an earlier version of an uploaded file for good."""
    file, revision = find_revision(world, file_id, revision_id)
    if file.mime_type in rules.NATIVE or revision == world.all(Revision, file_id=file.id)[-1]:
        raise ApiError(
            "The current revision, and those of Google Docs, cannot be deleted.", code="revisionDeletionNotSupported"
        )
    world.delete(revision)
