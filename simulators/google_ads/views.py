"""Google's resources as views of the records: their names, fields and relations. Queries and mutations share them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Json, Record, World
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import (
    Ad,
    AdGroup,
    AdGroupLabel,
    Budget,
    Campaign,
    CampaignCriterion,
    CampaignLabel,
    CampaignSharedSet,
    Click,
    ConversionAction,
    Customer,
    Keyword,
    Label,
    Location,
    SharedCriterion,
    SharedSet,
    Traffic,
)


@dataclass(frozen=True)
class Link:
    """A field that holds another resource's name, stored as its id."""

    attribute: str
    view: str


Source = str | Link | Callable[[World, Any], Any]
"""Where a field's value comes from: an attribute of the record, a link, or a calculation."""


@dataclass(frozen=True)
class View:
    name: str
    kind: type[Record]
    collection: str
    fields: Mapping[str, Source]
    key: tuple[str, ...] = ("id",)
    """The attributes that make up the last part of a resource name."""
    parents: Mapping[str, str] = field(default_factory=dict)
    """The views that a query of this one may also select from, each with the attribute that holds its id."""
    traffic: Mapping[str, str] | None = None
    """For a view with metrics: the attributes of `Traffic` that must equal the record's."""

    def resource_name(self, record: Record) -> str:
        last = "~".join(getattr(record, attribute) for attribute in self.key)
        is_global = self.kind in (Customer, Location)
        return f"{self.collection}/{last}" if is_global else f"customers/{CUSTOMER_ID}/{self.collection}/{last}"

    def find(self, world: World, resource_name: str) -> Record:
        """Of several with one name, the latest: a link can be removed and made again."""
        found = [record for record in world.all(self.kind) if self.resource_name(record) == resource_name]
        if not found:
            form = f"…/{self.collection}/" + "~".join(f"{{{attribute}}}" for attribute in self.key)
            raise ApiError(f"Resource was not found: '{resource_name}'. Expected {form}.", reason="not_found")
        return found[-1]

    def value(self, world: World, record: Record, path: str) -> Any:
        if path == "resource_name":
            return self.resource_name(record)
        source = self.fields[path]
        if isinstance(source, Link):
            target = VIEWS[source.view]
            linked = world.get(target.kind, getattr(record, source.attribute))
            return linked and target.resource_name(linked)
        return getattr(record, source) if isinstance(source, str) else source(world, record)

    def whole(self, world: World, record: Record) -> Json:
        return nested({path: self.value(world, record, path) for path in ("resource_name", *self.fields)})

    def reach(self) -> list[str]:
        """This view and all that it can select from."""
        above = (name for parent in self.parents for name in VIEWS[parent].reach())
        return list(dict.fromkeys([self.name, *above, "customer"]))

    def context(self, world: World, record: Record) -> dict[str, Record]:
        """The record of each view in reach."""
        found: dict[str, Record] = {"customer": world.require(Customer, CUSTOMER_ID), self.name: record}
        for name, attribute in self.parents.items():
            found |= VIEWS[name].context(world, world.require(VIEWS[name].kind, getattr(record, attribute)))
        return found


def nested(values: Mapping[str, Any]) -> Json:
    """Dotted fields as JSON objects. Like Google, it gives whole numbers as text and leaves out what is empty."""
    result: Json = {}
    for path, value in values.items():
        if value not in (None, (), []):
            *steps, last = map(camel, path.split("."))
            holder = result
            for step in steps:
                holder = holder.setdefault(step, {})
            holder[last] = str(value) if type(value) is int else value
    return result


def camel(path: str) -> str:
    return ".".join(map(to_camel, path.split(".")))


def _same(names: str, prefix: str = "") -> dict[str, Source]:
    return {prefix + name: name for name in names.split()}


def _number(world: World, record: Record) -> int:
    return int(record.id)


def _criterion_type(world: World, record: Record) -> str:
    return "LOCATION" if getattr(record, "location_id", None) else "KEYWORD"


def _effective_bid(world: World, keyword: Keyword) -> int:
    return keyword.cpc_bid_micros or world.require(AdGroup, keyword.ad_group_id).cpc_bid_micros


def _campaigns_using(world: World, budget: Budget) -> int:
    return sum(not campaign.gone() for campaign in world.all(Campaign, budget_id=budget.id))


def _labels(kind: type[CampaignLabel | AdGroupLabel], attribute: str) -> Source:
    def names(world: World, record: Record) -> list[str]:
        return [
            VIEWS[kind.__kind__.name].value(world, link, "label") for link in world.all(kind, **{attribute: record.id})
        ]

    return names


_KEYWORD: dict[str, Source] = {"criterion_id": _number, "type": _criterion_type, **_same("text match_type", "keyword.")}
_AD: dict[str, Source] = {
    "id": _number,
    **_same("type final_urls"),
    **_same("headlines descriptions path1 path2", "responsive_search_ad."),
}
_CAMPAIGN, _AD_GROUP = Link("campaign_id", "campaign"), Link("ad_group_id", "ad_group")
_SHARED_SET, _LABEL = Link("shared_set_id", "shared_set"), Link("label_id", "label")

