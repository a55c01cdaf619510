from typing import Annotated, Any, Literal

from simulators.core import Body, Json, Page, Resource, Text, World, doc
from simulators.core.filters import AllOf, Compare, select
from simulators.intercom import NUMBERED, present
from simulators.intercom.records import Admin, Article, Collection
from simulators.intercom.routes import api
from simulators.intercom.rules import STORE


class ArticleChanges(Body):
    title: Text | None = None
    description: str | None = None
    body: Annotated[str, doc("HTML")] = ""
    author_id: str | None = None
    state: Literal["draft", "published"] = "draft"
    parent_id: Annotated[str | None, doc("Its collection")] = None
    parent_type: Literal["collection"] | None = None

    def resolved(self, world: World) -> dict[str, Any]:
        if self.author_id is not None:
            world.require(Admin, self.author_id, field="author_id")
        return self.given("parent_type")


class NewArticle(ArticleChanges):
    title: Text
    author_id: str


class NewCollection(Body):
    name: Text
    description: str | None = None


articles = Resource(api, present.ENVELOPE, Article, "/articles/{article_id}", present.article)
articles.listing("List the help centre (knowledge base) articles with their text, drafts included.", paging=NUMBERED)
articles.get("Read a help centre article.")
articles.create(
    "Write a help centre (knowledge base) article. It is a draft unless its state is published.",
    NewArticle,
    lambda world, body: STORE.create(world, Article, **body.resolved(world)),
    example={"title": "Returning a parcel", "body": "<p>Use the label.</p>", "author_id": "<admin_id>"},
)
articles.update(
    "Edit, move, publish or unpublish a help centre article.",
    ArticleChanges,
    lambda world, article, body: STORE.change(world, article, **body.resolved(world)),
    example={"state": "draft"},
    read_back="get_article",
)
articles.delete("Delete a help centre article.")


@api.get("/articles/search", query={"phrase": "password"}, paging=NUMBERED)
def search_articles(
    world: World, page: Page, phrase: Text, state: Literal["published", "draft", "all"] = "all"
) -> Json:
    """Search the help centre for articles that hold some words."""
    candidates = [article for article in world.all(Article) if state in ("all", article.state)]
    every_word = AllOf(tuple(Compare("text", "contains", word) for word in phrase.split()))
    found = page.of(select(candidates, every_word, lambda each, _: [each.title, each.description, each.body]))
    data = {"articles": [present.article(world, article) for article in found.items]}
    return {"type": "list", "data": data} | present.by_number(found)


collections = Resource(api, present.ENVELOPE, Collection, "/help_center/collections/{collection_id}")
collections.listing("List the help centre's collections, which hold its articles.", paging=NUMBERED)
collections.create("Create a help centre collection.", NewCollection, example={"name": "Shipping"})
