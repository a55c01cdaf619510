from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.confluence.storage import to_text
from simulators.core import Harmless, Record, World, ids

ID = ids.number(9)

Status = Literal["current", "draft", "archived", "trashed"]


class User(Record):
    name: str
    email: str


class Space(Record, ids=ids.number(7)):
    key: str
    name: str
    description: str = ""
    status: Literal["current", "archived"] = "current"
    homepage_id: str | None = None
    author_id: str
    created_at: AwareDatetime


class Page(Record, ids=ID):
    space_id: str
    parent_id: str | None = None
    title: str
    body: str
    """In the storage format. Its fact is its text, which is the same whichever format it was written in."""
    status: Status = "current"
    labels: Annotated[tuple[str, ...], AfterValidator(lambda labels: tuple(sorted(set(labels))))] = ()
    author_id: str
    owner_id: str
    version: Harmless[int] = 1
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def facts(self, world: World) -> dict[str, Any]:
        return super().facts(world) | {"body": to_text(self.body)}

    def gone(self) -> bool:
        return self.status == "trashed"


class Version(Record, ids=ID, role="derived"):
    """A page as one edit left it."""

    page_id: str
    number: int
    title: str
    body: str
    message: str = ""
    minor_edit: bool = False
    author_id: str
    created_at: AwareDatetime

    def shown_as(self) -> str:
        return self.page_id


class Comment(Record, ids=ID, undo="leaves_trace"):
    page_id: str
    parent_id: str | None = None
    body: str
    author_id: str
    version: Harmless[int] = 1
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def facts(self, world: World) -> dict[str, Any]:
        return super().facts(world) | {"body": to_text(self.body)}

    def note_on(self) -> str | None:
        return self.page_id
