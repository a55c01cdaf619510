"""Contacts, and the accounts that they work for."""

from typing import Annotated, Any

from simulators.core import CamelBody, Email, Json, Page, Resource, Text, World, doc
from simulators.families.support import every, live
from simulators.zoho_desk import present
from simulators.zoho_desk.records import Account, Contact
from simulators.zoho_desk.routes import ByTime, CustomCriterion, CustomValues, Everywhere, Ids, api
from simulators.zoho_desk.search import in_order, search
from simulators.zoho_desk.store import change, create, trash


class Details(CamelBody):
    email: Email | None = None
    phone: str | None = None
    description: str | None = None
    owner_id: str | None = None
    cf: CustomValues = {}


class ContactChanges(Details):
    first_name: str | None = None
    last_name: Text | None = None
    secondary_email: Email | None = None
    mobile: str | None = None
    title: str | None = None
    account_id: str | None = None


class NewContact(ContactChanges):
    last_name: Text


class AccountChanges(Details):
    account_name: Text | None = None
    website: str | None = None
    industry: str | None = None
    street: str | None = None
    city: str | None = None
    state: str | None = None
    code: Annotated[str | None, doc("The postcode")] = None


class NewAccount(AccountChanges):
    account_name: Text


class TrashedContacts(CamelBody):
    contact_ids: Ids


class TrashedAccounts(CamelBody):
    account_ids: Ids


contacts = Resource(api, present.ENVELOPE, Contact, "/contacts/{contact_id}", present.item)
contacts.create(
    "Add a customer as a support contact.",
    NewContact,
    lambda world, body: create(world, Contact, **body.given()),
    example={"firstName": "Ada", "lastName": "Byron", "email": "ada@mail.example"},
)
contacts.update(
    "Change a support contact's details, company or custom fields.",
    ContactChanges,
    lambda world, contact, body: change(world, contact, **body.given()),
    example={"mobile": "+15035550199"},
    read_back="get_contact",
)


@api.get("/contacts")
def list_contacts(world: World, page: Page, sort_by: ByTime = None) -> Any:
    """List the customers who contact support."""
    return contacts.show_page(world, page, in_order(every(world, Contact), sort_by))


@api.get("/contacts/{contact_id}")
def get_contact(world: World, contact_id: str) -> Json:
    """Get a support contact."""
    return present.item(world, live(world, Contact, contact_id))


@api.get("/contacts/search", query={"email": "*.example"})
def search_contacts(
    world: World,
    page: Page,
    everywhere: Everywhere = None,
    full_name: str | None = None,
    first_name: str | None = None,
    last_name: str | None = None,
    email: str | None = None,
    phone: str | None = None,
    mobile: str | None = None,
    account_name: str | None = None,
    custom_field1: CustomCriterion = None,
    sort_by: ByTime = None,
) -> Any:
    """Find support contacts by name, email, phone, company or a custom field. A * is a wildcard."""
    names = {"full_name": full_name, "first_name": first_name, "last_name": last_name, "account_name": account_name}
    reach = {"email": email, "phone": phone, "mobile": mobile}
    found = page.of(search(world, Contact, sort_by, all=everywhere, custom_field1=custom_field1, **names, **reach))
    return present.counted([present.item(world, contact) for contact in found.items], found)


@api.post("/contacts/moveToTrash", example={"contactIds": ["<contact_id>"]}, status=204)
def delete_contacts(world: World, body: TrashedContacts) -> None:
    """Delete support contacts, with their tickets and tasks."""
    trash(world, Contact, body.contact_ids)


accounts = Resource(api, present.ENVELOPE, Account, "/accounts/{account_id}", present.item)
accounts.create(
    "Add a customer company (account) to the help desk.",
    NewAccount,
    lambda world, body: create(world, Account, **body.given()),
    example={"accountName": "Byron Engines"},
)
accounts.update(
    "Change a customer company's details or custom fields in the help desk.",
    AccountChanges,
    lambda world, account, body: change(world, account, **body.given()),
    example={"industry": "Retail"},
    read_back="get_account",
)


@api.get("/accounts")
def list_accounts(world: World, page: Page, sort_by: ByTime = None) -> Any:
    """List the customer companies (accounts) in the help desk."""
    return accounts.show_page(world, page, in_order(every(world, Account), sort_by))


@api.get("/accounts/{account_id}")
def get_account(world: World, account_id: str) -> Json:
    """Get a customer company (account) in the help desk."""
    return present.item(world, live(world, Account, account_id))


@api.get("/accounts/search", query={"accountName": "*a*"})
def search_accounts(
    world: World,
    page: Page,
    everywhere: Everywhere = None,
    account_name: str | None = None,
    custom_field1: CustomCriterion = None,
    sort_by: ByTime = None,
) -> Any:
    """Find customer companies in the help desk by name or a custom field. A * is a wildcard."""
    found = page.of(
        search(world, Account, sort_by, all=everywhere, account_name=account_name, custom_field1=custom_field1)
    )
    return present.counted([present.item(world, account) for account in found.items], found)


@api.get("/accounts/{account_id}/contacts")
def list_account_contacts(world: World, page: Page, account_id: str) -> Any:
    """List the people at a customer company."""
    return contacts.show_page(world, page, every(world, Contact, account_id=live(world, Account, account_id).id))


@api.post("/accounts/moveToTrash", example={"accountIds": ["<account_id>"]}, status=204)
def delete_accounts(world: World, body: TrashedAccounts) -> None:
    """Delete customer companies from the help desk. Their contacts and tickets stay."""
    trash(world, Account, body.account_ids)
