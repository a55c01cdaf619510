from dataclasses import replace
from functools import partial
from typing import Annotated

from simulators.canva import APP, present, rules
from simulators.canva.records import Design, Reply, Thread
from simulators.canva.routes import api
from simulators.core import Body, Json, NotFound, Page, Text, World, doc

THREAD = "/designs/{design_id}/comments/{thread_id}"


class Wording(Body):
    message_plaintext: Annotated[Text, doc("Mention someone as [user_id:team_id]", max_length=2048)]


class NewThread(Wording):
    assignee_id: Annotated[str | None, doc("A user whom the message mentions")] = None


def _thread(world: World, design_id: str, thread_id: str) -> Thread:
    thread = world.first(Thread, id=thread_id, design_id=rules.live(world, Design, design_id).id)
    if thread is None:
        raise NotFound("thread", thread_id)
    return thread


@api.post("/designs/{design_id}/comments", example={"message_plaintext": "Could the logo be larger?"})
def create_thread(world: World, design_id: str, body: NewThread) -> Json:
    """Comment on a design, to give feedback or ask for a review. It starts a new thread."""
    design = rules.live(world, Design, design_id)
    return {
        "thread": present.thread(
            world, rules.comment(world, design, rules.me(world), body.message_plaintext, body.assignee_id)
        )
    }


@api.get(THREAD)
def get_thread(world: World, design_id: str, thread_id: str) -> Json:
    """Read the comment that opens a thread on a design. Canva cannot list threads: the id comes from a comment's link
    (#thread_id), such as one in a notification or a message.
    """
    return {"thread": present.thread(world, _thread(world, design_id, thread_id))}


@api.get(THREAD + "/replies", paging=replace(APP.paging, default=50))
def list_replies(world: World, page: Page, design_id: str, thread_id: str) -> Json:
    """Read the replies, such as approvals and sign-offs, in a comment thread on a design, oldest first."""
    replies = world.all(Reply, thread_id=_thread(world, design_id, thread_id).id)
    return present.listing(page, replies, partial(present.reply, world))


@api.get(THREAD + "/replies/{reply_id}")
def get_reply(world: World, design_id: str, thread_id: str, reply_id: str) -> Json:
    """Read one reply in a comment thread on a design."""
    reply = world.first(Reply, id=reply_id, thread_id=_thread(world, design_id, thread_id).id)
    if reply is None:
        raise NotFound("reply", reply_id)
    return {"reply": present.reply(world, reply)}


@api.post(THREAD + "/replies", example={"message_plaintext": "Done, thanks."})
def create_reply(world: World, design_id: str, thread_id: str, body: Wording) -> Json:
    """Reply to a comment thread on a design."""
    thread = _thread(world, design_id, thread_id)
    return {"reply": present.reply(world, rules.reply(world, thread, rules.me(world), body.message_plaintext))}
