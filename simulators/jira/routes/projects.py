"""Projects, with their versions and components."""

from datetime import date
from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Csv, Json, Page, Request, Text, World, doc
from simulators.jira import present, rules
from simulators.jira.present import View
from simulators.jira.records import Component, Issue, Project, Version
from simulators.jira.routes import api

Lead = Annotated[str, doc(name="leadAccountId")]
Expand = Csv[Literal["description", "lead", "issueTypes"]]


class ProjectChanges(CamelBody):
    name: Text = ""
    description: str = ""
    lead_id: Lead = ""


class NewProject(ProjectChanges):
    ignored = frozenset({"projectTemplateKey"})

    key: str
    name: Text
    lead_id: Lead
    project_type_key: Literal["software", "business", "service_desk"] = "software"


class VersionFields(CamelBody):
    name: Text = ""
    description: str | None = None
    start_date: date | None = None
    release_date: date | None = None
    released: bool = False
    archived: bool = False


class VersionChanges(VersionFields):
    ignored = frozenset({"id", "self", "projectId"})

    move_unfixed_issues_to: Annotated[str | None, doc("The `self` URL of the version to take unresolved issues")] = None


class NewVersion(VersionFields):
    name: Text
    project_id: str = ""
    project: Annotated[str, doc("The project's key, in place of projectId")] = ""


class ComponentChanges(CamelBody):
    ignored = frozenset({"isAssigneeTypeValid"})

    name: Text = ""
    description: str | None = None
    lead_id: Annotated[str | None, doc(name="leadAccountId")] = None
    assignee_type: Literal["PROJECT_DEFAULT", "COMPONENT_LEAD", "PROJECT_LEAD", "UNASSIGNED"] = "PROJECT_DEFAULT"


class NewComponent(ComponentChanges):
    name: Text
    project: Annotated[str, doc("The project's key")]


@api.get("/project")
def list_projects(world: World, request: Request, expand: Expand | None = None) -> list[Json]:
    """List all the issue tracker's projects with their keys and leads."""
    return [View(world, request).project(project, expand or ()) for project in world.all(Project)]


@api.get("/project/search")
def search_projects(
    world: World,
    request: Request,
    page: Page,
    query: str = "",
    keys: Csv[str] | None = None,
    expand: Expand | None = None,
) -> Json:
    """Find projects by part of their name or key."""
    named = [project for project in world.all(Project) if query.lower() in f"{project.key}\n{project.name}".lower()]
    wanted = [project for project in named if not keys or project.key in keys]
    found = page.of(sorted(wanted, key=lambda project: project.key))
    return present.paged(
        found, "values", [View(world, request).project(project, expand or ()) for project in found.items]
    )


@api.get("/project/{project_key}")
def get_project(world: World, request: Request, project_key: str, expand: Expand | None = None) -> Json:
    """Get a project by key or id, with its lead, issue types, components and versions."""
    return View(world, request).project(rules.find_project(world, project_key), ["issueTypes"]) | {
        "components": list_components(world, request, project_key),
        "versions": list_versions(world, request, project_key),
    }


@api.post("/project", example={"key": "MOVE", "name": "Office move", "leadAccountId": "<account_id>"}, status=201)
def create_project(world: World, request: Request, body: NewProject) -> Json:
    """Create a project to hold issues."""
    workflow = tuple(rules.open_workflow(rules.STATUSES))
    project = Project(id=world.new_id(Project), statuses=rules.STATUSES, transitions=workflow, **body.given())
    shown = View(world, request).project(rules.save_project(world, project))
    return {"self": shown["self"], "id": int(project.id), "key": project.key}


@api.put("/project/{project_key}", example={"leadAccountId": "<account_id>"}, read_back="get_project")
def update_project(world: World, request: Request, project_key: str, body: ProjectChanges) -> Json:
    """Rename a project, or change its description or lead."""
    project = rules.find_project(world, project_key).but(**body.given())
    return View(world, request).project(rules.save_project(world, project))


