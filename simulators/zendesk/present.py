"""Records as Zendesk's API shows them, and its two ways of paging."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from simulators.core import Envelope, Json, Page, Request, Slice, World
from simulators.zendesk import APP, CURSORS, tickets
from simulators.zendesk.records import (
    Article,
    Audit,
    Comment,
    CustomField,
    Group,
    Identity,
    JobStatus,
    Macro,
    Organization,
    OrganizationMembership,
    SatisfactionRating,
    Ticket,
    User,
)

PERMISSION_GROUP = "4400100"
STAFF_SEGMENT = "4400200"


def numbered(name: str, items: list[Any], found: Slice[Any]) -> Json:
    return {name: items, "next_page": found.next_url, "count": found.total}


ENVELOPE = Envelope(many=numbered, one=lambda name, shown: {name: shown}, wrapper=lambda name: name)


def listing(
    world: World,
    request: Request,
    page: Page,
    name: str,
    records: Sequence[Any],
    show: Callable[[World, Any], Any] = lambda world, record: record,
    include: Collection[str] | None = None,
) -> Json:
    """By cursor if the caller sent `page[size]` or `page[after]`, and otherwise by page number."""
    after, size = request.param("page[after]"), request.param("page[size]")
    found = (Page(CURSORS, request, after, size) if after or size else page).of(records)
    items, beside = [show(world, record) for record in found.items], sideloads(world, found.items, include)
    if not after and not size:
        return numbered(name, items, found) | beside
    meta = {"has_more": found.more, "after_cursor": found.next}
    return {name: items, "meta": meta, "links": {"next": found.next_url}} | beside


def sideloads(world: World, records: Sequence[Any], include: Collection[str] | None) -> Json:
    def named(*fields: str) -> list[str]:
        return list(dict.fromkeys(id for record in records for field in fields if (id := getattr(record, field, None))))

    loaders: dict[str, Callable[[], list[Any]]] = {
        "users": lambda: [
            user(world, world.require(User, id)) for id in named("requester_id", "assignee_id", "author_id")
        ],
        "groups": lambda: [world.require(Group, id) for id in named("group_id")],
        "organizations": lambda: [
            organization(world, world.require(Organization, id)) for id in named("organization_id")
        ],
    }
    return {name: loaders[name]() for name in include or ()}


# `APP.wire` would make a number of an external id that is all digits, so each presenter puts its own back.
def ticket(world: World, ticket: Ticket) -> Json:
    values = [
        {"id": int(field.id), "value": ticket.custom_fields.get(field.id, False if field.type == "checkbox" else None)}
        for field in world.all(CustomField, owner="ticket")
    ]
    rating = world.first(SatisfactionRating, ticket_id=ticket.id)
    via: Json = {"channel": ticket.channel}
    if ticket.via_followup_source_id:
        via["source"] = {"rel": "follow_up", "from": {"ticket_id": int(ticket.via_followup_source_id)}}
    shown = APP.wire(
        ticket,
        omit=["channel", "deleted", "solved_at", "merged_into_id", "via_followup_source_id"],
        via=via,
        tags=tickets.all_tags(world, ticket),
        custom_fields=values,
        satisfaction_rating={"score": rating.score if rating else "unoffered"},
    )
    shown["external_id"] = ticket.external_id
    if ticket.status == "closed":
        shown["followup_ids"] = [int(found.id) for found in world.all(Ticket, via_followup_source_id=ticket.id)]
    return shown


def comment(world: World, comment: Comment) -> Json:
    return APP.wire(comment, omit=["ticket_id", "sent_to"], type="Comment")


def audit(world: World, audit: Audit) -> Json:
    events = [
        {"type": "AgentMacroReference", "macro_id": id, "macro_title": title} for id, title in audit.macros.items()
    ]
    events += [comment(world, world.require(Comment, audit.comment_id))] if audit.comment_id else []
    kind, omit = ("Create", ["previous_value"]) if audit.is_first else ("Change", [])
    events += [APP.wire(change, omit=omit, type=kind) for change in audit.changes]
    return APP.wire(audit, omit=["is_first", "changes", "comment_id", "macros"], events=events)


def user(world: World, user: User) -> Json:
    held_apart = ["other_emails", "other_organization_ids", "group_ids", "custom_fields"]
    shown = APP.wire(user, omit=held_apart, user_fields=user.custom_fields)
    return shown | {"external_id": user.external_id}


def organization(world: World, organization: Organization) -> Json:
    shown = APP.wire(organization, omit=["custom_fields"], organization_fields=organization.custom_fields)
    return shown | {"external_id": organization.external_id}


def identity(world: World, identity: Identity) -> Json:
    return APP.wire(identity, type="email", primary=identity.value == world.require(User, identity.user_id).email)


def organization_membership(world: World, membership: OrganizationMembership) -> Json:
    default = world.require(User, membership.user_id).organization_id
    return APP.wire(membership, default=membership.organization_id == default)


def custom_field(world: World, field: CustomField) -> Json:
    options = [{"name": name, "value": value} for value, name in field.options.items()]
    if field.owner == "ticket":
        return APP.wire(field, omit=["owner", "options", "key"], custom_field_options=options)
    kind = "dropdown" if field.type == "tagger" else field.type
    return APP.wire(field, omit=["owner", "options", "required"], type=kind, custom_field_options=options)


def macro(world: World, macro: Macro) -> Json:
    ids = [int(id) for id in macro.group_ids]
    return APP.wire(macro, omit=["group_ids"], restriction={"type": "Group", "id": ids[0], "ids": ids} if ids else None)


def job_status(world: World, job: JobStatus) -> Json:
    return APP.wire(job, status="completed", total=len(job.results), progress=len(job.results))


def article(world: World, article: Article) -> Json:
    return APP.wire(
        article,
        omit=["archived"],
        locale="en-us",
        permission_group_id=PERMISSION_GROUP,
        html_url=f"https://company.zendesk.com/hc/en-us/articles/{article.id}",
    )
