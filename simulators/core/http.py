"""A request and a reply, with no socket behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import EmailMessage
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from simulators.core.errors import ApiError
from simulators.core.forms import Pairs, nest, parse_json


@dataclass
class Request:
    method: str
    host: str
    path: str
    """Still percent-encoded."""
    query: Pairs = field(default_factory=list)
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    content: bytes = b""
    served_at: str = ""
    """The sandbox server's origin, if the request came through it."""

    @property
    def origin(self) -> str:
        """Where the caller reaches this vendor. Build every link that a client will follow from it."""
        return f"{self.served_at}/{self.host}" if self.served_at else f"https://{self.host}"

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    @cached_property
    def data(self) -> Any:
        """The body as JSON or as a form, whichever it is. An empty body is `{}`."""
        text, content_type = self.text.strip(), self.headers.get("content-type", "")
        if content_type.startswith("multipart/form-data"):
            return nest((name, content.decode(errors="replace")) for name, _, content in self.parts())
        if not text or text == "null":
            return {}
        if text[0] not in "{[" and "=" in text and "json" not in content_type:
            return nest(parse_qsl(text, keep_blank_values=True))
        try:
            return parse_json(text)
        except ValueError as error:
            raise ApiError(f"The body is not valid JSON: {error}", reason="malformed") from None

    def parts(self) -> list[tuple[str, EmailMessage, bytes]]:
        """The form name, headers and content of each part of a multipart body."""
        from email import message_from_bytes, policy

        head = f"Content-Type: {self.headers.get('content-type', '')}\r\n\r\n".encode()
        message = message_from_bytes(head + self.content, policy=policy.HTTP)
        if not message.is_multipart():
            raise ApiError("The body is not multipart, or its boundary does not match.", reason="malformed")
        parts: list[Any] = list(message.iter_parts())
        return [
            (str(part.get_param("name", "", "content-disposition")), part, part.get_payload(decode=True) or b"")
            for part in parts
        ]

    def param(self, name: str) -> str | None:
        return next((value for key, value in reversed(self.query) if key == name), None)

    def link(self, params: Mapping[str, object]) -> str:
        """This request's URL with some parameters replaced, or dropped where the value is None."""
        kept = [(key, value) for key, value in self.query if key not in params]
        query = urlencode([*kept, *((key, value) for key, value in params.items() if value is not None)])
        return f"{self.origin}{self.path}?{query}".removesuffix("?")


@dataclass(frozen=True)
class Reply:
    """A handler returns one only to set the status or headers. With a `media_type`, the body is text and not JSON."""

    body: Any = None
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    media_type: str | None = None


@dataclass(frozen=True)
class Encoded:
    """Text that the vendor sends as base64. Raw REST gets it so; a model is shown the text."""

    text: str
    urlsafe: bool = True


@dataclass(frozen=True)
class Response:
    """A reply as it goes on the wire."""

    status: int
    text: str
    headers: Mapping[str, str]
    media_type: str = "application/json"
    refused: bool = False
    """Whether this is an error reply. The status does not tell: some vendors refuse with a 200."""

    @cached_property
    def body(self) -> Any:
        """Parsed JSON, or the text of any other type, or None if there is no body."""
        if not self.text:
            return None
        return parse_json(self.text) if self.media_type == "application/json" else self.text
