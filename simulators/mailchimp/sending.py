"""Rules for campaigns, from draft to sent."""

from datetime import datetime
from typing import Any

from simulators.core import ApiError, World
from simulators.mailchimp import targeting
from simulators.mailchimp.records import Audience, Campaign, Condition, Preview

RESEND_TO = {"to_non_openers": "noopen", "to_non_clickers": "noclick"}


def create(world: World, **fields: Any) -> Campaign:
    return world.add(_checked(world, Campaign(id=world.new_id(Campaign), create_time=world.now, **fields)))


def change(world: World, campaign: Campaign, **fields: Any) -> Campaign:
    _require_status(campaign, "edited", "save", "paused", "schedule")
    if "list_id" in fields:
        _checked(world, campaign.but(**fields))
    return world.update(campaign, **fields)


def checklist(world: World, campaign: Campaign) -> dict[str, str | None]:
    """What is checked before sending, each with its problem if it has one."""
    return {
        "List": None if targeting.recipients(world, campaign) else "There are no subscribed recipients.",
        "Subject line": None if campaign.subject_line else "Set settings.subject_line.",
        "From name": None if campaign.from_name else "Set settings.from_name.",
        "Reply-to address": None if campaign.reply_to else "Set settings.reply_to.",
        "Content": None if campaign.html or campaign.plain_text else "The email has no content.",
    }


def send(world: World, campaign: Campaign) -> Campaign:
    _require_ready(world, campaign, "sent")
    return world.update(campaign, status="sent", send_time=world.now, sent_to=targeting.recipients(world, campaign))


def schedule(world: World, campaign: Campaign, moment: datetime) -> Campaign:
    if moment <= world.now:
        raise ApiError("The schedule time must be in the future.", field="schedule_time")
    if moment.timestamp() % 900:
        raise ApiError(
            "Campaigns may only be scheduled on the quarter-hour (:00, :15, :30, :45).", field="schedule_time"
        )
    _require_ready(world, campaign, "scheduled")
    return world.update(campaign, status="schedule", send_time=moment)


def unschedule(world: World, campaign: Campaign) -> Campaign:
    _require_status(campaign, "unscheduled", "schedule")
    with world.consequences():
        world.update(campaign, send_time=None)
    return world.update(campaign, status="paused")


def send_test(world: World, campaign: Campaign, to: list[str]) -> Preview:
    _require_status(campaign, "tested", "save", "paused", "schedule")
    if problem := checklist(world, campaign)["Content"]:
        raise ApiError(problem, code="Bad Request")
    return world.add(Preview(id=world.new_id(Preview), campaign_id=campaign.id, to=tuple(to), text=campaign.text))


def replicate(world: World, campaign: Campaign, **changes: Any) -> Campaign:
    fresh = {"id": world.new_id(Campaign), "status": "save", "create_time": world.now, "send_time": None, "sent_to": ()}
    return world.add(
        campaign.but(**fresh | {"title": f"{campaign.title} (copy 01)", "parent_campaign_id": None} | changes)
    )


def resend(world: World, campaign: Campaign, shortcut: str) -> Campaign:
    _require_status(campaign, "resent", "sent")
    return replicate(
        world,
        campaign,
        title=f"Resend: {campaign.title}",
        parent_campaign_id=campaign.id,
        saved_segment_id=None,
        match="all",
        conditions=[Condition(field="aim", op=op, value=campaign.id) for op in ("sent", RESEND_TO[shortcut])],
    )


def _checked(world: World, campaign: Campaign) -> Campaign:
    if campaign.list_id is not None:
        world.require(Audience, campaign.list_id, field="recipients.list_id")
        targeting.matching(world, campaign.list_id, campaign)
        if campaign.saved_segment_id is not None:
            targeting.group(world, campaign.list_id, campaign.saved_segment_id, field="saved_segment_id")
    return campaign


def _require_status(campaign: Campaign, verb: str, *statuses: str) -> None:
    if campaign.status not in statuses:
        raise ApiError(f"A campaign whose status is '{campaign.status}' cannot be {verb}.", code="Bad Request")


def _require_ready(world: World, campaign: Campaign, verb: str) -> None:
    _require_status(campaign, verb, "save", "paused")
    if problems := [problem for problem in checklist(world, campaign).values() if problem]:
        raise ApiError(f"Your Campaign is not ready to send. {' '.join(problems)}", code="Bad Request")
