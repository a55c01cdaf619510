from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Email, Instant, Json, Page, Text, World, doc
from simulators.core.filters import ordered
from simulators.mailchimp import present, sending
from simulators.mailchimp.records import Campaign, CampaignStatus, Preview
from simulators.mailchimp.routes import CriteriaInput, Direction, api, between

CAMPAIGN = "/campaigns/{campaign_id}"


class SegmentOptions(CriteriaInput):
    saved_segment_id: Annotated[str | None, doc("The id of a saved segment or of a tag")] = None


class Recipients(Body):
    ignored = frozenset({"list_name", "recipient_count"})

    list_id: str
    segment_opts: Annotated[SegmentOptions, doc("Without it, the whole audience")] = SegmentOptions()


class Settings(Body):
    title: Annotated[str, doc("The internal name")] = ""
    subject_line: Annotated[str, doc(max_length=150)] = ""
    preview_text: str = ""
    from_name: str = ""
    reply_to: Annotated[Email | Literal[""], doc("The sender's address")] = ""
    to_name: str = ""


class Tracking(Body):
    opens: bool = True
    html_clicks: bool = True
    text_clicks: bool = False
    google_analytics: str = ""


class CampaignChanges(Body):
    recipients: Recipients | None = None
    settings: Settings = Settings()
    tracking: Tracking | None = None

    def stored(self) -> Json:
        fields = self.settings.given() | ({"tracking": self.tracking.given()} if self.tracking else {})
        if self.recipients:
            options = self.recipients.segment_opts
            fields |= {"list_id": self.recipients.list_id, "saved_segment_id": options.saved_segment_id}
            fields |= options.stored()
        return fields


class NewCampaign(CampaignChanges):
    type: Literal["regular", "plaintext"]


class Content(Body):
    html: str = ""
    plain_text: Annotated[str, doc("Made from the HTML if left out")] = ""


class Schedule(Body):
    schedule_time: Annotated[Instant, doc("In UTC or with an offset, on a quarter-hour")]
    timewarp: Literal[False] = False


class Trial(Body):
    test_emails: Annotated[list[Email], doc(min_length=1, max_length=20)]
    send_type: Literal["html", "plaintext"]


class Resend(Body):
    shortcut_type: Literal["to_non_openers", "to_non_clickers"] = "to_non_openers"


@api.get("/campaigns", query={"count": 50})
def list_campaigns(
    world: World,
    page: Page,
    status: Annotated[CampaignStatus | None, doc("save is a draft, and schedule is scheduled")] = None,
    type: Literal["regular", "plaintext"] | None = None,
    list_id: str | None = None,
    since_send_time: Instant | None = None,
    before_send_time: Instant | None = None,
    since_create_time: Instant | None = None,
    before_create_time: Instant | None = None,
    sort_field: Literal["create_time", "send_time"] = "create_time",
    sort_dir: Direction = "ASC",
) -> Json:
    """List email campaigns (newsletters): drafts, scheduled and sent. It gives 10 unless count is set."""
    wanted = [
        campaign
        for campaign in world.all(Campaign)
        if status in (None, campaign.status)
        and type in (None, campaign.type)
        and list_id in (None, campaign.list_id)
        and between(campaign.send_time, since_send_time, before_send_time)
        and between(campaign.create_time, since_create_time, before_create_time)
    ]
    found = ordered(wanted, [(sort_field, sort_dir == "DESC")], getattr)
    return present.listing("campaigns", page, found, partial(present.campaign, world))


@api.get("/search-campaigns", query={"query": "news"})
def search_campaigns(world: World, query: Text) -> Json:
    """Find email campaigns by words in their title, subject or content."""
    results = [
        {"campaign": present.campaign(world, campaign), "snippet": campaign.text[:100]}
        for campaign in world.all(Campaign)
        if all(word in f"{campaign.title} {campaign.text}".lower() for word in query.lower().split())
    ]
    return {"results": results, "total_items": len(results)}


@api.get(CAMPAIGN)
def get_campaign(world: World, campaign_id: str) -> Json:
    """Read an email campaign's status, subject, sender and recipients. Its body is under /content."""
    return present.campaign(world, world.require(Campaign, campaign_id))


@api.post(
    "/campaigns",
    example={
        "type": "regular",
        "recipients": {"list_id": "<list_id>", "segment_opts": {"saved_segment_id": "<segment_id>"}},
        "settings": {"title": "May", "subject_line": "New in May", "from_name": "Acme", "reply_to": "hi@acme.example"},
    },
)
def create_campaign(world: World, body: NewCampaign) -> Json:
    """Draft an email campaign (newsletter) to an audience, segment or tag. Then set its content, and send it."""
    return present.campaign(world, sending.create(world, type=body.type, **body.stored()))


