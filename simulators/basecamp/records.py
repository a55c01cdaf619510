from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Record, World, ids
from simulators.core.markup import text_of

ID = ids.number(10)

Ids = Annotated[tuple[str, ...], AfterValidator(lambda ids: tuple(sorted(set(ids))))]
Status = Literal["active", "archived", "trashed"]


class User(Record, ids=ids.number(8)):
    name: str
    email_address: str
    title: str | None = None
    company: str | None = None


def addresses(world: World, user_ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(world.require(User, id).email_address for id in user_ids))


class Project(Record, ids=ids.number(8)):
    name: str
    description: str = ""
    status: Status = "active"
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.status == "trashed"


class Access(Record):
    """A person's place on a project."""

    project_id: str
    user_id: str

    def natural_key(self, world: World) -> str | None:
        return f"{self.project_id} {self.user_id}"

    def implied(self, world: World) -> dict[str, Any]:
        return {"email": world.require(User, self.user_id).email_address}

    def shown_as(self) -> str:
        return self.user_id


class Tool(Record, ids=ID, role="derived"):
    """One of the containers in a project's dock."""

    project_id: str
    name: Literal["message_board", "todoset", "vault", "schedule"]


class Recording(Record):
    """Anything that people put in a project. Its parent is a tool or another recording."""

    project_id: str
    parent_id: str
    title: str
    body: str = ""
    """HTML, whose fact is the text that it shows."""
    status: Status | Literal["drafted"] = "active"
    creator_id: str
    subscriber_ids: Ids = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def facts(self, world: World) -> dict[str, Any]:
        return super().facts(world) | {"body": text_of(self.body)}

    def implied(self, world: World) -> dict[str, Any]:
        return {"text": f"{self.title}\n{text_of(self.body)}".strip()}

    def gone(self) -> bool:
        return self.status == "trashed"


class Todolist(Recording, ids=ID):
    pass


class Todo(Recording, ids=ID):
    assignee_ids: Ids = ()
    completion_subscriber_ids: Ids = ()
    starts_on: date | None = None
    due_on: date | None = None
    completed: bool = False
    completed_at: Derived[AwareDatetime | None] = None
    completer_id: Derived[str | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        return super().implied(world) | {"assignees": addresses(world, self.assignee_ids)}


class Message(Recording, ids=ID, undo="leaves_trace"):
    def delivery(self, world: World) -> Delivery | None:
        if self.status == "drafted":
            return None
        notified = [id for id in self.subscriber_ids if id != self.creator_id]
        members = [access.user_id for access in world.all(Access, project_id=self.project_id)]
        return Delivery(addresses(world, notified), self.implied(world)["text"], addresses(world, members))


class Document(Recording, ids=ID):
    pass


class ScheduleEntry(Recording, ids=ID):
    starts_at: AwareDatetime
    ends_at: AwareDatetime
    all_day: bool = False
    participant_ids: Ids = ()

    def implied(self, world: World) -> dict[str, Any]:
        day = self.starts_at.astimezone(world.zone).date()
        return super().implied(world) | {"participants": addresses(world, self.participant_ids), "day": day}


class Comment(Recording, ids=ID, undo="leaves_trace"):
    title: str = ""

    def note_on(self) -> str | None:
        return self.parent_id
