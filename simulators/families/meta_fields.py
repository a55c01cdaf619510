"""Graph's `fields` parameter: which fields a reply shows, with modifiers and nesting."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from simulators.core import ApiError, Json, Part, World
from simulators.core.grammar import Grammar

T = TypeVar("T")

FIELDS = Grammar(
    r"""
    ?start: selection
    selection: choice ("," choice)*
    choice: NAME modifiers ["{" selection "}"]
    modifiers: ("." NAME ARGUMENT)*
    NAME: /\w+/
    ARGUMENT: /\([^()]*\)/
    %ignore /\s+/
    """,
    supported="fields such as id,message,comments.limit(5).summary(true){message,from{name}}.",
)


@dataclass(frozen=True)
class Choice:
    name: str
    modifiers: Mapping[str, str] = field(default_factory=dict)
    inner: tuple["Choice", ...] = ()

    def __str__(self) -> str:
        modifiers = "".join(f".{name}({argument})" for name, argument in self.modifiers.items())
        return self.name + modifiers + (f"{{{self.inner_fields}}}" if self.inner else "")

    @property
    def inner_fields(self) -> str:
        return ",".join(map(str, self.inner))

    @property
    def parameters(self) -> dict[str, str]:
        """The query that asks an edge's own URL for the same."""
        given = {name: argument for name, argument in self.modifiers.items() if name != "as"}
        return given | ({"fields": self.inner_fields} if self.inner else {})


class _Choices:
    def selection(self, *choices: Choice) -> tuple[Choice, ...]:
        return choices

    def choice(self, name: str, modifiers: dict[str, str], inner: tuple[Choice, ...] | None) -> Choice:
        return Choice(name, modifiers, inner or ())

    def modifiers(self, *tokens: str) -> dict[str, str]:
        return {name: argument[1:-1].strip() for name, argument in zip(tokens[::2], tokens[1::2], strict=True)}


@dataclass(frozen=True)
class View(Generic[T]):
    """How one type of node is shown. Lists of fields are comma-separated, as Graph writes them."""

    type: str
    default: str
    """What a reply holds when `fields` is not given."""
    stored: str
    """The fields that are attributes of the record."""
    computed: Mapping[str, Callable[[World, T], Any]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*filter(None, self.stored.split(",")), *self.computed]

    @property
    def menu(self) -> str:
        return f"Comma-separated. Default: {self.default}. Any of: {', '.join(self.names)}"

    def choose(self, fields: str) -> tuple[Choice, ...]:
        """A node's id is shown whether or not it is asked for."""
        chosen: tuple[Choice, ...] = FIELDS.parse(fields or self.default, _Choices())
        return (*chosen, Choice("id")) if "id" in self.names else chosen

    def show(self, world: World, item: T, choices: tuple[Choice, ...], expand: Callable[[Choice], Json | None]) -> Json:
        """A name that is no field is taken for an edge, which `expand` reads. Empty values are left out."""
        shown, names = {}, self.names
        for choice in choices:
            name, value = choice.name, None
            if name in names:
                value = _narrowed(
                    self.computed[name](world, item) if name in self.computed else getattr(item, name), choice
                )
            elif (edge := expand(choice)) is None:
                raise _no_field(name, f"node type ({self.type})", names)
            elif edge["data"] or "summary" in edge:
                value = edge
            if value is not None:
                shown[choice.modifiers.get("as", name)] = value
        return shown


def _narrowed(value: Any, choice: Choice) -> Any:
    if choice.parameters.keys() - {"fields"} or "fields" in choice.modifiers:
        raise ApiError(f"The field {choice.name} takes no modifiers.", field="fields")
    if isinstance(value, list | tuple):
        return [_narrowed(item, choice) for item in value] or None
    value = value.__dict__ if isinstance(value, Part) else value
    if not isinstance(value, Mapping):
        if choice.inner and value is not None:
            raise ApiError(f"The field {choice.name} has no subfields.", field="fields")
        return value
    shown = {}
    for inner in choice.inner or map(Choice, value):
        if inner.name not in value:
            raise _no_field(inner.name, choice.name, list(value))
        shown[inner.modifiers.get("as", inner.name)] = _narrowed(value[inner.name], inner)
    return {name: item for name, item in shown.items() if item is not None}


def _no_field(name: str, owner: str, names: list[str]) -> ApiError:
    return ApiError(
        f"Tried accessing nonexisting field ({name}) on {owner}. It has: {', '.join(names)}", field="fields"
    )
