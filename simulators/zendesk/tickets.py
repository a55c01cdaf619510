"""The rules for tickets. Every write to one is an update, which may carry a comment and leaves an audit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simulators.core import ApiError, World
from simulators.families.support import every, live
from simulators.zendesk import people
from simulators.zendesk.records import (
    Audit,
    Change,
    Comment,
    CustomField,
    GroupMembership,
    Macro,
    Organization,
    Ticket,
    User,
)
from simulators.zendesk.store import STORE, custom_values, spelt

DONE = ("solved", "closed")
AUDITED = (
    *("subject", "status", "priority", "type", "requester_id", "assignee_id", "group_id", "organization_id"),
    *("problem_id", "external_id", "due_at", "tags", "email_cc_ids", "follower_ids"),
)


@dataclass(frozen=True)
class Remark:
    """A comment that is yet to be made. Unless it says otherwise, its author is whoever makes the update."""

    text: str
    public: bool = True
    author_id: str | None = None


def all_tags(world: World, ticket: Ticket) -> list[str]:
    """The value of a drop-down field is a tag too."""
    chosen = [ticket.custom_fields.get(field.id) for field in _drop_downs(world)]
    return sorted([*ticket.tags, *filter(None, chosen)])


def open_ticket(world: World, remark: Remark, **fields: Any) -> Ticket:
    """A follow-up starts from the closed ticket that it follows."""
    if source_id := fields.get("via_followup_source_id"):
        source = live(world, Ticket, source_id, field="via_followup_source_id")
        if source.status != "closed":
            raise ApiError("Only a closed ticket can have a follow-up.", field="via_followup_source_id")
        kept = {name: getattr(source, name) for name in ("subject", "requester_id", "email_cc_ids")}
        fields = kept | {"tags": all_tags(world, source)} | fields
    requester = live(world, User, fields.get("requester_id") or people.me(world).id, field="requester_id")
    if requester.suspended:
        raise ApiError(f"Requester: {requester.name} is suspended.", field="requester")
    employer = world.get(Organization, requester.organization_id)
    defaults = {"submitter_id": remark.author_id or requester.id, "organization_id": requester.organization_id}
    defaults["group_id"] = employer.group_id if employer and not fields.get("assignee_id") else None
    fields = defaults | _stored(world, fields) | {"requester_id": requester.id, "description": remark.text}
    ticket = STORE.create(world, Ticket, **fields)
    author = live(world, User, ticket.submitter_id, field="submitter_id")
    with world.consequences():
        ticket = _settled(world, None, ticket, author if author.is_agent else people.me(world))
        comment = _comment(world, ticket, remark, author)
        if comment.public and not author.is_agent and ticket.channel == "api":
            # The requester is sent a copy of a ticket that is opened in their name.
            world.update(comment, sent_to=_audience(world, ticket))
    _audit(world, None, ticket, author, comment, ())
    return ticket


def update(
    world: World,
    ticket: Ticket,
    remark: Remark | None = None,
    *,
    actor: User | None = None,
    macros: Sequence[Macro] = (),
    **fields: Any,
) -> Ticket:
    before, actor = live(world, Ticket, ticket.id), actor or people.me(world)
    if before.status == "closed":
        raise ApiError("Status: closed prevents ticket update. Create a follow-up ticket instead.", field="status")
    if fields.get("status") == "new" and before.status != "new":
        raise ApiError("Status: a ticket cannot go back to new.", field="status")
    ticket = STORE.change(world, before, **_stored(world, fields))
    comment = _comment(world, ticket, remark, actor) if remark else None
    with world.consequences():
        is_answered = comment and comment.public and not world.require(User, comment.author_id).is_agent
        if is_answered and "status" not in fields and ticket.status != "new":
            ticket = world.update(ticket, status="open")
        if ticket.requester_id != before.requester_id and "organization_id" not in fields:
            ticket = world.update(ticket, organization_id=world.require(User, ticket.requester_id).organization_id)
        if ticket.assignee_id and ticket.group_id != before.group_id and "assignee_id" not in fields:
            stays = ticket.group_id in world.require(User, ticket.assignee_id).group_ids
            ticket = world.update(ticket, assignee_id=ticket.assignee_id if stays else None)
        ticket = _settled(world, before, ticket, actor, group_is_chosen="group_id" in fields)
        if ticket.type == "problem" and ticket.status == "solved" and before.status != "solved":
            for incident in every(world, Ticket, problem_id=ticket.id):
                if incident.status not in DONE:
                    update(world, incident, remark, actor=actor, status="solved")
    _audit(world, before, ticket, actor, comment, macros)
    return ticket


def merge(world: World, target: Ticket, sources: Sequence[Ticket], on_target: Remark, on_source: Remark) -> None:
    """The sources close, and their requesters are copied on the target."""
    if target.id in [source.id for source in sources]:
        raise ApiError("A ticket cannot be merged into itself.", field="ids")
    if any(ticket.status in DONE for ticket in sources):
        raise ApiError("Solved and closed tickets cannot be merged.", field="ids")
    for source in sources:
        with world.consequences():
            update(world, source, on_source, tags=[*all_tags(world, source), "closed_by_merge"])
        before = world.require(Ticket, source.id)
        closed = world.update(source, status="closed", merged_into_id=target.id)
        _audit(world, before, closed, people.me(world), None, ())
    copied = {*target.email_cc_ids, *(source.requester_id for source in sources)} - {target.requester_id}
    with world.consequences():
        update(world, target, on_target, email_cc_ids=sorted(copied))


def filled(world: World, ticket: Ticket, text: str, actor: User) -> str:
    """The text with its placeholders replaced."""
    values = {"ticket.id": ticket.id, "ticket.title": ticket.subject or ""}
    users = {"ticket.requester": ticket.requester_id, "ticket.assignee": ticket.assignee_id, "current_user": actor.id}
    for role, id in users.items():
        name = user.name if (user := world.get(User, id)) else ""
        values |= {f"{role}.name": name, f"{role}.first_name": name.partition(" ")[0]}
    return re.sub(r"\{\{ ?([\w.]+) ?\}\}", lambda found: values.get(found[1], found[0]), text)


def _drop_downs(world: World) -> list[CustomField]:
    return world.all(CustomField, owner="ticket", type="tagger")


def _stored(world: World, fields: dict[str, Any]) -> dict[str, Any]:
    """Tags that stand for a drop-down's values set that field, and a list of tags without one clears it."""
    values = custom_values(world, "ticket", fields.get("custom_fields", {}))
    if "tags" not in fields:
        return fields | {"custom_fields": values}
    tags = spelt(fields["tags"])
    for field in _drop_downs(world):
        values.setdefault(field.id, next((tag for tag in reversed(tags) if tag in field.options), None))
        tags = [tag for tag in tags if tag not in field.options]
    return fields | {"tags": tags, "custom_fields": values}


