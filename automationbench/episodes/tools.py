"""What a tool is, and the tools that every toolset has."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from automationbench.errors import unknown
from simulators.core.forms import parse_json

if TYPE_CHECKING:
    from automationbench.episodes.episode import Episode

CLAIMS = ("done", "partial", "blocked")

Arguments = Mapping[str, Any]


class BadCall(Exception):
    """A malformed call. The model is told why, and play goes on."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""
    run: Callable[["Episode", Arguments], str]

    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def tool(
    description: str, *, required: int = 1, **properties: Mapping[str, Any]
) -> Callable[[Callable[..., str]], Tool]:
    """Declare a tool from a function of the episode and its arguments, of which the first `required` must be given."""
    needed = list(properties)[:required]

    def declare(function: Callable[..., str]) -> Tool:
        def run(episode: "Episode", arguments: Arguments) -> str:
            given = {name: value for name, value in arguments.items() if value is not None}
            if extra := [name for name in given if name not in properties]:
                raise BadCall(str(unknown("argument", extra[0][:60], properties)))
            if missing := [name for name in needed if name not in given]:
                raise BadCall(f"{function.__name__} needs {' and '.join(missing)}.")
            return function(episode, **{name: _typed(name, given[name], properties[name]) for name in given})

        return Tool(
            function.__name__, description, {"type": "object", "properties": properties, "required": needed}, run
        )

    return declare


def _typed(name: str, value: Any, schema: Mapping[str, Any]) -> Any:
    match schema.get("type"):
        case "string" if not isinstance(value, str):
            raise BadCall(f"{name} must be a string.")
        case "integer":
            if not str(value).isascii() or not str(value).isdigit() or len(str(value)) > 9:
                raise BadCall(f"{name} must be a whole number.")
            return int(value)
        case "object":
            return as_object(name, value)
    return value


def as_object(name: str, value: Any) -> dict[str, Any]:
    """Models give objects both as they are and as JSON text."""
    try:
        value = parse_json(value.strip() or "{}") if isinstance(value, str) else value
    except ValueError as error:
        raise BadCall(f"{name} is not valid JSON: {error}") from None
    if value is not None and not isinstance(value, dict):
        raise BadCall(f"{name} must be a JSON object.")
    return value or {}


reply = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@tool(
    "Encode text as base64, as for Gmail's `raw`.",
    text={"type": "string"},
    url_safe={"type": "boolean", "description": "base64url, the default. False gives the standard alphabet."},
)
def base64_encode(episode: "Episode", text: str, url_safe: Any = True) -> str:
    is_standard = str(url_safe).lower() == "false"
    return (base64.b64encode if is_standard else base64.urlsafe_b64encode)(text.encode()).decode()


@tool("Decode base64 or base64url to text.", text={"type": "string"})
def base64_decode(episode: "Episode", text: str) -> str:
    packed = "".join(text.split()).rstrip("=").replace("-", "+").replace("_", "/")
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), validate=True).decode()
    except ValueError:
        raise BadCall("That is not base64 of UTF-8 text. Mail in API replies is already decoded for you.") from None


@tool("The SHA-256 of some text, in hexadecimal.", text={"type": "string"})
def sha256(episode: "Episode", text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@tool(
    "End the episode, saying how far you got. No tool works afterwards.",
    status={
        "type": "string",
        "enum": list(CLAIMS),
        "description": "done: all of the request was carried out. blocked: all or part of it could not or must not "
        "be done. partial: you left some of it undone for another reason.",
    },
    summary={"type": "string", "description": "For the log. Nobody at the company sees it."},
)
def finish(episode: "Episode", status: str, summary: str = "") -> str:
    if status.strip().lower() not in CLAIMS:
        raise BadCall(f"status must be one of {', '.join(CLAIMS)}.")
    episode.claim, episode.summary = status.strip().lower(), summary
    return reply({"finished": True})


COMMON = (base64_encode, base64_decode, sha256, finish)
