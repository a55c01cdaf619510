from collections.abc import Sequence
from typing import Any
from zlib import crc32

from simulators.core import Json, World
from simulators.families.graphql import links
from simulators.monday import rules
from simulators.monday.records import Board, Tag, Team, User, Workspace
from simulators.monday.routes import among, api, paged

BUDGET = 5_000_000


def address(world: World) -> str:
    return f"https://{account(world)['slug']}.monday.com"


@api.query("{ users { id name email title } }")
def users(
    world: World,
    limit: int,
    page: int,
    ids: list[str] | None = None,
    emails: list[str] | None = None,
    name: str = "",
    kind: str = "all",
    non_active: bool = False,
    newest_first: bool = False,
) -> Sequence[User]:
    """Find people by name or email, to assign or notify them. non_active lists deactivated users instead."""
    found = [
        user
        for user in among(world.all(User), ids)
        if user.enabled != non_active
        and name.casefold() in user.name.casefold()
        and (emails is None or user.email in [email.lower() for email in emails])
        and kind != ("non_guests" if user.is_guest else "guests")
    ]
    return paged(found[::-1] if newest_first else found, limit, page)


@api.query("{ me { id name email } }")
def me(world: World) -> User:
    """Get the signed-in user."""
    return rules.me(world)


@api.query("{ account { id name slug } }")
def account(world: World) -> Json:
    """Get the company's account."""
    slug = world.organization.domain.partition(".")[0]
    return {"id": str(crc32(slug.encode()) % 10**8), "name": world.organization.name, "slug": slug}


@api.query("{ teams { id name users { id name } } }")
def teams(world: World, ids: list[str] | None = None) -> list[Team]:
    """List teams and their members."""
    return among(world.all(Team), ids)


@api.mutation("{ add_users_to_team(team_id: <team_id>, user_ids: [<outsider_id>]) { successful_users { id } } }")
def add_users_to_team(world: World, team_id: str, user_ids: list[str]) -> Json:
    """Add people to a team. Deactivated users cannot join."""
    team, named = world.require(Team, team_id), [world.require(User, id) for id in user_ids]
    joining = [user for user in named if user.enabled]
    world.update(team, user_ids=[*team.user_ids, *(user.id for user in joining)])
    return {"successful_users": joining, "failed_users": [user for user in named if not user.enabled]}


@api.mutation("{ remove_users_from_team(team_id: <team_id>, user_ids: [<user_id>]) { successful_users { id } } }")
def remove_users_from_team(world: World, team_id: str, user_ids: list[str]) -> Json:
    """Take people off a team."""
    team, named = world.require(Team, team_id), [world.require(User, id) for id in user_ids]
    world.update(team, user_ids=set(team.user_ids) - set(user_ids))
    leaving = among(named, team.user_ids)
    return {"successful_users": leaving, "failed_users": [user for user in named if user not in leaving]}


@api.query("{ workspaces { id name kind } }")
def workspaces(
    world: World, limit: int, page: int, ids: list[str] | None = None, kind: str | None = None
) -> Sequence[Workspace]:
    """List the workspaces that boards are kept in."""
    return paged([found for found in among(world.all(Workspace), ids) if kind in (None, found.kind)], limit, page)


@api.mutation('{ create_workspace(name: "Facilities", kind: open) { id } }')
def create_workspace(world: World, **fields: Any) -> Workspace:
    """Create a workspace to keep boards in."""
    return world.create(Workspace, **fields)


@api.query("{ tags { id name } }")
def tags(world: World, ids: list[str] | None = None) -> list[Tag]:
    """List the tags that items can carry in a tags column."""
    return among(world.all(Tag), ids)


@api.mutation('{ create_or_get_tag(tag_name: "urgent") { id } }')
def create_or_get_tag(world: World, tag_name: str = "", board_id: str | None = None) -> Tag:
    """Get a tag's id by its name, making the tag if it is new. Tag an item with {"tag_ids": [id]} in a tags column."""
    if board_id is not None:
        rules.live(world, Board, board_id)
    return rules.tag(world, tag_name)


def complexity(world: World) -> Json:
    """Clients ask for it beside their queries to pace themselves. Nothing is metered here."""
    return {"query": 0, "before": BUDGET, "after": BUDGET, "reset_in_x_seconds": 60}


api.fields("Query", complexity=complexity)
api.fields("Mutation", complexity=complexity)
api.fields("Team", users=links(User, "user_ids"))
api.fields(
    "User",
    teams=lambda world, user: [team for team in world.all(Team) if user.id in team.user_ids],
    time_zone_identifier=lambda world, user: world.organization.timezone,
    account=lambda world, user: account(world),
)
