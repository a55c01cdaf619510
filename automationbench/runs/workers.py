"""Worker processes on this machine. `cluster.py` offers the same on Ray."""

import gc
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

BACKENDS = ("local", "ray")
MOST_LOSSES = 3


class Spread(NamedTuple):
    concurrency: int
    """Episodes at a time, over all the workers."""
    workers: int | None = None
    backend: str = "local"


class Desk:
    """What a worker keeps between the calls that it gets."""

    def __init__(self, paths: Mapping[str, str] | None = None) -> None:
        self._paths = paths or {}
        self.kept: Any = None

    def path(self, given: str | None) -> str | None:
        """Where a file or folder of the coordinator's is for this worker."""
        return given and self._paths.get(given, given)


class Worker(ABC):
    @abstractmethod
    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Call `function(desk, *arguments)` there."""

    @abstractmethod
    def close(self, *, is_idle: bool) -> None: ...


class Backend(ABC):
    cores: int
    lost: type[BaseException] | tuple[type[BaseException], ...]
    """What a future raises when its worker has died."""

    @abstractmethod
    def start(self) -> Worker: ...


@contextmanager
def backend(name: str, needed: Mapping[Path, list[Path]]) -> Iterator[Backend]:
    """`needed` gives each path that workers will be told of, with the files that must be there."""
    if name == "local":
        yield Local()
    else:
        from automationbench.runs.cluster import connected

        with connected(needed) as cluster:
            yield cluster


def files_of(*paths: str | None) -> dict[Path, list[Path]]:
    """A file itself, or all in a folder but the hidden and the compiled."""
    found = {}
    for path in map(Path, filter(None, paths)):
        inside = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
        shown = [file for file in inside if not any(part.startswith((".", "__pycache__")) for part in file.parts)]
        found[path] = [path] if path.is_file() else [path / file for file in shown]
    return found


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_less_often() -> None:
    """Worlds are many long-lived objects with no cycles, which Python's default would walk again and again."""
    gc.set_threshold(50_000, 20, 20)


class Local(Backend):
    def __init__(self) -> None:
        self.cores, self.lost = cores(), BrokenExecutor

    def start(self) -> Worker:
        return _Process()


class _Process(Worker):
    def __init__(self) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        self._pool = ProcessPoolExecutor(1, get_context("spawn"), initializer=_settle_in)
        self._pid = self._pool.submit(os.getpid)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._pool.submit(_at_desk, function, *arguments)
        except RuntimeError as error:
            broken: Future[Any] = Future()
            broken.set_exception(error)
            return broken

    def close(self, *, is_idle: bool) -> None:
        if not is_idle and not self._pid.exception():
            with suppress(OSError):
                os.kill(self._pid.result(), signal.SIGTERM)
        self._pool.shutdown(wait=False, cancel_futures=True)


_DESK = Desk()


def _at_desk(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_DESK, *arguments)


def _settle_in() -> None:
    """Ctrl-C is the coordinator's to handle, and a worker must not outlive it."""
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    collect_less_often()
