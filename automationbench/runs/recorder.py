"""Records episodes that an outside agent played, as an ordinary run folder."""

from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from automationbench.agents.agent import Attempt
from automationbench.episodes.episode import Episode
from automationbench.errors import HarnessError, UsageError
from automationbench.reports.pages import write_report
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.recording import record
from automationbench.runs.store import Store, open_store
from automationbench.runs.summary import summarise, write_summary
from automationbench.runs.version import benchmark_version

SECONDS_FOR_THE_LOCK = 120


class Recorder:
    """It holds the folder only while it writes, so that several processes can add to one."""

    def __init__(self, folder: str | PathLike[str], agent: str, tasks_dir: str | PathLike[str] | None = None) -> None:
        self.folder = Path(folder)
        directory = str(Path(tasks_dir).resolve()) if tasks_dir else None
        self._plan = Plan({"agent": agent}, [], benchmark_version(), tasks_dir=directory, open_ended=True)

    def admit(self, episode: Episode) -> None:
        """Refuse, before it is played, an episode that this folder could not hold."""
        with self._open() as store:
            self._adopt(store, episode)

    def add(self, episode: Episode, *, summarised: bool = True) -> None:
        """An episode that was left unfinished is graded as it stands, so that giving up hides no failure."""
        task = episode.task
        with self._open() as store:
            self._adopt(store, episode)
            slot, attempt = Slot(task.id, task.seed, store.trials(task.id, task.seed)), Attempt(episode)
            try:
                rows = record(slot, attempt, "finished" if episode.finished else "stopped")
            except HarnessError as error:
                rows = record(slot, attempt, "harness_error", str(error))
            store.save(*rows)
        if summarised:
            self.summarise()

    def summarise(self) -> None:
        if (self.folder / "run.db").exists():
            with self._open() as store:
                write_summary(self.folder, summarise(store, store.started_plan()))
                write_report(store)

    def _open(self) -> AbstractContextManager[Store]:
        return open_store(self.folder, write=True, create=True, wait=SECONDS_FOR_THE_LOCK)

    def _adopt(self, store: Store, episode: Episode) -> None:
        plan = replace(
            self._plan, difficulty=episode.task.difficulty, toolset=episode.toolset.name, max_steps=episode.max_steps
        )
        if store.plan is None:
            store.adopt(plan)
        elif conflicts := plan.conflicts(store.plan):
            raise UsageError(f"The run folder holds another run: {'; '.join(conflicts)}.")
