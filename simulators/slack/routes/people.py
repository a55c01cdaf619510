from typing import Annotated, Any

from simulators.core import ApiError, Body, Csv, Json, JsonText, Page, Text, World, doc
from simulators.slack import conversations, present
from simulators.slack.records import User, UserGroup, me
from simulators.slack.routes import UserId, read, write

GroupId = Annotated[str, doc("The user group's id")]


class Profile(Body):
    real_name: Text = ""
    display_name: Annotated[str, doc(max_length=80)] = ""
    title: str = ""
    phone: str = ""
    status_text: Annotated[str, doc(max_length=100)] = ""
    status_emoji: Annotated[str, doc("With colons, as in :palm_tree:", pattern=r"^(:[^\s]+:)?$")] = ""
    status_expiration: Annotated[int, doc("Unix time, or 0 for never", ge=0)] = 0


class GroupCall(Body):
    # Counts are always given.
    ignored = frozenset({"include_count"})


class GroupDetails(GroupCall):
    name: Text | None = None
    handle: Annotated[str | None, doc("What people type after @ to mention it", pattern=r"^[a-z0-9._-]+$")] = None
    description: str | None = None
    channel_ids: Annotated[Csv[str] | None, doc("Its default channels' ids, comma-separated", name="channels")] = None

    def fields(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"usergroup"})


class NewGroup(GroupDetails):
    name: Text


class GroupChoice(GroupCall):
    usergroup: GroupId


class GroupChanges(GroupDetails, GroupChoice):
    pass


class GroupMembers(GroupChoice):
    users: Annotated[Csv[str], doc("Comma-separated user ids: the whole membership", min_length=1)]


def _shown(group: UserGroup) -> Json:
    return present.ok(usergroup=present.group(group))


@write("/auth.test", reads=True)
def who_am_i(world: World) -> Json:
    """Find out which Slack user you are, and your user id."""
    own, team = me(world), world.organization.name
    return present.ok(url=present.url(world), team=team, user=own.name, team_id=present.TEAM_ID, user_id=own.id)


@read("/team.info")
def get_team(world: World) -> Json:
    """Get the workspace's name and domain."""
    company = world.organization
    team = {
        "id": present.TEAM_ID,
        "name": company.name,
        "domain": present.domain(world),
        "email_domain": company.domain,
    }
    return present.ok(team=team)


@read("/users.list")
def list_users(world: World, page: Page) -> Json:
    """List colleagues with their user ids, names, email addresses, job titles and statuses: the staff directory. It
    includes bots, guests (is_restricted) and deactivated accounts (deleted)."""
    found = page.of(sorted(world.all(User), key=lambda user: user.id))
    return present.page(found, members=[present.user(user) for user in found.items])


@read("/users.info", query={"user": "<user>"})
def get_user(world: World, user: UserId) -> Json:
    """See who a user id is: their name, email address, job title and time zone."""
    return present.ok(user=present.user(conversations.user(world, user)))


@read("/users.lookupByEmail", query={"email": "<email>"})
def find_user_by_email(world: World, email: Text) -> Json:
    """Find a colleague's user id from their email address. Deactivated accounts are not found."""
    user = world.first(User, email=email.strip().lower(), deleted=False)
    if user is None:
        raise ApiError(f"No active user has the address {email}.", reason="not_found", code="users_not_found")
    return present.ok(user=present.user(user))


@read("/users.profile.get", query={"user": "<user>"})
def get_profile(world: World, user: UserId | None = None) -> Json:
    """Read a person's profile and status, such as being on leave. The default is your own."""
    return present.ok(profile=present.profile(conversations.user(world, user) if user else me(world)))


@write("/users.profile.set", example={"profile": {"status_text": "At the warehouse", "status_emoji": ":package:"}})
def set_profile(
    world: World,
    profile: JsonText[Profile] | None = None,
    user: UserId | None = None,
    name: Annotated[str | None, doc("One field to set to `value`, in place of `profile`")] = None,
    value: str = "",
) -> Json:
    """Set your status or change profile fields such as the job title. As an admin you may give another `user`."""
    if profile is None and name is None:
        raise ApiError("Give profile, or name and value.", reason="missing", code="invalid_profile")
    changes = profile or Profile.model_validate({name: value})
    owner = conversations.active_user(world, user) if user else me(world)
    return present.ok(profile=present.profile(world.update(owner, **changes.given())))


@read("/usergroups.list", query={"include_users": True, "include_disabled": True})
def list_user_groups(
    world: World,
    include_users: bool = False,
    include_disabled: bool = False,
    include_count: Annotated[bool, doc("Counts are always given")] = True,
) -> Json:
    """List the user groups: teams and rotas that can be mentioned by one @handle.
    Disabled ones are left out unless include_disabled is true.
    """
    groups = [group for group in world.all(UserGroup) if include_disabled or not group.gone()]
    return present.ok(usergroups=[present.group(group, with_users=include_users) for group in groups])


@write("/usergroups.create", example={"name": "First aiders", "handle": "first-aid"})
def create_user_group(world: World, body: NewGroup) -> Json:
    """Create an empty user group. Fill it with usergroups.users.update."""
    return _shown(conversations.create_group(world, **body.fields()))


@write("/usergroups.update", example={"usergroup": "<usergroup>", "description": "One for each floor"})
def update_user_group(world: World, body: GroupChanges) -> Json:
    """Change a user group's name, handle, description or default channels."""
    group = conversations.group(world, body.usergroup)
    return _shown(conversations.check_group(world, world.update(group, **body.fields())))


@write("/usergroups.disable", example={"usergroup": "<usergroup>"})
def disable_user_group(world: World, body: GroupChoice) -> Json:
    """Disable a user group, which is as near as Slack comes to deleting one."""
    group = conversations.group(world, body.usergroup)
    if group.gone():
        raise ApiError("This user group is disabled already.", code="already_disabled")
    return _shown(world.update(group, disabled_at=world.now))


@write("/usergroups.enable", example={"usergroup": "<disabled_usergroup>"})
def enable_user_group(world: World, body: GroupChoice) -> Json:
    """Bring back a disabled user group."""
    group = conversations.group(world, body.usergroup)
    if not group.gone():
        raise ApiError("This user group is enabled already.", code="already_enabled")
    return _shown(world.update(group, disabled_at=None))


@read("/usergroups.users.list", query={"usergroup": "<usergroup>"})
def list_user_group_members(world: World, usergroup: GroupId, include_disabled: bool = False) -> Json:
    """List the user ids of a user group's members."""
    group = conversations.group(world, usergroup)
    if group.gone() and not include_disabled:
        raise ApiError("This user group is disabled. Pass include_disabled.", code="no_such_subteam")
    return present.ok(users=group.user_ids)


@write("/usergroups.users.update", example={"usergroup": "<usergroup>", "users": "<user>,<other_user>"})
def set_user_group_members(world: World, body: GroupMembers) -> Json:
    """Replace all of a user group's members. To add or remove one person, send everyone who should remain."""
    group = conversations.group(world, body.usergroup)
    for id in body.users:
        user = world.get(User, id)
        if user is None or user.deleted or user.is_restricted or user.is_bot:
            raise ApiError(f"'{id}' is not the id of an active full member.", code="invalid_users")
    return _shown(world.update(group, user_ids=body.users))
