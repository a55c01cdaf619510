from simulators.core import Json, Request, World, ids
from simulators.okta import access, present
from simulators.okta.routes import api
from simulators.okta.rules import Actor

LIFECYCLE = "/users/{user_id}/lifecycle"


def one_time_token(world: World) -> str:
    return ids.token("", 20)(world.draw("okta.one_time_token"))


def invitation(world: World, request: Request, send_email: bool) -> Json:
    """The caller gets the link only if it is not mailed."""
    if send_email:
        return {}
    token = one_time_token(world)
    return {"activationUrl": f"https://{request.host}/welcome/{token}", "activationToken": token}


@api.post(f"{LIFECYCLE}/activate", using={"user_id": "staged_user_id"})
def activate_user(world: World, request: Request, user_id: str, send_email: bool = True) -> Json:
    """Activate a STAGED user, or restore a deactivated (DEPROVISIONED) one, such as a rehire.

    A user without a password, as every deactivated one is, becomes PROVISIONED until they follow the invitation.
    """
    Actor.caller(world).activate(access.user(world, user_id))
    return invitation(world, request, send_email)


@api.post(f"{LIFECYCLE}/reactivate", using={"user_id": "invited_user_id"})
def reactivate_user(world: World, request: Request, user_id: str, send_email: bool = False) -> Json:
    """Issue a new invitation to a PROVISIONED user who never finished activating. For a deactivated one, activate."""
    Actor.caller(world).reactivate(access.user(world, user_id))
    return invitation(world, request, send_email)


@api.post(f"{LIFECYCLE}/deactivate")
def deactivate_user(world: World, user_id: str, send_email: bool = False) -> Json:
    """Deactivate (offboard, disable) a leaver's account.

    It removes their password, sessions, app assignments and own admin roles, and keeps their group memberships.
    """
    Actor.caller(world).deactivate(access.user(world, user_id))
    return {}


@api.post(f"{LIFECYCLE}/suspend")
def suspend_user(world: World, user_id: str) -> Json:
    """Block an ACTIVE user from signing in for now, and end their sessions. Their groups and apps are kept."""
    Actor.caller(world).suspend(access.user(world, user_id))
    return {}


@api.post(f"{LIFECYCLE}/unsuspend", using={"user_id": "suspended_user_id"})
def unsuspend_user(world: World, user_id: str) -> Json:
    """Let a SUSPENDED user sign in again."""
    Actor.caller(world).unsuspend(access.user(world, user_id))
    return {}


@api.post(f"{LIFECYCLE}/unlock", using={"user_id": "locked_user_id"})
def unlock_user(world: World, user_id: str) -> Json:
    """Unlock a user who is LOCKED_OUT after too many failed sign-ins."""
    Actor.caller(world).unlock(access.user(world, user_id))
    return {}


@api.post(f"{LIFECYCLE}/reset_password", query={"sendEmail": True})
def reset_password(
    world: World, request: Request, user_id: str, send_email: bool = True, revoke_sessions: bool = False
) -> Json:
    """Reset a user's password by a one-time link. They are in RECOVERY until they choose a new one."""
    actor = Actor.caller(world)
    user = actor.reset_password(access.user(world, user_id))
    if revoke_sessions:
        actor.clear_sessions(user)
    return {} if send_email else {"resetPasswordUrl": f"https://{request.host}/reset_password/{one_time_token(world)}"}


@api.post(f"{LIFECYCLE}/expire_password")
def expire_password(world: World, user_id: str) -> Json:
    """Force a user to change their password at their next sign-in."""
    return present.user(Actor.caller(world).expire_password(access.user(world, user_id)))


@api.post(f"{LIFECYCLE}/reset_factors")
def reset_factors(world: World, user_id: str) -> Json:
    """Reset a user's MFA: remove all their factors, so that they must enrol again."""
    Actor.caller(world).reset_factors(access.user(world, user_id))
    return {}


@api.delete("/users/{user_id}/sessions", status=204)
def clear_sessions(world: World, user_id: str, oauth_tokens: bool = False) -> None:
    """Sign a user out everywhere by revoking all their sessions."""
    Actor.caller(world).clear_sessions(access.user(world, user_id))
