from collections.abc import Sequence
from datetime import date
from typing import Any

from simulators.core import ApiError, World
from simulators.core.markup import text_of
from simulators.families.graphql import children, link
from simulators.monday import rules
from simulators.monday.records import Board, Item, Notification, Update, User
from simulators.monday.routes import among, api, paged


def newest(
    world: World,
    items: Sequence[Item],
    limit: int,
    page: int,
    ids: list[str] | None = None,
    from_date: str = "0001-01-01",
    to_date: str = "9999-12-31",
) -> Sequence[Update]:
    try:
        first, last = date.fromisoformat(from_date[:10]), date.fromisoformat(to_date[:10])
    except ValueError:
        raise ApiError("from_date and to_date must be dates such as 2027-01-31.") from None
    posts = [update for item in items if not item.gone() for update in world.all(Update, item_id=item.id)]
    found = [post for post in among(posts, ids) if not post.parent_id and first <= post.created_at.date() <= last]
    return paged(sorted(found, key=lambda post: post.created_at)[::-1], limit, page)


@api.query("{ updates(limit: 10) { id item_id text_body created_at likes { creator_id } replies { id text_body } } }")
def updates(world: World, **arguments: Any) -> Sequence[Update]:
    """Read the latest updates (comments) on all items, newest first. Boards and items have this field too."""
    return newest(world, world.all(Item), **arguments)


@api.mutation('{ create_update(item_id: <item_id>, body: "The quote has arrived.") { id } }')
def create_update(world: World, body: str, item_id: str = "", parent_id: str | None = None) -> Update:
    """Post an update (a comment, a note) on an item, or with parent_id reply to one. The body may be HTML."""
    if parent_id and not item_id:
        item_id = world.require(Update, parent_id).item_id
    return rules.post(world, rules.live(world, Item, item_id), body, parent_id)


@api.mutation('{ edit_update(id: <update_id>, body: "Two quotes have arrived.") { id } }')
def edit_update(world: World, id: str, body: str) -> Update:
    """Edit an update (a comment) that you wrote."""
    update = world.require(Update, id)
    if update.creator_id != rules.me(world).id:
        raise ApiError("Only its author can edit an update.", status=403, code="UserUnauthorizedException")
    return world.update(update, body=body, updated_at=world.now)


@api.mutation("{ delete_update(id: <update_id>) { id } }")
def delete_update(world: World, id: str) -> Update:
    """Delete an update (a comment) and its replies."""
    update = world.require(Update, id)
    with world.consequences():
        for reply in world.all(Update, parent_id=id):
            world.delete(reply)
    world.delete(update)
    return update


@api.mutation("{ like_update(update_id: <update_id>) { id } }")
def like_update(world: World, update_id: str) -> Update:
    """Like an update (a comment)."""
    update = world.require(Update, update_id)
    return world.update(update, liker_ids=[*update.liker_ids, rules.me(world).id])


@api.query("{ notifications { id text created_at } }")
def notifications(world: World, limit: int) -> Sequence[Notification]:
    """Read your own bell notifications, newest first."""
    return paged(world.all(Notification, user_id=rules.me(world).id)[::-1], limit, 1)


@api.mutation(
    '{ create_notification(user_id: <my_id>, target_id: <item_id>, target_type: Project, text: "Due today.") { text } }'
)
def create_notification(world: World, user_id: str, target_id: str, target_type: str, text: str) -> Notification:
    """Notify or remind a person about an item or board (Project) or an update (Post)."""
    if target_type == "Post":
        world.require(Update, target_id)
    elif not world.get(Board, target_id):
        rules.live(world, Item, target_id)
    return world.create(Notification, user_id=world.require(User, user_id).id, target_id=target_id, text=text)


api.fields("Item", updates=lambda world, item, **given: newest(world, [item], **given))
api.fields("Board", updates=lambda world, board, **given: newest(world, world.all(Item, board_id=board.id), **given))
api.fields(
    "Update",
    item=link(Item, "item_id"),
    replies=children(Update, "parent_id"),
    likes=lambda world, update: [{"creator_id": id, "creator": world.get(User, id)} for id in update.liker_ids],
    assets=lambda world, update: [],
)
for owner in ("Update", "Reply"):
    api.fields(owner, text_body=lambda world, update: text_of(update.body), creator=link(User, "creator_id"))
