from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, CamelBody, Json, NotFound, Page, Reply, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import Patch, Restli
from simulators.linkedin import present, rules, urns
from simulators.linkedin.records import Comment, Reaction, ReactionType
from simulators.linkedin.routes import PAGE, ActorUrn, api

COMMENT = "/socialActions/{target_urn}/comments/{comment_id}"

Entity = Literal["person", "organization"]


class Mention(Body):
    start: Annotated[int, doc(ge=0)]
    length: Annotated[int, doc(ge=1)]
    value: Annotated[dict[Entity, dict[Entity, ActorUrn]], doc('{"person": {"person": "urn:li:person:{id}"}}')]


class Message(CamelBody):
    text: Annotated[Text, doc(max_length=1250)]
    attributes: Annotated[list[Mention], doc("Mentions within the text")] = []

    def fields(self, world: World) -> Json:
        mentions = [
            (mention.start, mention.length, rules.require_actor(world, id, "attributes").id)
            for mention in self.attributes
            for named in mention.value.values()
            for id in named.values()
        ]
        if any(start + length > len(self.text) for start, length, _ in mentions):
            raise ApiError("A mention runs past the end of the text.", field="attributes")
        return {"text": self.text, "mentions": mentions}


class CommentChanges(CamelBody):
    message: Message


class NewComment(CommentChanges):
    actor: ActorUrn
    object: Annotated[str | None, doc("The post's URN")] = None
    parent_comment: Annotated[str | None, doc("The commentUrn of the comment to reply to")] = None


class CommentSettings(CamelBody):
    comments_state: Literal["OPEN", "CLOSED"]


class NewReaction(CamelBody):
    root: Annotated[str, doc("The URN of a post or a comment")]
    reaction_type: ReactionType


class Sort(Body):
    value: Literal["CHRONOLOGICAL", "REVERSE_CHRONOLOGICAL"]


def find_comment(world: World, target_urn: str, comment_id: str) -> Comment:
    comment = world.require(Comment, comment_id)
    if comment.post_id != rules.post_of(world, urns.target(world, target_urn)).id:
        raise NotFound("comment on this post", comment_id)
    return comment


@api.get("/socialActions/{target_urn}")
def get_social_actions(world: World, target_urn: str) -> Json:
    """Count the likes and comments on a post or a comment."""
    return present.social_actions(world, urns.target(world, target_urn))


@api.get("/socialActions/{target_urn}/comments")
def list_comments(world: World, page: Page, target_urn: str) -> Json:
    """Read the comments on a LinkedIn post, oldest first. Replies are not among them: where a comment has a
    commentsSummary, give its commentUrn as the target to read them."""
    comments = rules.comments_on(world, urns.target(world, target_urn))
    return linkedin.collection(page, comments, partial(present.comment, world))


@api.get(COMMENT)
def get_comment(world: World, target_urn: str, comment_id: str) -> Json:
    """Read one comment on a post."""
    return present.comment(world, find_comment(world, target_urn, comment_id))


@api.post(
    "/socialActions/{target_urn}/comments",
    example={"actor": PAGE, "object": "<post_urn>", "message": {"text": "Thank you all for coming."}},
    status=201,
)
def create_comment(world: World, target_urn: str, body: NewComment) -> Reply:
    """Comment in public on a LinkedIn post, or reply to a comment by giving its commentUrn as parentComment."""
    target = urns.target(world, target_urn)
    post = rules.post_of(world, target)
    named = {field: urn for field, urn in (("object", body.object), ("parentComment", body.parent_comment)) if urn}
    found = {field: urns.target(world, urn, field=field) for field, urn in named.items()}
    for field, record in found.items():
        if rules.post_of(world, record) != post:
            raise ApiError(f"{field} belongs to another post than the one in the URL.", field=field)
    actor_id = rules.acting_as(world, body.actor)
    comment = rules.comment(world, found.get("parentComment", target), actor_id, **body.message.fields(world))
    return linkedin.created(comment.id, present.comment(world, comment))


