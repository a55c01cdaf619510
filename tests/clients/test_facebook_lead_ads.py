import pytest
from facebook_business.adobjects.leadgenform import LeadgenForm
from facebook_business.adobjects.page import Page
from facebook_business.exceptions import FacebookRequestError

from tests.clients.graph import connect


def test_the_client_creates_reads_and_archives_forms_and_pages_leads(serve, monkeypatch):
    samples = connect(serve("facebook_lead_ads"), monkeypatch)
    page = Page(samples["page_id"])
    form = {
        "name": "Quote",
        "questions": [{"type": "EMAIL"}],
        "privacy_policy": {"url": "https://shop.example/privacy"},
        "follow_up_action_url": "https://shop.example",
    }

    id = page.create_lead_gen_form(params=form)["id"]
    assert LeadgenForm(id).api_get(fields=["questions"])["questions"][0]["key"] == "email"
    leads = LeadgenForm(samples["form_id"]).get_leads(params={"limit": 2})
    assert len({lead["id"] for lead in leads}) == 3
    LeadgenForm(id).api_update(params={"status": "ARCHIVED"})
    assert LeadgenForm(id).api_get()["status"] == "ARCHIVED"
    with pytest.raises(FacebookRequestError, match="already exists"):
        page.create_lead_gen_form(params=form)
