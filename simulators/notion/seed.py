import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from textwrap import dedent
from typing import Any

from simulators.core import Json, Person, Seeder, When
from simulators.notion import content, markdown, richtext, rules, schema, values, workspace
from simulators.notion.drafts import SUBPAGES
from simulators.notion.records import Block, Comment, DataSource, Page, Property, PropertyType, Span, User

Column = PropertyType | Sequence[str] | DataSource | Json
"""A type, a select's options, the data source of a relation, or a definition as the API takes it."""

# Section, title and text. None sets a rule or asks for anything.
NOTES = (
    (
        "Meeting notes",
        "{team} sync, {date}",
        "## Present\n- {host}\n- {guest}\n## Notes\nA routine week. No decisions.",
    ),
    (
        "Meeting notes",
        "{team} retrospective, {date}",
        "## Went well\n- Shorter meetings\n## Follow-ups\n- [x] {guest} to replace the projector",
    ),
    (
        "Meeting notes",
        "Demo day, {date}",
        "{host} showed the new dashboard to {count} colleagues.\n> Clear and quick, said {guest}.",
    ),
    (
        "Life at work",
        "Book club, {date}",
        "{count} readers came, and {host} brought cake.\n- Verdict: slow start, fine ending",
    ),
    ("Life at work", "Meet {host}", "{host} works in {team}, and has been to {count} national parks so far."),
    (
        "Life at work",
        "Volunteering day, {date}",
        "{count} of us cleared the river path. **Thank you** to {guest} for driving.",
    ),
)
BOOKS = ("Plain Words at Work", "The Quiet Ledger", "Small Teams", "Maps of Nowhere", "On Listening", "Slow Growth")
SHELVES = ("Business", "Design", "Fiction")


