"""Zendesk's search syntax, over tickets, users, organizations and groups."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, get_args

from simulators.core import World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, Operator, ordered, select
from simulators.core.grammar import Grammar
from simulators.families.support import every
from simulators.zendesk import people, tickets
from simulators.zendesk.records import Comment, CustomField, Group, Organization, Priority, Status, Ticket, User

Found = Ticket | User | Organization | Group

QUERY = Grammar(
    r"""
    start: term+
    term: [MINUS] [KEYWORD] (WORD | PHRASE)
    MINUS: "-"
    KEYWORD.2: /[a-zA-Z]\w*(<=|>=|[:<>])(?!\/\/)/
    PHRASE: /"[^"]*"/
    WORD: /[^\s"-][^\s"]*/
    %ignore /\s+/
    """,
    supported='words, "a phrase", word*, -term, type:, status and priority with : < > <= >=, tags:, ticket_type:, '
    "assignee:, requester:, submitter:, commenter:, cc:, group:, organization: (a name, address, id, me or none), "
    "subject:, description:, via:, external_id:, custom_field_ID:, fieldvalue:, name:, email:, phone:, role:, notes:, "
    "details:, is_suspended:, a user or organization field's key, order_by:, sort:, and created, updated, solved "
    "and due_date with a date, a time or an age such as 4hours. Repeat a keyword for OR.",
)
KINDS: dict[str, type[Found]] = {"ticket": Ticket, "user": User, "organization": Organization, "group": Group}
OPERATORS: dict[str, Operator] = {":": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
RANKED = {"status": get_args(Status), "priority": get_args(Priority)}
DATES = {"created": "created_at", "updated": "updated_at", "solved": "solved_at", "due_date": "due_at"}
PARTIES = ("assignee", "requester", "submitter", "commenter", "cc", "group", "organization")
PROSE = ("text", "subject", "description", "name", "email", "notes", "details", "fieldvalue")
EXACT = {"ticket_type": "type", "via": "channel", "is_suspended": "suspended"} | {
    name: name for name in ("external_id", "role", "phone", "tags")
}
SORTS = ("created_at", "updated_at", "status", "priority", "ticket_type")
MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_200, "year": 525_600}


class Term(NamedTuple):
    is_negated: bool
    keyword: str
    operator: Operator
    value: str


class _Terms:
    def start(self, *terms: Term) -> list[Term]:
        return [term for term in terms if (term.keyword, term.value) not in (("text", "AND"), ("text", "*"))]

    def term(self, minus: str | None, keyword: str | None, value: str) -> Term:
        if keyword is None and value == "OR":
            raise QUERY.refusal("there is no OR")
        name = (keyword or "text:").rstrip(":<>=")
        return Term(bool(minus), name.lower(), OPERATORS[(keyword or "text:")[len(name) :]], value.strip('"'))


def search(world: World, query: str, sort_by: str | None = None, sort_order: str | None = None) -> list[Found]:
    """Every term must hold, except that `keyword:value` terms with the same keyword are alternatives."""
    terms: list[Term] = QUERY.parse(query, _Terms())
    sorting = {term.keyword: term.value for term in terms if term.keyword in ("order_by", "sort")}
    groups: dict[object, list[Filter]] = {}
    for term in (term for term in terms if term.keyword not in sorting):
        filter = Not(_filter(world, term)) if term.is_negated else _filter(world, term)
        is_alternative = term.operator == "=" and not term.is_negated and term.keyword != "text"
        groups.setdefault(term.keyword if is_alternative else term, []).append(filter)
    records = [record for kind in KINDS.values() for record in every(world, kind)]
    whole = AllOf(tuple(AnyOf(tuple(group)) for group in sorted(groups.values(), key=_reads_text)))
    found = select(records, whole, lambda record, keyword: _value(world, record, keyword))
    key = sort_by or sorting.get("order_by", "created_at")
    key = DATES.get(key, key)
    if key not in SORTS:
        raise QUERY.refusal(f"results can be ordered only by {', '.join(SORTS)}")
    return in_order(found, key, (sort_order or sorting.get("sort")) != "asc")


def in_order(records: Iterable[Any], key: str, descending: bool) -> list[Any]:
    def value(record: Found, name: str) -> Any:
        found = getattr(record, EXACT.get(name, name), None)
        return RANKED[name].index(found) if name in RANKED and found else found

    return ordered(records, [(key, descending)], value)


def _reads_text(group: list[Filter]) -> bool:
    """Such terms cost the most, and so are tried last."""
    return isinstance(group[0], Compare) and group[0].field in PROSE


def _filter(world: World, term: Term) -> Filter:
    _, keyword, operator, value = term
    if keyword in DATES:
        return _dated(world, term)
    if keyword in RANKED and value != "none":
        names = RANKED[keyword]
        if value.lower() not in names:
            raise QUERY.refusal(f"{keyword} is one of {', '.join(names)}")
        holds = Compare(keyword, operator, names.index(value.lower()))
        return Compare(keyword, "in", [name for rank, name in enumerate(names) if holds({keyword: rank}.get)])
    if keyword == "type" and value.lower() not in KINDS:
        raise QUERY.refusal(f"type is one of {', '.join(KINDS)}")
    custom = [f"custom_field_{each.id}" if each.owner == "ticket" else each.key for each in world.all(CustomField)]
    if keyword not in ("type", *RANKED, *PARTIES, *PROSE, *EXACT, *custom):
        raise QUERY.refusal(f"'{keyword}' is not a keyword")
    if operator != "=":
        raise QUERY.refusal(f"{keyword} cannot be compared with {operator}")
    if keyword != "text" and value in ("none", "*"):
        return Compare(keyword, "=" if value == "none" else "!=", None)
    if value.endswith("*"):
        return Compare(keyword, "contains" if keyword in PROSE else "starts", value.rstrip("*"))
    if keyword == "tags":
        return AllOf(tuple(Compare(keyword, "=", tag) for tag in value.replace(",", " ").split()))
    if keyword in PARTIES:
        return Compare(keyword, "words", people.me(world).id if value == "me" else value)
    return Compare(keyword, "words" if keyword in PROSE else "=", value)


def _dated(world: World, term: Term) -> Filter:
    """A bare date means that day in the account's time zone."""
    if age := re.fullmatch(rf"([0-9]{{1,3}})({'|'.join(MINUTES)})s?", term.value):
        return Compare(term.keyword, term.operator, world.now - timedelta(minutes=int(age[1]) * MINUTES[age[2]]))
    try:
        if len(term.value) <= 10:
            return Compare(f"{term.keyword} day", term.operator, date.fromisoformat(term.value))
        return Compare(term.keyword, term.operator, datetime.fromisoformat(term.value))
    except ValueError:
        raise QUERY.refusal(f"'{term.value}' is not a date") from None


