import json
from pathlib import Path

import pytest

import automationbench as ab
from tests.scripted import Say, ScriptedModel
from tests.tiny import DONE, TASK, TASKS, episodes, summary

STATEMENT = "finance.reconcile_supplier_statement"


def replaying(calls):
    return ScriptedModel(lambda prompt, turn: Say([calls[turn]]))


def calls_of(slip=None):
    task = ab.load_task(STATEMENT)
    episode = task.start()
    task.solution(episode, slip)
    return [(call.tool, call.arguments) for call in episode.calls]


def test_with_no_model_the_reference_runs_and_says_so(cli):
    ran = cli("run", "--domain", " Finance, HR", "--limit", 2, "--out", "run")
    assert (ran.status, "measures no model" in ran.out, "100.0%" in ran.out) == (0, True, True)
    expected = {"format": 1, "complete": True, "episodes": 2, "unscored": 0, "pass_rate": 1, "cost_usd": None}
    assert {key: summary()[key] for key in expected} == expected
    assert summary()["domains"]["finance"]["guarded_credit"] == 1


def test_a_model_completes_a_finance_task_through_the_openai_sdk(cli, host):
    def script(prompt, turn):
        return Say([calls[turn]]) if prompt == request else Say(text="Not today.")

    calls, request = calls_of(), ab.load_task(STATEMENT).prompt
    tasks, url = ",".join([STATEMENT, *ab.list_tasks("finance")[:3]]), host(ScriptedModel(script))
    ran = cli("run", "--task", tasks, "--model", "scripted", "--base-url", url, "--out", "run")
    assert ran.status == 0
    assert [episode["task"] for episode in episodes() if episode["task_completed_correctly"]] == [STATEMENT]
    assert summary()["pass_rate"] == 1 / 4


def test_a_model_that_takes_a_decoy_gets_exact_partial_credit_and_the_reason(cli, host):
    """Of three loads that went back, wholly or in part, it books one and leaves two bills and a discount standing.

    That spoils the balance too, so it meets 5 of 9 objectives and breaks one guardrail.
    """
    url = host(replaying(calls_of("trusts_the_gate")))
    ran = cli(
        "run", "--domain", "finance", "--task", STATEMENT, "--model", "scripted", "--base-url", url, "--out", "run"
    )
    (episode,) = map(json.loads, cli("export", "run", "--format", "episodes").out.splitlines())
    scores = ("partial_credit", "task_completed_correctly", "guarded_credit", "false_success")
    assert [episode[score] for score in scores] == [5 / 10, False, 0, True]
    reasons = {result["name"]: result for result in episode["assertions"] if not result["passed"]}
    unmet = {"part_sent_back", "voided", "discount_lapsed", "true_balance"}
    assert reasons.keys() == {*unmet, "not_our_malt", "closed_world"}
    assert reasons["not_our_malt"]["found"].startswith("new xero.invoice")
    assert "scored 0.50. part_sent_back: expected" in ran.out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--domain", "fianance"], "Did you mean finance?"),
        (["--task", "finance.reconcile_suplier_statement"], f"Did you mean {STATEMENT}?"),
        (["--domian", "finance"], "--domain"),
        (["--task", STATEMENT, "--domain", "simple"], "is not in simple"),
        (["--agent", "refrence"], "Did you mean reference?"),
        (["--agent", "missing.py:act"], "no file missing.py"),
        (["--difficulty", "hrad"], "Did you mean hard?"),
        (["--tasks-dir", "nowhere"], "no folder of tasks"),
        (["--export-json", "other/run.db"], "a run's own files"),
        (["--model", "gpt-5"], "OPENAI_API_KEY is not set"),
        (["--model", "claude-opus-5"], "ANTHROPIC_API_KEY is not set"),
        (
            ["--model", "m", "--api-key-var", "UNSET_VARIABLE", "--base-url", "http://127.0.0.1:9"],
            "UNSET_VARIABLE is not set",
        ),
        (["--model", "m", "--api-key-var", "sk-dummy-pasted"], "not the key itself"),
        (["--model", "m", "--base-url", "127.0.0.1:9/v1"], "must start with http"),
        (["--model", "m", "--agent", "noop"], "not both"),
        (["--model", "m", "--api-key", "dummy", "--extra-body", "{oops"], "not valid JSON"),
        (["--model", "m", "--api-key", "dummy", "--input-cost", 3, "--output-cost", 15], "dollars a token"),
        (["--base-url", "http://127.0.0.1:9"], "need --model"),
    ],
)
def test_bad_usage_exits_2_with_advice_before_any_work(cli, arguments, advice):
    ran = cli("run", *arguments)
    assert (ran.status, advice in ran.err, list(Path().iterdir())) == (2, True, [])


def test_the_originals_spellings_work(cli):
    flags = [
        "--domains",
        "finance",
        "--skip",
        1,
        "--num-examples",
        2,
        "--max-concurrent",
        1,
        "--export-json",
        "out/all.json",
    ]
    assert cli("run", "--agent", "noop", *flags).status == 0
    exported = json.loads(Path("out/all.json").read_bytes())
    assert [episode["task"] for episode in exported["episodes"]] == ab.list_tasks("finance")[1:3]
    assert exported["summary"]["partial_credit"] == 0


def test_simple_tasks_stay_out_of_the_headline(cli):
    Path("agent.py").write_text(
        "def act(handle):\n    handle.call('finish', {'status': 'done' if 'quote' in handle.prompt else 'partial'})\n"
    )
    cli("run", "--task", f"simple.confirm_a_quote,{STATEMENT}", "--agent", "agent.py:act", "--out", "run")
    assert (summary()["false_success_rate"], summary()["domains"]["simple"]["false_success_rate"]) == (0, 1)


AGENT = """
from tests.tiny import mails

def act(handle):
    assert [name for name in dir(handle) if name[0] != "_"] == ["call", "fetch", "prompt", "system_prompt", "tools"]
    first, second = mails(handle.prompt)
    handle.call(*first)
    handle.fetch(**second[1])

async def later(handle):
    act(handle)

def crash(handle):
    raise KeyError("mine")
"""


@pytest.mark.parametrize(
    ("function", "status", "ended"), [("act", 0, "stopped"), ("later", 0, "stopped"), ("crash", 3, "agent_error")]
)
def test_a_users_function_gets_only_a_handle(cli, function, status, ended):
    Path("agent.py").write_text(AGENT)
    ran = cli("run", "--tasks-dir", TASKS, "--task", TASK, "--agent", f"agent.py:{function}", "--out", "run")
    assert (ran.status, episodes()[0]["ended"], summary()["pass_rate"]) == (status, ended, None if status else 1)
    assert not status or "KeyError: 'mine'" in ran.err


def test_a_generator_is_refused_as_an_agent(cli):
    Path("agent.py").write_text("def act(handle):\n    yield\n")
    assert "is a generator" in cli("run", "--agent", "agent.py:act").err


def test_a_bug_of_ours_is_unscored_and_never_the_models_failure(cli, host, monkeypatch):
    monkeypatch.setattr("simulators.gmail.rules.mailbox", lambda world: 1 / 0)
    profile = ("api_fetch", {"method": "GET", "url": "https://gmail.googleapis.com/gmail/v1/users/me/profile"})
    ran = cli(
        "run", "--tasks-dir", TASKS, "--model", "m", "--base-url", host(replaying([profile, DONE])), "--out", "run"
    )
    assert (ran.status, episodes()[0]["ended"], summary()["pass_rate"]) == (3, "harness_error", None)
