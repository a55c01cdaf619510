"""The `query` parameter of the conversation and customer lists."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from simulators.core import World
from simulators.core.filters import AllOf, Compare, Filter, select
from simulators.core.grammar import Grammar
from simulators.core.markup import text_of
from simulators.help_scout import rules
from simulators.help_scout.records import Conversation, Customer, Mailbox, User

R = TypeVar("R")
Readers = Mapping[str, Callable[[World, Any], Any]]

QUERY = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of (_OR all_of)*
    ?all_of: term (_AND? term)*
    ?term: _NOT term -> negation
         | "(" any_of ")"
         | FIELD "[" WORD _TO WORD "]" -> between
         | [FIELD] (WORD | PHRASE) -> compare
    _OR.3: /OR(?=[\s(])/
    _AND.3: /AND(?=[\s(])/
    _NOT.3: /NOT(?=[\s(])/
    _TO.3: /TO(?=\s)/
    FIELD.2: /[a-zA-Z]+:/
    PHRASE: /"[^"]*"/
    WORD: /[^\s()\[\]"]+/
    %ignore /\s+/
    """,
    supported='field:"value", field:[from TO to] for times with * for no limit, AND, OR, NOT and ( ).',
)
PROSE = ("text", "subject", "body", "assigned", "firstName", "lastName")
TIMES: Readers = {
    "createdAt": lambda world, found: found.created_at,
    "modifiedAt": lambda world, found: found.updated_at,
}


def _bodies(world: World, conversation: Conversation) -> list[str]:
    return [text_of(post.body) for post in rules.posts(world, conversation) if post.type != "lineitem"]


def _emails(world: World, conversation: Conversation) -> list[str]:
    copied = [address for post in rules.posts(world, conversation) for address in (*post.to, *post.cc, *post.bcc)]
    return [*world.require(Customer, conversation.customer_id).values(world, "emails"), *copied]


def _assigned(world: World, conversation: Conversation) -> str:
    assignee = world.get(User, conversation.assignee_id)
    return rules.name_of(assignee) if assignee else "Unassigned"


CONVERSATIONS: Readers = {
    "text": lambda world, found: [found.subject, *_bodies(world, found), *_emails(world, found)],
    "id": lambda world, found: found.id,
    "number": lambda world, found: found.number,
    "subject": lambda world, found: found.subject,
    "body": _bodies,
    "tag": lambda world, found: found.tags,
    "email": _emails,
    "customerIds": lambda world, found: found.customer_id,
    "assigned": _assigned,
    "mailboxid": lambda world, found: found.mailbox_id,
    "mailbox": lambda world, found: world.require(Mailbox, found.mailbox_id).email,
    **TIMES,
}
CUSTOMERS: Readers = {
    "text": lambda world, found: [rules.name_of(found), *found.values(world, "emails")],
    "id": lambda world, found: found.id,
    "firstName": lambda world, found: found.first_name,
    "lastName": lambda world, found: found.last_name,
    "email": lambda world, found: found.values(world, "emails"),
    **TIMES,
}


class _Filters:
    def __init__(self, readers: Readers) -> None:
        self._names = {name.lower(): name for name in readers}

    def compare(self, field: str | None, value: str) -> Filter:
        name = self._known(field or "text:")
        return Compare(name, "words" if name in PROSE else "=", value.strip('"'))

    def between(self, field: str, first: str, last: str) -> Filter:
        name = self._known(field)
        bounds = (Compare(name, ">=", first), Compare(name, "<=", last))
        return AllOf(tuple(bound for bound in bounds if bound.value != "*"))

    def _known(self, field: str) -> str:
        if (name := field[:-1].lower()) not in self._names:
            raise QUERY.refusal(f"the fields are {', '.join(list(self._names.values())[1:])}")
        return self._names[name]


def matching(world: World, records: Iterable[R], readers: Readers, query: str | None) -> list[R]:
    filter = QUERY.parse(query, _Filters(readers)) if query else AllOf(())
    return select(records, filter, lambda record, name: readers[name](world, record))
