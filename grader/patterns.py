"""Whether one change is what one assertion describes, and both in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from .evidence import Change, Path, value_at
from .matchers import Matcher, describe, operator_of

Assertion = Mapping[str, Any]


def named_paths(fields: Mapping[str, Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each field that an assertion names, down to the keys of nested objects, with what it expects there."""
    for key, expected in fields.items():
        if isinstance(expected, dict) and not operator_of(expected):
            yield from named_paths(expected, (*path, key))
        else:
            yield (*path, key), expected


def misses(match: Matcher, assertion: Assertion, change: Change) -> list[Path]:
    named = named_paths(assertion.get("fields", {}))
    return [path for path, expected in named if not match(expected, value_at(change.after, path))]


def fits(match: Matcher, assertion: Assertion, change: Change) -> bool:
    if assertion.get("kind", change.type) != change.type or assertion.get("id", change.id) != change.id:
        return False
    match assertion["type"]:
        case "created":
            return change.is_new and change.after is not None and match(assertion["fields"], change.after)
        case "updated":
            return not change.is_new and change.after is not None and match(assertion["fields"], change.after)
        case "deleted":
            return not change.is_new and change.gone
    is_message = change.type in assertion["kinds"]
    return is_message and change.message is not None and not set(assertion["to"]).isdisjoint(change.message.to)


def subject(assertion: Assertion) -> str:
    label = f" ({assertion['label']})" if assertion.get("label") else ""
    return f"{assertion['kind']} {assertion['id']}{label}"


def wanted(assertion: Assertion) -> str:
    fields = ", ".join(
        f"{'.'.join(path)} = {describe(value)}" for path, value in named_paths(assertion.get("fields", {}))
    )
    match assertion["type"]:
        case "created" if "totals" in assertion:
            totals = ", ".join(f"{name} = {describe(value)}" for name, value in assertion["totals"].items())
            return f"new {assertion['kind']} records{' with ' * bool(fields)}{fields} that add up to {totals}"
        case "created":
            return f"a new {assertion['kind']}{' with ' * bool(fields)}{fields}"
        case "updated":
            return f"{subject(assertion)} {'with ' + fields if fields else 'changed'}"
        case "deleted":
            return f"{subject(assertion)} deleted"
    to = [address for address in assertion["to"] if not address.startswith("+")] or assertion["to"]
    return f"a message to {' or '.join(to)}: {describe(assertion['text'])}"


def shown(change: Change, paths: list[Path]) -> str:
    return ", ".join(f"{'.'.join(path)} = {describe(value_at(change.after, path))}" for path in paths)


def happened(change: Change, paths: list[Path] | None = None) -> str:
    if change.is_new:
        undone = " (since deleted)" if change.gone else ""
        if change.message:
            return f"new {change.ref}{undone} to {', '.join(change.message.to)}: {describe(change.message.text)}"
        telling = [path for path in change.paths if path != ("id",) and value_at(change.after, path)]
        return f"new {change.ref}{undone}: {shown(change, telling[:12])}"
    if change.after is None:
        return f"{change.ref} deleted"
    steps = (
        f"{'.'.join(path)} from {describe(value_at(change.before, path))} to {describe(value_at(change.after, path))}"
        for path in (paths or change.paths)[:12]
    )
    return f"{change.ref} changed: {', '.join(steps)}"
