"""What the whole workspace shares: users, teams, tags and custom fields."""

from typing import Annotated

from simulators.asana import present, rules
from simulators.asana.records import CustomField, FieldType, Tag, Team, User, Workspace
from simulators.asana.routes import api
from simulators.core import Body, Json, Page, Slice, Text, World, doc


class TagChanges(Body):
    name: Text = ""
    notes: str = ""
    color: str | None = None


class NewTag(TagChanges):
    name: Text
    workspace: str


class NewOption(Body):
    name: Text


class NewField(Body):
    workspace: str
    name: Text
    resource_subtype: FieldType
    description: str = ""
    precision: Annotated[int, doc("A number's decimal places", ge=0, le=6)] = 0
    enum_options: list[NewOption] = []


@api.get("/workspaces")
def list_workspaces(world: World, page: Page) -> Slice[Workspace]:
    """List your workspaces."""
    return page.of(world.all(Workspace))


@api.get("/users", query={"opt_fields": "name,email"})
def list_users(world: World, page: Page, workspace: str | None = None, team: str | None = None) -> Slice[User]:
    """List the people in the workspace, or in one team. opt_fields=name,email adds their addresses.
    People who were removed are left out, but can be read by gid or email address.
    """
    members = world.require(Team, team, field="team").member_ids if team else None
    return page.of([user for user in world.all(User, removed=False) if members is None or user.id in members])


@api.get("/workspaces/{workspace_gid}/users")
def list_workspace_users(world: World, page: Page) -> Slice[User]:
    """List the people who can be assigned tasks in the workspace."""
    return list_users(world, page)


@api.get("/users/{user_gid}")
def get_user(world: World, user_gid: str) -> User:
    """Get a user by gid or email address, or yourself as `me`."""
    return rules.find_user(world, user_gid)


@api.get("/workspaces/{workspace_gid}/teams")
def list_teams(world: World, page: Page) -> Slice[Team]:
    """List the teams, which own projects."""
    return page.of(world.all(Team))


@api.get("/tags")
def list_tags(world: World, page: Page, workspace: str | None = None) -> Slice[Tag]:
    """List the tags (labels) for tasks."""
    return page.of(world.all(Tag))


@api.post("/tags", example={"data": {"name": "Fragile", "workspace": "<workspace_gid>"}}, wrapper="data", status=201)
def create_tag(world: World, body: NewTag) -> Tag:
    """Create a tag for tasks. Names need not be unique, so look for an existing one first."""
    return rules.make(world, Tag, **body.given("workspace"))


@api.put("/tags/{tag_gid}", example={"data": {"name": "Bulky"}}, wrapper="data")
def update_tag(world: World, tag_gid: str, body: TagChanges) -> Tag:
    """Rename or recolour a tag."""
    return world.update(world.require(Tag, tag_gid), **body.given())


@api.delete("/tags/{tag_gid}")
def delete_tag(world: World, tag_gid: str) -> None:
    """Delete a tag, which takes it off every task."""
    rules.delete_tag(world, world.require(Tag, tag_gid))


@api.get("/workspaces/{workspace_gid}/custom_fields")
def list_custom_fields(world: World, page: Page) -> Slice[CustomField]:
    """List all custom fields, with the gids of their options."""
    return page.of(world.all(CustomField))


@api.post(
    "/custom_fields",
    example={"data": {"workspace": "<workspace_gid>", "name": "Weight", "resource_subtype": "number"}},
    wrapper="data",
    status=201,
)
def create_custom_field(world: World, body: NewField) -> CustomField:
    """Create a custom field for tasks. It must then be added to a project."""
    options, fields = (
        [option.name for option in body.enum_options],
        body.model_dump(include={"description", "precision"}),
    )
    return rules.create_field(world, body.name, options, type=body.resource_subtype, **fields)


@api.post(
    "/custom_fields/{custom_field_gid}/enum_options", example={"data": {"name": "Roof"}}, wrapper="data", status=201
)
def add_enum_option(world: World, custom_field_gid: str, body: NewOption) -> Json:
    """Add an option to a drop-down custom field."""
    return present.option(rules.add_option(world, world.require(CustomField, custom_field_gid), body.name))
