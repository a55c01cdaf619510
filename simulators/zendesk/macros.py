"""What a macro's actions would do to a ticket."""

from collections.abc import Iterable
from typing import get_args

from simulators.core import ApiError, Json, World
from simulators.zendesk import people, tickets
from simulators.zendesk.records import Action, Group, Macro, Priority, Status, Ticket, Type, User
from simulators.zendesk.store import custom_values, spelt

CUSTOM = "custom_fields_"
CHOICES = {
    "status": get_args(Status)[1:-1],
    "priority": get_args(Priority),
    "type": get_args(Type),
    "comment_mode_is_public": ("true", "false"),
}
FREE_TEXT = ("subject", "comment_value", "comment_value_html", "set_tags", "current_tags", "remove_tags")


def check(world: World, actions: Iterable[Action]) -> None:
    for action in actions:
        field, value = action.field, _text(action)
        if field in CHOICES:
            if value not in CHOICES[field]:
                raise ApiError(f"{field} must be one of {', '.join(CHOICES[field])}", field="actions")
        elif field.startswith(CUSTOM):
            custom_values(world, "ticket", {field.removeprefix(CUSTOM): value})
        elif field in ("group_id", "assignee_id"):
            if value and (field, value) != ("assignee_id", "current_user"):
                world.require(Group if field == "group_id" else User, value, field="actions")
        elif field not in FREE_TEXT:
            known = ", ".join([*CHOICES, *FREE_TEXT, "group_id", "assignee_id", f"{CUSTOM}ID"])
            raise ApiError(f"'{field}' is not a macro action. Use one of {known}.", field="actions")


def effect(world: World, macro: Macro, ticket: Ticket, actor: User | None = None) -> Json:
    """The fields to send in an update of the ticket."""
    actor = actor or people.me(world)
    changes: Json = {}
    is_public = True
    for action in macro.actions:
        field, value = action.field, _text(action)
        tags = changes.get("tags", tickets.all_tags(world, ticket))
        if field in ("set_tags", "current_tags"):
            changes["tags"] = list(dict.fromkeys([*(tags if field == "current_tags" else ()), *spelt([value])]))
        elif field == "remove_tags":
            changes["tags"] = [tag for tag in tags if tag not in spelt([value])]
        elif field == "comment_mode_is_public":
            is_public = value == "true"
        elif field.startswith(CUSTOM):
            changes.setdefault("custom_fields", {})[field.removeprefix(CUSTOM)] = value
        elif not field.startswith("comment_value"):
            changes[field] = actor.id if value == "current_user" else value or None
    if macro.text:
        changes["comment"] = {"body": tickets.filled(world, ticket, macro.text, actor), "public": is_public}
    return changes


def _text(action: Action) -> str:
    """A comment's value may be a pair, of a channel and the text."""
    return action.value if isinstance(action.value, str) else " ".join(action.value)
