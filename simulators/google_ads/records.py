import datetime
from base64 import urlsafe_b64encode
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import Delivery, Money, Part, Record, World, ids

ID = ids.number(11)
MICROS = 1_000_000

Status = Literal["ENABLED", "PAUSED", "REMOVED"]
MatchType = Literal["EXACT", "PHRASE", "BROAD"]
Channel = Literal["SEARCH", "DISPLAY", "SHOPPING", "VIDEO", "PERFORMANCE_MAX"]
Strategy = Literal["MANUAL_CPC", "TARGET_SPEND", "MAXIMIZE_CONVERSIONS", "MAXIMIZE_CONVERSION_VALUE"]
Political = Literal["CONTAINS_EU_POLITICAL_ADVERTISING", "DOES_NOT_CONTAIN_EU_POLITICAL_ADVERTISING"]
Pin = Literal["HEADLINE_1", "HEADLINE_2", "HEADLINE_3", "DESCRIPTION_1", "DESCRIPTION_2"]
Device = Literal["DESKTOP", "MOBILE", "TABLET"]
ActionType = Literal["UPLOAD_CLICKS", "WEBPAGE"]
Category = Literal["DEFAULT", "PURCHASE", "SIGNUP", "SUBMIT_LEAD_FORM", "QUALIFIED_LEAD", "CONVERTED_LEAD"]
Counting = Literal["ONE_PER_CLICK", "MANY_PER_CLICK"]


class Removable(Part):
    """Google keeps what is removed, and still reports on it."""

    status: Status = "ENABLED"

    def gone(self) -> bool:
        return self.status == "REMOVED"


class Customer(Record):
    descriptive_name: str
    currency_code: str = "USD"
    time_zone: str
    manager: bool = False


class Location(Record, ids=ids.number(7)):
    name: str
    country_code: str
    target_type: str


class Budget(Removable, Record, ids=ID):
    name: str | None = None
    amount_micros: int
    """A day."""
    delivery_method: Literal["STANDARD"] = "STANDARD"
    explicitly_shared: bool = True


class Campaign(Removable, Record, ids=ID):
    name: str
    advertising_channel_type: Channel
    budget_id: str
    bidding_strategy_type: Strategy
    enhanced_cpc_enabled: bool | None = None
    cpc_bid_ceiling_micros: int | None = None
    target_cpa_micros: int | None = None
    target_roas: float | None = None
    target_google_search: bool = True
    target_search_network: bool = False
    target_content_network: bool = False
    target_partner_search_network: bool = False
    start_date_time: str
    end_date_time: str | None = None
    final_url_suffix: str | None = None
    tracking_url_template: str | None = None
    contains_eu_political_advertising: Political

    def implied(self, world: World) -> dict[str, Any]:
        return {"budget_micros": world.require(Budget, self.budget_id).amount_micros}


class AdGroup(Removable, Record, ids=ids.number(12)):
    campaign_id: str
    name: str
    type: Literal["SEARCH_STANDARD"] = "SEARCH_STANDARD"
    cpc_bid_micros: int = 10_000


class InAdGroup(Removable):
    ad_group_id: str

    def implied(self, world: World) -> dict[str, Any]:
        group = world.require(AdGroup, self.ad_group_id)
        return {"ad_group": group.name, "campaign_id": group.campaign_id}


class AdText(Part):
    text: str
    pinned_field: Pin | None = None


class Ad(InAdGroup, Record, ids=ids.number(12)):
    type: Literal["RESPONSIVE_SEARCH_AD"] = "RESPONSIVE_SEARCH_AD"
    headlines: tuple[AdText, ...]
    descriptions: tuple[AdText, ...]
    path1: str | None = None
    path2: str | None = None
    final_urls: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in (*self.headlines, *self.descriptions))

    def implied(self, world: World) -> dict[str, Any]:
        return super().implied(world) | {"text": self.text}

    def delivery(self, world: World) -> Delivery | None:
        group = world.require(AdGroup, self.ad_group_id)
        statuses = (self.status, group.status, world.require(Campaign, group.campaign_id).status)
        return Delivery(("public",), self.text) if set(statuses) == {"ENABLED"} else None


class Keyword(InAdGroup, Record, ids=ids.number(12)):
    """An ad group criterion."""

    text: str
    match_type: MatchType
    negative: bool = False
    cpc_bid_micros: int | None = None
    final_urls: tuple[str, ...] = ()


class CampaignCriterion(Record, ids=ids.number(12)):
    """A negative keyword, or a location that is targeted or excluded."""

    campaign_id: str
    negative: bool = False
    text: str | None = None
    match_type: MatchType | None = None
    location_id: str | None = None


class SharedSet(Removable, Record, ids=ID):
    name: str
    type: Literal["NEGATIVE_KEYWORDS"]


class SharedCriterion(Record, ids=ids.number(12)):
    shared_set_id: str
    text: str
    match_type: MatchType


class CampaignSharedSet(Removable, Record):
    campaign_id: str
    shared_set_id: str

    def shown_as(self) -> str:
        return f"{self.campaign_id}~{self.shared_set_id}"


class Label(Removable, Record, ids=ID):
    name: str
    description: str | None = None
    background_color: str | None = None


class CampaignLabel(Record):
    campaign_id: str
    label_id: str

    def shown_as(self) -> str:
        return f"{self.campaign_id}~{self.label_id}"


class AdGroupLabel(Record):
    ad_group_id: str
    label_id: str

    def shown_as(self) -> str:
        return f"{self.ad_group_id}~{self.label_id}"


class ConversionAction(Removable, Record, ids=ids.number(10)):
    name: str
    type: ActionType
    category: Category = "DEFAULT"
    counting_type: Counting = "MANY_PER_CLICK"
    click_through_lookback_window_days: int = 30
    default_value: float = 0


class Click(Record, ids=ids.token("Cj0KCQ", 30)):
    """A visit from an ad. Its id is the gclid."""

    campaign_id: str
    ad_group_id: str
    keyword_id: str
    at: AwareDatetime


class Conversion(Record, undo="impossible"):
    """An uploaded offline conversion. Reports show it only in their totals."""

    gclid: str
    conversion_action_id: str
    at: AwareDatetime
    value: Money
    currency_code: str
    order_id: str | None = None
    retracted: bool = False

    def shown_as(self) -> str:
        return self.conversion_action_id


class Day(Part):
    date: datetime.date
    impressions: int = 0
    clicks: int = 0
    cost_micros: int = 0
    conversions: float = 0
    conversions_value: float = 0


class Traffic(Record, role="derived"):
    """Daily results at their finest grain. Every report is a sum of these."""

    campaign_id: str
    ad_group_id: str | None = None
    keyword_id: str | None = None
    ad_id: str | None = None
    search_term: str | None = None
    conversion_action_id: str | None = None
    device: Device = "DESKTOP"
    days: tuple[Day, ...]

    @property
    def encoded_term(self) -> str:
        return urlsafe_b64encode((self.search_term or "").encode()).decode().rstrip("=")

    def shown_as(self) -> str:
        return self.campaign_id
