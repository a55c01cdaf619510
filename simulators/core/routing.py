"""Operations, and the router whose decorators declare them.

A handler is a plain function, so a call is synchronous and atomic. It asks for what it needs by parameter: `world`,
`request`, `page`, `body`, the path's parameters, and any other name as a query parameter. Its docstring is what an
agent reads: one line of purpose, then anything needed to succeed the first time.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict, TypeVar, Unpack
from urllib.parse import unquote

from simulators.core.binding import Signature
from simulators.core.http import Reply, Request
from simulators.core.manifest import Manifest
from simulators.core.paging import Paging
from simulators.core.world import World

Handler = TypeVar("Handler", bound=Callable[..., Any])

PLACEHOLDER = re.compile(r"\{(\w+)(:path)?\}")


class Options(TypedDict, total=False):
    """The optional fields of `Operation`, as the decorators take them."""

    name: str
    description: str
    example: Any
    query: Mapping[str, Any]
    using: Mapping[str, str]
    status: int
    reads: bool
    wrapper: str | None
    paging: Paging | None
    read_back: str | None
    also: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Operation:
    router: "Router"
    method: str
    path: str
    """It may end in `#name`, to document apart several uses of one URL, such as GraphQL's root fields."""
    handler: Callable[..., Any]
    name: str
    description: str
    reads: bool
    """Whether it only reads. Set it on a POST that searches."""
    example: Any = None
    """A body that works. `<name>` stands for a value from the app's `samples`."""
    query: Mapping[str, Any] = field(default_factory=dict)
    """The example's query parameters."""
    using: Mapping[str, str] = field(default_factory=dict)
    """The example's sample for a path parameter, where it is not the sample of the same name."""
    status: int = 200
    wrapper: str | None = None
    """The key that the vendor wraps the body in."""
    paging: Paging | None = None
    """Where it differs from the app's."""
    read_back: str | None = None
    """The operation that shows whether this write took effect. Only such writes time out on hard difficulty."""
    also: tuple[str, ...] = ()
    """Other methods that do the same."""

    @cached_property
    def signature(self) -> Signature:
        app = self.router.app
        names = [name for name, _ in PLACEHOLDER.findall(self.path)]
        return Signature(self.handler, app, names, self.paging or app.paging, self.wrapper, self.router.accepts)

    @property
    def precedence(self) -> tuple[bool, list[int]]:
        """Sorts `/files/trash` before `/files/{id}:copy`, and that before `/files/{id}`."""
        segments = self.path.partition("#")[0].removesuffix(".json").split("/")
        return ":path}" in self.path, [-len(PLACEHOLDER.sub("", part)) if "{" in part else -999 for part in segments]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = PLACEHOLDER.split(self.path.partition("#")[0].removesuffix(".json").rstrip("/"))
        pattern = re.escape(pieces[0])
        for name, greedy, literal in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            pattern += f"(?P<{name}>{'.' if greedy else '[^/]'}+?){re.escape(literal)}"
        suffix = r"(?:\.json)?" if self.path.endswith(".json") or self.router.json_suffix else ""
        return re.compile(f"{pattern}{suffix}/?", re.IGNORECASE if self.router.app.case_blind else 0)

    def match(self, path: str) -> dict[str, str] | None:
        found = self._pattern.fullmatch(path)
        return None if found is None else {name: unquote(value) for name, value in found.groupdict().items()}

    def run(self, world: World, request: Request, path_values: Mapping[str, str]) -> Reply:
        if self.router.before:
            self.router.before(world, request, path_values)
        result = self.handler(**self.signature.bind(world, request, path_values))
        reply = result if isinstance(result, Reply) else Reply(result, self.status)
        return self.router.after(world, request, reply) if self.router.after else reply


@dataclass(eq=False)
class Router:
    app: Manifest
    prefix: str = ""
    origin: str | None = None
    """For routes that the vendor documents on another host than the base URL's."""
    json_suffix: bool = False
    """Whether any path may end in `.json`."""
    before: Callable[[World, Request, Mapping[str, str]], None] | None = None
    """A check that every route makes first."""
    after: Callable[[World, Request, Reply], Reply] | None = None
    """Applies what every route supports, such as a choice of fields."""
    accepts: tuple[str, ...] = ()
    """The parameters that `before` and `after` read."""
    operations: list[Operation] = field(default_factory=list, init=False)

    def route(self, method: str, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            described = " ".join(inspect.cleandoc(handler.__doc__ or "").split())
            given: dict[str, Any] = {"name": handler.__name__, "description": described, "reads": method == "GET"}
            given.update(options)
            self.operations.append(Operation(self, method, self.prefix + path, handler, **given))
            return handler

        return declare

    def get(self, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        return self.route("GET", path, **options)

    def post(self, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        return self.route("POST", path, **options)

    def put(self, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        return self.route("PUT", path, **options)

    def patch(self, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        return self.route("PATCH", path, **options)

    def delete(self, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        return self.route("DELETE", path, **options)
