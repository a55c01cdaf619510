"""Work that Canva does in the background. Each job is reported as in progress, and is done by the first poll."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from simulators.canva import APP, DOWNLOAD_HOST, present, rules
from simulators.canva.records import UPLOADS, Action, Asset, BrandTemplate, Design, Export, FileType, Job, Page
from simulators.canva.routes import PageNumbers, Title, api
from simulators.canva.routes.designs import Shape
from simulators.core import ApiError, Body, Json, NotFound, Reply, Request, Router, World, doc

Pixels = Annotated[int | None, doc(ge=40, le=25_000)]
Position = Annotated[int, doc("0 is the start", ge=0)]

OPTIONS = {
    "pdf": {"export_quality", "size"},
    "jpg": {"export_quality", "quality", "width", "height"},
    "png": {"export_quality", "width", "height", "lossless", "transparent_background", "as_single_image"},
    "gif": {"export_quality", "width", "height"},
    "pptx": set(),
}
EXPORT_ERRORS = {
    "license_required": "The design contains premium elements that have not been purchased.",
    "approval_required": "The design needs a reviewer's approval before it can be exported.",
}

downloads = Router(APP, origin=f"https://{DOWNLOAD_HOST}")


class Cell(Body):
    type: Literal["string", "number", "boolean", "date"]
    value: str | float | bool | None = None


class Row(Body):
    cells: list[Cell]


class Table(Body):
    rows: list[Row]


class Value(Body):
    type: Literal["text", "image", "chart"]
    text: str | None = None
    asset_id: str | None = None
    chart_data: Table | None = None

    def stored(self) -> tuple[str, Any]:
        rows = self.chart_data and [[cell.value for cell in row.cells] for row in self.chart_data.rows]
        given = {"text": self.text, "image": self.asset_id, "chart": rows}
        if [type for type, value in given.items() if value is not None] != [self.type]:
            raise ApiError(
                "A text takes text, an image asset_id, and a chart chart_data.", code="autofill_data_invalid"
            )
        return self.type, given[self.type]


class Autofill(Body):
    type: Literal["create_from_brand_template", "create_from_design"] = "create_from_brand_template"
    brand_template_id: str | None = None
    design_id: str | None = None
    title: Annotated[Title | None, doc("The template's if left out")] = None
    data: Annotated[dict[str, Value], doc("By the field names in the dataset")]


class Format(Body):
    type: FileType
    pages: PageNumbers = None
    export_quality: Literal["regular", "pro"] | None = None
    size: Annotated[Literal["a4", "a3", "letter", "legal"] | None, doc("For a pdf")] = None
    quality: Annotated[int | None, doc("Required for a jpg", ge=1, le=100)] = None
    width: Pixels = None
    height: Pixels = None
    lossless: bool | None = None
    transparent_background: bool | None = None
    as_single_image: bool | None = None


class NewExport(Body):
    design_id: str
    format: Format


class Resize(Body):
    design_id: str
    design_type: Shape


class Upload(Body):
    name: Title
    url: Annotated[str, doc(pattern=r"^https?://\S+$", max_length=2048)]


class Source(Body):
    type: Literal["design"]
    design_id: str
    page_numbers: PageNumbers = None


class Insertion(Body):
    type: Literal["insert_pages"]
    source: Source
    after_page_number: Annotated[Position | None, doc("The end if left out")] = None

    def applied(self, world: World, pages: list[Page]) -> list[Page]:
        source = rules.live(world, Design, self.source.design_id)
        added = [
            page.but(text=source.text_of(page)) for page in rules.chosen_pages(source.pages, self.source.page_numbers)
        ]
        after = len(pages) if self.after_page_number is None else _within(pages, self.after_page_number)
        return [*pages[:after], *added, *pages[after:]]


class Movement(Body):
    type: Literal["move_pages"]
    from_page_numbers: Annotated[list[int], doc(min_length=1)]
    to_after_page_number: Position

    def applied(self, world: World, pages: list[Page]) -> list[Page]:
        moved = rules.chosen_pages(pages, list(dict.fromkeys(self.from_page_numbers)))
        after = _within(pages, self.to_after_page_number)
        before = _without(pages[:after], self.from_page_numbers)
        return [*before, *moved, *_without(pages, self.from_page_numbers)[len(before) :]]


class Deletion(Body):
    type: Literal["delete_pages"]
    page_numbers: Annotated[list[int], doc(min_length=1)]

    def applied(self, world: World, pages: list[Page]) -> list[Page]:
        rules.chosen_pages(pages, self.page_numbers)
        return _without(pages, self.page_numbers)


class Merge(Body):
    type: Literal["create_new_design", "modify_existing_design"]
    design_id: Annotated[str | None, doc("The design to modify")] = None
    title: Annotated[Title | None, doc("Required for a new design")] = None
    operations: Annotated[
        list[Annotated[Insertion | Movement | Deletion, doc(discriminator="type")]], doc(min_length=1)
    ]


def _within(pages: list[Page], position: int) -> int:
    rules.chosen_pages(pages, [position] if position else None)
    return position


def _without(pages: list[Page], numbers: list[int]) -> list[Page]:
    return [page for number, page in enumerate(pages, 1) if number not in numbers]


def _started(world: World, action: Action, result: Design | Asset) -> Json:
    return {"job": {"id": rules.add_job(world, action, result).id, "status": "in_progress"}}


def _result_id(world: World, action: Action, job_id: str) -> str:
    job = world.first(Job, id=job_id, action=action)
    if job is None:
        raise NotFound("job", job_id)
    return job.result_id


def _made_design(world: World, action: Action, job_id: str, **extra: str) -> Json:
    design = world.require(Design, _result_id(world, action, job_id))
    result = {**extra, "design": present.design(design) | {"url": present.design_url(design.id)}}
    return {"job": {"id": job_id, "status": "success", "result": result}}


@api.post(
    "/autofills",
    example={
        "brand_template_id": "<brand_template_id>",
        "title": "Welcome, Ada",
        "data": {"name": {"type": "text", "text": "Ada Byron"}, "photo": {"type": "image", "asset_id": "<asset_id>"}},
    },
)
def create_autofill(world: World, body: Autofill) -> Json:
    """Make a design (flyer, certificate, poster, social card) by filling in a brand template's data fields. Fields
    that are left out keep their placeholder. Get the job afterwards for the design's id and link.
    """
    source: Design | BrandTemplate
    if body.type == "create_from_design" and body.design_id and not body.brand_template_id:
        source = rules.live(world, Design, body.design_id)
    elif body.type == "create_from_brand_template" and body.brand_template_id and not body.design_id:
        source = rules.live(world, BrandTemplate, body.brand_template_id)
    else:
        raise ApiError("Give brand_template_id, or design_id with the type create_from_design.", reason="missing")
    values = {name: value.stored() for name, value in body.data.items()}
    return _started(world, "autofill", rules.autofill(world, source, values, title=body.title or source.title))


@api.get("/autofills/{job_id}", using={"job_id": "autofill_id"})
def get_autofill(world: World, job_id: str) -> Json:
    """Get the design that an autofill job made, with its id and link."""
    return _made_design(world, "autofill", job_id, type="create_design")


@api.post("/exports", example={"design_id": "<design_id>", "format": {"type": "pdf"}})
def create_export(world: World, body: NewExport) -> Json:
    """Export a design, or some of its pages, as a PDF, images or slides. Get the job afterwards for the links."""
    type, options = body.format.type, body.format.model_dump(exclude_none=True, exclude={"type", "pages"})
    if extra := sorted(options.keys() - OPTIONS[type]):
        raise ApiError(f"A {type} export does not take {', '.join(extra)}.", reason="unknown_parameter")
    if type == "jpg" and "quality" not in options:
        raise ApiError("A jpg export needs a quality, from 1 to 100.", reason="missing")
    export = rules.export(world, rules.live(world, Design, body.design_id), type, body.format.pages, **options)
    return {"job": {"id": export.id, "status": "in_progress"}}


@api.get("/exports/{export_id}")
def get_export(world: World, request: Request, export_id: str) -> Json:
    """Get an export's download links: one for a PDF, and one a page for images. A job can also have failed."""
    export = world.require(Export, export_id)
    if export.error:
        error = {"code": export.error, "message": EXPORT_ERRORS[export.error]}
        return {"job": {"id": export.id, "status": "failed", "error": error}}
    origin = replace(request, host=DOWNLOAD_HOST).origin
    urls = [f"{origin}/{export.design_id}/{export.id}/{name}" for name in export.files]
    return {"job": {"id": export.id, "status": "success", "urls": urls}}


