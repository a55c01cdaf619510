from typing import Literal

from simulators.calendly import availability, present, rules, uris
from simulators.calendly.records import ORGANIZATION_ID, Invitation, Schedule, User
from simulators.calendly.routes import WEEK, OrganizationUri, Sort, UserUri, api, check_week
from simulators.core import ApiError, Body, Email, Instant, Json, NotFound, Page, World

INVITATIONS = "/organizations/{organization_id}/invitations"


class NewInvitation(Body):
    email: Email


def _member(world: World, id: str) -> User:
    if member := world.first(User, id=id, removed=False):
        return member
    raise NotFound("member", id)


def _check_organization(id: str) -> None:
    if id != ORGANIZATION_ID:
        raise NotFound("organization", id)


@api.get("/users/me")
def get_current_user(world: World) -> Json:
    """Find out who you are. It gives your URI and the organization's, one of which most lists need."""
    return get_user(world, rules.me(world).id)


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Read a user (a host): their name, email address, time zone and booking page."""
    return {"resource": present.user(_member(world, user_id)) | {"current_organization": uris.ORGANIZATION}}


@api.get("/organizations/{organization_id}")
def get_organization(world: World, organization_id: str) -> Json:
    """Read the organization's name and plan."""
    _check_organization(organization_id)
    return {"resource": {"uri": uris.ORGANIZATION, "name": world.organization.name, "plan": "teams", "stage": "paid"}}


@api.get("/organization_memberships", query={"organization": "<organization>"})
def list_members(
    world: World,
    page: Page,
    organization: OrganizationUri | None = None,
    user: UserUri | None = None,
    email: str | None = None,
    role: Literal["owner", "admin", "user"] | None = None,
) -> Json:
    """List the users of the organization, or find a colleague's user URI by email address."""
    only = uris.scope(world, user, organization)
    members = [
        member
        for member in world.all(User, removed=False)
        if only in (None, member) and role in (None, member.role) and (not email or member.email == email.lower())
    ]
    return present.collection(world, page, members, present.membership)


@api.get("/organization_memberships/{membership_id}", using={"membership_id": "user_id"})
def get_member(world: World, membership_id: str) -> Json:
    """Read a user's membership of the organization, with their role."""
    return {"resource": present.membership(world, _member(world, membership_id))}


@api.delete("/organization_memberships/{membership_id}", using={"membership_id": "user_id"}, status=204)
def remove_member(world: World, membership_id: str) -> None:
    """Remove a user from the organization, freeing their seat. Meetings already booked with them are not cancelled."""
    rules.remove(world, _member(world, membership_id))


@api.get(INVITATIONS)
def list_invitations(
    world: World,
    page: Page,
    organization_id: str,
    email: str | None = None,
    status: Literal["pending", "accepted", "declined"] | None = None,
    sort: Sort = None,
) -> Json:
    """List the invitations to join the organization."""
    _check_organization(organization_id)
    named = world.all(Invitation, email=email.lower()) if email else world.all(Invitation)
    wanted = [invitation for invitation in named if status in (None, invitation.status)]
    return present.collection(world, page, wanted, present.invitation, sort)


@api.post(INVITATIONS, example={"email": "ada@mail.example"}, status=201)
def invite_user(world: World, organization_id: str, body: NewInvitation) -> Json:
    """Invite a colleague to join the organization, giving them a seat."""
    _check_organization(organization_id)
    return {"resource": present.invitation(world, rules.invite(world, body.email.lower()))}


@api.get(INVITATIONS + "/{invitation_id}")
def get_invitation(world: World, organization_id: str, invitation_id: str) -> Json:
    """Read an invitation to join the organization."""
    _check_organization(organization_id)
    return {"resource": present.invitation(world, world.require(Invitation, invitation_id))}


@api.delete(INVITATIONS + "/{invitation_id}", status=204)
def revoke_invitation(world: World, organization_id: str, invitation_id: str) -> None:
    """Revoke a pending invitation to join the organization."""
    _check_organization(organization_id)
    invitation = world.require(Invitation, invitation_id)
    if invitation.status != "pending":
        raise ApiError("Only a pending invitation can be revoked.")
    world.delete(invitation)


@api.get("/user_availability_schedules", query={"user": "<user>"})
def list_availability_schedules(world: World, user: UserUri) -> Json:
    """List a user's working hours for bookings, by weekday, with overrides for dates such as days off."""
    schedules = world.all(Schedule, user_id=uris.resolve(world, User, user, "user").id)
    return {"collection": [present.schedule(world, schedule) for schedule in schedules]}


@api.get("/user_availability_schedules/{schedule_id}")
def get_availability_schedule(world: World, schedule_id: str) -> Json:
    """Read one schedule of working hours."""
    return {"resource": present.schedule(world, world.require(Schedule, schedule_id))}


@api.get("/user_busy_times", query={"user": "<user>", **WEEK})
def list_busy_times(world: World, user: UserUri, start_time: Instant, end_time: Instant) -> Json:
    """List when a user is busy, with bookings or in their own calendar, over at most 7 future days."""
    check_week(world, start_time, end_time)
    entries = availability.busy(world, uris.resolve(world, User, user, "user"), start_time, end_time)
    return {"collection": [present.busy_time(entry) for entry in entries]}
