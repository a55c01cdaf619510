from typing import Annotated

from pydantic import Field

from simulators.core import ApiError, Body, Email, Json, JsonText, World, doc
from simulators.facebook_pages import present, rules
from simulators.facebook_pages.records import Block, Page, Recommendation, Visitor
from simulators.facebook_pages.routes import api
from simulators.families.meta import Listed
from simulators.families.meta_accounts import Location, serve_pages, serve_user

Opening = Annotated[str, Field(pattern=r"^(mon|tue|wed|thu|fri|sat|sun)_[12]_(open|close)$")]
Clock = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class PageChanges(Body):
    about: Annotated[str | None, doc(max_length=255)] = None
    description: str | None = None
    website: str | None = None
    phone: str | None = None
    emails: Listed[Email] = []
    location: JsonText[Location] | None = None
    hours: Annotated[
        JsonText[dict[Opening, Clock]] | None,
        doc('Replaces the whole week, as {"mon_1_open": "09:00", "mon_1_close": "17:00"}'),
    ] = None
    is_published: Annotated[bool, doc("False takes the Page offline")] = True


class People(Body):
    user: Annotated[Listed[str], doc("Ids from the `from` of comments or posts")] = []
    psid: Annotated[Listed[str], doc("The same as user")] = []


serve_user(api)
serve_pages(api)


@api.post("/{page_id}", example={"about": "Family run since 1998."}, read_back="get_page")
def update_page(world: World, page_id: str, body: PageChanges) -> Json:
    """Change a Facebook Page's profile: its about text, website, phone, address or regular opening hours."""
    for name in body.hours or ():
        period = name.rpartition("_")[0]
        if not {f"{period}_open", f"{period}_close"} <= set(body.hours or ()):
            raise ApiError(f"hours needs both {period}_open and {period}_close.", field="hours")
    world.update(world.require(Page, page_id), **body.given())
    return {"success": True}


@api.edge("/{page_id}/ratings", present.RECOMMENDATION)
def list_ratings(world: World, page_id: str) -> list[Recommendation]:
    """List the reviews (recommendations) that customers left on a Facebook Page, newest first."""
    return world.all(Recommendation, page_id=page_id)[::-1]


@api.edge("/{page_id}/blocked", present.VISITOR)
def list_blocked(world: World, page_id: str, user: str | None = None) -> list[Visitor]:
    """List the people who are blocked (banned) from a Facebook Page."""
    blocks = world.all(Block, page_id=page_id)
    return [world.require(Visitor, block.visitor_id) for block in blocks if user in (None, block.visitor_id)]


@api.post("/{page_id}/blocked", example={"user": ["<visitor_id>"]})
def block_people(world: World, page_id: str, body: People) -> Json:
    """Block (ban) people from posting and commenting on a Facebook Page. What they already wrote stays."""
    if not body.user and not body.psid:
        raise ApiError("Missing required parameter: user or psid", reason="missing", field="user")
    return {rules.block(world, page_id, id).visitor_id: True for id in (*body.user, *body.psid)}


@api.delete("/{page_id}/blocked", query={"user": "<blocked_id>"})
def unblock_person(world: World, page_id: str, user: str | None = None, psid: str | None = None) -> Json:
    """Unblock a person who was banned from a Facebook Page. Give their id as user or as psid."""
    block = world.first(Block, page_id=page_id, visitor_id=user or psid)
    if block is None:
        raise ApiError("user must be the id of someone who is blocked from this Page.", field="user")
    world.delete(block)
    return {"success": True}
