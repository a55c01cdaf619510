"""What the runner asks of any agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from automationbench.episodes.episode import Call, Episode

GRADED = ("finished", "stopped", "step_limit", "context_overflow", "output_limit", "refusal")
PAUSED = "paused"

E = TypeVar("E", bound="Playable")


class Playable(Protocol):
    """What a model needs of an episode, which may be held by a server."""

    max_steps: int
    calls: list[Call]

    @property
    def system_prompt(self) -> str: ...
    @property
    def prompt(self) -> str: ...
    @property
    def tools(self) -> list[dict[str, Any]]: ...
    @property
    def finished(self) -> bool: ...
    def call(self, tool: str, arguments: Mapping[str, Any] | str | None = None) -> str: ...


@dataclass
class Attempt(Generic[E]):
    """An episode in progress. Between any two turns it can be stored, and taken up again by replaying its calls."""

    episode: E
    turns: list[dict[str, Any]] = field(default_factory=list)
    """Each model turn's `text`, number of `calls`, `usage` and `cost_usd`."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """The conversation in the provider's own form."""


class AgentError(Exception):
    """A user's agent raised. It leaves the episode unscored, as the cause may be their provider's outage."""


class Agent(ABC):
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What a run records about it, and a resume must match."""

    @abstractmethod
    async def play(self, attempt: Attempt[Episode]) -> str:
        """Gives the ending: one of `GRADED`, or `PAUSED`."""

    def files(self) -> dict[Path, list[Path]]:
        """The path that it was loaded from, with the files that a worker on another machine needs."""
        return {}

    def moved(self, locate: Callable[[str], str | None]) -> "Agent":
        """Itself as a worker can use it, given where each of `files` now is."""
        return self

    async def close(self) -> None:  # noqa: B027 - most agents hold nothing
        pass
