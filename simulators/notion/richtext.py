"""Rich text: as a request gives it, as a reply shows it, and as inline Markdown."""

import re
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, World, doc
from simulators.notion import workspace
from simulators.notion.records import Database, Page, Span, Spans, User

MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~", "code": "`"}
INLINE = re.compile(
    r"\*\*(?P<bold>[^*]+)\*\*|\*(?P<italic>[^*\s][^*]*)(?<!\s)\*|~~(?P<strikethrough>[^~]+)~~|`(?P<code>[^`]+)`"
    r"|\[(?P<label>[^\[\]]+)\]\((?P<link>[^()\s]+)\)"
)


class Link(Body):
    ignored = frozenset({"type"})

    url: str


class Content(Body):
    content: Annotated[str, doc(max_length=2000)]
    link: Link | None = None


class Reference(Body):
    ignored = frozenset({"object", "type", "name", "avatar_url", "person", "bot"})

    id: str


class Day(Body):
    start: str


class Mention(Body):
    ignored = frozenset({"type"})

    user: Reference | None = None
    page: Reference | None = None
    database: Reference | None = None
    date: Day | None = None

    def span(self, world: World) -> Span:
        if self.user:
            user = workspace.find(world, User, self.user.id)
            return Span(text=f"@{user.name}", mention=("user", user.id))
        if self.page:
            page = workspace.find(world, Page, self.page.id)
            return Span(text=page.title, mention=("page", page.id))
        if self.database:
            database = workspace.find(world, Database, self.database.id)
            return Span(text=database.title, mention=("database", database.id))
        if self.date:
            return Span(text=self.date.start, mention=("date", self.date.start))
        raise ApiError("A mention needs a user, page, database or date.", field="mention")


class Annotations(Body):
    bold: bool = False
    italic: bool = False
    strikethrough: bool = False
    underline: bool = False
    code: bool = False
    color: str = "default"


class Run(Body):
    ignored = frozenset({"plain_text", "href"})

    type: Literal["text", "mention"] = "text"
    text: Content | None = None
    mention: Mention | None = None
    annotations: Annotations = Annotations()

    def span(self, world: World) -> Span:
        if self.mention:
            span = self.mention.span(world)
        elif self.text:
            span = Span(text=self.text.content, link=self.text.link.url if self.text.link else None)
        else:
            raise ApiError('Rich text is a list of {"text": {"content": ...}} or of mentions.', field="text")
        return span.but(styles=[name for name, on in self.annotations if on is True], color=self.annotations.color)


RichText = Annotated[list[Run], doc(max_length=100)]


def spans(world: World, given: list[Run]) -> Spans:
    return tuple(run.span(world) for run in given)


def runs(text: str) -> list[Json]:
    """Plain text as a request gives it."""
    return [{"text": {"content": text}}]


def unstyled(text: str) -> Spans:
    return (Span(text=text),) if text else ()


def plain(spans: Spans) -> str:
    return "".join(span.text for span in spans)


def shown(spans: Spans) -> list[Json]:
    """Annotations are given only where there are any."""
    result = []
    for span in spans:
        run: Json = {
            "type": "text",
            "text": {"content": span.text} | ({"link": {"url": span.link}} if span.link else {}),
        }
        if span.mention:
            kind, value = span.mention
            run = {"type": "mention", "mention": {"type": kind, kind: {"start" if kind == "date" else "id": value}}}
        if span.styles or span.color != "default":
            run["annotations"] = Annotations.model_validate(
                dict.fromkeys(span.styles, True) | {"color": span.color}
            ).model_dump()
        result.append(run | {"plain_text": span.text})
    return result


def to_markdown(spans: Spans, *, styles: bool) -> str:
    def spell(span: Span) -> str:
        mark = next((MARKS[style] for style in span.styles if styles and style in MARKS), "")
        is_page = span.mention and span.mention[0] in ("page", "database")
        link = workspace.url(span.mention[1]) if span.mention and is_page else span.link
        return f"[{span.text}]({link})" if link else f"{mark}{span.text}{mark}"

    return "".join(map(spell, spans))


def from_markdown(text: str) -> Spans:
    found: list[Span] = []
    position = 0
    for match in INLINE.finditer(text):
        style = str(match.lastgroup)
        span = (
            Span(text=match["label"], link=match["link"])
            if style == "link"
            else Span(text=match[style], styles=(style,))
        )
        found += [*unstyled(text[position : match.start()]), span]
        position = match.end()
    return (*found, *unstyled(text[position:]))
