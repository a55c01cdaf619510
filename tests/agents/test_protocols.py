"""The model loop, through the real SDKs, on each protocol."""

import json
import socket
from pathlib import Path
from random import Random

import pytest

from automationbench.agents import failures
from tests import scripted
from tests.scripted import CUT, Fail, Say, ScriptedModel
from tests.tiny import DONE, TASKS, episodes, mails, solving, summary

KEY = "sk-dummy-0123456789"
PRICED = {"chat_completions": "gpt-4o", "responses": "gpt-4o", "anthropic": "claude-sonnet-4-6"}
OVERFLOWS = {
    "chat_completions": Fail(400, "the request exceeds the available context size", "exceed_context_size_error"),
    "responses": Fail(400, "Your input is too big.", "context_length_exceeded"),
    "anthropic": Fail(400, "prompt is too long: 210000 tokens > 200000 maximum"),
}


@pytest.fixture(params=scripted.APIS)
def api(request):
    return request.param


@pytest.fixture
def run(api, cli, host):
    def run(model, *flags, name="local", out="run"):
        return cli(
            "run", "--tasks-dir", TASKS, "--model", name, "--api", api, "--base-url", host(model), "--out", out, *flags
        )

    return run


@pytest.mark.parametrize("streams", [True, False])
def test_a_model_completes_a_task_with_parallel_calls(run, streams):
    ran = run(ScriptedModel(solving, streams=streams))
    (episode,) = episodes()
    assert (ran.status, episode["ended"], episode["task_completed_correctly"]) == (0, "finished", True)
    assert [(turn["text"], turn["calls"]) for turn in episode["turns"]] == [("Looking.", 1), ("", 2), ("", 1)]


def test_history_is_only_appended_to_and_reasoning_goes_back_unchanged(run, api):
    model = ScriptedModel(solving)
    run(model)
    first, second, third = (request.get("messages") or request["input"] for request in model.requests)
    assert (second[: len(first)], third[: len(second)]) == (first, second)
    assert all(f'"{word} {turn}"' in json.dumps(third) for word in ("thought", "signature") for turn in (0, 1))
    assert api != "responses" or '"phase": "commentary"' in json.dumps(third)
    assert model.requests[0]["tools"] == model.requests[2]["tools"]


def test_malformed_calls_get_an_error_reply_and_play_goes_on(run):
    def script(prompt, turn):
        return (
            Say([("api_fetch", '{"method": "GET", "url": "ht'), ("send_mail", {})])
            if turn == 0
            else solving(prompt, turn)
        )

    model = ScriptedModel(script)
    run(model)
    (episode,) = episodes()
    assert (episode["task_completed_correctly"], episode["error_replies"]) == (True, 2)
    assert "not valid JSON" in episode["calls"][0]["result"]
    assert "Unknown tool 'send_mail'" in json.dumps(model.requests[1])


@pytest.mark.parametrize(
    ("ending", "last"),
    [
        ("stopped", Say(text="All done.")),
        ("output_limit", Say([DONE], stop="length")),
        ("refusal", Say(stop="refusal")),
        ("context_overflow", None),
    ],
)
def test_an_episode_that_the_model_ends_is_graded_as_it_stands(run, api, ending, last):
    model = ScriptedModel(lambda prompt, turn: Say(mails(prompt)[:1]) if turn == 0 else last or OVERFLOWS[api])
    assert run(model).status == 0
    (episode,) = episodes()
    assert (episode["ended"], episode["partial_credit"], episode["claim"], len(model.requests)) == (
        ending,
        0.5,
        None,
        2,
    )


def test_the_step_limit_counts_turns(run):
    run(ScriptedModel(solving), "--max-steps", 2)
    assert [(episode["ended"], episode["partial_credit"]) for episode in episodes()] == [("step_limit", 1)]


@pytest.mark.parametrize("trouble", [Fail(429), Fail(503, "The filter is down.", "content_filter_error"), CUT], ids=str)
def test_an_outage_is_retried_then_unscored_and_a_resume_fills_the_hole(run, trouble):
    model = ScriptedModel(solving, lambda number: trouble if number > 0 else None)
    ran = run(model, "--max-retries", 2, "--input-cost", 1e-6, "--output-cost", 0)
    assert (ran.status, len(model.requests), episodes()[0]["ended"]) == (3, 4, "provider_error")
    assert [summary()[key] for key in ("complete", "unscored", "pass_rate", "partial_credit")] == [False, 1, None, None]
    assert run(ScriptedModel(solving)).status == 0
    assert [summary()[key] for key in ("complete", "pass_rate", "lost_cost_usd")] == [True, 1, pytest.approx(0.001)]


