"""An episode taken from a shell. Between commands it is a paused episode in an ordinary run folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from automationbench.agents.agent import PAUSED, Attempt
from automationbench.episodes.episode import Episode
from automationbench.errors import HarnessError, UsageError
from automationbench.reports.pages import write_report
from automationbench.runs.plan import Plan
from automationbench.runs.recording import record, restore
from automationbench.runs.store import open_store
from automationbench.runs.summary import summarise, write_summary

AGENT = {"agent": "play"}


def start(plan: Plan, folder: Path) -> Episode:
    episode = _episode(plan)
    with open_store(folder, write=True, create=True) as store:
        if next(store.outcomes(), None):
            raise UsageError(f"{folder} already holds a run. Choose another --out.")
        store.adopt(plan)
        store.save(*record(next(plan.slots()), Attempt(episode), PAUSED))
    return episode


@contextmanager
def resumed(folder: Path, *, ending: bool = False, claim: Mapping[str, str] | None = None) -> Iterator[Episode]:
    """The episode as it was left. It is saved on the way out, and graded if it has finished or `ending` is set.

    `claim` holds arguments for `finish`. An episode that has already ended takes none.
    """
    with open_store(folder, write=True) as store:
        plan = store.plan
        outcome = plan and plan.agent == AGENT and store.outcome(next(plan.slots()))
        if not plan or not outcome:
            raise UsageError(f"{folder} was not made by `play start`.")
        if outcome.ended != PAUSED and not ending:
            raise UsageError(f"The episode in {folder} has finished. `play finish` shows its grade.")
        episode = _episode(plan)
        if episode.task.digest != outcome.digest:
            raise UsageError(f"The task {outcome.task} has changed since this play began. Start it again.")
        attempt = restore(episode, store.transcript(outcome.slot))
        if outcome.ended != PAUSED:
            yield episode
            return
        if claim:
            episode.call("finish", claim)
        try:
            yield episode
        except HarnessError as error:
            store.save(*record(outcome.slot, attempt, PAUSED, str(error)))
            raise
        ended = "finished" if episode.finished else "stopped" if ending else PAUSED
        store.save(*record(outcome.slot, attempt, ended))
        if ended != PAUSED:
            write_summary(folder, summarise(store, plan))
            write_report(store)


def _episode(plan: Plan) -> Episode:
    return plan.builder()(plan.tasks[0], plan.seed).start(plan.toolset)
