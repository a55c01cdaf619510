from typing import Annotated, Literal

from pydantic import ConfigDict

from simulators import core
from simulators.core import ApiError, Body, Json, World, doc
from simulators.notion import content, present, rules, workspace
from simulators.notion.drafts import Children, described, drafted
from simulators.notion.records import Block, Page
from simulators.notion.richtext import Reference, runs
from simulators.notion.routes import Trashable, api

ON_PAGE = {"block_id": "page_id"}


class Position(Body):
    type: Literal["start", "end", "after_block"]
    after_block: Reference | None = None


class Addition(Body):
    children: Children
    position: Position = Position(type="end")
    after: Annotated[str | None, doc("The id of the block to follow, in place of position")] = None

    def index(self, siblings: list[Block]) -> int | None:
        if self.after is None and self.position.type != "after_block":
            return 0 if self.position.type == "start" else None
        after = workspace.dashed(self.position.after_block.id if self.position.after_block else self.after or "")
        for index, sibling in enumerate(siblings, 1):
            if sibling.id == after:
                return index
        raise ApiError(f"The block {after} is not a child of this parent.", field="after")


class BlockChanges(Trashable):
    """The block's type as a key, holding what changes, such as rich_text or checked."""

    model_config = ConfigDict(extra="allow")


def find_block(world: World, block_id: str) -> Block:
    found = content.subpage(world, workspace.dashed(block_id))
    return content.stand_in(found) if found else workspace.find(world, Block, block_id)


def trash(world: World, block: Block, in_trash: bool) -> None:
    if found := content.subpage(world, block.id):
        rules.change(world, found, workspace.bot(world), in_trash=in_trash)
    else:
        content.change(world, block, workspace.bot(world), in_trash=in_trash)


@api.get("/blocks/{block_id}")
def get_block(world: World, block_id: str) -> Json:
    """Get one block of a page's content."""
    return present.block(world, find_block(world, block_id))


@api.get("/blocks/{block_id}/children", using=ON_PAGE)
def list_block_children(world: World, page: core.Page, block_id: str) -> Json:
    """Read the content of a page or block: its paragraphs, lists, to-dos, tables and subpages. A page's id works here.

    It gives one level. Ask again for each block that has_children.
    """
    found = page.of(content.children(world, find_block(world, block_id).id))
    return present.listed("block", [present.block(world, block) for block in found.items], found)


@api.patch(
    "/blocks/{block_id}/children",
    example={"children": [{"to_do": {"rich_text": runs("Book the van")}}]},
    using=ON_PAGE,
    read_back="list_block_children",
)
def append_block_children(world: World, block_id: str, body: Addition) -> Json:
    """Add text to a page, or under a block: append or insert paragraphs, headings, list items, to-dos or table rows."""
    block = find_block(world, block_id)
    parent = workspace.editable(world, world.get(Page, block.id) or block)
    index = body.index(content.children(world, parent.id))
    made = content.append(world, parent, drafted(world, body.children), workspace.bot(world), index)
    return present.listed("block", [present.block(world, block) for block in made])


@api.patch("/blocks/{block_id}", example={"to_do": {"checked": True}}, read_back="get_block")
def update_block(world: World, block_id: str, body: BlockChanges) -> Json:
    """Edit a block on a page: replace its text, tick a to-do, change a table row's cells, or restore it."""
    block = find_block(world, block_id)
    if body.model_extra:
        type, given = described(body.model_extra)
        if type != block.type:
            raise ApiError(f"Expected block type {block.type} in the request body. A block's type cannot change.")
        if given.model_fields_set & {"children", "table_width"}:
            raise ApiError("An update cannot set children or table_width.")
        changes = given.fields(world, type)
        changes["settings"] = {**block.settings, **changes["settings"]}
        content.change(world, workspace.editable(world, block), workspace.bot(world), **changes)
    if body.trashing:
        trash(world, block, **body.trashing)
    return get_block(world, block_id)


@api.delete("/blocks/{block_id}")
def delete_block(world: World, block_id: str) -> Json:
    """Remove a block from a page, with what is nested in it. Given a page's id, it moves the page to the trash."""
    trash(world, workspace.editable(world, find_block(world, block_id)), in_trash=True)
    return get_block(world, block_id)