@downloads.get("/{design_id}/{export_id}/{file_name}")
def download_export(world: World, design_id: str, export_id: str, file_name: str) -> Reply:
    """Download an exported file by its link, to read the text in a design."""
    export = world.first(Export, id=export_id, design_id=design_id)
    if export is None or file_name not in export.files:
        raise NotFound("file", file_name)
    return Reply(export.files[file_name], media_type="text/plain")


@api.post(
    "/resizes", example={"design_id": "<design_id>", "design_type": {"type": "custom", "width": 1080, "height": 1920}}
)
def create_resize(world: World, body: Resize) -> Json:
    """Make a copy of a design in another size, such as a story or a square post. Get the job afterwards for it."""
    design, (width, height) = rules.live(world, Design, body.design_id), body.design_type.size()
    if {design.design_type, body.design_type.name} & {"doc", "email"}:
        raise ApiError("Docs and emails cannot be resized, nor made by resizing.", code="unsupported_design_type")
    pages = [page.but(width=width, height=height) for page in design.pages]
    return _started(
        world, "resize", rules.copy(world, design, pages=pages, design_type=body.design_type.name or "custom")
    )


@api.get("/resizes/{job_id}", using={"job_id": "resize_id"})
def get_resize(world: World, job_id: str) -> Json:
    """Get the design that a resize job made."""
    return _made_design(world, "resize", job_id)


