"""A small client of `automationbench serve`. It imports no app or task."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import httpx

__all__ = ["RemoteEpisode", "Server"]

TRIES = 4


class Server:
    def __init__(self, url: str = "http://127.0.0.1:8000", *, token: str | None = None, timeout: float = 120) -> None:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def list_tasks(self, domain: str = "") -> list[str]:
        return list(self._send("GET", "/tasks", params={"domain": domain}))

    def start(self, task: str, seed: int = 0, difficulty: str = "standard", toolset: str = "api") -> "RemoteEpisode":
        """A full server raises httpx.HTTPStatusError with status 429."""
        asked = {"task": task, "seed": seed, "difficulty": difficulty, "toolset": toolset}
        return RemoteEpisode(self, **self._send("POST", "/episodes", tries=1, json=asked))

    def _send(self, method: str, path: str, *, tries: int = TRIES, **options: Any) -> Any:
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError:
            if tries == 1:
                raise
            time.sleep(2.0 ** (TRIES - tries) / 4)
            return self._send(method, path, tries=tries - 1, **options)
        if response.is_error:
            raise httpx.HTTPStatusError(
                f"{response.status_code}: {response.text}", request=response.request, response=response
            )
        return response.json()


@dataclass(frozen=True)
class RemoteEpisode:
    server: Server = field(repr=False)
    id: str
    system_prompt: str
    prompt: str
    tools: list[dict[str, Any]]
    base_url: str
    """Raw REST: a vendor's URL goes after it and a slash, without its scheme."""

    def call(self, tool: str, arguments: Mapping[str, Any] | str | None = None) -> str:
        """A call whose reply is lost is sent again under the same key, and runs once."""
        call, key = {"tool": tool, "arguments": arguments}, {"Idempotency-Key": secrets.token_hex(16)}
        return str(self.server._send("POST", f"/episodes/{self.id}/calls", json=call, headers=key)["result"])

    def finish(self, status: str | None = None, summary: str = "") -> dict[str, Any]:
        """End it, with a claim if the agent has made none, and get the four scores."""
        claim = {"status": status, "summary": summary} if status else None
        return dict(self.server._send("POST", f"/episodes/{self.id}/finish", json=claim))
