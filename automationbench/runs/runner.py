"""Plays a plan's missing episodes, several at a time, saving each as it ends."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

from automationbench.agents.agent import PAUSED, Agent, AgentError, Attempt
from automationbench.agents.failures import Fatal, ProviderError
from automationbench.agents.loop import Budget
from automationbench.errors import UsageError
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.recording import record, restore
from automationbench.runs.store import Outcome, Store, StoreFailed, Transcript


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
        self._build = lru_cache(maxsize=1)(plan.builder())
        self.tally = Tally(len(plan))
        self._scored: set[Slot] = set()
        self._resume()

    def run(self, concurrency: int, watch: Callable[[Outcome | None], None]) -> str | None:
        """Gives the reason if it stopped early. `watch` is called when an episode starts, and with each that ends."""
        try:
            asyncio.run(self._play_all(concurrency, watch))
        except KeyboardInterrupt:
            return "Interrupted."
        except ExceptionGroup as group:
            if not isinstance(group.exceptions[0], Fatal | StoreFailed):
                raise group.exceptions[0] from None
            return str(group.exceptions[0])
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
                changed = {task for (task, seed), digest in digests.items() if self._build(task, seed).digest != digest}
                conflicts = [f"the task digest of {task} has changed" for task in sorted(changed)[:5]]
            if conflicts:
                raise UsageError(
                    f"{self._store.folder} holds another run: {'; '.join(conflicts)}. Choose another --out."
                )
        self._store.adopt(self._plan, afresh=not digests)

    async def _play_all(self, concurrency: int, watch: Callable[[Outcome | None], None]) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(concurrency + 4))
        slots = (slot for slot in self._plan.slots() if slot not in self._scored)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(concurrency):
                    group.create_task(self._work(slots, watch))
        finally:
            await self._agent.close()

    async def _work(self, slots: Iterator[Slot], watch: Callable[[Outcome | None], None]) -> None:
        while not self.budget.is_spent and (slot := next(slots, None)):
            self.tally.running += 1
            watch(None)
            outcome = await self._play(slot)
            self.tally.running -= 1
            self.tally.scored += outcome.is_scored
            self.tally.passed += bool(outcome.task_completed_correctly)
            self.tally.unscored += not outcome.is_scored and outcome.ended != PAUSED
            watch(outcome)
            # An agent that never suspends would otherwise keep Ctrl-C from being heard.
            await asyncio.sleep(0)

    async def _play(self, slot: Slot) -> Outcome:
        earlier, attempt, started = self._store.outcome(slot), None, time.monotonic()
        is_resumed = earlier is not None and earlier.ended == PAUSED

        def save(ended: str, error: str | None = None) -> Outcome:
            if attempt is None:
                outcome = Outcome(**slot._asdict(), digest="", tags={}, ended=ended, error=error)
                transcript = Transcript(**slot._asdict())
            else:
                outcome, transcript = record(slot, attempt, ended, error)
            outcome.seconds = time.monotonic() - started + (earlier.seconds if earlier and is_resumed else 0)
            if earlier:
                outcome.lost_cost_usd = earlier.lost_cost_usd + (0 if is_resumed else earlier.cost_usd or 0)
            self._store.save(outcome, transcript)
            return outcome

        try:
            episode = self._build(slot.task, slot.seed).start(self._plan.toolset, max_steps=self._plan.max_steps)
            attempt = restore(episode, self._store.transcript(slot)) if is_resumed else Attempt(episode)
            return save(await self._agent.play(attempt))
        except (asyncio.CancelledError, Fatal):
            if attempt and attempt.turns:
                save(PAUSED)
            raise
        except ProviderError as error:
            return save("provider_error", str(error))
        except AgentError as error:
            return save("agent_error", str(error))
        except StoreFailed:
            raise
        except Exception as error:
            return save("harness_error", f"{type(error).__name__}: {error}")
