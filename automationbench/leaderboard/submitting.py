"""The submitter's side: uploads a run, or plays a model against episodes that the board holds."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from automationbench.agents.agent import PAUSED, Attempt
from automationbench.agents.failures import Fatal, ProviderError
from automationbench.agents.journal import TurnJournal
from automationbench.agents.loop import ModelAgent
from automationbench.agents.model import LOOPBACK
from automationbench.episodes.episode import Call
from automationbench.errors import UsageError

TRIES, FIRST_WAIT = 6, 0.5
SECONDS_TO_GRADE = 3600


class Refused(UsageError):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"The board refused ({status}): {detail}")
        self.status = status


class BoardClient:
    def __init__(self, url: str, token: str) -> None:
        parts = urlsplit(url)
        if parts.scheme != "https" and (parts.scheme != "http" or parts.hostname not in LOOPBACK):
            raise UsageError("--to must be an https:// URL, or http:// on loopback: your token goes with each request.")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(SECONDS_TO_GRADE, connect=10))

    def send(self, path: str, body: Any = None) -> Any:
        """Every route is safe to repeat, so a board that restarts is waited for."""
        content = None if body is None else body if isinstance(body, str) else json.dumps(body)
        for attempt in range(TRIES):
            try:
                response = self._http.request("GET" if body is None else "POST", path, content=content)
            except httpx.TransportError as error:
                problem = type(error).__name__
            else:
                if response.is_success:
                    return response.json()
                is_ours = "json" in response.headers.get("content-type", "")
                problem = str(response.json().get("detail")) if is_ours else response.text[:200]
                if response.status_code < 500:
                    raise Refused(response.status_code, problem)
            time.sleep(FIRST_WAIT * 2**attempt * (attempt + 1 < TRIES))
        raise Fatal(f"The board does not answer: {problem}")

    def upload(self, set_name: str, upload: str) -> Any:
        return self.send(f"/sets/{quote(set_name, safe='')}/runs", upload)

    def begin(self, set_name: str, settings: Mapping[str, Any]) -> Any:
        entrant = {name: settings[name] for name in ("model", "reasoning_effort")}
        return self.send(f"/sets/{quote(set_name, safe='')}/submissions", entrant)


class HeldEpisode:
    def __init__(self, board: BoardClient, path: str) -> None:
        self._board, self._path, view = board, path, board.send(path)
        self.system_prompt, self.prompt, self.tools = view["system_prompt"], view["prompt"], view["tools"]
        self.max_steps: int = view["max_steps"]
        self.calls: list[Call] = []
        self.finished = False

    def call(self, tool: str, arguments: Mapping[str, Any] | str | None = None) -> str:
        answer = self._board.send(
            f"{self._path}/calls", {"number": len(self.calls), "tool": tool, "arguments": arguments}
        )
        self.calls.append(Call(tool, {}, "", answer["is_error"]))
        self.finished = answer["finished"]
        return str(answer["result"])


def play(
    board: BoardClient,
    submission: Mapping[str, Any],
    agent: ModelAgent,
    folder: Path,
    concurrency: int,
    watch: Callable[[str | None], None],
) -> None:
    """`watch` hears of each episode, with why if it is left for a resume. Turns are journalled in `folder`."""
    journals = folder / quote(submission["id"], safe="")
    journals.mkdir(parents=True, exist_ok=True)

    async def take(position: int) -> str | None:
        path = f"/submissions/{submission['id']}/episodes/{int(position)}"
        attempt = Attempt(HeldEpisode(board, path))
        try:
            if await agent.play(attempt, TurnJournal(journals / f"{position}.jsonl")) == PAUSED:
                return "--max-cost is reached."
        except ProviderError as error:
            return str(error)
        except Refused as refusal:
            # Without its journal an episode cannot go on as it was going, and it stands as it is.
            if refusal.status not in (409, 413):
                raise
        costs = [turn["cost_usd"] for turn in attempt.turns]
        board.send(f"{path}/finish", {"cost_usd": None if None in costs else sum(costs)})
        return None

    async def work(positions: Iterator[int]) -> None:
        for position in positions:
            watch(await take(position))

    async def work_all() -> None:
        positions = iter(submission["waiting"])
        try:
            await asyncio.gather(*(work(positions) for _ in range(concurrency)))
        finally:
            await agent.close()

    asyncio.run(work_all())
