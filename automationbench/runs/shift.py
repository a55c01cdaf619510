"""A worker's side of a run: it plays what it is given, and reports back at each exchange."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from automationbench.agents.agent import Agent
from automationbench.agents.failures import Fatal
from automationbench.agents.loop import Budget
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.player import Assignment, Player
from automationbench.runs.rows import Outcome, Transcript
from automationbench.runs.store import Packed, packed
from automationbench.runs.workers import Desk

SECONDS_BETWEEN_REPORTS = 0.25


@dataclass
class Report:
    ended: list[tuple[Outcome, Packed]] = field(default_factory=list)
    """Each with its transcript."""
    unsaved_costs: dict[Slot, float] = field(default_factory=dict)
    spent: float = 0
    """Since the last report."""
    fatal: str | None = None


class _Shift:
    def __init__(self, plan: Plan, agent: Agent, budget: Budget, concurrency: int) -> None:
        self._agent, self._budget, self._report = agent, budget, Report()
        self._player = Player(plan, agent, self._keep)
        self._playing: set[asyncio.Task[Outcome]] = set()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(concurrency + 4))

    def _keep(self, outcome: Outcome, transcript: Transcript) -> None:
        self._report.ended.append((outcome, packed(transcript)))

    def exchange(self, assignments: list[Assignment], spent: float, is_last: bool) -> Report:
        """Episodes move only while the loop runs, so nothing happens between two reports."""
        self._budget.spent, self._report = spent, Report()
        self._loop.run_until_complete(self._work(assignments, is_last))
        return replace(self._report, unsaved_costs=self._player.unsaved_costs(), spent=self._budget.spent - spent)

    async def _work(self, assignments: list[Assignment], is_last: bool) -> None:
        self._playing.update(asyncio.create_task(self._player.play(assignment)) for assignment in assignments)
        if is_last:
            for playing in self._playing:
                playing.cancel()
            await asyncio.gather(*self._playing, return_exceptions=True)
            await self._agent.close()
        elif self._playing:
            done, self._playing = await asyncio.wait(
                self._playing, timeout=SECONDS_BETWEEN_REPORTS, return_when=asyncio.FIRST_COMPLETED
            )
            for error in filter(None, [playing.exception() for playing in done]):
                if not isinstance(error, Fatal):
                    raise error
                self._report.fatal = str(error)


def begin(desk: Desk, plan: Plan, spender: tuple[Agent, Budget], concurrency: int) -> Report:
    """The agent and its budget arrive as one value, so that the one still refers to the other."""
    agent, budget = spender
    here = replace(plan, tasks_dir=desk.path(plan.tasks_dir), pack=desk.path(plan.pack))
    desk.kept = _Shift(here, agent.moved(desk.path), budget, concurrency)
    return Report()


def exchange(desk: Desk, assignments: list[Assignment], spent: float, is_last: bool) -> Report:
    """`spent` is the whole run's. At the last exchange, what is still in play is paused."""
    shift: _Shift = desk.kept
    return shift.exchange(assignments, spent, is_last)
