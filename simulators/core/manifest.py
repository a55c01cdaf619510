"""What an app declares once: where it answers, and how its vendor spells, pages and refuses."""

import json
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any, Literal

from simulators.core.errors import ApiError
from simulators.core.http import Encoded, Reply, Response
from simulators.core.paging import Paging
from simulators.core.records import Part
from simulators.core.values import plain

Json = dict[str, Any]


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def iso_millis(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def unix(moment: datetime) -> int:
    return int(moment.timestamp())


def _numeric(id: Any) -> Any:
    if isinstance(id, list | tuple):
        return [_numeric(item) for item in id]
    return int(id) if isinstance(id, str) and id.isascii() and id.isdigit() and len(id) < 20 else id


@dataclass(frozen=True, eq=False)
class Manifest:
    title: str
    purpose: str
    """What a company uses it for, in a few words that an agent might search by."""
    base_url: str
    """Shown to the agent. Among apps that share a host, its path also says which one is meant."""
    error: Callable[[ApiError], Reply]
    paging: Paging
    left_out: str
    """What the vendor has and the simulator does not, for the coverage page."""
    hosts: tuple[str, ...] = ()
    """Hosts that it answers at besides the base URL's. `*` stands for any tenant."""
    rewrites: tuple[tuple[str, str], ...] = ()
    """Regular expressions and replacements that bring a path to its documented form, such as any API version."""
    tenant: Mapping[str, str] = field(default_factory=dict)
    """Ids that the system prompt gives, by the name of their path parameter or header."""
    spelling: Callable[[str], str] = str
    """From a Python name to the vendor's, for parameters and for `wire`."""
    instant: Callable[[datetime], str | int] = iso
    nulls: bool = True
    """Whether `wire` keeps fields that are None."""
    numeric_ids: bool = False
    """Whether `wire` gives `id`, `*_id` and `*_ids` as numbers. Records always hold ids as text."""
    encoding: Literal["json", "form"] = "json"
    """How the vendor documents bodies. Either is understood."""
    merged: bool = False
    """Whether a parameter may come in the query or in the body alike."""
    ignored: frozenset[str] = frozenset()
    """Parameters that any route accepts and that change no result, such as credentials."""
    idempotency: str | None = None
    """The header (capitalised) or query parameter that makes a repeated write run once."""
    case_blind: bool = False
    """Whether paths and parameter names match in any letter case."""

    @cached_property
    def _spelt(self) -> Callable[[str], str]:
        return lru_cache(maxsize=4096)(self.spelling)

    def wire(self, part: Part, /, *, omit: Iterable[str] = (), **extra: Any) -> Json:
        """A record's fields and `extra`, under the vendor's names. Handlers may also return records as they are."""
        values = {**part.__dict__, **extra}
        for name in omit:
            del values[name]
        if self.numeric_ids:
            values |= {
                name: _numeric(value) for name, value in values.items() if name.rpartition("_")[2] in ("id", "ids")
            }
        spelt = self._spelt
        return {spelt(name): value for name, value in values.items() if self.nulls or value is not None}

    def render(self, reply: Reply, *, readable: bool = False, refused: bool = False) -> Response:
        """With `readable`, text that the vendor sends as base64 is left as text."""
        if reply.media_type:
            return Response(reply.status, reply.body, reply.headers, reply.media_type, refused)

        def encode(value: Any) -> Any:
            if isinstance(value, datetime):
                return self.instant(value)
            if isinstance(value, Part):
                return self.wire(value)
            if isinstance(value, Encoded):
                encoder = urlsafe_b64encode if value.urlsafe else b64encode
                return value.text if readable else encoder(value.text.encode()).decode()
            return plain(value)

        text = json.dumps(reply.body, default=encode, ensure_ascii=False, separators=(",", ":"))
        return Response(reply.status, "" if reply.body is None else text, reply.headers, refused=refused)

    def refuse(self, error: ApiError) -> Response:
        return self.render(self.error(error), refused=True)
