"""The site's users, fields and vocabularies."""

from simulators.core import ApiError, Json, Page, Request, World
from simulators.jira import fields, present, rules
from simulators.jira.present import View
from simulators.jira.records import Term, User
from simulators.jira.routes import api


def _named(world: World, query: str) -> list[User]:
    return [user for user in world.all(User) if f" {query}".lower() in f" {user.name} {user.email}".lower()]


def _accounts(world: World, request: Request, page: Page, users: list[User]) -> list[Json]:
    return [View(world, request).account(user) for user in page.of(users).items]


@api.get("/serverInfo")
def get_server_info(world: World, request: Request) -> Json:
    """Get the Jira site's address, version and time."""
    version = {"version": "1001.0.0", "versionNumbers": [1001, 0, 0], "deploymentType": "Cloud"}
    return {"baseUrl": request.origin, **version, "serverTime": View(world, request).time(world.now)}


@api.get("/myself")
def get_own_user(world: World, request: Request) -> Json:
    """Get the user that you are signed in as."""
    return get_user(world, request, rules.me(world))


@api.get("/user", query={"accountId": "<account_id>"})
def get_user(world: World, request: Request, account_id: str) -> Json:
    """Get a user by account id."""
    return View(world, request).account(world.require(User, account_id))


@api.get("/users/search")
def list_users(world: World, request: Request, page: Page) -> list[Json]:
    """List all users, active and deactivated."""
    return _accounts(world, request, page, world.all(User))


@api.get("/user/search", query={"query": "a"})
def find_users(
    world: World, request: Request, page: Page, query: str, include_active: bool = True, include_inactive: bool = True
) -> list[Json]:
    """Find a person's account id by the start of their name or email address."""
    users = [user for user in _named(world, query) if (include_active if user.active else include_inactive)]
    return _accounts(world, request, page, users)


@api.get("/user/assignable/search", query={"project": "<project_key>"})
def find_assignable_users(
    world: World, request: Request, page: Page, query: str = "", project: str = "", issue_key: str = ""
) -> list[Json]:
    """Find the active users who can be assigned issues in a project, or one issue."""
    if issue_key:
        rules.find_issue(world, issue_key)
    elif project:
        rules.find_project(world, project)
    else:
        raise ApiError("No project or issue key was provided.", reason="missing")
    return _accounts(world, request, page, [user for user in _named(world, query) if user.active])


@api.get("/field")
def list_fields(world: World, request: Request) -> list[Json]:
    """List the fields of issues, with the ids of custom fields."""
    return [View(world, request).field(field) for field in fields.every(world).values()]


@api.get("/issue/createmeta/{project_key}/issuetypes")
def list_project_issue_types(world: World, request: Request, page: Page, project_key: str) -> Json:
    """List the issue types that can be created in a project."""
    rules.find_project(world, project_key)
    found = page.of(View(world, request).terms("issuetype"))
    return present.paged(found, "issueTypes", found.items)


@api.get("/issue/createmeta/{project_key}/issuetypes/{issue_type_id}")
def get_create_metadata(world: World, request: Request, page: Page, project_key: str, issue_type_id: str) -> Json:
    """List the fields of a new issue with their allowed values, such as custom options and security levels."""
    project, issue_type = rules.find_project(world, project_key), world.require(Term, issue_type_id)
    required = ["summary", "project", "issuetype", *(["parent"] if issue_type.name == "Subtask" else [])]
    found = page.of(list(View(world, request).screen(fields.editable(world, "project"), project, required).values()))
    return present.paged(found, "fields", found.items)


@api.get("/issuetype")
def list_issue_types(world: World, request: Request) -> list[Json]:
    """List the issue types, such as Task, Bug and Epic."""
    return View(world, request).terms("issuetype")


@api.get("/priority")
def list_priorities(world: World, request: Request) -> list[Json]:
    """List the priorities of issues, highest first."""
    return View(world, request).terms("priority")


@api.get("/resolution")
def list_resolutions(world: World, request: Request) -> list[Json]:
    """List the resolutions: the reasons with which an issue can be closed."""
    return View(world, request).terms("resolution")


@api.get("/status")
def list_statuses(world: World, request: Request) -> list[Json]:
    """List the statuses of all workflows."""
    return View(world, request).terms("status")
