"""The business, and whom it deals with."""

from collections.abc import Iterable
from typing import Any

from simulators.core import ApiError, Json, Record, World
from simulators.families.graphql import Resolver
from simulators.wave import BUSINESS_ID, rules
from simulators.wave.billing import total_of
from simulators.wave.records import Account, Customer, Invoice, InvoicePayment, Party, Product, SalesTax, Vendor, node
from simulators.wave.routes import USD, api, connection, money, succeeded


@api.query("{ user { defaultEmail firstName lastName } }")
def user(world: World) -> Json:
    """Get the signed-in user."""
    me = world.organization.me
    return {
        "id": node("User")(world.start.seed),
        "default_email": me.email,
        "first_name": me.first,
        "last_name": me.last,
    }


@api.query("{ businesses { edges { node { id name } } } }")
def businesses(world: World, **page: Any) -> Json:
    """List the businesses (sets of books), to get the businessId that other calls need."""
    return connection([business(world)], **page)


@api.query('{ business(id: "<businessId>") { name customer(id: "<customer_id>") { name email } } }')
def business(world: World, id: str = BUSINESS_ID) -> Json:
    """Read the business. All its books are fields of it, as lists or as one customer, product or account by id."""
    rules.check_business(id)
    names = {"id": id, "name": world.organization.name, "currency": USD, "timezone": world.organization.timezone}
    return names | {"is_personal": False, "is_archived": False, "email_send_enabled": True}


@api.query(
    """{ business(id: "<businessId>") { customers { pageInfo { totalPages }
    edges { node { id name email outstandingAmount { value } } } } } }""",
    under="Business",
)
def customers(world: World, business: Json, email: str | None = None, **page: Any) -> Json:
    """List customers (clients) with what they owe, or find one by email address."""
    return connection(with_email(world.all(Customer), email), **page)


@api.query('{ business(id: "<businessId>") { vendors { edges { node { id name email } } } } }', under="Business")
def vendors(world: World, business: Json, email: str | None = None, **page: Any) -> Json:
    """List vendors (suppliers). The API cannot change them."""
    return connection(with_email(world.all(Vendor), email), **page)


@api.mutation(
    """{ customerCreate(input: {businessId: "<businessId>", name: "Alder Bakery", email: "ap@alder.example",
    address: {city: "Boise", provinceCode: "US-ID", countryCode: US}}) { didSucceed customer { id } } }"""
)
def customer_create(world: World, **fields: Any) -> Json:
    """Add a customer (a client) to invoice. Names need not be unique, so look for an existing one first."""
    return succeeded(customer=rules.create(world, Customer, **fields))


@api.mutation('{ customerPatch(input: {id: "<customer_id>", email: "ap@new.example"}) { didSucceed } }', patch=True)
def customer_patch(world: World, id: str, **changes: Any) -> Json:
    """Update a customer's contact details, address or internal notes."""
    customer = world.require(Customer, id)
    if customer.address and changes.get("address"):
        changes["address"] = customer.address.but(**changes["address"])
    return succeeded(customer=rules.change(world, customer, **changes))


@api.mutation('{ customerDelete(input: {id: "<unused_customer_id>"}) { didSucceed } }')
def customer_delete(world: World, id: str) -> Json:
    """Delete a customer who has no invoices."""
    if world.first(Invoice, customer_id=id):
        raise ApiError("A customer with invoices cannot be deleted.")
    world.delete(world.require(Customer, id))
    return succeeded()


def with_email(parties: Iterable[Party], email: str | None) -> list[Party]:
    return [party for party in parties if email is None or (party.email or "").lower() == email.lower()]


def owed(world: World, customer: Customer, *, overdue: bool = False) -> Json:
    invoices = world.all(Invoice, customer_id=customer.id, approved=True)
    wanted = [invoice for invoice in invoices if not overdue or invoice.status_on(world.today) == "OVERDUE"]
    return money(total_of(invoice.amount_due for invoice in wanted))


def by_id(kind: type[Record]) -> Resolver:
    return lambda world, business, id: world.require(kind, id)


for kind in (Customer, Vendor, Product, Account, SalesTax, InvoicePayment):
    api.fields("Business", **{kind.__kind__.name: by_id(kind)})
for owner in ("Customer", "Vendor", "Account", "Invoice"):
    api.fields(owner, currency=lambda world, record: USD)
api.fields(
    "Customer", outstanding_amount=owed, overdue_amount=lambda world, customer: owed(world, customer, overdue=True)
)
api.fields(
    "Address",
    province=lambda world, address: address.province_code and {"code": address.province_code},
    country=lambda world, address: address.country_code and {"code": address.country_code},
)