@api.get("/project/{project_key}/statuses")
def list_project_statuses(world: World, request: Request, project_key: str) -> list[Json]:
    """List the statuses of a project's workflow, for each issue type."""
    view = View(world, request)
    statuses = [view.status(name) for name in rules.find_project(world, project_key).statuses]
    return [issue_type | {"statuses": statuses} for issue_type in view.terms("issuetype")]


@api.get("/project/{project_key}/versions")
def list_versions(world: World, request: Request, project_key: str) -> list[Json]:
    """List a project's versions (releases), with their dates and whether they have shipped."""
    versions = world.all(Version, project_id=rules.find_project(world, project_key).id)
    return [View(world, request).version(version) for version in versions]


@api.post("/version", example={"projectId": "<project_id>", "name": "9.1", "releaseDate": "2027-09-01"}, status=201)
def create_version(world: World, request: Request, body: NewVersion) -> Json:
    """Create a version (release) in a project."""
    if not (body.project_id or body.project):
        raise ApiError("Project must be specified to create a version.", reason="missing", field="projectId")
    project = rules.find_project(world, body.project_id or body.project)
    version = Version(id=world.new_id(Version), project_id=project.id, **body.given("project", "project_id"))
    return View(world, request).version(rules.save_part(world, version))


@api.get("/version/{version_id}")
def get_version(world: World, request: Request, version_id: str) -> Json:
    """Get a version (release) and its date."""
    return View(world, request).version(world.require(Version, version_id))


@api.put("/version/{version_id}", example={"released": True}, read_back="get_version")
def update_version(world: World, request: Request, version_id: str, body: VersionChanges) -> Json:
    """Release, reschedule, rename or archive a version."""
    version = rules.save_part(world, world.require(Version, version_id).but(**body.given("move_unfixed_issues_to")))
    if body.move_unfixed_issues_to:
        successor_id = body.move_unfixed_issues_to.rstrip("/").rpartition("/")[2]
        rules.swap_part(world, version, "fixVersions", successor_id, world.all(Issue, resolution=None))
    return View(world, request).version(version)


@api.delete("/version/{version_id}", status=204)
def delete_version(
    world: World, version_id: str, move_fix_issues_to: str | None = None, move_affected_issues_to: str | None = None
) -> None:
    """Delete a version. Its issues lose it, unless you give the id of another for them."""
    version = world.require(Version, version_id)
    with world.consequences():
        rules.swap_part(world, version, "fixVersions", move_fix_issues_to, world.all(Issue))
        rules.swap_part(world, version, "versions", move_affected_issues_to, world.all(Issue))
    world.delete(version)


@api.get("/project/{project_key}/components")
def list_components(world: World, request: Request, project_key: str) -> list[Json]:
    """List a project's components with their leads (owners)."""
    components = world.all(Component, project_id=rules.find_project(world, project_key).id)
    return [View(world, request).component(component) for component in components]


@api.post("/component", example={"project": "<project_key>", "name": "Lifts"}, status=201)
def create_component(world: World, request: Request, body: NewComponent) -> Json:
    """Create a component in a project."""
    project = rules.find_project(world, body.project)
    component = Component(id=world.new_id(Component), project_id=project.id, **body.given("project"))
    return View(world, request).component(rules.save_part(world, component))


@api.get("/component/{component_id}")
def get_component(world: World, request: Request, component_id: str) -> Json:
    """Get a component and its lead."""
    return View(world, request).component(world.require(Component, component_id))


@api.put("/component/{component_id}", example={"leadAccountId": "<account_id>"}, read_back="get_component")
def update_component(world: World, request: Request, component_id: str, body: ComponentChanges) -> Json:
    """Rename a component or change its lead (owner)."""
    component = world.require(Component, component_id).but(**body.given())
    return View(world, request).component(rules.save_part(world, component))


@api.delete("/component/{component_id}", status=204)
def delete_component(world: World, component_id: str, move_issues_to: str | None = None) -> None:
    """Delete a component. Its issues lose it, unless you give the id of another for them."""
    component = world.require(Component, component_id)
    with world.consequences():
        rules.swap_part(world, component, "components", move_issues_to, world.all(Issue))
    world.delete(component)
