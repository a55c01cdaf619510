from typing import Annotated, Literal

from simulators.core import CamelBody, Json, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import CampaignUrn, Patch, Restli, Url
from simulators.linkedin_ads import present, rules
from simulators.linkedin_ads.records import Campaign, Creative, GroupStatus
from simulators.linkedin_ads.routes import CreativeUrn, api
from simulators.linkedin_ads.search import TOKENS, SortOrder, paged

CREATIVES = "/adAccounts/{account_id}/creatives"
CRITERIA = "campaigns? creatives? contentReferences? intendedStatuses? sortOrder?"


class TextAd(CamelBody):
    headline: Annotated[Text, doc(max_length=25)]
    description: Annotated[Text, doc(max_length=75)]
    landing_page: Url


class Content(CamelBody):
    reference: Annotated[
        str | None, doc("The URN of the post to sponsor", pattern="^urn:li:(share|ugcPost):[0-9]+$")
    ] = None
    text_ad: TextAd | None = None


class CreativeChanges(CamelBody):
    name: str | None = None
    intended_status: GroupStatus = "ACTIVE"
    content: Content

    def fields(self) -> Json:
        text_ad = dict(self.content.text_ad or dict.fromkeys(TextAd.model_fields))
        return {"name": self.name, "status": self.intended_status, "post_id": self.content.reference, **text_ad}


class NewCreative(CreativeChanges):
    campaign: CampaignUrn


@api.get(CREATIVES, query={"q": "criteria", "campaigns": "List(urn:li:sponsoredCampaign:<campaign_id>)"}, paging=TOKENS)
def search_creatives(
    world: World,
    request: Request,
    page: Page,
    account_id: str,
    q: Literal["criteria"] | None = None,
    campaigns: Annotated[Restli[list[CampaignUrn]] | None, doc("List of campaign URNs")] = None,
    creatives: Annotated[Restli[list[CreativeUrn]] | None, doc("List of creative URNs")] = None,
    content_references: Annotated[Restli[list[str]] | None, doc("List of post URNs")] = None,
    intended_statuses: Annotated[Restli[list[GroupStatus]] | None, doc("List(ACTIVE,PAUSED)")] = None,
    sort_order: SortOrder = "ASCENDING",
    ids: Annotated[Restli[list[CreativeUrn]] | None, doc("List of creative URNs, in place of q")] = None,
) -> Json:
    """List the ads (creatives) in an ad account with q=criteria, by campaign, sponsored post or status. A sponsored
    post's text and landing page are on the post, in the LinkedIn app."""
    linkedin.check_finder(request, {"criteria": CRITERIA, None: "ids"})
    account = rules.account(world, account_id)
    if ids is not None:
        return linkedin.batch(ids, lambda id: get_creative(world, account_id, id))
    criteria = {"campaign_id": campaigns, "id": creatives, "post_id": content_references, "status": intended_statuses}
    wanted = [
        present.creative(world, creative)
        for creative in world.all(Creative)
        if rules.account_of(world, creative) == account
        and all(getattr(creative, name) in values for name, values in criteria.items() if values)
    ]
    return paged(page, wanted, sort_order)


@api.get(CREATIVES + "/{creative_urn}")
def get_creative(world: World, account_id: str, creative_urn: str) -> Json:
    """Read an ad by its URN, urn:li:sponsoredCreative:{id}: its content, its review and whether it is serving."""
    return present.creative(world, rules.within(world, rules.account(world, account_id), Creative, creative_urn))


@api.post(
    CREATIVES,
    example={
        "campaign": "urn:li:sponsoredCampaign:<campaign_id>",
        "content": {"reference": "<post_urn>"},
        "intendedStatus": "ACTIVE",
    },
    status=201,
)
def create_creative(world: World, account_id: str, body: NewCreative) -> Reply:
    """Add an ad to a campaign: sponsor an existing post, or write a textAd in a TEXT_AD campaign. The new URN is in
    the x-restli-id header."""
    account = rules.account(world, account_id, "CREATIVE_MANAGER")
    campaign = rules.within(world, account, Campaign, body.campaign, field="campaign")
    if body.content.reference:
        linkedin.check_known(world, "linkedin.post", body.content.reference, field="content.reference")
    return linkedin.created(rules.create(world, Creative, campaign_id=campaign.id, **body.fields()).id)


@api.post(
    CREATIVES + "/{creative_urn}",
    wrapper="patch",
    example={"patch": {"$set": {"intendedStatus": "PAUSED"}}},
    status=204,
    read_back="get_creative",
)
def update_creative(world: World, account_id: str, creative_urn: str, body: Patch) -> None:
    """Pause, activate or archive an ad through its intendedStatus, rename it, or edit the content of a textAd. To
    sponsor another post, create a new creative."""
    creative = rules.within(world, rules.account(world, account_id, "CREATIVE_MANAGER"), Creative, creative_urn)
    rules.change(world, creative, **linkedin.patched(CreativeChanges, present.creative(world, creative), body).fields())


@api.delete(CREATIVES + "/{creative_urn}", using={"creative_urn": "draft_creative_urn"}, status=204)
def delete_creative(world: World, account_id: str, creative_urn: str) -> None:
    """Delete a DRAFT ad. For any other, set its intendedStatus to PENDING_DELETION."""
    rules.delete(
        world, rules.within(world, rules.account(world, account_id, "CREATIVE_MANAGER"), Creative, creative_urn)
    )
