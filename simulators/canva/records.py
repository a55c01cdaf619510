import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Part, Record, World, ids

ROOT, UPLOADS = "root", "uploads"
FIELD = re.compile(r"\{([^{}]+)\}")
MENTION = re.compile(r"\[(\w+):(\w+)\]")

DesignType = Literal["doc", "email", "presentation", "whiteboard", "custom"]
FieldType = Literal["text", "image", "chart"]
FileType = Literal["pdf", "jpg", "png", "gif", "pptx"]
Action = Literal["autofill", "resize", "merge", "upload"]
ExportBlock = Literal["license_required", "approval_required"]
Tags = Annotated[tuple[str, ...], AfterValidator(lambda tags: tuple(sorted(set(tags))))]


class User(Record, ids=ids.token("oU", 20)):
    display_name: str
    email: str


class Item(Part):
    """Something that a folder holds."""

    folder_id: str = ROOT
    owner_id: str
    trashed: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.trashed


class Folder(Item, Record, ids=ids.token("FAF", 8)):
    name: str


class Asset(Item, Record, ids=ids.token("MAG", 8)):
    """An image."""

    name: str
    tags: Tags = ()
    url: str | None = None
    """Where it was uploaded from."""


class Page(Part):
    width: int
    height: int
    text: str = ""
    """What it says. `{field}` stands for a data field."""


class Artwork(Item):
    title: str = ""
    design_type: DesignType = "custom"
    pages: tuple[Page, ...]
    dataset: Map[FieldType] = EMPTY
    """The fields that autofill can set."""

    @property
    def name(self) -> str:
        return self.title

    def text_of(self, page: Page) -> str:
        return page.text


class BrandTemplate(Artwork, Record, ids=ids.token("EAG", 8)):
    """A design that the team fills in or copies."""


class Design(Artwork, Record, ids=ids.token("DAG", 8)):
    source_id: str | None = None
    """The brand template, design or asset that it was made from."""
    data: Map[Any] = EMPTY
    """By field: a text, an asset's id, or a chart's rows."""
    export_block: ExportBlock | None = None

    def text_of(self, page: Page) -> str:
        return FIELD.sub(lambda field: str(self.data.get(field[1], field[0])), page.text)

    def implied(self, world: World) -> dict[str, Any]:
        return {"text": "\n".join(map(self.text_of, self.pages)), "page_count": len(self.pages)}


class Job(Record, role="derived"):
    """How a caller learns the id of the design or asset that a request made."""

    action: Action
    result_id: str


class Export(Record, role="harmless"):
    design_id: str
    type: FileType
    page_numbers: tuple[int, ...]
    options: Map[Any] = EMPTY
    files: Map[str] = EMPTY
    """The text of each, by its name."""
    error: ExportBlock | None = None


class Comment(Part):
    design_id: str
    author_id: str
    message: str
    created_at: AwareDatetime

    def mentioned(self, world: World) -> list[User]:
        ids = dict.fromkeys(user_id for user_id, _ in MENTION.findall(self.message))
        return [user for id in ids if (user := world.get(User, id))]

    def delivery(self, world: World) -> Delivery | None:
        to = tuple(user.email for user in self.mentioned(world))
        return Delivery(to, self.message) if to else None

    def note_on(self) -> str | None:
        return self.design_id


class Thread(Comment, Record, ids=ids.token("KAG", 8), undo="leaves_trace"):
    assignee_id: str | None = None
    resolver_id: str | None = None


class Reply(Comment, Record, ids=ids.token("KAG", 8), undo="leaves_trace"):
    thread_id: str