def test_a_server_that_fails_30_percent_of_requests_changes_no_score(run):
    def sloppy(prompt, turn):
        calls = mails(prompt)[: len(prompt) % 3]
        return Say(calls or [DONE]) if turn == 0 else Say([DONE])

    random = Random(0)
    flaky = ScriptedModel(
        sloppy, lambda _: random.choice([Fail(429), Fail(500), CUT]) if random.random() < 0.3 else None
    )
    clean = ScriptedModel(sloppy)
    for out, model in (("clean", clean), ("flaky", flaky)):
        assert run(model, "--seeds", 5, "--trials", 4, "--concurrency", 4, "--max-retries", 15, out=out).status == 0
    assert len(flaky.requests) > len(clean.requests) * 1.15
    assert summary("flaky") | {"seconds": 0, "domains": 0} == summary("clean") | {"seconds": 0, "domains": 0}
    assert [episode["assertions"] for episode in episodes("flaky")] == [
        episode["assertions"] for episode in episodes("clean")
    ]
    assert 0 < summary("clean")["partial_credit"] < 1


def test_retry_after_is_honoured(run, monkeypatch):
    waits, wait = [], failures._wait
    monkeypatch.setattr(failures, "_wait", lambda *arguments: waits.append(wait(*arguments)) or 0)
    assert (
        run(ScriptedModel(solving, lambda number: None if number else Fail(429, headers={"retry-after": "150"}))).status
        == 0
    )
    assert waits == [150]


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (Fail(401, f"Incorrect API key provided: {KEY}"), "refused the key in MY_KEY"),
        (Fail(404, "No such model"), "does not know the model 'local'"),
        (Fail(429, "You exceeded your current quota", "insufficient_quota"), "quota or credit is exhausted"),
        (Fail(400, "Unsupported parameter: temperature"), "Unsupported parameter"),
        (Fail(400, "max_tokens is too large: the maximum context length is 8192"), "is too large"),
    ],
)
def test_a_fault_of_the_setup_stops_the_run_at_once_with_one_message(run, monkeypatch, failure, message):
    monkeypatch.setenv("MY_KEY", KEY)
    model = ScriptedModel(solving, lambda _: failure)
    ran = run(model, "--api-key-var", "MY_KEY", "--trials", 30, "--concurrency", 2)
    assert (ran.status, ran.err.count(message)) == (3, 1)
    assert len(model.requests) <= 2
    assert KEY not in ran.out + ran.err
    assert run(ScriptedModel(solving), name="corrected").status == 0


def test_a_server_that_is_not_there_stops_the_run(cli, api):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        ran = cli("run", "--tasks-dir", TASKS, "--model", "local", "--api", api, "--base-url", url)
    assert ran.status == 3
    assert "Nothing answers at 127.0.0.1" in ran.err


def test_every_turns_tokens_are_counted_once_and_priced_by_bucket(run, api):
    run(ScriptedModel(solving), name=PRICED[api])
    found = summary()
    assert [found[f"{bucket}_tokens"] for bucket in ("input", "cache_read", "output", "reasoning")] == [
        3000,
        1800,
        150,
        60,
    ]
    fresh, cached, output = (3, 0.3, 15) if api == "anthropic" else (2.5, 1.25, 10)
    assert found["cost_usd"] == pytest.approx((1200 * fresh + 1800 * cached + 150 * output) / 1e6)


def test_an_unpriced_model_costs_unknown_and_not_nothing(run):
    assert "cost unknown" in run(ScriptedModel(solving)).out
    assert summary()["cost_usd"] is None
    assert run(ScriptedModel(solving), "--max-cost", 5).status == 2


