import json
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from automationbench.integrations.http import Server
from automationbench.library import Library
from automationbench.runs.recorder import Recorder
from automationbench.serving.episodes import episodes_app
from automationbench.serving.lobby import Lobby
from tests import parity
from tests.loopback import serving
from tests.tiny import GMAIL, TASK, TASKS, episodes, mail, mails, summary

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(lobby=None, **options):
            app = episodes_app(lobby or Lobby(Library.at(TASKS)), **options)
            url = f"http://127.0.0.1:{stack.enter_context(serving(app))}"
            return stack.enter_context(httpx.Client(base_url=url)), stack.enter_context(
                Server(url, token=options.get("token"))
            )

        yield start


def test_the_same_calls_give_the_same_replies_and_grade_as_in_python(serve):
    episode = serve(Lobby(Library.at(None)))[1].start(parity.TASK, parity.SEED, "hard")
    assert [episode.call(*call) for call in parity.calls()] == parity.replies()
    assert parity.scores(episode.finish()) == parity.scores()


def test_finish_needs_no_body_is_safe_to_repeat_and_ends_the_episode(serve):
    http, server = serve()
    episode = server.start(TASK)
    episode.call(*mails(episode.prompt)[0])
    first = http.post(f"/episodes/{episode.id}/finish").json()
    assert (first["partial_credit"], first["claim"], episode.finish("done")) == (0.5, None, first)
    assert http.post(f"/episodes/{episode.id}/calls", json={"tool": "sha256"}).status_code == 409


def test_a_retried_call_runs_once(serve):
    http, server = serve()
    episode = server.start(TASK)
    first, second = ({"tool": tool, "arguments": given} for tool, given in mails(episode.prompt))
    sent = [
        http.post(f"/episodes/{episode.id}/calls", json=call, headers={"Idempotency-Key": "k"})
        for call in (first, first, second)
    ]
    assert (sent[0].json(), sent[2].status_code) == (sent[1].json(), 409)
    assert episode.finish()["guarded_credit"] == 0.5


def test_raw_rest_is_graded_and_recorded_without_its_credentials(serve, tmp_path):
    lobby = Lobby(Library.at(TASKS), Recorder(tmp_path, "mine", TASKS))
    http, server = serve(lobby)
    episode, secret = server.start(TASK), "dummy-secret-12345"
    for _, call in mails(episode.prompt):
        url = call["url"].replace("https:/", episode.base_url)
        assert http.post(
            url, json=call["body"], params={"access_token": secret}, headers={"Authorization": secret}
        ).is_success
    assert http.post(f"{episode.base_url}/slack.com/api/auth.test", data={"token": secret}).json()["ok"]
    assert episode.finish("done")["task_completed_correctly"]
    assert secret.encode() not in (tmp_path / "run.db").read_bytes()
    assert len(episodes(tmp_path)[0]["calls"]) == 4


def test_a_full_server_answers_429_and_an_idle_episode_expires_as_a_failure(serve, tmp_path):
    lobby = Lobby(Library.at(TASKS), Recorder(tmp_path, "mine", TASKS), capacity=1)
    http, server = serve(lobby)
    abandoned = server.start(TASK)
    assert http.post("/episodes", json={"task": TASK}).status_code == 429
    lobby.idle_seconds = 0
    assert http.post(f"/episodes/{abandoned.id}/finish").status_code == 404
    lobby.idle_seconds = 60
    assert "difficulty was standard" in http.post("/episodes", json={"task": TASK, "difficulty": "hard"}).text
    server.start(TASK)
    lobby.tidy(closing=True)
    assert [summary(tmp_path)[key] for key in ("complete", "episodes", "pass_rate")] == [True, 2, 0]


@pytest.mark.parametrize("reveal", [False, True])
def test_no_route_or_tool_shows_an_answer_or_another_episodes_data(serve, reveal):
    http, server = serve(Lobby(Library.at(None)), reveal=reveal)
    mine, other = server.start(parity.TASK), server.start(parity.TASK)
    other.call(*mail("x@y.example", "xylophone"))
    seen = [repr(mine), mine.call("api_fetch", {"method": "GET", "url": f"{GMAIL}/threads?q=in:anywhere"})]
    for word in ("assertions", "grade", "solve", "spec", "changes", "task", "episodes", "tasks", "openapi.json"):
        seen += [mine.call(word), mine.call("api_search", {"query": word})]
        seen += [http.get(url).text for url in (f"/{word}", f"/episodes/{mine.id}/{word}", f"{mine.base_url}/{word}")]
    assert not re.search(f"not_our_malt|true_balance|trusts_the_gate|xylophone|{other.id}", "".join(seen))
    assert ("not_our_malt" in json.dumps(mine.finish())) is reveal
    assert len(mine.id) >= 32


def test_a_token_is_checked_and_another_address_needs_one(serve, cli, monkeypatch):
    http, server = serve(token="dummy-token-0123456789")
    assert [
        http.post("/episodes", json={"task": TASK}, headers=h).status_code for h in ({}, {"Authorization": "Bearer no"})
    ] == [401, 401]
    assert server.list_tasks() == [TASK]
    monkeypatch.delenv("AUTOMATIONBENCH_TOKEN", raising=False)
    assert "put a token" in cli("serve", "--host", "127.0.0.2").err


@pytest.mark.parametrize(
    ("body", "status", "advice"),
    [
        ({"task": "tiny.pass_on_figure"}, 400, "Did you mean"),
        ({"task": TASK, "seed": -1}, 422, "seed"),
        ({"task": "x" * 3_000_000}, 413, ""),
    ],
    ids=["task", "seed", "size"],
)
def test_a_bad_start_gets_a_clear_4xx(serve, body, status, advice):
    response = serve()[0].post("/episodes", json=body)
    assert (response.status_code, advice in response.text) == (status, True)


def test_the_example_runs_against_the_command_which_records_on_the_way_out(tmp_path):
    command = [sys.executable, "-m", "automationbench", "serve", "--port", "0", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            printed = subprocess.run(
                [sys.executable, EXAMPLES / "http_agent.py", url], capture_output=True, text=True, check=True
            ).stdout
        finally:
            server.terminate()
    assert ("lobby sign" in printed, "'claim': 'partial'" in printed) == (True, True)
    assert summary(tmp_path)["endings"] == {"finished": 1}
