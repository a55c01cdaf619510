from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from automationbench.agents import failures
from automationbench.cli import main
from tests.loopback import serving

pytest.register_assert_rewrite("tests.runs.spreading")


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(failures, "FIRST_WAIT", 0.001)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def host():
    """Serves a scripted model, and gives its base URL."""
    with ExitStack() as stack:
        yield lambda model: f"http://127.0.0.1:{stack.enter_context(serving(model.app()))}/v1"
