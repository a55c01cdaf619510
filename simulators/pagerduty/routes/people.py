from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from simulators.core import Body, Csv, Email, Json, NotFound, Page, Resource, Text, World, doc
from simulators.pagerduty import present, rules
from simulators.pagerduty.records import Team, TeamMember, TeamRole, User, UserRole, Zone
from simulators.pagerduty.routes import READ_ONLY, Query, TeamIds, api, passes

Address = Annotated[Email, AfterValidator(str.lower)]
Includes = Annotated[Csv[Literal["contact_methods", "teams"]] | None, doc(name="include[]")]


class UserChanges(Body):
    ignored = READ_ONLY | {"teams", "contact_methods"}

    name: Text | None = None
    email: Address | None = None
    role: Annotated[UserRole, doc("A read_only_user is a stakeholder, who cannot be on call")] = "user"
    time_zone: Zone | None = None
    job_title: str | None = None
    description: str | None = None


class NewUser(UserChanges):
    name: Text
    email: Address


class TeamTerms(Body):
    ignored = READ_ONLY

    name: Text
    description: str | None = None


class Place(Body):
    role: TeamRole = "manager"


users = Resource(api, present.ENVELOPE, User, "/users/{user_id}", present.user)
teams = Resource(api, present.ENVELOPE, Team, "/teams/{team_id}", present.team)


@api.get("/users")
def list_users(
    world: World,
    page: Page,
    query: Annotated[str, doc("Any part of the name or email address")] = "",
    team_ids: TeamIds = None,
    include: Includes = None,
) -> Json:
    """List or search the people (responders) who have an account, with their time zones and teams."""
    found = [
        user
        for user in sorted(world.all(User), key=lambda user: user.name.lower())
        if (query.lower() in user.name.lower() or query.lower() in user.email)
        and passes(team_ids, *present.team_ids(world, user))
    ]
    return present.listing("users", page, found, lambda user: present.user(world, user, include or ()))


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str, include: Includes = None) -> Json:
    """Read a user. The id `me` is yourself."""
    user = rules.me(world) if user_id == "me" else world.require(User, user_id)
    return {"user": present.user(world, user, include or ())}


@api.get("/users/{user_id}/contact_methods")
def list_contact_methods(world: World, user_id: str) -> Json:
    """List the email address and phone number at which a user is paged."""
    return {"contact_methods": present.contact_methods(world.require(User, user_id))}


users.create(
    "Invite a new user.",
    NewUser,
    lambda world, body: rules.create(world, User, **{"time_zone": world.organization.timezone, **body.given()}),
    example={"user": {"name": "Ada Quill", "email": "ada@mail.example"}},
)
users.update(
    "Change a user's name, role or time zone.",
    UserChanges,
    lambda world, user, body: rules.change(world, user, **body.given()),
    example={"user": {"time_zone": "Europe/Lisbon"}},
    read_back="get_user",
)
users.delete(
    "Remove (offboard) a user. First take them off schedules, escalation policies and open incidents.",
    rules.delete_user,
    using={"user_id": "idle_user_id"},
)


@api.get("/teams")
def list_teams(world: World, page: Page, query: Query = "") -> Any:
    """List the teams that own escalation policies and their services."""
    return teams.show_page(world, page, [team for team in world.all(Team) if query.lower() in team.name.lower()])


teams.get("Read a team's name and description.")
teams.create(
    "Create a team of responders.",
    TeamTerms,
    lambda world, body: rules.create(world, Team, **body.given()),
    example={"team": {"name": "Data"}},
)
teams.update(
    "Rename a team or change its description.",
    TeamTerms,
    lambda world, team, body: rules.change(world, team, **body.given()),
    example={"team": {"name": "Runtime"}},
    read_back="get_team",
)
teams.delete("Delete a team that owns no escalation policy.", rules.delete_team)


@api.get("/teams/{team_id}/members")
def list_team_members(
    world: World,
    page: Page,
    team_id: str,
    include: Annotated[Csv[Literal["users"]] | None, doc(name="include[]")] = None,
) -> Json:
    """List a team's members and their roles in it."""

    def shown(member: TeamMember) -> Json:
        return {"user": present.user_or_reference(world, member.user_id, bool(include)), "role": member.role}

    return present.listing("members", page, world.all(TeamMember, team_id=world.require(Team, team_id).id), shown)


@api.put("/teams/{team_id}/users/{user_id}", example={"role": "observer"}, status=204)
def add_team_member(world: World, team_id: str, user_id: str, body: Place) -> None:
    """Add a user to a team, or change their role in it."""
    rules.join(world, world.require(Team, team_id), world.require(User, user_id), body.role)


@api.delete("/teams/{team_id}/users/{user_id}", status=204)
def remove_team_member(world: World, team_id: str, user_id: str) -> None:
    """Remove a user from a team. They stay on its schedules."""
    member = world.first(TeamMember, user_id=user_id, team_id=team_id)
    if member is None:
        raise NotFound("member of this team", user_id)
    world.delete(member)
