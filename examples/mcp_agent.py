"""Take a task through MCP's own client. The grade is written to runs/mcp."""

import asyncio
import sys

from mcp import Client, StdioServerParameters, stdio_client

ARGUMENTS = ["-m", "automationbench", "mcp", "--task", "simple.confirm_a_quote", "--out", "runs/mcp"]


async def main() -> None:
    async with Client(stdio_client(StdioServerParameters(command=sys.executable, args=ARGUMENTS))) as client:
        print((await client.get_prompt("task")).messages[0].content)
        print((await client.call_tool("api_search", {"query": "search mail", "top_k": 1})).content[0])
        await client.call_tool("finish", {"status": "partial"})


asyncio.run(main())