def test_the_spending_cap_pauses_mid_episode_and_no_turn_is_paid_for_twice(run):
    model, prices = (
        ScriptedModel(solving),
        ("--input-cost", 1e-3, "--output-cost", 0, "--trials", 2, "--concurrency", 1),
    )
    ran = run(model, *prices, "--max-cost", 5)
    assert (ran.status, len(model.requests)) == (3, 5)
    assert "--max-cost" in ran.err
    assert [episode["ended"] for episode in episodes()] == ["finished", "paused"]
    assert run(model, *prices, "--max-cost", 50).status == 0
    assert (len(model.requests), summary()["cost_usd"], summary()["pass_rate"]) == (6, 6, 1)
    assert model.requests[5] == model.requests[2]


def test_settings_reach_the_provider_and_no_key_reaches_the_folder(run, api):
    model = ScriptedModel(solving)
    flags = ["--reasoning-effort", "max", "--temperature", 0.5, "--max-tokens", 4000, "--api-key", KEY]
    run(model, *flags, "--headers", f"X-Proxy={KEY}", "--extra-body", json.dumps({"top_k": 3, "api_key": KEY}))
    sent, headers = model.requests[0], model.headers[0]
    expected = {
        "chat_completions": {"reasoning_effort": "max", "max_tokens": 4000},
        "responses": {"reasoning": {"effort": "max"}, "max_output_tokens": 4000, "store": False},
        "anthropic": {
            "output_config": {"effort": "max"},
            "thinking": {"type": "adaptive"},
            "cache_control": {"type": "ephemeral"},
        },
    }[api] | {"temperature": 0.5, "top_k": 3, "stream": True}
    assert {key: sent[key] for key in expected} == expected
    assert headers["x-proxy"] == KEY
    assert summary()["settings"]["reasoning_effort"] == "max"
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())


@pytest.mark.parametrize(
    ("effort", "lacks", "thinking"),
    [
        ("high", "adaptive", {"type": "enabled", "budget_tokens": 16384}),
        ("none", "disabled", {"type": "between_tools"}),
        ("none", "enabled", {"type": "disabled"}),
    ],
)
def test_anthropics_thinking_follows_what_the_model_supports(cli, host, effort, lacks, thinking):
    kinds = {kind: {"supported": kind != lacks} for kind in ("adaptive", "enabled", "disabled", "between_tools")}
    model = ScriptedModel(
        solving, about={"id": "claude-x", "max_tokens": 64000, "capabilities": {"thinking": {"types": kinds}}}
    )
    cli("run", "--tasks-dir", TASKS, "--model", "claude-x", "--base-url", host(model), "--reasoning-effort", effort)
    assert (model.requests[0]["thinking"], model.requests[0]["max_tokens"]) == (thinking, 64000)


def chat_with(monkeypatch, edit):
    def edited(*turn, chat=scripted.chat):
        whole, chunks = chat(*turn)
        return whole, edit(chunks)

    monkeypatch.setattr(scripted, "chat", edited)


def test_a_turn_that_the_server_aborts_is_an_outage(cli, host, monkeypatch):
    chat_with(monkeypatch, lambda chunks: [{"choices": [{"delta": {}, "finish_reason": "abort"}]}])
    cli("run", "--tasks-dir", TASKS, "--model", "m", "--base-url", host(ScriptedModel(solving)), "--out", "run")
    assert episodes()[0]["ended"] == "provider_error"


def test_content_may_be_streamed_as_text_and_as_parts(cli, host, monkeypatch):
    pieces = ["", [{"type": "thinking", "thinking": "Hm."}]]
    chat_with(monkeypatch, lambda chunks: [{"choices": [{"delta": {"content": piece}}]} for piece in pieces] + chunks)
    cli("run", "--tasks-dir", TASKS, "--model", "m", "--base-url", host(ScriptedModel(solving)), "--out", "run")
    assert (episodes()[0]["turns"][0]["text"], summary()["pass_rate"]) == ("Looking.", 1)


def test_a_cap_that_cannot_be_kept_pauses_between_whole_turns(cli, host, monkeypatch):
    chat_with(monkeypatch, lambda chunks: chunks[:-1])
    flags = ["--model", "gpt-4o", "--api", "chat_completions", "--base-url", host(ScriptedModel(solving))]
    assert "cannot be kept" in cli("run", "--tasks-dir", TASKS, *flags, "--max-cost", 5, "--out", "run").err
    assert [episodes()[0][key] for key in ("ended", "turn_count", "call_count")] == ["paused", 1, 1]
