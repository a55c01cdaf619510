"""Projects and their sections."""

from datetime import date
from typing import Any

from simulators.asana import present, rules
from simulators.asana.records import CustomField, Project, Section, Task, Team
from simulators.asana.routes import RichText, Who, api, plain_fields
from simulators.core import ApiError, Body, Csv, Json, Page, Slice, Text, World


class ProjectChanges(Body):
    name: Text = ""
    notes: str = ""
    html_notes: RichText = ""
    owner: Who[str | None] = None
    team: str = ""
    archived: bool = False
    start_on: date | None = None
    due_on: date | None = None
    color: str | None = None

    def changes(self, world: World) -> dict[str, Any]:
        fields = plain_fields(self, "notes", "owner", "team")
        if "owner" in self.model_fields_set:
            fields["owner_id"] = rules.member_ids(world, [self.owner], "owner")[0] if self.owner else None
        if "team" in self.model_fields_set:
            fields["team_id"] = world.require(Team, self.team, field="team").id
        return fields


class NewProject(ProjectChanges):
    name: Text
    team: str
    workspace: str | None = None


class Members(Body):
    members: Who[Csv[str]]


class FieldSetting(Body):
    custom_field: str


class SectionName(Body):
    name: Text


@api.get("/projects")
def list_projects(
    world: World, page: Page, workspace: str | None = None, team: str | None = None, archived: bool | None = None
) -> Slice[Project]:
    """List projects (boards, plans). Only names come back unless opt_fields asks for more, such as owner,due_on."""
    projects = world.all(Project, team_id=world.require(Team, team, field="team").id) if team else world.all(Project)
    return page.of([project for project in projects if archived in (None, project.archived)])


@api.get("/workspaces/{workspace_gid}/projects")
def list_workspace_projects(world: World, page: Page, archived: bool | None = None) -> Slice[Project]:
    """List the workspace's projects."""
    return list_projects(world, page, archived=archived)


@api.get("/projects/{project_gid}")
def get_project(world: World, project_gid: str) -> Project:
    """Get a project with its notes, owner, members and custom fields."""
    return world.require(Project, project_gid)


@api.post("/projects", example={"data": {"name": "Autumn fair", "team": "<team_gid>"}}, wrapper="data", status=201)
def create_project(world: World, body: NewProject) -> Project:
    """Create a project in a team. It starts with one untitled section."""
    return rules.create_project(world, rules.me(world), **body.changes(world))


@api.put("/projects/{project_gid}", example={"data": {"archived": True}}, wrapper="data", read_back="get_project")
def update_project(world: World, project_gid: str, body: ProjectChanges) -> Project:
    """Rename, archive or reschedule a project, or change its owner."""
    return rules.change_project(world, world.require(Project, project_gid), **body.changes(world))


@api.delete("/projects/{project_gid}")
def delete_project(world: World, project_gid: str) -> None:
    """Delete a project, and the tasks that are in no other."""
    rules.delete_project(world, world.require(Project, project_gid))


@api.post("/projects/{project_gid}/addMembers", example={"data": {"members": "<user_gid>"}}, wrapper="data")
def add_project_members(world: World, project_gid: str, body: Members) -> Project:
    """Add people to a project."""
    project, added = world.require(Project, project_gid), rules.member_ids(world, body.members, "members")
    return rules.change_project(world, project, member_ids=[*project.member_ids, *added])


@api.post("/projects/{project_gid}/removeMembers", example={"data": {"members": "me"}}, wrapper="data")
def remove_project_members(world: World, project_gid: str, body: Members) -> Project:
    """Remove people from a project."""
    project = world.require(Project, project_gid)
    leaving = [rules.find_user(world, reference, "members").id for reference in body.members]
    return rules.change_project(world, project, member_ids=rules.without(project.member_ids, leaving))


@api.get("/projects/{project_gid}/custom_field_settings")
def list_project_fields(world: World, page: Page, project_gid: str) -> Slice[Json]:
    """List the custom fields of a project's tasks, with the gids of their options."""
    project = world.require(Project, project_gid)
    return page.of([present.setting(world, project, id) for id in project.custom_field_ids])


@api.post(
    "/projects/{project_gid}/addCustomFieldSetting",
    example={"data": {"custom_field": "<custom_field_gid>"}},
    wrapper="data",
)
def add_project_field(world: World, project_gid: str, body: FieldSetting) -> Json:
    """Add a custom field to a project, so that its tasks can hold a value for it."""
    project = world.require(Project, project_gid)
    field = world.require(CustomField, body.custom_field, field="custom_field")
    if field.id in project.custom_field_ids:
        raise ApiError("custom_field: It is already on this project", reason="conflict", field="custom_field")
    rules.change_project(world, project, custom_field_ids=(*project.custom_field_ids, field.id))
    return present.setting(world, project, field.id)


@api.get("/projects/{project_gid}/sections")
def list_sections(world: World, page: Page, project_gid: str) -> Slice[Section]:
    """List a project's sections (board columns, stages)."""
    return page.of(world.all(Section, project_id=world.require(Project, project_gid).id))


@api.post("/projects/{project_gid}/sections", example={"data": {"name": "Waiting"}}, wrapper="data", status=201)
def create_section(world: World, project_gid: str, body: SectionName) -> Section:
    """Add a section (board column) at the end of a project."""
    return rules.make(world, Section, project_id=world.require(Project, project_gid).id, name=body.name)


@api.put("/sections/{section_gid}", example={"data": {"name": "Finished"}}, wrapper="data")
def rename_section(world: World, section_gid: str, body: SectionName) -> Section:
    """Rename a section of a project."""
    return world.update(world.require(Section, section_gid), name=body.name)


@api.delete("/sections/{section_gid}")
def delete_section(world: World, section_gid: str) -> None:
    """Delete an empty section from a project."""
    section = world.require(Section, section_gid)
    if any(section.id in task.section_ids for task in world.all(Task)):
        raise ApiError("A section must be empty to be deleted.")
    if len(world.all(Section, project_id=section.project_id)) == 1:
        raise ApiError("A project's last section cannot be deleted.")
    world.delete(section)
