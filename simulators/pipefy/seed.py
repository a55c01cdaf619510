from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from simulators.core import Person, Record, Seeder, When
from simulators.pipefy import rules
from simulators.pipefy.records import (
    Card,
    Comment,
    Field,
    FieldType,
    Label,
    Organization,
    Phase,
    Pipe,
    Table,
    TableRecord,
    User,
)

FieldKind = FieldType | Sequence[str] | Pipe | Table
"""A field's type, the options of a select, or what a connector connects to."""
Form = Mapping[str, FieldKind]
"""Fields by label. A label that ends in `*` is required."""

# What is asked for, its category, and its lowest and highest cost.
SUPPLIES = (
    ("Whiteboard markers", "Stationery", 10, 40),
    ("Printer toner", "Stationery", 60, 180),
    ("Desk lamp", "Furniture", 25, 90),
    ("Monitor arm", "Furniture", 40, 140),
    ("Coffee beans", "Kitchen", 30, 120),
    ("Water filters", "Kitchen", 20, 70),
    ("Shipping labels", "Stationery", 15, 60),
)
REPAIRS = ("Flickering light", "Door closer sticks", "Dripping tap", "Loose carpet tile", "Blind will not close")
ROOMS = ("Reception", "Kitchen", "Boardroom", "Second floor", "Post room")
REMARKS = ("Delivered to the front desk.", "Arrived a day early.", "Picked up, thank you.", "Added to the usual order.")


