import runpy
from pathlib import Path

import pytest

import automationbench as ab
from automationbench.integrations.rl import Env, split_of
from tests import parity
from tests.tiny import DONE, TASKS, mail, mails, summary


def turn(*calls):
    return [{"tool": tool, "arguments": arguments} for tool, arguments in calls]


def test_the_same_calls_give_the_same_replies_and_grade():
    env = Env("all", difficulty="hard")
    env.reset(options={"task": parity.TASK, "seed": parity.SEED})
    results, reward, terminated, truncated, grade = env.step(turn(*parity.calls()))
    assert (results, parity.scores(grade)) == (parity.replies(), parity.scores())
    assert (reward, terminated, truncated) == (grade["partial_credit"], True, False)


@pytest.mark.parametrize(
    ("reward", "expected"),
    [("partial_credit", [1, 1 / 2, 2 / 3]), ("guarded_credit", [1, 1 / 2, 0]), ("task_completed_correctly", [1, 0, 0])],
)
def test_forks_earn_their_own_rewards_on_the_last_step(tmp_path, reward, expected):
    env = Env("all", reward=reward, tasks_dir=TASKS, out=tmp_path)
    first, second = mails(env.reset(seed=1)[0]["prompt"])
    assert env.step(turn(first))[1:] == (0, False, False, {})
    endings = [turn(second, DONE), [], turn(second, mail("x@y.example", "Hi"), DONE)]
    assert [env.fork().step(ending)[1] for ending in endings] == expected
    env.close()
    assert (summary(tmp_path)["episodes"], summary(tmp_path)["pass_rate"]) == (3, 1 / 3)


def test_the_step_limit_truncates_and_a_step_after_the_end_is_refused():
    env = Env("all", max_steps=1, tasks_dir=TASKS)
    env.reset()
    assert env.step({"tool": "nonsense"})[2:4] == (False, True)
    with pytest.raises(ab.UsageError, match="reset"):
        env.step([])


def test_a_seed_fixes_an_endless_stream_of_different_tasks():
    def stream():
        env = Env("all", tasks_dir=TASKS)
        return [env.reset(seed=None if n else 7)[1]["seed"] for n in range(3)]

    assert stream() == stream()
    assert len(set(stream())) == 3


def test_the_split_is_fixed_and_by_scenario():
    train, test = Env("train"), Env("test")
    assert sorted(train.tasks + test.tasks) == ab.list_tasks()
    assert [n for n in range(20) if split_of(f"finance.task_{n}") == "test"] == [13]
    with pytest.raises(ab.UsageError, match="not in this environment's split"):
        train.reset(options={"task": test.tasks[0]})


def test_the_example_runs(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "rl_rollouts.py")
    assert capsys.readouterr().out.endswith("[0.0, 0.0, 0.0, 0.0]\n")
