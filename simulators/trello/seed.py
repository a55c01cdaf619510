from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from simulators.core import Person, Seeder, When, iso_millis
from simulators.core.values import plain
from simulators.trello import rules
from simulators.trello.records import (
    Attachment,
    Board,
    Card,
    CheckItem,
    Checklist,
    Color,
    Comment,
    CustomField,
    FieldType,
    Label,
    List,
    Member,
    Membership,
    Organization,
    Role,
)

# A board's name, its department, its label, and its cards.
BOARDS = (
    ("Content ideas", "Marketing", "Blog", ("Customer story", "Photo shoot", "Quote for the website", "Short video")),
    ("Office errands", "Operations", "Routine", ("Update contact sheet", "File the catalogue", "Send holiday hours")),
)
STEPS = ("Agree the scope", "Write a first draft", "Ask for comments", "Tidy up the folder")
REMARKS = ("All done, thanks everyone.", "Finished a day early.", "The notes are in the shared folder.", "Looks good.")


class Trello(Seeder):
    """Lists and labels go by name, and are made on first use. Whoever is put on a card joins its board."""

    def member(self, person: Person, *, username: str = "") -> Member:
        known = self.world.first(Member, email=person.email)
        handle = "".join(filter(str.isalnum, person.name.lower()))
        member = known or rules.create(self.world, Member, full_name=person.name, username=handle, email=person.email)
        return self.world.update(member, username=username or member.username)

    def board(
        self, name: str, lists: Sequence[str], *, members: Sequence[Person] = (), on: When = 300, **fields: Any
    ) -> Board:
        """`fields` are any others of `Board`, such as `desc`."""
        with self.dated(on):
            board = rules.add_board(self.world, lists, default_labels=False, name=name, **fields)
            for person in members:
                self.join(board, person)
        return board

    def join(self, board: Board, person: Person, role: Role | None = None) -> Membership:
        member = self.member(person)
        known = self.world.first(Membership, id_board=board.id, id_member=member.id)
        return known if known and not role else rules.join(self.world, board, member, role or "normal")

    def list(self, board: Board, name: str) -> List:
        return self._named(board, List, name)

    def label(self, board: Board, name: str, color: Color = "blue") -> Label:
        return self._named(board, Label, name, color=color)

    def custom_field(self, board: Board, name: str, type: FieldType, *options: str) -> CustomField:
        with self.dated(rules.made_at(board.id)):
            return rules.add_custom_field(self.world, board, name, type, options)

    def card(
        self,
        board: Board,
        list: str,
        name: str,
        desc: str = "",
        *,
        by: Person | None = None,
        on: When = None,
        **fields: Any,
    ) -> Card:
        """`fields` are `members` (people), `labels` (names), `custom` (values by field name), or any of `Card`.

        A `due` or `start` date means noon in the company's zone.
        """
        with self.dated(on):
            fields = self._fields(board, list=list, name=name, desc=desc, **fields)
            return rules.add_card(self.world, by=self.member(by or self.colleague()), **fields)

    def change(self, card: Card, *, on: When, by: Person | None = None, **fields: Any) -> Card:
        """A later edit, which shows in the card's history. `fields` are as for `card`, and `list` moves it."""
        card = self.world.require(Card, card.id)
        with self.dated(on):
            fields = self._fields(self.world.require(Board, card.id_board), **fields)
            fields["custom_fields"] = {**card.custom_fields, **fields.get("custom_fields", {})}
            return rules.change_card(self.world, card, by=self.member(by or self.colleague()), **fields)

    def close(self, record: Board | List) -> Board | List:
        """Archive a board or a list. For a card, use `change` with `closed`."""
        return self.world.update(record, closed=True)

    def comment(self, card: Card, author: Person, text: str, *, on: When) -> Comment:
        with self.dated(on):
            return rules.comment(self.world, card, text, self.member(author))

    def checklist(self, card: Card, name: str, items: Mapping[str, bool]) -> Checklist:
        """`items` says whether each is ticked."""
        with self.dated(self.world.require(Card, card.id).date_last_activity):
            checklist = rules.add_checklist(self.world, card, name=name)
        for text, is_ticked in items.items():
            self.check_item(checklist, text, state="complete" if is_ticked else "incomplete")
        return checklist

    def check_item(self, checklist: Checklist, name: str, **fields: Any) -> CheckItem:
        """`fields` are any others of `CheckItem`, such as `due` and `id_member`."""
        with self.dated(rules.made_at(checklist.id)):
            return rules.create(self.world, CheckItem, id_checklist=checklist.id, name=name, **fields)

    def attachment(self, card: Card, name: str, url: str, *, on: When) -> Attachment:
        with self.dated(on):
            return rules.create(self.world, Attachment, id_card=card.id, name=name, url=url)

    def setup(self) -> None:
        organization = self.world.organization
        rules.create(
            self.world, Organization, name=organization.domain.partition(".")[0], display_name=organization.name
        )

    def welcome(self, person: Person) -> None:
        self.member(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        for name, department, label, jobs in BOARDS:
            staff = organization.department(department)
            board = self.board(name, ["To Do", "Doing", "Done"], members=staff)
            businesses = organization.vendors if department == "Operations" else organization.customers
            titles = [f"{job}: {business.name}" for job in jobs for business in businesses]
            for title in random.sample(titles, len(self.many(12))):
                owner, age = random.choice(staff), random.randint(4, 150)
                due = self.world.today + timedelta(days=random.randint(35, 50) - age)
                labels = [label] * (random.random() < 0.4)
                card = self.card(board, "To Do", title, by=owner, on=age, members=[owner], labels=labels, due=due)
                if random.random() < 0.3:
                    self.checklist(card, "Steps", dict.fromkeys(STEPS[: random.randint(2, 4)], age > 25))
                if age > 12:
                    self.change(card, on=age - 3, by=owner, list="Doing")
                if age > 25:
                    self.change(card, on=age - 15, by=owner, list="Done", due_complete=True, closed=age > 110)
                    if random.random() < 0.5:
                        self.comment(card, owner, random.choice(REMARKS), on=age - 15)

    def samples(self) -> dict[str, str]:
        me, manager = self.world.organization.me, self.world.organization.titled("Office Manager")
        board = self.board("Repairs", ["Reported", "Fixed"])
        cost = self.custom_field(board, "Cost", "number")
        card = self.card(
            board, "Reported", "Boiler service", on=5, members=[manager], labels=["Urgent"], custom={"Cost": 90}
        )
        checklist = self.checklist(card, "Visit", {"Book the engineer": False})
        self.change(card, on=4, desc="The pressure drops overnight.")
        return {
            "me": "me",
            "field": "name",
            "filter": "all",
            "organization_id": board.id_organization,
            "board_id": board.id,
            "list_id": card.id_list,
            "other_list_id": self.list(board, "Fixed").id,
            "label_id": card.id_labels[0],
            "other_label_id": self.label(board, "Heating", "orange").id,
            "custom_field_id": cost.id,
            "card_id": card.id,
            "checklist_id": checklist.id,
            "item_id": self.world.all(CheckItem, id_checklist=checklist.id)[0].id,
            "attachment_id": self.attachment(card, "Manual", "https://files.example/boiler", on=3).id,
            "action_id": self.comment(card, me, "Waiting for a part.", on=2).id,
            "member_id": self.member(manager).id,
            "my_id": self.member(me).id,
            "outsider_id": self.member(self.world.organization.titled("CFO")).id,
        }

    def _named(self, board: Board, kind: type[rules.R], name: str, **fields: Any) -> rules.R:
        with self.dated(rules.made_at(board.id)):
            known = self.world.first(kind, id_board=board.id, name=name)
            return known or rules.create(self.world, kind, id_board=board.id, name=name, **fields)

    def _moment(self, when: date) -> datetime:
        moment = when if isinstance(when, datetime) else datetime.combine(when, time(12))
        return moment.replace(tzinfo=moment.tzinfo or self.world.zone).astimezone(UTC)

    def _fields(self, board: Board, **fields: Any) -> dict[str, Any]:
        if "list" in fields:
            fields["id_list"] = self.list(board, fields.pop("list")).id
        if "members" in fields:
            fields["id_members"] = [self.join(board, person).id_member for person in fields.pop("members")]
        if "labels" in fields:
            fields["id_labels"] = [self.label(board, name).id for name in fields.pop("labels")]
        for name, value in fields.pop("custom", {}).items():
            field = self.world.all(CustomField, id_board=board.id, name=name)[0]
            if field.type == "list" and value not in [option.text for option in field.options]:
                raise ValueError(f"{value} is not an option of {name}")
            if value is not False:
                held = iso_millis(self._moment(value)) if isinstance(value, date) else plain(value)
                fields.setdefault("custom_fields", {})[field.id] = held
        return fields | {name: self._moment(fields[name]) for name in ("due", "start") if fields.get(name)}
