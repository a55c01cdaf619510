"""The account's tags and macros."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Json, Page, Resource, Text, World, doc
from simulators.gorgias import APP, present, rules
from simulators.gorgias.records import Macro, Tag, Ticket
from simulators.gorgias.routes import api
from simulators.gorgias.rules import STORE

ARGUMENTS = {
    "setResponseText": ("body_text", "body_html"),
    "addInternalNote": ("body_text", "body_html"),
    "addTags": ("tags",),
    "setStatus": ("status",),
    "setSubject": ("subject",),
    "setPriority": ("priority",),
    "setAssignee": ("assignee_user",),
    "setTeamAssignee": ("assignee_team",),
}


class TagChanges(Body):
    name: Text | None = None
    description: str | None = None
    decoration: Annotated[dict[Literal["color"], str] | None, doc('Such as {"color": "#F58D86"}')] = None


class NewTag(TagChanges):
    name: Text


class Duplicates(Body):
    source_tags_ids: Annotated[list[str], doc(min_length=1)]


class Step(Body):
    name: Annotated[str, doc(", ".join(ARGUMENTS))]
    title: str = ""
    type: Literal["user"] = "user"
    arguments: Annotated[dict[str, Any], doc("Such as body_text and body_html, tags (comma-separated) or status")]


class MacroChanges(Body):
    ignored = frozenset({"id", "created_datetime", "updated_datetime", "archived_datetime"})

    name: Text | None = None
    language: str | None = None
    actions: Annotated[list[Step], doc("Replaces all the actions")] = []

    def resolved(self) -> dict[str, Any]:
        for step in self.actions:
            if step.name not in ARGUMENTS:
                raise ApiError(f"An action's name is one of {', '.join(ARGUMENTS)}.", field="actions")
            if not step.arguments or step.arguments.keys() - ARGUMENTS[step.name]:
                raise ApiError(f"{step.name} takes {' and '.join(ARGUMENTS[step.name])}.", field="actions")
        return self.given()


class NewMacro(MacroChanges):
    name: Text


class Selection(Body):
    ids: Annotated[list[str], doc(min_length=1, max_length=30)]


def _check_free(world: World, name: str | None) -> None:
    if world.first(Tag, name=name):
        raise ApiError("A tag with that name already exists.", field="name")


def _add_tag(world: World, body: NewTag) -> Tag:
    _check_free(world, body.name)
    return STORE.create(world, Tag, **body.given())


def _change_tag(world: World, tag: Tag, body: TagChanges) -> Tag:
    if body.name and body.name != tag.name:
        _check_free(world, body.name)
        rules.replace_tag(world, tag, body.name)
    return world.update(tag, **body.given())


def _delete_tag(world: World, tag: Tag, *successors: str) -> None:
    rules.replace_tag(world, tag, *successors)
    world.delete(tag)


def _tag(world: World, tag: Tag) -> Json:
    return APP.wire(tag, usage=sum(tag.name in ticket.tags for ticket in world.all(Ticket)))


tags = Resource(api, present.ENVELOPE, Tag, "/tags/{tag_id}", _tag)
tags.get("Get a ticket tag.")
tags.create("Create a tag for support tickets.", NewTag, _add_tag, example={"name": "vip"})
tags.update(
    "Rename or describe a ticket tag.",
    TagChanges,
    _change_tag,
    example={"name": "order"},
    status=202,
    read_back="get_tag",
)
tags.delete("Delete a tag, which takes it off every ticket.", _delete_tag)


@api.get("/tags")
def list_tags(world: World, page: Page, search: str = "") -> Any:
    """List the tags for support tickets, with how many tickets have each."""
    return tags.show_page(world, page, [tag for tag in world.all(Tag) if search.lower() in tag.name.lower()])


@api.put("/tags/{tag_id}/merge", example={"source_tags_ids": ["<other_tag_id>"]}, status=202)
def merge_tags(world: World, tag_id: str, body: Duplicates) -> Json:
    """Merge duplicate tags into this one, which takes their place on every ticket."""
    tag = world.require(Tag, tag_id)
    if tag.id in body.source_tags_ids:
        raise ApiError("A tag cannot be merged into itself.", field="source_tags_ids")
    for id in dict.fromkeys(body.source_tags_ids):
        _delete_tag(world, world.require(Tag, id, field="source_tags_ids"), tag.name)
    return _tag(world, tag)


macros = Resource(api, present.ENVELOPE, Macro, "/macros/{macro_id}", present.macro)
macros.get("Get a macro (canned response) with its actions.")
macros.create(
    "Create a macro: a canned response with changes to the ticket.",
    NewMacro,
    lambda world, body: STORE.create(world, Macro, **body.resolved()),
    example={"name": "Chase", "actions": [{"name": "setResponseText", "arguments": {"body_text": "Any news?"}}]},
)
macros.update(
    "Edit a macro (canned response). To change one action, send them all.",
    MacroChanges,
    lambda world, macro, body: STORE.change(world, macro, **body.resolved()),
    example={"name": "Screenshot"},
    status=202,
    read_back="get_macro",
)
macros.delete("Delete a macro.")


@api.get("/macros")
def list_macros(world: World, page: Page, search: str = "", archived: bool = False) -> Any:
    """List the macros (canned responses) with their text and actions. To use one, do what its actions say.
    Archived ones show only with archived=true.
    """
    found = [
        each for each in world.all(Macro, archived=archived) if search.lower() in f"{each.name} {each.text}".lower()
    ]
    return macros.show_page(world, page, found)


def _shelve(world: World, ids: list[str], *, archived: bool) -> Json:
    changed = [STORE.change(world, world.require(Macro, id, field="ids"), archived=archived) for id in ids]
    return {"data": [{"id": int(macro.id), "status": "archived" if archived else "unarchived"} for macro in changed]}


@api.put("/macros/archive", example={"ids": ["<macro_id>"]})
def archive_macros(world: World, body: Selection) -> Json:
    """Archive (retire, deactivate) macros, so that agents can no longer use them."""
    return _shelve(world, body.ids, archived=True)


@api.put("/macros/unarchive", example={"ids": ["<archived_macro_id>"]})
def unarchive_macros(world: World, body: Selection) -> Json:
    """Bring archived macros back into use."""
    return _shelve(world, body.ids, archived=False)
