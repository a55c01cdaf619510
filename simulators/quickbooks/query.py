"""QuickBooks' query language, which is the only way to list anything."""

import re
from typing import Any, NamedTuple

from simulators.core import ApiError, Json, World
from simulators.core.filters import AllOf, Compare, ordered, select
from simulators.core.grammar import Grammar
from simulators.families.ledgers import lean
from simulators.quickbooks import APP, rules
from simulators.quickbooks.entities import OFFERS
from simulators.quickbooks.present import Presenter
from simulators.quickbooks.records import Listed

QUERY = Grammar(
    r"""
    start: "SELECT"i columns "FROM"i NAME [conditions] [order] ["STARTPOSITION"i WHOLE] ["MAXRESULTS"i WHOLE]
    columns: column ("," column)* | _COUNT -> count
    ?column: NAME | STAR
    conditions: "WHERE"i condition ("AND"i condition)*
    ?condition: NAME OPERATOR value -> compare
        | NAME "LIKE"i value -> like
        | NAME "IN"i "(" value ("," value)* ")" -> among
    value: STRING | NUMBER | CONSTANT
    order: _ORDER_BY key ("," key)*
    key: NAME [DIRECTION]
    _COUNT.2: /COUNT\s*\(\s*\*\s*\)/i
    _ORDER_BY: /ORDER\s*BY/i
    DIRECTION: /(ASC|DESC)\b/i
    CONSTANT: /(true|false|CURRENT_DATE)\b/i
    OPERATOR: /[<>]=?|=/
    STAR: "*"
    NAME: /[A-Za-z][\w.]*/
    WHOLE: /[0-9]{1,9}/
    NUMBER: /-?[0-9]+(\.[0-9]+)?/
    STRING: /'(\\.|[^'\\])*'/
    %ignore /\s+/
    """,
    supported=(
        "SELECT * (or fields, or COUNT(*)) FROM Entity WHERE Field = 'value' AND ... ORDERBY Field DESC "
        "STARTPOSITION 1 MAXRESULTS 100, with =, <, >, <=, >=, IN (...) and LIKE '%text%'. There is no OR, != or JOIN."
    ),
    code="4000",
)
QUERYABLE = (
    *("Id", "MetaData.CreateTime", "MetaData.LastUpdatedTime", "Active", "Name", "DisplayName", "FullyQualifiedName"),
    *("CompanyName", "GivenName", "FamilyName", "PrintOnCheckName", "PrimaryEmailAddr", "Job", "ParentRef", "Sku"),
    *("Type", "UnitPrice", "AccountType", "AccountSubType", "AcctNum", "Classification", "CurrentBalance", "Balance"),
    *("DocNumber", "TxnDate", "DueDate", "TotalAmt", "CustomerRef", "VendorRef", "SalesTermRef", "APAccountRef"),
    *("PaymentRefNum", "PaymentType"),
)


class Query(NamedTuple):
    columns: tuple[str, ...] | None
    """None to count."""
    entity: str
    conditions: tuple[Compare, ...]
    order: tuple[tuple[str, bool], ...]
    start: int
    size: int


class _Builder:
    def __init__(self, world: World) -> None:
        self._today = world.today

    def start(self, columns: Any, entity: str, conditions: Any, order: Any, start: Any, size: Any) -> Query:
        return Query(columns, entity, conditions or (), order or (), int(start or 1), int(size or APP.paging.default))

    def columns(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    conditions = order = columns

    def count(self) -> None:
        return None

    def compare(self, name: str, operator: Any, value: str) -> Compare:
        return Compare(_queryable(name), operator, value)

    def like(self, name: str, pattern: str) -> Compare:
        return Compare(_queryable(name), "like", pattern)

    def among(self, name: str, *values: str) -> Compare:
        return Compare(_queryable(name), "in", values)

    def key(self, name: str, direction: str | None) -> tuple[str, bool]:
        return _queryable(name), (direction or "").upper() == "DESC"

    def value(self, token: str) -> str:
        if token.startswith("'"):
            return re.sub(r"\\(.)", r"\1", token[1:-1])
        return str(self._today) if token.upper() == "CURRENT_DATE" else token


def run(world: World, text: str) -> Json:
    query: Query = QUERY.parse(text, _Builder(world))
    offer = next((offer for offer in OFFERS if offer.name.lower() == query.entity.lower()), None)
    if offer is None:
        known = ", ".join(offer.name for offer in OFFERS)
        raise ApiError(f"Invalid context declaration: {query.entity}. Entities: {known}", code="4001")
    if query.start < 1 or not 1 <= query.size <= APP.paging.maximum:
        raise ApiError(f"STARTPOSITION starts at 1, and MAXRESULTS runs from 1 to {APP.paging.maximum}.", code="4001")
    conditions = query.conditions
    if issubclass(offer.kind, Listed) and all(condition.field != "Active" for condition in conditions):
        conditions += (Compare("Active", "=", True),)
    presenter = Presenter(world)
    shown = [presenter.show(record) for record in reversed(rules.live(world, offer.kind))]
    found = ordered(select(shown, AllOf(conditions), _value), query.order, _value)
    if query.columns is None:
        return {"totalCount": len(found)}
    page = [lean(_chosen(record, query.columns)) for record in found[query.start - 1 :][: query.size]]
    return {offer.name: page, "startPosition": query.start, "maxResults": len(page)} if page else {}


def _queryable(name: str) -> str:
    for known in QUERYABLE:
        if known.lower() == name.lower():
            return known
    message = f"Property '{name}' is not queryable. Where an entity has them, these are: {', '.join(QUERYABLE)}"
    raise ApiError(message, code="4001")


def _value(record: Json, name: str) -> Any:
    head, _, rest = name.partition(".")
    if head not in record:
        raise ApiError(f"Property {name} was not found for this entity.", code="4001")
    found = record[head]
    return found[rest or next(iter(found))] if isinstance(found, dict) else found


def _chosen(record: Json, columns: tuple[str, ...]) -> Json:
    if "*" in columns:
        return record
    names = {name.lower(): name for name in record}
    wanted = ["id", *(column.partition(".")[0].lower() for column in columns)]
    if unknown := next((column for column in wanted if column not in names), None):
        raise ApiError(f"Property {unknown} was not found for this entity. It has {', '.join(record)}", code="4001")
    return {names[column]: record[names[column]] for column in wanted} | {"sparse": True}
