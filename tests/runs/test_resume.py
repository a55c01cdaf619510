import gc
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from automationbench.episodes.episode import Episode
from automationbench.runs import store
from automationbench.runs.store import open_store
from tests.scripted import APIS, Say, ScriptedModel
from tests.tiny import TASKS, episodes, mail, solving, summary

ROOT = Path(__file__).parents[2]
KILLS = int(os.environ.get("KILLS", "3"))


def start(*arguments, **options):
    command = [sys.executable, "-m", "automationbench.run", "--tasks-dir", TASKS, "--out", "run", *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    return subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )


def finished():
    return {(episode["seed"], episode["trial"]): episode for episode in episodes() if episode["ended"] == "finished"}


def test_kills_at_random_moments_lose_and_double_no_episode(cli, host):
    """`KILLS=20` is the full test."""
    random, reached, kept = Random(0), threading.Event(), {}
    model = ScriptedModel(solving, lambda number: reached.set() if number >= threshold else None)
    flags = ["--model", "local", "--base-url", host(model), "--trials", 12 * KILLS, "--concurrency", 3]
    for _ in range(KILLS):
        threshold = len(model.requests) + random.randint(6, 14)
        reached.clear()
        with start(*flags) as process:
            assert reached.wait(120)
            time.sleep(random.random() / 30)
            process.kill()
        now = finished()
        assert {slot: now.get(slot) for slot in kept} == kept
        kept = now
    assert 0 < len(kept) < 12 * KILLS
    before = len(model.requests)
    assert cli("run", "--tasks-dir", TASKS, "--out", "run", *flags).status == 0
    assert len(model.requests) - before == 3 * (12 * KILLS - len(kept))
    assert {slot: finished()[slot] for slot in kept} == kept
    assert [episode["trial"] for episode in episodes()] == list(range(12 * KILLS))


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_ctrl_c_keeps_the_turns_that_were_paid_for(cli, host):
    def interrupt(number):
        if number == 2:
            process.send_signal(signal.SIGINT)
            process.wait(60)

    model = ScriptedModel(solving, interrupt)
    flags = ["--model", "local", "--base-url", host(model)]
    with start(*flags) as process:
        assert b"Interrupted" in process.communicate()[1]
    assert (process.returncode, episodes()[0]["ended"], episodes()[0]["turn_count"]) == (3, "paused", 2)
    assert cli("run", "--tasks-dir", TASKS, "--out", "run", *flags).status == 0
    assert (len(model.requests), summary()["pass_rate"]) == (4, 1)


def test_a_full_disk_stops_the_run_and_keeps_what_was_saved(cli, monkeypatch):
    def small(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 14")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(store.sqlite3, "connect", small)
        ran = cli("run", "--tasks-dir", TASKS, "--out", "run", "--trials", 30)
    kept = finished()
    assert (ran.status, "disk is full" in ran.err, 0 < len(kept) < 30) == (3, True, True)
    assert cli("run", "--tasks-dir", TASKS, "--out", "run", "--trials", 30).status == 0
    assert {slot: finished()[slot] for slot in kept} == kept
    assert len(episodes()) == 30


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--model", "other"], "model was local and is now other"),
        (["--reasoning-effort", "high"], "reasoning effort was None and is now high"),
        (["--toolset", "actions"], "toolset was api and is now actions"),
        (["--seed", 4], "seed was 0 and is now 4"),
        (["--difficulty", "hard"], "difficulty was standard and is now hard"),
    ],
)
def test_a_resume_with_other_settings_is_refused_by_name(cli, host, change, named):
    flags = [
        "run",
        "--tasks-dir",
        TASKS,
        "--out",
        "run",
        "--model",
        "local",
        "--base-url",
        host(ScriptedModel(solving)),
    ]
    cli(*flags)
    before = Path("run/run.db").read_bytes()
    ran = cli(*flags, *change)
    assert (ran.status, named in ran.err) == (2, True)
    assert Path("run/run.db").read_bytes() == before
    assert cli(*flags, "--concurrency", 2, "--trials", 2).status == 0


def test_a_resume_after_a_task_was_edited_is_refused(cli):
    file = shutil.copytree(TASKS, Path("mine")) / "tiny" / "pass_on_a_figure.py"
    cli("run", "--tasks-dir", "mine", "--out", "run")
    file.write_bytes(file.read_bytes().replace(b"Mail ", b"Please mail "))
    ran = cli("run", "--tasks-dir", "mine", "--out", "run")
    assert (ran.status, "task digest of tiny.pass_on_a_figure" in ran.err) == (2, True)


def test_one_run_at_a_time_in_a_folder(cli):
    with open_store(Path("run"), write=True, create=True):
        ran = cli("run", "--tasks-dir", TASKS, "--out", "run")
    assert (ran.status, "Another run is using" in ran.err) == (2, True)


@pytest.mark.parametrize(
    "command", [["export", "run"], ["run", "--tasks-dir", TASKS, "--out", "run"]], ids=["export", "run"]
)
def test_a_folder_that_cannot_be_read_is_named_and_left_alone(cli, command):
    cli("run", "--tasks-dir", TASKS, "--out", "run")
    file = Path("run/run.db")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE run SET format = 99")
    for content, cause in (
        (file.read_bytes(), "format 99"),
        (b"not a database, but long enough" * 9, "not a database"),
    ):
        file.write_bytes(content)
        ran = cli(*command)
        assert (ran.status, cause in ran.err, file.read_bytes()) == (2, True, content)


@pytest.mark.parametrize(("api", "encoding"), list(zip(APIS, ("ascii", "cp1252", "ascii"), strict=True)))
def test_a_japanese_name_survives_a_narrow_locale(cli, host, api, encoding):
    def script(prompt, turn):
        return Say([mail(prompt.split()[-4], "山田様")], "山田") if turn == 0 else Say()

    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": encoding}
    flags = ["--model", "local", "--api", api, "--base-url", host(ScriptedModel(script)), "--export-json", "all.json"]
    with start(*flags, env=narrow) as process:
        printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert rb"\u5c71\u7530" in printed
    (episode,) = json.loads(Path("all.json").read_bytes())["episodes"]
    assert (episode["turns"][0]["text"], "山田" in episode["prompt"]) == ("山田", True)


def test_finished_episodes_are_not_kept_in_memory(cli, monkeypatch):
    alive, save = [], store.Store.save

    def counting(self, *rows):
        save(self, *rows)
        if rows[0].trial in (10, 59):
            gc.collect()
            alive.append(sum(type(thing) in (Episode, store.Transcript) for thing in gc.get_objects()))

    monkeypatch.setattr(store.Store, "save", counting)
    cli("run", "--tasks-dir", TASKS, "--trials", 60, "--concurrency", 2)
    assert alive[1] <= alive[0]
