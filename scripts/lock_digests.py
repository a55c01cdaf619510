"""Rewrite tasks/digests.lock: each public task's digest on seed 0, standard and hard. Give ids to redo only those."""

import sys
from pathlib import Path

import automationbench as ab

LOCK = Path(__file__).parent.parent / "tasks" / "digests.lock"


def line(id: str) -> str:
    return f"{id} {ab.load_task(id).digest} {ab.load_task(id, difficulty='hard').digest}"


def locked() -> dict[str, str]:
    return {entry.split()[0]: entry for entry in LOCK.read_text(encoding="utf-8").splitlines()}


def main(ids: list[str]) -> None:
    every = ab.list_tasks("all, simple")
    if unknown := sorted(set(ids) - set(every)):
        sys.exit(f"No public task has the id {unknown[0]}. An id is DOMAIN.NAME.")
    lines = locked() | {id: line(id) for id in ids or every}
    LOCK.write_text("".join(f"{lines[id]}\n" for id in every if id in lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
