from typing import Annotated, Any, Generic, Literal

from simulators.core import ApiError, Json, World, doc
from simulators.google_ads import CUSTOMER_ID, messages
from simulators.google_ads.mutation import Batch, Mutator, N, Operation, Service
from simulators.google_ads.routes import api
from simulators.google_ads.views import VIEWS, camel

ACCOUNT = f"customers/{CUSTOMER_ID}"
BUDGET, CAMPAIGN = f"{ACCOUNT}/campaignBudgets/<budget_id>", f"{ACCOUNT}/campaigns/<campaign_id>"
AD_GROUP, LABEL = f"{ACCOUNT}/adGroups/<ad_group_id>", f"{ACCOUNT}/labels/<label_id>"
SHARED_SET = f"{ACCOUNT}/sharedSets/<shared_set_id>"


class Mutation(Batch):
    response_content_type: Literal["RESOURCE_NAME_ONLY", "MUTABLE_RESOURCE"] = "RESOURCE_NAME_ONLY"

    def mutator(self) -> Mutator:
        return Mutator(whole=self.response_content_type == "MUTABLE_RESOURCE")


class Operations(Mutation, Generic[N]):
    operations: Annotated[list[Operation[N]], doc(min_length=1)]


class MixedOperations(Mutation):
    mutate_operations: Annotated[list[dict[str, Any]], doc("Each is as in that resource's own mutate", min_length=1)]


def _service(
    name: str, message: type[messages.Named], purpose: str, *example: Json, required: str = "", immutable: str = ""
) -> Service:
    """Declare a resource's own mutate route."""
    service = Service(VIEWS[name], message, tuple(required.split()), tuple(immutable.split()))

    def mutate(world: World, body: Operations[Any]) -> Json:
        mutator = body.mutator()
        return body.run(
            world, "operations", body.operations, lambda world, one: mutator.apply(world, service, one), "results"
        )

    mutate.__annotations__["body"] = Operations.__class_getitem__(message)
    needs = f" To create one, give {', '.join(map(camel, service.required))}." if required else ""
    api.post(
        f"/customers/{{customer_id}}/{service.view.collection}:mutate",
        name=f"mutate_{name}",
        description=purpose + needs,
        example={"operations": list(example)},
    )(mutate)
    return service


def _update(resource_name: str, **fields: object) -> Json:
    return {"update": {"resourceName": resource_name, **fields}, "updateMask": ",".join(fields)}


def _keyword(text: str) -> Json:
    return {"keyword": {"text": text, "matchType": "PHRASE"}}


def _lines(*texts: str) -> list[Json]:
    return [{"text": text} for text in texts]


