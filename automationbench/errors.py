from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class UsageError(ValueError):
    """Bad input from a user. The command line prints it and exits with status 2."""


class HarnessError(Exception):
    """A bug of ours, such as a simulator raising. It leaves the episode unscored."""


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f'This needs the {extra} extra. In the project\'s folder, run: pip install ".[{extra}]"')


def unknown(noun: str, name: str, known: Iterable[str]) -> UsageError:
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    advice = f" Did you mean {nearest[0]}?" if nearest else ""
    listed = f" The choices are {', '.join(choices)}." if 0 < len(choices) <= 10 else ""
    return UsageError(f"Unknown {noun} '{name}'.{advice}{listed}")
