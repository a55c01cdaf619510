import re
from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, Amount, CampaignUrn, Millis, OneOrMany, Patch, Restli
from simulators.linkedin_conversions import APP, present, rules
from simulators.linkedin_conversions.records import (
    Attribution,
    CampaignConversion,
    Conversion,
    ConversionType,
    ValueType,
    Window,
)

ACCOUNT = "urn:li:sponsoredAccount:<account_id>"
ASSOCIATION = "/campaignConversions/(campaign:{campaign_urn},conversion:{conversion_urn})"

ConversionUrn = Annotated[str, linkedin.naming("llaPartnerConversion"), doc("urn:lla:llaPartnerConversion:{id}")]

api = linkedin.router(APP)


class RuleChanges(CamelBody):
    name: Text
    type: ConversionType
    enabled: bool = True
    attribution_type: Attribution = "LAST_TOUCH_BY_CAMPAIGN"
    post_click_attribution_window_size: Annotated[Window, doc("Days")] = 30
    view_through_attribution_window_size: Annotated[Window, doc("Days")] = 7
    value_type: ValueType = "DYNAMIC"
    value: Amount | None = None

    def fields(self) -> Json:
        value = {"value": self.value and self.value.amount, "currency": self.value and self.value.currency_code}
        return self.model_dump(exclude={"account"}) | value


class NewRule(RuleChanges):
    account: AccountUrn
    conversion_method: Annotated[Literal["CONVERSIONS_API"] | None, doc("Needed for the rule to take events")] = None


class Association(CamelBody):
    campaign: CampaignUrn
    conversion: ConversionUrn


class UserId(CamelBody):
    id_type: Literal["SHA256_EMAIL", "LINKEDIN_FIRST_PARTY_ADS_TRACKING_UUID", "ACXIOM_ID", "ORACLE_MOAT_ID"]
    id_value: Annotated[Text, doc("For an email, the SHA-256 of the address in lower case, as hex")]


class UserInfo(CamelBody):
    first_name: Text
    last_name: Text
    company_name: str | None = None
    title: str | None = None
    country_code: Annotated[str | None, doc(pattern="^[A-Z]{2}$")] = None


class User(CamelBody):
    user_ids: Annotated[list[UserId], doc("May be empty if userInfo, lead or externalIds is given")]
    user_info: UserInfo | None = None
    lead: Annotated[str | None, doc(pattern="^urn:li:leadGenFormResponse:.")] = None
    external_ids: Annotated[list[Text], doc(max_length=1)] = []

    def fields(self) -> Json:
        if not (self.user_ids or self.user_info or self.lead or self.external_ids):
            raise ApiError("user needs userIds, userInfo, lead or externalIds.", reason="missing", field="user")
        hashes = sorted({id.id_value.lower() for id in self.user_ids if id.id_type == "SHA256_EMAIL"})
        if not all(re.fullmatch("[0-9a-f]{64}", hash) for hash in hashes):
            raise ApiError("A SHA256_EMAIL must be 64 hexadecimal digits, and never the address.", field="idValue")
        return {
            "email_hashes": hashes,
            "other_ids": {id.id_type: id.id_value for id in self.user_ids if id.id_type != "SHA256_EMAIL"},
            "external_ids": self.external_ids,
            "lead": self.lead,
            **dict(self.user_info or {}),
        }


class Event(CamelBody):
    conversion: ConversionUrn
    conversion_happened_at: Millis
    user: User
    conversion_value: Amount | None = None
    event_id: Annotated[str | None, doc("Your own id, by which a repeat is counted once")] = None


def find_rule(world: World, conversion_id: str, account_id: str | None) -> Conversion:
    rule = world.require(Conversion, conversion_id)
    if account_id not in (None, rule.account_id):
        raise NotFound("conversion in this ad account", conversion_id)
    return rule


@api.get(
    "/conversions",
    name="get_conversions",
    description="Read several conversion rules by id.",
    query={"ids": "List(<conversion_id>)", "account": ACCOUNT},
)
@api.get("/conversions#account", query={"q": "account", "account": ACCOUNT})
def list_conversions(
    world: World,
    request: Request,
    page: Page,
    account: AccountUrn,
    q: Literal["account"] | None = None,
    ids: Annotated[Restli[list[str]] | None, doc("List(123,456)")] = None,
) -> Json:
    """List an ad account's conversion rules, disabled ones too, each with the campaigns that track it."""
    linkedin.check_finder(request, {"account": "", None: "ids"})
    if ids is not None:
        return linkedin.batch(ids, lambda id: get_conversion(world, id, account))
    found = world.all(Conversion, account_id=rules.account(world, account))
    return linkedin.collection(page, found, partial(present.conversion, world))


@api.get("/conversions/{conversion_id}", query={"account": ACCOUNT})
def get_conversion(world: World, conversion_id: str, account: AccountUrn | None = None) -> Json:
    """Read a conversion rule: its attribution windows, its campaigns, and in lastCallbackAt its latest event."""
    return present.conversion(world, find_rule(world, conversion_id, account))


