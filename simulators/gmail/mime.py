"""Converts between RFC 2822 text and `Mail`."""

import binascii
import re
from base64 import b64decode
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime, getaddresses
from typing import Any

from simulators.core import ApiError
from simulators.core.markup import text_of
from simulators.gmail.records import Attachment, Mail, Message

ADDRESS = re.compile(r"[^@\s<>,]+@[^@\s<>,]+\.[^@\s<>,]+")


def parse(raw: str, sender: str) -> Mail:
    """Gmail sends as the account's owner whatever the From header says."""
    try:
        source = b64decode("".join(raw.split()).rstrip("=") + "==", altchars=b"-_", validate=False)
        if not re.fullmatch(r"[\w+/=\s-]*", raw, re.ASCII):
            raise binascii.Error
    except ValueError:
        raise ApiError("raw must be a whole RFC 2822 message, headers and body, encoded as base64url.") from None
    try:
        return _read(message_from_bytes(source, policy=policy.default), sender)
    # The standard library's parser raises all of these on malformed headers.
    except (errors.MessageError, LookupError, ValueError, AttributeError, TypeError, RecursionError):
        raise ApiError("raw is not a well-formed RFC 2822 message.") from None


def headers(message: Message) -> list[tuple[str, str]]:
    found = {
        "From": message.sender,
        "To": ", ".join(message.to),
        "Cc": ", ".join(message.cc),
        "Bcc": ", ".join(message.bcc),
        "Reply-To": message.reply_to,
        "Subject": message.subject,
        "Date": format_datetime(message.date),
        "Message-ID": header_id(message),
        "In-Reply-To": message.in_reply_to,
    }
    return [(name, value) for name, value in found.items() if value]


def header_id(message: Message) -> str:
    return f"<{message.id}@mail.example>"


def write(message: Message) -> str:
    written = EmailMessage(policy.default.clone(utf8=True, max_line_length=998))
    for name, value in headers(message):
        written[name] = " ".join(value.split())
    written.set_content(message.text, cte="8bit")
    for attachment in message.attachments:
        subtype = attachment.media_type.removeprefix("text/") if attachment.media_type.startswith("text/") else "plain"
        written.add_attachment(attachment.text, subtype=subtype, filename=attachment.filename, cte="8bit")
    if message.attachments:
        written.set_boundary(f"boundary{message.id}")
    return written.as_bytes().decode(errors="replace")


def _read(source: Any, sender: str) -> Mail:
    body = source.get_body(("plain", "html"))
    text = "" if body is None else _text(body)
    if body is not None and body.get_content_subtype() == "html":
        text = text_of(text)
    return Mail(
        sender=sender,
        to=_mailboxes(source, "To"),
        cc=_mailboxes(source, "Cc"),
        bcc=_mailboxes(source, "Bcc"),
        reply_to=next(iter(_mailboxes(source, "Reply-To")), None),
        subject=_header(source.get("Subject", "")),
        text=text.replace("\r\n", "\n"),
        attachments=tuple(
            Attachment(filename=_header(part.get_filename("")), media_type=part.get_content_type(), text=_text(part))
            for part in source.walk()
            if part is not body and part.get_filename() and not part.is_multipart()
        ),
        in_reply_to=_header(source.get("In-Reply-To", "")).strip() or None,
    )


def _header(value: object) -> str:
    return str(value).encode(errors="surrogateescape").decode(errors="replace")


def _text(part: Any) -> str:
    # Hand-written messages seldom name a charset, and are UTF-8.
    return str((part.get_payload(decode=True) or b"").decode(part.get_content_charset() or "utf-8", errors="replace"))


def _mailboxes(source: Any, name: str) -> tuple[str, ...]:
    values = [_header(value) for key, value in source.raw_items() if key.lower() == name.lower()]
    found = getaddresses([value.strip(", \t\r\n") for value in values if value.strip()])
    if not all(ADDRESS.fullmatch(address) for _, address in found):
        raise ApiError(f"Invalid {name} header")
    return tuple(f"{label} <{address}>" if re.fullmatch(r"[\w '-]+", label) else address for label, address in found)
