"""The help centre: categories hold folders, which hold articles."""

from typing import Annotated, Any, Literal

from simulators.core import Body, Json, Page, Resource, Text, World, doc
from simulators.core.filters import AllOf, Compare, select
from simulators.freshdesk import present, rules
from simulators.freshdesk.records import Article, Category, Folder
from simulators.freshdesk.routes import api

Publication = Annotated[Literal[1, 2], doc("1 draft, 2 published")]


class CategoryFields(Body):
    name: Text
    description: str | None = None


class FolderChanges(Body):
    name: Text | None = None
    description: str | None = None
    visibility: Annotated[Literal[1, 2, 3], doc("1 everyone, 2 signed-in users, 3 agents")] = 1


class NewFolder(FolderChanges):
    name: Text


class ArticleChanges(Body):
    title: Text | None = None
    description: Annotated[Text | None, doc("HTML")] = None
    status: Publication | None = None
    tags: list[str] = []


class NewArticle(ArticleChanges):
    title: Text
    description: Annotated[Text, doc("HTML")]
    status: Publication


def delete_folder(world: World, folder: Folder) -> None:
    for article in world.all(Article, folder_id=folder.id):
        world.delete(article)
    world.delete(folder)


def delete_category(world: World, category: Category) -> None:
    for folder in world.all(Folder, category_id=category.id):
        delete_folder(world, folder)
    world.delete(category)


categories = Resource(api, present.ENVELOPE, Category, "/solutions/categories/{category_id}")
categories.listing("List the knowledge base's categories.")
categories.get("Get a knowledge base category.")
categories.create("Create a knowledge base category.", CategoryFields, example={"name": "Shipping"})
categories.update("Rename a knowledge base category.", CategoryFields, example={"name": "Getting started"})
categories.delete("Delete a knowledge base category with all that it holds.", delete_category)

folders = Resource(api, present.ENVELOPE, Folder, "/solutions/folders/{folder_id}", present.folder)
folders.get("Get a knowledge base folder.")
folders.update("Rename a knowledge base folder or change who sees it.", FolderChanges, example={"visibility": 2})
folders.delete("Delete a knowledge base folder with its articles.", delete_folder)

articles = Resource(api, present.ENVELOPE, Article, "/solutions/articles/{article_id}", present.article)
articles.get("Read a knowledge base article.")
articles.update(
    "Edit, publish or unpublish a knowledge base article.",
    ArticleChanges,
    example={"status": 1},
    read_back="get_article",
)
articles.delete("Delete a knowledge base article.")


@api.get("/solutions/categories/{category_id}/folders")
def list_folders(world: World, page: Page, category_id: str) -> Any:
    """List the folders of a knowledge base category."""
    return folders.show_page(world, page, world.all(Folder, category_id=world.require(Category, category_id).id))


@api.post("/solutions/categories/{category_id}/folders", example={"name": "Returns", "visibility": 1}, status=201)
def create_folder(world: World, category_id: str, body: NewFolder) -> Json:
    """Create a knowledge base folder."""
    category = world.require(Category, category_id)
    return present.folder(world, rules.create(world, Folder, category_id=category.id, **body.given()))


@api.get("/solutions/folders/{folder_id}/articles")
def list_articles(world: World, page: Page, folder_id: str) -> Any:
    """List the articles in a knowledge base folder, with their text."""
    return articles.show_page(world, page, world.all(Article, folder_id=world.require(Folder, folder_id).id))


@api.post(
    "/solutions/folders/{folder_id}/articles",
    example={"title": "Returning a parcel", "description": "<p>Use the label.</p>", "status": 2},
    status=201,
)
def create_article(world: World, folder_id: str, body: NewArticle) -> Json:
    """Write a knowledge base (help centre) article."""
    folder = world.require(Folder, folder_id)
    return present.article(world, rules.create(world, Article, folder_id=folder.id, **body.given()))


@api.get("/search/solutions", query={"term": "password"})
def search_articles(world: World, term: Text) -> list[Json]:
    """Search the knowledge base for articles that hold some words."""
    every_word = AllOf(tuple(Compare("text", "contains", word) for word in term.split()))
    found = select(world.all(Article), every_word, lambda article, _: [article.title, article.description])
    return [present.article(world, article) for article in found]
