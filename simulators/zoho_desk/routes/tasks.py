from typing import Annotated, Any

from simulators.core import CamelBody, Instant, Json, Page, Resource, Text, World, doc
from simulators.families.support import every, live
from simulators.zoho_desk import present, rules
from simulators.zoho_desk.records import Task, TaskPriority, TaskStatus, Ticket
from simulators.zoho_desk.routes import CustomValues, Ids, api
from simulators.zoho_desk.search import in_order
from simulators.zoho_desk.store import trash

Order = Annotated[str | None, doc("createdTime or dueDate. A minus reverses it", pattern="^-?(createdTime|dueDate)$")]


class TaskChanges(CamelBody):
    subject: Text | None = None
    description: str | None = None
    ticket_id: str | None = None
    contact_id: str | None = None
    owner_id: Annotated[str | None, doc("An agent of the task's department")] = None
    status: TaskStatus | None = None
    priority: TaskPriority | None = None
    category: str | None = None
    due_date: Instant | None = None
    cf: CustomValues = {}


class NewTask(TaskChanges):
    subject: Text
    department_id: Annotated[str, doc("The same as its ticket's")]


class Trashed(CamelBody):
    entity_ids: Ids


tasks = Resource(api, present.ENVELOPE, Task, "/tasks/{task_id}", present.item)
tasks.create(
    "Create a follow-up task (to-do) for a support agent, on a ticket or on its own.",
    NewTask,
    lambda world, body: rules.add_task(world, **body.model_dump(exclude_none=True)),
    example={
        "subject": "Call back",
        "departmentId": "<department_id>",
        "ticketId": "<ticket_id>",
        "ownerId": "<agent_id>",
    },
)
tasks.update(
    "Complete, reassign or reschedule a support task.",
    TaskChanges,
    lambda world, task, body: rules.change_task(world, task, **body.given()),
    example={"status": "Completed"},
    read_back="get_task",
)


@api.get("/tasks")
def list_tasks(
    world: World,
    page: Page,
    department_id: str | None = None,
    assignee: Annotated[str | None, doc("The owner's id")] = None,
    is_completed: bool | None = None,
    sort_by: Order = None,
) -> Any:
    """List the support agents' follow-up tasks (to-dos)."""
    found = every(world, Task, department_id=department_id, owner_id=assignee)
    wanted = [task for task in found if is_completed in (None, task.status == "Completed")]
    return tasks.show_page(world, page, in_order(wanted, sort_by))


@api.get("/tickets/{ticket_id}/tasks")
def list_ticket_tasks(world: World, page: Page, ticket_id: str) -> Any:
    """List the tasks on a support ticket."""
    return tasks.show_page(world, page, every(world, Task, ticket_id=live(world, Ticket, ticket_id).id))


@api.get("/tasks/{task_id}")
def get_task(world: World, task_id: str) -> Json:
    """Get a support task."""
    return present.item(world, live(world, Task, task_id))


@api.post("/tasks/moveToTrash", example={"entityIds": ["<task_id>"]}, status=204)
def delete_tasks(world: World, body: Trashed) -> None:
    """Delete support tasks."""
    trash(world, Task, body.entity_ids)
