"""What Google's APIs share: the error body, the standard parameters and partial responses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from simulators.core import ApiError, Part, Reply, Request, Router, World
from simulators.core.grammar import Grammar
from simulators.core.manifest import Manifest

STANDARD_PARAMETERS = frozenset({"alt", "prettyPrint", "quotaUser", "key", "access_token", "oauth_token", "$.xgafv"})

STATUSES = {
    401: ("UNAUTHENTICATED", "authError"),
    403: ("PERMISSION_DENIED", "forbidden"),
    404: ("NOT_FOUND", "notFound"),
    409: ("ALREADY_EXISTS", "duplicate"),
    410: ("NOT_FOUND", "deleted"),
    429: ("RESOURCE_EXHAUSTED", "rateLimitExceeded"),
    503: ("UNAVAILABLE", "backendError"),
    504: ("DEADLINE_EXCEEDED", "backendError"),
}

FIELDS = Grammar(
    r"""
    ?start: selection
    selection: path ("," path)*
    path: NAME [("/" | ".") nested | "(" selection ")"]
    nested: path
    NAME: /\w+|\*/
    %ignore /\s+/
    """,
    supported="a field selection such as nextPageToken,items(id,name) or *.",
)

Selection = dict[str, "Selection"]
"""The chosen fields by name. An empty one chooses everything."""


def error(refusal: ApiError) -> Reply:
    status, reason = STATUSES.get(refusal.status, ("INVALID_ARGUMENT", "invalidArgument"))
    body = {"code": refusal.status, "message": refusal.message, "status": status}
    return Reply({"error": body | {"errors": [{"domain": "global", "reason": refusal.code or reason}]}}, refusal.status)


class _Selections:
    def selection(self, *paths: Selection) -> Selection:
        merged: Selection = {}
        for name, inner in (entry for path in paths for entry in path.items()):
            merged[name] = self.selection(merged[name], inner) if name in merged and inner else inner
        return merged

    nested = selection

    def path(self, name: str, inner: Selection | None) -> Selection:
        return {name: inner or {}}


def chosen(app: Manifest, value: Any, fields: str) -> Any:
    """Only the parts of a reply's body that a `fields` parameter names."""

    def keep(value: Any, selection: Selection) -> Any:
        value = app.wire(value) if isinstance(value, Part) else value
        if not selection or "*" in selection:
            return value
        if isinstance(value, list | tuple):
            return [keep(item, selection) for item in value]
        if isinstance(value, Mapping):
            return {name: keep(item, selection[name]) for name, item in value.items() if name in selection}
        return value

    return keep(value, FIELDS.parse(fields, _Selections()))


def router(app: Manifest, prefix: str, **options: Any) -> Router:
    """A router all of whose routes honour `fields`."""

    def partial_response(world: World, request: Request, reply: Reply) -> Reply:
        fields = request.param("fields")
        return replace(reply, body=chosen(app, reply.body, fields)) if fields else reply

    return Router(app, prefix, after=partial_response, accepts=("fields",), **options)
