"""The seeded failures of hard difficulty, keyed by route and occurrence."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from simulators.core import ApiError, Request
from simulators.core.gateway import Target

THROTTLED, UNAVAILABLE, TIMED_OUT = 0.04, 0.03, 0.14


class Fault(NamedTuple):
    error: ApiError
    commits: bool = False


@dataclass
class Faults:
    seed: str
    _occurrences: Counter[str] = field(default_factory=Counter)
    _failed: set[object] = field(default_factory=set)

    def strike(self, request: Request, target: Target) -> Fault | None:
        """A retry always gets through: neither the same request nor a route's next call fails again."""
        route = f"{target.app}_{target.operation.name}"
        self._occurrences[route] += 1
        call = (request.method, request.path, tuple(request.query), request.content)
        if self._failed & {call, route}:
            self._failed -= {call, route}
            return None
        bits = blake2b(f"{self.seed} {route} {self._occurrences[route]}".encode(), digest_size=4).digest()
        fault = _fault(int.from_bytes(bits) / 2**32, can_time_out=target.operation.read_back is not None)
        if fault:
            self._failed |= {call, route}
        return fault

    def copy(self) -> "Faults":
        return Faults(self.seed, self._occurrences.copy(), self._failed.copy())


def _fault(chance: float, *, can_time_out: bool) -> Fault | None:
    if chance < THROTTLED:
        return Fault(ApiError("Too many requests. Try again.", status=429, reason="rate_limited"))
    if chance < THROTTLED + UNAVAILABLE:
        return Fault(ApiError("The service is briefly unavailable. Try again.", status=503, reason="unavailable"))
    if can_time_out and chance > 1 - TIMED_OUT:
        error = ApiError(
            "The gateway timed out. The request may have been processed.", status=504, reason="unavailable"
        )
        return Fault(error, commits=chance > 1 - TIMED_OUT / 2)
    return None
