"""Each vendor as a FastAPI app: its OpenAPI document, its interactive docs, and its routes over HTTP.

Episodes call the gateway directly. These apps hand their requests to the same gateway, so both ways answer alike.
"""

from urllib.parse import parse_qsl, urlsplit

import fastapi
from starlette.routing import Route

from simulators.core import catalog, gateway, openapi
from simulators.core.http import Request, Response
from simulators.core.manifest import Json
from simulators.core.routing import PLACEHOLDER
from simulators.core.world import World

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]


async def content_of(incoming: fastapi.Request) -> bytes:
    """No more of an oversized body than it takes to refuse it."""
    content = b""
    async for chunk in incoming.stream():
        content += chunk if len(content) <= gateway.MAX_CONTENT else b""
    return content


def raw_path(incoming: fastapi.Request) -> str:
    return str(incoming.scope["raw_path"].decode(errors="replace").partition("?")[0])


async def relay(world: World, incoming: fastapi.Request, host: str, path: str, served_at: str) -> fastapi.Response:
    content = await content_of(incoming)
    query = parse_qsl(incoming.scope["query_string"].decode(errors="replace"), keep_blank_values=True)
    request = Request(incoming.method, host.lower(), path, query, dict(incoming.headers), content, served_at)
    return over_http(gateway.send(world, request))


def over_http(response: Response) -> fastapi.Response:
    headers = {name: value.encode("ascii", "backslashreplace").decode() for name, value in response.headers.items()}
    return fastapi.Response(response.text, response.status, headers, response.media_type if response.text else None)


def vendor_app(app: str, world: World | None = None) -> fastapi.FastAPI:
    """Without a world it can describe itself, and answers every route with 503."""
    manifest = catalog.manifest(app)
    host = urlsplit(manifest.base_url).netloc

    async def endpoint(request: fastapi.Request) -> fastapi.Response:
        if world is None:
            return fastapi.Response(status_code=503)
        return await relay(world, request, host, raw_path(request), "")

    api = fastapi.FastAPI(title=manifest.title, description=manifest.purpose, version="1", redoc_url=None)
    phrases = catalog.phrases(app)
    api.servers = [{"url": f"https://{host}"}]
    for operation in sorted(catalog.operations(app), key=lambda operation: (operation.path, operation.method)):
        api.add_api_route(
            PLACEHOLDER.sub(r"{\1}", operation.path),
            endpoint,
            methods=[operation.method],
            status_code=operation.status,
            operation_id=operation.name,
            summary=operation.name.replace("_", " ").capitalize(),
            description=operation.description,
            response_class=fastapi.Response,
            openapi_extra=openapi.describe(operation, phrases.get(operation.name)),
        )
    api.router.routes.append(Route("/{rest:path}", endpoint, methods=METHODS, include_in_schema=False))
    return api


def document(app: str) -> Json:
    """The app's OpenAPI document, as committed in `tools_schema/`."""
    manifest = catalog.manifest(app)
    found = vendor_app(app).openapi()
    found["info"] |= {
        "x-base-url": manifest.base_url,
        "x-tenant": dict(manifest.tenant),
        "x-left-out": manifest.left_out,
    }
    return found
