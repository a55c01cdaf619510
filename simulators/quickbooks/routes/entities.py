"""Every entity is read, written and sent through the same few URLs."""

from typing import Annotated, Any

from simulators.core import Csv, Email, Json, World, doc
from simulators.quickbooks import bookkeeping, rules
from simulators.quickbooks.entities import OFFERS, Action, Offer, Option
from simulators.quickbooks.records import PurchaseOrder, SalesForm, Transaction
from simulators.quickbooks.routes import api

TO_EDIT = 'To edit, add Id, SyncToken and "sparse": true.'
SENDABLE = ("Invoice", "Estimate", "CreditMemo", "SalesReceipt", "PurchaseOrder")


def declare_read(offer: Offer) -> None:
    snake = offer.kind.__kind__.name
    purpose = f"Read {offer.noun}. To list or search them, use the query: SELECT * FROM {offer.name}."

    @api.get(f"/{offer.name.lower()}/{{id}}", name=f"get_{snake}", description=purpose, using={"id": f"{snake}_id"})
    def handler(world: World, id: str) -> Json:
        return offer.shown(world, rules.find(world, offer.kind, id))


def declare_writes(offer: Offer) -> None:
    def handler(world: World, body: Any, operation: Action | None = None, include: Csv[Option] | None = None) -> Json:
        return offer.write(world, body, operation, include or ())

    handler.__annotations__["body"] = offer.body
    path, snake = f"/{offer.name.lower()}", offer.kind.__kind__.name
    name, purpose = f"create_or_update_{snake}", f"{offer.purpose} {TO_EDIT}"
    api.post(path, name=name, description=purpose, example=offer.example, read_back=f"get_{snake}")(handler)
    identity = {"Id": f"<{snake}_id>", "SyncToken": f"<{snake}_token>"}
    if issubclass(offer.kind, Transaction):
        purpose = f"Delete {offer.noun} for good, with operation=delete. Send only its Id and SyncToken."
        query = {"operation": "delete"}
        api.post(f"{path}#delete", name=f"delete_{snake}", description=purpose, example=identity, query=query)(handler)
    if offer.voiding:
        how = "&".join(f"{key}={value}" for key, value in offer.voiding.items())
        purpose = f"Void (cancel, reverse) {offer.noun}, with {how}. It stays, at zero. Send only its Id and SyncToken."
        api.post(f"{path}#void", name=f"void_{snake}", description=purpose, example=identity, query=offer.voiding)(
            handler
        )


def declare_send(offer: Offer, kind: type[SalesForm | PurchaseOrder]) -> None:
    snake, field = kind.__kind__.name, "POEmail" if kind is PurchaseOrder else "BillEmail"

    @api.post(
        f"/{offer.name.lower()}/{{id}}/send",
        name=f"send_{snake}",
        description=f"Email {offer.noun} to sendTo, or else to the address in its {field}. It takes no body.",
        using={"id": f"{snake}_id"},
        query={"sendTo": "accounts@mail.example"},
    )
    def handler(world: World, id: str, address: Annotated[Email | None, doc(name="sendTo")] = None) -> Json:
        return offer.shown(world, bookkeeping.send(world, rules.find(world, kind, id), address))


for offered in OFFERS:
    declare_read(offered)
    if offered.body:
        declare_writes(offered)
    if offered.name in SENDABLE and issubclass(offered.kind, SalesForm | PurchaseOrder):
        declare_send(offered, offered.kind)
