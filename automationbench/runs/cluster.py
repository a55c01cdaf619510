"""Workers on an existing Ray cluster, whose nodes have this release installed and none of the user's files."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from automationbench.errors import UsageError
from automationbench.runs.version import benchmark_version
from automationbench.runs.workers import Backend, Desk, Worker, collect_less_often

try:
    import ray
    from ray.exceptions import RayActorError, WorkerCrashedError
except ImportError:
    raise UsageError("--backend ray needs the ray extra: pip install '.[ray]' in the project's folder.") from None

Luggage = Mapping[str, tuple[str, Mapping[str, bytes]]]
"""For each of the coordinator's paths: its name, and its files by their paths from its parent."""


@contextmanager
def connected(needed: Mapping[Path, list[Path]]) -> Iterator[Backend]:
    luggage = {
        str(path): (path.name, {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files})
        for path, files in needed.items()
    }
    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            ray.init(address=os.environ.get("RAY_ADDRESS") or "auto", logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise UsageError(f"No Ray cluster answers. Start one, or set RAY_ADDRESS. Ray says: {error}") from None
    # Ray prints the nodes' news to standard output, which is for results.
    with redirect_stdout(sys.stderr):
        try:
            yield _Cluster(luggage)
        finally:
            if is_ours:
                ray.shutdown()


class _Cluster(Backend):
    def __init__(self, luggage: Luggage) -> None:
        self.cores, self.lost = max(int(ray.cluster_resources().get("CPU", 0)), 1), (RayActorError, WorkerCrashedError)
        self._luggage = ray.put(luggage)
        self._host: Any = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Host)

    def start(self) -> Worker:
        return _Actor(self._host.remote(self._luggage, benchmark_version()))


class _Actor(Worker):
    def __init__(self, host: Any) -> None:
        self._host = host

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """An error comes back as itself, and not wrapped in Ray's traceback."""
        unwrapped: Future[Any] = Future()

        def settle(done: Future[Any]) -> None:
            if error := done.exception():
                unwrapped.set_exception(getattr(error, "cause", None) or error)
            else:
                unwrapped.set_result(done.result())

        self._host.call.remote(function, *arguments).future().add_done_callback(settle)
        return unwrapped

    def close(self, *, is_idle: bool) -> None:
        if is_idle:
            ray.wait([self._host.tidy.remote()], timeout=10)
        ray.kill(self._host)


class _Host:
    def __init__(self, luggage: Luggage, version: str) -> None:
        collect_less_often()
        self._version, self._folder, paths = version, TemporaryDirectory(prefix="automationbench-"), {}
        for number, (given, (name, files)) in enumerate(luggage.items()):
            parent = Path(self._folder.name, str(number))
            paths[given] = str(parent / name)
            for relative, content in files.items():
                (parent / relative).parent.mkdir(parents=True, exist_ok=True)
                (parent / relative).write_bytes(content)
        self._desk = Desk(paths)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if benchmark_version() != self._version:
            raise UsageError(
                f"A node has version {benchmark_version()} of the benchmark, and this machine has {self._version}. "
                "Install the same one on every node."
            )
        return function(self._desk, *arguments)

    def tidy(self) -> None:
        self._folder.cleanup()
