"""The episodes that a server holds: who may open one, and what becomes of it."""

import secrets
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from automationbench.episodes.episode import Episode
from automationbench.episodes.task import Task
from automationbench.errors import HarnessError
from automationbench.library import Library
from automationbench.runs.recorder import Recorder

TASKS_KEPT = 64


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Seat:
    """Once the episode has ended only its grade is kept."""

    episode: Episode | None
    touched: float
    replies: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By idempotency key: the call, and its result."""
    grade: dict[str, Any] | None = None


class Lobby:
    def __init__(
        self, library: Library, recorder: Recorder | None = None, *, capacity: int = 1000, idle_seconds: float = 1800
    ) -> None:
        self.library, self.idle_seconds, self._recorder, self._capacity = library, idle_seconds, recorder, capacity
        self._seats: OrderedDict[str, Seat] = OrderedDict()
        self._open = 0
        self._is_summary_stale = False
        self._task = lru_cache(maxsize=TASKS_KEPT)(self._built)

    def open(self, task: str, seed: int, difficulty: str, toolset: str) -> tuple[str, Episode]:
        self._expire()
        if self._open >= self._capacity:
            raise Refusal(429, f"{self._capacity} episodes are open. Finish one, or try again later.")
        id, episode = secrets.token_urlsafe(24), self._task(task, seed, difficulty).start(toolset)
        if self._recorder:
            self._recorder.admit(episode)
        self._seats[id] = Seat(episode, time.monotonic())
        self._open += 1
        return id, episode

    def seat(self, id: str) -> Seat:
        self._expire()
        if id not in self._seats:
            raise Refusal(404, "No such episode. It may have expired.")
        self._seats.move_to_end(id)
        self._seats[id].touched = time.monotonic()
        return self._seats[id]

    def end(self, seat: Seat) -> dict[str, Any] | None:
        """The grade, or None if a bug of ours left it unscored."""
        if episode := seat.episode:
            if self._recorder:
                self._recorder.add(episode, summarised=False)
            seat.episode, self._open, self._is_summary_stale = None, self._open - 1, True
            with suppress(HarnessError):
                seat.grade = episode.grade().to_dict()
        return seat.grade

    def tidy(self, *, closing: bool = False) -> None:
        """Expire what is idle, or on closing everything, and bring the run folder's summary up to date."""
        self._expire(0 if closing else None)
        if self._recorder and self._is_summary_stale:
            self._is_summary_stale = False
            self._recorder.summarise()

    def _expire(self, idle_seconds: float | None = None) -> None:
        limit = time.monotonic() - (self.idle_seconds if idle_seconds is None else idle_seconds)
        while self._seats and next(iter(self._seats.values())).touched <= limit:
            self.end(self._seats.popitem(last=False)[1])

    def _built(self, task: str, seed: int, difficulty: str) -> Task:
        return self.library.scenario(task).build(seed, difficulty)
