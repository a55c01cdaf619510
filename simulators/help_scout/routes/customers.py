from typing import Annotated, Any, Literal

from simulators.core import CamelBody, Email, Instant, Json, NotFound, Page, Reply, Request, Resource, Text, World, doc
from simulators.core.filters import ordered
from simulators.help_scout import APP, customers, present
from simulators.help_scout.query import CUSTOMERS, matching
from simulators.help_scout.records import Conversation, Customer, Entry, Property
from simulators.help_scout.routes import api


class EmailEntry(CamelBody):
    value: Email
    type: Literal["work", "home", "other"] = "work"


class PhoneEntry(CamelBody):
    value: Text
    type: Literal["work", "home", "mobile", "fax", "pager", "other"] = "work"


class Profile(CamelBody):
    ignored = frozenset({"id", "createdAt", "updatedAt"})

    first_name: Annotated[str | None, doc(max_length=40)] = None
    last_name: Annotated[str | None, doc(max_length=40)] = None
    job_title: Annotated[str | None, doc(max_length=60)] = None
    organization: Annotated[str | None, doc(max_length=60)] = None
    location: Annotated[str | None, doc(max_length=60)] = None
    background: Annotated[str | None, doc("Notes about them", max_length=200)] = None


class NewCustomer(Profile):
    emails: list[EmailEntry] = []
    phones: list[PhoneEntry] = []


class ProfilePatch(CamelBody):
    op: Literal["add", "replace", "remove"]
    path: Literal["/firstName", "/lastName", "/jobTitle", "/organization", "/location", "/background"]
    value: str | None = None


class PropertyPatch(CamelBody):
    op: Literal["replace", "remove"]
    path: Annotated[str, doc("A slash and the property's slug", pattern="^/")]
    value: Any = None


resource = Resource(api, present.ENVELOPE, Customer, "/customers/{customer_id}", present.customer)
resource.get("Get a customer's profile with their emails, phones and properties.")
resource.delete("Erase a customer for good, with all their conversations.", customers.erase)


@api.get("/customers")
def list_customers(
    world: World,
    page: Page,
    query: Annotated[str | None, doc('Such as (email:"ada@mail.example")')] = None,
    first_name: str | None = None,
    last_name: str | None = None,
    mailbox: str | None = None,
    modified_since: Instant | None = None,
    sort_field: Literal["createdAt", "firstName", "lastName", "modifiedAt"] = "createdAt",
    sort_order: Literal["asc", "desc"] = "desc",
) -> Any:
    """List the customers who write to the shared inboxes, or find one by name or, with query, by email address."""
    writers = {conversation.customer_id for conversation in world.all(Conversation, mailbox_id=mailbox)}
    wanted = [
        customer
        for customer in world.all(Customer)
        if (not first_name or first_name.lower() == (customer.first_name or "").lower())
        and (not last_name or last_name.lower() == (customer.last_name or "").lower())
        and (not mailbox or customer.id in writers)
        and (not modified_since or customer.updated_at >= modified_since)
    ]
    found = matching(world, wanted, CUSTOMERS, query)
    key = (sort_field, sort_order == "desc")
    return resource.show_page(world, page, ordered(found, [key], lambda each, name: CUSTOMERS[name](world, each)))


@api.post(
    "/customers", example={"firstName": "Ada", "emails": [{"type": "work", "value": "ada@mail.example"}]}, status=201
)
def create_customer(world: World, request: Request, body: NewCustomer) -> Reply:
    """Add a customer to the shared inboxes. The Resource-ID header has their id."""
    return present.created(customers.add(world, **body.model_dump()), request)


@api.put(
    "/customers/{customer_id}", example={"firstName": "Ada", "lastName": "Byron"}, status=204, read_back="get_customer"
)
def overwrite_customer(world: World, customer_id: str, body: Profile) -> None:
    """Replace a customer's profile. Fields that are left out are cleared; emails, phones and properties stay."""
    customers.STORE.change(world, world.require(Customer, customer_id), **body.model_dump())


@api.patch(
    "/customers/{customer_id}",
    example=[{"op": "replace", "path": "/jobTitle", "value": "Buyer"}],
    status=204,
    read_back="get_customer",
)
def update_customer(world: World, customer_id: str, body: list[ProfilePatch]) -> None:
    """Change some fields of a customer's profile, with a list of patches."""
    changes = Profile.model_validate({each.path[1:]: None if each.op == "remove" else each.value for each in body})
    customers.STORE.change(world, world.require(Customer, customer_id), **changes.given())


@api.get("/customer-properties")
def list_customer_properties(world: World) -> Json:
    """List the custom fields (properties) that customers can have, with their slugs."""
    shown = [
        APP.wire(each, omit=["id"], options=[{"label": label} for label in each.options])
        for each in world.all(Property)
    ]
    return {"_embedded": {"customer-properties": shown}}


@api.patch(
    "/customers/{customer_id}/properties", example=[{"op": "replace", "path": "/plan", "value": "Paid"}], status=204
)
def set_customer_properties(world: World, customer_id: str, body: list[PropertyPatch]) -> None:
    """Set or clear a customer's custom fields (properties), with a list of patches."""
    values = {each.path[1:]: None if each.op == "remove" else each.value for each in body}
    customers.set_properties(world, world.require(Customer, customer_id), values)


def _entry(world: World, customer_id: str, channel: str, id: str) -> Entry:
    entry = world.require(Entry, id)
    if (entry.customer_id, entry.channel) != (customer_id, channel):
        raise NotFound("entry", id)
    return entry


@api.post("/customers/{customer_id}/emails", example={"type": "home", "value": "ada@home.example"}, status=201)
def add_customer_email(world: World, customer_id: str, body: EmailEntry) -> Reply:
    """Give a customer another email address."""
    return present.created(customers.add_entry(world, world.require(Customer, customer_id), "emails", **body.given()))


@api.put(
    "/customers/{customer_id}/emails/{email_id}", example={"type": "work", "value": "ada@work.example"}, status=204
)
def update_customer_email(world: World, customer_id: str, email_id: str, body: EmailEntry) -> None:
    """Correct one of a customer's email addresses."""
    customers.change_entry(world, _entry(world, customer_id, "emails", email_id), body.value, body.type)


@api.delete("/customers/{customer_id}/emails/{email_id}", status=204)
def delete_customer_email(world: World, customer_id: str, email_id: str) -> None:
    """Remove one of a customer's email addresses."""
    world.delete(_entry(world, customer_id, "emails", email_id))


@api.post("/customers/{customer_id}/phones", example={"type": "mobile", "value": "+15035550199"}, status=201)
def add_customer_phone(world: World, customer_id: str, body: PhoneEntry) -> Reply:
    """Give a customer another phone number."""
    return present.created(customers.add_entry(world, world.require(Customer, customer_id), "phones", **body.given()))


@api.put("/customers/{customer_id}/phones/{phone_id}", example={"type": "home", "value": "+15035550199"}, status=204)
def update_customer_phone(world: World, customer_id: str, phone_id: str, body: PhoneEntry) -> None:
    """Correct one of a customer's phone numbers."""
    customers.change_entry(world, _entry(world, customer_id, "phones", phone_id), body.value, body.type)


@api.delete("/customers/{customer_id}/phones/{phone_id}", status=204)
def delete_customer_phone(world: World, customer_id: str, phone_id: str) -> None:
    """Remove one of a customer's phone numbers."""
    world.delete(_entry(world, customer_id, "phones", phone_id))
