"""A group of rollouts from one start, as GRPO wants. Put your policy in place of `policy`."""

from typing import Any

from automationbench.integrations.rl import Env

GROUP = 4


def policy(history: list[Any]) -> dict[str, Any]:
    if len(history) == 1:
        return {"tool": "api_search", "arguments": {"query": history[0]["prompt"]}}
    return {"tool": "finish", "arguments": {"status": "partial"}}


env = Env("train", domain="finance", reward="guarded_credit")
opening, about = env.reset(seed=0)
rewards = []
for rollout in (env.fork() for _ in range(GROUP)):
    history: list[Any] = [opening]
    terminated = truncated = False
    while not (terminated or truncated):
        results, reward, terminated, truncated, grade = rollout.step(policy(history))
        history.append(results)
    rewards.append(reward)
print(about["task"], rewards)
