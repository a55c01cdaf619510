from functools import partial
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, CamelBody, Json, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, Patch, Restli, Url
from simulators.linkedin import present, rules, urns
from simulators.linkedin.records import CallToAction, Poll, PollDuration, Post, Visibility
from simulators.linkedin.routes import PAGE, ActorUrn, api, unversioned

Commentary = Annotated[str, doc("The text. Mention with @[Name](urn:li:organization:123)", max_length=3000)]
Nothing = Annotated[list[Any], doc("Must be empty", max_length=0)]


class Distribution(CamelBody):
    feed_distribution: Annotated[Literal["MAIN_FEED", "NONE"], doc("NONE for a post that is used only as an ad")]
    target_entities: Nothing = []
    third_party_distribution_channels: Nothing = []


class Article(Body):
    source: Url
    title: Annotated[Text, doc(max_length=400)]
    description: str | None = None


class Option(Body):
    text: Annotated[Text, doc(max_length=30)]


class PollSettings(Body):
    duration: PollDuration


class NewPoll(Body):
    question: Annotated[Text, doc(max_length=140)]
    options: Annotated[list[Option], doc(min_length=2, max_length=4)]
    settings: PollSettings


class Content(Body):
    article: Annotated[Article | None, doc("A link card")] = None
    poll: NewPoll | None = None

    def fields(self) -> Json:
        if self.article and self.poll:
            raise ApiError("The content of a post is an article or a poll, not both.", status=422)
        if poll := self.poll:
            options = tuple(option.text for option in poll.options)
            return {"poll": Poll(question=poll.question, options=options, duration=poll.settings.duration)}
        if article := self.article:
            return {"link": article.source, "link_title": article.title, "link_description": article.description}
        return {}


class ReshareContext(Body):
    parent: Annotated[str, doc("The URN of the post to repost")]


class AdContext(CamelBody):
    ignored = frozenset({"isDsc"})

    dsc_ad_account: AccountUrn


class PostChanges(CamelBody):
    commentary: Commentary
    lifecycle_state: Literal["PUBLISHED"]
    content_landing_page: Url | None = None
    content_call_to_action_label: CallToAction | None = None

    def fields(self) -> Json:
        return {
            "commentary": self.commentary,
            "landing_page": self.content_landing_page,
            "call_to_action": self.content_call_to_action_label,
        }


class NewPost(PostChanges):
    author: ActorUrn
    visibility: Visibility
    distribution: Distribution
    content: Content | None = None
    reshare_context: ReshareContext | None = None
    ad_context: AdContext | None = None
    is_reshare_disabled_by_author: bool = False


class Wording(Body):
    text: Annotated[str, doc(max_length=3000)]


class SharedLink(CamelBody):
    status: Literal["READY"]
    original_url: Url
    title: Wording | None = None
    description: Wording | None = None


class Share(CamelBody):
    share_commentary: Wording
    share_media_category: Literal["NONE", "ARTICLE"]
    media: Annotated[list[SharedLink], doc(max_length=1)] = []


class ShareContent(Body):
    share: Annotated[Share, doc(name="com.linkedin.ugc.ShareContent")]


class ShareVisibility(Body):
    audience: Annotated[Visibility, doc(name="com.linkedin.ugc.MemberNetworkVisibility")]


class UgcPost(CamelBody):
    author: ActorUrn
    lifecycle_state: Literal["PUBLISHED"]
    specific_content: ShareContent
    visibility: ShareVisibility


@api.post(
    "/posts",
    example={
        "author": PAGE,
        "commentary": "Our spring catalogue is out.",
        "visibility": "PUBLIC",
        "distribution": {"feedDistribution": "MAIN_FEED"},
        "lifecycleState": "PUBLISHED",
    },
    status=201,
)
def create_post(world: World, body: NewPost) -> Reply:
    """Publish a post or announcement on a LinkedIn company page, or repost one. It is public at once: there are no
    drafts and no scheduling. The new post's URN is in the x-restli-id header."""
    post = rules.publish(
        world,
        rules.acting_as(world, body.author),
        visibility=body.visibility,
        in_feed=body.distribution.feed_distribution == "MAIN_FEED",
        reshare_of=body.reshare_context and urns.post(world, body.reshare_context.parent, field="reshareContext").id,
        reshare_disabled=body.is_reshare_disabled_by_author,
        ad_account_id=body.ad_context and body.ad_context.dsc_ad_account,
        **body.fields(),
        **(body.content.fields() if body.content else {}),
    )
    return linkedin.created(post.id)


