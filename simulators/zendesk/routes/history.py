"""What tickets carry: comments, audits, tags, fields and ratings."""

from collections import Counter
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Csv, Instant, Json, NotFound, Page, Request, Text, World, doc
from simulators.families.support import every, live
from simulators.zendesk import present, tickets
from simulators.zendesk.records import Audit, Comment, CustomField, Owner, SatisfactionRating, Ticket
from simulators.zendesk.routes import SortOrder, api
from simulators.zendesk.store import spelt


class Tags(Body):
    tags: Csv[str]


class SomeTags(Body):
    tags: Csv[str] = []


class Redaction(Body):
    text: Annotated[Text, doc("The exact text to black out")]


def _comment(world: World, ticket_id: str, comment_id: str) -> Comment:
    comment = world.require(Comment, comment_id)
    if comment.ticket_id != live(world, Ticket, ticket_id).id:
        raise NotFound("comment", comment_id)
    return comment


def _tagged(world: World, ticket: Ticket, tags: list[str]) -> Json:
    return {"tags": tickets.all_tags(world, tickets.update(world, ticket, tags=tags))}


@api.get("/tickets/{ticket_id}/comments", query={"include": "users"})
def list_comments(
    world: World,
    request: Request,
    page: Page,
    ticket_id: str,
    sort_order: SortOrder = "asc",
    sort: Annotated[Literal["created_at", "-created_at"] | None, doc("With cursors")] = None,
    include: Csv[Literal["users"]] | None = None,
) -> Json:
    """Read a support ticket's conversation: the customer's messages, replies and internal notes, oldest first."""
    found = world.all(Comment, ticket_id=live(world, Ticket, ticket_id).id)
    step = -1 if sort_order == "desc" or sort == "-created_at" else 1
    return present.listing(world, request, page, "comments", found[::step], present.comment, include)


@api.put("/tickets/{ticket_id}/comments/{comment_id}/make_private")
def make_comment_private(world: World, ticket_id: str, comment_id: str) -> None:
    """Turn a public comment on a support ticket into an internal note. The email has still been sent."""
    world.update(_comment(world, ticket_id, comment_id), public=False)


@api.put("/tickets/{ticket_id}/comments/{comment_id}/redact", example={"text": "large"})
def redact_comment(world: World, ticket_id: str, comment_id: str, body: Redaction) -> Json:
    """Permanently black out sensitive text in a comment on a support ticket that is not closed."""
    comment, ticket = _comment(world, ticket_id, comment_id), live(world, Ticket, ticket_id)
    if ticket.status == "closed":
        raise ApiError("Status: closed prevents ticket update", field="status")
    if body.text not in comment.body:
        raise ApiError("The comment does not contain that text.", field="text")
    redacted = world.update(comment, body=comment.body.replace(body.text, "▇" * len(body.text)))
    if world.all(Comment, ticket_id=ticket.id)[0].id == comment.id:
        with world.consequences():
            world.update(ticket, description=redacted.body)
    return {"comment": present.comment(world, redacted)}


@api.get("/tickets/{ticket_id}/audits")
def list_audits(world: World, request: Request, page: Page, ticket_id: str) -> Json:
    """Read a support ticket's history: who changed which field from what, when, and with which macro."""
    found = world.all(Audit, ticket_id=live(world, Ticket, ticket_id).id)
    return present.listing(world, request, page, "audits", found, present.audit)


@api.get("/tags")
def list_tags(world: World, request: Request, page: Page) -> Json:
    """List the tags in use on support tickets, the most used first."""
    counts = Counter(tag for ticket in every(world, Ticket) for tag in tickets.all_tags(world, ticket))
    found = [{"name": name, "count": count} for name, count in counts.most_common()]
    return present.listing(world, request, page, "tags", found)


@api.get("/tickets/{ticket_id}/tags")
def list_ticket_tags(world: World, ticket_id: str) -> Json:
    """List a support ticket's tags."""
    return {"tags": tickets.all_tags(world, live(world, Ticket, ticket_id))}


@api.put("/tickets/{ticket_id}/tags", example={"tags": ["vip"]}, read_back="list_ticket_tags")
def add_ticket_tags(world: World, ticket_id: str, body: Tags) -> Json:
    """Add tags to a support ticket, keeping those that it has."""
    ticket = live(world, Ticket, ticket_id)
    return _tagged(world, ticket, [*tickets.all_tags(world, ticket), *body.tags])


@api.post("/tickets/{ticket_id}/tags", example={"tags": ["vip"]}, status=201)
def set_ticket_tags(world: World, ticket_id: str, body: Tags) -> Json:
    """Replace all the tags of a support ticket."""
    return _tagged(world, live(world, Ticket, ticket_id), body.tags)


@api.delete("/tickets/{ticket_id}/tags", example={"tags": ["orders"]})
def remove_ticket_tags(world: World, ticket_id: str, body: SomeTags, tags: Csv[str] | None = None) -> Json:
    """Remove some tags from a support ticket. Name them in the body or the query."""
    ticket, unwanted = live(world, Ticket, ticket_id), spelt([*body.tags, *(tags or ())])
    if not unwanted:
        raise ApiError("Missing required parameter: tags", reason="missing", field="tags")
    return _tagged(world, ticket, [tag for tag in tickets.all_tags(world, ticket) if tag not in unwanted])


def _declare_fields(owner: Owner) -> None:
    purpose = f"List the help desk's custom {owner} fields, with the values of each drop-down."

    @api.get(f"/{owner}_fields", name=f"list_{owner}_fields", description=purpose)
    def list_fields(world: World, request: Request, page: Page) -> Json:
        found = world.all(CustomField, owner=owner)
        return present.listing(world, request, page, f"{owner}_fields", found, present.custom_field)


_declare_fields("ticket")
_declare_fields("user")
_declare_fields("organization")


@api.get("/satisfaction_ratings")
def list_satisfaction_ratings(
    world: World,
    request: Request,
    page: Page,
    score: Annotated[str, doc(pattern="^(received|good|bad)(_with(out)?_comment)?$")] = "received",
    start_time: Annotated[Instant | None, doc("Unix time")] = None,
    end_time: Annotated[Instant | None, doc("Unix time")] = None,
) -> Json:
    """List customers' satisfaction (CSAT) ratings of solved tickets. score is good, bad or received, and may end in
    _with_comment or _without_comment.
    """
    verdict, _, wording = score.partition("_")
    found = [
        rating
        for rating in world.all(SatisfactionRating)
        if verdict in ("received", rating.score)
        and wording in ("", "with_comment" if rating.comment else "without_comment")
        and (start_time or rating.created_at) <= rating.created_at <= (end_time or rating.created_at)
    ]
    return present.listing(world, request, page, "satisfaction_ratings", found)
