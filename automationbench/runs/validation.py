"""Spreads the proofs over processes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from multiprocessing import get_context

from automationbench.authoring.proofs import ACROSS_SEEDS, OF_ONE_TASK, Verdict, prove_scenario, prove_task
from automationbench.library import Library


@dataclass(frozen=True)
class Job:
    tasks_dir: str | None
    task: str
    difficulty: str
    proofs: Sequence[str]
    seeds: Sequence[int]
    across_seeds: bool = False

    def __call__(self) -> list[Verdict]:
        scenario = Library.at(self.tasks_dir).scenario(self.task)
        if self.across_seeds:
            return list(prove_scenario(scenario, self.seeds, self.difficulty, self.proofs))
        return list(prove_task(scenario, self.seeds[0], self.difficulty, self.proofs))


def jobs(
    tasks_dir: str | None, tasks: Sequence[str], difficulty: str, proofs: Sequence[str], seeds: Sequence[int]
) -> list[Job]:
    """Seed by seed, so that a process reuses each company's background."""
    found = []
    if not OF_ONE_TASK.keys().isdisjoint(proofs):
        found += [Job(tasks_dir, task, difficulty, proofs, [seed]) for seed in seeds for task in tasks]
    if not ACROSS_SEEDS.keys().isdisjoint(proofs):
        found += [Job(tasks_dir, task, difficulty, proofs, seeds, across_seeds=True) for task in tasks]
    return found


def run_jobs(waiting: Sequence[Job], workers: int) -> Iterator[list[Verdict]]:
    if workers == 1:
        yield from (job() for job in waiting)
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        yield from (future.result() for future in as_completed(map(pool.submit, waiting)))
    finally:
        pool.shutdown(cancel_futures=True)