_ALL = (
    View(
        "customer",
        Customer,
        "customers",
        {"id": _number, **_same("descriptive_name currency_code time_zone manager")},
        traffic={},
    ),
    View(
        "geo_target_constant", Location, "geoTargetConstants", {"id": _number, **_same("name country_code target_type")}
    ),
    View(
        "campaign_budget",
        Budget,
        "campaignBudgets",
        {
            "id": _number,
            **_same("name status amount_micros delivery_method explicitly_shared"),
            "reference_count": _campaigns_using,
        },
    ),
    View(
        "campaign",
        Campaign,
        "campaigns",
        {
            "id": _number,
            **_same("name status advertising_channel_type bidding_strategy_type start_date_time end_date_time"),
            **_same("final_url_suffix tracking_url_template contains_eu_political_advertising"),
            "campaign_budget": Link("budget_id", "campaign_budget"),
            "labels": _labels(CampaignLabel, "campaign_id"),
            **_same("enhanced_cpc_enabled", "manual_cpc."),
            **_same("cpc_bid_ceiling_micros", "target_spend."),
            **_same("target_cpa_micros", "maximize_conversions."),
            **_same("target_roas", "maximize_conversion_value."),
            **_same("target_google_search target_search_network", "network_settings."),
            **_same("target_content_network target_partner_search_network", "network_settings."),
        },
        parents={"campaign_budget": "budget_id"},
        traffic={"campaign_id": "id"},
    ),
    View(
        "ad_group",
        AdGroup,
        "adGroups",
        {
            "id": _number,
            **_same("name status type cpc_bid_micros"),
            "campaign": _CAMPAIGN,
            "labels": _labels(AdGroupLabel, "ad_group_id"),
        },
        parents={"campaign": "campaign_id"},
        traffic={"ad_group_id": "id"},
    ),
    View("ad", Ad, "ads", _AD),
    View(
        "ad_group_ad",
        Ad,
        "adGroupAds",
        {
            "status": "status",
            "ad_group": _AD_GROUP,
            "ad.resource_name": Link("id", "ad"),
            **{f"ad.{path}": source for path, source in _AD.items()},
        },
        key=("ad_group_id", "id"),
        parents={"ad_group": "ad_group_id"},
        traffic={"ad_id": "id"},
    ),
    View(
        "ad_group_criterion",
        Keyword,
        "adGroupCriteria",
        {
            **_KEYWORD,
            **_same("status negative cpc_bid_micros final_urls"),
            "effective_cpc_bid_micros": _effective_bid,
            "ad_group": _AD_GROUP,
        },
        key=("ad_group_id", "id"),
        parents={"ad_group": "ad_group_id"},
    ),
    View(
        "keyword_view",
        Keyword,
        "keywordViews",
        {},
        key=("ad_group_id", "id"),
        parents={"ad_group_criterion": "id"},
        traffic={"keyword_id": "id"},
    ),
    View(
        "search_term_view",
        Traffic,
        "searchTermViews",
        {"search_term": "search_term", "ad_group": _AD_GROUP},
        key=("campaign_id", "ad_group_id", "encoded_term"),
        parents={"ad_group": "ad_group_id"},
        traffic={"ad_group_id": "ad_group_id", "search_term": "search_term"},
    ),
    View(
        "campaign_criterion",
        CampaignCriterion,
        "campaignCriteria",
        {
            **_KEYWORD,
            "negative": "negative",
            "status": lambda world, criterion: "ENABLED",
            "location.geo_target_constant": Link("location_id", "geo_target_constant"),
            "campaign": _CAMPAIGN,
        },
        key=("campaign_id", "id"),
        parents={"campaign": "campaign_id"},
    ),
    View("shared_set", SharedSet, "sharedSets", {"id": _number, **_same("name type status")}),
    View(
        "shared_criterion",
        SharedCriterion,
        "sharedCriteria",
        {**_KEYWORD, "shared_set": _SHARED_SET},
        key=("shared_set_id", "id"),
        parents={"shared_set": "shared_set_id"},
    ),
    View(
        "campaign_shared_set",
        CampaignSharedSet,
        "campaignSharedSets",
        {"status": "status", "campaign": _CAMPAIGN, "shared_set": _SHARED_SET},
        key=("campaign_id", "shared_set_id"),
        parents={"campaign": "campaign_id", "shared_set": "shared_set_id"},
    ),
    View(
        "label",
        Label,
        "labels",
        {"id": _number, **_same("name status"), **_same("description background_color", "text_label.")},
    ),
    View(
        "campaign_label",
        CampaignLabel,
        "campaignLabels",
        {"campaign": _CAMPAIGN, "label": _LABEL},
        key=("campaign_id", "label_id"),
        parents={"campaign": "campaign_id", "label": "label_id"},
    ),
    View(
        "ad_group_label",
        AdGroupLabel,
        "adGroupLabels",
        {"ad_group": _AD_GROUP, "label": _LABEL},
        key=("ad_group_id", "label_id"),
        parents={"ad_group": "ad_group_id", "label": "label_id"},
    ),
    View(
        "conversion_action",
        ConversionAction,
        "conversionActions",
        {
            "id": _number,
            **_same("name type category status counting_type click_through_lookback_window_days"),
            **_same("default_value", "value_settings."),
        },
        traffic={"conversion_action_id": "id"},
    ),
    View(
        "click_view",
        Click,
        "clickViews",
        {"gclid": "id", "keyword": Link("keyword_id", "ad_group_criterion")},
        parents={"ad_group": "ad_group_id"},
    ),
)
VIEWS: Mapping[str, View] = {view.name: view for view in _ALL}
