"""The query language of the search routes."""

import re
from datetime import datetime
from typing import Any, TypeVar

from simulators.core import Part, Record, World, unix
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Operator, select
from simulators.core.grammar import Grammar
from simulators.stripe import present
from simulators.stripe.records import Charge, Customer, Invoice, PaymentIntent, Price, Product, Subscription

R = TypeVar("R", bound=Record)

QUERY = Grammar(
    r"""
    start: clause (_AND? clause)* -> every
         | clause (_OR clause)+ -> either
    ?clause: comparison | "-" comparison -> negation
    comparison: NAME ["[" STRING "]"] OPERATOR (STRING | BARE)
    _AND.2: /AND\b/i
    _OR.2: /OR\b/i
    NAME: /[a-z_][a-z_0-9.]*/i
    OPERATOR: /[:~=]|[<>]=?/
    STRING: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/
    BARE: /-?\d+|(null|true|false)\b/i
    %ignore /\s+/
    """,
    supported=(
        "field:'text', field~'part of the text', field>number (also <, >= and <=), metadata['key']:'value', field:null "
        "and -field:'text', joined by AND or by OR but not both, with no parentheses."
    ),
)
MAX_CLAUSES = 10
CARD = tuple(
    f"payment_method_details.card.{name}" for name in ("brand", "last4", "fingerprint", "exp_month", "exp_year")
)
FIELDS: dict[type[Record], tuple[str, ...]] = {
    Charge: ("amount", "created", "currency", "customer", "disputed", "refunded", "status", *CARD),
    Customer: ("created", "email", "name", "phone"),
    Invoice: ("created", "currency", "customer", "number", "status", "subscription", "total"),
    PaymentIntent: ("amount", "created", "currency", "customer", "status"),
    Price: ("active", "currency", "lookup_key", "product", "type"),
    Product: ("active", "description", "name"),
    Subscription: ("canceled_at", "created", "status"),
}
TEXTS = ("email", "name", "phone", "number", "description")
NUMBERS = ("amount", "total", "created", "canceled_at", *CARD[3:])
ORDERINGS: dict[str, Operator] = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}


class _Filters:
    def __init__(self, fields: tuple[str, ...]) -> None:
        self._fields = fields

    def every(self, *clauses: Filter) -> Filter:
        return AllOf(_limited(clauses))

    def either(self, *clauses: Filter) -> Filter:
        return AnyOf(_limited(clauses))

    def comparison(self, name: str, key: str | None, operator: str, value: str) -> Compare:
        if name not in (("metadata",) if key else self._fields):
            raise QUERY.refusal(f"the field {name} is not one of {', '.join(self._fields)} or metadata['key']")
        field, text = f"metadata.{_unquoted(key)}" if key else name, _unquoted(value)
        if operator in ":=":
            if value.lower() == "null":
                return Compare(field, "empty")
            # On free text, an exact match finds the words in their order, whatever surrounds them.
            return Compare(field, "words" if name in TEXTS and name != "email" else "=", text)
        if operator == "~" and name in TEXTS and len(text) >= 3:
            return Compare(field, "contains", text)
        if operator in ORDERINGS and name in NUMBERS:
            return Compare(field, ORDERINGS[operator], text)
        raise QUERY.refusal(f"{name} does not take {operator} with this value (~ needs text of 3 characters or more)")


def search(world: World, kind: type[R], query: str) -> list[R]:
    """Newest first."""

    def value(record: R, field: str) -> Any:
        found: Any = record if field.partition(".")[0] in kind.model_fields else present.show(world, record)
        for step in field.split(".", 1 if field.startswith("metadata.") else -1):
            found = getattr(found, step) if isinstance(found, Part) else found.get(step)
        return unix(found) if isinstance(found, datetime) else found

    live = [record for record in reversed(world.all(kind)) if not getattr(record, "deleted", False)]
    return select(live, QUERY.parse(query, _Filters(FIELDS[kind])), value)


def _limited(clauses: tuple[Filter, ...]) -> tuple[Filter, ...]:
    if len(clauses) > MAX_CLAUSES:
        raise QUERY.refusal(f"it has more than {MAX_CLAUSES} clauses")
    return clauses


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text
