"""Members, workspaces, and who is on which board."""

from typing import Annotated, Literal

from simulators.core import CamelBody, Json, World, doc
from simulators.trello import present, rules
from simulators.trello.records import Board, Member, Membership, Organization, Role
from simulators.trello.routes import Fields, api

BRIEF = ("fullName", "username")


class Access(CamelBody):
    ignored = frozenset({"idMember"})

    type: Role


def members_of(world: World, board: Board) -> list[Member]:
    return [world.require(Member, held.id_member) for held in world.all(Membership, id_board=board.id)]


def roster(world: World, board: Board) -> Json:
    members = present.each(world, members_of(world, board), BRIEF)
    return {"id": board.id, "members": members, "memberships": world.all(Membership, id_board=board.id)}


@api.get("/members/{member_id}", using={"member_id": "me"})
def get_member(world: World, member_id: str, fields: Fields = None) -> Json:
    """Read a member by id or username, or yourself as `me`."""
    return present.show(world, rules.find(world, Member, member_id), fields)


@api.get("/members/{member_id}/organizations", using={"member_id": "me"})
def list_workspaces(world: World, member_id: str, fields: Fields = None) -> list[Json]:
    """List a member's workspaces, which the API calls organizations."""
    rules.find(world, Member, member_id)
    return present.each(world, world.all(Organization), fields)


@api.get("/organizations/{organization_id}/members")
def list_workspace_members(world: World, organization_id: str, fields: Fields = None) -> list[Json]:
    """List all the people in a workspace."""
    rules.find(world, Organization, organization_id)
    return present.each(world, world.all(Member), fields or BRIEF)


@api.get("/search/members", query={"query": "a"})
def search_members(
    world: World, query: Annotated[str, doc(min_length=1)], limit: Annotated[int, doc(ge=1, le=20)] = 8
) -> list[Json]:
    """Find a person by part of their name or username, or by their whole email address."""
    wanted = query.casefold()
    found = [
        member
        for member in world.all(Member)
        if wanted == member.email or wanted in f"{member.full_name} @{member.username}".casefold()
    ]
    return present.each(world, found[:limit], BRIEF)


@api.get("/boards/{board_id}/members")
def list_board_members(
    world: World, board_id: str, filter: Literal["all", "admins", "normal"] = "all", fields: Fields = None
) -> list[Json]:
    """List the people on a board. Only they can be assigned to its cards."""
    memberships = world.all(Membership, id_board=rules.find(world, Board, board_id).id)
    ids = [held.id_member for held in memberships if filter.removesuffix("s") in ("all", held.member_type)]
    return present.each(world, (world.require(Member, id) for id in ids), fields or BRIEF)


@api.put("/boards/{board_id}/members/{member_id}", example={"type": "normal"}, using={"member_id": "outsider_id"})
def add_board_member(world: World, board_id: str, member_id: str, body: Access) -> Json:
    """Give a person access to a board, or change their role on it."""
    board = rules.open_board(world, board_id)
    rules.join(world, board, rules.find(world, Member, member_id), body.type)
    return roster(world, board)


@api.delete("/boards/{board_id}/members/{member_id}")
def remove_board_member(world: World, board_id: str, member_id: str) -> Json:
    """Remove a person from a board, and so from its cards."""
    board = rules.open_board(world, board_id)
    rules.leave(world, board, rules.find(world, Member, member_id))
    return roster(world, board)