class Notion(Seeder):
    """Text is Markdown: headings, lists, `- [ ]` to-dos, quotes, code, pipe tables, `<callout>...</callout>` and
    `<details><summary>...</summary></details>`. A line is a block, and an indented one is a child of the one above.
    """

    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email)
        return known or self.world.add(User(id=self.world.new_id(User), name=person.name, email=person.email))

    def page(
        self,
        title: str,
        text: str = "",
        *,
        parent: Page | None = None,
        on: When = None,
        by: Person | None = None,
        **fields: Any,
    ) -> Page:
        """`fields` are any others of `Page`, such as `published` and `is_locked`."""
        return self._add(parent, {"title": richtext.runs(title)}, text, on, by, **fields)

    def database(
        self,
        title: str,
        columns: Mapping[str, Column],
        *,
        parent: Page | None = None,
        description: str = "",
        on: When = 200,
        by: Person | None = None,
    ) -> DataSource:
        """Gives its data source, whose `parent_id` is the database. Unless a column is a title, it gets one: Name."""
        definitions = {name: _definition(column) for name, column in columns.items()}
        if not any("title" in definition for definition in definitions.values()):
            definitions = {"Name": {"title": {}}, **definitions}
        with self.dated(on):
            database = rules.add_database(
                self.world, parent, title, definitions, self._author(by), description=description
            )
        return schema.only_source(self.world, database.id)

    def entry(
        self,
        source: DataSource,
        title: str,
        properties: Mapping[str, Any] | None = None,
        text: str = "",
        *,
        on: When = None,
        by: Person | None = None,
    ) -> Page:
        """A row. Properties take plain values: text, numbers, dates or a pair of them, people, pages, and lists."""
        return self._add(
            source, {"title": richtext.runs(title), **self._given(source.properties, properties or {})}, text, on, by
        )

    def edit(
        self,
        page: Page,
        properties: Mapping[str, Any] | None = None,
        text: str | None = None,
        *,
        on: When,
        by: Person | None = None,
    ) -> Page:
        """A later change to some properties, or to all of the text."""
        page, author = self.world.require(Page, page.id), self._author(by)
        with self.dated(on):
            if text is not None:
                subpages = [draft for draft in content.outline(self.world, page.id) if draft.type in SUBPAGES]
                drafts = markdown.parse(_unwrapped(text)) + subpages
                content.rewrite(self.world, page, drafts, author, may_delete_subpages=False)
            given = self._given(schema.of(self.world, page), properties or {})
            return rules.change(self.world, page, author, **values.written(self.world, page, given))

    def trash(self, page: Page, *, on: When = None, by: Person | None = None) -> Page:
        with self.dated(on):
            return rules.change(self.world, page, self._author(by), in_trash=True)

    def block(self, page: Page, containing: str) -> Block:
        """The first block of the page with this in its text."""
        blocks = self.world.all(Block, page_id=page.id, in_trash=False)
        return next(block for block in blocks if containing in richtext.plain(block.spans))

    def comment(
        self,
        subject: Page | Block | Comment,
        author: Person,
        text: str,
        *,
        on: When = None,
        mentioning: Iterable[Person] = (),
    ) -> Comment:
        """On a comment, it is a reply."""
        mentions = [Span(text=f"@{person.name}", mention=("user", self.user(person).id)) for person in mentioning]
        spans = (*(span for mention in mentions for span in (mention, Span(text=" "))), *richtext.from_markdown(text))
        with self.dated(on), self.world.at(max(self.world.now, subject.created_time + timedelta(minutes=1))):
            return rules.comment(self.world, subject, spans, self.user(author))

    def resolve(self, comment: Comment) -> None:
        """The API no longer lists its discussion."""
        for found in self.world.all(Comment, discussion_id=comment.discussion_id):
            self.world.update(found, resolved=True)

    def setup(self) -> None:
        self.world.add(User(id=self.world.new_id(User), name="Assistant"))

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        random = self.random
        home = self.page(f"{self.world.organization.name} wiki", "Notes and news from around the company.", on=700)
        sections = {name: self.page(name, parent=home, on=650) for name in dict.fromkeys(note[0] for note in NOTES)}
        for _ in self.many(14):
            section, title, text = random.choice(NOTES)
            (host, guest), age = random.sample(self.world.organization.staff, 2), random.randint(5, 300)
            details = {
                "team": host.department,
                "host": host.name,
                "guest": guest.name,
                "count": random.randint(6, 30),
                "date": self.world.today - timedelta(days=age),
            }
            page = self.page(title.format(**details), text.format(**details), parent=sections[section], on=age, by=host)
            if random.random() < 0.3:
                self.comment(page, guest, "Thanks for writing this up.", on=age - 1)
        columns: dict[str, Column] = {"Shelf": SHELVES, "Reader": "people", "Finished": "date", "Rating": "number"}
        books = self.database("Reading log", columns, parent=sections["Life at work"], on=600)
        for _ in self.many(8):
            reader, day = self.colleague(), self.world.today - timedelta(days=random.randint(5, 400))
            read = {"Shelf": random.choice(SHELVES), "Reader": reader, "Finished": day, "Rating": random.randint(2, 5)}
            self.entry(books, random.choice(BOOKS), read, on=day, by=reader)

    def samples(self) -> dict[str, str]:
        home = self.page("Facilities", on=9)
        page = self.page("Office move", "# Plan\nWe move in June.\n- [ ] Label the boxes", parent=home, on=5)
        tasks = self.database("Move tasks", {"Status": "status", "Due": "date"}, parent=page, on=5)
        entries = [self.entry(tasks, name, {"Due": self.world.today}, on=4) for name in ("Pack", "Clean", "Unpack")]
        return {
            "page_id": page.id,
            "archive_id": self.page("Archive", parent=home, on=9).id,
            "entry_id": entries[0].id,
            "property_id": "title",
            "block_id": self.block(page, "Label").id,
            "database_id": tasks.parent_id,
            "data_source_id": tasks.id,
            "comment_id": rules.comment(self.world, page, richtext.unstyled("Booked."), workspace.bot(self.world)).id,
            "user_id": self.user(self.world.organization.me).id,
        }

    def _author(self, person: Person | None) -> User:
        return self.user(person or self.colleague())

    def _add(
        self, parent: Page | DataSource | None, given: Json, text: str, on: When, by: Person | None, **fields: Any
    ) -> Page:
        with self.dated(on):
            return rules.add_page(
                self.world, parent, given, markdown.parse(_unwrapped(text)), self._author(by), **fields
            )

    def _given(self, known: Sequence[Property], properties: Mapping[str, Any]) -> Json:
        """Plain values as a request would give them."""
        types = {name: schema.require(known, name).type for name in properties}
        return {name: {types[name]: self._spelt(types[name], value)} for name, value in properties.items()}

    def _spelt(self, type: PropertyType, value: Any) -> Any:
        items = list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
        match type:
            case "title" | "rich_text":
                return richtext.runs(value or "")
            case "select" | "status":
                return value and {"name": value}
            case "multi_select":
                return [{"name": name} for name in items]
            case "date":
                ends = (end.isoformat() if isinstance(end, date) else end for end in items)
                return dict(zip(("start", "end"), ends, strict=False)) or None
            case "people" | "relation":
                return [{"id": (self.user(item) if isinstance(item, Person) else item).id} for item in items]
        return float(value) if isinstance(value, Decimal) else value


def _definition(column: Column) -> Json:
    if isinstance(column, dict):
        return column
    if isinstance(column, DataSource):
        return {"relation": {"data_source_id": column.id}}
    return {column: {}} if isinstance(column, str) else {"select": {"options": [{"name": name} for name in column]}}


def _unwrapped(text: str) -> str:
    """A scenario's prose is wrapped to fit its source file, and a page must not break its sentences there."""
    return re.sub(r"(?m)(?<=.{80})\n *(?![-#>|`<\s]|\d+\. )(?=.)", " ", dedent(text))
