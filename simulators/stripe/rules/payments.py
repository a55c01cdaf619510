"""Money that moves: charges, refunds, disputes and payouts, each posted to the account's balance."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar

from simulators.core import ApiError, World
from simulators.stripe.parts import Payment
from simulators.stripe.records import (
    BalanceTransaction,
    Charge,
    Customer,
    Dispute,
    PaymentIntent,
    PaymentMethod,
    Payout,
    Refund,
)
from simulators.stripe.rules import objects
from simulators.stripe.rules.amounts import percent

Posted = TypeVar("Posted", Charge, Refund, Payout)

CARD_FEE_PERCENT, CARD_FEE_FIXED, DISPUTE_FEE = Decimal("2.9"), 30, 1500
MINIMUM_CHARGE = 50
SETTLEMENT = timedelta(days=2)


def post(
    world: World, type: str, source: Charge | Refund | Dispute | Payout, amount: int, fee: int = 0
) -> BalanceTransaction:
    """Only the money from a charge takes time to become available."""
    return world.add(
        BalanceTransaction(
            id=world.new_id(BalanceTransaction),
            created=world.now,
            available_on=world.now + SETTLEMENT if type == "charge" else world.now,
            type=type,
            source=source.id,
            amount=amount,
            fee=fee,
            currency=source.currency,
            description=getattr(source, "description", None),
        )
    )


def balance(world: World, currency: str, *, available: bool) -> int:
    entries = world.all(BalanceTransaction, currency=currency)
    return sum(entry.net for entry in entries if (entry.available_on <= world.now) == available)


def default_card(world: World, customer_id: str | None) -> str:
    customer = objects.find(world, Customer, customer_id, "customer") if customer_id else None
    if customer is None or customer.default_payment_method is None:
        message = "This customer has no attached payment source or default payment method."
        raise ApiError(message, code="resource_missing", field="customer")
    return customer.default_payment_method


def charge(world: World, payment_method: str, **fields: Any) -> Charge:
    """A decline gives a failed charge, which `require_success` turns into the caller's error."""
    decline_code = world.require(PaymentMethod, payment_method, field="payment_method").decline_code
    status = "failed" if decline_code else "succeeded"
    made = objects.create(
        world, Charge, payment_method=payment_method, status=status, decline_code=decline_code, **fields
    )
    fee = percent(made.amount, CARD_FEE_PERCENT) + CARD_FEE_FIXED
    return made if decline_code else _posted(world, made, made.amount, fee)


def require_success(charge: Charge) -> Charge:
    if charge.decline_code:
        raise ApiError("Your card was declined.", status=402, code="card_declined", decline_code=charge.decline_code)
    return charge


def intend(world: World, **fields: Any) -> PaymentIntent:
    status = "requires_confirmation" if fields.get("payment_method") else "requires_payment_method"
    return objects.create(world, PaymentIntent, status=status, **fields)


def confirm(world: World, intent: PaymentIntent, payment_method: str | None = None) -> Charge:
    require_unfinished(intent, "confirm")
    method = payment_method or intent.payment_method
    if method is None:
        message = "You cannot confirm this PaymentIntent because it's missing a payment method."
        raise ApiError(message, code="payment_intent_unexpected_state", field="payment_method")
    details = {name: getattr(intent, name) for name in Payment.model_fields if name != "created"}
    made = charge(world, **details | {"payment_method": method}, payment_intent=intent.id)
    status = "requires_payment_method" if made.decline_code else "succeeded"
    with world.consequences():
        world.update(intent, status=status, payment_method=method, latest_charge=made.id)
    return made


def require_unfinished(intent: PaymentIntent, action: str) -> None:
    if intent.status in ("succeeded", "canceled"):
        message = f"You cannot {action} this PaymentIntent because it has a status of {intent.status}."
        raise ApiError(message, code="payment_intent_unexpected_state")


def refund(world: World, charge_id: str, amount: int | None = None, **fields: Any) -> Refund:
    """Without an amount, all that is left. Stripe keeps its fee."""
    charge = world.require(Charge, charge_id, field="charge")
    left, dispute = charge.amount - charge.amount_refunded, world.get(Dispute, charge.dispute)
    if charge.status == "failed":
        raise ApiError(f"Charge {charge.id} failed, so there is nothing to refund.", code="charge_not_refundable")
    if dispute and dispute.status != "won":
        raise ApiError(f"Charge {charge.id} has been charged back; cannot issue a refund.", code="charge_disputed")
    if not left:
        raise ApiError(f"Charge {charge.id} has already been refunded.", code="charge_already_refunded")
    amount = amount or left
    if amount > left:
        message = f"Refund amount ({amount}) is greater than unrefunded amount on charge ({left})"
        raise ApiError(message, code="amount_too_large", field="amount")
    with world.consequences():
        world.update(charge, amount_refunded=charge.amount_refunded + amount)
    fields |= {"amount": amount, "currency": charge.currency, "payment_intent": charge.payment_intent}
    return _posted(world, objects.create(world, Refund, charge=charge.id, **fields), -amount)


def open_dispute(world: World, charge: Charge, **fields: Any) -> Dispute:
    """The bank takes the money back at once."""
    fields |= {"currency": charge.currency, "payment_intent": charge.payment_intent}
    dispute = objects.create(world, Dispute, charge=charge.id, **fields)
    post(world, "adjustment", dispute, -dispute.amount, DISPUTE_FEE)
    world.update(charge, dispute=dispute.id)
    return dispute


def answer_dispute(world: World, dispute: Dispute, evidence: Mapping[str, str | None], *, submit: bool) -> Dispute:
    if dispute.status != "needs_response":
        raise ApiError(f"This dispute is {dispute.status} and takes no more evidence.", field="evidence")
    if world.now > dispute.due_by:
        raise ApiError("The deadline for submitting evidence has passed.", field="evidence")
    dispute = world.update(dispute, evidence=objects.merged(dispute.evidence, evidence))
    return world.update(dispute, status="under_review", submission_count=1) if submit else dispute


def close_dispute(world: World, dispute: Dispute, *, won: bool = False) -> Dispute:
    if dispute.status in ("won", "lost"):
        raise ApiError("This dispute is already closed.")
    if won:
        post(world, "adjustment", dispute, dispute.amount)
    return world.update(dispute, status="won" if won else "lost")


def pay_out(world: World, amount: int, currency: str, **fields: Any) -> Payout:
    if not fields.get("automatic") and amount > balance(world, currency, available=True):
        message = "You have insufficient funds in your Stripe account for this transfer."
        raise ApiError(message, code="balance_insufficient", field="amount")
    fields |= {"amount": amount, "currency": currency, "arrival_date": world.now + timedelta(days=1)}
    return _posted(world, objects.create(world, Payout, **fields), -amount)


def cancel_payout(world: World, payout: Payout) -> Payout:
    if payout.status != "pending" or payout.automatic:
        raise ApiError("Only a manual payout that is still pending can be canceled.")
    post(world, "payout_cancel", payout, payout.amount)
    return world.update(payout, status="canceled")


def _posted(world: World, source: Posted, amount: int, fee: int = 0) -> Posted:
    return world.update(source, balance_transaction=post(world, source.__kind__.name, source, amount, fee).id)
