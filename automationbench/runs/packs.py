"""A pack: tasks as plain data, with no code and no solution. A line of JSON says what it holds, then each has one."""

import hmac
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from automationbench.episodes.task import Task
from automationbench.errors import UsageError
from automationbench.library import Catalogue, Library
from automationbench.runs.export import replacing
from simulators.core import catalog

FORMAT = 1
SHORTEST_SECRET = 16


class Unsound(Exception):
    """A task failed its proof, so no pack was written."""


def read_secret(file: Path) -> bytes:
    """The same text is the same secret, whatever byte order mark, line ends or outer spaces an editor gave it."""
    content = file.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise UsageError(f"{file} must be text, such as the output of `openssl rand -hex 32`.") from None
    secret = "\n".join(line.strip() for line in text.strip().splitlines())
    if len(secret) < SHORTEST_SECRET:
        raise UsageError(f"The secret in {file} is under {SHORTEST_SECRET} characters, so it could be guessed.")
    return secret.encode()


def secret_seeds(secret: bytes, rounds: int) -> list[int]:
    return [
        int.from_bytes(hmac.digest(secret, f"round {number}".encode(), "sha256")[:8]) >> 2 for number in range(rounds)
    ]


def proved(library: Library, id: str, seed: int, difficulty: str) -> Task:
    """No message here names the seed."""
    try:
        task = library.scenario(id).build(seed, difficulty)
        episode = task.start()
        is_free = episode.grade().partial_credit > 0
        task.solve(episode)
    except UsageError:
        raise
    except Exception as error:
        raise Unsound(f"{id} raised {type(error).__name__}: {error}") from error
    if is_free or episode.grade().failures:
        raise Unsound(f"{id}: {'doing nothing earns credit' if is_free else episode.grade().failures[0]}")
    return task


def write_pack(
    file: Path,
    library: Library,
    ids: Sequence[str],
    seeds: Sequence[int],
    difficulty: str,
    watch: Callable[[int], None],
) -> None:
    with replacing(file) as out:
        out.write(
            json.dumps({"pack": FORMAT, "difficulty": difficulty, "rounds": len(seeds), "tasks": list(ids)}) + "\n"
        )
        for done, (seed, id) in enumerate(((seed, id) for seed in seeds for id in ids), 1):
            out.write(json.dumps(proved(library, id, seed, difficulty).spec(), separators=(",", ":")) + "\n")
            watch(done)


class Pack(Catalogue):
    def __init__(self, file: Path) -> None:
        self._file, self._starts = file, [0]
        digest = sha256()
        with file.open("rb") as lines:
            for line in lines:
                digest.update(line)
                self._starts.append(self._starts[-1] + len(line))
        self.digest = digest.hexdigest()
        header = self._line(0)
        if not isinstance(header, dict) or "pack" not in header:
            raise UsageError(f"{file} is not a pack.")
        if header["pack"] != FORMAT:
            raise UsageError(f"{file} is in format {header['pack']}, and this release reads format {FORMAT}.")
        match header:
            case {"difficulty": "standard" | "hard", "rounds": int(), "tasks": [str(), *_]}:
                self.difficulty: str = header["difficulty"]
                self.rounds: int = header["rounds"]
                self._ids: list[str] = [str(id) for id in header["tasks"]]
            case _:
                raise UsageError(f"{file} is damaged: its first line is not a pack's.")
        if len(self._starts) != 2 + self.rounds * len(self._ids) or not line.endswith(b"\n"):
            raise UsageError(f"{file} is cut short or has been edited.")

    @property
    def ids(self) -> Collection[str]:
        return self._ids

    def task(self, id: str, round: int) -> Task:
        spec = self._line(1 + round * len(self._ids) + self._ids.index(id))
        try:
            # An app's name is imported, so a pack may name only ours.
            if not {*spec["apps"], *(record["app"] for record in spec["records"])} <= {*catalog.names()}:
                raise ValueError("it names an unknown app")
            task = Task.from_spec(spec)
            # Assertions are plain data, so grading an empty episode is what checks their shape.
            episode = task.start()
            if episode.system_prompt and episode.grade().task_completed_correctly:
                raise ValueError("doing nothing completes it")
            return task
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, OSError) as error:
            raise UsageError(f"{self._file} is damaged at {id}: {str(error)[:200]}") from None

    def tasks(self) -> Iterator[tuple[int, Task]]:
        return ((round, self.task(id, round)) for round in range(self.rounds) for id in self._ids)

    def _line(self, number: int) -> Any:
        with self._file.open("rb") as lines:
            lines.seek(self._starts[number])
            try:
                return json.loads(lines.readline())
            except (ValueError, RecursionError):
                raise UsageError(f"{self._file} is not a pack: line {number + 1} is not JSON.") from None
