"""From records to the URNs that name them, and back."""

import re
from urllib.parse import unquote

from simulators.core import ApiError, NotFound, World
from simulators.linkedin.records import SHARE, Comment, Organization, Post

# A post is also an activity in the feed, under another number.
ACTIVITY_OFFSET = 2_147_395_611
TARGET = re.compile(r"urn:li:(share|ugcPost|activity):([0-9]{1,20})|urn:li:comment:\(urn:li:\w+:[0-9]+, ?([0-9]+)\)")


def actor(world: World, id: str) -> str:
    return f"urn:li:{'organization' if world.get(Organization, id) else 'person'}:{id}"


def activity(post_id: str) -> str:
    return f"urn:li:activity:{int(post_id.removeprefix(SHARE)) + ACTIVITY_OFFSET}"


def of(target: Post | Comment) -> str:
    return target.id if isinstance(target, Post) else f"urn:li:comment:({activity(target.post_id)},{target.id})"


def target(world: World, urn: str, *, field: str | None = None) -> Post | Comment:
    found = TARGET.fullmatch(unquote(urn))
    if found is None:
        forms = "urn:li:share:{id} or urn:li:comment:(urn:li:activity:{id},{id})"
        raise ApiError(f"'{urn}' is not a URN of the form {forms}", code="INVALID_URN_TYPE")
    entity, number, comment_id = found.groups()
    if comment_id:
        return world.require(Comment, comment_id, field=field)
    id = f"{SHARE}{int(number) - ACTIVITY_OFFSET}" if entity == "activity" else found[0]
    return world.require(Post, id, field=field)


def post(world: World, urn: str, *, field: str | None = None) -> Post:
    found = target(world, urn, field=field)
    if isinstance(found, Comment):
        raise NotFound("post", urn, field=field)
    return found
