"""Users and their email addresses."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Email, Json, NotFound, Page, Reply, Request, Resource, Text, World, doc
from simulators.families.support import every, live
from simulators.zendesk import people, present
from simulators.zendesk.records import (
    Group,
    Identity,
    Role,
    User,
)
from simulators.zendesk.routes import Fields, TagList, api
from simulators.zendesk.search import search


class UserChanges(Fields):
    ignored = Fields.ignored | {"active", "skip_verify_email"}

    name: Text | None = None
    email: Annotated[Email | None, doc("On an update, a new address is added as a secondary one")] = None
    phone: str | None = None
    role: Role | None = None
    organization_id: Annotated[str | None, doc("Replaces all their memberships")] = None
    external_id: str | None = None
    details: str | None = None
    notes: str | None = None
    time_zone: str | None = None
    locale: Text = "en-US"
    verified: bool = False
    suspended: bool = False
    tags: TagList = []
    custom_fields: Annotated[dict[str, Any], doc("By key", name="user_fields")] = {}


class NewUser(UserChanges):
    name: Text


class Survivor(Body):
    id: str


class NewIdentity(Fields):
    ignored = Fields.ignored | {"verified", "skip_verify_email"}

    type: Literal["email"]
    value: Email
    primary: bool = False


def _add_user(world: World, body: NewUser) -> User:
    """A new agent starts in the account's default group."""
    groups = [world.all(Group)[0].id] if body.role in ("agent", "admin") else []
    return people.add_user(world, **body.model_dump(exclude_none=True), group_ids=groups)


def _change_user(world: World, user: User, body: UserChanges) -> User:
    fields = body.given("email")
    if body.email:
        fields["other_emails"] = [*user.other_emails, body.email.lower()]
    if fields.get("organization_id", user.organization_id) != user.organization_id:
        fields["other_organization_ids"] = ()
    if body.role == "end-user":
        fields["group_ids"] = ()
    return people.change_user(world, live(world, User, user.id), **fields)


def _identity(world: World, user_id: str, identity_id: str) -> tuple[User, str]:
    identity = world.require(Identity, identity_id)
    if identity.user_id != user_id:
        raise NotFound("identity", identity_id)
    return live(world, User, user_id), identity.value


users = Resource(api, present.ENVELOPE, User, "/users/{user_id}", present.user)
users.get("Get a help desk user: a customer or an agent.")
users.create(
    "Add a customer (end user) or an agent to the help desk.",
    NewUser,
    _add_user,
    example={"user": {"name": "Ada Byron", "email": "ada@mail.example"}},
)
users.update(
    "Change or suspend a help desk user, or set their role, organization, tags or fields.",
    UserChanges,
    _change_user,
    example={"user": {"notes": "Prefers the phone."}},
    read_back="get_user",
)


@api.delete("/users/{user_id}", using={"user_id": "spare_user_id"})
def delete_user(world: World, user_id: str) -> Any:
    """Delete a help desk user for good. Every ticket that they requested must be closed or deleted first."""
    return users.show(world, people.delete_user(world, live(world, User, user_id)))


@api.get("/users")
def list_users(
    world: World, request: Request, page: Page, role: Csv[Role] | None = None, external_id: str | None = None
) -> Json:
    """List the help desk's users. role=agent,admin gives the staff."""
    found = [user for user in every(world, User, external_id=external_id) if not role or user.role in role]
    return present.listing(world, request, page, "users", found, present.user)


@api.get("/users/me")
def get_own_user(world: World) -> Any:
    """Get the help desk user that you are signed in as."""
    return users.show(world, people.me(world))


@api.get("/users/show_many", query={"ids": "<user_id>"})
def get_many_users(world: World, ids: Csv[str]) -> Json:
    """Get several help desk users at once by their ids."""
    return {"users": [present.user(world, user) for user in world.all(User) if user.id in ids]}


@api.get("/users/search", query={"query": "role:end-user"})
def search_users(
    world: World, request: Request, page: Page, query: str | None = None, external_id: str | None = None
) -> Json:
    """Find customers or agents by name, any of their email addresses, phone, search keywords or external id."""
    if not query and not external_id:
        raise ApiError("Missing required parameter: query or external_id", reason="missing", field="query")
    # Here the last word may be only the start of one.
    is_plain = query is not None and not set(query) & set(':"*@')
    matches = search(world, f"type:user {(query or '').strip()}{'*' * is_plain}")
    found = [user for user in every(world, User, external_id=external_id) if user in matches]
    return present.listing(world, request, page, "users", found, present.user)


@api.post("/users/create_or_update", wrapper="user", example={"user": {"name": "Ada", "email": "ada@mail.example"}})
def create_or_update_user(world: World, body: NewUser) -> Reply:
    """Add a help desk user, or change the one who already has that external id or email address."""
    by_id = every(world, User, external_id=body.external_id) if body.external_id else []
    known = next(iter(by_id), None) or people.holder(world, body.email or "")
    user = _change_user(world, known, body) if known else _add_user(world, body)
    return Reply(users.show(world, user), 200 if known else 201)


@api.put(
    "/users/{user_id}/merge", wrapper="user", using={"user_id": "spare_user_id"}, example={"user": {"id": "<user_id>"}}
)
def merge_users(world: World, user_id: str, body: Survivor) -> Any:
    """Merge the duplicate customer in the URL into the one in the body, who gets their tickets and addresses."""
    survivor = live(world, User, body.id, field="id")
    return users.show(world, people.merge_users(world, live(world, User, user_id), survivor))


@api.get("/users/{user_id}/identities")
def list_identities(world: World, request: Request, page: Page, user_id: str) -> Json:
    """List all the email addresses of a help desk user, primary and secondary."""
    found = world.all(Identity, user_id=world.require(User, user_id).id)
    return present.listing(world, request, page, "identities", found, present.identity)


@api.post(
    "/users/{user_id}/identities",
    wrapper="identity",
    example={"identity": {"type": "email", "value": "ada@home.example"}},
    status=201,
)
def add_identity(world: World, user_id: str, body: NewIdentity) -> Json:
    """Give a help desk user another email address."""
    user = live(world, User, user_id)
    if people.holder(world, body.value):
        raise ApiError(f"Email: {body.value} is already in use", code="DuplicateValue", field="value")
    people.set_emails(world, user, [body.value, *user.emails] if body.primary else [*user.emails, body.value])
    return {"identity": present.identity(world, world.all(Identity, value=body.value.lower())[0])}


@api.put("/users/{user_id}/identities/{identity_id}/make_primary")
def make_identity_primary(world: World, user_id: str, identity_id: str) -> Json:
    """Choose the email address to which a help desk user's replies are sent."""
    user, email = _identity(world, user_id, identity_id)
    people.set_emails(world, user, [email, *user.emails])
    return {"identities": [present.identity(world, found) for found in world.all(Identity, user_id=user.id)]}


@api.delete("/users/{user_id}/identities/{identity_id}", status=204)
def delete_identity(world: World, user_id: str, identity_id: str) -> None:
    """Remove an email address from a help desk user."""
    user, email = _identity(world, user_id, identity_id)
    people.set_emails(world, user, [other for other in user.emails if other != email])
