"""Customers, with their balances, cards and tax ids."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Email, Json, NotFound, Page, Request, Text, World, doc
from simulators.stripe import present
from simulators.stripe.params import (
    AddressFields,
    Currency,
    Params,
    Redeeming,
    ShippingFields,
    SignedAmount,
    Span,
    Tagged,
)
from simulators.stripe.parts import ENDED, TaxExemption
from simulators.stripe.records import Customer, CustomerBalanceTransaction, Invoice, PaymentMethod, Subscription, TaxId
from simulators.stripe.routes import api, listed, resource, searchable
from simulators.stripe.rules import customers, objects, subscriptions


class InvoiceSettings(Params):
    default_payment_method: str | None = None


class CustomerFields(Redeeming):
    name: str | None = None
    email: Email | None = None
    phone: str | None = None
    description: str | None = None
    address: AddressFields | None = None
    shipping: ShippingFields | None = None
    tax_exempt: Annotated[TaxExemption, doc("reverse is VAT reverse charge")] = "none"
    balance: SignedAmount | None = None
    invoice_prefix: Annotated[str | None, doc(pattern="^[A-Z0-9]{3,12}$")] = None
    invoice_settings: InvoiceSettings | None = None

    def given(self, *omit: str) -> dict[str, Any]:
        fields = super().given(*omit)
        settings = fields.pop("invoice_settings", None)
        return fields | (settings or {})


class Adjustment(Tagged):
    amount: SignedAmount
    currency: Currency
    description: str | None = None


class NewTaxId(Params):
    type: Annotated[str, doc("Such as eu_vat, gb_vat or us_ein", pattern="^[a-z]{2}_[a-z_]+$")]
    value: Text


def delete_customer(world: World, customer: Customer) -> None:
    objects.change(world, customer, deleted=True)
    with world.consequences():
        for subscription in world.all(Subscription, customer=customer.id):
            if subscription.status not in ENDED:
                subscriptions.cancel(world, subscription)


@api.get("/customers")
def list_customers(
    world: World,
    request: Request,
    page: Page,
    email: Annotated[str | None, doc("Exact, in the same letter case")] = None,
    created: Span | None = None,
) -> Json:
    """List billing customers, newest first, or look one up by email."""
    return listed(world, request, page, world.all(Customer), deleted=False, email=email, created=created)


searchable(Customer, "customers", "Find billing customers by name, email or metadata.", "email~'.example'")

accounts = resource(Customer, "/customers/{customer_id}")
accounts.get(
    "Get a billing customer with their discount and balance, which is negative when in credit. "
    "expand[]=subscriptions and expand[]=tax_ids add those."
)
accounts.create(
    "Add a customer to bill.",
    CustomerFields,
    lambda world, body: customers.add(world, **body.given()),
    example={"name": "Byron Engines", "email": "ada@byron.example", "metadata": {"account": "A-1042"}},
    read_back="list_customers",
)
accounts.update(
    "Change a billing customer: contact details, tax exemption, default card, balance, metadata, or a coupon on all "
    "of their invoices.",
    CustomerFields,
    lambda world, customer, body: customers.change(world, customer, **body.given()),
    example={"email": "accounts@byron.example"},
    read_back="get_customer",
)
accounts.delete("Delete a billing customer for good. Their subscriptions are cancelled at once.", delete_customer)


@api.delete("/customers/{customer_id}/discount")
def delete_customer_discount(world: World, customer_id: str) -> Json:
    """Take the coupon off a customer. Coupons on their subscriptions stay."""
    customer = objects.find(world, Customer, customer_id)
    if not customer.discounts:
        raise NotFound("discount on the customer", customer_id)
    world.update(customer, discounts=())
    return present.deleted("discount", customer.discounts[0].id)


@api.get("/customers/{customer_id}/balance_transactions")
def list_customer_balance_transactions(world: World, request: Request, page: Page, customer_id: str) -> Json:
    """List the account credits and debits that make up a customer's balance."""
    customer = objects.find(world, Customer, customer_id)
    return listed(world, request, page, world.all(CustomerBalanceTransaction, customer=customer.id))


@api.post(
    "/customers/{customer_id}/balance_transactions",
    example={"amount": -2500, "currency": "usd", "description": "Goodwill credit"},
    read_back="list_customer_balance_transactions",
)
def create_customer_balance_transaction(world: World, customer_id: str, body: Adjustment) -> Json:
    """Give a customer account credit (a negative amount) or a debit, which their next invoice takes up."""
    if not body.amount:
        raise ApiError("The amount cannot be zero.", field="amount")
    return present.show(world, customers.adjust_balance(world, customer_id, **body.given()))


@api.get("/customers/{customer_id}/tax_ids")
def list_tax_ids(world: World, request: Request, page: Page, customer_id: str) -> Json:
    """List a customer's VAT numbers and other tax ids, and whether each is verified."""
    return listed(world, request, page, world.all(TaxId, customer=objects.find(world, Customer, customer_id).id))


@api.post("/customers/{customer_id}/tax_ids", example={"type": "eu_vat", "value": "DE123456789"})
def create_tax_id(world: World, customer_id: str, body: NewTaxId) -> Json:
    """Add a VAT number or other tax id to a customer."""
    customer = objects.find(world, Customer, customer_id)
    return present.show(world, objects.create(world, TaxId, customer=customer.id, **body.given()))


@api.delete("/customers/{customer_id}/tax_ids/{tax_id}")
def delete_tax_id(world: World, customer_id: str, tax_id: str) -> Json:
    """Remove a tax id from a customer."""
    found = world.require(TaxId, tax_id)
    if found.customer != customer_id:
        raise NotFound("tax id", tax_id)
    world.delete(found)
    return present.deleted("tax_id", tax_id)


@api.get("/customers/{customer_id}/payment_methods")
def list_customer_payment_methods(
    world: World, request: Request, page: Page, customer_id: str, type: Literal["card"] = "card"
) -> Json:
    """List a customer's saved cards, with their expiry dates and fingerprints."""
    customer = objects.find(world, Customer, customer_id)
    return listed(world, request, page, world.all(PaymentMethod, customer=customer.id))


@api.get("/payment_methods", query={"customer": "<customer_id>"})
def list_payment_methods(
    world: World, request: Request, page: Page, customer: str, type: Literal["card"] = "card"
) -> Json:
    """List the saved cards of the customer named in the query."""
    return list_customer_payment_methods(world, request, page, customer)


resource(PaymentMethod, "/payment_methods/{payment_method_id}").get("Get a saved card.")


@api.post("/payment_methods/{payment_method_id}/detach")
def detach_payment_method(world: World, payment_method_id: str) -> Json:
    """Remove a saved card from its customer. It can never be charged again."""
    method = world.require(PaymentMethod, payment_method_id)
    if method.customer is None:
        raise ApiError("The payment method you provided is not attached to a customer so detachment is impossible.")
    with world.consequences():
        for kind in (Customer, Subscription, Invoice):
            for holder in world.all(kind, default_payment_method=method.id):
                world.update(holder, default_payment_method=None)
    return present.show(world, world.update(method, customer=None))
