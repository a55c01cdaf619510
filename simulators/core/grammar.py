"""Parses a vendor's query language with a lark grammar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simulators.core.errors import ApiError
from simulators.core.filters import AllOf, AnyOf, Not
from simulators.core.forms import MAX_DEPTH

if TYPE_CHECKING:
    from lark import Lark

MAX_LENGTH = 20_000

LOGIC: dict[str, Callable[..., Any]] = {
    "all_of": lambda *parts: AllOf(parts),
    "any_of": lambda *parts: AnyOf(parts),
    "negation": Not,
}


@dataclass(frozen=True)
class Grammar:
    """An LALR grammar, compiled on first use. Rules named `all_of`, `any_of` and `negation` build those filters."""

    source: str
    supported: str
    """Told to a caller whose query does not parse."""
    code: str | None = None
    """The vendor's error code for such a query."""

    @cached_property
    def _parser(self) -> "Lark":
        from lark import Lark

        return Lark(self.source, parser="lalr", maybe_placeholders=True)

    def parse(self, text: str, builder: object) -> Any:
        """Build the result bottom up: each rule calls the builder's method of its name with the rule's children."""
        from lark import Tree, UnexpectedInput

        def build(node: Any, depth: int) -> Any:
            if not isinstance(node, Tree):
                return node if node is None else str(node)
            if depth > MAX_DEPTH:
                raise self.refusal(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
            rule = getattr(builder, node.data, None) or LOGIC[node.data]
            return rule(*(build(child, depth + 1) for child in node.children))

        if len(text) > MAX_LENGTH:
            raise self.refusal(f"it is over the limit of {MAX_LENGTH:,} characters")
        try:
            return build(self._parser.parse(text), 0)
        except UnexpectedInput as error:
            ended = getattr(getattr(error, "token", None), "type", "") == "$END"
            rest = text[error.pos_in_stream or 0 :][:30]
            raise self.refusal("it ends too soon" if ended else f"it cannot be read at '{rest}'") from None

    def refusal(self, problem: str) -> ApiError:
        return ApiError(f"Invalid query: {problem}. Supported: {self.supported}", code=self.code, field="query")
