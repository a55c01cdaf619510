from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import FiniteFloat, StrictBool, StrictInt

from simulators.core import ApiError, Instant, Record
from simulators.families.graphql import Endpoint
from simulators.monday import APP

T = TypeVar("T")
R = TypeVar("R", bound=Record)

Comparable = StrictBool | StrictInt | FiniteFloat | str | None

api = Endpoint(
    APP,
    "/v2",
    sdl=Path(__file__).parents[1] / "schema.graphql",
    scalars={"JSON": str, "ISO8601DateTime": Instant, "CompareValue": Comparable | list[Comparable]},
)


def paged(items: Sequence[T], limit: int, page: int) -> Sequence[T]:
    if limit < 1 or page < 1:
        raise ApiError("limit and page must be at least 1.")
    return items[(page - 1) * limit : page * limit]


def among(records: Iterable[R], ids: Sequence[str] | None) -> list[R]:
    return [record for record in records if ids is None or record.shown_as() in ids]
