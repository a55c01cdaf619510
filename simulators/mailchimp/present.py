"""Records as Mailchimp's API shows them."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from simulators.core import Json, Page, World
from simulators.core.markup import text_of
from simulators.mailchimp import APP, targeting
from simulators.mailchimp.records import (
    Action,
    Activity,
    Audience,
    Campaign,
    Condition,
    Criteria,
    Interest,
    Member,
    MergeField,
    Note,
    Segment,
    Tag,
)

T = TypeVar("T")

SETTINGS = ("title", "subject_line", "preview_text", "from_name", "reply_to", "to_name")


def listing(name: str, page: Page, items: Sequence[T], show: Callable[[T], Any], **parent: str) -> Json:
    found = page.of(items)
    return {name: [show(item) for item in found.items], **parent, "total_items": found.total}


def audience(world: World, audience: Audience) -> Json:
    statuses = Counter(member.status for member in world.all(Member, list_id=audience.id))
    stats = {
        "member_count": statuses["subscribed"],
        "unsubscribe_count": statuses["unsubscribed"],
        "cleaned_count": statuses["cleaned"],
        "campaign_count": len(world.all(Campaign, list_id=audience.id, status="sent")),
    }
    return APP.wire(audience, stats=stats)


def merge_field(field: MergeField) -> Json:
    return APP.wire(field, omit=["id", "choices"], options={"choices": field.choices} if field.choices else {})


def tags(world: World, member: Member) -> list[Json]:
    carried = [tag for tag in world.all(Tag, list_id=member.list_id) if tag.name in member.tags]
    return [{"id": int(tag.id), "name": tag.name} for tag in carried]


def member(world: World, member: Member) -> Json:
    values = {
        field.tag: member.merge_fields.get(field.tag, "") for field in world.all(MergeField, list_id=member.list_id)
    }
    shown = APP.wire(
        member,
        omit=["opt_out_reason"],
        id=member.hash,
        contact_id=member.id,
        full_name=member.full_name,
        merge_fields=values,
        interests={found.id: found.id in member.interests for found in world.all(Interest, list_id=member.list_id)},
        tags=tags(world, member),
    )
    if member.status == "unsubscribed":
        shown["unsubscribe_reason"] = member.opt_out_reason or "N/A (Unsubscribed by admin)"
    return shown


def note(member: Member, note: Note) -> Json:
    return APP.wire(note, omit=["member_id"], id=int(note.id), list_id=member.list_id, email_id=member.hash)


def group(world: World, group: Tag | Segment, statuses: Collection[str] = ("subscribed",)) -> Json:
    return {
        "id": int(group.id),
        "name": group.name,
        "member_count": len(targeting.members_of(world, group, statuses)),
        "created_at": group.created_at,
        "list_id": group.list_id,
        **({"type": "static"} if isinstance(group, Tag) else {"type": "saved", "options": _criteria(group)}),
    }


def campaign(world: World, campaign: Campaign) -> Json:
    audience = world.get(Audience, campaign.list_id)
    options = _criteria(campaign) if campaign.conditions else {}
    if campaign.saved_segment_id:
        options["saved_segment_id"] = int(campaign.saved_segment_id)
    shown = {
        "id": campaign.id,
        "type": campaign.type,
        "status": campaign.status,
        "create_time": campaign.create_time,
        "send_time": campaign.send_time or "",
        "emails_sent": len(campaign.sent_to),
        "recipients": {
            "list_id": campaign.list_id or "",
            "list_name": audience.name if audience else "",
            "recipient_count": len(targeting.recipients(world, campaign)),
            **({"segment_opts": options} if options else {}),
        },
        "settings": {name: getattr(campaign, name) for name in SETTINGS},
        "tracking": {"opens": True, "html_clicks": True, **campaign.tracking},
    }
    if campaign.parent_campaign_id:
        shown["parent_campaign_id"] = campaign.parent_campaign_id
    if campaign.status == "sent":
        opens, clicks = (tally(world, campaign, action) for action in ("open", "click"))
        shown["report_summary"] = {
            "opens": opens.total(),
            "unique_opens": len(opens),
            "open_rate": _rate(world, campaign, opens),
            "clicks": clicks.total(),
            "subscriber_clicks": len(clicks),
            "click_rate": _rate(world, campaign, clicks),
        }
    return shown


def content(campaign: Campaign) -> Json:
    return {"plain_text": campaign.plain_text or text_of(campaign.html), "html": campaign.html}


def tally(world: World, campaign: Campaign, action: Action, **equal: str) -> Counter[str]:
    """How often each address did it."""
    return Counter(
        found.email_address for found in world.all(Activity, campaign_id=campaign.id, action=action, **equal)
    )


def report(world: World, campaign: Campaign) -> Json:
    opens, clicks = (tally(world, campaign, action) for action in ("open", "click"))
    clicked = {(found.member_id, found.url) for found in world.all(Activity, campaign_id=campaign.id, action="click")}
    return {
        "id": campaign.id,
        "campaign_title": campaign.title,
        "type": campaign.type,
        "list_id": campaign.list_id,
        "subject_line": campaign.subject_line,
        "send_time": campaign.send_time,
        "emails_sent": len(campaign.sent_to),
        "unsubscribed": len(tally(world, campaign, "unsub")),
        "bounces": {"hard_bounces": len(tally(world, campaign, "bounce")), "soft_bounces": 0},
        "opens": {"opens_total": opens.total(), "unique_opens": len(opens), "open_rate": _rate(world, campaign, opens)},
        "clicks": {
            "clicks_total": clicks.total(),
            "unique_clicks": len(clicked),
            "unique_subscriber_clicks": len(clicks),
            "click_rate": _rate(world, campaign, clicks),
        },
    }


def _rate(world: World, campaign: Campaign, people: Counter[str]) -> float:
    """As a share of the emails that arrived."""
    return round(len(people) / max(len(campaign.sent_to) - len(tally(world, campaign, "bounce")), 1), 4)


def _criteria(criteria: Criteria) -> Json:
    return {"match": criteria.match, "conditions": [_condition(condition) for condition in criteria.conditions]}


def _condition(condition: Condition) -> Json:
    kind, _ = targeting.kind_of(condition)
    shown = {"condition_type": kind, **APP.wire(condition)}
    if kind == "StaticSegment":
        shown["value"] = int(str(condition.value))
    return shown | ({"value": "date", "extra": condition.value} if kind == "Date" else {})
