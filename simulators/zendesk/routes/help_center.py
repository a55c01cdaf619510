from typing import Annotated, Any

from simulators.core import ApiError, Csv, Json, NotFound, Page, Request, Resource, Text, World, doc
from simulators.core.filters import AllOf, Compare, select
from simulators.families.support import every, live
from simulators.zendesk import APP, people, present
from simulators.zendesk.records import Article, Section
from simulators.zendesk.routes import Fields, api
from simulators.zendesk.store import STORE


class ArticleSettings(Fields):
    section_id: str | None = None
    author_id: str | None = None
    promoted: bool = False
    label_names: list[str] = []
    user_segment_id: Annotated[str | None, doc(f"Null for everyone, {present.STAFF_SEGMENT} for staff only")] = None
    permission_group_id: Annotated[str, doc("Who may edit it")] = present.PERMISSION_GROUP

    def resolved(self) -> dict[str, Any]:
        if self.user_segment_id not in (None, present.STAFF_SEGMENT):
            raise NotFound("user segment", str(self.user_segment_id), field="user_segment_id")
        if self.permission_group_id != present.PERMISSION_GROUP:
            raise NotFound("permission group", self.permission_group_id, field="permission_group_id")
        return self.given("permission_group_id", "locale")


class NewArticle(ArticleSettings):
    title: Text
    body: Annotated[str, doc("HTML")] = ""
    locale: Annotated[str, doc(pattern="(?i)^en-us$")] = "en-us"
    draft: bool = False


class Translation(Fields):
    title: Text | None = None
    body: Annotated[str, doc("HTML")] = ""
    draft: bool = False
    outdated: bool = False


articles = Resource(api, present.ENVELOPE, Article, "/help_center/articles/{article_id}", present.article)
articles.update(
    "Move a help centre article, or change its labels or audience. Its words and draft state are in its translation.",
    ArticleSettings,
    lambda world, article, body: STORE.change(world, live(world, Article, article.id), **body.resolved()),
    example={"article": {"label_names": ["account"]}},
    read_back="get_article",
)
articles.delete(
    "Archive a help centre article.",
    lambda world, article: STORE.change(world, live(world, Article, article.id), archived=True),
)


@api.get("/help_center/articles/{article_id}")
def get_article(world: World, article_id: str) -> Any:
    """Read a help centre (knowledge base) article."""
    return articles.show(world, live(world, Article, article_id))


@api.get("/help_center/sections")
def list_sections(world: World, request: Request, page: Page) -> Json:
    """List the sections of the help centre, which hold its articles."""
    return present.listing(world, request, page, "sections", world.all(Section))


@api.get("/help_center/articles")
def list_articles(world: World, request: Request, page: Page, label_names: Csv[str] | None = None) -> Json:
    """List the help centre (knowledge base) articles with their text, drafts included."""
    found = [article for article in every(world, Article) if set(label_names or ()) <= set(article.label_names)]
    return present.listing(world, request, page, "articles", found, present.article)


@api.get("/help_center/articles/search", query={"query": "password"})
def search_articles(world: World, request: Request, page: Page, query: Text, section: str | None = None) -> Json:
    """Search the published help centre articles for some words."""
    published = [article for article in every(world, Article, section_id=section) if not article.draft]
    every_word = AllOf(tuple(Compare("text", "contains", word.strip('"')) for word in query.split()))
    found = select(published, every_word, lambda article, _: [article.title, article.body, *article.label_names])
    return present.listing(
        world,
        request,
        page,
        "results",
        found,
        lambda world, each: present.article(world, each) | {"result_type": "article"},
    )


@api.post(
    "/help_center/sections/{section_id}/articles",
    wrapper="article",
    example={"article": {"title": "Returning a parcel", "body": "<p>Use the label.</p>", "draft": True}},
    status=201,
)
def create_article(world: World, section_id: str, body: NewArticle) -> Any:
    """Write a help centre (knowledge base) article. It is published unless it is a draft."""
    fields = {"author_id": people.me(world).id, **body.resolved(), "section_id": world.require(Section, section_id).id}
    return articles.show(world, STORE.create(world, Article, **fields))


@api.put(
    "/help_center/articles/{article_id}/translations/{locale}",
    wrapper="translation",
    example={"translation": {"body": "<p>Write to us by email.</p>"}},
)
def update_article_translation(world: World, article_id: str, locale: str, body: Translation) -> Json:
    """Edit the title or text of a help centre article, or publish or unpublish it. The locale is en-us."""
    if locale.lower() != "en-us":
        raise ApiError("The help centre has only the locale en-us.", status=404, reason="not_found")
    article = STORE.change(world, live(world, Article, article_id), **body.given())
    words = {
        name: value for name, value in APP.wire(article).items() if name in (*Translation.model_fields, "updated_at")
    }
    return {"translation": {"source_id": int(article.id), "source_type": "Article", "locale": "en-us", **words}}
