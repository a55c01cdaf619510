from simulators.facebook_lead_ads import APP
from simulators.facebook_lead_ads.records import Ad, Campaign, Form, Lead
from simulators.families.meta_accounts import AD_ACCOUNTS, PAGES, serve_ad_accounts, serve_pages, serve_user
from simulators.families.meta_graph import Graph, Nodes

api = Graph(
    APP,
    page_id=PAGES,
    ad_account_id=AD_ACCOUNTS,
    form_id=Nodes(r"13\d+", (Form,)),
    lead_id=Nodes(r"14\d+", (Lead,)),
    campaign_id=Nodes(r"1202\d+", (Campaign,)),
    ad_id=Nodes(r"1203\d+", (Ad,)),
)

serve_user(api)
serve_pages(api)
serve_ad_accounts(api)
