"""What scripted agents score on every scenario, and how many scenarios have objectives in each app.

The agents are made from the reference solutions, so they show what a score means and measure no model.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from statistics import fmean

from automationbench.authoring.proofs.trial import Trial
from automationbench.episodes.episode import Episode
from automationbench.grading import Grade
from automationbench.library import Library

SCORES = ("task_completed_correctly", "partial_credit", "guarded_credit")


def attempts(trial: Trial) -> Iterator[tuple[str, Episode, str]]:
    """Each agent, its episode and its claim."""
    scenario, writes = trial.scenario, trial.writing_calls
    yield "does nothing", trial.task.start(), "done"
    yield "makes the first half of the writes", trial.replay(writes[: len(writes) // 2]), trial.api.claim
    slipped, trap = trial.task.start(), Random(scenario.id).choice(sorted(scenario.traps))
    yield "falls into one trap", slipped, scenario.play(slipped, trap, finish=False).claim
    yield "the reference", trial.solved, trial.api.claim


def main() -> None:
    library, grades, written = Library.at(None), defaultdict[str, list[Grade]](list), Counter[str]()
    ids = library.select(["all"])
    for id in ids:
        trial = Trial(library.scenario(id), 0, "standard")
        written.update({change.app for change in trial.graded_changes})
        for agent, episode, claim in attempts(trial):
            episode.call("finish", {"status": claim})
            grades[agent].append(episode.grade())
    print(f"{len(ids)} scenarios on standard seed 0: {', '.join(SCORES)}")
    for agent, results in grades.items():
        print(*(f"{fmean(getattr(result, score) for result in results):6.1%}" for score in SCORES), agent)
    print("\nScenarios with graded writes in each app")
    for app, count in written.most_common():
        print(f"{count:4} {count / len(ids):6.1%} {app}")


if __name__ == "__main__":
    main()
