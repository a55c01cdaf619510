from simulators.facebook_pages import APP
from simulators.facebook_pages.records import Comment, Photo, Post
from simulators.families.meta_accounts import PAGES
from simulators.families.meta_graph import Graph, Nodes

api = Graph(
    APP,
    page_id=PAGES,
    post_id=Nodes(r"10\d+_\d+", (Post,)),
    photo_id=Nodes(r"121\d+", (Photo,)),
    comment_id=Nodes(r"122\d+_\d+", (Comment,)),
    object_id=Nodes(r"\d+_\d+", (Post, Comment)),
)
