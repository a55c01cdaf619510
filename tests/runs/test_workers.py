import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.runs.spreading import Spreading, own_agent
from tests.runs.test_resume import start
from tests.scripted import ScriptedModel
from tests.tiny import TASKS, episodes, solving, summary

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")


class TestTwoWorkers(Spreading):
    flags = ("--workers", 2)


def test_ctrl_c_at_a_terminal_keeps_the_turns_that_workers_paid_for(cli, host):
    def interrupt(number):
        if number == 2:
            os.killpg(process.pid, signal.SIGINT)
            process.wait(60)

    model = ScriptedModel(solving, interrupt)
    flags = ["--model", "local", "--base-url", host(model), "--workers", 2]
    with start(*flags, start_new_session=True) as process:
        errors = process.communicate()[1]
    assert (b"Interrupted" in errors, b"Traceback" in errors) == (True, False)
    assert (process.returncode, episodes()[0]["ended"], episodes()[0]["turn_count"]) == (3, "paused", 2)
    assert cli("run", "--tasks-dir", TASKS, "--out", "run", *flags).status == 0
    assert (len(model.requests), summary()["pass_rate"]) == (4, 1)


def test_workers_stop_calling_the_model_when_the_run_is_killed(cli, host):
    reached = threading.Event()
    model = ScriptedModel(solving, lambda number: reached.set())
    with start("--model", "local", "--base-url", host(model), "--workers", 2, "--trials", 5000) as process:
        assert reached.wait(120)
        process.kill()
        # The workers hold its pipes too, so this returns only when all have gone.
        process.communicate(timeout=60)
    assert len(model.requests) < 5000


def test_what_a_dead_worker_had_spent_is_counted(cli, host):
    def kill(number):
        if number == 2:
            time.sleep(1)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            (worker,) = [pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]
            os.kill(int(worker), signal.SIGKILL)

    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        pytest.skip("needs Linux's list of a process's children")
    flags = ["--model", "local", "--base-url", host(ScriptedModel(solving, kill)), "--workers", 2]
    with start(*flags, "--input-cost", 0.001, "--output-cost", 0) as process:
        process.communicate()
    assert (process.returncode, summary()["cost_usd"], summary()["lost_cost_usd"]) == (0, 3, 2)


def test_an_unknown_backend_is_named(cli):
    ran = cli("run", *own_agent(), "--backend", "spark")
    assert (ran.status, "spark" in ran.err, Path("runs").exists()) == (2, True, False)
