"""Blocks that are not yet stored, and how a request describes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from simulators.core import ApiError, Body, Json, World, doc
from simulators.notion import richtext
from simulators.notion.records import Spans
from simulators.notion.richtext import RichText

Children = Annotated[
    list[dict[str, Any]],
    doc(
        'Blocks such as {"paragraph": {"rich_text": [...]}}. Also heading_1 to heading_3, bulleted_list_item, '
        "numbered_list_item, to_do, toggle, quote, callout, code, divider, bookmark, table and table_row",
        max_length=100,
    ),
]

MAX_LEVELS = 3
SUBPAGES = ("child_page", "child_database")
SETTINGS: Mapping[str, Json] = {
    **{type: {} for type in ("paragraph", "bulleted_list_item", "numbered_list_item", "toggle", "quote", "divider")},
    **{f"heading_{level}": {"is_toggleable": False} for level in (1, 2, 3)},
    "to_do": {"checked": False},
    "callout": {"icon": None},
    "code": {"language": "plain text"},
    "bookmark": {"url": ""},
    "table": {"table_width": 0, "has_column_header": False, "has_row_header": False},
    "table_row": {},
}
"""Each type of block, with the defaults of what it has besides text."""
TEXTLESS = ("divider", "bookmark", "table", "table_row", *SUBPAGES)
READ_ONLY = frozenset(
    {
        "object",
        "id",
        "type",
        "parent",
        "created_time",
        "created_by",
        "last_edited_time",
        "last_edited_by",
        "has_children",
    }
)


@dataclass
class Draft:
    type: str
    spans: Spans = ()
    settings: Json = field(default_factory=dict)
    cells: tuple[Spans, ...] = ()
    children: list["Draft"] = field(default_factory=list)
    id: str | None = None
    """The stored block that it was read from."""


class BlockContent(Body):
    ignored = frozenset({"caption"})

    rich_text: RichText = []
    color: str = "default"
    checked: bool = False
    is_toggleable: bool = False
    icon: dict[str, Any] | None = None
    language: str = "plain text"
    url: str = ""
    table_width: int = 0
    has_column_header: bool = False
    has_row_header: bool = False
    cells: list[RichText] = []
    children: Children = []

    def fields(self, world: World, type: str) -> Json:
        """Those of a block's `spans`, `cells` and `settings` that were given."""
        own = {*SETTINGS[type], "color", "children", "cells" if type == "table_row" else "color"}
        if foreign := sorted(self.model_fields_set - own - (set() if type in TEXTLESS else {"rich_text"})):
            raise ApiError(f"A {type} block does not take {', '.join(foreign)}.", field=foreign[0])
        texts = {
            "spans": richtext.spans(world, self.rich_text) if "rich_text" in self.model_fields_set else None,
            "cells": tuple(richtext.spans(world, cell) for cell in self.cells) or None,
        }
        settings = self.given("rich_text", "cells", "children")
        return {name: value for name, value in texts.items() if value is not None} | {"settings": settings}


def described(block: Mapping[str, Any]) -> tuple[str, BlockContent]:
    """A block's type and content, from the one key that names them."""
    keys = [key for key in block if key not in (*READ_ONLY, "archived", "in_trash")]
    if len(keys) != 1 or keys[0] not in SETTINGS:
        message = f"A block takes exactly one of {', '.join(SETTINGS)}, instead had: {', '.join(keys) or 'none'}."
        raise ApiError(message, field="children")
    return keys[0], BlockContent.model_validate(block[keys[0]])


def drafted(world: World, blocks: list[Json], level: int = 1) -> list[Draft]:
    if blocks and level > MAX_LEVELS:
        raise ApiError("One request can nest blocks two levels deep.", field="children")
    drafts = []
    for type, content in map(described, blocks):
        if type not in TEXTLESS and "rich_text" not in content.model_fields_set:
            raise ApiError(f"{type}.rich_text should be defined.", reason="missing", field="rich_text")
        drafts.append(Draft(type, children=drafted(world, content.children, level + 1), **content.fields(world, type)))
    return drafts
