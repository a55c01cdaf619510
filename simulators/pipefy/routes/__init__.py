from collections.abc import Iterable
from pathlib import Path

from pydantic import FiniteFloat, StrictBool, StrictInt

from simulators.core import Instant, Json, Record, World
from simulators.families.graphql import Endpoint
from simulators.pipefy import APP, rules

api = Endpoint(
    APP,
    "/graphql",
    sdl=Path(__file__).parents[1] / "schema.graphql",
    scalars={"DateTime": Instant, "UndefinedInput": StrictBool | StrictInt | FiniteFloat | str},
)


def answers(fields_attributes: Iterable[Json]) -> rules.Answers:
    return {given["field_id"]: given.get("field_value", ()) for given in fields_attributes}


def deleted(world: World, kind: type[Record], id: str) -> Json:
    rules.remove(world, world.require(kind, id))
    return {"success": True}
