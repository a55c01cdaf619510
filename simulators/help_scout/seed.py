import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from simulators.core import EMPTY, Person, When, ids
from simulators.core.markup import html_of
from simulators.families.support import STOCK_REPLIES, DeskSeeder
from simulators.help_scout import customers, rules
from simulators.help_scout.records import (
    Conversation,
    Customer,
    CustomField,
    Draft,
    Entry,
    FieldType,
    Folder,
    Mailbox,
    Property,
    SavedReply,
    Status,
    Thread,
    User,
)
from simulators.help_scout.rules import STORE

FOLDERS = {"unassigned": "Unassigned", "mytickets": "Mine", "assigned": "Assigned", "closed": "Closed", "spam": "Spam"}


class HelpScout(DeskSeeder):
    """A step in a conversation that is given no date comes a little after the one before it. Where a builder takes a
    mailbox, the default is Support.
    """

    def user(self, person: Person) -> User:
        role = "admin" if person == self.world.organization.me else "user"
        profile = {"first_name": person.first, "last_name": person.last, "job_title": person.title, "role": role}
        return self.world.first(User, email=person.email) or STORE.create(
            self.world, User, email=person.email, **profile
        )

    def team(self, name: str, *members: Person) -> User:
        member_ids = [self.user(member).id for member in members]
        return STORE.create(self.world, User, type="team", first_name=name, member_ids=member_ids)

    def mailbox(self, name: str = "Support", *only: Person) -> Mailbox:
        """Everyone has access, unless some are named."""
        if known := self.world.first(Mailbox, name=name):
            return known
        address = f"{re.sub('[^a-z]', '', name.lower())}@{self.world.organization.domain}"
        mailbox = STORE.create(
            self.world, Mailbox, name=name, email=address, user_ids=[self.user(each).id for each in only]
        )
        for type, title in FOLDERS.items():
            STORE.create(self.world, Folder, mailbox_id=mailbox.id, name=title, type=type)
        return mailbox

    def field(
        self, name: str, *options: str, type: FieldType = "singleline", mailbox: Mailbox | None = None
    ) -> CustomField:
        """With options it is a drop-down."""
        labels = {ids.number(6)(self.world.draw("help_scout.option")): label for label in options}
        kind, inbox = "dropdown" if options else type, mailbox or self.mailbox()
        return STORE.create(self.world, CustomField, mailbox_id=inbox.id, name=name, type=kind, options=labels)

    def customer_property(self, name: str, *options: str, type: str = "text") -> Property:
        """Its slug is its name in lower case, with hyphens."""
        slug = re.sub(r"\W+", "-", name.lower())
        return STORE.create(
            self.world, Property, slug=slug, name=name, type="dropdown" if options else type, options=options
        )

    def saved_reply(self, name: str, text: str, *, mailbox: Mailbox | None = None, on: When = None) -> SavedReply:
        inbox = mailbox or self.mailbox()
        with self.dated(on):
            return STORE.create(self.world, SavedReply, mailbox_id=inbox.id, name=name, text=html_of(text))

    def customer(
        self,
        person: Person,
        *other_emails: str,
        on: When = None,
        properties: Mapping[str, Any] = EMPTY,
        **fields: Any,
    ) -> Customer:
        """`fields` are any others of `Customer`, such as `organization` and `background`."""
        emails, phones = [{"value": email} for email in (person.email, *other_emails)], [{"value": person.phone}]
        with self.dated(on):
            made = customers.add(self.world, emails, phones, first_name=person.first, last_name=person.last, **fields)
            return customers.set_properties(self.world, made, properties)

    def conversation(
        self,
        customer: Person,
        subject: str,
        text: str,
        *,
        on: When = None,
        mailbox: Mailbox | None = None,
        assignee: Person | User | None = None,
        cc: Iterable[Person] = (),
        started_by: Person | None = None,
        **fields: Any,
    ) -> Conversation:
        """The customer wrote first, unless a colleague `started_by` did. `fields` are any others of `Conversation`,
        such as `status`, `tags`, `snoozed_until` and `fields` by id.
        """
        owner = self.user(assignee) if isinstance(assignee, Person) else assignee
        fields |= {"mailbox_id": (mailbox or self.mailbox()).id, "assignee_id": owner and owner.id}
        with self.dated(on):
            made = rules.start(self.world, subject=subject, customer_id=self._customer(customer).id, **fields)
            self.reply(made, started_by or customer, text, on=self.world.now, cc=cc, status=made.status)
            return self.world.update(made, snoozed_until=made.snoozed_until)

    def reply(
        self,
        conversation: Conversation,
        author: Person,
        text: str,
        *,
        on: When = None,
        cc: Iterable[Person] = (),
        status: Status | None = None,
    ) -> Thread:
        """From a customer or a colleague. With no `status`, it makes the conversation active."""
        fields: dict[str, Any] = {"cc": [each.email for each in cc], "changes": {"status": status} if status else {}}
        with self._next(conversation, on):
            if self.is_staff(author) and not customers.holder(self.world, author.email):
                to = [self._address(conversation)]
                return rules.post(
                    self.world, conversation, "message", self.user(author), html_of(text), to=to, **fields
                )
            return rules.post(self.world, conversation, "customer", self._customer(author), html_of(text), **fields)

    def note(self, conversation: Conversation, author: Person, text: str, *, on: When = None) -> Thread:
        with self._next(conversation, on):
            return rules.post(self.world, conversation, "note", self.user(author), html_of(text))

    def call(self, conversation: Conversation, text: str, *, on: When = None) -> Thread:
        """The log of a phone call with the customer."""
        with self._next(conversation, on):
            caller = self.world.require(Customer, conversation.customer_id)
            return rules.post(self.world, conversation, "phone", caller, html_of(text))

    def draft(self, conversation: Conversation, author: Person, text: str, *, on: When = None) -> Draft:
        fields = {"author_id": self.user(author).id, "body": html_of(text), "to": [self._address(conversation)]}
        with self._next(conversation, on):
            return STORE.create(self.world, Draft, conversation_id=conversation.id, type="message", **fields)

    def change(self, conversation: Conversation, by: Person, *, on: When = None, **fields: Any) -> Conversation:
        """`fields` are any of `Conversation`, such as `status`, `assignee_id` and `mailbox_id`."""
        with self._next(conversation, on):
            return rules.change(self.world, conversation, self.user(by), **fields)

    def _customer(self, person: Person) -> Customer:
        return customers.holder(self.world, person.email) or self.customer(person, on=self.world.now)

    def _address(self, conversation: Conversation) -> str:
        return rules.address_of(self.world, self.world.require(Customer, conversation.customer_id))

    def _next(self, conversation: Conversation, on: When) -> AbstractContextManager[None]:
        return self.following(self.world.require(Conversation, conversation.id).updated_at, on)

    def setup(self) -> None:
        self.mailbox()
        self.team("Customer Care", *self.support_team)

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.user(person)

    def background(self) -> None:
        for business in self.world.organization.customers:
            place = f"{business.city}, {business.state}"
            self.customer(
                business.contact, on=self.random.randint(200, 700), organization=business.name, location=place
            )
        for case, customer, agent, age in self.exchanges(28):
            conversation = self.conversation(
                customer, case.subject, case.question, on=age, assignee=agent, tags=[case.topic]
            )
            if case.note:
                self.note(conversation, agent, case.note)
            self.reply(conversation, agent, case.answer, status="closed")
        for name, text in STOCK_REPLIES:
            self.saved_reply(name, f"Hi {{%customer.firstName,fallback=there%}},\n{text}")

    def samples(self) -> dict[str, str]:
        world, person = self.world, self.world.organization.customers[0].contact
        conversation = self.conversation(person, "Wrong size", "We ordered large.", on=2, tags=["orders"])
        snoozed = self.conversation(person, "Later", "No hurry.", on=3, snoozed_until=world.now + timedelta(days=7))
        email, phone = world.all(Entry, customer_id=conversation.customer_id)
        self.customer_property("Plan", "Free", "Paid")
        return {
            "conversation_id": conversation.id,
            "snoozed_conversation_id": snoozed.id,
            "thread_id": self.note(conversation, world.organization.me, "Checking stock.").id,
            "customer_id": conversation.customer_id,
            "email_id": email.id,
            "phone_id": phone.id,
            "mailbox_id": conversation.mailbox_id,
            "field_id": self.field("Order number").id,
            "saved_reply_id": world.all(SavedReply)[0].id,
            "user_id": rules.me(world).id,
            "team_id": world.all(User, type="team")[0].id,
        }
