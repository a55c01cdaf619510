"""Take a task over HTTP, mixing tool calls with raw REST. First run `automationbench serve`."""

import sys

import httpx

from automationbench.integrations.http import Server

with Server(*sys.argv[1:]) as server:
    episode = server.start("simple.confirm_a_quote")
    print(episode.prompt)
    print(episode.call("api_search", {"query": "search mail", "top_k": 1}))
    print(httpx.get(f"{episode.base_url}/gmail.googleapis.com/gmail/v1/users/me/threads?q=quote").json())
    print(episode.finish("partial"))
