"""The fields of each type of node."""

from simulators.core import Json, World
from simulators.facebook_lead_ads import rules
from simulators.facebook_lead_ads.records import Ad, Campaign, Form, Lead
from simulators.families.meta_accounts import Page
from simulators.families.meta_fields import View


def _legal_content(world: World, form: Form) -> Json:
    disclaimer = form.disclaimer and {
        "title": form.disclaimer.title,
        "body": {"text": form.disclaimer.text},
        "checkboxes": form.checkboxes,
    }
    policy = {"url": form.privacy_policy_url, "link_text": form.privacy_link_text}
    return {"privacy_policy": policy, "custom_disclaimer": disclaimer}


def _count(world: World, form: Form, *, kept: bool) -> int:
    return sum(rules.is_kept(world, lead) == kept for lead in world.all(Lead, form_id=form.id))


def _consents(world: World, lead: Lead) -> list[Json]:
    boxes = world.require(Form, lead.form_id).checkboxes
    return [{"checkbox_key": box.key, "is_checked": "1" if box.key in lead.ticked else ""} for box in boxes]


def _campaign(world: World, lead: Lead) -> Campaign | None:
    return world.get(Campaign, world.require(Ad, lead.ad_id).campaign_id) if lead.ad_id else None


def _creative(world: World, ad: Ad) -> Json:
    action = {"type": "SIGN_UP", "value": {"lead_gen_form_id": ad.form_id}}
    story = {"page_id": world.require(Form, ad.form_id).page_id, "link_data": {"call_to_action": action}}
    return {"object_story_spec": story}


FORM: View[Form] = View(
    "LeadgenForm",
    "locale,name,status",
    "id,name,status,locale,created_time,page_id,questions,question_page_custom_headline,privacy_policy_url,"
    "follow_up_action_url,context_card,thank_you_page,is_optimized_for_quality,block_display_for_non_targeted_viewer",
    {
        "legal_content": _legal_content,
        "tracking_parameters": lambda world, form: [
            {"key": key, "value": value} for key, value in (form.tracking_parameters or {}).items()
        ],
        "page": lambda world, form: {"name": world.require(Page, form.page_id).name, "id": form.page_id},
        "leads_count": lambda world, form: _count(world, form, kept=True),
        "expired_leads_count": lambda world, form: _count(world, form, kept=False),
    },
)
LEAD: View[Lead] = View(
    "Lead",
    "created_time,field_data",
    "id,created_time,form_id,ad_id,platform",
    {
        "field_data": lambda world, lead: [{"name": key, "values": values} for key, values in lead.answers.items()],
        "custom_disclaimer_responses": _consents,
        "is_organic": lambda world, lead: lead.ad_id is None,
        "ad_name": lambda world, lead: lead.ad_id and world.require(Ad, lead.ad_id).name,
        "campaign_id": lambda world, lead: (campaign := _campaign(world, lead)) and campaign.id,
        "campaign_name": lambda world, lead: (campaign := _campaign(world, lead)) and campaign.name,
    },
)
CAMPAIGN: View[Campaign] = View(
    "Campaign",
    "id",
    "id,name,status,created_time,updated_time",
    {
        "effective_status": rules.effective_status,
        "objective": lambda world, campaign: "OUTCOME_LEADS",
        "daily_budget": lambda world, campaign: str(campaign.daily_budget),
    },
)
AD: View[Ad] = View(
    "Ad",
    "id",
    "id,name,status,campaign_id,created_time,updated_time",
    {"effective_status": rules.effective_status, "creative": _creative},
)
