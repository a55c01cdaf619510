import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, cast

from simulators.core import Person, Seeder, When
from simulators.core.markup import html_of
from simulators.monday import rules
from simulators.monday.records import Board, Column, ColumnType, Group, Item, Team, Update, User, Workspace
from simulators.monday.search import Search

Columns = Mapping[str, ColumnType | Sequence[str] | Board]
"""By title: a column's type, the labels of a status, or the board that it connects to."""

# A board's name, its department, and what it tracks.
PROJECTS = (
    ("Marketing calendar", "Marketing", ("Case study", "Webinar follow-up", "Logo permission", "Newsletter feature")),
    ("Account reviews", "Sales", ("Quarterly review", "Usage summary", "Reference call", "Site visit")),
    ("Office and suppliers", "Operations", ("Contact details check", "Service review", "Catalogue refresh")),
)
REMARKS = (
    "Finished, and the notes are in the shared folder.",
    "They were happy with the first draft.",
    "Took a little longer than planned, but it is all done.",
    "Spoke to them this morning. Nothing further is needed.",
    "Signed off at the team meeting.",
)


class Monday(Seeder):
    """A column's key is its title in snake case, and builders take cells by key: `due_date=date(2027, 5, 1)`.

    A cell is a label, text, a number, a date or moment, a bool, a pair of dates for a timeline, or one or several
    people, teams, items, dropdown labels or tag names.
    """

    def user(self, person: Person, **fields: Any) -> User:
        """`fields` are any others of `User`, such as `enabled` and `is_guest`."""
        details = {"name": person.name, "email": person.email, "title": person.title or None, "phone": person.phone}
        user = self.world.first(User, email=person.email) or self.world.create(User, **details)
        return self.world.update(user, **fields)

    def team(self, name: str, *members: Person) -> Team:
        return self.world.create(Team, name=name, user_ids=[self.user(member).id for member in members])

    def workspace(self, name: str, **fields: Any) -> Workspace:
        return self.world.first(Workspace, name=name) or self.world.create(Workspace, name=name, **fields)

    def board(
        self,
        name: str,
        columns: Columns,
        *,
        groups: Sequence[str] = ("Items",),
        owner: Person | None = None,
        subscribers: Sequence[Person] = (),
        on: When = 200,
        **fields: Any,
    ) -> Board:
        """`fields` are any others of `Board`, such as `description` and `board_kind`."""
        fields["subscriber_ids"] = [self.user(person).id for person in (*subscribers, self.world.organization.me)]
        with self.dated(on):
            board = rules.add_board(self.world, groups, name=name, creator_id=self._id(owner), **fields)
        return self._with_columns(board, columns)

    def subitem_board(self, board: Board, columns: Columns) -> Board:
        """Give a board's subitems more columns than `person`, `status` and `date0`."""
        with self.dated(board.created_at):
            return self._with_columns(rules.subitem_board(self.world, board), columns)

    def column(self, board: Board, title: str, type: ColumnType, *labels: str, **fields: Any) -> Column:
        key = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")
        # Index 5 is the vendor's blank status.
        indexes = [str(n) for n in range(type == "dropdown", len(labels) + 2) if n != 5 or type == "dropdown"]
        fields = {"key": key, "labels": dict(zip(indexes, labels, strict=False)), **fields}
        return rules.add_column(self.world, board, title, type, **fields)

    def group(self, board: Board, title: str) -> Group:
        return self.world.first(Group, board_id=board.id, title=title) or rules.add_group(self.world, board, title)

    def item(
        self, board: Board, name: str, /, *, group: str = "", by: Person | None = None, on: When = None, **cells: Any
    ) -> Item:
        with self.dated(on):
            group_id = self.group(board, group).id if group else None
            return self._fill(rules.add_item(self.world, board, name, group_id, creator_id=self._id(by)), cells, by)

    def subitem(self, parent: Item, name: str, /, *, by: Person | None = None, on: When = None, **cells: Any) -> Item:
        board = self.subitem_board(self.world.require(Board, parent.board_id), {})
        with self.dated(parent.created_at if on is None else on):
            item = rules.add_item(self.world, board, name, parent_item_id=parent.id, creator_id=self._id(by))
            return self._fill(item, cells, by)

    def change(self, item: Item, /, *, on: When, group: str = "", by: Person | None = None, **cells: Any) -> Item:
        """A later edit or move, which shows in the board's activity log."""
        item = self.world.require(Item, item.id)
        with self.dated(on):
            if group:
                target = self.group(self.world.require(Board, item.board_id), group)
                item = rules.move(self.world, item, target, by=self._id(by))
            return self._fill(item, cells, by)

    def retire(self, record: rules.Stateful, state: Literal["archived", "deleted"], *, on: When) -> rules.Stateful:
        with self.dated(on):
            return rules.retire(self.world, record, state)

    def update(self, on_what: Item | Update, author: Person, text: str, *, on: When) -> Update:
        """A comment on an item, or a reply to an update."""
        item_id, parent_id = (on_what.item_id, on_what.id) if isinstance(on_what, Update) else (on_what.id, None)
        with self.dated(on):
            return rules.post(self.world, self.world.require(Item, item_id), html_of(text), parent_id, self._id(author))

    def setup(self) -> None:
        self.workspace("Main workspace")
        for _, department, _ in PROJECTS:
            self.team(department, *self.world.organization.department(department))

    def welcome(self, person: Person) -> None:
        self.user(person, is_admin=person.title == "IT Manager")

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        columns: Columns = {"Owner": "people", "Status": "status", "Due date": "date", "Hours": "numbers"}
        for name, department, jobs in PROJECTS:
            staff = organization.department(department)
            board = self.board(name, columns, groups=["In progress", "Completed"], owner=staff[0], subscribers=staff)
            businesses = organization.vendors if department == "Operations" else organization.customers
            titles = [f"{job}: {business.name}" for job in jobs for business in businesses]
            for title in random.sample(titles, len(self.many(9))):
                owner, age = random.choice(staff), random.randint(3, 150)
                due = self.world.today + timedelta(days=random.randint(35, 50) - age)
                item = self.item(board, title, by=owner, on=age, owner=owner, status="Working on it", due_date=due)
                if age > 25:
                    done = age - random.randint(5, 20)
                    self.change(item, on=done, by=owner, group="Completed", status="Done", hours=random.randint(1, 12))
                    if random.random() < 0.5:
                        self.update(item, owner, random.choice(REMARKS), on=done)

    def samples(self) -> dict[str, str]:
        me, colleague = self.world.organization.me, self.world.organization.titled("Head of Sales")
        columns: Columns = {"Owner": "people", "Status": "status", "Due date": "date", "Notes": "text", "Tags": "tags"}
        board = self.board("Spring launch", columns, groups=["This week", "Later"], subscribers=[colleague])
        item = self.item(board, "Order banners", on=4, status="Stuck", due_date=self.world.today, tags="print")
        self.item(board, "Draft the invitation", on=3, status="Done", due_date=self.world.today)
        far_group = self.world.all(Group)[0]
        return {
            "board_id": board.id,
            "group_id": item.group_id,
            "other_group_id": self.group(board, "Later").id,
            "far_board_id": far_group.board_id,
            "far_group_id": far_group.id,
            "item_id": item.id,
            "cursor": Search(board_id=board.id, start=item.id).cursor,
            "update_id": self.update(item, me, "Waiting for a quote.", on=1).id,
            "team_id": self.world.all(Team, name="Sales")[0].id,
            "user_id": self.user(colleague).id,
            "my_id": self.user(me).id,
            "outsider_id": self.user(self.world.organization.titled("CFO")).id,
        }

    def _id(self, person: Person | None) -> str:
        return self.user(person or self.world.organization.me).id

    def _with_columns(self, board: Board, columns: Columns) -> Board:
        for title, kind in columns.items():
            if isinstance(kind, Board):
                self.column(board, title, "board_relation", board_ids=[kind.id])
            elif isinstance(kind, str):
                self.column(board, title, cast(ColumnType, kind))
            else:
                self.column(board, title, "status", *kind)
        return board

    def _fill(self, item: Item, cells: Mapping[str, Any], by: Person | None) -> Item:
        values = {key: self._value(rules.column(self.world, item.board_id, key), cell) for key, cell in cells.items()}
        return rules.fill(self.world, item, values, create_labels=True, by=self._id(by))

    def _value(self, column: Column, cell: Any) -> Any:
        """A cell as the API takes it."""
        if cell is None:
            return None
        if isinstance(cell, datetime):
            return f"{cell.replace(tzinfo=cell.tzinfo or self.world.zone).astimezone(UTC):%Y-%m-%d %H:%M:%S}"
        many = cell if isinstance(cell, list | tuple) else [cell]
        match column.type:
            case "people":
                teams = [{"id": one.id, "kind": "team"} for one in many if isinstance(one, Team)]
                people = [{"id": self._id(one), "kind": "person"} for one in many if isinstance(one, Person)]
                return {"personsAndTeams": people + teams}
            case "timeline":
                return {"from": str(many[0]), "to": str(many[-1])}
            case "board_relation" | "dependency":
                return {"item_ids": [item.id for item in many]}
            case "tags":
                return {"tag_ids": [rules.tag(self.world, name).id for name in many]}
            case "dropdown":
                return {"labels": list(many)}
            case "status" | "checkbox" | "rating":
                return {{"status": "label", "checkbox": "checked", "rating": "rating"}[column.type]: cell}
        return str(cell) if isinstance(cell, date | Decimal) else cell
