import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.leaderboard.board import SECRET
from tests.scripted import ScriptedModel
from tests.tiny import TASKS, episodes, solving, summary


def pack(cli, secret, *flags, tasks=TASKS):
    Path("secret.txt").write_bytes(secret)
    return cli("pack", "--tasks-dir", tasks, "--secret-file", "secret.txt", "--out", "set.pack", *flags)


def test_the_same_secret_gives_the_same_bytes_however_it_was_saved(cli):
    windows = SECRET.replace("\n", "\r\n") + "\r\n"
    saved = [SECRET.encode(), f"{SECRET}\n".encode("utf-8-sig"), windows.encode(), windows.encode("utf-16")]
    (printed,) = {pack(cli, secret).out for secret in saved}
    content = Path("set.pack").read_bytes()
    assert printed.split()[0] == hashlib.sha256(content).hexdigest()
    assert json.loads(content.splitlines()[0])["difficulty"] == "hard"
    assert pack(cli, f"{SECRET}!".encode()).out != printed
    assert "could be guessed" in pack(cli, b"short").err


def test_a_pack_runs_and_regrades_without_its_scenarios_and_the_run_names_no_seed(cli, host):
    pack(cli, SECRET.encode(), "--seeds", 2, "--difficulty", "standard", tasks=shutil.copytree(TASKS, "mine"))
    shutil.rmtree("mine")
    assert (
        cli(
            "run",
            "--pack",
            "set.pack",
            "--seeds",
            2,
            "--model",
            "m",
            "--base-url",
            host(ScriptedModel(solving)),
            "--out",
            "run",
        ).status
        == 0
    )
    assert (summary()["pass_rate"], [episode["seed"] for episode in episodes()]) == (1, [0, 1])
    assert "0 grades changed" in cli("regrade", "run").out
    assert "holds no solutions" in cli("run", "--pack", "set.pack").err
    assert "has 2 rounds" in cli("run", "--pack", "set.pack", "--seeds", 3, "--agent", "noop").err


def test_an_unsolvable_task_writes_no_pack(cli):
    file = shutil.copytree(TASKS, Path("mine")) / "tiny" / "pass_on_a_figure.py"
    file.write_bytes(file.read_bytes().replace(b"told(reader, figure)", b"told(reader, figure + 1)"))
    assert (pack(cli, SECRET.encode(), tasks="mine").status, Path("set.pack").exists()) == (1, False)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:-50], "cut short"),
        (lambda content: b"", "not a pack"),
        (lambda content: content.replace(b'"pack": 1', b'"pack": 2'), "format 2"),
        (lambda content: content.replace(b'"app":"gmail"', b'"app":"os"'), "unknown app"),
        (lambda content: content.replace(b'"thread_id":', b'"threat":'), "damaged at"),
    ],
)
def test_a_damaged_pack_is_refused_with_its_cause(cli, spoil, cause):
    pack(cli, SECRET.encode(), "--difficulty", "standard")
    Path("set.pack").write_bytes(spoil(Path("set.pack").read_bytes()))
    ran = cli("leaderboard", "add-set", "winter", "--pack", "set.pack")
    assert (ran.status, cause in ran.err) == (2, True)
