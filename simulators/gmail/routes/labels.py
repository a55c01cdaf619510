from typing import Literal

from simulators.core import CamelBody, Json, Text, World
from simulators.gmail import APP, rules
from simulators.gmail.records import Label, Message
from simulators.gmail.routes import api


class LabelChanges(CamelBody):
    ignored = frozenset({"id", "type", "messagesTotal", "messagesUnread", "threadsTotal"})

    name: Text | None = None
    message_list_visibility: Literal["show", "hide"] = "show"
    label_list_visibility: Literal["labelShow", "labelShowIfUnread", "labelHide"] = "labelShow"


class NewLabel(LabelChanges):
    name: Text


def every_label(world: World) -> dict[str, Json]:
    system = {id: {"id": id, "name": id, "type": "system"} for id in rules.SYSTEM_LABELS}
    return system | {label.id: APP.wire(label, type="user") for label in world.all(Label)}


@api.get("/labels")
def list_labels(world: World) -> Json:
    """List the mailbox's labels (its folders) with their ids."""
    return {"labels": list(every_label(world).values())}


@api.get("/labels/{label_id}")
def get_label(world: World, label_id: str) -> Json:
    """Get a mail label with its counts of messages."""
    if label_id not in rules.SYSTEM_LABELS:
        world.require(Label, label_id)
    messages = [message for message in rules.mailbox(world) if label_id in (*message.labels, *message.marks)]
    return every_label(world)[label_id] | {
        "messagesTotal": len(messages),
        "messagesUnread": sum("UNREAD" in message.marks for message in messages),
        "threadsTotal": len({message.thread_id for message in messages}),
    }


@api.post("/labels", example={"name": "Suppliers"})
def create_label(world: World, body: NewLabel) -> Json:
    """Create a label (a folder) to file mail under."""
    rules.check_label_name(world, body.name)
    return APP.wire(world.add(Label(id=world.new_id(Label), **body.given())), type="user")


@api.patch("/labels/{label_id}", example={"name": "Vendors"}, also=("PUT",), read_back="get_label")
def update_label(world: World, label_id: str, body: LabelChanges) -> Json:
    """Rename or hide a mail label."""
    label = world.require(Label, label_id)
    rules.check_label_name(world, body.name or label.name, keeping=label)
    return APP.wire(world.update(label, **body.given()), type="user")


@api.delete("/labels/{label_id}", status=204)
def delete_label(world: World, label_id: str) -> None:
    """Delete a label, which takes it off every email."""
    label = world.require(Label, label_id)
    with world.consequences():
        for message in world.all(Message):
            rules.relabel(world, message, remove=[label.id])
    world.delete(label)