@api.post(
    "/merges",
    example={
        "type": "create_new_design",
        "title": "Short deck",
        "operations": [
            {"type": "insert_pages", "source": {"type": "design", "design_id": "<design_id>", "page_numbers": [1]}}
        ],
    },
)
def create_merge(world: World, body: Merge) -> Json:
    """Combine pages from designs into a new one, or insert, reorder and delete a design's pages (slides). Operations
    apply in order. Get the job afterwards for the design.
    """
    is_new = body.type == "create_new_design"
    if is_new == bool(body.design_id) or (is_new and not body.title):
        raise ApiError(
            "A new design takes a title and no design_id. Modifying one takes its design_id.", reason="missing"
        )
    design = rules.live(world, Design, body.design_id) if body.design_id else None
    pages = list(design.pages) if design else []
    for operation in body.operations:
        pages = rules.checked_pages(operation.applied(world, pages))
    if design:
        return _started(world, "merge", rules.change(world, design, pages=pages, title=body.title or design.title))
    return _started(world, "merge", rules.create(world, Design, pages=pages, title=body.title))


@api.get("/merges/{job_id}", using={"job_id": "merge_id"})
def get_merge(world: World, job_id: str) -> Json:
    """Get the design that a merge job made or changed."""
    return _made_design(world, "merge", job_id)


@api.post("/url-asset-uploads", example={"name": "Shop front", "url": "https://photos.example/front.jpg"})
def create_asset_upload(world: World, body: Upload) -> Json:
    """Upload an image (photo, logo) from a URL, for use in autofill. Get the job afterwards for the asset's id."""
    return _started(world, "upload", rules.create(world, Asset, folder_id=UPLOADS, **body.given()))


@api.get("/url-asset-uploads/{job_id}", using={"job_id": "upload_id"})
def get_asset_upload(world: World, job_id: str) -> Json:
    """Get the image asset that an upload job made."""
    asset = world.require(Asset, _result_id(world, "upload", job_id))
    return {"job": {"id": job_id, "status": "success", "asset": present.asset(asset)}}
