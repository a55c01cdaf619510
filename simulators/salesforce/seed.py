"""Builders take further `fields` by their names in `records.py`, and custom ones by their API names: `Tier__c="Gold"`.

A reference may be given as the record, or for a user as the person: `parent=group`, `owner=dana`.
"""

from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import Business, Json, Person, Seeder, When
from simulators.core.seeding import moment
from simulators.salesforce import rules
from simulators.salesforce.fields import Field, FieldType
from simulators.salesforce.records import (
    INDUSTRIES,
    SOURCES,
    Account,
    Campaign,
    CampaignMember,
    Case,
    CaseComment,
    Contact,
    Contract,
    CustomField,
    CustomObject,
    CustomRecord,
    Event,
    Group,
    Lead,
    Note,
    Opportunity,
    OpportunityContactRole,
    OpportunityLineItem,
    Pricebook2,
    PricebookEntry,
    Product2,
    Task,
    User,
    ValidationRule,
)
from simulators.salesforce.routes.queries import locator
from simulators.salesforce.schema import ObjectType, Org
from simulators.salesforce.sobject import SObject

S = TypeVar("S", bound=SObject)
Object = type[SObject] | CustomObject
Amount = Decimal | int

PRODUCTS = (("Standard Plan", 4800), ("Premium Plan", 11400), ("Onboarding Package", 2500), ("Training Day", 900))
CAMPAIGNS = (("Customer newsletter", "Email"), ("Product tour webinar", "Webinar"), ("Regional expo", "Trade Show"))
TITLES = ("Head of Operations", "Purchasing Manager", "Finance Director", "Office Manager", "Managing Director")
CALLS = ("Check-in call", "Walked through the proposal", "Introduced the account team", "Answered pricing questions")
NOTES = (
    ("Quarterly review", "They are content with the service and have no changes planned."),
    ("Site visit", "Met the team and toured the office. Visitors park behind the building."),
    ("Contact preferences", "Mornings suit them best for calls."),
)
# Subject and resolution.
CASES = (
    ("Copy of an invoice", "Asked billing to send it again, and they have."),
    ("New colleague needs access", "Invitation sent and accepted."),
    ("Question about the monthly report", "Explained the columns by phone."),
)


