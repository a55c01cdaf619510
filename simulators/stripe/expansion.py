"""The `expand` parameter, which every route takes: it replaces ids in a reply with the objects that they name."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from simulators.core import ApiError, Csv, Json, Record, Reply, Request, World
from simulators.core.forms import nest
from simulators.stripe import present, records
from simulators.stripe.parts import ENDED

MAX_DEPTH = 4
PATHS: TypeAdapter[list[str]] = TypeAdapter(Csv[str])

LINKS: dict[str, tuple[type[Record], ...]] = {
    "balance_transaction": (records.BalanceTransaction,),
    "charge": (records.Charge,),
    "credit_note": (records.CreditNote,),
    "customer": (records.Customer,),
    "customer_balance_transaction": (records.CustomerBalanceTransaction,),
    "default_payment_method": (records.PaymentMethod,),
    "default_price": (records.Price,),
    "dispute": (records.Dispute,),
    "invoice": (records.Invoice,),
    "latest_charge": (records.Charge,),
    "latest_invoice": (records.Invoice,),
    "payment_intent": (records.PaymentIntent,),
    "payment_method": (records.PaymentMethod,),
    "product": (records.Product,),
    "promotion_code": (records.PromotionCode,),
    "refund": (records.Refund,),
    "source": (records.Charge, records.Refund, records.Dispute, records.Payout),
    "subscription": (records.Subscription,),
}
# Lists that an object has only when they are asked for.
INCLUDED: dict[tuple[str, str], type[Record]] = {
    ("charge", "refunds"): records.Refund,
    ("customer", "subscriptions"): records.Subscription,
    ("customer", "tax_ids"): records.TaxId,
}
DISCOUNTED: dict[str, type[records.Subscription | records.Invoice]] = {
    "subscription": records.Subscription,
    "invoice": records.Invoice,
}


def expand(world: World, request: Request, reply: Reply) -> Reply:
    sent = request.data.items() if isinstance(request.data, dict) else ()
    body = reply.body
    for path in PATHS.validate_python(nest([*request.query, *sent]).get("expand") or []):
        if path.count(".") >= MAX_DEPTH + 1:
            raise ApiError(f"You cannot expand more than {MAX_DEPTH} levels of a property: {path}", field="expand")
        body = _expanded(world, body, path.split("."))
    return replace(reply, body=body)


def _expanded(world: World, value: Any, path: list[str]) -> Any:
    if not path or value is None:
        return value
    if isinstance(value, list):
        return [_expanded(world, item, path) for item in value]
    if isinstance(value, dict) and value.get("deleted"):
        return value
    name, *rest = path
    found = _followed(world, value if isinstance(value, dict) else {}, name)
    return value | {name: _expanded(world, found, rest)}


def _followed(world: World, shown: Json, name: str) -> Any:
    owner, value = str(shown.get("object")), shown.get(name, "")
    if (owner, name) in INCLUDED and not value:
        members = world.all(INCLUDED[owner, name], **{owner: shown["id"]})
        live = [member for member in reversed(members) if getattr(member, "status", None) not in ENDED]
        return present.collection(f"/v1/{owner}s/{shown['id']}/{name}", [present.show(world, item) for item in live])
    if name == "discounts" and owner in DISCOUNTED and (holder := world.get(DISCOUNTED[owner], shown["id"])):
        held = {found.id: present.discount(world, holder, found) for found in holder.discounts}
        return [held[item] if isinstance(item, str) else item for item in value]
    if value is None or isinstance(value, dict | list):
        return value
    for kind in LINKS.get(name, ()):
        if record := world.get(kind, value):
            return present.show(world, record)
    hint = f" In a list, expand data.{name} instead." if "data" in shown else ""
    raise ApiError(f"This property cannot be expanded ({name}).{hint}", field="expand")
