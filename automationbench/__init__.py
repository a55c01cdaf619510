"""A benchmark of business automation for tool-calling models.

Importing it is quick: apps, tasks and SDKs are imported when they are first used.
"""

from os import PathLike
from typing import TYPE_CHECKING

from automationbench import library
from automationbench.errors import UsageError

if TYPE_CHECKING:
    from automationbench.episodes.episode import Episode
    from automationbench.episodes.task import Task

__version__ = "0.1.0"
__all__ = ["UsageError", "list_tasks", "load_task", "sandbox"]


def list_tasks(domain: str | None = None, *, tasks_dir: str | PathLike[str] | None = None) -> list[str]:
    """Task ids: of the six scored domains, or of the domains named, which may be `simple`."""
    return library.Library.at(tasks_dir).select(domains=[domain] if domain else [])


def load_task(
    id: str, seed: int = 0, difficulty: str = "standard", *, tasks_dir: str | PathLike[str] | None = None
) -> "Task":
    return library.Library.at(tasks_dir).scenario(id).build(seed, difficulty)


def sandbox(seed: int = 0) -> "Episode":
    """An episode in a populated company with every app and no task."""
    from automationbench.episodes.task import Task

    return Task.sandbox(seed).start()
