"""The rules for tickets, tasks and agents."""

from collections.abc import Sequence
from typing import Any

from simulators.core import ApiError, World
from simulators.core.values import plain
from simulators.families.support import every, live, serial
from simulators.zoho_desk.records import (
    Agent,
    Comment,
    Contact,
    Department,
    Event,
    Licence,
    Status,
    Task,
    Thread,
    Ticket,
)
from simulators.zoho_desk.store import change, create

TRACKED = ("subject", "status", "priority", "assignee_id", "department_id", "contact_id", "due_date", "category")


def me(world: World) -> Agent:
    return world.all(Agent, email_id=world.organization.me.email)[0]


def name_of(person: Agent | Contact) -> str:
    return " ".join(filter(None, (person.first_name, person.last_name)))


def contact_at(world: World, email: str) -> Contact | None:
    found = [*every(world, Contact, email=email.lower()), *every(world, Contact, secondary_email=email.lower())]
    return next(iter(found), None)


def open_ticket(world: World, contact: Contact, **fields: Any) -> Ticket:
    number = serial(world, {int(ticket.ticket_number) for ticket in world.all(Ticket)})
    from_contact = {"email": contact.email, "phone": contact.phone, "account_id": contact.account_id}
    fields = from_contact | fields | _status(world, fields.get("status", "Open"))
    ticket = create(world, Ticket, ticket_number=str(number), contact_id=contact.id, **fields)
    _check_assignable(world, ticket.assignee_id, ticket.department_id, "assignee_id")
    return ticket


def update(world: World, ticket: Ticket, actor: Agent | Contact | None = None, **fields: Any) -> Ticket:
    """An assignee who does not work in a ticket's new department loses it."""
    before = live(world, Ticket, ticket.id)
    if fields.get("status", before.status) != before.status:
        fields |= _status(world, fields["status"])
    after = change(world, before, **fields)
    with world.consequences():
        if "assignee_id" in fields and after.assignee_id != before.assignee_id:
            _check_assignable(world, after.assignee_id, after.department_id, "assignee_id")
        elif after.department_id != before.department_id and after.assignee_id:
            stays = after.department_id in world.require(Agent, after.assignee_id).associated_department_ids
            after = world.update(after, assignee_id=after.assignee_id if stays else None)
        if after.contact_id != before.contact_id:
            after = world.update(after, account_id=world.require(Contact, after.contact_id).account_id)
    old, new = ({name: getattr(state, name) for name in TRACKED} | dict(state.cf) for state in (before, after))
    changes = {name: plain([old.get(name), new.get(name)]) for name in old | new if old.get(name) != new.get(name)}
    if changes:
        create(world, Event, ticket_id=after.id, actor_id=(actor or me(world)).id, changes=changes)
    return after


def mail(world: World, ticket: Ticket, author: Agent | Contact, **fields: Any) -> Thread:
    """A customer's mail reopens the ticket."""
    is_incoming = isinstance(author, Contact)
    with world.consequences():
        reopens = is_incoming and live(world, Ticket, ticket.id).status_type != "Open"
        update(world, ticket, author, **({"status": "Open"} if reopens else {}))
    direction = "in" if is_incoming else "out"
    return create(world, Thread, ticket_id=ticket.id, author_id=author.id, direction=direction, **fields)


def comment(world: World, ticket: Ticket, author: Agent, **fields: Any) -> Comment:
    ticket = change(world, ticket)
    reader = world.require(Contact, ticket.contact_id).email or ticket.email or ticket.contact_id
    shown_to = [reader] if fields.get("is_public") else []
    return create(
        world,
        Comment,
        ticket_id=ticket.id,
        commenter_id=author.id,
        shown_to=shown_to,
        commented_time=world.now,
        **fields,
    )


def merge(world: World, target: Ticket, sources: Sequence[Ticket]) -> None:
    """The sources are deleted, and all that they held moves to the target."""
    for source in sources:
        if source.id == target.id or source.department_id != target.department_id:
            raise ApiError("Only other tickets of the same department can be merged.", field="ids")
        with world.consequences():
            for kind in (Thread, Comment, Task):
                for held in world.all(kind, ticket_id=source.id):
                    world.update(held, ticket_id=target.id)
        change(world, source, is_trashed=True)


def add_task(world: World, **fields: Any) -> Task:
    return _settled_task(world, create(world, Task, **fields), fields)


def change_task(world: World, task: Task, **fields: Any) -> Task:
    return _settled_task(world, change(world, task, **fields), fields)


def add_agent(world: World, **fields: Any) -> Agent:
    if world.first(Agent, email_id=fields["email_id"].lower()):
        raise ApiError(
            "An agent has that email address, perhaps a deactivated one.", reason="conflict", field="email_id"
        )
    return _licensed(world, create(world, Agent, **fields))


def change_agent(world: World, agent: Agent, **fields: Any) -> Agent:
    if agent.id == me(world).id and fields.get("status") == "DISABLED":
        raise ApiError("You cannot deactivate yourself.", status=403, reason="forbidden")
    changed = change(world, agent, **fields)
    if not changed.associated_department_ids:
        raise ApiError("An agent must belong to at least one department.", field="associated_department_ids")
    return _licensed(world, changed) if fields.keys() & {"status", "role_permission_type"} else changed


def addresses(world: World) -> list[str]:
    return [department.address for department in world.all(Department)]


def seated(world: World) -> list[Agent]:
    """Light agents need no seat."""
    return [agent for agent in world.all(Agent, status="ACTIVE") if agent.role_permission_type != "Light"]


def _licensed(world: World, agent: Agent) -> Agent:
    licence, holders = world.first(Licence), seated(world)
    if licence and agent in holders and len(holders) > licence.seats:
        message = f"All {licence.seats} agent licences are in use. Deactivate an agent to free one."
        raise ApiError(message, status=403, reason="forbidden", code="LICENSE_ACCESS_LIMITED")
    return agent


def _status(world: World, name: str | None) -> dict[str, Any]:
    statuses = world.all(Status)
    status = next((each for each in statuses if each.name.lower() == (name or "").lower()), None)
    if status is None:
        raise ApiError(f"The status must be one of: {', '.join(each.name for each in statuses)}.", field="status")
    return {
        "status": status.name,
        "status_type": status.type,
        "closed_time": world.now if status.type == "Closed" else None,
    }


def _settled_task(world: World, task: Task, fields: dict[str, Any]) -> Task:
    if fields.keys() & {"owner_id", "department_id"}:
        _check_assignable(world, task.owner_id, task.department_id, "owner_id")
    if fields.get("ticket_id") and world.require(Ticket, fields["ticket_id"]).department_id != task.department_id:
        raise ApiError("A task must be in the same department as its ticket.", field="department_id")
    return world.update(task, completed_time=(task.completed_time or world.now) if task.status == "Completed" else None)


def _check_assignable(world: World, agent_id: str | None, department_id: str, field: str) -> None:
    agent = world.get(Agent, agent_id)
    if agent and (agent.status != "ACTIVE" or agent.role_permission_type == "Light"):
        raise ApiError(f"{name_of(agent)} is deactivated or a light agent.", field=field)
    if agent and department_id not in agent.associated_department_ids:
        raise ApiError(f"{name_of(agent)} does not belong to that department.", field=field)
