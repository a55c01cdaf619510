from simulators.facebook_conversions import APP
from simulators.facebook_conversions.records import CustomConversion, Pixel
from simulators.families.meta_accounts import AD_ACCOUNTS, serve_ad_accounts, serve_user
from simulators.families.meta_graph import Graph, Nodes

api = Graph(
    APP,
    ad_account_id=AD_ACCOUNTS,
    pixel_id=Nodes(r"15\d+", (Pixel,)),
    custom_conversion_id=Nodes(r"16\d+", (CustomConversion,)),
)

serve_user(api)
serve_ad_accounts(api)
