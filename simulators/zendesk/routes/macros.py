from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from simulators.core import Body, Json, Page, Request, Resource, Text, World, doc
from simulators.families.support import live
from simulators.zendesk import macros, present
from simulators.zendesk.records import Action, Macro, Ticket
from simulators.zendesk.routes import Fields, api
from simulators.zendesk.store import STORE


class Step(Body):
    field: Annotated[
        str,
        doc(
            "comment_value, comment_value_html, comment_mode_is_public, status, priority, type, subject, group_id, "
            "assignee_id, set_tags, current_tags (adds), remove_tags or custom_fields_ID"
        ),
    ]
    value: Annotated[
        str | Annotated[list[str], doc(min_length=1)],
        BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value),
    ]


class Restriction(Body):
    type: Literal["Group"]
    id: str | None = None
    ids: list[str] = []


class MacroChanges(Fields):
    title: Text | None = None
    description: str | None = None
    active: bool = True
    actions: Annotated[list[Step], doc("Replaces all the actions", min_length=1)] = []
    restriction: Restriction | None = None

    def resolved(self, world: World) -> dict[str, Any]:
        macros.check(world, [Action(**step.model_dump()) for step in self.actions])
        fields = self.given()
        if "restriction" in fields:
            limit = fields.pop("restriction") or {}
            fields["group_ids"] = limit.get("ids") or ([limit["id"]] if limit.get("id") else [])
        return fields


class NewMacro(MacroChanges):
    title: Text
    actions: Annotated[list[Step], doc(min_length=1)]


resource = Resource(api, present.ENVELOPE, Macro, "/macros/{macro_id}", present.macro)
resource.get("Get a macro (canned response) with its actions.")
resource.create(
    "Create a macro: a canned response with changes to the ticket.",
    NewMacro,
    lambda world, body: STORE.create(world, Macro, **body.resolved(world)),
    example={"macro": {"title": "Chase", "actions": [{"field": "comment_value", "value": "Any news?"}]}},
)
resource.update(
    "Edit or deactivate a macro. To change one action, send them all.",
    MacroChanges,
    lambda world, macro, body: STORE.change(world, macro, **body.resolved(world)),
    example={"macro": {"active": False}},
    read_back="get_macro",
)
resource.delete("Delete a macro.")


@api.get("/macros")
def list_macros(
    world: World, request: Request, page: Page, active: bool | None = None, group_id: str | None = None
) -> Json:
    """List the macros (canned responses) with their text and actions, inactive ones included."""
    found = [each for each in world.all(Macro) if active in (None, each.active) and group_id in (None, *each.group_ids)]
    return present.listing(world, request, page, "macros", found, present.macro)


@api.get("/macros/search", query={"query": "password"})
def search_macros(world: World, request: Request, page: Page, query: Text) -> Json:
    """Find macros (canned responses) by their title."""
    found = [macro for macro in world.all(Macro) if query.lower() in macro.title.lower()]
    return present.listing(world, request, page, "macros", found, present.macro)


@api.get("/tickets/{ticket_id}/macros/{macro_id}/apply")
def preview_macro(world: World, ticket_id: str, macro_id: str) -> Json:
    """Show what a macro would do to a support ticket. Nothing is saved: to apply it, update the ticket with these."""
    ticket = live(world, Ticket, ticket_id)
    changes = macros.effect(world, world.require(Macro, macro_id), ticket)
    if "custom_fields" in changes:
        changes["custom_fields"] = [{"id": int(id), "value": value} for id, value in changes["custom_fields"].items()]
    ids = {name: int(changes[name]) for name in ("group_id", "assignee_id") if changes.get(name)}
    return {"result": {"ticket": {"id": int(ticket.id), **changes, **ids}}}