def _value(world: World, record: Found, keyword: str) -> Any:
    name, _, by_day = keyword.partition(" ")
    if name in DATES:
        moment = getattr(record, DATES[name], None)
        return moment.astimezone(world.zone).date() if moment and by_day else moment
    custom = getattr(record, "custom_fields", {})
    match record, keyword:
        case _, "type":
            return record.__kind__.name
        case _, "fieldvalue":
            return list(custom.values())
        case _, "text":
            values = [_value(world, record, name) for name in (*PROSE[1:], "tags", "phone")]
            texts = [text for value in values for text in (value if isinstance(value, list | tuple) else [value])]
            return [record.id, *texts, *getattr(record, "domain_names", ())]
        case Ticket(), "description":
            return [comment.body for comment in world.all(Comment, ticket_id=record.id)]
        case Ticket(), "tags":
            return tickets.all_tags(world, record)
        case User(), "email":
            return record.emails
        case _ if keyword in PARTIES:
            return [
                getattr(party, name, None)
                for party in _parties(world, record, keyword)
                for name in ("id", "name", "email")
            ]
        case _ if keyword in (*RANKED, *PROSE, *EXACT):
            return getattr(record, EXACT.get(keyword, keyword), None)
    return custom.get(keyword.removeprefix("custom_field_"))


def _parties(world: World, record: Found, keyword: str) -> list[Found | None]:
    ids: Iterable[str | None]
    match record, keyword:
        case Ticket(), "commenter":
            ids = [comment.author_id for comment in world.all(Comment, ticket_id=record.id)]
        case Ticket(), "cc":
            ids = record.email_cc_ids
        case _:
            ids = getattr(record, f"{keyword}_ids", [getattr(record, f"{keyword}_id", None)])
    return [world.get(KINDS.get(keyword, User), id) for id in ids]
