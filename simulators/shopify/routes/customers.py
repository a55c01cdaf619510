from typing import Annotated, Any

from simulators.core import ApiError, Email, Json, Page, Reply, Request, Text, World, doc
from simulators.core.filters import ordered
from simulators.shopify import present, search
from simulators.shopify.bodies import READ_ONLY, AddressFields, Echoed, Tags
from simulators.shopify.records import Consent, Customer, CustomerAddress
from simulators.shopify.routes import Filters, api, paged, resource
from simulators.shopify.rules import customers, store

BOOK = "/customers/{customer_id}/addresses"
SORTING = rf"^({'|'.join(search.ORDERED)})( (?i:asc|desc))?$"


class BookEntry(AddressFields):
    default: bool = False


class ListedEntry(BookEntry):
    ignored = BookEntry.ignored - {"id"}

    id: Annotated[str | None, doc("To change one; without it, one is added")] = None


class MarketingConsent(Echoed):
    ignored = frozenset({"opt_in_level", "consent_updated_at"})

    state: Consent


class CustomerFields(Echoed):
    ignored = READ_ONLY | {"orders_count", "total_spent", "default_address", "verified_email"}

    first_name: str | None = None
    last_name: str | None = None
    email: Email | None = None
    phone: str | None = None
    note: str | None = None
    tags: Tags = []
    tax_exempt: bool = False
    email_marketing_consent: MarketingConsent | None = None

    def given(self, *omit: str) -> dict[str, Any]:
        consent = self.email_marketing_consent
        return super().given("email_marketing_consent", *omit) | ({"email_marketing": consent.state} if consent else {})


class NewCustomer(CustomerFields):
    addresses: list[BookEntry] = []


class CustomerChanges(CustomerFields):
    addresses: list[ListedEntry] = []


class CustomerFilters(Filters):
    newest_first = True


def edit_address(world: World, customer_id: str, address_id: str, body: BookEntry) -> CustomerAddress:
    address = store.child(world, CustomerAddress, address_id, customer_id=customer_id)
    if body.default:
        store.change(world, world.require(Customer, customer_id), default_address_id=address.id)
    return world.update(address, **body.given("id", "default"))


def change_customer(world: World, customer: Customer, body: CustomerChanges) -> Customer:
    for entry in body.addresses:
        if entry.id:
            edit_address(world, customer.id, entry.id, entry)
        else:
            customers.add_address(world, customer, **entry.given("id"))
    return store.change(world, customer, **body.given("addresses"))


shoppers = resource(Customer, "List the store's customers, newest first.", CustomerFilters, present.customer)
shoppers.get("Get a store customer with their tags, addresses and total spent.")
shoppers.create(
    "Add a customer to the store.",
    NewCustomer,
    lambda world, body: customers.add(world, **body.given()),
    example={"customer": {"first_name": "Ada", "last_name": "Byron", "email": "ada@mail.example", "tags": "trade"}},
)
shoppers.update(
    "Change a store customer's details, note, tax exemption or tags. To add a tag, send it with the existing ones.",
    CustomerChanges,
    change_customer,
    example={"customer": {"tags": "trade, net-30"}},
    read_back="get_customer",
)
shoppers.delete("Delete a store customer who has no orders.", customers.delete, using={"customer_id": "visitor_id"})


@api.get("/customers/search.json", query={"query": "email:*.example orders_count:>0"})
def search_customers(
    world: World,
    request: Request,
    page: Page,
    query: Annotated[Text, doc("Words, or field:value as in email:ada@mail.example, tag:trade, total_spent:>100")],
    order: Annotated[str, doc("As in total_spent DESC", pattern=SORTING)] = "updated_at DESC",
) -> Reply:
    """Find store customers by name, email, phone, tag, company, city or what they have spent."""
    field, _, direction = order.partition(" ")
    keys = [(field, direction.lower() == "desc")]
    found = ordered(search.search(world, query), keys, lambda customer, name: search.value(world, customer, name))
    return paged(world, request, page, "customers", found, present.customer)


@api.get(BOOK + ".json")
def list_customer_addresses(world: World, request: Request, page: Page, customer_id: str) -> Reply:
    """List a customer's saved addresses."""
    book = world.all(CustomerAddress, customer_id=world.require(Customer, customer_id).id)
    return paged(world, request, page, "addresses", book, present.customer_address)


@api.post(
    BOOK + ".json",
    example={
        "address": {"address1": "12 Mill Lane", "city": "Boise", "province": "ID", "zip": "83702", "country": "US"}
    },
    wrapper="address",
    status=201,
)
def create_customer_address(world: World, customer_id: str, body: BookEntry) -> Json:
    """Save another address for a customer."""
    address = customers.add_address(world, world.require(Customer, customer_id), **body.given())
    return {"customer_address": present.customer_address(world, address)}


@api.put(BOOK + "/{address_id}.json", example={"address": {"address2": "Unit 4"}}, wrapper="address")
def update_customer_address(world: World, customer_id: str, address_id: str, body: BookEntry) -> Json:
    """Correct a customer's saved address. Their orders keep the addresses that they were placed with."""
    return {"customer_address": present.customer_address(world, edit_address(world, customer_id, address_id, body))}


@api.put(BOOK + "/{address_id}/default.json")
def set_default_customer_address(world: World, customer_id: str, address_id: str) -> Json:
    """Make a saved address the customer's default."""
    return update_customer_address(world, customer_id, address_id, BookEntry(default=True))


@api.delete(BOOK + "/{address_id}.json")
def delete_customer_address(world: World, customer_id: str, address_id: str) -> Json:
    """Delete a customer's saved address, unless it is their default."""
    address = store.child(world, CustomerAddress, address_id, customer_id=customer_id)
    if world.require(Customer, customer_id).default_address_id == address.id:
        raise ApiError("Cannot delete the customer's default address")
    world.delete(address)
    return {}
