"""Hands a run's episodes to workers, saves what they send back, and replaces any that die."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from automationbench.agents.agent import PAUSED, Agent
from automationbench.agents.failures import Fatal
from automationbench.agents.loop import Budget
from automationbench.runs import shift
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.player import Assignment, Count
from automationbench.runs.rows import Outcome
from automationbench.runs.store import Store, packed
from automationbench.runs.workers import MOST_LOSSES, Backend, Worker

INTERRUPTED = "Interrupted."


@dataclass(eq=False)
class _Seat:
    worker: Worker
    room: int
    playing: dict[Slot, Assignment] = field(default_factory=dict)
    reserved: deque[Assignment] = field(default_factory=deque)
    """The other trials of a task that it has built."""
    unsaved_costs: dict[Slot, float] = field(default_factory=dict)
    is_ready: bool = False
    is_leaving: bool = False


class Coordinator:
    def __init__(self, store: Store, plan: Plan, agent: Agent, budget: Budget, backend: Backend) -> None:
        self._store, self._plan, self._agent, self._budget, self._backend = store, plan, agent, budget, backend
        self._seats: list[_Seat] = []
        self._asked: dict[Future[shift.Report], _Seat] = {}
        self._retries: deque[Assignment] = deque()
        self._tasks: Iterator[list[Assignment]] = iter(())
        self._stillborn = 0
        self._stopped: str | None = None

    def run(self, waiting: Iterator[Assignment], workers: int, concurrency: int, watch: Count) -> None:
        """Raises Fatal if it stopped early."""
        self._tasks = (list(trials) for _, trials in groupby(waiting, lambda found: found.slot[:2]))
        try:
            with _on_first_interrupt(lambda: self._stop(INTERRUPTED)):
                for number in range(workers):
                    self._hire((concurrency + number) // workers)
                while self._is_working():
                    for future in wait(self._asked, shift.SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                        ended = self._hear(self._asked.pop(future), future)
                        for outcome in ended or (None,):
                            watch(outcome, sum(len(seat.playing) for seat in self._seats))
        finally:
            for seat in self._seats:
                seat.worker.close(is_idle=False)
        if self._stopped:
            raise Fatal(self._stopped)

    def _is_working(self) -> bool:
        """A worker that a busy cluster has not yet placed is waited for only while there is something left for it."""
        if any(seat.is_ready for seat in self._seats):
            return True
        if self._stopped or self._budget.is_spent:
            return False
        self._retries.extend(() if self._retries else next(self._tasks, ()))
        if self._retries and not self._seats:
            self._hire(1)
        return bool(self._retries)

    def _stop(self, reason: str) -> None:
        self._stopped = self._stopped or reason

    def _hire(self, room: int) -> None:
        seat = _Seat(self._backend.start(), room)
        self._seats.append(seat)
        self._asked[seat.worker.submit(shift.begin, self._plan, (self._agent, self._budget), room)] = seat

    def _hear(self, seat: _Seat, future: Future[shift.Report]) -> list[Outcome]:
        if isinstance(future.exception(), self._backend.lost):
            return self._replace(seat)
        report = future.result()
        seat.is_ready, seat.unsaved_costs = True, report.unsaved_costs
        self._budget.spent += report.spent
        if report.fatal:
            self._stop(report.fatal)
        for outcome, _ in report.ended:
            del seat.playing[outcome.slot]
        if not seat.is_leaving:
            self._ask(seat)
        else:
            self._seats.remove(seat)
            seat.worker.close(is_idle=True)
        if report.ended:
            self._store.save_packed(row for outcome, rest in report.ended for row in (packed(outcome), rest))
        return [outcome for outcome, _ in report.ended]

    def _ask(self, seat: _Seat) -> None:
        given = []
        is_open = not self._stopped and not self._budget.is_spent
        while is_open and len(seat.playing) < seat.room and (assignment := self._next(seat)):
            seat.playing[assignment.slot] = assignment
            given.append(assignment)
        seat.is_leaving = bool(self._stopped) or not seat.playing
        self._asked[seat.worker.submit(shift.exchange, given, self._budget.spent, seat.is_leaving)] = seat

    def _next(self, seat: _Seat) -> Assignment | None:
        """No worker has two retries at once, so that an episode which kills its worker takes no other down twice."""
        if self._retries and not any(assignment.losses for assignment in seat.playing.values()):
            return self._retries.popleft()
        seat.reserved.extend(() if seat.reserved else next(self._tasks, ()))
        reserved = seat.reserved or max((other.reserved for other in self._seats), key=len)
        return reserved.popleft() if reserved else None

    def _replace(self, seat: _Seat) -> list[Outcome]:
        self._seats.remove(seat)
        seat.worker.close(is_idle=False)
        self._stillborn += not seat.is_ready
        if self._stillborn >= MOST_LOSSES:
            self._stop(f"{MOST_LOSSES} workers died as they started.")
        abandoned = []
        for assignment in seat.playing.values():
            assignment.losses += 1
            assignment.lost_cost_usd += seat.unsaved_costs.get(assignment.slot, 0)
            outcome, transcript = assignment.unplayed("harness_error", "Its worker died.")
            # What it cost is saved at once, in case the run ends before it is tried again.
            if assignment.paused and (earlier := self._store.outcome(assignment.slot)) and earlier.ended == PAUSED:
                earlier.lost_cost_usd = assignment.lost_cost_usd
                self._store.save_packed([packed(earlier)])
            else:
                self._store.save(outcome, transcript)
            if assignment.losses < MOST_LOSSES:
                self._retries.append(assignment)
            else:
                abandoned.append(outcome)
        self._retries.extend(seat.reserved)
        if not self._stopped:
            self._hire(seat.room)
        return abandoned


@contextmanager
def _on_first_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C lets the workers pause their episodes, and the second is not held back."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(*_: Any) -> None:
        signal.signal(signal.SIGINT, earlier)
        action()

    earlier = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
