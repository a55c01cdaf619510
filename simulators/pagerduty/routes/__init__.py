from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import ConfigDict

from simulators.core import ApiError, Body, Csv, Reply, Request, Router, World, doc
from simulators.pagerduty import APP, present, rules
from simulators.pagerduty.records import User, Zone

READ_ONLY = frozenset({"id", "type", "summary", "self", "html_url"})

Query = Annotated[str, doc("Any part of the name")]
TeamIds = Annotated[Csv[str] | None, doc(name="team_ids[]")]
UserIds = Annotated[Csv[str] | None, doc(name="user_ids[]")]
ServiceIds = Annotated[Csv[str] | None, doc(name="service_ids[]")]


class Reference(Body):
    """A whole object may stand in for a reference to it."""

    model_config = ConfigDict(extra="ignore")

    id: str
    type: str | None = None


class Display(Body):
    time_zone: Zone


def ids_of(references: Iterable[Reference]) -> list[str]:
    return [reference.id for reference in references]


def passes(wanted: Sequence[Any] | None, *held: Any) -> bool:
    """Whether a list filter is absent, or names one of the values."""
    return not wanted or any(value in wanted for value in held)


def caller(world: World, request: Request) -> User:
    """The token's owner, unless a From header names someone else."""
    if not (address := request.headers.get("from")):
        return rules.me(world)
    if user := world.first(User, email=address.lower()):
        return user
    raise ApiError(f"Requester User Not Found: {address}", code="1001")


def in_requested_zone(world: World, request: Request, reply: Reply) -> Reply:
    zone = request.param("time_zone")
    return replace(reply, body=present.in_zone(reply.body, Display(time_zone=zone).time_zone)) if zone else reply


api = Router(APP, after=in_requested_zone, accepts=("time_zone",))
