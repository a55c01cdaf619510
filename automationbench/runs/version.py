from functools import cache
from hashlib import sha256

from automationbench import __version__
from automationbench.layout import PACKAGE, ROOT, SCHEMAS, TASKS

SOURCES = (ROOT / "simulators", ROOT / "grader", PACKAGE / "episodes", PACKAGE / "authoring", SCHEMAS, TASKS)


@cache
def benchmark_version() -> str:
    """The release, and a digest of every task, simulator, tool and grading rule."""
    digest = sha256()
    for folder in SOURCES:
        files = {
            file.relative_to(folder).as_posix(): file
            for suffix in ("py", "json", "txt")
            for file in folder.rglob(f"*.{suffix}")
        }
        for name in sorted(files):
            digest.update(name.encode() + files[name].read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__}+{digest.hexdigest()[:10]}"
