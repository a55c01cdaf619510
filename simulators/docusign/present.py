"""Records as DocuSign's API shows them: in camel case, with numbers and booleans as text."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any
from zlib import crc32

from pydantic.alias_generators import to_camel

from simulators.core import Json, Part, Reply, Slice, World, iso
from simulators.docusign.records import (
    AuditEvent,
    Document,
    Envelope,
    Notification,
    Package,
    Recipient,
    Tab,
    Template,
    User,
)

NESTED = ("id", "documents", "parties", "custom_fields", "notification", "sender_id")


def wire(part: Part, omit: Collection[str] = (), **extra: Any) -> Json:
    fields = {name: value for name, value in part.__dict__.items() if name not in omit} | extra
    return {
        to_camel(name): str(value).lower() if isinstance(value, int) else value
        for name, value in fields.items()
        if value is not None
    }


def page(found: Slice[Any], **lists: list[Json]) -> Json:
    """As at DocuSign, an empty list is left out."""
    counts = {
        "resultSetSize": len(found.items),
        "totalSetSize": found.total,
        "startPosition": found.offset,
        "endPosition": found.offset + len(found.items) - 1,
        "nextUri": "/accounts/" + found.next_url.partition("/accounts/")[2] if found.next_url else "",
    }
    return {name: str(value) for name, value in counts.items()} | {
        name: items for name, items in lists.items() if items
    }


def user(user: User) -> Json:
    return wire(user, ["id"], user_id=user.id, user_status="Active")


def tabs(held: Iterable[Tab], recipient_id: str) -> Json:
    groups: Json = {}
    for tab in held:
        shown = wire(tab, ["group", "choices"], recipient_id=recipient_id)
        if tab.group == "checkboxTabs":
            shown["selected"] = shown.pop("value") or "false"
        if tab.choices:
            shown["listItems"] = [
                {"text": choice, "value": choice, "selected": str(choice == tab.value).lower()}
                for choice in tab.choices
            ]
        groups.setdefault(tab.group, []).append(shown)
    return groups


def recipients(parties: Collection[Recipient], *, with_tabs: bool = False) -> Json:
    def shown(party: Recipient) -> Json:
        return wire(party, ["signs"], tabs=tabs(party.tabs, party.recipient_id) if with_tabs and party.tabs else None)

    turn = [str(party.routing_order) for party in parties if party.is_awaited]
    return {
        "signers": [shown(party) for party in parties if party.signs],
        "carbonCopies": [shown(party) for party in parties if not party.signs],
        "recipientCount": str(len(parties)),
        **({"currentRoutingOrder": turn[0]} if turn else {}),
    }


def documents(package: Package) -> list[Json]:
    uri = f"/{'envelopes' if isinstance(package, Envelope) else 'templates'}/{package.id}/documents"
    shown = [
        wire(document, ["text"], type="content", order=order, uri=f"{uri}/{document.document_id}")
        for order, document in enumerate(package.documents, 1)
    ]
    if isinstance(package, Envelope) and package.sent_date_time:
        shown.append({"documentId": "certificate", "name": "Summary", "type": "summary", "uri": f"{uri}/certificate"})
    return shown


def field_id(package: Package, name: str) -> str:
    return str(crc32(f"{package.id} {name}".encode()))


def custom_fields(package: Package, values: Mapping[str, str]) -> Json:
    fields = [{"fieldId": field_id(package, name), "name": name, "value": value} for name, value in values.items()]
    return {"textCustomFields": fields, "listCustomFields": []}


def notification(settings: Notification) -> Json:
    shown = wire(settings)
    return {
        group: {name: value for name, value in shown.items() if name.startswith(prefix)}
        for group, prefix in (("reminders", "reminder"), ("expirations", "expire"))
    }


def envelope(world: World, envelope: Envelope, include: Collection[str]) -> Json:
    shown = wire(envelope, [*NESTED, "template_id", "deleted"], sender=_owner(world, envelope))
    return {"envelopeId": envelope.id} | shown | _included(envelope, include, "envelopeDocuments")


def template(world: World, template: Template, include: Collection[str]) -> Json:
    times = {"created": template.created_date_time, "last_modified": template.last_modified_date_time}
    shown = wire(
        template, [*NESTED, "created_date_time", "last_modified_date_time"], **times, owner=_owner(world, template)
    )
    return {"templateId": template.id} | shown | _included(template, include, "documents")


def audit_event(event: AuditEvent) -> Json:
    fields = {
        "logTime": event.log_time,
        "UserName": event.user_name,
        "Action": event.action,
        "Message": event.message,
        "EnvelopeStatus": event.envelope_status,
    }
    return {"eventFields": [{"name": name, "value": value} for name, value in fields.items()]}


def download(package: Package, chosen: Iterable[Document], *more: str) -> Reply:
    """What the PDF would show: each document's text, then its filled fields and signatures."""
    pages = []
    for document in chosen:
        placed = [tab for party in package.routed for tab in party.tabs if tab.document_id == document.document_id]
        values = dict.fromkeys(f"{tab.tab_label}: {tab.value}" for tab in placed if tab.value)
        signatures = [
            f"Signed by {party.name} <{party.email}> at {iso(party.signed_date_time)}"
            for party in package.routed
            if party.signed_date_time
        ]
        pages.append("\n\n".join(filter(None, [document.text, "\n".join(values), "\n".join(signatures)])))
    if isinstance(package, Envelope) and package.status == "voided":
        pages.insert(0, "VOID")
    return Reply("\n\n----\n\n".join([*pages, *more]), media_type="text/plain")


def certificate(envelope: Envelope, events: Iterable[AuditEvent]) -> str:
    head = ["Certificate of Completion", f"Envelope: {envelope.id}", f"Status: {envelope.status}"]
    return "\n".join([*head, *(f"{iso(event.log_time)} {event.message}" for event in events)])


def _owner(world: World, package: Package) -> Json:
    owner = world.require(User, package.sender_id)
    return {"userId": owner.id, "userName": owner.user_name, "email": owner.email}


def _included(package: Package, include: Collection[str], documents_key: str) -> Json:
    shown: Json = {}
    if "recipients" in include or "tabs" in include:
        shown["recipients"] = recipients(package.routed, with_tabs="tabs" in include)
    if "documents" in include:
        shown[documents_key] = documents(package)
    if "custom_fields" in include:
        shown["customFields"] = custom_fields(package, package.custom_fields)
    if "notifications" in include:
        shown["notification"] = notification(package.notification)
    return shown
