from typing import Annotated, Literal

from simulators.confluence import present, rules
from simulators.confluence.records import Space
from simulators.confluence.routes import in_order, v2
from simulators.core import CamelBody, Csv, Json, Page, Request, Text, World, doc

DescriptionFormat = Annotated[Literal["plain", "view"] | None, doc(name="description-format")]


class Description(CamelBody):
    value: str = ""
    representation: Literal["plain"] = "plain"


class NewSpace(CamelBody):
    key: Annotated[str, doc(pattern=r"^[A-Za-z0-9]{1,255}$")]
    name: Text
    description: Description | None = None


@v2.get("/spaces")
def list_spaces(
    world: World,
    request: Request,
    page: Page,
    ids: Csv[str] | None = None,
    keys: Csv[str] | None = None,
    type: Literal["global", "collaboration", "knowledge_base", "personal"] = "global",
    status: Literal["current", "archived"] | None = None,
    sort: Literal["id", "-id", "key", "-key", "name", "-name"] | None = None,
    description_format: DescriptionFormat = None,
) -> Json:
    """List the wiki's spaces, or find a space's id from its key."""
    found = [
        space
        for space in world.all(Space)
        if type == "global"
        and status in (None, space.status)
        and (not ids or space.id in ids)
        and (not keys or space.key in keys)
    ]
    return present.listing(request, page, in_order(found, sort), lambda space: present.space(space, description_format))


@v2.get("/spaces/{space_id}")
def get_space(world: World, space_id: str, description_format: DescriptionFormat = None) -> Json:
    """Get a wiki space, with the id of its home page."""
    return present.space(world.require(Space, space_id), description_format)


@v2.post("/spaces", example={"key": "MOVE", "name": "Office move"}, status=201)
def create_space(world: World, body: NewSpace) -> Json:
    """Create a wiki space with a home page."""
    description = body.description.value if body.description else ""
    return present.space(rules.create_space(world, body.key, body.name, description, rules.me(world)), "plain")
