"""Rules for audiences and what they define: merge fields, interests, tags and segments."""

import re
from datetime import date
from typing import Any

from simulators.core import ApiError, Record, World
from simulators.mailchimp import targeting
from simulators.mailchimp.records import (
    Audience,
    Interest,
    InterestCategory,
    Member,
    MergeField,
    Segment,
    Tag,
)

STANDARD_FIELDS = (
    ("FNAME", "First Name", "text"),
    ("LNAME", "Last Name", "text"),
    ("ADDRESS", "Address", "address"),
    ("PHONE", "Phone Number", "phone"),
)
ADDRESS_PARTS = ("addr1", "city", "state", "zip")
FORMATS = {"zip": (r"[0-9]{5}(-[0-9]{4})?", "a zip code"), "birthday": (r"[01][0-9]/[0-3][0-9]", "a day as MM/DD")}


def create(world: World, **fields: Any) -> Audience:
    audience = world.add(Audience(id=world.new_id(Audience), date_created=world.now, **fields))
    with world.consequences():
        for tag, name, type in STANDARD_FIELDS:
            add_field(world, audience, tag=tag, name=name, type=type)
    return audience


def delete(world: World, audience: Audience) -> None:
    kinds: tuple[type[Record], ...] = (Member, MergeField, Interest, InterestCategory, Tag, Segment)
    with world.consequences():
        for kind in kinds:
            for record in world.all(kind, list_id=audience.id):
                world.delete(record)
    world.delete(audience)


def add_field(world: World, audience: Audience, *, tag: str | None = None, **fields: Any) -> MergeField:
    number = max((field.merge_id for field in world.all(MergeField, list_id=audience.id)), default=0) + 1
    tag = (tag or f"MMERGE{number}").upper()
    field = MergeField(id=world.new_id(MergeField), list_id=audience.id, merge_id=number, tag=tag, **fields)
    return world.add(_checked_field(world, field))


def change_field(world: World, field: MergeField, *, tag: str | None = None, **fields: Any) -> MergeField:
    changed = _checked_field(world, field.but(tag=(tag or field.tag).upper(), **fields))
    _move_values(world, field, changed.tag)
    return world.update(field, tag=changed.tag, **fields)


def delete_field(world: World, field: MergeField) -> None:
    _move_values(world, field, None)
    world.delete(field)


def merge_value(field: MergeField, value: Any) -> Any:
    """The value as the field stores it."""

    def refusal(wanted: str) -> ApiError:
        return ApiError(f"Your merge fields were invalid. {field.tag} must be {wanted}.", field=field.tag)

    if field.type == "address":
        if not isinstance(value, dict) or not all(value.get(part) for part in ADDRESS_PARTS):
            raise refusal(f"an address with {', '.join(ADDRESS_PARTS)}")
        return value
    if isinstance(value, dict | list):
        raise refusal("a single value")
    text = str(value).strip()
    if field.type == "number":
        if not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
            raise refusal("a number")
        return int(float(text)) if float(text).is_integer() else float(text)
    if field.type == "date":
        try:
            return date.fromisoformat(re.sub(r"^(\d\d)/(\d\d)/(\d{4})$", r"\3-\1-\2", text)[:10]).isoformat()
        except ValueError:
            raise refusal("a date, as YYYY-MM-DD or MM/DD/YYYY") from None
    if field.choices and text not in field.choices:
        raise refusal(f"one of: {', '.join(field.choices)}")
    if field.type in FORMATS and not re.fullmatch(FORMATS[field.type][0], text):
        raise refusal(FORMATS[field.type][1])
    return text


def add_category(world: World, audience: Audience, title: str, type: Any) -> InterestCategory:
    if world.first(InterestCategory, list_id=audience.id, title=title):
        raise ApiError(f"An interest category titled '{title}' already exists.", field="title")
    return world.add(InterestCategory(id=world.new_id(InterestCategory), list_id=audience.id, title=title, type=type))


def add_interest(world: World, category: InterestCategory, name: str) -> Interest:
    if world.first(Interest, category_id=category.id, name=name):
        raise ApiError(f"Cannot add '{name}' because it already exists in this category.", field="name")
    return world.add(Interest(id=world.new_id(Interest), list_id=category.list_id, category_id=category.id, name=name))


def named_tag(world: World, list_id: str, name: str) -> Tag | None:
    return next((tag for tag in world.all(Tag, list_id=list_id) if tag.name.lower() == name.lower()), None)


def add_tag(world: World, list_id: str, name: str) -> Tag:
    _check_tag_name(world, list_id, name)
    return world.add(Tag(id=world.new_id(Tag), list_id=list_id, name=name, created_at=world.now))


def rename(world: World, group: Tag | Segment, name: str) -> Tag | Segment:
    if isinstance(group, Tag):
        if name.lower() != group.name.lower():
            _check_tag_name(world, group.list_id, name)
        _retag(world, group, [name])
    return world.update(group, name=name)


def add_segment(world: World, audience: Audience, name: str, **criteria: Any) -> Segment:
    segment = Segment(id=world.new_id(Segment), list_id=audience.id, name=name, created_at=world.now, **criteria)
    targeting.matching(world, audience.id, segment)
    return world.add(segment)


def delete_group(world: World, group: Tag | Segment) -> None:
    if isinstance(group, Tag):
        _retag(world, group, [])
    world.delete(group)


def _check_tag_name(world: World, list_id: str, name: str) -> None:
    if named_tag(world, list_id, name):
        raise ApiError("Sorry, that tag already exists.", code="Bad Request", field="name")


def _retag(world: World, tag: Tag, replacement: list[str]) -> None:
    with world.consequences():
        for member in world.all(Member, list_id=tag.list_id):
            if tag.name in member.tags:
                world.update(member, tags=[*(name for name in member.tags if name != tag.name), *replacement])


def _checked_field(world: World, field: MergeField) -> MergeField:
    holder = world.first(MergeField, list_id=field.list_id, tag=field.tag)
    if field.tag == "EMAIL" or (holder and holder.id != field.id):
        raise ApiError(f'A Merge Field with the tag "{field.tag}" already exists for this list.', field="tag")
    if (field.type in ("radio", "dropdown")) != bool(field.choices):
        raise ApiError("Radio and dropdown fields need choices, and no others take them.", field="options.choices")
    return field


def _move_values(world: World, field: MergeField, tag: str | None) -> None:
    with world.consequences():
        for member in world.all(Member, list_id=field.list_id):
            values = dict(member.merge_fields)
            if (value := values.pop(field.tag, None)) is not None:
                world.update(member, merge_fields=values | ({tag: value} if tag else {}))
