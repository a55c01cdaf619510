"""The package as users get it. Dependencies are borrowed from this environment, unless FRESH=1 downloads them."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IS_FRESH = bool(os.environ.get("FRESH"))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_finance_from_a_folder_with_a_users_own_modules(tmp_path, source):
    venv.create(tmp_path / "env")
    python, pip = tmp_path / "env" / "bin" / "python", [sys.executable, "-m", "pip"]
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run(*pip, "--python", python, "install", requirement, *([] if IS_FRESH else ["--no-deps"]))
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    if not IS_FRESH:
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert {"tasks", "tools_schema", "tests"}.isdisjoint(path.name for path in packages.iterdir())

    folder = tmp_path / "elsewhere"
    folder.mkdir()
    for name in ("grader", "tasks", "simulators"):
        (folder / f"{name}.py").write_text("MINE = True\n")
    for agent, score in (("reference", 1), ("noop", 0)):
        flags = ["--domain", "finance", "--limit", "10", "--agent", agent, "--out", agent]
        run(python, "-m", "automationbench.run", *flags, cwd=folder)
        summary = json.loads((folder / agent / "summary.json").read_bytes())
        assert (summary["pass_rate"], summary["partial_credit"], summary["episodes"] >= 10) == (score, score, True)
    both = "import automationbench as ab; ab.load_task(ab.list_tasks()[0]).start().grade(); import grader, tasks"
    assert run(python, "-c", f"{both}; print(grader.MINE, ab.__file__)", cwd=folder).startswith(f"True {packages}")
    assert "finance" in run(python.with_name("automationbench"), "tasks", "list", cwd=folder)
