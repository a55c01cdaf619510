"""For `inspect eval automationbench/finance`. It loads little, as every Inspect command imports it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolParams

from automationbench.library import DOMAINS, SIMPLE, Library

if TYPE_CHECKING:
    from automationbench.episodes.episode import Episode

SCORES = ("task_completed_correctly", "partial_credit", "guarded_credit", "false_success")
# Inspect would cut a tool's reply at 16 KB. Ours are refused above a limit of their own, and never cut.
UNCUT = 10_000_000


def _episode(state: TaskState) -> "Episode":
    from automationbench.integrations.rl import built

    about = state.metadata
    started = built(about["task"], about["seed"], about["difficulty"], about["tasks_dir"])
    return started.start(about["toolset"], max_steps=about["max_steps"])


def _tool(episode: "Episode", state: TaskState, definition: dict[str, Any]) -> Tool:
    async def run(**kwargs: Any) -> str:
        state.store.set("calls", [*state.store.get("calls", []), [definition["name"], kwargs]])
        result = episode.call(definition["name"], kwargs)
        state.store.set("finished", episode.finished)
        return result

    schema = definition["parameters"]
    described = {name: {"description": name} | item for name, item in schema["properties"].items()}
    parameters = ToolParams(properties=described, required=schema["required"])
    return ToolDef(
        run, definition["name"], definition["description"], parameters, parallel=False, max_output=UNCUT
    ).as_tool()


@solver
def open_episode() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = _episode(state)
        state.messages = [ChatMessageSystem(content=episode.system_prompt), ChatMessageUser(content=episode.prompt)]
        state.tools = [_tool(episode, state, definition) for definition in episode.tools]
        return state

    return solve


@solver
def until_finished() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        for _ in range(state.metadata["max_steps"]):
            state = await generate(state, tool_calls="single")
            if state.completed or state.store.get("finished") or not state.output.message.tool_calls:
                break
        return state

    return solve


@scorer(metrics={name: [mean(), stderr()] for name in SCORES})
def end_state(out: str | None = None) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        """It replays the calls in the sample's store, so a log can be scored again later."""
        episode = _episode(state)
        calls: list[Any] = state.store.get("calls", [])
        for tool, arguments in calls:
            episode.call(tool, arguments)
        if out:
            from automationbench.runs.recorder import Recorder

            Recorder(out, str(state.model), state.metadata["tasks_dir"]).add(episode)
        grade = episode.grade()
        values = {name: float(getattr(grade, name)) for name in SCORES}
        return Score(value=values, answer=grade.claim, explanation="\n".join(map(str, grade.failures)))

    return score


def _declare(domain: str) -> Callable[..., Task]:
    @task(name=domain)
    def evaluation(
        seed: int = 0,
        seeds: int = 1,
        difficulty: str = "standard",
        toolset: str = "api",
        max_steps: int = 400,
        tasks_dir: str | None = None,
        out: str | None = None,
    ) -> Task:
        shared = {"difficulty": difficulty, "toolset": toolset, "max_steps": max_steps, "tasks_dir": tasks_dir}
        samples = [
            Sample(id=f"{id}/{number}", input=id, metadata={"task": id, "seed": number, **shared})
            for number in range(seed, seed + seeds)
            for id in Library.at(tasks_dir).select([domain])
        ]
        return Task(dataset=samples, setup=open_episode(), solver=until_finished(), scorer=end_state(out))

    return evaluation


TASKS = {domain: _declare(domain) for domain in (*DOMAINS, SIMPLE, "all")}
