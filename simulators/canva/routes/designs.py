from typing import Annotated, Literal, TypeVar

from simulators.canva import present, rules
from simulators.canva.records import Asset, BrandTemplate, Design
from simulators.canva.records import Page as DesignPage
from simulators.canva.routes import Order, PageNumbers, Title, api, in_order
from simulators.core import ApiError, Body, Json, Page, World, doc

A = TypeVar("A", Design, BrandTemplate)

Ownership = Literal["any", "owned", "shared"]
Side = Annotated[int | None, doc("Pixels, for a custom type", ge=40, le=8000)]
SQUARE = (1080, 1080)
# The fields that each way of creating a design takes.
CREATIONS = {
    "type_and_asset": {"design_type", "asset_id", "title"},
    "design": {"design_id", "page_numbers"},
    "brand_template": {"brand_template_id", "page_numbers"},
}


class Shape(Body):
    type: Literal["preset", "custom"]
    name: Annotated[Literal["doc", "email", "presentation", "whiteboard"] | None, doc("For a preset")] = None
    width: Side = None
    height: Side = None

    def size(self) -> tuple[int, int]:
        if self.type == "preset" and self.name and not (self.width or self.height):
            return rules.PRESETS[self.name]
        if self.type == "custom" and self.width and self.height and not self.name:
            return self.width, self.height
        raise ApiError("A preset takes a name, and a custom type a width and a height.", field="design_type")


class NewDesign(Body):
    type: Literal["type_and_asset", "design", "brand_template"] = "type_and_asset"
    design_type: Shape | None = None
    asset_id: str | None = None
    title: Title = ""
    design_id: str | None = None
    brand_template_id: str | None = None
    page_numbers: PageNumbers = None


class Publication(Body):
    design_id: str


def _found(world: World, kind: type[A], query: str, ownership: Ownership, order: str) -> list[A]:
    def is_wanted(artwork: A) -> bool:
        text = " ".join([artwork.title, *map(artwork.text_of, artwork.pages)]).lower()
        is_mine = artwork.owner_id == rules.me(world).id
        return all(word in text for word in query.lower().split()) and ownership in (
            "any",
            "owned" if is_mine else "shared",
        )

    return in_order(filter(is_wanted, world.all(kind, trashed=False)), order)


@api.get("/designs", query={"limit": 100})
def list_designs(
    world: World,
    page: Page,
    query: str = "",
    ownership: Ownership = "any",
    sort_by: Order | Literal["relevance"] = "relevance",
) -> Json:
    """List or search designs (artwork, flyers, slides, social posts) by their title or text. Times are Unix seconds."""
    return present.listing(page, _found(world, Design, query, ownership, sort_by), present.design)


@api.get("/designs/{design_id}")
def get_design(world: World, design_id: str) -> Json:
    """Read a design's title, owner, links and when it was last edited. To read its text, export it."""
    return {"design": present.design(rules.live(world, Design, design_id))}


@api.post(
    "/designs", example={"design_type": {"type": "custom", "width": 1080, "height": 1350}, "title": "Launch post"}
)
def create_design(world: World, body: NewDesign) -> Json:
    """Create a blank design or one from an image, or copy a design (type design) or a brand template (type
    brand_template). To fill in a template's fields, use autofill instead.
    """
    if extra := sorted(body.model_fields_set - CREATIONS[body.type] - {"type"}):
        raise ApiError(f"The type {body.type} does not take {', '.join(extra)}.", reason="unknown_parameter")
    source: Design | BrandTemplate
    if body.design_id:
        source = rules.live(world, Design, body.design_id)
    elif body.brand_template_id:
        source = rules.live(world, BrandTemplate, body.brand_template_id)
    else:
        return {"design": present.design(_blank(world, body))}
    return {
        "design": present.design(rules.copy(world, source, pages=rules.chosen_pages(source.pages, body.page_numbers)))
    }


def _blank(world: World, body: NewDesign) -> Design:
    if not body.design_type and not body.asset_id:
        raise ApiError("Give design_type or asset_id, or the id of what to copy.", reason="missing")
    width, height = body.design_type.size() if body.design_type else SQUARE
    return rules.create(
        world,
        Design,
        title=body.title,
        design_type=(body.design_type and body.design_type.name) or "custom",
        pages=[DesignPage(width=width, height=height)],
        source_id=body.asset_id and rules.live(world, Asset, body.asset_id).id,
    )


@api.get("/designs/{design_id}/pages")
def list_design_pages(
    world: World,
    design_id: str,
    offset: Annotated[int, doc("The first page to give, from 1", ge=1, le=500)] = 1,
    limit: Annotated[int, doc(ge=1, le=200)] = 50,
) -> Json:
    """List a design's pages (slides) and their dimensions."""
    design = rules.live(world, Design, design_id)
    if offset > len(design.pages):
        raise ApiError(f"The design has {len(design.pages)} pages.", code="offset_too_large")
    items = [
        {
            "index": number,
            "page_number": number,
            "dimensions": {"width": page.width, "height": page.height},
            "design_type": design.design_type,
        }
        for number, page in enumerate(design.pages, 1)
    ]
    return {"items": items[offset - 1 :][:limit]}


@api.get("/designs/{design_id}/export-formats")
def get_export_formats(world: World, design_id: str) -> Json:
    """See which file types a design can be exported as."""
    return {"formats": {type: {} for type in rules.formats(rules.live(world, Design, design_id))}}


@api.get("/designs/{design_id}/dataset")
def get_design_dataset(world: World, design_id: str) -> Json:
    """List the data fields that autofill can set in a copy of a design."""
    return present.dataset(rules.live(world, Design, design_id))


@api.get("/brand-templates")
def list_brand_templates(
    world: World,
    page: Page,
    query: str = "",
    ownership: Ownership = "any",
    sort_by: Order | Literal["relevance"] = "relevance",
    dataset: Annotated[Literal["any", "non_empty"], doc("non_empty: only those that autofill can use")] = "any",
) -> Json:
    """List or search the team's brand templates, such as those for flyers, certificates and social posts."""
    found = _found(world, BrandTemplate, query, ownership, sort_by)
    return present.listing(
        page, [template for template in found if template.dataset or dataset == "any"], present.template
    )


@api.get("/brand-templates/{brand_template_id}")
def get_brand_template(world: World, brand_template_id: str) -> Json:
    """Read a brand template's title, links and dates."""
    return {"brand_template": present.template(rules.live(world, BrandTemplate, brand_template_id))}


@api.get("/brand-templates/{brand_template_id}/dataset")
def get_brand_template_dataset(world: World, brand_template_id: str) -> Json:
    """List the names and types of the data fields (placeholders) that autofill can set in a brand template."""
    return present.dataset(rules.live(world, BrandTemplate, brand_template_id))


@api.post("/brand-templates", example={"design_id": "<design_id>"})
def publish_brand_template(world: World, body: Publication) -> Json:
    """Publish a design as a brand template for the team to reuse."""
    return {"brand_template": present.template(rules.publish(world, rules.live(world, Design, body.design_id)))}
