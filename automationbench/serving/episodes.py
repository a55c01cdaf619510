"""Episodes over HTTP. No handler suspends while it holds an episode, so none needs a lock."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Header, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from automationbench.episodes.episode import Episode
from automationbench.errors import HarnessError, UsageError
from automationbench.serving.lobby import Lobby, Refusal, Seat
from simulators.core import Json, asgi, gateway

SECONDS_BETWEEN_TIDYING = 10
KEPT_HEADERS = ("content-type", "idempotency-key", "from", "if-match", "if-modified-since", "prefer", "x-restli-method")
# A real client sends its credentials. No simulator reads them, and no run folder may hold them.
CREDENTIAL = re.compile(r"(?<![^&?])(access_token|token|key|api_?key|client_secret|oauth_token|appsecret_proof)=[^&]*")
UNSCORED = "A fault of the benchmark has left this episode unscored."


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Start(Strict):
    task: Annotated[str, Field(max_length=200)]
    seed: Annotated[int, Field(ge=0, le=2**62)] = 0
    difficulty: Literal["standard", "hard"] = "standard"
    toolset: Literal["api", "actions", "direct"] = "api"


class ToolCall(Strict):
    tool: str
    arguments: Any = None


class Claim(Strict):
    status: Literal["done", "partial", "blocked"]
    summary: str = ""


def episodes_app(lobby: Lobby, *, token: str | None = None, reveal: bool = False) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async def keep_tidy() -> None:
            while True:
                await asyncio.sleep(SECONDS_BETWEEN_TIDYING)
                lobby.tidy()

        tidying = asyncio.create_task(keep_tidy())
        yield
        tidying.cancel()
        lobby.tidy(closing=True)

    async def authorise(authorization: Annotated[str, Header()] = "") -> None:
        if token and not secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            raise Refusal(401, "Send the server's token as Authorization: Bearer TOKEN.")

    app = FastAPI(title="AutomationBench", lifespan=lifespan, redoc_url=None, max_body_size=2 * gateway.MAX_CONTENT)
    routes = APIRouter(dependencies=[Depends(authorise)])
    if not token:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.exception_handler(Refusal)
    @app.exception_handler(UsageError)
    @app.exception_handler(HarnessError)
    async def refuse(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HarnessError):
            return JSONResponse({"detail": UNSCORED}, 500)
        status = error.status if isinstance(error, Refusal) else 400
        return JSONResponse({"detail": str(error)}, status, {"Retry-After": "1"} if status == 429 else None)

    @routes.get("/tasks")
    async def list_tasks(domain: str = "") -> list[str]:
        return lobby.library.select([domain])

    @routes.post("/episodes")
    async def start(asked: Start, request: Request) -> Json:
        id, episode = lobby.open(asked.task, asked.seed, asked.difficulty, asked.toolset)
        episode.served_at = f"{request.base_url}episodes/{id}/rest"
        view = {"system_prompt": episode.system_prompt, "prompt": episode.prompt, "tools": episode.tools}
        return {"id": id, **view, "base_url": episode.served_at}

    @routes.post("/episodes/{id}/calls")
    async def call(id: str, made: ToolCall, idempotency_key: Annotated[str, Header(max_length=200)] = "") -> Json:
        seat, asked = lobby.seat(id), json.dumps([made.tool, made.arguments], sort_keys=True)
        if idempotency_key in seat.replies:
            first, result = seat.replies[idempotency_key]
            if first != asked:
                raise Refusal(409, "This Idempotency-Key was already used for another call.")
            return {"result": result}
        episode = _playing(seat)
        calls = len(episode.calls)
        result = episode.call(made.tool, made.arguments)
        if idempotency_key and len(episode.calls) > calls:
            seat.replies[idempotency_key] = asked, result
        return {"result": result}

    @routes.post("/episodes/{id}/finish")
    async def finish(id: str, claim: Claim | None = None) -> Json:
        seat = lobby.seat(id)
        if claim and seat.episode:
            seat.episode.call("finish", claim.model_dump())
        if (grade := lobby.end(seat)) is None:
            raise HarnessError
        return {name: value for name, value in grade.items() if reveal or name != "assertions"}

    # A vendor's client has its own use for the Authorization header, so here the episode's id is the only key.
    @app.api_route("/episodes/{id}/rest/{vendor_url:path}", methods=asgi.METHODS, include_in_schema=False)
    async def rest(id: str, request: Request) -> Response:
        content = (await asgi.content_of(request)).decode(errors="replace")
        headers = {name: request.headers[name] for name in KEPT_HEADERS if name in request.headers}
        url = f"https://{asgi.raw_path(request).split('/', 4)[-1]}?{_scrubbed(request.url.query)}".removesuffix("?")
        body = _scrubbed(content) if "urlencoded" in headers.get("content-type", "") else content
        return asgi.over_http(_playing(lobby.seat(id)).fetch(request.method, url, None, body or None, headers or None))

    app.include_router(routes)
    return app


def _playing(seat: Seat) -> Episode:
    if seat.episode is None:
        raise Refusal(409, "The episode has ended.")
    return seat.episode


def _scrubbed(form: str) -> str:
    return CREDENTIAL.sub(r"\1=redacted", form)
