from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Part, Record, World

PropertyType = Literal[
    "title",
    "rich_text",
    "number",
    "select",
    "multi_select",
    "status",
    "date",
    "people",
    "checkbox",
    "url",
    "email",
    "phone_number",
    "relation",
    "rollup",
    "unique_id",
    "created_time",
    "created_by",
    "last_edited_time",
    "last_edited_by",
]


class Span(Part):
    """A run of rich text."""

    text: str
    link: str | None = None
    styles: tuple[str, ...] = ()
    color: str = "default"
    mention: tuple[Literal["user", "page", "database", "date"], str] | None = None
    """What is mentioned, and its id or date."""


Spans = tuple[Span, ...]


class Option(Part):
    id: str
    name: str
    color: str = "default"


class Property(Part):
    id: str
    name: str
    type: PropertyType
    options: tuple[Option, ...] = ()
    settings: Map[Any] = EMPTY
    """A number's format, a relation's data source, what a rollup gathers, or an id's prefix."""


class User(Record):
    name: str
    email: str | None = None
    """The integration's bot has none."""


class Authored(Part):
    created_time: AwareDatetime
    created_by: str
    last_edited_time: Harmless[AwareDatetime]
    last_edited_by: Harmless[str]
    in_trash: bool = False


class Page(Record, Authored):
    """A page of the wiki, or an entry in a database."""

    parent_id: str | None
    """A page or a data source. None at the top of the workspace."""
    title: str
    properties: Map[Any] = EMPTY
    """By name, without the title and without what is empty or unchecked. An option is its name, a date is ISO text
    (`start/end` for a range), and people and relations are sorted ids."""
    text: str = ""
    """The content as Markdown without styles. Changes to a page's blocks are graded here, whichever route made them."""
    published: bool = False
    is_locked: bool = False
    number: Harmless[int] = 0
    """What a unique_id property shows."""
    styled: Harmless[Map[Spans]] = EMPTY
    """The rich text behind the text properties, by property id."""
    icon: Harmless[Map[Any] | None] = None
    cover: Harmless[Map[Any] | None] = None

    def gone(self) -> bool:
        return self.in_trash

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), f"{self.title}\n{self.text}") if self.published else None


class Database(Record, Authored):
    parent_id: str | None
    title: str
    description: str = ""
    is_inline: Harmless[bool] = False
    icon: Harmless[Map[Any] | None] = None

    def gone(self) -> bool:
        return self.in_trash


class DataSource(Record, Authored):
    """A table of pages. Most databases have exactly one."""

    parent_id: str
    """Its database."""
    title: str
    properties: tuple[Property, ...]

    def implied(self, world: World) -> dict[str, Any]:
        return {"property_types": {found.name: found.type for found in self.properties}}

    def gone(self) -> bool:
        return self.in_trash


class Block(Record, Authored, role="derived"):
    """A subpage or a database stands in its parent's content as a block with its own id."""

    page_id: str
    parent_id: str
    type: str
    spans: Spans = ()
    cells: tuple[Spans, ...] = ()
    settings: Map[Any] = EMPTY
    position: Harmless[int] = 0

    def gone(self) -> bool:
        return self.in_trash


class Comment(Record, undo="leaves_trace"):
    page_id: str
    parent_id: str
    """The page, or one of its blocks."""
    discussion_id: str
    text: str
    spans: Harmless[Spans]
    resolved: bool = False
    created_time: AwareDatetime
    created_by: str
    last_edited_time: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        users = (world.get(User, span.mention[1]) for span in self.spans if span.mention)
        mentioned = tuple(user.email for user in users if user and user.email)
        return Delivery(mentioned, self.text) if mentioned else None

    def note_on(self) -> str | None:
        return self.page_id