@api.patch(CAMPAIGN, example={"settings": {"subject_line": "Last chance"}}, read_back="get_campaign")
def update_campaign(world: World, campaign_id: str, body: CampaignChanges) -> Json:
    """Change an unsent campaign's subject, sender or recipients. recipients replaces the whole targeting."""
    return present.campaign(world, sending.change(world, world.require(Campaign, campaign_id), **body.stored()))


@api.delete(CAMPAIGN, status=204)
def delete_campaign(world: World, campaign_id: str) -> None:
    """Delete an email campaign. That does not recall one that was sent."""
    world.delete(world.require(Campaign, campaign_id))


@api.get(CAMPAIGN + "/content")
def get_campaign_content(world: World, campaign_id: str) -> Json:
    """Read the body of a campaign's email, as HTML and plain text."""
    return present.content(world.require(Campaign, campaign_id))


@api.put(CAMPAIGN + "/content", example={"html": "<p>Doors open at nine.</p>"}, read_back="get_campaign_content")
def set_campaign_content(world: World, campaign_id: str, body: Content) -> Json:
    """Write or replace the body of an unsent campaign's email."""
    if not body.html and not body.plain_text:
        raise ApiError("Give html or plain_text.", reason="missing", field="html")
    campaign = world.require(Campaign, campaign_id)
    html = body.html or campaign.html
    return present.content(sending.change(world, campaign, html=html, plain_text=body.plain_text))


@api.get(CAMPAIGN + "/send-checklist")
def get_send_checklist(world: World, campaign_id: str) -> Json:
    """Check whether a campaign is ready to send, and see what it lacks."""
    checks = sending.checklist(world, world.require(Campaign, campaign_id))
    items = [
        {"type": "error" if problem else "success", "heading": heading, "details": problem or ""}
        for heading, problem in checks.items()
    ]
    if tested := [address for preview in world.all(Preview, campaign_id=campaign_id) for address in preview.to]:
        items.append({"type": "success", "heading": "Test emails", "details": f"Sent to {', '.join(tested)}."})
    return {"is_ready": not any(checks.values()), "items": items}


@api.post(CAMPAIGN + "/actions/send", status=204)
def send_campaign(world: World, campaign_id: str) -> None:
    """Send an email campaign now to its subscribed recipients. This cannot be undone."""
    sending.send(world, world.require(Campaign, campaign_id))


@api.post(CAMPAIGN + "/actions/schedule", example={"schedule_time": "2030-05-01T14:00:00+00:00"}, status=204)
def schedule_campaign(world: World, campaign_id: str, body: Schedule) -> None:
    """Schedule an email campaign to send later. To move one that is already scheduled, unschedule it first."""
    sending.schedule(world, world.require(Campaign, campaign_id), body.schedule_time)


@api.post(CAMPAIGN + "/actions/unschedule", using={"campaign_id": "scheduled_id"}, status=204)
def unschedule_campaign(world: World, campaign_id: str) -> None:
    """Pull or cancel a scheduled email campaign. It becomes paused, and can be edited and scheduled again."""
    sending.unschedule(world, world.require(Campaign, campaign_id))


@api.post(CAMPAIGN + "/actions/test", example={"test_emails": ["ada@mail.example"], "send_type": "html"}, status=204)
def send_test_email(world: World, campaign_id: str, body: Trial) -> None:
    """Email a test copy of a campaign to a few people for proofreading."""
    sending.send_test(world, world.require(Campaign, campaign_id), body.test_emails)


@api.post(CAMPAIGN + "/actions/replicate")
def replicate_campaign(world: World, campaign_id: str) -> Json:
    """Copy a campaign, with its content and targeting, as a new draft."""
    return present.campaign(world, sending.replicate(world, world.require(Campaign, campaign_id)))


@api.post(
    CAMPAIGN + "/actions/create-resend", example={"shortcut_type": "to_non_openers"}, using={"campaign_id": "sent_id"}
)
def create_resend(world: World, campaign_id: str, body: Resend) -> Json:
    """Draft a resend of a sent campaign to those who did not open or click it. The draft must still be sent."""
    return present.campaign(world, sending.resend(world, world.require(Campaign, campaign_id), body.shortcut_type))
