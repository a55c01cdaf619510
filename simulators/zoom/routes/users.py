from typing import Annotated, Literal

from simulators.core import ApiError, Body, Email, Json, Page, Router, World, doc
from simulators.zoom import APP, present, rules
from simulators.zoom.records import LICENSED, Meeting, Recording, User, Webinar
from simulators.zoom.routes import Zone, api

Plan = Annotated[Literal[1, 2], doc("1 basic, 2 licensed")]

oauth = Router(APP, origin="https://zoom.us")


class Grant(Body):
    grant_type: Literal["account_credentials"]
    account_id: str


class Profile(Body):
    first_name: str = ""
    last_name: str = ""


class UserInfo(Profile):
    email: Email
    type: Plan


class NewUser(Body):
    action: Annotated[Literal["create", "autoCreate", "ssoCreate"], doc("create invites them; the others are at once")]
    user_info: UserInfo


class UserChanges(Profile):
    ignored = APP.ignored

    type: Plan | None = None
    dept: str = ""
    job_title: str = ""
    timezone: Zone | None = None


class StatusChange(Body):
    action: Literal["activate", "deactivate"]


class Feature(Body):
    webinar: bool


class SettingsChanges(Body):
    feature: Feature


@oauth.post("/oauth/token", example={"grant_type": "account_credentials", "account_id": "account"}, reads=True)
def get_access_token(world: World, body: Grant) -> Json:
    """Get an access token, for client libraries that insist on one. Calls here are signed in already."""
    return {"access_token": rules.user(world, "me").id, "token_type": "bearer", "expires_in": 3600}


@api.get("/users")
def list_users(world: World, page: Page, status: Literal["active", "inactive", "pending"] = "active") -> Json:
    """List the account's users (hosts), with their licenses and last sign-in. Only active ones by default."""
    return present.page(page, "users", world.all(User, status=status), present.user)


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Read a user. Wherever a path takes a user's id, it also takes their email address, or me."""
    return present.user(rules.user(world, user_id))


@api.post("/users", example={"action": "create", "user_info": {"email": "ada@mail.example", "type": 1}}, status=201)
def create_user(world: World, body: NewUser) -> Json:
    """Add a user to the account. An invited one is pending until they accept."""
    fields = body.user_info.given("email") | {"status": "pending" if body.action == "create" else "active"}
    made = rules.add_user(world, body.user_info.email.lower(), **fields)
    return made.model_dump(include={"id", "email", "first_name", "last_name", "type"})


@api.patch("/users/{user_id}", example={"dept": "Events"}, status=204, read_back="get_user")
def update_user(world: World, user_id: str, body: UserChanges) -> None:
    """Update a user's profile, or give or take back their license by changing type."""
    rules.change_user(world, rules.user(world, user_id), **body.given())


@api.put("/users/{user_id}/status", example={"action": "deactivate"}, status=204)
def set_user_status(world: World, user_id: str, body: StatusChange) -> None:
    """Deactivate a user so that they cannot sign in or host, or activate them again."""
    user = rules.user(world, user_id)
    if user.status == "pending":
        raise ApiError("A pending user has not accepted their invitation yet.", code="200")
    if body.action == "deactivate":
        rules.check_removable(world, user)
    world.update(user, status="active" if body.action == "activate" else "inactive")


@api.delete("/users/{user_id}", query={"transfer_email": "<my_email>", "transfer_meeting": True}, status=204)
def delete_user(
    world: World,
    user_id: str,
    action: Literal["disassociate", "delete"] = "disassociate",
    transfer_email: str | None = None,
    transfer_meeting: bool = False,
    transfer_webinar: bool = False,
    transfer_recording: bool = False,
) -> None:
    """Remove a user from the account. Meetings, webinars and recordings that are not transferred go with them."""
    user, heir = rules.user(world, user_id), rules.user(world, transfer_email) if transfer_email else None
    rules.check_removable(world, user)
    if (transfer_meeting or transfer_webinar or transfer_recording) and (heir in (None, user)):
        raise ApiError("A transfer needs another user's transfer_email.", field="transfer_email")
    # Transfers are the caller's choice, so unlike the losses they are not consequences.
    for kind, transfer in ((Meeting, transfer_meeting), (Webinar, transfer_webinar)):
        for session in world.all(kind, host_id=user.id):
            if transfer and heir:
                rules.change(world, session, host_id=heir.id)
            else:
                with world.consequences():
                    rules.delete(world, session)
    for recording in world.all(Recording, host_id=user.id):
        if transfer_recording and heir:
            world.update(recording, host_id=heir.id)
        else:
            with world.consequences():
                world.delete(recording)
    world.delete(user)


@api.get("/users/{user_id}/settings")
def get_user_settings(world: World, user_id: str) -> Json:
    """Read a user's features, such as whether they hold a webinar license."""
    user = rules.user(world, user_id)
    return {"feature": {"webinar": user.webinar}, "recording": {"cloud_recording": user.type == LICENSED}}


@api.patch(
    "/users/{user_id}/settings", example={"feature": {"webinar": False}}, status=204, read_back="get_user_settings"
)
def update_user_settings(world: World, user_id: str, body: SettingsChanges) -> None:
    """Give a licensed user a webinar license, or take it back."""
    rules.change_user(world, rules.user(world, user_id), webinar=body.feature.webinar)
