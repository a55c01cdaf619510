"""Records as Freshdesk's API shows them, where that is more than their fields."""

from collections.abc import Collection

from simulators.core import Envelope, Json, Reply, World
from simulators.core.markup import text_of
from simulators.freshdesk import APP
from simulators.freshdesk.records import Agent, Article, Company, Contact, Conversation, Folder, Group, Ticket

ENVELOPE = Envelope(many=lambda name, items, found: Reply(items, headers=found.link_header))


def ticket(world: World, ticket: Ticket, include: Collection[str] = ("description",)) -> Json:
    shown = APP.wire(ticket, omit=["description"])
    if "description" in include:
        shown |= {"description": ticket.description, "description_text": text_of(ticket.description)}
    if "requester" in include:
        shown["requester"] = brief_contact(world.require(Contact, ticket.requester_id))
    if "company" in include:
        shown["company"] = world.get(Company, ticket.company_id)
    if "conversations" in include:
        first_ten = world.all(Conversation, ticket_id=ticket.id)[:10]
        shown["conversations"] = [conversation(world, found) for found in first_ten]
    return shown


def brief_contact(contact: Contact) -> Json:
    return APP.wire(contact, omit=["other_emails"])


def conversation(world: World, conversation: Conversation) -> Json:
    return APP.wire(conversation, body_text=text_of(conversation.body))


def agent(world: World, agent: Agent) -> Json:
    groups = [group.id for group in world.all(Group) if agent.id in group.agent_ids]
    contact = {"name": agent.name, "email": agent.email, "active": True}
    return APP.wire(agent, omit=["name", "email"], contact=contact, group_ids=groups, type="support_agent")


def folder(world: World, folder: Folder) -> Json:
    return APP.wire(folder, articles_count=len(world.all(Article, folder_id=folder.id)))


def article(world: World, article: Article) -> Json:
    category_id = world.require(Folder, article.folder_id).category_id
    return APP.wire(article, description_text=text_of(article.description), category_id=category_id)