@api.post(
    "/conversions",
    example={"name": "Demo held", "account": ACCOUNT, "type": "QUALIFIED_LEAD", "conversionMethod": "CONVERSIONS_API"},
    status=201,
)
def create_conversion(
    world: World,
    body: NewRule,
    auto_association_type: Annotated[Literal["ALL_CAMPAIGNS"] | None, doc("Every active, paused or draft one")] = None,
) -> Reply:
    """Create a conversion rule, to track an action such as a lead or a purchase. It counts for no campaign until it is
    associated with one."""
    rule = rules.create(world, body.account, **body.fields())
    for id in rules.campaigns(world, rule.account_id, "ACTIVE", "PAUSED", "DRAFT") if auto_association_type else ():
        rules.associate(world, rule, id)
    return linkedin.created(rule.id, present.conversion(world, rule))


@api.post(
    "/conversions/{conversion_id}",
    wrapper="patch",
    query={"account": ACCOUNT},
    example={"patch": {"$set": {"enabled": False}}},
    status=204,
    read_back="get_conversion",
)
def update_conversion(world: World, conversion_id: str, body: Patch, account: AccountUrn | None = None) -> None:
    """Disable or enable a conversion rule, or change its name, type, value, attributionType,
    postClickAttributionWindowSize or viewThroughAttributionWindowSize. Rules cannot be deleted."""
    rule = find_rule(world, conversion_id, account)
    rules.change(world, rule, **linkedin.patched(RuleChanges, present.conversion(world, rule), body).fields())


def key(campaign_urn: str, conversion_urn: str) -> Association:
    return Association.model_validate({"campaign": campaign_urn, "conversion": conversion_urn})


def find_association(world: World, key: Association) -> CampaignConversion:
    association = world.first(CampaignConversion, campaign_id=key.campaign, conversion_id=key.conversion)
    if association is None:
        raise NotFound(f"conversion on campaign {key.campaign}", key.conversion)
    return association


@api.get("/campaignConversions", query={"q": "campaigns", "campaigns": "List(<campaign_urn>,<other_campaign_urn>)"})
def list_campaign_conversions(
    world: World,
    page: Page,
    q: Literal["campaigns"],
    campaigns: Annotated[Restli[list[CampaignUrn]], doc("List of campaign URNs")],
) -> Json:
    """List which conversion rules each of some ad campaigns tracks."""
    found = [association for association in world.all(CampaignConversion) if association.campaign_id in campaigns]
    return linkedin.collection(page, found, present.association)


@api.get(ASSOCIATION)
def get_campaign_conversion(world: World, campaign_urn: str, conversion_urn: str) -> Json:
    """Check whether a campaign tracks a conversion rule, and since when."""
    return present.association(find_association(world, key(campaign_urn, conversion_urn)))


@api.put(
    ASSOCIATION,
    using={"campaign_urn": "other_campaign_urn"},
    example={"campaign": "<other_campaign_urn>", "conversion": "<conversion_urn>"},
    status=204,
)
def associate_campaign(world: World, campaign_urn: str, conversion_urn: str, body: Association) -> None:
    """Attach a conversion rule to an ad campaign of the same account, so that the campaign tracks it."""
    if body != key(campaign_urn, conversion_urn):
        raise ApiError("campaign and conversion must be the same in the body as in the URL.")
    rule = world.require(Conversion, body.conversion)
    if body.campaign not in rules.campaigns(world, rule.account_id):
        raise NotFound("campaign in the rule's ad account", body.campaign, field="campaign")
    rules.associate(world, rule, body.campaign)


@api.delete(ASSOCIATION, status=204)
def dissociate_campaign(world: World, campaign_urn: str, conversion_urn: str) -> None:
    """Detach a conversion rule from an ad campaign, which stops tracking it."""
    world.delete(find_association(world, key(campaign_urn, conversion_urn)))


@api.post(
    "/conversionEvents",
    example={
        "conversion": "<conversion_urn>",
        "conversionHappenedAt": "<happened_at>",
        "conversionValue": {"currencyCode": "USD", "amount": "1200.00"},
        "user": {"userIds": [{"idType": "SHA256_EMAIL", "idValue": "<email_hash>"}]},
        "eventId": "order-1042",
    },
    status=201,
)
def send_conversion_events(world: World, body: OneOrMany[Event]) -> Reply:
    """Report offline or server-side conversions to LinkedIn, such as won deals: one event, or a batch in elements, of
    which one bad event fails all. Each must be from the past 90 days, for an enabled CONVERSIONS_API rule. Events
    cannot be listed, corrected or withdrawn."""
    for event in linkedin.each(Event, body):
        rule, value = world.require(Conversion, event.conversion, field="conversion"), event.conversion_value
        fields = {
            "event_id": event.event_id,
            "amount": value and value.amount,
            "currency": value and value.currency_code,
        }
        rules.record(world, rule, event.conversion_happened_at, **fields, **event.user.fields())
    return linkedin.accepted(body)
