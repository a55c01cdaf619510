from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Money, Record, World, ids

ID = ids.number(8, "3")

AccountStatus = Literal["ACTIVE", "DRAFT", "CANCELED", "PENDING_DELETION"]
GroupStatus = Literal["ACTIVE", "PAUSED", "DRAFT", "ARCHIVED", "CANCELED", "PENDING_DELETION"]
Status = Literal[GroupStatus, "COMPLETED"]
Role = Literal["VIEWER", "CREATIVE_MANAGER", "CAMPAIGN_MANAGER", "ACCOUNT_MANAGER", "ACCOUNT_BILLING_ADMIN"]
Objective = Literal[
    "BRAND_AWARENESS",
    "ENGAGEMENT",
    "JOB_APPLICANT",
    "LEAD_GENERATION",
    "WEBSITE_CONVERSION",
    "WEBSITE_VISIT",
    "VIDEO_VIEW",
]
CampaignType = Literal["SPONSORED_UPDATES", "TEXT_AD"]
CostType = Literal["CPM", "CPC", "CPV"]
Format = Literal["STANDARD_UPDATE", "SINGLE_VIDEO", "CAROUSEL", "TEXT_AD"]
Optimization = Literal[
    "NONE",
    "ENHANCED_CONVERSION",
    "MAX_CLICK",
    "MAX_CONVERSION",
    "MAX_IMPRESSION",
    "MAX_LEAD",
    "MAX_REACH",
    "MAX_VIDEO_VIEW",
]
Review = Literal["APPROVED", "PENDING", "REJECTED"]

Facets = Map[Annotated[tuple[str, ...], AfterValidator(lambda urns: tuple(sorted(set(urns))))]]
"""The URNs of entities, any of which may match, by the name of their facet."""


class Managed(Record):
    """What advertisers look after. One that is on its way to deletion counts as deleted."""

    status: str
    created_at: AwareDatetime
    last_modified_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.status == "PENDING_DELETION"


class Account(Managed, ids=ids.number(8, "5")):
    name: str
    currency: str = "USD"
    status: AccountStatus = "ACTIVE"
    organization_id: str | None = None
    test: bool = False
    notified_on_campaign_optimization: bool = False
    notified_on_creative_approval: bool = False
    notified_on_creative_rejection: bool = False
    notified_on_end_of_campaign: bool = False


class AccountUser(Record):
    account_id: str
    member_id: str
    role: Role

    def natural_key(self, world: World) -> str:
        return f"{self.account_id} {self.member_id}"

    def shown_as(self) -> str:
        return self.member_id


class CampaignGroup(Managed, ids=ids.number(8, "6")):
    account_id: str
    name: str
    status: GroupStatus = "ACTIVE"
    start: AwareDatetime
    end: AwareDatetime | None = None
    total_budget: Money | None = None


class Campaign(Managed, ids=ID):
    account_id: str
    group_id: str
    name: str
    status: Status = "ACTIVE"
    type: CampaignType = "SPONSORED_UPDATES"
    objective_type: Objective | None = None
    format: Format | None = None
    cost_type: CostType = "CPM"
    optimization_target_type: Optimization = "NONE"
    creative_selection: Literal["OPTIMIZED", "ROUND_ROBIN"] = "OPTIMIZED"
    daily_budget: Money | None = None
    total_budget: Money | None = None
    unit_cost: Money | None = None
    start: AwareDatetime
    end: AwareDatetime | None = None
    locale: str = "en_US"
    include: Annotated[tuple[Facets, ...], AfterValidator(lambda clauses: tuple(sorted(clauses, key=sorted)))]
    """A member must match every one of these."""
    exclude: Facets = EMPTY
    audience_expansion_enabled: bool = False
    offsite_delivery_enabled: bool = False
    political_intent: Literal["POLITICAL", "NOT_POLITICAL", "NOT_DECLARED"] = "NOT_DECLARED"
    organization_id: str | None = None


class Creative(Managed, ids=ids.number(9, "urn:li:sponsoredCreative:")):
    """A sponsored post, or a text ad with a headline, a description and a landing page."""

    campaign_id: str
    name: str | None = None
    status: GroupStatus = "ACTIVE"
    post_id: str | None = None
    headline: str | None = None
    description: str | None = None
    landing_page: str | None = None
    review: Review = "APPROVED"
    rejection_reasons: tuple[str, ...] = ()


class Performance(Record, role="derived"):
    """What a campaign, or one of its creatives, delivered on a day. The cost is in the account's currency."""

    campaign_id: str
    creative_id: str | None = None
    day: date
    cost: Money
    impressions: int
    clicks: int
    conversions: int = 0
    conversion_value: Money
    leads: int = 0

    def shown_as(self) -> str:
        return self.campaign_id


class Segment(Record, ids=ids.number(7)):
    """A matched audience of contacts or companies."""

    account_id: str
    name: str
    description: str | None = None
    type: Literal["USER", "COMPANY"]
    source_platform: str = "DIRECT_API"
    created_at: AwareDatetime
    last_modified_at: Harmless[AwareDatetime]


class SegmentEntry(Record):
    """A contact or a company in a matched audience. LinkedIn shows only how many there are."""

    segment_id: str
    email_hash: str | None = None
    name: str | None = None
    company: str | None = None
    domain: str | None = None
    organization_id: str | None = None

    @property
    def identity(self) -> str:
        return self.email_hash or self.organization_id or self.domain or f"{self.name} {self.company}".lower()

    def natural_key(self, world: World) -> str:
        return f"{self.segment_id} {self.identity}"

    def shown_as(self) -> str:
        return self.segment_id
