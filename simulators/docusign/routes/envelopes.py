from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, World, doc
from simulators.docusign import assembly, lifecycle, present
from simulators.docusign.inputs import (
    ANY_CASE,
    Contents,
    CustomFields,
    NotificationInput,
    RecipientInput,
    Subject,
)
from simulators.docusign.records import AuditEvent, Envelope, Recipient, Template
from simulators.docusign.routes import ENVELOPE, Include, api

FROM_TEMPLATE = {
    "templateId": "<template_id>",
    "status": "sent",
    "templateRoles": [
        {
            "roleName": "Visitor",
            "name": "Ada Byron",
            "email": "ada@mail.example",
            "tabs": {"textTabs": [{"tabLabel": "Company", "value": "Byron Engines"}]},
        }
    ],
}


class NewEnvelope(Contents):
    status: Annotated[Literal["created", "sent"], ANY_CASE, doc("created only saves a draft")] = "created"
    template_id: str | None = None
    template_roles: Annotated[list[RecipientInput], doc("Who takes each roleName, with tab values by tabLabel")] = []


class EnvelopeChanges(CamelBody):
    ignored = frozenset({"envelopeId"})

    status: Annotated[Literal["sent", "voided"] | None, ANY_CASE] = None
    voided_reason: Annotated[str | None, doc("Required to void. Recipients see it", max_length=200)] = None
    email_subject: Subject | None = None
    email_blurb: str | None = None


@api.post("/envelopes", example=FROM_TEMPLATE, status=201)
def create_envelope(
    world: World,
    body: NewEnvelope,
    merge_roles_on_draft: Annotated[Literal["true"], ANY_CASE] = "true",
    change_routing_order: Annotated[bool, doc("Let templateRoles override the template's routingOrder")] = False,
) -> Json:
    """Send a contract, agreement or form for signature, or save it as a draft. Give a templateId and templateRoles, or
    else emailSubject, documents and recipients. Nothing is sent unless status is "sent". Read the template first for
    its role names, tab labels and tab types: a role that nobody takes is dropped."""
    template = world.require(Template, body.template_id, field="templateId") if body.template_id else None
    if template is None and body.template_roles:
        raise ApiError("templateRoles needs a templateId.", reason="missing")
    fixed = {party.role_name: party.routing_order for party in template.parties} if template else {}
    for role in () if change_routing_order else body.template_roles:
        if role.routing_order and fixed.get(role.role_name, role.routing_order) != role.routing_order:
            raise ApiError(
                f"The template puts {role.role_name} at another routingOrder. Pass change_routing_order=true."
            )
    made = lifecycle.create(
        world, lifecycle.me(world), body, template, body.template_roles, sending=body.status == "sent"
    )
    return {"envelopeId": made.id, "uri": f"/envelopes/{made.id}", "status": made.status, "statusDateTime": world.now}


@api.get(ENVELOPE, query={"include": "recipients,tabs,documents,custom_fields"})
def get_envelope(world: World, envelope_id: str, include: Include = None) -> Json:
    """Get an envelope's signing status and dates. `include` adds who has signed, their field values and more."""
    return present.envelope(world, world.require(Envelope, envelope_id), include or ())


@api.put(ENVELOPE, example={"status": "voided", "voidedReason": "The visit is cancelled."})
def update_envelope(
    world: World,
    envelope_id: str,
    body: EnvelopeChanges,
    resend_envelope: Annotated[bool, doc("Email a reminder to those whose turn it is")] = False,
) -> Json:
    """Void (cancel) an envelope that is out for signature, send a draft with status "sent", change the subject or
    message, or resend it as a reminder with resend_envelope=true and an empty body."""
    envelope, me = world.require(Envelope, envelope_id), lifecycle.me(world)
    if wording := body.model_dump(include={"email_subject", "email_blurb"}, exclude_none=True):
        envelope = lifecycle.correct(world, lifecycle.editable(world, envelope_id).but(**wording), me, "email")
    if body.status == "voided":
        lifecycle.void(world, envelope, me, body.voided_reason)
    elif body.voided_reason:
        raise ApiError('voidedReason needs status "voided".', field="status")
    elif body.status == "sent" and not (resend_envelope and envelope.sent_date_time):
        lifecycle.send(world, envelope, me)
    elif resend_envelope:
        lifecycle.remind(world, envelope, me)
    return {"envelopeId": envelope_id}


@api.get(ENVELOPE + "/audit_events")
def list_audit_events(world: World, envelope_id: str) -> Json:
    """Read an envelope's history: when it was sent, viewed, signed, corrected, resent, bounced, declined or voided."""
    events = world.all(AuditEvent, envelope_id=world.require(Envelope, envelope_id).id)
    return {"auditEvents": list(map(present.audit_event, events))}


