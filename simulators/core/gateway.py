"""Picks the app and operation for a request, and runs it as one transaction."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import DecimalException
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import ValidationError

from simulators.core import catalog
from simulators.core.errors import ApiError, invalid_input
from simulators.core.forms import flatten
from simulators.core.http import Request, Response
from simulators.core.routing import PLACEHOLDER, Operation
from simulators.core.world import World

MAX_CONTENT = 1_000_000
MAX_QUERY = 20_000


@dataclass(frozen=True)
class Target:
    app: str
    operation: Operation
    path_values: Mapping[str, str]


def request(
    method: str,
    url: str,
    params: Mapping[str, Any] | None = None,
    body: Any = None,
    headers: Mapping[str, Any] | None = None,
) -> Request:
    """Build a request as an HTTP client would. Raises ValueError for a URL that none could send."""
    # A '#' is kept: callers mean it as text, as in `?channel=#general`.
    parts = urlsplit(url.strip(), allow_fragments=False)
    if parts.scheme not in ("http", "https") or not (host := parts.hostname):
        raise ValueError("it must be absolute, such as https://gmail.googleapis.com/gmail/v1/users/me/messages")
    given = flatten(params or {})
    in_url = parse_qsl(parts.query, keep_blank_values=True) if parts.query else ()
    query = [pair for pair in in_url if pair[0] not in (params or ())]
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else "" if body is None else json.dumps(body, default=str)).encode()
    lowered = {str(name).lower(): str(value) for name, value in (headers or {}).items()}
    return Request(method.strip().upper(), host, parts.path or "/", query + given, lowered, body)


def send(world: World, request: Request, *, readable: bool = False, reply_limit: int | None = None) -> Response:
    target = resolve(world, request)
    if isinstance(target, Response):
        return target
    return run(world, request, target, readable=readable, reply_limit=reply_limit)


def resolve(world: World, request: Request) -> Target | Response:
    """The operation that a request means, or the reply that says why there is none."""
    connected = world.start.apps
    apps = _serving(connected, request.host)
    targets = [target for app in apps if (target := _match(app, request))]
    if len(targets) > 1:
        # Apps of one maker share URLs such as /{id}: the one that holds the record answers.
        targets.sort(key=lambda target: (not _holds(world, target), target.operation.precedence))
    if targets:
        return targets[0]
    others = [app for app in _serving(catalog.names(), request.host) if app not in connected]
    if absent := next((app for app in others if not apps or _match(app, request)), None):
        manifest = catalog.manifest(absent)
        return manifest.refuse(ApiError(f"{manifest.title} is not connected.", status=401, reason="unauthorized"))
    if not apps:
        message = f"No app answers at {request.host[:100]}. Use the base URL of a connected app."
        return Response(404, json.dumps({"error": message}), {}, refused=True)
    app = max(apps, key=lambda app: request.path.startswith(urlsplit(catalog.manifest(app).base_url).path))
    return catalog.manifest(app).refuse(_no_route(app, request))


def run(
    world: World, request: Request, target: Target, *, readable: bool = False, reply_limit: int | None = None
) -> Response:
    """A refusal leaves the world as it was. So does any other exception, which is a bug of ours and is raised."""
    manifest = catalog.manifest(target.app)
    name = manifest.idempotency
    key = name and not target.operation.reads and (request.headers.get(name.lower()) or request.param(name))
    try:
        with world.atomic():
            _check_size(request)
            call = (request.method, request.path, tuple(request.query), request.content)
            if key and (target.app, key) in world.memos:
                first_call, reply = world.memos[target.app, key]
                if first_call != call:
                    raise ApiError(f"This {name} was already used for a different request.", reason="conflict")
            else:
                reply = target.operation.run(world, request, target.path_values)
            response = manifest.render(reply, readable=readable)
            if reply_limit and len(response.text) > reply_limit:
                message = f"The reply would be {len(response.text):,} characters, over the limit of {reply_limit:,}."
                raise ApiError(f"{message} Ask for smaller pages, fewer fields or a narrower filter.", status=413)
    except ApiError as error:
        return manifest.refuse(error)
    except ValidationError as error:
        return manifest.refuse(invalid_input(error))
    except (OverflowError, DecimalException):
        return manifest.refuse(ApiError("A number or date in the request is out of range."))
    if key:
        world.memos[target.app, key] = (call, reply)
    world.end_call()
    return response


def _check_size(request: Request) -> None:
    if len(request.content) > MAX_CONTENT:
        raise ApiError("The body is over the limit of 1 MB a call.", status=413)
    if len(request.path) + sum(len(key) + len(value) for key, value in request.query) > MAX_QUERY:
        raise ApiError(f"The query is over the limit of {MAX_QUERY:,} characters.", status=414)


@lru_cache(maxsize=1024)
def _serving(apps: tuple[str, ...], host: str) -> tuple[str, ...]:
    def hosts(app: str) -> tuple[str, ...]:
        manifest = catalog.manifest(app)
        return (urlsplit(manifest.base_url).netloc, *manifest.hosts)

    return tuple(app for app in apps if any(fnmatchcase(host, pattern) for pattern in hosts(app)))


def _documented_path(app: str, request: Request) -> str:
    path = request.path
    for pattern, replacement in catalog.manifest(app).rewrites:
        path = re.sub(pattern, replacement, path)
    return path


def _match(app: str, request: Request) -> Target | None:
    path = _documented_path(app, request)
    lowered = path.lower()
    for landmark, operation in _routes(app).get(request.method, ()):
        if landmark in lowered and (values := operation.match(path)) is not None:
            return Target(app, _named_use(app, operation, request), values)
    return None


@cache
def _routes(app: str) -> dict[str, list[tuple[str, Operation]]]:
    """By method, each with a word that its URLs must hold, so that few patterns are ever compiled or tried."""
    routes: dict[str, list[tuple[str, Operation]]] = {}
    for operation in catalog.operations(app):
        literal = PLACEHOLDER.sub("", operation.path.partition("#")[0].removesuffix(".json").replace("{", "/{"))
        landmark = ["", *re.findall(r"\w+", literal.lower())][-1]
        for method in (operation.method, *operation.also):
            routes.setdefault(method, []).append((landmark, operation))
    return routes


def _named_use(app: str, first: Operation, request: Request) -> Operation:
    """Of several documented uses of one URL, the one that the request names soonest. They share a handler."""
    uses = _uses(app, first.method, first.path.partition("#")[0])
    if len(uses) == 1:
        return first
    plain = uses.get("")
    # Where the URL has a plain use, the others are told from it by the query, as in `?operation=delete`.
    words = re.findall(r"\w+", " ".join(value for _, value in request.query) + ("" if plain else request.text[:2000]))
    return next((uses[word] for word in words if word in uses and uses[word].handler == first.handler), None) or (
        plain if plain and plain.handler == first.handler else first
    )


@cache
def _uses(app: str, method: str, path: str) -> dict[str, Operation]:
    same = [
        found for found in catalog.operations(app) if (found.method, found.path.partition("#")[0]) == (method, path)
    ]
    return {found.path.partition("#")[2].rpartition(".")[2]: found for found in same}


def _holds(world: World, target: Target) -> bool:
    kinds = catalog.kinds(target.app).values()
    return any(world.get(kind, value) for value in target.path_values.values() for kind in kinds)


def _no_route(app: str, request: Request) -> ApiError:
    path, operations = _documented_path(app, request), catalog.operations(app)
    if methods := sorted({operation.method for operation in operations if operation.match(path) is not None}):
        message = f"{request.method[:20]} is not supported here. This URL takes {', '.join(methods)}."
        return ApiError(message, status=405, reason="no_route")
    paths = sorted({operation.path.partition("#")[0] for operation in operations})
    nearest = get_close_matches(unquote(path)[:200], paths, n=2, cutoff=0.5)
    advice = f" Nearest: {', '.join(nearest)}" if nearest else ""
    return ApiError(f"No such route: {request.method[:20]} {path[:200]}.{advice}", status=404, reason="no_route")
