import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from simulators.core import Business, Person, When
from simulators.core.markup import html_of
from simulators.families.support import DeskSeeder
from simulators.zoho_desk import rules
from simulators.zoho_desk.records import (
    Account,
    Agent,
    Comment,
    Contact,
    CustomField,
    Department,
    FieldType,
    Licence,
    Module,
    Status,
    StatusType,
    Task,
    Thread,
    Ticket,
)
from simulators.zoho_desk.store import change, create


class ZohoDesk(DeskSeeder):
    """A step on a ticket that is given no date comes a little after the one before it. Where a builder takes a
    department, the default is Support.
    """

    def department(self, name: str = "Support", *members: Person) -> Department:
        address = f"{re.sub('[^a-z]', '', name.lower())}@{self.world.organization.domain}"
        department = self.world.first(Department, name=name) or create(
            self.world, Department, name=name, address=address
        )
        for member in members:
            self.agent(member, department)
        return department

    def agent(self, person: Person, *departments: Department, **fields: Any) -> Agent:
        """They join the departments. `fields` are any of `Agent`, such as `status="DISABLED"`."""
        ids = [department.id for department in departments]
        if known := self.world.first(Agent, email_id=person.email):
            ids += known.associated_department_ids
            return rules.change_agent(self.world, known, associated_department_ids=ids, **fields)
        fields = {"first_name": person.first, "last_name": person.last, "email_id": person.email} | fields
        return rules.add_agent(self.world, associated_department_ids=ids or [self.department().id], **fields)

    def seats(self, free: int) -> Licence:
        """Limit the agents to those who are active now and `free` more."""
        return create(self.world, Licence, seats=len(rules.seated(self.world)) + free)

    def status(self, name: str, type: StatusType) -> Status:
        return create(self.world, Status, name=name, type=type)

    def field(self, label: str, *choices: str, type: FieldType = "Text", module: Module = "tickets") -> CustomField:
        """Its API name follows from its label: `Serial number` is `cf_serial_number`."""
        return create(
            self.world,
            CustomField,
            module=module,
            api_name="cf_" + re.sub(r"\W+", "_", label.lower()),
            display_label=label,
            type="Picklist" if choices else type,
            allowed_values=choices,
        )

    def account(self, business: Business, *, on: When = None, **fields: Any) -> Account:
        place = {"street": business.street, "city": business.city, "state": business.state, "code": business.postcode}
        fields = {"account_name": business.name, "website": business.domain, "phone": business.phone} | place | fields
        with self.dated(on):
            return create(self.world, Account, **fields)

    def contact(self, person: Person, *, on: When = None, **fields: Any) -> Contact:
        """They belong to the account whose website is their mail domain. One who exists gains `fields`."""
        if known := rules.contact_at(self.world, person.email):
            return change(self.world, known, **fields) if fields else known
        employer = self.world.first(Account, website=person.email.partition("@")[2])
        details = {"first_name": person.first, "last_name": person.last, "email": person.email, "phone": person.phone}
        with self.dated(on):
            return create(self.world, Contact, **{"account_id": employer and employer.id, **details, **fields})

    def ticket(
        self,
        requester: Person,
        subject: str,
        text: str,
        *,
        on: When = None,
        department: Department | None = None,
        assignee: Person | None = None,
        **fields: Any,
    ) -> Ticket:
        """`fields` are any others of `Ticket`, such as `status`, `due_date` and `cf`. One by email starts a thread."""
        department = department or self.department()
        fields = {"channel": "Email", "assignee_id": assignee and self.agent(assignee, department).id} | fields
        status = fields.pop("status", "Open")
        with self.dated(on):
            contact = self.contact(requester, on=self.world.now)
            ticket = rules.open_ticket(
                self.world, contact, subject=subject, description=html_of(text), department_id=department.id, **fields
            )
            if ticket.channel == "Email":
                self.reply(ticket, requester, text, on=self.world.now)
            return rules.update(self.world, ticket, self._actor(assignee), status=status)

    def reply(self, ticket: Ticket, author: Person, text: str, *, on: When = None, cc: Iterable[Person] = ()) -> Thread:
        """An email from a customer, which reopens the ticket, or from a colleague."""
        ticket = self.world.require(Ticket, ticket.id)
        desk = self.world.require(Department, ticket.department_id).address
        is_answer = self.is_staff(author) and author.email != ticket.email
        sender, to = (desk, ticket.email) if is_answer else (author.email, desk)
        with self._next(ticket, on):
            return rules.mail(
                self.world,
                ticket,
                self.agent(author) if is_answer else self.contact(author, on=self.world.now),
                from_email_address=sender,
                to=[to],
                cc=[person.email for person in cc],
                content=html_of(text),
            )

    def comment(self, ticket: Ticket, author: Person, text: str, *, on: When = None, public: bool = False) -> Comment:
        with self._next(ticket, on):
            return rules.comment(self.world, ticket, self.agent(author), content=html_of(text), is_public=public)

    def change(self, ticket: Ticket, *, on: When = None, by: Person | None = None, **fields: Any) -> Ticket:
        """The history shows it as the work of `by`, or else of the support lead."""
        with self._next(ticket, on):
            return rules.update(self.world, ticket, self._actor(by), **fields)

    def task(
        self, subject: str, *, ticket: Ticket | None = None, owner: Person | None = None, on: When = None, **fields: Any
    ) -> Task:
        """`fields` are any others of `Task`, such as `status` and `due_date`."""
        department = self.world.require(Department, ticket.department_id) if ticket else self.department()
        links = {"ticket_id": ticket and ticket.id, "owner_id": owner and self.agent(owner, department).id}
        with self._next(ticket, on) if ticket else self.dated(on):
            return rules.add_task(self.world, subject=subject, **{"department_id": department.id, **links, **fields})

    def _actor(self, person: Person | None) -> Agent:
        return self.agent(person or self.world.organization.titled("Support Lead"))

    def _next(self, ticket: Ticket, on: When) -> AbstractContextManager[None]:
        return self.following(self.world.require(Ticket, ticket.id).modified_time, on)

    def setup(self) -> None:
        self.agent(self.world.organization.me, role_permission_type="Admin")
        self.status("Open", "Open")
        self.status("On Hold", "On Hold")
        self.status("Escalated", "Open")
        self.status("Closed", "Closed")

    def welcome(self, person: Person) -> None:
        if self.has_seat(person):
            self.agent(person)

    def background(self) -> None:
        random = self.random
        for business in self.world.organization.customers:
            self.account(business, on=random.randint(300, 900))
            self.contact(business.contact, on=random.randint(200, 299))
        for case, requester, agent, age in self.exchanges(26):
            fields: dict[str, Any] = {
                "category": case.topic.title(),
                "priority": random.choice(["Low", "Medium", None]),
            }
            ticket = self.ticket(requester, case.subject, case.question, on=age, assignee=agent, **fields)
            if case.note:
                self.comment(ticket, agent, case.note)
            self.reply(ticket, agent, case.answer)
            if random.random() < 0.2:
                self.task(
                    f"Check in with {requester.first}",
                    ticket=ticket,
                    owner=agent,
                    status="Completed",
                    priority="Normal",
                )
            self.change(ticket, by=agent, status="Closed")

    def samples(self) -> dict[str, str]:
        organization = self.world.organization
        person, agent = organization.customers[0].contact, organization.titled("Support Agent")
        former = self.agent(organization.titled("Office Manager"), status="DISABLED")
        ticket = self.ticket(person, "Wrong size", "We ordered large.", on=2, tags=["orders"])
        self.change(ticket, priority="Medium")
        self.field("Order number")
        return {
            "ticket_id": ticket.id,
            "duplicate_ticket_id": self.ticket(person, "Size again", "Any news?", on=1).id,
            "thread_id": self.world.all(Thread, ticket_id=ticket.id)[0].id,
            "comment_id": self.comment(ticket, organization.me, "Checking stock.").id,
            "task_id": self.task("Ask the warehouse", ticket=ticket).id,
            "contact_id": ticket.contact_id,
            "contact_email": person.email,
            "account_id": str(ticket.account_id),
            "agent_id": self.agent(agent).id,
            "former_agent_id": former.id,
            "department_id": ticket.department_id,
            "other_department_id": self.department("Repairs", agent).id,
            "support_address": self.department().address,
        }
