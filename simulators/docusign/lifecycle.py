"""An envelope's way from draft to signed, for the routes and the seed builders alike."""

from collections.abc import Collection, Iterable
from typing import Any

from simulators.core import ApiError, World
from simulators.docusign import assembly
from simulators.docusign.inputs import Contents, RecipientInput, Recipients
from simulators.docusign.records import (
    IN_PROCESS,
    AuditEvent,
    Envelope,
    Recipient,
    Reminder,
    Status,
    Template,
    User,
)

INHERITED = ("email_subject", "email_blurb", "documents", "parties", "custom_fields", "notification")


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def stamps(world: World, owner: User) -> dict[str, Any]:
    return {"sender_id": owner.id, "created_date_time": world.now, "last_modified_date_time": world.now}


def create_template(world: World, owner: User, contents: Contents, **labels: Any) -> Template:
    blank = Template(id=world.new_id(Template), **stamps(world, owner), **labels)
    return world.add(assembly.filled(world, blank, contents))


def create(
    world: World,
    sender: User,
    contents: Contents,
    template: Template | None = None,
    roles: Iterable[RecipientInput] = (),
    *,
    sending: bool,
) -> Envelope:
    """A draft keeps a template's unfilled roles. Sending at once drops them."""
    inherited: dict[str, Any] = (
        {name: getattr(template, name) for name in INHERITED} | {"template_id": template.id} if template else {}
    )
    blank = Envelope(
        id=world.new_id(Envelope), status_changed_date_time=world.now, **stamps(world, sender), **inherited
    )
    envelope = assembly.filled(world, blank, contents, roles)
    if sending:
        envelope = envelope.but(parties=[party for party in envelope.parties if party.name or party.email])
    log(world, world.add(envelope), sender.user_name, "Registered", "created the envelope")
    return send(world, envelope, sender) if sending else envelope


def send(world: World, envelope: Envelope, sender: User) -> Envelope:
    if envelope.status != "created" or envelope.deleted:
        message = "Only a draft can be sent. To send a reminder, use resend_envelope=true."
        raise ApiError(message, code="ENVELOPE_INVALID_STATUS")
    _check_complete(envelope)
    return _route(world, _reach(world, envelope, "sent"), sender.user_name)


def editable(world: World, envelope_id: str) -> Envelope:
    envelope = world.require(Envelope, envelope_id)
    if envelope.deleted or envelope.status not in ("created", *IN_PROCESS):
        state = "deleted" if envelope.deleted else envelope.status
        raise ApiError(f"The envelope is {state}, and can no longer be changed.", code="ENVELOPE_INVALID_STATUS")
    return envelope


def unfinished(envelope: Envelope, recipient_id: str) -> Recipient:
    party = assembly.recipient(envelope, recipient_id)
    if party.status == "completed":
        raise ApiError(f"{party.name} has finished, and cannot be changed.", code="RECIPIENT_UPDATE_FAILED")
    return party


def save(world: World, package: Envelope | Template) -> None:
    if package != world.get(type(package), package.id):
        world.update(package, **package.__dict__ | {"last_modified_date_time": world.now})


def correct(world: World, changed: Envelope, actor: User, what: str) -> Envelope:
    """Saves a changed copy. One that is out for signature must stay complete, and goes on to whoever is now due."""
    is_changed = changed != world.get(Envelope, changed.id)
    save(world, changed)
    if changed.status in IN_PROCESS and is_changed:
        _check_complete(changed)
        log(world, changed, actor.user_name, "Corrected", f"corrected the {what}")
        _route(world, changed, actor.user_name)
    return world.require(Envelope, changed.id)


def correct_recipients(world: World, envelope: Envelope, actor: User, recipients: Recipients) -> Envelope:
    """An unknown recipientId adds a recipient. A new address starts afresh, so it is invited when it is due."""
    for given, signs in recipients.each():
        if all(party.recipient_id != given.recipient_id for party in envelope.parties):
            envelope = assembly.joined(world, envelope, given, signs=signs)
            continue
        party = unfinished(envelope, str(given.recipient_id))
        if party.signs != signs:
            group = "signers" if party.signs else "carbonCopies"
            raise ApiError(f"Recipient {party.recipient_id} belongs under {group}.", code="RECIPIENT_UPDATE_FAILED")
        is_readdressed = given.email and given.email.lower() != party.email.lower()
        envelope = assembly.amended(world, envelope, _waiting(party) if is_readdressed else party, given)
    return correct(world, envelope, actor, "recipients")


def remind(world: World, envelope: Envelope, actor: User, only: Collection[str] | None = None) -> None:
    """Mails those whose turn it is, or those of them whose recipient ids are in `only`."""
    if envelope.status not in IN_PROCESS:
        raise ApiError("Only an envelope that is out for signature can be resent.", code="ENVELOPE_INVALID_STATUS")
    due = [party for party in envelope.parties if party.is_awaited and (only is None or party.recipient_id in only)]
    if due:
        to = tuple(sorted({party.email.lower() for party in due}))
        world.add(Reminder(id=world.new_id(Reminder), envelope_id=envelope.id, to=to))
        log(world, envelope, actor.user_name, "Resent", f"resent the envelope to {_listed(due)}")


