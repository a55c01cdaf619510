"""One episode over the Model Context Protocol, on the official SDK."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.applications import Starlette

from automationbench import __version__
from automationbench.episodes.episode import Episode
from automationbench.errors import HarnessError
from automationbench.runs.recorder import Recorder

PROMPT = types.Prompt(name="task", description="The request to carry out, with its instructions.")


def tools_of(episode: Episode) -> list[types.Tool]:
    return [
        types.Tool(name=t["name"], description=t["description"], input_schema=t["parameters"]) for t in episode.tools
    ]


def as_result(text: str) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], is_error=text.startswith('{"error":')
    )


class EpisodeServer:
    """The grade goes to the run folder, never to the client. One that leaves after a call is graded as it stands."""

    def __init__(self, episode: Episode, recorder: Recorder) -> None:
        self._episode, self._recorder, self._is_recorded = episode, recorder, False
        self._server = Server(
            "automationbench",
            version=__version__,
            instructions=episode.system_prompt,
            lifespan=self._lifespan,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
        )

    def run_stdio(self) -> None:
        async def run() -> None:
            async with stdio_server() as (incoming, outgoing):
                await self._server.run(incoming, outgoing, self._server.create_initialization_options())

        asyncio.run(run())

    def http_app(self) -> Starlette:
        return self._server.streamable_http_app(stateless_http=True, json_response=True)

    @asynccontextmanager
    async def _lifespan(self, server: Any) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._record()

    def _record(self) -> None:
        # Clients start a server just to list its tools, and that is no attempt.
        if self._episode.calls and not self._is_recorded:
            self._is_recorded = True
            self._recorder.add(self._episode)

    async def _list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools_of(self._episode))

    async def _call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = self._episode.call(params.name, params.arguments)
        except HarnessError:
            result = '{"error":"A fault of the benchmark has left this episode unscored."}'
        if self._episode.finished:
            self._record()
        return as_result(result)

    async def _list_prompts(self, context: Any, params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[PROMPT])

    async def _get_prompt(self, context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        text = types.TextContent(type="text", text=f"{self._episode.system_prompt}\n\n{self._episode.prompt}")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])
