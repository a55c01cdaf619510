"""Holds 500 episodes open on one server, interleaves their calls, and checks each reply against the same in Python."""

import subprocess
import sys
import time
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import automationbench as ab
from automationbench.integrations.http import Server

EPISODES, CLIENTS, SEEDS = 500, 16, 5
TASK = "finance.send_quarterly_lender_certificates"
MAIL = "https://gmail.googleapis.com/gmail/v1/users/me"


def marked(number: int, calls: list[tuple[str, dict[str, Any]]]) -> list[tuple[str, dict[str, Any]]]:
    """Each episode saves a draft of its own and later searches the drafts, where another's would show."""
    raw = urlsafe_b64encode(f"To: a@b.example\n\nepisode {number}".encode()).decode()
    save = ("api_fetch", {"method": "POST", "url": f"{MAIL}/drafts", "body": {"message": {"raw": raw}}})
    return [save, *calls[:-1], ("api_fetch", {"method": "GET", "url": f"{MAIL}/threads?q=in:drafts"}), calls[-1]]


def main() -> int:
    tasks = [ab.load_task(TASK, seed) for seed in range(SEEDS)]
    solved = [task.start() for task in tasks]
    for episode in solved:
        episode.task.solve(episode)
    plays = [marked(n, [(call.tool, call.arguments) for call in solved[n % SEEDS].calls]) for n in range(EPISODES)]
    started, local = time.perf_counter(), [tasks[n % SEEDS].start() for n in range(EPISODES)]
    expected = [[episode.call(*call) for call in play] for episode, play in zip(local, plays, strict=True)]
    in_process = time.perf_counter() - started

    command = [sys.executable, "-m", "automationbench", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            with Server(process.stdout.readline().split()[-1]) as server:
                remote = list(pool.map(lambda n: server.start(TASK, n % SEEDS), range(EPISODES)))
                steps = [
                    (n, step) for step in range(max(map(len, plays))) for n in range(EPISODES) if step < len(plays[n])
                ]
                started, wrong = time.perf_counter(), 0
                for step in sorted({step for _, step in steps}):
                    turn = [n for n, at in steps if at == step]
                    replies = pool.map(lambda n, step=step: remote[n].call(*plays[n][step]), turn)
                    wrong += sum(reply != expected[n][step] for n, reply in zip(turn, replies, strict=True))
                over_http = time.perf_counter() - started
                passed = sum(pool.map(lambda episode: episode.finish()["task_completed_correctly"], remote))
        finally:
            process.terminate()
    print(f"{EPISODES} episodes, {len(steps):,} calls: {wrong} replies differ from Python's, and {passed} passed.")
    print(f"Over HTTP they took {over_http / in_process:.1f} times as long as in process.")
    return int(wrong > 0 or passed < EPISODES)


if __name__ == "__main__":
    sys.exit(main())
