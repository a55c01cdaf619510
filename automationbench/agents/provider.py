"""What the model loop needs from a protocol."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from automationbench.agents.model import Model

Item = dict[str, Any]
"""A piece of history in the provider's own form. It goes back as it came."""


@dataclass(frozen=True)
class Usage:
    """`input_tokens` includes cache reads and writes, and `output_tokens` includes reasoning."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str | Mapping[str, Any]


@dataclass(frozen=True)
class Turn:
    items: list[Item]
    text: str
    calls: Sequence[ToolCall]
    usage: Usage | None
    ending: Literal["output_limit", "refusal", "context_overflow"] | None = None
    """Why the episode cannot go on. The calls of such a turn may be cut short, and are not run."""
    paused: bool = False
    """Whether the model has more to say without being given anything."""


@dataclass(frozen=True)
class Prompt:
    system: str
    tools: Sequence[Mapping[str, Any]]
    history: Sequence[Item]


class StreamFailed(Exception):
    """A stream that ended early or reported an error. The SDKs raise nothing for the first."""

    def __init__(
        self, message: str = "The stream ended before the reply was complete.", code: str | None = None
    ) -> None:
        super().__init__(message)
        self.code = code


class Provider(ABC):
    """Histories are passed to the SDKs as `extra_body`, which spares them from walking every message on every turn."""

    client: Any

    def __init__(self, model: Model) -> None:
        self.model = model

    def client_options(self) -> dict[str, Any]:
        """Retrying is ours: the SDKs do not retry a cut stream, and do retry an exhausted quota."""
        model = self.model
        return {
            "api_key": model.key,
            "base_url": model.base_url,
            "default_headers": model.headers,
            "timeout": model.timeout,
            "max_retries": 0,
        }

    def body(self, **fields: Any) -> dict[str, Any]:
        given = {"temperature": self.model.temperature, **fields}
        return {name: value for name, value in given.items() if value is not None} | dict(self.model.extra_body)

    async def prepare(self) -> None:  # noqa: B027 - most protocols need nothing
        """Learn what must be known before the first turn."""

    @abstractmethod
    async def turn(self, prompt: Prompt) -> Turn: ...

    @abstractmethod
    def results(self, answered: Sequence[tuple[ToolCall, str, bool]]) -> list[Item]:
        """History for each call of a turn, with its result and whether that is an error."""


def connect(model: Model) -> Provider:
    """Only the SDK in use is imported: each takes a second or two."""
    if model.api == "anthropic":
        from automationbench.agents.anthropic_messages import AnthropicMessages

        return AnthropicMessages(model)
    if model.api == "responses":
        from automationbench.agents.responses import Responses

        return Responses(model)
    from automationbench.agents.chat_completions import ChatCompletions

    return ChatCompletions(model)


async def events(stream: Any) -> AsyncIterator[Item]:
    """An SDK stream's events as plain data. A server that ignores `stream` gives one event: `{"whole": reply}`."""
    async with stream:
        if "json" in stream.response.headers.get("content-type", ""):
            whole = json.loads(await stream.response.aread())
            if error := whole.get("error"):
                raise StreamFailed(str(error))
            yield {"whole": whole}
        else:
            async for event in stream:
                yield event.to_dict(warnings=False)


def count(usage: Mapping[str, Any], *path: str) -> int:
    """Servers leave out, or give null for, any detail of usage."""
    found: Any = usage
    for key in path:
        found = (found or {}).get(key)
    return int(found or 0)


def replayable(arguments: str) -> str:
    """Servers parse the calls in a history, and would refuse all that follows a call which is not a JSON object."""
    try:
        if isinstance(json.loads(arguments), dict):
            return arguments
    except (ValueError, RecursionError):
        pass
    return json.dumps({"unparsed": arguments} if arguments.strip() else {})
