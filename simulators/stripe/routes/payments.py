"""Charges, payment intents, refunds and disputes."""

from typing import Annotated, Literal

from simulators.core import ApiError, Email, Json, Page, Request, World, doc
from simulators.stripe import present
from simulators.stripe.params import MOST, Amount, Currency, Params, ShippingFields, Span, Tagged
from simulators.stripe.parts import RefundReason
from simulators.stripe.records import Charge, Dispute, PaymentIntent, Refund
from simulators.stripe.routes import api, changed, listed, resource, searchable
from simulators.stripe.rules import objects, payments

UNCONFIRMED = {"payment_intent_id": "unconfirmed_id"}


class PaymentChanges(Tagged):
    description: str | None = None
    receipt_email: Email | None = None
    shipping: ShippingFields | None = None


class NewPayment(PaymentChanges):
    amount: Annotated[int, doc("In cents", ge=payments.MINIMUM_CHARGE, le=MOST)]
    currency: Currency
    customer: str | None = None


class NewCharge(NewPayment):
    source: Annotated[str | None, doc("One of the customer's cards; by default their default card")] = None


class Confirming(Params):
    ignored = frozenset({"off_session", "return_url"})

    payment_method: Annotated[str | None, doc("One of the customer's saved cards")] = None


class NewIntent(NewPayment, Confirming):
    ignored = Confirming.ignored | {"automatic_payment_methods", "payment_method_types"}

    confirm: Annotated[bool, doc("Charge the card now")] = False


class NewRefund(Tagged):
    charge: str | None = None
    payment_intent: Annotated[str | None, doc("In place of charge")] = None
    amount: Annotated[Amount | None, doc("In cents; by default all that is not yet refunded")] = None
    reason: RefundReason | None = None


class Evidence(Params):
    access_activity_log: str | None = None
    billing_address: str | None = None
    cancellation_policy_disclosure: str | None = None
    cancellation_rebuttal: str | None = None
    customer_email_address: str | None = None
    customer_name: str | None = None
    customer_purchase_ip: str | None = None
    duplicate_charge_explanation: str | None = None
    duplicate_charge_id: str | None = None
    product_description: str | None = None
    refund_policy_disclosure: str | None = None
    refund_refusal_explanation: str | None = None
    service_date: str | None = None
    shipping_address: str | None = None
    shipping_carrier: str | None = None
    shipping_date: str | None = None
    shipping_tracking_number: str | None = None
    uncategorized_text: str | None = None


class DisputeChanges(Tagged):
    evidence: Evidence | None = None
    submit: Annotated[bool, doc("False only stages the evidence")] = True


class Abandoning(Params):
    cancellation_reason: Literal[RefundReason, "abandoned"] | None = None


@api.get("/charges")
def list_charges(
    world: World,
    request: Request,
    page: Page,
    customer: str | None = None,
    payment_intent: str | None = None,
    created: Span | None = None,
) -> Json:
    """List card payments (charges), newest first, failed ones included, with what was refunded or disputed."""
    charges = world.all(Charge)
    return listed(world, request, page, charges, customer=customer, payment_intent=payment_intent, created=created)


searchable(Charge, "charges", "Find card payments by amount, card or metadata.", "amount>5000 AND status:'succeeded'")


def charge_card(world: World, body: NewCharge) -> Charge:
    card = body.source or payments.default_card(world, body.customer)
    return payments.require_success(payments.charge(world, card, **body.given("source")))


charges = resource(Charge, "/charges/{charge_id}")
charges.get("Get a card payment. expand[]=refunds adds its refunds, and expand[]=balance_transaction its fee.")
charges.create(
    "Charge a customer's saved card once, with no invoice.",
    NewCharge,
    charge_card,
    example={"customer": "<customer_id>", "amount": 7500, "currency": "usd", "description": "Replacement part"},
    read_back="list_charges",
)
charges.update(
    "Change a charge's description or metadata.",
    PaymentChanges,
    changed,
    example={"metadata": {"order": "1042"}},
    read_back="get_charge",
)


@api.get("/payment_intents")
def list_payment_intents(
    world: World, request: Request, page: Page, customer: str | None = None, created: Span | None = None
) -> Json:
    """List payments as payment intents, newest first. Refunds and disputes show on latest_charge, not here."""
    return listed(world, request, page, world.all(PaymentIntent), customer=customer, created=created)


searchable(PaymentIntent, "payment_intents", "Find payment intents by amount or metadata.", "status:'succeeded'")


def begin_payment(world: World, body: NewIntent) -> PaymentIntent:
    intent = payments.intend(world, **body.given("confirm"))
    if body.confirm:
        payments.require_success(payments.confirm(world, intent))
    return world.require(PaymentIntent, intent.id)


