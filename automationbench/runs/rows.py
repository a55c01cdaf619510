"""What a run keeps of each episode. Each class is a table of `run.db`, and each field a column."""

from dataclasses import dataclass, field
from typing import Any

from automationbench.runs.plan import Slot


@dataclass(kw_only=True, slots=True)
class Row:
    task: str
    seed: int
    trial: int

    @property
    def slot(self) -> Slot:
        return Slot(self.task, self.seed, self.trial)


@dataclass(kw_only=True, slots=True)
class Outcome(Row):
    """An episode's figures. The scores are None while it is unscored."""

    digest: str
    tags: dict[str, Any]
    ended: str
    error: str | None = None
    claim: str | None = None
    partial_credit: float | None = None
    task_completed_correctly: bool | None = None
    guarded_credit: float | None = None
    false_success: bool | None = None
    failed: list[list[str]] = field(default_factory=list)
    """The layer and name of each failed assertion."""
    objectives: str = ""
    """A 1 or a 0 for each objective, in the task's order."""
    turn_count: int = 0
    call_count: int = 0
    error_replies: int = 0
    seconds: float = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None
    lost_cost_usd: float = 0
    """What earlier attempts at it cost, which ended in an error."""

    @property
    def is_scored(self) -> bool:
        return self.partial_credit is not None


@dataclass(kw_only=True, slots=True)
class Transcript(Row):
    searchable: str = ""
    """In lower case. It comes first, so that a search reads none of the bulky columns."""
    system_prompt: str = ""
    prompt: str = ""
    summary: str = ""
    assertions: list[dict[str, Any]] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    start_digest: str = ""
    changes: list[dict[str, Any]] = field(default_factory=list)
    turns: list[dict[str, Any]] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    """Kept only while the episode is paused."""


@dataclass(kw_only=True, slots=True)
class EarlierGrade(Row):
    """What an episode scored before `regrade`."""

    version: str
    grade: dict[str, Any]
