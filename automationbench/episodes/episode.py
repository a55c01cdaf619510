"""An episode is a pure function of its task and its calls."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from automationbench.episodes import evidence
from automationbench.episodes.faults import Faults
from automationbench.episodes.prompt import system_prompt
from automationbench.episodes.tools import BadCall, Tool, as_object, reply
from automationbench.episodes.toolsets import API
from automationbench.episodes.toolsets import toolset as named_toolset
from automationbench.errors import HarnessError, UsageError, unknown
from automationbench.grading import Change, Evidence, Grade, grade
from simulators.core import World, catalog, gateway
from simulators.core.forms import MAX_DEPTH
from simulators.core.http import Response
from simulators.core.values import plain

if TYPE_CHECKING:
    from automationbench.episodes.task import Task

MAX_CALLS = 5_000
MAX_REPLY = 100_000


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    result: str
    is_error: bool = False
    operation: str | None = None
    """The app's operation that it reached, such as `gmail_send_message`."""
    writes: int = 0
    """How many writes it made to the world."""
    raw: bool = False
    """Whether it came through `Episode.fetch`."""


class Episode:
    def __init__(self, task: "Task", toolset: str = "api", *, max_steps: int = 400, faults: bool = True) -> None:
        self.task, self.max_steps = task, max_steps
        self.toolset = named_toolset(toolset, task)
        self.world = World(task.world)
        self.calls: list[Call] = []
        self.claim: str | None = None
        """What the agent said through `finish`."""
        self.summary = ""
        self.served_at = ""
        """The URL under which a server offers this episode's raw REST, for the links in its replies."""
        self._faults = Faults(f"{task.id} {task.seed}") if faults and task.difficulty == "hard" else None
        self._relayed: tuple[str | None, Response] | None = None
        self._bug: HarnessError | None = None
        self._readable = True

    @property
    def prompt(self) -> str:
        return self.task.prompt

    @property
    def system_prompt(self) -> str:
        return system_prompt(self.task.world, self.toolset.advice, self.max_steps)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters` (a JSON Schema)."""
        return copy.deepcopy([tool.definition() for tool in self.toolset.tools.values()])

    @property
    def finished(self) -> bool:
        return self.claim is not None

    def call(self, tool: str, arguments: Mapping[str, Any] | str | None = None) -> str:
        """The text that a model would get. Bad input gets an error reply; only a bug of ours raises."""
        return self._call(str(tool), arguments, self.toolset.tools)

    def fetch(
        self,
        method: str,
        url: str,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """Raw REST, in the vendor's own form. It is recorded as a call of `api_fetch`, under any toolset."""
        text = body.decode(errors="replace") if isinstance(body, bytes) else body
        arguments = {"method": method, "url": url, "params": params, "body": text, "headers": headers}
        given = {key: value for key, value in arguments.items() if value is not None}
        result = self.repeat(Call("api_fetch", given, "", raw=True))
        return self._relayed[1] if self._relayed else Response(400, result, {}, refused=True)

    def repeat(self, call: Call) -> str:
        """Make a recorded call, in the way that it was first made."""
        self._readable = not call.raw
        try:
            return self._call(call.tool, call.arguments, API.tools if call.raw else self.toolset.tools)
        finally:
            self._readable = True

    def changes(self) -> list[Change]:
        return evidence.changes(self.world)

    def evidence(self) -> Evidence:
        events = evidence.events(self.world, for_assertions=self.task.assertions)
        return Evidence(self.changes(), events, self.claim, self.world.organization.timezone)

    def grade(self) -> Grade:
        if self._bug:
            raise self._bug
        if not self.task.assertions:
            raise UsageError("A sandbox has no task to grade. episode.changes() shows what was done.")
        return grade(self.task.assertions, self.evidence())

    def fork(self) -> "Episode":
        """An independent episode that has had the same calls."""
        twin = copy.copy(self)
        twin.world, twin.calls, twin._faults = (
            self.world.fork(),
            self.calls.copy(),
            self._faults and self._faults.copy(),
        )
        return twin

    def relay(self, method: str, url: str, params: Mapping[str, Any], body: Any, headers: Mapping[str, Any]) -> str:
        """For tools: send a request to the apps, and word the response."""
        try:
            request = gateway.request(method, url, params, body, headers)
        except ValueError as error:
            raise BadCall(f"url is not usable: {error}") from None
        request.served_at = "" if self._readable else self.served_at
        target = gateway.resolve(self.world, request)
        if isinstance(target, Response):
            self._relayed = None, target
            return _worded(target)
        fault = self._faults and self._faults.strike(request, target)
        if not fault or fault.commits:
            response = gateway.run(self.world, request, target, readable=self._readable, reply_limit=MAX_REPLY)
        if fault:
            response = catalog.manifest(target.app).refuse(fault.error)
            response = replace(response, headers={"Retry-After": "0"} if response.status == 429 else {})
        self._relayed = f"{target.app}_{target.operation.name}", response
        return _worded(response)

    def _call(self, tool: str, given: Any, tools: Mapping[str, Tool]) -> str:
        self._relayed = None
        if self.finished:
            return reply({"error": "The episode has finished."})
        if len(self.calls) >= MAX_CALLS and (tool != "finish" or len(self.calls) > MAX_CALLS):
            return reply({"error": f"The limit of {MAX_CALLS:,} calls an episode is reached. Call finish."})
        writes, is_error = len(self.world.journal), False
        arguments: dict[str, Any] = {"unparsed": _printable(given[:2000])} if isinstance(given, str) else {}
        tool = _printable(tool[:100])
        try:
            arguments = _checked(given)
            if tool not in tools:
                raise BadCall(str(unknown("tool", tool, tools)))
            result = tools[tool].run(self, arguments)
        except BadCall as problem:
            result, is_error = reply({"error": str(problem)}), True
        except Exception as error:
            self._bug = HarnessError(f"{tool} raised {type(error).__name__}: {error}")
            raise self._bug from error
        operation, response = self._relayed or (None, None)
        is_error = is_error or (response is not None and response.refused)
        self.calls.append(
            Call(tool, arguments, result, is_error, operation, len(self.world.journal) - writes, not self._readable)
        )
        return result


def _checked(given: Any) -> dict[str, Any]:
    """A private copy of the arguments as strict JSON, so that the recorded call is the one that ran."""
    try:
        text = given if isinstance(given, str) else _encode(given)
        size = len(text.encode())
    except RecursionError:
        raise BadCall(f"The arguments are nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except UnicodeError:
        raise BadCall("The arguments are not JSON: it holds text that is not valid Unicode") from None
    except (ValueError, TypeError) as error:
        raise BadCall(f"The arguments are not JSON: {error}") from None
    if size > gateway.MAX_CONTENT:
        raise BadCall("The call is over the limit of 1 MB.")
    return as_object("The arguments' text", text)


def _json_form(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else plain(value)


_encode = json.JSONEncoder(default=_json_form, ensure_ascii=False).encode


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _worded(response: Response) -> str:
    body = (response.text if response.media_type == "application/json" else reply(response.text)) or "null"
    headers = f',"headers":{reply(dict(response.headers))}' if response.headers else ""
    return f'{{"status":{response.status},"body":{body}{headers}}}'
