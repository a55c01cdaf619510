"""Messages as Gmail's API shows them."""

from collections.abc import Sequence
from typing import Any, Literal

from simulators.core import Encoded, Json, Slice
from simulators.gmail import mime
from simulators.gmail.records import Message

Format = Literal["full", "metadata", "minimal", "raw"]


def listed(name: str, items: list[Any], found: Slice[Any]) -> Json:
    """Gmail leaves out the list itself when it is empty."""
    shown = {name: items, "nextPageToken": found.next}
    return {key: value for key, value in shown.items() if value} | {"resultSizeEstimate": found.total}


def reference(message: Message) -> Json:
    return {"id": message.id, "threadId": message.thread_id}


def receipt(message: Message) -> Json:
    return reference(message) | {"labelIds": [*message.marks, *message.labels]}


def snippet(message: Message) -> str:
    return " ".join(message.text.split())[:160]


def attachment_id(message: Message, index: int) -> str:
    return f"ANGjdJ{message.id}{index}"


def whole(message: Message, format: Format = "full", only_headers: Sequence[str] = ()) -> Json:
    shown = receipt(message) | {
        "snippet": snippet(message),
        "sizeEstimate": len(message.content) + 400,
        "internalDate": str(int(message.date.timestamp() * 1000)),
    }
    if format == "minimal":
        return shown
    if format == "raw":
        return shown | {"raw": Encoded(mime.write(message))}
    wanted = {name.lower() for name in only_headers if format == "metadata"}
    headers = [
        {"name": name, "value": value} for name, value in mime.headers(message) if not wanted or name.lower() in wanted
    ]
    payload = {"mimeType": "multipart/mixed" if message.attachments else "text/plain", "headers": headers}
    return shown | {"payload": payload | (_content(message) if format == "full" else {})}


def _content(message: Message) -> Json:
    body = {"size": len(message.text.encode()), "data": Encoded(message.text)}
    if not message.attachments:
        return {"body": body}
    files = [
        {
            "partId": str(index),
            "mimeType": attachment.media_type,
            "filename": attachment.filename,
            "body": {"attachmentId": attachment_id(message, index), "size": len(attachment.text.encode())},
        }
        for index, attachment in enumerate(message.attachments, 1)
    ]
    return {
        "body": {"size": 0},
        "parts": [{"partId": "0", "mimeType": "text/plain", "filename": "", "body": body}, *files],
    }
