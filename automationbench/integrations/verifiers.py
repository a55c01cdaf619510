"""A taskset for verifiers. Its tools run in a process of their own, and the reward replays their log of calls."""

import asyncio
from collections.abc import Iterator
from typing import Any

from automationbench.errors import require, unknown

try:
    import verifiers.v1 as vf
except ImportError:
    require("verifiers", "verifiers")
    raise

from automationbench.episodes.episode import Episode
from automationbench.integrations.rl import REWARDS, built, tasks_in
from automationbench.runs.recorder import Recorder
from automationbench.serving.mcp import as_result, tools_of

__all__ = ["AutomationBenchTaskset"]


class Data(vf.TaskData):
    task: str
    seed: int
    difficulty: str
    toolset: str
    tasks_dir: str | None = None

    def start(self) -> Episode:
        return built(self.task, self.seed, self.difficulty, self.tasks_dir).start(self.toolset)


class Log(vf.State):
    calls: list[tuple[str, dict[str, Any]]] = []
    finished: bool = False


class Tools(vf.Toolset[vf.ToolsetConfig, Log]):
    TOOL_PREFIX = None

    async def setup_task(self, task: Data) -> None:
        self._episode = task.start()

    def register(self, mcp: Any) -> None:
        """The tools' schemas are data and not signatures, so the server's own listing and calling are replaced."""
        # The state is fetched and stored whole around a call, so two at once would lose one.
        one_at_a_time = asyncio.Lock()

        def run(name: str, arguments: dict[str, Any]) -> str:
            self.state.calls.append((name, arguments))
            result = self._episode.call(name, arguments)
            self.state.finished = self._episode.finished
            return result

        async def list_tools() -> Any:
            return tools_of(self._episode)

        async def call_tool(name: str, arguments: dict[str, Any], *context: Any) -> Any:
            async with one_at_a_time:
                return as_result(await self._with_state(run)(name, arguments))

        mcp.list_tools, mcp.call_tool = list_tools, call_tool


class TaskSettings(vf.TaskConfig):
    tools: vf.ToolsetConfig = vf.ToolsetConfig()
    reward: str = "partial_credit"
    out: str | None = None


class AutomationBenchTask(vf.Task[Data, Log, TaskSettings]):
    @classmethod
    def toolsets(cls, config: TaskSettings) -> list[Tools]:
        return [Tools(config.tools)]

    @vf.stop
    async def finished(self, trace: vf.Trace) -> bool:
        return bool(trace.state.finished)

    @vf.reward(weight=1.0)
    async def end_state(self, trace: vf.Trace) -> float:
        episode = self.data.start()
        for tool, arguments in trace.state.calls:
            episode.call(tool, arguments)
        if self.config.out:
            Recorder(self.config.out, "verifiers", self.data.tasks_dir).add(episode)
        grade = episode.grade()
        trace.record_metrics({name: float(getattr(grade, name)) for name in (*REWARDS, "false_success")})
        return float(getattr(grade, self.config.reward))


class Settings(vf.TasksetConfig):
    task: TaskSettings = TaskSettings()
    split: str = "train"
    domain: str | None = None
    seed: int = 0
    seeds: int = 1
    difficulty: str = "standard"
    toolset: str = "api"
    tasks_dir: str | None = None


class AutomationBenchTaskset(vf.Taskset[AutomationBenchTask, Settings]):
    def load(self) -> Iterator[AutomationBenchTask]:
        config = self.config
        if config.task.reward not in REWARDS:
            raise unknown("reward", config.task.reward, REWARDS)
        shared = {"difficulty": config.difficulty, "toolset": config.toolset, "tasks_dir": config.tasks_dir}
        seeds = range(config.seed, config.seed + config.seeds)
        for seed, id in (
            (seed, id) for seed in seeds for id in tasks_in(config.split, config.domain, config.tasks_dir)
        ):
            data = Data(id=f"{id}/{seed}", task=id, seed=seed, **shared)
            episode = data.start()
            yield AutomationBenchTask(data, config.task).with_data(
                prompt=episode.prompt, system_prompt=episode.system_prompt
            )


if __name__ == "__main__":
    Tools.run()
