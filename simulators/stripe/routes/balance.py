"""The account's own money: its balance, the ledger behind it, and payouts to the bank."""

from typing import Annotated

from simulators.core import ApiError, Json, Page, Request, World, doc
from simulators.stripe import present
from simulators.stripe.params import Amount, Currency, Span, Tagged
from simulators.stripe.parts import PayoutStatus
from simulators.stripe.records import BalanceTransaction, Payout
from simulators.stripe.routes import api, changed, listed, resource
from simulators.stripe.rules import customers, payments


class NewPayout(Tagged):
    amount: Amount
    currency: Currency
    description: str | None = None
    statement_descriptor: Annotated[str | None, doc(max_length=22)] = None


@api.get("/balance")
def get_balance(world: World) -> Json:
    """Get the funds held in the Stripe account, available and pending, by currency."""
    currencies = sorted({customers.DEFAULT_CURRENCY, *(entry.currency for entry in world.all(BalanceTransaction))})

    def funds(*, available: bool) -> list[Json]:
        return [{"amount": payments.balance(world, name, available=available), "currency": name} for name in currencies]

    return {"object": "balance", "available": funds(available=True), "pending": funds(available=False)}


@api.get("/balance_transactions")
def list_balance_transactions(
    world: World,
    request: Request,
    page: Page,
    payout: Annotated[str | None, doc("What made up this automatic payout")] = None,
    type: Annotated[str | None, doc("Such as charge, refund, adjustment (disputes), stripe_fee or payout")] = None,
    source: str | None = None,
    currency: Currency | None = None,
    created: Span | None = None,
) -> Json:
    """List the account's ledger with gross, fee and net amounts, to reconcile a payout or total processing fees.
    expand[]=data.source adds each charge or refund."""
    if payout and not world.require(Payout, payout, field="payout").automatic:
        raise ApiError("Balance transactions can only be filtered on automatic payouts.", field="payout")
    entries = world.all(BalanceTransaction)
    return listed(
        world, request, page, entries, payout=payout, type=type, source=source, currency=currency, created=created
    )


resource(BalanceTransaction, "/balance_transactions/{balance_transaction_id}").get(
    "Get a ledger entry with its fee and net amount."
)


@api.get("/payouts")
def list_payouts(
    world: World,
    request: Request,
    page: Page,
    status: PayoutStatus | None = None,
    arrival_date: Span | None = None,
    created: Span | None = None,
) -> Json:
    """List payouts: the deposits from Stripe to the company's bank account."""
    return listed(world, request, page, world.all(Payout), status=status, arrival_date=arrival_date, created=created)


payouts = resource(Payout, "/payouts/{payout_id}")
payouts.get("Get a payout.")
payouts.create(
    "Pay out available funds to the company's bank account.",
    NewPayout,
    lambda world, body: payments.pay_out(world, **body.given()),
    example={"amount": 5000, "currency": "usd"},
    read_back="list_payouts",
)
payouts.update("Set a payout's metadata.", Tagged, changed, example={"metadata": {"journal": "JE-204"}})


@api.post("/payouts/{payout_id}/cancel", read_back="get_payout")
def cancel_payout(world: World, payout_id: str) -> Json:
    """Cancel a manual payout that is still pending."""
    return present.show(world, payments.cancel_payout(world, world.require(Payout, payout_id)))
