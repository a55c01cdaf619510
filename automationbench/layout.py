"""Where the project's other parts are: beside this package, or inside it when it was installed from a wheel."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).parent
ROOT = PACKAGE.parent
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else ROOT
TASKS = DATA / "tasks"
SCHEMAS = DATA / "tools_schema"


def load_module(name: str, file: Path) -> ModuleType:
    """Import by path, so that nothing in the user's current folder can stand in for it."""
    if name not in sys.modules:
        spec = spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise ImportError(f"{file} is not a Python file")
        sys.modules[name] = module = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


load_module("simulators", ROOT / "simulators" / "__init__.py")
