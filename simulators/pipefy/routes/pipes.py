from collections.abc import Sequence
from typing import Any

from simulators.core import ApiError, Json, NotFound, World
from simulators.families.graphql import children, link
from simulators.pipefy import rules
from simulators.pipefy.records import Card, Field, Label, Member, Organization, Phase, Pipe, Table, User
from simulators.pipefy.routes import api, deleted
from simulators.pipefy.search import connection

DEFAULT_PHASES: tuple[Json, ...] = ({"name": "Inbox"}, {"name": "Doing"}, {"name": "Done", "done": True})


@api.query("{ me { id name email } }")
def me(world: World) -> User:
    """Get the signed-in user."""
    return rules.me(world)


@api.query("{ organizations { id name pipes { id name } tables { edges { node { id name } } } } }")
def organizations(world: World, ids: list[str] | None = None) -> list[Organization]:
    """List all pipes (processes, workflows) and database tables, under their organization. Start here to find ids."""
    return [found for found in world.all(Organization) if ids is None or found.id in ids]


@api.query("{ organization(id: <organization_id>) { name users { id name email } } }")
def organization(world: World, id: str) -> Organization:
    """Get the organization with its pipes and tables, and the users whom cards can be assigned to."""
    return world.require(Organization, id)


@api.query(
    """{ pipe(id: <pipe_id>) { name start_form_fields { id label type required options } labels { id name }
    phases { id name done fields { id label type required options } } members { role_name user { id name } } } }"""
)
def pipe(world: World, id: str) -> Pipe:
    """Read how a pipe (a process, a workflow) is set up: its phases, form fields, labels and members."""
    return world.require(Pipe, id)


@api.query("{ pipes(ids: [<pipe_id>]) { id name cards_count } }")
def pipes(world: World, ids: list[str]) -> list[Pipe]:
    """Read several pipes by their ids. To list them all, use organizations."""
    return [world.require(Pipe, id) for id in ids]


@api.query(
    """{ phase(id: <phase_id>) { name cards_can_be_moved_to_phases { id name }
    cards { edges { node { id title fields { name value } } } pageInfo { hasNextPage endCursor } } } }"""
)
def phase(world: World, id: str) -> Phase:
    """Read a phase (a stage, a column) with the cards waiting in it, 50 a page, and where they can be moved to."""
    return world.require(Phase, id)


@api.mutation(
    """{ createPipe(input: {organization_id: <organization_id>, name: "Badges", phases: [{name: "New"}],
    start_form_fields: [{label: "Holder", type_id: "short_text"}]}) { pipe { id } } }"""
)
def create_pipe(
    world: World,
    organization_id: str,
    name: str,
    phases: Sequence[Json] = (),
    start_form_fields: Sequence[Json] = (),
    labels: Sequence[Json] = (),
) -> Json:
    """Create a pipe (a process, a workflow). Without phases it gets Inbox, Doing and Done."""
    world.require(Organization, organization_id)
    made = rules.add_pipe(world, name)
    with world.consequences():
        for phase in phases or DEFAULT_PHASES:
            rules.add_phase(world, made, **phase)
        for field in start_form_fields:
            rules.add_field(world, made.id, type=field.pop("type_id"), **field)
        for label in labels:
            world.create(Label, repo_id=made.id, **label)
    return {"pipe": made}


@api.mutation('{ updatePipe(input: {id: <pipe_id>, name: "Hardware requests"}) { pipe { id name } } }')
def update_pipe(world: World, id: str, **changes: Any) -> Json:
    """Rename a pipe, or open it to the whole organization."""
    return {"pipe": world.update(world.require(Pipe, id), **changes)}


@api.mutation("{ deletePipe(input: {id: <pipe_id>}) { success } }")
def delete_pipe(world: World, id: str) -> Json:
    """Delete a pipe and all its cards, for good."""
    return deleted(world, Pipe, id)


@api.mutation(
    """{ setRole(input: {pipe_id: <pipe_id>, member: {user_id: <user_id>, role_name: "admin"}}) {
    member { role_name } } }"""
)
def set_role(world: World, pipe_id: str, member: Json) -> Json:
    """Set a person's access to a pipe: admin, member, creator, my_cards_only or read_and_comment."""
    return {"member": rules.set_role(world, world.require(Pipe, pipe_id), **member)}


@api.mutation('{ createPhase(input: {pipe_id: <pipe_id>, name: "On hold"}) { phase { id } } }')
def create_phase(world: World, pipe_id: str, **fields: Any) -> Json:
    """Add a phase (a stage) to a pipe, by default at the end. Cards in a done phase count as finished."""
    return {"phase": rules.add_phase(world, world.require(Pipe, pipe_id), **fields)}


@api.mutation('{ updatePhase(input: {id: <phase_id>, name: "Triage"}) { phase { id name } } }', patch=True)
def update_phase(world: World, id: str, **changes: Any) -> Json:
    """Rename or change a phase. lateness_time is the seconds after which its cards are late."""
    return {"phase": world.update(world.require(Phase, id), **changes)}


