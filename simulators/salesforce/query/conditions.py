"""Turns a WHERE or HAVING clause into a predicate. A literal must have the type of its field."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any, cast

from simulators.core import ApiError
from simulators.core.filters import AllOf, AnyOf, Compare, Not, Operator
from simulators.salesforce.fields import NUMERIC, Field
from simulators.salesforce.query import dates
from simulators.salesforce.query.syntax import CONDITION, Column, Query, Statements, Term, Test, Value
from simulators.salesforce.query.terms import Reader, Scope, malformed
from simulators.salesforce.schema import Org
from simulators.salesforce.sobject import SObject, long_id

Predicate = Callable[[Any], bool]

OPPOSITES = {"!=": "=", "<>": "=", "NOT IN": "IN", "EXCLUDES": "INCLUDES"}


def meets(org: Org, record: SObject, condition: str) -> bool:
    clause = CONDITION.parse(condition, Statements())
    return predicate(org, clause, Scope(org, org.type_of(record)).of_record)(record)


def predicate(org: Org, clause: Any, resolve: Callable[[Term], Reader]) -> Predicate:
    match clause:
        case Test():
            reader = resolve(clause.term)
            if reader.field.type == "textarea":
                message = f"field '{reader.field.name}' can not be filtered in a query call. SOSL searches long text."
                raise ApiError(message, code="INVALID_FIELD")
            holds = _test(org, reader.field, OPPOSITES.get(clause.operator, clause.operator), clause.operand)
            return lambda row: holds(reader.read(row)) != (clause.operator in OPPOSITES)
        case Not():
            inner = predicate(org, clause.part, resolve)
            return lambda row: not inner(row)
        case AllOf() | AnyOf():
            parts = [predicate(org, part, resolve) for part in clause.parts]
            combine = all if isinstance(clause, AllOf) else any
            return lambda row: combine(part(row) for part in parts)
    return lambda row: True


def _test(org: Org, field: Field, operator: str, operand: Value | tuple[Value, ...] | Query) -> Predicate:
    """A predicate on the field's value."""
    if isinstance(operand, Query):
        return _semi_join(org, field, operand).__contains__
    if isinstance(operand, tuple):
        if operator == "INCLUDES":
            return _includes(field, operand)
        options = [_test(org, field, "=", value) for value in operand]
        return lambda found: any(option(found) for option in options)
    if operator == "LIKE":
        return _like(field, operand)
    is_date = operand.form == "keyword" and field.type in ("date", "datetime")
    if is_date and (days := dates.span(operand.written, operand.count, org.world.today)):
        first, after = (datetime.combine(day, time(), org.world.zone) if field.type != "date" else day for day in days)
        return _within(operator, first, after)
    comparison = Compare(field.name, cast(Operator, operator), _literal(field, operand))
    return lambda found: comparison(lambda name: found)


def _within(operator: str, first: date, after: date) -> Predicate:
    def holds(found: date | None) -> bool:
        return found is not None and ("<" if found < first else ">" if found >= after else "=") in operator

    return holds


def _like(field: Field, operand: Value) -> Predicate:
    if field.type in (*NUMERIC, "id", "reference", "boolean", "date", "datetime") or operand.form != "text":
        raise ApiError(f"invalid operator on {field.type} field {field.name}", code="INVALID_QUERY_FILTER_OPERATOR")
    wildcards = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}
    pattern = re.sub(r"\\([^*?\[])|[%_*?\[]", lambda found: found[1] or wildcards[found[0]], operand.written)
    return lambda found: found is not None and fnmatchcase(found.casefold(), pattern.casefold())


def _includes(field: Field, operands: tuple[Value, ...]) -> Predicate:
    if field.type != "multipicklist":
        raise ApiError("INCLUDES and EXCLUDES need a multi-select picklist.", code="INVALID_QUERY_FILTER_OPERATOR")
    options = [set(operand.text.casefold().split(";")) for operand in operands]
    return lambda found: any(option <= set((found or "").casefold().split(";")) for option in options)


def _semi_join(org: Org, field: Field, query: Query) -> set[str]:
    scope = Scope(org, org.type(query.object, status=400), query.alias)
    column, *others = query.columns
    if others or not isinstance(column, Column) or query.grouping or query.ordering or query.limit is not None:
        raise malformed("A subquery after IN selects one id field, and takes only a WHERE clause.")
    reader = scope.of_record(column.term)
    if not {field.type, reader.field.type} <= {"id", "reference"}:
        raise ApiError("A subquery after IN can only match id fields.", code="INVALID_QUERY_FILTER_OPERATOR")
    wanted = predicate(org, query.where, scope.of_record)
    return {id for record in org.records(scope.of) if wanted(record) and (id := reader.read(record))}


def _literal(field: Field, value: Value) -> Any:
    if value.form == "keyword" and value.written == "NULL":
        return False if field.type == "boolean" else None
    if field.type in NUMERIC and value.form == "number":
        return Decimal(value.written)
    if field.type == "boolean" and value.form == "keyword" and value.written in ("TRUE", "FALSE"):
        return value.written == "TRUE"
    if value.form == "moment" and field.type == ("datetime" if "T" in value.written else "date"):
        return field.typed(value.written)
    is_text = field.type not in (*NUMERIC, "boolean", "date", "datetime")
    if not is_text or value.form != "text":
        form = ", as in 2027-01-31T00:00:00Z," if field.type == "datetime" else ""
        message = f"value of filter criterion for field '{field.name}' must be of type {field.type}{form}"
        raise ApiError(f"{message} and should {'' if is_text else 'not '}be enclosed in quotes", code="INVALID_FIELD")
    if field.type in ("id", "reference") and value.text:
        if len(value.text) not in (15, 18):
            raise ApiError(f"invalid ID field: {value.text}", code="INVALID_QUERY_FILTER_OPERATOR")
        return long_id(value.text)
    return value.text or None
