"""OpenAI's Chat Completions, which vLLM, Ollama, llama.cpp, OpenRouter and Gemini also speak."""

import json
from collections.abc import Sequence
from typing import Any

from openai import AsyncOpenAI

from automationbench.agents.model import OPENAI_NAME, Model
from automationbench.agents.provider import (
    Item,
    Prompt,
    Provider,
    StreamFailed,
    ToolCall,
    Turn,
    Usage,
    count,
    events,
    replayable,
)

ENDINGS: dict[str, Any] = {"length": "output_limit", "content_filter": "refusal"}
SENT_WHOLE = ("role", "id", "type", "name", "format")


class ChatCompletions(Provider):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.client = AsyncOpenAI(**self.client_options())

    async def turn(self, prompt: Prompt) -> Turn:
        limit = "max_completion_tokens" if OPENAI_NAME.match(self.model.name) else "max_tokens"
        body = self.body(
            messages=[{"role": "system", "content": prompt.system}, *prompt.history],
            tools=[{"type": "function", "function": tool} for tool in prompt.tools],
            stream_options={"include_usage": True},
            reasoning_effort=self.model.reasoning_effort,
            **{limit: self.model.max_tokens},
        )
        stream = await self.client.chat.completions.create(
            model=self.model.name, messages=[], stream=True, extra_body=body
        )
        message: Item = {"role": "assistant", "content": None}
        reason, usage = None, None
        async for event in events(stream):
            chunk = event.get("whole", event)
            usage = chunk.get("usage") or usage
            for choice in (chunk.get("choices") or ())[:1]:
                message.update(choice.get("message") or {})
                _absorb(message, choice.get("delta") or {})
                reason = choice.get("finish_reason") or reason
        if reason in (None, "error", "abort"):
            raise StreamFailed
        calls = [_take_call(call, len(prompt.history), n) for n, call in enumerate(message.get("tool_calls") or ())]
        ending: Any = "refusal" if message.get("refusal") else ENDINGS.get(str(reason))
        return Turn(
            [message],
            "".join(part.get("text", "") for part in _parts(message["content"])),
            calls,
            usage and _usage(usage),
            ending,
        )

    def results(self, answered: Sequence[tuple[ToolCall, str, bool]]) -> list[Item]:
        return [{"role": "tool", "tool_call_id": call.id, "content": result} for call, result, _ in answered]


def _absorb(whole: Item, delta: Item) -> None:
    """Add a chunk to a message, keeping what vendors add to it: reasoning, and its signatures."""
    for key, piece in delta.items():
        if key == "content" and list in (type(piece), type(whole.get(key))):
            whole[key] = _parts(whole.get(key)) + _parts(piece)
        elif isinstance(piece, str) and key not in SENT_WHOLE:
            whole[key] = (whole.get(key) or "") + piece
        elif isinstance(piece, dict):
            _absorb(whole.setdefault(key, {}), piece)
        elif isinstance(piece, list):
            items = whole.setdefault(key, [])
            for part in piece:
                if earlier := next((item for item in reversed(items) if _continues(item, part)), None):
                    _absorb(earlier, part)
                else:
                    items.append(part)
        elif piece not in (None, ""):
            whole[key] = piece


def _parts(content: Any) -> list[Any]:
    """Some servers stream thinking as a list of parts and the answer as text."""
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _continues(item: Any, part: Any) -> bool:
    """Some servers give every parallel call the same index, or none, and only the ids tell them apart."""
    if not (isinstance(item, dict) and isinstance(part, dict)) or item.get("index") != part.get("index"):
        return False
    return all(not part.get(key) or part[key] == item.get(key, part[key]) for key in ("id", "type"))


def _take_call(call: Item, turn: int, position: int) -> ToolCall:
    function = call.setdefault("function", {})
    given = function.get("arguments") or ""
    arguments = given if isinstance(given, str) else json.dumps(given)
    call.pop("index", None)
    call.update(id=call.get("id") or f"call_{turn}_{position}", type="function")
    function.update(name=function.get("name") or "unnamed", arguments=replayable(arguments))
    return ToolCall(call["id"], function["name"], arguments)


def _usage(usage: Item) -> Usage:
    return Usage(
        input_tokens=count(usage, "prompt_tokens"),
        cache_read_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        output_tokens=count(usage, "completion_tokens"),
        reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )
