"""Teammates, teams, and the definitions of custom attributes."""

from typing import Literal

from simulators.core import ApiError, Body, Json, Resource, Text, World
from simulators.intercom import present, rules
from simulators.intercom.records import Admin, DataAttribute, DataType, Model, Team
from simulators.intercom.routes import api


class Away(Body):
    away_mode_enabled: bool
    away_mode_reassign: bool


class Option(Body):
    value: Text


class NewAttribute(Body):
    name: Text
    model: Literal["contact", "company"]
    data_type: DataType
    description: str | None = None
    options: list[Option] = []


admins = Resource(api, present.ENVELOPE, Admin, "/admins/{admin_id}", present.admin)
admins.get("Get a support teammate (admin).")

teams = Resource(api, present.ENVELOPE, Team, "/teams/{team_id}", present.team)
teams.get("Get a support team with its members.")


@api.get("/me")
def get_own_admin(world: World) -> Json:
    """Get the teammate that you are signed in as. Replies and assignments need this admin_id."""
    return present.admin(world, rules.me(world))


@api.get("/admins")
def list_admins(world: World) -> Json:
    """List the support teammates (admins, agents) and whether they are away."""
    return present.listed((present.admin(world, admin) for admin in world.all(Admin)), "admins", "admin.list")


@api.put("/admins/{admin_id}/away", example={"away_mode_enabled": True, "away_mode_reassign": True})
def set_admin_away(world: World, admin_id: str, body: Away) -> Json:
    """Mark a teammate as away or back. With reassign, their chats leave them when the customer next writes."""
    return present.admin(world, world.update(world.require(Admin, admin_id), **body.given()))


@api.get("/teams")
def list_teams(world: World) -> Json:
    """List the support teams (team inboxes) that chats can be assigned to."""
    return present.listed((present.team(world, team) for team in world.all(Team)), "teams", "team.list")


@api.get("/data_attributes")
def list_data_attributes(world: World, model: Model | None = None) -> Json:
    """List the custom attributes (fields) of contacts, companies and conversations, with their types and options."""
    found = [attribute for attribute in world.all(DataAttribute) if model in (None, attribute.model)]
    return present.listed(present.data_attribute(world, attribute) for attribute in found)


@api.post("/data_attributes", example={"name": "seats", "model": "company", "data_type": "integer"})
def create_data_attribute(world: World, body: NewAttribute) -> Json:
    """Define a custom attribute (field) for contacts or companies."""
    if world.first(DataAttribute, model=body.model, name=body.name):
        raise ApiError(f"You already have '{body.name}' in your {body.model} data.", field="name")
    if body.options and body.data_type != "string":
        raise ApiError("Only a string attribute can have options.", field="options")
    options = [option.value for option in body.options]
    return present.data_attribute(
        world, rules.STORE.create(world, DataAttribute, **body.given("options"), options=options)
    )
