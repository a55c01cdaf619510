"""A board with a public set, a held-out set and two submitters."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.scripted import ScriptedModel
from tests.tiny import TASKS, solving

SECRET = "a dummy secret\nof two lines"


def set_up(cli, monkeypatch, database="leaderboard.db", tasks=TASKS):
    """Gives Ada's and Eve's tokens, with Ada's in the environment."""
    monkeypatch.setenv("AUTOMATIONBENCH_DB", database)
    Path("secret.txt").write_text(SECRET)
    flags = ["--tasks-dir", tasks, "--seeds", 2]
    assert (
        cli("pack", *flags, "--secret-file", "secret.txt", "--difficulty", "standard", "--out", "set.pack").status == 0
    )
    assert cli("leaderboard", "add-set", "public", *flags).status == 0
    assert cli("leaderboard", "add-set", "winter", "--pack", "set.pack", "--against", "public").status == 0
    tokens = [
        cli("leaderboard", "issue-token", name, "--quota", quota).out.strip()
        for name, quota in (("Ada", 3), ("Eve", 1))
    ]
    monkeypatch.setenv("AUTOMATIONBENCH_TOKEN", tokens[0])
    return tokens


@contextmanager
def server_process():
    command = [sys.executable, "-m", "automationbench", "leaderboard", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def survives_a_kill_mid_submission(cli, host, monkeypatch, database):
    """The board dies after the mails went. Any that were lost or repeated would fail the task."""
    token = bearer(set_up(cli, monkeypatch, database)[0])
    monkeypatch.setattr("automationbench.leaderboard.submitting.TRIES", 1)

    def kill(number):
        if number == 2:
            process.kill()
            process.wait()

    model = ScriptedModel(solving, kill)
    flags = ["--set", "winter", "--model", "m", "--base-url", host(model)]
    with server_process() as (process, url):
        assert cli("submit", "--to", url, *flags).status == 3
    with server_process() as (process, url):
        stored = httpx.post(f"{url}sets/winter/submissions", json={"model": "m"}, headers=token)
        skipping = {"number": 99, "tool": "finish"}
        refusal = httpx.post(f"{url}submissions/{stored.json()['id']}/episodes/0/calls", json=skipping, headers=token)
        assert "next call is number 3" in refusal.text
        assert cli("submit", "--to", url, *flags).status == 0
    with server_process() as (process, url):
        (row,) = httpx.get(f"{url}leaderboard.json").json()["tables"][0]["rows"]
    assert (row["pass_rate"]["mean"], row["episodes"], len(model.requests)) == (1, 1, 3)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
