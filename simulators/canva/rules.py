"""Canva's business rules. The routes and the seed builders both go through here."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from simulators.canva.records import (
    ROOT,
    UPLOADS,
    Action,
    Artwork,
    Asset,
    BrandTemplate,
    Design,
    Export,
    FileType,
    Folder,
    Job,
    Page,
    Reply,
    Thread,
    User,
)
from simulators.core import ApiError, Json, NotFound, World

Filed = Folder | Design | Asset | BrandTemplate
F = TypeVar("F", bound=Filed)

KINDS: tuple[type[Filed], ...] = (Folder, Design, Asset, BrandTemplate)
PRESETS = {"doc": (816, 1056), "email": (600, 800), "presentation": (1920, 1080), "whiteboard": (3840, 2160)}
MAX_PAGES = 500
MAX_REPLIES = 100


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def live(world: World, kind: type[F], id: str) -> F:
    item = world.require(kind, id)
    if item.trashed:
        raise NotFound(kind.__kind__.name.replace("_", " "), id)
    return item


def create(world: World, kind: type[F], /, **fields: Any) -> F:
    stamps: Json = {
        "id": world.new_id(kind),
        "owner_id": me(world).id,
        "created_at": world.now,
        "updated_at": world.now,
    }
    require_folder(world, fields.get("folder_id", ROOT))
    return world.add(kind(**stamps | fields))


def change(world: World, item: F, /, **fields: Any) -> F:
    return world.update(item, **fields, updated_at=world.now)


def require_folder(world: World, folder_id: str) -> None:
    if folder_id not in (ROOT, UPLOADS):
        live(world, Folder, folder_id)


def contents(world: World, folder_id: str) -> list[Filed]:
    return [item for kind in KINDS for item in world.all(kind, folder_id=folder_id, trashed=False)]


def move(world: World, item_id: str, folder_id: str) -> Filed:
    """Filing a design does not count as modifying it."""
    item = next((live(world, kind, item_id) for kind in KINDS if world.get(kind, item_id)), None)
    if item is None:
        raise NotFound("item", item_id)
    require_folder(world, folder_id)
    above = world.get(Folder, folder_id)
    while above:
        if above.id == item.id:
            raise ApiError("A folder cannot be moved into itself.", field="to_folder_id")
        above = world.get(Folder, above.folder_id)
    return world.update(item, folder_id=folder_id)


def delete_folder(world: World, folder: Folder) -> None:
    """Your own content goes to the trash, and other people's back to the top of their projects."""
    with world.consequences():
        for item in contents(world, folder.id):
            if isinstance(item, Folder):
                delete_folder(world, item)
            elif item.owner_id != me(world).id:
                world.update(item, folder_id=ROOT)
    # Content that is lost with its folder counts as the caller's own doing.
    for item in contents(world, folder.id):
        world.update(item, trashed=True)
    world.update(folder, trashed=True)


def chosen_pages(pages: Sequence[Page], numbers: Sequence[int] | None) -> list[Page]:
    if beyond := [number for number in numbers or () if not 1 <= number <= len(pages)]:
        raise ApiError(f"There is no page {beyond[0]}: the design has {len(pages)}.", code="page_not_found")
    return [pages[number - 1] for number in numbers] if numbers else list(pages)


def checked_pages(pages: list[Page]) -> list[Page]:
    if not 1 <= len(pages) <= MAX_PAGES:
        raise ApiError(f"A design must have between 1 and {MAX_PAGES} pages.")
    return pages


def copy(world: World, source: Design | BrandTemplate, **changes: Any) -> Design:
    fields = source.model_dump(include={"title", "design_type", "pages", "dataset", "data", "export_block"})
    return create(world, Design, **fields | {"source_id": source.id} | changes)


def publish(world: World, design: Design) -> BrandTemplate:
    return create(world, BrandTemplate, **design.model_dump(include={"title", "design_type", "pages", "dataset"}))


def autofill(
    world: World, source: Design | BrandTemplate, values: Mapping[str, tuple[str, Any]], **changes: Any
) -> Design:
    """`values` gives each field's type and value. A field that is left out keeps what the source shows."""
    _check_fill(world, source, values)
    kept = source.data if isinstance(source, Design) else {}
    return copy(world, source, data={**kept, **{name: value for name, (_, value) in values.items()}}, **changes)


def add_job(world: World, action: Action, result: Design | Asset) -> Job:
    return world.add(Job(id=world.new_id(Job), action=action, result_id=result.id))


def export(world: World, design: Design, type: FileType, numbers: Sequence[int] | None, **options: Any) -> Export:
    """A document format gives one file, and an image format one for each page."""
    pages = chosen_pages(design.pages, numbers)
    numbers = numbers or range(1, len(pages) + 1)
    if type not in formats(design):
        raise ApiError(f"This design exports only as {', '.join(formats(design))}.", field="format")
    texts = [design.text_of(page) for page in pages]
    if type in ("pdf", "pptx") or options.get("as_single_image"):
        files = {f"design.{type}": "\n\n".join(texts)}
    else:
        files = {f"{number:04}.{type}": text for number, text in zip(numbers, texts, strict=True)}
    record = Export(
        id=world.new_id(Export),
        design_id=design.id,
        type=type,
        page_numbers=tuple(numbers),
        options=options,
        files={} if design.export_block else files,
        error=design.export_block,
    )
    return world.add(record)


def formats(design: Design) -> tuple[FileType, ...]:
    return ("pdf",) if design.design_type in ("doc", "email") else ("pdf", "jpg", "png", "gif", "pptx")


def comment(world: World, design: Design, author: User, message: str, assignee_id: str | None = None) -> Thread:
    thread = Thread(
        id=world.new_id(Thread),
        design_id=design.id,
        author_id=author.id,
        message=message,
        assignee_id=assignee_id,
        created_at=world.now,
    )
    if assignee_id is not None and assignee_id not in [user.id for user in thread.mentioned(world)]:
        raise ApiError("The assignee must be mentioned in the message, as [user_id:team_id].", field="assignee_id")
    return world.add(thread)


def reply(world: World, thread: Thread, author: User, message: str) -> Reply:
    if len(world.all(Reply, thread_id=thread.id)) >= MAX_REPLIES:
        message = f"A thread holds at most {MAX_REPLIES} replies."
        raise ApiError(message, status=403, reason="forbidden", code="too_many_replies")
    record = Reply(
        id=world.new_id(Reply),
        design_id=thread.design_id,
        thread_id=thread.id,
        author_id=author.id,
        message=message,
        created_at=world.now,
    )
    return world.add(record)


def _check_fill(world: World, source: Artwork, values: Mapping[str, tuple[str, Any]]) -> None:
    if not source.dataset:
        raise ApiError("It has no data fields to fill.", code="design_not_fillable")
    for name, (type, value) in values.items():
        if source.dataset.get(name) != type:
            fields = ", ".join(f"{field} ({kind})" for field, kind in source.dataset.items())
            raise ApiError(f"There is no {type} field '{name}'. The fields are {fields}.", code="autofill_data_invalid")
        if type == "image":
            live(world, Asset, value)
