"""What GraphQL apps share: one endpoint that runs an app's SDL, and whose root fields are documented as operations.

A root field's resolver takes the world, and any other field's takes the world and its parent. Arguments follow by
their names in snake case, with the fields of an argument called `input` in its place. A field with no resolver reads
its parent's attribute or key of that name.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, cached_property
from itertools import count
from keyword import iskeyword
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake

from simulators.core import ApiError, Body, Json, JsonText, Record, Reply, Router, World, doc
from simulators.core.errors import invalid_input

if TYPE_CHECKING:
    from graphql import DocumentNode, GraphQLError, GraphQLResolveInfo, GraphQLSchema, SelectionSetNode

Resolver = Callable[..., Any]
R = TypeVar("R", bound=Resolver)

MAX_LENGTH = 20_000
MAX_DEPTH = 20
MAX_COST = 50_000
"""How many values one reply may hold."""
MAX_DESCRIPTION = 690


class Call(Body):
    query: Annotated[str, doc("A GraphQL query or mutation. Use aliases to repeat a field in one call")]
    variables: JsonText[dict[str, Any]] | None = None
    operation_name: Annotated[str | None, doc(name="operationName")] = None


def errors(refusal: ApiError, **extensions: Any) -> Reply:
    """A refusal as the GraphQL specification words it. Only a failure of the transport changes the status."""
    place: dict[str, Any] = {name: refusal.details[name] for name in ("locations", "path") if name in refusal.details}
    is_transport = refusal.reason in ("no_route", "unauthorized", "rate_limited", "unavailable")
    body = {"errors": [{"message": refusal.message, **place, "extensions": extensions}]}
    return Reply(body, refusal.status if is_transport else 200)


def link(kind: type[Record], name: str) -> Resolver:
    """Resolves to the record whose id the parent holds in the field `name`."""
    return lambda world, parent: world.get(kind, getattr(parent, name))


def links(kind: type[Record], name: str) -> Resolver:
    """Resolves to the records whose ids the parent holds in the field `name`."""
    return lambda world, parent: [record for id in getattr(parent, name) if (record := world.get(kind, id))]


def children(kind: type[Record], name: str) -> Resolver:
    """Resolves to the records that hold the parent's id in their field `name`."""
    return lambda world, parent: [record for record in world.all(kind, **{name: parent.id}) if not record.gone()]