def void(world: World, envelope: Envelope, actor: User, reason: str | None) -> Envelope:
    if envelope.status not in IN_PROCESS:
        message = f"Only a sent or delivered envelope can be voided, and this one is {envelope.status}."
        raise ApiError(message, code="ENVELOPE_CANNOT_VOID_INVALID_STATE")
    if not reason:
        raise ApiError("voidedReason is required to void an envelope.", reason="missing")
    voided = _reach(world, envelope, "voided", voided_reason=reason)
    log(world, voided, actor.user_name, "Voided", f"voided the envelope: {reason}")
    return voided


def discard(world: World, envelope: Envelope, actor: User) -> Envelope:
    if envelope.status in IN_PROCESS:
        void(world, envelope, actor, "The envelope was deleted.")
    return world.update(envelope, deleted=True)


def view(world: World, envelope: Envelope, party: Recipient) -> Envelope:
    """The envelope is `delivered` once every signer has opened it."""
    envelope = _act(world, envelope, party.but(status="delivered", delivered_date_time=world.now))
    if all(other.delivered_date_time for other in envelope.parties if other.signs):
        envelope = _reach(world, envelope, "delivered")
    log(world, envelope, party.name, "Viewed", "viewed the envelope")
    return envelope


def sign(world: World, envelope: Envelope, party: Recipient) -> Envelope:
    envelope = _act(world, envelope, party.but(status="completed", signed_date_time=world.now))
    log(world, envelope, party.name, "Signed", "signed the envelope")
    return _route(world, envelope, world.require(User, envelope.sender_id).user_name)


def decline(world: World, envelope: Envelope, party: Recipient, reason: str) -> Envelope:
    party = party.but(status="declined", declined_date_time=world.now, declined_reason=reason)
    envelope = _reach(world, _act(world, envelope, party), "declined")
    log(world, envelope, party.name, "Declined", f"declined to sign: {reason}")
    return envelope


def bounce(world: World, envelope: Envelope, party: Recipient) -> Envelope:
    envelope = _act(world, envelope, party.but(status="autoresponded"))
    log(world, envelope, "System", "Delivery Failure", f"could not deliver the email to {_listed([party])}")
    return envelope


def log(world: World, envelope: Envelope, who: str, action: str, did: str) -> None:
    event = AuditEvent(
        id=world.new_id(AuditEvent),
        envelope_id=envelope.id,
        log_time=world.now,
        user_name=who,
        action=action,
        message=f"{who} {did}",
        envelope_status=envelope.status,
    )
    world.add(event)


def _act(world: World, envelope: Envelope, party: Recipient) -> Envelope:
    if envelope.status not in IN_PROCESS or not assembly.recipient(envelope, party.recipient_id).is_awaited:
        raise ApiError(f"It is not the turn of {party.name}.", code="RECIPIENT_NOT_IN_SEQUENCE")
    return world.update(envelope, parties=assembly.replaced(envelope, party).parties)


def _reach(world: World, envelope: Envelope, status: Status, **fields: Any) -> Envelope:
    times = dict.fromkeys((f"{status}_date_time", "status_changed_date_time", "last_modified_date_time"), world.now)
    return world.update(envelope, status=status, **times, **fields)


def _route(world: World, envelope: Envelope, sender_name: str) -> Envelope:
    """Invites the lowest routing order that has yet to sign, and sends the copies up to it."""
    turn = min(
        (party.routing_order for party in envelope.parties if party.signs and not party.signed_date_time), default=None
    )
    parties, invited = [], []
    for party in envelope.parties:
        if turn is not None and party.routing_order > turn:
            party = party if party.status == "completed" else _waiting(party)
        elif party.status == "created":
            party = party.but(status="sent" if party.signs else "completed", sent_date_time=world.now)
            invited.append(party)
        parties.append(party)
    envelope = world.update(envelope, parties=parties)
    if invited:
        log(world, envelope, sender_name, "Sent Invitations", f"sent an invitation to {_listed(invited)}")
    if turn is None:
        return _reach(world, envelope, "completed")
    if envelope.status == "delivered" and invited:
        with world.consequences():
            return world.update(envelope, status="sent", status_changed_date_time=world.now)
    return envelope


def _waiting(party: Recipient) -> Recipient:
    return party.but(status="created", sent_date_time=None, delivered_date_time=None)


def _check_complete(envelope: Envelope) -> None:
    if not (envelope.documents and envelope.parties and envelope.email_subject):
        message = "To be sent, an envelope needs documents, recipients and an emailSubject."
        raise ApiError(message, reason="missing", code="ENVELOPE_IS_INCOMPLETE")
    for party in envelope.parties:
        who = party.role_name or party.recipient_id
        if not party.email:
            raise ApiError(f"The recipient '{who}' has no email.", code="INVALID_EMAIL_ADDRESS_FOR_RECIPIENT")
        if not party.name:
            raise ApiError(f"The recipient '{who}' has no name.", code="INVALID_USERNAME_FOR_RECIPIENT")
    places = [(party.email.lower(), party.name, party.routing_order, party.signs) for party in envelope.parties]
    if len(set(places)) < len(places):
        raise ApiError("A recipient appears twice at one routing order.", code="ENVELOPE_HAS_DUPLICATE_RECIPIENTS")


def _listed(parties: Iterable[Recipient]) -> str:
    return ", ".join(f"{party.name} [{party.email}]" for party in parties)
