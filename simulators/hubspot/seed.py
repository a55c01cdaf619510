"""Builders take further `properties`, standard and custom alike, by their internal names. `owner=` takes a person."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import Business, Json, Person, Seeder, When
from simulators.core.seeding import moment
from simulators.hubspot import associations, lists, pipelines, rules, schema
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.present import FIELD_TYPES
from simulators.hubspot.properties import DataType, Option
from simulators.hubspot.records import (
    SOURCES,
    Call,
    Company,
    Contact,
    Deal,
    LineItem,
    LoggedEmail,
    Meeting,
    Note,
    Owner,
    Pipeline,
    Product,
    Property,
    Stage,
    StaticList,
    Subscription,
    Task,
    Ticket,
)

C = TypeVar("C", bound=CrmObject)
Amount = Decimal | int

# Id, label and per cent won.
DEAL_STAGES = (
    ("appointmentscheduled", "Appointment Scheduled", 20),
    ("qualifiedtobuy", "Qualified To Buy", 40),
    ("presentationscheduled", "Presentation Scheduled", 60),
    ("decisionmakerboughtin", "Decision Maker Bought-In", 80),
    ("contractsent", "Contract Sent", 90),
    ("closedwon", "Closed Won", 100),
    ("closedlost", "Closed Lost", 0),
)
TICKET_STAGES = ("New", "Waiting on contact", "Waiting on us", "Closed")
PRODUCTS = (("Standard Plan", 4800), ("Premium Plan", 11400), ("Onboarding Package", 2500))
TITLES = ("Head of Operations", "Purchasing Manager", "Finance Director", "Office Manager", "Managing Director")
NOTES = (
    "Quarterly review went well. No changes planned on their side.",
    "They prefer calls in the morning.",
    "Met their team at the regional expo.",
)
TICKETS = (
    ("Copy of an invoice", "Could you send last month's invoice again?"),
    ("Access for a new colleague", "We have a new starter who needs a login."),
    ("Monthly report", "What does the last column of the report mean?"),
)


class HubSpot(Seeder):
    def property(
        self,
        kind: schema.Kind,
        name: str,
        *choices: str,
        type: DataType = "string",
        multiple: bool = False,
        unique: bool = False,
        description: str = "",
    ) -> Property:
        """A custom property: `property(Company, "tier", "gold", "silver")` or `property(Deal, "seats", type="number")`.

        The name of a standard dropdown sets its options.
        """
        type = "enumeration" if choices else type
        return rules.define(
            self.world,
            kind,
            name=name,
            label=name.replace("_", " ").capitalize(),
            type=type,
            field_type="checkbox" if multiple else FIELD_TYPES.get(type, type),
            group_name=f"{schema.singular(kind)}information",
            description=description,
            options=[Option(label=choice, value=choice) for choice in choices],
            has_unique_value=unique,
        )

    def pipeline(self, label: str, *open_stages: str, kind: type[Deal | Ticket] = Deal) -> Pipeline:
        """The open stages are followed by Closed Won and Closed Lost, or for tickets by Closed."""
        pipeline = pipelines.add(self.world, kind.plural, label, len(self.world.all(Pipeline, object=kind.plural)))
        chances = {name: round(Decimal(n) / (len(open_stages) + 1), 1) for n, name in enumerate(open_stages, 1)}
        chances |= {"Closed Won": Decimal(1), "Closed Lost": Decimal(0)} if kind is Deal else {"Closed": Decimal(1)}
        for order, (name, chance) in enumerate(chances.items()):
            state = pipelines.stage_state(pipeline, chance, closed=name == "Closed")
            pipelines.add_stage(self.world, pipeline, name, order, state)
        return pipeline

    def stage(self, label: str, pipeline: Pipeline | str = "default") -> Stage:
        """By its label or its id. The standard pipeline of tickets has the id "0"."""
        stages = pipelines.stages(self.world, pipeline if isinstance(pipeline, str) else pipeline.id)
        return {key: stage for stage in stages for key in (stage.label, stage.id)}[label]

    def owner(self, person: Person) -> Owner:
        world = self.world
        return world.first(Owner, email=person.email) or world.add(
            Owner(
                id=world.new_id(Owner),
                email=person.email,
                first_name=person.first,
                last_name=person.last,
                user_id=10**6 + world.draw("hubspot.user") % (9 * 10**6),
                team=person.department,
                created_at=world.now,
                updated_at=world.now,
            )
        )

    def deactivate(self, person: Person) -> Owner:
        """They keep their records and can be given no more, so plant those first."""
        return self.world.update(self.owner(person), archived=True)

    def record(self, kind: type[C], /, *related: CrmObject | None, on: When = None, **properties: Any) -> C:
        """A record of any type, associated with each of the `related`."""
        values = self._values(kind, properties)
        with self.dated(on):
            made = rules.create(self.world, kind, values)
        for other in filter(None, related):
            associations.associate(self.world, made, other)
        return self.world.require(kind, made.id)

    def change(self, record: C, /, *, on: When, **properties: Any) -> C:
        """The old values stay in the properties' history. A `stage` may be given by its label."""
        if isinstance(record, Deal | Ticket) and "stage" in properties:
            pipeline, stage = pipelines.PLACE[record.plural]
            properties[stage] = self.stage(properties.pop("stage"), getattr(record, pipeline))
        values = self._values(type(record), properties)
        with self.dated(on):
            return rules.update(self.world, record, values)

    def associate(self, record: C, other: CrmObject, *labels: str) -> C:
        """Labels are `Primary`, `Parent Company` (which `other` is) or custom ones, which are defined on first use."""
        kinds = type(record), type(other)
        for label in labels:
            if label not in (known.label for known in associations.types(self.world, *kinds)):
                associations.define(self.world, *kinds, label)
        associations.associate(self.world, record, other, labels)
        return self.world.require(type(record), record.id)

    def archive(self, record: CrmObject, *, on: When = 1) -> None:
        with self.dated(on):
            rules.archive(self.world, record)

    def merge(self, primary: C, other: C, *, on: When) -> C:
        """The primary's values win and its gaps are filled. It gains the other's associations and lists."""
        with self.dated(on):
            return rules.merge(self.world, *(self.world.require(type(one), one.id) for one in (primary, other)))

    def company(self, business: Business | str, *, parent: Company | None = None, **properties: Any) -> Company:
        """A name alone gives a company with no domain or address."""
        usual: Json = {"name": business, "owner": self._rep()}
        if isinstance(business, Business):
            usual |= business.model_dump(include={"name", "domain", "phone", "city", "state"})
            usual |= {"address": business.street, "zip": business.postcode, "country": "United States"}
        made = self.record(Company, **usual | properties)
        return self.associate(made, parent, associations.PARENT) if parent else made

    def company_of(self, business: Business) -> Company:
        """The company that the business already has, such as a customer's from the background, or a new one."""
        return self.world.first(Company, domain=business.domain, archived=False) or self.company(business)

    def contact(self, person: Person, company: Company | None = None, **properties: Any) -> Contact:
        usual: Json = {
            "email": person.email,
            "firstname": person.first,
            "lastname": person.last,
            "phone": person.phone,
            "jobtitle": person.title,
            "company": company and company.name,
            "owner": self._owner_of(company),
        }
        return self.record(Contact, company, **usual | properties)

    def deal(
        self,
        company: Company | None,
        name: str,
        amount: Amount | None = None,
        *contacts: Contact,
        stage: str | None = None,
        pipeline: Pipeline | str = "default",
        closes: date | None = None,
        on: When = None,
        **properties: Any,
    ) -> Deal:
        """Without `closes`, a closed one closed when it was made and an open one closes in a month or more."""
        made, place = moment(self.world, self.random, on), self._place(stage, pipeline)
        ahead = self.world.today + timedelta(days=self.random.randint(30, 120))
        day = closes or (made.date() if place.closed else ahead)
        usual: Json = {"dealname": name, "amount": amount, "dealstage": place, "owner": self._owner_of(company)}
        usual["closedate"] = datetime.combine(day, time(17), UTC)
        return self.record(Deal, company, *contacts, on=made, **usual | properties)

    def ticket(
        self,
        contact: Contact,
        subject: str,
        text: str = "",
        *,
        stage: str | None = None,
        pipeline: Pipeline | str = "0",
        **properties: Any,
    ) -> Ticket:
        agent = self.random.choice(self.world.organization.department("Support"))
        usual: Json = {"subject": subject, "content": text, "hs_ticket_priority": "MEDIUM", "owner": agent}
        company = self.world.get(Company, contact.associatedcompanyid)
        return self.record(
            Ticket, contact, company, hs_pipeline_stage=self._place(stage, pipeline), **usual | properties
        )

    def product(self, name: str, price: Amount, **properties: Any) -> Product:
        return self.record(Product, name=name, price=price, on=700, **properties)

    def line_item(self, deal: Deal, product: Product, quantity: Amount = 1, **properties: Any) -> LineItem:
        """As at the vendor, it leaves the deal's amount alone."""
        return self.record(LineItem, deal, hs_product_id=product, quantity=quantity, on=deal.created_at, **properties)

    def note(self, text: str, *about: CrmObject, on: When = None, **properties: Any) -> Note:
        return self._activity(Note, about, on, {"hs_note_body": text} | properties)

    def task(self, subject: str, *about: CrmObject, due: When, on: When = None, **properties: Any) -> Task:
        usual: Json = {"hs_task_subject": subject, "hs_timestamp": moment(self.world, self.random, due)}
        return self._activity(Task, about, on, usual | properties)

    def call(self, title: str, *about: CrmObject, on: When = None, text: str = "", **properties: Any) -> Call:
        usual = {"hs_call_title": title, "hs_call_body": text, "hs_call_status": "COMPLETED"}
        return self._activity(Call, about, on, usual | properties)

    def meeting(self, title: str, *about: CrmObject, at: When, minutes: int = 30, **properties: Any) -> Meeting:
        start = moment(self.world, self.random, at)
        start = start if isinstance(at, datetime) else start.replace(minute=0, second=0)
        usual: Json = {
            "hs_meeting_title": title,
            "hs_timestamp": start,
            "hs_meeting_start_time": start,
            "hs_meeting_end_time": start + timedelta(minutes=minutes),
            "hs_meeting_outcome": "COMPLETED" if start < self.world.now else "SCHEDULED",
        }
        return self._activity(Meeting, about, min(start, self.world.now) - timedelta(days=2), usual | properties)

    def email(self, subject: str, text: str, *about: CrmObject, on: When = None, incoming: bool = False) -> LoggedEmail:
        direction = "INCOMING_EMAIL" if incoming else "EMAIL"
        usual = {"hs_email_subject": subject, "hs_email_text": text, "hs_email_direction": direction}
        return self._activity(LoggedEmail, about, on, usual)

    def static_list(self, name: str, *members: CrmObject, on: When = None) -> StaticList:
        """Of contacts, unless its members are of another type."""
        with self.dated(on):
            made = lists.create(self.world, name, members[0].type_id if members else Contact.type_id)
            for member in members:
                lists.add(self.world, made, member.id)
        return made

    def subscription(self, contact: Contact, *, subscribed: bool, to: str = "Marketing Information") -> Subscription:
        """For an opt-out from all email, give the contact `hs_email_optout=True`."""
        ids = {name: id for id, name in lists.SUBSCRIPTION_TYPES.items()}
        return lists.choose(self.world, str(contact.email), ids[to], subscribed=subscribed)

    def setup(self) -> None:
        world = self.world
        sales = pipelines.add(world, "deals", "Sales Pipeline", 0, id="default")
        for order, (id, label, chance) in enumerate(DEAL_STAGES):
            pipelines.add_stage(world, sales, label, order, pipelines.stage_state(sales, Decimal(chance) / 100), id=id)
        support = pipelines.add(world, "tickets", "Support Pipeline", 0, id="0")
        for order, label in enumerate(TICKET_STAGES):
            pipelines.add_stage(world, support, label, order, {"closed": label == "Closed"}, id=str(order + 1))

    def welcome(self, person: Person) -> None:
        self.owner(person)

    def background(self) -> None:
        random = self.random
        products = [self.product(name, price) for name, price in PRODUCTS]
        buyers = [self._customer(customer, random.choice(products)) for customer in self.world.organization.customers]
        self.static_list("Customer newsletter", *buyers, on=20)
        for _ in self.many(14):
            firm, age = self.names.business(random.choice(["Design", "Logistics", "Dental"])), random.randint(20, 200)
            lead = self.contact(
                firm.contact,
                self.company(firm, on=age),
                on=age,
                jobtitle=random.choice(TITLES),
                hs_lead_status=random.choice(["UNQUALIFIED", "BAD_TIMING"]),
                hs_analytics_source=random.choice(SOURCES),
            )
            self.call("First call", lead, on=age - 1, text="No project this year.")

    def samples(self) -> dict[str, str]:
        business = self.names.business("Foods")
        company = self.company(business, on=30)
        contact = self.contact(business.contact, company, on=30)
        deal, partners = self.deal(company, "Pilot", 4500, contact, on=20), self.pipeline("Partners", "Referred")
        self.line_item(deal, self.product("Starter Kit", 450), 10)
        self.note("They want to start in spring.", deal, on=10)
        self.call("Scoping", deal, on=9)
        self.meeting("Demo", deal, at=8)
        records = [
            company,
            contact,
            deal,
            partners,
            self.stage("Referred", partners),
            self.ticket(contact, "Wrong size", on=2),
            self.task("Send the deck", deal, due=-2, on=1),
            self.owner(self.world.organization.me),
        ]
        return {f"{record.__kind__.name}_id": record.id for record in records} | {
            "object_type": "contacts",
            "object_type_id": Contact.type_id,
            "object_id": contact.id,
            "to_type": "companies",
            "to_id": company.id,
            "other_company_id": self.company("Harbor Holdings").id,
            "twin_id": self.contact(business.contact.but(email="twin@mail.example")).id,
            "contact_email": business.contact.email,
            "product_type": "products",
            "pipeline_type": "deals",
            "ticket_type": "tickets",
            "ticket_pipeline_id": "0",
            "property_name": self.property(Contact, "dietary_needs").name,
            "list_id": self.static_list("Open day", contact, on=5).id,
            "list_name": "Open day",
            "subscription_id": next(iter(lists.SUBSCRIPTION_TYPES)),
        }

    def _customer(self, customer: Business, product: Product) -> Contact:
        random = self.random
        age, won, quantity = random.randint(330, 900), random.randint(30, 200), random.randint(1, 5)
        usual: Json = {"on": age, "lifecyclestage": "customer"}
        company = self.company(customer, numberofemployees=random.randrange(20, 900, 5), **usual)
        people = [customer.contact, *(self.names.person(customer.domain) for _ in range(random.randint(0, 2)))]
        buyer, *_ = [self.contact(person, company, jobtitle=random.choice(TITLES), **usual) for person in people]
        amount = (product.price or 0) * quantity
        deal = self.deal(company, f"{customer.name} - {product.name}", amount, buyer, on=won + 45)
        self.line_item(deal, product, quantity)
        self.meeting("Product demo", deal, buyer, at=won + 30)
        self.task("Send the proposal", deal, due=won + 25, on=won + 29, hs_task_status="COMPLETED")
        self.change(deal, on=won, stage="Closed Won", dealtype="newbusiness")
        if random.random() < 0.5:
            stage = random.choice(["Qualified To Buy", "Presentation Scheduled", "Closed Lost"])
            name, amount = f"{customer.name} - Expansion", random.randrange(2000, 30000, 500)
            self.deal(company, name, amount, buyer, stage=stage, on=random.randint(3, 25), dealtype="existingbusiness")
        if random.random() < 0.6:
            self.note(random.choice(NOTES), company)
        if random.random() < 0.6:
            opened = random.randint(5, 150)
            self.change(self.ticket(buyer, *random.choice(TICKETS), on=opened), on=opened - 1, stage="Closed")
        return buyer

    def _activity(self, kind: type[C], about: tuple[CrmObject, ...], on: When, properties: Json) -> C:
        made = moment(self.world, self.random, on)
        usual: Json = {"hs_timestamp": made, "owner": self._owner_of(about[0] if about else None)}
        return self.record(kind, *about, on=made, **usual | properties)

    def _place(self, stage: str | None, pipeline: Pipeline | str) -> Stage:
        id = pipeline if isinstance(pipeline, str) else pipeline.id
        return self.stage(stage, id) if stage else pipelines.stages(self.world, id)[0]

    def _values(self, kind: schema.Kind, properties: Json) -> rules.Values:
        known, values = schema.definitions(self.world, kind), {}
        for name, value in properties.items():
            if isinstance(value, Person | Owner | Pipeline | Stage | CrmObject):
                value = (self.owner(value) if isinstance(value, Person) else value).id
            elif isinstance(value, datetime):
                value = moment(self.world, self.random, value)
            values[schema.defined(known, "hubspot_owner_id" if name == "owner" else name)] = value
        return values

    def _owner_of(self, record: CrmObject | None) -> Owner:
        """The record's owner as it now stands if they are active, or else any rep."""
        current = record and self.world.get(type(record), record.id)
        owner = self.world.get(Owner, getattr(current, "hubspot_owner_id", None))
        return owner if owner and not owner.archived else self._rep()

    def _rep(self) -> Owner:
        reps = map(self.owner, self.world.organization.department("Sales"))
        return self.random.choice([rep for rep in reps if not rep.archived])
