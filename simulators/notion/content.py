"""The blocks of a page. Every change ends by bringing the page's `text` up to date."""

from collections.abc import Sequence
from typing import Any

from simulators.core import ApiError, World
from simulators.notion import markdown, richtext, workspace
from simulators.notion.drafts import SETTINGS, SUBPAGES, Draft
from simulators.notion.records import Authored, Block, Database, Page, User

LEAVES = ("divider", "code", "bookmark", "table_row", "child_database")


def children(world: World, parent_id: str) -> list[Block]:
    return sorted(world.all(Block, parent_id=parent_id, in_trash=False), key=lambda block: block.position)


def subpage(world: World, id: str) -> Page | Database | None:
    return world.get(Page, id) or world.get(Database, id)


def outline(world: World, parent_id: str, *, with_subpages: bool = True) -> list[Draft]:
    drafts = []
    for block in children(world, parent_id):
        if not (found := subpage(world, block.id)):
            below = outline(world, block.id, with_subpages=with_subpages)
            drafts.append(Draft(block.type, block.spans, dict(block.settings), block.cells, below, block.id))
        elif with_subpages:
            drafts.append(Draft(block.type, richtext.unstyled(found.title), id=block.id))
    return drafts


def append(
    world: World, parent: Page | Block, drafts: Sequence[Draft], by: User, index: int | None = None
) -> list[Block]:
    siblings = children(world, parent.id)
    made = [_add(world, parent, draft, by) for draft in drafts]
    index = len(siblings) if index is None else index
    _arrange(world, [*siblings[:index], *made, *siblings[index:]])
    _refresh(world, _page_id(parent), by)
    return made


def change(world: World, block: Block, by: User, **changes: Any) -> Block:
    block = world.update(block, **changes, **workspace.edited(world, by))
    _check_fit(world.get(Block, block.parent_id), block)
    _refresh(world, block.page_id, by)
    return block


def rewrite(world: World, page: Page, drafts: Sequence[Draft], by: User, *, may_delete_subpages: bool) -> None:
    """Blocks that read the same as before keep their ids, and so their comments."""
    unmatched, blocks = outline(world, page.id), []
    for draft in drafts:
        same = (old for old in unmatched if old.id == draft.id or markdown.render([old]) == markdown.render([draft]))
        if old := next(same, None):
            unmatched.remove(old)
        blocks.append(world.require(Block, str(old.id)) if old else _add(world, page, draft, by))
    for old in unmatched:
        if found := subpage(world, str(old.id)):
            if not may_delete_subpages:
                raise ApiError(f"This would delete '{found.title}'. Keep its tag, or set allow_deleting_content.")
            world.update(found, in_trash=True)
        world.update(world.require(Block, str(old.id)), in_trash=True)
    _arrange(world, blocks)
    _refresh(world, page.id, by)


def mirror(world: World, found: Page | Database) -> None:
    """Keep the block that stands for a subpage or database in step with it."""
    block, parent = world.get(Block, found.id), world.get(Page, found.parent_id)
    if block and block.parent_id != found.parent_id:
        world.delete(block)
    elif block:
        world.update(block, in_trash=found.in_trash)
        return
    if parent:
        position = max((sibling.position for sibling in children(world, parent.id)), default=0) + 1
        world.add(stand_in(found).but(page_id=parent.id, position=position))


def stand_in(found: Page | Database) -> Block:
    authored = {name: getattr(found, name) for name in Authored.model_fields}
    return Block(
        id=found.id, page_id=found.id, parent_id=found.parent_id or "", type=f"child_{found.__kind__.name}", **authored
    )


def _add(world: World, parent: Page | Block, draft: Draft, by: User) -> Block:
    if draft.type in SUBPAGES:
        raise ApiError("A <page> or <database> tag must name one that is already at the top level of this page.")
    if draft.type == "table" and not draft.children:
        raise ApiError("A table needs at least one table_row in its children.", field="children")
    workspace.check_room(world, parent)
    block = Block(
        id=world.new_id(Block),
        page_id=_page_id(parent),
        parent_id=parent.id,
        type=draft.type,
        spans=draft.spans,
        cells=draft.cells,
        settings=SETTINGS[draft.type] | draft.settings,
        **workspace.created(world, by),
    )
    _check_fit(parent, block)
    world.add(block)
    _arrange(world, [_add(world, block, child, by) for child in draft.children])
    return block


def _check_fit(parent: Page | Block | None, block: Block) -> None:
    type, settings = (parent.type, parent.settings) if isinstance(parent, Block) else ("page", {})
    if type in LEAVES or settings.get("is_toggleable") is False:
        raise ApiError(f"A {type} block does not support children.", field="children")
    if (type == "table") != (block.type == "table_row"):
        raise ApiError("A table holds only table_row blocks, and nothing else holds them.", field="children")
    if type == "table" and len(block.cells) != settings["table_width"]:
        raise ApiError("Number of cells in table row must match the table width of the parent table.", field="cells")


def _arrange(world: World, blocks: Sequence[Block]) -> None:
    for position, block in enumerate(blocks):
        world.update(block, position=position)


def _page_id(parent: Page | Block) -> str:
    return parent.page_id if isinstance(parent, Block) else parent.id


def _refresh(world: World, page_id: str, by: User) -> None:
    text = markdown.render(outline(world, page_id, with_subpages=False), styles=False)
    world.update(world.require(Page, page_id), text=text, **workspace.edited(world, by))
