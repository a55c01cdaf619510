"""Comments on tasks, and status updates on projects."""

from typing import Any

from simulators.asana import rules
from simulators.asana.records import Activity, Health, Project, StatusUpdate, Story, Task
from simulators.asana.routes import RichText, api, plain_fields
from simulators.core import ApiError, Body, Instant, Page, Slice, World


class Wording(Body):
    text: str = ""
    html_text: RichText = ""

    def worded(self, otherwise: str = "", *omit: str) -> dict[str, Any]:
        fields = {"text": otherwise} | plain_fields(self, "text", *omit)
        if not fields["text"].strip():
            raise ApiError("text: Missing input", reason="missing", field="text")
        return fields


class Comment(Wording):
    is_pinned: bool = False


class NewStatus(Wording):
    parent: str
    status_type: Health
    title: str = ""


def _own_comment(world: World, story_gid: str) -> Story:
    story = get_story(world, story_gid)
    if isinstance(story, Activity) or story.created_by_id != rules.me(world).id:
        raise ApiError("Only your own comments can be edited or deleted.", status=403, reason="forbidden")
    return story


@api.get("/tasks/{task_gid}/stories")
def list_stories(world: World, page: Page, task_gid: str) -> Slice[Story | Activity]:
    """Read a task's comments and history (stories): who said or changed what, oldest first."""
    return page.of(rules.stories(world, world.require(Task, task_gid)))


@api.post("/tasks/{task_gid}/stories", example={"data": {"text": "The van is booked."}}, wrapper="data", status=201)
def add_comment(world: World, task_gid: str, body: Comment) -> Story:
    """Comment on a task: leave a note or an update for its followers."""
    return rules.comment(world, world.require(Task, task_gid), rules.me(world), **body.worded())


@api.get("/stories/{story_gid}")
def get_story(world: World, story_gid: str) -> Story | Activity:
    """Read one comment or history entry of a task."""
    return world.get(Activity, story_gid) or world.require(Story, story_gid)


@api.put("/stories/{story_gid}", example={"data": {"text": "Two vans."}}, wrapper="data", read_back="get_story")
def update_comment(world: World, story_gid: str, body: Comment) -> Story:
    """Reword or pin your comment on a task."""
    story = _own_comment(world, story_gid)
    return world.update(story, **body.worded(story.text))


@api.delete("/stories/{story_gid}")
def delete_comment(world: World, story_gid: str) -> None:
    """Delete your comment from a task."""
    world.delete(_own_comment(world, story_gid))


@api.get("/status_updates", query={"parent": "<project_gid>", "opt_fields": "title,text,status_type,created_at"})
def list_status_updates(
    world: World, page: Page, parent: str, created_since: Instant | None = None
) -> Slice[StatusUpdate]:
    """List a project's status updates (progress reports), newest first."""
    updates = world.all(StatusUpdate, parent_id=world.require(Project, parent, field="parent").id)
    return page.of([found for found in reversed(updates) if not created_since or found.created_at >= created_since])


@api.post(
    "/status_updates",
    example={"data": {"parent": "<project_gid>", "status_type": "at_risk", "text": "The lift is out."}},
    wrapper="data",
    status=201,
)
def create_status_update(world: World, body: NewStatus) -> StatusUpdate:
    """Post a status update on a project: on track, at risk or off track."""
    project, fields = world.require(Project, body.parent, field="parent"), body.worded("", "parent")
    return rules.make(world, StatusUpdate, parent_id=project.id, created_by_id=rules.me(world).id, **fields)
