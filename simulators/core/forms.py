"""Query strings and form bodies, with the bracketed keys that several vendors use for nesting."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from simulators.core.errors import ApiError

MAX_DEPTH = 64

Pairs = list[tuple[str, str]]


def flatten(values: Mapping[str, Any]) -> Pairs:
    """`{"a": [1, 2], "b": {"c": True}}` as the pairs of `a=1&a=2&b[c]=true`."""

    def pairs(key: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for name, item in value.items():
                yield from pairs(f"{key}[{name}]", item)
        elif isinstance(value, list | tuple):
            for index, item in enumerate(value):
                yield from pairs(f"{key}[{index}]" if isinstance(item, Mapping) or "[" in key[:-2] else key, item)
        elif value is not None:
            yield key, json.dumps(value) if isinstance(value, bool) else str(value)

    return [pair for key, value in values.items() for pair in pairs(str(key), value)]


def nest(pairs: Iterable[tuple[str, Any]], *, literal: Iterable[str] = ()) -> dict[str, Any]:
    """The reverse of `flatten`. A repeated key gives a list. Keys in `literal` keep their brackets."""
    root: dict[str, Any] = {}
    literal = set(literal)
    for key, value in pairs:
        name, bracket, rest = key.partition("[")
        path = [name, *re.findall(r"([^\[\]]*)\]", rest)] if bracket and name and key not in literal else [key]
        if len(path) > MAX_DEPTH:
            raise ApiError(f"A parameter is nested deeper than the limit of {MAX_DEPTH} levels.", reason="malformed")
        node = root
        for step in path[:-1]:
            node = node.setdefault(step or str(len(node)), {})
            if not isinstance(node, dict):
                raise ApiError(f"The parameter {name} is given both as a value and with brackets.", field=name)
        last = path[-1] or str(len(node))
        if last in node and node[last] != value:
            node[last] = [*(node[last] if isinstance(node[last], list) else [node[last]]), value]
        else:
            node[last] = value
    return {key: _listed(value) for key, value in root.items()}


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and node.keys() == {str(index) for index in range(len(node))}:
        return [_listed(node[str(index)]) for index in range(len(node))]
    return {key: _listed(value) for key, value in node.items()}


def _finite(number: str) -> float:
    if abs(value := float(number)) < float("inf"):
        return value
    raise ValueError(f"{number} is not a finite number")


_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, strict=False).decode


def parse_json(text: str | bytes) -> Any:
    """Parse strict JSON. Raises ValueError, in words that a caller can act on."""
    text = text if isinstance(text, str) else text.decode(json.detect_encoding(text), "surrogatepass")
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels") from None
    if not text.isascii() or "\\u" in text or text.count("{") + text.count("[") >= MAX_DEPTH:
        check_json(value)
    return value


def check_json(value: Any) -> None:
    """Refuse what no record could hold or no reply could encode: deep nesting, and half of a surrogate pair."""
    level = [value]
    for depth in range(MAX_DEPTH + 1):
        if depth == MAX_DEPTH and any(isinstance(item, dict | list | tuple) for item in level):
            break
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict):
                below += [*item, *item.values()]
            elif isinstance(item, list | tuple):
                below += item
            elif isinstance(item, str) and not item.isascii() and re.search("[\ud800-\udfff]", item):
                raise ValueError("it holds text that is not valid Unicode")
        if not below:
            return
        level = below
    raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
