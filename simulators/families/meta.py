"""What the apps on Meta's Graph API share: the manifest, the error body, the company's ids and common inputs."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar
from zlib import crc32

from pydantic import BeforeValidator, Field

from simulators.core import ApiError, Csv, Instant, Manifest, NotFound, Paging, Reply, doc, ids
from simulators.core.forms import parse_json

T = TypeVar("T")

VERSION = "/v25.0"
BASE_URL = f"https://graph.facebook.com{VERSION}"

USER_ID = "10229481730562914"
PAGE_ID = "104729583610274"
IG_USER_ID = "17841405822304915"
AD_ACCOUNT_ID = "act_738204915562047"

CODES = {"unavailable": 2, "rate_limited": 4, "unauthorized": 190, "forbidden": 200, "no_route": 2500}
TRACE_ID = ids.token("A", 5)


def _json_list(value: Any) -> Any:
    return parse_json(value) if isinstance(value, str) and value.startswith("[") else value


Listed = Annotated[Csv[T], BeforeValidator(_json_list)]
"""A list that may also arrive comma-separated or as JSON text."""

Url = Annotated[str, Field(pattern=r"^https?://[^\s/\[\]]+\S*$")]
Bound = Annotated[Instant | None, doc("Unix time or ISO 8601")]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S+0000")


def within(moment: datetime, since: datetime | None, until: datetime | None) -> bool:
    return (since or moment) <= moment <= (until or moment)


def error(refusal: ApiError) -> Reply:
    """Graph answers 400 for a missing object or route. A rule may give a `subcode`."""
    code = int(refusal.code or CODES.get(refusal.reason, 100))
    message, type, subcode = f"(#{code}) {refusal.message}", "OAuthException", refusal.details.get("subcode")
    if isinstance(refusal, NotFound) and refusal.field is None:
        message = f"Unsupported request. Object with ID '{refusal.id[:100]}' does not exist"
        message += " or does not support this operation."
        type, subcode = "GraphMethodException", 33
    body = {"message": message, "type": type, "code": code} | ({"error_subcode": subcode} if subcode else {})
    status = 400 if refusal.status in (404, 405, 409) else refusal.status
    return Reply({"error": body | {"fbtrace_id": TRACE_ID(crc32(message.encode(errors="replace")))}}, status)


def manifest(title: str, purpose: str, *, tenant: dict[str, str], left_out: str) -> Manifest:
    """A tenant id that the company can have several of is named `main_...`, which leaves its placeholder open."""
    return Manifest(
        title=title,
        purpose=purpose,
        base_url=BASE_URL,
        rewrites=((r"^(/v\d+\.\d+)?", VERSION),),
        error=error,
        paging=Paging("token", "after", "limit", default=25, maximum=100, next="paging.next"),
        tenant=tenant,
        instant=timestamp,
        nulls=False,
        merged=True,
        ignored=frozenset({"access_token", "appsecret_proof", "pretty"}),
        left_out=f"{left_out} Batch requests, lookups by `ids`, paging backwards, webhooks and token scopes.",
    )
