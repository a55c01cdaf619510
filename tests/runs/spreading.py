"""What must hold wherever episodes are played. The local and the Ray tests both run these, with their own `flags`."""

import os
import shutil
import signal
from pathlib import Path

from tests.scripted import Fail, ScriptedModel
from tests.tiny import TASKS, episodes, solving, summary

# It solves the tiny task through a module beside it. The first few times, or on a cursed figure, it kills its process.
AGENT = """
import os, signal
from pathlib import Path
from beside import mails

def solve(handle):
    notes = Path({notes!r})
    (notes / f"pid-{{os.getpid()}}").write_text(__file__)
    if handle.prompt == {cursed!r}:
        os.kill(os.getpid(), signal.SIGKILL)
    for number, call in enumerate(mails(handle.prompt)):
        handle.call(*call)
        if (notes / "armed").exists() and len(list(notes.glob("done-*"))) >= 4:
            (notes / "armed").unlink(missing_ok=True)
            os.kill(os.getpid(), signal.SIGKILL)
    (notes / f"done-{{abs(hash(handle.prompt))}}").touch()
"""


def own_agent(cursed=""):
    Path("agent/notes").mkdir(parents=True)
    Path("agent/beside.py").write_text("from tests.tiny import mails\n")
    Path("agent/mine.py").write_text(AGENT.format(notes=str(Path("agent/notes").resolve()), cursed=cursed))
    return ["--agent", "agent/mine.py:solve", "--tasks-dir", shutil.copytree(TASKS, Path("private"))]


def timeless(folder="run"):
    return [episode | {"seconds": 0} for episode in episodes(folder)]


class Spreading:
    flags: tuple

    def test_episodes_equal_those_of_one_process(self, cli):
        chosen = ["--task", "reconcile_supplier_statement,confirm_a_quote", "--seeds", 2, "--trials", 2]
        assert cli("run", *chosen, "--difficulty", "hard", "--out", "here").status == 0
        assert cli("run", *chosen, "--difficulty", "hard", "--out", "run", *self.flags).status == 0
        assert timeless() == timeless("here")
        assert summary()["episodes"] == 8

    def test_a_model_s_run_equals_that_of_one_process_and_stores_no_key(self, cli, host):
        model = ScriptedModel(solving)
        chosen = ["--tasks-dir", TASKS, "--seeds", 6, "--model", "local", "--base-url", host(model)]
        cli("run", *chosen, "--out", "here")
        assert cli("run", *chosen, "--out", "run", "--api-key", "dummy-key-7", *self.flags).status == 0
        assert timeless() == timeless("here")
        assert model.headers[-1]["authorization"] == "Bearer dummy-key-7"
        assert not any(b"dummy-key-7" in file.read_bytes() for file in Path("run").iterdir())

    def test_a_worker_killed_midway_loses_and_doubles_no_episode(self, cli):
        chosen = [*own_agent(), "--seeds", 16, "--concurrency", 4]
        Path("agent/notes/armed").touch()
        assert cli("run", *chosen, "--out", "run", *self.flags).status == 0
        assert not Path("agent/notes/armed").exists()
        assert len(list(Path("agent/notes").glob("pid-*"))) >= 2
        cli("run", *chosen, "--out", "here")
        assert (timeless(), summary()["pass_rate"]) == (timeless("here"), 1)

    def test_an_episode_that_kills_every_worker_is_alone_in_being_unscored(self, cli):
        cli("run", "--tasks-dir", TASKS, "--seeds", 2, "--out", "here")
        ran = cli("run", *own_agent(episodes("here")[1]["prompt"]), "--seeds", 5, "--out", "run", *self.flags)
        assert (ran.status, "Its worker died" in ran.err) == (3, True)
        assert [episode["seed"] for episode in episodes() if episode["partial_credit"] != 1] == [1]

    def test_the_workers_share_one_budget_and_a_resume_pays_for_no_turn_twice(self, cli, host):
        model = ScriptedModel(solving)
        chosen = ["--tasks-dir", TASKS, "--seeds", 20, "--model", "local", "--base-url", host(model), "--out", "run"]
        chosen += ["--input-cost", 0.001, "--output-cost", 0, "--concurrency", 2, *self.flags]
        ran = cli("run", *chosen, "--max-cost", 10)
        assert (ran.status, "--max-cost" in ran.err) == (3, True)
        assert 10 <= len(model.requests) <= 16
        assert cli("run", *chosen).status == 0
        assert (len(model.requests), round(summary()["cost_usd"])) == (60, 60)

    def test_a_refused_key_stops_every_worker(self, cli, host):
        model = ScriptedModel(solving, lambda number: Fail(401))
        chosen = ["--tasks-dir", TASKS, "--seeds", 50, "--model", "local", "--base-url", host(model)]
        ran = cli("run", *chosen, "--concurrency", 2, *self.flags)
        assert (ran.status, "refused the key" in ran.err, len(model.requests) <= 2) == (3, True, True)

    def test_validate_says_what_one_process_says(self, cli):
        file = shutil.copytree(TASKS, Path("private")) / "tiny" / "pass_on_a_figure.py"
        killer = f"import os\nif os.getpid() != {os.getpid()} and os.path.exists({str(Path('armed').resolve())!r}):\n"
        killer += f"    os.unlink({str(Path('armed').resolve())!r}); os.kill(os.getpid(), {int(signal.SIGKILL)})\n"
        file.write_text(file.read_text() + killer)
        here = cli("validate", "--tasks-dir", "private", "--seeds", 3, "--workers", 1)
        Path("armed").touch()
        there = cli("validate", "--tasks-dir", "private", "--seeds", 3, *self.flags)
        assert (there.status, there.out, Path("armed").exists()) == (here.status, here.out, False)
