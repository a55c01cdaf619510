"""One-to-one matching."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def pair_up(candidates: Sequence[Sequence[T]]) -> dict[int, T]:
    """Give as many positions as possible a candidate of their own. Earlier positions are never left out for later."""
    holders: dict[T, int] = {}
    held: dict[int, T] = {}
    for position in range(len(candidates)):
        reached_from: dict[T, int] = {}
        queue, free = deque([position]), None
        while queue and free is None:
            seeker = queue.popleft()
            for candidate in candidates[seeker]:
                if candidate not in reached_from:
                    reached_from[candidate] = seeker
                    if candidate not in holders:
                        free = candidate
                        break
                    queue.append(holders[candidate])
        while free is not None:
            seeker = reached_from[free]
            holders[free] = seeker
            held[seeker], free = free, held.get(seeker)
    return held
