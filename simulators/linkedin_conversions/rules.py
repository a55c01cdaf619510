"""The rules of conversion tracking. The routes and the seed builders both go through here."""

from datetime import datetime, timedelta
from typing import Any

from simulators.core import ApiError, NotFound, World
from simulators.families import linkedin
from simulators.linkedin_conversions.records import CampaignConversion, Conversion, ConversionEvent

OLDEST_EVENT = timedelta(days=90)
LONG_WINDOW_TYPES = ("ADD_TO_CART", "LEAD", "PURCHASE", "QUALIFIED_LEAD", "SUBMIT_APPLICATION")


def account(world: World, account_id: str) -> str:
    """Without LinkedIn Ads, there is only the company's main account."""
    accounts = linkedin.held_elsewhere(world, "linkedin_ads.account")
    if account_id not in ([linkedin.ACCOUNT_ID] if accounts is None else [found.id for found in accounts]):
        raise NotFound("ad account", account_id, field="account")
    return account_id


def campaigns(world: World, account_id: str, *statuses: str) -> list[str]:
    """The ids of an account's campaigns, of any status if none is given. Without LinkedIn Ads, they are the standing
    ones and any others that a rule has been associated with."""
    held = linkedin.held_elsewhere(world, "linkedin_ads.campaign")
    if held is not None:
        return [
            found.id for found in held if found.account_id == account_id and (not statuses or found.status in statuses)
        ]
    associated = [association.campaign_id for association in world.all(CampaignConversion)]
    return list(dict.fromkeys([*(flight.campaign_id for flight in linkedin.FLIGHTS), *associated]))


def create(world: World, account_id: str, **fields: Any) -> Conversion:
    return _check(linkedin.add(world, Conversion, account_id=account(world, account_id), **fields))


def change(world: World, rule: Conversion, **fields: Any) -> Conversion:
    return _check(linkedin.change(world, rule, **fields))


def _check(rule: Conversion) -> Conversion:
    longest = max(rule.post_click_attribution_window_size, rule.view_through_attribution_window_size)
    if longest > 90 and rule.type not in LONG_WINDOW_TYPES:
        raise ApiError(f"A window of over 90 days is only for the types {', '.join(LONG_WINDOW_TYPES)}.")
    if rule.value_type == "FIXED" and rule.value is None:
        raise ApiError("A valueType of FIXED needs a value.", reason="missing", field="value")
    return rule


def associate(world: World, rule: Conversion, campaign_id: str) -> CampaignConversion:
    """Doing it again changes nothing."""
    key = {"campaign_id": campaign_id, "conversion_id": rule.id}
    return world.first(CampaignConversion, **key) or linkedin.add(world, CampaignConversion, **key)


def record(world: World, rule: Conversion, happened_at: datetime, **fields: Any) -> ConversionEvent:
    """An event whose id the rule has already had is accepted, and not counted again."""
    if rule.conversion_method != "CONVERSIONS_API":
        raise ApiError(f"Rule {rule.id} takes no events: its conversionMethod is not CONVERSIONS_API.")
    if not rule.enabled:
        raise ApiError(f"Rule {rule.id} takes no events: it is not enabled.")
    if not world.now - OLDEST_EVENT <= happened_at <= world.now:
        raise ApiError("conversionHappenedAt must be within the past 90 days, in epoch milliseconds.")
    event_id = fields.get("event_id")
    earlier = world.first(ConversionEvent, conversion_id=rule.id, event_id=event_id) if event_id else None
    return earlier or linkedin.add(world, ConversionEvent, conversion_id=rule.id, happened_at=happened_at, **fields)
