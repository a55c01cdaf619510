from email.utils import parseaddr
from functools import lru_cache
from typing import Any

from pydantic import AwareDatetime

from simulators.core import Delivery, Harmless, Part, Record, World, ids


@lru_cache(maxsize=1024)
def _address(mailbox: str) -> str:
    return parseaddr(mailbox)[1]


class Attachment(Part):
    filename: str
    media_type: str
    text: str


class Mail(Part):
    """What a message or a draft says. Addresses may carry a name: `Ada Byron <ada@b.example>`."""

    sender: str
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    reply_to: str | None = None
    subject: str = ""
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    in_reply_to: str | None = None

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_address(mailbox).lower() for mailbox in (*self.to, *self.cc, *self.bcc)))

    @property
    def content(self) -> str:
        return "\n".join([self.subject, self.text, *(attachment.text for attachment in self.attachments)])


class Message(Record, Mail, ids=ids.token("19", 14, ids.HEX), undo="impossible"):
    thread_id: str
    date: AwareDatetime
    labels: tuple[str, ...]
    marks: Harmless[tuple[str, ...]] = ()
    """The labels that only record attention: UNREAD, STARRED and IMPORTANT."""

    def implied(self, world: World) -> dict[str, Any]:
        return {"recipients": self.recipients}

    def gone(self) -> bool:
        return "TRASH" in self.labels

    def delivery(self, world: World) -> Delivery | None:
        from_me = _address(self.sender) == world.organization.me.email
        return Delivery(self.recipients, self.content) if from_me else None


class Draft(Record, ids=ids.number(18, prefix="r"), role="harmless"):
    message: Message


class Label(Record, ids=ids.number(12, prefix="Label_")):
    name: str
    message_list_visibility: Harmless[str] = "show"
    label_list_visibility: Harmless[str] = "labelShow"


class DeadAddress(Record):
    """An address to which mail bounces. No route shows it."""

    address: str
