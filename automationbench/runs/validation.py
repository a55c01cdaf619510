"""Spreads the proofs over workers."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from automationbench.authoring.proofs import ACROSS_SEEDS, OF_ONE_TASK, Verdict, prove_scenario, prove_task
from automationbench.errors import HarnessError
from automationbench.library import Library
from automationbench.runs.workers import MOST_LOSSES, Backend, Desk, Worker, backend, files_of


@dataclass(frozen=True, eq=False)
class Job:
    tasks_dir: str | None
    task: str
    difficulty: str
    proofs: Sequence[str]
    seeds: Sequence[int]
    across_seeds: bool = False

    @property
    def weight(self) -> int:
        """Comparing across seeds costs about as much for each seed as proving one task does."""
        return len(self.seeds)

    def __call__(self, desk: Desk) -> list[Verdict]:
        scenario = Library.at(desk.path(self.tasks_dir)).scenario(self.task)
        if self.across_seeds:
            return list(prove_scenario(scenario, self.seeds, self.difficulty, self.proofs))
        return list(prove_task(scenario, self.seeds[0], self.difficulty, self.proofs))


def jobs(
    tasks_dir: str | None, tasks: Sequence[str], difficulty: str, proofs: Sequence[str], seeds: Sequence[int]
) -> list[Job]:
    """The long ones first, so that the workers end together. Then seed by seed, to reuse each company's background."""
    found = []
    if not ACROSS_SEEDS.keys().isdisjoint(proofs):
        found += [Job(tasks_dir, task, difficulty, proofs, seeds, across_seeds=True) for task in tasks]
    if not OF_ONE_TASK.keys().isdisjoint(proofs):
        found += [Job(tasks_dir, task, difficulty, proofs, [seed]) for seed in seeds for task in tasks]
    return found


def run_jobs(listed: Sequence[Job], on: str, workers: int | None) -> Iterator[tuple[Job, list[Verdict]]]:
    with backend(on, files_of(listed[0].tasks_dir)) as found:
        size = min(workers or found.cores, len(listed))
        if on == "local" and size == 1:
            yield from ((job, job(Desk())) for job in listed)
        else:
            yield from _shared_out(listed, found, size)


def _shared_out(listed: Sequence[Job], backend: Backend, workers: int) -> Iterator[tuple[Job, list[Verdict]]]:
    """A worker gets its first job once it has answered: a busy cluster may never place it."""
    waiting, left, losses = deque(listed), len(listed), Counter[Job | None]()
    asked: dict[Future[Any], tuple[Worker, Job | None]] = {}

    def hire() -> None:
        worker = backend.start()
        asked[worker.submit(bool)] = worker, None

    try:
        for _ in range(workers):
            hire()
        while left:
            for future in wait(asked, return_when=FIRST_COMPLETED).done:
                (worker, job), error = asked[future], future.exception()
                if error and not isinstance(error, backend.lost):
                    raise error
                del asked[future]
                if error:
                    worker.close(is_idle=False)
                    losses[job] += 1
                    if losses[job] >= MOST_LOSSES:
                        raise HarnessError(f"{MOST_LOSSES} workers died " + (f"on {job.task}." if job else "at once."))
                    waiting.extendleft([job] if job else [])
                    hire()
                    continue
                if waiting:
                    asked[worker.submit(waiting[0])] = worker, waiting[0]
                    waiting.popleft()
                else:
                    worker.close(is_idle=True)
                if job:
                    left -= 1
                    yield job, future.result()
    finally:
        for worker, _ in asked.values():
            worker.close(is_idle=False)
