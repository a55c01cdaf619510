"""A scripted model on loopback that speaks all three protocols, for the real SDKs to call."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response

APIS = ("chat_completions", "responses", "anthropic")
# Of each turn. Input includes the cached tokens, and output includes reasoning.
INPUT, CACHED, OUTPUT, REASONING = 1000, 600, 50, 20


@dataclass
class Say:
    calls: list = field(default_factory=list)
    """Pairs of a tool and its arguments, which may be text that is not JSON."""
    text: str = ""
    stop: str | None = None
    """`length` or `refusal`."""


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


CUT = "cut"


@dataclass
class ScriptedModel:
    script: Callable
    """From the request's text and the number of turns so far, to what to `Say`."""
    trouble: Callable = lambda number: None
    """From a request's number, to a `Fail`, `CUT` or None."""
    streams: bool = True
    about: dict | None = None
    """What Anthropic's Models API says."""
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)

    def app(self):
        app = FastAPI()

        @app.get("/v1/models/{name}")
        async def model(name: str):
            return JSONResponse(self.about or {"error": {"message": "No such route"}}, 200 if self.about else 404)

        @app.post("/v1/{route:path}")
        async def turn(route: str, request: Request):
            body = await request.json()
            self.requests.append(body)
            self.headers.append(dict(request.headers))
            trouble, history = self.trouble(len(self.requests) - 1), body.get("messages") or body["input"]
            prompt = next(item["content"] for item in history if item.get("role") == "user")
            number = sum(item.get("role") == "assistant" for item in history)
            said = trouble if isinstance(trouble, Fail) else self.script(prompt, number)
            if isinstance(said, Fail):
                error = {"message": said.message, "type": said.code or "error", "code": said.code}
                return JSONResponse({"type": "error", "error": error}, said.status, said.headers)
            calls = [
                (f"call_{number}_{n}", name, given if isinstance(given, str) else json.dumps(given))
                for n, (name, given) in enumerate(said.calls)
            ]
            whole, events = {"chat/completions": chat, "responses": responses, "messages": messages}[route](
                said, calls, number
            )
            if not self.streams:
                return JSONResponse(whole)
            events = events[: len(events) // 2] if trouble == CUT else events
            lines = [
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in events
            ]
            lines += ["data: [DONE]\n\n"] * (route == "chat/completions" and trouble != CUT)
            return Response("".join(lines), media_type="text/event-stream")

        return app


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(said, calls, number):
    reason = {"length": "length", "refusal": "content_filter"}.get(said.stop, "tool_calls" if calls else "stop")
    usage = {
        "prompt_tokens": INPUT,
        "total_tokens": INPUT + OUTPUT,
        "completion_tokens": OUTPUT,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens_details": {"reasoning_tokens": REASONING},
    }
    signed = {"extra_content": {"google": {"thought_signature": f"signature {number}"}}}
    whole = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": given}} | signed
        for id, name, given in calls
    ]
    deltas = [{"role": "assistant", "reasoning_content": piece} for piece in halves(f"thought {number}")]
    deltas += [{"content": piece} for piece in halves(said.text)]
    for index, call in enumerate(whole):
        first, rest = halves(call["function"]["arguments"])
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": first}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}, {"choices": [], "usage": usage}]
    message = {"role": "assistant", "content": said.text, "tool_calls": whole or None}
    chunks = [{"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "m"} | chunk for chunk in chunks]
    return {"choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage}, chunks


def responses(said, calls, number):
    part = (
        {"type": "refusal", "refusal": "No."} if said.stop == "refusal" else {"type": "output_text", "text": said.text}
    )
    items = [
        {"type": "reasoning", "id": f"thought {number}", "summary": [], "encrypted_content": f"signature {number}"},
        {"type": "message", "id": f"m{number}", "role": "assistant", "phase": "commentary", "content": [part]},
        *({"type": "function_call", "call_id": id, "name": name, "arguments": given} for id, name, given in calls),
    ]
    status = "incomplete" if said.stop == "length" else "completed"
    whole = {
        "status": status,
        "output": items,
        "incomplete_details": {"reason": "max_output_tokens"} if said.stop == "length" else None,
        "usage": {
            "input_tokens": INPUT,
            "output_tokens": OUTPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens_details": {"reasoning_tokens": REASONING},
        },
    }
    return whole, [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": f"response.{status}", "response": whole},
    ]


def messages(said, calls, number):
    reason = {"length": "max_tokens", "refusal": "refusal"}.get(said.stop, "tool_use" if calls else "end_turn")
    used = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    written = {"output_tokens": OUTPUT, "output_tokens_details": {"thinking_tokens": REASONING}}
    thought = [{"type": "thinking_delta", "thinking": piece} for piece in halves(f"thought {number}")]
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            [*thought, {"type": "signature_delta", "signature": f"signature {number}"}],
        ),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": said.text}]),
    ]
    for id, name, given in calls:
        pieces = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(given)]
        blocks.append(({"type": "tool_use", "id": id, "name": name, "input": {}}, pieces))
    events = [{"type": "message_start", "message": {"role": "assistant", "content": [], "usage": used}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
    events += [{"type": "message_delta", "delta": {"stop_reason": reason}, "usage": written}, {"type": "message_stop"}]
    uses = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
    return {
        "role": "assistant",
        "content": [{"type": "text", "text": said.text}, *uses],
        "stop_reason": reason,
        "usage": used | written,
    }, events
