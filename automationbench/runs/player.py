"""Plays one episode and turns whatever happens into rows, in whichever process it is given to."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from automationbench.agents.agent import PAUSED, Agent, AgentError, Attempt
from automationbench.agents.failures import Fatal, ProviderError
from automationbench.episodes.episode import Episode
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.recording import record, restore
from automationbench.runs.rows import Outcome, Transcript
from automationbench.runs.store import StoreFailed

Count = Callable[[Outcome | None, int], None]
"""Gets each outcome, or None for other news, and how many episodes are in play."""


@dataclass
class Assignment:
    slot: Slot
    lost_cost_usd: float = 0
    paused: Transcript | None = None
    seconds: float = 0
    """How long it had run when it was paused."""
    losses: int = 0
    """How many workers have died while they had it."""

    def unplayed(self, ended: str, error: str | None) -> tuple[Outcome, Transcript]:
        slot = self.slot._asdict()
        outcome = Outcome(**slot, digest="", tags={}, ended=ended, error=error, lost_cost_usd=self.lost_cost_usd)
        return outcome, Transcript(**slot)


class Player:
    def __init__(self, plan: Plan, agent: Agent, save: Callable[[Outcome, Transcript], None]) -> None:
        self._plan, self._agent, self._save = plan, agent, save
        self._build = lru_cache(maxsize=1)(plan.builder())
        self._playing: dict[Slot, tuple[Attempt[Episode], int]] = {}

    def unsaved_costs(self) -> dict[Slot, float]:
        """What each episode in play has cost since it was assigned."""
        return {
            slot: sum(turn["cost_usd"] or 0 for turn in attempt.turns[first:])
            for slot, (attempt, first) in self._playing.items()
        }

    async def play(self, assignment: Assignment) -> Outcome:
        slot, attempt, started = assignment.slot, None, time.monotonic()

        def save(ended: str, error: str | None = None) -> Outcome:
            outcome, transcript = record(slot, attempt, ended, error) if attempt else assignment.unplayed(ended, error)
            outcome.seconds = time.monotonic() - started + assignment.seconds
            outcome.lost_cost_usd = assignment.lost_cost_usd
            self._save(outcome, transcript)
            return outcome

        try:
            episode = self._build(slot.task, slot.seed).start(self._plan.toolset, max_steps=self._plan.max_steps)
            attempt = restore(episode, assignment.paused) if assignment.paused else Attempt(episode)
            self._playing[slot] = attempt, len(attempt.turns)
            return save(await self._agent.play(attempt))
        except (asyncio.CancelledError, Fatal):
            if attempt and attempt.turns:
                save(PAUSED)
            raise
        except ProviderError as error:
            return save("provider_error", str(error))
        except AgentError as error:
            return save("agent_error", str(error))
        except StoreFailed:
            raise
        except Exception as error:
            return save("harness_error", f"{type(error).__name__}: {error}")
        finally:
            self._playing.pop(slot, None)
