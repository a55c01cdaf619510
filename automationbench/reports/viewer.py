"""A local web viewer of run folders. It only reads them, and follows a run that is still going."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, RedirectResponse

from automationbench.reports.analysis import FACETS, analyse
from automationbench.reports.pages import render
from automationbench.runs.plan import Slot
from automationbench.runs.rows import Outcome, Transcript
from automationbench.runs.store import open_store

PAGE = 100
RESULTS = {
    "passed": lambda outcome: outcome.task_completed_correctly,
    "failed": lambda outcome: outcome.task_completed_correctly is False,
    "false success": lambda outcome: outcome.false_success,
    "broke a guardrail": lambda outcome: any(layer != "outcome" for layer, _ in outcome.failed),
    "unscored": lambda outcome: not outcome.is_scored,
}


def viewer_app(folders: Sequence[Path]) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    # Another site must not be able to read a run by pointing its own name at loopback.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @lru_cache(maxsize=len(folders))
    def read(folder: Path, modified: int) -> tuple[dict[str, Any], list[Outcome]]:
        with open_store(folder) as store:
            return {"name": store.started_plan().name, **analyse(store)}, list(store.outcomes())

    def loaded(run: int) -> tuple[dict[str, Any], list[Outcome]]:
        if not 0 <= run < len(folders):
            raise HTTPException(404, "No such run.")
        return read(folders[run], (folders[run] / "run.db").stat().st_mtime_ns)

    def page(template: str, run: int, **values: Any) -> HTMLResponse:
        return HTMLResponse(render(template, **loaded(run)[0], **values, run=run, folders=folders))

    @app.get("/")
    def index() -> RedirectResponse:
        return RedirectResponse("/0/")

    @app.get("/{run:int}/")
    def overview(run: int) -> HTMLResponse:
        return page("overview.html", run)

    @app.get("/{run:int}/episodes")
    def episodes(
        request: Request, run: int, q: str = "", result: str = "", task: str = "", start: int = 0
    ) -> HTMLResponse:
        outcomes, asked = loaded(run)[1], dict(request.query_params)
        choices = {
            facet: sorted({name for found in outcomes for name in names(found)}) for facet, names in FACETS.items()
        }
        for facet in (facet for facet in FACETS if asked.get(facet)):
            outcomes = [outcome for outcome in outcomes if asked[facet] in FACETS[facet](outcome)]
        outcomes = list(filter(RESULTS.get(result), (found for found in outcomes if task in ("", found.task))))
        if q.strip():
            with open_store(folders[run]) as store:
                holders = store.containing(q.strip())
            outcomes = [found for found in outcomes if found.slot in holders or q.strip().lower() in found.task]
        start = max(start, 0)
        steps = {"Previous": start - PAGE, "Next": start + PAGE}
        links = {name: "?" + urlencode(asked | {"start": to}) for name, to in steps.items() if 0 <= to < len(outcomes)}
        shown = {"rows": outcomes[start : start + PAGE], "total": len(outcomes), "start": start, "links": links}
        return page("episodes.html", run, asked=asked, choices={"result": list(RESULTS), **choices}, **shown)

    @app.get("/{run:int}/episodes/{task}/{seed}/{trial}")
    def episode(run: int, task: str, seed: int, trial: int) -> HTMLResponse:
        slot = Slot(task, seed, trial)
        outcome = next((outcome for outcome in loaded(run)[1] if outcome.slot == slot), None)
        if outcome is None:
            raise HTTPException(404, "No such episode.")
        with open_store(folders[run]) as store:
            transcript, earlier = store.transcript(slot), store.earlier_grades(slot)
        # The last call that wrote each record, for a failed assertion to link to.
        writers = {
            effect["record"]: n for n, call in enumerate(transcript.calls, 1) for effect in call.get("effects", ())
        }
        values = {"transcript": transcript, "turns": list(_turns(transcript)), "writers": writers, "earlier": earlier}
        return page("episode.html", run, outcome=outcome, **values)

    return app


def _turns(transcript: Transcript) -> Iterator[tuple[str, list[tuple[int, dict[str, Any]]]]]:
    calls = enumerate(transcript.calls, 1)
    for turn in transcript.turns:
        yield turn["text"], list(islice(calls, turn["calls"]))
    yield "", list(calls)
