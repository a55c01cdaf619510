"""To-dos, which sit in lists, which sit in a project's to-do set."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from simulators.basecamp import present, rules
from simulators.basecamp.records import Project, Status, Todo, Todolist, Tool, User
from simulators.basecamp.routes import Html, People, api, listed
from simulators.core import ApiError, Body, Json, Page, Reply, Request, Text, World

Day = Annotated[date | None, BeforeValidator(lambda day: day or None)]
DAYS_LATE = {"over_three_months_late": 90, "over_a_month_late": 30, "over_a_week_late": 7, "under_a_week_late": 0}


class ListFields(Body):
    name: Text
    description: Html = None


class TodoFields(Body):
    ignored = frozenset({"notify"})

    content: Text
    description: Html = None
    assignee_ids: People = None
    completion_subscriber_ids: People = None
    due_on: Day = None
    starts_on: Day = None

    def stored(self) -> dict[str, Any]:
        return {
            "title": self.content,
            "body": self.description or "",
            "assignee_ids": self.assignee_ids or (),
            "completion_subscriber_ids": self.completion_subscriber_ids or (),
            "due_on": self.due_on,
            "starts_on": self.starts_on,
        }


class Position(Body):
    position: Literal[1] = 1
    parent_id: str


def _open_todos(world: World) -> list[Todo]:
    return [
        todo
        for todo in world.all(Todo, completed=False)
        if rules.status_of(world, todo) == world.require(Project, todo.project_id).status == "active"
    ]


@api.get("/todosets/{todoset_id}.json")
def get_todoset(world: World, todoset_id: str) -> Tool:
    """Get a project's to-do set, which holds its to-do lists."""
    return rules.find_tool(world, "todoset", todoset_id)


@api.get("/todosets/{todoset_id}/todolists.json")
def list_todolists(world: World, request: Request, page: Page, todoset_id: str, status: Status = "active") -> Reply:
    """List a project's to-do lists (checklists, punch lists). The to-do set's id is in the project's dock.
    Archived and trashed ones are left out unless status asks for them.
    """
    return listed(world, request, page, world.all(Todolist, parent_id=get_todoset(world, todoset_id).id), status)


@api.post("/todosets/{todoset_id}/todolists.json", example={"name": "Moving day"}, status=201)
def create_todolist(world: World, todoset_id: str, body: ListFields) -> Todolist:
    """Create a to-do list (checklist) in a project."""
    todoset = get_todoset(world, todoset_id)
    return rules.record(world, Todolist, todoset, rules.me(world), title=body.name, body=body.description or "")


@api.get("/todolists/{todolist_id}.json")
def get_todolist(world: World, todolist_id: str) -> Todolist:
    """Get a to-do list with its description and progress."""
    return world.require(Todolist, todolist_id)


@api.put("/todolists/{todolist_id}.json", example={"name": "Before the move"}, read_back="get_todolist")
def update_todolist(world: World, todolist_id: str, body: ListFields) -> Todolist:
    """Rename a to-do list. A description that is left out is cleared."""
    return rules.change(world, get_todolist(world, todolist_id), title=body.name, body=body.description or "")


@api.get("/todolists/{todolist_id}/todos.json")
def list_todos(
    world: World, request: Request, page: Page, todolist_id: str, status: Status | None = None, completed: bool = False
) -> Reply:
    """List the open to-dos (tasks) of a list, 15 a page. completed=true lists the finished ones instead.
    In an active list, archived and trashed ones show only if status asks for them.
    """
    todolist = get_todolist(world, todolist_id)
    todos = world.all(Todo, parent_id=todolist.id, completed=completed)
    return listed(world, request, page, todos, status or todolist.status)


@api.post(
    "/todolists/{todolist_id}/todos.json",
    example={"content": "Order crates", "assignee_ids": ["<person_id>"], "due_on": "2027-04-02"},
    status=201,
)
def create_todo(world: World, todolist_id: str, body: TodoFields) -> Todo:
    """Add a to-do (task) to a list, with assignees and a due date. `content` is its title."""
    return rules.record(world, Todo, get_todolist(world, todolist_id), rules.me(world), **body.stored())


@api.get("/todos/{todo_id}.json")
def get_todo(world: World, todo_id: str) -> Todo:
    """Read a to-do with its assignees and due date, and who completed it."""
    return world.require(Todo, todo_id)


@api.put(
    "/todos/{todo_id}.json",
    example={"content": "Book the van", "assignee_ids": ["<person_id>"], "due_on": "2027-04-09"},
    read_back="get_todo",
)
def update_todo(world: World, todo_id: str, body: TodoFields) -> Todo:
    """Edit, reassign or reschedule a to-do. Every field that is left out is cleared, so send back those to keep."""
    return rules.change(world, get_todo(world, todo_id), **body.stored())


@api.post("/todos/{todo_id}/completion.json", status=204)
def complete_todo(world: World, todo_id: str) -> None:
    """Complete (tick off, close) a to-do."""
    rules.complete(world, get_todo(world, todo_id), rules.me(world))


@api.delete("/todos/{todo_id}/completion.json", using={"todo_id": "done_todo_id"}, status=204)
def reopen_todo(world: World, todo_id: str) -> None:
    """Reopen (untick) a completed to-do."""
    rules.complete(world, get_todo(world, todo_id), None)


@api.put("/todos/{todo_id}/position.json", example={"position": 1, "parent_id": "<other_todolist_id>"}, status=204)
def move_todo(world: World, todo_id: str, body: Position) -> None:
    """Move a to-do to another list of its project."""
    todo, todolist = get_todo(world, todo_id), world.require(Todolist, body.parent_id, field="parent_id")
    if todolist.project_id != todo.project_id or todolist.status != "active":
        raise ApiError("parent_id must be an active to-do list of the same project.", field="parent_id")
    rules.change(world, todo, parent_id=todolist.id)


@api.get("/reports/todos/assigned/{person_id}.json")
def list_assigned_todos(
    world: World, request: Request, person_id: str, group_by: Literal["bucket", "date"] = "bucket"
) -> Json:
    """List a person's open to-dos across all projects: their assignments and workload.
    Archived to-dos and projects are left out: see /projects/recordings.json, with status or bucket.
    """
    user, view = world.require(User, person_id), present.View(world, request)
    todos = [todo for todo in _open_todos(world) if user.id in todo.assignee_ids]
    todos.sort(key=lambda todo: todo.project_id if group_by == "bucket" else str(todo.due_on or date.max))
    return {"person": present.person(user), "grouped_by": group_by, "todos": [view.recording(todo) for todo in todos]}


@api.get("/reports/todos/overdue.json")
def list_overdue_todos(world: World, request: Request) -> Json:
    """List the overdue to-dos of all projects, by how late they are.
    Archived to-dos and projects are left out: see /projects/recordings.json, with status or bucket.
    """
    report: Json = {group: [] for group in reversed(DAYS_LATE)}
    for todo in _open_todos(world):
        late = (world.today - (todo.due_on or world.today)).days
        if group := next((group for group, days in DAYS_LATE.items() if late > days), None):
            report[group].append(present.View(world, request).recording(todo))
    return report
