"""Records as the Advertising API shows them."""

from collections.abc import Mapping
from decimal import Decimal

from simulators.core import Json, World
from simulators.families.linkedin import urn
from simulators.linkedin_ads import APP, rules
from simulators.linkedin_ads.records import (
    Account,
    AccountUser,
    Campaign,
    CampaignGroup,
    Creative,
    Segment,
    SegmentEntry,
)
from simulators.linkedin_ads.targeting import FACET

STAMPS = ("created_at", "last_modified_at")
RUN = (*STAMPS, "account_id", "start", "end")


def _stamped(record: Account | CampaignGroup | Campaign) -> Json:
    stamps = {"created": {"time": record.created_at}, "lastModified": {"time": record.last_modified_at}}
    return {"id": int(record.id), "changeAuditStamps": stamps}


def account(account: Account) -> Json:
    reference = urn("organization", account.organization_id)
    return APP.wire(account, omit=[*STAMPS, "organization_id"], type="BUSINESS", reference=reference) | _stamped(
        account
    )


def account_user(user: AccountUser) -> Json:
    return {
        "account": urn("sponsoredAccount", user.account_id),
        "user": urn("person", user.member_id),
        "role": user.role,
    }


def _running(world: World, record: CampaignGroup | Campaign) -> Json:
    """What groups and campaigns show alike. Every amount is in the account's currency."""
    currency = rules.account_of(world, record).currency
    amounts = {
        APP.spelling(name): {"amount": str(value), "currencyCode": currency}
        for name, value in record.__dict__.items()
        if isinstance(value, Decimal)
    }
    return {
        "account": urn("sponsoredAccount", record.account_id),
        "runSchedule": {"start": record.start, "end": record.end},
        "servingStatuses": rules.holds(world, record) or ["RUNNABLE"],
        **amounts,
        **_stamped(record),
    }


def campaign_group(world: World, group: CampaignGroup) -> Json:
    return APP.wire(group, omit=RUN) | _running(world, group)


def _any_of(facets: Mapping[str, tuple[str, ...]]) -> Json:
    return {"or": {FACET + facet: urns for facet, urns in facets.items()}}


def campaign(world: World, campaign: Campaign) -> Json:
    language, _, country = campaign.locale.partition("_")
    shown = APP.wire(
        campaign,
        omit=[*RUN, "group_id", "organization_id", "include", "exclude"],
        campaign_group=urn("sponsoredCampaignGroup", campaign.group_id),
        associated_entity=urn("organization", campaign.organization_id),
        locale={"country": country, "language": language},
        targeting_criteria={
            "include": {"and": [_any_of(clause) for clause in campaign.include]},
            "exclude": _any_of(campaign.exclude) if campaign.exclude else None,
        },
    )
    return shown | _running(world, campaign)


def creative(world: World, creative: Creative) -> Json:
    campaign = world.require(Campaign, creative.campaign_id)
    holds = [
        *(["STOPPED"] if creative.status != "ACTIVE" else []),
        *{"APPROVED": [], "PENDING": ["UNDER_REVIEW"], "REJECTED": ["REJECTED"]}[creative.review],
        *("CAMPAIGN_STOPPED" if reason == "STOPPED" else reason for reason in rules.holds(world, campaign)),
    ]
    text_ad = {"headline": creative.headline, "description": creative.description, "landingPage": creative.landing_page}
    return {
        "id": creative.id,
        "name": creative.name,
        "account": urn("sponsoredAccount", campaign.account_id),
        "campaign": urn("sponsoredCampaign", campaign.id),
        "content": {"reference": creative.post_id} if creative.post_id else {"textAd": text_ad},
        "intendedStatus": creative.status,
        "review": {"status": creative.review, "rejectionReasons": creative.rejection_reasons or None},
        "isServing": not holds,
        "servingHoldReasons": holds or None,
        "createdAt": creative.created_at,
        "lastModifiedAt": creative.last_modified_at,
    }


def segment(world: World, segment: Segment) -> Json:
    count = len(world.all(SegmentEntry, segment_id=segment.id))
    destination = {
        "destination": "LINKEDIN",
        "destinationSegmentId": urn("adSegment", segment.id),
        "status": "READY" if count else "BUILDING",
        "matchedCount": count,
    }
    return APP.wire(
        segment,
        omit=[*STAMPS, "account_id"],
        id=int(segment.id),
        account=urn("sponsoredAccount", segment.account_id),
        input_count=count,
        destinations=[destination],
    )
