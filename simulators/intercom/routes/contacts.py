"""Contacts, their notes and their companies."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Email, Instant, Json, NotFound, Page, Request, Resource, Text, World, doc
from simulators.families.support import every, live
from simulators.intercom import NUMBERED, present, rules
from simulators.intercom.records import Company, Contact, Note, Tag
from simulators.intercom.routes import Attributes, Reference, api
from simulators.intercom.search import Search, search


class ContactFields(Body):
    role: Literal["user", "lead"] = "user"
    external_id: str | None = None
    email: Email | None = None
    phone: str | None = None
    name: str | None = None
    owner_id: str | None = None
    unsubscribed_from_emails: bool = False
    signed_up_at: Instant | None = None
    last_seen_at: Instant | None = None
    custom_attributes: Attributes = {}


class Merge(Body):
    lead: Annotated[str, doc("The lead's id", name="from")]
    into: Annotated[str, doc("The user's id")]


class NewNote(Body):
    ignored = frozenset({"contact_id"})

    body: Text
    admin_id: str | None = None


class CompanyChanges(Body):
    name: Text | None = None
    plan: str | None = None
    size: int | None = None
    website: str | None = None
    industry: str | None = None
    monthly_spend: int = 0
    custom_attributes: Attributes = {}


class CompanyFields(CompanyChanges):
    company_id: Annotated[Text, doc("Your own id for it, which never changes")]
    remote_created_at: Instant | None = None


def _outcome(contact: Contact, **flags: bool) -> Json:
    return {"type": "contact", "id": contact.id, "external_id": contact.external_id, **flags}


contacts = Resource(api, present.ENVELOPE, Contact, "/contacts/{contact_id}", present.contact)
contacts.create(
    "Add a customer (user) or a lead as a chat contact. A user needs an email or an external_id.",
    ContactFields,
    lambda world, body: rules.add_contact(world, **body.given()),
    example={"email": "ada@mail.example", "name": "Ada Byron"},
)
contacts.update(
    "Change a chat contact's details, owner or custom attributes, or unsubscribe them from email.",
    ContactFields,
    lambda world, contact, body: rules.change_contact(world, live(world, Contact, contact.id), **body.given()),
    example={"unsubscribed_from_emails": True},
    read_back="get_contact",
)


@api.get("/contacts")
def list_contacts(world: World, page: Page) -> Json:
    """List the chat contacts: users and leads."""
    found = page.of(every(world, Contact))
    return present.listed(present.contact(world, each) for each in found.items) | present.by_cursor(found)


@api.post("/contacts/search", reads=True, example={"query": {"field": "email", "operator": "~", "value": ".example"}})
def search_contacts(world: World, request: Request, body: Search) -> Json:
    """Find chat contacts by email, email_domain, name, phone, role, external_id, owner_id, tag_id, dates or
    custom_attributes.NAME.
    """
    found = search(world, request, Contact, every(world, Contact), body)
    return present.listed(present.contact(world, each) for each in found.items) | present.by_cursor(found)


@api.get("/contacts/{contact_id}")
def get_contact(world: World, contact_id: str) -> Json:
    """Get a chat contact with their custom attributes."""
    return present.contact(world, live(world, Contact, contact_id))


@api.get("/contacts/find_by_external_id/{external_id}")
def get_contact_by_external_id(world: World, external_id: str) -> Json:
    """Get a chat contact by the user id that your own systems give them."""
    if not (found := every(world, Contact, external_id=external_id)):
        raise NotFound("contact", external_id)
    return present.contact(world, found[0])


@api.delete("/contacts/{contact_id}")
def delete_contact(world: World, contact_id: str) -> Json:
    """Delete a chat contact for good, with their conversations and notes."""
    contact = world.require(Contact, contact_id)
    rules.delete_contact(world, contact)
    return _outcome(contact, deleted=True)


@api.post("/contacts/{contact_id}/archive")
def archive_contact(world: World, contact_id: str) -> Json:
    """Archive a chat contact, which hides them and keeps their history."""
    return _outcome(rules.change(world, world.require(Contact, contact_id), archived=True), archived=True)


@api.post("/contacts/{contact_id}/unarchive", using={"contact_id": "archived_contact_id"})
def unarchive_contact(world: World, contact_id: str) -> Json:
    """Restore an archived chat contact."""
    return _outcome(rules.change(world, world.require(Contact, contact_id), archived=False), archived=False)


@api.post("/contacts/merge", example={"from": "<lead_id>", "into": "<contact_id>"})
def merge_contacts(world: World, body: Merge) -> Json:
    """Merge a duplicate lead into a user, who gets its conversations, notes and tags. Two users cannot be merged."""
    lead, user = live(world, Contact, body.lead), live(world, Contact, body.into)
    return present.contact(world, rules.merge(world, lead, user))


notes = Resource(api, present.ENVELOPE, Note, "/notes/{note_id}", present.note)
notes.get("Read an internal note about a chat contact.")


@api.get("/contacts/{contact_id}/notes", paging=NUMBERED)
def list_notes(world: World, page: Page, contact_id: str) -> Any:
    """Read the internal notes about a chat contact, newest first."""
    return notes.show_page(world, page, world.all(Note, contact_id=live(world, Contact, contact_id).id)[::-1])


@api.post("/contacts/{contact_id}/notes", example={"body": "Prefers the phone."})
def add_note(world: World, contact_id: str, body: NewNote) -> Json:
    """Leave an internal note about a chat contact."""
    contact, admin_id = live(world, Contact, contact_id), body.admin_id or rules.me(world).id
    return present.note(
        world, rules.STORE.create(world, Note, contact_id=contact.id, admin_id=admin_id, body=body.body)
    )


companies = Resource(api, present.ENVELOPE, Company, "/companies/{company_id}", present.company)
companies.get("Get a customer company by Intercom's id for it.")
companies.update(
    "Change a customer company's name, plan, spend or custom attributes, by Intercom's id for it.",
    CompanyChanges,
    lambda world, company, body: rules.change(world, company, **body.given()),
    example={"plan": "Growth"},
    read_back="get_company",
)
companies.delete("Delete a customer company. Its contacts stay.", rules.delete_company)


def _peopled(world: World) -> list[Company]:
    ids = {id for contact in every(world, Contact) for id in contact.company_ids}
    return [company for company in world.all(Company) if company.id in ids]


@api.get("/companies", paging=NUMBERED)
def find_companies(
    world: World, page: Page, name: str | None = None, company_id: str | None = None, tag_id: str | None = None
) -> Any:
    """List the customer companies that have contacts, or those with a tag. An exact name, or your own company_id,
    gives that one company and not a list.
    """
    tag = world.require(Tag, tag_id) if tag_id else None
    is_single = name is not None or company_id is not None
    found = [
        company
        for company in (world.all(Company) if is_single else _peopled(world))
        if name in (None, company.name)
        and company_id in (None, company.company_id)
        and (not tag or tag.name in company.tags)
    ]
    if is_single and not found:
        raise ApiError("Company Not Found", status=404, reason="not_found", code="company_not_found")
    return companies.show(world, found[0]) if is_single else companies.show_page(world, page, found)


@api.post("/companies", example={"company_id": "C-1815", "name": "Byron Engines", "plan": "Starter"})
def create_or_update_company(world: World, body: CompanyFields) -> Json:
    """Add a customer company, or change the one that has that company_id. It is listed once it has a contact."""
    known = world.first(Company, company_id=body.company_id)
    company = rules.change(world, known, **body.given()) if known else rules.create(world, Company, **body.given())
    return present.company(world, company)


@api.get("/companies/{company_id}/contacts", paging=NUMBERED)
def list_company_contacts(world: World, page: Page, company_id: str) -> Any:
    """List the people at a customer company."""
    return contacts.show_page(world, page, rules.members(world, world.require(Company, company_id)))


@api.get("/contacts/{contact_id}/companies", paging=NUMBERED)
def list_contact_companies(world: World, page: Page, contact_id: str) -> Any:
    """List the companies that a chat contact belongs to."""
    ids = live(world, Contact, contact_id).company_ids
    return companies.show_page(world, page, [world.require(Company, id) for id in ids])


@api.post("/contacts/{contact_id}/companies", using={"contact_id": "lead_id"}, example={"id": "<company_id>"})
def attach_contact_to_company(world: World, contact_id: str, body: Reference) -> Json:
    """Add a chat contact to a company, by Intercom's id for the company."""
    contact, company = live(world, Contact, contact_id), world.require(Company, body.id)
    rules.change(world, contact, company_ids=[*contact.company_ids, company.id])
    return present.company(world, company)


@api.delete("/contacts/{contact_id}/companies/{company_id}")
def detach_contact_from_company(world: World, contact_id: str, company_id: str) -> Json:
    """Remove a chat contact from a company."""
    contact, company = live(world, Contact, contact_id), world.require(Company, company_id)
    rules.change(world, contact, company_ids=[id for id in contact.company_ids if id != company.id])
    return present.company(world, company)
