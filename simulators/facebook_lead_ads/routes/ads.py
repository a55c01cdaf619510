from typing import Annotated, Literal

from simulators.core import Body, Json, Text, World, doc
from simulators.facebook_lead_ads import present, rules
from simulators.facebook_lead_ads.records import Ad, AdStatus, Campaign
from simulators.facebook_lead_ads.routes import api
from simulators.families.meta import Listed

Statuses = Annotated[
    Listed[Literal["ACTIVE", "PAUSED", "CAMPAIGN_PAUSED", "ARCHIVED"]] | None, doc("By default, all but ARCHIVED")
]

AD_FIELDS = {"fields": "name,status,effective_status,creative"}
CAMPAIGN_FIELDS = {"fields": "name,status,daily_budget"}


class AdChanges(Body):
    name: Text | None = None
    status: AdStatus | None = None


class CampaignChanges(AdChanges):
    daily_budget: Annotated[int | None, doc("In cents", ge=100, le=10**10)] = None


def _having(world: World, records: list[rules.A], statuses: Statuses) -> list[rules.A]:
    wanted = statuses or ("ACTIVE", "PAUSED", "CAMPAIGN_PAUSED")
    return [record for record in reversed(records) if rules.effective_status(world, record) in wanted]


@api.edge("/{ad_account_id}/campaigns", present.CAMPAIGN, query=CAMPAIGN_FIELDS)
def list_campaigns(world: World, ad_account_id: str, effective_status: Statuses = None) -> list[Campaign]:
    """List the Facebook lead ad campaigns of an ad account, newest first."""
    return _having(world, world.all(Campaign, account_id=ad_account_id), effective_status)


@api.node("/{campaign_id}", present.CAMPAIGN, query=CAMPAIGN_FIELDS)
def get_campaign(world: World, campaign_id: str) -> Campaign:
    """Read a Facebook lead ad campaign. Its daily_budget is in cents."""
    return world.require(Campaign, campaign_id)


@api.post("/{campaign_id}", example={"daily_budget": 7500}, read_back="get_campaign")
def update_campaign(world: World, campaign_id: str, body: CampaignChanges) -> Json:
    """Pause, resume, rename or archive a Facebook lead ad campaign, or change its budget. Archiving is for good."""
    rules.change(world, world.require(Campaign, campaign_id), **body.model_dump(exclude_none=True))
    return {"success": True}


@api.edge("/{ad_account_id}/ads", present.AD, query=AD_FIELDS)
def list_ads(world: World, ad_account_id: str, effective_status: Statuses = None) -> list[Ad]:
    """List the Facebook lead ads of an ad account, newest first. An ad's creative names the form that it opens."""
    return _having(world, world.all(Ad, account_id=ad_account_id), effective_status)


@api.edge("/{campaign_id}/ads", present.AD, query=AD_FIELDS)
def list_campaign_ads(world: World, campaign_id: str, effective_status: Statuses = None) -> list[Ad]:
    """List the ads of one Facebook lead ad campaign, newest first."""
    return _having(world, world.all(Ad, campaign_id=campaign_id), effective_status)


@api.node("/{ad_id}", present.AD, query=AD_FIELDS)
def get_ad(world: World, ad_id: str) -> Ad:
    """Read a Facebook lead ad. effective_status says whether it is really running."""
    return world.require(Ad, ad_id)


@api.post("/{ad_id}", example={"status": "PAUSED"}, read_back="get_ad")
def update_ad(world: World, ad_id: str, body: AdChanges) -> Json:
    """Pause (stop), resume, rename or archive a Facebook lead ad. Archiving is for good."""
    rules.change(world, world.require(Ad, ad_id), **body.model_dump(exclude_none=True))
    return {"success": True}


@api.delete("/{ad_id}")
def delete_ad(world: World, ad_id: str) -> Json:
    """Delete a Facebook lead ad. Its leads stay with the form."""
    rules.change(world, world.require(Ad, ad_id), status="DELETED")
    return {"success": True}
