import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests import parity
from tests.tiny import episodes, summary

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = ["-m", "automationbench", "mcp", "--task", parity.TASK, "--seed", str(parity.SEED), "--difficulty", "hard"]


async def play(target, calls, mode="auto"):
    async with Client(target, mode=mode) as client:
        assert [tool.input_schema for tool in (await client.list_tools()).tools] == [
            t["parameters"] for t in parity.played().tools
        ]
        assert parity.played().prompt in (await client.get_prompt("task")).messages[0].content.text
        return [(await client.call_tool(*call)).content[0].text for call in calls]


def stdio(folder):
    return stdio_client(StdioServerParameters(command=sys.executable, args=[*COMMAND, "--out", str(folder)]))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_stdio_the_same_calls_give_the_same_replies_and_grade(tmp_path, mode):
    assert asyncio.run(play(stdio(tmp_path), parity.calls(), mode)) == parity.replies()
    assert [parity.scores(episode) for episode in episodes(tmp_path)] == [parity.scores()]


def test_over_http_too(tmp_path):
    with subprocess.Popen(
        [sys.executable, *COMMAND, "--out", tmp_path, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert asyncio.run(play(server.stdout.readline().split()[-1], parity.calls())) == parity.replies()
        finally:
            server.terminate()
    assert [parity.scores(episode) for episode in episodes(tmp_path)] == [parity.scores()]


def test_a_client_that_leaves_early_is_graded_as_it_stands(tmp_path):
    asyncio.run(play(stdio(tmp_path), parity.calls()[:1]))
    assert [(episode["ended"], episode["partial_credit"]) for episode in episodes(tmp_path)] == [("stopped", 0)]


def test_the_example_runs(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "mcp_agent.py"], cwd=tmp_path, check=True, capture_output=True)
    assert summary(tmp_path / "runs" / "mcp")["endings"] == {"finished": 1}


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setattr("automationbench.errors.find_spec", lambda name: None)
    assert 'pip install ".[mcp]"' in cli("mcp", "--task", parity.TASK).err
