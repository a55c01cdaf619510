"""Mailboxes and their settings, and the account's users, teams and tags."""

from collections import Counter
from typing import Annotated, Any

from simulators.core import CamelBody, Json, NotFound, Page, Reply, Request, Resource, Text, World, doc
from simulators.core.markup import text_of
from simulators.help_scout import APP, present, rules
from simulators.help_scout.records import Conversation, CustomField, Folder, Mailbox, SavedReply, Tag, User
from simulators.help_scout.routes import api


class Wording(CamelBody):
    name: Text
    text: Annotated[str, doc("For email, as HTML")] = ""
    chat_text: str = ""


mailboxes = Resource(api, present.ENVELOPE, Mailbox, "/mailboxes/{mailbox_id}", present.mailbox)
mailboxes.listing("List the shared inboxes (mailboxes).")
mailboxes.get("Get a shared inbox.")


@api.get("/mailboxes/{mailbox_id}/folders")
def list_folders(world: World, page: Page, mailbox_id: str) -> Json:
    """List a shared inbox's folders, with how many conversations each holds."""
    found = page.of(world.all(Folder, mailbox_id=world.require(Mailbox, mailbox_id).id))
    held = world.all(Conversation, mailbox_id=mailbox_id, deleted=False)
    counts = Counter(rules.folder_of(world, conversation).id for conversation in held)
    shown = [APP.wire(folder, omit=["mailbox_id"], total_count=counts[folder.id]) for folder in found.items]
    return present.embedded("folders", shown, found)


@api.get("/mailboxes/{mailbox_id}/fields")
def list_custom_fields(world: World, page: Page, mailbox_id: str) -> Json:
    """List the custom fields of a shared inbox's conversations, with the ids of their options."""
    found = page.of(world.all(CustomField, mailbox_id=world.require(Mailbox, mailbox_id).id))
    return present.embedded("fields", [present.custom_field(field) for field in found.items], found)


def _saved_reply(world: World, mailbox_id: str, id: str) -> SavedReply:
    reply = world.require(SavedReply, id)
    if reply.mailbox_id != mailbox_id:
        raise NotFound("saved reply", id)
    return reply


@api.get("/mailboxes/{mailbox_id}/saved-replies")
def list_saved_replies(world: World, mailbox_id: str, include_chat_replies: bool = False) -> list[Json]:
    """List a shared inbox's saved replies (canned responses), each with only the start of its text. Those
    for chat alone are left out unless includeChatReplies=true."""
    return [
        {
            "id": int(each.id),
            "name": each.name,
            "preview": text_of(each.text)[:100],
            "chatPreview": each.chat_text[:100],
        }
        for each in world.all(SavedReply, mailbox_id=world.require(Mailbox, mailbox_id).id)
        if each.text or not each.chat_text or include_chat_replies
    ]


@api.get("/mailboxes/{mailbox_id}/saved-replies/{saved_reply_id}")
def get_saved_reply(world: World, mailbox_id: str, saved_reply_id: str) -> Json:
    """Read the whole text of a saved reply (canned response)."""
    return APP.wire(_saved_reply(world, mailbox_id, saved_reply_id), omit=["mailbox_id"])


@api.post("/mailboxes/{mailbox_id}/saved-replies", example={"name": "Chase", "text": "Any news?"}, status=201)
def create_saved_reply(world: World, request: Request, mailbox_id: str, body: Wording) -> Reply:
    """Create a saved reply (canned response) in a shared inbox."""
    mailbox = world.require(Mailbox, mailbox_id)
    return present.created(rules.STORE.create(world, SavedReply, mailbox_id=mailbox.id, **body.given()), request)


@api.put(
    "/mailboxes/{mailbox_id}/saved-replies/{saved_reply_id}",
    example={"name": "Screenshot", "text": "Could you send a screenshot?"},
    status=204,
    read_back="get_saved_reply",
)
def update_saved_reply(world: World, mailbox_id: str, saved_reply_id: str, body: Wording) -> None:
    """Replace the name and text of a saved reply (canned response)."""
    world.update(_saved_reply(world, mailbox_id, saved_reply_id), **body.model_dump())


@api.delete("/mailboxes/{mailbox_id}/saved-replies/{saved_reply_id}", status=204)
def delete_saved_reply(world: World, mailbox_id: str, saved_reply_id: str) -> None:
    """Delete a saved reply (canned response)."""
    world.delete(_saved_reply(world, mailbox_id, saved_reply_id))


users = Resource(api, present.ENVELOPE, User, "/users/{user_id}", present.user)
users.get("Get a colleague who works in the shared inboxes.")


@api.get("/users")
def list_users(world: World, page: Page, email: str | None = None, mailbox: str | None = None) -> Any:
    """List the colleagues (users, agents) that conversations can be assigned to, or those with access to an inbox."""
    inbox = world.require(Mailbox, mailbox, field="mailbox") if mailbox else None
    people = [user for user in world.all(User, type="user") if not email or user.email == email.lower()]
    return users.show_page(world, page, [user for user in people if not inbox or inbox.admits(user)])


@api.get("/users/me")
def get_own_user(world: World) -> Json:
    """Get the inbox user that you are signed in as."""
    return present.user(world, rules.me(world))


@api.get("/teams")
def list_teams(world: World, page: Page) -> Json:
    """List the teams. A conversation is assigned to a team by its id, as to a user."""
    found = page.of(world.all(User, type="team"))
    return present.embedded("teams", [{"id": int(team.id), "name": team.first_name} for team in found.items], found)


@api.get("/teams/{team_id}/members")
def list_team_members(world: World, page: Page, team_id: str) -> Any:
    """List the colleagues in a team."""
    team = world.first(User, id=team_id, type="team")
    if team is None:
        raise NotFound("team", team_id)
    return users.show_page(world, page, [world.require(User, id) for id in team.member_ids])


def _tag(world: World, tag: Tag) -> Json:
    return APP.wire(tag, ticket_count=sum(tag.name in each.tags for each in world.all(Conversation, deleted=False)))


tags = Resource(api, present.ENVELOPE, Tag, "/tags/{tag_id}", _tag)
tags.listing("List the tags used on conversations, with how many have each.")
