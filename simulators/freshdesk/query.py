"""The filter query language of the search routes."""

from datetime import datetime
from typing import Any, TypeVar

from simulators.core import ApiError, Record, World
from simulators.core.filters import Compare, Operator, comparisons, select
from simulators.core.grammar import Grammar
from simulators.freshdesk.records import Company, Contact, CustomField, Ticket

R = TypeVar("R", bound=Record)

QUERY = Grammar(
    r"""
    ?start: "\"" any_of "\""
    ?any_of: all_of ("OR" all_of)*
    ?all_of: term ("AND" term)*
    ?term: "(" any_of ")" | NAME OPERATOR VALUE -> compare
    NAME: /[a-z_][a-z0-9_]*/
    OPERATOR: /:[<>]?/
    VALUE: /'[^']*'|[\w.]+/
    %ignore /\s+/
    """,
    supported="""the whole query in double quotes, text and dates in single quotes, AND, OR and ( ), with field:value,
    field:>value (at least) and field:<value (at most), as in "priority:>3 AND tag:'vip'".""".replace("\n   ", ""),
)
OPERATORS: dict[str, Operator] = {":": "=", ":>": ">=", ":<": "<="}
FIELDS: dict[type[Record], tuple[str, ...]] = {
    Ticket: ("agent_id", "group_id", "priority", "status", "tag", "type", "due_by", "created_at", "updated_at"),
    Contact: ("company_id", "email", "mobile", "phone", "tag", "created_at", "updated_at"),
    Company: ("domain", "created_at", "updated_at"),
}
STORED_AS = {"agent_id": "responder_id", "tag": "tags", "domain": "domains"}


class _Filters:
    def compare(self, name: str, operator: str, value: str) -> Compare:
        return Compare(name, OPERATORS[operator], None if value == "null" else value.strip("'"))


def search(world: World, kind: type[R], query: str) -> list[R]:
    filter = QUERY.parse(query, _Filters())
    known = [*FIELDS[kind], *(field.name for field in world.all(CustomField, owner=kind.__kind__.name))]
    for comparison in comparisons(filter):
        if comparison.field not in known:
            message = f"Unexpected/invalid field in request. Supported: {', '.join(known)}"
            raise ApiError(message, reason="unknown_parameter", field=comparison.field)

    def value(record: Any, name: str) -> Any:
        found = getattr(record, STORED_AS.get(name, name)) if name in FIELDS[kind] else record.custom_fields.get(name)
        return found.date() if isinstance(found, datetime) else found

    return select([record for record in reversed(world.all(kind)) if not record.gone()], filter, value)
