"""The model loop: ask for a turn, run its calls, and repeat. History is only ever appended to."""

import asyncio
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from automationbench.agents.agent import PAUSED, Agent, Attempt, Playable
from automationbench.agents.failures import Ended, Fatal, Retrier
from automationbench.agents.journal import TurnJournal
from automationbench.agents.model import Model
from automationbench.agents.prices import Prices
from automationbench.agents.provider import Prompt, Provider, ToolCall, Turn, connect


@dataclass
class Budget:
    cap: float | None = None
    spent: float = 0.0

    @property
    def is_spent(self) -> bool:
        return self.cap is not None and self.spent >= self.cap


class ModelAgent(Agent):
    def __init__(self, model: Model, prices: Prices, budget: Budget) -> None:
        self._model, self._prices, self._budget = model, prices, budget
        self._retry = Retrier(model)
        self._is_cost_unknown = False
        self._preparing = asyncio.Lock()
        self._provider: Provider | None = None

    def settings(self) -> dict[str, Any]:
        return self._model.settings()

    async def play(self, attempt: Attempt[Any], journal: TurnJournal | None = None) -> str:
        """With a journal, turns that were already paid for are read from it, and new ones are added before they act."""
        episode, provider = attempt.episode, await self._connected()
        attempt.history = attempt.history or [{"role": "user", "content": episode.prompt}]
        prompt = Prompt(episode.system_prompt, episode.tools, attempt.history)
        while len(attempt.turns) < episode.max_steps:
            if self._budget.is_spent:
                return PAUSED
            if self._budget.cap is not None and self._is_cost_unknown:
                raise Fatal("The provider's replies give no token counts, so --max-cost cannot be kept.")
            try:
                turn = journal and journal.turn(len(attempt.turns))
                if not turn:
                    turn = await self._retry(partial(provider.turn, prompt))
                    if journal:
                        journal.add(turn)
            except Ended as ended:
                return ended.ending
            self._retry.has_worked = True
            # Nothing below suspends, so an interrupted attempt is always between turns.
            self._record(attempt, turn)
            if turn.ending:
                return turn.ending
            attempt.history += [*turn.items, *provider.results([_answer(episode, call) for call in turn.calls])]
            if episode.finished:
                return "finished"
            if not turn.calls and not turn.paused:
                return "stopped"
        return "step_limit"

    async def close(self) -> None:
        if self._provider:
            await self._provider.client.close()

    async def _connected(self) -> Provider:
        async with self._preparing:
            if self._provider is None:
                provider = connect(self._model)
                await self._retry(provider.prepare)
                self._provider = provider
        return self._provider

    def _record(self, attempt: Attempt[Any], turn: Turn) -> None:
        cost = self._prices.of(turn.usage)
        self._budget.spent += cost or 0
        self._is_cost_unknown |= cost is None
        text, calls = turn.text.encode(errors="replace").decode(), 0 if turn.ending else len(turn.calls)
        attempt.turns.append(
            {"text": text, "calls": calls, "usage": turn.usage and asdict(turn.usage), "cost_usd": cost}
        )


def _answer(episode: Playable, call: ToolCall) -> tuple[ToolCall, str, bool]:
    made = len(episode.calls)
    result = episode.call(call.name, call.arguments)
    return call, result, len(episode.calls) == made or episode.calls[-1].is_error
