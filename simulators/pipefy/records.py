from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, StringConstraints

from simulators.core import EMPTY, Derived, Harmless, Map, Part, Record, Text, World, ids

ID = ids.number(8, prefix="3")
ENTRY_ID = ids.number(10)

Ids = Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted(set(found))))]
Role = Literal["admin", "member", "creator", "my_cards_only", "read_and_comment"]
FieldType = Literal[
    "short_text",
    "long_text",
    "number",
    "currency",
    "date",
    "datetime",
    "due_date",
    "time",
    "email",
    "phone",
    "select",
    "radio_vertical",
    "radio_horizontal",
    "checklist_vertical",
    "checklist_horizontal",
    "assignee_select",
    "label_select",
    "connector",
]


class Organization(Record, ids=ID):
    name: str


class User(Record, ids=ID):
    name: str
    email: str


class Pipe(Record, ids=ID):
    name: Text
    description: str | None = None
    public: bool = False
    created_at: AwareDatetime


class Table(Record, ids=ID):
    name: Text
    description: str | None = None
    public: bool = False
    created_at: AwareDatetime


class Member(Record):
    """Someone's role in a pipe. Like the vendor, other records call a pipe or a table a repo."""

    repo_id: str
    user_id: str
    role_name: Role = "member"

    def shown_as(self) -> str:
        return self.user_id


class Phase(Record, ids=ID):
    pipe_id: str
    name: Text
    description: str | None = None
    done: bool = False
    index: Harmless[float]
    lateness_time: int | None = None
    """The seconds after which a card in it is late."""
    destination_ids: Ids | None = None
    """The only phases that its cards may move to, if they are restricted."""


class Field(Record, ids=ID):
    repo_id: str
    phase_id: str | None = None
    """None on a pipe's start form and in a table."""
    key: str
    """The id that the API shows, made from the first label. The record's own is its `internal_id`."""
    label: Text
    type: FieldType
    description: str | None = None
    options: tuple[str, ...] = ()
    required: bool = False
    editable: bool = True
    """Whether it can be changed once the card has left its phase."""
    unique: bool = False
    connected_repo_id: str | None = None

    def shown_as(self) -> str:
        return self.key


class Label(Record, ids=ID):
    repo_id: str
    name: Text
    color: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")]


class Entry(Part):
    """What a card and a table's record share."""

    repo_id: str
    title: Text
    values: Map[Any] = EMPTY
    """Each filled field by its key: text, a number, an ISO date or moment, or a sorted tuple of options or ids."""
    assignee_ids: Ids = ()
    label_ids: Ids = ()
    due_date: AwareDatetime | None = None
    creator_id: str
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Visit(Part):
    phase_id: str
    entered_at: AwareDatetime


class Card(Record, Entry, ids=ENTRY_ID):
    phase_id: str
    visits: Derived[tuple[Visit, ...]]

    def implied(self, world: World) -> dict[str, Any]:
        phase = world.get(Phase, self.phase_id)
        return {"phase": phase and phase.name}


class TableRecord(Record, Entry, ids=ENTRY_ID):
    pass


class Comment(Record, ids=ENTRY_ID, undo="leaves_trace"):
    card_id: str
    author_id: str
    text: Text
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.card_id
