from typing import Annotated, Literal, Self

from pydantic import model_validator

from simulators import core
from simulators.core import ApiError, Body, Csv, Json, Request, Text, World, doc
from simulators.notion import content, markdown, present, rules, schema, values, workspace
from simulators.notion.drafts import Children, drafted
from simulators.notion.records import Page
from simulators.notion.richtext import runs
from simulators.notion.routes import Decoration, Parent, Trashable, api, is_legacy

MAX_CONTENT = 500_000
LISTS = ("title", "rich_text", "people", "relation")
ENTRY = {"page_id": "entry_id"}

Selection = Annotated[Text, doc("Text on the page, whole or as start...end")]


class NewPage(Body):
    parent: Parent
    properties: values.Values = {}
    children: Children = []
    markdown: Annotated[str, doc("The content, in place of children")] = ""
    icon: Decoration = None
    cover: Decoration = None


class PageChanges(Trashable):
    properties: values.Values = {}
    is_locked: bool = False
    erase_content: bool = False
    icon: Decoration = None
    cover: Decoration = None


class Move(Body):
    parent: Parent


class Rewrite(Body):
    allow_deleting_content: Annotated[bool, doc("Lets subpages whose tags are left out go to the trash")] = False


class ReplaceContent(Rewrite):
    new_str: str

    def applied(self, source: str) -> str:
        return self.new_str


class Substitution(Body):
    old_str: Text
    new_str: str
    replace_all_matches: bool = False


class UpdateContent(Rewrite):
    content_updates: Annotated[list[Substitution], doc(max_length=100)]

    def applied(self, source: str) -> str:
        for update in self.content_updates:
            count = source.count(update.old_str)
            if count == 0 or (count > 1 and not update.replace_all_matches):
                raise ApiError(f"Found {count} matches for '{update.old_str}', where one is needed.", field="old_str")
            if len(source) + count * len(update.new_str) > MAX_CONTENT:
                raise ApiError(f"A page holds at most {MAX_CONTENT:,} characters.", field="new_str")
            source = source.replace(update.old_str, update.new_str)
        return source


class InsertContent(Rewrite):
    content: str
    after: Selection | None = None

    def applied(self, source: str) -> str:
        end = selected(source, self.after)[1] if self.after else len(source)
        return f"{source[:end]}\n{self.content}\n{source[end:]}"


class ReplaceRange(Rewrite):
    content: str
    content_range: Selection

    def applied(self, source: str) -> str:
        start, end = selected(source, self.content_range)
        return source[:start] + self.content + source[end:]


class MarkdownChange(Body):
    type: Literal["update_content", "replace_content", "insert_content", "replace_content_range"]
    update_content: UpdateContent | None = None
    replace_content: ReplaceContent | None = None
    insert_content: InsertContent | None = None
    replace_content_range: ReplaceRange | None = None

    @model_validator(mode="after")
    def _has_its_command(self) -> Self:
        if self.model_dump(exclude_none=True).keys() != {"type", self.type}:
            raise ValueError(f"give {self.type} and no other command")
        return self


def selected(source: str, selection: str) -> tuple[int, int]:
    first, _, last = (selection, "", "") if selection in source else selection.partition("...")
    start = source.find(first)
    end = source.find(last, start + len(first))
    if -1 in (start, end):
        raise ApiError(f"The page has no text that matches '{selection}'.")
    return start, end + len(last)


@api.post(
    "/pages",
    example={
        "parent": {"data_source_id": "<data_source_id>"},
        "properties": {"Name": {"title": runs("Order chairs")}, "Due": {"date": {"start": "2027-04-01"}}},
        "children": [{"paragraph": {"rich_text": runs("Twelve, in grey.")}}],
    },
)
def create_page(world: World, request: Request, body: NewPage) -> Json:
    """Create a page: add a row, record or entry to a database, or write a new document under another page.

    Under a page, the only property is title. In a database, get its data source first for the properties and types.
    """
    if body.children and body.markdown:
        raise ApiError("Give children or markdown, not both.", field="markdown")
    drafts = drafted(world, body.children) + markdown.parse(body.markdown)
    page = rules.add_page(
        world, body.parent.find(world), body.properties, drafts, workspace.bot(world), icon=body.icon, cover=body.cover
    )
    return present.page(world, page, legacy=is_legacy(request))


