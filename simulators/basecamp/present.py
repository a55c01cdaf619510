"""Records as Basecamp's API shows them."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from simulators.basecamp import ACCOUNT_ID, APP, rules
from simulators.basecamp.records import (
    Comment,
    Document,
    Message,
    Project,
    Recording,
    ScheduleEntry,
    Todo,
    Todolist,
    Tool,
    User,
)
from simulators.core import Json, Page, Reply, Request, World

T = TypeVar("T")

# The type, the path, and the vendor's names for the title and the body.
SHAPES: dict[type[Recording], tuple[str, str, str, str]] = {
    Todo: ("Todo", "todos", "content", "description"),
    Todolist: ("Todolist", "todolists", "name", "description"),
    Message: ("Message", "messages", "subject", "content"),
    Document: ("Document", "documents", "title", "content"),
    ScheduleEntry: ("Schedule::Entry", "schedule_entries", "summary", "description"),
    Comment: ("Comment", "comments", "title", "content"),
}
# The type, the title, what it holds and the name of their list.
TOOLS: dict[str, tuple[str, str, type[Recording], str]] = {
    "message_board": ("Message::Board", "Message Board", Message, "messages"),
    "todoset": ("Todoset", "To-dos", Todolist, "todolists"),
    "vault": ("Vault", "Docs & Files", Document, "documents"),
    "schedule": ("Schedule", "Schedule", ScheduleEntry, "entries"),
}


def listing(page: Page, items: Sequence[T], show: Callable[[T], Json]) -> Reply:
    found = page.of(items)
    return Reply([show(item) for item in found.items], headers=found.link_header | {"X-Total-Count": str(found.total)})


def person(user: User) -> Json:
    return APP.wire(user, company=user.company and {"name": user.company})


class View:
    def __init__(self, world: World, request: Request) -> None:
        self._world, self._base = world, f"{request.origin}/{ACCOUNT_ID}"

    def project(self, project: Project) -> Json:
        dock = [
            {"id": int(tool.id), "title": self._title(tool), "name": tool.name, "enabled": True, "url": self._url(tool)}
            for tool in self._world.all(Tool, project_id=project.id)
        ]
        return APP.wire(project, url=f"{self._base}/projects/{project.id}.json", dock=dock)

    def tool(self, tool: Tool) -> Json:
        _, _, kind, name = TOOLS[tool.name]
        count = len(self._world.all(kind, parent_id=tool.id, status="active"))
        contents = {f"{name}_count": count, f"{name}_url": self._url(tool).replace(".json", f"/{name}.json")}
        return self._reference(tool) | {"url": self._url(tool), "bucket": self._bucket(tool)} | contents

    def recording(self, recording: Recording) -> Json:
        world, (_, path, title, body) = self._world, SHAPES[type(recording)]
        shown = self._reference(recording) | {
            "status": rules.status_of(world, recording),
            "created_at": recording.created_at,
            "updated_at": recording.updated_at,
            "url": self._url(recording),
            "app_url": f"https://3.basecamp.com/{ACCOUNT_ID}/buckets/{recording.project_id}/{path}/{recording.id}",
            "parent": self._reference(rules.parent_of(world, recording)),
            "bucket": self._bucket(recording),
            "creator": self.people([recording.creator_id])[0],
            title: self._title(recording),
            body: recording.body,
        }
        if not isinstance(recording, Comment):
            shown["comments_count"] = len(world.all(Comment, parent_id=recording.id, status="active"))
        return shown | self._particulars(recording)

    def people(self, ids: Iterable[str]) -> list[Json]:
        return [APP.wire(self._world.require(User, id), omit=["title", "company"]) for id in ids]

    def _particulars(self, recording: Recording) -> Json:
        match recording:
            case Todolist():
                ticks = [todo.completed for todo in self._world.all(Todo, parent_id=recording.id, status="active")]
                return {"completed": bool(ticks) and all(ticks), "completed_ratio": f"{sum(ticks)}/{len(ticks)}"}
            case Todo():
                shown: Json = {
                    "completed": recording.completed,
                    "starts_on": recording.starts_on,
                    "due_on": recording.due_on,
                    "assignees": self.people(recording.assignee_ids),
                    "completion_subscribers": self.people(recording.completion_subscriber_ids),
                }
                if recording.completer_id:
                    [completer] = self.people([recording.completer_id])
                    shown["completion"] = {"created_at": recording.completed_at, "creator": completer}
                return shown
            case ScheduleEntry():
                times = {"starts_at": recording.starts_at, "ends_at": recording.ends_at}
                days = {name: moment.astimezone(self._world.zone).date() for name, moment in times.items()}
                about: Json = {"all_day": recording.all_day, "participants": self.people(recording.participant_ids)}
                return about | (days if recording.all_day else times)
        return {}

    def _title(self, item: Tool | Recording) -> str:
        if isinstance(item, Comment):
            return f"Re: {self._title(rules.parent_of(self._world, item))}"
        return TOOLS[item.name][1] if isinstance(item, Tool) else item.title

    def _url(self, item: Tool | Recording) -> str:
        path = f"{item.name}s" if isinstance(item, Tool) else SHAPES[type(item)][1]
        return f"{self._base}/{path}/{item.id}.json"

    def _reference(self, item: Tool | Recording) -> Json:
        shape = TOOLS[item.name] if isinstance(item, Tool) else SHAPES[type(item)]
        return {"id": int(item.id), "title": self._title(item), "type": shape[0]}

    def _bucket(self, item: Tool | Recording) -> Json:
        project = self._world.require(Project, item.project_id)
        return {"id": int(project.id), "name": project.name, "type": "Project"}
