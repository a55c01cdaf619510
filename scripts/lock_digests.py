"""Rewrite tasks/digests.lock: each public task's digest on seed 0, standard and hard."""

from pathlib import Path

import automationbench as ab

LOCK = Path(__file__).parent.parent / "tasks" / "digests.lock"


def lines() -> list[str]:
    return [
        f"{id} {ab.load_task(id).digest} {ab.load_task(id, difficulty='hard').digest}"
        for id in ab.list_tasks("all, simple")
    ]


if __name__ == "__main__":
    LOCK.write_text("".join(f"{line}\n" for line in lines()), encoding="utf-8", newline="\n")
