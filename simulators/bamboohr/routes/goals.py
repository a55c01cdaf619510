from datetime import date
from typing import Annotated, Literal

from simulators.bamboohr import APP, present, rules
from simulators.bamboohr.records import Goal, GoalComment
from simulators.core import ApiError, CamelBody, Json, NotFound, Router, Text, World, doc

FILTERS = {
    None: ("in_progress", "completed"),
    "status-inProgress": ("in_progress",),
    "status-completed": ("completed",),
    "status-closed": ("closed",),
    "status-all": ("in_progress", "completed", "closed"),
}
EXAMPLE = {"title": "Halve the backlog", "dueDate": "2027-06-30", "sharedWithEmployeeIds": ["<employee_id>"]}

Percent = Annotated[int, doc("100 completes the goal", ge=0, le=100)]

api = Router(APP, "/api/v1/performance/employees/{employee_id}/goals")


class Sharing(CamelBody):
    shared_with_employee_ids: Annotated[list[str], doc("Must include the owner")]


class Progress(CamelBody):
    percent_complete: Percent
    completion_date: date | None = None


class Terms(Sharing):
    title: Text
    description: str | None = None
    due_date: date
    percent_complete: Percent = 0
    completion_date: date | None = None


class Closing(CamelBody):
    comment: str | None = None


class Comment(CamelBody):
    text: Text


def owned_goal(world: World, employee_id: str, goal_id: str) -> Goal:
    goal = world.require(Goal, goal_id)
    if goal.employee_id != rules.employee(world, employee_id).id:
        raise NotFound("goal of this employee", goal_id)
    return goal


def changed(world: World, employee_id: str, goal_id: str, body: CamelBody) -> Json:
    return {"goal": present.goal(rules.set_goal(world, owned_goal(world, employee_id, goal_id), **body.given()))}


@api.get("")
def list_goals(
    world: World,
    employee_id: str,
    filter: Literal["status-inProgress", "status-completed", "status-closed", "status-all"] | None = None,
) -> Json:
    """List an employee's performance goals (objectives). Closed ones are left out unless the filter asks for them."""
    goals = world.all(Goal, employee_id=rules.employee(world, employee_id).id)
    return {"goals": [present.goal(goal) for goal in goals if goal.status in FILTERS[filter]]}


@api.post("", example=EXAMPLE, status=201)
def create_goal(world: World, employee_id: str, body: Terms) -> Json:
    """Set a performance goal for an employee."""
    return {"goal": present.goal(rules.add_goal(world, rules.employee(world, employee_id), **body.given()))}


@api.put("/{goal_id}", example=EXAMPLE)
def update_goal(world: World, employee_id: str, goal_id: str, body: Terms) -> Json:
    """Change a goal's wording or due date. title, dueDate and sharedWithEmployeeIds are always required."""
    return changed(world, employee_id, goal_id, body)


@api.put("/{goal_id}/progress", example={"percentComplete": 75})
def update_goal_progress(world: World, employee_id: str, goal_id: str, body: Progress) -> Json:
    """Record progress on a goal, or mark it complete."""
    return changed(world, employee_id, goal_id, body)


@api.put("/{goal_id}/sharedWith", example={"sharedWithEmployeeIds": ["<employee_id>", "<manager_id>"]})
def share_goal(world: World, employee_id: str, goal_id: str, body: Sharing) -> Json:
    """Replace the list of employees with whom a goal is shared."""
    return changed(world, employee_id, goal_id, body)


@api.post("/{goal_id}/close", example={"comment": "No longer a priority."}, status=201)
def close_goal(world: World, employee_id: str, goal_id: str, body: Closing) -> Json:
    """Close a goal that will not be pursued, keeping it on record."""
    return {"goal": present.goal(rules.close_goal(world, owned_goal(world, employee_id, goal_id), body.comment))}


@api.post("/{goal_id}/reopen", using={"goal_id": "closed_goal_id"}, status=201)
def reopen_goal(world: World, employee_id: str, goal_id: str) -> Json:
    """Reopen a closed goal."""
    goal = owned_goal(world, employee_id, goal_id)
    if goal.status != "closed":
        raise ApiError("Only a closed goal can be reopened.")
    return {"goal": present.goal(rules.set_goal(world, world.update(goal, status="in_progress")))}


@api.delete("/{goal_id}", status=204)
def delete_goal(world: World, employee_id: str, goal_id: str) -> None:
    """Delete a goal and its comments for good."""
    goal = owned_goal(world, employee_id, goal_id)
    with world.consequences():
        for comment in world.all(GoalComment, goal_id=goal.id):
            world.delete(comment)
    world.delete(goal)


@api.get("/{goal_id}/comments")
def list_goal_comments(world: World, employee_id: str, goal_id: str) -> Json:
    """Read the comments on a goal, oldest first."""
    comments = world.all(GoalComment, goal_id=owned_goal(world, employee_id, goal_id).id)
    return {"comments": [present.goal_comment(comment) for comment in comments]}


@api.post("/{goal_id}/comments", example={"text": "On track for June."}, status=201)
def comment_on_goal(world: World, employee_id: str, goal_id: str, body: Comment) -> Json:
    """Comment on an employee's goal."""
    goal, author = owned_goal(world, employee_id, goal_id), rules.me(world)
    return present.goal_comment(world.create(GoalComment, goal_id=goal.id, author_id=author.id, text=body.text))
