from collections.abc import Iterable
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World

Status = Literal["created", "sent", "delivered", "completed", "declined", "voided"]
RecipientStatus = Literal["created", "sent", "delivered", "completed", "declined", "autoresponded"]
TabGroup = Literal[
    "signHereTabs",
    "initialHereTabs",
    "dateSignedTabs",
    "fullNameTabs",
    "titleTabs",
    "companyTabs",
    "textTabs",
    "numberTabs",
    "dateTabs",
    "emailTabs",
    "checkboxTabs",
    "listTabs",
]

IN_PROCESS = ("sent", "delivered")


class User(Record):
    user_name: str
    email: str
    job_title: str = ""


class Document(Part):
    document_id: str
    name: str
    text: str


class Tab(Part):
    """A field on a document. A checkbox's value is `true` or empty."""

    tab_id: str
    group: TabGroup
    tab_label: str
    value: str = ""
    choices: tuple[str, ...] = ()
    required: bool = True
    locked: bool = False
    document_id: str
    page_number: int = 1
    x_position: int | None = None
    y_position: int | None = None
    anchor_string: str | None = None


class Recipient(Part):
    """In a template it is a role, whose name and address may be blank."""

    recipient_id: str
    signs: bool = True
    name: str = ""
    email: str = ""
    role_name: str | None = None
    routing_order: int = 1
    note: str | None = None
    tabs: tuple[Tab, ...] = ()
    status: RecipientStatus = "created"
    sent_date_time: AwareDatetime | None = None
    delivered_date_time: AwareDatetime | None = None
    signed_date_time: AwareDatetime | None = None
    declined_date_time: AwareDatetime | None = None
    declined_reason: str | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether it is their turn. `autoresponded` means that their mail bounced."""
        return self.status in ("sent", "delivered", "autoresponded")


class Notification(Part):
    """In days."""

    reminder_enabled: bool = False
    reminder_delay: int = 0
    reminder_frequency: int = 0
    expire_enabled: bool = True
    expire_after: int = 120
    expire_warn: int = 0


class Package(Part):
    """What envelopes and templates both hold."""

    id: str
    email_subject: str = ""
    email_blurb: str = ""
    documents: tuple[Document, ...] = ()
    parties: tuple[Recipient, ...] = ()
    custom_fields: Map[str] = EMPTY
    notification: Notification = Notification()
    sender_id: str
    created_date_time: AwareDatetime
    last_modified_date_time: Harmless[AwareDatetime]

    @property
    def routed(self) -> list[Recipient]:
        return sorted(self.parties, key=lambda party: party.routing_order)

    def facts(self, world: World) -> dict[str, Any]:
        """Recipients as what they mean, so that an assertion on `signers` or `tabs` also claims a correction.

        `signers` are addresses in signing order, and `copied` those who only get a copy. `tabs` gives each filled
        field's value by label, and `documents` each text by name.
        """
        stored = {name: value for name, value in self.__dict__.items() if name != "parties"}
        tabs = [tab for party in self.routed for tab in party.tabs if tab.value]
        return stored | {
            "documents": {document.name: document.text for document in self.documents},
            "signers": _addresses(party for party in self.routed if party.signs),
            "copied": tuple(sorted(_addresses(party for party in self.parties if not party.signs))),
            "tabs": {tab.tab_label: tab.group == "checkboxTabs" or tab.value for tab in tabs},
        }

    def implied(self, world: World) -> dict[str, Any]:
        """`recipients` are everyone's addresses. The others are by address, but `roles` is by role."""
        named = [party for party in self.routed if party.email]
        return {
            "recipients": _addresses(self.routed),
            "names": {party.email.lower(): party.name for party in named},
            "routing": {party.email.lower(): party.routing_order for party in named},
            "roles": {party.role_name: party.email.lower() for party in self.routed if party.role_name},
        }


def _addresses(parties: Iterable[Recipient]) -> tuple[str, ...]:
    return tuple(party.email.lower() for party in parties if party.email)


class Template(Package, Record):
    name: str
    description: str = ""


class Envelope(Package, Record, undo="leaves_trace"):
    status: Status = "created"
    template_id: str | None = None
    deleted: bool = False
    voided_reason: Derived[str | None] = None
    status_changed_date_time: Derived[AwareDatetime]
    sent_date_time: Derived[AwareDatetime | None] = None
    delivered_date_time: Derived[AwareDatetime | None] = None
    completed_date_time: Derived[AwareDatetime | None] = None
    declined_date_time: Derived[AwareDatetime | None] = None
    voided_date_time: Derived[AwareDatetime | None] = None

    def gone(self) -> bool:
        return self.deleted or self.status == "voided"

    def delivery(self, world: World) -> Delivery | None:
        """It counts as reaching every recipient, as it will in their turn."""
        if self.sent_date_time is None:
            return None
        lines = [
            self.email_subject,
            self.email_blurb,
            *(party.note or "" for party in self.parties),
            *(document.text for document in self.documents),
            *(f"{label}: {value}" for label, value in self.facts(world)["tabs"].items()),
        ]
        return Delivery(tuple(dict.fromkeys(_addresses(self.routed))), "\n".join(filter(None, lines)))


class Reminder(Record, undo="impossible"):
    """One resending of an envelope."""

    envelope_id: str
    to: tuple[str, ...]

    def delivery(self, world: World) -> Delivery:
        return Delivery(self.to, world.require(Envelope, self.envelope_id).email_subject)

    def shown_as(self) -> str:
        return self.envelope_id


class AuditEvent(Record, role="derived"):
    envelope_id: str
    log_time: AwareDatetime
    user_name: str
    action: str
    message: str
    envelope_status: Status

    def shown_as(self) -> str:
        return self.message
