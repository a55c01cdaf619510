import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from examples import inspect_eval
from tests import parity
from tests.tiny import episodes


@pytest.fixture(autouse=True)
def logs_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mock(calls):
    def reply(messages, *offered):
        tool, arguments = calls[sum(message.role == "assistant" for message in messages)]
        output = ModelOutput.for_tool_call("mockllm", tool, arguments)
        # With no usage, mockllm would download a vocabulary to count tokens.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model("mockllm/model", custom_outputs=reply, memoize=False)


def test_the_same_calls_give_the_same_replies_and_grade():
    arguments = {"seed": parity.SEED, "difficulty": "hard", "out": "run"}
    sample_id = f"{parity.TASK}/{parity.SEED}"
    (log,) = eval(
        "automationbench/finance", model=mock(parity.calls()), task_args=arguments, sample_id=sample_id, display="none"
    )
    assert log.status == "success", log.error
    assert [message.text for message in log.samples[0].messages if message.role == "tool"] == parity.replies()
    assert {score.name: score.metrics["mean"].value for score in log.results.scores} == parity.scores()
    assert [parity.scores(episode) for episode in episodes()] == [parity.scores()]


def test_the_example_runs(capsys):
    inspect_eval.main(mock([("finish", {"status": "done"})]))
    assert "false_success 1.0" in capsys.readouterr().out
