import json
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from automationbench.leaderboard import server
from automationbench.leaderboard.standings import _rows
from automationbench.leaderboard.tables import MAINTAINER, Graded, connect
from automationbench.leaderboard.uploads import upload_of
from automationbench.runs.packs import Pack
from automationbench.runs.store import open_store
from tests.leaderboard.board import bearer, set_up, survives_a_kill_mid_submission
from tests.loopback import serving
from tests.scripted import Say, ScriptedModel
from tests.tiny import TASK, TASKS, mails, solving


@pytest.fixture
def tokens(cli, monkeypatch):
    return set_up(cli, monkeypatch)


@pytest.fixture
def http(tokens, monkeypatch):
    monkeypatch.setattr(server, "MAX_UPLOAD", 100_000)
    with (
        serving(server.board_app(connect("leaderboard.db"))) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=bearer(tokens[0])) as client,
    ):
        yield client


def rows(http, name):
    return next(table["rows"] for table in http.get("/leaderboard.json").json()["tables"] if table["set"] == name)


def stored():
    with closing(sqlite3.connect("leaderboard.db")) as database:
        return [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("submission", "graded")]


def public_upload(cli, *flags):
    cli("run", "--tasks-dir", TASKS, "--seeds", 2, "--out", "run", *flags)
    with open_store(Path("run")) as store:
        return upload_of(store).model_dump()


def test_it_ships_empty_and_keeps_no_token(http, tokens):
    assert (rows(http, "public"), rows(http, "winter")) == ([], [])
    assert tokens[0].encode() not in Path("leaderboard.db").read_bytes()


def test_an_edited_score_counts_for_nothing(cli, http):
    public_upload(cli, "--agent", "noop")
    with closing(sqlite3.connect("run/run.db")) as database, database:
        database.execute("UPDATE outcome SET task_completed_correctly = 1, partial_credit = 1, guarded_credit = 1")
    assert cli("submit", "run", "--to", http.base_url).status == 0
    assert [(row["pass_rate"]["mean"], row["verified"], row["rank"]) for row in rows(http, "public")] == [
        (0, False, None)
    ]
    assert "already submitted" in cli("submit", "run", "--to", http.base_url).err


def test_a_bad_upload_gets_a_clear_4xx_and_stores_nothing(cli, http):
    good = public_upload(cli)
    first, second = good["episodes"]
    cases = [
        (good | {"episodes": [first]}, 400, "incomplete"),
        (good | {"episodes": [first, first, second]}, 400, "incomplete"),
        (good | {"episodes": []}, 400, "incomplete"),
        (good | {"episodes": [first, second | {"digest": "0" * 16}]}, 400, "Unknown task digest"),
        (good | {"episodes": [first, second | {"partial_credit": 1}]}, 422, "partial_credit"),
        (good | {"version": "0.0.1"}, 409, "benchmark 0.0.1"),
        (good | {"model": "a\x00b"}, 422, "printable"),
        (good | {"model": "x" * 200_000}, 413, ""),
        ([], 422, "Malformed"),
    ]
    for body, status, words in cases:
        response = http.post("/sets/public/runs", json=body)
        assert (response.status_code, words in response.text) == (status, True)
    assert http.post("/sets/public/runs", content=b"{").status_code == 422
    assert http.post("/sets/winter/runs", json=good).status_code == 400
    assert http.post("/sets/summer/runs", json=good).status_code == 404
    cli("leaderboard", "revoke-token", "Ada")
    assert http.post("/sets/public/runs", json=good).status_code == 401
    assert stored() == [0, 0]


def test_a_task_has_one_attempt_and_belongs_to_its_submitter(http, tokens):
    id = http.post("/sets/winter/submissions", json={"model": "m"}).json()["id"]
    path = f"/submissions/{id}/episodes/0"
    first, second = (
        {"number": 0, "tool": tool, "arguments": given} for tool, given in mails(http.get(path).json()["prompt"])
    )
    answers = [http.post(f"{path}/calls", json=call) for call in (first, first, second)]
    assert (answers[0].json(), answers[2].status_code) == (answers[1].json(), 409)
    eve = bearer(tokens[1])
    tries = [
        http.get(path, headers=eve),
        http.get(f"/submissions/{id}", headers=eve),
        http.post(f"{path}/finish", json={}, headers=eve),
    ]
    assert [response.status_code for response in (*tries, http.post(f"{path}/calls", json=second, headers=eve))] == [
        404
    ] * 4
    assert (http.get(f"/submissions/{id}").json()["scores"], rows(http, "winter")) == (None, [])
    http.post(f"{path}/finish", json={})
    assert [http.get(path).status_code, http.post(f"{path}/calls", json=second | {"number": 1}).status_code] == [
        409,
        409,
    ]
    assert http.get(f"/submissions/{id}").json()["scores"]["guarded_credit"]["mean"] == 0.5


