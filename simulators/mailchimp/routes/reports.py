from functools import partial

from simulators.core import Instant, Json, NotFound, Page, World
from simulators.mailchimp import present
from simulators.mailchimp.records import Activity, Campaign, Member, subscriber_hash
from simulators.mailchimp.routes import api, between

REPORT = "/reports/{campaign_id}"
SENT = {"campaign_id": "sent_id"}


def _sent(world: World, campaign_id: str) -> Campaign:
    campaign = world.require(Campaign, campaign_id)
    if campaign.status != "sent":
        raise NotFound("sent campaign", campaign_id)
    return campaign


def _recipient(address: str, **details: object) -> Json:
    return {"email_id": subscriber_hash(address), "email_address": address, **details}


@api.get("/reports")
def list_reports(
    world: World, page: Page, since_send_time: Instant | None = None, before_send_time: Instant | None = None
) -> Json:
    """List the results of sent email campaigns, newest first: opens, clicks, bounces and unsubscribes."""
    sent = [
        campaign
        for campaign in world.all(Campaign, status="sent")
        if between(campaign.send_time, since_send_time, before_send_time)
    ]
    sent.sort(key=lambda campaign: campaign.send_time or campaign.create_time, reverse=True)
    return present.listing("reports", page, sent, partial(present.report, world))


@api.get(REPORT, using=SENT)
def get_report(world: World, campaign_id: str) -> Json:
    """See how a sent campaign performed: open rate, click rate, bounces and unsubscribes."""
    return present.report(world, _sent(world, campaign_id))


@api.get(REPORT + "/sub-reports", using=SENT)
def list_sub_reports(world: World, campaign_id: str) -> Json:
    """See the results of a campaign's resends, which its own report leaves out."""
    resends = world.all(Campaign, parent_campaign_id=_sent(world, campaign_id).id, status="sent")
    reports = [present.report(world, resend) for resend in resends]
    return {"reports": reports, "campaign_id": campaign_id, "total_items": len(reports)}


@api.get(REPORT + "/click-details", using=SENT)
def list_link_clicks(world: World, page: Page, campaign_id: str) -> Json:
    """See the total and unique clicks on each link in a sent campaign."""
    campaign = _sent(world, campaign_id)

    def show(link: tuple[str, str]) -> Json:
        id, url = link
        clicks = present.tally(world, campaign, "click", url=url)
        return {"id": id, "url": url, "total_clicks": clicks.total(), "unique_clicks": len(clicks)}

    return present.listing("urls_clicked", page, list(campaign.links.items()), show, campaign_id=campaign_id)


@api.get(REPORT + "/click-details/{link_id}/members", using=SENT)
def list_link_clickers(world: World, page: Page, campaign_id: str, link_id: str) -> Json:
    """List who clicked one link in a sent campaign."""
    campaign = _sent(world, campaign_id)
    if link_id not in campaign.links:
        raise NotFound("link", link_id)
    clicks = present.tally(world, campaign, "click", url=campaign.links[link_id])
    return present.listing(
        "members",
        page,
        list(clicks),
        lambda address: _recipient(address, clicks=clicks[address]),
        campaign_id=campaign_id,
    )


@api.get(REPORT + "/open-details", using=SENT)
def list_openers(world: World, page: Page, campaign_id: str) -> Json:
    """List who opened a sent campaign, and how often."""
    opens = present.tally(world, _sent(world, campaign_id), "open")
    shown = present.listing(
        "members", page, list(opens), lambda address: _recipient(address, opens_count=opens[address])
    )
    return shown | {"campaign_id": campaign_id, "total_opens": opens.total()}


@api.get(REPORT + "/sent-to", using=SENT)
def list_recipients(world: World, page: Page, campaign_id: str) -> Json:
    """List whom a campaign was sent to. A status of hard means that it bounced."""
    campaign = _sent(world, campaign_id)
    opens, bounces = present.tally(world, campaign, "open"), present.tally(world, campaign, "bounce")

    def show(address: str) -> Json:
        return _recipient(address, status="hard" if address in bounces else "sent", open_count=opens[address])

    return present.listing("sent_to", page, campaign.sent_to, show, campaign_id=campaign_id)


@api.get(REPORT + "/unsubscribed", using=SENT)
def list_unsubscribes(world: World, page: Page, campaign_id: str) -> Json:
    """List who unsubscribed from a sent campaign, when and why."""

    def show(event: Activity) -> Json:
        member = world.get(Member, event.member_id)
        return _recipient(event.email_address, timestamp=event.timestamp, reason=member and member.opt_out_reason)

    events = world.all(Activity, campaign_id=_sent(world, campaign_id).id, action="unsub")
    return present.listing("unsubscribes", page, events, show, campaign_id=campaign_id)


@api.get(REPORT + "/email-activity", using=SENT)
def list_email_activity(world: World, page: Page, campaign_id: str, since: Instant | None = None) -> Json:
    """List each recipient of a sent campaign with their opens, clicks and bounces, and when those happened."""

    def show(address: str) -> Json:
        events = [
            {"action": event.action, "timestamp": event.timestamp} | ({"url": event.url} if event.url else {})
            for event in world.all(Activity, campaign_id=campaign_id, email_address=address)
            if event.action != "unsub" and between(event.timestamp, since, None)
        ]
        return _recipient(address, activity=events)

    return present.listing("emails", page, _sent(world, campaign_id).sent_to, show, campaign_id=campaign_id)
