from simulators.core import Csv, Json, NotFound, Page, World
from simulators.gmail import present, rules
from simulators.gmail.records import Message
from simulators.gmail.routes import Query, Relabelling, api
from simulators.gmail.routes.messages import matching


def messages_of(world: World, thread_id: str) -> list[Message]:
    if messages := world.all(Message, thread_id=thread_id):
        return messages
    raise NotFound("thread", thread_id)


def relabelled(world: World, thread_id: str, change: Relabelling) -> Json:
    messages = [
        rules.relabel(world, message, change.add_label_ids, change.remove_label_ids)
        for message in messages_of(world, thread_id)
    ]
    return {"id": thread_id, "messages": [present.receipt(message) for message in messages]}


@api.get("/threads", query={"q": "newer_than:1y"})
def list_threads(
    world: World, page: Page, q: Query = "", label_ids: Csv[str] | None = None, include_spam_trash: bool = False
) -> Json:
    """Search or list email conversations, newest first, each with the opening words of its latest matching message.
    Spam and trash are left out by default."""
    latest: dict[str, Message] = {}
    for message in matching(world, q, label_ids or (), include_spam_trash):
        latest.setdefault(message.thread_id, message)
    found = page.of(list(latest.values()))
    threads = [{"id": message.thread_id, "snippet": present.snippet(message)} for message in found.items]
    return present.listed("threads", threads, found)


@api.get("/threads/{thread_id}")
def get_thread(
    world: World, thread_id: str, format: present.Format = "full", metadata_headers: Csv[str] | None = None
) -> Json:
    """Read a whole email conversation with all its replies, oldest first."""
    messages = [message for message in rules.mailbox(world) if message.thread_id == thread_id]
    if not messages:
        raise NotFound("thread", thread_id)
    return {
        "id": thread_id,
        "messages": [present.whole(message, format, metadata_headers or ()) for message in messages],
    }


@api.post("/threads/{thread_id}/modify", example={"removeLabelIds": ["INBOX"]})
def modify_thread(world: World, thread_id: str, body: Relabelling) -> Json:
    """Add or remove labels on a whole conversation, such as to archive it."""
    return relabelled(world, thread_id, body)


@api.post("/threads/{thread_id}/trash")
def trash_thread(world: World, thread_id: str) -> Json:
    """Move a whole conversation to the trash."""
    return relabelled(world, thread_id, Relabelling.model_construct(add_label_ids=("TRASH",)))


@api.post("/threads/{thread_id}/untrash", using={"thread_id": "trashed_id"})
def untrash_thread(world: World, thread_id: str) -> Json:
    """Restore a whole conversation from the trash."""
    return relabelled(world, thread_id, Relabelling.model_construct(remove_label_ids=("TRASH",)))


@api.delete("/threads/{thread_id}", status=204)
def delete_thread(world: World, thread_id: str) -> None:
    """Delete a whole conversation for good."""
    for message in messages_of(world, thread_id):
        world.delete(message)
