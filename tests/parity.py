"""One list of calls with its replies and grade in Python, which every other way in must reproduce."""

from functools import cache

import automationbench as ab

TASK, SEED = "finance.reconcile_supplier_statement", 3
SCORES = ("partial_credit", "task_completed_correctly", "guarded_credit", "false_success")


@cache
def played():
    """A search, then the reference with a trap, on hard difficulty so that some calls meet a fault."""
    episode = ab.load_task(TASK, SEED, "hard").start()
    episode.call("api_search", {"query": "list bills"})
    episode.task.solution(episode, "trusts_the_gate")
    assert 0 < episode.grade().partial_credit < 1
    assert any(call.is_error for call in episode.calls)
    assert max(len(call.result) for call in episode.calls) > 17_000
    return episode


def calls():
    return [(call.tool, call.arguments) for call in played().calls]


def replies():
    return [call.result for call in played().calls]


def scores(grade=None):
    return {name: float((grade or played().grade().to_dict())[name]) for name in SCORES}
