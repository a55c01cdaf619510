"""The expressions that define views, such as `eq(ticket.status, "open") && isEmpty(ticket.assignee_user.id)`."""

from collections.abc import Iterable
from typing import Any

from simulators.core import World
from simulators.core.filters import AllOf, Compare, Filter, Not, Operator, select
from simulators.core.grammar import Grammar
from simulators.gorgias import rules
from simulators.gorgias.records import Customer, Message, Ticket

ORDERINGS: dict[str, Operator] = {"eq": "=", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
FIELDS = {
    **{name: name for name in ("id", "status", "priority", "channel", "language", "spam")},
    **{f"{name}_datetime": f"{name}_datetime" for name in ("created", "updated", "closed", "snooze")},
    **{f"{name}.id": f"{name}_id" for name in ("customer", "assignee_user", "assignee_team")},
    "tags.name": "tags",
}
EXPRESSION = Grammar(
    r"""
    ?start: all_of
    ?all_of: call ("&&" call)*
    call: NAME "(" "ticket." NAME ["," value] ")"
    ?value: SCALAR -> scalar | "[" value ("," value)* "]" -> values
    NAME: /[a-zA-Z][\w.]*/
    SCALAR: /"[^"]*"|'[^']*'|[0-9]+|true|false/
    %ignore /\s+/
    """,
    supported=f"{', '.join(ORDERINGS)}, isEmpty, isNotEmpty, containsAny, containsAll and notContainsAny, "
    f"joined by &&, on ticket. and one of {', '.join(FIELDS)}.",
)


class _Filters:
    def __init__(self, world: World) -> None:
        self._world = world

    def scalar(self, text: str) -> str:
        value = text[1:-1] if text[0] in "\"'" else text
        return rules.me(self._world).id if value == "{{current_user.id}}" else value

    def values(self, *values: Any) -> list[Any]:
        return list(values)

    def call(self, function: str, path: str, value: Any) -> Filter:
        if path not in FIELDS:
            raise EXPRESSION.refusal(f"ticket.{path} is not a field")
        field = FIELDS[path]
        match function, value:
            case (("isEmpty" | "isNotEmpty"), None):
                return Compare(field, "=" if function == "isEmpty" else "!=", None)
            case ("containsAny", list()):
                return Compare(field, "in", value)
            case ("notContainsAny", list()):
                return Not(Compare(field, "in", value))
            case ("containsAll", list()):
                return AllOf(tuple(Compare(field, "=", each) for each in value))
            case (_, str()) if function in ORDERINGS:
                return Compare(field, ORDERINGS[function], value)
        raise EXPRESSION.refusal(f"{function} cannot be used so")


def matching(world: World, tickets: Iterable[Ticket], expression: str, words: str = "") -> list[Ticket]:
    """Trash and spam are left out. `words` may be in the subject, the messages or the customer's details."""

    def value(ticket: Ticket, field: str) -> Any:
        if field != "text":
            return getattr(ticket, field)
        customer = world.require(Customer, ticket.customer_id)
        said = [message.body_text for message in world.all(Message, ticket_id=ticket.id)]
        return [ticket.id, ticket.subject, customer.name, *customer.addresses, *said]

    parts = [EXPRESSION.parse(expression, _Filters(world))] if expression.strip() else []
    parts += [Compare("text", "contains", word) for word in words.split()]
    live = [ticket for ticket in tickets if not ticket.gone() and (not ticket.spam or "ticket.spam" in expression)]
    return select(live, AllOf(tuple(parts)), value)
