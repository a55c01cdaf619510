"""A folder of scenarios. The public tasks are loaded by path, just as private ones are."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from automationbench.errors import UsageError, unknown
from automationbench.layout import TASKS, load_module

if TYPE_CHECKING:
    from automationbench.authoring.scenario import Scenario

DOMAINS = ("finance", "sales", "support", "operations", "marketing", "hr")
SIMPLE = "simple"
DECLARATION = re.compile(r"^@scenario\b.*?^def (\w+)", re.MULTILINE | re.DOTALL)


def split_names(arguments: Iterable[str]) -> list[str]:
    """`["Finance, HR"]` as `["finance", "hr"]`."""
    return list(dict.fromkeys(name for text in arguments for name in re.split(r"[,\s]+", text.lower()) if name))


class Catalogue(ABC):
    """Chooses among tasks by their ids."""

    @property
    @abstractmethod
    def ids(self) -> Collection[str]: ...

    def select(self, domains: Iterable[str] = (), tasks: Iterable[str] = ()) -> list[str]:
        """With both, the named tasks must be in the named domains. With neither, all but the simple tasks."""
        present = [id.partition(".")[0] for id in self.ids]
        known, wanted = dict.fromkeys([*DOMAINS, SIMPLE, *present]), split_names(domains)
        for domain in wanted:
            if domain not in known and domain != "all":
                raise unknown("domain", domain, known)
        named = list(dict.fromkeys(map(self.resolve, split_names(tasks))))
        if not wanted or "all" in wanted:
            wanted += [domain for domain in known if domain != SIMPLE or named]
        if outside := [id for id in named if id.partition(".")[0] not in wanted]:
            raise UsageError(f"The task {outside[0]} is not in {', '.join(wanted)}.")
        return named or [id for id in self.ids if id.partition(".")[0] in wanted]

    def resolve(self, name: str) -> str:
        """A task's id, from itself or from the scenario's name alone."""
        name = name.strip().lower()
        found = [name] if name in self.ids else [id for id in self.ids if id.partition(".")[2] == name]
        if len(found) > 1:
            raise UsageError(f"'{name}' could be {' or '.join(found)}.")
        if not found:
            raise unknown("task", name, self.ids)
        return found[0]


@dataclass(frozen=True)
class Library(Catalogue):
    """A task's id is the name of its file's folder, a dot, and the name of its scenario."""

    folder: Path

    @staticmethod
    def at(folder: str | PathLike[str] | None) -> "Library":
        if folder is not None and not Path(folder).is_dir():
            raise UsageError(f"There is no folder of tasks at {folder}.")
        return _public() if folder is None else Library(Path(folder).resolve())

    @cached_property
    def files(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for file in sorted(self.folder.rglob("*.py")):
            if any(part.startswith((".", "_")) for part in file.relative_to(self.folder).parts):
                continue
            for name in DECLARATION.findall(file.read_text(encoding="utf-8-sig", errors="replace")):
                id = f"{re.sub(r'[^a-z0-9_-]+', '_', file.parent.name.lower())}.{name.lower()}"
                if id in found:
                    raise UsageError(f"Two scenarios have the id {id}: in {found[id]} and {file}.")
                found[id] = file
        return dict(sorted(found.items()))

    @property
    def ids(self) -> Collection[str]:
        return self.files

    def scenario(self, name: str) -> "Scenario":
        from automationbench.authoring.scenario import Scenario

        id = self.resolve(name)
        file = self.files[id]
        fingerprint = sha256(bytes(file) + file.read_bytes()).hexdigest()[:16]
        try:
            module = load_module(f"automationbench_task_{fingerprint}", file)
        except Exception as error:
            raise UsageError(f"{file} cannot be loaded: {type(error).__name__}: {error}") from error
        for member in vars(module).values():
            if isinstance(member, Scenario) and member.setup.__name__.lower() == id.partition(".")[2]:
                member.id = id
                return member
        raise UsageError(f"{file} does not define the scenario {id}.")


@lru_cache(maxsize=1)
def _public() -> Library:
    return Library(TASKS)
