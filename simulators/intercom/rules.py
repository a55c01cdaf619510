"""The rules for contacts, companies, tags and custom attributes."""

from collections.abc import Mapping
from typing import Any, TypeVar

from simulators.core import ApiError, World
from simulators.families.support import Store, every
from simulators.intercom.records import (
    Admin,
    Collection,
    Company,
    Contact,
    Conversation,
    ConversationPart,
    DataAttribute,
    Note,
    Tag,
    Team,
)

T = TypeVar("T", Contact, Company, Conversation)

STORE = Store(
    {
        **dict.fromkeys(("owner_id", "admin_id", "admin_ids", "admin_assignee_id"), Admin),
        "team_assignee_id": Team,
        "company_ids": Company,
        "parent_id": Collection,
    },
    merged="custom_attributes",
)
VALUE_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "float": (int, float),
    "boolean": (bool,),
    "date": (int,),
}


def me(world: World) -> Admin:
    return world.all(Admin, email=world.organization.me.email)[0]


def create(world: World, kind: type[T], /, **fields: Any) -> T:
    _check_attributes(world, kind.__kind__.name, fields.get("custom_attributes", {}))
    return STORE.create(world, kind, **fields)


def change(world: World, record: T, /, **fields: Any) -> T:
    _check_attributes(world, record.__kind__.name, fields.get("custom_attributes", {}))
    return STORE.change(world, record, **fields)


def add_contact(world: World, **fields: Any) -> Contact:
    return _identified(world, create(world, Contact, **fields))


def change_contact(world: World, contact: Contact, **fields: Any) -> Contact:
    if (contact.role, fields.get("role")) == ("user", "lead"):
        raise ApiError("A user cannot become a lead.", field="role")
    return _identified(world, change(world, contact, **fields))


def delete_contact(world: World, contact: Contact) -> None:
    """Their notes go too, and the conversations in which they were alone."""
    with world.consequences():
        for note in world.all(Note, contact_id=contact.id):
            world.delete(note)
        for conversation in _conversations_of(world, contact):
            if others := [id for id in conversation.contact_ids if id != contact.id]:
                world.update(conversation, contact_ids=others)
            else:
                delete_conversation(world, conversation)
    world.delete(contact)


def delete_conversation(world: World, conversation: Conversation) -> None:
    with world.consequences():
        for part in world.all(ConversationPart, conversation_id=conversation.id):
            world.delete(part)
    world.delete(conversation)


def merge(world: World, lead: Contact, user: Contact) -> Contact:
    """The user keeps their own values, and gains those that only the lead has."""
    if (lead.role, user.role) != ("lead", "user"):
        raise ApiError("Only a lead can be merged, and only into a user.", code="invalid_merge")
    world.delete(lead)
    with world.consequences():
        for conversation in _conversations_of(world, lead):
            world.update(
                conversation, contact_ids=[user.id if id == lead.id else id for id in conversation.contact_ids]
            )
        for said in (*world.all(Conversation, author_id=lead.id), *world.all(ConversationPart, author_id=lead.id)):
            world.update(said, author_id=user.id)
        for note in world.all(Note, contact_id=lead.id):
            world.update(note, contact_id=user.id)
        return STORE.change(
            world,
            user,
            **{name: getattr(user, name) or getattr(lead, name) for name in ("name", "email", "phone")},
            tags=user.tags + lead.tags,
            company_ids=user.company_ids + lead.company_ids,
            custom_attributes={**lead.custom_attributes, **user.custom_attributes},
        )


def members(world: World, company: Company) -> list[Contact]:
    return [contact for contact in every(world, Contact) if company.id in contact.company_ids]


def delete_company(world: World, company: Company) -> None:
    with world.consequences():
        for contact in world.all(Contact):
            world.update(contact, company_ids=[id for id in contact.company_ids if id != company.id])
    world.delete(company)


def tag_named(world: World, name: str) -> Tag:
    """It is made if it is new."""
    known = (tag for tag in world.all(Tag) if tag.name.lower() == name.lower())
    return next(known, None) or STORE.create(world, Tag, name=name)


def set_tag(world: World, record: Contact | Company | Conversation, tag: Tag, *, is_on: bool) -> Tag:
    others = [name for name in world.require(type(record), record.id).tags if name != tag.name]
    STORE.change(world, record, tags=[*others, tag.name] if is_on else others)
    return tag


def replace_tag(world: World, tag: Tag, *names: str) -> None:
    """On everything that has it."""
    taggable: list[Contact | Company | Conversation] = [
        *world.all(Contact),
        *world.all(Company),
        *world.all(Conversation),
    ]
    with world.consequences():
        for record in taggable:
            if tag.name in record.tags:
                world.update(record, tags=[*(name for name in record.tags if name != tag.name), *names])


def _conversations_of(world: World, contact: Contact) -> list[Conversation]:
    return [conversation for conversation in world.all(Conversation) if contact.id in conversation.contact_ids]


def _identified(world: World, contact: Contact) -> Contact:
    """Leads may share an address, and so may users whose external ids tell them apart."""
    if contact.role == "user" and not (contact.email or contact.external_id):
        raise ApiError("A user needs an email or an external_id.", reason="missing", field="email")
    if contact.external_id:
        twins = world.all(Contact, external_id=contact.external_id)
    else:
        twins = world.all(Contact, email=contact.email, role="user") if contact.role == "user" else []
    if twin := next((other for other in twins if other.id != contact.id), None):
        which = "An archived contact" if twin.archived else "A contact"
        raise ApiError(
            f"{which} matching those details already exists with id={twin.id}", status=409, reason="conflict"
        )
    return contact


def _check_attributes(world: World, model: str, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        attribute = world.first(DataAttribute, model=model, name=name)
        if attribute is None:
            raise ApiError(f"Custom attribute '{name}' does not exist. The data attributes list those that do.")
        if value not in (None, "") and type(value) not in VALUE_TYPES[attribute.data_type]:
            wanted = "a Unix time" if attribute.data_type == "date" else f"of the type {attribute.data_type}"
            raise ApiError(f"Custom attribute '{name}' must be {wanted}.", code="type_mismatch")
        if value and attribute.options and value not in attribute.options:
            raise ApiError(f"Custom attribute '{name}' must be one of: {', '.join(attribute.options)}.")
