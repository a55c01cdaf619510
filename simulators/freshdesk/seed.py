from typing import Any, Literal

from simulators.core import Business, Person, When
from simulators.core.markup import html_of
from simulators.families.support import ARTICLES, DeskSeeder
from simulators.freshdesk import rules
from simulators.freshdesk.records import (
    CLOSED,
    RESOLVED,
    Agent,
    Article,
    Category,
    Company,
    Contact,
    Conversation,
    CustomField,
    Folder,
    Group,
    Ticket,
    TimeEntry,
)


class Freshdesk(DeskSeeder):
    def agent(self, person: Person) -> Agent:
        known = self.world.first(Agent, email=person.email)
        return known or rules.create(self.world, Agent, name=person.name, email=person.email)

    def group(self, name: str, *members: Person) -> Group:
        return rules.create(self.world, Group, name=name, agent_ids=[self.agent(member).id for member in members])

    def custom_field(self, owner: Literal["ticket", "contact", "company"], name: str, *choices: str) -> CustomField:
        label = name.removeprefix("cf_").replace("_", " ").capitalize()
        id = self.world.new_id(CustomField)
        return self.world.add(CustomField(id=id, owner=owner, name=name, label=label, choices=choices))

    def company(self, business: Business, *, on: When = None, **fields: Any) -> Company:
        with self.dated(on):
            return rules.create(self.world, Company, name=business.name, domains=[business.domain], **fields)

    def contact(self, person: Person, *, on: When = None, **fields: Any) -> Contact:
        """`fields` are any of `Contact`, such as `mobile`, or `email=None` for someone who has only phoned."""
        details = {"name": person.name, "email": person.email, "phone": person.phone}
        with self.dated(on):
            return rules.add_contact(self.world, **details | fields)

    def ticket(self, requester: Person, subject: str, text: str, *, on: When = None, **fields: Any) -> Ticket:
        """`fields` are any others of `Ticket`, such as `priority` and `tags`."""
        fields |= {"email": requester.email, "name": requester.name, "subject": subject, "description": html_of(text)}
        with self.dated(on):
            return rules.open_ticket(self.world, **fields)

    def reply(self, ticket: Ticket, author: Person, text: str, *, on: When, private: bool = False) -> Conversation:
        """From the requester or from a colleague. A private one is a note."""
        user = self.world.first(Contact, email=author.email) or self.agent(author)
        with self.dated(on):
            source = 2 if private else 0
            return rules.converse(self.world, ticket, html_of(text), user_id=user.id, private=private, source=source)

    def change(self, ticket: Ticket, *, on: When, **fields: Any) -> Ticket:
        with self.dated(on):
            return rules.change(self.world, ticket, **fields)

    def time_entry(self, ticket: Ticket, person: Person, minutes: int, *, on: When, **fields: Any) -> TimeEntry:
        spent = f"{minutes // 60:02}:{minutes % 60:02}"
        with self.dated(on):
            return rules.log_time(self.world, ticket, agent_id=self.agent(person).id, time_spent=spent, **fields)

    def article(self, title: str, text: str, *, folder: str = "Using your account", on: When = None) -> Article:
        with self.dated(on):
            category = self.world.all(Category)[0]
            shelf = self.world.first(Folder, name=folder)
            shelf = shelf or rules.create(self.world, Folder, category_id=category.id, name=folder)
            return rules.create(
                self.world, Article, folder_id=shelf.id, title=title, description=html_of(text), status=2
            )

    def setup(self) -> None:
        self.group("Customer Care", *self.support_team)
        rules.create(self.world, Category, name="General")

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.agent(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        for customer in organization.customers:
            self.company(customer, on=random.randint(300, 900))
            self.contact(customer.contact, on=random.randint(200, 299))
        for case, requester, colleague, age in self.exchanges(30):
            ticket = self.ticket(requester, case.subject, case.question, on=age, responder_id=self.agent(colleague).id)
            self.reply(ticket, colleague, case.answer, on=age - 1)
            if random.random() < 0.3:
                self.time_entry(ticket, colleague, random.randrange(5, 60, 5), on=age - 1)
            self.change(ticket, on=age - 2, status=random.choice([RESOLVED, CLOSED, CLOSED]))
        for title, text in ARTICLES:
            self.article(title, text)

    def samples(self) -> dict[str, str]:
        me, customer = self.world.organization.me, self.world.organization.customers[0]
        ticket = self.ticket(customer.contact, "Wrong size", "We ordered large.", on=2)
        article = self.article("Closing your account", "Write to us.")
        return {
            "ticket_id": ticket.id,
            "deleted_ticket_id": self.ticket(customer.contact, "Test", "Please ignore.", on=2, deleted=True).id,
            "conversation_id": self.reply(ticket, me, "Checking stock.", on=1, private=True).id,
            "time_entry_id": self.time_entry(ticket, me, 10, on=1).id,
            "contact_id": ticket.requester_id,
            "duplicate_contact_id": self.contact(customer.contact, email=None).id,
            "deleted_contact_id": self.contact(self.names.person(), deleted=True).id,
            "company_id": str(ticket.company_id),
            "agent_id": self.agent(me).id,
            "group_id": self.world.all(Group)[0].id,
            "category_id": self.world.all(Category)[0].id,
            "folder_id": article.folder_id,
            "article_id": article.id,
        }
