from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from simulators.core import ApiError, Instant, Json, cents, doc
from simulators.core.filters import ordered
from simulators.families.graphql import Endpoint
from simulators.wave import APP

USD = {"code": "USD", "symbol": "$", "name": "United States dollar", "exponent": 2}

api = Endpoint(
    APP,
    "/graphql/public",
    sdl=Path(__file__).parents[1] / "schema.graphql",
    scalars={
        "Date": date,
        "DateTime": Instant,
        "Decimal": Annotated[Decimal, doc(gt=-(10**10), lt=10**10, decimal_places=8)],
    },
)


def connection(
    nodes: Iterable[Any],
    page: int,
    page_size: int,
    sort: Sequence[str] = (),
    modified_at_after: datetime | None = None,
    modified_at_before: datetime | None = None,
    value: Callable[[Any, str], Any] = getattr,
) -> Json:
    """`value` gives what a node is sorted by, from the name of the sort in lower case."""
    if page < 1 or not 0 < page_size <= APP.paging.maximum:
        raise ApiError(f"page starts at 1, and pageSize is from 1 to {APP.paging.maximum}.")
    found = [
        node
        for node in nodes
        if (modified_at_after is None or node.modified_at > modified_at_after)
        and (modified_at_before is None or node.modified_at < modified_at_before)
    ]
    found = ordered(found, [(key.rpartition("_")[0].lower(), key.endswith("_DESC")) for key in sort], value)
    return {
        "edges": [{"node": node} for node in found[(page - 1) * page_size : page * page_size]],
        "page_info": {"current_page": page, "total_pages": -(-len(found) // page_size), "total_count": len(found)},
    }


def succeeded(**result: Any) -> Json:
    return {"did_succeed": True, "input_errors": None, **result}


def money(amount: Decimal) -> Json:
    return {"value": cents(amount), "minor_unit_value": cents(amount).scaleb(2), "currency": USD}


def price(amount: Decimal) -> Decimal:
    """With two decimal places, or more if it needs them."""
    return cents(amount) if cents(amount) == amount else amount