@api.get("/pages/{page_id}", using=ENTRY)
def get_page(world: World, request: Request, page_id: str, filter_properties: Csv[str] | None = None) -> Json:
    """Get a page's title and properties. Its text is not included: read it as Markdown, or list its blocks."""
    return present.page(world, workspace.find(world, Page, page_id), filter_properties, legacy=is_legacy(request))


@api.patch(
    "/pages/{page_id}",
    example={"properties": {"Status": {"status": {"name": "Done"}}}},
    using=ENTRY,
    read_back="get_page",
)
def update_page(world: World, request: Request, page_id: str, body: PageChanges) -> Json:
    """Update the properties of a database row or page, rename it, or archive (delete) or restore it with in_trash.

    Properties that are not named stay as they are. A list, such as people or multi_select, is replaced whole.
    """
    page, bot = workspace.find(world, Page, page_id), workspace.bot(world)
    if body.erase_content:
        content.rewrite(world, workspace.editable(world, page), [], bot, may_delete_subpages=True)
    written = values.written(world, page, body.properties) if body.properties else {}
    changes = body.given("properties", "erase_content", "in_trash", "archived") | body.trashing | written
    return present.page(world, rules.change(world, page, bot, **changes), legacy=is_legacy(request))


@api.post("/pages/{page_id}/move", example={"parent": {"page_id": "<archive_id>"}})
def move_page(world: World, page_id: str, body: Move) -> Json:
    """Move a page under another page or into a data source. A row that leaves its database loses its properties."""
    page = rules.move(world, workspace.find(world, Page, page_id), body.parent.find(world), workspace.bot(world))
    return present.page(world, page)


@api.get("/pages/{page_id}/properties/{property_id}", using=ENTRY)
def get_page_property(world: World, page: core.Page, page_id: str, property_id: str) -> Json:
    """Get one property of a page. Text, people and relations come as a list of items."""
    holder = workspace.find(world, Page, page_id)
    known = schema.require(schema.of(world, holder), property_id)
    item = {"object": "property_item", **present.value(world, holder, known)}
    if known.type not in LISTS:
        return item
    found = page.of(item[known.type])
    shown = present.listed("property_item", [item | {known.type: part} for part in found.items], found)
    return shown | {"property_item": {"id": known.id, "type": known.type, known.type: {}}}


@api.get("/pages/{page_id}/markdown")
def get_page_markdown(world: World, page_id: str) -> Json:
    """Read the whole text of a page, such as a policy, handbook or runbook, as Markdown, nested blocks included."""
    id = workspace.find(world, Page, page_id).id
    source = markdown.render(content.outline(world, id))
    return {"object": "page_markdown", "id": id, "markdown": source, "truncated": False, "unknown_block_ids": []}


@api.patch(
    "/pages/{page_id}/markdown",
    example={"type": "update_content", "update_content": {"content_updates": [{"old_str": "June", "new_str": "July"}]}},
)
def update_page_markdown(world: World, page_id: str, body: MarkdownChange) -> Json:
    """Edit the text of a page as Markdown: find and replace, insert or append, or replace all of it."""
    page, command = workspace.editable(world, workspace.find(world, Page, page_id)), getattr(body, body.type)
    drafts = markdown.parse(command.applied(markdown.render(content.outline(world, page.id))))
    content.rewrite(world, page, drafts, workspace.bot(world), may_delete_subpages=command.allow_deleting_content)
    return get_page_markdown(world, page.id)
