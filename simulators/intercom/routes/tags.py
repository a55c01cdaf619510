from typing import Annotated

from simulators.core import ApiError, Body, Json, NotFound, Resource, Text, World, doc
from simulators.families.support import live
from simulators.intercom import present, rules
from simulators.intercom.records import Admin, Company, Contact, Conversation, Tag
from simulators.intercom.routes import Reference, api


class TaggedUser(Reference):
    untag: bool = False


class TaggedCompany(Body):
    id: str | None = None
    company_id: str | None = None
    untag: bool = False


class TagFields(Body):
    name: Text
    id: Annotated[str | None, doc("To rename this tag")] = None
    users: list[TaggedUser] = []
    companies: list[TaggedCompany] = []


class Untagging(Body):
    admin_id: str


class Tagging(Untagging):
    id: Annotated[str, doc("The tag's")]


tags = Resource(api, present.ENVELOPE, Tag, "/tags/{tag_id}", present.tag)
tags.get("Get a chat tag by its id.")


@api.get("/tags")
def list_tags(world: World) -> Json:
    """List the tags for chats, contacts and companies, with their ids."""
    return present.listed(present.tag(world, tag) for tag in world.all(Tag))


@api.post("/tags", example={"name": "Renewal"})
def create_or_apply_tag(world: World, body: TagFields) -> Json:
    """Create or rename a tag, or tag and untag companies and users in bulk. A name that exists gives that tag."""
    if body.id:
        tag = world.require(Tag, body.id)
        if any(other.id != tag.id and other.name.lower() == body.name.lower() for other in world.all(Tag)):
            raise ApiError("Another tag has that name.", field="name")
        rules.replace_tag(world, tag, body.name)
        world.update(tag, name=body.name)
    tag = rules.tag_named(world, body.name)
    for user in body.users:
        rules.set_tag(world, live(world, Contact, user.id), tag, is_on=not user.untag)
    for named in body.companies:
        company = world.get(Company, named.id) or world.first(Company, company_id=named.company_id)
        if company is None:
            raise NotFound("company", named.id or named.company_id or "")
        rules.set_tag(world, company, tag, is_on=not named.untag)
    return present.tag(world, tag)


@api.delete("/tags/{tag_id}")
def delete_tag(world: World, tag_id: str) -> None:
    """Delete a tag, which takes it off everything that has it."""
    tag = world.require(Tag, tag_id)
    rules.replace_tag(world, tag)
    world.delete(tag)


@api.get("/contacts/{contact_id}/tags")
def list_contact_tags(world: World, contact_id: str) -> Json:
    """List a chat contact's tags by name."""
    return present.listed(present.tags(world, live(world, Contact, contact_id).tags))


@api.post("/contacts/{contact_id}/tags", example={"id": "<spare_tag_id>"})
def tag_contact(world: World, contact_id: str, body: Reference) -> Json:
    """Tag a chat contact, by the tag's id."""
    contact = live(world, Contact, contact_id)
    return present.tag(world, rules.set_tag(world, contact, world.require(Tag, body.id), is_on=True))


@api.delete("/contacts/{contact_id}/tags/{tag_id}")
def untag_contact(world: World, contact_id: str, tag_id: str) -> Json:
    """Remove a tag from a chat contact."""
    contact = live(world, Contact, contact_id)
    return present.tag(world, rules.set_tag(world, contact, world.require(Tag, tag_id), is_on=False))


@api.post("/conversations/{conversation_id}/tags", example={"id": "<spare_tag_id>", "admin_id": "<admin_id>"})
def tag_conversation(world: World, conversation_id: str, body: Tagging) -> Json:
    """Tag a customer chat, by the tag's id."""
    world.require(Admin, body.admin_id)
    conversation = world.require(Conversation, conversation_id)
    return present.tag(world, rules.set_tag(world, conversation, world.require(Tag, body.id), is_on=True))


@api.delete("/conversations/{conversation_id}/tags/{tag_id}", example={"admin_id": "<admin_id>"})
def untag_conversation(world: World, conversation_id: str, tag_id: str, body: Untagging) -> Json:
    """Remove a tag from a customer chat."""
    world.require(Admin, body.admin_id)
    conversation = world.require(Conversation, conversation_id)
    return present.tag(world, rules.set_tag(world, conversation, world.require(Tag, tag_id), is_on=False))
