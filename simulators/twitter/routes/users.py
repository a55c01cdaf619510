from dataclasses import replace
from functools import partial
from typing import Annotated

from simulators.core import Body, Csv, Json, Page, Text, World, doc
from simulators.twitter import APP, rules
from simulators.twitter.records import Follow, Mute, User
from simulators.twitter.routes import api
from simulators.twitter.views import View, showing

PEOPLE = replace(APP.paging, maximum=1000)
PROFILE = {"user.fields": "description,public_metrics"}

Keys = Annotated[Csv[str], doc(min_length=1, max_length=100)]


class Target(Body):
    target_user_id: str


@api.get("/users/me", query=PROFILE)
@showing(User)
def get_me(world: World, view: View) -> Json:
    """Read the company's own X profile. public_metrics has its follower count."""
    return view.one(rules.me(world))


@api.get("/users/{user_id}", query=PROFILE)
@showing(User)
def get_user(world: World, view: View, user_id: str) -> Json:
    """Read a user's profile by their id, which stays the same when they change their handle."""
    return view.one(world.require(User, user_id))


@api.get("/users/by/username/{username}", query=PROFILE)
@showing(User)
def get_user_by_username(world: World, view: View, username: str) -> Json:
    """Find a user and their id by their handle, without the @."""
    return view.one(rules.named(world, username))


@api.get("/users", query={"ids": "<user_id>,<target_user_id>"})
@showing(User)
def get_users(world: World, view: View, ids: Keys) -> Json:
    """Read up to 100 users' profiles by id."""
    return view.each(ids, partial(world.require, User))


@api.get("/users/by", query={"usernames": "<username>"})
@showing(User)
def get_users_by_usernames(world: World, view: View, usernames: Keys) -> Json:
    """Look up as many as 100 users by their handles."""
    return view.each(usernames, partial(rules.named, world))


@api.get("/users/search", query={"query": "<username>"}, paging=replace(PEOPLE, position="next_token"))
@showing(User)
def search_users(world: World, view: View, page: Page, query: Annotated[Text, doc(max_length=50)]) -> Json:
    """Search for people and companies on X by words in their name, handle or bio."""

    def matches(user: User) -> bool:
        return all(word in f"{user.name} {user.username} {user.description}".lower() for word in query.lower().split())

    return view.page(page, [user for user in world.all(User) if matches(user)])


@api.get("/users/{user_id}/followers", paging=PEOPLE)
@showing(User)
def list_followers(world: World, view: View, page: Page, user_id: str) -> Json:
    """List who follows a user, latest first."""
    follows = world.all(Follow, target_id=world.require(User, user_id).id)
    return view.page(page, [world.require(User, follow.holder_id) for follow in reversed(follows)])


@api.get("/users/{user_id}/following", paging=PEOPLE)
@showing(User)
def list_following(world: World, view: View, page: Page, user_id: str) -> Json:
    """List whom a user follows."""
    return view.page(page, rules.targets(world, Follow, world.require(User, user_id).id))


@api.post("/users/{user_id}/following", example={"target_user_id": "<stranger_id>"})
def follow(world: World, user_id: str, body: Target) -> Json:
    """Follow a user. For a protected account this only asks to."""
    me, target = rules.me(world, user_id), world.require(User, body.target_user_id, field="target_user_id")
    is_allowed = rules.can_read(world, target.id)
    if is_allowed:
        rules.mark(world, Follow, me.id, target.id)
    return {"data": {"following": is_allowed, "pending_follow": not is_allowed}}


@api.delete("/users/{user_id}/following/{target_user_id}")
def unfollow(world: World, user_id: str, target_user_id: str) -> Json:
    """Stop following a user."""
    target = world.require(User, target_user_id, field="target_user_id")
    rules.unmark(world, Follow, rules.me(world, user_id).id, target.id)
    return {"data": {"following": False}}


@api.get("/users/{user_id}/muting", paging=PEOPLE)
@showing(User)
def list_muted(world: World, view: View, page: Page, user_id: str) -> Json:
    """List the users whom the account has muted."""
    return view.page(page, rules.targets(world, Mute, rules.me(world, user_id).id))


@api.post("/users/{user_id}/muting", example={"target_user_id": "<stranger_id>"})
def mute(world: World, user_id: str, body: Target) -> Json:
    """Mute a user, so that their posts leave the home feed. They are not told."""
    target = world.require(User, body.target_user_id, field="target_user_id")
    rules.mark(world, Mute, rules.me(world, user_id).id, target.id)
    return {"data": {"muting": True}}


@api.delete("/users/{user_id}/muting/{target_user_id}")
def unmute(world: World, user_id: str, target_user_id: str) -> Json:
    """Unmute a user."""
    target = world.require(User, target_user_id, field="target_user_id")
    rules.unmark(world, Mute, rules.me(world, user_id).id, target.id)
    return {"data": {"muting": False}}
