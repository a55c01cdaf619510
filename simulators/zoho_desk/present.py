"""Records as Zoho Desk's API shows them."""

from collections.abc import Collection
from typing import Any

from simulators.core import Envelope, Json, Reply, Slice, World
from simulators.core.markup import text_of
from simulators.zoho_desk import APP, rules
from simulators.zoho_desk.records import Account, Agent, Comment, Contact, Department, Event, Task, Thread, Ticket

DETAILS = ["description", "cf", "resolution", "classification", "modified_time"]


def data(items: list[Any], **beside: Any) -> Any:
    """An empty list is a 204 with no body."""
    return {"data": items, **beside} if items else Reply(status=204)


def counted(items: list[Any], found: Slice[Any]) -> Any:
    return data(items, count=found.total)


ENVELOPE = Envelope(many=lambda name, items, found: data(items), created_status=200, update_method="PATCH")


def item(world: World, record: Account | Contact | Task) -> Json:
    return APP.wire(record, omit=["is_trashed"])


def agent(world: World, agent: Agent) -> Json:
    return APP.wire(agent, name=rules.name_of(agent))


def department(world: World, department: Department) -> Json:
    return APP.wire(department, omit=["address"], is_enabled=True)


def ticket(world: World, ticket: Ticket, include: Collection[str] | None = None, *, brief: bool = False) -> Json:
    """Lists are brief: they lack the description and the custom fields."""
    shown = APP.wire(
        ticket,
        omit=["tags", "is_trashed", *(DETAILS if brief else ())],
        thread_count=str(len(world.all(Thread, ticket_id=ticket.id))),
        comment_count=str(len(world.all(Comment, ticket_id=ticket.id))),
    )
    if "contacts" in (include or ()):
        shown["contact"] = item(world, world.require(Contact, ticket.contact_id))
    if "assignee" in (include or ()):
        shown["assignee"] = agent(world, world.require(Agent, ticket.assignee_id)) if ticket.assignee_id else None
    if "departments" in (include or ()):
        shown["department"] = department(world, world.require(Department, ticket.department_id))
    return shown


def _author(world: World, id: str) -> Json:
    if colleague := world.get(Agent, id):
        return {"id": id, "name": rules.name_of(colleague), "email": colleague.email_id, "type": "AGENT"}
    contact = world.require(Contact, id)
    return {"id": id, "name": rules.name_of(contact), "email": contact.email, "type": "END_USER"}


def thread(world: World, thread: Thread, *, brief: bool = False) -> Json:
    text = " ".join(text_of(thread.content).split())
    return APP.wire(
        thread,
        omit=["ticket_id", "author_id", *(["content"] if brief else ())],
        **{name: ",".join(getattr(thread, name)) for name in ("to", "cc", "bcc")},
        channel="EMAIL",
        status="SUCCESS",
        summary=text if len(text) <= 200 else f"{text[:200]}...",
        author=_author(world, thread.author_id),
    )


def comment(world: World, comment: Comment) -> Json:
    return APP.wire(comment, omit=["ticket_id", "shown_to"], commenter=_author(world, comment.commenter_id))


def event(world: World, event: Event) -> Json:
    changes = [
        {
            "propertyName": name if name.startswith("cf_") else APP.spelling(name),
            "propertyType": "ValueTransition",
            "propertyValue": {"previousValue": before, "updatedValue": after},
        }
        for name, (before, after) in event.changes.items()
    ]
    actor = _author(world, event.actor_id)
    return {"eventName": "TicketUpdated", "eventTime": event.created_time, "actor": actor, "eventInfo": changes}
