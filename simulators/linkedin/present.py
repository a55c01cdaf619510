"""Records as LinkedIn's API shows them."""

from collections import Counter

from simulators.core import Json, World
from simulators.families.linkedin import urn
from simulators.linkedin import rules, urns
from simulators.linkedin.records import Comment, Member, Organization, Post, Reaction, Role


def member(member: Member) -> Json:
    return {
        "id": member.id,
        "localizedFirstName": member.first_name,
        "localizedLastName": member.last_name,
        "localizedHeadline": member.headline,
    }


def organization(page: Organization) -> Json:
    parent = {"parent": urn("organization", page.parent_id), "relationshipStatus": "ACTIVE"}
    return {
        "id": int(page.id),
        "localizedName": page.name,
        "vanityName": page.vanity_name,
        "localizedDescription": page.description,
        "localizedWebsite": page.website,
        "primaryOrganizationType": "BRAND" if page.parent_id else "NONE",
        "parentRelationship": page.parent_id and parent,
    }


def role(role: Role) -> Json:
    return {
        "organization": urn("organization", role.organization_id),
        "roleAssignee": urn("person", role.member_id),
        "role": role.role,
        "state": role.state,
    }


def _content(post: Post) -> Json | None:
    if post.poll:
        options = [{"text": option, "voteCount": 0} for option in post.poll.options]
        settings = {"duration": post.poll.duration}
        return {"poll": {"question": post.poll.question, "options": options, "settings": settings}}
    article = {"source": post.link, "title": post.link_title, "description": post.link_description}
    return {"article": article} if post.link else None


def post(world: World, post: Post) -> Json:
    ad_context = {"isDsc": True, "dscAdAccount": urn("sponsoredAccount", post.ad_account_id)}
    return {
        "id": post.id,
        "author": urns.actor(world, post.author_id),
        "commentary": post.commentary,
        "content": _content(post),
        "contentLandingPage": post.landing_page,
        "contentCallToActionLabel": post.call_to_action,
        "reshareContext": post.reshare_of and {"parent": post.reshare_of},
        "adContext": post.ad_account_id and ad_context,
        "visibility": post.visibility,
        "distribution": {"feedDistribution": "MAIN_FEED" if post.in_feed else "NONE"},
        "lifecycleState": "PUBLISHED",
        "lifecycleStateInfo": {"isEditedByAuthor": post.edited},
        "isReshareDisabledByAuthor": post.reshare_disabled,
        "createdAt": post.created_at,
        "publishedAt": post.created_at,
        "lastModifiedAt": post.last_modified_at,
    }


def _mention(world: World, start: int, length: int, id: str) -> Json:
    entity = "organization" if world.get(Organization, id) else "person"
    return {"start": start, "length": length, "value": {entity: {entity: urn(entity, id)}}}


def comment(world: World, comment: Comment) -> Json:
    parent, replies = world.get(Comment, comment.parent_id), rules.comments_on(world, comment)
    return {
        "id": comment.id,
        "commentUrn": urns.of(comment),
        "actor": urns.actor(world, comment.actor_id),
        "object": urns.activity(comment.post_id),
        "parentComment": parent and urns.of(parent),
        "message": {"text": comment.text, "attributes": [_mention(world, *mention) for mention in comment.mentions]},
        "commentsSummary": _comments_summary(world, comment) if replies else None,
        "created": {"time": comment.created_at},
        "lastModified": {"time": comment.last_modified_at},
    }


def _comments_summary(world: World, target: Post | Comment) -> Json:
    first_level = rules.comments_on(world, target)
    total = len(first_level) + sum(len(rules.comments_on(world, found)) for found in first_level)
    return {"totalFirstLevelComments": len(first_level), "aggregatedTotalComments": total}


def reaction(world: World, target: Post | Comment, reaction: Reaction) -> Json:
    actor = urns.actor(world, reaction.actor_id)
    root = urns.activity(target.id) if isinstance(target, Post) else urns.of(target)
    return {
        "id": f"urn:li:reaction:({actor},{root})",
        "root": root,
        "reactionType": reaction.type,
        "created": {"actor": actor, "time": reaction.created_at},
    }


def social_actions(world: World, target: Post | Comment) -> Json:
    actors = [reaction.actor_id for reaction in world.all(Reaction, target_id=target.id)]
    return {
        "target": urns.of(target),
        "likesSummary": {"totalLikes": len(actors), "likedByCurrentUser": rules.me(world).id in actors},
        "commentsSummary": _comments_summary(world, target),
    }


def social_metadata(world: World, target: Post | Comment) -> Json:
    counts = Counter(reaction.type for reaction in world.all(Reaction, target_id=target.id))
    top_level, total = _comments_summary(world, target).values()
    return {
        "entity": urns.of(target),
        "commentsState": "OPEN" if rules.post_of(world, target).comments_open else "CLOSED",
        "commentSummary": {"count": total, "topLevelCount": top_level},
        "reactionSummaries": {type: {"reactionType": type, "count": count} for type, count in counts.items()},
    }