SERVICES = (
    _service(
        "campaign_budget",
        messages.BudgetMessage,
        "Create, change or remove a daily ad budget. Changing a shared one affects every campaign that uses it.",
        _update(BUDGET, amountMicros="45000000"),
        required="amount_micros",
        immutable="explicitly_shared",
    ),
    _service(
        "campaign",
        messages.CampaignMessage,
        "Pause, enable, rename, create or remove ad campaigns. Removal is permanent. A new one is ENABLED by default "
        'and needs a bidding strategy, such as "manualCpc": {}.',
        _update(CAMPAIGN, status="PAUSED"),
        required="name advertising_channel_type campaign_budget contains_eu_political_advertising",
        immutable="advertising_channel_type",
    ),
    _service(
        "ad_group",
        messages.AdGroupMessage,
        "Create, pause, enable or remove ad groups, or change their default bid.",
        {"create": {"campaign": CAMPAIGN, "name": "Repairs", "cpcBidMicros": "1500000"}},
        _update(AD_GROUP, status="PAUSED"),
        required="campaign name",
        immutable="campaign type",
    ),
    _service(
        "ad_group_ad",
        messages.AdGroupAdMessage,
        "Create, pause, enable or remove ads. An ad has 3 to 15 headlines of up to 30 characters and 2 to 4 "
        "descriptions of up to 90. To edit its text or URL, use ads:mutate.",
        {
            "create": {
                "adGroup": AD_GROUP,
                "ad": {
                    "finalUrls": ["https://acme.example/repairs"],
                    "responsiveSearchAd": {
                        "headlines": _lines("Fast Repairs", "Book Online", "Fair Prices"),
                        "descriptions": _lines("Most jobs done in a day.", "Ask for a free quote."),
                    },
                },
            }
        },
        _update(f"{ACCOUNT}/adGroupAds/<ad_group_id>~<ad_id>", status="PAUSED"),
        required="ad_group ad.final_urls ad.responsive_search_ad.headlines ad.responsive_search_ad.descriptions",
        immutable="ad_group ad",
    ),
    _service(
        "ad",
        messages.AdMessage,
        "Edit an ad's landing page URL, headlines or descriptions (ad copy). A list replaces the old one.",
        _update(f"{ACCOUNT}/ads/<ad_id>", finalUrls=["https://acme.example/offer"]),
    ),
    _service(
        "ad_group_criterion",
        messages.AdGroupCriterionMessage,
        "Add, pause, enable or remove an ad group's keywords and negative keywords, or change their bids. A keyword's "
        "text and match type cannot change.",
        {"create": {"adGroup": AD_GROUP, **_keyword("same day repair")}},
        _update(f"{ACCOUNT}/adGroupCriteria/<ad_group_id>~<keyword_id>", cpcBidMicros="2100000"),
        required="ad_group keyword",
        immutable="ad_group keyword negative",
    ),
    _service(
        "campaign_criterion",
        messages.CampaignCriterionMessage,
        "Add or remove a campaign's negative keywords (to block searches) and targeted locations.",
        {"create": {"campaign": CAMPAIGN, "negative": True, **_keyword("second hand")}},
        required="campaign",
        immutable="campaign negative keyword location",
    ),
    _service(
        "shared_set",
        messages.SharedSetMessage,
        "Create, rename or remove a shared negative keyword list.",
        {"create": {"name": "Competitors", "type": "NEGATIVE_KEYWORDS"}},
        required="name type",
        immutable="type",
    ),
    _service(
        "shared_criterion",
        messages.SharedCriterionMessage,
        "Add or remove keywords in a shared negative keyword list, which blocks them in every campaign that uses it.",
        {"create": {"sharedSet": SHARED_SET, **_keyword("internship")}},
        required="shared_set keyword",
        immutable="shared_set keyword",
    ),
    _service(
        "campaign_shared_set",
        messages.CampaignSharedSetMessage,
        "Attach a shared negative keyword list to a campaign, or detach it.",
        {"create": {"campaign": CAMPAIGN, "sharedSet": SHARED_SET}},
        required="campaign shared_set",
        immutable="campaign shared_set",
    ),
    _service(
        "label",
        messages.LabelMessage,
        "Create, rename or remove a label for ad campaigns and ad groups.",
        {"create": {"name": "Under review"}},
        required="name",
    ),
    _service(
        "campaign_label",
        messages.CampaignLabelMessage,
        "Put a label on an ad campaign, or take it off.",
        {"create": {"campaign": CAMPAIGN, "label": LABEL}},
        required="campaign label",
        immutable="campaign label",
    ),
    _service(
        "ad_group_label",
        messages.AdGroupLabelMessage,
        "Put a label on an ad group, or take it off.",
        {"create": {"adGroup": AD_GROUP, "label": LABEL}},
        required="ad_group label",
        immutable="ad_group label",
    ),
    _service(
        "conversion_action",
        messages.ConversionActionMessage,
        "Create, change or remove a conversion action (goal). Offline uploads need the type UPLOAD_CLICKS.",
        {"create": {"name": "Signed contract", "type": "UPLOAD_CLICKS", "category": "CONVERTED_LEAD"}},
        required="name type",
        immutable="type",
    ),
)


@api.post(
    "/customers/{customer_id}/googleAds:mutate",
    example={
        "mutateOperations": [
            {
                "campaignBudgetOperation": {
                    "create": {
                        "resourceName": f"{ACCOUNT}/campaignBudgets/-1",
                        "name": "Fall",
                        "amountMicros": "20000000",
                    }
                }
            },
            {
                "campaignOperation": {
                    "create": {
                        "name": "Fall sale",
                        "status": "PAUSED",
                        "advertisingChannelType": "SEARCH",
                        "campaignBudget": f"{ACCOUNT}/campaignBudgets/-1",
                        "manualCpc": {},
                        "containsEuPoliticalAdvertising": "DOES_NOT_CONTAIN_EU_POLITICAL_ADVERTISING",
                    }
                }
            },
        ]
    },
)
def mutate(world: World, body: MixedOperations) -> Json:
    """Build a whole ad campaign, or change several kinds of thing, in one call. A resourceName with a negative id
    lets later operations refer to what an earlier one creates.
    """
    services = {camel(f"{service.view.name}_operation"): service for service in SERVICES}
    mutator = body.mutator()

    def apply(world: World, entry: Json) -> Json:
        keys = [key if key in services else camel(key) for key in entry]
        if len(keys) != 1 or keys[0] not in services:
            raise ApiError(f"Give one of {', '.join(services)}.", code="requestError.OPERATION_REQUIRED")
        service = services[keys[0]]
        model: Any = Operation.__class_getitem__(service.message)
        result = mutator.apply(world, service, model.model_validate(*entry.values()))
        return {camel(f"{service.view.name}_result"): result}

    return body.run(world, "mutate_operations", body.mutate_operations, apply, "mutateOperationResponses")
