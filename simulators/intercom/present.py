"""Records as Intercom's API shows them: each with its `type`, and lists inside typed wrappers."""

from collections.abc import Iterable
from typing import Any

from simulators.core import Envelope, Json, Slice, World
from simulators.core.markup import text_of
from simulators.intercom import APP, rules
from simulators.intercom.records import (
    Admin,
    Article,
    Company,
    Contact,
    Conversation,
    ConversationPart,
    DataAttribute,
    Note,
    Tag,
    Team,
)


def listed(items: Iterable[Any], name: str = "data", type: str = "list") -> Json:
    return {"type": type, name: list(items)}


def _pages(found: Slice[Any], following: Any) -> Json:
    pages = {"type": "pages", "page": found.number, "per_page": found.size, "total_pages": found.pages}
    return {"total_count": found.total, "pages": pages | ({"next": following} if found.more else {})}


def by_cursor(found: Slice[Any]) -> Json:
    return _pages(found, {"page": found.number + 1, "starting_after": found.next})


def by_number(found: Slice[Any]) -> Json:
    return _pages(found, found.next_url)


ENVELOPE = Envelope(
    many=lambda name, items, found: listed(items) | by_number(found),
    deleted=lambda name, record: {"id": record.id, "object": name, "deleted": True},
    created_status=200,
)


def _number(id: str | None) -> int | None:
    return int(id) if id else None


def tag(world: World, tag: Tag) -> Json:
    return APP.wire(tag, type="tag")


def tags(world: World, names: tuple[str, ...]) -> list[Json]:
    return [tag(world, found) for name in names for found in world.all(Tag, name=name)]


def admin(world: World, admin: Admin) -> Json:
    teams = [int(team.id) for team in world.all(Team) if admin.id in team.admin_ids]
    return APP.wire(admin, omit=["is_bot"], type="admin", has_inbox_seat=not admin.is_bot, team_ids=teams)


def team(world: World, team: Team) -> Json:
    return APP.wire(team, type="team", admin_ids=[int(id) for id in team.admin_ids])


def data_attribute(world: World, attribute: DataAttribute) -> Json:
    full_name = f"custom_attributes.{attribute.name}"
    return APP.wire(attribute, id=int(attribute.id), type="data_attribute", full_name=full_name, custom=True)


def contact(world: World, contact: Contact) -> Json:
    return APP.wire(
        contact,
        omit=["company_ids", "archived"],
        type="contact",
        owner_id=_number(contact.owner_id),
        tags=listed({"type": "tag", "id": each["id"]} for each in tags(world, contact.tags)),
        companies=listed({"type": "company", "id": id} for id in contact.company_ids),
    )


def company(world: World, company: Company) -> Json:
    return APP.wire(
        company,
        type="company",
        plan={"type": "plan", "name": company.plan} if company.plan else {},
        user_count=len(rules.members(world, company)),
        tags=listed(tags(world, company.tags), "tags", "tag.list"),
    )


def note(world: World, note: Note) -> Json:
    about, by = {"type": "contact", "id": note.contact_id}, author(world, note.admin_id)
    return APP.wire(note, omit=["contact_id", "admin_id"], type="note", contact=about, author=by)


def author(world: World, id: str) -> Json:
    if teammate := world.get(Admin, id):
        return {"type": "bot" if teammate.is_bot else "admin", "id": id, "name": teammate.name, "email": teammate.email}
    person = world.get(Contact, id)
    details = {"type": person.role, "name": person.name, "email": person.email} if person else {}
    return {"type": "user", "id": id} | details


def teammates(world: World, conversation: Conversation) -> list[Admin]:
    authors = [part.author_id for part in world.all(ConversationPart, conversation_id=conversation.id)]
    return [found for id in dict.fromkeys([conversation.author_id, *authors]) if (found := world.get(Admin, id))]


def summary(world: World, conversation: Conversation, *, as_text: bool = False) -> Json:
    """What lists show: everything but the parts."""
    by = author(world, conversation.author_id)
    source = {
        "type": conversation.channel,
        "delivered_as": "admin_initiated" if by["type"] == "admin" else "customer_initiated",
        "subject": conversation.subject,
        "body": text_of(conversation.body) if as_text else conversation.body,
        "author": by,
    }
    return APP.wire(
        conversation,
        omit=["subject", "body", "author_id", "channel", "contact_ids", "rating"],
        type="conversation",
        open=conversation.state != "closed",
        admin_assignee_id=_number(conversation.admin_assignee_id),
        team_assignee_id=_number(conversation.team_assignee_id),
        source=source,
        contacts=listed(({"type": "contact", "id": id} for id in conversation.contact_ids), "contacts", "contact.list"),
        tags=listed(tags(world, conversation.tags), "tags", "tag.list"),
        conversation_rating=conversation.rating,
    )


def conversations(world: World, found: Slice[Conversation]) -> Json:
    return listed((summary(world, each) for each in found.items), "conversations", "conversation.list") | by_cursor(
        found
    )


def conversation(world: World, conversation_id: str, *, as_text: bool = False) -> Json:
    def shown(part: ConversationPart) -> Json:
        assignee = {"type": "team" if world.get(Team, part.assigned_to_id) else "admin", "id": part.assigned_to_id}
        body = "<p>This message was deleted</p>" if part.redacted else part.body
        return APP.wire(
            part,
            omit=["conversation_id", "author_id", "assigned_to_id", "sent_to"],
            type="conversation_part",
            body=text_of(body) if as_text and body else body,
            author=author(world, part.author_id),
            assigned_to=assignee if part.assigned_to_id else None,
        )

    head = summary(world, world.require(Conversation, conversation_id), as_text=as_text)
    parts = world.all(ConversationPart, conversation_id=conversation_id)
    wrapper = listed(map(shown, parts), "conversation_parts", "conversation_part.list")
    return head | {"conversation_parts": wrapper | {"total_count": len(parts)}}


def article(world: World, article: Article) -> Json:
    url = f"https://help.{world.organization.domain}/en/articles/{article.id}"
    return APP.wire(
        article,
        type="article",
        author_id=int(article.author_id),
        parent_id=_number(article.parent_id),
        parent_type=article.parent_id and "collection",
        url=url if article.state == "published" else None,
    )
