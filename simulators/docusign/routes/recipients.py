from typing import Annotated

from simulators.core import ApiError, Json, World, doc
from simulators.docusign import assembly, lifecycle, present
from simulators.docusign.inputs import Recipients, Tabs
from simulators.docusign.records import Envelope, Tab
from simulators.docusign.routes import ENVELOPE, api

RECIPIENTS = ENVELOPE + "/recipients"
TABS = RECIPIENTS + "/{recipient_id}/tabs"

Resend = Annotated[bool, doc("Also email a reminder to those of these recipients whose turn it is")]


def _corrected(world: World, before: Envelope, body: Recipients, resend: bool) -> Envelope:
    """Whoever the correction itself has just invited is not reminded as well."""
    if not body.each():
        raise ApiError("Give signers or carbonCopies.", reason="missing")
    after = lifecycle.correct_recipients(world, before, lifecycle.me(world), body)
    awaited = {(party.recipient_id, party.email.lower()) for party in before.parties if party.is_awaited}
    given = {recipient.recipient_id for recipient, _ in body.each()}
    still = [party.recipient_id for party in after.parties if (party.recipient_id, party.email.lower()) in awaited]
    if resend and still:
        lifecycle.remind(world, after, lifecycle.me(world), [id for id in still if id in given])
    return after


def _set_tabs(world: World, envelope_id: str, recipient_id: str, tabs: Tabs) -> Json:
    envelope = lifecycle.editable(world, envelope_id)
    lifecycle.unfinished(envelope, recipient_id)
    lifecycle.correct(world, assembly.with_tabs(world, envelope, recipient_id, tabs), lifecycle.me(world), "fields")
    return list_tabs(world, envelope_id, recipient_id)


def _existing_tabs(world: World, envelope_id: str, recipient_id: str, tabs: Tabs) -> list[Tab]:
    party = lifecycle.unfinished(lifecycle.editable(world, envelope_id), recipient_id)
    return [assembly.tab(party, group, given.tab_id) for group, inputs in tabs.items() for given in inputs]


@api.get(RECIPIENTS, query={"include_tabs": True})
def list_recipients(world: World, envelope_id: str, include_tabs: bool = False) -> Json:
    """See who has signed an envelope and whom it is waiting for. A recipient's status is created until their turn, then
    sent, delivered (opened), completed or declined. autoresponded means that their email bounced."""
    return present.recipients(world.require(Envelope, envelope_id).routed, with_tabs=include_tabs)


@api.post(
    RECIPIENTS,
    example={
        "carbonCopies": [{"recipientId": "3", "name": "Ada Byron", "email": "ada@mail.example", "routingOrder": "3"}]
    },
    status=201,
)
def add_recipients(world: World, envelope_id: str, body: Recipients, resend_envelope: Resend = False) -> Json:
    """Add signers, or people who get a copy, to a draft or to an envelope that is out for signature."""
    before = lifecycle.editable(world, envelope_id)
    taken = [party.recipient_id for party in before.parties]
    if any(given.recipient_id in taken for given, _ in body.each()):
        raise ApiError(f"The recipientIds {', '.join(taken)} are in use.", code="DUPLICATE_RECIPIENT_ID")
    after = _corrected(world, before, body, resend_envelope)
    return present.recipients([party for party in after.routed if party.recipient_id not in taken])


@api.put(RECIPIENTS, example={"signers": [{"recipientId": "1", "name": "Ada Byron", "email": "ada@mail.example"}]})
def update_recipients(world: World, envelope_id: str, body: Recipients, resend_envelope: Resend = False) -> Json:
    """Correct or replace a signer who has not signed yet: change their email, name or routing order, by recipientId. A
    new address is invited as soon as it is its turn. An unknown recipientId adds a recipient."""
    before = lifecycle.editable(world, envelope_id)
    after = _corrected(world, before, body, resend_envelope)
    given = [recipient.recipient_id for recipient, _ in body.each()]
    touched = [
        party for n, party in enumerate(after.parties) if party.recipient_id in given or n >= len(before.parties)
    ]
    success = {"errorCode": "SUCCESS", "message": ""}
    return {
        "recipientUpdateResults": [{"recipientId": party.recipient_id, "errorDetails": success} for party in touched]
    }


@api.delete(RECIPIENTS + "/{recipient_id}")
def delete_recipient(world: World, envelope_id: str, recipient_id: str) -> Json:
    """Remove a recipient who has not signed, with their tabs. The envelope moves on to the next signer, or completes if
    none is left."""
    envelope = lifecycle.editable(world, envelope_id)
    gone = lifecycle.unfinished(envelope, recipient_id)
    changed = envelope.but(parties=[party for party in envelope.parties if party != gone])
    lifecycle.correct(world, changed, lifecycle.me(world), "recipients")
    return present.recipients([gone])


@api.get(TABS)
def list_tabs(world: World, envelope_id: str, recipient_id: str) -> Json:
    """List a signer's fields (tabs) on an envelope, with their ids, labels and values."""
    return present.tabs(assembly.recipient(world.require(Envelope, envelope_id), recipient_id).tabs, recipient_id)


@api.post(TABS, example={"textTabs": [{"tabLabel": "Vehicle", "documentId": "1", "pageNumber": "1"}]}, status=201)
def add_tabs(world: World, envelope_id: str, recipient_id: str, body: Tabs) -> Json:
    """Add fields (tabs) for a signer who has not signed yet, such as a signature box or a text field."""
    return _set_tabs(world, envelope_id, recipient_id, body)


@api.put(TABS, example={"textTabs": [{"tabId": "<tab_id>", "value": "Byron Engines"}]}, read_back="list_tabs")
def update_tabs(world: World, envelope_id: str, recipient_id: str, body: Tabs) -> Json:
    """Fill in or change the values of a signer's fields (tabs) before they sign. Each needs its tabId."""
    _existing_tabs(world, envelope_id, recipient_id, body)
    return _set_tabs(world, envelope_id, recipient_id, body)


@api.delete(TABS, example={"textTabs": [{"tabId": "<tab_id>"}]})
def delete_tabs(world: World, envelope_id: str, recipient_id: str, body: Tabs) -> Json:
    """Remove fields (tabs), by tabId, from a signer who has not signed yet."""
    gone = _existing_tabs(world, envelope_id, recipient_id, body)
    envelope = world.require(Envelope, envelope_id)
    party = assembly.recipient(envelope, recipient_id)
    changed = assembly.replaced(envelope, party.but(tabs=[tab for tab in party.tabs if tab not in gone]))
    lifecycle.correct(world, changed, lifecycle.me(world), "fields")
    return present.tabs(gone, recipient_id)
