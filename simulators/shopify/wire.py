"""What every route does alike: spell money, times and tags, honour `fields`, and keep filters in `page_info`."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlencode

from simulators.core import ApiError, Part, Reply, Request, Slice, World
from simulators.shopify import APP

BESIDE_PAGE_INFO = ("page_info", "limit", "fields")


def link_header(request: Request, found: Slice[Any]) -> dict[str, str]:
    """Callers send a later page's `page_info` without the first page's filters, so it carries them."""
    if found.next is None:
        return {}
    filters = [(name, value) for name, value in request.query if name not in BESIDE_PAGE_INFO]
    token = f"{found.next}.{urlsafe_b64encode(urlencode(filters).encode()).decode().rstrip('=')}"
    url = request.link(dict.fromkeys(name for name, _ in filters) | {"page_info": token})
    return {"Link": f'<{url}>; rel="next"'}


def restore_filters(world: World, request: Request, path: Mapping[str, str]) -> None:
    position, dot, packed = (request.param("page_info") or "").partition(".")
    if dot:
        try:
            filters = dict(parse_qsl(urlsafe_b64decode(packed + "==").decode()))
        except ValueError:
            raise ApiError("Invalid page_info", reason="malformed") from None
        request.query = list((dict(request.query) | filters | {"page_info": position}).items())


def finish(world: World, request: Request, reply: Reply) -> Reply:
    if reply.body is None:
        return reply
    wanted = [name.strip() for name in (request.param("fields") or "").split(",") if name.strip()]

    def spelt(value: Any) -> Any:
        value = APP.wire(value) if isinstance(value, Part) else value
        if isinstance(value, dict):
            id_first = sorted(value.items(), key=lambda entry: entry[0] != "id")
            return {key: ", ".join(item) if key == "tags" else spelt(item) for key, item in id_first}
        if isinstance(value, list | tuple):
            return [spelt(item) for item in value]
        if isinstance(value, datetime):
            return value.astimezone(world.zone).isoformat(timespec="seconds")
        return f"{value:.2f}" if isinstance(value, Decimal) else value

    def chosen(value: Any) -> Any:
        if isinstance(value, list):
            return [chosen(item) for item in value]
        return {key: value[key] for key in value if key in wanted} if wanted and isinstance(value, dict) else value

    return replace(reply, body={name: chosen(spelt(value)) for name, value in reply.body.items()})
