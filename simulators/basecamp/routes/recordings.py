"""What works on any recording: finding, archiving, trashing and subscribing."""

from typing import Annotated, Literal

from simulators.basecamp import present, rules
from simulators.basecamp.records import Project, Recording, Status
from simulators.basecamp.routes import People, api, listed
from simulators.core import ApiError, Body, Csv, Json, Page, Reply, Request, Text, World, doc
from simulators.core.filters import AllOf, Compare, ordered, select

Type = Literal["Todo", "Todolist", "Message", "Document", "Schedule::Entry", "Comment"]


class SubscriptionChanges(Body):
    subscriptions: People = None
    unsubscriptions: People = None


def _recordings(world: World, types: list[Type] | None, project_ids: list[str] | None) -> list[Recording]:
    """Without projects, those of all the active ones."""
    named = [world.require(Project, id) for id in project_ids or ()]
    projects = {project.id for project in named or world.all(Project, status="active")}
    kinds = [kind for kind, shape in present.SHAPES.items() if not types or shape[0] in types]
    return [recording for kind in kinds for recording in world.all(kind) if recording.project_id in projects]


@api.get("/projects/recordings.json", query={"type": "Todo"})
def list_recordings(
    world: World,
    request: Request,
    page: Page,
    type: Type,
    bucket: Annotated[Csv[str] | None, doc("Project ids. By default, all active projects")] = None,
    status: Status = "active",
    sort: Literal["created_at", "updated_at"] = "created_at",
    direction: Literal["asc", "desc"] = "desc",
) -> Reply:
    """List all to-dos (open and completed), lists, messages, comments, documents or events across projects.
    Archived and trashed ones need status, and those in an archived project need its id in bucket.
    """
    found = ordered(_recordings(world, [type], bucket), [(sort, direction == "desc")], getattr)
    return listed(world, request, page, found, status)


@api.get("/search.json", query={"q": "van"})
def search(
    world: World,
    request: Request,
    page: Page,
    q: Text,
    type_names: Annotated[Csv[Type] | None, doc(name="type_names[]")] = None,
    bucket_ids: Annotated[Csv[str] | None, doc("Project ids", name="bucket_ids[]")] = None,
    creator_ids: Annotated[Csv[str] | None, doc(name="creator_ids[]")] = None,
) -> Reply:
    """Search to-dos, messages, comments, documents and events for those that hold all of some words, newest first.
    Archived projects are searched only if bucket_ids[] names them. Archived and trashed items are left out:
    /projects/recordings.json lists them by status.
    """
    candidates = [
        recording
        for recording in _recordings(world, type_names, bucket_ids)
        if not creator_ids or recording.creator_id in creator_ids
    ]
    every_word = AllOf(tuple(Compare("text", "contains", word.strip('"')) for word in q.split()))
    found = select(candidates, every_word, lambda recording, name: recording.implied(world)[name])
    return listed(world, request, page, ordered(found, [("created_at", True)], getattr))


@api.put("/recordings/{recording_id}/status/trashed.json", status=204)
def trash_recording(world: World, recording_id: str) -> None:
    """Delete a to-do, list, message, comment, document or schedule entry, by moving it to the trash."""
    rules.change(world, rules.find_recording(world, recording_id), status="trashed")


@api.put("/recordings/{recording_id}/status/archived.json", status=204)
def archive_recording(world: World, recording_id: str) -> None:
    """Archive a to-do, list, message, document or schedule entry, with all that it holds."""
    rules.change(world, rules.find_recording(world, recording_id), status="archived")


@api.put("/recordings/{recording_id}/status/active.json", using={"recording_id": "archived_id"}, status=204)
def restore_recording(world: World, recording_id: str) -> None:
    """Bring back something archived or trashed."""
    rules.change(world, rules.find_recording(world, recording_id), status="active")


@api.get("/recordings/{recording_id}/subscription.json")
def get_subscription(world: World, request: Request, recording_id: str) -> Json:
    """List who is notified of comments on a to-do, message or other recording."""
    ids = rules.find_recording(world, recording_id).subscriber_ids
    subscribers = present.View(world, request).people(ids)
    return {"subscribed": rules.me(world).id in ids, "count": len(ids), "subscribers": subscribers}


@api.put(
    "/recordings/{recording_id}/subscription.json",
    example={"subscriptions": ["<person_id>"]},
    read_back="get_subscription",
)
def change_subscription(world: World, request: Request, recording_id: str, body: SubscriptionChanges) -> Json:
    """Subscribe people to a to-do or message to keep them in the loop, or unsubscribe them."""
    recording = rules.find_recording(world, recording_id)
    if not (body.subscriptions or body.unsubscriptions):
        raise ApiError("Give subscriptions or unsubscriptions.", reason="missing")
    ids = [*recording.subscriber_ids, *(body.subscriptions or ())]
    rules.change(world, recording, subscriber_ids=[id for id in ids if id not in (body.unsubscriptions or ())])
    return get_subscription(world, request, recording_id)
