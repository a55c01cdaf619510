"""A client of one app, which pages, and recovers from faults without repeating a write."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

from automationbench.episodes.endpoints import endpoints
from automationbench.episodes.episode import Episode
from simulators.core import Manifest, catalog, gateway
from simulators.core.http import Response
from simulators.core.values import plain

ATTEMPTS = 4


class Refused(Exception):
    """An error reply that the solution did not plan for."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: Any
    """Numbers with a fraction are Decimals."""
    headers: Mapping[str, str]
    refused: bool


class Session:
    """Speaks to an episode in whichever toolset it offers."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self.unplanned: list[str] = []

    @property
    def position(self) -> int:
        return len(self._episode.calls)

    def target(self, method: str, url: str) -> gateway.Target | None:
        found = gateway.resolve(self._episode.world, gateway.request(method, url))
        return found if isinstance(found, gateway.Target) else None

    def fetch(self, method: str, url: str, params: Mapping[str, Any], body: Any, headers: Mapping[str, str]) -> Answer:
        arguments = {"method": method, "url": url, "params": params or None, "body": body, "headers": headers or None}
        tool, toolset = "api_fetch", self._episode.toolset.name
        if toolset != "api" and (target := self.target(method, url)):
            tool = f"{target.app}_{target.operation.name}"
            endpoint = endpoints(target.app)[tool]
            in_path = {name: target.path_values[name] for name in (*endpoint.defaults, *endpoint.placeholders)}
            in_url = dict(gateway.request(method, url).query)
            arguments = {
                **in_url,
                **params,
                **in_path,
                "body": body,
                "idempotency_key": next(iter(headers.values()), None),
            }
        arguments = {name: plain(value) for name, value in arguments.items() if value is not None}
        if toolset == "actions":
            tool, arguments = "action_run", {"action": tool, "arguments": arguments}
        result = json.loads(self._episode.call(tool, arguments), parse_float=Decimal)
        if "status" not in result:
            return Answer(400, result, {}, refused=True)
        return Answer(result["status"], result["body"], result.get("headers", {}), self._episode.calls[-1].is_error)


class Client:
    """A path is under the app's base URL, as the system prompt gives it. An absolute URL works too."""

    def __init__(self, session: Session, app: str) -> None:
        self._session, self._app = session, app

    @cached_property
    def _manifest(self) -> Manifest:
        return catalog.manifest(self._app)

    def get(self, path: str, /, **params: Any) -> Any:
        return self.request("GET", path, None, params)

    def post(self, path: str, body: Any = None, /, **params: Any) -> Any:
        return self.request("POST", path, body, params)

    def put(self, path: str, body: Any = None, /, **params: Any) -> Any:
        return self.request("PUT", path, body, params)

    def patch(self, path: str, body: Any = None, /, **params: Any) -> Any:
        return self.request("PATCH", path, body, params)

    def delete(self, path: str, body: Any = None, /, **params: Any) -> Any:
        return self.request("DELETE", path, body, params)

    def every(self, path: str, key: str = "", body: Mapping[str, Any] | None = None, /, **params: Any) -> list[Any]:
        """The items of every page. `key` is the dotted path to the list in a reply. With a `body`, it is a POST."""
        method = "GET" if body is None else "POST"
        target = self._session.target(method, self._url(path))
        paging = target and target.operation.signature.paging
        asked, items = dict(params if body is None else body), []
        if paging and paging.size:
            asked.setdefault(paging.size, min(paging.maximum, 50))
        while True:
            answer = self._checked(method, path, *((None, asked) if body is None else (asked, params)))
            page = answer.body
            for step in filter(None, key.split(".")):
                page = page.get(step) or {}
            items += page
            response = Response(answer.status, json.dumps(answer.body, default=str), answer.headers)
            if not paging:
                return items
            size = int(asked[paging.size]) if paging.size else paging.default
            asked[paging.position] = paging.after(asked.get(paging.position), response, page, size)
            if asked[paging.position] is None:
                return items

    def request(
        self, method: str, path: str, body: Any, params: Mapping[str, Any], landed: Callable[[], Any] | None = None
    ) -> Any:
        """The body of a reply that must succeed."""
        return self._checked(method, path, body, params, landed).body

    def attempt(
        self,
        method: str,
        path: str,
        body: Any = None,
        params: Mapping[str, Any] | None = None,
        landed: Callable[[], Any] | None = None,
    ) -> Answer:
        """For a call that the story means to be refused. `landed` finds what a timed-out write made, if anything."""
        url, key = self._url(path), self._manifest.idempotency
        headers = {key: f"call-{self._session.position}"} if key and method != "GET" else {}
        for _ in range(ATTEMPTS):
            answer = self._session.fetch(method, url, params or {}, body, headers)
            if answer.status not in (429, 503, 504):
                break
            if answer.status == 504 and not headers and (found := (landed or partial(self._applied, url, body))()):
                return Answer(200, found, {}, refused=False)
        return answer

    def _checked(
        self, method: str, path: str, body: Any, params: Mapping[str, Any], landed: Callable[[], Any] | None = None
    ) -> Answer:
        answer = self.attempt(method, path, body, params, landed)
        if answer.refused:
            self._session.unplanned.append(f"{method} {path} got {answer.status}: {str(answer.body)[:300]}")
            raise Refused(self._session.unplanned[-1])
        return answer

    def _applied(self, url: str, body: Any) -> Any:
        """The record at the URL, if it already holds what an update would set. Before an upsert there may be none."""
        current = self.attempt("GET", url)
        return current.body if body and not current.refused and _within(plain(body), plain(current.body)) else None

    def _url(self, path: str) -> str:
        return path if urlsplit(path).scheme else self._manifest.base_url + path


def _within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_within(value, whole.get(key)) for key, value in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(part) == len(whole) and all(map(_within, part, whole))
    return str(part) == str(whole)
