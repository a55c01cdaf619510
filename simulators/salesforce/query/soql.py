"""Runs a SOQL query."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

from simulators.core import ApiError, Json
from simulators.core.filters import ordered
from simulators.salesforce import present
from simulators.salesforce.query.conditions import predicate
from simulators.salesforce.query.syntax import SOQL, Column, Query, Statements, Term
from simulators.salesforce.query.terms import AGGREGATES, Reader, Scope, malformed
from simulators.salesforce.schema import Org
from simulators.salesforce.sobject import SObject

T = TypeVar("T")
Filler = Callable[[SObject, Json], None]
"""Writes one column of a record into its row."""

MAX_OFFSET = 2000
MAX_WITH_ALL_FIELDS = 200


def run(org: Org, text: str, *, deleted: bool) -> tuple[int, list[Json]]:
    """The total and the rows. A bare COUNT() has a total and no rows."""
    query: Query = SOQL.parse(text, Statements())
    scope = Scope(org, org.type(query.object, status=400), query.alias)
    records = org.records(scope.of, deleted=deleted)
    terms = [column.term for column in query.columns if isinstance(column, Column)]
    if Term("", "COUNT") in terms:
        if len(query.columns) > 1 or query.grouping:
            raise malformed("COUNT() must stand alone. Use COUNT(Id) with other fields or with GROUP BY.")
        return len(_chooser(org, query, query.where, scope.of_record)(records)), []
    if query.grouping or query.having or any(term.function in AGGREGATES for term in terms):
        rows = _aggregate(scope, query, records)
    else:
        rows = selection(scope, query)(records)
    if len(rows) > MAX_WITH_ALL_FIELDS and any(term.function == "FIELDS" for term in terms):
        raise malformed(f"The SOQL FIELDS function must have a LIMIT of at most {MAX_WITH_ALL_FIELDS}")
    return len(rows), rows


def selection(scope: Scope, query: Query, *, nested: bool = False) -> Callable[[Iterable[SObject]], list[Json]]:
    """Checks a query that has no aggregates, and gives the function that makes its rows from records."""
    if query.grouping or query.having:
        raise malformed("Only the outer query can be grouped.")
    choose = _chooser(scope.org, query, query.where, scope.of_record)
    fillers = [filler for column in query.columns for filler in _fillers(scope, column, nested)]

    def row(record: SObject) -> Json:
        shown = present.attributes(record)
        for fill in fillers:
            fill(record, shown)
        return shown

    return lambda records: [row(record) for record in choose(records)]


def _chooser(
    org: Org, query: Query, clause: Any, resolve: Callable[[Term], Reader]
) -> Callable[[Iterable[T]], list[T]]:
    """Filters, sorts and cuts records, or groups of them."""
    if (query.offset or 0) > MAX_OFFSET:
        raise ApiError(f"Maximum SOQL offset allowed is {MAX_OFFSET}", code="NUMBER_OUTSIDE_VALID_RANGE")
    wanted = predicate(org, clause, resolve)
    keys = [(order, resolve(order.term)) for order in query.ordering or ()]

    def choose(items: Iterable[T]) -> list[T]:
        chosen = list(filter(wanted, items))
        for order, reader in reversed(keys):
            chosen = _sorted(chosen, reader, descending=order.descending, nulls_last=order.nulls_last)
        return chosen[query.offset :][: query.limit]

    return choose


def _sorted(items: list[T], reader: Reader, *, descending: bool, nulls_last: bool) -> list[T]:
    """A picklist sorts in the order of its values."""
    places = {choice: place for place, choice in enumerate(reader.field.choices)}
    by_value = ordered(items, [("", descending)], lambda item, _: places.get(value := reader.read(item), value))
    return sorted(by_value, key=lambda item: (reader.read(item) is None) == nulls_last)


def _fillers(scope: Scope, column: Column | Query, nested: bool) -> Iterator[Filler]:
    if isinstance(column, Query):
        if nested:
            raise malformed("A subquery cannot hold another.")
        yield _children(scope, column)
    elif column.alias:
        raise malformed("only aggregate expressions use field aliasing")
    elif column.term.function == "FIELDS":
        sorts = {"ALL": (True, False), "CUSTOM": (True,), "STANDARD": (False,)}.get(column.term.path.upper())
        if sorts is None:
            raise malformed("FIELDS takes ALL, STANDARD or CUSTOM.")
        yield from (_field(scope, Term(field.name)) for field in scope.of.fields.values() if field.custom in sorts)
    elif column.term.function:
        raise malformed(f"{column.term.function}() is unknown, or needs a GROUP BY in the outer query.")
    else:
        yield _field(scope, column.term)


def _field(scope: Scope, term: Term) -> Filler:
    reader = scope.of_record(term)

    def fill(record: SObject, row: Json) -> None:
        holder = record
        for link in reader.parents:
            parent = scope.org.find(holder.value(link))
            if parent is None:
                row[str(link.relationship)] = None
                return
            holder, row = parent, row.setdefault(str(link.relationship), present.attributes(parent))
        row[reader.field.name] = holder.value(reader.field)

    return fill


def _children(scope: Scope, query: Query) -> Filler:
    org = scope.org
    links = {field.children.lower(): (child, field) for child, field in org.references_to(scope.of) if field.children}
    name = query.object.lower().removeprefix(f"{scope.of.name.lower()}.")
    if name not in links:
        known = ", ".join(str(field.children) for _, field in links.values())
        message = f"Didn't understand relationship '{query.object}' in FROM part of query call. Use one of: {known}"
        raise ApiError(message, code="INVALID_TYPE")
    child, link = links[name]
    select = selection(Scope(org, child, query.alias), query, nested=True)

    def fill(record: SObject, row: Json) -> None:
        rows = select(org.pointing(child, link, record.id))
        row[str(link.children)] = {"totalSize": len(rows), "done": True, "records": rows} if rows else None

    return fill


def _aggregate(scope: Scope, query: Query, records: list[SObject]) -> list[Json]:
    grouping, unnamed = query.grouping or (), count()
    keys = [scope.of_record(term) for term in grouping]
    readers: dict[str, Reader] = {}
    for column in query.columns:
        if isinstance(column, Query):
            raise malformed("An aggregate query cannot hold a subquery.")
        reader = scope.of_group(column.term, grouping)
        name = column.alias or (f"expr{next(unnamed)}" if column.term.function else reader.field.name)
        if name in readers:
            raise malformed(f"duplicate alias: {name}")
        readers[name] = reader
    groups: dict[tuple[str, ...], list[SObject]] = {} if grouping else {(): []}
    for record in filter(predicate(scope.org, query.where, scope.of_record), records):
        groups.setdefault(tuple(str(key.read(record)).casefold() for key in keys), []).append(record)
    chosen = _chooser(scope.org, query, query.having, lambda term: scope.of_group(term, grouping))(groups.values())
    return [
        {"attributes": {"type": "AggregateResult"}} | {name: reader.read(group) for name, reader in readers.items()}
        for group in chosen
    ]