def _settled(
    world: World, before: Ticket | None, ticket: Ticket, actor: User, *, group_is_chosen: bool = True
) -> Ticket:
    """Check the ticket as it now stands, and make the changes that Zendesk makes by itself."""
    if ticket.status in DONE and (before is None or before.status not in DONE):
        for field in world.all(CustomField, owner="ticket", required=True):
            if field.id not in ticket.custom_fields:
                raise ApiError(f"{field.title}: is required when solving a ticket")
        ticket = world.update(ticket, solved_at=world.now)
        if not ticket.assignee_id and actor.group_ids and ticket.group_id in (None, *actor.group_ids):
            ticket = world.update(ticket, assignee_id=actor.id)
    is_moved = before is None or (before.assignee_id, before.group_id) != (ticket.assignee_id, ticket.group_id)
    if ticket.assignee_id and is_moved:
        assignee = live(world, User, ticket.assignee_id, field="assignee_id")
        if assignee.suspended or not assignee.group_ids:
            raise ApiError(f"Assignee: {assignee.name} is not an active agent in any group", field="assignee_id")
        if ticket.group_id not in assignee.group_ids:
            if ticket.group_id and group_is_chosen:
                raise ApiError(f"Assignee: {assignee.name} is not a member of that group", field="assignee_id")
            first = world.all(GroupMembership, user_id=assignee.id)[0]
            ticket = world.update(ticket, group_id=first.group_id)
        ticket = world.update(ticket, status="open" if ticket.status == "new" else ticket.status)
    if before and before.type != ticket.type and before.problem_id == ticket.problem_id:
        ticket = world.update(ticket, problem_id=None)
    _check_links(world, before, ticket)
    return ticket if ticket.status in DONE else world.update(ticket, solved_at=None)


def _check_links(world: World, before: Ticket | None, ticket: Ticket) -> None:
    if ticket.problem_id and (ticket.type != "incident" or world.require(Ticket, ticket.problem_id).type != "problem"):
        raise ApiError("Only an incident can be linked, and only to a problem ticket.", field="problem_id")
    if ticket.type != "problem" and every(world, Ticket, problem_id=ticket.id):
        raise ApiError("Type: a problem with linked incidents cannot change its type.", field="type")
    if ticket.due_at and ticket.type != "task" and (before is None or before.due_at != ticket.due_at):
        raise ApiError("Only a ticket of the type task has a due date.", field="due_at")
    if not all(world.require(User, id).is_agent for id in ticket.follower_ids):
        raise ApiError("Only agents can follow a ticket.", field="followers")
    is_new = ticket.organization_id and (before is None or before.organization_id != ticket.organization_id)
    if is_new and ticket.organization_id not in world.require(User, ticket.requester_id).organization_ids:
        raise ApiError("The requester is not a member of that organization.", field="organization_id")


def _audience(world: World, ticket: Ticket) -> list[str]:
    users = [world.require(User, id) for id in (ticket.requester_id, *ticket.email_cc_ids)]
    return list(dict.fromkeys(user.email for user in users if user.email and user.active))


def _comment(world: World, ticket: Ticket, remark: Remark, actor: User) -> Comment:
    author = live(world, User, remark.author_id or actor.id, field="author_id")
    return STORE.create(
        world,
        Comment,
        ticket_id=ticket.id,
        author_id=author.id,
        body=filled(world, ticket, remark.text, author),
        public=remark.public,
        sent_to=_audience(world, ticket) if remark.public and author.is_agent else (),
    )


def _audit(
    world: World, before: Ticket | None, after: Ticket, actor: User, comment: Comment | None, macros: Sequence[Macro]
) -> None:
    def state(ticket: Ticket) -> dict[str, Any]:
        values = {name: getattr(ticket, name) or None for name in AUDITED} | dict(ticket.custom_fields)
        return {name: each if isinstance(each, tuple | None) else str(each) for name, each in values.items()}

    old, new = state(before) if before else {}, state(after)
    changes = [
        Change(field_name=name, value=new.get(name), previous_value=old.get(name))
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    if changes or comment:
        STORE.create(
            world,
            Audit,
            ticket_id=after.id,
            author_id=actor.id,
            is_first=before is None,
            changes=changes,
            comment_id=comment.id if comment else None,
            macros={macro.id: macro.title for macro in macros},
        )