class Salesforce(Seeder):
    def field(
        self,
        of: Object,
        name: str,
        *choices: str,
        type: FieldType = "string",
        to: Object | None = None,
        required: bool = False,
        external_id: bool = False,
    ) -> CustomField:
        """A custom field: `field(Account, "Tier__c", "Gold", "Silver")`, `field(Lead, "Seats__c", type="int")` or
        `field(Account, "CSM__c", to=User)`. A standard picklist's API name, such as `StageName`, sets its values.
        """
        if not name.endswith("__c") and not self._type(of).field(name).choices:
            raise ValueError(f"{name} is neither a custom field's name nor a standard picklist")
        implied: FieldType = "reference" if to else "picklist" if choices else "string"
        field = CustomField(
            id=self.world.new_id(CustomField),
            object=self._type(of).name,
            name=name,
            type=implied if type == "string" else type,
            choices=choices,
            target=self._type(to).name if to else None,
            required=required,
            external_id=external_id,
        )
        return self.world.add(field)

    def custom_object(self, name: str, **fields: FieldType | Object) -> CustomObject:
        """`custom_object("Licence__c", Seats__c="int", Account__c=Account)`. `field` adds more, such as picklists."""
        made = self.world.add(CustomObject(id=self.world.new_id(CustomObject), name=name))
        for field, holds in fields.items():
            if isinstance(holds, str):
                self.field(made, field, type=holds)
            else:
                self.field(made, field, to=holds)
        return made

    def validation_rule(self, of: Object, condition: str, message: str) -> ValidationRule:
        """From now on, a record that meets the SOQL `condition` is refused with the `message`."""
        id = self.world.new_id(ValidationRule)
        return self.world.add(ValidationRule(id=id, object=self._type(of).name, condition=condition, message=message))

    def record(self, kind: type[S], /, *, on: When = None, by: Person | None = None, **fields: Any) -> S:
        """A record of any standard object: `record(Asset, name="Oven", account=account)`."""
        return self.world.require(kind, self._create(kind, on, by, fields).id)

    def custom_record(self, of: CustomObject, name: str, *, on: When = None, **fields: Any) -> CustomRecord:
        return self.world.require(CustomRecord, self._create(of, on, None, {"name": name, **fields}).id)

    def change(self, record: S, /, *, on: When, by: Person | None = None, **fields: Any) -> S:
        """Changes of an account's or opportunity's owner, stage, amount or close date show in its history."""
        org = Org(self.world)
        values, current = self._values(org.type_of(record), fields), org.require(record.id)
        with self.dated(on):
            rules.update(org, current, values, by=self.user(by) if by else self._owner(current.__dict__))
        return self.world.require(type(record), record.id)

    def delete(self, record: SObject) -> None:
        rules.delete(Org(self.world), record)

    def user(self, person: Person) -> User:
        if known := self.world.first(User, email=person.email):
            return known
        org = Org(self.world)
        fields = _personal(person) | {
            "username": person.email,
            "department": person.department,
            "manager": self.world.first(User, email=person.manager) if person.manager else None,
            "time_zone_sid_key": self.world.organization.timezone,
        }
        return self.world.require(User, rules.create(org, org.type("User"), self._values(org.type("User"), fields)).id)

    def deactivate(self, person: Person, *, on: When = 1) -> User:
        """They keep their records and can be given no more, so plant those first."""
        return self.change(self.user(person), on=on, is_active=False)

    def queue(self, name: str) -> Group:
        return self.record(Group, name=name, on=400)

    def account(self, business: Business | str, *, on: When = None, **fields: Any) -> Account:
        """A name alone gives an account with no address."""
        usual: Json = {"name": business, "type": "Customer", "owner": self._rep()}
        if isinstance(business, Business):
            usual |= {
                "name": business.name,
                "website": business.domain,
                "phone": business.phone,
                "billing_street": business.street,
                "billing_city": business.city,
                "billing_state": business.state,
                "billing_postal_code": business.postcode,
                "billing_country": "United States",
            }
        return self.record(Account, on=on, **usual | fields)

    def account_of(self, business: Business) -> Account:
        """The account that the business already has, such as a customer's from the background, or a new one."""
        return self.world.first(Account, name=business.name, is_deleted=False) or self.account(business)

    def contact(self, person: Person, account: Account | None = None, *, on: When = None, **fields: Any) -> Contact:
        usual: Json = _personal(person) | {"account": account, "owner": self._owner_of(account)}
        return self.record(Contact, on=on, **usual | fields)

    def lead(self, person: Person, company: Business | str, *, on: When = None, **fields: Any) -> Lead:
        name = company if isinstance(company, str) else company.name
        usual: Json = _personal(person) | {"company": name, "owner": self._rep()}
        return self.record(Lead, on=on, **usual | fields)

    def convert(self, lead: Lead, contact: Contact, opportunity: Opportunity | None = None, *, on: When) -> Lead:
        """Mark a lead as converted into a contact of an account, as a rep does in the app."""
        results: Json = {"converted_account": contact.account_id, "converted_contact": contact}
        day = moment(self.world, self.random, on).date()
        state: Json = {"is_converted": True, "converted_date": day, "converted_opportunity": opportunity}
        return self.change(lead, on=on, status="Qualified", **results, **state)

    def opportunity(
        self,
        account: Account,
        name: str,
        amount: Amount | None = None,
        *,
        stage: str = "Qualification",
        closes: date | None = None,
        on: When = None,
        **fields: Any,
    ) -> Opportunity:
        """Without `closes`, a closed one closed on the day it was made and an open one closes in a month or more."""
        made = moment(self.world, self.random, on)
        ahead = self.world.today + timedelta(days=self.random.randint(30, 120))
        closes = closes or (made.date() if stage.startswith("Closed") else ahead)
        usual: Json = {"name": name, "account": account, "owner": self._owner_of(account), "amount": amount}
        return self.record(Opportunity, on=made, stage_name=stage, close_date=closes, **usual | fields)

    def contact_role(
        self, opportunity: Opportunity, contact: Contact, role: str | None = None, *, primary: bool = False
    ) -> OpportunityContactRole:
        links: Json = {"opportunity": opportunity, "contact": contact}
        return self.record(OpportunityContactRole, on=opportunity.created_date, role=role, is_primary=primary, **links)

    def product(self, name: str, price: Amount, **fields: Any) -> Product2:
        """It is listed at that price in the standard price book."""
        fields.setdefault("is_active", True)
        product = self.record(Product2, on=700, name=name, **fields)
        book = self.world.first(Pricebook2, is_standard=True)
        self.record(PricebookEntry, on=700, pricebook2=book, product2=product, unit_price=price, is_active=True)
        return product

    def line_item(
        self, opportunity: Opportunity, product: Product2, quantity: Amount = 1, **fields: Any
    ) -> OpportunityLineItem:
        """At the standard price unless `unit_price` is given. The opportunity's amount becomes the sum of its lines."""
        price = self.world.all(PricebookEntry, product2_id=product.id)[0].unit_price
        usual: Json = {"opportunity": opportunity, "product2": product, "quantity": quantity, "unit_price": price}
        return self.record(OpportunityLineItem, on=opportunity.created_date, **usual | fields)

    def contract(
        self, account: Account, starts: date, months: int = 12, *, status: str = "Activated", **fields: Any
    ) -> Contract:
        signed = moment(self.world, self.random, min(starts, self.world.today) - timedelta(days=7))
        usual: Json = {
            "account": account,
            "owner": self._owner_of(account),
            "start_date": starts,
            "contract_term": months,
        }
        return self.change(self.record(Contract, on=signed, **usual | fields), on=signed, status=status)

    def case(self, about: Contact | Account, subject: str, text: str = "", *, on: When = None, **fields: Any) -> Case:
        agent = self.random.choice(self.world.organization.department("Support"))
        usual: Json = {
            about.__kind__.name: about,
            "subject": subject,
            "description": text,
            "owner": agent,
            "origin": "Email",
        }
        return self.record(Case, on=on, **usual | fields)

    def comment(
        self, case: Case, text: str, *, on: When, by: Person | None = None, published: bool = False
    ) -> CaseComment:
        return self.record(CaseComment, on=on, by=by, parent=case, comment_body=text, is_published=published)

    def campaign(self, name: str, *, on: When = None, **fields: Any) -> Campaign:
        owner = self.world.organization.titled("Campaign Manager")
        usual: Json = {"name": name, "status": "In Progress", "is_active": True, "owner": owner}
        return self.record(Campaign, on=on, **usual | fields)

    def member(
        self, campaign: Campaign, person: Lead | Contact, status: str = "Sent", *, on: When = None, **fields: Any
    ) -> CampaignMember:
        fields[person.__kind__.name] = person
        return self.record(CampaignMember, on=on, campaign=campaign, status=status, **fields)

    def task(self, subject: str, *about: SObject, due: date | None = None, on: When = None, **fields: Any) -> Task:
        """`about` is a contact or lead, another record, or one of each."""
        return self.record(Task, on=on, subject=subject, activity_date=due, **self._related(about) | fields)

    def call(self, subject: str, *about: SObject, on: When = None, **fields: Any) -> Task:
        """A call that was made and logged."""
        held = moment(self.world, self.random, on)
        usual: Json = {"status": "Completed", "type": "Call", "task_subtype": "Call"}
        return self.task(subject, *about, due=held.date(), on=held, **usual | fields)

    def event(self, subject: str, *about: SObject, at: When, minutes: int = 30, **fields: Any) -> Event:
        start = moment(self.world, self.random, at)
        start = start if isinstance(at, datetime) else start.replace(minute=0, second=0)
        usual: Json = self._related(about) | {
            "subject": subject,
            "start_date_time": start,
            "duration_in_minutes": minutes,
        }
        fields.setdefault("on", min(start, self.world.now) - timedelta(days=2))
        return self.record(Event, **usual | fields)

    def note(self, parent: SObject, title: str, text: str, *, on: When = None, by: Person | None = None) -> Note:
        return self.record(Note, on=on, parent=parent, title=title, body=text, owner=by or self._owner_of(parent))

    def setup(self) -> None:
        self.record(Pricebook2, on=1500, name="Standard Price Book", is_active=True, is_standard=True)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        random = self.random
        products = [self.product(name, price) for name, price in PRODUCTS]
        campaigns = [self.campaign(name, on=220, type=type, status="Completed") for name, type in CAMPAIGNS]
        for customer in self.world.organization.customers:
            self._customer(customer, products, random.choice(campaigns))
        for _ in self.many(14):
            firm, age = self.names.business(random.choice(["Design", "Logistics", "Dental"])), random.randint(20, 200)
            status, title = random.choice(["Nurturing", "Unqualified"]), random.choice(TITLES)
            lead = self.lead(firm.contact, firm, on=age, status=status, title=title, lead_source=random.choice(SOURCES))
            self.member(random.choice(campaigns), lead, random.choice(["Sent", "Responded"]), on=age)
            self.call("First call: no project this year", lead, on=age - 1)

    def samples(self) -> dict[str, str]:
        business, today = self.names.business("Foods"), self.world.today
        account = self.account(business, on=30)
        contact = self.contact(business.contact, account, on=30)
        deal, campaign = self.opportunity(account, "Pilot", on=20), self.campaign("Open day", on=20)
        item = self.line_item(deal, self.product("Starter Kit", 450))
        case = self.case(contact, "Wrong size", on=2, owner=self.queue("Billing"))
        self.comment(case, "Checking with billing.", on=1)
        self.change(account, on=5, owner=self.world.organization.me)
        records = [
            account,
            contact,
            deal,
            item,
            campaign,
            case,
            self.lead(self.names.person(), "Harbor Foods", on=3),
            self.member(campaign, contact, on=3),
            self.contract(account, today, status="Draft"),
            self.task("Send the deck", contact, due=today, on=1),
            self.event("Demo", contact, deal, at=-3),
            self.user(self.world.organization.me),
        ]
        return {f"{record.__kind__.name}_id": record.id for record in records} | {
            "sobject": "Account",
            "record_id": account.id,
            "lead_object": "Lead",
            "contact_object": "Contact",
            "email_field": "Email",
            "contact_email": business.contact.email,
            "pricebook_entry_id": str(item.pricebook_entry_id),
            "locator": locator("SELECT Name FROM Lead", 2, 200),
        }

    def _customer(self, customer: Business, products: list[Product2], campaign: Campaign) -> None:
        random, today = self.random, self.world.today
        age, won = random.randint(330, 900), random.randint(30, 200)
        size = random.randrange(20, 900, 5)
        account = self.account(customer, on=age, industry=random.choice(INDUSTRIES), number_of_employees=size)
        people = [customer.contact, *(self.names.person(customer.domain) for _ in range(random.randint(0, 2)))]
        buyer, *_ = [self.contact(person, account, on=age - 1, title=random.choice(TITLES)) for person in people]
        product, closed = random.choice(products), today - timedelta(days=won)
        deal = self.opportunity(account, f"{customer.name} - {product.name}", closes=closed, on=won + 45)
        self.line_item(deal, product, random.randint(1, 5))
        self.contact_role(deal, buyer, "Decision Maker", primary=True)
        self.call(random.choice(CALLS), buyer, deal, on=won + 20)
        self.change(deal, on=won, stage_name="Closed Won", type="New Business", lead_source=random.choice(SOURCES))
        self.contract(account, closed + timedelta(days=8), random.choice([12, 24]))
        self.member(campaign, buyer, random.choice(["Sent", "Responded"]), on=210)
        self.event("Account review", buyer, account, at=random.randint(3, 25))
        if random.random() < 0.5:
            stage = random.choice(["Prospecting", "Needs Analysis", "Proposal/Price Quote", "Closed Lost"])
            amount, name = random.randrange(2000, 30000, 500), f"{customer.name} - Expansion"
            self.opportunity(account, name, amount, stage=stage, on=random.randint(3, 25), type="Existing Business")
        if random.random() < 0.6:
            self.note(account, *random.choice(NOTES))
        if random.random() < 0.6:
            (subject, answer), opened = random.choice(CASES), random.randint(5, 150)
            case = self.case(buyer, subject, on=opened)
            self.comment(case, answer, on=opened - 1)
            self.change(case, on=opened - 2, status="Closed")

    def _type(self, of: Object) -> ObjectType:
        return Org(self.world).type(of.name if isinstance(of, CustomObject) else of.__name__)

    def _create(self, of: Object, on: When, by: Person | None, fields: Json) -> SObject:
        values = self._values(self._type(of), fields)
        author = self.user(by) if by else self._owner({field.attribute: value for field, value in values.items()})
        with self.dated(on):
            return rules.create(Org(self.world), self._type(of), values, by=author)

    def _values(self, of: ObjectType, fields: Json) -> dict[Field, Any]:
        known = {field.attribute.removesuffix("_id"): field for field in of.fields.values()}
        values = {}
        for name, value in fields.items():
            if isinstance(value, Person | SObject):
                value = (self.user(value) if isinstance(value, Person) else value).id
            elif isinstance(value, datetime):
                value = moment(self.world, self.random, value)
            values[known.get(name.removesuffix("_id")) or of.field(name)] = value
        return values

    def _related(self, about: tuple[SObject, ...]) -> Json:
        links = {"who" if isinstance(record, Contact | Lead) else "what": record for record in about}
        return {"owner": self._owner_of(about[-1] if about else None), **links}

    def _owner(self, fields: Json) -> User | None:
        return self.world.get(User, fields.get("owner_id"))

    def _owner_of(self, record: SObject | None) -> User:
        """The record's owner as it now stands if that is an active user, or else any rep."""
        owner = self._owner(self.world.require(type(record), record.id).__dict__) if record else None
        return owner if owner and owner.is_active else self._rep()

    def _rep(self) -> User:
        reps = map(self.user, self.world.organization.department("Sales"))
        return self.random.choice([rep for rep in reps if rep.is_active])


def _personal(person: Person) -> Json:
    names = {"first_name": person.first, "last_name": person.last}
    return names | {"email": person.email, "phone": person.phone, "title": person.title}
