"""Plays a plan's missing episodes, several at a time, saving each as it ends."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from automationbench.agents.agent import PAUSED, Agent
from automationbench.agents.failures import Fatal
from automationbench.agents.loop import Budget
from automationbench.errors import UsageError
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.player import Assignment, Count, Player
from automationbench.runs.rows import Outcome
from automationbench.runs.store import Store, StoreFailed
from automationbench.runs.workers import Spread, backend, files_of


@dataclass
class Tally:
    total: int
    scored: int = 0
    passed: int = 0
    unscored: int = 0
    running: int = 0


class Runner:
    def __init__(self, store: Store, plan: Plan, agent: Agent, budget: Budget) -> None:
        """Takes over the folder, or refuses if it holds another run."""
        self._store, self._plan, self._agent, self.budget = store, plan, agent, budget
        self.tally = Tally(len(plan))
        self._scored: set[Slot] = set()
        self._resume()

    def run(self, spread: Spread, watch: Callable[[Outcome | None], None]) -> str | None:
        """Gives the reason if it stopped early. `watch` is called when an episode starts, and with each that ends."""

        def count(outcome: Outcome | None, running: int) -> None:
            self.tally.running = running
            if outcome:
                self.tally.scored += outcome.is_scored
                self.tally.passed += bool(outcome.task_completed_correctly)
                self.tally.unscored += not outcome.is_scored and outcome.ended != PAUSED
            watch(outcome)

        try:
            if spread.backend == "local" and (spread.workers or 1) == 1:
                asyncio.run(self._play_here(spread.concurrency, count))
            else:
                self._share_out(spread, count)
        except KeyboardInterrupt:
            return "Interrupted."
        except (Fatal, StoreFailed) as error:
            return str(error)
        if self.budget.is_spent and self.tally.scored < self.tally.total:
            return f"Stopped at ${self.budget.spent:,.2f}, as --max-cost is ${self.budget.cap:,.2f}."
        return None

    def _resume(self) -> None:
        stored, digests = self._store.plan, {}
        for outcome in self._store.outcomes():
            self.budget.spent += (outcome.cost_usd or 0) + outcome.lost_cost_usd
            if outcome.is_scored or outcome.turn_count or outcome.call_count:
                digests[outcome.task, outcome.seed] = outcome.digest
            if outcome.is_scored:
                self._scored.add(outcome.slot)
                self.tally.scored += 1
                self.tally.passed += bool(outcome.task_completed_correctly)
        # A folder in which nothing was ever done, as after a mistyped model, is free to be used otherwise.
        if stored and digests:
            conflicts = self._plan.conflicts(stored)
            # The benchmark's version vouches for the public tasks alone.
            if not conflicts and (stored.tasks_dir or self._plan.tasks_dir):
                build = self._plan.builder()
                changed = {task for (task, seed), digest in digests.items() if build(task, seed).digest != digest}
                conflicts = [f"the task digest of {task} has changed" for task in sorted(changed)[:5]]
            if conflicts:
                raise UsageError(
                    f"{self._store.folder} holds another run: {'; '.join(conflicts)}. Choose another --out."
                )
        self._store.adopt(self._plan, afresh=not digests)

    def _waiting(self) -> Iterator[Assignment]:
        for slot in (slot for slot in self._plan.slots() if slot not in self._scored):
            earlier = self._store.outcome(slot)
            if earlier is None:
                yield Assignment(slot)
            elif earlier.ended == PAUSED:
                yield Assignment(slot, earlier.lost_cost_usd, self._store.transcript(slot), earlier.seconds)
            else:
                yield Assignment(slot, earlier.lost_cost_usd + (earlier.cost_usd or 0))

    def _share_out(self, spread: Spread, count: Count) -> None:
        from automationbench.runs.coordinator import Coordinator

        needed = self._agent.files() | files_of(self._plan.tasks_dir, self._plan.pack)
        with backend(spread.backend, needed) as found:
            size = min(spread.workers or found.cores, spread.concurrency, self.tally.total - self.tally.scored)
            coordinator = Coordinator(self._store, self._plan, self._agent, self.budget, found)
            coordinator.run(self._waiting(), size, spread.concurrency, count)

    async def _play_here(self, concurrency: int, count: Count) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(concurrency + 4))
        player, waiting = Player(self._plan, self._agent, self._store.save), self._waiting()

        async def work() -> None:
            while not self.budget.is_spent and (assignment := next(waiting, None)):
                count(None, self.tally.running + 1)
                count(await player.play(assignment), self.tally.running - 1)
                # An agent that never suspends would otherwise keep Ctrl-C from being heard.
                await asyncio.sleep(0)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(concurrency):
                    group.create_task(work())
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            await self._agent.close()
