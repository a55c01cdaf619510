"""The resources as a mutation spells them. Which fields a creation needs is declared with its route."""

from typing import Annotated, Literal

from simulators.core import Text, doc
from simulators.google_ads import Message
from simulators.google_ads.records import ActionType, Category, Counting, MatchType, Pin, Political

Switch = Literal["ENABLED", "PAUSED"]
Micros = Annotated[int | None, doc("Millionths of the currency", lt=10**15)]
Clock = Annotated[str | None, doc("yyyy-MM-dd HH:mm:ss in the account's zone")]


class Named(Message):
    resource_name: str | None = None


class BudgetMessage(Named):
    name: Text | None = None
    amount_micros: Micros = None
    delivery_method: Literal["STANDARD"] | None = None
    explicitly_shared: bool | None = None


class ManualCpc(Message):
    enhanced_cpc_enabled: bool | None = None


class TargetSpend(Message):
    cpc_bid_ceiling_micros: Micros = None


class MaximizeConversions(Message):
    target_cpa_micros: Micros = None


class MaximizeConversionValue(Message):
    target_roas: float | None = None


class Networks(Message):
    target_google_search: bool | None = None
    target_search_network: bool | None = None
    target_content_network: bool | None = None
    target_partner_search_network: bool | None = None


class CampaignMessage(Named):
    name: Text | None = None
    status: Switch | None = None
    advertising_channel_type: Literal["SEARCH"] | None = None
    campaign_budget: str | None = None
    manual_cpc: ManualCpc | None = None
    target_spend: TargetSpend | None = None
    maximize_conversions: MaximizeConversions | None = None
    maximize_conversion_value: MaximizeConversionValue | None = None
    network_settings: Networks | None = None
    start_date_time: Clock = None
    end_date_time: Clock = None
    final_url_suffix: str | None = None
    tracking_url_template: str | None = None
    contains_eu_political_advertising: Political | None = None


class AdGroupMessage(Named):
    campaign: str | None = None
    name: Text | None = None
    status: Switch | None = None
    type: Literal["SEARCH_STANDARD"] | None = None
    cpc_bid_micros: Micros = None


class Line(Message):
    text: Text
    pinned_field: Pin | None = None


class ResponsiveSearchAd(Message):
    headlines: list[Line] | None = None
    descriptions: list[Line] | None = None
    path1: Annotated[str | None, doc(max_length=15)] = None
    path2: Annotated[str | None, doc(max_length=15)] = None


class AdContent(Message):
    final_urls: list[str] | None = None
    responsive_search_ad: ResponsiveSearchAd | None = None


class AdMessage(Named, AdContent):
    """An ad apart from its ad group."""


class AdGroupAdMessage(Named):
    ad_group: str | None = None
    status: Switch | None = None
    ad: AdContent | None = None


class KeywordInfo(Message):
    text: Text
    match_type: MatchType


class AdGroupCriterionMessage(Named):
    ad_group: str | None = None
    status: Switch | None = None
    keyword: KeywordInfo | None = None
    negative: bool | None = None
    cpc_bid_micros: Micros = None
    final_urls: list[str] | None = None


class LocationInfo(Message):
    geo_target_constant: str


class CampaignCriterionMessage(Named):
    campaign: str | None = None
    negative: bool | None = None
    keyword: KeywordInfo | None = None
    location: LocationInfo | None = None


class SharedSetMessage(Named):
    name: Text | None = None
    type: Literal["NEGATIVE_KEYWORDS"] | None = None


class SharedCriterionMessage(Named):
    shared_set: str | None = None
    keyword: KeywordInfo | None = None


class CampaignSharedSetMessage(Named):
    campaign: str | None = None
    shared_set: str | None = None


class TextLabel(Message):
    description: str | None = None
    background_color: str | None = None


class LabelMessage(Named):
    name: Text | None = None
    text_label: TextLabel | None = None


class CampaignLabelMessage(Named):
    campaign: str | None = None
    label: str | None = None


class AdGroupLabelMessage(Named):
    ad_group: str | None = None
    label: str | None = None


class ValueSettings(Message):
    default_value: Annotated[float | None, doc(ge=0, lt=10**12)] = None


class ConversionActionMessage(Named):
    name: Text | None = None
    type: ActionType | None = None
    category: Category | None = None
    status: Literal["ENABLED"] | None = None
    counting_type: Counting | None = None
    click_through_lookback_window_days: Annotated[int | None, doc(ge=1, le=90)] = None
    value_settings: ValueSettings | None = None
