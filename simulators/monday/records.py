from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from simulators.core import EMPTY, Delivery, Harmless, Map, Record, World, ids
from simulators.core.markup import text_of

ID = ids.number(10)
SUFFIX = "abcdefghijklmnopqrstuvwxyz0123456789"

Ids = Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted(set(found))))]
Name = Annotated[str, Field(min_length=1, max_length=255)]
State = Literal["active", "archived", "deleted"]
ColumnType = Literal[
    "name",
    "status",
    "text",
    "long_text",
    "numbers",
    "date",
    "timeline",
    "people",
    "dropdown",
    "checkbox",
    "rating",
    "email",
    "phone",
    "link",
    "tags",
    "board_relation",
    "dependency",
]


class User(Record, ids=ids.number(8)):
    name: str
    email: str
    title: str | None = None
    phone: str | None = None
    enabled: bool = True
    is_guest: bool = False
    is_admin: bool = False
    created_at: AwareDatetime


class Team(Record, ids=ids.number(7)):
    name: str
    user_ids: Ids = ()


class Workspace(Record, ids=ids.number(7)):
    name: Name
    kind: Literal["open", "closed"] = "open"
    description: str | None = None
    created_at: AwareDatetime


class Tag(Record, ids=ids.number(8), role="harmless"):
    name: Name


class Board(Record, ids=ID):
    name: Name
    description: str | None = None
    board_kind: Literal["public", "private", "share"] = "public"
    state: State = "active"
    workspace_id: str
    parent_board_id: str | None = None
    """Set on the hidden board that holds another's subitems."""
    creator_id: str
    owner_ids: Ids = ()
    subscriber_ids: Ids = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.state == "deleted"


class Group(Record, ids=ids.token("group_mk", 6, SUFFIX)):
    board_id: str
    title: Name
    color: Harmless[str] = "#579bfc"
    position: Harmless[float]
    state: State = "active"

    def gone(self) -> bool:
        return self.state == "deleted"


class Column(Record):
    board_id: str
    key: str
    """The id that the API shows, which is unique only on its board."""
    title: Name
    type: ColumnType
    description: str | None = None
    labels: Map[str] = EMPTY
    """The choices of a status or dropdown, by their index."""
    board_ids: Ids = ()
    """The boards whose items a board_relation may link."""
    position: Harmless[float]

    def shown_as(self) -> str:
        return self.key


class Item(Record, ids=ID):
    board_id: str
    group_id: str
    parent_item_id: str | None = None
    name: Name
    values: Map[Any] = EMPTY
    """What each filled column means, by its key: a label, text, a number, an ISO date, True, or a tuple of labels,
    of ids or of a timeline's two dates."""
    captions: Harmless[Map[str]] = EMPTY
    """What goes with a value: the text of a link or an email address, or a phone number's country."""
    state: State = "active"
    position: Harmless[float]
    creator_id: str
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        return {"group": world.require(Group, self.group_id).title}

    def gone(self) -> bool:
        return self.state == "deleted"


class Update(Record, ids=ID, undo="leaves_trace"):
    """A comment on an item, or a reply to one."""

    item_id: str
    parent_id: str | None = None
    body: Annotated[str, Field(min_length=1)]
    creator_id: str
    liker_ids: Harmless[Ids] = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        return {"text": text_of(self.body)}

    def note_on(self) -> str | None:
        return self.item_id


class Notification(Record, ids=ID, undo="impossible"):
    user_id: str
    target_id: str
    text: Annotated[str, Field(min_length=1)]
    created_at: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery((world.require(User, self.user_id).email,), self.text)


class Activity(Record, role="derived"):
    board_id: str
    item_id: str
    column_key: str | None = None
    user_id: str
    event: str
    data: Map[Any]
    created_at: AwareDatetime
