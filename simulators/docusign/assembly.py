"""Puts documents, recipients and tabs together. Nothing here writes: each function gives a changed copy."""

import re
from collections.abc import Iterable
from itertools import count
from typing import TypeVar

from simulators.core import ApiError, Json, World, ids
from simulators.docusign.inputs import Contents, RecipientInput, TabInput, Tabs
from simulators.docusign.records import Document, Package, Recipient, Tab, TabGroup

P = TypeVar("P", bound=Package)

FILLED_BY_SIGNING = ("signHereTabs", "initialHereTabs", "dateSignedTabs", "fullNameTabs")


def recipient(package: Package, recipient_id: str) -> Recipient:
    found = next((party for party in package.parties if party.recipient_id == recipient_id), None)
    if found is None:
        raise ApiError(f"No recipient has the id '{recipient_id}'.", reason="not_found", code="INVALID_RECIPIENT_ID")
    return found


def document(package: Package, document_id: str) -> Document:
    found = next((held for held in package.documents if held.document_id == document_id), None)
    if found is None:
        raise ApiError(f"No document has the id '{document_id}'.", reason="not_found", code="DOCUMENT_DOES_NOT_EXIST")
    return found


def tab(party: Recipient, group: TabGroup, tab_id: str | None) -> Tab:
    found = next((held for held in party.tabs if (held.group, held.tab_id) == (group, tab_id)), None)
    if found is None:
        raise ApiError(f"Give the tabId of one of the recipient's {group}.", code="INVALID_TAB_OPERATION")
    return found


def filled(world: World, package: P, contents: Contents, roles: Iterable[RecipientInput] = ()) -> P:
    """A recipient takes the role that their roleName gives. As at DocuSign, one who matches no role is added."""
    package = package.but(**contents.model_dump(include={"email_subject", "email_blurb"}, exclude_none=True))
    package = with_documents(package, [given.document() for given in contents.documents])
    vacant = {party.role_name: party for party in package.parties if party.role_name}
    everyone = [*((role, True) for role in roles), *(contents.recipients.each() if contents.recipients else ())]
    for given, signs in everyone:
        role = vacant.pop(given.role_name or "", None)
        package = amended(world, package, role, given) if role else joined(world, package, given, signs=signs)
    if contents.custom_fields:
        package = package.but(custom_fields={**package.custom_fields, **contents.custom_fields.by_name()})
    return (
        package.but(notification=contents.notification.over(package.notification)) if contents.notification else package
    )


def with_documents(package: P, documents: list[Document]) -> P:
    """One with a known id replaces the old."""
    given = {new.document_id: new for new in documents}
    if len(given) < len(documents):
        raise ApiError("Two documents have the same documentId.", code="DUPLICATE_DOCUMENT_ID")
    return package.but(documents=list(({old.document_id: old for old in package.documents} | given).values()))


def without_document(package: P, gone: Document) -> P:
    parties = [
        party.but(tabs=[held for held in party.tabs if held.document_id != gone.document_id])
        for party in package.parties
    ]
    return package.but(documents=[held for held in package.documents if held != gone], parties=parties)


def joined(world: World, package: P, given: RecipientInput, *, signs: bool) -> P:
    taken = [party.recipient_id for party in package.parties]
    if given.recipient_id in taken:
        raise ApiError(f"The recipientId {given.recipient_id} is in use.", code="DUPLICATE_RECIPIENT_ID")
    id = given.recipient_id or next(str(number) for number in count(1) if str(number) not in taken)
    party = Recipient(recipient_id=id, signs=signs)
    return amended(world, package.but(parties=[*package.parties, party]), party, given)


def amended(world: World, package: P, party: Recipient, given: RecipientInput) -> P:
    return with_tabs(world, replaced(package, party.but(**given.fields())), party.recipient_id, given.tabs)


def replaced(package: P, party: Recipient) -> P:
    return package.but(parties=[party if old.recipient_id == party.recipient_id else old for old in package.parties])


def with_tabs(world: World, package: P, recipient_id: str, tabs: Tabs) -> P:
    """A tab that has a place and no id is new. Any other changes the one with its id, or else its label."""
    for group, inputs in tabs.items():
        for given in inputs:
            party = recipient(package, recipient_id)
            if not party.signs:
                raise ApiError("A recipient who only gets a copy can have no tabs.", code="INVALID_TAB_OPERATION")
            is_placed = given.anchor_string or (given.document_id and given.page_number)
            if is_placed and not given.tab_id:
                made = _placed(world, package, group, given)
                package = replaced(package, party.but(tabs=[*party.tabs, made]))
            else:
                old = tab(party, group, given.tab_id) if given.tab_id else _labelled(party, group, given.tab_label)
                made = old.but(**given.fields())
                package = replaced(package, party.but(tabs=[made if held == old else held for held in party.tabs]))
            _check(package, made)
            if "value" in given.fields():
                package = _shared(package, made)
    return package


def _placed(world: World, package: Package, group: TabGroup, given: TabInput) -> Tab:
    anchor = (given.anchor_string or "").lower()
    holders = [held for held in package.documents if anchor in held.text.lower()]
    if not package.documents or not (holders or given.anchor_ignore_if_not_present):
        raise ApiError("No document has the tab's place or anchor text.", code="ANCHOR_TAB_STRING_NOT_FOUND")
    id = ids.uuid(world.draw("docusign.tab"))
    defaults: Json = {
        "document_id": (holders or package.documents)[0].document_id,
        "tab_label": f"{group.removesuffix('Tabs')} {id[:8]}",
        "required": group != "checkboxTabs",
    }
    return Tab(tab_id=id, group=group, **defaults | given.fields())


def _labelled(party: Recipient, group: TabGroup, label: str | None) -> Tab:
    found = next((held for held in party.tabs if (held.group, held.tab_label) == (group, label)), None)
    if found is None:
        known = ", ".join(f"{held.tab_label} ({held.group})" for held in party.tabs) or "none"
        message = f"None of the recipient's {group} is labelled '{label}', and a new tab needs an anchorString, or a "
        raise ApiError(f"{message}documentId and pageNumber. Their tabs: {known}.", code="INVALID_TAB_OPERATION")
    return found


def _check(package: Package, tab: Tab) -> None:
    document(package, tab.document_id)
    is_valid = {
        "numberTabs": re.fullmatch(r"-?[0-9,]*\.?[0-9]+", tab.value),
        "listTabs": tab.value in tab.choices,
        "checkboxTabs": tab.value == "true",
    }.get(tab.group, tab.group not in FILLED_BY_SIGNING)
    if tab.value and not is_valid:
        raise ApiError(f"The tab '{tab.tab_label}' cannot hold '{tab.value}'.", code="INVALID_TAB_OPERATION")


def _shared(package: P, source: Tab) -> P:
    """Tabs of one type and label show the same value, except where it is already signed."""

    def synced(held: Tab) -> Tab:
        return (
            held.but(value=source.value) if (held.group, held.tab_label) == (source.group, source.tab_label) else held
        )

    parties = [
        party if party.signed_date_time else party.but(tabs=list(map(synced, party.tabs))) for party in package.parties
    ]
    return package.but(parties=parties)
