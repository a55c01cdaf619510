"""Contacts, companies, agents and groups."""

from typing import Annotated, Any, Literal

from simulators.core import Body, Email, Json, NotFound, Page, Resource, Text, World, doc
from simulators.freshdesk import present, rules
from simulators.freshdesk.query import search
from simulators.freshdesk.records import Agent, Company, Contact, Group
from simulators.freshdesk.routes import SEARCH_PAGING, Query, api


class ContactChanges(Body):
    ignored = frozenset({"view_all_tickets"})

    name: Text | None = None
    email: Email | None = None
    other_emails: Annotated[list[Email], doc("Replaces them all. Each signs in to the portal as this contact")] = []
    phone: str | None = None
    mobile: str | None = None
    job_title: str | None = None
    description: str | None = None
    company_id: str | None = None
    tags: list[str] = []
    custom_fields: dict[str, Any] = {}


class NewContact(ContactChanges):
    name: Text


class MergedDetails(Body):
    email: Email | None = None
    phone: str | None = None
    mobile: str | None = None


class ContactMerge(Body):
    primary_contact_id: str
    secondary_contact_ids: Annotated[list[str], doc(min_length=1)]
    contact: Annotated[MergedDetails | None, doc("What to keep, where the contacts differ")] = None


class CompanyChanges(Body):
    name: Text | None = None
    description: str | None = None
    note: str | None = None
    domains: list[str] = []
    account_tier: str | None = None
    custom_fields: dict[str, Any] = {}


class NewCompany(CompanyChanges):
    name: Text


class AgentChanges(Body):
    occasional: bool | None = None
    signature: str | None = None
    ticket_scope: Literal[1, 2, 3] | None = None


class GroupChanges(Body):
    name: Text | None = None
    description: str | None = None
    agent_ids: list[str] = []


class NewGroup(GroupChanges):
    name: Text


def changed(world: World, record: Any, body: Body) -> Any:
    return rules.change(world, record, **body.given())


contacts = Resource(api, present.ENVELOPE, Contact, "/contacts/{contact_id}")


@api.get("/contacts")
def list_contacts(
    world: World,
    page: Page,
    email: str | None = None,
    phone: str | None = None,
    mobile: str | None = None,
    company_id: str | None = None,
) -> Any:
    """List the customers who contact support, or look one up by email or phone. It leaves out their other_emails.
    Deleted contacts are left out, but can be read by id.
    """
    wanted = {"email": email, "phone": phone, "mobile": mobile, "company_id": company_id, "deleted": False}
    found = page.of(world.all(Contact, **{name: value for name, value in wanted.items() if value is not None}))
    return present.ENVELOPE.many("contacts", [present.brief_contact(contact) for contact in found.items], found)


contacts.get("Get a support contact in full.")
contacts.create(
    "Add a customer as a support contact. It needs an email, phone or mobile.",
    NewContact,
    lambda world, body: rules.add_contact(world, **body.given()),
    example={"name": "Ada Byron", "email": "ada@mail.example"},
)
contacts.update(
    "Change a support contact.", ContactChanges, changed, example={"job_title": "Buyer"}, read_back="get_contact"
)
contacts.delete("Delete a support contact.", lambda world, contact: rules.change(world, contact, deleted=True))


@api.put("/contacts/{contact_id}/restore", using={"contact_id": "deleted_contact_id"}, status=204)
def restore_contact(world: World, contact_id: str) -> None:
    """Restore a deleted support contact."""
    contact = world.require(Contact, contact_id)
    if not contact.deleted:
        raise NotFound("deleted contact", contact_id)
    rules.change(world, contact, deleted=False)


@api.post(
    "/contacts/merge",
    example={"primary_contact_id": "<contact_id>", "secondary_contact_ids": ["<duplicate_contact_id>"]},
    status=204,
)
def merge_contacts(world: World, body: ContactMerge) -> None:
    """Merge duplicate support contacts into a primary one, which takes all their tickets. It cannot be undone."""
    primary = world.require(Contact, body.primary_contact_id, field="primary_contact_id")
    others = [
        world.require(Contact, id, field="secondary_contact_ids") for id in dict.fromkeys(body.secondary_contact_ids)
    ]
    rules.merge(world, primary, others, body.contact.given() if body.contact else {})


@api.get("/contacts/autocomplete", query={"term": "a"})
def find_contacts_by_name(world: World, term: Text) -> list[Json]:
    """Find support contacts by the start of any word in their name.
    Deleted contacts are left out, but can be read by id.
    """
    found = [contact for contact in world.all(Contact) if f" {term}".lower() in f" {contact.name}".lower()]
    return [{"id": int(contact.id), "name": contact.name} for contact in found if not contact.deleted]


@api.get("/search/contacts", query={"query": "\"created_at:>'2020-01-01'\""}, paging=SEARCH_PAGING)
def search_contacts(world: World, page: Page, query: Query) -> Json:
    """Find support contacts by email, phone, company_id, tag, dates or custom fields.
    Deleted contacts are left out, but can be read by id.
    """
    found = page.of(search(world, Contact, query))
    return {"total": found.total, "results": [present.brief_contact(contact) for contact in found.items]}


companies = Resource(api, present.ENVELOPE, Company, "/companies/{company_id}")
companies.listing("List the customer companies in the help desk.")
companies.get("Get a customer company.")
companies.create(
    "Add a customer company to the help desk.",
    NewCompany,
    lambda world, body: rules.create(world, Company, **body.given()),
    example={"name": "Byron Engines", "domains": ["byron.example"]},
)
companies.update(
    "Change a customer company.", CompanyChanges, changed, example={"note": "Key account"}, read_back="get_company"
)
companies.delete("Delete a customer company. Its contacts stay.", rules.remove)


@api.get("/companies/autocomplete", query={"name": "a"})
def find_companies_by_name(world: World, name: str) -> Json:
    """Find customer companies by the start of any word in their name."""
    found = [company for company in world.all(Company) if f" {name}".lower() in f" {company.name}".lower()]
    return {"companies": [{"id": int(company.id), "name": company.name} for company in found]}


@api.get("/search/companies", query={"query": "\"created_at:>'2020-01-01'\""}, paging=SEARCH_PAGING)
def search_companies(world: World, page: Page, query: Query) -> Json:
    """Find customer companies by domain, dates or custom fields."""
    found = page.of(search(world, Company, query))
    return {"total": found.total, "results": found.items}


agents = Resource(api, present.ENVELOPE, Agent, "/agents/{agent_id}", present.agent)
agents.listing("List the support agents that tickets can be assigned to.", {"email": str})
agents.get("Get a support agent.")
agents.update("Change a support agent's scope, signature or seat.", AgentChanges, changed, example={"occasional": True})


@api.get("/agents/me")
def get_own_agent(world: World) -> Json:
    """Get the support agent that you are signed in as."""
    return present.agent(world, rules.me(world))


groups = Resource(api, present.ENVELOPE, Group, "/groups/{group_id}")
groups.listing("List the support groups (teams) with their agents.")
groups.get("Get a support group.")
groups.create(
    "Create a support group.",
    NewGroup,
    lambda world, body: rules.create(world, Group, **body.given()),
    example={"name": "Returns", "agent_ids": ["<agent_id>"]},
)
groups.update(
    "Rename a support group or replace its agents.", GroupChanges, changed, example={"agent_ids": ["<agent_id>"]}
)
groups.delete("Delete a support group.", rules.remove)