@api.mutation("{ deletePhase(input: {id: <next_phase_id>}) { success } }")
def delete_phase(world: World, id: str) -> Json:
    """Delete a phase that holds no cards, with its fields."""
    if world.first(Card, phase_id=id):
        raise ApiError("The phase still has cards. Move or delete them first.")
    return deleted(world, Phase, id)


@api.mutation(
    """{ createPhaseField(input: {phase_id: <phase_id>, label: "Risk", type: "select", options: ["Low", "High"]}) {
    phase_field { id } } }"""
)
def create_phase_field(world: World, phase_id: str, **fields: Any) -> Json:
    """Add a form field to a phase: short_text, long_text, number, currency, date, select, assignee_select and more."""
    return {"phase_field": rules.add_field(world, world.require(Phase, phase_id).pipe_id, phase_id=phase_id, **fields)}


@api.mutation('{ updatePhaseField(input: {id: "equipment", label: "Device"}) { phase_field { id label } } }')
def update_phase_field(world: World, id: str, uuid: str | None = None, **changes: Any) -> Json:
    """Change a pipe's form field or its options. Where several pipes have a field with this id, give its uuid too."""
    fields = [field for field in world.all(Field) if id in (field.key, field.id) and uuid in (None, field.id)]
    found = [field for field in fields if world.get(Pipe, field.repo_id)]
    if not found:
        raise NotFound("field", id)
    if len(found) > 1:
        raise ApiError(f"Several pipes have a field '{id}'. Give its uuid too.", field="uuid")
    return {"phase_field": world.update(found[0], **changes)}


@api.mutation('{ createLabel(input: {pipe_id: <pipe_id>, name: "Remote", color: "#00aa66"}) { label { id } } }')
def create_label(world: World, pipe_id: str | None = None, table_id: str = "", **fields: Any) -> Json:
    """Create a label (a tag) in a pipe or a table. Put it on a card with updateCard."""
    repo = world.require(Pipe, pipe_id) if pipe_id else world.require(Table, table_id)
    return {"label": world.create(Label, repo_id=repo.id, **fields)}


@api.mutation('{ updateLabel(input: {id: <label_id>, name: "Rush", color: "#ff0000"}) { label { id } } }')
def update_label(world: World, id: str, **changes: Any) -> Json:
    """Rename or recolour a label."""
    return {"label": world.update(world.require(Label, id), **changes)}


@api.mutation("{ deleteLabel(input: {id: <label_id>}) { success } }")
def delete_label(world: World, id: str) -> Json:
    """Delete a label, which takes it off every card."""
    return deleted(world, Label, id)


def named_pipes(world: World, owner: Organization, ids: list[str] | None = None, name_search: str = "") -> list[Pipe]:
    named = [found for found in world.all(Pipe) if name_search.casefold() in found.name.casefold()]
    return [found for found in named if ids is None or found.id in ids]


api.fields(
    "Organization",
    pipes=named_pipes,
    tables=lambda world, _: {"nodes": world.all(Table), "edges": [{"node": table} for table in world.all(Table)]},
    users=lambda world, _: world.all(User),
    members=lambda world, owner: [Member(id=user.id, repo_id=owner.id, user_id=user.id) for user in world.all(User)],
)
api.fields(
    "User",
    username=lambda world, user: user.email.partition("@")[0].replace(".", "-"),
    display_name=lambda world, user: user.name,
    time_zone=lambda world, user: world.organization.timezone,
)
api.fields(
    "Pipe",
    phases=lambda world, pipe: rules.phases(world, pipe.id),
    start_form_fields=lambda world, pipe: world.all(Field, repo_id=pipe.id, phase_id=None),
    members=children(Member, "repo_id"),
    users=lambda world, pipe: [world.get(User, member.user_id) for member in world.all(Member, repo_id=pipe.id)],
    cards_count=lambda world, pipe: len(world.all(Card, repo_id=pipe.id)),
    opened_cards_count=lambda world, pipe: sum(
        not rules.finished_at(world, card) for card in world.all(Card, repo_id=pipe.id)
    ),
)
api.fields(
    "Phase",
    fields=children(Field, "phase_id"),
    cards=lambda world, phase, **given: connection(world, world.all(Card, phase_id=phase.id), **given),
    cards_count=lambda world, phase: len(world.all(Card, phase_id=phase.id)),
    cards_can_be_moved_to_phases=rules.destinations,
)
api.fields("Member", user=link(User, "user_id"))
api.fields("PhaseField", phase=link(Phase, "phase_id"))
for repo in ("Pipe", "Table"):
    api.fields(repo, labels=children(Label, "repo_id"), organization=lambda world, _: world.first(Organization))
for owner in ("PhaseField", "TableField", "MinimalField"):
    api.fields(
        owner,
        id=lambda world, field: field.key,
        internal_id=lambda world, field: field.id,
        uuid=lambda world, field: field.id,
    )
