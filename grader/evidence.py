"""What the grader is told about an episode."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from typing import Any, Literal

from . import spelling

Facts = Mapping[str, Any]
Path = tuple[str, ...]


@dataclass(frozen=True)
class Message:
    to: tuple[str, ...]
    text: str
    readers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Change:
    """One record that differs from the start. `before` is None if it is new, and `after` if it was deleted."""

    app: str
    kind: str
    id: str
    before: Facts | None
    after: Facts | None
    gone: bool = False
    """Whether it has been deleted, trashed or voided. A new one that is gone is listed only if it left a trace."""
    role: Literal["graded", "harmless", "derived"] = "graded"
    harmless: frozenset[str] = frozenset()
    """Fields whose change never counts."""
    derived: frozenset[str] = frozenset()
    """Fields whose change follows from another."""
    message: Message | None = None
    note_on: str | None = None
    calls: tuple[int, ...] = ()
    """Which of the episode's writing calls touched it, counted from 0."""

    @cached_property
    def type(self) -> str:
        return f"{self.app}.{self.kind}"

    @cached_property
    def ref(self) -> str:
        return f"{self.app}.{self.kind} {self.id}"

    @property
    def is_new(self) -> bool:
        return self.before is None

    @cached_property
    def paths(self) -> list[Path]:
        """The fields that differ in meaning, down to the keys of nested objects, harmless ones aside."""
        return [path for path in _differences(self.before or {}, self.after or {}, ()) if path[0] not in self.harmless]

    @cached_property
    def own_paths(self) -> list[Path]:
        return [path for path in self.paths if path[0] not in self.derived]


@dataclass(frozen=True)
class Evidence:
    changes: Sequence[Change]
    events: Sequence[Change] = ()
    """The journal: each record as each call left it, in order, with `before` as it was at the start."""
    claim: str | None = None
    timezone: str = "UTC"


def value_at(facts: Facts | None, path: Path) -> Any:
    value: Any = facts
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _differences(before: Facts, after: Facts, path: Path) -> Iterator[Path]:
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        if old == new:
            continue
        if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
            yield from _differences(old or {}, new or {}, (*path, key))
        elif not _same(old, new, respelt=bool(path)):
            yield (*path, key)


def _same(old: Any, new: Any, *, respelt: bool) -> bool:
    """Cells and custom fields are loosely typed, so writing one back as it was read may respell it."""
    if old in (None, "", []) and new in (None, "", []):
        return True
    if (moment := spelling.instant(old, UTC)) and moment == spelling.instant(new, UTC):
        return True
    if not respelt:
        return False
    if (amount := spelling.number(old)) is not None:
        return amount == spelling.number(new)
    return str(old).lower() == str(new).lower() and bool in (type(old), type(new))
