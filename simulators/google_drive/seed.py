import csv
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from io import StringIO
from typing import Any

from simulators.core import Business, Person, Seeder, When
from simulators.families import google_files as files
from simulators.families.google_files import DOCUMENT, FOLDER, Grantee, Role, Spreadsheet
from simulators.google_drive import content, discussion, rules, sharing
from simulators.google_drive.records import AccessProposal, Comment, CommentReply, File, Permission, Revision

Item = File | Spreadsheet
Content = str | Iterable[Sequence[object]]
"""Text, or the rows of a CSV file."""

# Folder, title and text. None sets a rule or asks for anything.
DOCUMENTS = (
    (
        "Meeting notes",
        "{team} weekly, {date}",
        "Present: {host}, {guest}\n\nA quiet week. {guest} showed the new dashboard. No actions.",
    ),
    (
        "Meeting notes",
        "All-hands notes, {date}",
        "{host} welcomed the new starters. {count} questions were asked, and all were answered in the room.",
    ),
    (
        "Meeting notes",
        "{team} retrospective, {date}",
        "Went well: shorter meetings.\nWent less well: the projector, which {guest} has since replaced.",
    ),
    (
        "Customer visits",
        "Visit to {customer}, {date}",
        "{host} and {guest} toured the site and met {count} of the team. A courtesy call, with nothing to follow up.",
    ),
    (
        "Customer visits",
        "Interview notes: {customer}",
        "They first heard of us at a trade fair, and like having one person to call.\n\nNotes by {host}",
    ),
    (
        "Office",
        "Lunch and learn, {date}",
        "{host} spoke for {count} minutes on writing clearly. The main advice: put the point first.",
    ),
    (
        "Office",
        "{team} offsite recap",
        "{count} of us walked the river trail, and {guest} won the quiz. Thanks to {host} for organising.",
    ),
    (
        "Office",
        "Newsletter, {date}",
        "{guest} has finished a first half marathon. The book swap by the kitchen now holds {count} titles.",
    ),
    (
        "Research",
        "Reading notes, {date}",
        "{host}'s summary of {count} articles on remote teams: write things down, and keep meetings small.",
    ),
    (
        "Research",
        "{team} brainstorm, {date}",
        "We filled {count} sticky notes. {guest} photographed the wall for the record.",
    ),
)


