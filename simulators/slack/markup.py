"""Turns Slack's markup, blocks and attachments into the text that a reader sees."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

SHOWN_KEYS = ("pretext", "author_name", "title", "text", "alt_text", "url", "title_link", "footer", "fallback")
INLINE_BLOCKS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
REFERENCE = re.compile(r"<([@#!][^<>|\s]+|[a-z]+:[^<>|\s]+)(?:\|([^<>]*))?>")


def lines(node: Any) -> Iterator[str]:
    """The markup inside blocks or attachments, however they nest."""
    if isinstance(node, tuple):
        for item in node:
            yield from lines(item)
    elif isinstance(node, Mapping):
        match node.get("type"):
            case "user":
                yield f"<@{node.get('user_id')}>"
            case "channel":
                yield f"<#{node.get('channel_id')}>"
            case kind if kind in INLINE_BLOCKS:
                yield "".join(lines(node.get("elements")))
            case None if isinstance(node.get("value"), str | int | float):
                yield f"{node.get('title', '')} {node['value']}".strip()
            case _:
                yield from (node[key] for key in SHOWN_KEYS if isinstance(node.get(key), str))
                yield from lines(tuple(node.values()))


def spelt(markup: str, name_of: Callable[[str], str | None]) -> str:
    """`name_of` gives the name of a user, channel or user group by its id."""

    def spell(found: re.Match[str]) -> str:
        target, label = found.groups()
        if target[0] not in "@#!":
            return f"{label} ({target})" if label else target
        if target.startswith("!date"):
            return label or ""
        id = target[1:].removeprefix("subteam^")
        return ("#" if target[0] == "#" else "@") + (name_of(id) or (label or id).lstrip("@"))

    return REFERENCE.sub(spell, markup).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def mentioned(markup: str) -> list[str]:
    return [target[1:] for target, _ in REFERENCE.findall(markup) if target[0] == "@"]
