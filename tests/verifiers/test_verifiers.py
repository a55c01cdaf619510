"""It needs an environment of its own, and uv, with which verifiers installs its harness."""

import os
import subprocess
import sys
from pathlib import Path

from verifiers.v1.harnesses.utils.compaction import TOOL_OUTPUT_MAX_BYTES, truncate_tool_output

import automationbench as ab
from tests import parity
from tests.scripted import Say, ScriptedModel
from tests.tiny import episodes

EXAMPLE = Path(__file__).parents[2] / "examples" / "verifiers_eval.sh"


def test_the_same_calls_give_the_same_replies_and_grade(host, tmp_path):
    source = ab.library.Library.at(None).files[parity.TASK]
    (tmp_path / "tasks" / "finance").mkdir(parents=True)
    (tmp_path / "tasks" / "finance" / source.name).write_bytes(source.read_bytes())
    calls = parity.calls()
    model = ScriptedModel(lambda prompt, turn: Say(calls[:-1] if turn == 0 else calls[-1:]))
    settings = {
        "split": "all",
        "seed": parity.SEED,
        "difficulty": "hard",
        "tasks-dir": tmp_path / "tasks",
        "task.out": tmp_path / "run",
    }
    flags = [str(word) for name, value in settings.items() for word in (f"--env.taskset.{name}", value)]
    environment = os.environ | {"DUMMY_KEY": "dummy", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["sh", EXAMPLE, "scripted", host(model), "DUMMY_KEY", *flags]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, len(model.requests)) == (0, 2), done.stdout + done.stderr
    shown = [message["content"] for message in model.requests[1]["messages"] if message["role"] == "tool"]
    assert shown == [truncate_tool_output(reply) for reply in parity.replies()[:-1]]
    assert TOOL_OUTPUT_MAX_BYTES == 20_000, "docs/integrations.md gives this limit"
    assert [parity.scores(episode) for episode in episodes(tmp_path / "run")] == [parity.scores()]
    assert f"reward={parity.scores()['partial_credit']:.3f}" in done.stdout + done.stderr
