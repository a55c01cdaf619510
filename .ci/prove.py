"""Run every proof on as many tasks as fit in some seconds, the most recently changed first."""

import subprocess
import sys
import time

from automationbench.layout import ROOT
from automationbench.library import Library

BATCH = 8


def git(*arguments: str) -> list[str]:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.split()


def main(seconds: float) -> int:
    uncommitted = git("ls-files", "--modified", "--others", "--exclude-standard", "tasks")
    newest_first = [ROOT / name for name in uncommitted + git("log", "--format=", "--name-only", "--", "tasks")]
    files = Library.at(None).files
    waiting = sorted(files, key=lambda id: newest_first.index(files[id]) if files[id] in newest_first else -1)
    deadline = time.perf_counter() + seconds
    while waiting and time.perf_counter() < deadline:
        batch, waiting = waiting[:BATCH], waiting[BATCH:]
        for difficulty in ("standard", "hard"):
            command = ["automationbench", "validate", "--task", ",".join(batch), "--difficulty", difficulty]
            proved = subprocess.run(command, capture_output=True, text=True, check=False)
            if proved.returncode:
                print(proved.stdout, proved.stderr)
                return proved.returncode
    print(
        f"Every proof holds on {len(files) - len(waiting)} of {len(files)} tasks; {len(waiting)} did not fit the time."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
