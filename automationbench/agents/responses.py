"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Sequence
from hashlib import sha256

from openai import AsyncOpenAI

from automationbench.agents.model import Model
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


class Responses(Provider):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.client = AsyncOpenAI(**self.client_options())

    async def turn(self, prompt: Prompt) -> Turn:
        effort = self.model.reasoning_effort
        body = self.body(
            instructions=prompt.system,
            input=prompt.history,
            tools=[{"type": "function", **tool, "strict": False} for tool in prompt.tools],
            store=False,
            include=["reasoning.encrypted_content"],
            reasoning=effort and {"effort": effort},
            max_output_tokens=self.model.max_tokens,
            prompt_cache_key=sha256(f"{prompt.system}{prompt.history[0]}".encode()).hexdigest()[:32],
        )
        stream = await self.client.responses.create(model=self.model.name, stream=True, extra_body=body)
        items: list[Item] = []
        response: Item = {}
        async for event in events(stream):
            response = event.get("whole") or event.get("response") or response
            if event.get("type") == "response.output_item.done":
                # Encrypted reasoning is complete only in this event.
                items.append(event["item"])
            elif event.get("type") == "error":
                response = {"error": event.get("error") or event}
        if error := response.get("error"):
            raise StreamFailed(str(error.get("message")), error.get("code"))
        if response.get("status") not in ("completed", "incomplete"):
            raise StreamFailed
        return _turn(items or response.get("output") or [], response)

    def results(self, answered: Sequence[tuple[ToolCall, str, bool]]) -> list[Item]:
        return [{"type": "function_call_output", "call_id": call.id, "output": result} for call, result, _ in answered]


def _turn(items: list[Item], response: Item) -> Turn:
    calls = []
    for item in (item for item in items if item["type"] == "function_call"):
        calls.append(ToolCall(item["call_id"], item["name"], item["arguments"]))
        item["arguments"] = replayable(item["arguments"])
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    cut_by = (response.get("incomplete_details") or {}).get("reason")
    refused = cut_by == "content_filter" or any(part["type"] == "refusal" for part in parts)
    usage = response.get("usage")
    return Turn(
        items,
        "".join(part.get("text") or part.get("refusal") or "" for part in parts),
        calls,
        _usage(usage) if usage else None,
        "refusal" if refused else "output_limit" if response["status"] == "incomplete" else None,
    )


def _usage(usage: Item) -> Usage:
    return Usage(
        input_tokens=count(usage, "input_tokens"),
        cache_read_tokens=count(usage, "input_tokens_details", "cached_tokens"),
        cache_write_tokens=count(usage, "input_tokens_details", "cache_write_tokens"),
        output_tokens=count(usage, "output_tokens"),
        reasoning_tokens=count(usage, "output_tokens_details", "reasoning_tokens"),
    )