def test_each_submission_spends_quota_at_its_start_on_a_round_not_yet_seen(http, tokens):
    def begin(model, token):
        return http.post("/sets/winter/submissions", json={"model": model}, headers=bearer(token))

    ids = [begin(model, tokens[0]).json()["id"] for model in ("one", "one", "two")]
    assert len({http.get(f"/submissions/{id}/episodes/0").json()["prompt"] for id in ids}) == len(set(ids)) == 2
    assert "seen every round" in begin("three", tokens[0]).text
    assert (begin("one", tokens[1]).status_code, "quota of 1" in begin("two", tokens[1]).text) == (200, True)


def test_no_reply_holds_a_private_assertion_seed_or_name(cli, host, http, monkeypatch):
    replies, send = [], httpx.Client.send
    monkeypatch.setattr(
        httpx.Client, "send", lambda *given, **named: replies.append(send(*given, **named)) or replies[-1]
    )
    model = ScriptedModel(lambda prompt, turn: Say(mails(prompt)[:1]) if turn == 0 else Say())
    ran = cli("submit", "--to", http.base_url, "--set", "winter", "--model", "m", "--base-url", host(model))
    assert (ran.status, "50.0%" in ran.out) == (0, True)
    for page in ("/", "/guarded.html", "/leaderboard.json", "/openapi.json"):
        assert http.get(page).is_success
    seen = "".join(reply.text for reply in replies) + ran.out + ran.err
    assert len(replies) == 9
    for private in (
        "$mentions",
        '"told"',
        "expected",
        TASK.partition(".")[2],
        *(str(task.seed) for _, task in Pack(Path("set.pack")).tasks()),
    ):
        assert private not in seen


def test_a_maintainers_run_is_verified_and_shows_its_gap_in_the_static_site_too(cli, host, http):
    lazy = ScriptedModel(lambda prompt, turn: Say())
    cli(
        "run",
        "--tasks-dir",
        TASKS,
        "--seeds",
        2,
        "--model",
        "m",
        "--base-url",
        host(ScriptedModel(solving)),
        "--out",
        "open",
    )
    cli("run", "--pack", "set.pack", "--model", "m", "--base-url", host(lazy), "--out", "closed")
    assert "Use `leaderboard verify`" in cli("submit", "closed", "--to", http.base_url).err
    assert "Unknown task digest" in cli("leaderboard", "verify", "open", "--set", "winter").err
    for folder, name in (("open", "public"), ("closed", "winter")):
        assert cli("leaderboard", "verify", folder, "--set", name).status == 0
    (row,) = rows(http, "winter")
    assert (row["verified"], row["rank"]["pass_rate"], row["public_gap"]["pass_rate"], row["domains"]) == (
        True,
        1,
        1,
        {},
    )
    cli("leaderboard", "export", "--out", "site")
    assert Path("site/guarded.html").read_text(encoding="utf-8") == http.get("/guarded.html").text
    assert json.loads(Path("site/leaderboard.json").read_bytes()) == http.get("/leaderboard.json").json()


def test_benchmark_versions_get_tables_of_their_own(cli, http, monkeypatch):
    upload = public_upload(cli)
    http.post("/sets/public/runs", json=upload)
    monkeypatch.setattr("automationbench.leaderboard.uploads.benchmark_version", lambda: "9.9")
    http.post("/sets/public/runs", json=upload | {"version": "9.9"})
    tables = [table for table in http.get("/leaderboard.json").json()["tables"] if table["set"] == "public"]
    assert [(table["version"], len(table["rows"])) for table in tables] == [(upload["version"], 1), ("9.9", 1)]


def test_rows_share_a_rank_unless_one_is_clearly_better():
    def grades(passes):
        return [Graded(task=f"d.t{n}", passed=n < passes, partial_credit=0, guarded_credit=0) for n in range(60)]

    entries = {
        ("a", None, MAINTAINER): grades(40),
        ("b", None, MAINTAINER): grades(39),
        ("c", None, MAINTAINER): grades(15),
        ("d", None, "Eve"): grades(60),
    }
    assert [(row["model"], row["rank"] and row["rank"]["pass_rate"]) for row in _rows(entries, {}, True)] == [
        ("a", 1),
        ("b", 1),
        ("c", 3),
        ("d", None),
    ]


def test_on_sqlite_the_board_survives_a_kill_mid_submission(cli, host, monkeypatch):
    survives_a_kill_mid_submission(cli, host, monkeypatch, "leaderboard.db")
