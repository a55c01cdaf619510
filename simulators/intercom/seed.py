from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import date, datetime
from typing import Any, Literal

from simulators.core import Business, Person, When
from simulators.core.markup import html_of
from simulators.core.seeding import moment
from simulators.families.support import ARTICLES, PRAISE, TOPICS, DeskSeeder
from simulators.intercom import inbox, rules
from simulators.intercom.records import (
    Admin,
    Article,
    Collection,
    Company,
    Contact,
    Conversation,
    ConversationPart,
    DataAttribute,
    DataType,
    Model,
    Note,
    Rating,
    Tag,
    Team,
)
from simulators.intercom.rules import STORE


class Intercom(DeskSeeder):
    """A step in a conversation that is given no date comes a little after the one before it."""

    def admin(self, person: Person, **fields: Any) -> Admin:
        """`fields` are any of `Admin`, such as `away_mode_enabled`."""
        known = self.world.first(Admin, email=person.email)
        admin = known or STORE.create(self.world, Admin, name=person.name, email=person.email, job_title=person.title)
        return self.world.update(admin, **fields)

    def bot(self) -> Admin:
        """The AI agent, as the author of replies."""
        known = self.world.first(Admin, is_bot=True)
        return known or STORE.create(self.world, Admin, name="Fin", email="operator@intercom.example", is_bot=True)

    def team(self, name: str, *members: Person) -> Team:
        team = self.world.first(Team, name=name) or STORE.create(self.world, Team, name=name)
        return self.world.update(team, admin_ids=[*team.admin_ids, *(self.admin(member).id for member in members)])

    def tag(self, name: str) -> Tag:
        return rules.tag_named(self.world, name)

    def attribute(self, model: Model, name: str, *options: str, type: DataType = "string") -> DataAttribute:
        """A date's values are Unix times."""
        known = self.world.first(DataAttribute, model=model, name=name)
        return known or STORE.create(self.world, DataAttribute, model=model, name=name, data_type=type, options=options)

    def company(self, business: Business, *, on: When = None, tags: Iterable[str] = (), **fields: Any) -> Company:
        fields = {"name": business.name, "website": f"https://{business.domain}", "tags": self._tags(tags)} | fields
        with self.dated(on):
            own_id = business.domain.removesuffix(".example")
            return rules.create(self.world, Company, **{"company_id": own_id, **fields})

    def contact(
        self,
        person: Person,
        *,
        on: When = None,
        companies: Iterable[Company] = (),
        tags: Iterable[str] = (),
        **fields: Any,
    ) -> Contact:
        """`fields` are any of `Contact`, such as `role`, `external_id`, `location` and `custom_attributes`."""
        fields = {"name": person.name, "email": person.email, "phone": person.phone, "tags": self._tags(tags)} | fields
        with self.dated(on):
            return rules.add_contact(self.world, company_ids=[company.id for company in companies], **fields)

    def contact_note(self, contact: Contact, author: Person, text: str, *, on: When = None) -> Note:
        with self.dated(on):
            admin = self.admin(author)
            return STORE.create(self.world, Note, contact_id=contact.id, admin_id=admin.id, body=html_of(text))

    def conversation(
        self,
        customer: Person | Contact,
        text: str,
        *,
        on: When = None,
        assignee: Person | None = None,
        team: Team | None = None,
        tags: Iterable[str] = (),
        others: Iterable[Person | Contact] = (),
        **fields: Any,
    ) -> Conversation:
        """`fields` are any others of `Conversation`, such as `title`, `priority` and `custom_attributes`."""
        routing = {"admin_assignee_id": assignee and self.admin(assignee).id, "team_assignee_id": team and team.id}
        with self.dated(on):
            contacts = [self._contact(each) for each in (customer, *others)]
            fields = routing | {"tags": self._tags(tags), "contact_ids": [each.id for each in contacts]} | fields
            return inbox.start(self.world, contacts[0], html_of(text), **fields)

    def outreach(self, author: Person, customer: Person | Contact, text: str, *, on: When = None) -> Conversation:
        """A conversation that a colleague started."""
        with self.dated(on):
            admin, contact = self.admin(author), self._contact(customer)
            message = inbox.send(self.world, admin, contact, message_type="in_app", body=html_of(text))
            return inbox.open_from(self.world, message)

    def reply(
        self, conversation: Conversation, author: Person | Contact | Admin, text: str, *, on: When = None
    ) -> ConversationPart:
        """From the customer, a colleague or the bot. It reopens the conversation."""
        with self._next(conversation, on):
            if isinstance(author, Person):
                author = self.admin(author) if self._answers(conversation, author) else self._contact(author)
            return inbox.reply(self.world, conversation, author, html_of(text))

    def note(self, conversation: Conversation, author: Person, text: str, *, on: When = None) -> ConversationPart:
        with self._next(conversation, on):
            return inbox.note(self.world, conversation, self.admin(author), html_of(text))

    def assign(self, conversation: Conversation, to: Person | Team, by: Person, *, on: When = None) -> Conversation:
        with self._next(conversation, on):
            return inbox.assign(
                self.world, conversation, self.admin(by), to if isinstance(to, Team) else self.admin(to)
            )

    def snooze(
        self, conversation: Conversation, by: Person, until: date | datetime, *, on: When = None
    ) -> Conversation:
        with self._next(conversation, on):
            return inbox.snooze(self.world, conversation, self.admin(by), moment(self.world, self.random, until))

    def close(self, conversation: Conversation, by: Person | Admin, *, on: When = None) -> Conversation:
        with self._next(conversation, on):
            return inbox.close(self.world, conversation, by if isinstance(by, Admin) else self.admin(by))

    def rate(
        self, conversation: Conversation, score: Literal[1, 2, 3, 4, 5], remark: str | None = None, *, on: When = None
    ) -> Conversation:
        with self._next(conversation, on):
            return STORE.change(
                self.world, conversation, rating=Rating(rating=score, remark=remark, created_at=self.world.now)
            )

    def article(
        self, title: str, text: str, *, collection: str = "Using your account", on: When = None, **fields: Any
    ) -> Article:
        author = self.admin(self.world.organization.titled("Support Lead"))
        fields = {"title": title, "body": html_of(text), "author_id": author.id, "state": "published"} | fields
        with self.dated(on):
            shelf = self.world.first(Collection, name=collection) or STORE.create(
                self.world, Collection, name=collection
            )
            return STORE.create(self.world, Article, parent_id=shelf.id, **fields)

    def _tags(self, names: Iterable[str]) -> list[str]:
        return [self.tag(name).name for name in names]

    def _contact(self, who: Person | Contact) -> Contact:
        if isinstance(who, Contact):
            return who
        return self.world.first(Contact, email=who.email) or self.contact(who, on=self.world.now)

    def _answers(self, conversation: Conversation, person: Person) -> bool:
        """A colleague can also be the one who asked."""
        asking = [self.world.require(Contact, id).email for id in conversation.contact_ids]
        return self.is_staff(person) and person.email not in asking

    def _next(self, conversation: Conversation, on: When) -> AbstractContextManager[None]:
        return self.following(self.world.require(Conversation, conversation.id).updated_at, on)

    def setup(self) -> None:
        self.team("Support", *self.support_team)
        self._tags(topic.title() for topic in TOPICS)

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.admin(person)

    def background(self) -> None:
        random, team = self.random, self.team("Support")
        for index, customer in enumerate(self.world.organization.customers):
            company = self.company(customer, on=random.randint(300, 900), size=random.randint(5, 400))
            external_id = str(40_000 + index * 37)
            self.contact(customer.contact, on=random.randint(200, 299), companies=[company], external_id=external_id)
        for _ in self.many(4):
            self.contact(self.names.person(), role="lead", phone=None)
        for case, customer_contact, agent, age in self.exchanges(26):
            routing: dict[str, Any] = {"assignee": agent, "team": team, "tags": [case.topic.title()], "read": True}
            chat = self.conversation(customer_contact, case.question, on=age, title=case.subject, **routing)
            if case.note:
                self.note(chat, agent, case.note)
            self.reply(chat, agent, case.answer)
            self.close(chat, agent)
            if random.random() < 0.3:
                self.rate(chat, 5, random.choice(PRAISE))
        for title, text in ARTICLES:
            self.article(title, text)

    def samples(self) -> dict[str, str]:
        me, business = self.world.organization.me, self.names.business("Engines")
        company = self.company(business)
        contact = self.contact(business.contact, companies=[company], tags=["Beta"], external_id="7001")
        lead = self.contact(self.names.person(), role="lead")
        chat = self.conversation(contact, "We ordered large.", on=2, tags=["Beta"])
        self.attribute("contact", "plan", "Free", "Paid")
        return {
            "conversation_id": chat.id,
            "group_conversation_id": self.conversation(contact, "Copying my colleague.", on=3, others=[lead]).id,
            "part_id": self.note(chat, me, "Checking stock.").id,
            "contact_id": contact.id,
            "external_id": "7001",
            "lead_id": lead.id,
            "archived_contact_id": self.contact(self.names.person(), archived=True).id,
            "note_id": self.contact_note(contact, me, "Met at the trade fair.").id,
            "company_id": company.id,
            "tag_id": self.tag("Beta").id,
            "spare_tag_id": self.tag("Orders").id,
            "admin_id": self.admin(me).id,
            "team_id": self.team("Support").id,
            "article_id": self.article("Closing your account", "Write to us.").id,
        }
