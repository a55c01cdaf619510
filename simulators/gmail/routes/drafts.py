from simulators.core import CamelBody, Json, Page, World
from simulators.gmail import mime, present, rules
from simulators.gmail.records import Draft, Message
from simulators.gmail.routes import EXAMPLE_MAIL, Outgoing, Query, api
from simulators.gmail.search import search


class Drafting(CamelBody):
    ignored = frozenset({"id"})

    message: Outgoing


class Sending(CamelBody):
    id: str
    message: Outgoing | None = None


def drafted(world: World, outgoing: Outgoing) -> Message:
    return rules.compose(world, mime.parse(outgoing.raw, world.organization.me.mailbox), ["DRAFT"], outgoing.thread_id)


def receipt(draft: Draft) -> Json:
    return {"id": draft.id, "message": present.receipt(draft.message)}


@api.get("/drafts")
def list_drafts(world: World, page: Page, q: Query = "", include_spam_trash: bool = False) -> Json:
    """List unsent email drafts."""
    drafts = {draft.message: draft for draft in reversed(world.all(Draft))}
    matches = search(world, list(drafts), q, with_spam_and_trash=include_spam_trash)
    found = page.of([drafts[message] for message in matches])
    return present.listed("drafts", [receipt(draft) for draft in found.items], found)


@api.get("/drafts/{draft_id}")
def get_draft(world: World, draft_id: str, format: present.Format = "full") -> Json:
    """Read an email draft."""
    return {"id": draft_id, "message": present.whole(world.require(Draft, draft_id).message, format)}


@api.post("/drafts", example={"message": {"raw": EXAMPLE_MAIL}})
def create_draft(world: World, body: Drafting) -> Json:
    """Save an email as a draft, without sending it."""
    return receipt(world.add(Draft(id=world.new_id(Draft), message=drafted(world, body.message))))


@api.put("/drafts/{draft_id}", example={"message": {"raw": EXAMPLE_MAIL}})
def update_draft(world: World, draft_id: str, body: Drafting) -> Json:
    """Replace the content of an email draft."""
    return receipt(world.update(world.require(Draft, draft_id), message=drafted(world, body.message)))


@api.post("/drafts/send", example={"id": "<draft_id>"})
def send_draft(world: World, body: Sending) -> Json:
    """Send a saved email draft."""
    draft = world.require(Draft, body.id)
    message = drafted(world, body.message) if body.message else draft.message
    world.delete(draft)
    is_reply = bool(world.all(Message, thread_id=message.thread_id))
    return present.receipt(rules.send(world, message, message.thread_id if is_reply else None))


@api.delete("/drafts/{draft_id}", status=204)
def delete_draft(world: World, draft_id: str) -> None:
    """Discard an email draft."""
    world.delete(world.require(Draft, draft_id))