class Pipefy(Seeder):
    """A field's key is its label in snake case, and builders take values by key: `approved_amount=120`.

    A value is text, a number, a date or moment, or one or several options, people, labels, cards or records.
    """

    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email)
        return known or self.world.create(User, name=person.name, email=person.email)

    def pipe(
        self,
        name: str,
        phases: Sequence[str],
        form: Form,
        *,
        done: Sequence[str] = (),
        members: Sequence[Person] = (),
        on: When = 300,
        **fields: Any,
    ) -> Pipe:
        """`form` is the start form. The `done` phases follow the others, and finish a card."""
        with self.dated(on):
            pipe = rules.add_pipe(self.world, name, **fields)
        for phase in (*phases, *done):
            rules.add_phase(self.world, pipe, name=phase, done=phase in done)
        for person in members:
            rules.set_role(self.world, pipe, self.user(person).id, "member")
        for label, kind in form.items():
            self.field(pipe, label, kind)
        return pipe

    def phase(self, pipe: Pipe, name: str, *, leads_to: Sequence[str] | None = None, **fields: Any) -> Phase:
        """A pipe's phase. `leads_to` restricts where its cards may go; `fields` are any others of `Phase`."""
        if leads_to is not None:
            fields["destination_ids"] = [self.phase(pipe, other).id for other in leads_to]
        return self.world.update(self.world.all(Phase, pipe_id=pipe.id, name=name)[0], **fields)

    def field(self, owner: Pipe | Phase | Table, label: str, kind: FieldKind, **fields: Any) -> Field:
        """`fields` are any others of `Field`, such as `options`, `editable` and `unique`."""
        fields = {"required": label.endswith("*"), **fields}
        if isinstance(kind, Pipe | Table):
            fields |= {"type": "connector", "connected_repo_id": kind.id}
        else:
            fields |= {"type": kind} if isinstance(kind, str) else {"type": "select", "options": kind}
        repo_id, phase_id = (owner.pipe_id, owner.id) if isinstance(owner, Phase) else (owner.id, None)
        return rules.add_field(self.world, repo_id, label.removesuffix("*"), phase_id=phase_id, **fields)

    def label(self, repo: Pipe | Table, name: str, color: str = "#3b5bfd") -> Label:
        known = self.world.first(Label, repo_id=repo.id, name=name)
        return known or self.world.create(Label, repo_id=repo.id, name=name, color=color)

    def card(
        self,
        pipe: Pipe,
        title: str,
        /,
        *,
        phase: str = "",
        by: Person | None = None,
        assignees: Sequence[Person] = (),
        labels: Sequence[str] = (),
        due: datetime | None = None,
        on: When = None,
        **values: Any,
    ) -> Card:
        with self.dated(on):
            return rules.add_card(
                self.world,
                pipe,
                self._answers(values),
                self.phase(pipe, phase).id if phase else None,
                title=title,
                creator_id=self.user(by or self.world.organization.me).id,
                assignee_ids=[self.user(person).id for person in assignees],
                label_ids=[self.label(pipe, name).id for name in labels],
                due_date=due and due.replace(tzinfo=due.tzinfo or self.world.zone),
            )

    def fill(self, entry: rules.E, /, *, on: When, **values: Any) -> rules.E:
        with self.dated(on):
            return rules.fill(self.world, self.world.require(type(entry), entry.id), self._answers(values))

    def move(self, card: Card, phase: str, /, *, on: When, **values: Any) -> Card:
        """Fill in any values, then move the card."""
        destination = self.phase(self.world.require(Pipe, card.repo_id), phase)
        with self.dated(on):
            return rules.move(self.world, self.fill(card, on=self.world.now, **values), destination)

    def comment(self, card: Card, author: Person, text: str, *, on: When) -> Comment:
        with self.dated(on):
            return rules.comment(self.world, card, text, self.user(author))

    def table(self, name: str, form: Form, *, on: When = 300, **fields: Any) -> Table:
        with self.dated(on):
            table = self.world.create(Table, name=name, **fields)
        for label, kind in form.items():
            self.field(table, label, kind)
        return table

    def record(self, table: Table, /, *, on: When = None, **values: Any) -> TableRecord:
        """Its title is the value of the table's first field."""
        with self.dated(on):
            return rules.add_record(self.world, table, self._answers(values))

    def setup(self) -> None:
        self.world.create(Organization, name=self.world.organization.name)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        manager = organization.titled("Office Manager")
        contacts = self.table("Office contacts", {"Company*": "short_text", "Contact": "short_text", "Email": "email"})
        for vendor in organization.vendors:
            self.record(contacts, company=vendor.name, contact=vendor.contact.name, email=vendor.contact.email)
        form: Form = {"Item*": "short_text", "Category": ["Stationery", "Furniture", "Kitchen"], "Cost": "currency"}
        supplies = self.pipe("Office supplies", ["Requested", "Ordered"], form, done=["Delivered"], members=[manager])
        for _ in self.many(16):
            (item, category, low, high), age = random.choice(SUPPLIES), random.randint(10, 150)
            values: dict[str, Any] = {"item": item, "category": category, "cost": self.amount(low, high)}
            card = self.card(supplies, item, by=self.colleague(), assignees=[manager], on=age, **values)
            self.move(card, "Ordered", on=age - 1)
            self.move(card, "Delivered", on=age - 5)
            if random.random() < 0.4:
                self.comment(card, manager, random.choice(REMARKS), on=age - 6)
        repairs = self.pipe("Office repairs", ["Reported"], {"Room*": ROOMS}, done=["Fixed"], members=[manager])
        for _ in self.many(8):
            age = random.randint(10, 150)
            card = self.card(repairs, random.choice(REPAIRS), by=self.colleague(), on=age, room=random.choice(ROOMS))
            self.move(card, "Fixed", on=age - random.randint(1, 7))

    def samples(self) -> dict[str, str]:
        form: Form = {"Equipment*": "short_text", "Cost": "currency", "Needed by": "date"}
        pipe = self.pipe("Equipment requests", ["New", "Review"], form, done=["Approved", "Rejected"])
        card = self.card(pipe, "Laptop for the new starter", labels=["Urgent"], on=3, equipment="Laptop", cost=1400)
        table = self.table("Devices", {"Serial*": "short_text"})
        return {
            "organization_id": self.world.all(Organization)[0].id,
            "user_id": self.user(self.world.organization.titled("IT Manager")).id,
            "pipe_id": pipe.id,
            "phase_id": card.phase_id,
            "next_phase_id": self.phase(pipe, "Review").id,
            "label_id": card.label_ids[0],
            "card_id": card.id,
            "comment_id": self.comment(card, self.world.organization.me, "Checking the stock room.", on=2).id,
            "table_id": table.id,
            "record_id": self.record(table, serial="LT-204").id,
        }

    def _answers(self, values: Mapping[str, Any]) -> rules.Answers:
        def given(value: Any) -> Any:
            value = self.user(value) if isinstance(value, Person) else value
            return value.id if isinstance(value, Record) else value

        return {
            key: [given(one) for one in (value if isinstance(value, list | tuple) else [value]) if one is not None]
            for key, value in values.items()
        }
