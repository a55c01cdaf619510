"""A model on loopback that searches once, fetches once and stops. It costs little, so that it is never the limit.

With a URL as its argument, this is instead the yardstick: a bare loop of the openai SDK against it, with no world.
"""

import asyncio
import json
import sys
from typing import Any

CALLS = [
    ("api_search", {"query": "list recent mail"}),
    ("api_fetch", {"method": "GET", "url": "https://gmail.googleapis.com/gmail/v1/users/me/messages"}),
]
USAGE = {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020}
CONCURRENCY = 32


def reply(request: dict[str, Any]) -> tuple[str, str]:
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    message: dict[str, Any] = {"role": "assistant", "content": "Done."}
    if turn < len(CALLS):
        function = {"name": CALLS[turn][0], "arguments": json.dumps(CALLS[turn][1])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{turn}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if turn < len(CALLS) else "stop"}
    whole = {"id": "chat", "created": 0, "model": "loopback", "usage": USAGE}
    if request.get("stream"):
        chunk = whole | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    whole |= {"object": "chat.completion", "choices": [choice | {"message": message}]}
    return "application/json", json.dumps(whole)


async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].split()[0])
            kind, text = reply(json.loads(await reader.readexactly(length)))
            writer.write(
                f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(text)}\r\n\r\n{text}".encode()
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def serve() -> None:
    server = await asyncio.start_server(converse, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


async def bare_loop(url: str, episodes: int, given: dict[str, Any]) -> None:
    """`given` has one real episode's prompts, tools and results, so that the same text is sent."""
    from openai import AsyncOpenAI

    client, waiting = AsyncOpenAI(base_url=url, api_key="dummy"), iter(range(episodes))

    async def work() -> None:
        for _ in waiting:
            messages = list(given["messages"])
            for result in [*given["results"], None]:
                answer = await client.chat.completions.create(model="loopback", messages=messages, tools=given["tools"])
                messages.append((message := answer.choices[0].message).to_dict())
                messages += [
                    {"role": "tool", "tool_call_id": call.id, "content": result} for call in message.tool_calls or ()
                ]

    await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


if __name__ == "__main__":
    asyncio.run(bare_loop(sys.argv[1], int(sys.argv[2]), json.load(sys.stdin)) if sys.argv[1:] else serve())
