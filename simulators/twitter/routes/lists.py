from typing import Annotated

from simulators.core import Body, Json, NotFound, Page, Text, World, doc
from simulators.twitter import rules
from simulators.twitter.records import List, ListMember, Tweet, User
from simulators.twitter.routes import TWEET_FIELDS, api
from simulators.twitter.views import View, showing

DETAILS = {"list.fields": "description,private,member_count"}

Name = Annotated[Text, doc(max_length=25)]


class ListChanges(Body):
    name: Name | None = None
    description: Annotated[str, doc(max_length=100)] = ""
    private: bool = False


class NewList(ListChanges):
    name: Name


class NewMember(Body):
    user_id: str


def is_visible(world: World, found: List) -> bool:
    return not found.private or found.owner_id == rules.me(world).id


def find(world: World, list_id: str) -> List:
    found = world.require(List, list_id)
    if not is_visible(world, found):
        raise NotFound("list", list_id)
    return found


def own(world: World, list_id: str) -> List:
    found = world.require(List, list_id, field="id")
    if found.owner_id != rules.me(world).id:
        raise rules.forbidden("Only its owner can change a list.")
    return found


@api.get("/users/{user_id}/owned_lists", query=DETAILS)
@showing(List)
def list_lists(world: World, view: View, page: Page, user_id: str) -> Json:
    """List the lists of accounts that a user keeps."""
    owned = world.all(List, owner_id=world.require(User, user_id).id)
    return view.page(page, [found for found in owned if is_visible(world, found)])


@api.get("/lists/{list_id}", query=DETAILS)
@showing(List)
def get_list(world: World, view: View, list_id: str) -> Json:
    """Read a list's name and details."""
    return view.one(find(world, list_id))


@api.post("/lists", example={"name": "Journalists", "private": True})
def create_list(world: World, body: NewList) -> Json:
    """Create a list of accounts to watch. It is public unless private is true."""
    made = rules.add_list(world, rules.me(world), **body.model_dump())
    return {"data": {"id": made.id, "name": made.name}}


@api.put("/lists/{list_id}", example={"name": "Key customers"}, read_back="get_list")
def update_list(world: World, list_id: str, body: ListChanges) -> Json:
    """Rename a list, describe it, or make it private or public."""
    world.update(own(world, list_id), **body.given())
    return {"data": {"updated": True}}


@api.delete("/lists/{list_id}")
def delete_list(world: World, list_id: str) -> Json:
    """Delete one of the account's lists."""
    rules.delete_list(world, own(world, list_id))
    return {"data": {"deleted": True}}


@api.get("/lists/{list_id}/members")
@showing(User)
def list_members(world: World, view: View, page: Page, list_id: str) -> Json:
    """See who is on a list."""
    return view.page(page, rules.targets(world, ListMember, find(world, list_id).id))


@api.post("/lists/{list_id}/members", example={"user_id": "<stranger_id>"})
def add_member(world: World, list_id: str, body: NewMember) -> Json:
    """Put a user on a list."""
    rules.mark(world, ListMember, own(world, list_id).id, world.require(User, body.user_id, field="user_id").id)
    return {"data": {"is_member": True}}


@api.delete("/lists/{list_id}/members/{target_user_id}")
def remove_member(world: World, list_id: str, target_user_id: str) -> Json:
    """Take a user off a list."""
    rules.unmark(world, ListMember, own(world, list_id).id, world.require(User, target_user_id, field="user_id").id)
    return {"data": {"is_member": False}}


@api.get("/lists/{list_id}/tweets", query=TWEET_FIELDS)
@showing(Tweet)
def list_member_tweets(world: World, view: View, page: Page, list_id: str) -> Json:
    """Read what the members of a list have tweeted, newest first."""
    members = {user.id for user in rules.targets(world, ListMember, find(world, list_id).id)}
    return view.page(page, [tweet for tweet in rules.tweets(world) if tweet.author_id in members])