@unversioned.post(
    "/ugcPosts",
    example={
        "author": PAGE,
        "lifecycleState": "PUBLISHED",
        "specificContent": {
            "com.linkedin.ugc.ShareContent": {"shareCommentary": {"text": "Hello."}, "shareMediaCategory": "NONE"}
        },
        "visibility": {"com.linkedin.ugc.MemberNetworkVisibility": "PUBLIC"},
    },
    status=201,
)
def create_ugc_post(world: World, body: UgcPost) -> Reply:
    """Share text or a link through the older UGC API. It does the same as POST /rest/posts."""
    share = body.specific_content.share
    if bool(share.media) != (share.share_media_category == "ARTICLE"):
        raise ApiError("media goes with a shareMediaCategory of ARTICLE, and only with that.", status=422)
    fields: Json = {"visibility": body.visibility.audience}
    for link in share.media:
        title, description = (part and part.text for part in (link.title, link.description))
        fields |= {"link": link.original_url, "link_title": title, "link_description": description}
    post = rules.publish(world, rules.acting_as(world, body.author), share.share_commentary.text, **fields)
    return linkedin.created(post.id, {"id": post.id})


@api.get("/posts/{post_urn}")
def get_post(world: World, post_urn: str, view_context: Literal["READER", "AUTHOR"] = "READER") -> Json:
    """Read a LinkedIn post by its URN, such as urn:li:share:123."""
    return present.post(world, urns.post(world, post_urn))


@api.get(
    "/posts",
    name="get_posts",
    description="Read several LinkedIn posts by their URNs.",
    query={"ids": "List(<post_urn>)"},
)
@api.get(
    "/posts#dscAdAccount",
    name="list_sponsored_posts",
    description="List the posts that were made only to be ads in an ad account (direct sponsored content).",
    query={"q": "dscAdAccount", "dscAdAccount": f"urn:li:sponsoredAccount:{linkedin.ACCOUNT_ID}"},
)
@api.get("/posts#author", query={"q": "author", "author": PAGE})
def list_posts(
    world: World,
    request: Request,
    page: Page,
    q: Literal["author", "dscAdAccount"] | None = None,
    author: ActorUrn | None = None,
    dsc_ad_account: AccountUrn | None = None,
    ids: Annotated[Restli[list[str]] | None, doc("List(urn:li:share:1,urn:li:share:2)")] = None,
    sort_by: Literal["LAST_MODIFIED", "CREATED"] = "LAST_MODIFIED",
    view_context: Literal["READER", "AUTHOR"] = "READER",
) -> Json:
    """List what a company page has posted, latest first, ads included. There is no search by text."""
    linkedin.check_finder(request, {None: "ids", "author": "author sortBy?", "dscAdAccount": "dscAdAccount"})
    if ids is not None:
        return linkedin.batch(ids, partial(get_post, world))
    if author:
        posts = world.all(Post, author_id=rules.require_actor(world, author, "author").id)
    else:
        posts = world.all(Post, ad_account_id=dsc_ad_account)
    posts.sort(key=lambda post: post.created_at if sort_by == "CREATED" else post.last_modified_at, reverse=True)
    return linkedin.collection(page, posts, partial(present.post, world))


@api.post(
    "/posts/{post_urn}",
    wrapper="patch",
    example={"patch": {"$set": {"commentary": "Doors open at ten."}}},
    status=204,
    read_back="get_post",
)
def update_post(world: World, post_urn: str, body: Patch) -> None:
    """Edit or correct a LinkedIn post. Only commentary, contentLandingPage and contentCallToActionLabel can change:
    the link card cannot."""
    post = urns.post(world, post_urn)
    rules.acting_as(world, post.author_id)
    rules.edit(world, post, **linkedin.patched(PostChanges, present.post(world, post), body).fields())


@api.delete("/posts/{post_urn}", status=204)
def delete_post(world: World, post_urn: str) -> None:
    """Take down a LinkedIn post for good, with its comments and reactions."""
    post = urns.post(world, post_urn)
    rules.acting_as(world, post.author_id)
    rules.remove(world, post)
