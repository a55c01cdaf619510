from collections.abc import Iterable, Mapping
from typing import Any

from simulators.canva import TEAM_ID, present, rules
from simulators.canva.records import (
    FIELD,
    ROOT,
    UPLOADS,
    Asset,
    BrandTemplate,
    Design,
    Export,
    FileType,
    Folder,
    Page,
    Reply,
    Thread,
    User,
)
from simulators.core import Person, Seeder, When

Size = tuple[int, int]

SQUARE, LETTER, SLIDE = (1080, 1080), (816, 1056), (1920, 1080)
# Each folder's size of page, and the title and wording of what it holds.
SHELVES = {
    "Social posts": (
        SQUARE,
        (
            ("Meet the team", "The people behind every order"),
            ("Customer thank-you", "Thank you for another great year"),
            ("Tip of the week", "Small habits, big results"),
            ("Behind the scenes", "A day in our office"),
        ),
    ),
    "Print": (
        LETTER,
        (
            ("Reception sign", "Welcome. Please sign in at the desk."),
            ("Kitchen notice", "Label your lunch, and rinse your mug."),
            ("Company one-pager", "Who we are and how we work"),
        ),
    ),
    "Presentations": (
        SLIDE,
        (("All-hands slides", "Highlights and thanks"), ("New starter welcome", "Your first week with us")),
    ),
}
PHOTOS = ("Logo, dark", "Logo, light", "Office front", "Team lunch", "Meeting room")


class Canva(Seeder):
    """Each text given to a builder is one page. `{field}` in it makes a data field that autofill can set."""

    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email)
        return known or self.world.add(User(id=self.world.new_id(User), display_name=person.name, email=person.email))

    def mention(self, person: Person) -> str:
        return f"[{self.user(person).id}:{TEAM_ID}]"

    def link(self, subject: Design | Thread) -> str:
        """Canva cannot list a design's threads, so a task must plant the link to any that it needs read."""
        if isinstance(subject, Thread):
            return f"{present.design_url(subject.design_id)}#{subject.id}"
        return present.design_url(subject.id)

    def folder(self, name: str, *, parent: Folder | None = None, on: When = 200) -> Folder:
        with self.dated(on):
            return rules.create(self.world, Folder, name=name, **self._filing(parent, None))

    def image(self, name: str, *tags: str, folder: Folder | None = None, on: When = None) -> Asset:
        with self.dated(on):
            return rules.create(self.world, Asset, name=name, tags=tags, folder_id=folder.id if folder else UPLOADS)

    def template(
        self,
        title: str,
        *texts: str,
        images: Iterable[str] = (),
        charts: Iterable[str] = (),
        size: Size = LETTER,
        on: When = None,
    ) -> BrandTemplate:
        """`images` and `charts` name its fields of those types."""
        content = _content(texts or [title], size)
        content["dataset"] |= dict.fromkeys(images, "image") | dict.fromkeys(charts, "chart")
        with self.dated(on):
            return rules.create(self.world, BrandTemplate, title=title, **content, **self._filing(None, None))

    def design(
        self,
        title: str,
        *texts: str,
        size: Size = SQUARE,
        folder: Folder | None = None,
        owner: Person | None = None,
        on: When = None,
        **fields: Any,
    ) -> Design:
        """`fields` are any others of `Design`: `export_block` makes its exports fail, and `pages` can mix sizes."""
        fields = _content(texts or [title], size) | self._filing(folder, owner) | fields
        with self.dated(on):
            return rules.create(self.world, Design, title=title, **fields)

    def autofilled(
        self,
        template: BrandTemplate,
        title: str,
        data: Mapping[str, str | Asset],
        *,
        folder: Folder | None = None,
        owner: Person | None = None,
        on: When = None,
    ) -> Design:
        values = {
            name: ("image", value.id) if isinstance(value, Asset) else ("text", value) for name, value in data.items()
        }
        with self.dated(on):
            return rules.autofill(self.world, template, values, title=title, **self._filing(folder, owner))

    def edit(self, design: Design, *texts: str, on: When) -> Design:
        """Someone works on it in the editor, which moves `updated_at`. Any texts replace its pages."""
        size = design.pages[0].width, design.pages[0].height
        with self.dated(on):
            return rules.change(self.world, design, **(_content(texts, size) if texts else {}))

    def comment(self, design: Design, author: Person, text: str, *, on: When, assignee: Person | None = None) -> Thread:
        with self.dated(on):
            if assignee is None:
                return rules.comment(self.world, design, self.user(author), text)
            text = f"{self.mention(assignee)} {text}"
            return rules.comment(self.world, design, self.user(author), text, self.user(assignee).id)

    def reply(self, thread: Thread, author: Person, text: str, *, on: When) -> Reply:
        with self.dated(on):
            return rules.reply(self.world, thread, self.user(author), text)

    def resolve(self, thread: Thread, resolver: Person) -> Thread:
        return self.world.update(thread, resolver_id=self.user(resolver).id)

    def export(self, design: Design, type: FileType = "pdf", *, on: When = None) -> Export:
        with self.dated(on):
            return rules.export(self.world, design, type, None)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        for name in PHOTOS:
            self.image(name, on=random.randint(200, 600))
        for name, (size, pieces) in SHELVES.items():
            folder = self.folder(name, on=random.randint(400, 600))
            for version in self.many(1):
                for title, text in pieces:
                    title = f"{title} v{version + 1}" if version else title
                    owner = random.choice(organization.department("Marketing"))
                    self.design(title, text, organization.name, size=size, folder=folder, owner=owner)
        self.template("Letterhead", organization.name, on=500)
        self.template("Business card", "{name}\n{job_title}\n{email}", size=(1050, 600), on=480)
        spotlight = self.template("Staff spotlight", "Meet {name}, our {job_title}", size=SQUARE, on=450)
        for _ in self.many(3):
            person = self.colleague()
            self.autofilled(spotlight, f"Spotlight: {person.name}", {"name": person.first, "job_title": person.title})

    def samples(self) -> dict[str, str]:
        template = self.template("Welcome card", "Welcome, {name}", images=["photo"])
        design = self.design("Open day", "Come and see us", "Doors open at nine", on=9)
        thread = self.comment(design, self.colleague(), "Is the time right?", on=8)
        asset, export = self.image("Portrait"), self.export(design, on=3)
        jobs = {
            f"{action}_id": rules.add_job(self.world, action, design).id for action in ("autofill", "resize", "merge")
        }
        return jobs | {
            "upload_id": rules.add_job(self.world, "upload", asset).id,
            "root": ROOT,
            "folder_id": self.folder("Sign-off").id,
            "asset_id": asset.id,
            "brand_template_id": template.id,
            "design_id": design.id,
            "thread_id": thread.id,
            "reply_id": self.reply(thread, self.colleague(), "Yes.", on=7).id,
            "export_id": export.id,
            "file_name": next(iter(export.files)),
        }

    def _filing(self, folder: Folder | None, owner: Person | None) -> dict[str, Any]:
        """The designer owns whatever has no other owner."""
        owner = owner or self.world.organization.titled("Content Designer")
        return {"folder_id": folder.id if folder else ROOT, "owner_id": self.user(owner).id}


def _content(texts: Iterable[str], size: Size) -> dict[str, Any]:
    pages = [Page(width=size[0], height=size[1], text=text) for text in texts]
    return {"pages": pages, "dataset": {name: "text" for page in pages for name in FIELD.findall(page.text)}}
