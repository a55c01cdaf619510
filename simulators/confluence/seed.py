from collections.abc import Iterable
from datetime import timedelta
from inspect import cleandoc
from typing import Literal

from simulators.confluence import present, rules
from simulators.confluence.records import Comment, Page, Space, User
from simulators.confluence.storage import from_text
from simulators.core import Person, Seeder, When
from simulators.families.atlassian import account_id

SPACES = {
    "Finance": "FIN",
    "Operations": "OPS",
    "People": "HR",
    "Sales": "SALES",
    "Marketing": "MKT",
    "Support": "SUP",
    "Engineering": "ENG",
    "Legal": "LEGAL",
}
GUIDES = (
    ("Operations", "Meeting room screens", "Press the round button on the table, then pick the room on your laptop."),
    ("Operations", "Lunch near the office", "- The noodle bar is quickest.\n- The bakery has seats upstairs."),
    ("People", "Book club", "We meet every other month. Last time: a history of lighthouses."),
    ("People", "Summer picnic recap", "About forty people came, and the quiz ended in a tie."),
    ("Engineering", "Editor tips", "Format on save spares a round of review. Most of us use two panes."),
    ("Engineering", "Hack day demos", "- A dark theme for the portal\n- A plant-watering bot"),
    ("Marketing", "Reading list", "Articles that the team liked, on plain writing and on naming things."),
    ("Finance", "Spreadsheet shortcuts", "| Keys | Does |\n| Ctrl+D | Fills down |\n| Ctrl+; | Enters the date |"),
    ("Support", "Kind words from customers", '"Quick, clear and friendly." "Sorted before my coffee went cold."'),
    ("Sales", "Conference impressions", "The stand was busiest at lunch, and the short demo drew most people."),
)
TOPICS = (
    "Went round the table on last week's work.",
    "Looked at the team dashboard, with no surprises.",
    "Shared notes from a recent training session.",
    "Tried a shorter agenda, which people liked.",
    "Tidied the shared folder together.",
    "Heard a short demo from another team.",
    "Talked over what went well last month.",
)
REMARKS = ("Thanks for writing this up.", "Matches my notes.", "Sorry I missed this one.")


class Confluence(Seeder):
    """Bodies are plain text, in which lines that open with `# `, `- `, `1. ` or `|` make headings, lists and tables."""

    def user(self, person: Person) -> User:
        id = account_id(self.world, person.email)
        return self.world.get(User, id) or self.world.add(User(id=id, name=person.name, email=person.email))

    def space(self, name: str, key: str | None = None, *, description: str = "", archived: bool = False) -> Space:
        """The space of this name, made if need be. Each department has one from the start."""
        space = self.world.first(Space, name=name)
        if space is None:
            key, by = key or "".join(filter(str.isalnum, name)).upper(), self.user(self.colleague()).id
            with self.dated(self.random.randint(1000, 1400)):
                space = rules.create_space(self.world, key, name, description, by)
        return self.world.update(space, status="archived") if archived else space

    def page(
        self,
        title: str,
        text: str,
        *,
        space: Space | str = "Operations",
        parent: Page | None = None,
        by: Person | None = None,
        on: When = None,
        labels: Iterable[str] = (),
        status: Literal["current", "draft", "archived", "trashed"] = "current",
    ) -> Page:
        """With a parent, it goes in the parent's space."""
        if parent:
            space = self.world.require(Space, parent.space_id)
        home, author = self.space(space) if isinstance(space, str) else space, self.user(by or self.colleague())
        fields = {"status": status, "parent_id": parent.id if parent else home.homepage_id}
        with self.dated(on):
            page = rules.create_page(self.world, home, title, from_text(cleandoc(text)), author.id, **fields)
        return rules.label(self.world, page, labels)

    def revise(
        self,
        page: Page,
        text: str,
        *,
        on: When,
        by: Person | None = None,
        title: str | None = None,
        message: str = "",
        minor: bool = False,
    ) -> Page:
        """Publish a new version. The old text stays in the page's history."""
        fields = {"body": from_text(cleandoc(text))} | ({"title": title} if title else {})
        with self.dated(on):
            return rules.revise(self.world, page, self.user(by).id if by else page.author_id, message, minor, **fields)

    def archive(self, page: Page) -> Page:
        return rules.retire(self.world, page, "archived")

    def comment(self, subject: Page | Comment, author: Person, text: str, *, on: When) -> Comment:
        """On a page, or in reply to a comment."""
        parent = subject if isinstance(subject, Comment) else None
        page = self.world.require(Page, parent.page_id if parent else subject.id)
        with self.dated(on):
            return rules.comment(self.world, page, from_text(cleandoc(text)), self.user(author).id, parent)

    def setup(self) -> None:
        for department, key in SPACES.items():
            head = self.user(self.world.organization.department(department)[0])
            rules.create_space(self.world, key, department, f"The {department} team's pages.", head.id)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        for department, title, text in GUIDES:
            author, age = random.choice(organization.department(department)), random.randint(40, 400)
            guide = self.page(title, text, space=department, by=author, on=age)
            if random.random() < 0.4:
                self.revise(guide, f"{text}\n\nAdditions are welcome.", on=age - 30, minor=True)
        teams = [name for name in SPACES if len(organization.department(name)) > 2]
        folders = {name: self.page("Meeting notes", "Notes of team meetings.", space=name, on=800) for name in teams}
        for name, age in random.sample([(name, age) for name in teams for age in range(7, 700, 7)], len(self.many(20))):
            author, reader = random.sample(organization.department(name), 2)
            title = f"{name} team meeting {self.world.today - timedelta(days=age)}"
            points = "\n".join(f"- {topic}" for topic in random.sample(TOPICS, 3))
            text = f"Led by {author.name}.\n\n## Discussed\n{points}"
            notes = self.page(title, text, parent=folders[name], by=author, on=age, labels=["meeting-notes"])
            if random.random() < 0.25:
                self.comment(notes, reader, random.choice(REMARKS), on=age - 1)

    def samples(self) -> dict[str, str]:
        me = self.world.organization.me
        page = self.page("Bike shed", "It has 12 racks.", by=me, on=9, labels=["facilities"])
        self.revise(page, "It has 20 racks.", on=4)
        self.page("Bike pump", "It hangs by the door.", parent=page, on=3)
        return {
            "page_id": page.id,
            "space_id": page.space_id,
            "target_id": self.page("Getting here", "By bus, bike or car.", on=9).id,
            "version_number": "1",
            "comment_id": self.comment(page, me, "Is it covered?", on=2).id,
            "label": "facilities",
            "label_id": present.label("facilities")["id"],
            "account_id": self.user(me).id,
        }
