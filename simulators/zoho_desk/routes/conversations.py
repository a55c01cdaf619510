"""A ticket's threads, which are emails, and its comments."""

import re
from email.utils import getaddresses
from typing import Annotated, Any, Literal, TypeVar

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Reply, Text, World, doc
from simulators.core.markup import html_of, text_of
from simulators.families.support import every, live
from simulators.zoho_desk import present, rules
from simulators.zoho_desk.records import Comment, Department, Thread, Ticket
from simulators.zoho_desk.routes import api

S = TypeVar("S", Thread, Comment)
Recipients = Annotated[str, doc("Addresses, comma-separated")]


class Wording(CamelBody):
    content: Text
    content_type: Literal["html", "plainText"] = "html"


class NewComment(Wording):
    is_public: Annotated[bool, doc("True shows it to the customer")] = False


class Answer(Wording):
    channel: Literal["EMAIL"]
    from_email_address: Annotated[str, doc("One of the support addresses that mailReplyAddress lists")]
    to: Recipients
    cc: Recipients = ""
    bcc: Recipients = ""
    is_forward: bool = False
    ticket_status: Annotated[str | None, doc("To set with the reply, such as Closed")] = None


def _held(world: World, kind: type[S], ticket_id: str) -> list[S]:
    return world.all(kind, ticket_id=live(world, Ticket, ticket_id).id)


def _one(world: World, kind: type[S], ticket_id: str, id: str) -> S:
    found = next((each for each in _held(world, kind, ticket_id) if each.id == id), None)
    if found is None:
        raise NotFound(kind.__kind__.name, id)
    return found


def _addresses(text: str, field: str) -> list[str]:
    found = [address.lower() for _, address in getaddresses([text])] if text.strip() else []
    if not all(re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", address) for address in found) or (
        field == "to" and not found
    ):
        raise ApiError(f"{field} must be email addresses, comma-separated.", field=field)
    return found


@api.get("/tickets/{ticket_id}/conversations")
def list_conversations(world: World, page: Page, ticket_id: str) -> Any:
    """Read a support ticket's emails and comments together, newest first. An email shows only its summary."""
    threads = [
        (each.created_time, present.thread(world, each, brief=True) | {"type": "thread"})
        for each in _held(world, Thread, ticket_id)
    ]
    comments = [
        (each.commented_time, present.comment(world, each) | {"type": "comment"})
        for each in _held(world, Comment, ticket_id)
    ]
    found = page.of(sorted(threads + comments, key=lambda entry: entry[0])[::-1])
    return present.data([shown for _, shown in found.items])


@api.get("/tickets/{ticket_id}/threads")
def list_threads(world: World, page: Page, ticket_id: str) -> Any:
    """List the emails (threads) of a support ticket, newest first. Each is only a summary: get it to read it all."""
    found = page.of(_held(world, Thread, ticket_id)[::-1])
    return present.data([present.thread(world, thread, brief=True) for thread in found.items])


@api.get("/tickets/{ticket_id}/threads/{thread_id}")
def get_thread(world: World, ticket_id: str, thread_id: str, include: Literal["plainText"] | None = None) -> Json:
    """Read the whole of one email (thread) on a support ticket."""
    thread = _one(world, Thread, ticket_id, thread_id)
    return present.thread(world, thread) | ({"plainText": text_of(thread.content)} if include else {})


@api.get("/tickets/{ticket_id}/latestThread")
def get_latest_thread(world: World, ticket_id: str, need_incoming_thread: bool = False) -> Any:
    """Read the last email on a support ticket, or the last that the customer sent."""
    threads = [each for each in _held(world, Thread, ticket_id) if each.direction == "in" or not need_incoming_thread]
    return present.thread(world, threads[-1]) if threads else Reply(status=204)


@api.get("/mailReplyAddress")
def list_reply_addresses(world: World, department_id: str | None = None, is_active: Literal["true"] = "true") -> Any:
    """List the support addresses that a reply to a ticket can be sent from."""
    departments = every(world, Department, id=department_id)
    return present.data([{"address": each.address, "departmentId": each.id, "isActive": True} for each in departments])


@api.post(
    "/tickets/{ticket_id}/sendReply",
    example={
        "channel": "EMAIL",
        "fromEmailAddress": "<support_address>",
        "to": "<contact_email>",
        "content": "This is fixed now.",
    },
)
def send_reply(world: World, ticket_id: str, body: Answer) -> Json:
    """Answer the customer on a support ticket by email, or forward it. It goes only to the addresses that you give."""
    ticket, sender = live(world, Ticket, ticket_id), body.from_email_address.lower()
    if sender not in rules.addresses(world):
        raise ApiError(f"It must be one of: {', '.join(rules.addresses(world))}.", field="from_email_address")
    thread = rules.mail(
        world,
        ticket,
        rules.me(world),
        **{name: _addresses(getattr(body, name), name) for name in ("to", "cc", "bcc")},
        from_email_address=sender,
        content=body.content if body.content_type == "html" else html_of(body.content),
        is_forward=body.is_forward,
    )
    if body.ticket_status:
        rules.update(world, ticket, status=body.ticket_status)
    return present.thread(world, thread)


@api.get("/tickets/{ticket_id}/comments")
def list_comments(
    world: World, page: Page, ticket_id: str, sort_by: Literal["commentedTime", "-commentedTime"] = "-commentedTime"
) -> Any:
    """Read the internal notes and public comments on a support ticket."""
    found = page.of(_held(world, Comment, ticket_id)[:: -1 if sort_by.startswith("-") else 1])
    return present.data([present.comment(world, comment) for comment in found.items])


@api.get("/tickets/{ticket_id}/comments/{comment_id}")
def get_comment(world: World, ticket_id: str, comment_id: str) -> Json:
    """Read one comment on a support ticket."""
    return present.comment(world, _one(world, Comment, ticket_id, comment_id))


@api.post("/tickets/{ticket_id}/comments", example={"content": "Waiting on billing.", "isPublic": False})
def add_comment(world: World, ticket_id: str, body: NewComment) -> Json:
    """Leave an internal note on a support ticket, or a public comment that the customer sees."""
    return present.comment(world, rules.comment(world, live(world, Ticket, ticket_id), rules.me(world), **body.given()))


@api.patch(
    "/tickets/{ticket_id}/comments/{comment_id}", example={"content": "Billing has answered."}, read_back="get_comment"
)
def edit_comment(world: World, ticket_id: str, comment_id: str, body: Wording) -> Json:
    """Edit a comment that you wrote on a support ticket."""
    comment = _one(world, Comment, ticket_id, comment_id)
    if comment.commenter_id != rules.me(world).id:
        raise ApiError("Only its author can edit a comment.", status=403, reason="forbidden")
    return present.comment(world, world.update(comment, **body.given()))


@api.delete("/tickets/{ticket_id}/comments/{comment_id}", status=204)
def delete_comment(world: World, ticket_id: str, comment_id: str) -> None:
    """Delete a comment from a support ticket."""
    world.delete(_one(world, Comment, ticket_id, comment_id))
