from typing import Literal

from simulators.confluence import present, rules
from simulators.confluence.records import Page
from simulators.confluence.routes import BodyFormat, v1, v2
from simulators.core import CamelBody, Json, NotFound, Request, Text, World, paging


class Label(CamelBody):
    prefix: Literal["global"] = "global"
    name: Text


def _in_use(world: World) -> list[str]:
    return sorted({name for page in world.all(Page) if not page.gone() for name in page.labels})


@v2.get("/labels")
def list_labels(world: World, request: Request, page: paging.Page) -> Json:
    """List the labels (tags) in use in the wiki."""
    return present.listing(request, page, _in_use(world), present.label)


@v2.get("/labels/{label_id}/pages")
def list_labelled_pages(
    world: World, request: Request, page: paging.Page, label_id: str, body_format: BodyFormat = None
) -> Json:
    """List the wiki pages that carry a label, by the label's id.
    Archived pages and drafts are left out: /pages lists them by status.
    """
    name = next((name for name in _in_use(world) if present.label(name)["id"] == label_id), None)
    if name is None:
        raise NotFound("label", label_id)
    found = [item for item in world.all(Page, status="current") if name in item.labels]
    return present.listing(request, page, found, lambda item: present.page(world, item, body_format))


@v2.get("/pages/{page_id}/labels")
def list_page_labels(world: World, request: Request, page: paging.Page, page_id: str) -> Json:
    """List the labels (tags) on a wiki page."""
    return present.listing(request, page, rules.live_page(world, page_id).labels, present.label)


@v1.post("/content/{page_id}/label", example=[{"prefix": "global", "name": "reviewed"}])
def add_labels(world: World, page_id: str, body: list[Label] | Label) -> Json:
    """Add labels (tags) to a wiki page. A label is one word: join several with hyphens."""
    names = [label.name for label in (body if isinstance(body, list) else [body])]
    labels = rules.label(world, rules.live_page(world, page_id), names).labels
    return {"results": [present.label(name) for name in labels], "size": len(labels)}


@v1.delete("/content/{page_id}/label/{label}", status=204)
def remove_label(world: World, page_id: str, label: str) -> None:
    """Remove a label (tag) from a wiki page."""
    found = rules.live_page(world, page_id)
    if label.lower() not in found.labels:
        raise NotFound("label", label)
    world.update(found, labels=[name for name in found.labels if name != label.lower()])


@v1.delete("/content/{page_id}/label", query={"name": "<label>"}, status=204)
def remove_label_by_query(world: World, page_id: str, name: str) -> None:
    """Remove a label from a wiki page, where its name would not fit in a path."""
    remove_label(world, page_id, name)