@api.post(
    COMMENT,
    wrapper="patch",
    query={"actor": PAGE},
    example={"patch": {"message": {"$set": {"text": "Yes, it is free to attend."}}}},
    read_back="get_comment",
)
def update_comment(world: World, target_urn: str, comment_id: str, body: Patch, actor: ActorUrn | None = None) -> Json:
    """Edit the text of a comment that you or your page wrote. Give the page as actor for one of the page's."""
    comment = find_comment(world, target_urn, comment_id)
    if rules.acting_as(world, actor or rules.me(world).id) != comment.actor_id:
        raise ApiError("Only its author, given as actor, may edit a comment.", status=403, reason="forbidden")
    changes = linkedin.patched(CommentChanges, present.comment(world, comment), body)
    return present.comment(world, linkedin.change(world, comment, **changes.message.fields(world)))


@api.delete(COMMENT, query={"actor": PAGE}, status=204)
def delete_comment(world: World, target_urn: str, comment_id: str, actor: ActorUrn | None = None) -> None:
    """Remove a comment and its replies: one of your own, or anyone's on your page's post, with the page as actor."""
    comment = find_comment(world, target_urn, comment_id)
    allowed = (comment.actor_id, rules.post_of(world, comment).author_id)
    if rules.acting_as(world, actor or rules.me(world).id) not in allowed:
        message = "Only the author of the comment or of the post, given as actor, may delete it."
        raise ApiError(message, status=403, reason="forbidden")
    rules.remove(world, comment)


@api.get("/socialMetadata/{target_urn}")
def get_social_metadata(world: World, target_urn: str) -> Json:
    """Count a post's or a comment's reactions by type, and see whether it is open to comments."""
    return present.social_metadata(world, urns.target(world, target_urn))


@api.post(
    "/socialMetadata/{target_urn}",
    wrapper="patch",
    query={"actor": PAGE},
    example={"patch": {"$set": {"commentsState": "CLOSED"}}},
    status=202,
    read_back="get_social_metadata",
)
def set_comments_state(world: World, target_urn: str, body: Patch, actor: ActorUrn) -> Json:
    """Turn comments on a post off (CLOSED) or on (OPEN). Turning them off deletes all its comments for good."""
    post = urns.post(world, target_urn)
    if rules.acting_as(world, actor) != post.author_id:
        raise ApiError("Only its author may change who comments on a post.", status=403, reason="forbidden")
    settings = linkedin.patched(CommentSettings, present.social_metadata(world, post), body)
    return present.social_metadata(world, rules.allow_comments(world, post, settings.comments_state == "OPEN"))


@api.get("/reactions/(entity:{target_urn})", query={"q": "entity"})
def list_reactions(
    world: World,
    page: Page,
    target_urn: str,
    q: Literal["entity"],
    sort: Annotated[Restli[Sort] | None, doc("(value:CHRONOLOGICAL) for oldest first")] = None,
) -> Json:
    """See who liked or reacted to a post or a comment, newest first."""
    target = urns.target(world, target_urn)
    reactions = world.all(Reaction, target_id=target.id)
    in_order = reactions if sort and sort.value == "CHRONOLOGICAL" else reactions[::-1]
    return linkedin.collection(page, in_order, partial(present.reaction, world, target))


@api.post("/reactions", query={"actor": PAGE}, example={"root": "<post_urn>", "reactionType": "PRAISE"}, status=201)
def create_reaction(world: World, actor: ActorUrn, body: NewReaction) -> Reply:
    """Like or react to a post or a comment, as yourself or as a page."""
    target = urns.target(world, body.root, field="root")
    reaction = rules.react(world, target, rules.acting_as(world, actor), body.reaction_type)
    shown = present.reaction(world, target, reaction)
    return linkedin.created(shown["id"], shown)


@api.delete("/reactions/(actor:{actor_urn},entity:{target_urn})", status=204)
def delete_reaction(world: World, actor_urn: str, target_urn: str) -> None:
    """Unlike a post or a comment: withdraw your own or your page's reaction."""
    actor_id = rules.acting_as(world, linkedin.id_in(actor_urn, "organization", "person"))
    reaction = world.first(Reaction, target_id=urns.target(world, target_urn).id, actor_id=actor_id)
    if reaction is None:
        raise NotFound("reaction by", actor_urn)
    world.delete(reaction)
