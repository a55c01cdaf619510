"""The board over HTTP."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field, ValidationError
from sqlalchemy import Engine
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, select
from starlette.concurrency import run_in_threadpool

from automationbench.errors import HarnessError
from automationbench.leaderboard import site, sittings, uploads
from automationbench.leaderboard.administration import hashed
from automationbench.leaderboard.standings import aggregate, standings
from automationbench.leaderboard.tables import Graded, Submission, Submitter, TaskSet
from automationbench.serving.episodes import Strict, ToolCall
from automationbench.serving.lobby import Refusal
from simulators.core import Json

MAX_UPLOAD = 100_000_000
MAX_REQUEST = 2_000_000

Key = Annotated[str, Path(pattern=r"^[A-Za-z0-9_.-]{1,60}$")]
Position = Annotated[int, Path(ge=0, lt=2**31)]


class NumberedCall(ToolCall):
    number: Annotated[int, Field(ge=0)]


class Ending(Strict):
    cost_usd: uploads.Cost = None


def board_app(engine: Engine) -> FastAPI:
    app = FastAPI(title="AutomationBench leaderboard", redoc_url=None, max_body_size=MAX_REQUEST)
    episodes, one_at_a_time = sittings.Sittings(), threading.Lock()

    @contextmanager
    def transaction() -> Iterator[Session]:
        """Committed before the reply is sent. A refusal stores nothing."""
        with Session(engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    def authenticated(authorization: Annotated[str, Header()] = "") -> Submitter:
        with transaction() as session:
            token_hash = hashed(authorization.removeprefix("Bearer "))
            if submitter := session.exec(select(Submitter).filter_by(token_hash=token_hash)).first():
                return submitter
        raise Refusal(401, "The token is missing, unknown or revoked.")

    Caller = Annotated[Submitter, Depends(authenticated)]

    @app.exception_handler(Refusal)
    @app.exception_handler(HarnessError)
    @app.exception_handler(IntegrityError)
    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: Exception) -> JSONResponse:
        """Only a refusal's text is repeated, as a simulator's exception could hold a private value."""
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            error = Refusal(422, f"Malformed request at {'.'.join(map(str, first['loc']))[:200]!a}: {first['msg']}")
        elif isinstance(error, IntegrityError):
            error = Refusal(409, "Another request has just done this.")
        elif not isinstance(error, Refusal):
            error = Refusal(500, "A fault of the benchmark. Nothing was stored; tell the board's maintainer.")
        return JSONResponse({"detail": str(error)}, error.status)

    @app.post("/sets/{name}/runs", max_body_size=MAX_UPLOAD)
    async def upload(name: Key, request: Request, submitter: Caller) -> Json:
        """The body is read only once the token has been checked."""

        def enter(content: bytes) -> Json:
            try:
                sent = uploads.Upload.model_validate_json(content)
            except ValidationError as error:
                raise RequestValidationError(error.errors()) from None
            with transaction() as session:
                return _status(session, uploads.enter(session, _set(session, name), submitter.name, sent))

        return await run_in_threadpool(enter, await request.body())

    @app.post("/sets/{name}/submissions")
    def begin(name: Key, entrant: uploads.Entrant, submitter: Caller) -> Json:
        with one_at_a_time, transaction() as session:
            return _status(session, sittings.begin(session, _set(session, name), submitter, entrant))

    @app.get("/submissions/{id}")
    def status(id: Key, submitter: Caller) -> Json:
        with transaction() as session:
            return _status(session, _own(session, id, submitter))

    @app.get("/submissions/{id}/episodes/{position}")
    def view(id: Key, position: Position, submitter: Caller) -> Json:
        with one_at_a_time, transaction() as session:
            return episodes.view(session, _own(session, id, submitter), position)

    @app.post("/submissions/{id}/episodes/{position}/calls")
    def call(id: Key, position: Position, made: NumberedCall, submitter: Caller) -> Json:
        with one_at_a_time, transaction() as session:
            return episodes.call(
                session, _own(session, id, submitter), position, made.number, made.tool, made.arguments
            )

    @app.post("/submissions/{id}/episodes/{position}/finish")
    def finish(id: Key, position: Position, ending: Ending, submitter: Caller) -> Json:
        with one_at_a_time, transaction() as session:
            episodes.finish(session, _own(session, id, submitter), position, ending.cost_usd)
        return {}

    @app.get("/", include_in_schema=False)
    @app.get("/{page}", include_in_schema=False)
    def show(page: str = "index.html") -> Response:
        if page not in (*site.PAGES, site.DATA):
            raise Refusal(404, "No such page.")
        with transaction() as session:
            return Response(
                site.page(page, standings(session)), media_type="application/json" if page == site.DATA else "text/html"
            )

    return app


def _set(session: Session, name: str) -> TaskSet:
    if found := session.get(TaskSet, name):
        return found
    raise Refusal(404, f"No such set. This board has: {', '.join(session.exec(select(TaskSet.name))) or 'none'}.")


def _own(session: Session, id: str, submitter: Submitter) -> Submission:
    found = session.get(Submission, id)
    if found is None or found.submitter != submitter.name:
        raise Refusal(404, "You have no such submission.")
    return found


def _status(session: Session, submission: Submission) -> dict[str, Any]:
    """Scores come only at the end: a running mean would give away each grade."""
    grades = session.exec(select(Graded).filter_by(submission=submission.id)).all()
    scores = aggregate(grades, held_out=submission.round is not None) if submission.complete else None
    return {"id": submission.id, "waiting": sittings.waiting(session, submission), "scores": scores}
