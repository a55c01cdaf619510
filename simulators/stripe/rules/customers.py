"""Customers and the balance that their next invoice draws on."""

from typing import Any

from simulators.core import ApiError, World, ids
from simulators.stripe.records import Customer, CustomerBalanceTransaction
from simulators.stripe.rules import objects

INVOICE_PREFIX = ids.token("", 8, ids.HEX.upper())
DEFAULT_CURRENCY = "usd"


def add(world: World, *, balance: int | None = None, **fields: Any) -> Customer:
    prefix = fields.pop("invoice_prefix", None) or INVOICE_PREFIX(world.draw("stripe.invoice_prefix"))
    customer = objects.create(world, Customer, invoice_prefix=prefix, **fields)
    with world.consequences():
        return change(world, customer, balance=balance)


def change(world: World, customer: Customer, *, balance: int | None = None, **fields: Any) -> Customer:
    """A new balance is recorded as the adjustment that leads to it."""
    if balance is not None and balance != customer.balance:
        adjust_balance(world, customer.id, balance - customer.balance, currency_of(customer))
    return objects.change(world, customer, **fields)


def currency_of(customer: Customer) -> str:
    return customer.currency or DEFAULT_CURRENCY


def balance_in(customer: Customer, currency: str) -> int:
    return customer.balance if currency == currency_of(customer) else 0


def adjust_balance(
    world: World, customer_id: str, amount: int, currency: str, **fields: Any
) -> CustomerBalanceTransaction:
    customer = objects.find(world, Customer, customer_id)
    if customer.currency not in (None, currency):
        raise ApiError(f"This customer's balance is in {customer.currency}, not {currency}.", field="currency")
    ending = customer.balance + amount
    with world.consequences():
        world.update(customer, balance=ending, currency=currency)
    fields |= {"amount": amount, "currency": currency, "ending_balance": ending}
    return objects.create(world, CustomerBalanceTransaction, customer=customer.id, **fields)
