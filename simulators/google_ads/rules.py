"""What Google allows in an account. The mutate routes and the seed builders both go through here."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeVar

from simulators.core import ApiError, Record, World
from simulators.google_ads.records import (
    Ad,
    AdGroup,
    AdGroupLabel,
    Budget,
    Campaign,
    CampaignCriterion,
    CampaignLabel,
    CampaignSharedSet,
    ConversionAction,
    Keyword,
    Label,
    Removable,
    SharedCriterion,
    SharedSet,
)

R = TypeVar("R", bound=Record)

CENT = 10_000
CLOCK = "%Y-%m-%d %H:%M:%S"
PARENTS: Mapping[str, type[Record]] = {
    "budget_id": Budget,
    "campaign_id": Campaign,
    "ad_group_id": AdGroup,
    "shared_set_id": SharedSet,
    "label_id": Label,
}
# The fields that no two live records may share, and the error that says so.
UNIQUE: Mapping[type[Record], tuple[tuple[str, ...], str]] = {
    Campaign: (("name",), "campaignError.DUPLICATE_CAMPAIGN_NAME"),
    AdGroup: (("campaign_id", "name"), "adGroupError.DUPLICATE_ADGROUP_NAME"),
    SharedSet: (("name",), "sharedSetError.DUPLICATE_NAME"),
    Label: (("name",), "labelError.DUPLICATE_NAME"),
    ConversionAction: (("name",), "conversionActionError.DUPLICATE_NAME"),
    CampaignSharedSet: (("campaign_id", "shared_set_id"), "mutateError.RESOURCE_ALREADY_EXISTS"),
    CampaignLabel: (("campaign_id", "label_id"), "mutateError.RESOURCE_ALREADY_EXISTS"),
    AdGroupLabel: (("ad_group_id", "label_id"), "mutateError.RESOURCE_ALREADY_EXISTS"),
}
# A criterion is known by its content, so adding it again gives the one that is there.
CRITERIA: Mapping[type[Record], tuple[str, ...]] = {
    Keyword: ("ad_group_id", "text", "match_type", "negative"),
    CampaignCriterion: ("campaign_id", "text", "match_type", "location_id", "negative"),
    SharedCriterion: ("shared_set_id", "text", "match_type"),
}
# The fewest and most lines of each sort in an ad, and how long each may be.
AD_LIMITS = {"headlines": (3, 15, 30), "descriptions": (2, 4, 90)}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    if kind is Campaign and not fields.get("start_date_time"):
        fields["start_date_time"] = f"{world.today} 00:00:00"
    record = kind(id=world.new_id(kind), **fields)
    _check(world, record)
    return (_twin(world, record, CRITERIA[kind]) if kind in CRITERIA else None) or world.add(record)


def change(world: World, record: R, /, **fields: Any) -> R:
    record = _live(world.require(type(record), record.id))
    if isinstance(record, Keyword) and record.negative:
        raise ApiError("A negative keyword can only be removed.", code="adGroupCriterionError.CANT_UPDATE_NEGATIVE")
    _check(world, record.but(**fields))
    return world.update(record, **fields)


def remove(world: World, record: R) -> R:
    _live(record)
    if isinstance(record, Budget) and _users(world, record):
        raise ApiError("The budget is used by a campaign.", code="campaignBudgetError.CAMPAIGN_BUDGET_IN_USE")
    if isinstance(record, SharedSet) and world.first(CampaignSharedSet, shared_set_id=record.id, status="ENABLED"):
        raise ApiError("The list is attached to a campaign.", code="sharedSetError.SHARED_SET_IN_USE")
    if isinstance(record, Label):
        with world.consequences():
            for link in (*world.all(CampaignLabel, label_id=record.id), *world.all(AdGroupLabel, label_id=record.id)):
                world.delete(link)
    if isinstance(record, Removable):
        return world.update(record, status="REMOVED")
    world.delete(record)
    return record


def _live(record: R) -> R:
    if record.gone():
        message = f"The {record.__kind__.name.replace('_', ' ')} {record.id} is removed, which is permanent."
        raise ApiError(message, code="contextError.OPERATION_NOT_PERMITTED_FOR_REMOVED_RESOURCE")
    return record


def _twin(world: World, record: R, attributes: tuple[str, ...]) -> R | None:
    def identity(one: R) -> list[str]:
        return [str(getattr(one, attribute)).lower() for attribute in attributes]

    siblings = {attribute: getattr(record, attribute) for attribute in attributes[:1] if attribute in PARENTS}
    others = (other for other in world.all(type(record), **siblings) if other.id != record.id and not other.gone())
    return next((other for other in others if identity(other) == identity(record)), None)


def _users(world: World, budget: Budget) -> list[Campaign]:
    return [campaign for campaign in world.all(Campaign, budget_id=budget.id) if not campaign.gone()]


def _check(world: World, record: Record) -> None:
    for attribute, value in record.__dict__.items():
        if attribute in PARENTS and value is not None:
            _live(world.require(PARENTS[attribute], value, field=attribute))
        elif attribute.endswith("_micros") and value is not None and (value < CENT or value % CENT):
            message = f"{attribute} must be a positive multiple of {CENT:,}. One unit of currency is 1,000,000 micros."
            raise ApiError(message, code="rangeError.NON_MULTIPLE_OF_MINIMUM_CURRENCY_UNIT")
    if type(record) in UNIQUE:
        attributes, code = UNIQUE[type(record)]
        if _twin(world, record, attributes):
            raise ApiError(f"Another {record.__kind__.name} has the same {' and '.join(attributes)}.", code=code)
    if isinstance(record, Budget):
        _check_budget(world, record)
    elif isinstance(record, Campaign):
        _check_campaign(world, record)
    elif isinstance(record, Ad):
        _check_ad(record)
    elif isinstance(record, Keyword | CampaignCriterion | SharedCriterion):
        _check_criterion(record)


def _check_budget(world: World, budget: Budget) -> None:
    if budget.explicitly_shared and not budget.name:
        raise ApiError("A shared budget needs a name. Give one, or set explicitlyShared to false.", reason="missing")
    if budget.explicitly_shared and _twin(world, budget, ("name", "explicitly_shared")):
        raise ApiError("A shared budget with this name already exists.", code="campaignBudgetError.DUPLICATE_NAME")


def _check_campaign(world: World, campaign: Campaign) -> None:
    budget = world.require(Budget, campaign.budget_id)
    if not budget.explicitly_shared and any(other.id != campaign.id for other in _users(world, budget)):
        message = "Only an explicitly shared budget can be used by several campaigns."
        raise ApiError(
            message, code="campaignBudgetError.CANNOT_USE_IMPLICITLY_SHARED_CAMPAIGN_BUDGET_WITH_MULTIPLE_CAMPAIGNS"
        )
    moments = [text for text in (campaign.start_date_time, campaign.end_date_time) if text is not None]
    for text in moments:
        try:
            if datetime.fromisoformat(text).strftime(CLOCK) != text:
                raise ValueError(text)
        except ValueError:
            message = f"'{text}' is not a time as yyyy-MM-dd HH:mm:ss."
            raise ApiError(message, code="dateError.INVALID_STRING_DATE_TIME_SECONDS") from None
    if moments != sorted(moments):
        raise ApiError("The campaign would end before it starts.", code="dateError.EARLIER_THAN_MINIMUM_DATE")


def _check_ad(ad: Ad) -> None:
    for name, (fewest, most, length) in AD_LIMITS.items():
        lines = [line.text for line in getattr(ad, name)]
        if not fewest <= len(lines) <= most:
            code = "TOO_FEW" if len(lines) < fewest else "TOO_MANY"
            raise ApiError(f"An ad needs {fewest} to {most} {name}.", code=f"collectionSizeError.{code}")
        if long := [line for line in lines if len(line) > length]:
            raise ApiError(
                f"Too long: '{long[0]}'. The limit for {name} is {length}.", code="stringLengthError.TOO_LONG"
            )
        if len(set(lines)) < len(lines):
            raise ApiError(f"An ad's {name} must all differ.", code="assetError.DUPLICATE_ASSET")
    if not ad.final_urls or not all(url.startswith(("http://", "https://")) for url in ad.final_urls):
        raise ApiError(
            "An ad needs finalUrls that start with http:// or https://.",
            code="urlFieldError.MISSING_PROTOCOL_IN_FINAL_URL",
        )


def _check_criterion(criterion: Keyword | CampaignCriterion | SharedCriterion) -> None:
    if isinstance(criterion, CampaignCriterion):
        if (criterion.text is None) == (criterion.location_id is None):
            raise ApiError("Give either keyword or location.", code="criterionError.CONCRETE_TYPE_REQUIRED")
        if criterion.text and not criterion.negative:
            message = "A campaign's keywords must be negative. Add others to an ad group."
            raise ApiError(message, code="campaignCriterionError.CANNOT_TARGET_CRITERION")
    if isinstance(criterion, Keyword) and criterion.negative and criterion.cpc_bid_micros:
        raise ApiError("A negative keyword takes no bid.", code="adGroupCriterionError.CANNOT_SET_BID_ON_NEGATIVE")
    text = criterion.text or ""
    if re.search(r'[!@%^*=(){};~`<>?\\|,"\[\]]', text):
        message = f"The keyword '{text}' has invalid characters. Set matchType in place of brackets or quotes."
        raise ApiError(message, code="criterionError.KEYWORD_HAS_INVALID_CHARS")
    if len(text) > 80 or len(text.split()) > 10:
        raise ApiError("A keyword has at most 80 characters and 10 words.", code="criterionError.KEYWORD_TEXT_TOO_LONG")
