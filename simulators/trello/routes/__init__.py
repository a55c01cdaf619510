import re
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator

from simulators.core import CamelBody, Csv, Instant, Json, Router, World, doc
from simulators.trello import APP, rules

B = TypeVar("B", bound=CamelBody)

api = Router(APP, "/1", json_suffix=True)


def _blank_as_none(value: Any) -> Any:
    return None if value in ("", "null") else value


def _id_as_moment(value: Any) -> Any:
    return rules.made_at(value) if isinstance(value, str) and re.fullmatch("[0-9a-f]{24}", value) else value


Fields = Annotated[Csv[str] | None, doc("The fields to show, with commas")]
Position = Literal["top", "bottom"] | Annotated[float, doc(gt=0, lt=1e15)] | None
Moment = Annotated[Instant | None, BeforeValidator(_blank_as_none), doc("ISO 8601, in UTC unless it has an offset")]
Bound = Annotated[Instant | None, BeforeValidator(_id_as_moment), doc("A date, or an id for the time of its making")]
Showing = Literal["all", "open", "closed", "none"]
CardShowing = Literal["all", "open", "closed", "visible", "none"]


class Value(CamelBody):
    value: Any


def is_between(moment: datetime, since: datetime | None, before: datetime | None) -> bool:
    return (since is None or moment > since) and (before is None or moment < before)


def field_route(noun: str, changes: type[B], update: Callable[[World, str, B], Json]) -> None:
    """Declare the route that does an update for one field."""

    @api.put(
        f"/{noun}s/{{id}}/{{field}}",
        name=f"set_{noun}_field",
        description=f"Set one field of a {noun}, such as its name. The same as updating the {noun} with that field.",
        example={"value": "Renamed"},
        using={"id": f"{noun}_id"},
    )
    def set_field(world: World, id: str, field: str, body: Value) -> Json:
        return update(world, id, changes.model_validate({field: body.value}))
