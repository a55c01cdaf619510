"""Agents that are functions: the reference solution, doing nothing, and a user's own."""

import asyncio
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from automationbench.agents.agent import Agent, AgentError, Attempt
from automationbench.episodes.episode import Episode
from automationbench.errors import HarnessError, UsageError, unknown
from automationbench.layout import load_module


class Handle:
    """All that a user's agent is given. It hides the answers from a model's tools, not from Python code that pries."""

    __slots__ = ("call", "fetch", "prompt", "system_prompt", "tools")

    def __init__(self, episode: Episode) -> None:
        self.system_prompt, self.prompt, self.tools = episode.system_prompt, episode.prompt, episode.tools
        self.call: Callable[..., str] = lambda tool, arguments=None: episode.call(tool, arguments)
        self.fetch: Callable[..., Any] = lambda *arguments, **keywords: episode.fetch(*arguments, **keywords)


class Builtin(Agent):
    def __init__(self, name: str) -> None:
        self._name = name

    def settings(self) -> dict[str, Any]:
        return {"agent": self._name}

    async def play(self, attempt: Attempt[Episode]) -> str:
        if self._name == "reference":
            attempt.episode.task.solve(attempt.episode)
        return _ending(attempt.episode)


class UsersAgent(Agent):
    def __init__(self, name: str) -> None:
        path, _, function = name.rpartition(":")
        file = Path(path).resolve()
        if not file.is_file():
            raise UsageError(f"There is no file {path}. --agent takes reference, noop or FILE.py:FUNCTION.")
        sys.path.append(str(file.parent))
        try:
            members = vars(load_module(f"automationbench_agent_{abs(hash(file))}", file))
        except Exception as error:
            raise UsageError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
        if not callable(members.get(function)):
            raise unknown(f"function in {path}", function, (key for key in members if inspect.isfunction(members[key])))
        if inspect.isgeneratorfunction(members[function]) or inspect.isasyncgenfunction(members[function]):
            raise UsageError(f"{function} is a generator, so calling it would run nothing. Take out its yield.")
        self._file, self._name, self._function = file, function, members[function]

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the function for itself, in `moved`."""
        return {"_file": self._file, "_name": self._name}

    def settings(self) -> dict[str, Any]:
        return {"agent": f"{self._file.name}:{self._name}"}

    def files(self) -> dict[Path, list[Path]]:
        return {self._file: list(self._file.parent.glob("*.py"))}

    def moved(self, locate: Callable[[str], str | None]) -> Agent:
        return UsersAgent(f"{locate(str(self._file))}:{self._name}")

    async def play(self, attempt: Attempt[Episode]) -> str:
        handle = Handle(attempt.episode)
        try:
            if inspect.iscoroutinefunction(self._function):
                await self._function(handle)
            else:
                await asyncio.to_thread(self._function, handle)
        except HarnessError:
            raise
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise AgentError(f"{type(error).__name__}: {error} (at {place.filename}:{place.lineno})") from error
        return _ending(attempt.episode)


def named(name: str) -> Agent:
    if ":" in name:
        return UsersAgent(name)
    if name not in ("reference", "noop"):
        raise unknown("agent", name, ("reference", "noop", "FILE.py:FUNCTION"))
    return Builtin(name)


def _ending(episode: Episode) -> str:
    return "finished" if episode.finished else "stopped"
