import json
from pathlib import Path

import automationbench as ab
from tests.tiny import DONE, TASK, TASKS, episodes, mails, summary


def test_a_play_keeps_its_state_and_ends_as_an_ordinary_run(cli):
    started = cli("play", "start", TASK, "--tasks-dir", TASKS, "--out", "run")
    (tool, arguments), second = mails(started.out)
    assert '"status":200' in cli("play", "call", "run", tool, json.dumps(arguments)).out
    assert [episodes()[0][key] for key in ("ended", "assertions", "partial_credit")] == ["paused", [], None]
    several = [{"tool": name, "arguments": given} for name, given in (second, ("nonsense", {}))]
    assert len(cli("play", "call", "run", json.dumps(several)).out.splitlines()) == 2
    assert cli("play", "finish", "run", "--status", "done").out.startswith("Passed. 2 of 2")
    assert (summary()["pass_rate"], episodes()[0]["ended"], len(episodes()[0]["calls"])) == (1, "finished", 4)


def test_a_finished_play_takes_no_more_calls_and_no_later_claim(cli):
    cli("play", "start", TASK, "--tasks-dir", TASKS, "--out", "run")
    assert "told: expected a message" in cli("play", "finish", "run").out
    assert cli("play", "call", "run", DONE[0], json.dumps(DONE[1])).status == 2
    assert json.loads(cli("play", "finish", "run", "--status", "done", "--json").out)["claim"] is None
    assert cli("play", "start", TASK, "--tasks-dir", TASKS, "--out", "run").status == 2


def test_a_malformed_list_of_calls_makes_none_of_them(cli):
    cli("play", "start", TASK, "--tasks-dir", TASKS, "--out", "run")
    for calls in ('[{"tool": "sha256"}, {"name": "finish"}]', '[{"tool": "sha256"'):
        assert cli("play", "call", "run", calls).status == 2
    assert episodes()[0]["calls"] == []


def test_a_new_scenario_passes_every_proof_and_a_broken_one_exits_1(cli):
    assert "Wrote my_tasks/sales/big_orders.py" in cli("new", "sales.big_orders").out.replace("\\", "/")
    assert cli("new", "sales.big_orders").status == 2
    ran = cli("validate", "--tasks-dir", "my_tasks", "--workers", 2)
    assert (ran.status, "1 of 1 scenarios hold" in ran.out) == (0, True)
    file = Path("my_tasks/sales/big_orders.py")
    file.write_text(file.read_text().replace("post.author == cfo or", "True or"))
    ran = cli("validate", "--tasks-dir", "my_tasks", "--workers", 1, "--proof", "reference")
    assert (ran.status, "sales.big_orders fails 'reference' on seed 0" in ran.err) == (1, True)


def test_a_task_file_that_cannot_be_loaded_is_named(cli):
    Path("bad").mkdir()
    Path("bad/one.py").write_text("@scenario()\ndef one(:\n")
    ran = cli("tasks", "list", "--tasks-dir", "bad")
    assert (ran.status, "one.py cannot be loaded: SyntaxError" in ran.err) == (2, True)


def test_tasks_and_apps_can_be_looked_at(cli):
    listed = json.loads(cli("tasks", "list", "--domain", "finance", "--json").out)
    assert [task["id"] for task in listed] == ab.list_tasks("finance")
    assert "not_our_malt" in cli("tasks", "show", "reconcile_supplier_statement").out
    apps = json.loads(cli("apps", "--json").out)
    assert (len(apps), sum(app["endpoints"] for app in apps) > 1000) == (47, True)
    assert "/messages/send" in cli("apps", "gmail").out
