from collections.abc import Sequence
from typing import Annotated

from simulators.core import CamelBody, Csv, Encoded, Json, NotFound, Page, World, doc
from simulators.gmail import mime, present, rules
from simulators.gmail.records import Draft, Message
from simulators.gmail.routes import EXAMPLE_MAIL, Outgoing, Query, Relabelling, api
from simulators.gmail.search import search


class Selection(CamelBody):
    ids: Annotated[list[str], doc(min_length=1, max_length=1000)]


class BatchRelabelling(Selection, Relabelling):
    pass


def matching(world: World, query: str, label_ids: Sequence[str], with_spam_and_trash: bool) -> list[Message]:
    labelled = [message for message in rules.mailbox(world) if set(label_ids) <= {*message.labels, *message.marks}]
    with_spam_and_trash |= bool({"SPAM", "TRASH"} & set(label_ids))
    return search(world, labelled[::-1], query, with_spam_and_trash=with_spam_and_trash)


def readable(world: World, message_id: str) -> Message:
    drafted = (draft.message for draft in world.all(Draft) if draft.message.id == message_id)
    return next(drafted, None) or world.require(Message, message_id)


@api.get("/profile")
def get_profile(world: World) -> Json:
    """Get the mailbox's own address and its counts of messages and threads."""
    messages = rules.mailbox(world)
    threads = {message.thread_id for message in messages}
    return {"emailAddress": world.organization.me.email, "messagesTotal": len(messages), "threadsTotal": len(threads)}


@api.get("/messages", query={"q": "newer_than:30d"})
def list_messages(
    world: World, page: Page, q: Query = "", label_ids: Csv[str] | None = None, include_spam_trash: bool = False
) -> Json:
    """Search or list emails, newest first. Gives ids only: get a message or its thread to read it. Spam and trash
    are left out by default."""
    found = page.of(matching(world, q, label_ids or (), include_spam_trash))
    return present.listed("messages", [present.reference(message) for message in found.items], found)


@api.get("/messages/{message_id}")
def get_message(
    world: World, message_id: str, format: present.Format = "full", metadata_headers: Csv[str] | None = None
) -> Json:
    """Read one email: its headers, its text and the ids of its attachments."""
    return present.whole(readable(world, message_id), format, metadata_headers or ())


@api.get("/messages/{message_id}/attachments/{attachment_id}")
def get_attachment(world: World, message_id: str, attachment_id: str) -> Json:
    """Download a file that is attached to an email."""
    message = readable(world, message_id)
    for index, attachment in enumerate(message.attachments, 1):
        if present.attachment_id(message, index) == attachment_id:
            return {"size": len(attachment.text.encode()), "data": Encoded(attachment.text)}
    raise NotFound("attachment", attachment_id)


@api.post("/messages/send", example={"raw": EXAMPLE_MAIL}, read_back="list_messages")
def send_message(world: World, body: Outgoing) -> Json:
    """Send an email, reply to one or forward one. Write the whole message as text and base64-encode it."""
    return present.receipt(rules.send(world, mime.parse(body.raw, world.organization.me.mailbox), body.thread_id))


@api.post("/messages/{message_id}/modify", example={"addLabelIds": ["<label_id>"], "removeLabelIds": ["UNREAD"]})
def modify_message(world: World, message_id: str, body: Relabelling) -> Json:
    """Add or remove an email's labels: archive it (remove INBOX), mark it read (remove UNREAD) or star it."""
    message = world.require(Message, message_id)
    return present.receipt(rules.relabel(world, message, body.add_label_ids, body.remove_label_ids))


@api.post("/messages/batchModify", example={"ids": ["<message_id>"], "removeLabelIds": ["INBOX"]}, status=204)
def batch_modify_messages(world: World, body: BatchRelabelling) -> None:
    """Add or remove labels on many emails at once."""
    for id in body.ids:
        rules.relabel(world, world.require(Message, id, field="ids"), body.add_label_ids, body.remove_label_ids)


@api.post("/messages/{message_id}/trash")
def trash_message(world: World, message_id: str) -> Json:
    """Move an email to the trash."""
    return present.receipt(rules.relabel(world, world.require(Message, message_id), add=["TRASH"]))


@api.post("/messages/{message_id}/untrash", using={"message_id": "trashed_id"})
def untrash_message(world: World, message_id: str) -> Json:
    """Restore an email from the trash."""
    return present.receipt(rules.relabel(world, world.require(Message, message_id), remove=["TRASH"]))


@api.delete("/messages/{message_id}", status=204)
def delete_message(world: World, message_id: str) -> None:
    """Delete an email for good."""
    world.delete(world.require(Message, message_id))


@api.post("/messages/batchDelete", example={"ids": ["<message_id>"]}, status=204)
def batch_delete_messages(world: World, body: Selection) -> None:
    """Delete many emails for good."""
    for id in dict.fromkeys(body.ids):
        world.delete(world.require(Message, id, field="ids"))
