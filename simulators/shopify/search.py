"""The query language of customer search."""

from typing import Any

from simulators.core import World
from simulators.core.filters import Compare, Operator, select
from simulators.core.grammar import Grammar
from simulators.shopify import present
from simulators.shopify.records import Customer, CustomerAddress

TEXTS = ("email", "first_name", "last_name", "phone", "tag", "id")
ADDRESS = ("company", "city", "zip", "address1")
ORDERED = ("orders_count", "total_spent", "created_at", "updated_at")
FIELDS = (*TEXTS, *ADDRESS, *ORDERED)

QUERY = Grammar(
    r"""
    ?start: all_of
    ?all_of: any_of (_AND? any_of)*
    ?any_of: term (_OR term)*
    ?term: "(" all_of ")" | ("-" | _NOT) term -> negation | FIELD [BOUND] VALUE -> compare | VALUE -> anywhere
    _AND.3: /AND\b/
    _OR.3: /OR\b/
    _NOT.3: /NOT\b/
    FIELD.2: /[a-z_0-9]+:/
    BOUND.2: /[<>]=?/
    VALUE: /"[^"]*"|'[^']*'|[^\s()"'-][^\s()]*/
    %ignore /\s+/
    """,
    supported=f"words, field:value (* is a wildcard), field:>value, AND, OR, - and ( ). Fields: {', '.join(FIELDS)}.",
)
BOUNDS: dict[str, Operator] = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}


class _Filters:
    def compare(self, field: str, bound: str | None, value: str) -> Compare:
        name, text = field.removesuffix(":"), value.strip("'\"")
        if name not in FIELDS:
            raise QUERY.refusal(f"there is no field {name}")
        if bound:
            return Compare(name, BOUNDS[bound], text)
        return Compare(name, "like", text.replace("*", "%")) if "*" in text else Compare(name, "=", text)

    def anywhere(self, value: str) -> Compare:
        return Compare("", "contains", value.strip("'\"*"))


def value(world: World, customer: Customer, name: str) -> Any:
    if not name:
        places = [found for field in ADDRESS for found in value(world, customer, field)]
        full_name = " ".join(filter(None, (customer.first_name, customer.last_name)))
        return [full_name, customer.email, customer.phone, *customer.tags, *places]
    if name in ADDRESS:
        return [getattr(address, name) for address in world.all(CustomerAddress, customer_id=customer.id)]
    if name in ("orders_count", "total_spent"):
        return present.spending(world, customer)[name]
    return customer.tags if name == "tag" else getattr(customer, name)


def search(world: World, query: str) -> list[Customer]:
    filter = QUERY.parse(query, _Filters())
    return select(reversed(world.all(Customer)), filter, lambda customer, name: value(world, customer, name))
