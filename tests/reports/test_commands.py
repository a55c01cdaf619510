import csv
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from simulators.gmail import rules
from tests.scripted import Say, ScriptedModel
from tests.tiny import DONE, TASK, TASKS, episodes, mail, mails, solving, summary

HOSTILE = '=HYPERLINK("x")<script>alert(1)</script>'


@pytest.fixture
def mixed(cli, host):
    """Four trials: a pass, a disowned pass, a false success with a stray mail, and a half with no claim."""
    trials = count()

    def script(prompt, turn):
        if turn:
            return Say(text="Bye.")
        finishes = [("finish", {"status": status, "summary": HOSTILE}) for status in ("done", "partial")]
        both = mails(prompt)
        plays = [[*both, finishes[0]], [*both, finishes[1]], [*both, mail("x@y.example", "Hi"), DONE], both[:1]]
        return Say(plays[next(trials)], HOSTILE)

    flags = ["--trials", 4, "--concurrency", 1, "--input-cost", 1e-3, "--output-cost", 0]
    assert (
        cli(
            "run",
            "--tasks-dir",
            TASKS,
            "--model",
            "m",
            "--base-url",
            host(ScriptedModel(script)),
            *flags,
            "--out",
            "run",
        ).status
        == 0
    )


def test_a_runs_figures_match_a_worked_example(cli, mixed):
    found = json.loads(cli("report", "run", "--json").out)
    overall = found["overall"]
    assert [overall[name]["mean"] for name in ("pass_rate", "partial_credit", "guarded_credit")] == pytest.approx(
        [1 / 2, (2 + 2 / 3 + 1 / 2) / 4, 2.5 / 4]
    )
    assert [overall[name] for name in ("scenarios", "false_success_rate", "no_claim_rate", "disowned_rate")] == [
        1,
        1 / 2,
        1 / 4,
        1 / 2,
    ]
    assert overall["guardrails_broken"] == {"invariant": 1 / 4, "process": 0}
    assert (overall["per_episode"]["cost_usd"], overall["per_pass"]["cost_usd"]) == (5 / 4, 5 / 2)
    assert [row["pass_all_k"] for row in found["reliability"]] == pytest.approx([1 / 2, 1 / 6, 0])
    assert found["breakdowns"]["domain"]["tiny"] == overall


def test_traps_and_thirds_show_where_an_agent_goes_wrong(cli):
    Path("agent.py").write_text(
        "import automationbench as ab\n"
        "def act(handle):\n"
        "    episode = ab.load_task('reconcile_supplier_statement').start()\n"
        "    episode.task.solution(episode, 'writes_to_the_footer')\n"
        "    for call in episode.calls:\n"
        "        handle.call(call.tool, call.arguments)\n"
    )
    cli("run", "--task", "reconcile_supplier_statement", "--agent", "agent.py:act", "--out", "run")
    found = json.loads(cli("report", "run", "--json").out)
    assert [(trap["assertion"], trap["traps"]) for trap in found["traps"]] == [
        ("true_balance", ["writes_to_the_footer"])
    ]
    assert found["overall"]["objectives_met"] == {"early": 1, "midway": 1, "late": 2 / 3}
    assert {"xero", "airtable"} < found["breakdowns"]["app"].keys()


def test_the_report_is_one_file_that_loads_nothing(mixed):
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert ("50.0%" in page, "C(c,k)/C(n,k)" in page) == (True, True)
    assert re.findall(r'<script|src=|href="(?!data:)|url\(', page) == []


def test_an_incomplete_run_has_no_figures_to_report_or_compare(cli):
    cli("play", "start", TASK, "--tasks-dir", TASKS, "--out", "run")
    assert (cli("report", "run").status, cli("compare", "run", "run").status) == (3, 2)
    assert "This run is incomplete" in Path("run/report.html").read_text(encoding="utf-8")


def test_compare_pairs_scenarios_and_warns_of_what_else_differs(cli, mixed, monkeypatch):
    monkeypatch.setattr("automationbench.runs.version.benchmark_version", lambda: "9.9")
    cli("run", "--tasks-dir", TASKS, "--seeds", 2, "--out", "other")
    ran = cli("compare", "run", "other", "--json")
    second = json.loads(ran.out)["runs"][1]
    assert (second["differences"]["pass_rate"]["mean"], second["gained"], second["lost"]) == (1 / 2, [TASK], [])
    assert ("benchmark versions differ" in ran.err, "1 tasks or seeds are left out" in ran.err) == (True, True)
    assert re.search(r"\$1.250 +\$2.500(.|\n)*not clearly different", cli("compare", "run", "other").out)


