"""Records as Help Scout's API shows them, in HAL envelopes."""

from typing import Any

from simulators.core import Envelope, Json, Record, Reply, Request, Slice, World
from simulators.core.markup import text_of
from simulators.help_scout import APP, rules
from simulators.help_scout.records import (
    Conversation,
    Customer,
    CustomField,
    Draft,
    Entry,
    Mailbox,
    Property,
    Tag,
    Thread,
    User,
)


def embedded(name: str, items: list[Any], found: Slice[Any]) -> Json:
    page = {"size": found.size, "totalElements": found.total, "totalPages": found.pages, "number": found.number}
    links = {"next": {"href": found.next_url}} if found.more else {}
    return {"_embedded": {name: items}, "_links": links, "page": page}


ENVELOPE = Envelope(many=embedded)


def created(record: Record, request: Request | None = None) -> Reply:
    """The new id comes in a header, with no body. With the request, so does its URL."""
    location = {"Location": f"{request.origin}{request.path}/{record.id}"} if request else {}
    return Reply(status=201, headers={"Resource-ID": record.id, **location})


def person(world: World, id: str) -> Json:
    found = world.get(User, id) or world.get(Customer, id)
    if found is None:
        return {"id": int(id), "type": "customer"}
    shown = {"id": int(id), "first": found.first_name, "last": found.last_name}
    if isinstance(found, User):
        return shown | {"type": found.type, "email": found.email}
    return shown | {"type": "customer", "email": next(iter(found.values(world, "emails")), None)}


def thread(world: World, post: Thread | Draft) -> Json:
    shown = {
        "id": int(post.id),
        "type": post.type,
        "createdBy": person(world, post.author_id),
        "createdAt": post.created_at,
    }
    if post.type == "lineitem":
        return shown | {"action": {"type": "default", "text": post.body}}
    recipients = {name: addresses for name in ("to", "cc", "bcc") if (addresses := getattr(post, name))}
    return shown | {"state": "draft" if isinstance(post, Draft) else "published", "body": post.body} | recipients


def conversation(world: World, conversation: Conversation, *, with_threads: bool = False) -> Json:
    posts = rules.posts(world, conversation)
    said = [post for post in posts if post.type not in ("lineitem", "note") and isinstance(post, Thread)]
    snooze = {
        "snoozedUntil": conversation.snoozed_until,
        "unsnoozeOnCustomerReply": conversation.unsnooze_on_customer_reply,
    }
    shown = APP.wire(
        conversation,
        omit=[
            "customer_id",
            "assignee_id",
            "fields",
            "snoozed_until",
            "unsnooze_on_customer_reply",
            "deleted",
            "updated_at",
        ],
        state="published",
        threads=len(said),
        preview=text_of(said[-1].body)[:255] if said else "",
        folder_id=rules.folder_of(world, conversation).id,
        assignee=person(world, conversation.assignee_id) if conversation.assignee_id else None,
        primary_customer=person(world, conversation.customer_id),
        created_by=person(world, posts[0].author_id) if posts else None,
        user_updated_at=conversation.updated_at,
        tags=[{"id": int(tag.id), "tag": name} for name in conversation.tags for tag in world.all(Tag, name=name)],
        custom_fields=[_value(world.require(CustomField, id), text) for id, text in conversation.fields.items()],
        snooze=snooze if conversation.snoozed_until else None,
    )
    return shown | ({"_embedded": {"threads": [thread(world, post) for post in posts[::-1]]}} if with_threads else {})


def _value(field: CustomField, text: str) -> Json:
    value = next((id for id, label in field.options.items() if label == text), text)
    return {"id": int(field.id), "name": field.name, "value": value, "text": text}


def entry(entry: Entry) -> Json:
    return APP.wire(entry, omit=["customer_id", "channel"])


def customer(world: World, customer: Customer) -> Json:
    inside = {
        channel: [entry(found) for found in world.all(Entry, customer_id=customer.id, channel=channel)]
        for channel in ("emails", "phones")
    }
    inside["properties"] = [
        {"type": each.type, "slug": each.slug, "name": each.name, "value": customer.properties[each.slug]}
        for each in world.all(Property)
        if each.slug in customer.properties
    ]
    return APP.wire(customer, omit=["properties"]) | {"_embedded": inside}


def user(world: World, user: User) -> Json:
    return APP.wire(user, omit=["member_ids"])


def mailbox(world: World, mailbox: Mailbox) -> Json:
    return APP.wire(mailbox, omit=["user_ids"])


def custom_field(field: CustomField) -> Json:
    options = [{"id": int(id), "label": label} for id, label in field.options.items()]
    return APP.wire(field, omit=["mailbox_id"], options=options)
