"""Projects and the people on them."""

from typing import Annotated

from simulators.basecamp import present, rules
from simulators.basecamp.records import Project, Status, User
from simulators.basecamp.routes import api
from simulators.core import ApiError, Body, Email, Json, Page, Reply, Request, Text, World, doc


class ProjectFields(Body):
    name: Text
    description: str = ""


class Invitation(Body):
    name: Text
    email_address: Email
    title: str | None = None
    company: Annotated[str | None, doc(name="company_name")] = None


class AccessChanges(Body):
    grant: Annotated[list[str], doc("People's ids")] = []
    revoke: Annotated[list[str], doc("People's ids")] = []
    create: Annotated[list[Invitation], doc("People who have no account yet")] = []


def _set_status(world: World, project_id: str, status: Status) -> None:
    world.update(world.require(Project, project_id), status=status, updated_at=world.now)


@api.get("/projects.json")
def list_projects(world: World, request: Request, page: Page, status: Status = "active") -> Reply:
    """List projects, newest first, 15 a page. Each one's dock has the ids of its to-do set, board and schedule.
    Archived and trashed ones are left out unless status asks for them.
    """
    return present.listing(page, world.all(Project, status=status)[::-1], present.View(world, request).project)


@api.get("/projects/{project_id}.json")
def get_project(world: World, project_id: str) -> Project:
    """Get a project. Its dock has the ids of its todoset, message_board, schedule and vault."""
    return world.require(Project, project_id)


@api.post("/projects.json", example={"name": "Autumn fair", "description": "Our stand."}, status=201)
def create_project(world: World, body: ProjectFields) -> Project:
    """Start a project. Only you are on it until you grant others access."""
    return rules.create_project(world, rules.me(world), **body.given())


@api.put("/projects/{project_id}.json", example={"name": "Depot move"}, read_back="get_project")
def update_project(world: World, project_id: str, body: ProjectFields) -> Project:
    """Rename a project or change its description."""
    return world.update(rules.open_project(world, project_id), **body.given(), updated_at=world.now)


@api.delete("/projects/{project_id}.json", status=204)
def trash_project(world: World, project_id: str) -> None:
    """Delete a project, by moving it to the trash."""
    _set_status(world, project_id, "trashed")


@api.put("/projects/{project_id}/status/archived.json", status=204)
def archive_project(world: World, project_id: str) -> None:
    """Archive a finished project, which makes it read-only."""
    _set_status(world, project_id, "archived")


@api.put("/projects/{project_id}/status/active.json", using={"project_id": "archived_project_id"}, status=204)
def restore_project(world: World, project_id: str) -> None:
    """Bring back an archived or trashed project."""
    _set_status(world, project_id, "active")


@api.get("/people.json")
def list_people(world: World, page: Page) -> Reply:
    """List everyone in the account with their ids and email addresses, 15 a page."""
    return present.listing(page, sorted(world.all(User), key=lambda user: user.name), present.person)


@api.get("/people/{person_id}.json")
def get_person(world: World, person_id: str) -> Json:
    """Get a person's name, email address, title and company."""
    return present.person(world.require(User, person_id))


@api.get("/my/profile.json")
def get_own_profile(world: World) -> Json:
    """Get the person that you are signed in as."""
    return present.person(rules.me(world))


@api.get("/projects/{project_id}/people.json")
def list_project_people(world: World, page: Page, project_id: str) -> Reply:
    """List the people on a project, who are the only ones that can be assigned its to-dos."""
    members = rules.members(world, world.require(Project, project_id).id)
    return present.listing(page, sorted(members, key=lambda user: user.name), present.person)


@api.put("/projects/{project_id}/people/users.json", example={"grant": ["<outsider_id>"]})
def change_project_access(world: World, project_id: str, body: AccessChanges) -> Json:
    """Add people to a project, remove them from it, or invite new people."""
    project = rules.open_project(world, project_id)
    if not (body.grant or body.revoke or body.create):
        raise ApiError("Give at least one of grant, revoke and create.", reason="missing")
    granted = [world.require(User, id, field="grant") for id in body.grant]
    granted += [rules.invite(world, **invitation.given()) for invitation in body.create]
    revoked = [world.require(User, id, field="revoke") for id in body.revoke]
    for user in granted:
        rules.grant(world, project, user)
    for user in revoked:
        rules.revoke(world, project, user)
    return {
        "granted": [present.person(user) for user in granted],
        "revoked": [present.person(user) for user in revoked],
    }
