from datetime import date
from typing import Annotated

from simulators.core import ApiError, Body, Json, Resource, Text, World, doc
from simulators.recruitee import APP, present, rules
from simulators.recruitee.records import (
    Admin,
    Candidate,
    Department,
    DisqualifyReason,
    PipelineTemplate,
    Source,
    Tag,
    Task,
)
from simulators.recruitee.routes import api


class NewDepartment(Body):
    name: Text


class TaskChanges(Body):
    title: Text | None = None
    description: str | None = None
    admin_ids: Annotated[list[str], doc("The assignees")] = []
    due_date: date | None = None
    completed: bool = False


class NewTask(TaskChanges):
    title: Text
    candidate_id: str | None = None


@api.get("/admin")
def get_current_admin(world: World) -> Json:
    """See which Recruitee user you act as."""
    return {"admin": rules.me(world)}


@api.get("/admins")
def list_admins(world: World) -> Json:
    """List the team members (recruiters, hiring managers and interviewers) with their ids."""
    return {"admins": world.all(Admin)}


@api.get("/departments")
def list_departments(world: World) -> Json:
    """List the departments that job openings belong to."""
    return {"departments": world.all(Department)}


@api.post("/departments", example={"department": {"name": "Research"}}, wrapper="department", status=201)
def create_department(world: World, body: NewDepartment) -> Json:
    """Add a department for job openings."""
    if world.first(Department, name=body.name):
        raise ApiError("Name has already been taken", field="name")
    return {"department": rules.create(world, Department, name=body.name)}


@api.get("/disqualify_reasons")
def list_disqualify_reasons(world: World) -> Json:
    """List the reasons for rejecting (disqualifying) a candidate, with their ids."""
    return {"disqualify_reasons": world.all(DisqualifyReason)}


@api.get("/tags")
def list_tags(world: World, query: str = "") -> Json:
    """List the tags that candidates can carry, with the ids that the search takes."""
    candidates = world.all(Candidate, deleted=False)
    tags = [tag for tag in world.all(Tag) if query.lower() in tag.name.lower()]
    return {"tags": [APP.wire(tag, taggings_count=sum(tag.name in one.tags for one in candidates)) for tag in tags]}


@api.get("/sources")
def list_sources(world: World) -> Json:
    """List where candidates come from, such as referrals and job boards."""
    return {"sources": world.all(Source)}


pipelines = Resource(api, present.ENVELOPE, PipelineTemplate, "/pipeline_templates/{template_id}", present.pipeline)
pipelines.listing("List the hiring pipelines with their stages and stage ids.")
pipelines.get("Read a hiring pipeline's stages, in order.")

tasks = Resource(api, present.ENVELOPE, Task, "/tasks/{task_id}")
tasks.listing("List the hiring team's to-do tasks.", {"candidate_id": str})
tasks.get("Read a hiring task.")
tasks.create(
    "Give a colleague a hiring task, optionally about a candidate.",
    NewTask,
    lambda world, body: rules.create(world, Task, **body.given()),
    example={"task": {"title": "Call the referees", "candidate_id": "<candidate_id>", "admin_ids": ["<admin_id>"]}},
)
tasks.update(
    "Complete, reassign or edit a hiring task.",
    TaskChanges,
    lambda world, task, body: rules.change(world, task, **body.given()),
    example={"task": {"completed": True}},
    read_back="get_task",
)
tasks.delete("Delete a hiring task.")