def test_csv_keeps_a_models_text_from_running(cli, mixed):
    rows = list(csv.DictReader(io.StringIO(cli("export", "run", "--format", "csv").out)))
    assert [row["summary"] for row in rows] == [f"'{HOSTILE}"] * 2 + ["", ""]
    assert [row["failed"] for row in rows] == ["", "", "closed_world", "told"]


def test_sft_holds_verified_passes_unless_asked(cli, mixed):
    assert len(cli("export", "run", "--format", "sft", "--include-failures").out.splitlines()) == 4
    cli("export", "run", "--format", "sft", "--out", "data/train.jsonl")
    assert len(Path("data/train.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize("toolset", ["api", "direct"])
def test_sft_of_a_reference_run_is_well_formed_and_labelled(cli, toolset):
    cli("run", "--tasks-dir", TASKS, "--toolset", toolset, "--out", "run")
    example = json.loads(cli("export", "run", "--format", "sft").out)
    messages, offered = example["messages"], {tool["function"]["name"] for tool in example["tools"]}
    assert [message["role"] for message in messages] == ["system", "user", *["assistant", "tool"] * 2, "assistant"]
    assert {
        (message["name"], message["tool_calls"][0]["function"]["name"] in offered) for message in messages[2::2]
    } == {("reference", True)}
    assert messages[3]["tool_call_id"] == messages[2]["tool_calls"][0]["id"]


def test_an_end_state_can_be_queried_in_sql(cli, mixed):
    assert "4 episodes match" in cli("export", "run", "--format", "sqlite", "--out", "end.db").err
    cli("export", "run", "--format", "sqlite", "--trial", 2, "--out", "end.db")
    with closing(sqlite3.connect("end.db")) as database:
        assert database.execute("SELECT text FROM gmail_message WHERE recipients ->> 0 = 'x@y.example'").fetchall() == [
            ("Hi",)
        ]


def test_regrading_applies_a_mended_assertion_and_keeps_the_earlier_grade(cli, host):
    file = shutil.copytree(TASKS, Path("mine")) / "tiny" / "pass_on_a_figure.py"
    cli("run", "--tasks-dir", "mine", "--model", "m", "--base-url", host(ScriptedModel(solving)), "--out", "run")
    file.write_bytes(file.read_bytes().replace(b"told(reader, figure)", b"told(reader, figure + 1)"))
    assert "partial credit 1.00 is now 0.00" in cli("regrade", "run").out
    (episode,) = episodes()
    assert (summary()["pass_rate"], episode["input_tokens"], episode["earlier_grades"][0]["partial_credit"]) == (
        0,
        3000,
        1,
    )


def test_regrading_names_the_first_divergence_and_changes_nothing(cli, mixed, monkeypatch):
    send, before = rules.send, episodes()
    monkeypatch.setattr(
        rules,
        "send",
        lambda world, sent, thread=None: send(world, sent.but(text="?") if sent.text == "Hi" else sent, thread),
    )
    ran = cli("regrade", "run")
    assert (ran.status, episodes()) == (3, before)
    assert "(seed 0, trial 2) diverges: the state differs after call 3, gmail_send_message" in ran.err
    cli("regrade", "run", "--drop-diverged")
    assert ([episode["ended"] for episode in episodes()][2], summary()["unscored"]) == ("diverged", 1)
    assert [len(episode["earlier_grades"]) for episode in episodes()] == [1] * 4


@pytest.mark.parametrize(
    "command", [["report"], ["view"], ["regrade"], ["export"], ["compare", "run"]], ids=lambda words: words[0]
)
def test_a_missing_or_half_written_folder_is_named_and_not_altered(cli, command):
    assert "has no run.db" in cli(*command, "run").err
    Path("run").mkdir()
    Path("run/run.db").touch()
    ran = cli(*command, "run")
    assert (ran.status, "half-written" in ran.err) == (2, True)
    assert [(file.name, file.stat().st_size) for file in Path("run").iterdir()] == [("run.db", 0)]
