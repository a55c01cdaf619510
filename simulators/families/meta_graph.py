"""Routes on Graph, where a URL is `/{id}` or `/{id}/edge` and only the id says what kind of node is meant."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, TypeVar, Unpack

from simulators.core import Json, Manifest, NotFound, Page, Record, Reply, Request, Router, World, catalog, doc
from simulators.core.routing import PLACEHOLDER, Handler, Operation, Options
from simulators.families.meta import BASE_URL, VERSION
from simulators.families.meta_fields import Choice, View

T = TypeVar("T")

Declaration = Callable[[Callable[..., T]], Callable[..., T]]
Summary = Annotated[str, doc("true adds summary.total_count")]


@dataclass(frozen=True)
class Nodes:
    """What a placeholder stands for: how the ids look, as a regular expression, and the records that have them."""

    shape: str
    kinds: tuple[type[Record], ...]


class NodeOperation(Operation):
    """An operation on one kind of node. Its handler runs only with the id of such a record."""

    router: "Graph"

    @cached_property
    def placeholder(self) -> str:
        name: str = PLACEHOLDER.findall(self.path)[0][0]
        return name

    @cached_property
    def edge(self) -> str:
        return self.path.partition("}/")[2]

    @property
    def nodes(self) -> Nodes:
        return self.router.nodes[self.placeholder]

    def match(self, path: str) -> dict[str, str] | None:
        """The look of an id picks among the operations on one URL. If it suits none, any of them may refuse it."""
        values = super().match(path)
        if values is None:
            return None
        suited = [
            operation
            for operation in _on_edge(self.router.operations, self.method, self.edge)
            if re.fullmatch(operation.nodes.shape, values[self.placeholder])
        ]
        return values if self in suited or not suited else None

    def run(self, world: World, request: Request, path_values: Mapping[str, str]) -> Reply:
        id = path_values[self.placeholder]
        reply = _call(world, request, id, self.edge)
        if reply is None:
            raise NotFound("object", id)
        return reply


def _on_edge(operations: Iterable[Operation], method: str, edge: str) -> list[NodeOperation]:
    return [one for one in operations if isinstance(one, NodeOperation) and (one.method, one.edge) == (method, edge)]


def _call(world: World, request: Request, id: str, edge: str) -> Reply | None:
    """Any connected app may answer, because one node can have edges in several: a Page has posts and lead forms."""
    apps = [app for app in world.start.apps if catalog.manifest(app).base_url == BASE_URL]
    for operation in _on_edge((found for app in apps for found in catalog.operations(app)), request.method, edge):
        if any(world.get(kind, id) for kind in operation.nodes.kinds):
            return Operation.run(operation, world, request, {operation.placeholder: id})
    return None


def _shown(world: World, request: Request, view: View[T], item: T, choices: tuple[Choice, ...]) -> Json:
    def expand(choice: Choice) -> Json | None:
        id = getattr(item, "id", "")
        inner = replace(request, path=f"{VERSION}/{id}/{choice.name}", query=[*choice.parameters.items()], content=b"")
        reply = _call(world, inner, id, choice.name)
        return reply.body if reply else None

    return view.show(world, item, choices, expand)


class Graph(Router):
    def __init__(self, app: Manifest, **nodes: Nodes) -> None:
        super().__init__(app, VERSION)
        self.nodes = nodes

    def route(self, method: str, path: str, **options: Unpack[Options]) -> Callable[[Handler], Handler]:
        declare = super().route(method, path, **options)

        def declare_on_node(handler: Handler) -> Handler:
            declare(handler)
            self.operations[-1] = NodeOperation(**vars(self.operations[-1]))
            return handler

        return declare_on_node if PLACEHOLDER.search(path) else declare

    def node(self, path: str, view: View[T], **options: Unpack[Options]) -> Declaration[T]:
        """Declare the read of one node. The handler finds it, and `fields` is taken care of."""

        def declare(find: Callable[..., T]) -> Callable[..., T]:
            def read(world: World, request: Request, fields: str = "", **given: Any) -> Json:
                return _shown(world, request, view, find(world, **given), view.choose(fields))

            self.get(path, **options)(_joined(read, find, view))
            return find

        return declare

    def edge(self, path: str, view: View[T], **options: Unpack[Options]) -> Declaration[Sequence[T]]:
        """Declare a list. The handler finds its items, and `fields`, paging and `summary` are taken care of."""

        def declare(find: Callable[..., Sequence[T]]) -> Callable[..., Sequence[T]]:
            def read(
                world: World, request: Request, page: Page, fields: str = "", summary: Summary = "", **given: Any
            ) -> Json:
                items, choices = find(world, **given), view.choose(fields)
                # limit=0 is how callers ask for a count alone.
                found = page.of(() if request.param("limit") == "0" else items)
                body: Json = {"data": [_shown(world, request, view, item, choices) for item in found.items]}
                if found.more:
                    body["paging"] = {"cursors": {"after": found.next}, "next": found.next_url}
                if summary.lower() not in ("", "false", "0"):
                    body["summary"] = {"total_count": len(items)}
                return body

            self.get(path, **options)(_joined(read, find, view))
            return find

        return declare


def _joined(read: Callable[..., Json], find: Callable[..., Any], view: View[Any]) -> Callable[..., Json]:
    """`read`, under the name and description of `find` and with the parameters of both."""
    parameters = {**inspect.signature(find).parameters, **inspect.signature(read).parameters}
    del parameters["given"]
    parameters["fields"] = parameters["fields"].replace(annotation=Annotated[str, doc(view.menu)])
    signature = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters.values()])
    read.__name__, read.__doc__, vars(read)["__signature__"] = find.__name__, find.__doc__, signature
    return read