class GoogleDrive(Seeder):
    """Files belong to the agent's user unless `owner` is given. Someone else's file is shared with the user as
    `access`, or hidden from them by `access=None`, unless its folder already lets them in. `fields` are any others
    of `File`, such as `description` and `trashed`.
    """

    def folder(
        self,
        name: str,
        *,
        folder: File | None = None,
        on: When = None,
        owner: Person | None = None,
        access: Role | None = "writer",
        **fields: Any,
    ) -> File:
        return self._plant(name, FOLDER, folder, on, owner, access, **fields)

    def doc(
        self,
        title: str,
        text: str,
        *,
        folder: File | None = None,
        on: When = None,
        owner: Person | None = None,
        access: Role | None = "writer",
        **fields: Any,
    ) -> File:
        """A Google Doc."""
        return self._plant(title, DOCUMENT, folder, on, owner, access, text=text.strip(), **fields)

    def file(
        self,
        name: str,
        text: Content,
        *,
        folder: File | None = None,
        on: When = None,
        owner: Person | None = None,
        access: Role | None = "writer",
        **fields: Any,
    ) -> File:
        """An uploaded file, whose type follows from its name. Even a `.pdf` downloads as its text."""
        return self._plant(
            name, rules.type_of(name) or "text/plain", folder, on, owner, access, text=_text(text), **fields
        )

    def shortcut(self, target: Item, *, folder: File | None = None, on: When = None) -> File:
        return self._plant(self._file(target).name, rules.SHORTCUT, folder, on, None, None, target_id=target.id)

    def shared_drive(self, name: str, *members: Person, on: When = None, access: Role = "organizer") -> File:
        """Use it as a `folder`. The API shows what is in it only to calls that ask for shared drives."""
        with self.dated(on):
            drive = rules.add_drive(self.world, name, self.world.organization.me.email)
        for member in members:
            self.share(drive, member, "fileOrganizer", on=on)
        self.share(drive, self.world.organization.me, access, on=on)
        return drive

    def revision(self, file: File, text: Content, *, on: When, by: Person | None = None) -> Revision:
        """A later version, which becomes the file's content. Plant them oldest first."""
        file = self._file(file)
        with self.dated(on), self._after(file):
            content.write(self.world, file, _text(text), "text/plain", by.email if by else file.modified_by)
        return self.world.all(Revision, file_id=file.id)[-1]

    def share(
        self,
        item: Item,
        whom: Person | Business | str,
        role: Role = "reader",
        *,
        on: When = None,
        group: bool = False,
        **fields: Any,
    ) -> Permission:
        """With a person, an email address (of a `group`), a business's whole domain, a domain, or `"anyone"`."""
        address = whom.email if isinstance(whom, Person) else whom.domain if isinstance(whom, Business) else whom
        named: Grantee = "group" if group else "user"
        type: Grantee = named if "@" in address else "anyone" if address == "anyone" else "domain"
        with self.dated(on):
            return sharing.grant(self.world, self._file(item), type, address, role, **fields)

    def access_request(
        self, item: Item, requester: Person, role: Role = "reader", message: str = "", *, on: When = None
    ) -> AccessProposal:
        fields: dict[str, Any] = {"file_id": item.id, "requester": requester.email, "role": role, "message": message}
        with self.dated(on):
            return self.world.add(
                AccessProposal(id=self.world.new_id(AccessProposal), create_time=self.world.now, **fields)
            )

    def comment(self, item: Item, author: Person, text: str, *, on: When = None, quoting: str | None = None) -> Comment:
        file = self._file(item)
        with self.dated(on), self.world.at(max(self.world.now, file.created_time)):
            return discussion.comment(self.world, file, author.email, text, quoted=quoting)

    def reply(
        self, comment: Comment, author: Person, text: str = "", *, on: When, action: discussion.Action | None = None
    ) -> CommentReply:
        with self.dated(on), self._after(self.world.require(Comment, comment.id)):
            return discussion.reply(self.world, comment, author.email, text, action)

    def trash(self, item: Item) -> File:
        return files.change_file(self.world, self._file(item), trashed=True)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        names = dict.fromkeys(name for name, _, _ in DOCUMENTS)
        folders = {name: self.folder(name, on=random.randint(400, 900)) for name in names}
        for name in ("Meeting notes", "Office"):
            self.share(folders[name], organization.domain, "writer", on=399)
        for _ in self.many(26):
            place, title, text = random.choice(DOCUMENTS)
            host, guest = random.sample(organization.staff, 2)
            age = random.randint(5, 300)
            details = {
                "team": host.department,
                "host": host.name,
                "guest": guest.name,
                "count": random.randint(8, 40),
                "customer": random.choice(organization.customers).name,
                "date": self.world.today - timedelta(days=age),
            }
            text = text.format(**details)
            doc = self.doc(title.format(**details), text, folder=folders[place], on=age, owner=host)
            if random.random() < 0.25:
                self.revision(doc, f"{text}\n\nRead through by {guest.first}.", on=age - 1, by=guest)
            elif random.random() < 0.3:
                self.reply(
                    self.comment(doc, guest, "Thanks for writing this up.", on=age - 1),
                    host,
                    on=age - 2,
                    action="resolve",
                )
        for _ in self.many(4):
            age = random.randint(10, 300)
            scores = [(topic, random.randint(55, 98)) for topic in ("Coffee", "Lighting", "Meeting rooms", "Noise")]
            name = f"office-survey-{self.world.today - timedelta(days=age)}.csv"
            self.file(name, [("Topic", "Satisfied %"), *scores], folder=folders["Office"], on=age)

    def samples(self) -> dict[str, str]:
        me = self.world.organization.me
        file, doc = self.file("Desks.csv", "name,desk\n", on=9), self.doc("Move plan", "First draft.", on=9)
        self.revision(file, "name,desk\nAda,11\n", on=8)
        self.revision(doc, "Second draft.", on=8)
        self.doc("Scratch", "Nothing much.", trashed=True)
        comment = self.comment(file, me, "Is the plan settled?", on=3)
        return {
            "file_id": file.id,
            "document_id": doc.id,
            "folder_id": self.folder("Facilities").id,
            "drive_id": self.shared_drive("Relocation").id,
            "permission_id": self.share(file, self.colleague(), "writer").shown_as(),
            "proposal_id": self.access_request(file, self.names.person(), message="For the movers.", on=1).id,
            "comment_id": comment.id,
            "reply_id": self.reply(comment, me, "Almost.", on=2).id,
            "revision_id": self.world.all(Revision, file_id=file.id)[0].id,
            "draft_id": self.world.all(Revision, file_id=doc.id)[0].id,
        }

    def _plant(
        self,
        name: str,
        mime_type: str,
        folder: File | None,
        on: When,
        owner: Person | None,
        access: Role | None,
        **fields: Any,
    ) -> File:
        by = (owner or self.world.organization.me).email
        with self.dated(on):
            file = files.plant_file(self.world, name, mime_type, folder, by, access, **fields)
            return rules.record_revision(self.world, file)

    def _file(self, item: Item) -> File:
        return self.world.require(File, item.id)

    def _after(self, earlier: File | Comment) -> AbstractContextManager[None]:
        """Keeps things of the same day in the order in which they were planted."""
        return self.world.at(max(self.world.now, earlier.modified_time + timedelta(minutes=1)))


def _text(text: Content) -> str:
    if isinstance(text, str):
        return text.strip()
    table = StringIO()
    csv.writer(table, lineterminator="\n").writerows(text)
    return table.getvalue()
