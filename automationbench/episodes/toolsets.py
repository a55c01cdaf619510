"""The three ways to offer the apps. All come from `tools_schema/` and end in the same requests."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from automationbench.episodes.endpoints import Endpoint, endpoints, outline
from automationbench.episodes.search import search
from automationbench.episodes.tools import COMMON, Arguments, BadCall, Tool, as_object, reply, tool
from automationbench.errors import unknown
from simulators.core import catalog
from simulators.core.gateway import MAX_QUERY

if TYPE_CHECKING:
    from automationbench.episodes.episode import Episode
    from automationbench.episodes.task import Task

TOOLSETS = ("api", "actions", "direct")
MAX_TOOLS = 128
MAX_RESULTS = 20

QUERY = {"type": "string", "description": "What you want to do, such as 'xero list unpaid bills'."}
TOP_K = {"type": "integer", "description": f"How many results: 5 unless given, at most {MAX_RESULTS}."}


@dataclass(frozen=True)
class Toolset:
    name: str
    advice: str
    tools: Mapping[str, Tool]


def toolset(name: str, task: "Task") -> Toolset:
    if name == "direct":
        return _toolset(name, "Each app's operations are tools of their own.", *map(_function, _offered(task)))
    if name not in TOOLSETS:
        raise unknown("toolset", name, TOOLSETS)
    return API if name == "api" else ACTIONS


def _toolset(name: str, advice: str, *tools: Tool) -> Toolset:
    return Toolset(name, advice, {tool.name: tool for tool in (*tools, *COMMON)})


def _found(episode: "Episode", query: str, top_k: int) -> list[Endpoint]:
    if len(query) > MAX_QUERY:
        raise BadCall(f"The query is over the limit of {MAX_QUERY:,} characters.")
    return search(query, episode.task.apps, min(max(top_k, 1), MAX_RESULTS))


def _connection(episode: "Episode", endpoint: Endpoint) -> dict[str, bool]:
    return {} if endpoint.app in episode.task.apps else {"connected": False}


@tool(
    "Find API endpoints, with their URLs, parameters and examples. It does not search the data.",
    query=QUERY,
    top_k=TOP_K,
)
def api_search(episode: "Episode", query: str, top_k: int = 5) -> str:
    results = [_shown(found, found.app in episode.task.world.apps) for found in _found(episode, query, top_k)]
    return f'{{"results":[{",".join(results)}]}}'


@cache
def _shown(endpoint: Endpoint, is_connected: bool) -> str:
    return reply(endpoint.summary if is_connected else endpoint.summary | {"connected": False})


@tool(
    "Call an app's API. Credentials are supplied, and base64 text in replies is shown decoded.",
    required=2,
    method={"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"]},
    url={"type": "string", "description": "Absolute, with its placeholders filled in."},
    params={"type": ["object", "string"], "description": "Query parameters, as an object or as JSON text."},
    body={
        "type": ["object", "array", "string"],
        "items": {},
        "description": "JSON, or text where the API takes text. It is form-encoded for you where the API wants that.",
    },
    headers={"type": ["object", "string"], "description": "Seldom needed."},
)
def api_fetch(
    episode: "Episode", method: str, url: str, params: Any = None, body: Any = None, headers: Any = None
) -> str:
    if isinstance(params, str) and "=" in params and not params.lstrip().startswith("{"):
        url, params = f"{url}{'&' if '?' in url else '?'}{params.lstrip('?')}", None
    return episode.relay(method, url, as_object("params", params), body, as_object("headers", headers))


def arguments_schema(endpoint: Endpoint) -> dict[str, Any]:
    """An operation's typed arguments: its path and query parameters by name, and `body`."""
    properties = endpoint.query["properties"] | {name: {"type": "string"} for name in endpoint.placeholders}
    properties |= {name: {"type": "string", "default": id} for name, id in endpoint.defaults.items()}
    required = [*endpoint.placeholders, *endpoint.query["required"]]
    if endpoint.body:
        properties["body"] = endpoint.body["schema"]
    if endpoint.method != "GET" and catalog.manifest(endpoint.app).idempotency:
        properties["idempotency_key"] = {"type": "string", "description": "Makes a repeat of this call run once."}
    return {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}


def _example(endpoint: Endpoint) -> dict[str, Any]:
    example = endpoint.summary["example"]
    return dict(example.get("params", {})) | ({"body": example["body"]} if "body" in example else {})


def _perform(endpoint: Endpoint, episode: "Episode", arguments: Arguments) -> str:
    given = endpoint.defaults | {name: value for name, value in arguments.items() if value is not None}
    url = endpoint.template
    for name in (*endpoint.defaults, *endpoint.placeholders):
        if given.get(name, "") == "":
            raise BadCall(f"{endpoint.name} needs {name}.")
        url = url.replace(f"{{{name}}}", quote(str(given.pop(name)), safe=""))
    key, idempotency = given.pop("idempotency_key", None), catalog.manifest(endpoint.app).idempotency
    body = given.pop("body", None)
    return episode.relay(endpoint.method, url, given, body, {idempotency: key} if key and idempotency else {})


@tool("Find actions, with their arguments and examples. It does not search the data.", query=QUERY, top_k=TOP_K)
def action_search(episode: "Episode", query: str, top_k: int = 5) -> str:
    results = [
        {"action": found.name, "description": found.description, "arguments": outline(arguments_schema(found))}
        | {"example": _example(found)}
        | _connection(episode, found)
        for found in _found(episode, query, top_k)
    ]
    return reply({"results": results})


@tool("Run an action that action_search found.", action={"type": "string"}, arguments={"type": "object"})
def action_run(episode: "Episode", action: str, arguments: Arguments | None = None) -> str:
    known = {name: endpoint for app in episode.task.apps for name, endpoint in endpoints(app).items()}
    if action not in known:
        raise BadCall(str(unknown("action", action[:100], known)))
    return _perform(known[action], episode, arguments or {})


def _offered(task: "Task") -> list[Endpoint]:
    """The reference's operations among seeded distractors, in an order that does not tell them apart."""
    known = {name: endpoint for app in task.apps for name, endpoint in endpoints(app).items()}
    # Operations that share a URL, such as GraphQL's root fields, are only useful together.
    routes = {(known[name].method, known[name].url) for name in task.reference_operations}
    names = sorted(known)
    Random(f"distractors {task.id} {task.seed}").shuffle(names)
    names.sort(
        key=lambda name: (name not in task.reference_operations, (known[name].method, known[name].url) not in routes)
    )
    return [known[name] for name in sorted(names[: MAX_TOOLS - len(COMMON)])]


def _function(endpoint: Endpoint) -> Tool:
    example = f" Example: {reply(_example(endpoint))}" if _example(endpoint) else ""
    description = f"{endpoint.title}: {endpoint.description}{example}"
    return Tool(endpoint.name, description, arguments_schema(endpoint), partial(_perform, endpoint))


API = _toolset("api", "Find endpoints with `api_search` and call them with `api_fetch`.", api_search, api_fetch)
ACTIONS = _toolset(
    "actions", "Find actions with `action_search` and run them with `action_run`.", action_search, action_run
)
