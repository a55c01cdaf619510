"""Paging: declared once by an app, served by `Page`, and followed by `Paging.after`."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar
from urllib.parse import parse_qsl, urlsplit

from simulators.core.errors import ApiError
from simulators.core.http import Request, Response

T = TypeVar("T")


@dataclass(frozen=True)
class Paging:
    style: Literal["token", "offset", "page", "after_id"]
    position: str
    """The parameter that says where to start."""
    size: str | None
    """The parameter that sets the page's size, if the vendor has one."""
    default: int
    maximum: int
    next: str = ""
    """For tokens: the dotted path in a reply to the next token or to a URL that holds it, or `Link` for that header."""
    first: int = 1
    """For pages: the number of the first."""

    def after(self, position: str | None, response: Response, items: Sequence[Any], size: int) -> str | None:
        """As a client sees it: the position that follows a page of `size`, or None at the end."""
        if self.style == "token":
            return self._token(response)
        if len(items) < size:
            return None
        if self.style == "after_id":
            return str(items[-1]["id"])
        if self.style == "offset":
            return str(int(position or 0) + len(items))
        return str(int(position or self.first) + 1)

    def _token(self, response: Response) -> str | None:
        if self.next == "Link":
            link = re.search(r'<([^>]*)>;\s*rel="next"', response.headers.get("Link", ""))
            found = link and link[1]
        else:
            found = response.body
            for step in self.next.split("."):
                found = found.get(step) if isinstance(found, Mapping) else None
        if not found:
            return None
        return dict(parse_qsl(urlsplit(str(found)).query)).get(self.position, str(found))


@dataclass(frozen=True)
class Slice(Generic[T]):
    items: list[T]
    total: int
    offset: int
    size: int
    next: str | None
    """The position of the following page, or None on the last."""
    next_url: str | None

    @property
    def more(self) -> bool:
        return self.next is not None

    @property
    def number(self) -> int:
        """Counted from 1."""
        return self.offset // self.size + 1

    @property
    def pages(self) -> int:
        return -(-self.total // self.size)

    @property
    def link_header(self) -> dict[str, str]:
        return {"Link": f'<{self.next_url}>; rel="next"'} if self.next_url else {}


class Page:
    """The page that a caller asked for. A handler that takes one gets the paging parameters, documented."""

    def __init__(self, paging: Paging, request: Request, position: object = None, size: object = None) -> None:
        self._paging, self._request = paging, request
        self._position = None if position in (None, "") else str(position)
        asked = 0 if size in (None, "") else self._whole(str(size), paging.size)
        self.size = min(asked or paging.default, paging.maximum)

    def of(self, items: Sequence[T]) -> Slice[T]:
        start = self._start(items)
        end = start + self.size
        following = self._name(end, items) if end < len(items) else None
        url = following and self._request.link({self._paging.position: following})
        return Slice(list(items[start:end]), len(items), start, self.size, following, url)

    def _start(self, items: Sequence[Any]) -> int:
        paging, position = self._paging, self._position
        if position is None:
            return 0
        if paging.style == "offset":
            return self._whole(position, paging.position)
        if paging.style == "page":
            return max(self._whole(position, paging.position) - paging.first, 0) * self.size
        try:
            if paging.style == "after_id":
                return [item.id for item in items].index(position) + 1
            mark, offset, last = urlsafe_b64decode(position + "==").decode().split(":", 2)
            if mark != "at" or not offset.isdigit():
                raise ValueError(position)
            # Resume after the last record shown, so that writes between pages neither skip nor repeat one.
            return next((n + 1 for n, item in enumerate(items) if last and _id(item) == last), int(offset))
        except ValueError:
            raise ApiError(f"Invalid {paging.position}: '{position}'", field=paging.position) from None

    def _name(self, offset: int, items: Sequence[Any]) -> str:
        match self._paging.style:
            case "token":
                return urlsafe_b64encode(f"at:{offset}:{_id(items[offset - 1])}".encode()).decode().rstrip("=")
            case "after_id":
                return _id(items[offset - 1])
            case "page":
                return str(offset // self.size + self._paging.first)
        return str(offset)

    @staticmethod
    def _whole(text: str, name: str | None) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 12):
            raise ApiError(f"Invalid {name}: '{text}' is not a whole number", field=name)
        return int(text)


def _id(item: object) -> str:
    return str(getattr(item, "id", ""))