class _Halt(BaseException):
    """Carries an exception past graphql-core, which would make any `Exception` a null and go on."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@dataclass(eq=False, kw_only=True)
class Endpoint(Router):
    """A router whose `prefix` is the one URL. A request that fails anywhere is refused and undone as a whole."""

    sdl: Path
    scalars: Mapping[str, Any]
    """The type that pydantic reads each custom scalar as."""
    _resolvers: dict[tuple[str, str], Resolver] = field(default_factory=dict, init=False)
    _patches: set[Resolver] = field(default_factory=set, init=False)

    def query(self, example: str, *, under: str = "Query") -> Callable[[R], R]:
        """Declare the root field that the function is named for, or a field of the type `under` worth finding."""
        return lambda resolver: self._declare(under, resolver, example)

    def mutation(self, example: str, *, patch: bool = False) -> Callable[[R], R]:
        """A null argument counts as not given, except in a `patch`, whose resolver gets it to clear the field."""

        def declare(resolver: R) -> R:
            if patch:
                self._patches.add(resolver)
            return self._declare("Mutation", resolver, f"mutation {example}")

        return declare

    def fields(self, owner: str, /, **resolvers: Resolver) -> None:
        """Give resolvers to fields of the type `owner`, by their names in snake case."""
        self._resolvers |= {(owner, name): resolver for name, resolver in resolvers.items()}

    def execute(self, world: World, body: Call) -> Json:
        """The handler of every operation."""
        from graphql import execute_sync

        document, cost = self._read(body.query), count(1)

        def guard(resolve: Resolver, parent: Any, info: "GraphQLResolveInfo[Any]", /, **arguments: Any) -> Any:
            try:
                if next(cost) > MAX_COST:
                    raise ApiError(f"The query is too costly: it asks for over {MAX_COST:,} values. Use smaller pages.")
                return resolve(parent, info, **arguments)
            except (ApiError, ValidationError) as error:
                refusal = error if isinstance(error, ApiError) else invalid_input(error)
                refusal.details["path"] = info.path.as_list()
                raise _Halt(refusal) from None
            except Exception as error:
                raise _Halt(error) from None

        try:
            result = execute_sync(
                self.schema,
                document,
                context_value=world,
                variable_values=body.variables,
                operation_name=body.operation_name,
                field_resolver=self._resolve,
                type_resolver=_type_name,
                middleware=[guard],
            )
        except _Halt as halt:
            raise halt.error from None
        for error in result.errors or ():
            # A fault of the caller's points into the query. Any other is a resolver's value that the SDL forbids.
            if error.path and not getattr(error.original_error, "nodes", None):
                raise error
        if result.errors:
            raise _refusal(result.errors, "GRAPHQL_VALIDATION_FAILED")
        return {"data": result.data}

    @cached_property
    def schema(self) -> "GraphQLSchema":
        from graphql import build_schema

        schema = build_schema(self._source)
        for name, annotation in self.scalars.items():
            # graphql-core 3.3 renamed the hook.
            vars(schema.type_map[name]).update(dict.fromkeys(("parse_value", "coerce_input_value"), _as(annotation)))
        return schema

    @cached_property
    def _source(self) -> str:
        return self.sdl.read_text(encoding="utf-8")

    @cached_property
    def _outline(self) -> "_Outline":
        return _Outline(self._source)

    def _declare(self, owner: str, resolver: R, example: str) -> R:
        python_name = resolver.__name__
        self.fields(owner, **{python_name: resolver})
        name = next(name for name in self._outline.fields[owner] if _python_name(name) == python_name)
        path = name if owner in ("Query", "Mutation") else f"{owner.lower()}.{name}"
        purpose = " ".join(inspect.cleandoc(resolver.__doc__ or "").split())
        opening = f"{purpose} GraphQL {'mutation' if owner == 'Mutation' else 'query'} {path}"
        self.post(
            f"#{path}",
            name=to_snake(path.replace(".", "_")),
            description=opening + self._outline.signature(owner, name, MAX_DESCRIPTION - len(opening)),
            example={"query": " ".join(example.split())},
            reads=owner != "Mutation",
        )(self.execute)
        return resolver

    def _read(self, query: str) -> "DocumentNode":
        from graphql import GraphQLError, parse, validate

        if len(query) > MAX_LENGTH:
            raise ApiError(f"The query is over the limit of {MAX_LENGTH:,} characters.", field="query")
        too_deep = ApiError(f"The query is nested deeper than the limit of {MAX_DEPTH} levels.", field="query")
        try:
            document = parse(query)
            if problems := validate(self.schema, document, max_errors=4):
                raise _refusal(problems, "GRAPHQL_VALIDATION_FAILED")
            if _depth(document) > MAX_DEPTH:
                raise too_deep
        except GraphQLError as error:
            raise _refusal([error], "GRAPHQL_PARSE_FAILED") from None
        except RecursionError:
            raise too_deep from None
        return document

    def _resolve(self, parent: Any, info: "GraphQLResolveInfo[Any]", /, **given: Any) -> Any:
        name = _python_name(info.field_name)
        if resolver := self._resolvers.get((info.parent_type.name, name)):
            declared = info.parent_type.fields[info.field_name].args
            if "input" in declared:
                declared, given = declared["input"].type.of_type.fields, given["input"]
            arguments = _arguments(declared, given, keep_nulls=resolver in self._patches)
            echo = {"client_mutation_id": arguments.pop("client_mutation_id", None)}
            value = resolver(info.context, *([] if parent is None else [parent]), **arguments)
            value = value | echo if "clientMutationId" in declared else value
        else:
            value = parent[name] if isinstance(parent, Mapping) else getattr(parent, name)
        if isinstance(value, datetime):
            return self.app.instant(value)
        if isinstance(value, Decimal):
            return f"{value:f}"
        return value.isoformat() if isinstance(value, date) else value


@cache
def _python_name(name: str) -> str:
    return to_snake(name) + "_" * iskeyword(name)


def _type_name(value: Any, *context: object) -> str:
    """Which type of a union or an interface a value has: the one that it names, or the one named like its class."""
    return str(value["__typename"]) if isinstance(value, Mapping) else type(value).__name__


def _as(annotation: Any) -> Callable[[Any], Any]:
    adapter = TypeAdapter(annotation)

    def parse(value: Any) -> Any:
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"]) from None

    return parse


def _arguments(declared: Mapping[str, Any], given: Mapping[str, Any], *, keep_nulls: bool = False) -> Json:
    """Values under their Python names. A null gives way to the SDL's default, and is dropped from a list."""
    from graphql import GraphQLInputObjectType, GraphQLList, get_nullable_type, value_from_ast_untyped

    def shaped(kind: Any, value: Any) -> Any:
        kind = get_nullable_type(kind)
        if isinstance(kind, GraphQLList):
            return [shaped(kind.of_type, item) for item in value if item is not None]
        return _arguments(kind.fields, value) if isinstance(kind, GraphQLInputObjectType) else value

    found: Json = {}
    for name, definition in declared.items():
        if given.get(name) is not None:
            found[_python_name(name)] = shaped(definition.type, given[name])
        elif definition.ast_node.default_value:
            found[_python_name(name)] = value_from_ast_untyped(definition.ast_node.default_value)
        elif keep_nulls and name in given:
            found[_python_name(name)] = None
    return found


