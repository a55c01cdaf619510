from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, Literal

from simulators.core import Person, When
from simulators.core.markup import html_of
from simulators.families.support import PRAISE, STOCK_REPLIES, DeskSeeder
from simulators.gorgias import rules
from simulators.gorgias.filters import matching
from simulators.gorgias.records import (
    Action,
    Channel,
    Customer,
    CustomField,
    DataType,
    Handle,
    Integration,
    Macro,
    Message,
    SatisfactionSurvey,
    Tag,
    Team,
    Ticket,
    User,
    View,
)
from simulators.gorgias.rules import STORE


class Gorgias(DeskSeeder):
    """A step on a ticket that is given no date comes a little after the one before it."""

    def user(self, person: Person, **fields: Any) -> User:
        """`fields` are any of `User`, such as `role` and `active`."""
        known = self.world.first(User, email=person.email)
        return self.world.update(
            known or STORE.create(self.world, User, name=person.name, email=person.email), **fields
        )

    def team(self, name: str, *members: Person) -> Team:
        team = self.world.first(Team, name=name) or STORE.create(self.world, Team, name=name)
        return self.world.update(team, member_ids=[*team.member_ids, *(self.user(member).id for member in members)])

    def mailbox(self, name: str = "support") -> Integration:
        address = f"{name}@{self.world.organization.domain}"
        known = self.world.first(Integration, address=address)
        return known or STORE.create(self.world, Integration, name=name.title(), address=address)

    def tag(self, name: str, description: str | None = None) -> Tag:
        return self.world.update(rules.tag_named(self.world, name), description=description)

    def field(self, label: str, *choices: str, type: DataType = "text") -> CustomField:
        return STORE.create(self.world, CustomField, label=label, data_type=type, choices=choices)

    def view(self, name: str, filters: str) -> View:
        """A queue, such as `eq(ticket.status, "open") && containsAny(ticket.tags.name, ["claim"])`."""
        matching(self.world, (), filters)
        return STORE.create(self.world, View, name=name, filters=filters)

    def customer(
        self, person: Person, *, on: When = None, handles: Iterable[tuple[str, str]] = (), **fields: Any
    ) -> Customer:
        """`handles` are pairs such as `("instagram", "ada.b")` or `("email", ...)`. One who exists gains them."""
        more = [Handle(type=type, address=address) for type, address in handles]
        if known := rules.holder(self.world, person.email):
            return rules.change_customer(self.world, known, handles=[*known.handles, *more], **fields)
        if not rules.holder(self.world, person.phone):
            more.append(Handle(type="phone", address=person.phone))
        with self.dated(on):
            return rules.add_customer(
                self.world, **{"name": person.name, "email": person.email, "handles": more, **fields}
            )

    def ticket(
        self,
        requester: Person,
        subject: str,
        text: str,
        *,
        on: When = None,
        assignee: Person | None = None,
        team: Team | None = None,
        channel: Channel = "email",
        **fields: Any,
    ) -> Ticket:
        """`fields` are any others of `Ticket`, such as `status`, `tags` and `custom_fields` by the field's id."""
        fields |= {"assignee_user_id": assignee and self.user(assignee).id, "assignee_team_id": team and team.id}
        with self.dated(on):
            customer = self._customer(requester)
            ticket = rules.open_ticket(self.world, subject=subject, channel=channel, customer_id=customer.id)
            self.reply(ticket, requester, text, on=self.world.now)
            return rules.change(self.world, ticket, **fields)

    def reply(
        self, ticket: Ticket, author: Person, text: str, *, on: When = None, cc: Iterable[Person] = ()
    ) -> Message:
        """On the ticket's channel, from a colleague or from a customer, which reopens it."""
        customer, desk = self.world.require(Customer, ticket.customer_id), self.mailbox().address
        is_answer, is_email = self.is_staff(author) and author.email != customer.email, ticket.channel == "email"
        fields: dict[str, Any] = {"channel": ticket.channel, "body_text": text, "cc": [each.email for each in cc]}
        with self._next(ticket, on):
            if is_answer:
                fields |= {"from_address": desk if is_email else None, "to": rules.recipients(ticket.channel, customer)}
                return rules.post(self.world, ticket, self.user(author), **fields)
            fields |= {"from_address": author.email, "to": [desk]} if is_email else {}
            return rules.post(self.world, ticket, self._customer(author), **fields)

    def note(self, ticket: Ticket, author: Person, text: str, *, on: When = None) -> Message:
        with self._next(ticket, on):
            return rules.post(self.world, ticket, self.user(author), channel="internal-note", body_text=text)

    def change(self, ticket: Ticket, *, on: When = None, **fields: Any) -> Ticket:
        with self._next(ticket, on):
            return rules.change(self.world, ticket, **fields)

    def survey(
        self, ticket: Ticket, score: Literal[1, 2, 3, 4, 5] | None, comment: str | None = None, *, on: When = None
    ) -> SatisfactionSurvey:
        """With no score, it was sent and never answered."""
        with self._next(ticket, on):
            return rules.add_survey(
                self.world,
                ticket_id=ticket.id,
                customer_id=ticket.customer_id,
                score=score,
                body_text=comment,
                sent_datetime=self.world.now,
                scored_datetime=self.world.now if score else None,
            )

    def macro(
        self, name: str, text: str, *, tags: Iterable[str] = (), closes: bool = False, on: When = None, **fields: Any
    ) -> Macro:
        actions = [Action(name="setResponseText", arguments={"body_text": text, "body_html": html_of(text)})]
        if names := [rules.tag_named(self.world, tag).name for tag in tags]:
            actions.append(Action(name="addTags", arguments={"tags": ",".join(names)}))
        if closes:
            actions.append(Action(name="setStatus", arguments={"status": "closed"}))
        with self.dated(on):
            return STORE.create(self.world, Macro, name=name, actions=actions, **fields)

    def _customer(self, person: Person) -> Customer:
        return rules.holder(self.world, person.email) or self.customer(person, on=self.world.now)

    def _next(self, ticket: Ticket, on: When) -> AbstractContextManager[None]:
        return self.following(self.world.require(Ticket, ticket.id).updated_datetime, on)

    def setup(self) -> None:
        is_open = 'eq(ticket.status, "open")'
        self.mailbox()
        self.user(self.world.organization.me, role="admin")
        self.team("Customer Care", *self.support_team)
        self.view("All open", is_open)
        self.view("Assigned to me", is_open + ' && eq(ticket.assignee_user.id, "{{current_user.id}}")')
        self.view("Unassigned", is_open + " && isEmpty(ticket.assignee_user.id)")
        self.view("Snoozed", "isNotEmpty(ticket.snooze_datetime)")

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.user(person)

    def background(self) -> None:
        random, team = self.random, self.team("Customer Care")
        shoppers = [self.names.person() for _ in self.many(10)]
        for case, contact, agent, age in self.exchanges(28):
            requester = random.choice(shoppers) if case.topic == "orders" else contact
            self.customer(requester, on=random.randint(130, 600))
            fields: dict[str, Any] = {"channel": random.choice(["email", "email", "chat"]), "tags": [case.topic]}
            ticket = self.ticket(requester, case.subject, case.question, on=age, assignee=agent, team=team, **fields)
            if case.note:
                self.note(ticket, agent, case.note)
            self.reply(ticket, agent, case.answer)
            self.change(ticket, status="closed")
            if random.random() < 0.35:
                self.survey(ticket, 5, random.choice(PRAISE))
        for name, text in STOCK_REPLIES:
            self.macro(name, f"Hi {{{{ticket.customer.firstname}}}},\n{text}")

    def samples(self) -> dict[str, str]:
        organization, person, field = self.world.organization, self.names.person(), self.field("Order number")
        ticket = self.ticket(
            person, "Wrong size", "We ordered large.", on=2, tags=["orders"], custom_fields={field.id: "A-1"}
        )
        return {
            "ticket_id": ticket.id,
            "message_id": self.note(ticket, organization.me, "Checking stock.").id,
            "field_id": field.id,
            "customer_id": ticket.customer_id,
            "customer_email": person.email,
            "spare_customer_id": self.customer(self.names.person()).id,
            "survey_id": self.survey(self.ticket(person, "Thanks", "It came.", on=9, status="closed"), 4).id,
            "user_id": self.user(organization.titled("Support Agent")).id,
            "team_id": self.team("Customer Care").id,
            "tag_id": self.tag("orders").id,
            "other_tag_id": self.tag("billing").id,
            "macro_id": self.world.all(Macro)[0].id,
            "archived_macro_id": self.macro("Old greeting", "Dear customer,", archived=True).id,
            "view_id": self.world.all(View)[0].id,
            "support_address": self.mailbox().address,
        }
