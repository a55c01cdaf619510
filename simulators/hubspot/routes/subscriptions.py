from simulators.core import ApiError, CamelBody, Email, Json, NotFound, Router, World
from simulators.hubspot import APP, lists, rules
from simulators.hubspot.lists import SUBSCRIPTION_TYPES
from simulators.hubspot.records import Contact, Subscription

EXAMPLE = {"emailAddress": "<contact_email>", "subscriptionId": "<subscription_id>"}

preferences = Router(APP, "/communication-preferences/v3")


class Consent(CamelBody):
    email_address: Email
    subscription_id: str
    legal_basis: str | None = None
    legal_basis_explanation: str | None = None


def _status(world: World, email: str, subscription_id: str) -> Json:
    if subscription_id not in SUBSCRIPTION_TYPES:
        raise NotFound("subscription type", subscription_id)
    shown = {"id": subscription_id, "name": SUBSCRIPTION_TYPES[subscription_id], "status": "NOT_SUBSCRIBED"}
    contact = rules.find(world, Contact, email, "email")
    if contact and contact.hs_email_optout:
        return shown | {"sourceOfStatus": "PORTAL_WIDE_STATUS"}
    if chosen := world.first(Subscription, email=email.lower(), subscription_id=subscription_id):
        return shown | APP.wire(chosen, omit=["id", "email", "subscription_id"], source_of_status="SUBSCRIPTION_STATUS")
    return shown


def _choose(world: World, body: Consent, *, subscribed: bool) -> Json:
    email = body.email_address.lower()
    before = _status(world, email, body.subscription_id)
    if "sourceOfStatus" in before and before["status"] == "NOT_SUBSCRIBED":
        raise ApiError(f"{email} has already unsubscribed, and only they can change that.")
    if subscribed and before["status"] == "SUBSCRIBED":
        raise ApiError(f"{email} is already subscribed to subscription {body.subscription_id}")
    basis = body.given("email_address", "subscription_id")
    lists.choose(world, email, body.subscription_id, subscribed=subscribed, **basis)
    return _status(world, email, body.subscription_id)


@preferences.get("/definitions")
def list_subscription_types() -> Json:
    """List the types of email that a contact can subscribe to."""
    return {
        "subscriptionDefinitions": [
            {"id": id, "name": name, "isActive": True} for id, name in SUBSCRIPTION_TYPES.items()
        ]
    }


@preferences.get("/status/email/{contact_email}")
def get_subscription_statuses(world: World, contact_email: str) -> Json:
    """Check an address's email consent. NOT_SUBSCRIBED with a sourceOfStatus means that they opted out."""
    statuses = [_status(world, contact_email, id) for id in SUBSCRIPTION_TYPES]
    return {"recipient": contact_email.lower(), "subscriptionStatuses": statuses}


@preferences.post("/subscribe", example=EXAMPLE)
def subscribe(world: World, body: Consent) -> Json:
    """Opt a contact in to a type of email. Someone who has opted out cannot be subscribed again."""
    return _choose(world, body, subscribed=True)


@preferences.post("/unsubscribe", example=EXAMPLE)
def unsubscribe(world: World, body: Consent) -> Json:
    """Opt a contact out of a type of email, such as marketing."""
    return _choose(world, body, subscribed=False)
