import re
from collections.abc import Iterable
from typing import Any, Literal

from simulators.core import Business, Person, When
from simulators.core.markup import html_of
from simulators.families.support import ARTICLES, PRAISE, STOCK_REPLIES, DeskSeeder
from simulators.zendesk import macros, people, present, tickets
from simulators.zendesk.records import (
    Action,
    Article,
    Comment,
    CustomField,
    FieldType,
    Group,
    GroupMembership,
    Identity,
    JobStatus,
    Macro,
    Organization,
    OrganizationMembership,
    Owner,
    SatisfactionRating,
    Section,
    Ticket,
    User,
    View,
)
from simulators.zendesk.store import STORE
from simulators.zendesk.tickets import Remark


def _slug(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


class Zendesk(DeskSeeder):
    """A step on a ticket that is given no date comes a little after the one before it."""

    def agent(self, person: Person, **fields: Any) -> User:
        """A new one starts in the default group. `fields` are any of `User`, such as `suspended`."""
        known = people.holder(self.world, person.email)
        if known:
            return people.change_user(self.world, known, **fields) if fields else known
        role = "admin" if person == self.world.organization.me else "agent"
        fields = {"role": role, "group_ids": [self.world.all(Group)[0].id], "verified": True} | fields
        return people.add_user(self.world, name=person.name, email=person.email, **fields)

    def group(self, name: str, *members: Person) -> Group:
        group = self.world.first(Group, name=name) or STORE.create(self.world, Group, name=name)
        for agent in map(self.agent, members):
            people.change_user(self.world, agent, group_ids=[*agent.group_ids, group.id])
        return group

    def field(
        self, title: str, *options: str, type: FieldType = "text", owner: Owner = "ticket", required: bool = False
    ) -> CustomField:
        """With options it is a drop-down, whose values are their names as tags: `Not eligible` is `not_eligible`."""
        return STORE.create(
            self.world,
            CustomField,
            owner=owner,
            key=_slug(title),
            title=title,
            type="tagger" if options else type,
            options={_slug(option): option for option in options},
            required=required,
        )

    def organization(self, business: Business, *, on: When = None, **fields: Any) -> Organization:
        """Users who are added later join it by their mail domain."""
        with self.dated(on):
            return people.add_organization(
                self.world, **{"name": business.name, "domain_names": [business.domain], **fields}
            )

    def user(self, person: Person, *, on: When = None, **fields: Any) -> User:
        """A customer. `fields` are any of `User`, such as `other_emails`, `tags` and `custom_fields` by key."""
        if known := people.holder(self.world, person.email):
            return people.change_user(self.world, known, **fields) if fields else known
        with self.dated(on):
            return people.add_user(
                self.world, **{"name": person.name, "email": person.email, "phone": person.phone, **fields}
            )

    def ticket(
        self,
        requester: Person,
        subject: str,
        text: str,
        *,
        on: When = None,
        assignee: Person | None = None,
        group: Group | None = None,
        cc: Iterable[Person] = (),
        **fields: Any,
    ) -> Ticket:
        """`fields` are any others of `Ticket`, such as `priority`, `tags` and `custom_fields` by the field's id."""
        fields = {"subject": subject, "channel": "email", **self._routing(assignee, group), **fields}
        with self.dated(on):
            requester_id, *copied = (self._author(person).id for person in (requester, *cc))
            return tickets.open_ticket(
                self.world, Remark(text), requester_id=requester_id, email_cc_ids=copied, **fields
            )

    def reply(
        self, ticket: Ticket, author: Person, text: str, *, on: When = None, public: bool = True, **fields: Any
    ) -> Comment:
        """From a customer, which reopens the ticket, or from a colleague. `fields` change it in the same update."""
        self._step(ticket, author, on, Remark(text, public), fields)
        return self.world.all(Comment, ticket_id=ticket.id)[-1]

    def note(self, ticket: Ticket, author: Person, text: str, *, on: When = None, **fields: Any) -> Comment:
        return self.reply(ticket, author, text, on=on, public=False, **fields)

    def change(
        self,
        ticket: Ticket,
        *,
        on: When = None,
        by: Person | None = None,
        assignee: Person | None = None,
        group: Group | None = None,
        **fields: Any,
    ) -> Ticket:
        """The audit shows it as the work of `by`, or else of the support lead."""
        author = by or self.world.organization.titled("Support Lead")
        return self._step(ticket, author, on, None, self._routing(assignee, group) | fields)

    def macro(
        self,
        title: str,
        text: str = "",
        *,
        on: When = None,
        active: bool = True,
        groups: Iterable[Group] = (),
        **actions: str,
    ) -> Macro:
        """`actions` are by the vendor's names, such as `status="solved"` and `current_tags="no_response"`."""
        values = ({"comment_value": text} if text else {}) | actions
        steps = [Action(field=field, value=value) for field, value in values.items()]
        macros.check(self.world, steps)
        with self.dated(on):
            ids = [group.id for group in groups]
            return STORE.create(self.world, Macro, title=title, active=active, actions=steps, group_ids=ids)

    def apply(self, macro: Macro, ticket: Ticket, by: Person, *, on: When = None) -> Ticket:
        fields = macros.effect(self.world, macro, self.world.require(Ticket, ticket.id), self.agent(by))
        comment = fields.pop("comment", None)
        remark = Remark(comment["body"], comment["public"]) if comment else None
        return self._step(ticket, by, on, remark, fields | {"macros": [macro]})

    def rating(
        self, ticket: Ticket, score: Literal["good", "bad"], comment: str | None = None, *, on: When = None
    ) -> SatisfactionRating:
        ticket = self.world.require(Ticket, ticket.id)
        parties = {name: getattr(ticket, name) for name in ("requester_id", "assignee_id", "group_id")}
        with self.following(ticket.updated_at, on):
            return STORE.create(
                self.world, SatisfactionRating, ticket_id=ticket.id, score=score, comment=comment, **parties
            )

    def view(self, title: str, query: str) -> View:
        """A queue of the tickets that a search finds, such as `status<solved tags:claim`."""
        return STORE.create(self.world, View, title=title, query=query)

    def article(
        self,
        title: str,
        text: str,
        *,
        section: str = "Using your account",
        staff_only: bool = False,
        on: When = None,
        **fields: Any,
    ) -> Article:
        author = self.agent(self.world.organization.titled("Support Lead"))
        fields = {"author_id": author.id, "user_segment_id": present.STAFF_SEGMENT if staff_only else None} | fields
        with self.dated(on):
            shelf = self.world.first(Section, name=section) or STORE.create(self.world, Section, name=section)
            return STORE.create(self.world, Article, section_id=shelf.id, title=title, body=html_of(text), **fields)

    def _author(self, person: Person) -> User:
        known = people.holder(self.world, person.email)
        return known or (self.agent(person) if self.is_staff(person) else self.user(person, on=self.world.now))

    def _routing(self, assignee: Person | None, group: Group | None) -> dict[str, str]:
        chosen = {"assignee_id": assignee and self.agent(assignee), "group_id": group}
        return {name: record.id for name, record in chosen.items() if record}

    def _step(self, ticket: Ticket, author: Person, on: When, remark: Remark | None, fields: dict[str, Any]) -> Ticket:
        with self.following(self.world.require(Ticket, ticket.id).updated_at, on):
            return tickets.update(self.world, ticket, remark, actor=self._author(author), **fields)

    def setup(self) -> None:
        self.group("Support")
        self.view("Your unsolved tickets", "status<solved assignee:me")
        self.view("Unassigned tickets", "status<solved assignee:none")
        self.view("All unsolved tickets", "status<solved")
        self.view("Recently solved tickets", "status:solved")

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.agent(person)

    def background(self) -> None:
        random = self.random
        for customer in self.world.organization.customers:
            self.organization(customer, on=random.randint(300, 900))
            self.user(customer.contact, on=random.randint(200, 299), verified=True)
        for case, requester, agent, age in self.exchanges(28):
            priority, channel = random.choice(["low", "normal", "normal", "high"]), random.choice(["email", "web"])
            fields: dict[str, Any] = {
                "priority": priority,
                "channel": channel,
                "type": "question",
                "tags": [case.topic],
            }
            ticket = self.ticket(requester, case.subject, case.question, on=age, assignee=agent, **fields)
            if case.note:
                self.note(ticket, agent, case.note)
            self.reply(ticket, agent, case.answer, status="solved")
            if random.random() < 0.4:
                self.rating(ticket, "good", random.choice(PRAISE))
            if age > 28:
                self.change(ticket, on=age - 28, status="closed")
        for title, text in STOCK_REPLIES:
            self.macro(title, f"Hi {{{{ticket.requester.first_name}}}},\n{text}")
        for title, text in ARTICLES:
            self.article(title, text)

    def samples(self) -> dict[str, str]:
        world, customer = self.world, self.world.organization.customers[0].contact
        user = self.user(customer, other_emails=["buyer@home.example"])
        ticket = self.ticket(customer, "Wrong size", "We ordered large.", on=2, tags=["orders"])
        article, agent = self.article("Closing your account", "Write to us."), people.me(world)
        self.field("Order number")
        return {
            "ticket_id": ticket.id,
            "duplicate_ticket_id": self.ticket(customer, "Size again", "Any news?", on=1).id,
            "deleted_ticket_id": self.ticket(customer, "Test", "Please ignore.", on=2, deleted=True).id,
            "comment_id": world.all(Comment, ticket_id=ticket.id)[0].id,
            "user_id": user.id,
            "spare_user_id": self.user(self.names.person()).id,
            "identity_id": world.all(Identity, user_id=user.id)[-1].id,
            "agent_id": agent.id,
            "organization_id": str(user.organization_id),
            "organization_membership_id": world.all(OrganizationMembership, user_id=user.id)[0].id,
            "group_id": self.group("Escalations").id,
            "group_membership_id": world.all(GroupMembership, user_id=agent.id)[0].id,
            "macro_id": world.all(Macro)[0].id,
            "view_id": world.all(View)[2].id,
            "job_status_id": STORE.create(world, JobStatus, results=[{"id": int(ticket.id), "success": True}]).id,
            "section_id": article.section_id,
            "article_id": article.id,
            "locale": "en-us",
        }
