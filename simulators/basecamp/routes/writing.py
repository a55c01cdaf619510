"""Messages, documents and comments."""

from typing import Any, Literal

from simulators.basecamp import rules
from simulators.basecamp.records import Comment, Document, Message, Tool
from simulators.basecamp.routes import Html, People, api, listed
from simulators.core import ApiError, Body, Page, Reply, Request, Text, World
from simulators.core.filters import ordered

Publication = Literal["active", "drafted"]


class Publishing(Body):
    content: Html = None
    status: Publication = "active"
    subscriptions: People = None

    def stored(self) -> dict[str, Any]:
        notified = {} if self.subscriptions is None else {"subscriber_ids": self.subscriptions}
        return {"body": self.content or "", "status": self.status, **notified}


class NewMessage(Publishing):
    subject: Text


class MessageChanges(Body):
    subject: Text | None = None
    content: Html = None
    status: Publication | None = None


class NewDocument(Publishing):
    title: Text


class DocumentFields(Body):
    title: str = ""
    content: Html = None


class Wording(Body):
    content: Html


@api.get("/message_boards/{board_id}.json")
def get_message_board(world: World, board_id: str) -> Tool:
    """Get a project's message board."""
    return rules.find_tool(world, "message_board", board_id)


@api.get("/message_boards/{board_id}/messages.json")
def list_messages(
    world: World,
    request: Request,
    page: Page,
    board_id: str,
    sort: Literal["created_at", "updated_at"] = "created_at",
    direction: Literal["asc", "desc"] = "desc",
) -> Reply:
    """Read the messages (announcements, updates) on a project's board. The board's id is in the project's dock.
    Archived and trashed ones are left out: /projects/recordings.json lists them by status.
    """
    messages = world.all(Message, parent_id=get_message_board(world, board_id).id)
    return listed(world, request, page, ordered(messages, [(sort, direction == "desc")], getattr))


@api.post(
    "/message_boards/{board_id}/messages.json",
    example={"subject": "Moving day is set", "content": "<div>We move on the 9th.</div>", "status": "active"},
    status=201,
)
def post_message(world: World, board_id: str, body: NewMessage) -> Message:
    """Post a message (announcement, update) to a project. It notifies everyone on it, or only `subscriptions`."""
    board = get_message_board(world, board_id)
    return rules.record(world, Message, board, rules.me(world), title=body.subject, **body.stored())


@api.get("/messages/{message_id}.json")
def get_message(world: World, message_id: str) -> Message:
    """Read a message on a project's board. Replies are its comments."""
    return world.require(Message, message_id)


@api.put("/messages/{message_id}.json", example={"subject": "New date"}, read_back="get_message")
def update_message(world: World, message_id: str, body: MessageChanges) -> Message:
    """Edit a message, or publish a drafted one."""
    message = get_message(world, message_id)
    if body.status == "drafted" != message.status:
        raise ApiError("A posted message cannot become a draft.", field="status")
    fields = {"title": body.subject, "body": body.content, "status": body.status}
    return rules.change(world, message, **{name: value for name, value in fields.items() if value is not None})


@api.get("/vaults/{vault_id}.json")
def get_vault(world: World, vault_id: str) -> Tool:
    """Get a project's vault (Docs & Files)."""
    return rules.find_tool(world, "vault", vault_id)


@api.get("/vaults/{vault_id}/documents.json")
def list_documents(world: World, request: Request, page: Page, vault_id: str) -> Reply:
    """Read a project's documents, such as procedures and notes. The vault's id is in the project's dock.
    Archived and trashed ones are left out: /projects/recordings.json lists them by status.
    """
    return listed(world, request, page, world.all(Document, parent_id=get_vault(world, vault_id).id))


@api.post(
    "/vaults/{vault_id}/documents.json",
    example={"title": "Floor plan", "content": "<div>Racks go north.</div>", "status": "active"},
    status=201,
)
def create_document(world: World, vault_id: str, body: NewDocument) -> Document:
    """Write a document in a project."""
    return rules.record(world, Document, get_vault(world, vault_id), rules.me(world), title=body.title, **body.stored())


@api.get("/documents/{document_id}.json")
def get_document(world: World, document_id: str) -> Document:
    """Read a project's document."""
    return world.require(Document, document_id)


@api.put(
    "/documents/{document_id}.json",
    example={"title": "Access", "content": "<div>Use the side gate.</div>"},
    read_back="get_document",
)
def update_document(world: World, document_id: str, body: DocumentFields) -> Document:
    """Rewrite a document. A title or content that is left out is cleared."""
    return rules.change(
        world, get_document(world, document_id), title=body.title or "Untitled", body=body.content or ""
    )


@api.get("/recordings/{recording_id}/comments.json")
def list_comments(world: World, request: Request, page: Page, recording_id: str) -> Reply:
    """Read the comments (replies) on a to-do, list, message, document or schedule entry, oldest first."""
    parent = rules.find_recording(world, recording_id)
    return listed(world, request, page, world.all(Comment, parent_id=parent.id), rules.status_of(world, parent))


@api.post("/recordings/{recording_id}/comments.json", example={"content": "<div>It is booked.</div>"}, status=201)
def add_comment(world: World, recording_id: str, body: Wording) -> Comment:
    """Comment on a to-do, list, message, document or schedule entry. Its own id is the recording's id."""
    return rules.comment(world, rules.find_recording(world, recording_id), rules.me(world), body.content or "")


@api.get("/comments/{comment_id}.json")
def get_comment(world: World, comment_id: str) -> Comment:
    """Read one comment."""
    return world.require(Comment, comment_id)


@api.put("/comments/{comment_id}.json", example={"content": "<div>Two vans.</div>"}, read_back="get_comment")
def update_comment(world: World, comment_id: str, body: Wording) -> Comment:
    """Reword your own comment."""
    comment = get_comment(world, comment_id)
    if comment.creator_id != rules.me(world).id:
        raise ApiError("Only its author can edit a comment.", status=403, reason="forbidden")
    return rules.change(world, comment, body=body.content or "")
