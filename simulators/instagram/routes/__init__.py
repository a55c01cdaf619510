from simulators.families.meta_accounts import PAGES, serve_pages, serve_user
from simulators.families.meta_graph import Graph, Nodes
from simulators.instagram import APP
from simulators.instagram.records import Account, Comment, Container, Media, Slide

api = Graph(
    APP,
    page_id=PAGES,
    ig_user_id=Nodes(r"1784\d+", (Account,)),
    container_id=Nodes(r"179\d+", (Container,)),
    media_id=Nodes(r"180\d+", (Media,)),
    child_id=Nodes(r"181\d+", (Slide,)),
    comment_id=Nodes(r"182\d+", (Comment,)),
)

serve_user(api)
serve_pages(api)