def _depth(document: "DocumentNode") -> int:
    definitions: list[Any] = list(document.definitions)
    fragments = {found.name.value: found for found in definitions if found.kind == "fragment_definition"}

    @cache
    def of_fragment(name: str) -> int:
        return of(fragments[name].selection_set)

    def of(selections: "SelectionSetNode | None") -> int:
        nodes: list[Any] = list(selections.selections) if selections else []
        depths = [
            of_fragment(node.name.value)
            if node.kind == "fragment_spread"
            else of(node.selection_set) + (node.kind == "field")
            for node in nodes
        ]
        return max(depths, default=0)

    return max(of(definition.selection_set) for definition in definitions)


def _refusal(problems: "list[GraphQLError]", code: str) -> ApiError:
    locations = [{"line": place.line, "column": place.column} for place in problems[0].locations or ()]
    message = " ".join(dict.fromkeys(problem.message for problem in problems[:4]))
    details: dict[str, Any] = {"locations": locations} if locations else {}
    return ApiError(message, reason="malformed", code=code, **details)


class _Outline:
    """Enough of an SDL to describe its fields, read without graphql-core so that listing operations stays quick."""

    BLOCK = re.compile(r"^(type|interface|input|enum) (\w+)[^{]*\{([^}]*)\}", re.MULTILINE)
    FIELD = re.compile(r"(\w+)(?:\(([^)]*)\))?: ([\w\[\]!]+(?: = [\w\[\]]+)?)")

    def __init__(self, sdl: str) -> None:
        self.enums: dict[str, list[str]] = {}
        self.fields: dict[str, dict[str, tuple[str, str]]] = {}
        """The arguments and type of each field, by the names of its owner and itself."""
        for keyword, name, body in self.BLOCK.findall(re.sub(r"#.*", "", sdl)):
            if keyword == "enum":
                self.enums[name] = body.split()
            else:
                self.fields[name] = self._fields_in(body)

    def signature(self, owner: str, name: str, room: int) -> str:
        """The field's arguments and result, in as much detail as fits. The SDL lists what matters most first."""
        arguments, result = self.fields[owner][name]

        for style in ("nested", "typed", "named"):
            listed = self._inputs(self._fields_in(arguments), style)
            for shown in range(16, 5, -1):
                text = f"{f'({listed})' if listed else ''} returns {self._selection(result, shown) or result}"
                if len(text) <= room:
                    return text
        raise ValueError(f"The docstring of {name} leaves no room for its signature.")

    def _fields_in(self, text: str) -> dict[str, tuple[str, str]]:
        return {name: (arguments, kind) for name, arguments, kind in self.FIELD.findall(text)}

    def _inputs(self, fields: Mapping[str, tuple[str, str]], style: str, within: tuple[str, ...] = ()) -> str:
        def spelt(name: str, kind: str) -> str:
            base = _base(kind)
            if base in self.fields and base not in within and (style == "nested" or name == "input"):
                return f"{name}: " + kind.replace(
                    base, f"{{{self._inputs(self.fields[base], style, (*within, base))}}}"
                )
            if kind == "String" or (style == "named" and not kind.endswith("!")):
                return name
            choices = self.enums.get(base, [])
            return f"{name}: " + (kind.replace(base, f"({'|'.join(choices)})") if 0 < len(choices) < 10 else kind)

        return ", ".join(spelt(name, kind) for name, (_, kind) in fields.items() if name != "clientMutationId")

    def _selection(self, kind: str, shown: int) -> str:
        """A small type that opens with an object is a wrapper, such as a page or a payload, and is looked into."""
        fields = self.fields.get(_base(kind), {})
        names = [
            f"{name} {self._selection(inner, shown)}"
            if index == 0 and len(fields) < 5 and _base(inner) in self.fields
            else name + "{…}" * (_base(inner) in self.fields)
            for index, (name, (_, inner)) in enumerate(fields.items())
            if name != "clientMutationId"
        ]
        return f"{{ {' '.join(names[:shown])}{' …' * (len(names) > shown)} }}" if names else ""


def _base(kind: str) -> str:
    return kind.partition(" ")[0].strip("[]!")