intents = resource(PaymentIntent, "/payment_intents/{payment_intent_id}")
intents.get("Get a payment intent. expand[]=latest_charge adds its charge.")
intents.create(
    "Take a one-off payment from a customer's saved card. No money moves until it is confirmed.",
    NewIntent,
    begin_payment,
    example={
        "customer": "<customer_id>",
        "amount": 7500,
        "currency": "usd",
        "payment_method": "<payment_method_id>",
        "confirm": True,
    },
    read_back="list_payment_intents",
)
intents.update(
    "Change a payment intent's description or metadata. Its charge keeps its own.",
    PaymentChanges,
    changed,
    example={"metadata": {"order": "1042"}},
)


@api.post("/payment_intents/{payment_intent_id}/confirm", using=UNCONFIRMED)
def confirm_payment_intent(world: World, payment_intent_id: str, body: Confirming) -> Json:
    """Charge the card for a payment intent that is waiting."""
    intent = world.require(PaymentIntent, payment_intent_id)
    if intent.invoice:
        raise ApiError(f"This payment belongs to an invoice. Pay the invoice {intent.invoice} instead.")
    payments.require_success(payments.confirm(world, intent, body.payment_method))
    return present.show(world, world.require(PaymentIntent, intent.id))


@api.post("/payment_intents/{payment_intent_id}/cancel", using=UNCONFIRMED)
def cancel_payment_intent(world: World, payment_intent_id: str, body: Abandoning) -> Json:
    """Cancel a payment that has not been taken. One that has needs a refund."""
    intent = world.require(PaymentIntent, payment_intent_id)
    payments.require_unfinished(intent, "cancel")
    return present.show(world, world.update(intent, status="canceled", **body.given()))


@api.get("/refunds")
def list_refunds(
    world: World,
    request: Request,
    page: Page,
    charge: str | None = None,
    payment_intent: str | None = None,
    created: Span | None = None,
) -> Json:
    """List the refunds that were made, newest first."""
    refunds = world.all(Refund)
    return listed(world, request, page, refunds, charge=charge, payment_intent=payment_intent, created=created)


def refund_payment(world: World, body: NewRefund) -> Refund:
    if bool(body.charge) == bool(body.payment_intent):
        raise ApiError("Provide exactly one of charge and payment_intent.", reason="missing", field="charge")
    charge = body.charge or world.require(PaymentIntent, str(body.payment_intent), field="payment_intent").latest_charge
    if charge is None:
        raise ApiError("This PaymentIntent does not have a successful charge to refund.", field="payment_intent")
    return payments.refund(world, charge, **body.given("charge", "payment_intent"))


refunds = resource(Refund, "/refunds/{refund_id}")
refunds.get("Get a refund.")
refunds.create(
    "Refund a card payment in full or in part: give a customer their money back. It cannot be undone, and a disputed "
    "charge cannot be refunded.",
    NewRefund,
    refund_payment,
    example={"charge": "<charge_id>", "amount": 1500, "reason": "requested_by_customer"},
    read_back="list_refunds",
)
refunds.update("Set a refund's metadata.", Tagged, changed, example={"metadata": {"ticket": "8841"}})


@api.get("/disputes")
def list_disputes(
    world: World,
    request: Request,
    page: Page,
    charge: str | None = None,
    payment_intent: str | None = None,
    created: Span | None = None,
) -> Json:
    """List disputes (chargebacks), open and closed. Open ones have the status needs_response."""
    disputes = world.all(Dispute)
    return listed(world, request, page, disputes, charge=charge, payment_intent=payment_intent, created=created)


def contest(world: World, dispute: Dispute, body: DisputeChanges) -> Dispute:
    if body.evidence or (body.submit and "submit" in body.model_fields_set):
        evidence = body.evidence.given() if body.evidence else {}
        dispute = payments.answer_dispute(world, dispute, evidence, submit=body.submit)
    return objects.change(world, dispute, **body.given("evidence", "submit"))


disputes = resource(Dispute, "/disputes/{dispute_id}")
disputes.get("Get a dispute (chargeback) with its reason, evidence and deadline.")
disputes.update(
    "Contest a dispute (chargeback) with evidence. It goes to the bank at once, and only once, unless submit is false.",
    DisputeChanges,
    contest,
    example={"evidence": {"shipping_carrier": "UPS", "shipping_tracking_number": "1Z999AA10123456784"}},
    read_back="get_dispute",
)


@api.post("/disputes/{dispute_id}/close", read_back="get_dispute")
def close_dispute(world: World, dispute_id: str) -> Json:
    """Accept a dispute (chargeback) as lost, for good."""
    return present.show(world, payments.close_dispute(world, world.require(Dispute, dispute_id)))
