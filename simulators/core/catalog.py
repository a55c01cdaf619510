"""Finds the apps and their parts by where they are. Nothing is registered, and each part is imported on first use."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from simulators.core.manifest import Manifest
from simulators.core.records import Record
from simulators.core.routing import Operation, Router
from simulators.core.seeding import Seeder


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in Path(__file__).parent.parent.glob("*/seed.py")))


@cache
def manifest(app: str) -> Manifest:
    found: Manifest = import_module(f"simulators.{app}").APP
    return found


@cache
def kinds(app: str) -> dict[str, type[Record]]:
    members = vars(import_module(f"simulators.{app}.records")).values()
    classes = [member for member in members if isinstance(member, type) and issubclass(member, Record)]
    return {kind.__kind__.name: kind for kind in classes if kind is not Record and kind.__kind__.app == app}


@cache
def seeder(app: str) -> type[Seeder]:
    module = import_module(f"simulators.{app}.seed")
    classes = [member for member in vars(module).values() if isinstance(member, type) and issubclass(member, Seeder)]
    return next(found for found in classes if found.__module__ == module.__name__)


def phrases(app: str) -> dict[str, str]:
    """From `phrases.txt`: for an operation, the everyday words that should find it."""
    file = Path(__file__).parent.parent / app / "phrases.txt"
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return {name: text.strip() for name, _, text in (line.partition(":") for line in lines if line.strip())}


def app_of(seeder: type[Seeder]) -> str:
    return seeder.__module__.split(".")[1]


@cache
def operations(app: str) -> tuple[Operation, ...]:
    """The operations of `routes.py`, or of every file in `routes/`, in the order in which URLs are tried."""
    routes = import_module(f"simulators.{app}.routes")
    files = pkgutil.iter_modules(getattr(routes, "__path__", ()), f"{routes.__name__}.")
    modules = [routes, *(import_module(file.name) for file in files)]
    routers = {member: None for module in modules for member in vars(module).values() if isinstance(member, Router)}
    found = [operation for router in routers for operation in router.operations]
    return tuple(sorted(found, key=lambda operation: (operation.precedence, operation.name)))
