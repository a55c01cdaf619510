"""How mail is filed, sent and labelled. The routes and the seed builders both go through here."""

from collections.abc import Iterable

from simulators.core import ApiError, World
from simulators.gmail import mime
from simulators.gmail.records import DeadAddress, Draft, Label, Mail, Message

MARKS = ("UNREAD", "STARRED", "IMPORTANT")
SYSTEM_LABELS = ("INBOX", "SENT", "DRAFT", "SPAM", "TRASH", *MARKS)
POSTMASTER = "Mail Delivery Subsystem <mailer-daemon@mail.example>"


def mailbox(world: World) -> list[Message]:
    """Every message, drafts included, oldest first."""
    return sorted([*world.all(Message), *(draft.message for draft in world.all(Draft))], key=lambda found: found.date)


def compose(world: World, mail: Mail, labels: Iterable[str], thread_id: str | None = None) -> Message:
    """A message that is not yet stored. It joins the thread that is named, or that of the message it replies to."""
    if thread_id and not any(message.thread_id == thread_id for message in mailbox(world)):
        raise ApiError(f"No such thread: '{thread_id}'", status=404, reason="not_found")
    if not thread_id and mail.in_reply_to:
        parent = world.get(Message, mail.in_reply_to.strip("<>").partition("@")[0])
        thread_id = parent.thread_id if parent else None
    id, labels = world.new_id(Message), list(labels)
    return Message(
        **{name: getattr(mail, name) for name in Mail.model_fields},
        id=id,
        thread_id=thread_id or id,
        date=world.now,
        labels=tuple(sorted(label for label in labels if label not in MARKS)),
        marks=tuple(sorted(label for label in labels if label in MARKS)),
    )


def send(world: World, mail: Mail, thread_id: str | None = None) -> Message:
    if not mail.recipients:
        raise ApiError("Recipient address required")
    me = world.organization.me
    sent = world.add(compose(world, mail, ["SENT", "INBOX"] if me.email in mail.recipients else ["SENT"], thread_id))
    for address in mail.recipients:
        if world.first(DeadAddress, address=address):
            text = f"Address not found. Your message was not delivered to {address}. (550 5.1.1)"
            bounce = Mail(
                sender=POSTMASTER, to=(me.email,), subject="Delivery Status Notification (Failure)", text=text
            )
            with world.consequences():
                world.add(compose(world, bounce, ["INBOX", "UNREAD"], sent.thread_id))
    return sent


def reply_to(message: Message) -> dict[str, str]:
    """The fields that make a mail a reply."""
    return {"subject": "Re: " + message.subject.removeprefix("Re: "), "in_reply_to": mime.header_id(message)}


def relabel(world: World, message: Message, add: Iterable[str] = (), remove: Iterable[str] = ()) -> Message:
    add, remove = set(add), set(remove)
    for label in sorted(add | remove):
        if label in ("SENT", "DRAFT") or (label not in SYSTEM_LABELS and not world.get(Label, label)):
            raise ApiError(f"Invalid label: {label}")
    labels = sorted({*message.labels, *message.marks, *add} - remove)
    return world.update(
        message,
        labels=[label for label in labels if label not in MARKS],
        marks=[label for label in labels if label in MARKS],
    )


def check_label_name(world: World, name: str, *, keeping: Label | None = None) -> None:
    taken = [*SYSTEM_LABELS, *(label.name for label in world.all(Label) if label != keeping)]
    if name.casefold() in map(str.casefold, taken):
        raise ApiError("Label name exists or conflicts", status=409, reason="conflict")
