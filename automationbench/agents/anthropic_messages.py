"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

from anthropic import APIStatusError, AsyncAnthropic

from automationbench.agents.failures import TRANSIENT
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

ENDINGS: dict[str, Any] = {
    "max_tokens": "output_limit",
    "refusal": "refusal",
    "model_context_window_exceeded": "context_overflow",
}
CACHED = {"type": "ephemeral"}
UNKNOWN_MODELS_MAX_TOKENS = 32_000
# For models that take a budget of thinking tokens and no effort.
BUDGETS = {"low": 2_048, "medium": 8_192, "high": 16_384, "xhigh": 24_576, "max": 31_000}


class AnthropicMessages(Provider):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.client = AsyncAnthropic(**self.client_options())
        self._about: Item = {}

    async def prepare(self) -> None:
        """Ask what the model supports, which no table of names would keep up with. Compatible servers do not say."""
        try:
            found = await self.client.models.retrieve(self.model.name)
        except APIStatusError as error:
            if error.status_code in TRANSIENT:
                raise
        else:
            self._about = found.to_dict(warnings=False) if hasattr(found, "to_dict") else {}

    async def turn(self, prompt: Prompt) -> Turn:
        limit = self.model.max_tokens or self._about.get("max_tokens") or UNKNOWN_MODELS_MAX_TOKENS
        body = self.body(
            system=[{"type": "text", "text": prompt.system, "cache_control": CACHED}],
            messages=prompt.history,
            tools=[
                {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
                for t in prompt.tools
            ],
            cache_control=CACHED,
            **self._thinking(limit),
        )
        stream = await self.client.messages.create(
            model=self.model.name, max_tokens=limit, messages=[], stream=True, extra_body=body
        )
        message: Item = {"content": [], "usage": {}}
        async for event in events(stream):
            _absorb(message, event)
        reason = message.get("stop_reason")
        if reason is None:
            raise StreamFailed
        blocks = [block for block in message["content"] if block["type"] != "text" or block["text"]]
        return Turn(
            [{"role": "assistant", "content": blocks}],
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            [_take_call(block) for block in blocks if block["type"] == "tool_use"],
            _usage(message["usage"]) if message["usage"] else None,
            ENDINGS.get(reason),
            paused=reason == "pause_turn",
        )

    def results(self, answered: Sequence[tuple[ToolCall, str, bool]]) -> list[Item]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result, "is_error": is_error}
            for call, result, is_error in answered
        ]
        return [{"role": "user", "content": blocks}] if blocks else []

    def _thinking(self, limit: int) -> Item:
        effort = "low" if self.model.reasoning_effort == "minimal" else self.model.reasoning_effort
        kinds = ((self._about.get("capabilities") or {}).get("thinking") or {}).get("types") or {}
        lacks = {name for name, kind in kinds.items() if not kind["supported"]}
        if effort is None:
            return {}
        if effort == "none":
            # A model that cannot stop thinking refuses this, which is better than a run under a false label.
            return {
                "thinking": {
                    "type": "between_tools" if "disabled" in lacks and "between_tools" not in lacks else "disabled"
                }
            }
        if "adaptive" in lacks:
            return {"thinking": {"type": "enabled", "budget_tokens": min(BUDGETS[effort], limit - 1)}}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}


def _absorb(message: Item, event: Item) -> None:
    """The SDK's own accumulator completes cut-off JSON, which would run a call that the model never made."""
    match event.get("type"):
        case None | "message_start":
            message.update({key: value for key, value in (event.get("whole") or event["message"]).items() if value})
        case "content_block_start":
            message["content"].append(event["content_block"])
        case "content_block_delta":
            block = message["content"][event["index"]]
            for key in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                block[key] = (block.get(key) or "") + event["delta"][key]
        case "message_delta":
            message["stop_reason"] = event["delta"].get("stop_reason")
            message["usage"] |= {key: value for key, value in (event.get("usage") or {}).items() if value}


def _take_call(block: Item) -> ToolCall:
    streamed = block.pop("partial_json", "")
    if streamed:
        block["input"] = json.loads(replayable(streamed))
    return ToolCall(block["id"], block["name"], streamed or block["input"])


def _usage(usage: Item) -> Usage:
    read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Usage(
        input_tokens=count(usage, "input_tokens") + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=count(usage, "output_tokens"),
        reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
    )
