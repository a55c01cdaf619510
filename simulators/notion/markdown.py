"""Blocks as Markdown and back: a line is a block, and indenting it makes it a child of the one above."""

import re
from collections.abc import Iterator, Sequence

from simulators.core import ApiError
from simulators.notion import richtext, workspace
from simulators.notion.drafts import Draft

# What goes before and after the text. The first that fits a line gives its type.
FORMS = {
    "heading_1": ("# ", ""),
    "heading_2": ("## ", ""),
    "heading_3": ("### ", ""),
    "to_do": ("- [ ] ", ""),
    "bulleted_list_item": ("- ", ""),
    "numbered_list_item": ("1. ", ""),
    "quote": ("> ", ""),
    "callout": ("<callout>", "</callout>"),
    "toggle": ("<details><summary>", "</summary></details>"),
    "paragraph": ("", ""),
}
TICKED = "- [x] "
SUBPAGE = re.compile(r'<(page|database) url="[^"]*([0-9a-f]{32})">.*')
RULE = re.compile(r"\|[\s:|]*-[\s:|-]*")


def render(drafts: Sequence[Draft], *, styles: bool = True) -> str:
    return "\n".join(line for draft in drafts for line in _lines(draft, styles))


def parse(text: str) -> list[Draft]:
    top: list[Draft] = []
    open_blocks: list[tuple[int, Draft]] = []
    lines = iter(text.split("\n"))
    for line in lines:
        body = line.strip()
        if not body or RULE.fullmatch(body):
            continue
        margin = line[: line.index(body)]
        while open_blocks and open_blocks[-1][0] >= len(margin):
            open_blocks.pop()
        if len(open_blocks) >= workspace.MAX_NESTING:
            raise ApiError(f"Content nests at most {workspace.MAX_NESTING} levels deep.")
        siblings = open_blocks[-1][1].children if open_blocks else top
        if body.startswith("|"):
            _add_row(siblings, body)
            continue
        siblings.append(_code(body, lines, margin) if body.startswith("```") else _block(body))
        if siblings[-1].type in FORMS and not siblings[-1].type.startswith("heading"):
            open_blocks.append((len(margin), siblings[-1]))
    return top


def _lines(draft: Draft, styles: bool) -> list[str]:
    text = richtext.to_markdown(draft.spans, styles=styles)
    match draft.type:
        case "divider":
            return ["---"]
        case "bookmark":
            return [draft.settings["url"]]
        case "code":
            return [f"```{draft.settings.get('language', '')}", *richtext.plain(draft.spans).split("\n"), "```"]
        case "child_page" | "child_database":
            tag = draft.type.removeprefix("child_")
            return [f'<{tag} url="{workspace.url(str(draft.id))}">{text}</{tag}>']
        case "table":
            rows = [[richtext.to_markdown(cell, styles=styles) for cell in row.cells] for row in draft.children]
            rows.insert(1, ["---"] * draft.settings["table_width"])
            return [f"| {' | '.join(row)} |" for row in rows]
    before, after = (TICKED, "") if draft.settings.get("checked") else FORMS[draft.type]
    own = before + text.replace("\n", "<br>" if styles else "\n") + after
    return [own, *(f"\t{line}" for child in draft.children for line in _lines(child, styles))]


def _block(line: str) -> Draft:
    if line == "---":
        return Draft("divider")
    if found := SUBPAGE.fullmatch(line):
        return Draft(f"child_{found[1]}", id=workspace.dashed(found[2]))
    for other, usual in ((r"^[0-9]{1,3}\. ", "1. "), (r"^[*+] ", "- "), (r"^#{4,6} ", "### ")):
        line = re.sub(other, usual, line)
    settings = {"checked": True} if line.lower().startswith(TICKED) else {}
    line = FORMS["to_do"][0] + line[len(TICKED) :] if settings else line
    type, (before, after) = next(
        form for form in FORMS.items() if line.startswith(form[1][0]) and line.endswith(form[1][1])
    )
    text = line.removeprefix(before).removesuffix(after).replace("<br>", "\n")
    return Draft(type, richtext.from_markdown(text), settings)


def _code(fence: str, lines: Iterator[str], margin: str) -> Draft:
    code = []
    for line in lines:
        if line.strip() == "```":
            break
        code.append(line.removeprefix(margin))
    return Draft("code", richtext.unstyled("\n".join(code)), {"language": fence.strip("` ") or "plain text"})


def _add_row(siblings: list[Draft], line: str) -> None:
    cells = tuple(richtext.from_markdown(cell.strip()) for cell in line[1:].removesuffix("|").split("|"))
    if not siblings or siblings[-1].type != "table" or siblings[-1].settings["table_width"] != len(cells):
        siblings.append(Draft("table", settings={"table_width": len(cells), "has_column_header": True}))
    siblings[-1].children.append(Draft("table_row", cells=cells))
