"""Whom a tag, a segment or a campaign covers."""

from collections.abc import Collection, Iterable
from typing import Any

from simulators.core import ApiError, World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, Operator, select
from simulators.mailchimp.records import (
    Activity,
    Campaign,
    Condition,
    Criteria,
    Interest,
    Member,
    MergeField,
    Segment,
    Tag,
)

COMPARISONS: dict[str, Operator] = {
    "is": "=",
    "contains": "contains",
    "starts": "starts",
    "ends": "ends",
    "greater": ">",
    "less": "<",
    "blank": "empty",
    "static_is": "=",
    "interestcontains": "in",
    "member": "=",
    "sent": "=",
    "open": "=",
    "click": "=",
}
NEGATIONS = {
    "not": "is",
    "notcontain": "contains",
    "blank_not": "blank",
    "static_not": "static_is",
    "interestnotcontains": "interestcontains",
    "notmember": "member",
    "nosent": "sent",
    "noopen": "open",
    "noclick": "click",
}
TEXT_OPS = ("is", "not", "contains", "notcontain", "starts", "ends", "greater", "less", "blank", "blank_not")
# The condition type and the ops of each field that is not a merge field.
FIELDS = {
    "EMAIL": ("EmailAddress", TEXT_OPS),
    "language": ("Language", ("is", "not")),
    "timestamp_opt": ("Date", ("is", "not", "greater", "less")),
    "static_segment": ("StaticSegment", ("static_is", "static_not")),
    "interests": ("Interests", ("interestcontains", "interestcontainsall", "interestnotcontains")),
    "gmonkey": ("VIP", ("member", "notmember")),
    "aim": ("Aim", ("sent", "nosent", "open", "noopen", "click", "noclick")),
}


def kind_of(condition: Condition) -> tuple[str, tuple[str, ...]]:
    return FIELDS.get(condition.field.partition("-")[0], ("TextMerge", TEXT_OPS))


def addresses(members: Iterable[Member]) -> list[str]:
    return sorted(member.email_address for member in members)


def group(world: World, list_id: str, segment_id: str, *, field: str | None = None) -> Tag | Segment:
    found = world.get(Tag, segment_id) or world.get(Segment, segment_id)
    if found is None or found.list_id != list_id:
        raise ApiError(
            f"This audience has no segment or tag '{segment_id}'.", status=400 if field else 404, field=field
        )
    return found


def matching(world: World, list_id: str, criteria: Criteria) -> list[Member]:
    """Refuses conditions that name something which the audience does not have."""
    parts = tuple(_filter(world, list_id, condition) for condition in criteria.conditions)
    wanted = AnyOf(parts) if parts and criteria.match == "any" else AllOf(parts)
    return select(world.all(Member, list_id=list_id), wanted, lambda member, field: _value(world, member, field))


def members_of(world: World, group: Tag | Segment, statuses: Collection[str] = ("subscribed",)) -> list[Member]:
    if isinstance(group, Tag):
        found = [member for member in world.all(Member, list_id=group.list_id) if group.name in member.tags]
    else:
        found = _still_matching(world, group.list_id, group)
    return [member for member in found if member.status in statuses]


def recipients(world: World, campaign: Campaign) -> list[str]:
    """Whom it went to, or would go to if it were sent now."""
    if campaign.status == "sent" or campaign.list_id is None:
        return list(campaign.sent_to)
    found = [member for member in _still_matching(world, campaign.list_id, campaign) if member.status == "subscribed"]
    if campaign.saved_segment_id:
        saved = world.get(Tag, campaign.saved_segment_id) or world.get(Segment, campaign.saved_segment_id)
        inside = {member.id for member in members_of(world, saved)} if saved else set()
        found = [member for member in found if member.id in inside]
    return addresses(found)


def _still_matching(world: World, list_id: str, criteria: Criteria) -> list[Member]:
    """Conditions on a tag or a field that has since been deleted match nobody."""
    try:
        return matching(world, list_id, criteria)
    except ApiError:
        return []


def _filter(world: World, list_id: str, condition: Condition) -> Filter:
    kind, ops = kind_of(condition)
    if condition.op not in ops:
        raise ApiError(f"The op for {condition.field} must be one of: {', '.join(ops)}.", field="conditions")
    op = NEGATIONS.get(condition.op, condition.op)
    field, text = condition.field, str(condition.value)
    value: Any = text
    match kind:
        case "StaticSegment":
            tag = group(world, list_id, text, field="conditions")
            if not isinstance(tag, Tag):
                raise ApiError(f"{text} is a saved segment and not a tag.", field="conditions")
            field, value = "tags", tag.name
        case "Interests":
            chosen = condition.value if isinstance(condition.value, tuple) else text.split(",")
            field, value = "interests", [world.require(Interest, id, field="conditions").id for id in chosen]
            if op == "interestcontainsall":
                return AllOf(tuple(Compare(field, "=", id) for id in value))
        case "VIP":
            field, value = "vip", True
        case "Aim":
            field, value = f"{op}:{world.require(Campaign, text, field='conditions').id}", True
        case "TextMerge" if not world.first(MergeField, list_id=list_id, tag=field):
            raise ApiError(f"{field} is not a merge tag of this audience or one of {', '.join(FIELDS)}.", field="field")
    comparison = Compare(field, COMPARISONS[op], value)
    return Not(comparison) if condition.op in NEGATIONS else comparison


def _value(world: World, member: Member, field: str) -> Any:
    match field.split(":"):
        case ["sent", campaign_id]:
            return member.email_address in world.require(Campaign, campaign_id).sent_to
        case [action, campaign_id]:
            return bool(world.first(Activity, member_id=member.id, campaign_id=campaign_id, action=action))
        case ["timestamp_opt"]:
            return member.timestamp_opt.astimezone(world.zone).date()
        case ["EMAIL"]:
            return member.email_address
        case ["tags" | "interests" | "vip" | "language"]:
            return getattr(member, field)
    return member.merge_fields.get(field)