@api.get(ENVELOPE + "/form_data")
def get_form_data(world: World, envelope_id: str) -> Json:
    """Read the values filled in on an envelope's fields (tabs), such as amounts, dates and terms."""

    def values(*parties: Recipient) -> list[Json]:
        tabs = [tab for party in parties for tab in party.tabs if tab.group not in assembly.FILLED_BY_SIGNING]
        shown = {tab.tab_label: "X" if tab.group == "checkboxTabs" and tab.value else tab.value for tab in tabs}
        return [{"name": name, "value": value} for name, value in shown.items()]

    envelope = world.require(Envelope, envelope_id)
    signers = [
        {"recipientId": party.recipient_id, "name": party.name, "email": party.email, "formData": values(party)}
        | ({"signedTime": party.signed_date_time} if party.signed_date_time else {})
        for party in envelope.routed
        if party.signs
    ]
    head = {"envelopeId": envelope.id, "emailSubject": envelope.email_subject, "status": envelope.status}
    return head | {"formData": values(*envelope.routed), "recipientFormData": signers}


@api.get(ENVELOPE + "/templates")
def list_envelope_templates(world: World, envelope_id: str) -> Json:
    """See which template an envelope was made from."""
    template = world.get(Template, world.require(Envelope, envelope_id).template_id)
    return {"templates": [{"templateId": template.id, "name": template.name}] if template else []}


@api.get(ENVELOPE + "/notification")
def get_notification(world: World, envelope_id: str) -> Json:
    """Get an envelope's automatic reminders and when it expires."""
    return present.notification(world.require(Envelope, envelope_id).notification)


@api.put(
    ENVELOPE + "/notification",
    example={"reminders": {"reminderEnabled": "true", "reminderDelay": "2", "reminderFrequency": "3"}},
    read_back="get_notification",
)
def update_notification(world: World, envelope_id: str, body: NotificationInput) -> Json:
    """Set an envelope's automatic reminders, or change its expiry deadline."""
    envelope = lifecycle.editable(world, envelope_id)
    lifecycle.save(world, envelope.but(notification=body.over(envelope.notification)))
    return get_notification(world, envelope_id)


def _field_names(envelope: Envelope, body: CustomFields) -> list[str]:
    """The existing fields that the body means, by fieldId or else by name."""
    known = {key: name for name in envelope.custom_fields for key in (name, present.field_id(envelope, name))}
    keys = [field.field_id or field.name or "" for field in body.text_custom_fields]
    if unknown := [key for key in keys if key not in known]:
        raise ApiError(f"The envelope has no custom field '{unknown[0]}'.", code="CUSTOM_FIELD_NOT_FOUND")
    return [known[key] for key in keys]


def _set_fields(world: World, envelope: Envelope, values: dict[str, str]) -> Json:
    lifecycle.save(world, envelope.but(custom_fields={**envelope.custom_fields, **values}))
    return present.custom_fields(envelope, values)


@api.get(ENVELOPE + "/custom_fields")
def list_custom_fields(world: World, envelope_id: str) -> Json:
    """Read an envelope's custom fields: the sender's own references, such as a deal or order number."""
    envelope = world.require(Envelope, envelope_id)
    return present.custom_fields(envelope, envelope.custom_fields)


@api.post(ENVELOPE + "/custom_fields", example={"textCustomFields": [{"name": "Badge", "value": "17"}]}, status=201)
def add_custom_fields(world: World, envelope_id: str, body: CustomFields) -> Json:
    """Add custom fields to an envelope, to tag it with your own references."""
    return _set_fields(world, world.require(Envelope, envelope_id), body.by_name())


@api.put(
    ENVELOPE + "/custom_fields",
    example={"textCustomFields": [{"name": "Site", "value": "Warehouse"}]},
    read_back="list_custom_fields",
)
def update_custom_fields(world: World, envelope_id: str, body: CustomFields) -> Json:
    """Change the values of an envelope's custom fields."""
    envelope = world.require(Envelope, envelope_id)
    values = [field.value for field in body.text_custom_fields]
    return _set_fields(world, envelope, dict(zip(_field_names(envelope, body), values, strict=True)))


@api.delete(ENVELOPE + "/custom_fields", example={"textCustomFields": [{"name": "Site"}]})
def delete_custom_fields(world: World, envelope_id: str, body: CustomFields) -> Json:
    """Remove custom fields from an envelope."""
    envelope = world.require(Envelope, envelope_id)
    removed = {name: envelope.custom_fields[name] for name in _field_names(envelope, body)}
    kept = {name: value for name, value in envelope.custom_fields.items() if name not in removed}
    lifecycle.save(world, envelope.but(custom_fields=kept))
    return present.custom_fields(envelope, removed)
