"""Evaluate two tasks through Inspect: `python examples/inspect_eval.py openai/gpt-5.6`."""

import sys

from inspect_ai import eval
from inspect_ai.model import Model


def main(model: str | Model) -> None:
    (log,) = eval("automationbench/finance", model=model, limit=2, display="none")
    for score in log.results.scores if log.results else ():
        print(score.name, score.metrics["mean"].value)


if __name__ == "__main__":
    main(sys.argv[1])
