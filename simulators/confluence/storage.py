"""The storage format (XHTML), to and from the document format and plain text."""

import re
from html import escape, unescape
from itertools import groupby
from xml.etree import ElementTree

from simulators.core import ApiError
from simulators.families.atlassian import Node

MAX_DEPTH = 40
NODES = {
    "p": "paragraph",
    "ul": "bulletList",
    "ol": "orderedList",
    "li": "listItem",
    "table": "table",
    "tr": "tableRow",
    "th": "tableHeader",
    "td": "tableCell",
    "blockquote": "blockquote",
    "pre": "codeBlock",
    "hr": "rule",
    "br": "hardBreak",
}
MARKS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "u": "underline", "s": "strike", "code": "code"}
TAGS = {name: tag for tag, name in (NODES | MARKS).items()}
INLINE = ("text", "hardBreak", "mention")
HEADINGS = tuple(f"h{level}" for level in range(1, 7))
LINE_STARTS = {"heading": r"#{1,6} ", "ul": r"[-*] ", "ol": r"\d+\. ", "table": r"\|"}


def to_document(storage: str) -> Node:
    """Refuses markup that is not well formed, as Confluence does."""
    markup = re.sub(r"&\w+;", lambda entity: escape(unescape(entity[0])), storage)
    try:
        root = ElementTree.fromstring(f'<doc xmlns:ac="ac" xmlns:ri="ri">{markup}</doc>')
    except (ElementTree.ParseError, ValueError) as error:
        raise ApiError(f"Error parsing xhtml: {error}. Close every tag, and write & as &amp;.", field="body") from None
    return Node(type="doc", content=_blocks(_children(root, [], 0)))


def to_text(storage: str) -> str:
    return to_document(storage).as_text()


def from_document(node: Node) -> str:
    inner = "".join(map(from_document, node.content))
    if node.type == "mention":
        return f'<ac:link><ri:user ri:account-id="{escape(str(node.attrs.get("id")))}" /></ac:link>'
    if node.type == "text":
        inner = escape(node.text, quote=False)
        for mark in node.marks:
            is_link = mark.type == "link"
            inner = f'<a href="{escape(str(mark.attrs.get("href")))}">{inner}</a>' if is_link else _tagged(mark, inner)
        return inner
    return _tagged(node, inner or escape(node.as_text().strip(), quote=False))


def from_text(text: str) -> str:
    """Blank lines part paragraphs. Lines that open with `# `, `- `, `1. ` or `|` are headings, lists and tables."""

    def shape(line: str) -> str:
        return next((name for name, start in LINE_STARTS.items() if re.match(start, line)), "p" if line else "")

    blocks = []
    for name, group in groupby((escape(line.strip(), quote=False) for line in text.splitlines()), shape):
        lines = list(group)
        split = [line.partition(" ") for line in lines]
        match name:
            case "heading":
                blocks += [f"<h{len(hashes)}>{words}</h{len(hashes)}>" for hashes, _, words in split]
            case "ul" | "ol":
                blocks.append(f"<{name}>{''.join(f'<li>{words}</li>' for _, _, words in split)}</{name}>")
            case "table":
                blocks.append(_table(lines))
            case "p":
                blocks.append(f"<p>{'<br />'.join(lines)}</p>")
    return "".join(blocks)


def from_wiki(markup: str) -> str:
    numbered = re.sub(r"(?m)^# ", "1. ", markup).replace("||", "|")
    return from_text(re.sub(r"(?m)^h([1-6])\. ", lambda heading: "#" * int(heading[1]) + " ", numbered))


def _table(lines: list[str]) -> str:
    rows = [line[1:].removesuffix("|").split("|") for line in lines if not re.fullmatch(r"[|:\s]*-[-|:\s]*", line)]
    tags = ["th", *["td"] * len(rows)]
    cells = ["".join(f"<{tags[n]}>{cell.strip()}</{tags[n]}>" for cell in row) for n, row in enumerate(rows)]
    return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbody></table>"


def _tagged(node: Node, inner: str) -> str:
    tag = f"h{node.attrs.get('level', 1)}" if node.type == "heading" else TAGS.get(node.type)
    if tag in ("br", "hr"):
        return f"<{tag} />"
    return f"<{tag}>{inner}</{tag}>" if tag else inner


def _children(element: ElementTree.Element, marks: list[Node], depth: int) -> list[Node]:
    if depth > MAX_DEPTH:
        raise ApiError(f"The body is nested deeper than the limit of {MAX_DEPTH} levels.", field="body")

    def words(text: str | None) -> list[Node]:
        return [Node(type="text", text=text, marks=marks)] if text else []

    nested = (node for child in element for node in (*_nodes(child, marks, depth + 1), *words(child.tail)))
    return [*words(element.text), *nested]


def _nodes(element: ElementTree.Element, marks: list[Node], depth: int) -> list[Node]:
    """An element that the document format lacks, such as a macro, gives way to its content."""
    tag = element.tag
    if tag == "{ri}user":
        return [Node(type="mention", attrs={"id": element.get("{ri}account-id")})]
    if tag == "a":
        marks = [*marks, Node(type="link", attrs={"href": element.get("href")})]
    elif tag in MARKS:
        marks = [*marks, Node(type=MARKS[tag])]
    content = _children(element, marks, depth)
    if tag in HEADINGS:
        return [Node(type="heading", attrs={"level": int(tag[1])}, content=content)]
    if tag in NODES:
        return [Node(type=NODES[tag], content=content if tag in ("p", "pre") else _blocks(content))]
    return _blocks(content) if tag in ("div", "{ac}parameter", "{ac}plain-text-body", "{ac}task") else content


def _blocks(nodes: list[Node]) -> list[Node]:
    """Loose text becomes a paragraph, and the white space between blocks goes."""
    blocks: list[Node] = []
    for is_inline, group in groupby(nodes, lambda node: node.type in INLINE):
        if not is_inline:
            blocks += group
        elif (paragraph := Node(type="paragraph", content=list(group))).as_text().strip():
            blocks.append(paragraph)
    return blocks
