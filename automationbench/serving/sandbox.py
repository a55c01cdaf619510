"""Serves a world at `/VENDOR_HOST/PATH`, for real clients and people's own automation."""

from functools import cache
from html import escape
from urllib.parse import urlsplit

import fastapi
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

from simulators.core import Json, World, asgi, catalog


def sandbox_app(world: World) -> fastapi.FastAPI:
    """Handlers never suspend inside the gateway, so requests run one at a time with no lock."""
    server = fastapi.FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    document = cache(asgi.document)

    def connected(app: str) -> str:
        if app not in world.start.apps:
            raise fastapi.HTTPException(404, "No such app. The front page lists them.")
        return app

    @server.get("/")
    async def index(request: fastapi.Request) -> HTMLResponse:
        rows = []
        for app in world.start.apps:
            manifest = catalog.manifest(app)
            url = str(request.base_url) + manifest.base_url.removeprefix("https://")
            tenant = ", ".join(f"{name} = {value}" for name, value in manifest.tenant.items())
            link = f'<a href="/docs/{app}">{escape(manifest.title)}</a>'
            rows.append(f"<tr><td>{link}<td><code>{escape(url)}</code><td>{escape(tenant)}")
        name = escape(world.organization.name)
        return HTMLResponse(
            f'<!doctype html><title>{name}</title><body style="font: 15px/1.6 system-ui; margin: 2em"><h1>{name}</h1>'
            "<p>An invented company. Any credentials work, and changes last until the server stops."
            f'<table cellpadding="4"><tr align="left"><th>App<th>Base URL<th>Tenant{"".join(rows)}</table>'
        )

    @server.get("/docs/{app}")
    async def docs(app: str) -> HTMLResponse:
        title = catalog.manifest(connected(app)).title
        return get_swagger_ui_html(openapi_url=f"/docs/{app}/openapi.json", title=title)

    @server.get("/docs/{app}/openapi.json")
    async def openapi(app: str) -> Json:
        def local(described: Json) -> Json:
            servers = [{"url": "/" + urlsplit(server["url"]).netloc} for server in described.get("servers", ())]
            return described | {"servers": servers} if servers else described

        found = local(document(connected(app)))
        paths = {path: {method: local(item[method]) for method in item} for path, item in found["paths"].items()}
        return found | {"paths": paths}

    @server.api_route("/{vendor_url:path}", methods=asgi.METHODS)
    async def vendor(request: fastapi.Request) -> fastapi.Response:
        host, _, path = asgi.raw_path(request)[1:].partition("/")
        return await asgi.relay(world, request, host, "/" + path, str(request.base_url).rstrip("/"))

    return server
