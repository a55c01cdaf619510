from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from simulators.core import EMPTY, Derived, Harmless, Map, Part, Record, Text, World, ids

ID = ids.token("", 24, ids.HEX)

Ids = Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted(set(found))))]
Prose = Annotated[str, Field(max_length=16_384)]
Color = Literal["green", "yellow", "orange", "red", "purple", "blue", "sky", "lime", "pink", "black"]
Role = Literal["admin", "normal", "observer"]
FieldType = Literal["text", "number", "date", "checkbox", "list"]


class Member(Record, ids=ID):
    full_name: str
    username: str
    email: str


class Organization(Record, ids=ID):
    name: str
    display_name: str


class Board(Record, ids=ID):
    name: Text
    desc: Prose = ""
    closed: bool = False
    id_organization: str
    short_link: Harmless[str]
    date_last_activity: Harmless[AwareDatetime]


class Membership(Record, ids=ID):
    id_board: str
    id_member: str
    member_type: Role = "normal"


class List(Record, ids=ID):
    id_board: str
    name: Text
    closed: bool = False
    pos: Harmless[float]


class Label(Record, ids=ID):
    id_board: str
    name: str = ""
    color: Color | None = None


class Option(Part):
    id: str
    text: Text


class CustomField(Record, ids=ID):
    id_board: str
    name: Text
    type: FieldType
    options: tuple[Option, ...] = ()
    pos: Harmless[float]


class Card(Record, ids=ID):
    id_board: str
    id_list: str
    name: Prose = ""
    desc: Prose = ""
    closed: bool = False
    start: AwareDatetime | None = None
    due: AwareDatetime | None = None
    due_complete: bool = False
    id_members: Ids = ()
    id_labels: Ids = ()
    custom_fields: Map[Any] = EMPTY
    """By the field's id: text, a number, an ISO moment, True, or the text of an option."""
    pos: Harmless[float]
    id_short: Derived[int]
    short_link: Harmless[str]
    date_last_activity: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        return {
            "list": world.require(List, self.id_list).name,
            "labels": sorted(world.require(Label, id).name for id in self.id_labels),
            "members": sorted(world.require(Member, id).email for id in self.id_members),
            "due_day": self.due and self.due.astimezone(world.zone).date(),
        }


class Checklist(Record, ids=ID):
    id_card: str
    name: Text = "Checklist"
    pos: Harmless[float]


class CheckItem(Record, ids=ID):
    id_checklist: str
    name: Text
    state: Literal["complete", "incomplete"] = "incomplete"
    due: AwareDatetime | None = None
    id_member: str | None = None
    pos: Harmless[float]

    def implied(self, world: World) -> dict[str, Any]:
        return {"id_card": world.require(Checklist, self.id_checklist).id_card}


class Attachment(Record, ids=ID):
    id_card: str
    name: Text
    url: Annotated[str, Field(pattern=r"^https?://\S+$")]
    date: AwareDatetime


class Comment(Record, ids=ID, undo="leaves_trace"):
    """The API shows it as an action of the type commentCard."""

    id_card: str
    id_member_creator: str
    text: Annotated[Prose, Field(min_length=1)]
    date: AwareDatetime

    def note_on(self) -> str | None:
        return self.id_card


class Action(Record, ids=ID, role="derived"):
    """An event in a card's history."""

    id_card: str
    id_member_creator: str
    type: str
    data: Map[Any]
    date: AwareDatetime
